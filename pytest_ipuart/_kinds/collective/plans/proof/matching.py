"""Whether all that is awaited in one call is also sent: signals, barriers and packets."""

from collections import Counter as Tally
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ....._core.findings import Finding
from ....._core.groups import group_by
from ....._core.identity import Identity
from ....._core.wording import count, runs
from ....shared.linking import linked
from ... import rules
from ..wording import Listing
from .program import Action, Counter, Program

_CURES = {
    "counter": "Give each signal one wait on the same channel, and each release one acquire.",
    "barrier": "Have exactly `num_threadblocks` blocks meet the barrier, each equally often.",
    "packets": "Correct the index of the read, or add the operation that writes these packets.",
}
_MOST_CITED = 4


class _Mismatch(NamedTuple):
    sort: str
    what: str
    """In terms that a rebuild keeps."""
    headline: str
    actions: Sequence[Action]
    cause: Sequence[int]
    """Mismatches that share one of these GPUs are taken to have one cause."""


def unmatched(program: Program, listing: Listing) -> Iterator[Finding]:
    by_sort = group_by(program.actions, lambda action: action.sort)
    mismatches = [
        *_counters([*by_sort.get("signal", ()), *by_sort.get("wait", ())]),
        *_barriers(by_sort.get("barrier", []), listing),
        *_packets(by_sort.get("move", []), program),
    ]

    def keys(mismatch: _Mismatch) -> list[tuple[str, int]]:
        return [(mismatch.sort, gpu) for gpu in mismatch.cause]

    for first, *others in linked(mismatches, keys):
        numbers = list(dict.fromkeys(action.operation for action in first.actions))
        cited = list(map(listing.cite, numbers[:_MOST_CITED]))
        lines = [first.headline, *(f"at {each}" for each in cited)]
        if rest := numbers[_MOST_CITED:]:
            lines.append(f"and at {count(len(rest), 'more operation')}")
        lines += [
            f"likewise {each.headline}, at {listing.cite(each.actions[0].operation)}"
            for each in others
        ]
        finding = rules.at_steps(rules.UNMATCHED, "\n".join(lines), cited, _CURES[first.sort])
        yield finding.identified(Identity(each.what) for each in (first, *others))


def describe(counter: Counter) -> str:
    if counter.sort == "semaphore":
        return f"semaphore {counter.number} of gpu {counter.sender}"
    route = f"from gpu {counter.sender} to gpu {counter.receiver}"
    return f"{counter.sort} channel {counter.number} {route}"


def lasting_name(counter: Counter) -> str:
    return f"{counter.sort} from gpu {counter.sender} to gpu {counter.receiver}"


def _counters(actions: Sequence[Action]) -> Iterator[_Mismatch]:
    for counter, uses in group_by(actions, lambda action: action.key).items():
        assert isinstance(counter, Counter)
        signals = [action for action in uses if action.sort == "signal"]
        waits = uses[len(signals) :]
        if len(signals) != len(waits):
            raised, awaited = (count(len(side), "time") for side in (signals, waits))
            headline = f"{describe(counter)} is raised {raised} in a call, and awaited {awaited}"
            more_first = signals + waits if len(signals) > len(waits) else waits + signals
            ends = (counter.sender, counter.receiver)
            yield _Mismatch("counter", lasting_name(counter), headline, more_first, ends)


def _barriers(actions: Sequence[Action], listing: Listing) -> Iterator[_Mismatch]:
    for uses in group_by(actions, lambda action: action.key).values():
        operations = [listing.operations[action.operation] for action in uses]
        barriers = {each.barrier for each in operations if each.barrier}
        times = Tally(each.tb for each in operations)
        stated = {barrier.blocks for barrier in barriers}
        if stated == {len(times)} and len(set(times.values())) == 1:
            continue
        gpu = operations[0].gpu
        met = " and ".join(
            f"{count(number, 'time')} by tb {runs(blocks)}"
            for number, blocks in group_by(times, times.__getitem__).items()
        )
        blocks = " or ".join(map(str, sorted(stated)))
        headline = (
            f"barrier {min(barriers).id} of gpu {gpu} is for {blocks} blocks, but is met {met}"
        )
        yield _Mismatch("barrier", f"a barrier of gpu {gpu}", headline, uses, [gpu])


def _packets(moves: Sequence[Action], program: Program) -> Iterator[_Mismatch]:
    written: set[int] = set()
    for move in moves:
        for region in move.writes:
            if region.is_packets:
                written.update(region.numbers(move.cells))
    told = set()
    for move in moves:
        for region in move.reads:
            slots = region.numbers(move.cells)
            if not region.is_packets or written.issuperset(slots):
                continue
            cell = next(cell for cell, slot in enumerate(slots) if slot not in written)
            if (name := program.chunk_name(region, cell)) not in told:
                told.add(name)
                headline = f"packets in {name} are read, but nothing writes them"
                yield _Mismatch("packets", f"packets in {name}", headline, [move], [-1])

"""Accesses to one chunk that happens-before does not order.

Happens-before is block order, flags and messages. The run's order agrees with it, so of two
accesses only the earlier can happen before the later. And it is transitive, so it is enough to
ask about neighbours: each access and the last write before it, and each write and the reads since.
"""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from ....._core.findings import Finding
from ....._core.identity import Identity
from ....shared.linking import linked
from ... import rules
from ...records import chunks
from ..records import cite
from .execution import Execution, Relevance

_Pair = tuple[int, int]
_BITS_AT_ONCE = 16384


class Race(NamedTuple):
    """Two steps in the order that was run, or one step twice, and a chunk that they share."""

    early: int
    late: int
    chunk: int


def find(execution: Execution, relevant: Relevance | None = None) -> list[Race]:
    """Find the races. With ``relevant``, only accesses on which the outputs depend count."""
    doubts, races = _conflicts(execution, relevant)
    # Most pairs are ordered within their GPU, where a few bits say what has happened. Only
    # the rest need bits that travel with the messages.
    steps, used = execution.program.steps, Counter[int]()
    bits = {}
    for early in dict.fromkeys(early for early, _ in doubts):
        bits[early] = used[steps[early].gpu]
        used[steps[early].gpu] += 1
    open_pairs = _unordered(execution, list(doubts), bits, {})
    sources = list(dict.fromkeys(early for early, _ in open_pairs))
    for start in range(0, len(sources), _BITS_AT_ONCE):
        bits = {early: bit for bit, early in enumerate(sources[start : start + _BITS_AT_ONCE])}
        batch = [(early, late) for early, late in open_pairs if early in bits]
        for pair in _unordered(execution, batch, bits, execution.program.senders):
            races += [Race(*pair, chunk) for chunk in doubts[pair]]
    return races


def _conflicts(
    execution: Execution, relevant: Relevance | None
) -> tuple[dict[_Pair, list[int]], list[Race]]:
    """Neighbours in different blocks, with their chunks; and steps that race with themselves."""
    block_of = execution.program.block_of
    writer: dict[int, int] = {}
    # For each chunk, each block's last read since the last write.
    readers: dict[int, dict[int, int]] = {}
    doubts: dict[_Pair, list[int]] = {}
    overlaps = []

    def meet(early: int, late: int, chunk: int) -> None:
        if block_of[early] != block_of[late]:
            doubts.setdefault((early, late), []).append(chunk)

    for index in execution.order:
        source, target = execution.accesses[index]
        is_overlap = source and target and 0 < abs(source.start - target.start) < len(source)
        if is_overlap and not (relevant and relevant.chunks.isdisjoint([*source, *target])):
            overlaps.append(Race(index, index, max(source.start, target.start)))
        reads: Sequence[int] = source
        writes: Sequence[int] = target
        if relevant:
            reads = [chunk for chunk in source if (index, chunk) in relevant.reads]
            # Which of two writes wins is open, so any use of the chunk counts.
            writes = [chunk for chunk in target if chunk in relevant.chunks]
        for chunk in reads:
            if chunk in writer:
                meet(writer[chunk], index, chunk)
            readers.setdefault(chunk, {})[block_of[index]] = index
        for chunk in writes:
            if chunk in writer:
                meet(writer[chunk], index, chunk)
            writer[chunk] = index
            if chunk in readers:
                for reader in readers.pop(chunk).values():
                    meet(reader, index, chunk)
    return doubts, overlaps


def _unordered(
    execution: Execution, pairs: list[_Pair], bits: dict[int, int], senders: dict[int, int]
) -> list[_Pair]:
    """The pairs whose earlier step does not happen before the later, along flags and ``senders``.

    Each earlier step has a bit. ``known`` has the bits of the steps that happen before the current
    one: what its block knew, and what was known at each flag that it waits for and at the send
    that it meets. The run's order has every one of those before the step, so one pass is enough.

    With no senders, knowledge never leaves a GPU, so different GPUs may use the same bits.
    """
    if not pairs:
        return []
    waits, block_of = execution.program.waits, execution.program.block_of
    asked: dict[int, list[int]] = {}
    for early, late in pairs:
        asked.setdefault(late, []).append(early)
    awaited = {wait.target for stated in waits.values() for wait in stated}
    sending = set(senders.values())
    known_in = [0] * len(execution.program.blocks)
    flags: dict[int, int] = {}
    in_flight: dict[int, int] = {}
    unordered = []
    for index in execution.order:
        known = known_in[block_of[index]]
        if index in waits:
            for wait in waits[index]:
                known |= flags[wait.target]
        if index in senders:
            known |= in_flight.pop(senders[index])
        if index in asked:
            unordered += [(early, index) for early in asked[index] if not known >> bits[early] & 1]
        if index in bits:
            known |= 1 << bits[index]
        if index in awaited:
            flags[index] = known
        if index in sending:
            in_flight[index] = known
        known_in[block_of[index]] = known
    return unordered


def explain(execution: Execution, races: list[Race], harmful: list[Race]) -> Iterator[Finding]:
    """One finding for the races between two blocks, and for those that share a step."""
    steps, block_of = execution.program.steps, execution.program.block_of

    def keys(race: Race) -> list[Hashable]:
        return [race.early, race.late, frozenset((block_of[race.early], block_of[race.late]))]

    reaching, told = set(harmful), set[int]()
    for group in linked(dict.fromkeys([*races, *harmful]), keys):
        race = next((race for race in group if race in reaching), group[0])
        early, late = cite(steps[race.early]), cite(steps[race.late])
        early_role = _role(execution, race.early, race.chunk)
        late_role = _role(execution, race.late, race.chunk)
        reach = "it can reach an output" if race in reaching else "it cannot reach an output"
        if race.early == race.late:
            lines = [f"source and destination partly overlap; {reach}", str(late)]
        else:
            lines = [
                f"{late.place} and {early.place} are unordered on {late_role.name}; {reach}",
                f"{early} {early_role.verb} {early_role.name}",
                f"{late} {late_role.verb} {late_role.name}",
            ]
        if others := len({(each.early, each.late) for each in group}) - 1:
            lines.append(f"pairs of steps around these that race too: {others:,}")
        finding = rules.at_steps(rules.RACE, "\n".join(lines), list(dict.fromkeys([late, early])))
        # Which pairs are neighbours depends on the order that was run. Which chunks race does not.
        own = [each for each in (race, *group) if each.chunk not in told]
        told.update(each.chunk for each in group)
        raced = dict.fromkeys(_chunk_name(execution, each) for each in own or [race])
        yield finding.identified(map(Identity, raced))


def _chunk_name(execution: Execution, race: Race) -> str:
    gpu = execution.program.steps[race.late].gpu
    return f"gpu {gpu} {chunks(*execution.layout.locate(race.chunk, execution.bases[gpu]))}"


class _Role(NamedTuple):
    """What a step does to a chunk, and what the step calls it."""

    verb: str
    name: str


def _role(execution: Execution, index: int, chunk: int) -> _Role:
    step = execution.program.steps[index]
    _, writes = execution.accesses[index]
    is_write = chunk in writes
    buffer = step.dstbuf if is_write else step.srcbuf
    name = chunks(buffer, chunk - execution.bases[step.gpu][buffer])
    return _Role("writes" if is_write else "reads", name)

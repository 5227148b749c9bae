"""Findings on order: races, writes that no fence publishes, and shared counters."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import NamedTuple

from ....._core.findings import Finding
from ....._core.groups import group_by
from ....._core.identity import Identity
from ....._core.wording import count, runs
from ....shared.linking import linked
from ... import rules
from .. import language
from ..wording import Listing
from .gaps import Gap, Paths
from .matching import describe, lasting_name
from .ordering import Order
from .program import Counter
from .races import Access, Race
from .reach import Pair

_EVENTS_TO_SEARCH = 300_000
_FEWEST_SEARCHES = 5
_CURES = {
    "nop": "Add the missing `nop`. The DSL adds them itself with `auto_sync=True`.",
    "flush": "Use `pwsf`, or wait for a signal that the receiver sends once it has the data.",
    "in a call": "Make one wait for the other: by a signal, or on one GPU a semaphore or barrier.",
    "across calls": (
        "Make the writer wait until the last call is done with the chunk. "
        "For packets, `use_double_scratch_buffer` is often enough."
    ),
    "before the start": "Have the owner signal first, and wait for it, with a `nop`, before this.",
    "after the end": "Put a `nop` and a signal after the access, and have the owner wait for it.",
    "under packets": "Give the packets and the plain data scratch chunks of their own.",
}
_MISSING_WAITS = {
    "in a call": "no wait, semaphore or barrier leads from the one to the other",
    "across calls": "no wait or packet leads from the one call's access to the other's",
    "before the start": "it waits for nothing that the owner sends once its kernel runs",
    "after the end": "the owner waits for nothing that is sent after it",
}


class _Case(NamedTuple):
    """The races between two operations."""

    races: list[Race]
    gaps: Sequence[Gap] | None
    was_searched: bool


class Hazards:
    def __init__(self, order: Order, listing: Listing) -> None:
        self._order, self._listing = order, listing

    def races(self, races: Sequence[Race], *, has_shared_counters: bool) -> Iterator[Finding]:
        """One finding for the races that one edit would fix, and for causes that are alike."""
        causes = linked(self._cases(races), self._causes)
        for first, *others in group_by(causes, lambda cause: self._likeness(cause[0])).values():
            case, race = first[0], first[0].races[0]
            lines = [self._headline(race), *self._sides(race), *self._missing(case)]
            if has_shared_counters and not case.gaps:
                lines.append("a shared counter may order them in a way that counting cannot show")
            if first[1:]:
                lines.append(f"other pairs of operations with this cause: {len(first) - 1:,}")
            lines += [f"likewise {self._in_short(cause[0])}" for cause in others]
            numbers = [race.late.operation, race.early.operation]
            numbers += [self._culprit(gap)[0] for gap in case.gaps or ()]
            cited = list(map(self._listing.cite, dict.fromkeys(numbers)))
            cure = _CURES[min(gap.sort for gap in case.gaps) if case.gaps else race.sort]
            every = (race for cause in (first, *others) for case in cause for race in case.races)
            raced = dict.fromkeys(f"{each.sort}: {self._name(each.late)}" for each in every)
            finding = rules.at_steps(rules.RACE, "\n".join(lines), cited, cure)
            yield finding.identified(map(Identity, raced))

    def unfenced(self, races: Sequence[Race]) -> Finding:
        race, cite = races[0], self._listing.cite
        write, name = cite(race.early.operation), self._name(race.early)
        use = f"the end of the kernel of gpu {race.early.region.gpu}"
        if race.sort == "in a call":
            use = str(cite(race.late.operation))
        lines = [
            f"no fence, but only a relaxed signal or a packet, publishes what {write.place} writes",
            f"{write} writes {name}",
            f"the write must be seen by {use}",
        ]
        for gap in Paths(self._order, counts_relaxed=True).gaps(race) or ():
            lines.append(f"no fence: from {cite(gap.after)} to {cite(gap.before)}")
        writers = list(map(cite, dict.fromkeys(each.early.operation for each in races)))
        if others := writers[1:]:
            gpus = runs(each.step.gpu for each in others)
            lines.append(f"likewise for {count(len(others), 'more operation')}, on gpu {gpus}")
        finding = rules.at_steps(rules.RELAXED_PUBLISH, "\n".join(lines), [write])
        return finding.identified(Identity(each.signature) for each in writers)

    def shared(self, counters: Mapping[Counter, Pair]) -> Finding:
        events, (first, *others) = self._order.events, counters
        one, other = (self._listing.cite(events.action_of(e).operation) for e in counters[first])
        lines = [f"the uses of {describe(first)} are not ordered among themselves"]
        if one == other:
            lines.append(f"{one} uses it from several threads")
        else:
            lines.append(f"{one} and {other} can come in either order")
        lines.append("so only the order that counting forces was used")
        lines += [f"likewise {describe(counter)}" for counter in others]
        finding = rules.at_steps(rules.SHARED_COUNTER, "\n".join(lines), [one, other])
        return finding.identified(Identity(lasting_name(counter)) for counter in counters)

    def _cases(self, races: Sequence[Race]) -> list[_Case]:
        """A search can visit every event, so a large plan has only one of each shape searched."""
        pairs = group_by(races, lambda race: (race.sort, race.early.operation, race.late.operation))
        shapes = list(group_by(pairs.values(), lambda alike: self._shape(alike[0])).values())
        paths = Paths(self._order, counts_relaxed=False)
        searches = max(_EVENTS_TO_SEARCH // len(self._order.edges), _FEWEST_SEARCHES)
        if len(pairs) > searches:
            shapes = [[[race for alike in shape for race in alike]] for shape in shapes]
        cases = [alike for shape in shapes for alike in shape]
        return [
            _Case(alike, paths.gaps(alike[0]), True)
            if at < searches and alike[0].sort != "under packets"
            else _Case(alike, None, False)
            for at, alike in enumerate(cases)
        ]

    def _shape(self, race: Race) -> Hashable:
        operations = self._listing.operations
        return (
            race.sort,
            operations[race.early.operation].name,
            operations[race.late.operation].name,
        )

    def _causes(self, case: _Case) -> list[Hashable]:
        if case.gaps:
            return [self._culprit(gap) for gap in case.gaps]
        race = case.races[0]
        ends = [self._listing.operations[each.operation] for each in (race.early, race.late)]
        blocks = frozenset((each.gpu, each.tb) for each in ends)
        return [(race.sort, each) for each in (race.early.operation, race.late.operation, blocks)]

    def _likeness(self, case: _Case) -> Hashable:
        if not case.gaps:
            race = case.races[0]
            return self._shape(race) if race.sort == "in a call" else race.sort
        culprits = map(self._culprit, case.gaps)
        return tuple((self._listing.operations[number].name, side) for number, side in culprits)

    def _culprit(self, gap: Gap) -> tuple[int, str]:
        """The operation next to which a gap is best closed, and on which side."""
        after, before = (self._listing.operations[each] for each in (gap.after, gap.before))
        if gap.sort == "flush":
            return gap.after, "flush"
        if after.name in (*language.AWAITING, "pwsf"):
            return gap.after, "after"
        return gap.before, "before" if before.links else "between"

    def _missing(self, case: _Case) -> Iterator[str]:
        cite = self._listing.cite
        if case.gaps is None and case.was_searched:
            yield f"missing: a wait; {_MISSING_WAITS[case.races[0].sort]}"
        elif case.gaps == []:
            yield "missing: a sync; packets and plain data give one byte to different threads"
        for gap in case.gaps or ():
            number, side = self._culprit(gap)
            yield {
                "flush": f"missing: a flush; nothing waits for the transfer of {cite(number)}",
                "after": f"missing: a nop after {cite(number)}, which holds back one thread only",
                "before": f"missing: a nop before {cite(number)}, which speaks for one thread only",
                "between": (
                    f"missing: a nop between {cite(gap.after)} and {cite(number)}, "
                    "which deal their elements to threads differently"
                ),
            }[side]

    def _in_short(self, case: _Case) -> str:
        if case.gaps:
            return f"at {self._listing.cite(self._culprit(case.gaps[0])[0])}"
        return self._headline(case.races[0])

    def _headline(self, race: Race) -> str:
        early, late = (self._listing.cite(each.operation).place for each in (race.early, race.late))
        name, owner = self._name(race.late), race.late.region.gpu
        verb = "write" if race.late.is_write else "read"
        if race.sort == "before the start":
            return f"{late} can {verb} {name} before the kernel of gpu {owner} starts"
        if race.sort == "after the end":
            return f"{late} can still {verb} {name} after the kernel of gpu {owner} has ended"
        if race.sort == "under packets":
            return f"{late} can take the plain data of {early} for packets in {name}"
        if race.calls:
            when = "the next call" if race.calls == 1 else "the call after next"
            return f"{late} of {when} and {early} are unordered on {name}"
        if early == late:
            return f"the threads or turns of {late} are unordered on {name}"
        return f"{late} and {early} are unordered on {name}"

    def _sides(self, race: Race) -> Iterator[str]:
        is_with_caller = race.sort in ("before the start", "after the end")
        for access in (race.late,) if is_with_caller else (race.early, race.late):
            cited = self._listing.cite(access.operation)
            is_by_proxy = self._order.events.stretch[access.event].block is None
            verb = "writes" if access.is_write else "reads"
            how = ", through the proxy" if is_by_proxy else ""
            yield f"{cited} {verb} {self._name(access)}{how}"
        if is_with_caller:
            yield "outside that kernel, the buffer is the caller's"

    def _name(self, access: Access) -> str:
        return self._order.events.program.chunk_name(access.region, access.cell)

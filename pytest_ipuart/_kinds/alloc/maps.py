"""Memory maps for the report: what lies where, and when."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import accumulate, chain

from ..._core.figures import Figure
from ..._core.findings import Finding, InputError
from ..._core.groups import group_by
from ..._core.secrecy import masked
from ..._core.wording import addresses, count, excerpt
from ..shared.figures import noted
from .canonical import record_order
from .drawing import Box, Map, Marked, full_label
from .model import Alloc
from .program import Program
from .records import FOR_EVER, UNBOUNDED, Memory, Request, by_memory, occupancy, placed_at
from .sweep import Curve

_FOUND = "The file holds no placement. This is one that the check found."
_END_TO_END = "Each has addresses of its own. They are laid end to end, with the largest lowest."


class Maps:
    """A request is known by its position in the canonical form, as it is to a change's spots."""

    def __init__(self, alloc: Alloc, findings: Sequence[Finding]) -> None:
        self._alloc, self._order = alloc, _order(alloc)
        records: Mapping[object, int] = {index: at for at, index in enumerate(self._order)}
        self._faults = [
            Marked(each.rule, each.ordinal, [records[mark] for mark in each.marks])
            for each in findings
            if each.marks and all(mark in records for mark in each.marks)
        ]
        marked = ((at, record) for at, each in enumerate(self._faults) for record in each.records)
        self._faults_of = group_by(marked, lambda each: each[1])
        ends = [r.first if r.last == FOR_EVER else r.last for r in alloc._occupants]
        self.steps = (min((r.first for r in alloc._occupants), default=0), max(ends, default=0) + 1)

    def of_memories(self) -> dict[str, Figure]:
        """Give each memory's map by its name. There are none if nothing has a place."""
        alloc, spans = self._alloc, self._alloc._verdict.spans
        placed = placed_at(alloc.requests, spans) if spans else alloc.requests
        in_order = [placed[index] for index in self._order]
        held, figures = by_memory(in_order), {}
        for memory in alloc.memories if any(request.span for request in placed) else ():
            name = memory.name
            requests = {record: in_order[record] for record in held.get(name, ())}
            found = self._map(requests, memory, alloc._live[name])._replace(space=masked(name))
            figure = found.figure(f"Memory map of {found.name}" if name else "Memory map")
            figures[name] = figure if alloc.state == "placed" else noted(figure, _FOUND)
        return figures

    def of_former_memory(self, name: str) -> Figure:
        """Give an empty map, on which the page outlines what has left the memory."""
        found = Map(excerpt(name), (), (), self.steps, [(0, UNBOUNDED)], space=name)
        return found.figure(f"Memory map of {found.name}, which is no longer used")

    def of_arenas(self, program: Program) -> Iterator[Figure]:
        """Yield a map for each arena at fault and each working memory, and one for the others."""
        arenas = self._alloc.memory.arenas
        requests = [self._alloc._occupants[index] for index in self._order]
        living = (at for at, request in enumerate(requests) if occupancy(request, request.size))
        held = {
            position: {record: requests[record] for record in records}
            for position, records in group_by(living, lambda at: requests[at].arena).items()
        }
        by_size = sorted(held, key=lambda position: (-arenas[position].size, position))
        faulty = [p for p in by_size if not self._faults_of.keys().isdisjoint(held[p])]
        apart = dict.fromkeys(faulty + [p for p in by_size if arenas[p].is_working_memory])
        others = [position for position in by_size if position not in apart]
        spaces = Counter(arena.space for arena in arenas)
        for position in chain(apart, others if len(others) == 1 else ()):
            arena = arenas[position]
            memory, live = Memory(((0, arena.limit),)), program.usage.curve([position])
            # Drift tells apart only the spaces of arenas, so an old place needs a space to itself.
            is_known = arena.is_working_memory and spaces[arena.space] == 1
            found = self._map(held[position], memory, live)
            found = found._replace(name=arena.label, space=arena.space if is_known else None)
            yield found.figure(f"Memory map of {arena.label}")
        if len(others) > 1:
            yield self._end_to_end({position: held[position] for position in others})

    def _end_to_end(self, held: Mapping[int, Mapping[int, Request]]) -> Figure:
        arenas = [self._alloc.memory.arenas[position] for position in held]
        *bases, top = accumulate((arena.size for arena in arenas), initial=0)
        boxes = [box for at, within in enumerate(held.values()) for box in _boxes(within, at)]
        allocations = [(base, arena.label) for base, arena in zip(bases, arenas, strict=True)]
        found = Map("", boxes, (), self.steps, [(0, top)], allocations=allocations)
        return noted(found.figure(f"Memory map of {len(held):,} other allocations"), _END_TO_END)

    def _map(self, requests: Mapping[int, Request], memory: Memory, live: Curve) -> Map:
        faults = {at for record in requests for at, _ in self._faults_of.get(record, ())}
        regions = zip((0, memory.boundary), (memory.boundary, UNBOUNDED), strict=True)
        banks = zip(regions, memory.element_bytes, strict=True)
        return Map(
            name=excerpt(memory.name),
            boxes=list(_boxes(requests)),
            faults=[self._faults[at] for at in sorted(faults)],
            steps=self.steps,
            ranges=memory.usable,
            peak=live.peak[::-1],
            banks=[(low, high, size) for (low, high), size in banks if size and low < high],
            landmarks=list(_landmarks(memory)),
        )


def _boxes(requests: Mapping[int, Request], allocation: int = 0) -> Iterator[Box]:
    for record, request in requests.items():
        if not request.span:
            continue
        (start, end), name, style = request.span, full_label(request), _style(request)
        for first, last, low, high in occupancy(request, end - start):
            size = high - low
            yield Box(record, name, first, last, start + low, size, request.size, style, allocation)


def _landmarks(memory: Memory) -> Iterable[tuple[str, int, int]]:
    if not memory.is_flat:
        yield "region 1 starts", memory.boundary, memory.boundary
        yield "host scratch", *memory.scratch
    elif (end := max((high for _, high in memory.ranges), default=UNBOUNDED)) != UNBOUNDED:
        yield f"it ends after {count(end, 'byte')}", end, end
    yield from ((f"reserved {addresses(*span)}", *span) for span in memory.reserved)


def _order(alloc: Alloc) -> Sequence[int]:
    with suppress(InputError):  # with no canonical form it has no changes, and any order will do
        return record_order(alloc)
    return range(len(alloc._occupants))


def _style(request: Request) -> str:
    return "scratch" if request.is_scratch else "interleaved" if request.interleaved else "plain"

"""Memory maps for the report: what lies where, and when."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from ..._core.figures import Figure, noted, rises
from ..._core.findings import Finding, InputError
from ..._core.groups import group_by
from ..._core.secrecy import masked
from ..._core.wording import excerpt
from .canonical import record_order
from .model import Alloc
from .program import Program
from .records import (
    FOR_EVER,
    UNBOUNDED,
    Memory,
    Piece,
    Request,
    by_memory,
    label,
    occupancy,
    placed_at,
    plain_shape,
)
from .sweep import Curve

_MOST_PLAIN_ARENAS = 4


class _Fault(NamedTuple):
    rule: str
    ordinal: int
    """Which finding of that rule it is, from 1."""
    records: list[int]


class _Box(NamedTuple):
    record: int
    request: Request
    piece: Piece
    start: int

    @property
    def length(self) -> int | None:
        return None if self.piece.last == FOR_EVER else self.piece.last - self.piece.first

    @property
    def bytes_if_other(self) -> int | None:
        """What the request asks for, if its span has another size."""
        is_same = self.request.pieces or self.request.size == self.piece.size
        return None if is_same else self.request.size


class Maps:
    """A request is known by its position in the canonical form, as it is to a change's spots."""

    def __init__(self, alloc: Alloc, findings: Sequence[Finding]) -> None:
        self._alloc, self._order = alloc, _order(alloc)
        records: Mapping[object, int] = {index: at for at, index in enumerate(self._order)}
        self._faults = [
            _Fault(rule, ordinal, [records[mark] for mark in finding.marks])
            for rule, of_rule in group_by(findings, lambda finding: finding.rule).items()
            for ordinal, finding in enumerate(of_rule, 1)
            if finding.marks
        ]
        marked = ((at, record) for at, each in enumerate(self._faults) for record in each.records)
        self._faults_of = group_by(marked, lambda each: each[1])
        ends = [r.first if r.last == FOR_EVER else r.last for r in alloc._occupants]
        self.steps = [min((r.first for r in alloc._occupants), default=0), max(ends, default=0) + 1]

    def of_whole(self) -> Iterator[Figure]:
        alloc, spans = self._alloc, self._alloc._verdict.spans
        placed = placed_at(alloc.requests, spans) if spans else alloc.requests
        in_order = [placed[index] for index in self._order]
        note = "The file holds no placement. This is one that the check found."
        held = by_memory(in_order)
        for memory in alloc.memories:
            name = memory.name
            requests = {record: in_order[record] for record in held.get(name, ())}
            if any(request.span for request in requests.values()):
                title = f"Memory map of {excerpt(name)}" if name else "Memory map"
                found = self._map(title, requests, memory, alloc._live[name])
                found = {**found, "space": masked(name)}
                yield found if alloc.state == "placed" else noted(found, note)

    def of_arenas(self, program: Program) -> Iterator[Figure]:
        """Those at fault, the working memory, and the largest of the others that values share."""
        arenas = self._alloc.memory.arenas
        requests = [self._alloc._occupants[index] for index in self._order]
        living = (at for at, request in enumerate(requests) if occupancy(request, request.size))
        held = group_by(living, lambda record: requests[record].arena)
        by_size = sorted(held, key=lambda position: (-arenas[position].size, position))
        at_fault = self._faults_of.keys()
        faulty = [position for position in by_size if not at_fault.isdisjoint(held[position])]
        working = [position for position in by_size if arenas[position].is_working_memory]
        shared = [p for p in by_size if len(held[p]) > 1 and not arenas[p].is_working_memory]
        plain = [] if working else shared[:_MOST_PLAIN_ARENAS] or by_size[:1]
        for position in dict.fromkeys(faulty + working + plain):
            arena, within = arenas[position], {at: requests[at] for at in held[position]}
            memory, live = Memory(((0, arena.limit),)), program.usage.curve([position])
            found = self._map(f"Memory map of {arena.label}", within, memory, live)
            # A golden tells apart only the spaces of arenas, and one working memory has each.
            yield {**found, "space": arena.space if arena.is_working_memory else None}

    def _map(
        self, title: str, requests: Mapping[int, Request], memory: Memory, live: Curve
    ) -> Figure:
        placed = [(record, r, *r.span) for record, r in requests.items() if r.span]
        boxes = [
            _Box(record, request, piece, start + piece.low)
            for record, request, start, end in placed
            for piece in occupancy(request, end - start)
        ]
        top = max(end for _, end in [*memory.reserved[-1:], *(each[2:] for each in placed)])
        faults = {at for record in requests for at, _ in self._faults_of.get(record, ())}
        return {
            "type": "memory",
            "title": title,
            "steps": self.steps,
            "peak": live.peak[::-1],
            "space": "",
            "boxes": _columns(boxes),
            "faults": [self._faults[at]._asdict() for at in sorted(faults)],
            "ranges": [[low, top if high == UNBOUNDED else high] for low, high in memory.usable],
            "banks": None if memory.is_flat else [memory.boundary, *memory.element_bytes],
            "scratch": memory.scratch,
        }


def _columns(boxes: Sequence[_Box]) -> dict[str, Sequence[object]]:
    """These pack smaller than rows."""
    return {
        "record": rises(box.record for box in boxes),
        "first": rises(box.piece.first for box in boxes),
        "length": [box.length for box in boxes],
        "start": [box.start for box in boxes],
        "size": [box.piece.size for box in boxes],
        "bytes": [box.bytes_if_other for box in boxes],
        "label": [_label(box.request) for box in boxes],
        "style": [_style(box.request) for box in boxes],
    }


def _order(alloc: Alloc) -> Sequence[int]:
    with suppress(InputError):  # with no canonical form it has no changes, and any order will do
        return record_order(alloc)
    return range(len(alloc._occupants))


def _label(request: Request) -> str:
    has_shape = request.shape and not request.is_scratch
    return f"{label(request)} {plain_shape(request.shape)}" if has_shape else label(request)


def _style(request: Request) -> str:
    return "scratch" if request.is_scratch else "interleaved" if request.interleaved else ""

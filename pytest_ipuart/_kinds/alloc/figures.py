"""An allocation in the report: its memory map, and live bytes against capacity."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..._core.figures import Figure
from ..._core.findings import Finding
from ..._core.form import Form
from . import sweep
from .model import Alloc
from .records import FOR_EVER, UNBOUNDED, Piece, Request, Span, label, occupancy

_MOST_BOXES = 4000
_MOST_POINTS = 2000


class _Rectangle(NamedTuple):
    """A span on the map. The page reads the fields in this order."""

    first: int
    last: int
    start: int
    size: int
    label: str
    is_interleaved: int
    broken_rule: str


def figures(alloc: Alloc, findings: Sequence[Finding], golden: Form | None) -> Iterator[Figure]:
    ends = [r.first if r.last == FOR_EVER else r.last for r in alloc.requests]
    steps = [min((r.first for r in alloc.requests), default=0), max(ends, default=0) + 1]
    facts = alloc.facts
    shared = {"steps": steps, "peak": [facts["peak_step"], facts["peak_bytes"]]}
    spans = alloc._verdict.spans or [request.span for request in alloc.requests]
    if any(spans):
        yield {"type": "memory", **shared, **_memory_map(alloc, findings, spans)}
    series = [{"label": "this build", "points": _curve(sweep.loads(alloc.requests))}]
    if golden:
        series.append({"label": "golden", "points": _curve(list(_golden_loads(golden)))})
    limit = facts["capacity_bytes"]
    yield {"type": "usage", "title": "Live bytes", **shared, "series": series, "capacity": limit}


def _memory_map(alloc: Alloc, findings: Sequence[Finding], spans: Sequence[Span | None]) -> Figure:
    at_fault = {mark: finding.rule for finding in findings for mark in finding.marks}
    placed = [
        (index, request, *span)
        for index, (request, span) in enumerate(zip(alloc.requests, spans, strict=True))
        if span
    ]
    boxes = [
        _Rectangle(
            first=piece.first,
            last=piece.last,
            start=start + piece.low,
            size=piece.size,
            label=label(request),
            is_interleaved=1 if request.interleaved else 0,
            broken_rule=at_fault.get(index, ""),
        )
        for index, request, start, end in placed
        for piece in occupancy(request, end - start)
    ]
    notes = []
    if alloc.state != "placed":
        notes.append("The file holds no placement. This is one that the check found.")
    if len(boxes) > _MOST_BOXES:
        notes.append(f"Of {len(boxes):,} spans, those at fault and the largest are drawn.")
        boxes.sort(key=lambda box: (not box.broken_rule, -box.size))
    memory = alloc.memory
    top = max(end for *_, end in placed)
    return {
        "title": "Memory map",
        "note": " ".join(notes),
        "boxes": boxes[:_MOST_BOXES],
        "ranges": [[low, top if high == UNBOUNDED else high] for low, high in memory.ranges],
        "banks": None if memory.is_flat else [memory.boundary, *memory.element_bytes],
        "scratch": memory.scratch,
    }


def _golden_loads(golden: Form) -> Iterator[Piece]:
    for record in golden.sections["requests"]:
        if "pieces" in record:
            yield from map(Piece._make, record["pieces"])
        else:
            last = FOR_EVER if record["last"] is None else record["last"]
            yield Piece(record["first"], last, 0, record["bytes"])


def _curve(loads: Sequence[Request | Piece]) -> list[int]:
    """Steps and totals in turn. A long curve keeps the highest total of each stretch."""
    steps, totals = sweep.live_bytes(loads)
    stride = len(steps) // _MOST_POINTS + 1
    starts = range(0, len(steps), stride)
    return [number for at in starts for number in (steps[at], max(totals[at : at + stride]))]

"""An allocation in the report: its memory map, and live bytes against capacity."""

from collections.abc import Iterator, Sequence

from ..._core.figures import Figure
from ..._core.findings import Finding
from ..._core.form import Form
from . import sweep
from .model import Alloc
from .records import FOR_EVER, UNBOUNDED, label, occupancy

_MOST_BOXES = 4000
_MOST_POINTS = 2000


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


def _memory_map(
    alloc: Alloc, findings: Sequence[Finding], spans: Sequence[tuple[int, int] | None]
) -> Figure:
    at_fault = {mark: finding.rule for finding in findings for mark in finding.marks}
    boxes = [
        [
            first,
            last,
            span[0] + low,
            high - low,
            label(r),
            int(r.interleaved),
            at_fault.get(index, ""),
        ]
        for index, (r, span) in enumerate(zip(alloc.requests, spans, strict=True))
        if span
        for first, last, low, high in occupancy(r, span[1] - span[0])
    ]
    notes = []
    if alloc.state != "placed":
        notes.append("The file holds no placement. This is one that the check found.")
    if len(boxes) > _MOST_BOXES:
        notes.append(f"Of {len(boxes):,} spans, those at fault and the largest are drawn.")
        boxes.sort(key=lambda box: (not box[6], -int(box[3])))  # type: ignore[call-overload]
    memory = alloc.memory
    top = max(span[1] for span in spans if span)
    return {
        "title": "Memory map",
        "note": " ".join(notes),
        "boxes": boxes[:_MOST_BOXES],
        "ranges": [[low, top if high == UNBOUNDED else high] for low, high in memory.ranges],
        "banks": None if memory.is_flat else [memory.boundary, *memory.element_bytes],
        "scratch": memory.scratch,
    }


def _golden_loads(golden: Form) -> Iterator[tuple[int, int, int]]:
    for record in golden.sections["requests"]:
        last = FOR_EVER if record["last"] is None else record["last"]
        for first, end, low, high in record.get(
            "pieces", [(record["first"], last, 0, record["bytes"])]
        ):
            yield first, end, high - low


def _curve(loads: Sequence[tuple[int, int, int]]) -> list[int]:
    """Steps and totals in turn. A long curve keeps the highest total of each stretch."""
    steps, totals = sweep.live_bytes(loads)
    stride = len(steps) // _MOST_POINTS + 1
    starts = range(0, len(steps), stride)
    return [number for at in starts for number in (steps[at], max(totals[at : at + stride]))]

"""An allocation in the report: its memory map, and live bytes against capacity."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from ..._core.figures import Figure, bars
from ..._core.findings import Finding
from ..._core.form import Form
from ..._core.groups import group_by
from . import sweep
from .model import Alloc
from .program import Program
from .recorded import RecordedPlan
from .records import (
    FOR_EVER,
    UNBOUNDED,
    Arena,
    Memory,
    Piece,
    Request,
    label,
    occupancy,
    placed_at,
    plain_shape,
)
from .sweep import Curve

_MOST_BOXES = 4000
_MOST_POINTS = 2000
_MOST_MAPS = 4


class _Rectangle(NamedTuple):
    """A span on the map. The page reads the fields in this order."""

    first: int
    last: int
    start: int
    size: int
    label: str
    style: int
    """0 for a plain one, 1 for an interleaved one, 2 for a scratch."""
    broken_rule: str


def figures(alloc: Alloc, findings: Sequence[Finding], golden: Form | None) -> Iterator[Figure]:
    requests, program = alloc._occupants, alloc._program
    ends = [r.first if r.last == FOR_EVER else r.last for r in requests]
    steps = [min((r.first for r in requests), default=0), max(ends, default=0) + 1]
    at_fault = {mark: finding.rule for finding in findings for mark in finding.marks}
    if program:
        live = program.usage.curve()
        yield from ({"steps": steps, **each} for each in _arena_maps(alloc, program, at_fault))
        yield _by_role(alloc.memory.arenas, golden)
        if not live.steps:
            return
    else:
        live = sweep.live_bytes(sweep.loads(requests))
        yield from ({"steps": steps, **each} for each in _whole_map(alloc, live, at_fault))
    series = [{"label": "this build", "points": _points(live)}]
    if golden:
        series.append({"label": "golden", "points": _points(_recorded_curve(golden))})
    yield {
        "type": "usage",
        "title": "Live bytes",
        "steps": steps,
        "peak": live.peak[::-1],
        "series": series,
        "capacity": alloc.facts.get("capacity_bytes"),
    }


def _whole_map(alloc: Alloc, live: Curve, at_fault: Mapping[Hashable, str]) -> Iterator[Figure]:
    spans = alloc._verdict.spans
    placed = placed_at(alloc._requests, spans) if spans else alloc._requests
    if any(request.span for request in placed):
        found = _map("Memory map", dict(enumerate(placed)), alloc.memory, live, at_fault)
        if alloc.state != "placed":
            note = "The file holds no placement. This is one that the check found."
            found["note"] = f"{note} {found['note']}".strip()
        yield found


def _arena_maps(
    alloc: Alloc, program: Program, at_fault: Mapping[Hashable, str]
) -> Iterator[Figure]:
    """Of the arenas at fault and the working memory or, if there is neither, of the largest."""
    arenas, requests = alloc.memory.arenas, alloc._occupants
    living = (n for n, request in enumerate(requests) if occupancy(request, request.size))
    held = group_by(living, lambda index: requests[index].arena)
    by_size = sorted(held, key=lambda position: -arenas[position].size)
    faulty = [position for position in by_size if not at_fault.keys().isdisjoint(held[position])]
    working = [position for position in by_size if arenas[position].is_working_memory]
    for position in list(dict.fromkeys(faulty + working))[:_MOST_MAPS] or by_size[:1]:
        arena, within = arenas[position], {index: requests[index] for index in held[position]}
        memory, live = Memory(((0, arena.limit),)), program.usage.curve([position])
        yield _map(f"Memory map of {arena.label}", within, memory, live, at_fault)


def _map(
    title: str,
    requests: Mapping[int, Request],
    memory: Memory,
    live: Curve,
    at_fault: Mapping[Hashable, str],
) -> dict[str, Any]:
    placed = [
        (index, request, *request.span) for index, request in requests.items() if request.span
    ]
    boxes = [
        _Rectangle(
            first=piece.first,
            last=piece.last,
            start=start + piece.low,
            size=piece.size,
            label=_label(request),
            style=2 if request.is_scratch else 1 if request.interleaved else 0,
            broken_rule=at_fault.get(index, ""),
        )
        for index, request, start, end in placed
        for piece in occupancy(request, end - start)
    ]
    note = ""
    if len(boxes) > _MOST_BOXES:
        note = f"Of {len(boxes):,} spans, those at fault and the largest are drawn."
        boxes.sort(key=lambda box: (not box.broken_rule, -box.size))
    top = max(end for *_, end in placed)
    return {
        "type": "memory",
        "title": title,
        "note": note,
        "peak": live.peak[::-1],
        "boxes": boxes[:_MOST_BOXES],
        "ranges": [[low, top if high == UNBOUNDED else high] for low, high in memory.ranges],
        "banks": None if memory.is_flat else [memory.boundary, *memory.element_bytes],
        "scratch": memory.scratch,
    }


def _label(request: Request) -> str:
    has_shape = request.shape and not request.is_scratch
    return f"{label(request)} {plain_shape(request.shape)}" if has_shape else label(request)


def _by_role(arenas: Sequence[Arena], golden: Form | None) -> Figure:
    def sizes(side: Sequence[Arena]) -> dict[str, int]:
        alike = group_by(side, lambda arena: " and ".join(arena.roles).replace("_", " "))
        return {roles: sum(arena.size for arena in each) for roles, each in alike.items()}

    now, was = sizes(arenas), sizes(RecordedPlan(golden).arenas) if golden else {}
    rows = [(roles, now.get(roles, 0), was.get(roles, 0) if was else None) for roles in now | was]
    return bars("Memory by use", "bytes", sorted(rows, key=lambda row: -row[1]))


def _recorded_curve(golden: Form) -> Curve:
    if "arenas" in golden.sections:
        return RecordedPlan(golden).usage.curve()
    return sweep.live_bytes(_recorded_loads(golden))


def _recorded_loads(golden: Form) -> Iterator[Piece]:
    for record in golden.sections["requests"]:
        if "pieces" in record:
            yield from map(Piece._make, record["pieces"])
        else:
            last = FOR_EVER if record["last"] is None else record["last"]
            yield Piece(record["first"], last, 0, record["bytes"])


def _points(curve: Curve) -> list[int]:
    """Steps and totals in turn. A long curve keeps the highest total of each stretch."""
    steps, totals = curve
    stride = len(steps) // _MOST_POINTS + 1
    starts = range(0, len(steps), stride)
    return [number for at in starts for number in (steps[at], max(totals[at : at + stride]))]

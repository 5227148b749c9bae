"""An allocation in the report: its maps, live bytes against capacity, and what the bytes go to."""

from collections.abc import Iterator, Sequence
from math import ceil

from ..._core.figures import Figure, bars, table
from ..._core.findings import Finding
from ..._core.form import Form
from ..._core.groups import group_by, most_first
from ..._core.secrecy import masked
from ..._core.wording import excerpt
from ..shared.figures import noted, register, together
from .causes import named, shares
from .drawing import rises
from .maps import Maps
from .memories import Memories, record_of
from .model import Alloc
from .program import Program
from .recorded import RecordedPlan, live_bytes_by_memory
from .records import FOR_EVER, Arena, Span, on_device
from .sweep import Curve

_MOST_POINTS, _LEVELS = 2000, 256
_TWO_USES = "An allocation with two uses has a bar of its own, and counts in the facts of both."


def figures(alloc: Alloc, findings: Sequence[Finding], golden: Form | None) -> Iterator[Figure]:
    maps = Maps(alloc, findings)
    if not (program := alloc._program):
        yield together(_of_memories(alloc, maps, golden))
        return
    old_arenas = RecordedPlan(golden).arenas if golden else []
    drawn = [
        *_maps_of_program(alloc, program, findings, maps, old_arenas),
        *_usage_of_program(alloc, program, maps.steps, golden),
        *_costs(alloc, program, old_arenas),
    ]
    yield together(drawn)
    if operators := most_first(program.cpu_operators or {}):
        yield register("Operators on the CPU", ("Type", "Count"), [(operators, ())])


def _of_memories(alloc: Alloc, maps: Maps, golden: Form | None) -> Iterator[Figure]:
    drawn, old = maps.of_memories(), _old_curves(alloc, golden) if golden else {}
    for memory in alloc.memories:
        name = memory.name
        if drawn:
            yield drawn[name]
        title = f"Live bytes in {excerpt(name)}" if name else "Live bytes"
        yield _usage(
            title, maps.steps, alloc._live[name], old.pop(masked(name), None), memory.capacity
        )
    if drawn and alloc.memory.name:
        yield from (
            maps.of_former_memory(name) for name, live in old.items() if name and live.steps
        )


def _old_curves(alloc: Alloc, golden: Form) -> dict[str, Curve]:
    """Give the golden's live bytes in each memory, which goes by its new name if it was renamed."""
    records = [*map(record_of, alloc.memories)] if alloc.memory.is_of_document else []
    new_names = Memories(golden, Form({}, {"memories": records})).new_names
    return {new_names.get(name, name): live for name, live in live_bytes_by_memory(golden).items()}


def _maps_of_program(
    alloc: Alloc, program: Program, findings: Sequence[Finding], maps: Maps, old: Sequence[Arena]
) -> Iterator[Figure]:
    if programs := program.offload.programs if program.offload else ():
        from .npu.maps import OperationMaps  # a run with no such model need not load it

        yield from OperationMaps(programs, alloc.requests, maps.steps).figures(findings)
    yield from maps.of_arenas(program)
    former = {arena.space for arena in old if arena.is_working_memory}
    gone = former - {arena.space for arena in alloc.memory.arenas}
    yield from map(maps.of_former_memory, sorted(gone))


def _usage_of_program(
    alloc: Alloc, program: Program, steps: Span, golden: Form | None
) -> Iterator[Figure]:
    arenas = alloc.memory.arenas
    if (live := program.usage.curve(on_device(arenas))).steps:
        where = "on the device" if any(each.is_on_host for each in arenas) else "in all the memory"
        title = (
            f"Live bytes {where}" if len({r.arena for r in alloc.requests}) > 1 else "Live bytes"
        )
        old = live_bytes_by_memory(golden).get("") if golden else None
        yield _usage(title, steps, live, old, alloc.facts.get("capacity_bytes"))


def _costs(alloc: Alloc, program: Program, old: Sequence[Arena]) -> Iterator[Figure]:
    arenas = alloc.memory.arenas
    if len((by_role := _by_role(arenas, old))["rows"]) > 1:
        yield by_role
    working = [position for position, arena in on_device(arenas).items() if arena.is_working_memory]
    if holders := shares(program.usage, alloc.requests, working):
        rows = [
            (shape, each.size, len(each.values), named(each.values))
            for shape, each in holders.items()
        ]
        when = "at its peak" if program.usage.at_peak(working) else "at some time"
        yield table(
            f"What the working memory holds {when}", ("Shape", "Bytes", "Values", "Such as"), rows
        )
    if len(arenas) > len(working):
        by_size = sorted(arenas, key=lambda arena: -arena.size)
        sizes = [(arena.label, arena.size, _roles(arena)) for arena in by_size]
        yield table("Allocations, the largest first", ("Allocation", "Bytes", "Use"), sizes)


def _roles(arena: Arena) -> str:
    roles = " and ".join(arena.roles).replace("_", " ")
    return f"{roles}, on the host" if arena.is_on_host else roles


def _by_role(arenas: Sequence[Arena], old: Sequence[Arena]) -> Figure:
    def sizes(side: Sequence[Arena]) -> dict[str, int]:
        alike = group_by(side, _roles)
        return {roles: sum(arena.size for arena in each) for roles, each in alike.items()}

    now, was = sizes(arenas), sizes(old)
    rows = [(roles, now.get(roles, 0), was.get(roles, 0) if was else None) for roles in now | was]
    figure = bars("Memory by use", "bytes", sorted(rows, key=lambda row: -row[1]))
    return noted(figure, _TWO_USES) if any(" and " in roles for roles in now | was) else figure


def _usage(title: str, steps: Span, live: Curve, old: Curve | None, capacity: int | None) -> Figure:
    return {
        "type": "usage",
        "title": title,
        "steps": steps,
        "peak": live.peak[::-1],
        "now": _points(live),
        "was": old and _points(old),
        "capacity": capacity,
    }


def _points(curve: Curve) -> dict[str, object]:
    """Give a curve no finer than a screen shows it.

    Of each short stretch of steps, this keeps the highest total, and the last one, which lasts.
    """
    points = [point for point in zip(*curve, strict=True) if point[0] <= FOR_EVER]
    stride = (points[-1][0] - points[0][0]) // _MOST_POINTS + 1 if points else 1
    kept: dict[int, int] = {}
    for stretch in group_by(points, lambda point: point[0] // stride).values():
        kept.update([(stretch[0][0], max(total for _, total in stretch)), stretch[-1]])
    unit = max(curve.totals, default=0) // _LEVELS + 1
    totals = (ceil(total / unit) for total in kept.values())
    return {"unit": unit, "steps": rises(kept), "totals": rises(totals)}

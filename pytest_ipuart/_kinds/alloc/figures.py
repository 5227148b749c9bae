"""An allocation in the report: its maps, live bytes against capacity, and what the bytes go to."""

from collections.abc import Iterator, Sequence
from math import ceil

from ..._core.figures import Figure, bars, register, rises, table, together
from ..._core.findings import Finding
from ..._core.form import Form
from ..._core.groups import group_by, most_first
from ..._core.wording import excerpt
from .causes import named, shares
from .maps import Maps
from .model import Alloc
from .program import Program
from .recorded import RecordedPlan, live_bytes_of
from .records import Arena, on_device
from .sweep import Curve

_MOST_POINTS, _LEVELS = 2000, 256


def figures(alloc: Alloc, findings: Sequence[Finding], golden: Form | None) -> Iterator[Figure]:
    maps = Maps(alloc, findings)
    if not (program := alloc._program):
        yield together([*maps.of_whole(), _usage(alloc, maps.steps, alloc._counted, golden)])
        return
    live = program.usage.curve(on_device(alloc.memory.arenas))
    usage = [_usage(alloc, maps.steps, live, golden)] if live.steps else []
    yield together([*maps.of_arenas(program), *usage, *_costs(alloc, program, golden)])
    if operators := most_first(program.cpu_operators or {}):
        yield register("Operators on the CPU", ("Type", "Count"), [(operators, ())])


def _costs(alloc: Alloc, program: Program, golden: Form | None) -> Iterator[Figure]:
    arenas = alloc.memory.arenas
    if len((by_role := _by_role(arenas, golden))["rows"]) > 1:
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


def _by_role(arenas: Sequence[Arena], golden: Form | None) -> Figure:
    def sizes(side: Sequence[Arena]) -> dict[str, int]:
        alike = group_by(side, _roles)
        return {roles: sum(arena.size for arena in each) for roles, each in alike.items()}

    now, was = sizes(arenas), sizes(RecordedPlan(golden).arenas) if golden else {}
    rows = [(roles, now.get(roles, 0), was.get(roles, 0) if was else None) for roles in now | was]
    return bars("Memory by use", "bytes", sorted(rows, key=lambda row: -row[1]))


def _usage(alloc: Alloc, steps: Sequence[int], live: Curve, golden: Form | None) -> Figure:
    peak, step = live.peak
    unit = peak // _LEVELS + 1
    arenas = alloc.memory.arenas
    where = "on the device" if any(arena.is_on_host for arena in arenas) else "in all the memory"
    title = f"Live bytes {where}" if len(arenas) > 1 else "Live bytes"
    capacity = alloc.facts.get("capacity_bytes")
    if alloc.memory.is_of_document:
        title = f"Live bytes in {excerpt(alloc.memory.name)}"
    elif alloc.memory.name:
        capacity = None  # it is that of each of a table's memories, and the curve is their sum
    return {
        "type": "usage",
        "title": title,
        "steps": steps,
        "peak": [step, peak],
        "unit": unit,
        "now": _points(live, unit),
        "was": _points(live_bytes_of(golden), unit) if golden else None,
        "capacity": capacity,
    }


def _points(curve: Curve, unit: int) -> dict[str, list[int]]:
    """No finer than a screen shows it. A long curve keeps the highest total of each stretch."""
    steps, totals = curve
    stride = len(steps) // _MOST_POINTS + 1
    highest = (ceil(max(totals[at : at + stride]) / unit) for at in range(0, len(steps), stride))
    return {"steps": rises(steps[::stride]), "totals": rises(highest)}

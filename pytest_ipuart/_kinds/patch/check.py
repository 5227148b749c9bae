"""Judging a patch table, alone and against the allocations beside it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from ..._core.findings import Finding, JsonPath, Rule
from ..._core.format import Options
from ..._core.kind import Locate
from ..._core.wording import addresses, excerpt
from . import rules
from .geometry import Geometry
from .model import Patches
from .records import Call, describe


class DataRange(NamedTuple):
    start: int
    end: int
    stated_in: str


def check(patches: Patches, expectations: Sequence[Options]) -> Iterator[Finding]:
    """In the order of addresses, a call can only run into the one that reaches furthest so far."""
    calls = patches.calls
    order = sorted(range(len(calls)), key=lambda i: (calls[i].tile, calls[i].address, calls[i].end))
    previous = furthest = None
    for index in order:
        call = calls[index]
        for rule, complaint in _own_faults(call, patches._geometry):
            yield _finding(rule, call, index, complaint)
        if previous is None or furthest is None or calls[previous].tile != call.tile:
            furthest = index
        elif calls[previous].address == call.address:
            complaint = f"repeats the address of calls[{previous}]"
            yield _finding(rules.DUPLICATE, call, index, complaint)
        elif calls[furthest].end > call.address:
            complaint = f"runs into the call at {call.address:#x}"
            yield _finding(rules.OVERLAP, calls[furthest], furthest, complaint)
        previous = index
        if call.end > calls[furthest].end:
            furthest = index


def _own_faults(call: Call, chip: Geometry) -> Iterator[tuple[Rule, str]]:
    if not 0 <= call.tile < chip.tiles:
        yield rules.TILE, f"is off the chip: tiles are 0 to {chip.tiles - 1}"
    if not _is_inside(call, chip.executable):
        complaint = f"is not inside executable memory {addresses(*chip.executable)}"
        if not _is_inside(call, chip.memory):
            complaint += f", nor in tile memory {addresses(*chip.memory)}"
        yield rules.BOUNDS, complaint
    if call.address % chip.alignment:
        yield rules.ALIGNMENT, f"is not {chip.alignment}-byte aligned"


def _is_inside(call: Call, span: tuple[int, int]) -> bool:
    start, end = span
    return start <= call.address and call.end <= end


def located_calls(patches: Patches, locate: Locate) -> list[tuple[Call, int | None]]:
    """The footprint of a patch table: each call, with its line."""
    pointers = [_pointer(index) for index in range(len(patches.calls))]
    return list(zip(patches.calls, map(locate(pointers).get, pointers), strict=True))


def data_by_tile(allocations: Mapping[str, Any]) -> dict[int, list[DataRange]]:
    data: dict[int, list[DataRange]] = {}
    for name, footprint in allocations.items():
        ranges = (DataRange(start, end, name) for start, end in footprint["ranges"])
        data.setdefault(footprint["tile"], []).extend(ranges)
    return data


def calls_in_data(
    calls: Sequence[tuple[Call, int | None]], data: Mapping[int, Sequence[DataRange]]
) -> Iterator[Finding]:
    for index, (call, line) in enumerate(calls):
        for usable in data.get(call.tile, ()):
            if call.address < usable.end and usable.start < call.end:
                span, dump = addresses(usable.start, usable.end), excerpt(usable.stated_in)
                complaint = f"lies in {span}, which {dump} gives to data"
                yield _finding(rules.DATA, call, index, complaint)._replace(line=line)
                break


def _finding(rule: Rule, call: Call, index: int, complaint: str) -> Finding:
    message = f"{describe(call)} {complaint}"
    return rule.finding(message, f"calls[{index}]", pointer=_pointer(index), marks=(index,))


def _pointer(index: int) -> JsonPath:
    return "calls", index

"""Judging a patch table, alone and against the allocations beside it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from ..._core.findings import Finding, JsonPath, Rule
from ..._core.format import Options
from ..._core.identity import Amounts, Identity, amounts, ranks
from ..._core.kind import Locate
from ..._core.wording import addresses, count, excerpt, runs
from . import rules
from .geometry import Geometry
from .model import Patches
from .records import Call, describe


class DataRange(NamedTuple):
    start: int
    end: int
    stated_in: str


class _Fault(NamedTuple):
    rule: Rule
    position: int
    complaint: str
    line: int | None = None
    amounts: Amounts = ()


def check(patches: Patches, expectations: Sequence[Options]) -> Iterator[Finding]:
    return _findings(patches.calls, _faults(patches))


def _faults(patches: Patches) -> Iterator[_Fault]:
    """In the order of addresses, a call can only run into the one that reaches furthest so far."""
    calls = patches.calls
    order = sorted(range(len(calls)), key=lambda i: (calls[i].tile, calls[i].address, calls[i].end))
    previous = furthest = None
    for index in order:
        call = calls[index]
        yield from _own_faults(call, index, patches._geometry)
        if previous is None or furthest is None or calls[previous].tile != call.tile:
            furthest = index
        elif calls[previous].address == call.address:
            complaint = f"repeats the address of calls[{previous}]"
            words = amounts(words=calls[previous].words + call.words)
            yield _Fault(rules.DUPLICATE, index, complaint, amounts=words)
        elif calls[furthest].end > call.address:
            complaint = f"runs into the call at {call.address:#x}"
            shared = amounts(shared_bytes=min(calls[furthest].end, call.end) - call.address)
            yield _Fault(rules.OVERLAP, furthest, complaint, amounts=shared)
        previous = index
        if call.end > calls[furthest].end:
            furthest = index


def _own_faults(call: Call, index: int, chip: Geometry) -> Iterator[_Fault]:
    if not 0 <= call.tile < chip.tiles:
        yield _Fault(rules.TILE, index, f"is off the chip: tiles are 0 to {chip.tiles - 1}")
    if outside := _bytes_outside(call, chip.executable):
        complaint = f"is not inside executable memory {addresses(*chip.executable)}"
        if _bytes_outside(call, chip.memory):
            complaint += f", nor in tile memory {addresses(*chip.memory)}"
        yield _Fault(rules.BOUNDS, index, complaint, amounts=amounts(missed_by=outside))
    if call.address % chip.alignment:
        yield _Fault(rules.ALIGNMENT, index, f"is not {chip.alignment}-byte aligned")


def _bytes_outside(call: Call, span: tuple[int, int]) -> int:
    start, end = span
    return max(start - call.address, call.end - end, 0)


def located_calls(patches: Patches, locate: Locate) -> Mapping[str, list[Any]]:
    """The footprint of a patch table: its calls, the line of each, and its tiles on the chip."""
    pointers = [_pointer(index) for index in range(len(patches.calls))]
    lines = list(map(locate(pointers).get, pointers))
    tiles = {call.tile for call in patches.calls if 0 <= call.tile < patches._geometry.tiles}
    return {"calls": list(map(list, patches.calls)), "lines": lines, "tiles": sorted(tiles)}


def data_by_tile(allocations: Mapping[str, Any]) -> dict[int, list[DataRange]]:
    data: dict[int, list[DataRange]] = {}
    for name, footprint in allocations.items():
        ranges = (DataRange(start, end, name) for start, end in footprint["ranges"])
        data.setdefault(footprint["tile"], []).extend(ranges)
    return data


def calls_in_data(
    footprint: Mapping[str, list[Any]], data: Mapping[int, Sequence[DataRange]]
) -> Iterator[Finding]:
    calls = list(map(Call._make, footprint["calls"]))
    yield from _findings(calls, _in_data(calls, footprint["lines"], data))
    tiles = set(footprint["tiles"])
    # A table with no dumps at all was meant to be checked alone.
    if data and (lacking := tiles - data.keys()):
        message = (
            f"calls are not checked against data on {len(lacking):,} of {count(len(tiles), 'tile')}"
            f", which have no dump in this folder: {excerpt(runs(lacking, 20), 300)}"
        )
        yield rules.UNCHECKED.finding(message).hiding_more()


def _in_data(
    calls: Sequence[Call], lines: Sequence[int | None], data: Mapping[int, Sequence[DataRange]]
) -> Iterator[_Fault]:
    for index, call in enumerate(calls):
        for usable in data.get(call.tile, ()):
            if call.address < usable.end and usable.start < call.end:
                span, dump = addresses(usable.start, usable.end), excerpt(usable.stated_in)
                complaint = f"lies in {span}, which {dump} gives to data"
                shared = min(call.end, usable.end) - max(call.address, usable.start)
                extent = amounts(shared_bytes=shared)
                yield _Fault(rules.DATA, index, complaint, lines[index], extent)
                break


def _findings(calls: Sequence[Call], faults: Iterable[_Fault]) -> Iterator[Finding]:
    rank: list[int] = []
    for fault in faults:
        index, call = fault.position, calls[fault.position]
        rank = rank or ranks(
            [(each.tile, each.helper, each.words) for each in calls],
            [(each.phase, each.epoch, each.address) for each in calls],
        )
        at = {"address": hex(call.address), "phase": str(call.phase), "rank": str(rank[index])}
        what = f"tile {call.tile}, {excerpt(call.helper)}, words {call.words}"
        identity = Identity(what, tuple(at.items()), fault.amounts)
        if fault.rule is rules.DUPLICATE:  # which of the two is the repeat depends on their order
            identity = Identity(f"tile {call.tile} at {call.address:#x}", amounts=fault.amounts)
        message, where = f"{describe(call)} {fault.complaint}", f"calls[{index}]"
        finding = fault.rule.finding(
            message, where, line=fault.line, pointer=_pointer(index), marks=(index,)
        )
        yield finding.identified([identity])


def _pointer(index: int) -> JsonPath:
    return "calls", index

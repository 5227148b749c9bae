"""Judging a patch table or document, and a table against the allocations beside it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from ..._core.findings import Finding, JsonPath, Rule
from ..._core.format import Options
from ..._core.identity import Amounts, Identity, amounts
from ..._core.kind import Locate
from ..._core.wording import addresses, count, excerpt, runs
from ..shared.lasting import ranks
from . import rules
from .geometry import Geometry, bytes_outside
from .model import Patches
from .records import Call, Section, describe, describe_section, for_target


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
    partner: int | None = None
    """The position of the other patch, if two patches of a document share bytes."""


def check(patches: Patches, expectations: Sequence[Options]) -> Iterator[Finding]:
    return _findings(patches.calls, _faults(patches))


def _faults(patches: Patches) -> Iterator[_Fault]:
    """Find the faults by address. A call can only run into the one that reaches furthest so far."""
    calls = patches.calls
    # Which of several like patches is named with which must not depend on their order.
    places = [(call.tile, call.address, call.end, call.width and call.key) for call in calls]
    tile, reach, previous, furthest = None, 0, 0, 0
    for index in sorted(range(len(calls)), key=places.__getitem__):
        own_tile, start, end, _ = places[index]
        yield from _own_faults(calls[index], index, patches)
        if own_tile == tile and start < reach:
            yield _collision(calls, index, previous, furthest)
        if own_tile != tile or end > reach:
            tile, reach, furthest = own_tile, end, index
        previous = index


def _collision(calls: Sequence[Call], index: int, previous: int, furthest: int) -> _Fault:
    """Judge a call that starts inside another. Only a patch surely writes at its own address."""
    call, other = calls[index], calls[furthest]
    shared = min(other.end, call.end) - call.address
    extent = amounts(shared_bytes=shared)
    if call.is_patch:
        complaint = f"shares {count(shared, 'byte')} with patches[{furthest}], {describe(other)}"
        return _Fault(rules.DUPLICATE, index, complaint, amounts=extent, partner=furthest)
    if calls[previous].address == call.address:
        complaint = f"repeats the address of calls[{previous}]"
        words = amounts(words=calls[previous].words + call.words)
        return _Fault(rules.DUPLICATE, index, complaint, amounts=words)
    complaint = f"runs into the call at {call.address:#x}"
    return _Fault(rules.OVERLAP, furthest, complaint, amounts=extent)


def _own_faults(call: Call, index: int, patches: Patches) -> Iterator[_Fault]:
    chip, section = patches._geometry, patches._layout.section_of(call)
    if not 0 <= call.tile < chip.tiles:
        yield _Fault(rules.TILE, index, f"is off the chip: tiles are 0 to {chip.tiles - 1}")
    if outside := bytes_outside(call, section.start, section.end):
        complaint = _off_section(call, section) if call.is_patch else _off_code(call, chip)
        yield _Fault(rules.BOUNDS, index, complaint, amounts=amounts(missed_by=outside))
    if call.address % section.alignment and not (outside and call.is_patch):
        whose = f", as {describe_section(section)} requires" if call.is_patch else ""
        yield _Fault(rules.ALIGNMENT, index, f"is not {section.alignment}-byte aligned{whose}")


def _off_code(call: Call, chip: Geometry) -> str:
    complaint = f"is not inside executable memory {addresses(*chip.executable)}"
    if bytes_outside(call, *chip.memory):
        complaint += f", nor in tile memory {addresses(*chip.memory)}"
    return complaint


def _off_section(patch: Call, section: Section) -> str:
    named = describe_section(section)
    if section.start <= patch.address < section.end:
        return f"runs {count(patch.end - section.end, 'byte')} past the end of {named}"
    if patch.section:
        return f"is not inside its {named}"
    return f"starts in no section; the nearest is {named}"


def located_calls(patches: Patches, locate: Locate) -> Mapping[str, list[Any]] | None:
    """The footprint of a patch table: its calls, the line of each, and its tiles on the chip.

    A document has none, as its addresses are no tile's.
    """
    if patches._sections:
        return None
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
            [(each.tile, each.key, each.words) for each in calls],
            [(each.phase, each.epoch, each.address) for each in calls],
        )
        marks = (index,) if fault.partner is None else (index, fault.partner)
        pointer = ("patches", index) if call.is_patch else _pointer(index)
        finding = fault.rule.finding(
            f"{describe(call)} {fault.complaint}",
            f"{pointer[0]}[{index}]",
            line=fault.line,
            pointer=pointer,
            marks=marks,
            cure=rules.CURES_IN_A_DOCUMENT[fault.rule] if call.is_patch else "",
        )
        yield finding.identified([_identity(fault, [calls[i] for i in marks], rank[index])])


def _identity(fault: _Fault, culprits: Sequence[Call], rank: int) -> Identity:
    call = culprits[0]
    if call.is_patch:
        each = sorted(f"patch {for_target(patch.key)}, width {patch.width}" for patch in culprits)
        at = {"address": hex(call.address), "rank": str(rank)}
        return Identity(" and ".join(each), tuple(at.items()), fault.amounts)
    if fault.rule is rules.DUPLICATE:  # which of the two is the repeat depends on their order
        return Identity(f"tile {call.tile} at {call.address:#x}", amounts=fault.amounts)
    at = {"address": hex(call.address), "phase": str(call.phase), "rank": str(rank)}
    what = f"tile {call.tile}, {excerpt(call.helper)}, words {call.words}"
    return Identity(what, tuple(at.items()), fault.amounts)


def _pointer(index: int) -> JsonPath:
    return "calls", index

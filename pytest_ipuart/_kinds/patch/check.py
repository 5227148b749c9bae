"""Judging a patch table."""

from collections.abc import Iterator, Mapping, Sequence

from ..._core.findings import Finding, Rule
from ..._core.kind import Options
from ..._core.wording import addresses, excerpt
from . import rules
from .model import Patches
from .records import Call, describe


def check(patches: Patches, expectations: Sequence[Options]) -> Iterator[Finding]:
    calls, chip = patches.calls, patches._geometry
    low, high = chip.executable
    furthest = previous = None
    for tile, address, end, index in sorted(
        (call.tile, call.address, call.end, index) for index, call in enumerate(calls)
    ):
        if not 0 <= tile < chip.tiles:
            yield _finding(
                rules.TILE, calls, index, f"is off the chip: tiles are 0 to {chip.tiles - 1}"
            )
        if address < low or end > high:
            in_memory = chip.memory[0] <= address and end <= chip.memory[1]
            also = "" if in_memory else f", nor in tile memory {addresses(*chip.memory)}"
            complaint = f"is not inside executable memory {addresses(low, high)}{also}"
            yield _finding(rules.BOUNDS, calls, index, complaint)
        if address % chip.alignment:
            yield _finding(rules.ALIGNMENT, calls, index, f"is not {chip.alignment}-byte aligned")
        if previous and previous[:2] == (tile, address):
            complaint = f"repeats the address of calls[{previous[2]}]"
            yield _finding(rules.DUPLICATE, calls, index, complaint)
        elif furthest and furthest[:2] > (tile, address):
            yield _finding(rules.OVERLAP, calls, furthest[2], f"runs into the call at {address:#x}")
        previous = (tile, address, index)
        if not furthest or (tile, end) > furthest[:2]:
            furthest = (tile, end, index)


def calls_in_data(
    patches: Patches, data: Mapping[int, Sequence[tuple[int, int, str]]]
) -> Iterator[Finding]:
    """``data`` gives, by tile, each usable range and the name of the dump that states it."""
    for index, call in enumerate(patches.calls):
        for start, end, dump in data.get(call.tile, ()):
            if call.address < end and start < call.end:
                complaint = f"lies in {addresses(start, end)}, which {excerpt(dump)} gives to data"
                yield _finding(rules.DATA, patches.calls, index, complaint)
                break


def _finding(rule: Rule, calls: Sequence[Call], index: int, complaint: str) -> Finding:
    message = f"{describe(calls[index])} {complaint}"
    return rule.finding(message, f"calls[{index}]", pointer=("calls", index), marks=(index,))

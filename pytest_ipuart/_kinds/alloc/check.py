"""Judging an allocation."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ..._core.findings import Finding
from ..._core.format import Options
from ..._core.kind import Locate
from . import legality, rules
from .model import Alloc
from .records import label

_BLAME = {
    "fits": "the allocator failed, and is at fault: the requests fit",
    "infeasible": "the allocator failed, and the program is at fault: no placement exists",
    "unknown": "the allocator failed, and it is undecided whether a placement exists",
}


def check(alloc: Alloc, expectations: Sequence[Options]) -> Iterator[Finding]:
    yield from alloc._notes
    if alloc.state == "placed":
        for fault in legality.faults(alloc.memory, alloc.requests, alloc._pairs):
            yield _finding(alloc, fault)
        return
    verdict, places = alloc._verdict, alloc._places
    if verdict.name == "infeasible":
        yield rules.INFEASIBLE.finding(verdict.explanation, places.whole)
    if alloc.state == "failed":
        yield rules.UNPLACED.finding(_BLAME[verdict.name], places.whole, pointer=places.state)
    if verdict.name == "unknown":
        yield rules.UNDECIDED.finding(verdict.explanation, places.whole)


def usable_ranges(alloc: Alloc, locate: Locate) -> Mapping[str, Any] | None:
    """The footprint of an allocation: the memory that its tile gives to data."""
    return None if alloc.tile is None else {"tile": alloc.tile, "ranges": alloc.memory.ranges}


def _finding(alloc: Alloc, fault: legality.Fault) -> Finding:
    """It stands at the last of the requests at fault."""
    if not fault.culprits:
        return fault.rule.finding(fault.message)
    index, listed_at = fault.culprits[-1], alloc._places.requests
    request = alloc.requests[index]
    return fault.rule.finding(
        fault.message,
        label(request),
        line=request.line,
        pointer=(*listed_at, index) if listed_at else (),
        marks=fault.culprits,
    )

"""Judging an allocation."""

from collections.abc import Iterator, Sequence

from ..._core.findings import Finding
from ..._core.kind import Options
from . import legality, rules
from .model import Alloc

_BLAME = {
    "fits": "the allocator failed, and is at fault: the requests fit",
    "infeasible": "the allocator failed, and the program is at fault: no placement exists",
    "unknown": "the allocator failed, and it is undecided whether a placement exists",
}


def check(alloc: Alloc, expectations: Sequence[Options]) -> Iterator[Finding]:
    yield from alloc._notes
    if alloc.state == "placed":
        yield from legality.faults(alloc.memory, alloc.requests, alloc._pairs)
        return
    verdict = alloc._verdict
    where = "the table" if alloc.tile is None else f"tile {alloc.tile}"
    if verdict.name == "infeasible":
        yield rules.INFEASIBLE.finding(verdict.explanation, where)
    if alloc.state == "failed":
        yield rules.UNPLACED.finding(_BLAME[verdict.name], where, pointer=("placed",))
    if verdict.name == "unknown":
        yield rules.UNDECIDED.finding(verdict.explanation, where)

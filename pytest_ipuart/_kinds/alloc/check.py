"""Judging an allocation."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

from ..._core.findings import EXPECT_FAILED, Finding
from ..._core.format import Options
from ..._core.identity import Identity, amounts
from ..._core.kind import Locate
from . import fallbacks, legality, rules, stories
from .handovers import stray_reads, stray_uses
from .identities import Identifier
from .model import Alloc
from .records import describe, label, span_size
from .solve import proofs

_BLAME = {
    "fits": "the allocator failed, and is at fault: the requests fit",
    "infeasible": "the allocator failed, and the program is at fault: no placement exists",
    "unknown": "the allocator failed, and it is undecided whether a placement exists",
}


def check(alloc: Alloc, expectations: Sequence[Options]) -> Iterator[Finding]:
    identifier = Identifier(alloc._occupants, of_document=alloc.memory.is_of_document)
    for note in alloc._notes:
        marked = [mark for mark in note.marks if isinstance(mark, int)]
        yield note.identified([identifier.of(marked)]) if marked and not note.identities else note
    if (program := alloc._program) and program.offload:
        for expectation in expectations:
            yield from fallbacks.unmet(program.offload, program.why_unknown, expectation)
    if alloc.state == "placed":
        faults = legality.faults(alloc.memories, alloc._occupants, alloc._pairs, alloc._clashes)
        for fault in chain(faults, _members_outside(alloc), _stray_reads(alloc)):
            yield _finding(alloc, fault, identifier)
        if alloc._pairs and not any(memory.has_banks for memory in alloc.memories):
            yield _without_banks(alloc)
        if proof := proofs.no_room_for_auxiliaries(alloc.memory, alloc.requests):
            yield _infeasible(alloc, f"said to be placed, but {proof.text}", proof.bytes_short)
        return
    verdict, places = alloc._verdict, alloc._places
    if verdict.name == "infeasible":
        yield _infeasible(alloc, verdict.explanation, verdict.bytes_short)
    if alloc.state == "failed":
        finding = rules.UNPLACED.finding(_BLAME[verdict.name], places.whole, pointer=places.state)
        yield finding.identified([Identity("the allocator failed")])
    if verdict.name == "unknown":
        finding = rules.UNDECIDED.finding(verdict.explanation, places.whole)
        yield finding.identified([Identity("no placement and no proof")]).hiding_more()


def is_proved(alloc: Alloc, findings: Sequence[Finding]) -> bool | None:
    """Whether nothing is at fault or left open in a model for an NPU. No other file has a proof."""
    if not (alloc._program and alloc._program.offload and alloc._program.offload.on_the_npu):
        return None
    return all(finding.rule == EXPECT_FAILED.name for finding in findings)


def usable_ranges(alloc: Alloc, locate: Locate) -> Mapping[str, Any] | None:
    """The footprint of an allocation: the memory that its tile gives to data."""
    ranges = list(map(list, alloc.memory.ranges))
    return None if alloc.tile is None else {"tile": alloc.tile, "ranges": ranges}


def _infeasible(alloc: Alloc, proof: str, bytes_short: int) -> Finding:
    identity = Identity("no placement exists", amounts=amounts(missed_by=bytes_short))
    return rules.INFEASIBLE.finding(proof, alloc._places.whole).identified([identity])


def _without_banks(alloc: Alloc) -> Finding:
    pair, listed_at = alloc._pairs[0], alloc._places.requests
    stating = next(at for at, other in (pair, pair[::-1]) if other in alloc.requests[at].conflicts)
    example = " and ".join(label(alloc.requests[at]) for at in pair)
    which = f"{len(alloc._pairs):,} pairs, such as {example}" if alloc._pairs[1:] else example
    return rules.UNDECIDED.finding(
        f"no memory has banks, so `apart_from` is not checked for {which}",
        alloc._places.whole,
        pointer=(*listed_at, stating, "apart_from"),
        marks=pair,
        cure=rules.CURES_FOR_DOCUMENTS[rules.UNDECIDED.name],
    ).identified([Identity("no memory has banks")])


def _members_outside(alloc: Alloc) -> Iterator[legality.Fault]:
    """No placement can fix this, so it is not among the rules that a solver's answer must pass."""
    for index, request in enumerate(alloc.requests):
        for root, offset in request.members:
            if offset and offset >= request.size and offset >= span_size(request, in_region1=True):
                complaint = f"has root {root} at offset {offset:,}, beyond the group's last byte"
                yield legality.Fault(rules.GROUP, f"{describe(request)} {complaint}", (index,))
                break


def _stray_reads(alloc: Alloc) -> Iterator[legality.Fault]:
    """No placement can fix this either."""
    if not ((program := alloc._program) or alloc.memory.is_of_document):
        return
    for index, step, reach in (stray_reads if program else stray_uses)(alloc.requests):
        request = alloc.requests[index]
        use = f"read by {stories.operation(program, step)}" if program else f"used in step {step}"
        free = f"after step {reach}" if step > reach else f"before step {request.first}"
        message = f"{describe(request)} is {use}, but its memory is free {free}"
        away = amounts(steps_outside=max(step - reach, request.first - step))
        yield legality.Fault(rules.LIFETIME, message, (index,), away)


def _finding(alloc: Alloc, fault: legality.Fault, identifier: Identifier) -> Finding:
    """It stands at the last of the requests at fault."""
    listed_at, is_document = alloc._places.requests, alloc.memory.is_of_document
    if not fault.culprits:  # the search has stopped
        pointer = listed_at if is_document else ()
        return fault.rule.finding(fault.message, pointer=pointer).hiding_more()
    culprits = [alloc._occupants[each] for each in fault.culprits]
    request, program = culprits[-1], alloc._program
    identity = identifier.of(fault.culprits, by_distance=fault.rule is rules.OVERLAP)
    cures = program.cures if program else rules.CURES_FOR_DOCUMENTS if is_document else {}
    return fault.rule.finding(
        "\n".join([fault.message, *(stories.story(program, culprits) if program else ())]),
        label(request),
        line=request.line,
        pointer=(*listed_at, fault.culprits[-1]) if listed_at else (),
        marks=fault.culprits,
        cure=cures.get(fault.rule.name, ""),
    ).identified([identity._replace(amounts=fault.amounts)])

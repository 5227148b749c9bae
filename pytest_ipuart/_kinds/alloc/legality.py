"""Whether a placement is legal."""

from collections.abc import Iterator, Sequence

from ..._core.findings import Finding, Rule
from ..._core.wording import addresses, count, listing
from . import rules, sweep
from .records import (
    UNBOUNDED,
    Memory,
    Request,
    Span,
    avoids_scratch,
    describe,
    footprint,
    label,
    steps,
)

_MOST_OVERLAPS = 200


def faults(
    memory: Memory, requests: Sequence[Request], pairs: Sequence[tuple[int, int]]
) -> Iterator[Finding]:
    def finding(rule: Rule, message: str, *culprits: int) -> Finding:
        request = requests[culprits[-1]]
        pointer = () if memory.is_flat else ("requests", culprits[-1])
        return rule.finding(
            message, label(request), line=request.line, pointer=pointer, marks=culprits
        )

    boxes, suspects = _survey(memory, requests)
    for index in suspects:
        for rule, complaint in _own_faults(memory, requests[index]):
            yield finding(rule, f"{describe(requests[index])} {complaint}", index)

    found: set[tuple[int, int]] = set()
    for one, other in sweep.overlaps(boxes):
        pair = (min(one[4], other[4]), max(one[4], other[4]))
        if len(found) == _MOST_OVERLAPS:
            more = f"the search stopped after {_MOST_OVERLAPS} overlaps; mend those to see the rest"
            yield rules.OVERLAP.finding(more)
            break
        if pair not in found:
            found.add(pair)
            shared = addresses(max(one[2], other[2]), min(one[3], other[3]))
            when = steps(other[0], min(one[1], other[1]))
            claim = f"share {shared} {when if when.startswith('from') else 'in ' + when}"
            yield finding(rules.OVERLAP, _between(requests, pair, claim), *pair)

    for pair in pairs:
        if element := _shared_element(memory, requests[pair[0]].span, requests[pair[1]].span):
            claim = f"conflict, but both touch the memory element at {element[0]:#x}"
            yield finding(rules.BANK, _between(requests, pair, claim), *pair)


def _survey(memory: Memory, requests: Sequence[Request]) -> tuple[list[sweep.Box], list[int]]:
    """The boxes to sweep, and the requests that are not plainly fine on their own."""
    ranges, boundary = memory.ranges, memory.boundary
    interleaved_from = boundary + memory.interleaved_offset
    scratch_start, scratch_end = memory.scratch
    boxes, suspects = [], []
    low = high = 0
    for index, request in enumerate(requests):
        first, last, size, alignment, span, interleaved, _, _, stride, odd, _, pieces, _ = request
        if span is None:
            suspects.append(index)
            continue
        start, end = span
        if pieces:
            boxes += [(a, b, start + c, start + d, index) for a, b, c, d in pieces]
        elif start < end and first <= last:
            boxes.append((first, last, start, end, index))
        if not low <= start < end <= high:
            for low, high in ranges:
                if low <= start and end <= high:
                    break
            else:
                suspects.append(index)
                continue
        if (
            end - start != size
            or start % alignment
            or start < boundary < end
            or (interleaved and start < interleaved_from)
            or (start < scratch_end and scratch_start < end and avoids_scratch(request))
            or stride is not None
            or odd
        ):
            suspects.append(index)
    return boxes, suspects


def _own_faults(memory: Memory, request: Request) -> Iterator[tuple[Rule, str]]:
    yield from _member_faults(request)
    if request.span is None:
        return
    start, end = request.span
    at = f"at {addresses(start, end)}"
    needed = footprint(request, start >= memory.boundary)
    if end - start != needed:
        why = "" if needed == request.size else f" ({len(request.members)} members x the stride)"
        yield rules.SIZE, f"{at} has {count(end - start, 'byte')}, but needs {needed:,}{why}"
    if not any(low <= start and end <= high for low, high in memory.ranges):
        usable = [addresses(*span) if span[1] < UNBOUNDED else "0x0 up" for span in memory.ranges]
        yield rules.RANGE, f"{at} lies inside none of the usable ranges: {listing(usable)}"
    if start % request.alignment:
        yield rules.ALIGNMENT, f"{at} does not start at a multiple of {request.alignment}"
    elif request.stride is not None and start % (element := memory.element_size(start)):
        yield rules.ALIGNMENT, f"{at} is strided, so must start at a multiple of {element:#x}"
    lowest = memory.boundary + memory.interleaved_offset
    if start < memory.boundary < end:
        yield rules.REGION, f"{at} crosses the region boundary at {memory.boundary:#x}"
    elif request.interleaved and start < lowest:
        yield rules.REGION, f"{at} is interleaved, so must start at {lowest:#x} or above"
    if avoids_scratch(request) and max(start, memory.scratch[0]) < min(end, memory.scratch[1]):
        yield rules.SCRATCH, f"{at} touches the host scratch range {addresses(*memory.scratch)}"


def _member_faults(request: Request) -> Iterator[tuple[Rule, str]]:
    if request.span is None and (request.members or request.name is not None):
        yield rules.MISSING, "has no address, though the placement is said to be complete"
    if not request.member_spans:
        return
    spans = list(zip((root for root, _ in request.members), request.member_spans, strict=True))
    if lost := [str(root) for root, span in spans if span is None]:
        yield rules.MISSING, f"has no span for root {listing(lost)}"
    strays = [
        f"{root} at {addresses(*span)}" for root, span in spans if span and span != request.span
    ]
    if strays and request.span:
        yield rules.GROUP, f"lies at {addresses(*request.span)}, but has root {listing(strays, 3)}"


def _shared_element(memory: Memory, one: Span | None, other: Span | None) -> Span | None:
    if one is None or other is None or one[0] >= one[1] or other[0] >= other[1]:
        return None
    if one > other:
        one, other = other, one
    if other[0] - one[1] >= max(memory.element_bytes):
        return None
    element = memory.elements(other[0], other[0] + 1)
    return element if element[0] < one[1] else None


def _between(requests: Sequence[Request], pair: tuple[int, int], claim: str) -> str:
    both = [requests[index] for index in pair]
    lines = [f"{describe(r)} at {addresses(*r.span)}" for r in both if r.span]
    return "\n".join([f"{label(both[0])} and {label(both[1])} {claim}", *lines])

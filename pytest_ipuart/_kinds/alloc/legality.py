"""Whether a placement is legal. Checks and the solver's answers are both held to this."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from operator import itemgetter
from typing import NamedTuple

from ..._core.findings import Rule
from ..._core.groups import group_by
from ..._core.identity import Amounts, amounts
from ..._core.wording import addresses, count, excerpt, listing
from . import rules, sweep
from .handovers import is_handover, is_stated_handover, what_bars_reuse
from .program import Clash
from .records import (
    FOR_EVER,
    UNBOUNDED,
    Memory,
    Request,
    Span,
    avoids_scratch,
    by_memory,
    describe,
    label,
    span_size,
    steps,
)
from .sweep import Box

MOST_OVERLAPS = 200
_END = itemgetter(1)


class Fault(NamedTuple):
    rule: Rule
    message: str
    culprits: tuple[int, ...] = ()
    """Positions among the requests."""
    amounts: Amounts = ()


class _Complaint(NamedTuple):
    position: int
    rule: Rule
    text: str
    amounts: Amounts = ()


def faults(
    memories: Sequence[Memory],
    requests: Sequence[Request],
    pairs: Sequence[tuple[int, int]],
    clashes: Iterable[Clash] | None = None,
) -> Iterator[Fault]:
    """Overlaps are found from the requests' lifetimes, unless ``clashes`` gives them."""
    named = {memory.name: memory for memory in memories}
    complaints = (
        own
        for name, positions in by_memory(requests).items()
        for own in _own_faults(named[name], requests, positions)
    )
    for own in sorted(complaints, key=lambda each: each.position):
        if (request := requests[own.position]).is_judged:
            yield Fault(own.rule, f"{describe(request)} {own.text}", (own.position,), own.amounts)
    first = memories[0]
    yield from _overlaps(
        first, requests, clashes_of(first, requests) if clashes is None else clashes
    )
    with_banks = {name: memory for name, memory in named.items() if memory.has_banks}
    for pair in pairs:
        one, other = requests[pair[0]], requests[pair[1]]
        if one.memory == other.memory and (memory := with_banks.get(one.memory)):
            element = _shared_element(memory, one.span, other.span)
            if element is not None:
                yield _between(rules.BANK, requests, pair, _in_one_bank(memory, element))


def _in_one_bank(memory: Memory, start: int) -> str:
    if not memory.is_of_document:
        return f"conflict, but both touch the memory element at {start:#x}"
    size = memory.element_size(start)
    bank = f"bank {start // size} of {excerpt(memory.name)}, {addresses(start, start + size)}"
    return f"must be apart, but both touch {bank}"


def _own_faults(
    memory: Memory, requests: Sequence[Request], positions: Iterable[int]
) -> Iterator[_Complaint]:
    """Every rule that a request can break on its own. One loop, as a chip has so many."""
    boundary, arenas, usable = memory.boundary, memory.arenas, memory.ranges
    lowest_interleaved = boundary + memory.interleaved_offset
    scratch_start, scratch_end = memory.scratch
    has_scratch = scratch_start < scratch_end
    reserved, alignment = memory.reserved, memory.alignment
    for index in positions:
        request = requests[index]
        span = request.span
        if span is None and not request.is_auxiliary:
            text = "has no address, though the placement is said to be complete"
            yield _Complaint(
                index, rules.MISSING, "has no offset" if memory.is_of_document else text
            )
        if request.member_spans:
            yield from _disagreements(index, request)
        if span is None:
            continue
        start, end = span

        if end - start != (needed := span_size(request, start >= boundary)):
            members = len(request.members)
            why = "" if needed == request.size else f" ({members} members x the stride)"
            text = _at(span, f"has {count(end - start, 'byte')}, but needs {needed:,}{why}")
            yield _Complaint(index, rules.SIZE, text, amounts(missed_by=abs(end - start - needed)))

        arena = arenas[request.arena] if arenas else None
        ranges = ((0, arena.limit),) if arena else usable
        for low, high in ranges:
            if low <= start and end <= high:
                break
        else:
            text = _at(span, _outside(memory, request.arena, span))
            nearest = min((max(low - start, end - high) for low, high in ranges), default=0)
            yield _Complaint(index, rules.RANGE, text, amounts(missed_by=nearest))

        if reserved and start < end:
            following = bisect_right(reserved, start, key=_END)
            if following < len(reserved) and reserved[following][0] < end:
                yield _on_reserved(index, span, memory, reserved[following])

        if start % request.alignment:
            text = _at(span, f"does not start at a multiple of {request.alignment}")
            yield _Complaint(index, rules.ALIGNMENT, text)
        elif start % alignment:
            whose = f"the alignment of {excerpt(memory.name)}"
            text = _at(span, f"does not start at a multiple of {alignment}, {whose}")
            yield _Complaint(index, rules.ALIGNMENT, text)
        elif request.stride is not None and start % (element := memory.element_size(start)):
            text = _at(span, f"is strided, so must start at a multiple of {element:#x}")
            yield _Complaint(index, rules.ALIGNMENT, text)

        if start < boundary < end:
            text = _at(span, f"crosses the region boundary at {boundary:#x}")
            across = amounts(bytes_across=min(boundary - start, end - boundary))
            yield _Complaint(index, rules.REGION, text, across)
        elif start < lowest_interleaved and request.interleaved:
            text = _at(span, f"is interleaved, so must start at {lowest_interleaved:#x} or above")
            too_low = amounts(bytes_too_low=lowest_interleaved - start)
            yield _Complaint(index, rules.REGION, text, too_low)

        touches_scratch = start < scratch_end and scratch_start < end and start < end
        if has_scratch and touches_scratch and avoids_scratch(request):
            text = _at(span, f"touches the host scratch range {addresses(*memory.scratch)}")
            shared = amounts(shared_bytes=min(end, scratch_end) - max(start, scratch_start))
            yield _Complaint(index, rules.SCRATCH, text, shared)


def _at(span: Span, complaint: str) -> str:
    return f"at {addresses(*span)} {complaint}"


def _outside(memory: Memory, position_of_arena: int, span: Span) -> str:
    if memory.arenas:
        arena = memory.arenas[position_of_arena]
        is_overfull = arena.size > arena.limit and span[0] >= 0
        need = f"\nthe plan needs {arena.size:,} bytes in all" if is_overfull else ""
        return _outside_of(arena.label, arena.limit, span) + need
    if memory.is_of_document:
        ((_, limit),) = memory.ranges
        return _outside_of(excerpt(memory.name), limit, span)
    usable = [addresses(a, b) if b < UNBOUNDED else "0x0 up" for a, b in memory.ranges]
    which = f" of {excerpt(memory.name)}" if memory.name else ""
    return f"lies inside none of the usable ranges{which}: {listing(usable)}"


def _outside_of(space: str, limit: int, span: Span) -> str:
    start, end = span
    if start < 0:
        return f"starts {count(-start, 'byte')} below {space}"
    beyond, room = count(end - limit, "byte"), count(limit, "byte")
    return f"ends {beyond} beyond {space}, which has room for {room}"


def _on_reserved(index: int, span: Span, memory: Memory, reserved: Span) -> _Complaint:
    text = _at(span, f"touches the reserved range {addresses(*reserved)} of {excerpt(memory.name)}")
    shared = min(span[1], reserved[1]) - max(span[0], reserved[0])
    return _Complaint(index, rules.RANGE, text, amounts(shared_bytes=shared))


def _disagreements(index: int, request: Request) -> Iterator[_Complaint]:
    spans = list(zip((root for root, _ in request.members), request.member_spans, strict=True))
    if lost := [str(root) for root, span in spans if span is None]:
        yield _Complaint(index, rules.MISSING, f"has no span for root {listing(lost)}")
    strays = [
        f"{root} at {addresses(*span)}" for root, span in spans if span and span != request.span
    ]
    if strays and request.span:
        text = f"lies at {addresses(*request.span)}, but has root {listing(strays, 3)}"
        yield _Complaint(index, rules.GROUP, text)


def _overlaps(
    memory: Memory, requests: Sequence[Request], clashes: Iterable[Clash]
) -> Iterator[Fault]:
    by_pair: dict[tuple[int, int], list[Clash]] = {}
    has_stopped = False
    for clash in clashes:
        if has_stopped := len(by_pair) == MOST_OVERLAPS:
            break
        by_pair.setdefault(clash.pair, []).append(clash)
    ends = (step for r in requests for step in (r.first, r.last) if step != FOR_EVER)
    last_step = max(ends, default=0) if by_pair else 0
    for pair, of_pair in by_pair.items():
        first = of_pair[0]
        shared = addresses(*first.shared)
        if len(memory.arenas) > 1:
            shared += f" of {memory.arenas[requests[pair[0]].arena].label}"
        elif name := requests[pair[0]].memory:
            shared += f" of {excerpt(name)}"
        when = steps(first.first, first.last)
        claim = f"share {shared} {when if when.startswith('from') else 'in ' + when}"
        fault = _between(rules.OVERLAP, requests, pair, claim)
        message = f"{fault.message}\n{first.cause}".rstrip("\n")
        yield fault._replace(message=message, amounts=_extent(of_pair, last_step))
    if has_stopped:
        more = f"the search stopped after {MOST_OVERLAPS} overlaps; fix those to see the rest"
        yield Fault(rules.OVERLAP, more)


def _extent(of_pair: Sequence[Clash], last_step: int) -> Amounts:
    """Measure an overlap. One that lasts for ever ends just after the last step of the plan."""
    times = {(clash.first, clash.last) for clash in of_pair}
    return amounts(
        shared_steps=sum(min(last, last_step + 1) - first + 1 for first, last in times),
        shared_bytes=max(end - start for start, end in (clash.shared for clash in of_pair)),
    )


def clashes_of(memory: Memory, requests: Sequence[Request]) -> Iterator[Clash]:
    """Find the requests that share bytes and may not. ``memory`` is any one of theirs."""
    for early, late in _clashing_boxes(memory, requests):
        pair = (min(early.request, late.request), max(early.request, late.request))
        shared = (max(early.start, late.start), min(early.end, late.end))
        cause = (
            _why_no_reuse(requests, early.request, late.request) if memory.is_of_document else ""
        )
        yield Clash(pair, shared, late.first, min(early.last, late.last), cause)


def _why_no_reuse(requests: Sequence[Request], early: int, late: int) -> str:
    """Explain an overlap of two buffers, if one seems meant to overwrite the other in place."""
    for was, now in ((early, late), (late, early)):
        if (new := requests[now]).reuses == was:
            bar = what_bars_reuse(requests[was], new)
            return f"{label(new)} reuses {label(requests[was])}, but {bar}"
    old, new = requests[early], requests[late]
    if what_bars_reuse(old, new):
        return ""
    return f"if {label(new)} overwrites {label(old)} in place, say so with `reuses`"


def _clashing_boxes(memory: Memory, requests: Sequence[Request]) -> Iterator[tuple[Box, Box]]:
    if not memory.arenas:
        for positions in by_memory(requests).values():
            for early, late in sweep.overlaps(_boxes(requests, positions)):
                both = early.request, late.request
                if not (
                    is_stated_handover(requests, *both) or is_stated_handover(requests, *both[::-1])
                ):
                    yield early, late
        return
    apart = [request.is_judged and not request.is_scratch for request in requests]
    judged = (box for box in _boxes(requests, range(len(requests))) if apart[box.request])
    for of_arena in group_by(judged, lambda box: requests[box.request].arena).values():
        for early, late in sweep.overlaps(of_arena):
            one, other = requests[early.request], requests[late.request]
            if not (is_handover(one, other) or is_handover(other, one)):
                yield early, late


def _boxes(requests: Sequence[Request], positions: Iterable[int]) -> Iterator[Box]:
    for index in positions:
        request = requests[index]
        if request.span is None:
            continue
        start, end = request.span
        if request.pieces:
            for piece in request.pieces:
                yield Box(piece.first, piece.last, start + piece.low, start + piece.high, index)
        elif start < end and request.first <= request.last:
            yield Box(request.first, request.last, start, end, index)


def _shared_element(memory: Memory, one: Span | None, other: Span | None) -> int | None:
    """Its address. If any element is shared, it is the one in which the higher span starts."""
    if one is None or other is None:
        return None
    (lower_start, lower_end), (start, end) = (one, other) if one < other else (other, one)
    if lower_start >= lower_end or start >= end:
        return None
    element = memory.element_start(start)
    return element if element < lower_end else None


def _between(rule: Rule, requests: Sequence[Request], pair: tuple[int, int], claim: str) -> Fault:
    one, other = (requests[index] for index in pair)
    places = [f"{describe(each)} at {addresses(*each.span)}" for each in (one, other) if each.span]
    return Fault(rule, "\n".join([f"{label(one)} and {label(other)} {claim}", *places]), pair)

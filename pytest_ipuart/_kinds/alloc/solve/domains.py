"""Where each request may lie, as far as it alone decides."""

from collections.abc import Sequence
from math import lcm
from typing import NamedTuple

from ..records import Memory, Request, Span, avoids_scratch, span_size


class Domain(NamedTuple):
    """Any multiple of ``alignment`` from ``low`` on, where ``size`` bytes end by ``high``."""

    low: int
    high: int
    alignment: int
    size: int

    def within(self, low: int, high: int) -> "Domain | None":
        low, high = max(low, self.low), min(high, self.high)
        low += -low % self.alignment
        return Domain(low, high, self.alignment, self.size) if low + self.size <= high else None


class Problem(NamedTuple):
    memory: Memory
    requests: Sequence[Request]
    pairs: Sequence[tuple[int, int]]
    domains: Sequence[Sequence[Domain]]


def pose(memory: Memory, requests: Sequence[Request], pairs: Sequence[tuple[int, int]]) -> Problem:
    areas = {
        (interleaved, barred): usable(memory, interleaved=interleaved, barred=barred)
        for interleaved in (False, True)
        for barred in (False, True)
    }
    domains = []
    for request in requests:
        options = []
        # An empty span touches nothing, so not the scratch range either.
        for low, high in areas[request.interleaved, avoids_scratch(request) and request.size > 0]:
            alignment, size = request.alignment, span_size(request, low >= memory.boundary)
            if request.stride is not None:
                alignment = lcm(alignment, memory.element_size(low))
            start = low + -low % alignment
            if start + size <= high:
                options.append(Domain(start, high, alignment, size))
        domains.append(options)
    return Problem(memory, requests, pairs, domains)


def usable(memory: Memory, *, interleaved: bool, barred: bool) -> list[Span]:
    """The stretches open to one class of request, each within one range and one region."""
    holes = [(memory.boundary, memory.boundary)]
    if interleaved:
        holes.append((0, memory.boundary + memory.interleaved_offset))
    if barred and memory.scratch[0] < memory.scratch[1]:
        holes.append(memory.scratch)
    spans = list(memory.ranges)
    for start, end in holes:
        halves = [half for a, b in spans for half in ((a, min(b, start)), (max(a, end), b))]
        spans = [(low, high) for low, high in halves if low < high]
    return spans

"""The parts of a placement problem."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..._core.wording import count, excerpt

Span = tuple[int, int]
FOR_EVER = 2**32 - 1
UNBOUNDED = 2**63


class Piece(NamedTuple):
    """The bytes that a request takes during some steps, counted from its own start."""

    first: int
    last: int
    low: int
    high: int

    @property
    def size(self) -> int:
        return self.high - self.low


class Request(NamedTuple):
    """A group of values placed as one span, or a row of a buffer table."""

    first: int
    last: int
    """Inclusive. In a dump, 4294967295 means for ever."""
    size: int
    alignment: int
    span: Span | None
    interleaved: bool = False
    members: tuple[tuple[int, int], ...] = ()
    """The root id of each, and its offset in the group."""
    conflicts: tuple[int, ...] = ()
    stride: int | None = None
    member_spans: tuple[Span | None, ...] = ()
    """Empty, unless the members disagree on the span."""
    name: str | None = None
    """A table row's id."""
    pieces: tuple[Piece, ...] = ()
    """For a buffer with gaps, what it takes when."""
    line: int | None = None


class Memory(NamedTuple):
    """Where requests may lie. The defaults describe a table's memory: flat, with no banks."""

    ranges: tuple[Span, ...]
    boundary: int = UNBOUNDED
    element_bytes: tuple[int, int] = (1, 1)
    interleaved_offset: int = 0
    scratch: Span = (0, 0)

    @property
    def is_flat(self) -> bool:
        return self.boundary == UNBOUNDED

    @property
    def capacity(self) -> int | None:
        total = covered(self.ranges)
        return None if total == UNBOUNDED else total

    def element_size(self, address: int) -> int:
        in_region0, in_region1 = self.element_bytes
        return in_region0 if address < self.boundary else in_region1

    def element_start(self, address: int) -> int:
        """No element reaches across the boundary."""
        start = address - address % self.element_size(address)
        return max(start, self.boundary) if address >= self.boundary else start

    def elements(self, start: int, end: int) -> Span:
        """A span, widened to the memory elements that it touches."""
        high = end + -end % self.element_size(end - 1)
        return self.element_start(start), min(high, self.boundary) if end <= self.boundary else high


def merged(spans: Iterable[Span]) -> list[Span]:
    union: list[Span] = []
    for start, end in sorted(spans):
        if union and start <= union[-1][1]:
            union[-1] = (union[-1][0], max(end, union[-1][1]))
        else:
            union.append((start, end))
    return union


def covered(spans: Iterable[Span]) -> int:
    return sum(end - start for start, end in merged(spans))


def occupancy(request: Request, size: int) -> tuple[Piece, ...]:
    """What a request with a span of this size takes, and when."""
    if request.pieces or not size or request.last < request.first:
        return request.pieces
    return (Piece(request.first, request.last, 0, size),)


def avoids_scratch(request: Request) -> bool:
    return request.first == 0 or request.last == FOR_EVER


def span_size(request: Request, in_region1: bool) -> int:
    if in_region1 and request.stride is not None:
        return len(request.members) * request.stride
    return request.size


def placed_at(requests: Sequence[Request], spans: Sequence[Span]) -> tuple[Request, ...]:
    return tuple(request._replace(span=span) for request, span in zip(requests, spans, strict=True))


def conflict_pairs(requests: Sequence[Request]) -> tuple[tuple[int, int], ...]:
    """Positions of the requests that conflict, whichever side says so."""
    stating = [(index, r.conflicts) for index, r in enumerate(requests) if r.conflicts]
    if not stating:
        return ()
    owner = {root: index for index, r in enumerate(requests) for root, _ in r.members}
    pairs = {
        (one, other) if one < other else (other, one)
        for one, roots in stating
        for root in roots
        if (other := owner.get(root, one)) != one
    }
    return tuple(sorted(pairs))


def steps(first: int, last: int | None) -> str:
    if last is None or last == FOR_EVER:
        return f"from step {first} for ever"
    return f"step {first}" if first == last else f"steps {first}-{last}"


def label(request: Request) -> str:
    if request.name is not None:
        return f"buffer {excerpt(request.name, 60)}"
    if not request.members:
        return "an auxiliary request"
    root, _ = request.members[0]
    return f"request {root}"


def describe(request: Request) -> str:
    return f"{label(request)} ({count(request.size, 'byte')}, {steps(request.first, request.last)})"

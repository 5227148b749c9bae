"""Exact sets of addresses, whose cost does not grow with the length of an interval.

A set is a sorted list of pieces that do not meet. Most pieces are whole intervals. A strided box
with narrow gaps would make very many of those, so it becomes a few pieces with a bit mask each. No
mask spans more than `_WIDEST_MASK` addresses, which bounds the work on any one piece.

A whole interval has the mask -1, which in Python is an endless row of ones. So the same bitwise
operators serve both sorts of piece.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator
from operator import and_, itemgetter, or_

from ...._core import limits
from ..records import UNBOUNDED, Span
from .boxes import Box, Repeats, simplest

_Piece = tuple[int, int, int]
"""A start, an end and a mask, whose lowest bit stands for the start."""
_Merge = Callable[[int, int], int]
_WHOLE = -1
_WIDEST_MASK = 2**15
_START, _END = itemgetter(0), itemgetter(1)
_SCATTERED = "the sizes and strides of the NPU's operations scatter their bytes too widely"


class Meter:
    """Counts the pieces that a proof handles, and refuses a model that needs too many."""

    def __init__(self, operations: int) -> None:
        self._limit = self._left = limits.NPU_STEPS + limits.NPU_STEPS_PER_OPERATION * operations

    def spend(self, steps: int) -> None:
        self._left -= steps
        if self._left < 0:
            raise limits.beyond(_SCATTERED, self._limit, "steps of the proof")


def hold_to_limit(pieces: int) -> None:
    if pieces > limits.NPU_PIECES:
        raise limits.beyond(_SCATTERED, limits.NPU_PIECES, "pieces in one access")


class ByteSet:
    __slots__ = ("_meter", "_pieces")

    def __init__(self, meter: Meter, spans: Iterable[Span] = ()) -> None:
        self._meter = meter
        self._pieces: list[_Piece] = []
        self._update(((start, end, _WHOLE) for start, end in spans if start < end), or_)

    @classmethod
    def of(cls, meter: Meter, boxes: Iterable[Box], base: int, within: Span) -> "ByteSet":
        """Make the set of these boxes, moved up by ``base``, as far as they lie in a span."""
        pieces: list[_Piece] = []
        for start, length, repeats in boxes:
            lowest, run, apart, _ = simplest(length, repeats)
            pieces += _pieces(base + start + lowest, run, _WHOLE, apart, within)
            hold_to_limit(len(pieces))
        meter.spend(len(pieces))
        made = cls(meter)
        made._update(filter(None, (_clipped(piece, *within) for piece in sorted(pieces))), or_)
        return made

    def __bool__(self) -> bool:
        return bool(self._pieces)

    @property
    def size(self) -> int:
        return sum(b - a if mask == _WHOLE else mask.bit_count() for a, b, mask in self._pieces)

    @property
    def span(self) -> Span:
        """The lowest address of a set that is not empty, and the one after its highest."""
        (start, _, first), (last_start, end, last) = self._pieces[0], self._pieces[-1]
        lowest = start + (first & -first).bit_length() - 1
        return lowest, end if last == _WHOLE else last_start + last.bit_length()

    def holds(self, start: int, end: int) -> bool:
        """Whether one whole interval of the set covers this span. It is a quick, sure "yes"."""
        at = bisect_right(self._pieces, start, key=_START)
        if not at:
            return False
        _, its_end, mask = self._pieces[at - 1]
        return mask == _WHOLE and end <= its_end

    def within(self, span: Span) -> "ByteSet":
        return self & ByteSet(self._meter, [span])

    def moved(self, distance: int) -> "ByteSet":
        return self._with((a + distance, b + distance, mask) for a, b, mask in self._pieces)

    def __and__(self, other: "ByteSet") -> "ByteSet":
        return self._with(p for piece in other._pieces for p in self._merged(piece, and_))

    def __sub__(self, other: "ByteSet") -> "ByteSet":
        return self._with(p for piece in self._pieces for p in other._merged(piece, _only_second))

    def add(self, other: "ByteSet") -> None:
        self._update(other._pieces, or_)

    def remove(self, other: "ByteSet") -> None:
        self._update(other._pieces, _only_first)

    def _with(self, pieces: Iterable[_Piece]) -> "ByteSet":
        made = ByteSet(self._meter)
        made._pieces += pieces
        return made

    def _meeting(self, start: int, end: int) -> tuple[int, int]:
        """Give the position of the first piece that meets a span, and that after the last."""
        first = bisect_right(self._pieces, start, key=_END)
        return first, bisect_left(self._pieces, end, first, key=_START)

    def _merged(self, piece: _Piece, merge: _Merge) -> list[_Piece]:
        """Merge what the set holds within a piece's span with that piece's mask."""
        start, end, mask = piece
        first, last = self._meeting(start, end)
        self._meter.spend(1 + last - first + (mask != _WHOLE) * (end - start) // 2**13)
        own = [cut for each in self._pieces[first:last] if (cut := _clipped(each, start, end))]
        if mask != _WHOLE:
            gathered = sum(_bits(high - low, bits) << (low - start) for low, high, bits in own)
            own = [(start, end, gathered)]
        else:
            edges = zip([start, *map(_END, own)], [*map(_START, own), end], strict=True)
            own = sorted([*own, *((low, high, 0) for low, high in edges)])
        return [tidy for low, high, bits in own if (tidy := _tidy(low, high, merge(bits, mask)))]

    def _update(self, pieces: Iterable[_Piece], merge: _Merge) -> None:
        own = self._pieces
        for piece in pieces:
            start, end, _ = piece
            if merge is or_ and (not own or own[-1][1] < start):
                own.append(piece)
                continue
            first, last = self._meeting(start - 1, end + 1)  # neighbours may join the new pieces
            before = _clipped(own[first], -UNBOUNDED, start) if first < last else None
            after = _clipped(own[last - 1], end, UNBOUNDED) if first < last else None
            own[first:last] = _joined(filter(None, [before, *self._merged(piece, merge), after]))


def _only_first(first: int, second: int) -> int:
    return first & ~second


def _only_second(first: int, second: int) -> int:
    return second & ~first


def _bits(length: int, mask: int) -> int:
    return mask & ((1 << length) - 1)


def _tidy(start: int, end: int, mask: int) -> _Piece | None:
    """Make a piece with no bit beyond its end, or none if it is empty. A full one is whole."""
    if end <= start:
        return None
    if mask not in (0, _WHOLE):
        mask = _bits(end - start, mask)
        mask = _WHOLE if mask.bit_count() == end - start else mask
    return (start, end, mask) if mask else None


def _clipped(piece: _Piece, low: int, high: int) -> _Piece | None:
    start, end, mask = piece
    if low <= start and end <= high:
        return piece
    return _tidy(max(start, low), min(end, high), mask >> max(0, min(low, end) - start))


def _joined(pieces: Iterable[_Piece]) -> list[_Piece]:
    joined: list[_Piece] = []
    for start, end, mask in pieces:
        if mask == _WHOLE and joined and joined[-1][1:] == (start, _WHOLE):
            start = joined.pop()[0]
        joined.append((start, end, mask))
    return joined


def _pieces(start: int, length: int, mask: int, repeats: Repeats, within: Span) -> Iterator[_Piece]:
    """Yield a piece at each place that the repeats give it, after widening it by the inner ones."""
    turns, stride = repeats[0] if repeats else (1, 1)
    if (fitting := min(turns, (_WIDEST_MASK - length) // stride + 1)) < 2:
        starts = _starts(start, length, repeats, within)
        yield from ((each, each + length, mask) for each in starts)
        return
    groups, rest = divmod(turns, fitting)
    outer = ((groups, fitting * stride), *repeats[1:]) if groups > 1 else repeats[1:]
    parts = [(start, fitting, outer), (start + groups * fitting * stride, rest, repeats[1:])]
    for first, copies, further in parts if rest else parts[:1]:
        wide = _repeated(_bits(length, mask), stride, copies)
        yield from _pieces(first, length + (copies - 1) * stride, wide, further, within)


def _repeated(mask: int, stride: int, copies: int) -> int:
    made = 1
    while made < copies:
        more = min(made, copies - made)
        mask, made = mask | mask << more * stride, made + more
    return mask


def _starts(start: int, length: int, repeats: Repeats, within: Span) -> list[int]:
    """List the starts of a piece's repeats. None is made only to be cut off."""
    (low, high), starts = within, [start]
    extent = length + sum((turns - 1) * stride for turns, stride in repeats)
    for turns, stride in reversed(repeats):
        extent -= (turns - 1) * stride
        outer, starts = starts, []
        for each in outer:
            first = each + max(0, (low - extent - each) // stride + 1) * stride
            inner = range(first, min(each + turns * stride, high), stride)
            hold_to_limit(len(starts) + len(inner))
            starts += inner
    return starts

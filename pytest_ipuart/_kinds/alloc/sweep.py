"""Sweeps over steps: live bytes, and spans that overlap."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate
from operator import attrgetter
from typing import Any, NamedTuple

from msgspec import Struct

from .records import Piece, Request

_LONGEST_PLAIN_LIST = 4096


class Box(Struct, gc=False):
    """Addresses that a request takes during some steps."""

    first: int
    last: int
    start: int
    end: int
    request: int
    """Its position among the requests."""


class Curve(NamedTuple):
    steps: list[int]
    """Those at which the total may change."""
    totals: list[int]
    """The bytes alive from each of them on."""

    @property
    def peak(self) -> tuple[int, int | None]:
        """The most bytes alive at once, and the first step at which they are."""
        most = max(self.totals, default=0)
        return most, self.steps[self.totals.index(most)] if most else None


def loads(requests: Sequence[Request]) -> Sequence[Request | Piece]:
    """All that the requests take: a request with gaps counts as its pieces."""
    whole = [request for request in requests if not request.pieces]
    if len(whole) == len(requests):
        return whole
    return [*whole, *[piece for request in requests if request.pieces for piece in request.pieces]]


def live_bytes(taken: Iterable[Request | Piece]) -> Curve:
    change: dict[int, int] = {}
    so_far = change.get
    for load in taken:
        born, freed, size = load.first, load.last + 1, load.size
        change[born] = so_far(born, 0) + size
        change[freed] = so_far(freed, 0) - size
    return curve(change)


def curve(change: Mapping[int, int]) -> Curve:
    """From the change of a total at each step."""
    steps = sorted(change)
    return Curve(steps, list(accumulate(map(change.__getitem__, steps))))


def overlaps(boxes: Iterable[Box]) -> Iterator[tuple[Box, Box]]:
    """Each pair of boxes that share a step and a byte, in n log n for a bounded number of pairs.

    Boxes come in the order of their first steps, so an earlier box meets the current one in time
    exactly if it is still alive. Every such box is in one of two places:

    - ``held`` has the latest box at each address, by its end, and ``ends`` has those in order. They
      are disjoint, and so are ordered by both ends: those that the current box touches stand
      together. A dead one stays until another takes its place.
    - ``aside`` has the rest, which are compared one by one: those that hit a box that lives on, and
      those that were hit in their own last step, and gave up their place in ``held``.

    The second sort is common, as that is how a value works in place. But the boxes of one step
    come by rising address, so each leaves ``aside`` as soon as the sweep has passed its end.
    """
    held: dict[int, Box] = {}
    ends: Any = []
    aside: list[Box] = []
    is_plain = True
    for box in sorted(boxes, key=attrgetter("first", "start", "last")):
        first, start, end = box.first, box.start, box.end
        if aside:
            aside = [other for other in aside if (other.last, other.end) > (first, start)]
            yield from ((other, box) for other in aside if other.start < end and start < other.end)
        index = bisect_right(ends, start) if is_plain else ends.bisect_right(start)
        is_clear = True
        while index < len(held):
            other = held[ends[index]]
            if other.start >= end:
                break
            if other.last >= first:
                yield other, box
                if other.last > first:
                    is_clear = False
                    index += 1
                    continue
                aside.append(other)
            del held[other.end], ends[index]
        if not is_clear:
            aside.append(box)
            continue
        held[end] = box
        if is_plain:
            ends.insert(index, end)
            if len(held) > _LONGEST_PLAIN_LIST:  # from here on, moving a list's tail would dominate
                from sortedcontainers import SortedList

                ends, is_plain = SortedList(ends), False
        else:
            ends.add(end)

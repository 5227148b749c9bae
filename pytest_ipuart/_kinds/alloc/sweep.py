"""Sweeps over steps: live bytes, and spans that overlap."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import Any

from .records import Request

# (first step, last step, start, end, position of the request)
Box = tuple[int, int, int, int, int]
_LONGEST_PLAIN_LIST = 4096


def loads(requests: Sequence[Request]) -> list[tuple[int, int, int]]:
    """(first step, last step, bytes) for all that the requests take."""
    return [(r.first, r.last, r.size) for r in requests if not r.pieces] + [
        (first, last, high - low)
        for r in requests
        if r.pieces
        for first, last, low, high in r.pieces
    ]


def live_bytes(taken: Iterable[tuple[int, int, int]]) -> tuple[list[int], list[int]]:
    """The steps at which the total may change, and the total from each on."""
    change: dict[int, int] = {}
    so_far = change.get
    for first, last, size in taken:
        change[first] = so_far(first, 0) + size
        change[last + 1] = so_far(last + 1, 0) - size
    steps = sorted(change)
    return steps, list(accumulate(map(change.__getitem__, steps)))


def peak(taken: Iterable[tuple[int, int, int]]) -> tuple[int, int | None]:
    """The most bytes alive at once, and the first step at which they are."""
    steps, totals = live_bytes(taken)
    most = max(totals, default=0)
    return most, steps[totals.index(most)] if most else None


def overlaps(boxes: Iterable[Box]) -> Iterator[tuple[Box, Box]]:
    """Each pair of boxes that share a step and a byte, in n log n for a bounded number of pairs.

    ``held`` is the latest box at each address: disjoint, and so ordered by both ends. A dead
    box stays until another takes its place. A box that hits a live one cannot join them, and
    is kept aside to be compared one by one.
    """
    held: Any = []
    aside: list[Box] = []
    is_plain = True
    for box in sorted(boxes):
        first, _, start, end, _ = box
        if aside:
            aside = [other for other in aside if other[1] >= first]
            yield from ((other, box) for other in aside if other[2] < end and start < other[3])
        above = (start + 1,)
        index = bisect_left(held, above) if is_plain else held.bisect_left(above)
        is_clear = True
        while index < len(held) and (other := held[index][1])[2] < end:
            if other[1] < first:
                del held[index]
            else:
                yield other, box
                is_clear = False
                index += 1
        if not is_clear:
            aside.append(box)
        elif is_plain:
            held.insert(index, (end, box))
            if len(held) > _LONGEST_PLAIN_LIST:  # from here on, moving a list's tail would dominate
                from sortedcontainers import SortedList

                held, is_plain = SortedList(held), False
        else:
            held.add((end, box))

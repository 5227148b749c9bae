"""Pair the stretches of patches that two documents have in common.

A document may have thousands of patches and only a few keys, so one patch tells little. But code
that was not edited keeps its patches' keys, widths and distances, wherever it moves. So a pair
that is sure is a seed, and its neighbours are paired for as long as they are alike and have moved
as far. A patch is paired once, and a seed stops at its first mismatch, so the work is linear.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from itertools import pairwise

from .records import Call

_LONG, _SHORT = 8, 3
"""The numbers of patches in a row by which a stretch is recognised."""


def pair_stretches(
    old: Sequence[Call], new: Sequence[Call], sort: Callable[[Call], Hashable]
) -> tuple[list[tuple[Call, Call]], list[Call], list[Call]]:
    """Pair patches of one ``sort``, and return those left too. All lists are in address order."""
    if not (old and new):
        return [], list(old), list(new)
    before, after = _Side(old, sort), _Side(new, sort)
    partners: dict[int, int] = {}
    for first, second in _seeds(before, after):
        shift = new[second].address - old[first].address
        for i, j, step in ((first, second, 1), (first - 1, second - 1, -1)):
            while (
                i in before.unpaired
                and j in after.unpaired
                and before.sorts[i] == after.sorts[j]
                and new[j].address - old[i].address == shift
            ):
                partners[i] = j
                del before.unpaired[i], after.unpaired[j]
                i, j = i + step, j + step
    pairs = [(old[i], new[j]) for i, j in sorted(partners.items())]
    return pairs, list(before.unpaired.values()), list(after.unpaired.values())


class _Side:
    def __init__(self, patches: Sequence[Call], sort: Callable[[Call], Hashable]) -> None:
        self.addresses = [patch.address for patch in patches]
        self.gaps = [upper - lower for lower, upper in pairwise(self.addresses)]
        self.sorts = list(map(sort, patches))
        self.unpaired = dict(enumerate(patches))

    def rows(self, length: int) -> dict[Hashable, int]:
        """Map the look of each row of unpaired patches to its start, if no other row looks so."""
        looks = {
            i: (*self.sorts[i : i + length], *self.gaps[i : i + length - 1])
            for i in self.unpaired
            if i + length - 1 in self.unpaired
        }
        times = Counter(looks.values())
        return {look: i for i, look in looks.items() if times[look] == 1}

    def places(self) -> dict[Hashable, int]:
        return {(self.addresses[i], self.sorts[i]): i for i in self.unpaired}


def _seeds(old: _Side, new: _Side) -> Iterator[tuple[int, int]]:
    """Yield positions that may be a pair, the surest first. Each sort sees what the last left."""
    if old.sorts == new.sorts:
        # The code between the patches only grew, or only shrank, if each moved as far as the last.
        shifts = [b - a for a, b in zip(old.addresses, new.addresses, strict=True)]
        if sorted(shifts) in (shifts, shifts[::-1]):
            yield from ((i, i) for i in range(len(shifts)))
    yield from _in_both(old.rows(_LONG), new.rows(_LONG))
    # Evenly spaced patches have no row of their own, so they are paired from both ends.
    if old.addresses[0] == new.addresses[0]:
        yield 0, 0
    last = slice(1 - _SHORT, None)
    if old.gaps[last] == new.gaps[last] and old.sorts[-_SHORT:] == new.sorts[-_SHORT:]:
        yield len(old.sorts) - 1, len(new.sorts) - 1
    yield from _in_both(old.rows(_SHORT), new.rows(_SHORT))
    yield from _in_both(old.places(), new.places())


def _in_both(old: Mapping[Hashable, int], new: Mapping[Hashable, int]) -> Iterator[tuple[int, int]]:
    return ((i, new[look]) for look, i in old.items() if look in new)

"""A changing set of intervals, of addresses or of time."""

from bisect import bisect_left, insort
from collections import defaultdict

from ..._core import limits
from ..._kinds.alloc.records import Span


class Intervals:
    """Finds the intervals that meet a given one. Each is half-open, and is known by a number.

    They are kept apart by the power of two above their length, and in the order of their starts.
    One that meets an interval starts less than that power before it, so few others are looked at.
    """

    def __init__(self) -> None:
        self._by_power: dict[int, list[tuple[int, int, int]]] = defaultdict(list)
        self._comparisons = 0

    def add(self, span: Span, number: int) -> None:
        insort(self._entries(span), (*span, number))

    def remove(self, span: Span, number: int) -> None:
        entries = self._entries(span)
        del entries[bisect_left(entries, (*span, number))]

    def meeting(self, span: Span) -> list[int]:
        (start, end), found = span, []
        for power, entries in self._by_power.items():
            near = entries[bisect_left(entries, (start - power,)) : bisect_left(entries, (end,))]
            self.spend(len(near))
            found += [number for _, its_end, number in near if its_end > start]
        return found

    def spend(self, comparisons: int) -> None:
        """Count work toward the limit, as it can grow with the square of a model's size."""
        self._comparisons += comparisons
        if self._comparisons > limits.MODEL_COMPARISONS:
            what = "too many of the model's tensors are alive at once"
            raise limits.beyond(what, limits.MODEL_COMPARISONS, "comparisons")

    def _entries(self, span: Span) -> list[tuple[int, int, int]]:
        start, end = span
        return self._by_power[1 << (end - start).bit_length()]

"""The search for a small set of pieces that still has some property."""

from collections.abc import Callable, Sequence
from typing import TypeVar

T = TypeVar("T")


def shrink(
    pieces: Sequence[T], holds: Callable[[Sequence[T]], bool], must_stop: Callable[[], bool]
) -> tuple[list[T], bool]:
    """Some of the pieces of which ``holds`` is still true, and whether the search came to its end.

    Runs of pieces are dropped, half as long in each pass. The search ends with a pass that tried
    each single piece and dropped none. So none can be dropped from the result, even where
    ``holds`` is false of a set and true of a smaller one.
    """
    kept, run = list(pieces), len(pieces)
    while True:
        run, start, before = max(min(run, len(kept)) // 2, 1), 0, len(kept)
        while start < len(kept):
            if must_stop():
                return kept, False
            if holds(rest := kept[:start] + kept[start + run :]):
                kept = rest
            else:
                start += run
        if run == 1 and len(kept) == before:
            return kept, True

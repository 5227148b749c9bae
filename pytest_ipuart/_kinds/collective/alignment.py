"""Finding what two versions of a program share, in time that is near to linear."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

Mark = tuple[str, Hashable]
"""A step's text, and its surroundings, which may tell it from other steps with that text."""

# A step that is replaced costs less than one that goes and one that comes, and more than either.
_OTHER_SURROUNDINGS, _CAME_OR_WENT, _REPLACED = 1, 2, 3
_MOST_COST = 48


class _Path(NamedTuple):
    """A way to turn the first ``old`` steps of one side into the first ``new`` of the other."""

    old: int
    new: int
    kept: int
    """How many steps it has kept since the path ``before``. They are its last ones."""
    before: "_Path | None"


def kept_in_order(old: Sequence[Mark], new: Sequence[Mark]) -> list[tuple[int, int]]:
    """Return the old and new positions of the steps that keep their text and their order.

    A few edits are found by a search for the cheapest, whose cost is bounded. If there are more,
    both sides are cut at their landmarks. Each piece is then searched in the same way, and a
    search that gives up starts anew from as far as it got. That may keep fewer steps than could
    be kept, but each pair has one text, and the pairs rise on both sides.
    """
    ends = len(old), len(new)
    path = _search(old, new, _Path(0, 0, 0, None), ends)
    if path[:2] != ends:
        path = _Path(0, 0, 0, None)
        for stop in (*landmarks(old, new), ends):
            while path[:2] != stop:
                path = _search(old, new, path, stop)
            if stop != ends:
                path = _Path(path.old + 1, path.new + 1, 1, path)
    kept = []
    while path.before:
        kept += [(path.old - back, path.new - back) for back in range(1, path.kept + 1)]
        path = path.before
    return kept[::-1]


def between(length: int, kept: Sequence[int]) -> list[tuple[int, int]]:
    """List the positions that were not kept, each with the number of kept ones before it."""
    return [(at, bisect_left(kept, at)) for at in sorted(set(range(length)).difference(kept))]


def _search(old: Sequence[Mark], new: Sequence[Mark], start: _Path, stop: tuple[int, int]) -> _Path:
    """Extend a path to ``stop`` at the least cost, or else as far as ``_MOST_COST`` allows.

    This is Ukkonen's search. It takes paths by rising cost, and follows equal steps for free. Of
    the paths on one diagonal, where as many more steps came than went, it needs only the longest.
    """
    waiting = {0: [start._replace(kept=0, before=start)]}
    reached: dict[int, int] = {}
    furthest = start
    for cost in range(_MOST_COST):
        for i, j, kept, before in sorted(waiting.pop(cost, ()), key=lambda path: -path.old):
            if reached.get(j - i, -1) >= i:
                continue
            while i < stop[0] and j < stop[1] and old[i] == new[j]:
                i, j, kept = i + 1, j + 1, kept + 1
            reached[j - i], path = i, _Path(i, j, kept, before)
            if (i, j) == stop:
                return path
            if i + j > furthest.old + furthest.new:
                furthest = path
            moves = [(_CAME_OR_WENT, i + 1, j, 0), (_CAME_OR_WENT, i, j + 1, 0)]
            if i < stop[0] and j < stop[1]:
                is_kept = old[i][0] == new[j][0]
                moves.append((_OTHER_SURROUNDINGS if is_kept else _REPLACED, i + 1, j + 1, is_kept))
            for price, a, b, more in moves:
                if a <= stop[0] and b <= stop[1]:
                    waiting.setdefault(cost + price, []).append(_Path(a, b, more, path))
    return furthest


def landmarks(old: Sequence[Mark], new: Sequence[Mark]) -> Iterator[tuple[int, int]]:
    """Of the steps whose text occurs once on each side, yield the most that keep their order."""
    was, now = (Counter(text for text, _ in side) for side in (old, new))
    places = {text: j for j, (text, _) in enumerate(new)}
    pairs = [(i, places[text]) for i, (text, _) in enumerate(old) if was[text] == now[text] == 1]
    # Going backwards, `starts[n]` is the latest that a rising run of n + 1 pairs can start.
    starts: list[int] = []
    lengths = []
    for _, j in reversed(pairs):
        lengths.append(length := bisect_left(starts, -j))
        starts[length : length + 1] = [-j]
    wanted = len(starts) - 1
    for pair, length in zip(pairs, reversed(lengths), strict=True):
        if length == wanted:
            wanted -= 1
            yield pair

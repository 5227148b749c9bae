"""Steps inserted into the schedule or removed from it, inferred from lifetimes."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import NamedTuple

from msgspec import Struct

# More than two ends must move together, or one request that moved would pass for a shift.
_PENALTY = 2.5


class Shift(NamedTuple):
    """From the old step ``at`` on, steps are numbered ``offset`` higher."""

    at: int
    offset: int


Moved = tuple[int, int]
"""The old and the new step of one end of a lifetime."""


class _Trail(Struct, gc=False):
    score: float
    last_step: float
    shifts: tuple[Shift, ...]


def infer(moves: Sequence[Moved], starts: Sequence[Moved]) -> tuple[Shift, ...]:
    """Steps count as removed only if a start moved too, as a liveness bug moves just ends."""
    found = _best_path(moves)

    @cache
    def explained() -> set[Shift | None]:
        new_step = renumbering(found)
        return {_shift_at(found, old) for old, new in starts if new_step(old) == new}

    kept, offset = [], 0
    for shift in found:
        if shift.offset > offset or (shift.offset < offset and shift in explained()):
            kept.append(shift)
            offset = shift.offset
    return tuple(kept)


def _best_path(moves: Iterable[Moved]) -> tuple[Shift, ...]:
    """The fewest shifts that explain the most (old step, new step) moves, in order.

    This is a best path over the old steps. ``trails`` keeps, for each offset, the best history
    that ends in it: a point for each move explained, less a penalty for each shift. At each step
    a trail either goes on or is replaced by a shift from the leader, so no better history is
    lost. A shift may not carry a step back past the one before it.
    """
    votes: dict[int, dict[int, int]] = {}
    for (old, new), number in Counter(moves).items():
        votes.setdefault(old, {})[new - old] = number
    trails = {0: _Trail(0, -1, ())}
    leader = 0
    for step in sorted(votes):
        best = trails[leader]
        score_if_shifted, so_far = best.score - _PENALTY, best.shifts
        reached = best.last_step + leader
        for offset, number in votes[step].items():
            trail = trails.get(offset)
            keeps_order = step + offset > reached
            if keeps_order and (trail is None or trail.score < score_if_shifted):
                shifted = (*so_far, Shift(step, offset))
                trail = trails[offset] = _Trail(score_if_shifted, step, shifted)
            if trail is not None:
                trail.score += number
                trail.last_step = step
                if trail.score > trails[leader].score:
                    leader = offset
    return trails[leader].shifts


def renumbering(shifts: tuple[Shift, ...]) -> Callable[[int], int]:
    """From an old step to its new number."""
    starts, offsets = [shift.at for shift in shifts], [0, *(shift.offset for shift in shifts)]
    return lambda step: step + offsets[bisect_right(starts, step)]


def _shift_at(shifts: tuple[Shift, ...], step: int) -> Shift | None:
    index = bisect_right(shifts, step, key=lambda shift: shift.at)
    return shifts[index - 1] if index else None

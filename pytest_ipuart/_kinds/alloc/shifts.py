"""Steps inserted into the schedule or removed from it, inferred from lifetimes."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

# More than two ends must move together, or one request that moved would pass for a shift.
_PENALTY = 2.5


class Shift(NamedTuple):
    """From the old step ``at`` on, steps are numbered ``offset`` higher."""

    at: int
    offset: int


class Moved(NamedTuple):
    """One end of a lifetime."""

    old: int
    new: int
    is_start: bool


class _Trail(NamedTuple):
    score: float
    last_step: float
    shifts: tuple[Shift, ...]


def infer(moves: Sequence[Moved]) -> tuple[Shift, ...]:
    """Steps count as removed only if a start moved too, as a liveness bug moves just ends."""
    found = _best_path((each.old, each.new) for each in moves)
    starts = [each for each in moves if each.is_start]
    explained = {_shift_at(found, e.old) for e in starts if renumber(found, e.old) == e.new}
    kept, offset = [], 0
    for shift in found:
        if shift.offset > offset or (shift.offset < offset and shift in explained):
            kept.append(shift)
            offset = shift.offset
    return tuple(kept)


def _best_path(moves: Iterable[tuple[int, int]]) -> tuple[Shift, ...]:
    """The fewest shifts that explain the most (old step, new step) moves, in order.

    This is a best path over the old steps. ``trails`` keeps, for each offset, the best history
    that ends in it: a point for each move explained, less a penalty for each shift. At each step
    a trail either goes on or is replaced by a shift from the leader, so no better history is
    lost. A shift may not carry a step back past the one before it.
    """
    votes: dict[int, Counter[int]] = {}
    for (old, new), number in Counter(moves).items():
        votes.setdefault(old, Counter())[new - old] = number
    trails = {0: _Trail(0, -1, ())}
    leader = 0
    for step in sorted(votes):
        best, best_offset = trails[leader], leader
        for offset, number in votes[step].items():
            trail = trails.get(offset)
            keeps_order = step + offset > best.last_step + best_offset
            if keeps_order and (trail is None or trail.score < best.score - _PENALTY):
                trail = _Trail(best.score - _PENALTY, step, (*best.shifts, Shift(step, offset)))
            if trail is not None:
                trails[offset] = _Trail(trail.score + number, step, trail.shifts)
                if trails[offset].score > trails[leader].score:
                    leader = offset
    return trails[leader].shifts


def renumber(shifts: tuple[Shift, ...], step: int) -> int:
    shift = _shift_at(shifts, step)
    return step + shift.offset if shift else step


def _shift_at(shifts: tuple[Shift, ...], step: int) -> Shift | None:
    index = bisect_right(shifts, step, key=lambda shift: shift.at)
    return shifts[index - 1] if index else None

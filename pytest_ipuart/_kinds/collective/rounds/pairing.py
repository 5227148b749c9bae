"""Which round of one document is which round of another.

Rounds have no names, so they are paired by their transfers: first equal rounds that keep their
order, then other equal ones, and then those that share the most. The longest run of these pairs
that keeps its order has stayed, and the other pairs have moved. Last, rounds that are left over
between the same two that stayed are taken for each other, as one stands in the other's place.
"""

from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

from ...._core.groups import match, most_alike
from ..alignment import kept_in_order, landmarks
from .records import Transfer

_OLD, _NEW = 0, 1


class Pairing(NamedTuple):
    """Rounds go by their numbers, and a pair is the old number and the new."""

    stayed: list[tuple[int, int]]
    moved: list[tuple[int, int]]
    removed: list[int]
    added: list[int]


class _Round(NamedTuple):
    side: int
    number: int


def pair_up(old: Sequence[tuple[Transfer, ...]], new: Sequence[tuple[Transfer, ...]]) -> Pairing:
    sides, known = (old, new), dict[tuple[Transfer, ...], str]()
    marks = [[(known.setdefault(each, str(len(known))), None) for each in side] for side in sides]
    partners = dict(kept_in_order(marks[_OLD], marks[_NEW]))
    gone, came = (
        [_Round(side, number) for number in range(len(sides[side])) if number not in taken]
        for side, taken in ((_OLD, set(partners)), (_NEW, set(partners.values())))
    )
    equal, gone, came = match(gone, came, [lambda each: marks[each.side][each.number]])
    alike, gone, came = most_alike(gone, sorted(came), lambda each: sides[each.side][each.number])
    partners |= {was.number: now.number for was, now in equal + alike}

    stayed = _longest_in_order(partners)
    moved = sorted(partners.items() - set(stayed))
    fences = [[pair[side] for pair in stayed] for side in (_OLD, _NEW)]
    in_place, gone, came = match(
        gone, came, [lambda each: bisect_left(fences[each.side], each.number)]
    )
    stayed += [(was.number, now.number) for was, now in in_place]
    return Pairing(stayed, moved, [each.number for each in gone], [each.number for each in came])


def _longest_in_order(partners: dict[int, int]) -> list[tuple[int, int]]:
    pairs, numbers = sorted(partners.items()), sorted(partners.values())
    before, after = [(str(now), None) for _, now in pairs], [(str(now), None) for now in numbers]
    return [pairs[at] for at, _ in landmarks(before, after)]

"""Where requests are paired by a guess, the other guesses that would do as well.

A twin is a request that looks like one with no partner, and is paired only by a guess. Steps that
such a guess may have taken for kept ones count as gone or new, so that no lifetime is called
shorter for an end that lies in one.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate
from math import inf
from operator import attrgetter

from ..._core.groups import group_by
from .alignment import STEPS_OF_AN_OPERATOR, Alignment, Ends
from .entries import SHAPE, Entry, Pair

_ENDS_OF_A_LINK = 2
_sort = attrgetter("key", *SHAPE)


def twins_of(
    loners: Sequence[Entry], guessed: Sequence[Pair], others: Sequence[Entry]
) -> list[Entry]:
    """List the twins. ``guessed`` has this side's request first.

    One that kept its name is none, unless names were reused: then a loner's is on the other side.
    """
    names, sorts = {each.name for each in others}, set(map(_sort, loners))
    reused = {_sort(each) for each in loners if each.name in names}
    return [
        own
        for own, partner in guessed
        if own.has_steps and _sort(own) in sorts
        if _sort(own) in reused or not own.name == partner.name != ""
    ]


def mark_beside_twins(loners: Sequence[Entry], twins: Sequence[Entry]) -> None:
    """Mark each loner that lives in a step with a twin, which could as well be the loner."""
    by_sort = group_by(sorted(twins, key=attrgetter("first")), _sort)
    for sort, own in group_by(loners, _sort).items():
        alike = by_sort.get(sort, [])
        reaches = list(accumulate((inf if e.last is None else e.last for e in alike), max))
        for loner in own:
            last = inf if loner.last is None else loner.last
            started = bisect_right(alike, last, key=attrgetter("first"))
            loner.has_twin = started > 0 and reaches[started - 1] >= loner.first


def steps_of_twins(loners: Sequence[Entry], twins: Sequence[Entry], side: Ends) -> Iterator[int]:
    """Yield the steps of the operators next to a loner's that give a like result.

    The doubt reaches along a chain of them, up to the first step in which more happens.
    """
    for near_end, far_end in (("first", "last"), ("last", "first")):
        links = {(getattr(twin, near_end), _sort(twin)): twin for twin in twins}
        for loner in loners:
            before = loner
            while twin := links.pop((getattr(before, far_end), _sort(before)), None):
                one, other = (bisect_left(side.steps, each.first) for each in (before, twin))
                if abs(one - other) > STEPS_OF_AN_OPERATOR:
                    break
                yield twin.first
                if side.firsts[twin.first] + side.lasts[twin.first] > _ENDS_OF_A_LINK:
                    break
                before = twin


def swapped_steps(guessed: Sequence[Pair], alignment: Alignment) -> Iterator[int]:
    """Yield the old steps between which requests traded ends, as when two like operators swap."""
    strayed = [pair for pair in guessed if pair[0].has_steps and not alignment.keeps(*pair)]
    for end in map(attrgetter, ("first", "last")):
        moves = {
            (alignment.image(end(old))[0], end(new)): end(old)
            for old, new in strayed
            if end(old) is not None
        }
        yield from (
            step for (was, now), step in moves.items() if was != now and (now, was) in moves
        )

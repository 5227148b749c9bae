"""Where requests are paired by a guess, the other guesses that would do as well.

Each function gives steps that may have come or gone, so that no lifetime is called shorter for an
end that lies in one.
"""

from collections.abc import Iterator, Sequence
from operator import attrgetter

from .alignment import STEPS_OF_AN_OPERATOR, Alignment, Ends
from .entries import Entry, Pair, shape_of

_ENDS_OF_A_LINK = 2


def steps_of_twins(
    loners: Sequence[Entry], guessed: Sequence[Pair], side: Ends, others: Sequence[Entry]
) -> Iterator[int]:
    """Mark each request with no partner for which a like one could stand, and yield their steps.

    ``guessed`` has this side's request first. Where neighbouring operators give like results, only
    lasting names tell which came or went. The doubt reaches up to a step in which more happens.
    """
    if not loners:
        return
    names = {each.name for each in others}
    for near_end, far_end in (("first", "last"), ("last", "first")):
        links = {
            (getattr(own, near_end), own.key, shape_of(own)): (own, partner)
            for own, partner in guessed
            if own.has_steps
        }
        for loner in loners:
            twin = loner
            while found := links.pop((getattr(twin, far_end), loner.key, shape_of(loner)), None):
                distance, (twin, partner) = abs(found[0].first - twin.first), found
                if distance > STEPS_OF_AN_OPERATOR:
                    break
                if twin.name == partner.name != "" and loner.name not in names:
                    break
                loner.has_twin = True
                yield twin.first
                if side.firsts[twin.first] + side.lasts[twin.first] > _ENDS_OF_A_LINK:
                    break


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

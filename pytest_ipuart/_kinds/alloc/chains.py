"""The order-keeping match of old steps to new ones that has the most evidence for it."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from msgspec import Struct

Offers = Callable[[int, Sequence["Link"]], Mapping[int, int]]
"""Weighs the new steps that an old one may be. It also gets the chains that lead so far."""


class Anchor(NamedTuple):
    """An old step, and the new step that it became."""

    old: int
    new: int

    @property
    def offset(self) -> int:
        return self.new - self.old


class Link(Struct):
    """The end of a chain."""

    score: int
    old: int
    new: int
    before: "Link | None"


def best_chain(
    start: Anchor, steps: Iterable[int], end: Anchor, offers: Offers, shift_cost: int
) -> list[Anchor]:
    """Find the anchors between two that rise on both sides, and weigh the most in all.

    Each change of the offset costs ``shift_cost``. The old steps are taken in rising order, and a
    new anchor extends the better of two chains. One is the best that ends at the anchor's own
    offset, which ``by_offset`` keeps. The other is the best that ends before its new step, which is
    found in ``frontier``. That keeps each chain that no other beats with as low an end, so it rises
    in both the end and the score. No other chain can do better, so the result is the best of all.
    """
    root = Link(0, *start, None)
    by_offset, frontier, ends = {start.offset: root}, [root], [start.new]

    def extended(old: int, new: int, weight: int) -> Link:
        link = frontier[bisect_left(ends, new) - 1]
        score, level = link.score - shift_cost, by_offset.get(new - old)
        if level and level.score >= score:
            link, score = level, level.score
        by_offset[new - old] = link = Link(score + weight, old, new, link)
        return link

    for step in steps:
        for link in [extended(step, new, weight) for new, weight in offers(step, frontier).items()]:
            low = high = bisect_right(ends, link.new)
            if frontier[low - 1].score < link.score:
                while high < len(ends) and frontier[high].score <= link.score:
                    high += 1
                low -= ends[low - 1] == link.new
                frontier[low:high], ends[low:high] = [link], [link.new]
    chain, last = [], extended(*end, 0).before
    while last and last.before:
        chain.append(Anchor(last.old, last.new))
        last = last.before
    return chain[::-1]

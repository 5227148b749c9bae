"""Which step of one allocation is which of another.

No file lists its steps, so they are known by the lifetimes that start and end in them. A chain of
anchors says which steps are surely the same. Between two anchors lies a gap on each side. If both
gaps are equally long, their steps are taken to be the same too. If not, steps came or went there.
"""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import groupby, pairwise
from math import inf
from operator import attrgetter
from typing import NamedTuple

from .chains import Anchor, Offers, best_chain
from .entries import Entry, Pair

STEPS_OF_AN_OPERATOR = 2
"""One to load its weights, and one to run."""
_FEWEST_ENDS_OF_A_SHIFT = 3


class Shift(NamedTuple):
    """Steps that came just before an anchor, or went if their number is negative."""

    before: Anchor
    steps: int


class Ends:
    """How many lifetimes of one side start in each step, and how many end in it."""

    def __init__(self, entries: Sequence[Entry]) -> None:
        self.entries = [each for each in entries if each.has_steps]
        self.firsts = Counter([each.first for each in self.entries])
        self.lasts = Counter([each.last for each in self.entries if each.last is not None])
        within = (step for each in self.entries for piece in each.pieces for step in piece[:2])
        self.steps = sorted({*self.firsts, *self.lasts, *within}) or [0]


class Alignment:
    def __init__(
        self, old: Ends, new: Ends, pairs: Sequence[Pair], offers: Offers, shift_cost: int
    ) -> None:
        """``pairs`` are those that are known so far. The rest is as for `best_chain`."""
        self._old, self._new = old, new
        lowest = min(old.steps[0], new.steps[0]) - 1
        start, end = Anchor(lowest, lowest), Anchor(old.steps[-1] + 1, new.steps[-1] + 1)
        chain = best_chain(start, old.steps, end, offers, shift_cost)
        olds, news = {anchor.old for anchor in chain}, {anchor.new for anchor in chain}
        # A start that only went to another step says nothing of its own step. One that took its
        # step along is in no anchor on either side.
        strays = [(a.first, b.first) for a, b in pairs if (a.first in olds) != (b.first in news)]
        self._leaving = sorted((old.firsts - Counter(a for a, _ in strays)).keys() - olds)
        self._arriving = sorted((new.firsts - Counter(b for _, b in strays)).keys() - news)
        self._anchors = self._believed(start, chain)
        self._kept = dict(self._anchors)
        self._olds, self._news = zip(*self._anchors, strict=True)
        self.gone_steps: set[int] = set()
        """The old steps in which a request started, and which are no longer in their place."""
        self.new_steps: set[int] = set()
        """The new steps in which a request starts, and which were not in that place."""
        if self._leaving or self._arriving:
            self._note_gaps(end)
            self._note_splits(strays, pairs)

    def _note_gaps(self, end: Anchor) -> None:
        """A step came only if its gap has room for that: it grew, or another step went."""
        for left, right in pairwise([*self._anchors, end]):
            went, came = self._between(left, right)
            if came or right.offset < left.offset:
                self.gone_steps.update(self._leaving[at] for at in went)
            if went or right.offset > left.offset:
                self.new_steps.update(self._arriving[at] for at in came)

    def _note_splits(self, strays: Sequence[tuple[int, int]], pairs: Sequence[Pair]) -> None:
        """Where one step's starts now lie in two, either is new if a request came in it.

        That is how a prefetch looks beside an inserted operator. The same holds in reverse.
        """
        went = self._old.firsts - Counter(old.first for old, _ in pairs)
        came = self._new.firsts - Counter(new.first for _, new in pairs)
        sources = {anchor.new: anchor.old for anchor in self._anchors}
        split = [self._kept.get(was) for was, now in strays if now in self.new_steps]
        joined = [sources.get(now) for was, now in strays if was in self.gone_steps]
        self.new_steps |= came.keys() & split
        self.gone_steps |= went.keys() & joined

    def _believed(self, start: Anchor, chain: Sequence[Anchor]) -> list[Anchor]:
        """Drop each run of anchors whose shift may as well be a change to a lifetime or two.

        A shift is believed if it is just the steps in which requests came, less those in which
        requests went. Otherwise several ends must move together. A liveness bug moves starts later
        or last steps sooner, so those alone will not do.
        """
        kept, old, new = [start], self._old, self._new
        for offset, alike in groupby(chain, attrgetter("offset")):
            run = list(alike)
            went, came = self._between(kept[-1], run[0])
            if (shift := offset - kept[-1].offset) not in (0, len(came) - len(went)):
                firsts = sum(min(old.firsts[a], new.firsts[b]) for a, b in run)
                lasts = sum(min(old.lasts[a], new.lasts[b]) for a, b in run)
                if firsts + lasts < _FEWEST_ENDS_OF_A_SHIFT or not (lasts if shift > 0 else firsts):
                    continue
            kept += run
        return kept

    def _between(self, left: Anchor, right: Anchor) -> tuple[range, range]:
        """Give the positions, in `_leaving` and in `_arriving`, of the steps in one gap."""
        went, came = self._leaving, self._arriving
        return (
            range(bisect_right(went, left.old), bisect_left(went, right.old)),
            range(bisect_right(came, left.new), bisect_left(came, right.new)),
        )

    @cached_property
    def shifts(self) -> list[Shift]:
        changes = ((right, right.offset - left.offset) for left, right in pairwise(self._anchors))
        return [Shift(*each) for each in changes if each[1]]

    def keeps(self, old: Entry, new: Entry) -> bool:
        """Whether a lifetime with no gaps starts and ends in anchors, the same ones as before."""
        last = None if old.last is None else self._kept.get(old.last, inf)
        is_same = self._kept.get(old.first) == new.first and last == new.last
        return is_same and not (old.pieces or new.pieces)

    def image(self, step: int) -> tuple[int, int]:
        """Give the least and the greatest number that an old step can have now."""
        if (kept := self._kept.get(step)) is not None:
            return kept, kept
        left, right = self._around(bisect_left(self._olds, step))
        low, high = sorted((step + left.offset, step + right.offset))
        return (low, high) if left is right else (max(low, left.new), min(high, right.new))

    def place_of_old(self, step: int) -> object:
        """Give a step's new number or, among steps that came or went, a token for their gap."""
        if (kept := self._kept.get(step)) is not None:
            return kept
        left, right = self._around(bisect_left(self._olds, step))
        return step + left.offset if left.offset == right.offset else left

    def place_of_new(self, step: int) -> object:
        left, right = self._around(bisect_left(self._news, step))
        return step if left.offset == right.offset or step == right.new else left

    def _around(self, index: int) -> tuple[Anchor, Anchor]:
        return self._anchors[index - 1], self._anchors[min(index, len(self._anchors) - 1)]

    def follows(self, was: int, now: int) -> bool:
        """Whether what lay in one step went to the other along with the schedule."""
        low, high = self.image(was)
        return low <= now <= high or was in self.gone_steps or now in self.new_steps

    def start_follows(self, old: Entry, new: Entry) -> bool:
        """A start also follows its last step, as a prefetch does when its reader is moved."""
        if old.last in self.gone_steps and old.last is not None and new.last is not None:
            is_carried = new.last - new.first == old.last - old.first
            return is_carried or self.follows(old.first, new.first)
        return self.follows(old.first, new.first)

    def last_follows(self, old: Entry, new: Entry) -> bool:
        """A new step that ends a lifetime sooner must hand the value on, as far as it lived."""
        if old.last is None or new.last is None:
            return False
        if new.last in self.new_steps and old.last not in self.gone_steps:
            return self._reach[new.last] >= self.image(old.last)[0]
        return self.follows(old.last, new.last)

    @cached_property
    def _reach(self) -> dict[int, float]:
        """For each new step, how far what starts in it lives, or what starts where that ends."""
        reach: dict[int, float] = {step: step for step in self.new_steps}
        starting = (each for each in self._new.entries if each.first in self.new_steps)
        for each in sorted(starting, key=attrgetter("first"), reverse=True):
            onward = inf if each.last is None else reach.get(each.last, each.last)
            reach[each.first] = max(reach[each.first], onward)
        return reach

"""Which step of one allocation is which of another.

No file lists its steps, so they are known by the lifetimes that start and end in them. A chain of
anchors says which steps are surely the same. Between two anchors lies a gap on each side. If both
gaps are equally long, their steps are taken to be the same too. If not, steps came or went there.
"""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import groupby, pairwise, zip_longest
from math import inf
from operator import attrgetter
from typing import Any, NamedTuple

from .chains import Anchor
from .entries import Entry, Pair

STEPS_OF_AN_OPERATOR = 2
"""One to load its weights, and one to run."""
_FEWEST_ENDS_OF_A_SHIFT = 3
_offset = attrgetter("offset")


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


class _Moves:
    """Where one sort of end went. That is known for pairs, and any other may have gone anywhere."""

    def __init__(self, old: Counter[int], new: Counter[int], paired: Sequence[Any]) -> None:
        self._paired = Counter(paired)
        self._free_old = old - Counter(was for was, _ in paired)
        self._free_new = new - Counter(now for _, now in paired)

    def along(self, anchor: Anchor) -> int:
        return self._paired[anchor] + min(self._free_old[anchor.old], self._free_new[anchor.new])


def _still_starting(side: Ends, anchored: set[int], strays: Sequence[int]) -> list[int]:
    """List the steps outside the anchors in which more than these strays start."""
    left = Counter(strays)
    return sorted(step for step in side.firsts.keys() - anchored if side.firsts[step] > left[step])


def _own_starts(side: Ends, paired: set[int], changed_steps: set[int]) -> set[int]:
    loners = (each for each in side.entries if each.position not in paired)
    return {each.first for each in loners if each.last not in changed_steps}


def outer_anchors(old: Ends, new: Ends) -> tuple[Anchor, Anchor]:
    """Give an anchor before all steps, and one after them."""
    lowest = min(old.steps[0], new.steps[0]) - 1
    return Anchor(lowest, lowest), Anchor(old.steps[-1] + 1, new.steps[-1] + 1)


class Alignment:
    def __init__(self, old: Ends, new: Ends, pairs: Sequence[Pair], chain: list[Anchor]) -> None:
        """``pairs`` are the requests that are known so far to be the same."""
        self._old, self._new, self._pairs = old, new, pairs
        start, end = outer_anchors(old, new)
        olds, news = {anchor.old for anchor in chain}, {anchor.new for anchor in chain}
        # A start that only went to another step says nothing of its own step. One that took its
        # step along is in no anchor on either side.
        strays = [(a.first, b.first) for a, b in pairs if (a.first in olds) != (b.first in news)]
        self._leaving = _still_starting(old, olds, [was for was, _ in strays])
        self._arriving = _still_starting(new, news, [now for _, now in strays])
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

        That is how a prefetch looks beside an inserted operator. A request that ends in a new step
        does not count, as it may be that step's own prefetch. The same holds in reverse.
        """
        went = _own_starts(self._old, {old.position for old, _ in pairs}, self.gone_steps)
        came = _own_starts(self._new, {new.position for _, new in pairs}, self.new_steps)
        sources = {anchor.new: anchor.old for anchor in self._anchors}
        split = [self._kept.get(was) for was, now in strays if now in self.new_steps]
        joined = [sources.get(now) for was, now in strays if was in self.gone_steps]
        self.new_steps |= came.intersection(split)
        self.gone_steps |= went.intersection(joined)

    def _believed(self, start: Anchor, chain: Sequence[Anchor]) -> list[Anchor]:
        """Drop each run of anchors whose shift may as well be a change to a lifetime or two.

        A shift is believed if it is just the steps in which requests came, less those in which
        requests went. Otherwise several ends must move together. A liveness bug moves starts later
        or last steps sooner, so those alone will not do. Nor do last steps alone decide where a
        shift begins, or make one that the next run has to undo for no reason.
        """
        runs = [list(alike) for _, alike in groupby(chain, _offset)]
        kept = [start]
        for run, following in zip_longest(runs, runs[1:]):
            before = kept[-1]
            if run[0].offset == before.offset:
                kept += run
                continue
            with_start = next((at for at, each in enumerate(run) if self._ends(each)[0]), None)
            is_undone = following and following[0].offset == before.offset
            if with_start is None and is_undone and not self._is_explained(run[-1], following[0]):
                continue
            doubtful = range(len(run) if with_start is None else with_start + 1)
            first = next((at for at in doubtful if self._is_explained(before, run[at])), None)
            if first is not None or self._moves_together(run, run[0].offset - before.offset):
                kept += run[first:]
        return kept

    def _is_explained(self, left: Anchor, right: Anchor) -> bool:
        went, came = self._between(left, right)
        return right.offset - left.offset == len(came) - len(went)

    def _moves_together(self, run: Sequence[Anchor], shift: int) -> bool:
        firsts = lasts = 0
        for more_firsts, more_lasts in map(self._ends, run):
            firsts, lasts = firsts + more_firsts, lasts + more_lasts
            if firsts + lasts >= _FEWEST_ENDS_OF_A_SHIFT and (lasts if shift > 0 else firsts):
                return True
        return False

    def _ends(self, anchor: Anchor) -> tuple[int, int]:
        """Count the starts, and the last steps, that can have gone from its old step to its new."""
        firsts, lasts = self._moves
        return firsts.along(anchor), lasts.along(anchor)

    @cached_property
    def _moves(self) -> tuple["_Moves", "_Moves"]:
        old, new = self._old, self._new
        pairs = [(was, now) for was, now in self._pairs if was.has_steps and now.has_steps]
        return (
            _Moves(old.firsts, new.firsts, [(was.first, now.first) for was, now in pairs]),
            _Moves(old.lasts, new.lasts, [(was.last, now.last) for was, now in pairs]),
        )

    def _between(self, left: Anchor, right: Anchor) -> tuple[range, range]:
        """Give the positions, in `_leaving` and in `_arriving`, of the steps in one gap."""
        went, came = self._leaving, self._arriving
        return (
            range(bisect_right(went, left.old), bisect_left(went, right.old)),
            range(bisect_right(came, left.new), bisect_left(came, right.new)),
        )

    @cached_property
    def shifts(self) -> list[Shift]:
        runs = [next(run) for _, run in groupby(self._anchors, _offset)]
        return [Shift(right, right.offset - left.offset) for left, right in pairwise(runs)]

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
        went, came = self._between(left, right)
        if went and not came and step not in self.gone_steps and self._is_explained(left, right):
            # Just those steps are gone, so each other one moves up by the number before it.
            exact = step + left.offset - (bisect_left(self._leaving, step) - went.start)
            return exact, exact
        low, high = sorted((step + left.offset, step + right.offset))
        return (low, high) if left is right else (max(low, left.new), min(high, right.new))

    def places(self) -> tuple[dict[int, object], dict[int, object]]:
        """Give each old and each new step its number today or, in an uneven gap, a token."""
        olds: dict[int, object] = dict(self._kept)
        news: dict[int, object] = dict(zip(self._news, self._news, strict=True))
        for step in set(self._old.steps).difference(olds):
            left, right = self._around(bisect_left(self._olds, step))
            olds[step] = step + left.offset if left.offset == right.offset else left
        for step in set(self._new.steps).difference(news):
            left, right = self._around(bisect_left(self._news, step))
            news[step] = step if left.offset == right.offset else left
        return olds, news

    def _around(self, index: int) -> tuple[Anchor, Anchor]:
        last = len(self._anchors) - 1
        return self._anchors[max(index - 1, 0)], self._anchors[min(index, last)]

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

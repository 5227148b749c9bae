"""A whole build's sums and extremes, old and new."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from .. import _formats
from .._core.facts import Fact, Facts, is_number
from .._core.kind import Kind
from .._store.golden_format import Measured
from .comparison import Comparison, Level, Move, by_name


class Total(NamedTuple):
    kind: Kind[Any]
    measure: str
    """One of total, lowest and highest."""
    move: Move
    names: tuple[str, str] | None = None
    """The artifact that had the extreme value and the one that has it. A sum has none."""
    unpaired: int = 0
    """How many artifacts count toward a sum on one side only."""

    @property
    def is_of_gauge(self) -> bool:
        return bool(self.kind.gauge and self.kind.gauge.fact == self.move.fact)


def totals(comparisons: Sequence[Comparison]) -> list[Total]:
    """List, for each kind that has changes, its gauge's extreme and every total that moved.

    One artifact alone has no totals but its own facts, so it gets just the gauge.
    """
    if not any(map(_has_changed, comparisons)):
        return []
    whole = by_name(filter(_is_whole, comparisons))
    found = []
    for kind in _formats.kinds():
        of_kind = [c for c in whole if _facts(kind, c.before) or _facts(kind, c.after)]
        if any(map(_has_changed, of_kind)):
            stated = {name for c in of_kind for facts in _facts(kind, c.after) for name in facts}
            directed = [f for f in kind.declared_facts.values() if f.worse and f.name in stated]
            every = [total for fact in directed for total in _totals(kind, fact, of_kind)]
            found += [total for total in every if total.is_of_gauge]
            if len(of_kind) > 1:
                found += [t for t in every if t.move.old != t.move.new and not t.is_of_gauge]
    return found


def _has_changed(comparison: Comparison) -> bool:
    return bool(comparison.changes) or comparison.status in ("created", "pruned")


def _facts(kind: Kind[Any], side: Sequence[Measured]) -> list[Facts]:
    return [each.facts for each in side if each.kind == kind.name]


def _is_whole(comparison: Comparison) -> bool:
    sides = (*comparison.before, *comparison.after)
    return not any(each.is_cut_short for each in sides)


def _totals(kind: Kind[Any], fact: Fact, comparisons: Sequence[Comparison]) -> Iterator[Total]:
    old: list[Level] = []
    new: list[Level] = []
    for each in comparisons:
        was, now = (
            [Level(f.get(fact.name), each.name, fact.rest(f)) for f in _facts(kind, side)]
            for side in (each.before, each.after)
        )
        # A value that is known on one side only would pass for a gain or a loss.
        if all(is_number(one.value) for one in was + now):
            old += was
            new += now
    if not old or not new:
        return
    if fact.adds_up:
        old_sum, new_sum = (sum(each.value for each in side) for side in (old, new))
        unpaired = len({each.holder for each in old} ^ {each.holder for each in new})
        yield Total(kind, "total", Move(fact, old_sum, new_sum), unpaired=unpaired)
    worst, measure = (min, "lowest") if fact.worse == "lower" else (max, "highest")
    then = worst(old, key=lambda each: each.value)
    # Of several that tie, the one that had it keeps it.
    holder_first = sorted(new, key=lambda each: each.holder != then.holder)
    today = worst(holder_first, key=lambda each: each.value)
    yield Total(kind, measure, then.to(today, fact), (then.holder, today.holder))

"""A whole build's differences on one screen. Every front end shows these same lines."""

from collections.abc import Iterator, Sequence

from .._core.facts import Effect
from .._core.groups import group_by
from .._core.wording import count, figure, inert
from .._drift.comparison import Comparison, Move, by_name
from .._drift.ranking import Group, groups
from .._drift.totals import Total, totals
from . import tone
from .correctness import correctness_lines
from .findings import cut
from .groups import ShortNames, group_lines
from .moves import row, values

# If more artifacts of one kind than this have moved, only their totals are shown.
_MOST_WITH_OWN_FACTS = 5


def review_lines(
    comparisons: Sequence[Comparison], *, verbose: bool, with_failures: bool = True
) -> Iterator[str]:
    """Without ``with_failures``, new errors and refusals are left for the caller to report."""
    short_names = ShortNames(comparisons)
    yield from correctness_lines(comparisons, verbose=verbose, with_new_errors=with_failures)
    yield from problem_lines(comparisons, verbose=verbose, with_refusals=with_failures)
    for title, found in by_fate(comparisons):
        yield f"{title}:"
        for group in found:
            yield from group_lines(group, short_names, verbose=verbose)
    yield from fact_lines(comparisons)


def by_fate(comparisons: Sequence[Comparison]) -> Iterator[tuple[str, list[Group]]]:
    """The groups that were accepted and those that were not, each under its title."""
    changed = [each for each in comparisons if each.changes]
    fates = group_by(changed, lambda each: each.status == "updated")
    for title, is_accepted in (("accepted changes", True), ("changes", False)):
        if found := groups(fates.get(is_accepted, ())):
            number = len({entry.name for group in found for entry in group.entries})
            order = ", the riskiest first" if len(found) > 1 else ""
            yield f"{title} in {count(number, 'artifact')}{order}", found


def problem_lines(
    comparisons: Sequence[Comparison], *, verbose: bool, with_refusals: bool = True
) -> Iterator[str]:
    """Say what stands in the way of an update, or what explains a drift, each thing once."""
    short_names = ShortNames(comparisons)
    statuses = ("refused", "drifted") if with_refusals else ("drifted",)
    told = by_name(c for c in comparisons if c.problem and c.status in statuses)
    lines = [
        inert(f"{short_names.several([each.name for each in alike])}: {problem}")
        for problem, alike in group_by(told, lambda each: each.problem).items()
    ]
    for line in cut(lines, 5, verbose=verbose, noun="more problem"):
        yield tone.bad(line)


def fact_lines(comparisons: Sequence[Comparison]) -> Iterator[str]:
    """Yield how facts moved: for each artifact if they are few, and then for the whole build."""
    moved = by_name(each for each in comparisons if each.difference.moves and each.after)
    by_kind = group_by(moved, lambda each: each.after[0].kind).values()
    few = [each for alike in by_kind if len(alike) <= _MOST_WITH_OWN_FACTS for each in alike]
    for each in few:
        yield from _own_fact_lines(each, "worse")
    for each in few:
        if not each.correctness.voids_gains:
            yield from _own_fact_lines(each, "better")
    told_above = {(each.name, each.name) for each in few}
    rest = [t for t in totals(comparisons) if t.is_of_gauge or t.names not in told_above]
    by_fact = group_by(rest, lambda total: (total.kind.name, total.move.fact))
    short_names = ShortNames(comparisons)
    for of_fact in by_fact.values():
        yield inert("; ".join(_total(total, short_names) for total in of_fact))


def _own_fact_lines(comparison: Comparison, effect: Effect) -> Iterator[str]:
    moves = [move for move in comparison.difference.moves if move.effect == effect]
    for part, of_part in group_by(moves, lambda move: move.part).items():
        subject = f"{comparison.name}, {part}," if part else comparison.name
        yield inert(f"{subject} got {effect}: {', '.join(map(_briefly, of_part))}")


def _briefly(move: Move) -> str:
    told = row(move._replace(part=""))
    return f"{told.fact} {told.old} -> {told.new}"


def _total(total: Total, short_names: ShortNames) -> str:
    move, gauge = total.move, total.kind.gauge
    if total.names is None:
        told = f"{total.measure} {move.fact.name}: {values(move)}"
        unpaired = count(total.unpaired, "artifact")
        return f"{told}, counting {unpaired} that one side lacks" if total.unpaired else told
    then, today = map(short_names.one, total.names)
    where = f"({today})" if then == today else f"({today}, was {then})"
    title, amount = f"{total.measure} {move.fact.name}", figure(move.new)
    if gauge and total.is_of_gauge:
        title, amount = f"{gauge.extreme} {gauge.title}", count(move.new, gauge.fact.unit)
    if move.old == move.new:
        return f"{title}: {amount} {where}, as before"
    return f"{title}: {figure(move.old)} -> {amount} {where}, {move.effect}"

"""One artifact's drift as lines for a terminal."""

from collections.abc import Iterator

from .._core.changes import Change, effect_of
from .._core.facts import RISKIEST_FIRST
from .._core.wording import excerpt, inert, listing
from .._drift.comparison import Comparison, Difference, Move
from .._drift.ranking import relative
from .correctness import correctness_lines
from .findings import cut
from .groups import INDENT, labelled
from .moves import is_quantity, move_lines, movement
from .tone import indented

_DETAIL_LINES = 4


def ranked_changes(difference: Difference) -> list[Change]:
    """Sort the changes with the riskiest first, and otherwise in their kind's order."""
    return sorted(
        difference.changes,
        key=lambda change: (change.tolerated, RISKIEST_FIRST.index(effect_of(change))),
    )


def gist(comparison: Comparison) -> str:
    """Sum up a comparison in a phrase: its problem, or its changes with an error or a fact."""
    if comparison.problem and comparison.status != "drifted":
        return comparison.problem
    difference = comparison.difference
    names = listing(list(dict.fromkeys(each.change for each in ranked_changes(difference))), 3)
    if errors := comparison.correctness.new_errors:
        rules = listing(list(dict.fromkeys(error.finding.rule for error in errors)), 3)
        return f"new error {rules}; {names}"
    moves = [move for move in difference.moves if is_quantity(move.fact, move.old, move.new)]
    if any(effect_of(each) == "suspect" for each in difference.changes):
        moves = [move for move in moves if move.effect == "worse"]  # a gain would only reassure
    if moves:
        move = max(moves, key=_how_telling)
        return f"{names}; {excerpt(move.fact.name)} {movement(move)}"
    return names


def _how_telling(move: Move) -> tuple[bool, bool, float]:
    return move.effect == "worse", move.fact.leads, relative(move)


def change_lines(difference: Difference, *, verbose: bool = False) -> Iterator[str]:
    for change in ranked_changes(difference):
        first, *details = change.message.split("\n")
        effect = effect_of(change)
        yield labelled(effect, change.change, f": {inert(first)}", is_tolerated=change.tolerated)
        yield from (INDENT + inert(line) for line in cut(details, _DETAIL_LINES, verbose=verbose))


def drift_lines(difference: Difference, *, verbose: bool = False) -> list[str]:
    return [*move_lines(difference.moves), *change_lines(difference, verbose=verbose)]


def detail_lines(comparison: Comparison, *, verbose: bool) -> list[str]:
    """List the artifact's name and any problem, and under it the lines of its drift."""
    details = drift_lines(comparison.difference, verbose=verbose)
    title = inert(f"{comparison.name}: {comparison.problem}".rstrip())
    return [title, *map(indented, details)]


def failure_lines(comparison: Comparison, *, verbose: bool = False) -> list[str]:
    """Why a comparison with a golden failed. The first line stands on its own."""
    details = drift_lines(comparison.difference, verbose=verbose)
    if details:
        details[:0] = correctness_lines([comparison], verbose=verbose)
    if comparison.status == "missing":
        first = f"no golden at {comparison.golden}; {comparison.problem}"
    elif comparison.problem:
        first = f"{comparison.golden}: {comparison.problem}"
    else:
        first = f"drift from {comparison.golden}: {gist(comparison)}"
    return [inert(first), *map(indented, details)]

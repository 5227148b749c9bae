"""A build's changes in groups, the riskiest first. No kind or fact is known here by name."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from .._core.changes import Edit, Scale, edits_of
from .._core.facts import RISKIEST_FIRST, Effect, is_number
from .._core.groups import group_by
from .._core.wording import natural
from .comparison import Comparison, Move, by_name


class Contribution(NamedTuple):
    """One artifact's edits in a group."""

    name: str
    edits: Sequence[Edit]
    scale: Scale
    amount: int | None
    share: float
    """How large the edits are, as a fraction of what the artifact had."""


class Group(NamedTuple):
    """The edits of one change that have one effect, wherever in the build they are."""

    change: str
    effect: Effect
    is_tolerated: bool
    entries: list[Contribution]


_Key = tuple[str, Effect, bool]
"""The fields that tell one group from another."""


def groups(comparisons: Iterable[Comparison]) -> list[Group]:
    """Group the edits, and sort the groups by effect, then by harm, then the rarest first."""
    found: dict[_Key, Group] = {}
    for comparison in by_name(comparisons):
        for key, entry in _entries(comparison):
            found.setdefault(key, Group(*key, [])).entries.append(entry)
    for group in found.values():
        if group.effect == "worse":
            group.entries.sort(key=lambda entry: -entry.share)
    # One measure for each unit, so that equal amounts tie, whichever artifacts they are in.
    wholes: dict[str, float] = {}
    for scale in {entry.scale for group in found.values() for entry in group.entries}:
        wholes[scale.unit] = max(wholes.get(scale.unit, 1), scale.whole)

    def harm(entry: Contribution) -> float:
        return entry.share if entry.amount is None else abs(entry.amount) / wholes[entry.scale.unit]

    def rank(group: Group) -> tuple[bool, int, float, int, str]:
        most = max(map(harm, group.entries)) if group.effect == "worse" else 0
        effect = RISKIEST_FIRST.index(group.effect)
        return group.is_tolerated, effect, -most, len(group.entries), group.change

    return sorted(found.values(), key=rank)


def riskiest_first(comparisons: Sequence[Comparison]) -> list[Comparison]:
    """Sort those with new errors first, then those that failed, each by its riskiest group."""
    places: dict[str, int] = {}
    for entry in (entry for group in groups(comparisons) for entry in group.entries):
        places.setdefault(entry.name, len(places))

    def rank(comparison: Comparison) -> tuple[bool, bool, int, Sequence[tuple[int, str]]]:
        is_sound = not comparison.correctness.new_errors
        name = comparison.name
        return is_sound, not comparison.has_failed, places.get(name, -1), natural(name)

    return sorted(comparisons, key=rank)


def relative(move: Move) -> float:
    """How far a fact moved, as a part of its old value."""
    if is_number(move.old) and is_number(move.new):
        return abs(move.new - move.old) / (abs(move.old) or 1)
    return 0


def _entries(comparison: Comparison) -> Iterator[tuple[_Key, Contribution]]:
    difference = comparison.difference
    # A file that cannot be read is both an error and a change, and is told once.
    told = {error.finding.rule for error in comparison.correctness.new_errors}
    edits = [
        (change, edit)
        for change in comparison.changes
        if change.change not in told
        for edit in edits_of(change)
    ]
    alike = group_by(edits, lambda p: (p[0].change, p[1].effect, p[0].tolerated))
    for key, pairs in alike.items():
        scale = pairs[0][0].scale
        amounts = [edit.amount for _, edit in pairs if edit.amount is not None]
        if amount := sum(amounts) if amounts and scale.unit else None:
            share = abs(amount) / (scale.whole or 1)
        else:
            worse = [move for move in difference.moves if move.effect == "worse"]
            share = max(map(relative, worse), default=0)
        yield key, Contribution(comparison.name, [edit for _, edit in pairs], scale, amount, share)

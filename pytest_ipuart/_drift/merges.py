"""Goldens that two branches both changed: the two sides, and what neither of them had."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

from .._core.changes import UNKNOWN_CHANGE, Change, Edit, edits_of, grouped, single
from .._core.wording import count
from .._store import git
from .changes import FACTS_ALONE
from .comparison import Comparison, Difference

_MARKER = re.compile(rb"^(<|\||=|>)\1{6}.*\n?", re.MULTILINE)
_SIDES_AFTER_MARKER = {b"<": ["ours"], b"|": [], b"=": ["theirs"], b">": ["ours", "theirs"]}
_LOST = "this undoes what one side of the merge did"
_MAY_BE_LOST = "git has no base for the merge, so this may undo what one side did"
_ADVICE = "the golden holds git merge markers; `ipuart accept` or --snapshot-update resolves them"


def compare_with_both(
    golden: Path, stored: bytes, against: Callable[[bytes], Comparison | None]
) -> Comparison | None:
    """Compare a build with both sides of a golden's merge conflict, if it has one.

    ``against`` compares the build with one version of the golden, or gives None if that cannot be
    read. Git's own copies come first. The text between the markers is only near them, as it has
    the other side's edits wherever those did not conflict.
    """
    if b"<<<<<<<" not in stored or not _MARKER.search(stored):
        return None
    base, ours, theirs = git.merging(golden)
    if ours is None or theirs is None:
        base, (ours, theirs) = None, _between_markers(stored)
    sides = list(filter(None, map(against, (ours, theirs))))
    return _combined(sides, against(base) if base else None) if sides else None


def _between_markers(stored: bytes) -> list[bytes]:
    start, *rest = _MARKER.split(stored)
    found = {"ours": [start], "theirs": [start]}
    for marker, lines in zip(rest[::2], rest[1::2], strict=True):
        for side in _SIDES_AFTER_MARKER[marker]:
            found[side].append(lines)
    return [b"".join(side) for side in found.values()]


def _combined(sides: Sequence[Comparison], base: Comparison | None) -> Comparison:
    """Combine the comparisons with each readable side into one that shows only what is new.

    Against one side, the build shows the other side's edits, and anything new. So what is new
    shows against both. An edit is kept if the other comparison touches any of its subjects too,
    which can keep too much, and never too little. What shows against one side and not against the
    merge base is an edit of that side which the build has lost, and is kept as well. With no base,
    an edit is taken for lost if it is suspect, or if the build is just what the other side had.
    """
    ours, theirs = sides[0], sides[-1]
    mine, yours = _of_records(ours), _of_records(theirs)
    changes = _only(mine, _meets(yours))
    named = {change.change for change in changes}
    changes += [change for change in _only(yours, _meets(mine)) if change.change not in named]
    for one, other in ((mine, yours), (yours, mine)) if len(sides) == 2 else ():
        if base:
            changes += _lost(one, [*other, *_of_records(base)], _LOST)
        else:
            doubtful = _only(one, lambda edit: edit.effect == "suspect") if other else one
            changes += _lost(doubtful, other, _MAY_BE_LOST)
    moved = {(move.fact, move.part) for move in theirs.difference.moves}
    difference = Difference(
        facts={
            f: both for f, both in ours.difference.facts.items() if f in theirs.difference.facts
        },
        changes=(*changes, _merge_note(len(sides), changes, has_base=bool(base))),
        moves=tuple(move for move in ours.difference.moves if (move.fact, move.part) in moved),
    )
    refusals = [each.problem for each in sides if each.status == "refused"]
    merged = ours._replace(status="drifted", difference=difference, problem=_ADVICE)
    return merged._replace(status="refused", problem=refusals[0]) if refusals else merged


def _of_records(comparison: Comparison) -> list[Change]:
    """Leave out a change of facts alone: git often merges the records, and not the facts."""
    return [each for each in comparison.difference.changes if each.message != FACTS_ALONE]


def _meets(others: Sequence[Change]) -> Callable[[Edit], bool]:
    """Make a test of whether an edit may concern the same thing as any of these changes."""
    edits = [edit for change in others for edit in edits_of(change)]
    touched = {subject for edit in edits for subject in edit.subjects}
    if not all(edit.subjects for edit in edits):
        return lambda edit: True
    return lambda edit: bool(edits) and not (edit.subjects and touched.isdisjoint(edit.subjects))


def _only(changes: Sequence[Change], is_kept: Callable[[Edit], bool]) -> list[Change]:
    kept = []
    for change in changes:
        edits = list(filter(is_kept, edits_of(change)))
        if len(edits) == len(edits_of(change)):
            kept.append(change)
        elif edits:
            kept.append(_with_edits(change, edits))
    return kept


def _lost(changes: Sequence[Change], others: Sequence[Change], remark: str) -> list[Change]:
    meets = _meets(others)
    return [
        _with_edits(
            change, [edit._replace(text=f"{edit.text}; {remark}") for edit in edits_of(change)]
        )
        for change in _only(changes, lambda edit: not meets(edit))
    ]


def _with_edits(change: Change, edits: Sequence[Edit]) -> Change:
    (told,) = grouped(change.change, count(len(edits), "change"), edits)
    return change._replace(message=told.message, edits=told.edits)


def _merge_note(readable: int, news: Sequence[Change], *, has_base: bool) -> Change:
    if readable == 1:
        text = "a merge conflict, compared with one side only, as the other cannot be read"
    elif any(change.change == UNKNOWN_CHANGE for change in news):
        text = "a merge conflict; a brief golden cannot tell whose changes the build has"
    elif news:
        text = "a merge conflict; changes that either side had are not shown"
    else:
        text = "a merge conflict; the build has nothing that neither side had"
    if readable == 2 and not has_base:
        text += "; git has no base for it, so a change that the build lost may not show"
    return single("artifact.merged", Edit(text))

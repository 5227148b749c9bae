"""Goldens that two branches both changed: the two sides, and what neither of them had."""

import re
from collections.abc import Sequence
from pathlib import Path

from .._core.changes import Change, Edit, grouped, single
from .._core.wording import count
from . import git
from .differences import FACTS_ALONE
from .outcome import Comparison, Difference

_MARKER = re.compile(rb"^(<|\||=|>)\1{6}.*\n?", re.MULTILINE)
# Whose the lines after each marker are: ours, theirs, or, as the merge base, nobody's.
_OWNERS = {b"<": (0,), b"|": (), b"=": (1,), b">": (0, 1)}
_ADVICE = "the golden holds git merge markers; `ipuart accept` or --snapshot-update resolves them"


def sides(golden: Path, stored: bytes | None) -> Sequence[bytes]:
    """Ours and theirs, or nothing if the golden holds no conflict.

    Git's own copies come first. The text between the markers is only near them, as it has the
    other side's edits wherever those did not conflict.
    """
    if not stored or b"<<<<<<<" not in stored or not _MARKER.search(stored):
        return ()
    return git.merging(golden) or _between_markers(stored)


def _between_markers(stored: bytes) -> list[bytes]:
    start, *rest = _MARKER.split(stored)
    found = [[start], [start]]
    for marker, lines in zip(rest[::2], rest[1::2], strict=True):
        for owner in _OWNERS[marker]:
            found[owner].append(lines)
    return [b"".join(side) for side in found]


def combined(comparisons: Sequence[Comparison]) -> Comparison:
    """From the comparisons with each side that can be read, one that holds what is new to both.

    Against one side, the build shows the other side's edits, and anything new. So what is new
    shows against both. An edit is kept if the other comparison touches any of its subjects too,
    which can keep too much, and never too little.
    """
    ours, theirs = comparisons[0], comparisons[-1]
    mine, yours = _of_records(ours), _of_records(theirs)
    changes = _also_in(mine, yours)
    named = {change.change for change in changes}
    changes += [c for c in _also_in(yours, mine) if c.change not in named]
    moved = {(move.fact, move.part) for move in theirs.difference.moves}
    difference = Difference(
        facts={
            f: both for f, both in ours.difference.facts.items() if f in theirs.difference.facts
        },
        changes=(*changes, _merge_note(len(comparisons), is_all_known=not changes)),
        moves=tuple(move for move in ours.difference.moves if (move.fact, move.part) in moved),
    )
    refusals = [each.problem for each in comparisons if each.status == "refused"]
    merged = ours._replace(status="drifted", difference=difference, problem=_ADVICE)
    return merged._replace(status="refused", problem=refusals[0]) if refusals else merged


def _of_records(comparison: Comparison) -> list[Change]:
    """Often just the facts conflict, and each side's then stand above the merged records."""
    return [each for each in comparison.difference.changes if each.message != FACTS_ALONE]


def _also_in(changes: Sequence[Change], others: Sequence[Change]) -> list[Change]:
    if not others:
        return []
    edits = [edit for change in others for edit in change.edits or [Edit(change.message)]]
    if not all(edit.subjects for edit in edits):
        return list(changes)
    touched = {subject for edit in edits for subject in edit.subjects}
    kept = []
    for change in changes:
        shared = [e for e in change.edits if not e.subjects or not touched.isdisjoint(e.subjects)]
        if len(shared) == len(change.edits):
            kept.append(change)
        else:
            headline = f"{count(len(shared), 'change')} that neither side had"
            kept += [
                change._replace(message=fewer.message, edits=fewer.edits)
                for fewer in grouped(change.change, headline, shared)
            ]
    return kept


def _merge_note(readable: int, *, is_all_known: bool) -> Change:
    if readable == 1:
        text = "a merge conflict, compared with one side only, as the other cannot be read"
    elif is_all_known:
        text = "a merge conflict; the build has nothing that neither side had"
    else:
        text = "a merge conflict; the other changes are those that neither side had"
    return single("artifact.merged", Edit(text))

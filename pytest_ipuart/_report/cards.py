"""What the page tells of one artifact: a line for lists and the search, and its card."""

import json
from collections import Counter
from collections.abc import Iterator
from typing import Any, get_args

from .._core.changes import Change, Edit, effect_of
from .._core.facts import RISKIEST_FIRST
from .._core.figures import packed, shortened
from .._core.findings import Finding, Severity
from .._core.groups import group_by
from .._core.secrecy import masked
from .._drift.comparison import Comparison
from .._render import moves
from .._render.drift import ranked_changes
from .._render.findings import cure
from .rows import Row

_MOST_ITEMS, _MOST_LINES = 50, 100
_LINES_BESIDE_A_MAP = 4
_LONGEST_PLAIN, _LONGEST_PLAIN_IF_PROMINENT = 300, 5000


def entry(row: Row, *, is_prominent: bool) -> dict[str, Any]:
    """Make an artifact's entry in the page's data. Most cards are packed, as a chip has many."""
    checked, comparison = row.checked, row.comparison
    changes = comparison.changes if comparison else ()
    card = _card(row)
    longest = _LONGEST_PLAIN_IF_PROMINENT if is_prominent else _LONGEST_PLAIN
    return {
        "name": checked.name,
        "unit": row.unit,
        "kind": checked.kind,
        "status": row.status,
        "goldenStatus": row.golden_status,
        "effect": row.effect,
        "tally": {
            severity: Counter(each.rule for each in checked.findings if each.severity == severity)
            for severity in get_args(Severity)
        },
        "changes": list(dict.fromkeys(change.change for change in changes)),
        "content": card if len(json.dumps(card)) <= longest else packed(card),
        "figures": json.loads(checked.figures or "[]", parse_constant=str),
    }


def lines(message: str, where: str, most: int = _MOST_LINES) -> list[str]:
    parts = masked(message).split("\n")
    more = [f"... {len(parts) - most:,} more lines ({where})"] if len(parts) > most + 1 else []
    return [*map(shortened, parts[:most] if more else parts), *more]


def _card(row: Row) -> dict[str, Any]:
    checked, comparison = row.checked, row.comparison
    card: dict[str, Any] = {
        "path": checked.path,
        "facts": moves.stated_facts(checked.kind, checked.facts),
        "findings": list(map(_finding, checked.findings[:_MOST_ITEMS])),
        "omitted": len(checked.findings[_MOST_ITEMS:]),
    }
    if checked.kind and not row.was_checked:
        card["leftOut"] = "This run compared the file, and did not check it."
    elif checked.kind and not comparison:
        card["leftOut"] = "This run did not compare the file."
    if comparison and comparison.status != "same":
        card["omitted"] += len(comparison.difference.changes[_MOST_ITEMS:])
        card["golden"] = _comparison(comparison)
    return card


def _finding(finding: Finding) -> dict[str, Any]:
    return {
        "severity": finding.severity,
        "rule": finding.rule,
        "ordinal": finding.ordinal,
        "where": finding.where,
        "line": finding.line,
        "lines": lines(finding.message, "ipuart check -v shows all"),
        "cure": cure(finding),
    }


def _comparison(comparison: Comparison) -> dict[str, Any]:
    difference = comparison.difference
    changes = ranked_changes(difference)
    voids_gains = comparison.correctness.voids_gains
    facts = [
        move._replace(is_comparable=False) if voids_gains and move.effect == "better" else move
        for move in difference.moves
    ]
    return {
        "status": comparison.status,
        "problem": comparison.problem,
        "facts": list(map(moves.row, facts)),
        "changes": [_change(change) for change in changes[:_MOST_ITEMS]],
        "spots": [spots for change in changes for spots in _spots(change)],
    }


def _change(change: Change) -> dict[str, Any]:
    effect = effect_of(change)
    # A change has the effect of its riskiest edit, so each of the others says its own.
    notes = {edit.text: f" ({edit.effect})" for edit in change.edits if edit.effect != effect}
    message = "\n".join(line + notes.get(line, "") for line in change.message.split("\n"))
    if effect != "suspect" and change.edits and all(map(_is_on_the_map, change.edits)):
        told = lines(message, "the map lists all", _LINES_BESIDE_A_MAP)
    else:
        told = lines(message, "ipuart diff -v shows all")
    return {"change": change.change, "effect": effect, "tolerated": change.tolerated, "lines": told}


def _is_on_the_map(edit: Edit) -> bool:
    """Whether the artifact has one map, whose list says all that the edit's text does."""
    return any(spot.old_boxes and not (spot.space or spot.label) for spot in edit.spots)


def _spots(change: Change) -> Iterator[dict[str, Any]]:
    by_effect = group_by(change.edits, lambda edit: edit.effect)
    for effect in sorted(by_effect, key=RISKIEST_FIRST.index):
        if spots := [spot for edit in by_effect[effect] for spot in edit.spots]:
            yield {"change": change.change, "effect": effect, "spots": spots}

"""Results as JSON. Programs read these keys, so they are only ever added to."""

from collections.abc import Sequence
from typing import Any

from .._core.changes import effect_of
from .._core.findings import Finding
from .._drift.comparison import Comparison, Error, Move
from .._drift.ranking import groups
from .._drift.totals import totals
from .._run.outcome import Outcome
from .groups import ShortNames, message_lines


def finding_data(finding: Finding) -> dict[str, Any]:
    data = {key: getattr(finding, key) for key in ("rule", "severity", "message", "where", "line")}
    return data | {"known": True} if finding.is_known else data


def check_data(outcome: Outcome) -> dict[str, Any]:
    artifacts = [
        {
            "path": c.path,
            "kind": c.kind,
            "facts": c.facts,
            "findings": list(map(finding_data, c.findings)),
        }
        for c in outcome.judged
    ]
    data = {"artifacts": artifacts, "passed_over": outcome.skipped, "notes": outcome.notes}
    fixed = [
        {"name": each.artifact, "rule": each.rule} | ({"in_part": True} if each.is_smaller else {})
        for each in outcome.fixed
    ]
    return data | {"mended": fixed} if fixed else data


def diff_data(comparisons: Sequence[Comparison]) -> dict[str, Any]:
    short_names = ShortNames(comparisons)
    return {
        "drift": any(comparison.has_failed for comparison in comparisons),
        "new_errors": [_error(c, e) for c in comparisons for e in c.correctness.new_errors],
        "fixed_errors": [_error(c, e) for c in comparisons for e in c.correctness.fixed_errors],
        "groups": [
            {
                "change": group.change,
                "effect": group.effect,
                "tolerated": group.is_tolerated,
                "message": "\n".join(message_lines(group, short_names)),
                "artifacts": [entry.name for entry in group.entries],
            }
            for group in groups(comparisons)
        ],
        "totals": [
            {"kind": total.kind.name, "measure": total.measure, **_move(total.move)}
            for total in totals(comparisons)
        ],
        "artifacts": [_artifact(comparison) for comparison in comparisons if comparison.changes],
    }


def _artifact(comparison: Comparison) -> dict[str, Any]:
    difference = comparison.difference
    return {
        "name": comparison.name,
        "facts": difference.facts,
        "moves": [{"part": move.part or None, **_move(move)} for move in difference.moves],
        "changes": [
            {"change": c.change, "message": c.message, "tolerated": c.tolerated}
            | {"effect": effect_of(c)}
            for c in difference.changes
        ],
        "problem": comparison.problem or None,
        "proved": comparison.correctness.is_proved,
    }


def _move(move: Move) -> dict[str, Any]:
    return {"fact": move.fact.name, "old": move.old, "new": move.new, "effect": move.effect}


def _error(comparison: Comparison, error: Error) -> dict[str, Any]:
    return {"name": comparison.name, "rule": error.finding.rule, "message": error.finding.message}

"""Results as JSON. Programs read these keys, so they are only ever added to."""

from collections.abc import Sequence
from typing import Any

from .._core.findings import Finding
from .._engine.outcome import Comparison, Outcome


def finding_data(finding: Finding) -> dict[str, Any]:
    return {key: getattr(finding, key) for key in ("rule", "severity", "message", "where", "line")}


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
    return {"artifacts": artifacts, "passed_over": outcome.passed_over, "notes": outcome.notes}


def diff_data(comparisons: Sequence[Comparison]) -> dict[str, Any]:
    artifacts = [
        {
            "name": comparison.name,
            "facts": comparison.difference.facts,
            "changes": [
                {"change": c.change, "message": c.message, "tolerated": c.tolerated}
                for c in comparison.difference.changes
            ],
            "problem": comparison.problem or None,
        }
        for comparison in comparisons
    ]
    return {
        "drift": any(comparison.has_failed for comparison in comparisons),
        "artifacts": artifacts,
    }

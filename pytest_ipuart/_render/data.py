"""Results as JSON. Programs read these keys, so they are only ever added to."""

from collections.abc import Sequence
from typing import Any

from .._core.findings import Finding
from .._pipeline.results import Results
from .._pipeline.review import Review


def finding_data(finding: Finding) -> dict[str, Any]:
    return {key: getattr(finding, key) for key in ("rule", "severity", "message", "where", "line")}


def check_data(results: Results) -> dict[str, Any]:
    artifacts = [
        {
            "path": c.path,
            "kind": c.kind,
            "facts": c.facts,
            "findings": list(map(finding_data, c.findings)),
        }
        for c in (*results.checked, *results.unattached)
    ]
    return {"artifacts": artifacts, "passed_over": results.passed_over, "notes": results.notes}


def diff_data(reviews: Sequence[Review]) -> dict[str, Any]:
    artifacts = [
        {
            "name": review.name,
            "facts": review.difference.facts,
            "changes": [
                {"change": c.change, "message": c.message, "tolerated": c.tolerated}
                for c in review.difference.changes
            ],
        }
        for review in reviews
    ]
    return {"drift": any(review.difference.is_drift for review in reviews), "artifacts": artifacts}

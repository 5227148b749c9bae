"""What the report shows, as data, within a budget that keeps a whole chip small."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import orjson

from .. import _kinds
from .._core.figures import Figure
from .._core.findings import Finding, InputError
from .._core.form import Form
from .._core.text import decode
from .._core.wording import inert
from .._pipeline import golden
from .._pipeline.build import Build, load_artifact
from .._pipeline.judging import Checked
from .._pipeline.patterns import identity
from .._pipeline.project import Entry, shown
from .._pipeline.results import Results
from .._pipeline.review import Review
from .._render.drift import fact_rows, gist, stated_facts, weight
from .._render.findings import cure

_FIGURE_BYTES = 3_500_000
_MOST_DRAWN = 250
_TOLD_IN_FULL = 60


class _Row(NamedTuple):
    checked: Checked
    review: Review | None

    @property
    def status(self) -> str:
        if self.checked.errors:
            return "error"
        if self.review and self.review.has_failed:
            return "drift"
        has_changes = self.review and self.review.difference.changes
        return "warning" if self.checked.findings else "changed" if has_changes else "ok"

    @property
    def headroom(self) -> float:
        headroom = self.checked.facts.get("headroom_bytes")
        return float("inf") if headroom is None else float(headroom)


def content(results: Results, build: Build) -> dict[str, Any]:
    rows = _worst_first(results)
    drawn = _draw(rows, build)
    rules = {finding.rule for row in rows for finding in row.checked.findings}
    return {
        "folder": inert(shown(build.folder)),
        "checked": len(results.checked),
        "unchecked": len(build.kinds) - len(results.checked),
        "compared": len(results.reviews),
        "passedOver": results.passed_over,
        "notes": list(map(inert, results.notes[:20])),
        "cures": {rule: cure(rule) for rule in sorted(rules)},
        "artifacts": [
            _describe(row, is_full=position < _TOLD_IN_FULL)
            | {"figures": drawn.get(row.checked.name)}
            for position, row in enumerate(rows)
        ],
    }


def _worst_first(results: Results) -> list[_Row]:
    reviews = {review.name: review for review in results.reviews}
    checked = sorted([*results.checked, *results.unattached], key=lambda each: each.name)
    # Files that share a golden share its review, which the first of them shows.
    rows = [_Row(each, reviews.pop(identity(each.name), None)) for each in checked]
    rows += [_Row(Checked(name, name, None, {}, ()), reviews[name]) for name in sorted(reviews)]

    def badness(row: _Row) -> tuple[Any, ...]:
        order = ("ok", "changed", "warning", "drift", "error").index(row.status)
        return order, len(row.checked.errors), weight(row.review.difference) if row.review else ()

    return sorted(rows, key=badness, reverse=True)


def _describe(row: _Row, *, is_full: bool) -> dict[str, Any]:
    checked, review = row
    most, lines = (12, 16) if is_full else (2, 1)

    def text(message: str) -> list[str]:
        parts = message.split("\n")
        more = [f"... {len(parts) - lines:,} more lines"] * (len(parts) > lines)
        return [inert(part[:500]) for part in parts[:lines]] + more

    def finding(each: Finding) -> list[Any]:
        return [each.severity, each.rule, inert(each.where), each.line, text(each.message)]

    described: dict[str, Any] = {
        "name": inert(checked.name),
        "path": inert(checked.path),
        "kind": checked.kind,
        "status": row.status,
        "facts": stated_facts(checked.facts),
        "findings": list(map(finding, checked.findings[:most])),
        "omitted": len(checked.findings[most:]),
    }
    if checked.facts.get("tile") is not None and checked.facts.get("headroom_bytes") is not None:
        described["tile"] = [checked.facts["tile"], checked.facts["headroom_bytes"]]
    if review and review.status != "same":
        changes = review.difference.changes
        described["omitted"] += len(changes[most * 2 :])
        described["golden"] = {
            "status": review.status,
            "gist": inert(review.problem or gist(review.difference)),
            "facts": list(fact_rows(review.difference.facts)),
            "changes": [[c.change, c.tolerated, text(c.message)] for c in changes[: most * 2]],
        }
    return described


def _draw(rows: Sequence[_Row], build: Build) -> dict[str, list[Figure]]:
    """Figures for as many as fit: the failing, then all but tiles, and the tightest tiles."""
    entries = {entry.name: entry for entry in build.kinds}
    tiles = [row for row in rows if row.checked.facts.get("tile") is not None]
    others = [row for row in rows if row.checked.facts.get("tile") is None]
    tightest = sorted(tiles, key=lambda row: row.headroom)
    failing = [row for row in rows if row.status in ("error", "drift")]
    drawn: dict[str, list[Figure]] = {}
    spent = 0
    for row in [*failing[:20], *others[:40], *tightest[:20], *failing, *others, *tightest]:
        if len(drawn) >= _MOST_DRAWN or spent > _FIGURE_BYTES:
            break
        if (name := row.checked.name) in entries and name not in drawn:
            drawn[name] = _figures(entries[name], row, build)
            spent += len(orjson.dumps(drawn[name]))
    return drawn


def _figures(entry: Entry, row: _Row, build: Build) -> list[Figure]:
    artifact, kind = (
        load_artifact(entry, build.project).artifact,
        _kinds.kind_named(row.checked.kind),
    )
    if artifact is None or kind is None or kind.figures is None or artifact.kind != kind.name:
        return []
    return [
        _inert(each)
        for each in kind.figures(artifact, row.checked.findings, _golden_form(entry, row, build))
    ]


def _golden_form(entry: Entry, row: _Row, build: Build) -> Form | None:
    if row.review is None or row.review.status not in ("same", "tolerated", "drifted"):
        return None
    try:
        stored = golden.read(golden.path_for(build.project.golden, entry.name))
        members = golden.parse(decode(stored)) if stored else []
    except (OSError, InputError):
        return None
    is_comparable = (
        len(members) == 1 and not members[0].digest and members[0].kind == row.checked.kind
    )
    return members[0].form if is_comparable else None


def _inert(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _inert(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [item if type(item) is int else _inert(item) for item in value]
    return inert(value[:500]) if isinstance(value, str) else value

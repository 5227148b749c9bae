"""What the report shows, as data, within a budget that keeps a whole chip small."""

import json
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from .._core.findings import Finding
from .._core.wording import inert
from .._engine import names
from .._engine.outcome import Checked, Comparison, Outcome
from .._engine.ranking import riskiest_first
from .._render import moves
from .._render.baseline import baseline_lines
from .._render.drift import gist, ranked_changes
from .._render.findings import cure
from .._render.gauges import Ranking, rankings

_FIGURE_BYTES = 3_500_000
_MOST_DRAWN = 250
_TOLD_IN_FULL = 60


class _Row(NamedTuple):
    checked: Checked
    comparison: Comparison | None

    @property
    def status(self) -> str:
        if self.checked.errors:
            return "error"
        if self.comparison and self.comparison.has_failed:
            return "drift"
        has_changes = self.comparison and self.comparison.difference.changes
        return "warning" if self.checked.findings else "changed" if has_changes else "ok"


def content(outcome: Outcome, folder: str) -> dict[str, Any]:
    rows, grids = _worst_first(outcome), list(_grids(outcome))
    drawn = _within_budget(rows, grids)
    position = {row.checked.name: number for number, row in enumerate(rows)}
    cures = sorted({cure(finding) for row in rows for finding in row.checked.findings})
    return {
        "folder": inert(folder),
        "checked": len(outcome.checked),
        "unchecked": outcome.unchecked,
        "compared": len(outcome.comparisons),
        "passedOver": outcome.passed_over,
        "notes": list(map(inert, [*baseline_lines(outcome, verbose=False), *outcome.notes[:20]])),
        "cures": list(map(inert, cures)),
        "artifacts": [
            _describe(row, cures, is_full=number < _TOLD_IN_FULL)
            | {"figures": drawn.get(row.checked.name)}
            for number, row in enumerate(rows)
        ],
        "grids": [
            {
                "title": gauge.grid_title,
                "noun": gauge.cell.name,
                "measure": gauge.title,
                "unit": gauge.fact.unit,
                "extreme": gauge.extreme,
                "cells": [[position[each.checked.name], each.cell, each.value] for each in cells],
            }
            for gauge, cells in grids
        ],
    }


def _worst_first(outcome: Outcome) -> list[_Row]:
    left = {comparison.name: comparison for comparison in outcome.comparisons}
    checked = sorted(outcome.judged, key=lambda each: each.name)
    # Files that share a golden share its comparison, which the first of them shows.
    rows = [_Row(each, left.pop(names.lasting(each.name), None)) for each in checked]
    rows += [_Row(Checked(name, name), left[name]) for name in sorted(left)]

    risk = {each.name: -place for place, each in enumerate(riskiest_first(outcome.comparisons))}

    def badness(row: _Row) -> tuple[Any, ...]:
        order = ("ok", "changed", "warning", "drift", "error").index(row.status)
        drift = [risk[row.comparison.name]] if row.comparison and row.comparison.changes else []
        return order, len(row.checked.errors), drift

    return sorted(rows, key=badness, reverse=True)


def _grids(outcome: Outcome) -> Iterator[Ranking]:
    """Of each ranking, the artifacts that have a place in a grid."""
    for gauge, readings in rankings(outcome):
        if cells := [reading for reading in readings if reading.cell is not None]:
            yield Ranking(gauge, cells)


def _describe(row: _Row, cures: list[str], *, is_full: bool) -> dict[str, Any]:
    checked, comparison = row
    most, lines = (12, 16) if is_full else (2, 1)

    def text(message: str) -> list[str]:
        parts = message.split("\n")
        more = [f"... {len(parts) - lines:,} more lines"] if len(parts) > lines else []
        return [inert(part[:500]) for part in parts[:lines]] + more

    def finding(each: Finding) -> list[Any]:
        advice = cures.index(cure(each))
        return [each.severity, each.rule, inert(each.where), each.line, text(each.message), advice]

    described: dict[str, Any] = {
        "name": inert(checked.name),
        "path": inert(checked.path),
        "kind": checked.kind,
        "status": row.status,
        "facts": moves.stated_facts(checked.facts),
        "findings": list(map(finding, checked.findings[:most])),
        "omitted": len(checked.findings[most:]),
    }
    if comparison and comparison.status != "same":
        changes = ranked_changes(comparison.difference)
        described["omitted"] += len(changes[most * 2 :])
        described["golden"] = {
            "status": comparison.status,
            "gist": inert(gist(comparison)),
            "facts": list(map(moves.row, comparison.difference.moves)),
            "changes": [[c.change, c.tolerated, text(c.message)] for c in changes[: most * 2]],
        }
    return described


def _within_budget(rows: Sequence[_Row], grids: Sequence[Ranking]) -> dict[str, Any]:
    """Figures for as many as fit: the failing, those in no grid, and the worst of each grid."""
    failing = [row.checked for row in rows if row.status in ("error", "drift")]
    in_grids = [reading.checked for grid in grids for reading in grid.readings]
    gridded = {checked.name for checked in in_grids}
    others = [row.checked for row in rows if row.checked.name not in gridded]
    drawn: dict[str, Any] = {}
    spent = 0
    for checked in [*failing[:20], *others[:40], *in_grids[:20], *failing, *others, *in_grids]:
        if len(drawn) >= _MOST_DRAWN or spent > _FIGURE_BYTES:
            break
        if checked.kind and checked.name not in drawn:
            figures = checked.figures or "[]"
            drawn[checked.name] = _inert(json.loads(figures))
            spent += len(figures)
    return drawn


def _inert(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _inert(item) for key, item in value.items()}
    if isinstance(value, list):
        return [item if type(item) is int else _inert(item) for item in value]
    return inert(value[:500]) if isinstance(value, str) else value

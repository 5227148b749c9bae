"""One row for each file of a run, with its own share of the comparisons, the worst first."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, get_args

from .._core.changes import effect_of
from .._core.facts import RISKIEST_FIRST, Effect
from .._core.groups import group_by
from .._core.wording import natural
from .._drift.comparison import Comparison, Difference
from .._drift.ranking import riskiest_first
from .._policy.verdict import Checked
from .._project import names
from .._run.outcome import Outcome

Status = Literal[
    "error", "failed", "drift", "unusable", "orphan", "missing", "warning", "changed", "unchecked",
    "ok",
]  # fmt: skip
"""The statuses that a row can have, with the worst first."""


@dataclass(frozen=True, eq=False)
class Row:
    checked: Checked
    comparison: Comparison | None = None
    was_checked: bool = True
    """False if the run only compared the file, and did not check its rules."""
    fails_a_test: bool = False

    @property
    def unit(self) -> str:
        return names.lasting(self.checked.name)

    @property
    def is_unreadable(self) -> bool:
        return bool(self.checked.errors) and not self.checked.facts

    @cached_property
    def golden_status(self) -> Status | None:
        """What is wrong between the file and its golden, apart from the file's own errors."""
        comparison = self.comparison
        if comparison is None or not comparison.has_failed:
            return None
        if comparison.status == "missing" or comparison.status == "orphan":
            return comparison.status
        # Between two builds, a side that cannot be read is a change too, and nothing is measured.
        if comparison.is_drift and (comparison.before or comparison.after):
            return "drift"
        return None if self.is_unreadable else "unusable"

    @cached_property
    def status(self) -> Status:
        if self.checked.errors or self.fails_a_test:
            return "error" if self.checked.errors else "failed"
        if self.golden_status:
            return self.golden_status
        if self.checked.findings or (self.comparison and self.comparison.status == "unused"):
            return "warning"
        if self.comparison and (self.comparison.changes or self.comparison.was_accepted):
            return "changed"
        return "ok" if self.was_checked else "unchecked"

    @cached_property
    def effect(self) -> Effect | None:
        """The effect of the row's riskiest change that is not tolerated, if it has one."""
        difference = self.comparison.difference if self.comparison else Difference()
        effects = [effect_of(c) for c in difference.changes if not c.tolerated]
        return min(effects, key=RISKIEST_FIRST.index, default=None)


def worst_first(outcome: Outcome, failing_tests: Container[str]) -> list[Row]:
    files = [Row(checked) for checked in outcome.judged]
    checked_names = {row.checked.name for row in files}
    files += [
        Row(each, was_checked=False)
        for each in outcome.compared_only
        if each.name not in checked_names
    ]
    by_unit = group_by(files, lambda row: row.unit)
    rows = [row for c in outcome.comparisons for row in _shared_out(c, by_unit.pop(c.name, []))]
    rows += [row for uncompared in by_unit.values() for row in uncompared]
    rows = [replace(row, fails_a_test=row.checked.name in failing_tests) for row in rows]
    risk = {each.name: place for place, each in enumerate(riskiest_first(outcome.comparisons))}

    def rank(row: Row) -> tuple[int, int, int, Sequence[tuple[int, str]]]:
        has_changes = row.comparison and row.comparison.changes
        place = risk[row.unit] if has_changes and row.unit in risk else len(risk)
        name = natural(row.checked.name)
        return get_args(Status).index(row.status), -len(row.checked.errors), place, name

    return sorted(rows, key=rank)


def _shared_out(comparison: Comparison, files: Sequence[Row]) -> Iterator[Row]:
    """Share a unit's comparison among its files. What belongs to none gets a row of its own."""
    by_file, of_unit = comparison.difference.by_file, Checked(comparison.name, comparison.name)
    if not by_file and len(files) == 1:
        yield _with(files[0], comparison)
    elif any(row.is_unreadable for row in files):
        yield from (_with(row, comparison if row.is_unreadable else None) for row in files)
    elif not by_file:
        is_of_each = not comparison.difference.changes and comparison.status != "refused"
        yield from (_with(row, comparison if is_of_each else None) for row in files)
        if not (is_of_each and files):
            yield Row(of_unit, comparison)
    else:
        yield from (_with(row, _share(comparison, row.checked.name)) for row in files)
        for name in by_file.keys() - {row.checked.name for row in files}:
            yield Row(Checked(name, name) if name else of_unit, _share(comparison, name))


def _share(comparison: Comparison, file: str) -> Comparison:
    difference = comparison.difference.by_file.get(file)
    if difference is None or not difference.changes:
        return Comparison(comparison.name, "same", before=comparison.before, after=comparison.after)
    is_tolerated = comparison.has_failed and not difference.is_drift
    status = "tolerated" if is_tolerated else comparison.status
    return comparison._replace(status=status, difference=difference)


def _with(row: Row, comparison: Comparison | None) -> Row:
    """Give a row its comparison. An unchecked file keeps only the errors that are new."""
    checked = row.checked
    if not row.was_checked:
        came = comparison.correctness.new_errors if comparison else ()
        own = tuple(error.finding for error in came if error.path == checked.path)
        checked = checked._replace(findings=own)
    return Row(checked, comparison, row.was_checked)

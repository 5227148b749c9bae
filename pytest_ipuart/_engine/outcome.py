"""What a run found. Text, JSON, Markdown, the report and pytest's items all show these."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from .._core.facts import NO_FACTS, Facts
from .._core.findings import Finding
from .._core.form import Change

Status = Literal[
    "same", "tolerated", "drifted", "missing", "orphan", "refused", "created", "updated", "pruned"
]


class Checked(NamedTuple):
    """One file, judged under the settings."""

    name: str
    path: str
    """As the user would type it."""
    kind: str | None = None
    facts: Facts = NO_FACTS
    findings: tuple[Finding, ...] = ()
    waivers: frozenset[int] = frozenset()
    """The positions, in the settings, of those that it used."""
    figures: str | None = None
    """As JSON, if a report was asked for."""

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "error"]


class Difference(NamedTuple):
    facts: Mapping[str, tuple[Any, Any]] = {}
    changes: tuple[Change, ...] = ()

    @property
    def is_drift(self) -> bool:
        return not all(change.tolerated for change in self.changes)


class Comparison(NamedTuple):
    """One unit, held to its golden or to the same unit of another build."""

    name: str
    status: Status
    difference: Difference = Difference()
    problem: str = ""
    """What is wrong, where the difference does not say it."""
    golden: str = ""
    """Its path, as the user would type it."""

    @property
    def has_failed(self) -> bool:
        return self.status in ("drifted", "missing", "orphan", "refused")


@dataclass
class Outcome:
    checked: list[Checked] = field(default_factory=list)
    comparisons: list[Comparison] = field(default_factory=list)
    unattached: list[Checked] = field(default_factory=list)
    """Findings on files that are no artifacts: settings, goldens, and those passed over."""
    notes: list[str] = field(default_factory=list)
    passed_over: int = 0
    """Files that are no artifacts."""
    unchecked: int = 0
    """Artifacts that this run left out."""

    @property
    def judged(self) -> list[Checked]:
        return [*self.checked, *self.unattached]

    @property
    def has_errors(self) -> bool:
        return any(checked.errors for checked in self.judged)

    @property
    def has_failed(self) -> bool:
        return self.has_errors or any(each.has_failed for each in self.comparisons)

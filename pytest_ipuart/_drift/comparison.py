"""What a run found. Text, JSON, Markdown, the report and pytest's items all show these."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from .._core.changes import Change
from .._core.facts import NO_FACTS, Effect, Fact, Facts
from .._core.findings import Finding
from .._core.wording import natural
from .._policy.baseline import Standing
from .._store.golden_format import Measured

Status = Literal[
    "same", "tolerated", "drifted", "missing", "orphan", "refused", "created", "updated", "pruned"
]


_FOR_WANT_OF_A_SIDE = {
    "missing": (Change("artifact.added", "no golden is recorded yet"),),
    "orphan": (Change("artifact.removed", "the golden has no artifact"),),
}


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
    standing: Standing | None = None
    """For an artifact."""

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "error"]


class Entry(NamedTuple):
    """One of the baseline, as far as a summary names it."""

    artifact: str
    rule: str
    is_gone: bool = False
    """Whether the artifact itself is."""


class Move(NamedTuple):
    """A fact with another value than before."""

    fact: Fact
    old: Any
    new: Any
    part: str = ""
    """Such as a compilation, if the artifact has several."""
    is_comparable: bool = True
    """It is not if either side is cut short."""

    @property
    def effect(self) -> Effect:
        return self.fact.effect(self.old, self.new) if self.is_comparable else "neutral"


class Difference(NamedTuple):
    facts: Mapping[str, tuple[Any, Any]] = {}
    """Those of the artifact as a whole that differ."""
    changes: tuple[Change, ...] = ()
    moves: tuple[Move, ...] = ()
    """The same, part by part."""
    by_file: Mapping[str, "Difference"] = {}
    """For a unit of several files, each one's share. Under "" is that of those that are gone."""

    @property
    def is_drift(self) -> bool:
        return not all(change.tolerated for change in self.changes)


class Error(NamedTuple):
    path: str
    finding: Finding


class Correctness(NamedTuple):
    """What the checks of both sides say about a difference."""

    new_errors: Sequence[Error] = ()
    fixed_errors: Sequence[Error] = ()
    old_errors: Sequence[Error] = ()
    """Those that both sides have."""
    is_proved: bool | None = None
    """None for a kind that has no proof, and for a new side that is a golden."""

    @property
    def voids_gains(self) -> bool:
        """A fact that got better means nothing in a file that is wrong."""
        return bool(self.new_errors or self.old_errors)


class Comparison(NamedTuple):
    """One unit, held to its golden or to the same unit of another build."""

    name: str
    status: Status
    difference: Difference = Difference()
    problem: str = ""
    """What is wrong, where the difference does not say it."""
    golden: str = ""
    """Its path, as the user would type it."""
    before: Sequence[Measured] = ()
    after: Sequence[Measured] = ()
    """For the build's totals, so those that are the same have them too."""
    correctness: Correctness = Correctness()

    @property
    def changes(self) -> tuple[Change, ...]:
        """Also those that need no comparison, as one side is not there."""
        return _FOR_WANT_OF_A_SIDE.get(self.status, self.difference.changes)

    @property
    def is_drift(self) -> bool:
        """Unlike a golden that is missing, left over or corrupt."""
        return self.has_failed and self.difference.is_drift

    @property
    def is_stale(self) -> bool:
        """Whether the golden needs an update, or pruning."""
        return self.status in ("drifted", "missing", "orphan")

    @property
    def has_failed(self) -> bool:
        return self.is_stale or self.status == "refused"

    @property
    def was_accepted(self) -> bool:
        return self.status in ("created", "updated", "pruned")


def by_name(comparisons: Iterable[Comparison]) -> list[Comparison]:
    return sorted(comparisons, key=lambda comparison: natural(comparison.name))


class Proposal(NamedTuple):
    """A comparison with a golden, and what an update would do about it."""

    comparison: Comparison
    golden: bytes | None = None
    """What it would write. None if there is nothing to write, or if it must not."""
    replaces: bytes | None = None
    """The golden as it was compared."""
    broken_rules: Sequence[str] = ()


@dataclass
class Outcome:
    checked: list[Checked] = field(default_factory=list)
    comparisons: list[Comparison] = field(default_factory=list)
    unattached: list[Checked] = field(default_factory=list)
    """Findings on files that are no artifacts: settings, goldens, and those passed over."""
    compared_only: list[Checked] = field(default_factory=list)
    """For the report: files that were read for a comparison, and whose check was not asked for."""
    mended: list[Entry] = field(default_factory=list)
    """What the baseline no longer needs, or not in full."""
    config: str | None = None
    """What a command needs after --config to have this run's settings."""
    notes: list[str] = field(default_factory=list)
    passed_over: int = 0
    """Files that are no artifacts."""
    unchecked: int = 0
    """Artifacts that this run left out."""
    is_whole: bool = True
    """Whether it was asked to judge all of a build."""

    @property
    def judged(self) -> list[Checked]:
        return [*self.checked, *self.unattached]

    @property
    def has_errors(self) -> bool:
        return any(checked.errors for checked in self.judged)

    @property
    def has_failed(self) -> bool:
        return self.has_errors or any(
            each.has_failed or each.correctness.new_errors for each in self.comparisons
        )

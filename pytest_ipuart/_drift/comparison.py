"""What a comparison of two sides found."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

from .._core.changes import Change
from .._core.facts import Effect, Fact
from .._core.findings import Finding
from .._core.wording import natural
from .._store.golden_format import Measured

Status = Literal[
    "same", "tolerated", "drifted", "missing", "orphan", "unused", "refused", "created", "updated",
    "pruned",
]  # fmt: skip
"""An `unused` golden is an orphan that --snapshot-warn-unused lets pass."""


_FOR_WANT_OF_A_SIDE = {
    "missing": (Change("artifact.added", "no golden is recorded yet"),),
    "orphan": (Change("artifact.removed", "the golden has no artifact", effect="suspect"),),
}


class Move(NamedTuple):
    """A fact with another value than before."""

    fact: Fact
    old: Any
    new: Any
    part: str = ""
    """Such as a compilation, if the artifact has several."""
    is_comparable: bool = True
    """It is not if either side is cut short."""
    rests: tuple[Any, Any] = (None, None)
    """What `Fact.rest` gives for the two sides."""

    @property
    def effect(self) -> Effect:
        return self.fact.effect(self.old, self.new, self.rests) if self.is_comparable else "neutral"


class Level(NamedTuple):
    """A fact's value in one place."""

    value: Any
    holder: str = ""
    """The artifact, or the part of one, that has it. A total has none."""
    rest: Any = None
    """What `Fact.rest` gives beside it."""
    is_whole: bool = True
    """It is not if what it measures is cut short."""

    def to(self, later: "Level", fact: Fact, part: str = "") -> Move:
        are_whole = self.is_whole and later.is_whole
        return Move(fact, self.value, later.value, part, are_whole, (self.rest, later.rest))


class Difference(NamedTuple):
    facts: Mapping[str, tuple[Any, Any]] = {}
    """Those of the artifact as a whole that differ."""
    changes: tuple[Change, ...] = ()
    moves: tuple[Move, ...] = ()
    """The facts that differ, part by part."""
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
    """The errors that both sides have."""
    is_proved: bool | None = None
    """Whether the new side is proved. None if its kind has no proof, or if it is a golden."""

    @property
    def voids_gains(self) -> bool:
        """Whether the new side has errors, so that a fact that got better means nothing."""
        return bool(self.new_errors or self.old_errors)


class Update(NamedTuple):
    """What accepting a comparison would do to its golden."""

    path: Path
    content: bytes | None
    """The new golden, or None to delete the old one."""
    replaces: bytes | None
    """The golden as it was compared, or None if there was none."""
    broken_rules: Sequence[str] = ()
    """The rules that the artifacts break. With any, nothing is written."""


class Comparison(NamedTuple):
    """One unit, held to its golden or to the same unit of another build."""

    name: str
    status: Status
    difference: Difference = Difference()
    problem: str = ""
    """What is wrong, where the difference does not say it."""
    golden: str = ""
    """The path of the unit's own golden, as the user would type it, if that is the old side."""
    before: Sequence[Measured] = ()
    after: Sequence[Measured] = ()
    """Both sides' facts, for the build's totals. A unit that is the same has them too."""
    correctness: Correctness = Correctness()
    update: Update | None = None

    @property
    def changes(self) -> tuple[Change, ...]:
        """The changes, among which a golden that is missing or left over counts as one."""
        return _FOR_WANT_OF_A_SIDE.get(self.status, self.difference.changes)

    @property
    def is_drift(self) -> bool:
        """Whether it fails for a change, and not for a missing, left-over or corrupt golden."""
        return self.has_failed and self.difference.is_drift

    @property
    def is_stale(self) -> bool:
        """Whether the golden needs an update, or pruning."""
        return self.status in ("drifted", "missing", "orphan")

    @property
    def has_failed(self) -> bool:
        return self.is_stale or self.status == "refused"

    @property
    def fails_the_run(self) -> bool:
        """A new error fails a run even where the comparison itself passes."""
        return self.has_failed or bool(self.correctness.new_errors)

    @property
    def was_accepted(self) -> bool:
        return self.status in ("created", "updated", "pruned")


def by_name(comparisons: Iterable[Comparison]) -> list[Comparison]:
    return sorted(comparisons, key=lambda comparison: natural(comparison.name))

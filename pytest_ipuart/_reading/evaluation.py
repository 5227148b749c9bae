"""What is asked of a file, and the plain data that comes back."""

from collections.abc import Mapping, Sequence
from enum import Flag, auto
from functools import cache
from typing import Any, Literal, NamedTuple

from .. import _formats
from .._core.facts import NO_FACTS, Facts, Part
from .._core.findings import Finding
from .._core.form import NO_LABELS, LabelledForm, Labels
from .._core.format import Options
from .._store import golden_format
from .._store.golden_format import Measured, Member


class Wanted(Flag):
    """What to work out, beyond reading the file. Each costs time, so it is done when asked for."""

    FACTS = auto()
    FINDINGS = auto()
    """With the facts."""
    FOOTPRINT = auto()
    CANONICAL = auto()
    FIGURES = auto()
    OWN_FILES = auto()
    """Read goldens and settings files too, which are otherwise passed over."""

    CHECK = FINDINGS | FOOTPRINT


class Task(NamedTuple):
    wanted: Wanted
    options: Mapping[str, Options]
    """Each kind's settings, by the kind's name."""
    expectations: Sequence[Options] = ()
    golden: bytes | None = None
    """For figures, which draw it beside the artifact."""
    needs_meaning: bool = False


class Evaluation(NamedTuple):
    kind: str | None
    role: Literal["artifact", "golden", "settings"] = "artifact"
    is_readable: bool = True
    """If it is not, the findings say why, and there is nothing else."""
    findings: tuple[Finding, ...] = ()
    """With their lines, and before any severity or waiver."""
    facts: Facts = NO_FACTS
    absent_facts: frozenset[str] = frozenset()
    """Those of its kind that no file of its format has."""
    parts: Sequence[Part] = ()
    footprint: Any = None
    canonical: bytes = b""
    """The golden that would hold this file alone."""
    why_no_canonical: tuple[Finding, ...] = ()
    labels: Labels = NO_LABELS
    measured: Sequence[Measured] = ()
    is_proved: bool | None = None
    figures: str | None = None
    meaning: str = ""
    """A digest, to which the baseline ties a fault that could hide others."""
    is_repeatable: bool = True
    """It is not if a time limit had a say in it, or the death of a process."""

    @property
    def stops_early(self) -> bool:
        """Whether it may have errors that were not looked for."""
        kind = _formats.kind_named(self.kind)
        if not self.is_readable or (kind and kind.is_cut_short(self.facts)):
            return True
        return any(f.behind or (f.hides_more and f.severity == "error") for f in self.findings)

    @property
    def members(self) -> list[Member]:
        """The canonical form as a golden would give it back, but with its labels."""
        return [
            member._replace(form=LabelledForm(*member.form, self.labels))
            for member in golden_format.members_in(self.canonical)
        ]


# What is filled in only if one of these is wanted.
_FIELDS = {
    Wanted.FINDINGS: ("findings", "is_proved"),
    Wanted.FACTS | Wanted.FINDINGS: ("facts", "parts"),
    Wanted.FOOTPRINT: ("footprint",),
    Wanted.CANONICAL: ("canonical", "why_no_canonical", "labels", "measured"),
    Wanted.FIGURES: ("figures",),
}


def cut_to(evaluation: Evaluation, task: Task) -> Evaluation:
    """From one that was made for a task that asked for more, what this task would have given."""
    unasked = _unasked(task.wanted, task.needs_meaning)
    return evaluation._replace(**unasked) if unasked and evaluation.is_readable else evaluation


@cache
def _unasked(wanted: Wanted, needs_meaning: bool) -> dict[str, Any]:
    fields = [field for askers, its in _FIELDS.items() if not wanted & askers for field in its]
    fields += [] if needs_meaning else ["meaning"]
    return {field: Evaluation._field_defaults[field] for field in fields}

"""All that one file says, as plain data that can be sent to another process or cached."""

from enum import IntEnum
from typing import Any, Literal

import msgspec

from .._core.facts import Facts, Part
from .._core.findings import UNREADABLE, Finding
from .._core.form import Texts
from .._store.golden_format import Measured

Role = Literal["artifact", "golden", "settings", "other"]
UNKNOWN_CONTENT = "it is empty, corrupt, or something else"


class Depth(IntEnum):
    """How much to work out. Each depth includes those before it."""

    READ = 0
    """Whether the file fits its format, and its footprint."""
    CHECK = 1
    """Its facts and findings."""
    COMPARE = 2
    """Its canonical form."""
    DRAW = 3
    """The report's figures."""


class Evaluation(msgspec.Struct, frozen=True, omit_defaults=True):
    role: Role = "artifact"
    kind: str | None = None
    format: str | None = None
    overrides: tuple[str, ...] = ()
    """The keys of the kind's settings that have no effect, as the file states its own value."""
    is_readable: bool = True
    """If the file is not, the findings say why, and nothing else is filled in."""
    why_skipped: str = UNKNOWN_CONTENT
    """For a file whose role is `other`, why it is no artifact."""
    is_near: bool = False
    """Whether such a file is so like an artifact that the user should hear of it."""
    meant_for: str = ""
    """The kind that it is so like, if that is known."""
    is_spare: bool = False
    """Whether its format has no use for it, so that it may lie in a unit beside artifacts."""
    footprint: Any = None
    """What rules across artifacts need to know of this one."""

    findings: tuple[Finding, ...] = ()
    """No severity, waiver or baseline has been applied to these."""
    facts: Facts = {}
    parts: tuple[Part, ...] = ()
    is_proved: bool | None = None
    meaning: str = ""
    """A digest of the artifact, to which the baseline ties a fault that could hide others."""
    is_repeatable: bool = True
    """False if a time limit or the death of a process had a say in the result."""

    form: bytes = b""
    """The golden that would hold this file alone, less its names. For a golden, its own bytes."""
    form_errors: tuple[Finding, ...] = ()
    names: Texts = {}
    labels: Texts = {}
    measured: tuple[Measured, ...] = ()
    figures: str | None = None
    """The report's figures, as JSON."""

    @property
    def is_artifact_or_golden(self) -> bool:
        return self.role in ("artifact", "golden")

    @property
    def why_no_form(self) -> tuple[Finding, ...]:
        return self.form_errors if self.is_readable else self.findings

    @property
    def stops_early(self) -> bool:
        """Whether it may have errors that were not looked for."""
        if not self.is_readable or Measured(self.kind or "", self.facts).is_cut_short:
            return True
        return any(f.behind or (f.hides_more and f.severity == "error") for f in self.findings)

    def but(self, **fields: Any) -> "Evaluation":
        return msgspec.structs.replace(self, **fields)

    def required(self) -> "Evaluation":
        """Where there must be an artifact or a golden, all but a spare file is a broken one."""
        if self.is_artifact_or_golden or self.is_spare:
            return self
        return unreadable("artifact", no_artifact(self.why_skipped, is_near=self.is_near))


Beside = Evaluation | None
"""The old side. Figures show as much of it as a golden holds: its form and its names."""


def unreadable(role: Role, *why: Finding) -> Evaluation:
    return Evaluation(role, is_readable=False, findings=why)


def no_artifact(cause: str, *, is_near: bool = False) -> Finding:
    cure = "Fix the file. If it is no artifact, list it under `exclude`." if is_near else ""
    return UNREADABLE.finding(f"this is no artifact of any known kind: {cause}", cure=cure)

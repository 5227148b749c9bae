"""Rules, what breaks them, and the errors that stop a file or a run."""

import re
from collections.abc import Hashable, Iterable, Sequence
from typing import Literal, NamedTuple

from .identity import Identity

Severity = Literal["error", "warning"]
JsonPath = tuple[str | int, ...]
_LINE = re.compile(r"\bline \d+")


class Finding(NamedTuple):
    """One place where a rule is broken. The message's first line stands on its own."""

    rule: str
    severity: Severity
    message: str
    where: str = ""
    line: int | None = None
    pointer: JsonPath = ()
    """The place in a JSON file, from which the line is looked up."""
    marks: tuple[Hashable, ...] = ()
    """The records at fault, for the kind's own figures to highlight."""
    cure: str = ""
    """What to do next, where the rule's own advice would not fit this case."""
    behind: tuple[str, ...] = ()
    """The rules whose errors hide this finding. It shows once they are waived or demoted."""
    waiver: str | None = None
    """The reason that the settings give for letting the finding pass, if they waive it."""
    identities: tuple[Identity, ...] = ()
    """An identity for each fault reported. With none, the message's first line serves as one."""
    hides_more: bool = False
    """Whether it leaves something unchecked, so that another fault could hide behind it."""
    is_known: bool = False
    """Whether the baseline lets it pass."""
    remedies: tuple[Hashable, ...] = ()
    """The records whose change would end the fault, for the kind's figures to highlight."""
    ordinal: int = 0
    """Its number among the check's findings of its rule, by which the report's figures know it."""

    @property
    def is_excused(self) -> bool:
        return self.is_known or self.waiver is not None

    def identified(self, identities: Iterable[Identity]) -> "Finding":
        return self._replace(identities=tuple(identities))

    def hiding_more(self) -> "Finding":
        return self._replace(hides_more=True)


def identities_of(finding: Finding, meaning: str = "") -> list[Identity]:
    """List a finding's faults. One that hides more is tied to the artifact's digest, `meaning`."""
    stated = finding.identities or [Identity(_LINE.sub("a line", finding.message.split("\n")[0]))]
    meaning = meaning if finding.hides_more else ""
    return [each._replace(rule=finding.rule, meaning=meaning) for each in stated]


def without_marks(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """Drop the marks, which may be any object, so that the findings can be stored or sent."""
    return tuple(each._replace(marks=(), remedies=()) if each.marks else each for each in findings)


def worth_showing(findings: Sequence[Finding]) -> list[Finding]:
    """Drop each finding that is hidden by an error among the others; see `Finding.behind`."""
    failing = {finding.rule for finding in findings if finding.severity == "error"}
    return [finding for finding in findings if failing.isdisjoint(finding.behind)]


class Rule(NamedTuple):
    """A named check. Messages, ``ipuart rules`` and the manual all read this declaration."""

    name: str
    severity: Severity
    broken_when: str
    cause: str
    cure: str

    def finding(
        self,
        message: str,
        where: str = "",
        *,
        line: int | None = None,
        pointer: JsonPath = (),
        marks: tuple[Hashable, ...] = (),
        cure: str = "",
    ) -> Finding:
        return Finding(self.name, self.severity, message, where, line, pointer, marks, cure)


class InputError(Exception):
    """A file cannot be read into a model. It becomes findings on that file."""

    def __init__(self, *findings: Finding) -> None:
        super().__init__(*findings)
        self.findings = findings


def cause_of(findings: Sequence[Finding]) -> str:
    """Word the first finding, with its place, as a phrase for use within another message."""
    finding = findings[0]
    place = f"line {finding.line}" if finding.line else finding.where
    return f"{place}: {finding.message}" if place else finding.message


class UsageError(ValueError):
    """A wrong call or setting."""


CORRECT_IT = "Correct the file at the place named, or the code that wrote it."
GIVE_ACCESS = "Correct its permissions, or list it under `exclude`."
UNREADABLE = Rule(
    "input.unreadable",
    "error",
    "a file cannot be read, is cut short or corrupt, or is ambiguous",
    "The producer was killed, the disk filled up, or a checkout left a git-lfs pointer.",
    "Produce or fetch the file again. If it is no artifact, list it under `exclude`.",
)
SCHEMA = Rule(
    "input.schema",
    "error",
    "a file parses, but a key, attribute or value does not fit its format",
    "The producer changed its format, or the file was edited by hand.",
    "Correct the value at the place named, or the code that wrote it.",
)
LIMIT = Rule(
    "input.limit",
    "error",
    "a file is beyond a stated limit on size, nesting, GPUs or chunks",
    "A count is corrupt, or the file is no artifact.",
    "Correct the count, split the file, or list it under `exclude`.",
)
SALVAGED = Rule(
    "input.salvaged",
    "warning",
    "a file could be read only after dropping something",
    "It was pasted from a web page or saved from a spreadsheet, or holds a program's other output.",
    "Remove what was dropped, or correct it if it was meant to count.",
)
SKIPPED = Rule(
    "input.passed_over",
    "warning",
    "a file was not checked, though it is nearly an artifact, or was named or expected to be one",
    "The producer writes another format or other columns, or the file is something else.",
    "Write it in a format that is read. If it is no artifact, list it under `exclude`.",
)
EXPECT_FAILED = Rule(
    "expect.failed",
    "error",
    "an expectation is not met, cannot be answered, or applies to no artifact",
    "The compiler's output got worse, or the file does not hold the figure.",
    "Fix the regression, or change the expectation.",
)
MAKE_IT_KNOWN = "Check a file that has this figure, or change the expectation."
GENERAL_RULES = (UNREADABLE, SCHEMA, LIMIT, SALVAGED, SKIPPED, EXPECT_FAILED)

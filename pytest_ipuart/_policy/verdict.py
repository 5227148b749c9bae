"""From an evaluation to a verdict, under the severities, the waivers and the baseline."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from .._core.artifact import Origin
from .._core.facts import NO_FACTS, Facts
from .._core.findings import PASSED_OVER, Finding, worth_showing
from .._core.wording import excerpt
from .._project import names
from .._project.project import Project
from .._project.settings import Settings, quoted_path
from .._reading.evaluation import Evaluation, Role, no_artifact
from .._reading.recognise import A_BASELINE
from .._store.golden_format import Measured
from .baseline import Baseline, Standing

_NO_WAIVER = (
    "No waiver or severity applies here, as nothing in the file was checked. "
    "Mend it, or list it under `exclude`."
)


class Checked(NamedTuple):
    """The verdict on one file."""

    name: str
    path: str
    """The file's path, as the user would type it."""
    kind: str | None = None
    facts: Facts = NO_FACTS
    findings: tuple[Finding, ...] = ()
    waivers: frozenset[int] = frozenset()
    """The positions, in the settings, of the waivers that its findings used."""
    figures: str | None = None
    """The report's figures as JSON, if a report was asked for."""
    standing: Standing | None = None
    """How an artifact stands to the baseline."""
    role: Role = "artifact"
    is_readable: bool = True
    members: Sequence[Measured] = ()
    """The artifacts that a golden holds."""

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "error"]


def verdict(
    project: Project,
    baseline: Baseline,
    origin: Origin,
    evaluation: Evaluation,
    across: Sequence[Finding] = (),
) -> Checked:
    """``across`` is what the rules across artifacts found in this one."""
    findings = [*evaluation.findings, *across]
    if evaluation.role == "other" and not findings:
        findings += _if_thought_checked(evaluation, project.settings, origin.name)
    settled, used = _apply_settings(findings, project.settings, origin.name)
    if not evaluation.is_readable:  # to let this pass would switch off every rule for the file
        settled = [
            after
            if after.severity == "error"
            else before._replace(severity="error", cure=_NO_WAIVER)
            for before, after in zip(findings, settled, strict=True)
        ]
    standing = None
    if evaluation.role == "artifact":
        settled, standing = baseline.apply(
            origin, settled, evaluation.meaning, stops_early=evaluation.stops_early
        )
    return Checked(
        name=origin.name,
        path=project.shown(origin.path) if origin.path else origin.name,
        kind=evaluation.kind,
        facts=evaluation.facts,
        findings=tuple(sorted(worth_showing(settled), key=lambda each: each.severity != "error")),
        waivers=used,
        figures=evaluation.figures,
        standing=standing,
        role=evaluation.role,
        is_readable=evaluation.is_readable,
        members=evaluation.measured if evaluation.role == "golden" else (),
    )


def _if_thought_checked(other: Evaluation, settings: Settings, name: str) -> Iterator[Finding]:
    """Warn of a file that is no artifact, if the user may believe that it is checked."""
    why = other.why_passed_over
    expected = [entry for entry in settings.expectations(name) if "path" in entry]
    if other.is_near:
        yield PASSED_OVER.finding(f"not checked: {why}")
    elif expected and why != A_BASELINE and not names.is_by_product(name):
        matching = f"the `expect` path {quoted_path(expected[0])} matches this file"
        yield PASSED_OVER.finding(f"{matching}, but {no_artifact(why).message}")


def _apply_settings(
    findings: Sequence[Finding], settings: Settings, name: str
) -> tuple[list[Finding], frozenset[int]]:
    """Give the findings their severities and waivers. Also return the waivers' positions."""
    severities = settings.severities(name) if findings else {}
    waivers = settings.entries("waive", [name]) if findings else {}
    settled, used = [], set[int]()
    for finding in findings:
        severity = severities.get(finding.rule, finding.severity)
        finding = finding._replace(severity=severity)
        if positions := [at for at, waiver in waivers.items() if waiver["rule"] == finding.rule]:
            used.update(positions)
            finding = _waived(finding, waivers[positions[0]]["reason"])
        settled.append(finding)
    return settled, frozenset(used)


def _waived(finding: Finding, reason: str) -> Finding:
    headline, newline, rest = finding.message.partition("\n")
    reason = excerpt(reason, 200)
    message = f"{headline} (waived: {reason}){newline}{rest}"
    return finding._replace(severity="warning", message=message, waiver=reason)

"""From an evaluation to a verdict: limits on facts, severities, waivers and the baseline."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from .._core.artifact import Origin
from .._core.facts import beyond_bounds
from .._core.findings import EXPECT_FAILED, PASSED_OVER, Finding, worth_showing
from .._core.wording import excerpt
from .._drift.comparison import Checked
from .._project import names
from .._project.project import Project
from .._project.settings import Settings, quoted_path
from .._reading.evaluation import Evaluation
from .._reading.recognise import BASELINE, File, PassedOver


def judge(
    origin: Origin, evaluation: Evaluation, across: Sequence[Finding], project: Project
) -> Checked:
    """``across`` is what the rules across artifacts found in this one."""
    settings = project.settings
    findings = [*evaluation.findings, *across]
    expectations = settings.expectations(origin.name)
    for part in evaluation.parts:
        findings += [finding for entry in expectations for finding in beyond_bounds(part, entry)]

    findings = list(_without_repeated_expectations(findings))
    settled, used = _settle(findings, settings, origin.name)
    if not evaluation.is_readable:
        settled = list(map(_still_unread, findings, settled))
    standing = None
    if evaluation.role == "artifact" and (evaluation.kind or not evaluation.is_readable):
        settled, standing = project.baseline.apply(
            origin, settled, evaluation.meaning, stops_early=evaluation.stops_early
        )
    settled = worth_showing(settled)
    return Checked(
        name=origin.name,
        path=project.shown(origin.path) if origin.path else origin.name,
        kind=evaluation.kind,
        facts=evaluation.facts,
        findings=tuple(sorted(settled, key=lambda finding: finding.severity != "error")),
        waivers=used,
        figures=evaluation.figures,
        standing=standing,
    )


def passed_over(
    others: Mapping[File, PassedOver], project: Project, *, are_all_there_was: bool = False
) -> Iterator[Checked]:
    """The warnings on those files of no known kind that the user may believe to be checked."""
    for file, why in others.items():
        expected = [entry for entry in project.settings.expectations(file.name) if "path" in entry]
        if why.is_near:
            message = f"not checked: {why.cause}"
        elif expected and why != BASELINE and not names.is_by_product(file.name):
            path = quoted_path(expected[0])
            message = f"the `expect` path {path} matches this file, but {why.as_error.message}"
        elif are_all_there_was:
            message = f"nothing was checked, as {why.as_error.message}"
        else:
            continue
        yield judge(file, Evaluation(None, findings=(PASSED_OVER.finding(message),)), (), project)


def _without_repeated_expectations(findings: Iterable[Finding]) -> Iterator[Finding]:
    """A limit that is stated twice, as in the settings and in an assertion, is missed once."""
    missed = set()
    for finding in findings:
        if finding.rule != EXPECT_FAILED.name:
            yield finding
        elif (key := finding._replace(marks=())) not in missed:
            missed.add(key)
            yield finding


def _settle(
    findings: Sequence[Finding], settings: Settings, name: str
) -> tuple[list[Finding], frozenset[int]]:
    """The findings under the severities and waivers, and the positions of the waivers used."""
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


def _still_unread(found: Finding, settled: Finding) -> Finding:
    """Letting this pass would switch off every other rule for the file."""
    if settled.severity == "error":
        return settled
    cure = (
        "No waiver or severity applies here, as nothing in the file was checked. "
        "Mend it, or list it under `exclude`."
    )
    return found._replace(severity="error", cure=cure)


def _waived(finding: Finding, reason: str) -> Finding:
    headline, newline, rest = finding.message.partition("\n")
    reason = excerpt(reason, 200)
    message = f"{headline} (waived: {reason}){newline}{rest}"
    return finding._replace(severity="warning", message=message, waiver=reason)

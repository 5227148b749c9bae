"""From an evaluation to a verdict: limits on facts, severities and waivers."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from .. import _kinds
from .._core.artifact import Origin
from .._core.facts import beyond_bounds
from .._core.findings import EXPECT_FAILED, PASSED_OVER, Finding
from .._core.format import Options
from .._core.wording import excerpt
from . import names
from .evaluate import Evaluation
from .loading import File, PassedOver
from .outcome import Checked
from .plan import Known
from .project import Project
from .settings import Settings


def judge(
    origin: Origin, evaluation: Evaluation, across: Sequence[Finding], project: Project
) -> Checked:
    """``across`` is what the rules across artifacts found in this one."""
    settings = project.settings
    findings = [*evaluation.findings, *across]
    expectations = settings.expectations(origin.name)
    for part in evaluation.parts:
        findings += [finding for entry in expectations for finding in beyond_bounds(part, entry)]

    settled, used = _settle(findings, settings, origin.name)
    if not evaluation.is_readable:
        settled = list(map(_still_unread, findings, settled))
    return Checked(
        name=origin.name,
        path=project.shown(origin.path) if origin.path else origin.name,
        kind=evaluation.kind,
        facts=evaluation.facts,
        findings=tuple(sorted(settled, key=lambda finding: finding.severity != "error")),
        waivers=used,
        figures=evaluation.figures,
    )


def passed_over(
    others: Mapping[File, PassedOver], project: Project, *, are_all_there_was: bool = False
) -> Iterator[Checked]:
    """The warnings on those files of no known kind that the user may believe to be checked."""
    for file, why in others.items():
        expected = [entry for entry in project.settings.expectations(file.name) if "path" in entry]
        if why.is_near:
            message = f"not checked: {why.cause}"
        elif expected and not names.is_by_product(file.name):
            path = excerpt(expected[0]["path"])
            message = f"the `expect` path '{path}' matches this file, but {why.as_error.message}"
        elif are_all_there_was:
            message = f"nothing was checked, as {why.as_error.message}"
        else:
            continue
        yield judge(file, Evaluation(None, findings=(PASSED_OVER.finding(message),)), (), project)


def idle_expectations(project: Project, artifacts: Iterable[tuple[str, Known]]) -> Checked | None:
    """The `expect` entries that a whole build, given by name, leaves unused."""
    settings = project.settings
    entries = settings.values.get("expect", ())
    if not entries or settings.file is None:
        return None
    reached: list[set[Known]] = [set() for _ in entries]
    for name, known in artifacts:
        for position in settings.entries("expect", [name]):
            reached[position].add(known)
    findings = tuple(
        EXPECT_FAILED.finding(f"{message}; correct the entry, or remove it", f"expect[{position}]")
        for position, entry in enumerate(entries)
        for message in _idle_keys(entry, reached[position])
    )
    path = project.shown(settings.file)
    return Checked(path, path, findings=findings) if findings else None


def idle_waivers(settings: Settings, whole_build: Iterable[Checked]) -> list[str]:
    used = {position for checked in whole_build for position in checked.waivers}
    return [
        f"the waiver of {entry['rule']} for '{excerpt(entry.get('path', '*'))}' matches nothing"
        for position, entry in enumerate(settings.values.get("waive", ()))
        if position not in used
    ]


def _settle(
    findings: Sequence[Finding], settings: Settings, name: str
) -> tuple[list[Finding], frozenset[int]]:
    """The findings under the severities and waivers, and the positions of the waivers used."""
    severities = settings.values.get("severity", {})
    waivers = settings.entries("waive", [name]) if findings else {}
    settled, used = [], set[int]()
    for finding in findings:
        severity = severities.get(finding.rule, finding.severity)
        finding = finding._replace(severity=severity)
        if positions := [at for at, waiver in waivers.items() if waiver["rule"] == finding.rule]:
            used.update(positions)
            finding = _waived(finding, waivers[positions[0]]["reason"])
        settled.append(finding)
    failing = {finding.rule for finding in settled if finding.severity == "error"}
    return [finding for finding in settled if failing.isdisjoint(finding.behind)], frozenset(used)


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


def _idle_keys(entry: Options, reached: set[Known]) -> Iterator[str]:
    path = excerpt(entry.get("path", "*"))
    if not reached:
        yield f"the path '{path}' matches no artifact"
    elif all(known.kind for known in reached):
        answerable = {"path", "min", "max"}
        for known in reached:
            if kind := _kinds.kind_named(known.kind):
                facts = kind.declared_facts.keys() - known.absent_facts
                answerable.update(facts, kind.expectations)
        for key in [*entry, *entry.get("min", ()), *entry.get("max", ())]:
            if key not in answerable:
                yield f"'{key}' applies to none of the artifacts that '{path}' matches"

"""From an evaluation to a verdict, under the severities, the waivers and the baseline."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from .. import _formats
from .._core.artifact import Origin
from .._core.facts import NO_FACTS, Facts
from .._core.findings import EXPECT_FAILED, SKIPPED, Finding, Rule, worth_showing
from .._core.format import Options
from .._core.wording import excerpt
from .._project import names
from .._project.project import Project
from .._project.settings import BOUNDS, Settings, applies, quoted_path
from .._reading.evaluation import Evaluation, Role, no_artifact
from .._reading.recognise import A_BASELINE, A_GOLDEN
from .._store.golden_format import Measured
from .baseline import Baseline, Siblings, Standing

_NO_WAIVER = (
    "No waiver or severity applies here, as nothing in the file was checked. "
    "Fix it, or list it under `exclude`."
)
_ARTIFACT_SUFFIXES = (".json", ".csv", ".tsv", ".xml", ".log", ".tflite")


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
    """The artifacts and their parts that a golden holds, or an artifact's several parts."""
    made_from: str = ""
    """The path of the file that a reader made it of."""

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "error"]


def verdict(
    project: Project,
    baseline: Baseline,
    origin: Origin,
    evaluation: Evaluation,
    across: Sequence[Finding],
    siblings: Siblings,
) -> Checked:
    """``across`` is what the rules across artifacts found in this one."""
    settled, used = under_settings(project, origin, evaluation, across)
    standing = None
    if evaluation.role == "artifact":
        settled, standing = baseline.apply(origin, settled, evaluation, siblings)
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
        members=evaluation.measured if evaluation.role == "golden" else _parts(evaluation),
        made_from=project.shown(origin.made_from) if origin.made_from else "",
    )


def under_settings(
    project: Project, origin: Origin, evaluation: Evaluation, across: Sequence[Finding]
) -> tuple[list[Finding], frozenset[int]]:
    """List a file's findings as the baseline gets them, and the positions of the waivers used."""
    findings = [*evaluation.findings, *across]
    if evaluation.role == "other" and not findings:
        findings += _if_thought_checked(evaluation, project, origin.name)
    settled, used = _apply_settings(findings, project.settings, origin.name)
    if not evaluation.is_readable:  # to let this pass would switch off every rule for the file
        settled = [
            after
            if after.severity == "error"
            else before._replace(severity="error", cure=_NO_WAIVER)
            for before, after in zip(findings, settled, strict=True)
        ]
    if origin.is_name_in_doubt and (evaluation.facts or evaluation.role == "other"):
        settled += _if_misnamed(project.settings, origin.name, is_read=bool(evaluation.facts))
    return settled, used


def _parts(artifact: Evaluation) -> list[Measured]:
    several = artifact.parts if artifact.parts[1:] else ()
    return [Measured(str(artifact.kind), part.as_stated, part.where) for part in several]


def _if_thought_checked(other: Evaluation, project: Project, name: str) -> Iterator[Finding]:
    """Report a file that is no artifact, if the user may believe that it is checked."""
    why = other.why_skipped
    is_beside_the_point = why in (A_BASELINE, A_GOLDEN) or names.is_by_product(name)
    matching = [] if is_beside_the_point else project.settings.expectations(name)
    entries = [entry for entry in matching if entry.get("count") != 0]

    def on_entry(rule: Rule, entry: Options) -> Finding:
        stated = f"the `expect` path {quoted_path(entry)} matches this file"
        return rule.finding(f"{stated}, but {no_artifact(why).message}", cure=SKIPPED.cure)

    if meant := [e for e in entries if _is_meant(e, other, name) and not project.skips_others]:
        yield on_entry(EXPECT_FAILED, meant[0])
    elif other.is_near:
        yield SKIPPED.finding(f"not checked: {why}")
    elif with_path := [entry for entry in entries if "path" in entry]:
        yield on_entry(SKIPPED, with_path[0])


def _is_meant(entry: Options, other: Evaluation, name: str) -> bool:
    """Whether an entry that matches a file asks something of it. `bert/**` means no README."""
    if "path" not in entry:
        kind = _formats.kind_named(other.meant_for)
        asked = {*entry, *(fact for bound in BOUNDS for fact in entry.get(bound, ()))}
        return bool(kind and asked & {*kind.expectations, *kind.declared_facts})
    takes_any_suffix = applies(entry, f"{name}.\0")
    has_telling_suffix = name.lower().removesuffix(".gz").endswith(_ARTIFACT_SUFFIXES)
    return not takes_any_suffix or has_telling_suffix or other.is_near


def _if_misnamed(settings: Settings, name: str, *, is_read: bool) -> Iterator[Finding]:
    """Fail a file to which other settings could apply within its build than do here."""
    other = settings.name_that_would_match(name)
    if other and (is_read or settings.reader_for(other)):
        message = (
            "the folder of this file's build is not known, "
            f"and other settings apply if its name there is '{excerpt(other)}'"
        )
        yield EXPECT_FAILED.finding(message, cure="Check that folder, or set `artifacts` to it.")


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

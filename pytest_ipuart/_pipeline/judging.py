"""From an artifact to its findings: rules, expectations, severities and waivers."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from .. import _kinds
from .._core import jsontext
from .._core.artifact import Artifact, Facts, Origin
from .._core.bounds import beyond_bounds
from .._core.findings import EXPECT_FAILED, Finding, InputError
from .._core.kind import Options
from .._core.source import open_source
from .._core.wording import excerpt
from . import across
from .loading import Loaded, collector_paused
from .project import project_of, shown
from .settings import Settings


class Checked(NamedTuple):
    """All that is kept of an artifact once it is judged."""

    name: str
    path: str
    kind: str | None
    facts: Facts
    findings: tuple[Finding, ...]
    waivers: frozenset[int] = frozenset()
    footprint: across.Footprint | None = None

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "error"]


def judge(artifact: Artifact, extra: Sequence[Options] = ()) -> Checked:
    project, kind = project_of(artifact), _kinds.kind_named(artifact.kind)
    assert kind is not None
    stated = [entry for _, entry in project.settings.entries("expect", [artifact.name])]
    with collector_paused():
        findings = [*kind.check(artifact, [*stated, *extra]), *across.findings(artifact, project)]
        for part in artifact._parts() if stated else ():
            findings += [finding for entry in stated for finding in beyond_bounds(part, entry)]
        facts = artifact.facts
    checked = _settle(artifact._origin._replace(project=project), artifact.kind, facts, findings)
    return checked._replace(footprint=across.note(artifact))


def judge_loaded(loaded: Loaded, *, schema_only: bool = False) -> Checked:
    if loaded.artifact is None or schema_only:
        return _settle(loaded.origin, loaded.kind, {}, loaded.findings)
    return judge(loaded.artifact)


def idle_expectations(
    settings: Settings, artifacts: Iterable[tuple[str, str | None]]
) -> Checked | None:
    """The `expect` entries that a whole build, given as names and kinds, leaves unused."""
    entries = settings.values.get("expect", ())
    reached: list[set[str | None]] = [set() for _ in entries]
    for name, kind in artifacts if entries else ():
        for position, _ in settings.entries("expect", [name]):
            reached[position].add(kind)
    findings = tuple(
        EXPECT_FAILED.finding(f"{message}; correct the entry, or remove it", f"expect[{position}]")
        for position, entry in enumerate(entries)
        for message in _idle_keys(entry, reached[position])
    )
    path = shown(settings.file or "")
    return Checked(path, path, None, {}, findings) if findings else None


def idle_waivers(settings: Settings, results: Iterable[Checked]) -> list[str]:
    used = {position for checked in results for position in checked.waivers}
    return [
        f"the waiver of {entry['rule']} for '{excerpt(entry.get('path', '*'))}' matches nothing"
        for position, entry in enumerate(settings.values.get("waive", ()))
        if position not in used
    ]


def _idle_keys(entry: Options, kind_names: set[str | None]) -> Iterator[str]:
    path = excerpt(entry.get("path", "*"))
    if not kind_names:
        yield f"the path '{path}' matches no artifact"
    elif None not in kind_names:
        kinds = [kind for kind in _kinds.kinds() if kind.name in kind_names]
        answerable = {
            "path",
            "min",
            "max",
            *(key for k in kinds for key in (*k.facts, *k.expectations)),
        }
        for key in [*entry, *entry.get("min", ()), *entry.get("max", ())]:
            if key not in answerable:
                yield f"'{key}' applies to none of the artifacts that '{path}' matches"


def _settle(origin: Origin, kind: str | None, facts: Facts, findings: Sequence[Finding]) -> Checked:
    settings: Settings = origin.project.settings
    path = shown(origin.path) if origin.path else origin.name
    if not findings:
        return Checked(origin.name, path, kind, facts, ())
    severities, waivers = (
        settings.values.get("severity", {}),
        settings.entries("waive", [origin.name]),
    )
    settled, used = [], set[int]()
    for finding in _with_lines(origin, findings):
        finding = finding._replace(severity=severities.get(finding.rule, finding.severity))
        if reasons := {
            position: e["reason"] for position, e in waivers if e["rule"] == finding.rule
        }:
            used.update(reasons)
            headline, newline, rest = finding.message.partition("\n")
            message = f"{headline} (waived: {excerpt(reasons[min(reasons)], 200)}){newline}{rest}"
            finding = finding._replace(severity="warning", message=message)
        settled.append(finding)
    settled.sort(key=lambda finding: finding.severity != "error")
    return Checked(origin.name, path, kind, facts, tuple(settled), frozenset(used))


def _with_lines(origin: Origin, findings: Sequence[Finding]) -> Sequence[Finding]:
    """JSON parsers keep no lines, so they are looked up for the few places that need one."""
    pointers = {finding.pointer for finding in findings if finding.pointer}
    try:
        source = open_source(origin.path) if pointers and origin.path else None
        lines = jsontext.lines_of(source.text, pointers) if source else {}
    except (InputError, ValueError):
        lines = {}  # the file has changed since it was read
    return [f._replace(line=lines.get(f.pointer)) if f.pointer else f for f in findings]

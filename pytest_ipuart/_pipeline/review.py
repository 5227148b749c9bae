"""Holding artifacts to their golden, and deciding what an update writes."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from .. import _kinds
from .._core.artifact import Artifact
from .._core.findings import InputError
from .._core.text import decode
from . import golden
from .discovery import walk
from .drift import Difference, compare, pair_members
from .judging import judge
from .loading import collector_paused
from .project import Project, name_within, project_of

Mode = Literal["compare", "update", "new-only"]
Status = Literal[
    "same", "tolerated", "drifted", "missing", "orphan", "refused", "created", "updated", "pruned"
]


class Review(NamedTuple):
    name: str
    status: Status
    difference: Difference = Difference()
    problem: str = ""

    @property
    def has_failed(self) -> bool:
        return self.status in ("drifted", "missing", "orphan", "refused")


def review(
    name: str, artifacts: Sequence[Artifact], stored: bytes | None, mode: Mode
) -> tuple[Review, bytes | None]:
    """The outcome, and the golden to write, if any."""
    settings, names = project_of(artifacts[0]).settings, [artifact.name for artifact in artifacts]
    try:
        with collector_paused():
            members = [golden.member_of(artifact) for artifact in artifacts]
            is_brief = any(settings.lists("brief", each) for each in names)
            text = golden.dump([member.brief() for member in members] if is_brief else members)
    except InputError as error:
        return Review(name, "refused", problem=f"it has no canonical form: {cause_of(error)}"), None
    if stored is not None and (stored == text or stored.replace(b"\r\n", b"\n") == text):
        return Review(name, "same"), None

    outcome, may_write = (
        Review(name, "missing", problem="record it with --snapshot-update"),
        mode != "compare",
    )
    if stored is not None:
        may_write = mode == "update"
        try:
            with collector_paused():
                old, new = golden.parse(decode(stored)), golden.reread(members)
                difference = compare(old, new, settings.tolerances(names))
            if objection := _objection(old, new):
                return Review(name, "refused", difference, objection), None
            outcome = Review(name, status_of(difference), difference)
            may_write &= outcome.status != "same" or bool(old[0].digest) != is_brief
        except golden.NewerFormatError as error:
            return Review(
                name, "refused", problem=f"the golden cannot be read: {cause_of(error)}"
            ), None
        except InputError as error:
            advice = "restore it from git, or write it anew with --snapshot-update"
            outcome = Review(
                name, "refused", problem=f"the golden is corrupt: {cause_of(error)}; {advice}"
            )
    if not may_write:
        return outcome, None
    if broken := sorted({f.rule for artifact in artifacts for f in judge(artifact).errors}):
        problem = f"not recorded, as it has errors ({', '.join(broken)}); mend or waive them first"
        return Review(name, "refused", outcome.difference, problem), None
    return Review(name, "created" if stored is None else "updated", outcome.difference), text


def status_of(difference: Difference) -> Status:
    return "drifted" if difference.is_drift else "tolerated" if difference.changes else "same"


def _golden_names(folder: Path, project: Project) -> Iterator[str]:
    """The names that goldens stand for, in the part of the build that ``folder`` holds."""
    part = name_within(project.root, folder) or ""
    if (project.golden / part).is_dir():
        for entry in walk(project.golden / part, part):
            if entry.name.endswith(golden.SUFFIX):
                yield entry.name.removesuffix(golden.SUFFIX)


def orphans(folder: Path, project: Project, identities: set[str]) -> list[str]:
    """Our goldens that have no artifact. This compares listings, never the tests that ran."""
    return sorted(
        name
        for name in _golden_names(folder, project)
        if name not in identities
        and not project.settings.excludes_golden(name)
        and golden.is_golden_file(project.golden / (name + golden.SUFFIX))
    )


def _objection(old: Sequence[golden.Member], new: Sequence[golden.Member]) -> str | None:
    kind = _kinds.kind_named(new[0].kind)
    if kind and kind.unfit_to_replace:
        for before, after in pair_members(old, new)[0]:
            if objection := kind.unfit_to_replace(before.form, after.form):
                return objection
    return None


def cause_of(error: InputError) -> str:
    finding = error.findings[0]
    place = f"line {finding.line}" if finding.line else finding.where
    return f"{place}: {finding.message}" if place else finding.message

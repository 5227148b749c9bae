"""Matching the units of two builds by name, for ``ipuart diff``."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from .._core.findings import UsageError
from .._core.groups import group_by
from .._project import names
from .._project.names import name_within
from .._project.project import Project
from .._reading.recognise import File
from .._store import git
from .._store.golden_format import SUFFIX
from . import parts, plan
from .plan import Plan


class Pair(NamedTuple):
    """One unit of two builds. Either side may be a golden, or be empty."""

    name: str
    old: Sequence[File]
    new: Sequence[File]


@dataclass(frozen=True)
class PastGolden(File):
    """A golden as a git revision holds it. Its path is for show."""

    content: bytes = field(default=b"", compare=False)


def of_files(project: Project, old: Path | None, new: Path | None) -> Pair:
    before, after = ([plan.of_file(_side(project, p), p)] if p else [] for p in (old, new))
    name = _unit_name((after or before)[0])
    if after and not any(file.name.endswith(SUFFIX) for file in (*before, *after)):
        # The same waivers and expectations must judge both.
        before = [replace(file, name=after[0].name) for file in before]
    return Pair(name, before, after)


def of_folders(project: Project, old: Path, new: Path) -> list[Pair]:
    part = name_within(_side(project, new).root, project.locate(new))
    if part and name_within(project.golden, project.locate(old)) == "":
        old /= part  # all the goldens, and a part of the build
    before = _units_within(project, old) if project.locate(old).is_dir() else {}
    after = _units_within(project, new, may_be_build=True)
    return _matched(before, after, project)


def of_revision(project: Project, revision: str, path: Path) -> list[Pair]:
    """The goldens at a git revision, against a build, a part of one, or today's goldens."""
    side = _side(project, path)
    if side.locate(path).is_dir():
        planned = plan.of_folder(side, path)
    elif side.root == side.golden:
        planned = Plan(side, [plan.of_file(side, path)])
    else:
        planned = parts.of_build(project, [path])
    if not (past := git.goldens_at(revision, project.golden)):
        advice = "name their folder with --golden, or a later revision"
        raise UsageError(f"{project.shown(project.golden)} held no goldens at {revision}; {advice}")
    after = group_by(planned.files, _unit_name)
    prefixes = [name_within(side.root, folder) for folder in planned.folders]
    goldens = [
        PastGolden(
            name, Path(f"{revision}:{project.shown(project.golden / name)}"), content=content
        )
        for name, content in past.items()
        if name.removesuffix(SUFFIX) in after
        or any(not part or name.startswith(f"{part}/") for part in prefixes)
    ]
    return _matched(group_by(goldens, _unit_name), after, project)


def _matched(
    old: Mapping[str, Sequence[File]], new: Mapping[str, Sequence[File]], project: Project
) -> list[Pair]:
    pairs = [Pair(name, old.get(name, []), new.get(name, [])) for name in sorted({*old, *new})]
    return [pair for pair in pairs if not _has_excluded_golden(pair, project)]


def _side(project: Project, path: Path) -> Project:
    """Goldens are named from the goldens' folder, as artifacts are from theirs."""
    if name_within(project.golden, project.locate(path)) is not None:
        return replace(project, root=project.golden)
    return project.for_folder(path) if project.locate(path).is_dir() else project


def _units_within(
    project: Project, folder: Path, *, may_be_build: bool = False
) -> dict[str, list[File]]:
    """By their names within this folder, so that any two folders can be matched."""
    side = _side(project, folder)
    part = name_within(side.root, side.locate(folder))
    files = plan.of_folder(side, folder).files
    others = [file for file in files if not file.name.endswith(SUFFIX)]
    if may_be_build and side.root != side.golden and len(others) < len(files):
        # Among artifacts, a stray golden would stand in for one that is missing.
        files = others if any(plan.holds_something(side, file) for file in others) else files
    return group_by(files, lambda file: _unit_name(file).removeprefix(f"{part}/"))


def _has_excluded_golden(pair: Pair, project: Project) -> bool:
    goldens = [file for file in (*pair.old, *pair.new) if file.name.endswith(SUFFIX)]
    return any(project.settings.is_golden_excluded(_unit_name(file)) for file in goldens)


def _unit_name(file: File) -> str:
    return names.lasting(file.name.removesuffix(SUFFIX))

"""Jobs, and how to make them for a build that is checked, or held to its own goldens."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from .._core.findings import UsageError
from .._core.groups import group_by
from .._core.wording import inert
from .._project import build, names
from .._project.build import Build, File
from .._project.names import GOLDEN_SUFFIX, name_within
from .._project.project import Project
from .._reading.evaluate import evaluate_file
from .._reading.evaluation import Depth
from .._store import golden_format, orphans
from .._store.orphans import Orphan

_ADVICE = "name the folder of the whole build, or set `artifacts` to it"


class Job(NamedTuple):
    """The files that have one lasting name, and what they are compared with."""

    name: str
    new: Sequence[File]
    old: Sequence[File] = ()
    """A golden on disk or in git, another build's files, or nothing."""
    has_own_golden: bool = False
    """Whether the old side is the path of the unit's own golden, which an update would write."""
    are_artifacts: bool = False
    """Whether the new files were already taken for artifacts, so that anything else is an error."""
    orphan: Orphan | None = None


class NoGoldenError(UsageError):
    """Nothing tells which folder a file's name counts from, and so which golden it has."""


def each_file(files: Iterable[File]) -> list[Job]:
    return [Job(file.name, [file]) for file in files]


def against_goldens(planned: Build) -> list[Job]:
    """Make a job for each unit, and one for each golden that has no artifact."""
    project, units = planned.project, build.units(planned.files)

    def job(name: str, new: Sequence[File], golden: Path, orphan: Orphan | None = None) -> Job:
        old = [File(name + GOLDEN_SUFFIX, golden)]
        return Job(name, new, old, has_own_golden=True, orphan=orphan)

    stored = {
        n: names.counterpart(n, units, lambda n: project.golden_path(n).is_file()) for n in units
    }
    in_use = set(stored.values())
    left = [each for folder in planned.folders for each in orphans.find(project, folder, in_use)]
    left += [
        Orphan(name, golden)
        for name in build.possible_documents(planned)
        if names.lasting(name) not in in_use and not project.settings.is_excluded(name)
        if golden_format.is_golden_file(golden := project.golden_path(name))
    ]
    orphaned = dict.fromkeys(e for e in left if not is_of_failed_reader(project, e.name, units))
    doubted = _doubted(project, orphaned, units)
    return [
        *(job(name, files, project.golden_path(stored[name])) for name, files in units.items()),
        *(job(orphan.name, (), orphan.path, orphan) for orphan in doubted),
    ]


def _doubted(
    project: Project, left: Iterable[Orphan], units: Mapping[str, Sequence[File]]
) -> Iterator[Orphan]:
    """Keep each orphan from being pruned while a file of its stem cannot be read.

    That file may be what became of the artifact, as when a program from JAX's cache leaves a module
    in place of its plan. One that has a golden of its own is another artifact, and is not read
    here, unless the orphan's name only adds to its own.
    """
    by_stem = group_by(units, names.stem)

    @cache
    def is_unreadable(file: File) -> bool:
        return not evaluate_file(file, project.settings, Depth.READ).is_readable

    for orphan in left:
        akin = (
            file
            for name in by_stem.get(names.stem(orphan.name), ())
            if orphan.name.startswith(name.rpartition(".")[0] or name)
            or not project.golden_path(name).is_file()
            for file in units[name]
        )
        if not orphan.doubt and (file := next(filter(is_unreadable, akin), None)):
            why = f"{project.shown(file.path)} cannot be read"
            orphan = orphan._replace(
                doubt=f"its artifact may still exist, as {why}; fix that first"
            )
        yield orphan


def is_of_failed_reader(project: Project, name: str, units: Mapping[str, Sequence[File]]) -> bool:
    """Whether this document may still exist, as its file could not be read and fails for it."""
    _, *of_file = project.settings.names_of(name)
    return any(file.faults for each in of_file for file in units.get(each, ()))


def why_wrong_folder(jobs: Iterable[Job]) -> str:
    """Say why the goldens are another folder's than these jobs'. Empty if they are not."""
    left = (job.orphan for job in jobs if job.orphan)
    return next((orphan.doubt for orphan in left if orphan.is_of_another_folder), "")


def require_right_folder(jobs: Iterable[Job]) -> None:
    """Refuse an update that would write goldens under wrong names, or over those of other files."""
    if why := why_wrong_folder(jobs):
        raise UsageError(inert(f"nothing was updated, as {why}"))


def part_of_build(project: Project, typed: Sequence[Path]) -> Build:
    """List files and folders of one build, under the names that its goldens have."""
    paths = [project.locate(path) for path in typed]

    @cache
    def fits_the_goldens(root: Path) -> bool:
        return not why_wrong_folder(
            against_goldens(build.of_folder(replace(project, root=root), root))
        )

    def root_of(path: Path) -> Path:
        if path.is_dir():
            return project.for_folder(path).root
        if project.artifacts and name_within(project.artifacts, path):
            return project.artifacts
        for root in path.parents:
            golden = project.golden_path(names.lasting(name_within(root, path) or ""))
            if golden_format.may_be_golden_file(golden) and fits_the_goldens(root):
                return root
        raise NoGoldenError(f"it is not known which golden {project.shown(path)} has; {_ADVICE}")

    folders = [path for path in paths if path.is_dir()]
    alone = [path for path in paths if not any(path.is_relative_to(each) for each in folders)]
    root, *others = sorted(set(map(root_of, folders + alone)))
    if others:
        shown = " or from ".join(map(project.shown, [root, *others[:2]]))
        raise UsageError(f"the goldens could be named from {shown}; {_ADVICE}")
    return build.of_whole_units(replace(project, root=root), paths)

"""Jobs whose old side is another build, any goldens, or the goldens at a git revision."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from .._core.findings import UsageError
from .._core.groups import group_by
from .._project import build, names
from .._project.build import Build, File
from .._project.names import GOLDEN_SUFFIX, name_within
from .._project.project import Project
from .._reading.own_files import holds_something
from .._store import git
from .jobs import Job, is_of_failed_reader, part_of_build


def of_files(project: Project, old: Path | None, new: Path | None) -> list[Job]:
    """Make one job for two files, or one for each kind if a reader makes several documents."""
    before, after = ([build.named_file(_side(project, p), p)] if p else [] for p in (old, new))
    if len({file.path.suffix for file in (*before, *after)}) == 1:
        # Two builds' versions of one file get the same reader, wherever they lie.
        both = [file.name for file in (*after, *before)]
        if name := next((each for each in both if _has_reader(project, each)), None):
            before, after = ([replace(f, name=name) for f in side] for side in (before, after))
        before, after = (build.through_readers(project, side) for side in (before, after))
        if max(len(before), len(after)) != 1:
            return _matched(build.units(before), build.units(after), project)
    else:
        before, after = ([build.one_artifact(project, f) for f in side] for side in (before, after))
    name = _unit_name((after or before)[0])
    if after and not any(map(_is_named_golden, (*before, *after))):
        # The same waivers and expectations must judge both.
        before = [replace(file, name=after[0].name) for file in before]
    return [Job(name, after, before)]


def of_folders(project: Project, old: Path, new: Path) -> list[Job]:
    part = name_within(_side(project, new).root, project.locate(new))
    if part and name_within(project.golden, project.locate(old)) == "":
        old /= part  # all the goldens, and a part of the build
    before = _units_within(project, old) if project.locate(old).is_dir() else {}
    return _matched(before, _units_within(project, new, may_be_build=True), project)


def of_revision(project: Project, revision: str, path: Path) -> list[Job]:
    """Hold a build, a part of one, or today's goldens to the goldens at a git revision."""
    side = _side(project, path)
    if side.locate(path).is_dir():
        new = build.of_folder(side, path)
    elif side.root == side.golden:
        new = Build(side, [build.named_file(side, path)])
    else:
        new = part_of_build(project, [path])
    home = project.settings.file.parent if project.settings.file else project.here
    if not (past := git.goldens_at(revision, project.golden, home)):
        advice = "name their folder with --golden, or a later revision"
        raise UsageError(f"{project.shown(project.golden)} held no goldens at {revision}; {advice}")
    after = group_by(new.files, _unit_name)
    prefixes = [name_within(side.root, folder) for folder in new.folders]
    possible = build.possible_documents(new)
    goldens = [
        File(name, Path(f"{revision}:{project.shown(project.golden / name)}"), contents=[content])
        for name, content in past.items()
        if names.counterpart(name.removesuffix(GOLDEN_SUFFIX), (), after.__contains__) in after
        or name.removesuffix(GOLDEN_SUFFIX) in possible
        or any(not part or name.startswith(f"{part}/") for part in prefixes)
    ]
    return _matched(group_by(goldens, _unit_name), after, project)


def is_build(project: Project, path: Path) -> bool:
    """Whether a path holds more artifacts than goldens. A few may have strayed among goldens."""
    if not path.is_dir():
        return True
    files = build.of_folder(replace(project, root=path), path).files
    others = [file for file in files if not _is_named_golden(file)]
    return sum(holds_something(project, file) for file in others) > len(files) - len(others)


def against_build(project: Project, path: Path) -> tuple[Build, list[Job]]:
    """Hold a folder or a file to the other build that stands in place of the project's goldens."""
    other, path = project.golden, project.locate(path)
    if not path.is_dir():
        new = build.of_whole_units(project, [path])
        units = build.units(new.files).items()
        return new, [Job(name, its, _counterpart(project, its[0].path)) for name, its in units]
    if not other.is_dir():
        raise UsageError("a folder can be compared only with a folder; correct --golden")
    new = build.of_folder(project.for_folder(path), path)
    part = name_within(new.project.root, path) or ""
    # A part is sought within the other build, unless the user has named that part itself.
    seeker = project if (other / part).is_dir() else replace(project, golden=other / part)
    jobs = of_folders(seeker, other, path)
    if not any(job.old and job.new for job in jobs):
        both = f"{project.shown(other)} and {project.shown(path)}"
        raise UsageError(f"{both} have no file of the same name; name the same folder of each")
    return new, [job._replace(name=f"{part}/{job.name}") if part else job for job in jobs]


def _counterpart(project: Project, path: Path) -> Sequence[File]:
    """Find a file in the other build: the unit with the longest name that ends the file's path."""
    other = project.golden
    if not other.is_dir():
        return of_files(project, other, path)[0].old
    units = build.units(build.of_folder(replace(project, root=other), other).files)
    whole = names.lasting(build.main_file(path).as_posix())
    if not (fitting := [unit for unit in units if whole.endswith(f"/{unit}")]):
        shown = project.shown(other)
        raise UsageError(f"{shown} has no file named like {project.shown(path)}; name it itself")
    return units[max(fitting, key=len)]


def _matched(
    old: Mapping[str, Sequence[File]], new: Mapping[str, Sequence[File]], project: Project
) -> list[Job]:
    def has_excluded_golden(job: Job) -> bool:
        goldens = filter(_is_named_golden, (*job.old, *job.new))
        return any(project.settings.is_golden_excluded(_unit_name(file)) for file in goldens)

    respelled = {names.counterpart(name, new, old.__contains__): name for name in new}
    old = {respelled.get(name, name): files for name, files in old.items()}
    jobs = (Job(name, new.get(name, []), old.get(name, [])) for name in sorted({*old, *new}))
    return [
        job
        for job in jobs
        if not has_excluded_golden(job)
        and not any(is_of_failed_reader(project, job.name, side) for side in (old, new))
    ]


def _side(project: Project, path: Path) -> Project:
    """Count names from the goldens' folder for a path within it, and else as for a build."""
    if name_within(project.golden, project.locate(path)) is not None:
        return replace(project, root=project.golden, artifacts=None)
    return project.for_folder(path) if project.locate(path).is_dir() else project


def _units_within(
    project: Project, folder: Path, *, may_be_build: bool = False
) -> dict[str, list[File]]:
    """Group files by their lasting names within this folder, so that any two folders match up."""
    side = _side(project, folder)
    part = name_within(side.root, side.locate(folder))
    files = build.of_folder(side, folder).files
    others = [file for file in files if not _is_named_golden(file)]
    if may_be_build and side.root != side.golden and len(others) < len(files):
        # Among artifacts, a stray golden would stand in for one that is missing.
        files = others if any(holds_something(side, file) for file in others) else files
    return group_by(files, lambda file: _unit_name(file).removeprefix(f"{part}/"))


def _has_reader(project: Project, name: str) -> bool:
    return any(map(project.settings.reader_for, project.settings.names_of(name)))


def _is_named_golden(file: File) -> bool:
    return file.name.endswith(GOLDEN_SUFFIX)


def _unit_name(file: File) -> str:
    return names.lasting(file.name.removesuffix(GOLDEN_SUFFIX))

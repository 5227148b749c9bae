"""From the paths that the user named to files. Nothing here opens one."""

import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from .. import _formats
from .._core.artifact import Origin
from .._core.findings import UsageError
from .._core.groups import group_by
from . import names
from .names import name_within
from .project import Project
from .walk import walk

BUILD_IT = "build it first, or correct the path"


@dataclass(frozen=True)
class File(Origin):
    """A file that may be an artifact, and the others that would belong to it."""

    path: Path
    companions: tuple[Path, ...] = ()
    contents: Sequence[bytes] = field(default=(), compare=False)
    """Its bytes and then its companions', if they are not to be read from the disk."""

    def __hash__(self) -> int:
        return hash(self.name)  # hashing a path is slow


class Build(NamedTuple):
    """The files that a run looks at."""

    project: Project
    files: Sequence[File]
    folders: Mapping[Path, Sequence[File]] = {}
    """The folders that were named, each with its files. Each must turn out to hold something."""
    is_whole: bool = False
    """Whether this is all of a build, so that a setting that matches nothing in it is a fault."""


def of_folder(project: Project, folder: Path) -> Build:
    folder = project.locate(folder)
    if not os.path.isdir(folder):
        what = "is no folder" if os.path.exists(folder) else "does not exist, or is closed to you"
        raise UsageError(f"the artifacts folder {project.shown(folder)} {what}; {BUILD_IT}")
    part = name_within(project.root, folder) or ""
    files = _files(walk(folder, part, skipped=project.golden), project)
    return Build(project, files, {folder: files}, is_whole=not part)


def of_paths(project: Project, paths: Sequence[Path], *, as_walked: bool = False) -> Build:
    """Unless ``as_walked``, a file of the build keeps its name when a folder above is named."""
    files: dict[Path, File] = {}
    folders, is_whole = {}, False
    for path in map(main_file, map(project.locate, paths)):
        if path.is_dir():
            part = of_folder(project.for_folder(path), path)
            is_outside = project.artifacts not in (None, part.project.root)
            found = (
                _named_as_in_build(part.files, project)
                if is_outside and not as_walked
                else part.files
            )
            if len(paths) == 1 or not names.is_by_product(path.name):  # as `build/*` names one
                folders[path] = found
            is_whole |= part.is_whole
        else:
            found = _files([(path, project.name_of(path))], project)
            found = found if as_walked else [named_file(project, path) for _ in found]
        files |= {file.path: file for file in found}
    return Build(project, _without_companions(files.values()), folders, is_whole)


def of_whole_units(project: Project, paths: Sequence[Path]) -> Build:
    """List files for their goldens. A named file brings along the others that share its own."""
    build = of_paths(project, paths, as_walked=True)
    files = {file.path: file for file in build.files}
    named = [files[path] for path in paths if path in files]
    wanted = units(named)
    for one in {file.path.parent: file for file in named}.values():
        others = beside(project, one.path, one.name)
        files |= {file.path: file for file in others if names.lasting(file.name) in wanted}
    return build._replace(files=list(files.values()))


def units(files: Iterable[File]) -> dict[str, list[File]]:
    """Group the files by their lasting names. Such a unit has one golden."""
    return group_by(files, lambda file: names.lasting(file.name))


def beside(project: Project, path: Path, name: str) -> list[File]:
    """The files in the same folder as this one, named as it is."""
    folder, slash, _ = name.rpartition("/")
    try:
        listing = os.listdir(path.parent)
    except OSError:
        return []
    return _files([(path.parent / each, folder + slash + each) for each in listing], project)


def named_file(project: Project, typed: Path) -> File:
    path = project.locate(typed)
    is_sure = project.artifacts and (project.skips_others or name_within(project.artifacts, path))
    return replace(file_at(path, project.name_of(path)), is_name_in_doubt=not is_sure)


def file_at(path: Path, name: str) -> File:
    return File(name, path, _existing(path, (each.companions for each in _formats.formats())))


def file_in_memory(content: str | bytes, name: str) -> File:
    data = content.encode("utf-8", "replace") if isinstance(content, str) else bytes(content)
    return File(name, Path(name), contents=[data])


def main_file(path: Path) -> Path:
    """The file that this one is a companion of, or else itself."""
    found = _existing(path, (each.belongs_to for each in _formats.formats()))
    return found[0] if found else path


def _existing(
    path: Path, namers: Iterable[Callable[[str], Iterable[str]] | None]
) -> tuple[Path, ...]:
    """Of the names that formats derive from this file's, the files that stand beside it."""
    possible = (path.with_name(name) for namer in namers if namer for name in namer(path.name))
    return tuple(filter(os.path.lexists, possible))


def _files(found: Iterable[tuple[Path, str]], project: Project) -> list[File]:
    """Sort the files by name, and leave out the excluded and the record beside the goldens."""
    listed = [file_at(path, name) for path, name in found if path.name != names.FOLDER_RECORD]
    files = _without_companions(listed)
    kept = (file for file in files if not project.settings.is_excluded(file.name))
    return sorted(kept, key=lambda file: file.name)


def _without_companions(files: Collection[File]) -> list[File]:
    companions = {path for file in files for path in file.companions}
    return [file for file in files if file.path not in companions] if companions else list(files)


def _named_as_in_build(files: Sequence[File], project: Project) -> list[File]:
    renamed = (
        replace(file, name=project.name_of(file.path))
        if project.artifacts and file.path.is_relative_to(project.artifacts)
        else file
        for file in files
    )
    return [file for file in renamed if not project.settings.is_excluded(file.name)]

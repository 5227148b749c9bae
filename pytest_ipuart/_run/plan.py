"""From what the user named to files, and to units: the files that share one golden."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from .. import _formats
from .._core.findings import UsageError
from .._core.groups import group_by
from .._core.wording import inert
from .._project import names
from .._project.names import name_within
from .._project.project import Project
from .._project.walk import walk
from .._reading.cache import Cache
from .._reading.recognise import (
    File,
    Known,
    PassedOver,
    file_at,
    has_text_suffix,
    identify,
    main_file,
)
from .._store import golden_format

_ADVICE = "build it first, or correct the path"


class Plan(NamedTuple):
    """Files to look at. None has been opened yet."""

    project: Project
    files: Sequence[File]
    folders: Mapping[Path, Sequence[File]] = {}
    """Those that were named, each with its files. Each must turn out to hold something."""
    is_whole: bool = False
    """Whether this is all of a build, so that whatever matches nothing in it is a fault."""


class _Artifacts(Mapping[File, Known]):
    """One whose name shows it to be an artifact is opened only if someone asks for its kind."""

    def __init__(self, project: Project, files: list[File], known: Mapping[File, Known]) -> None:
        self._project, self._known = project, {file: known.get(file) for file in files}

    def __getitem__(self, file: File) -> Known:
        if (known := self._known[file]) is None:
            found = _known(self._project, file)
            known = self._known[file] = found if isinstance(found, Known) else Known(None)
        return known

    def __iter__(self) -> Iterator[File]:
        return iter(self._known)

    def __len__(self) -> int:
        return len(self._known)


class Build(NamedTuple):
    """A folder whose files are recognised and not yet read, as pytest needs it to collect."""

    project: Project
    folder: Path
    is_whole: bool
    artifacts: Mapping[File, Known]
    passed_over: Mapping[File, PassedOver]


def of_folder(project: Project, folder: Path) -> Plan:
    folder = project.locate(folder)
    if not os.path.isdir(folder):
        what = "is no folder" if os.path.exists(folder) else "does not exist, or is closed to you"
        raise UsageError(f"the artifacts folder {project.shown(folder)} {what}; {_ADVICE}")
    part = name_within(project.root, folder) or ""
    files = _files(walk(folder, part, skipped=project.golden), project)
    return Plan(project, files, {folder: files}, is_whole=not part)


def of_file(project: Project, path: Path) -> File:
    path = project.locate(path)
    return file_at(path, project.name_of(path))


def of_paths(project: Project, paths: Sequence[Path]) -> Plan:
    """Any files and folders. In the settings' folder, a file has one name however it is reached."""
    files: dict[Path, File] = {}
    folders, is_whole = {}, False
    for path in map(main_file, map(project.locate, paths)):
        if path.is_dir():
            part = of_folder(project.for_folder(path), path)
            found = _named_as_in_settings(part, project)
            if len(paths) == 1 or not names.is_by_product(path.name):  # as `build/*` names one
                folders[path] = found
            is_whole |= part.is_whole
        else:
            found = _files([(path, project.name_of(path))], project)
        files |= {file.path: file for file in found}
    return Plan(project, _without_companions(files.values()), folders, is_whole)


def beside(project: Project, path: Path, name: str) -> list[File]:
    """The files in the same folder as this one, named as it is."""
    folder, slash, _ = name.rpartition("/")
    try:
        listing = os.listdir(path.parent)
    except OSError:
        return []
    return _files([(path.parent / each, folder + slash + each) for each in listing], project)


def units(files: Iterable[File]) -> dict[str, list[File]]:
    return group_by(files, lambda file: names.lasting(file.name))


def must_be_artifact(project: Project, file: File) -> bool:
    """Its name, or a golden, shows that a file of no known kind is a broken artifact."""
    golden = project.golden_path(names.lasting(file.name))
    return names.is_telling(file.name) or golden_format.may_be_golden_file(golden)


def likely_golden(project: Project, file: File) -> Path | None:
    """One that this file would have, if names counted from a folder nearer to it."""
    if project.settings.folder("artifacts"):
        return None
    name, top = names.lasting(file.name), file.path.parents[file.name.count("/")]
    while name := name.partition("/")[2]:
        golden = project.golden_path(name)
        if golden_format.is_golden_file(golden) and not os.path.lexists(top / name):
            return golden
    return None


def is_damaged_golden(project: Project, file: File) -> bool:
    """For a file of no known kind. Other tools have empty goldens too, so its place must fit."""
    artifact_name = file.path.name.removesuffix(golden_format.SUFFIX)
    if artifact_name == file.path.name:
        return False
    is_at_home = name_within(project.golden, file.path) or "__snapshots__" in file.path.parts
    is_of_artifact = "." in artifact_name and has_text_suffix(artifact_name)
    return bool(is_at_home or is_of_artifact) and golden_format.may_be_golden_file(file.path)


def holds_something(project: Project, file: File) -> bool:
    """Whether it is an artifact or a golden, sound or broken."""
    is_artifact = isinstance(_known(project, file), Known)
    return (
        is_artifact or golden_format.is_golden_file(file.path) or is_damaged_golden(project, file)
    )


def survey(project: Project, folder: Path) -> Build:
    plan = of_folder(project, folder)
    (folder,) = plan.folders
    if any(file.path == folder for file in plan.files):
        shown = project.shown(folder)
        raise UsageError(f"the artifacts folder {shown} cannot be listed; correct its permissions")
    cache = Cache(project.cache) if project.cache else None
    found = {f: _known(project, f, cache) for f in plan.files if not names.is_telling(f.name)}
    others = {file: each for file, each in found.items() if isinstance(each, PassedOver)}
    known = {file: each for file, each in found.items() if isinstance(each, Known)}
    if not (artifacts := [file for file in plan.files if file not in others]):
        raise nothing_found(project, folder, others)
    # Those that need their neighbours come last, when those have been read.
    late = {kind.name for kind in _formats.kinds() if kind.across}
    artifacts.sort(key=lambda file: file in known and known[file].kind in late)
    return Build(project, folder, plan.is_whole, _Artifacts(project, artifacts, known), others)


def nothing_found(project: Project, folder: Path, others: Mapping[File, PassedOver]) -> UsageError:
    counted = f" (files of no known kind: {len(others):,})" if others else ""
    lines = [f"the folder {project.shown(folder)} holds no artifacts{counted}; {_ADVICE}"]
    near = [(file, each) for file, each in others.items() if each.is_near]
    by_cause = group_by(others.items(), lambda item: item[1])
    explained = [first for why, (first, *_) in by_cause.items() if why != PassedOver()]
    lines += [
        f"{project.shown(file.path)} was passed over: {each.cause}"
        for file, each in (near or explained)[:3]
    ]
    return UsageError("\n".join(map(inert, lines)))


def _known(project: Project, file: File, cache: Cache | None = None) -> Known | PassedOver:
    found = cache.identify(file) if cache else identify(file)
    is_broken = isinstance(found, PassedOver) and must_be_artifact(project, file)
    return Known(None) if is_broken else found


def _files(found: Iterable[tuple[Path, str]], project: Project) -> list[File]:
    """By name, without the excluded."""
    files = _without_companions([file_at(path, name) for path, name in found])
    kept = (file for file in files if not project.settings.is_excluded(file.name))
    return sorted(kept, key=lambda file: file.name)


def _without_companions(files: Collection[File]) -> list[File]:
    companions = {path for file in files for path in file.companions}
    return [file for file in files if file.path not in companions] if companions else list(files)


def _named_as_in_settings(part: Plan, project: Project) -> Sequence[File]:
    if part.project.root == project.root or not project.settings.folder("artifacts"):
        return part.files
    renamed = (
        replace(file, name=project.name_of(file.path))
        if file.path.is_relative_to(project.root)
        else file
        for file in part.files
    )
    return [file for file in renamed if not project.settings.is_excluded(file.name)]

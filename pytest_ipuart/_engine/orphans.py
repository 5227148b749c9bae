"""Goldens that have no artifact, and whether the artifact is surely gone.

This compares listings, and never goes by the tests that ran.
"""

import os
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from .._core.findings import InputError
from .._core.groups import group_by
from .._core.source import open_source
from . import golden_format, names
from .golden_format import SUFFIX
from .project import Project, name_within
from .walk import walk


class Orphan(NamedTuple):
    name: str
    path: Path
    doubt: str = ""
    """Why it must not be deleted, and what to do instead."""
    is_of_another_folder: bool = False
    """Whether the goldens as a whole were recorded from another folder than this run's."""


class _Trace(NamedTuple):
    """What stands where an artifact would be."""

    path: Path
    obstacle: str = ""
    """Why nothing can be seen beyond it. Without one, it is the artifact."""


def find(project: Project, folder: Path, units: Collection[str]) -> list[Orphan]:
    """For this part of the build, whose artifacts have these lasting names."""
    unmatched = sorted(_unmatched(project, folder, units))
    if not unmatched:
        return []
    in_use = _goldens_in_use(project)
    orphans = [orphan for orphan in unmatched if in_use.isdisjoint(_identity(orphan.path))]
    disk = _Disk()
    if doubt := _why_of_another_folder(project, units, orphans, disk):
        return [each._replace(doubt=doubt, is_of_another_folder=True) for each in orphans]
    return [each._replace(doubt=each.doubt or _doubt(project, each, disk)) for each in orphans]


def _unmatched(project: Project, folder: Path, units: Collection[str]) -> Iterator[Orphan]:
    part = name_within(project.root, folder) or ""
    top = project.golden / part
    for path, file_name in walk(top, part) if os.path.isdir(top) else ():
        name = file_name.removesuffix(SUFFIX)
        if os.path.isdir(path):
            if not project.settings.is_excluded(f"{file_name}/"):
                yield Orphan(name, path, "the folder cannot be listed; correct its permissions")
        elif (
            name != file_name
            and name not in units
            and not project.settings.is_golden_excluded(name)
            and _may_be_ours(path, name)
            and not _is_in_closed_folder(project, name, units)
        ):
            yield Orphan(name, path)


def _may_be_ours(path: Path, name: str) -> bool:
    """Other tools have empty goldens too, but do not name them after a file."""
    if PurePosixPath(name).suffix:
        return golden_format.may_be_golden_file(path)
    return golden_format.is_golden_file(path)


def _is_in_closed_folder(project: Project, name: str, units: Collection[str]) -> bool:
    """A folder that cannot be listed counts as a unit, and fails once for all that it holds."""
    folders = map(str, PurePosixPath(name).parents)
    return any(each in units and os.path.isdir(project.root / each) for each in folders)


def _goldens_in_use(project: Project) -> set[Hashable]:
    """By any file of the whole build, under any name that links or a file system give them."""
    files = walk(project.root, "", skipped=project.golden)
    goldens = {project.golden_path(names.lasting(name)) for _, name in files}
    return {key for golden in goldens for path in _link_chain(golden) for key in _identity(path)}


def _link_chain(path: Path) -> Iterator[Path]:
    yield path
    while os.path.islink(path) and os.path.exists(path):  # a loop of links does not exist
        path = path.parent / os.readlink(path)
        yield path


def _identity(path: Path) -> list[Hashable]:
    """That of a folder's entry, if it exists. Hard links to one file are different entries."""
    try:
        place = os.path.join(os.path.realpath(path.parent), path.name)
        return [(os.lstat(path).st_ino, names.composed(place).casefold())]
    except OSError:
        return []


def _doubt(project: Project, orphan: Orphan, disk: "_Disk") -> str:
    if trace := disk.look_for(project.root, orphan.name):
        place = project.shown(trace.path)
        if trace.obstacle:
            return f"its artifact may still exist, as {place} {trace.obstacle}; mend that first"
        advice = "if the golden is of no more use, delete it by hand"
        return f"{place} exists, but is not checked under this name; {advice}"
    try:
        source = open_source(orphan.path)
    except InputError:
        source = None
    if source is None or source.is_lfs_pointer:
        return "it has no artifact, but cannot be read; if it is of no more use, delete it by hand"
    return ""


def _why_of_another_folder(
    project: Project, units: Collection[str], orphans: Sequence[Orphan], disk: "_Disk"
) -> str:
    """Only the setting `artifacts` says where names count from, so without it this is a guess.

    It goes by where the orphans' artifacts are. One that lies in the project's own tree may be a
    source of the build, or have been moved out of it, and so counts only if nothing else fits.
    """
    root, stated = project.root, project.settings.folder("artifacts")
    if stated and name_within(project.locate(stated), root) == "":
        return ""
    fits_nothing = not any(os.path.lexists(project.golden_path(name)) for name in units)
    others = [*filter(None, [stated]), *_folders_beside(root)] if fits_nothing else []
    for other in (*root.parents, *others):
        is_telling = fits_nothing or not project.golden.is_relative_to(other)
        for path in disk.artifacts(other, (orphan.name for orphan in orphans)):
            if is_telling or path.is_relative_to(root):
                return (
                    f"the goldens were recorded from {project.shown(other)}, which holds "
                    f"{project.shown(path)}, and not from {project.shown(root)}; name that "
                    "folder, or set `artifacts` to the folder of the whole build"
                )
    return ""


def _folders_beside(folder: Path) -> list[Path]:
    try:
        return sorted(each for each in folder.parent.iterdir() if each != folder)
    except OSError:
        return []


class _Disk:
    """Finds files by their lasting names, and lists each folder once."""

    def __init__(self) -> None:
        self._listings: dict[Path, dict[str, list[Path]] | None] = {}

    def look_for(self, top: Path, lasting_name: str) -> _Trace | None:
        """None only if there is surely no such file."""
        name, is_folder, rest = lasting_name.partition("/")
        if (listing := self._listing(top)) is None:
            return _Trace(top, "cannot be listed")
        for path in listing.get(name if not is_folder else names.lasting(name), ()):
            if not os.path.exists(path):
                return _Trace(path, "is a dead link" if os.path.islink(path) else "is closed")
            if not os.path.isdir(path) and not is_folder:
                return _Trace(path)
            if is_folder and (trace := self.look_for(path, rest)):
                return trace
        return None

    def artifacts(self, top: Path, lasting_names: Iterable[str]) -> Iterator[Path]:
        traces = (self.look_for(top, name) for name in lasting_names)
        return (trace.path for trace in traces if trace and not trace.obstacle)

    def _listing(self, folder: Path) -> dict[str, list[Path]] | None:
        if folder not in self._listings:
            try:
                entries = list(folder.iterdir()) if os.path.isdir(folder) else []
            except OSError:
                self._listings[folder] = None
            else:
                self._listings[folder] = group_by(entries, _lasting_name)
        return self._listings[folder]


def _lasting_name(path: Path) -> str:
    return names.lasting(names.composed(path.name))

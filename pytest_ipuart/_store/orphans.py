"""Goldens that have no artifact, and whether the artifact is surely gone.

This compares listings, and never goes by the tests that ran.
"""

import os
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from .._core.findings import InputError, UsageError
from .._core.source import open_source
from .._core.wording import inert
from .._project.names import name_within
from .._project.project import Project
from .._project.walk import walk
from . import golden_format
from .aliases import Aliases
from .golden_format import SUFFIX
from .traces import Disk


class Orphan(NamedTuple):
    name: str
    path: Path
    doubt: str = ""
    """Why it must not be deleted, and what to do instead."""
    is_of_another_folder: bool = False
    """Whether the goldens as a whole were recorded from another folder than this run's."""


def find(project: Project, folder: Path, units: Collection[str]) -> list[Orphan]:
    """For this part of the build, whose artifacts have these lasting names."""
    unmatched = sorted(_unmatched(project, folder, units))
    if not unmatched:
        return []
    disk, aliases, orphans = Disk(), Aliases(project, units), []
    for orphan in unmatched:
        others = [name for name in aliases.of(orphan.path) if name != orphan.name]
        is_in_use = any(not trace.obstacle for trace in disk.traces(project.root, others))
        if not (is_in_use or any(map(project.settings.is_golden_excluded, others))):
            doubt = orphan.doubt or _doubt(project, orphan.path, [orphan.name, *others], disk)
            orphans.append(orphan._replace(doubt=doubt))
    unseen = [name for name in aliases.all if not disk.look_for(project.root, name)]
    if orphans and (doubt := _why_of_another_folder(project, units, unseen, disk)):
        return [each._replace(doubt=doubt, is_of_another_folder=True) for each in orphans]
    return orphans


def require_own_folder(orphans: Iterable[Orphan]) -> None:
    """An update would write goldens under the wrong names, perhaps over those of other files."""
    for orphan in orphans:
        if orphan.is_of_another_folder:
            raise UsageError(inert(f"nothing was updated, as {orphan.doubt}"))


def _unmatched(project: Project, folder: Path, units: Collection[str]) -> Iterator[Orphan]:
    part = name_within(project.root, folder) or ""
    top = project.golden / part
    for path, file_name in walk(top, part) if os.path.isdir(top) else ():
        name = file_name.removesuffix(SUFFIX)
        if name != file_name and name in units:
            continue
        if os.path.isdir(path):
            if not project.settings.is_excluded(f"{file_name}/"):
                yield Orphan(name, path, "the folder cannot be listed; correct its permissions")
        elif (
            name != file_name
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


def _doubt(project: Project, golden: Path, its_names: Sequence[str], disk: Disk) -> str:
    if trace := next(disk.traces(project.root, its_names), None):
        place = project.shown(trace.path)
        if trace.obstacle:
            return f"its artifact may still exist, as {place} {trace.obstacle}; mend that first"
        advice = "if the golden is of no more use, delete it by hand"
        return f"{place} exists, but is not checked under this name; {advice}"
    stated = project.settings.folder("artifacts")
    if stated and (trace := next(disk.traces(project.locate(stated), its_names), None)):
        place = project.shown(trace.path)
        return f"{place} is in the folder that `artifacts` names; prune from that folder"
    try:
        source = open_source(golden)
    except InputError:
        source = None
    if source is None or source.is_lfs_pointer:
        return "it has no artifact, but cannot be read; if it is of no more use, delete it by hand"
    return ""


def _why_of_another_folder(
    project: Project, units: Collection[str], unseen: Sequence[str], disk: Disk
) -> str:
    """Only the setting `artifacts` says where names count from, so without it this is a guess.

    It looks around this folder for the artifacts that are ``unseen`` in it. One in a folder above
    tells. In the project's own tree, though, it may be a source of the build or have been moved
    out of it, so there it counts only if no artifact here has a golden. A folder beside this one
    may be an older build, and counts only if it fits more of the goldens than this one does.
    """
    root, stated = project.root, project.settings.folder("artifacts")
    if stated and name_within(project.locate(stated), root) == "":
        return ""
    fitting = sum(os.path.lexists(project.golden_path(name)) for name in units)
    others = [*filter(None, [stated]), *_folders_beside(root)] if len(unseen) > fitting else []
    others += _folders_within(project, units, unseen, more_than=fitting)
    for other in (*root.parents, *others):
        found = [trace.path for trace in disk.traces(other, unseen) if trace.path != other]
        if other in root.parents:
            is_telling = not (fitting and project.golden.is_relative_to(other))
        else:
            is_telling = len(found) > fitting
        if not is_telling:
            found = [path for path in found if path.is_relative_to(root)]
        if found:
            return (
                f"the goldens seem to be those of {project.shown(other)}, which holds "
                f"{project.shown(found[0])}, and not of {project.shown(root)}; name that "
                "folder, or set `artifacts` to the folder of the whole build"
            )
    return ""


def _folders_within(
    project: Project, units: Collection[str], unseen: Sequence[str], more_than: int
) -> list[Path]:
    """A folder that holds the goldens is more likely the project's than the build's."""
    if not project.golden.is_relative_to(project.root):
        return []
    sought = set(unseen)
    holding = Counter(
        name[:at]
        for name in units
        for at, c in enumerate(name)
        if c == "/" and name[at + 1 :] in sought
    )
    return [project.root / folder for folder, number in holding.items() if number > more_than]


def _folders_beside(folder: Path) -> list[Path]:
    try:
        return sorted(each for each in folder.parent.iterdir() if each != folder)
    except OSError:
        return []

"""Goldens that have no artifact, and whether the artifact is surely gone.

This compares listings, and never goes by the tests that ran.
"""

import os
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from .._core.findings import InputError
from .._core.groups import group_by
from .._core.source import open_source
from .._project import names
from .._project.names import GOLDEN_SUFFIX, composed, name_within
from .._project.project import Project
from .._project.walk import walk
from . import golden_format


class Orphan(NamedTuple):
    name: str
    path: Path
    doubt: str = ""
    """Why it must not be deleted, and what to do instead."""
    is_of_another_folder: bool = False
    """Whether the goldens as a whole are those of another folder than this run's."""


def find(project: Project, folder: Path, units: Collection[str]) -> list[Orphan]:
    """List the orphans of a build or a part of one, whose files have these lasting names."""
    unmatched = sorted(_unmatched(project, folder, units))
    if not unmatched:
        return []
    disk, aliases, orphans = _Disk(), _aliases(project, units), []
    for orphan in unmatched:
        others = sorted(aliases.get(_entry(orphan.path), set()) - {orphan.name})
        is_in_use = any(not trace.obstacle for trace in disk.traces(project.root, others))
        if not (is_in_use or any(map(project.settings.is_golden_excluded, others))):
            its_names = [orphan.name, *others, *project.settings.unread_file_of(orphan.name)]
            doubt = orphan.doubt or _doubt(project, orphan.path, its_names, disk)
            orphans.append(orphan._replace(doubt=doubt))
    if orphans and (doubt := _why_of_another_folder(project, units, orphans, disk)):
        return [each._replace(doubt=doubt, is_of_another_folder=True) for each in orphans]
    return orphans


def _why_of_another_folder(
    project: Project, units: Collection[str], orphans: Sequence[Orphan], disk: "_Disk"
) -> str:
    """Say why names must not count from this run's folder, which leaves these goldens over.

    Only the goldens' own folder can show that an artifact is gone. Where that is not known, or no
    longer exists, this run's is taken for it if most goldens have their artifact here, and no
    folder above has one of the others.
    """
    if project.root == project.artifacts:
        return ""
    here, example = project.shown(project.root), orphans[0].name
    own = project.artifacts if project.artifacts and os.path.isdir(project.artifacts) else None
    # Beside the goldens, a file of that name may be a source, or have been moved out of the build.
    for above in (each for each in project.root.parents if not project.golden.is_relative_to(each)):
        if not own and any(disk.traces(above, (orphan.name for orphan in orphans))):
            own = above
    if own:
        are = "are" if own == project.artifacts else "seem to be"
        return (
            f"the goldens {are} those of {project.shown(own)}, and {here} has no "
            f"{example}; name that folder, or set `artifacts` to the folder of the whole build"
        )
    if (fitting := sum(os.path.lexists(project.golden_path(n)) for n in units)) > len(orphans):
        return ""
    return (
        f"the goldens may be another folder's: {len(orphans):,} of {len(orphans) + fitting:,} have "
        f"no artifact in {here}, such as {example}; name the folder of the whole build, or set "
        "`artifacts` to it"
    )


def _unmatched(project: Project, folder: Path, units: Collection[str]) -> Iterator[Orphan]:
    part = name_within(project.root, folder) or ""
    top = project.golden / part
    for path, file_name in walk(top, part) if os.path.isdir(top) else ():
        name = file_name.removesuffix(GOLDEN_SUFFIX)
        if name != file_name and name in units:
            continue
        if os.path.isdir(path):
            if not project.settings.is_excluded(f"{file_name}/"):
                yield Orphan(name, path, "the folder cannot be listed; correct its permissions")
        elif (
            name != file_name
            and not project.settings.is_golden_excluded(name)
            and _may_be_ours(path, name)
            and not _is_of_other_goldens(project, name)
            and not _is_in_closed_folder(project, name, units)
        ):
            yield Orphan(name, path)


def _may_be_ours(path: Path, name: str) -> bool:
    """Other tools have empty goldens too, but do not name them after a file."""
    if PurePosixPath(name).suffix:
        return golden_format.may_be_golden_file(path)
    return golden_format.is_golden_file(path)


def _is_of_other_goldens(project: Project, name: str) -> bool:
    """Another configuration may keep its goldens within ours, and they have their own record."""
    folders = PurePosixPath(name).parents[:-1]
    return any(os.path.exists(project.golden / each / names.FOLDER_RECORD) for each in folders)


def _is_in_closed_folder(project: Project, name: str, units: Collection[str]) -> bool:
    """A folder that cannot be listed counts as a unit, and fails once for all that it holds."""
    folders = map(str, PurePosixPath(name).parents)
    return any(each in units and os.path.isdir(project.root / each) for each in folders)


def _doubt(project: Project, golden: Path, its_names: Sequence[str], disk: "_Disk") -> str:
    """Say why a golden must not be deleted. Empty if its artifact is surely gone."""
    if trace := next(disk.traces(project.root, its_names), None):
        place = project.shown(trace.path)
        if trace.obstacle:
            return f"its artifact may still exist, as {place} {trace.obstacle}; fix that first"
        advice = "if the golden is of no more use, delete it by hand"
        return f"{place} exists, but is not checked under this name; {advice}"
    try:
        source = open_source(golden)
    except InputError:
        source = None
    if source is None or source.is_lfs_pointer:
        return "it has no artifact, but cannot be read; if it is of no more use, delete it by hand"
    return ""


def _aliases(project: Project, units: Iterable[str]) -> dict[Hashable, set[str]]:
    """For each entry of a folder, the names whose golden would be lost if it were deleted.

    Several names lead to one golden through links, or on a file system that ignores case.
    """
    found: dict[Hashable, set[str]] = {}
    for name in {*units, *_every_name(project.golden, "", frozenset())}:
        for entry in filter(None, map(_entry, _link_chain(project.golden_path(name)))):
            found.setdefault(entry, set()).add(name)
    return found


def _every_name(folder: Path, prefix: str, above: frozenset[str]) -> Iterator[str]:
    """List the goldens' names. Unlike a walk, this enters a folder under each of its names."""
    real = os.path.realpath(folder)
    with suppress(OSError):
        for name in os.listdir(folder) if real not in above else ():
            if os.path.isdir(folder / name):
                yield from _every_name(folder / name, f"{prefix}{name}/", above | {real})
            elif name.endswith(GOLDEN_SUFFIX):
                yield composed(prefix + name.removesuffix(GOLDEN_SUFFIX))


def _link_chain(path: Path) -> Iterator[Path]:
    yield path
    while os.path.islink(path) and os.path.exists(path):  # a loop of links does not exist
        path = path.parent / os.readlink(path)
        yield path


def _entry(path: Path) -> Hashable:
    """What tells an entry of a folder from any other, even from a hard link to the same file."""
    try:
        place = os.path.join(os.path.realpath(path.parent), path.name)
        return os.lstat(path).st_ino, composed(place).casefold()
    except OSError:
        return None


class _Trace(NamedTuple):
    """What stands where an artifact would be."""

    path: Path
    obstacle: str = ""
    """Why nothing can be seen beyond it. With no obstacle, it is the artifact."""


class _Disk:
    """Finds files by their lasting names, and lists each folder once."""

    def __init__(self) -> None:
        self._listing = cache(_listing)

    def look_for(self, top: Path, lasting_name: str) -> _Trace | None:
        """Find a file, or what may hide it. Gives None only if there is surely no such file."""
        name, is_folder, rest = lasting_name.partition("/")
        if (listing := self._listing(top)) is None:
            return _Trace(top, "cannot be listed")
        for path in listing.get(names.lasting(name), ()):
            if not os.path.exists(path):
                return _Trace(path, "is a dead link" if os.path.islink(path) else "is closed")
            if not os.path.isdir(path) and not is_folder:
                return _Trace(path)
            if is_folder and (trace := self.look_for(path, rest)):
                return trace
        return None

    def traces(self, top: Path, lasting_names: Iterable[str]) -> Iterator[_Trace]:
        return filter(None, (self.look_for(top, name) for name in lasting_names))


def _listing(folder: Path) -> dict[str, list[Path]] | None:
    """Group a folder's entries by their lasting names. Gives None if it cannot be listed."""
    try:
        entries = list(folder.iterdir()) if os.path.isdir(folder) else []
    except OSError:
        return None
    return group_by(entries, lambda path: names.lasting(composed(path.name)))

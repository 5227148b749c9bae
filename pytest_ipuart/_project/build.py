"""From the paths that the user named to files. Only those that have a reader are opened here."""

import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from .. import _formats
from .._core.artifact import Origin
from .._core.findings import UNREADABLE, Finding, InputError, UsageError
from .._core.groups import group_by
from .._core.source import stored_bytes
from .._core.wording import inert, listing
from .._formats.neutral import encoding
from .._formats.neutral.document import KINDS
from . import names, readers
from .names import name_within
from .project import Project
from .settings import applies
from .walk import walk

BUILD_IT = "build it first, or correct the path"


@dataclass(frozen=True)
class File(Origin):
    """A file that may be an artifact, and the others that would belong to it."""

    path: Path
    companions: tuple[Path, ...] = ()
    contents: Sequence[bytes] = field(default=(), compare=False)
    """Its bytes and then its companions', if they are not to be read from the disk."""
    is_made: bool = field(default=False, compare=False)
    """Whether its contents are a document that we wrote out, whose lines no user has seen."""
    is_asked_for: bool = field(default=False, compare=False)
    """Whether it is to be read even if its format spares it."""
    faults: tuple[Finding, ...] = field(default=(), compare=False)
    """Why no document could be made, as when its reader failed."""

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
    named: Collection[str] = ()
    """The names of the files that were named alone. Each stands for all its documents."""


def of_folder(project: Project, folder: Path) -> Build:
    folder = project.locate(folder)
    files = through_readers(project, _files_in(project, folder))
    return Build(project, files, {folder: files}, is_whole=not name_within(project.root, folder))


def of_paths(project: Project, paths: Sequence[Path], *, as_walked: bool = False) -> Build:
    """Unless ``as_walked``, a file of the build keeps its name when a folder above is named."""
    files: dict[Path, File] = {}
    folders, is_whole, named = {}, False, []
    for path in map(main_file, map(project.locate, paths)):
        if path.is_dir():
            own = project.for_folder(path)
            found = _files_in(own, path)
            if project.artifacts not in (None, own.root) and not as_walked:
                found = _named_as_in_build(found, project)
            is_whole |= not name_within(own.root, path)
        else:
            found = _files([(path, project.name_of(path))], project)
            found = found if as_walked else [named_file(project, path) for _ in found]
            named += [file.name for file in found]
        found = through_readers(project, found)
        # `build/*` may name a folder that is only a by-product.
        if path.is_dir() and (len(paths) == 1 or not names.is_by_product(path.name)):
            folders[path] = found
        files |= {file.path: file for file in found}
    return Build(project, _without_companions(files.values()), folders, is_whole, named)


def of_whole_units(project: Project, paths: Sequence[Path]) -> Build:
    """List files for their goldens. A named file brings along the others that share its own."""
    build = of_paths(project, paths, as_walked=True)
    files = {file.path: file for file in build.files}
    named = [files[path] for path in paths if path in files]
    wanted = units(named)
    for one in {file.path.parent: file for file in named}.values():
        others = (file for file in beside(project, one.path, one.name) if file.path not in files)
        of_units = [file for file in others if names.lasting(file.name) in wanted]
        files |= {file.path: file for file in through_readers(project, of_units)}
    return build._replace(files=list(files.values()))


def through_readers(project: Project, files: Iterable[File]) -> list[File]:
    """Put the documents that a reader makes of a file in that file's place."""
    found = (each for file in files for each in _documents_of(project, file))
    return [
        each for each in found if not (each.is_made and project.settings.is_excluded(each.name))
    ]


def one_artifact(project: Project, file: File) -> File:
    """Pass a file through its reader, where just one artifact is wanted."""
    first, *others = _documents_of(project, file)
    if others:
        several = listing([project.shown(each.path) for each in (first, *others)])
        raise UsageError(inert(f"{project.shown(file.path)} holds several; name one: {several}"))
    return first


def possible_documents(build: Build) -> list[str]:
    """List the names that the documents of the files that were named alone could have."""
    read = filter(build.project.settings.reader_for, build.named)
    return [name + ending for name in read for ending in ("", *(f".{kind}" for kind in KINDS))]


def exists(project: Project, typed: Path) -> bool:
    """Whether a path names a file or folder, or may name one of a file's documents."""
    path = project.locate(typed)
    is_of_reader = len(project.settings.names_of(project.name_of(path))) > 1
    return os.path.lexists(path) or (is_of_reader and os.path.isfile(path.with_suffix("")))


def of_document(document: object, file: File, ending: str = "") -> File:
    """Make a document stand for a file, whose name and path get this ending."""
    made = replace(file, name=file.name + ending, path=Path(f"{file.path}{ending}"), companions=())
    try:
        return replace(made, contents=[encoding.encode(document)], is_made=True)
    except InputError as error:
        return replace(made, faults=error.findings)


def _documents_of(project: Project, file: File) -> list[File]:
    settings = project.settings
    *_, of_whole = settings.names_of(file.name)
    if of_whole != file.name and (file.contents or not os.path.lexists(file.path)):
        found = _documents_of(project, replace(file, name=of_whole, path=file.path.with_suffix("")))
        if chosen := [d for d in found if d.name == file.name or (d.name == of_whole and d.faults)]:
            return chosen
        others = listing([each.name for each in found])
        raise UsageError(inert(f"there is no {file.name}, as the reader gives only {others}"))
    call = settings.reader_for(file.name)
    if not call or not (file.contents or os.path.isfile(file.path)):
        return [file]
    file = file if file.contents else replace(file, made_from=file.path)
    try:
        data = file.contents[0] if file.contents else stored_bytes(file.path)
        returned = readers.documents(call, settings, data, file.name)
    except InputError as error:
        return [replace(file, faults=error.findings)]
    made = [of_document(document, file, ending) for ending, document in returned.items()]
    if taken := [d.name for d in made if d.made_from not in (None, d.path) and d.path.exists()]:
        message = f"one of its documents would be named {taken[0]}, as another file is"
        return [replace(file, faults=(UNREADABLE.finding(message, cure="Rename that file."),))]
    return made


def units(files: Iterable[File]) -> dict[str, list[File]]:
    """Group the files by their lasting names. Such a unit has one golden."""
    return group_by(files, lambda file: names.lasting(file.name))


def beside(project: Project, path: Path, name: str) -> list[File]:
    """The files in the same folder as this one, named as it is."""
    folder, slash, _ = name.rpartition("/")
    try:
        listed = os.listdir(path.parent)
    except OSError:
        return []
    return _files([(path.parent / each, folder + slash + each) for each in listed], project)


def named_file(project: Project, typed: Path) -> File:
    path = project.locate(typed)
    is_sure = project.artifacts and (project.skips_others or name_within(project.artifacts, path))
    (file,) = _with_minima([file_at(path, project.name_of(path))], project)
    # A hook names any file, and `build/*` names the by-products too.
    is_meant = not (project.skips_others or names.is_by_product(path.name))
    return replace(file, is_name_in_doubt=not is_sure, is_asked_for=is_meant or file.is_asked_for)


def file_at(path: Path, name: str) -> File:
    return File(name, path, _existing(path, (each.companions for each in _formats.formats())))


def file_in_memory(content: str | bytes, name: str) -> File:
    data = content.encode("utf-8", "replace") if isinstance(content, str) else bytes(content)
    return File(name, Path(name), contents=[data], is_asked_for=True)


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


def _files_in(project: Project, folder: Path) -> list[File]:
    if not os.path.isdir(folder):
        what = "is no folder" if os.path.exists(folder) else "does not exist, or is closed to you"
        raise UsageError(f"the artifacts folder {project.shown(folder)} {what}; {BUILD_IT}")
    part = name_within(project.root, folder) or ""
    return _files(walk(folder, part, skipped=project.golden), project)


def _files(found: Iterable[tuple[Path, str]], project: Project) -> list[File]:
    """Sort the files by name, and leave out the excluded and the record beside the goldens."""
    listed = [file_at(path, name) for path, name in found if path.name != names.FOLDER_RECORD]
    files = _without_companions(listed)
    kept = (file for file in files if not project.settings.is_excluded(file.name))
    return sorted(_with_minima(kept, project), key=lambda file: file.name)


def _with_minima(files: Iterable[File], project: Project) -> Iterable[File]:
    """Ask for each file of which a `min` expects something, as a spare one would escape it."""
    settings = project.settings
    facts = _formats.facts_of_spare_files()
    asking = [e for e in settings.values.get("expect", ()) if facts.intersection(e.get("min", ()))]
    for file in files:
        is_asked_for = any(applies(entry, *settings.names_of(file.name)) for entry in asking)
        yield replace(file, is_asked_for=True) if is_asked_for else file


def asked_for(files: Iterable[File]) -> list[File]:
    return [replace(file, is_asked_for=True) for file in files]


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

"""What the commands share: reading the files named, and writing to the terminal."""

import errno
import json
import os
import sys
from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path
from typing import IO, Any, TypeVar

from termcolor import colored

from .._core.artifact import Artifact
from .._core.files import require_replaceable, write_atomically
from .._core.findings import InputError, UsageError
from .._core.wording import inert_json
from .._project.build import exists, named_file, one_artifact
from .._project.project import Project
from .._project.settings_reader import chosen_settings, find_settings
from .._reading import evaluation
from .._reading.recognise import Recognised, Skipped, identify, must_be_artifact, recognise
from .._render.findings import finding_lines
from .._render.tone import Toned
from .._run.opening import open_project

if sys.platform == "win32":
    from colorama import just_fix_windows_console

    just_fix_windows_console()

T = TypeVar("T")
_LEAST_FOR_PROGRESS = 50


def project_here(arguments: Namespace) -> Project:
    here, config = Path.cwd(), arguments.config
    settings = chosen_settings(here / config) if config else find_settings(here)
    golden, is_cached, jobs = arguments.golden, arguments.is_cached, arguments.jobs
    return open_project(settings, here, golden=golden, is_cached=is_cached, processes=jobs)


def default_path(project: Project) -> Path:
    if project.artifacts:
        return Path(project.shown(project.artifacts))
    raise UsageError("name the build's folder, or set `artifacts` in the settings")


def require(project: Project, *paths: Path) -> None:
    for path in paths:
        if not exists(project, path):
            raise UsageError(f"{path}: there is no such file or folder")


def no_artifact(path: Path, project: Project) -> UsageError:
    why = identify(project, named_file(project, path)).why_skipped
    return UsageError(f"{path}: {evaluation.no_artifact(why).message}")


def load_named(path: Path, project: Project) -> tuple[Recognised, Artifact] | None:
    """Read one file that must be an artifact. If it is broken, say why and give None."""
    require(project, path)
    if path.is_dir():
        raise UsageError(f"{path} is a folder, and this command takes one file")
    file = one_artifact(project, named_file(project, path))
    try:
        found = recognise(file)
        return found, found.read(project.settings.options(file.name))
    except InputError as error:
        if isinstance(error, Skipped) and not must_be_artifact(project, file):
            raise no_artifact(path, project) from None
        warn(finding_lines(project.shown(file.path), error.findings))
        return None


def warn(lines: Iterable[str]) -> None:
    """Write to stderr, as a program may be reading the output."""
    _write(sys.stderr, "".join(f"{line}\n" for line in lines))


def say(lines: Iterable[str]) -> None:
    _write(sys.stdout, "".join(f"{_painted(line)}\n" for line in lines))


def prompt(question: str) -> None:
    _write(sys.stdout, _painted(question))


def _write(stream: IO[Any], content: str | bytes) -> None:
    """Once nobody reads a stream, the command goes on without it, and so keeps its verdict."""
    try:
        stream.write(content)
        stream.flush()
    except OSError as error:
        is_closed = error.errno in (errno.EPIPE, errno.EBADF, errno.EINVAL)  # the last on Windows
        if not is_closed and stream is not sys.stderr:
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _painted(line: str) -> str:
    return colored(line, line.colour) if isinstance(line, Toned) else line


def emit(data: bytes) -> None:
    """Write for files and programs: UTF-8 with plain line feeds, whatever the console's habits."""
    _write(sys.stdout.buffer, data)


def emit_lines(lines: Iterable[str]) -> None:
    emit("".join(f"{line}\n" for line in lines).encode())


def emit_json(document: Any) -> None:
    emit(inert_json(json.dumps(document, indent=2).encode()) + b"\n")


def require_same_format(output: Path, found: Recognised, project: Project) -> None:
    def is_alike(path: Path) -> bool:
        other = identify(project, named_file(project, path))
        return (other.kind, other.format) == (found.format.kind, found.format.name)

    if call := project.settings.reader_for(project.name_of(project.locate(output))):
        raise UsageError(f"{output} would be given to the reader {call}; name another file")
    require_replaceable(output, f"of the same format as {found.file.path.name}", is_alike)


def write_output(path: Path, content: str | bytes) -> None:
    try:
        write_atomically(path, content.encode() if isinstance(content, str) else content)
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from None


def with_progress(items: Iterable[T], total: int) -> Iterable[T]:
    if total < _LEAST_FOR_PROGRESS or not sys.stderr.isatty():
        return items  # and spare a hook the import
    from tqdm import tqdm

    return tqdm(items, total=total, unit=" files", leave=False)

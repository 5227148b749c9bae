"""What the commands share: reading the files named, and writing to the terminal."""

import json
import os
import sys
from argparse import Namespace
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, TypeVar

from termcolor import colored

from .._core.files import write_atomically
from .._core.findings import Finding, UsageError
from .._project.project import Project, open_project
from .._project.settings_reader import chosen_settings, find_settings
from .._reading import recognise
from .._reading.recognise import Loaded, PassedOver
from .._render.findings import finding_lines
from .._render.tone import Toned
from .._run import plan

if sys.platform == "win32":
    from colorama import just_fix_windows_console

    just_fix_windows_console()

T = TypeVar("T")
_LEAST_FOR_PROGRESS = 50


def project_here(arguments: Namespace) -> Project:
    here, config = Path.cwd(), arguments.config
    settings = chosen_settings(here / config) if config else find_settings(here)
    given = vars(arguments)  # not every command has these
    is_cached, jobs = given.get("is_cached", False), given.get("jobs", 1)
    return open_project(settings, here, golden=given.get("golden"), is_cached=is_cached, jobs=jobs)


def default_path(project: Project) -> Path:
    if folder := project.settings.folder("artifacts"):
        return Path(project.shown(project.locate(folder)))
    raise UsageError("name the build's folder, or set `artifacts` in the settings")


def require(path: Path) -> None:
    if not os.path.lexists(path):
        raise UsageError(f"{path}: there is no such file or folder")


def no_artifact(path: Path, project: Project) -> UsageError:
    found = recognise.recognise(plan.of_file(project, path))
    why = found if isinstance(found, PassedOver) else PassedOver()
    return UsageError(f"{path}: {why.as_error.message}")


def load_named(path: Path, project: Project) -> Loaded | None:
    """One file that must be an artifact. None if it is broken, and its findings go to stderr."""
    require(path)
    if path.is_dir():
        raise UsageError(f"{path} is a folder, and this command takes one file")
    file = plan.of_file(project, path)
    loaded = recognise.load(file, project.settings.options(file.name))
    if isinstance(loaded, Loaded):
        return loaded
    if isinstance(loaded, PassedOver) and not plan.must_be_artifact(project, file):
        raise no_artifact(path, project)
    complain(project.shown(file.path), recognise.why_no_artifact(loaded))
    return None


def complain(path: str, findings: Sequence[Finding]) -> None:
    warn(finding_lines(path, findings))


def warn(lines: Iterable[str]) -> None:
    """Apart from the output, which a program may be reading."""
    sys.stdout.flush()
    sys.stderr.write("".join(f"{line}\n" for line in lines))


def say(lines: Iterable[str]) -> None:
    sys.stdout.write("".join(f"{_painted(line)}\n" for line in lines))


def prompt(question: str) -> None:
    print(_painted(question), end="", flush=True)


def _painted(line: str) -> str:
    return colored(line, line.colour) if isinstance(line, Toned) else line


def emit(data: bytes) -> None:
    """For files and programs: UTF-8 with plain line feeds, whatever the console's habits."""
    sys.stdout.flush()
    sys.stdout.buffer.write(data)


def emit_lines(lines: Iterable[str]) -> None:
    emit("".join(f"{line}\n" for line in lines).encode())


def emit_json(document: Any) -> None:
    emit(json.dumps(document, indent=2).encode() + b"\n")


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

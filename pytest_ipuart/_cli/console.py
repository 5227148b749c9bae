"""What the commands share: reading the files named, and writing to the terminal."""

import json
import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from .._core.files import write_atomically
from .._core.findings import UsageError
from .._pipeline import loading
from .._pipeline.judging import judge_loaded
from .._pipeline.project import Project
from .._render.colour import painted
from .._render.findings import finding_lines

T = TypeVar("T")


def require(path: Path) -> None:
    if not os.path.lexists(path):
        raise UsageError(f"{path}: there is no such file or folder")


def load_named(path: Path, project: Project) -> loading.Loaded:
    """One file that must be an artifact. If it is broken, its findings go to stderr."""
    require(path)
    if path.is_dir():
        raise UsageError(f"{path} is a folder, and this command takes one file")
    entry = project.entry(path)
    if (loaded := loading.load(entry, project)) is None:
        raise UsageError(f"{path}: {loading.NO_KNOWN_KIND.message}")
    if loaded.artifact is None:
        checked = judge_loaded(loaded)
        print(*finding_lines(checked.path, checked.findings), sep="\n", file=sys.stderr)
    return loaded


def say(lines: Iterable[str]) -> None:
    wants_colour = sys.stdout.isatty() and os.environ.get("TERM") != "dumb"
    # The classic Windows console would print the codes.
    wants_colour &= os.name != "nt" or "WT_SESSION" in os.environ or "TERM" in os.environ
    if (wants_colour or os.environ.get("FORCE_COLOR")) and not os.environ.get("NO_COLOR"):
        lines = map(painted, lines)
    encoding = sys.stdout.encoding or "utf-8"
    sys.stdout.write(
        "".join(f"{line}\n" for line in lines).encode(encoding, "backslashreplace").decode(encoding)
    )


def emit(data: bytes) -> None:
    """For files and programs: UTF-8 with plain line feeds, whatever the console's habits."""
    sys.stdout.flush()
    sys.stdout.buffer.write(data)


def emit_lines(lines: Iterable[str]) -> None:
    emit("".join(f"{line}\n" for line in lines).encode())


def emit_json(document: Any) -> None:
    emit(json.dumps(document, indent=2).encode() + b"\n")


def write_output(path: Path, text: str) -> None:
    try:
        write_atomically(path, text.encode())
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from None


def with_progress(items: Iterable[T], total: int) -> Iterator[T]:
    is_shown = total >= 50 and sys.stderr.isatty()
    for done, item in enumerate(items):
        if is_shown and done % 16 == 0:
            print(f"\r{done:,} of {total:,} files", end="", file=sys.stderr, flush=True)
        yield item
    if is_shown:
        print(f"\r{'':32}\r", end="", file=sys.stderr, flush=True)

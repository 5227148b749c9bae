"""Artifacts' names, and the patterns that match them."""

import os
import re
import unicodedata
from collections.abc import Callable, Container, Sequence
from contextlib import suppress
from functools import cache, reduce
from pathlib import Path
from typing import Any

from .. import _formats
from .._core.format import Naming
from .._core.wording import excerpt
from .._formats.neutral.document import KINDS

GOLDEN_SUFFIX = ".golden"
BASELINE = "ipuart-baseline.json"
FOLDER_RECORD = "ipuart-artifacts.txt"
"""The file beside the goldens that says which folder their names count from."""


@cache
def lasting(name: str) -> str:
    """Take out of a name what a format says is arbitrary, such as a hash."""
    folder, slash, file = name.rpartition("/")
    for naming in _namings():
        file = naming.lasting(file)
    return folder + slash + file


def example(lasting_name: str) -> str:
    """What a file with this lasting name could be called."""
    folder, slash, file = lasting_name.rpartition("/")
    for naming in _namings():
        file = naming.example(file)
    return folder + slash + file


def counterpart(lasting_name: str, own: Container[str], is_there: Callable[[str], bool]) -> str:
    """Name a unit as the other side does: in its other spelling, if only that is there."""
    other = reduce(lambda name, naming: naming.respelled(name), _namings(), lasting_name)
    is_meant = other not in own and is_there(other) and not is_there(lasting_name)
    return other if is_meant else lasting_name


def file_of_document(name: str) -> str | None:
    """Give the name of the file of which this could be one of several documents."""
    file, _, ending = name.rpartition(".")
    return file if ending in KINDS and file.rpartition("/")[2] else None


def stem(lasting_name: str) -> str:
    """Cut a file's name at its first dot. The files of one program or model share what is left."""
    folder, slash, file = lasting_name.rpartition("/")
    return folder + slash + file.partition(".")[0]


def is_telling(name: str) -> bool:
    """Whether only an artifact has such a name."""
    _, _, file = name.rpartition("/")
    return any(naming.is_telling(file) for naming in _namings())


def are_attempts(lasting_name: str) -> bool:
    """Whether this name's files are tries at one thing, as a tile's dumps are, and no modules."""
    _, _, file = lasting_name.rpartition("/")
    return any(each.are_attempts and each.is_telling(each.example(file)) for each in _namings())


def is_by_product(name: str) -> bool:
    """Whether a producer leaves this file, or a folder above it, beside its artifacts."""
    tests = [format_.is_by_product for format_ in _formats.formats() if format_.is_by_product]
    return any(test(part) for part in name.split("/") for test in tests)


def _namings() -> list[Naming]:
    return [format_.naming for format_ in _formats.formats() if format_.naming]


def composed(text: str) -> str:
    """Join each accent to its letter, as macOS may spell them apart in a file name."""
    return unicodedata.normalize("NFC", text)


def name_within(folder: Path, path: Path) -> str | None:
    """A path's name within a folder: empty for the folder itself, and None if it is outside."""
    if not path.is_relative_to(folder):
        folder, path = Path(os.path.realpath(folder)), Path(os.path.realpath(path))
    if not path.is_relative_to(folder):
        return None
    return composed("/".join(path.relative_to(folder).parts))


def relative(path: Path, start: Path) -> str:
    """The way from a folder to a path. On Windows none leads to another drive, so that stays."""
    with suppress(ValueError):
        path = Path(os.path.relpath(path, start))
    return path.as_posix()


def matches(patterns: Sequence[str], *its_names: str) -> bool:
    """The last pattern that fits decides. Unlike in git, that holds for a folder's pattern too."""
    last = next((each for each in reversed(patterns) if fits(each, *its_names)), "!")
    return not last.startswith("!")


def fits(pattern: str, *its_names: str) -> bool:
    """Whether a .gitignore pattern, with or without `!`, fits a name or its lasting name."""
    regex = _compiled(pattern)
    return bool(regex and any(regex.search(n) or regex.search(lasting(n)) for n in its_names))


def why_invalid(pattern: str) -> str | None:
    try:
        _compiled(pattern)
    except (ValueError, re.error):
        return f"'{excerpt(pattern)}' is not a valid .gitignore pattern"
    return None


@cache
def _compiled(pattern: str) -> re.Pattern[str] | None:
    """A blank line or a comment fits nothing."""
    from pathspec import GitIgnoreSpec

    line = re.sub(r"\A(!?)\./", r"\1", composed(pattern))
    spec: Any = GitIgnoreSpec.from_lines([line])
    return next((each.regex for each in spec.patterns), None)

"""The names that lead to one golden: through links, or on a file system that ignores case."""

import os
from collections.abc import Hashable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from .._project.names import composed
from .._project.project import Project
from .golden_format import SUFFIX


class Aliases:
    def __init__(self, project: Project, units: Iterable[str]) -> None:
        self._names: dict[Hashable, set[str]] = {}
        self.all = sorted({*units, *_every_name(project.golden, "", frozenset())})
        for name in self.all:
            for path in _link_chain(project.golden_path(name)):
                if entry := _entry(path):
                    self._names.setdefault(entry, set()).add(name)

    def of(self, path: Path) -> list[str]:
        """The lasting names whose golden would be lost if this path were deleted."""
        return sorted(self._names.get(_entry(path), ()))


def _every_name(folder: Path, prefix: str, above: frozenset[str]) -> Iterator[str]:
    """Unlike a walk, this enters a folder under each of its names."""
    real = os.path.realpath(folder)
    with suppress(OSError):
        for name in os.listdir(folder) if real not in above else ():
            if os.path.isdir(folder / name):
                yield from _every_name(folder / name, f"{prefix}{name}/", above | {real})
            elif name.endswith(SUFFIX):
                yield composed(prefix + name.removesuffix(SUFFIX))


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

"""Looking for an artifact by its name, where no walk has found it."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from .._core.groups import group_by
from .._project import names


class Trace(NamedTuple):
    """What stands where an artifact would be."""

    path: Path
    obstacle: str = ""
    """Why nothing can be seen beyond it. Without one, it is the artifact."""


class Disk:
    """Finds files by their lasting names, and lists each folder once."""

    def __init__(self) -> None:
        self._listings: dict[Path, dict[str, list[Path]] | None] = {}

    def look_for(self, top: Path, lasting_name: str) -> Trace | None:
        """None only if there is surely no such file."""
        name, is_folder, rest = lasting_name.partition("/")
        if (listing := self._listing(top)) is None:
            return Trace(top, "cannot be listed")
        for path in listing.get(names.lasting(name), ()):
            if not os.path.exists(path):
                return Trace(path, "is a dead link" if os.path.islink(path) else "is closed")
            if not os.path.isdir(path) and not is_folder:
                return Trace(path)
            if is_folder and (trace := self.look_for(path, rest)):
                return trace
        return None

    def traces(self, top: Path, lasting_names: Iterable[str]) -> Iterator[Trace]:
        return filter(None, (self.look_for(top, name) for name in lasting_names))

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

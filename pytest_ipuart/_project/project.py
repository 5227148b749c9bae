"""Where a run's artifacts and goldens are, and the settings that apply to them."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

from .names import GOLDEN_SUFFIX, composed, name_within
from .settings import Settings

CACHE_NAME = ".ipuart_cache"


@dataclass(frozen=True)
class Project:
    """All that a run knows of its surroundings. Its paths are absolute."""

    settings: Settings
    here: Path
    """Where the user is: typed paths count from it, and shown ones too."""
    root: Path
    """The folder that this run's names count from."""
    golden: Path
    baseline: Path
    artifacts: Path | None = None
    """The folder of the whole build, as the settings state it or an update recorded it."""
    cache: Path | None = None
    processes: int | None = 1
    """How many processes may read files. With None, the size of the work decides."""
    skips_others: bool = False
    """Whether a hook chose the files, so that none fails for being no artifact."""

    @property
    def config(self) -> str | None:
        """What a command needs after --config to have these settings."""
        file = self.settings.file
        return self.shown(file) if file and self.settings.is_chosen else None

    def locate(self, typed: Path | str) -> Path:
        return normal(self.here / typed)

    def shown(self, path: Path) -> str:
        """A path as the user would type it."""
        if path == self.here:
            return "."
        text, here = str(path), os.path.join(self.here, "")
        is_below = os.path.normcase(text).startswith(os.path.normcase(here))
        return (text[len(here) :] if is_below else text).replace(os.sep, "/")

    def name_of(self, path: Path) -> str:
        """The name of a file that was given on its own."""
        in_build = self.artifacts and name_within(self.artifacts, path)
        return in_build or name_within(self.root, path) or composed(path.name)

    def golden_path(self, lasting_name: str) -> Path:
        return self.golden / (lasting_name + GOLDEN_SUFFIX)

    def for_folder(self, typed: Path) -> "Project":
        """Count names from this folder, unless it is a part of the whole build's."""
        folder = self.locate(typed)
        whole = self.artifacts or folder
        return replace(self, root=folder if name_within(whole, folder) is None else whole)


def normal(path: Path) -> Path:
    """Take out each `..`, and keep links, so that a linked file has the name it is known by."""
    path = Path(os.path.normpath(path))
    # On Windows, paths that differ only in case are equal. Names take the case that is on disk.
    return real if os.name == "nt" and (real := Path(os.path.realpath(path))) == path else path

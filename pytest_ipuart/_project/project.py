"""Where a run's artifacts and goldens are, and the settings that apply to them."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

from .._policy.baseline import Baseline
from .._store import baseline_format
from .._store.golden_format import SUFFIX
from .names import composed, name_within
from .settings import Settings

CACHE_NAME = ".ipuart_cache"


@dataclass(frozen=True)
class Project:
    """All that the engine knows of its surroundings. Its paths are absolute."""

    settings: Settings
    here: Path
    """Where the user is: typed paths count from it, and shown ones too."""
    root: Path
    """What names are relative to."""
    golden: Path
    baseline: Baseline
    cache: Path | None = None
    jobs: int | None = 1
    """How many processes may evaluate. With None, the size of the work decides."""

    @property
    def config(self) -> str | None:
        """What a command needs after --config to have these settings."""
        file = self.settings.file
        return self.shown(file) if file and self.settings.is_chosen else None

    def locate(self, typed: Path | str) -> Path:
        return _normal(self.here / typed)

    def shown(self, path: Path) -> str:
        """A path as the user would type it."""
        if path == self.here:
            return "."
        return str(path).removeprefix(os.path.join(self.here, "")).replace(os.sep, "/")

    def name_of(self, path: Path) -> str:
        return name_within(self.root, path) or composed(path.name)

    def golden_path(self, lasting_name: str) -> Path:
        return self.golden / (lasting_name + SUFFIX)

    def for_folder(self, typed: Path) -> "Project":
        """Names count from this folder, unless it lies inside the settings' `artifacts`."""
        folder = self.locate(typed)
        stated = self.locate(self.settings.folder("artifacts") or folder)
        return replace(self, root=folder if name_within(stated, folder) is None else stated)


def open_project(
    settings: Settings,
    here: Path,
    *,
    golden: Path | None = None,
    home: Path | None = None,
    is_cached: bool = False,
    jobs: int | None = 1,
) -> Project:
    """``home`` holds the goldens' folder, unless that is stated."""
    home = home or (settings.file.parent if settings.file else here)
    golden = here / golden if golden else settings.folder("golden") or home / "golden"
    beside = settings.file.parent if settings.file else home
    artifacts = settings.folder("artifacts")
    known = _normal(settings.folder("baseline") or beside / baseline_format.NAME)
    baseline = Baseline(known, has_fixed_names=artifacts is not None)
    cache = beside / CACHE_NAME if is_cached else None
    root = _normal(artifacts or home)
    return Project(settings, here, root, _normal(golden), baseline, cache, jobs)


def _normal(path: Path) -> Path:
    """Links are kept, so that a linked file has the name that it is known by."""
    return Path(os.path.normpath(path))

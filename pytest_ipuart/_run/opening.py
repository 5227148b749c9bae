"""Putting a ``Project`` together from the settings, the options and what the goldens record."""

from pathlib import Path

from .._project import readers
from .._project.names import BASELINE
from .._project.project import CACHE_NAME, Project, normal
from .._project.settings import Settings
from .._store import golden_folder


def open_project(
    settings: Settings,
    here: Path,
    *,
    golden: Path | None = None,
    home: Path | None = None,
    is_cached: bool = False,
    processes: int | None = 1,
) -> Project:
    """``home`` holds the goldens' folder, unless that is stated."""
    for entry in settings.values.get("reader", ()):
        readers.load(entry["call"], settings)
    home = home or (settings.file.parent if settings.file else here)
    beside = settings.file.parent if settings.file else home
    golden = normal(here / golden if golden else settings.folder("golden") or home / "golden")
    stated = settings.folder("artifacts")
    return Project(
        settings=settings,
        here=here,
        root=normal(stated or home),
        golden=golden,
        baseline=normal(settings.folder("baseline") or beside / BASELINE),
        artifacts=normal(stated) if stated else golden_folder.recorded_artifacts(golden),
        cache=beside / CACHE_NAME if is_cached else None,
        processes=processes,
    )

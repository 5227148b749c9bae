"""Where a run's artifacts and goldens are, and the settings that apply to them."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from .._core.artifact import Artifact
from .._core.wording import inert
from .patterns import composed
from .settings import Settings, find_settings

# The projects of the pytest sessions under way, innermost last.
sessions: list["Project"] = []


class Entry(NamedTuple):
    """A file that may be an artifact."""

    path: Path
    name: str


@dataclass(frozen=True)
class Project:
    settings: Settings
    root: Path
    """What names are relative to."""
    golden: Path
    verbose: bool = False

    def entry(self, path: Path) -> Entry:
        path = absolute(path)
        return Entry(path, name_within(self.root, path) or composed(path.name))


def absolute(path: Path) -> Path:
    """Links are kept, so that a linked file has the name that it is known by."""
    return Path(os.path.abspath(path))


def name_within(folder: Path, path: Path) -> str | None:
    """Empty for the folder itself, and None for a path outside it."""
    if not path.is_relative_to(folder):
        folder, path = Path(os.path.realpath(folder)), Path(os.path.realpath(path))
    if not path.is_relative_to(folder):
        return None
    return composed("/".join(path.relative_to(folder).parts))


def shown(path: Path | str, start: Path | None = None) -> str:
    """A path as the user would type it."""
    text, prefix = str(path), os.path.join(start or os.getcwd(), "")
    return (
        "." if os.path.join(text, "") == prefix else text.removeprefix(prefix).replace(os.sep, "/")
    )


def open_project(
    settings: Settings,
    folder: Path | None = None,
    *,
    home: Path | None = None,
    golden: Path | None = None,
    verbose: bool = False,
) -> Project:
    """For a folder inside the settings' `artifacts`, names stay relative to the latter."""
    home = home or (settings.file.parent if settings.file else Path.cwd())
    root = absolute(settings.folder("artifacts") or folder or home)
    if folder and name_within(root, absolute(folder)) is None:
        root = absolute(folder)
    return Project(
        settings, root, absolute(golden or settings.folder("golden") or home / "golden"), verbose
    )


def current_project() -> Project:
    settings = find_settings(Path.cwd())
    if sessions and settings.file in (None, sessions[-1].settings.file):
        return sessions[-1]
    return open_project(settings)


def project_of(artifact: Artifact) -> Project:
    if not isinstance(artifact, Artifact):
        raise TypeError(
            f"this needs an artifact, as `load` returns, and got {inert(repr(artifact)):.80}"
        )
    project: Project | None = artifact._origin.project
    return project or current_project()

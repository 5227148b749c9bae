"""Finding the settings file. Every pytest run does this, so it imports nothing of ours."""

import os
from collections.abc import Iterable
from pathlib import Path

OWN_NAME = "ipuart.toml"
SHARED_NAME = "pyproject.toml"
NAMES = (OWN_NAME, SHARED_NAME)


def candidates(start: Path, pytest_ini: Path | None = None) -> list[Path]:
    """Files that may hold our settings, from ``start`` upward.

    pytest may have taken its own from a project elsewhere, whose settings then come first.
    """
    upward = [start, *start.parents]
    elsewhere = [each for each in pytest_ini.parents if each not in upward] if pytest_ini else []
    files = [folder / name for folder in (*elsewhere, *upward) for name in NAMES]
    if pytest_ini and pytest_ini.suffix == ".toml" and pytest_ini.name not in NAMES:
        files.insert(0, pytest_ini)
    return list(filter(may_hold_settings, files))


def folders_of(here: Path, typed: Iterable[str | Path]) -> set[Path]:
    """Where to look for the settings around these folders, files or node ids."""
    paths = {Path(os.path.normpath(here / str(each).partition("::")[0])) for each in typed}
    return {path if os.path.isdir(path) else path.parent for path in paths}


def may_hold_settings(file: Path) -> bool:
    try:
        if not file.is_file():
            return False
        content = b"ipuart" if file.name == OWN_NAME else file.read_bytes().replace(b"\0", b"")
    except OSError:
        return False  # a parent folder that is closed to us is not our project
    # Naming pytest-ipuart as a dependency does not count.
    return content.count(b"ipuart") > content.count(b"pytest-ipuart")

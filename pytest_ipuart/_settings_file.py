"""Finding the settings file. Every pytest run does this, so it imports nothing of ours."""

from pathlib import Path

OWN_NAME = "ipuart.toml"
SHARED_NAME = "pyproject.toml"
NAMES = (OWN_NAME, SHARED_NAME)


def candidates(start: Path) -> list[Path]:
    """Files that may hold our settings, from ``start`` upward."""
    files = (folder / name for folder in (start, *start.parents) for name in NAMES)
    return list(filter(may_hold_settings, files))


def may_hold_settings(file: Path) -> bool:
    try:
        if not file.is_file():
            return False
        content = b"ipuart" if file.name == OWN_NAME else file.read_bytes().replace(b"\0", b"")
    except OSError:
        return False  # a parent folder that is closed to us is not our project
    # Naming pytest-ipuart as a dependency does not count.
    return content.count(b"ipuart") > content.count(b"pytest-ipuart")

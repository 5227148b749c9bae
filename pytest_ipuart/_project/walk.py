"""Listing the files under a folder."""

import os
from collections import deque
from collections.abc import Iterator
from pathlib import Path

from .names import composed
from .project import CACHE_NAME

_NEVER_ENTERED = frozenset({
    ".git", ".hg", ".svn", ".hypothesis", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".tox",
    "__pycache__", "__snapshots__", "node_modules", CACHE_NAME,
})  # fmt: skip


def walk(top: Path, top_name: str, skipped: Path | None = None) -> Iterator[tuple[Path, str]]:
    """Yield each file with its name. A folder that cannot be listed counts as a file."""
    real_top = Path(os.path.realpath(top))
    visited = set(real_top.parents)  # a link to a parent would take in the whole project
    if skipped and (real_skipped := Path(os.path.realpath(skipped))) != real_top:
        visited.add(real_skipped)
    pending = deque([(top, top_name)])
    while pending:
        folder, prefix = pending.popleft()
        if (real := Path(os.path.realpath(folder))) in visited:
            continue
        visited.add(real)
        try:
            os.stat(os.path.join(folder, os.curdir))  # a listing is no use if we may not enter
            with os.scandir(folder) as listing:
                children = sorted(listing, key=lambda child: child.name)
        except OSError:
            yield folder, prefix
            continue
        if folder != top and any(child.name == "pyvenv.cfg" for child in children):
            continue
        for child in children:
            path = folder / child.name
            name = composed(f"{prefix}/{child.name}" if prefix else child.name)
            if not _is_folder(child):
                yield path, name
            elif child.name not in _NEVER_ENTERED:
                # Links go last, so that a folder reached both ways has its own name.
                (pending.append if child.is_symlink() else pending.appendleft)((path, name))


def _is_folder(child: os.DirEntry[str]) -> bool:
    try:
        return child.is_dir()
    except OSError:
        return False

"""Listing the files of a folder."""

import os
from collections import deque
from collections.abc import Iterator
from pathlib import Path

from .._core.findings import UsageError
from .patterns import composed
from .project import Entry, Project, absolute, name_within, shown

_ADVICE = "build it first, or correct the path"
_NEVER_ENTERED = frozenset({
    ".git", ".hg", ".svn", ".hypothesis", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".tox",
    "__pycache__", "__snapshots__", "node_modules",
})  # fmt: skip


def entries(folder: Path, project: Project) -> list[Entry]:
    """The files that are not excluded, by name. A folder that cannot be listed counts as one."""
    folder = absolute(folder)
    if not folder.is_dir():
        raise UsageError(f"the artifacts folder {shown(folder)} does not exist; {_ADVICE}")
    settings = project.settings
    found = walk(folder, name_within(project.root, folder) or "", project.golden)
    return sorted((e for e in found if not settings.lists("exclude", e.name)), key=lambda e: e.name)


def walk(top: Path, top_name: str, skipped: Path | None = None) -> Iterator[Entry]:
    real_top = Path(os.path.realpath(top))
    # A link to a parent would take in the whole project.
    visited = {*real_top.parents, *([Path(os.path.realpath(skipped))] if skipped else [])} - {
        real_top
    }
    pending = deque([(top, top_name)])
    while pending:
        folder, prefix = pending.popleft()
        if (real := Path(os.path.realpath(folder))) in visited:
            continue
        visited.add(real)
        try:
            with os.scandir(folder) as listing:
                children = sorted(listing, key=lambda child: child.name)
        except OSError:
            yield Entry(folder, prefix)
            continue
        if folder != top and any(child.name == "pyvenv.cfg" for child in children):
            continue
        for child in children:
            path, name = (
                folder / child.name,
                composed(f"{prefix}/{child.name}" if prefix else child.name),
            )
            if not _is_folder(child):
                yield Entry(path, name)
            elif child.name not in _NEVER_ENTERED:
                # Links go last, so that a folder reached both ways has its own name.
                (pending.append if child.is_symlink() else pending.appendleft)((path, name))


def _is_folder(child: os.DirEntry[str]) -> bool:
    try:
        return child.is_dir()
    except OSError:
        return False


def nothing_found(folder: Path, passed_over: int) -> UsageError:
    others = f" (files of no known kind: {passed_over:,})" if passed_over else ""
    return UsageError(f"the folder {shown(absolute(folder))} holds no artifacts{others}; {_ADVICE}")

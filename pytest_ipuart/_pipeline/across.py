"""The rule that spans kinds: patch calls against the allocation dumps beside them."""

import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from .._core.artifact import Artifact
from .._core.findings import Finding, InputError
from .._core.source import open_source
from .._kinds.alloc import dump
from .._kinds.alloc.model import Alloc
from .._kinds.patch.check import calls_in_data
from .._kinds.patch.model import Patches
from .project import Project


class Footprint(NamedTuple):
    """All that is needed of a dump, kept so that it is parsed only once."""

    stamp: tuple[int, int]
    tile: int | None = None
    ranges: tuple[tuple[int, int], ...] = ()


_TICK_NS = 50_000_000
_footprints: dict[str, Footprint] = {}


def needs_neighbours(kind: str | None) -> bool:
    """Such artifacts are best checked last, when their neighbours have been read."""
    return kind == Patches.kind


def note(artifact: Artifact) -> Footprint | None:
    if not isinstance(artifact, Alloc) or artifact.path is None:
        return None
    footprint = Footprint(_stamp(artifact.path), artifact.tile, artifact.memory.ranges)
    remember(artifact.path, footprint)
    return footprint


def remember(path: Path, footprint: Footprint) -> None:
    _footprints[str(path)] = footprint


def findings(artifact: Artifact, project: Project) -> Iterator[Finding]:
    if not isinstance(artifact, Patches) or artifact.path is None:
        return
    folder, prefix = artifact.path.parent, artifact.name[: artifact.name.rfind("/") + 1]
    try:
        names = sorted(os.listdir(folder))
    except OSError:
        return
    data: dict[int, list[tuple[int, int, str]]] = {}
    for name in names:
        if not project.settings.lists("exclude", prefix + name):
            _, tile, ranges = _footprint(os.path.join(folder, name))
            if tile is not None:
                data.setdefault(tile, []).extend((start, end, name) for start, end in ranges)
    yield from calls_in_data(artifact, data)


def _footprint(path: str) -> Footprint:
    stamp = _stamp(path)
    if (known := _footprints.get(path)) and known.stamp == stamp:
        return known
    _footprints[path] = Footprint(stamp)
    try:
        if (source := open_source(Path(path))) and dump.recognise(source):
            alloc = dump.read(source, {})
            _footprints[path] = Footprint(stamp, alloc.tile, alloc.memory.ranges)
    except InputError:
        return Footprint(stamp)  # that file's own check reports it
    return _footprints[path]


def _stamp(path: str | Path) -> tuple[int, int]:
    try:
        status = os.stat(path)
    except OSError:
        return 0, 0
    # A file this fresh could change again within one tick of the clock, so it matches no stamp.
    now = time.time_ns()
    return now if abs(now - status.st_mtime_ns) < _TICK_NS else status.st_mtime_ns, status.st_size

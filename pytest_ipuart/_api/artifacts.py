"""Loading, checking and comparing artifacts from Python."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from operator import index
from pathlib import Path
from typing import Any, NamedTuple

from .._core.artifact import Artifact, Origin
from .._core.findings import UNREADABLE, Finding, InputError
from .._core.form import Change
from .._core.source import source_of
from .._kinds.alloc.buffers import from_rows
from .._kinds.alloc.model import Alloc
from .._pipeline import drift, golden, loading
from .._pipeline.judging import judge
from .._pipeline.project import current_project, project_of
from .._render.drift import drift_lines
from .._render.findings import finding_lines


class ArtifactError(ValueError):
    """A file or text is no artifact, or cannot be read. ``findings`` says why."""

    def __init__(self, message: str, findings: Sequence[Finding] = ()) -> None:
        super().__init__(message)
        self.findings = tuple(findings)


class Buffer(NamedTuple):
    """A buffer that is alive from step ``first`` to step ``last``, both inclusive."""

    name: str
    first: int
    last: int
    size: int
    offset: int | None = None
    alignment: int = 1


@dataclass(frozen=True)
class Drift:
    """How two artifacts differ in meaning. It is false if they do not, and iterates its changes."""

    facts: Mapping[str, tuple[Any, Any]]
    """Old and new value of each fact that moved."""
    changes: tuple[Change, ...]

    def __len__(self) -> int:
        return len(self.changes)

    def __iter__(self) -> Iterator[Change]:
        return iter(self.changes)

    def __str__(self) -> str:
        return "\n".join(drift_lines(drift.Difference(self.facts, self.changes), verbose=True))


def load(path: str | os.PathLike[str]) -> Artifact:
    """Read a file of any kind. Raises ArtifactError if it is no artifact, or is broken."""
    __tracebackhide__ = True
    project = current_project()
    entry = project.entry(Path(path))
    if not os.path.isfile(entry.path):
        raise _error(str(path), [UNREADABLE.finding("there is no such file")])
    return _artifact(str(path), loading.load(entry, project))


def loads(text_or_bytes: str | bytes, *, name: str = "<text>") -> Artifact:
    """Like ``load``, for content in memory. Patterns in the settings are matched to ``name``."""
    __tracebackhide__ = True
    origin = Origin(name, None, current_project())
    return _artifact(name, loading.load_from(lambda: source_of(text_or_bytes, name), origin))


def alloc_from_buffers(
    buffers: Iterable[Buffer | tuple[Any, ...]], *, capacity: int | None = None
) -> Alloc:
    """An allocation with no file. With offsets it is a placement; without, a problem."""
    __tracebackhide__ = True
    origin = Origin("<buffers>", None, current_project())
    options = origin.project.settings.options("alloc")
    rows = []
    for name, first, last, size, offset, alignment in (Buffer(*buffer) for buffer in buffers):
        numbers = {
            "lower": first,
            "upper": last + 1,
            "size": size,
            "offset": offset,
            "alignment": alignment,
        }
        rows.append({"id": str(name)} | {k: index(n) for k, n in numbers.items() if n is not None})
    capacity = options.get("capacity") if capacity is None else index(capacity)
    try:
        alloc = from_rows(rows, [None] * len(rows), capacity, options.get("time_limit", 0))
    except InputError as error:
        findings = error.findings
    else:
        return replace(alloc, _origin=origin)
    raise _error(origin.name, findings)


def check(artifact: Artifact) -> list[Finding]:
    """All that ``::check`` would find, errors first."""
    return list(judge(artifact).findings)


def diff(old: Artifact, new: Artifact) -> Drift:
    """The changes from one artifact to another, most important first."""
    members = [golden.reread([golden.member_of(artifact)]) for artifact in (old, new)]
    return Drift(
        *drift.compare(members[0], members[1], project_of(new).settings.tolerances([new.name]))
    )


def _artifact(label: str, loaded: loading.Loaded | None) -> Artifact:
    __tracebackhide__ = True
    if loaded is None:
        raise _error(label, [loading.NO_KNOWN_KIND])
    if loaded.artifact is None:
        raise _error(label, loaded.findings)
    return loaded.artifact


def _error(label: str, findings: Sequence[Finding]) -> ArtifactError:
    return ArtifactError("\n".join(finding_lines(label, findings)), findings)

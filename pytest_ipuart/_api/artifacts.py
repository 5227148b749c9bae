"""Loading, checking and comparing artifacts from Python."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from operator import index
from pathlib import Path
from typing import Any, NamedTuple

from .._core.artifact import Artifact, Origin
from .._core.changes import Change
from .._core.findings import UNREADABLE, Finding, InputError, UsageError
from .._core.format import A, Options
from .._drift.changes import difference
from .._drift.comparison import Difference, Move
from .._formats.onnxruntime import live_session
from .._formats.xla import live_program
from .._kinds.alloc.buffers import from_rows
from .._kinds.alloc.model import Alloc
from .._kinds.collective.modules.model import Module
from .._kinds.partition.model import Partition
from .._policy.verdict import Checked
from .._project import build
from .._project.build import File
from .._reading.evaluate import evaluate, members_of, with_form
from .._reading.evaluation import Depth, Evaluation
from .._reading.recognise import recognise
from .._render.drift import drift_lines
from .._render.findings import finding_lines
from .._run.run import Run
from .._store.golden_format import Member
from . import context
from .context import Context, context_of

_OF_BUFFERS = "<buffers>"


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
    _moves: tuple[Move, ...] = field(repr=False, compare=False)

    def __len__(self) -> int:
        return len(self.changes)

    def __iter__(self) -> Iterator[Change]:
        return iter(self.changes)

    def __str__(self) -> str:
        found = Difference(self.facts, self.changes, self._moves)
        return "\n".join(drift_lines(found, verbose=True))


def load(path: str | os.PathLike[str]) -> Artifact:
    """Read a file of any kind. Raises ArtifactError if it is no artifact, or is broken."""
    __tracebackhide__ = True
    found = context.default()
    if os.path.isdir(path) or not build.exists(found.project, Path(path)):
        absent = UNREADABLE.finding("there is no such file", cure="Correct the path.")
        raise _error(str(path), [absent])
    return _through_reader(build.named_file(found.project, Path(path)), str(path), found)


def loads(text_or_bytes: str | bytes, *, name: str = "<text>") -> Artifact:
    """Like ``load``, for content in memory. Patterns in the settings are matched to ``name``."""
    __tracebackhide__ = True
    return _through_reader(build.file_in_memory(text_or_bytes, name), name, context.default())


def from_dict(document: Mapping[str, Any], *, name: str = "<document>") -> Artifact:
    """Make an artifact of a document, with no file. Raises ArtifactError if it is not valid."""
    __tracebackhide__ = True
    file = build.of_document(document, build.file_in_memory(b"", name))
    return artifact_of(file, name, context.default())


def alloc_from_buffers(
    buffers: Iterable[Buffer | tuple[Any, ...]], *, capacity: int | None = None
) -> Alloc:
    """Make an allocation with no file. With offsets it is a placement; without, a problem."""
    __tracebackhide__ = True
    found = context.default()
    options = found.project.settings.options(_OF_BUFFERS)[Alloc.kind]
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
    read = partial(from_rows, rows, [None] * len(rows), capacity, options.get("time_limit", 0))
    return _without_file(_OF_BUFFERS, read, found)


def partition_from_session(session: Any) -> Partition:
    """Where an ONNX Runtime session put each node. Raises ArtifactError if it kept no record."""
    __tracebackhide__ = True
    return _without_file("<session>", partial(live_session.read, session), context.default())


def collectives_of(compiled: Any) -> Artifact:
    """Read what a compiled JAX function sends. Raises ArtifactError if it is not compiled yet."""
    __tracebackhide__ = True
    if isinstance(compiled, Module):
        return compiled
    return _without_file("<compiled>", partial(live_program.read, compiled), context.default())


def check(artifact: Artifact) -> list[Finding]:
    """List all that the artifact's ``::check`` item would find, errors first."""
    return list(checked(artifact).findings)


def diff(old: Artifact, new: Artifact) -> Drift:
    """The changes from one artifact to another, most important first."""
    tolerances = context_of(new).project.settings.tolerances([new.name])
    found = difference(_members(old), _members(new), tolerances)
    return Drift(found.facts, found.changes, found.moves)


def artifact_of(file: File, label: str, under: Context) -> Artifact:
    """Read a file. ``label`` is what an error calls it."""
    __tracebackhide__ = True
    try:
        found = recognise(file)
        artifact = found.read(under.project.settings.options(file.name))
    except InputError as error:
        raise _error(label, error.findings) from None
    origin = Origin(file.name, None) if file.contents and not file.made_from else file
    return replace(artifact, _origin=origin, _context=under._replace(text=found.text))


def evaluated(
    artifact: Artifact, depth: Depth, expectations: Sequence[Options] = ()
) -> tuple[Run, Evaluation]:
    """Evaluate an artifact under the settings that it was loaded with, and ``expectations``."""
    under = context_of(artifact)
    run = under.run or Run(replace(under.project, cache=None))
    expectations = [*run.project.settings.expectations(artifact.name), *expectations]
    return run, evaluate(artifact, under.text, depth, expectations)


def checked(artifact: Artifact, expectations: Sequence[Options] = ()) -> Checked:
    run, evaluation = evaluated(artifact, Depth.CHECK, expectations)
    return run.check(artifact._origin, evaluation)


def _through_reader(file: File, label: str, under: Context) -> Artifact:
    __tracebackhide__ = True
    try:
        file = build.one_artifact(under.project, file)
    except UsageError as error:
        raise ArtifactError(str(error)) from None
    return artifact_of(file, label, under)


def _without_file(name: str, read: Callable[[], A], under: Context) -> A:
    __tracebackhide__ = True
    try:
        return replace(read(), _origin=Origin(name, None), _context=under)
    except InputError as error:
        raise _error(name, error.findings) from None


def _members(artifact: Artifact) -> list[Member]:
    __tracebackhide__ = True
    context_of(artifact)  # refuses what is no artifact
    evaluation = with_form(artifact)
    if evaluation.why_no_form:
        raise _error(artifact.name, evaluation.why_no_form)
    return members_of(evaluation)


def _error(label: str, findings: Sequence[Finding]) -> ArtifactError:
    return ArtifactError("\n".join(finding_lines(label, findings)), findings)

"""From a file to an artifact: bytes, format, schema, model."""

import gc
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from .. import _kinds
from .._core.artifact import Artifact, Origin
from .._core.findings import UNREADABLE, Finding, InputError
from .._core.format import Format, Options
from .._core.jsontext import with_lines
from .._core.kind import Kind
from .._core.source import Source, open_source, source_of
from . import golden_format

NO_KNOWN_KIND = UNREADABLE.finding(
    "this is no artifact of any known kind: it is empty, corrupt, or something else"
)


@dataclass(frozen=True)
class File(Origin):
    """A file that may be an artifact, and the others that would belong to it."""

    path: Path
    companions: tuple[Path, ...] = ()


class Recognised(NamedTuple):
    kind: Kind[Any]
    format: Format[Any]
    source: Source


class Loaded(NamedTuple):
    artifact: Artifact
    format: Format[Any]
    source: Source
    text: str
    """As it was when it was read, for findings' lines. Empty for a binary format."""


class Unreadable(NamedTuple):
    """Why there is no artifact, where there should be one."""

    kind: str | None
    findings: tuple[Finding, ...]


def file_at(path: Path, name: str) -> File:
    possible = (
        path.with_name(companion)
        for format_ in _kinds.formats()
        if format_.companions
        for companion in format_.companions(path.name)
    )
    return File(name, path, tuple(filter(os.path.lexists, possible)))


def recognise(file: File, among: Iterable[Kind[Any]] | None = None) -> Recognised | None:
    """Without parsing. Raises InputError for a file that cannot even be looked at."""
    source = open_source(file.path, file.companions)
    if source is None and os.path.isdir(file.path):
        raise InputError(UNREADABLE.finding("this folder cannot be listed; check its permissions"))
    return _recognise(source, among or _kinds.kinds()) if source else None


def load(
    file: File, options: Mapping[str, Options], among: Iterable[Kind[Any]] | None = None
) -> Loaded | Unreadable | None:
    """None for a file of no known kind."""
    return _load(lambda: recognise(file, among), file, options)


def load_content(
    content: str | bytes, name: str, options: Mapping[str, Options]
) -> Loaded | Unreadable | None:
    def find() -> Recognised | None:
        return _recognise(source_of(content, name), _kinds.kinds())

    return _load(find, Origin(name, None), options)


@contextmanager
def collector_paused() -> Iterator[None]:
    """Reading makes many containers and no cycles, so collecting would only take time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _recognise(source: Source, kinds: Iterable[Kind[Any]]) -> Recognised | None:
    if golden_format.is_golden(source.head):
        return None
    for kind in kinds:
        for format_ in kind.all_formats:
            if (format_.is_binary or not source.is_binary) and format_.recognise(source):
                return Recognised(kind, format_, source)
    return None


def _load(
    find: Callable[[], Recognised | None], origin: Origin, options: Mapping[str, Options]
) -> Loaded | Unreadable | None:
    found = None
    try:
        with collector_paused():
            if (found := find()) is None:
                return None
            artifact = found.format.read(found.source, options[found.kind.name])
        text = "" if found.format.is_binary else found.source.text
    except InputError as error:
        if found is None:
            return Unreadable(None, error.findings)
        source = found.source
        return Unreadable(found.kind.name, with_lines(error.findings, lambda: source.text))
    return Loaded(replace(artifact, _origin=origin), found.format, found.source, text)

"""From a file to an artifact: bytes, format, schema, model."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from .. import _formats
from .._collector import collector_paused
from .._core import limits
from .._core.artifact import Artifact, Origin
from .._core.findings import GIVE_ACCESS, LIMIT, UNREADABLE, Finding, InputError
from .._core.format import Format, Options
from .._core.jsontext import with_lines
from .._core.source import Source, open_source, source_of
from .._store import baseline_format, golden_format

T = TypeVar("T")
# What the git-lfs pointer of an artifact or a golden would be called.
_TEXT_SUFFIXES = ("", ".json", ".csv", ".tsv", ".xml", ".log", ".txt", golden_format.SUFFIX)
_POINTER = "a git-lfs pointer, not the file itself"


@dataclass(frozen=True)
class File(Origin):
    """A file that may be an artifact, and the others that would belong to it."""

    path: Path
    companions: tuple[Path, ...] = ()

    def __hash__(self) -> int:
        return hash(self.name)  # a path's is slow


class Recognised(NamedTuple):
    format: Format[Any]
    source: Source


class Known(NamedTuple):
    """What is known of an artifact before it is read."""

    kind: str | None
    """None for what must be an artifact, and cannot be read as any."""
    absent_facts: frozenset[str] = frozenset()


class Loaded(NamedTuple):
    artifact: Artifact
    format: Format[Any]
    source: Source
    text: str
    """As it was when it was read, for findings' lines. Empty for a binary format."""
    absent_facts: frozenset[str]


class Unreadable(NamedTuple):
    """Why there is no artifact, where there should be one."""

    kind: str | None
    findings: tuple[Finding, ...]
    absent_facts: frozenset[str] = frozenset()


class PassedOver(NamedTuple):
    """A file of no known kind."""

    cause: str = "it is empty, corrupt, or something else"
    is_near: bool = False
    """Whether it is so like an artifact that the user should hear of it."""

    @property
    def as_error(self) -> Finding:
        """For a file that must be an artifact."""
        cure = (
            "Mend the file. If it is no artifact, list it under `exclude`." if self.is_near else ""
        )
        return UNREADABLE.finding(f"this is no artifact of any known kind: {self.cause}", cure=cure)


BASELINE = PassedOver("it is a baseline")


def why_no_artifact(found: Unreadable | PassedOver) -> tuple[Finding, ...]:
    return found.findings if isinstance(found, Unreadable) else (found.as_error,)


def has_text_suffix(name: str) -> bool:
    return Path(name.lower().removesuffix(".gz")).suffix in _TEXT_SUFFIXES


def file_at(path: Path, name: str) -> File:
    return File(name, path, _existing(path, (each.companions for each in _formats.formats())))


def main_file(path: Path) -> Path:
    """The file that this one is a companion of, or else itself."""
    found = _existing(path, (each.belongs_to for each in _formats.formats()))
    return found[0] if found else path


def _existing(
    path: Path, namers: Iterable[Callable[[str], Iterable[str]] | None]
) -> tuple[Path, ...]:
    """Of the names that formats derive from this file's, the files that stand beside it."""
    possible = (path.with_name(name) for namer in namers if namer for name in namer(path.name))
    return tuple(filter(os.path.lexists, possible))


def recognise(file: File, among: Sequence[Format[Any]] = ()) -> Recognised | PassedOver:
    """Without parsing. Raises InputError for a file that cannot even be looked at."""
    if source := open_source(file.path, file.companions):
        return _recognise(source, among or _formats.formats())
    if os.path.isdir(file.path):
        raise InputError(UNREADABLE.finding("this folder cannot be listed", cure=GIVE_ACCESS))
    return PassedOver("it is a dead link, a pipe or a device, or it is gone")


def identify(file: File, contents: Sequence[bytes] = ()) -> Known | PassedOver:
    """By these contents, if they are given, as in ``load_copy``."""
    try:
        found = _recognise_copy(file, contents) if contents else recognise(file)
    except InputError:
        return Known(None)
    if isinstance(found, PassedOver):
        return found
    return Known(found.format.kind, _absent(found.format))


def _absent(format_: Format[Any]) -> frozenset[str]:
    kind = _formats.kind_named(format_.kind)
    assert kind
    return frozenset(kind.declared_facts).difference(format_.facts or kind.declared_facts)


def load(file: File, options: Mapping[str, Options]) -> Loaded | Unreadable | PassedOver:
    return _load(lambda: recognise(file), file, options)


def load_content(
    content: str | bytes, name: str, options: Mapping[str, Options]
) -> Loaded | Unreadable | PassedOver:
    def find() -> Recognised | PassedOver:
        return _recognise(source_of(content, name), _formats.formats())

    return _load(find, Origin(name, None), options)


def load_copy(
    file: File, contents: Sequence[bytes], options: Mapping[str, Options]
) -> Loaded | Unreadable | PassedOver:
    """As ``load`` would, if the file and then its companions held these bytes."""
    return _load(lambda: _recognise_copy(file, contents), file, options)


def _recognise_copy(file: File, contents: Sequence[bytes]) -> Recognised | PassedOver:
    content, *others = contents
    companions = list(map(source_of, others, (path.name for path in file.companions)))
    return _recognise(source_of(content, file.path.name, companions), _formats.formats())


def _recognise(source: Source, formats: Sequence[Format[Any]]) -> Recognised | PassedOver:
    if source.is_lfs_pointer and has_text_suffix(source.name):
        message = f"this is {_POINTER}; run `git lfs pull`"
        cure = "Fetch the file. If it is no artifact, list it under `exclude`."
        raise InputError(UNREADABLE.finding(message, line=1, cure=cure))
    if source.is_lfs_pointer:
        is_near = any(each.resembles(source) for each in formats if each.resembles)
        return PassedOver(f"it is {_POINTER}", is_near)
    if golden_format.is_golden(source.head):
        return PassedOver("it is a golden")
    if baseline_format.is_baseline(source.name, source.head):
        return BASELINE
    askable = [
        Recognised(format_, source)
        for format_ in formats
        if format_.is_binary or not source.is_binary
    ]
    doubts: list[str] = []

    def ask(question: Callable[[Source], T]) -> T | None:
        """A file that is too large for one format to tell may be plain to another."""
        try:
            return question(source)
        except InputError as error:
            if error.findings[0].rule != LIMIT.name:
                raise
            doubts.append(f"it is too large to tell: {error.findings[0].message}")
            return None

    if found := next((each for each in askable if ask(each.format.recognise)), None):
        return found
    if source.is_searched_in_part:
        doubts.append(f"only its first {limits.SEARCHED_BYTES:,} bytes were searched")
    resemblances = (ask(each.format.resembles) for each in askable if each.format.resembles)
    if cause := next(filter(None, chain(resemblances, doubts)), None):
        return PassedOver(cause, is_near=True)
    dismissals = (each.dismisses(source) for each in formats if each.dismisses)
    return next(map(PassedOver, filter(None, dismissals)), PassedOver())


def _load(
    find: Callable[[], Recognised | PassedOver], origin: Origin, options: Mapping[str, Options]
) -> Loaded | Unreadable | PassedOver:
    try:
        with collector_paused():
            found = find()
    except InputError as error:
        return Unreadable(None, error.findings)
    if isinstance(found, PassedOver):
        return found
    format_, source = found
    absent = _absent(format_)
    try:
        with collector_paused():
            artifact = format_.read(source, options[format_.kind])
        text = "" if format_.is_binary else source.text
    except InputError as error:
        return Unreadable(format_.kind, with_lines(error.findings, lambda: source.text), absent)
    return Loaded(
        replace(artifact, _origin=origin, _reader=format_.name), format_, source, text, absent
    )

"""Finding a file's format, and reading the file with it."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from .. import _formats
from .._collector import collector_paused
from .._core import limits
from .._core.artifact import Artifact
from .._core.findings import GIVE_ACCESS, LIMIT, UNREADABLE, InputError
from .._core.format import Format, Options
from .._core.jsontext import with_lines
from .._core.source import Source, open_source, source_of
from .._project import names
from .._project.build import File
from .._project.project import Project
from .._store import baseline_format, golden_format
from .evaluation import UNKNOWN_CONTENT, Evaluation, no_artifact, unreadable

T = TypeVar("T")
A_GOLDEN, A_BASELINE = "it is a golden", "it is a baseline"
# What the git-lfs pointer of an artifact or a golden would be called.
_TEXT_SUFFIXES = ("", ".json", ".csv", ".tsv", ".xml", ".log", ".txt", names.GOLDEN_SUFFIX)
_POINTER = "a git-lfs pointer, not the file itself"


class Skipped(InputError):
    """No format recognises the file. That is an error only where there must be an artifact."""

    def __init__(self, cause: str, **more: Any) -> None:
        self.evaluation = Evaluation("other", why_skipped=cause, **more)
        super().__init__(no_artifact(cause, is_near=self.evaluation.is_near))


class Recognised(NamedTuple):
    file: File
    format: Format[Any]
    source: Source

    @property
    def text(self) -> str:
        """The text in which findings' lines are looked up. It is empty if they have none.

        A reader that takes its file in pieces numbers the lines itself, so the head will do.
        """
        has_lines = self.format.has_lines and not (self.format.is_binary or self.file.is_made)
        return self.source.text_so_far if has_lines else ""

    @property
    def overrides(self) -> tuple[str, ...]:
        return self.format.overrides(self.source) if self.format.overrides else ()

    @collector_paused()
    def read(self, options: Mapping[str, Options]) -> Artifact:
        """Turn the file into its kind's model. ``options`` are each kind's settings."""
        try:
            artifact: Artifact = self.format.read(self.source, options[self.format.kind])
            _ = self.text  # the file may change later, and the lines must be this content's
        except InputError as error:
            found = with_lines(
                error.findings, lambda: "" if self.file.is_made else self.source.text
            )
            raise InputError(*found) from None
        return replace(artifact, _origin=self.file, _reader=self.format.name)


@collector_paused()
def recognise(file: File, among: Sequence[Format[Any]] = ()) -> Recognised:
    """Ask the formats in turn. Raises Skipped, or InputError if the file cannot be looked at."""
    if source := source_for(file):
        found = _format_of(source, among or _formats.formats())
        if found.spares and not file.is_asked_for and (cause := found.spares(source)):
            raise Skipped(cause, is_spare=True)
        return Recognised(file, found, source)
    if os.path.isdir(file.path):
        raise InputError(UNREADABLE.finding("this folder cannot be listed", cure=GIVE_ACCESS))
    raise Skipped("it is a dead link, a pipe or a device, or it is gone")


def source_for(file: File) -> Source | None:
    if file.faults:
        raise InputError(*file.faults)
    if not file.contents:
        return open_source(file.path, file.companions)
    content, *others = file.contents
    companions = list(map(source_of, others, (path.name for path in file.companions)))
    return source_of(content, file.path.name, companions)


def identify(project: Project, file: File) -> Evaluation:
    """Find a file's role, kind and format, without reading its records."""
    try:
        found = recognise(file)
    except Skipped as why:
        return why.evaluation.required() if must_be_artifact(project, file) else why.evaluation
    except InputError as error:
        return unreadable("artifact", *error.findings)
    return Evaluation(kind=found.format.kind, format=found.format.name, overrides=found.overrides)


def must_be_artifact(project: Project, file: File) -> bool:
    """Whether its name, or a golden, shows that a file of no known format is a broken artifact."""
    golden = project.golden_path(names.lasting(file.name))
    return names.is_telling(file.name) or golden_format.may_be_golden_file(golden)


def has_text_suffix(name: str) -> bool:
    return Path(name.lower().removesuffix(".gz")).suffix in _TEXT_SUFFIXES


def _format_of(source: Source, formats: Sequence[Format[Any]]) -> Format[Any]:
    if source.is_lfs_pointer and has_text_suffix(source.name):
        message = f"this is {_POINTER}; run `git lfs pull`"
        cure = "Fetch the file. If it is no artifact, list it under `exclude`."
        raise InputError(UNREADABLE.finding(message, line=1, cure=cure))
    if source.is_lfs_pointer:
        is_near = any(each.resembles(source) for each in formats if each.resembles)
        raise Skipped(f"it is {_POINTER}", is_near=is_near)
    if golden_format.is_golden(source.head):
        raise Skipped(A_GOLDEN)
    if baseline_format.is_baseline(source.name, source.head):
        raise Skipped(A_BASELINE)
    askable = [each for each in formats if each.is_binary or not source.is_binary]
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

    if found := next((each for each in askable if ask(each.recognise)), None):
        return found
    if source.is_searched_in_part:
        doubts.append(f"only its first {limits.SEARCHED_BYTES:,} bytes were searched")
    for each in askable:
        if cause := each.resembles and ask(each.resembles):
            raise Skipped(cause, is_near=True, meant_for=each.kind)
    if doubts:
        raise Skipped(doubts[0], is_near=True)
    dismissals = (each.dismisses(source) for each in formats if each.dismisses)
    raise Skipped(next(filter(None, dismissals), UNKNOWN_CONTENT))

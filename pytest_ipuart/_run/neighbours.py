"""Rules across artifacts, from the footprints in their evaluations."""

from pathlib import Path
from typing import Any, NamedTuple

from .. import _formats
from .._collector import collector_paused
from .._core.artifact import Origin
from .._core.findings import UNREADABLE, Finding, InputError, cause_of
from .._core.kind import Across
from .._core.wording import excerpt
from .._project.project import Project
from .._reading.evaluation import Evaluation, Wanted
from .._reading.recognise import File, PassedOver, Recognised, recognise
from . import plan
from .examiner import RUN_AGAIN, Examiner, Unit


class _Known(NamedTuple):
    kind: str | None = None
    footprint: Any = None
    why_lost: str = ""
    """For one whose reading broke off, and that has no check in this run to say so."""


class _Gathered(NamedTuple):
    footprints: Any
    """As the rule arranges them."""
    gaps: list[Finding]


def is_needed(kind: str | None) -> bool:
    """Whether another kind has a rule on this one's footprints."""
    return any(other.across and other.across.kind == kind for other in _formats.kinds())


def needs_neighbours(found: Evaluation | PassedOver) -> bool:
    return isinstance(found, Evaluation) and _rule_for(found) is not None


def _rule_for(evaluation: Evaluation) -> Across | None:
    kind = _formats.kind_named(evaluation.kind)
    return kind.across if kind and evaluation.footprint is not None else None


class Neighbours:
    """What one run has learnt of the files in each folder.

    A file that the run has evaluated is not read again. The others are, for the run may have been
    given one artifact alone. Each folder's footprints are gathered once, however many ask.
    """

    def __init__(self, project: Project) -> None:
        self._project = project
        self._known: dict[str, _Known] = {}
        """By path, as text, which is far quicker to look up."""
        self._gathered: dict[tuple[str | None, Path], _Gathered] = {}

    def note(self, file: File, kind: str | None, footprint: Any) -> None:
        self._known[str(file.path)] = _Known(kind, footprint)

    def findings(self, origin: Origin, evaluation: Evaluation) -> list[Finding]:
        if origin.path is None or (rule := _rule_for(evaluation)) is None:
            return []
        key = (evaluation.kind, origin.path.parent)
        with collector_paused():
            if key not in self._gathered:
                files = plan.beside(self._project, origin.path, origin.name)
                self._gathered[key] = self._gather(files, rule)
            gathered = self._gathered[key]
            return [*rule.check(evaluation.footprint, gathered.footprints), *gathered.gaps]

    def _gather(self, files: list[File], rule: Across) -> _Gathered:
        """One that cannot be read has none, and its own check reports it."""
        self._read([file for file in files if str(file.path) not in self._known])
        known = {file.path.name: self._known[str(file.path)] for file in files}
        footprints = {
            name: each.footprint
            for name, each in known.items()
            if each.kind == rule.kind and each.footprint is not None
        }
        lost = [(excerpt(name), each.why_lost) for name, each in known.items() if each.why_lost]
        messages = (f"it could not be held to {name}, as {why}" for name, why in lost)
        gaps = [UNREADABLE.finding(message, cure=RUN_AGAIN) for message in messages]
        return _Gathered(rule.gather(footprints), gaps)

    def _read(self, files: list[File]) -> None:
        for file in files:
            self.note(file, None, None)
        needed = list(filter(_is_of_needed_kind, files))
        with Examiner(self._project, Wanted.FOOTPRINT).pool([Unit([f]) for f in needed]) as pool:
            for file, examined in zip(needed, pool, strict=True):
                (found,) = examined.found
                if isinstance(found, Evaluation):
                    has_died = not (found.is_readable or found.is_repeatable)
                    why = cause_of(found.findings) if has_died else ""
                    self._known[str(file.path)] = _Known(found.kind, found.footprint, why)


def _is_of_needed_kind(file: File) -> bool:
    among = [each for each in _formats.formats() if is_needed(each.kind)]
    try:
        return isinstance(recognise(file, among), Recognised)
    except InputError:
        return False

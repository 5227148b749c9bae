"""Rules across artifacts, from the footprints in their evaluations."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from .. import _formats
from .._collector import collector_paused
from .._core.artifact import Origin
from .._core.findings import UNREADABLE, Finding, InputError, cause_of
from .._core.kind import Across
from .._core.wording import excerpt
from .._project import build, names
from .._project.build import File
from .._project.project import Project
from .._reading.evaluation import Evaluation
from .._reading.recognise import recognise
from .examine import RUN_AGAIN


def rule_across(evaluation: Evaluation) -> Across | None:
    """The rule that holds this artifact to its neighbours, if its kind has one."""
    kind = _formats.kind_named(evaluation.kind) if evaluation.footprint is not None else None
    return kind.across if kind else None


class Neighbours:
    """Gathers each folder's footprints once, however many artifacts ask for them.

    ``met`` are the run's evaluations so far, by path. ``read`` evaluates the other files that a
    rule needs, as when one patch table is checked alone.
    """

    def __init__(
        self,
        project: Project,
        met: Mapping[str, Evaluation],
        read: Callable[[Sequence[File]], Iterable[Evaluation]],
    ) -> None:
        self._project, self._met, self._read = project, met, read
        self._gathered: dict[tuple[str | None, Path], tuple[Any, list[Finding]]] = {}
        self._units: dict[Path, dict[str, list[File]]] = {}

    def siblings(self, origin: Origin) -> list[File]:
        """List the other files that share this one's golden, and so its entries in the baseline."""
        if origin.path is None or (unit := names.lasting(origin.name)) == origin.name:
            return []
        if (folder := origin.path.parent) not in self._units:
            self._units[folder] = build.units(build.beside(self._project, origin.path, origin.name))
        others = (file for file in self._units[folder].get(unit, ()) if file.path != origin.path)
        return build.through_readers(self._project, others)

    def findings(self, origin: Origin, evaluation: Evaluation) -> list[Finding]:
        if origin.path is None or (rule := rule_across(evaluation)) is None:
            return []
        key = (evaluation.kind, origin.path.parent)
        with collector_paused():
            if key not in self._gathered:
                beside = build.beside(self._project, origin.path, origin.name)
                files = [f for f in beside if not self._project.settings.reader_for(f.name)]
                self._gathered[key] = self._gather(files, rule)
            footprints, gaps = self._gathered[key]
            return [*rule.check(evaluation.footprint, footprints), *gaps]

    def _gather(self, files: list[File], rule: Across) -> tuple[Any, list[Finding]]:
        """Arrange the footprints for the rule, and report each file whose reading broke off.

        A file that is corrupt has no footprint either, but its own check reports that.
        """
        unmet = [f for f in files if str(f.path) not in self._met and _may_be_of(rule.kind, f)]
        read = dict(zip(unmet, self._read(unmet), strict=True))
        found = {file.path.name: read.get(file) or self._met.get(str(file.path)) for file in files}
        footprints = {
            name: each.footprint
            for name, each in found.items()
            if each and each.kind == rule.kind and each.footprint is not None
        }
        gaps = [
            f"it was not checked against {excerpt(file.path.name)}, as {cause_of(each.findings)}"
            for file, each in read.items()
            if not (each.is_readable or each.is_repeatable)
        ]
        return rule.gather(footprints), [UNREADABLE.finding(gap, cure=RUN_AGAIN) for gap in gaps]


def _may_be_of(kind: str, file: File) -> bool:
    try:
        return bool(recognise(file, [each for each in _formats.formats() if each.kind == kind]))
    except InputError:
        return False

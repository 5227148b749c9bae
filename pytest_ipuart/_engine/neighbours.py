"""Rules across artifacts, from the footprints in their evaluations."""

from pathlib import Path
from typing import Any, NamedTuple

from .. import _kinds
from .._core.artifact import Origin
from .._core.findings import Finding
from .._core.kind import Across
from . import plan
from .evaluate import Evaluation, Task, Wanted, evaluate_loaded
from .loading import File, PassedOver, load
from .project import Project


class _Known(NamedTuple):
    kind: str | None = None
    footprint: Any = None


class Neighbours:
    """What one run has learnt of the files in each folder.

    A file that the run has evaluated is not read again. The others are, for the run may have been
    given one artifact alone. Each folder's footprints are gathered once, however many ask.
    """

    def __init__(self, project: Project) -> None:
        self._project = project
        self._needed_kinds = {kind.across.kind for kind in _kinds.kinds() if kind.across}
        self._known: dict[Path, _Known] = {}
        self._gathered: dict[tuple[str, Path], Any] = {}

    def note(self, file: File, evaluation: Evaluation | PassedOver) -> None:
        if isinstance(evaluation, Evaluation) and evaluation.kind in self._needed_kinds:
            self._known[file.path] = _Known(evaluation.kind, evaluation.footprint)
        else:
            self._known[file.path] = _Known()

    def findings(self, origin: Origin, evaluation: Evaluation) -> list[Finding]:
        if evaluation.footprint is None or origin.path is None:
            return []
        kind = _kinds.kind_named(evaluation.kind)
        if kind is None or kind.across is None:
            return []
        key = (kind.name, origin.path.parent)
        if key not in self._gathered:
            files = plan.beside(self._project, origin.path, origin.name)
            self._gathered[key] = kind.across.gather(self._footprints(files, kind.across))
        return list(kind.across.check(evaluation.footprint, self._gathered[key]))

    def _footprints(self, files: list[File], rule: Across) -> dict[str, Any]:
        """One that cannot be read has none, and its own check reports it."""
        among = [kind for kind in _kinds.kinds() if kind.name in self._needed_kinds]
        footprints = {}
        for file in files:
            if file.path not in self._known:
                task = Task(Wanted.FOOTPRINT, self._project.settings.options(file.name))
                loaded = load(file, task.options, among)
                found = loaded if isinstance(loaded, PassedOver) else evaluate_loaded(loaded, task)
                self.note(file, found)
            known = self._known[file.path]
            if known.kind == rule.kind and known.footprint is not None:
                footprints[file.path.name] = known.footprint
        return footprints

"""The part of a run that needs no other artifact, and so can be done by any process."""

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from .._core.artifact import Origin
from .._core.findings import UNREADABLE
from .._core.form import NO_LABELS
from .._drift import compare, merges
from .._drift.compare import Evaluations
from .._drift.comparison import Comparison, Proposal
from .._project import names
from .._project.project import Project
from .._reading.cache import Cache
from .._reading.evaluate import evaluate_file
from .._reading.evaluation import Evaluation, Task, Wanted
from .._reading.recognise import File, PassedOver
from .._store import golden_folder, golden_format
from . import plan
from .pool import Death, Pool

_EMPTY_GOLDEN = UNREADABLE.finding(
    "the golden is empty or cut short",
    cure="Restore it from git, or write it anew with --snapshot-update.",
)
RUN_AGAIN = (
    "The file has not been judged. If memory ran out, use fewer processes: "
    "--jobs 1, or --ipu-jobs=1 under pytest."
)


class Unit(NamedTuple):
    files: Sequence[File]
    name: str | None = None
    """That of the golden to which they are held, if they are."""
    are_artifacts: bool = False
    """Whether they were taken for artifacts, so that one that has changed since is an error."""


class Examined(NamedTuple):
    found: Sequence[Evaluation | PassedOver]
    """For each file. An artifact's canonical form has served, and is gone."""
    proposal: Proposal | None = None
    """Before any rule has had its say."""


@dataclass
class Examiner:
    project: Project
    wanted: Wanted
    is_for_baseline: bool = False
    may_write: bool = False
    """Whether a proposal may be accepted, for which it must bring the golden along."""
    old_build: Mapping[str, Sequence[File]] | None = None
    """Its units, for figures to draw in place of the goldens."""

    def __post_init__(self) -> None:
        self._cache = Cache(self.project.cache) if self.project.cache else None

    def task(self, origin: Origin) -> Task:
        """All that the evaluation of this file depends on, besides its bytes."""
        settings, name = self.project.settings, origin.name
        golden = self._to_draw(names.lasting(name)) if Wanted.FIGURES in self.wanted else None
        needs_meaning = Wanted.FINDINGS in self.wanted and (
            self.is_for_baseline or self.project.baseline.needs_meaning(origin)
        )
        options, expectations = settings.options(name), settings.expectations(name)
        return Task(self.wanted, options, expectations, golden, needs_meaning)

    def evaluate(self, file: File) -> Evaluation | PassedOver:
        project = self.project
        evaluate = self._cache.evaluate if self._cache else evaluate_file
        found = evaluate(file, self.task(file))
        if isinstance(found, PassedOver):
            if plan.must_be_artifact(project, file):
                return required(found)
            if Wanted.OWN_FILES in self.wanted and plan.is_damaged_golden(project, file):
                return Evaluation(None, "golden", is_readable=False, findings=(_EMPTY_GOLDEN,))
            if golden := plan.likely_golden(project, file):
                doubt = f"{project.shown(golden)} may be its golden, which `artifacts` settles"
                return PassedOver(f"{found.cause}; {doubt}", is_near=True)
        return found

    def pool(self, units: Sequence[Unit]) -> Pool[Unit, Examined]:
        sizes = [size_of(unit.files) for unit in units]
        return Pool(self.examine, self.after, units, sizes, self.project.jobs)

    def propose(self, name: str, unit: Evaluations, golden: Path) -> Proposal:
        shown = self.project.shown(golden)
        try:
            stored = golden_folder.read(golden)
        except OSError as error:
            return Proposal(
                golden_folder.inaccessible(Comparison(name, "missing", golden=shown), error)
            )
        conflict = merges.conflict_in(golden, stored)
        proposal = compare.with_golden(name, unit, stored, conflict, self.project.settings)
        comparison = proposal.comparison._replace(golden=shown)
        if proposal.golden is None:
            return Proposal(comparison)
        return Proposal(comparison, proposal.golden, stored)

    def examine(self, unit: Unit) -> Examined:
        return self._conclude(unit, list(map(self.evaluate, unit.files)))

    def after(self, death: Death, unit: Unit) -> Examined:
        return self._conclude(unit, [unfinished(death)] * len(unit.files))

    def _to_draw(self, unit: str) -> bytes | None:
        """What this run compares the unit with. That comparison reports what is wrong with it."""
        if self.old_build is not None:
            reader = Examiner(self.project, Wanted.CANONICAL | Wanted.OWN_FILES)
            old = [required(reader.evaluate(file)) for file in self.old_build.get(unit, ())]
            forms = [evaluation.canonical for evaluation in old]
            return golden_format.joined(forms) if forms and all(forms) else None
        with suppress(OSError):
            if Wanted.CANONICAL in self.wanted:
                return golden_folder.read(self.project.golden_path(unit))
        return None

    def _conclude(self, unit: Unit, found: Sequence[Evaluation | PassedOver]) -> Examined:
        if unit.are_artifacts:
            found = list(map(required, found))
        proposal = None
        if unit.name is not None and (artifacts := artifacts_among(unit.files, found)):
            proposal = self.propose(unit.name, artifacts, self.project.golden_path(unit.name))
            proposal = proposal if self.may_write else Proposal(proposal.comparison)
        slim = [without_form(each) if isinstance(each, Evaluation) else each for each in found]
        return Examined(slim, proposal)


def artifacts_among(files: Iterable[File], found: Iterable[Evaluation | PassedOver]) -> Evaluations:
    pairs = zip(files, found, strict=True)
    return {
        f: each for f, each in pairs if isinstance(each, Evaluation) and each.role == "artifact"
    }


def without_form(found: Evaluation) -> Evaluation:
    """A golden's own stays, as its facts are read from that."""
    if found.role == "artifact" and found.canonical:
        return found._replace(canonical=b"", labels=NO_LABELS, measured=())
    return found


def unfinished(death: Death) -> Evaluation:
    finding = UNREADABLE.finding(f"the process that was reading it {death.how}", cure=RUN_AGAIN)
    return Evaluation(None, is_readable=False, findings=(finding,), is_repeatable=False)


def size_of(files: Iterable[File]) -> int:
    size = 0
    for file in files:
        for path in (file.path, *file.companions):
            with suppress(OSError):
                size += os.path.getsize(path)
    return size


def is_held(found: Evaluation | PassedOver) -> bool:
    """Whether it is an artifact or a golden, sound or broken."""
    return isinstance(found, Evaluation) and found.role != "settings"


def required(found: Evaluation | PassedOver) -> Evaluation:
    """Where there must be an artifact or a golden, anything else is a broken one."""
    if isinstance(found, Evaluation) and is_held(found):
        return found
    why = found if isinstance(found, PassedOver) else PassedOver()
    return Evaluation(None, is_readable=False, findings=(why.as_error,))

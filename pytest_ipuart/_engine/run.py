"""The only driver. A front end chooses what to run, and shows what comes back."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, Literal

from .._core.artifact import Origin
from .._core.facts import Part
from .._core.findings import UNREADABLE
from .._core.wording import count
from . import compare, correctness, merges, names, orphans, plan, policy, pool, store, whole_build
from .compare import Evaluations
from .evaluate import Evaluation, Task, Wanted, evaluate_file
from .loading import File, PassedOver
from .neighbours import Neighbours
from .orphans import Orphan
from .outcome import Checked, Comparison, Entry, Outcome, Proposal
from .plan import Known, Plan
from .project import Project
from .tightening import Revision

Mode = Literal["compare", "update", "new-only"]
Progress = Callable[[Iterable[Any], int], Iterable[Any]]
"""Passes on items, of which there are so many, and may show how far it is."""

_EMPTY_GOLDEN = UNREADABLE.finding(
    "the golden is empty or cut short",
    cure="Restore it from git, or write it anew with --snapshot-update.",
)


class Run:
    """One look at some files. It takes them not to change while it lasts."""

    def __init__(self, project: Project, wanted: Wanted, *, is_for_baseline: bool = False) -> None:
        self.project, self.wanted = project, wanted
        self._is_for_baseline = is_for_baseline
        self._neighbours = Neighbours(project)
        self._latest: Evaluations = {}
        self._summed: dict[File, Sequence[Part]] = {}
        """The parts of the files met so far that count toward a total."""
        self.proposals: dict[str, Proposal] = {}
        self.orphans: list[Orphan] = []
        """What ``everything`` found that an update could act on."""

    def task(self, origin: Origin) -> Task:
        """All that the evaluation of this file depends on, besides its bytes."""
        settings, name, golden = self.project.settings, origin.name, None
        if Wanted.FIGURES in self.wanted:
            with suppress(OSError):  # the comparison reports it
                golden = store.read(self.project.golden_path(names.lasting(name)))
        needs_meaning = Wanted.FINDINGS in self.wanted and (
            self._is_for_baseline or self.project.baseline.needs_meaning(origin)
        )
        options, expectations = settings.options(name), settings.expectations(name)
        return Task(self.wanted, options, expectations, golden, needs_meaning)

    def evaluate(self, file: File) -> Evaluation | PassedOver:
        return self._take(file, evaluate_file(file, self.task(file)))

    def evaluate_all(
        self, planned: Plan, jobs: int | None, progress: Progress
    ) -> dict[File, Evaluation | PassedOver]:
        files = planned.files
        fresh = pool.evaluate_all(files, map(self.task, files), jobs)
        taken = zip(files, progress(fresh, len(files)), strict=True)
        results = {file: self._take(file, raw) for file, raw in taken}
        _require_something(planned, results)
        return results

    def evaluate_unit(self, files: Sequence[File]) -> Evaluations:
        """For files that were taken for artifacts, even if one has changed since.

        The latest unit's evaluations are kept, as pytest asks for them once for each item.
        """
        self._latest = {
            file: self._latest.get(file) or required(self.evaluate(file)) for file in files
        }
        return self._latest

    def check(self, origin: Origin, evaluation: Evaluation) -> Checked:
        across = self._neighbours.findings(origin, evaluation)
        return policy.judge(origin, evaluation, across, self.project)

    def check_build(self, artifacts: Mapping[File, Known]) -> Checked:
        """A file that this run has not met, as another worker has, is read if a total needs it."""

        def parts_of(file: File) -> Sequence[Part]:
            if file not in self._summed:
                task = Task(Wanted.FACTS, self.project.settings.options(file.name))
                return required(evaluate_file(file, task)).parts
            return self._summed[file]

        return whole_build.judge(self.project, artifacts, cache(parts_of))

    def compare(self, name: str, unit: Evaluations, golden: Path, mode: Mode) -> Comparison:
        """Hold a unit to its golden and, if the mode says so, accept what differs."""
        proposal = self.propose(name, unit, golden)
        if mode == "update" or (mode == "new-only" and proposal.comparison.status == "missing"):
            return store.accept(proposal, golden)
        return proposal.comparison

    def propose(self, name: str, unit: Evaluations, golden: Path) -> Proposal:
        """A golden is recorded with known errors at most, so any other that comes is new."""
        shown = self.project.shown(golden)
        try:
            stored = store.read(golden)
        except OSError as error:
            return Proposal(store.inaccessible(Comparison(name, "missing", golden=shown), error))
        conflict = merges.conflict_in(golden, stored)
        proposal = compare.with_golden(name, unit, stored, conflict, self.project.settings)
        comparison = proposal.comparison._replace(golden=shown)
        if comparison.status == "same" and proposal.golden is None:
            return Proposal(comparison)
        checked = [self.check(origin, evaluation) for origin, evaluation in unit.items()]
        found = correctness.between((), checked, list(unit.values()), means_the_same=False)
        if comparison.status != "same":
            comparison = comparison._replace(correctness=found)
        broken = sorted({error.finding.rule for error in found.new_errors})
        return Proposal(comparison, proposal.golden, stored, broken)

    def everything(self, planned: Plan, jobs: int | None, progress: Progress) -> Outcome:
        """Check every file. If canonical forms are wanted, compare them with the goldens too."""
        results = self.evaluate_all(planned, jobs, progress)
        found = {file: each for file, each in results.items() if isinstance(each, Evaluation)}
        others = {file: each for file, each in results.items() if isinstance(each, PassedOver)}

        artifacts = {file: each for file, each in found.items() if each.role == "artifact"}
        own = [self.check(file, each) for file, each in found.items() if file not in artifacts]
        outcome = Outcome(
            checked=[self.check(file, evaluation) for file, evaluation in artifacts.items()],
            unattached=[checked for checked in own if checked.findings],
            passed_over=len(others),
            config=self.project.config,
        )
        if valid := len(own) - len(outcome.unattached):
            what = count(valid, "golden or settings file", "golden and settings files")
            outcome.notes.append(f"{what} valid")
        outcome.unattached += policy.passed_over(others, self.project, are_all_there_was=not found)
        if Wanted.CANONICAL in self.wanted:
            outcome.comparisons += self._compare_all(planned, artifacts, progress)
        if artifacts and Wanted.FINDINGS in self.wanted:
            self._judge_together(planned, artifacts, outcome)
        return outcome

    def _judge_together(
        self, planned: Plan, artifacts: Mapping[File, Evaluation], outcome: Outcome
    ) -> None:
        settings = self.project.settings
        outcome.mended = _mended(self.project, planned, outcome.checked)
        if not planned.is_whole:
            outcome.notes += whole_build.unjudged_notes(settings)
        elif settings.file:
            known = {file: Known(each.kind, each.absent_facts) for file, each in artifacts.items()}
            if (checked := self.check_build(known)).findings:
                outcome.unattached.append(checked)
            outcome.notes += whole_build.idle_notes(settings, outcome.judged)

    def _compare_all(
        self, planned: Plan, artifacts: Mapping[File, Evaluation], progress: Progress
    ) -> Iterable[Comparison]:
        project, units = self.project, plan.units(artifacts)
        for name, files in progress(units.items(), len(units)):
            unit: Evaluations = {file: artifacts[file] for file in files}
            self.proposals[name] = self.propose(name, unit, project.golden_path(name))
            yield self.proposals[name].comparison
        found = (
            each for folder in planned.folders for each in orphans.find(project, folder, units)
        )
        self.orphans = list(dict.fromkeys(found))
        yield from (store.settle_orphan(project, orphan) for orphan in self.orphans)

    def _take(self, file: File, found: Evaluation | PassedOver) -> Evaluation | PassedOver:
        if Wanted.FOOTPRINT in self.wanted:
            self._neighbours.note(file, found)
        if isinstance(found, Evaluation) and whole_build.has_totals(
            self.project.settings, file.name
        ):
            self._summed[file] = found.parts
        if isinstance(found, PassedOver):
            if plan.must_be_artifact(self.project, file):
                return required(found)
            if Wanted.OWN_FILES in self.wanted and plan.is_damaged_golden(self.project, file):
                return Evaluation(None, "golden", is_readable=False, findings=(_EMPTY_GOLDEN,))
            if golden := plan.likely_golden(self.project, file):
                doubt = f"{self.project.shown(golden)} may be its golden, which `artifacts` settles"
                return PassedOver(f"{found.cause}; {doubt}", is_near=True)
        return found


def _mended(project: Project, planned: Plan, checked: Sequence[Checked]) -> list[Entry]:
    """A file that was named alone may share its entries with others that were not."""
    listed = {file for files in planned.folders.values() for file in files}
    alone = {f.name for f in planned.files if f not in listed and names.lasting(f.name) != f.name}
    return Revision(project, (c for c in checked if c.name not in alone), planned.folders).mended()


def is_held(found: Evaluation | PassedOver) -> bool:
    """Whether it is an artifact or a golden, sound or broken."""
    return isinstance(found, Evaluation) and found.role != "settings"


def required(found: Evaluation | PassedOver) -> Evaluation:
    """Where there must be an artifact or a golden, anything else is a broken one."""
    if isinstance(found, Evaluation) and is_held(found):
        return found
    why = found if isinstance(found, PassedOver) else PassedOver()
    return Evaluation(None, is_readable=False, findings=(why.as_error,))


def _require_something(planned: Plan, results: Mapping[File, Evaluation | PassedOver]) -> None:
    held = {file.path for file, found in results.items() if is_held(found)}
    for folder, files in planned.folders.items():
        if not any(file.path in held for file in files):
            others = {f: each for f in files if isinstance(each := results.get(f), PassedOver)}
            raise plan.nothing_found(planned.project, folder, others)

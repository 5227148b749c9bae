"""The only driver. A front end chooses what to run, and shows what comes back."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any, Literal, NamedTuple

from .._core.artifact import Origin
from .._core.facts import Part
from .._core.wording import count
from .._drift import new_errors
from .._drift.compare import Evaluations
from .._drift.comparison import Checked, Comparison, Entry, Outcome, Proposal
from .._policy import budgets, verdict
from .._policy.tightening import Revision
from .._project import names
from .._project.project import Project
from .._reading.evaluation import Evaluation, Wanted
from .._reading.recognise import File, Known, PassedOver
from .._store import golden_folder, orphans
from .._store.orphans import Orphan
from . import plan
from .examiner import Examined, Examiner, Unit, artifacts_among, is_held, required
from .neighbours import Neighbours, is_needed
from .plan import Plan

Mode = Literal["compare", "update", "new-only"]
Progress = Callable[[Iterable[Any], int], Iterable[Any]]
"""Passes on items, of which there are so many, and may show how far it is."""
Results = dict[File, Evaluation | PassedOver]


class Memo(NamedTuple):
    """All that rules on other artifacts, and on the whole build, will ask of one file."""

    kind: str | None = None
    footprint: Any = None
    parts: Sequence[Part] | None = None


class Run:
    """One look at some files. It takes them not to change while it lasts.

    Its examiner does what can be spread over processes. What needs the whole build is done here.
    """

    def __init__(self, examiner: Examiner) -> None:
        self.examiner, self.project = examiner, examiner.project
        self._neighbours = Neighbours(self.project)
        self._summed: dict[File, Sequence[Part]] = {}
        """The parts of the files met so far that count toward a total."""
        self.proposals: dict[str, Proposal] = {}
        self.orphans: list[Orphan] = []
        """What ``everything`` found that an update could act on."""

    def memo_of(self, file: File, found: Evaluation | PassedOver) -> Memo:
        settings = self.project.settings
        if isinstance(found, PassedOver):
            return Memo()
        is_summed = budgets.has_totals(settings, file.name)
        footprint = found.footprint if is_needed(found.kind) else None
        return Memo(found.kind, footprint, found.parts if is_summed else None)

    def note(self, file: File, memo: Memo) -> None:
        if Wanted.FOOTPRINT in self.examiner.wanted:
            self._neighbours.note(file, memo.kind, memo.footprint)
        if memo.parts is not None:
            self._summed[file] = memo.parts

    def evaluate_all(self, planned: Plan, progress: Progress) -> Results:
        return self._examine_all(planned, progress)[0]

    def check(self, origin: Origin, evaluation: Evaluation) -> Checked:
        across = self._neighbours.findings(origin, evaluation)
        return verdict.judge(origin, evaluation, across, self.project)

    def check_build(self, artifacts: Mapping[File, Known]) -> Checked:
        """A file that this run has not met, as another worker has, is read if a total needs it."""
        reader = Examiner(self.project, Wanted.FACTS)

        def parts_of(file: File) -> Sequence[Part]:
            if file not in self._summed:
                return required(reader.evaluate(file)).parts
            return self._summed[file]

        return budgets.judge(self.project, artifacts, cache(parts_of))

    def compare(self, name: str, unit: Evaluations, golden: Path, mode: Mode) -> Comparison:
        """Hold a unit to its golden and, if the mode says so, accept what differs."""
        return self.settle(self.examiner.propose(name, unit, golden), unit, golden, mode)

    def settle(self, proposal: Proposal, unit: Evaluations, golden: Path, mode: Mode) -> Comparison:
        """The same, for a comparison that the examiner has made."""
        proposal = self._judged(proposal, unit)
        if mode == "update" or (mode == "new-only" and proposal.comparison.status == "missing"):
            return golden_folder.accept(proposal, golden)
        return proposal.comparison

    def everything(self, planned: Plan, progress: Progress) -> Outcome:
        """Check every file. If canonical forms are wanted, compare them with the goldens too."""
        results, compared = self._examine_all(planned, progress)
        found = {file: each for file, each in results.items() if isinstance(each, Evaluation)}
        others = {file: each for file, each in results.items() if isinstance(each, PassedOver)}

        artifacts = {file: each for file, each in found.items() if each.role == "artifact"}
        own = [self.check(file, each) for file, each in found.items() if file not in artifacts]
        outcome = Outcome(
            checked=[self.check(file, evaluation) for file, evaluation in artifacts.items()],
            unattached=[checked for checked in own if checked.findings],
            passed_over=len(others),
            config=self.project.config,
            is_whole=planned.is_whole,
        )
        if valid := len(own) - len(outcome.unattached):
            what = count(valid, "golden or settings file", "golden and settings files")
            outcome.notes.append(f"{what} valid")
        outcome.unattached += verdict.passed_over(others, self.project, are_all_there_was=not found)
        if Wanted.CANONICAL in self.examiner.wanted:
            outcome.comparisons += self._comparisons(planned, compared)
        if artifacts and Wanted.FINDINGS in self.examiner.wanted:
            self._judge_together(planned, artifacts, outcome)
        return outcome

    def _examine_all(
        self, planned: Plan, progress: Progress
    ) -> tuple[Results, list[tuple[Unit, Examined]]]:
        """The results are in the order of the plan's files."""
        if Wanted.CANONICAL in self.examiner.wanted:
            units = [Unit(files, name) for name, files in plan.units(planned.files).items()]
        else:
            units = [Unit([file]) for file in planned.files]
        with self.examiner.pool(units) as pool:
            examined = list(zip(units, progress(pool, len(units)), strict=True))
        found: Results = {}
        for unit, each in examined:
            found.update(zip(unit.files, each.found, strict=True))
        results = {file: found[file] for file in planned.files}
        for file, result in results.items():
            self.note(file, self.memo_of(file, result))
        _require_something(planned, results)
        return results, examined

    def _judged(self, proposal: Proposal, unit: Evaluations) -> Proposal:
        """A golden is recorded with known errors at most, so any other that comes is new."""
        comparison = proposal.comparison
        if comparison.status == "same" and proposal.golden is None:
            return proposal
        checked = [self.check(origin, evaluation) for origin, evaluation in unit.items()]
        found = new_errors.between((), checked, list(unit.values()), means_the_same=False)
        if comparison.status != "same":
            comparison = comparison._replace(correctness=found)
        broken = sorted({error.finding.rule for error in found.new_errors})
        return proposal._replace(comparison=comparison, broken_rules=broken)

    def _judge_together(
        self, planned: Plan, artifacts: Mapping[File, Evaluation], outcome: Outcome
    ) -> None:
        settings = self.project.settings
        outcome.mended = _mended(self.project, planned, outcome.checked)
        if not planned.is_whole:
            outcome.notes += budgets.unjudged_notes(settings)
        elif settings.file:
            known = {file: Known(each.kind, each.absent_facts) for file, each in artifacts.items()}
            if (checked := self.check_build(known)).findings:
                outcome.unattached.append(checked)
            outcome.notes += budgets.idle_notes(settings, outcome.judged)

    def _comparisons(
        self, planned: Plan, examined: Sequence[tuple[Unit, Examined]]
    ) -> Iterable[Comparison]:
        for unit, (found, proposal) in examined:
            if unit.name is not None and proposal:
                judged = self._judged(proposal, artifacts_among(unit.files, found))
                self.proposals[unit.name] = judged
                yield judged.comparison
        project, units = self.project, self.proposals.keys()
        by_folder = (orphans.find(project, folder, units) for folder in planned.folders)
        self.orphans = list(dict.fromkeys(chain.from_iterable(by_folder)))
        yield from (golden_folder.settle_orphan(project, orphan) for orphan in self.orphans)


def _mended(project: Project, planned: Plan, checked: Sequence[Checked]) -> list[Entry]:
    """A file that was named alone may share its entries with others that were not."""
    listed = {file for files in planned.folders.values() for file in files}
    alone = {f.name for f in planned.files if f not in listed and names.lasting(f.name) != f.name}
    return Revision(project, (c for c in checked if c.name not in alone), planned.folders).mended()


def _require_something(planned: Plan, results: Results) -> None:
    held = {file.path for file, found in results.items() if is_held(found)}
    for folder, files in planned.folders.items():
        if not any(file.path in held for file in files):
            others = {f: each for f in files if isinstance(each := results.get(f), PassedOver)}
            raise plan.nothing_found(planned.project, folder, others)

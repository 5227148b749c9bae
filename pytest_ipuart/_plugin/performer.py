"""Doing the items' jobs: each unit once, and ahead of its items where that pays.

pytest's own process is busy enough with the items, so a worker brings a job to its very end if it
can. It cannot where a golden may be written, which must wait for its item, or where a rule needs
other artifacts.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from .._core.artifact import Origin
from .._core.findings import without_marks
from .._core.groups import group_by
from .._drift.comparison import Checked, Comparison
from .._reading.evaluation import Evaluation, Wanted
from .._run.examiner import Examined, Unit, artifacts_among, size_of
from .._run.neighbours import needs_neighbours
from .._run.plan import Build
from .._run.pool import Death, Pool
from .._run.run import Memo, Mode, Run
from .._store import golden_folder
from .endings import Ending, Sent, ending_of
from .jobs import Job


class _Prepared(NamedTuple):
    memos: Sequence[Memo]
    """One for each of the unit's files."""
    endings: Mapping[str, Ending]
    """By node id."""
    examined: Examined | None = None
    """If the endings have yet to be made."""


@dataclass(frozen=True)
class Finisher:
    """From a unit to the endings of its selected jobs, which are given together."""

    run: Run
    mode: Mode
    verbose: bool

    def prepare(self, jobs: Sequence[Job]) -> _Prepared:
        return self._prepared(jobs, self.run.examiner.examine(_unit(jobs)))

    def after(self, death: Death, jobs: Sequence[Job]) -> _Prepared:
        return self._prepared(jobs, self.run.examiner.after(death, _unit(jobs)))

    def finish(self, job: Job, jobs: Sequence[Job], examined: Examined) -> Ending:
        unit = artifacts_among(job.files, examined.found)
        if job.item == "check":
            file = next(file for file in job.files if file.name == job.name)
            return self.ending(self._checked(file, unit[file]))
        assert examined.proposal is not None
        golden = self.run.project.golden_path(job.unit)
        comparison = self.run.settle(examined.proposal, unit, golden, self.mode)
        with_item = {each.name for each in jobs if each.item == "check"}
        others = [file for file in unit if file.name not in with_item]
        drawn = others if others and Wanted.FIGURES in self.run.examiner.wanted else ()
        sent = Sent(comparison, [self._checked(file, unit[file]) for file in drawn])
        return ending_of(sent, answers_for_errors=bool(others), verbose=self.verbose)

    def ending(self, result: Checked | Comparison) -> Ending:
        return ending_of(Sent(result), answers_for_errors=False, verbose=self.verbose)

    def _checked(self, file: Origin, evaluation: Evaluation) -> Checked:
        checked = self.run.check(file, evaluation)
        return checked._replace(findings=without_marks(checked.findings))

    def _prepared(self, jobs: Sequence[Job], examined: Examined) -> _Prepared:
        memos = list(map(self.run.memo_of, jobs[0].files, examined.found))
        if self.mode != "compare" or any(map(needs_neighbours, examined.found)):
            return _Prepared(memos, {}, examined)
        return _Prepared(memos, {job.node_id: self.finish(job, jobs, examined) for job in jobs})


def _unit(jobs: Sequence[Job]) -> Unit:
    golden = next((job.unit for job in jobs if job.item == "golden"), None)
    return Unit(jobs[0].files, golden, are_artifacts=True)


class Performer:
    """``jobs`` are those of the selected items, in the order in which they will run."""

    def __init__(
        self, finisher: Finisher, build: Build, jobs: Sequence[Job], *, prune: bool
    ) -> None:
        self._finisher, self._build, self._prune = finisher, build, prune
        self._by_unit = group_by(filter(_reads_its_unit, jobs), lambda job: job.unit)
        self._positions = {unit: position for position, unit in enumerate(self._by_unit)}
        self._waiting = {unit: {j.node_id for j in its} for unit, its in self._by_unit.items()}
        """The items of each unit that have yet to run."""
        batches = list(self._by_unit.values())
        sizes = [size_of(first.files) for first, *_ in batches]
        self._pool = Pool(finisher.prepare, finisher.after, batches, sizes, build.project.jobs)
        self._held: dict[str, _Prepared] = {}

    def perform(self, job: Job) -> Ending:
        finisher, run = self._finisher, self._finisher.run
        if job.known:
            return finisher.ending(job.known)
        if job.item == "expect":
            return finisher.ending(run.check_build(self._build.artifacts))
        if job.orphan:
            return finisher.ending(
                golden_folder.settle_orphan(run.project, job.orphan, prune=self._prune)
            )
        prepared = self._prepared(job)
        if prepared.examined:
            return finisher.finish(job, self._by_unit[job.unit], prepared.examined)
        return prepared.endings[job.node_id]

    def close(self) -> None:
        self._pool.close()

    def _prepared(self, job: Job) -> _Prepared:
        """A unit is held until its last item. One that is run again has it read again."""
        waiting, prepared = self._waiting[job.unit], self._held.pop(job.unit, None)
        if prepared is None or job.node_id not in waiting:
            prepared = self._pool.take(self._positions[job.unit])
            for file, memo in zip(job.files, prepared.memos, strict=True):
                self._finisher.run.note(file, memo)
        waiting.discard(job.node_id)
        if waiting:
            self._held[job.unit] = prepared
        return prepared


def _reads_its_unit(job: Job) -> bool:
    return not (job.known or job.orphan or job.item == "expect")

"""The part of a job that needs no other job's files, and so can be done by any process."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from .._core.artifact import Origin
from .._core.findings import UNREADABLE
from .._drift.compare import compare, compare_with_golden
from .._drift.comparison import Comparison
from .._project.build import File, asked_for
from .._project.names import GOLDEN_SUFFIX
from .._project.project import Project
from .._reading import own_files
from .._reading.cache import Cache
from .._reading.evaluate import evaluate_file
from .._reading.evaluation import Beside, Depth, Evaluation, unreadable
from .._reading.recognise import must_be_artifact
from .jobs import Job

RUN_AGAIN = (
    "The file has not been checked. If memory ran out, use fewer processes: "
    "--jobs 1, or --ipu-jobs=1 under pytest."
)


class Examined(NamedTuple):
    old: Sequence[Evaluation]
    new: Sequence[Evaluation]
    """One for each file of the job. Their forms are dropped, as they are large and compared."""
    comparison: Comparison | None
    """It does not yet list new errors; ``Run.judge`` adds those."""


@dataclass(frozen=True)
class Examiner:
    project: Project
    cache: Cache | None
    may_update: bool
    """Whether a comparison brings along the golden that an update would write."""

    def examine(self, depth: Depth, job: Job) -> Examined:
        """Read both sides of one job, and compare them."""
        if depth < Depth.COMPARE:
            return self._compared(depth, job, [], [self._read(job, f, depth) for f in job.new])
        old = [self._read_old(job, file) for file in job.old]
        is_one_to_one = depth == Depth.DRAW and len(old) == len(job.new) == 1
        beside = old[0] if is_one_to_one else None
        new = [self._read(job, file, depth, beside) for file in job.new]
        if _is_spared(new, old):
            new = [self._read(job, file, depth, beside) for file in asked_for(job.new)]
        elif _is_spared(old, new):
            old = [self._read_old(job, file) for file in asked_for(job.old)]
        return self._compared(depth, job, old, new)

    def after_death(self, depth: Depth, job: Job, how: str) -> Examined:
        """Fail a job that its process did not survive."""
        finding = UNREADABLE.finding(f"the process that was reading it {how}", cure=RUN_AGAIN)
        # The old side counts as goldens, so that the error is never one that was there all along.
        old = [unreadable("golden", finding)] * len(job.old)
        new = [unreadable("artifact", finding).but(is_repeatable=False)] * len(job.new)
        return self._compared(depth, job, old, new)

    def _read(self, job: Job, file: File, depth: Depth, beside: Beside = None) -> Evaluation:
        project = self.project
        evaluate = self.cache.evaluate_file if self.cache else evaluate_file
        found = evaluate(file, project.settings, depth, beside)
        if found.role == "other" and not (job.has_own_golden or job.are_artifacts):
            found = own_files.evaluate_own(project, file, found)
        if found.role == "other" and (job.are_artifacts or must_be_artifact(project, file)):
            return found.required()
        return found

    def _read_old(self, job: Job, file: File) -> Evaluation:
        if file.name.endswith(GOLDEN_SUFFIX):
            stored = own_files.stored_golden(file)
            if job.has_own_golden or own_files.is_surely_golden(stored):
                return stored
        # Git's copy of a file in the goldens' folder is no artifact.
        if file.contents and not file.is_made:
            return own_files.evaluate_golden(file)
        return self._read(job, file, Depth.COMPARE)

    def _compared(
        self, depth: Depth, job: Job, old: list[Evaluation], new: list[Evaluation]
    ) -> Examined:
        comparison = None
        if depth >= Depth.COMPARE and job.has_own_golden:
            comparison = self._with_golden(job, old[0], new)
        elif depth >= Depth.COMPARE and any(each.is_artifact_or_golden for each in old + new):
            old, new = list(map(_required, job.old, old)), list(map(_required, job.new, new))
            comparison = compare(self.project, job.name, _unit(job.old, old), _unit(job.new, new))
        return Examined(_slim(old, depth), _slim(new, depth), comparison)

    def _with_golden(
        self, job: Job, stored: Evaluation, new: list[Evaluation]
    ) -> Comparison | None:
        project, (golden,) = self.project, job.old
        if job.orphan and job.orphan.doubt:
            shown = project.shown(golden.path)
            return Comparison(job.name, "refused", problem=job.orphan.doubt, golden=shown)
        if not ((unit := _unit(job.new, new)) or job.orphan):
            return None
        return compare_with_golden(
            project, job.name, golden, stored, unit, may_update=self.may_update
        )


def side_of(files: Sequence[File], found: Sequence[Evaluation]) -> dict[Origin, Evaluation]:
    """Pair files with their evaluations. An old side that was not read gives no pairs."""
    return dict(zip(files, found, strict=False))


def _unit(files: Sequence[File], found: Sequence[Evaluation]) -> dict[Origin, Evaluation]:
    return {file: each for file, each in side_of(files, found).items() if each.role != "other"}


def _required(file: File, found: Evaluation) -> Evaluation:
    """Beside an artifact or a golden, any other file is a broken one. Its name says which."""
    found = found.required()
    is_golden = not found.is_readable and file.name.endswith(GOLDEN_SUFFIX)
    return found.but(role="golden") if is_golden else found


def _is_spared(side: Sequence[Evaluation], other: Sequence[Evaluation]) -> bool:
    """Whether a side has only spare files to set against an artifact or a golden."""
    return all(e.is_spare for e in side) and any(e.is_artifact_or_golden for e in other)


def _slim(side: Sequence[Evaluation], depth: Depth) -> list[Evaluation]:
    """Drop the forms, and any figures that were not asked for but came from the cache."""
    return [
        each.but(
            form=b"",
            names={},
            labels={},
            measured=each.measured if each.role == "golden" else (),
            figures=each.figures if depth == Depth.DRAW else None,
        )
        for each in side
    ]

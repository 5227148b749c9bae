"""The only driver. A front end makes jobs, and shows what comes back."""

import os
from collections.abc import Generator, Iterable, Mapping, Sequence
from contextlib import closing, suppress
from functools import partial
from itertools import chain
from pathlib import Path

from .._core.artifact import Origin
from .._core.findings import SKIPPED, UsageError
from .._core.groups import group_by
from .._core.progress import Progress
from .._core.wording import inert
from .._drift.compare import Side
from .._drift.comparison import Comparison
from .._drift.new_errors import with_new_errors
from .._policy import idle, whole_build
from .._policy.baseline import Baseline, Faults, faults_of
from .._policy.verdict import Checked, under_settings, verdict
from .._project.build import BUILD_IT, Build, File
from .._project.project import Project
from .._reading.cache import Cache
from .._reading.evaluation import UNKNOWN_CONTENT, Depth, Evaluation, no_artifact
from . import pool
from .examine import Examined, Examiner, side_of
from .jobs import Job
from .neighbours import Neighbours, rule_across
from .outcome import Outcome, Result


class Run:
    """One look at a build, which it takes not to change meanwhile. It writes only the cache."""

    def __init__(self, project: Project, *, may_update: bool = False) -> None:
        self.project, self.baseline = project, Baseline(project)
        cache = Cache(project.cache) if project.cache else None
        self._examiner = Examiner(project, cache, may_update)
        self._workers = 0
        self._met: dict[str, Evaluation] = {}
        """The files of this run's jobs so far, by path as text, which is quick to look up."""
        self._faults: dict[str, Faults] = {}
        self.neighbours = Neighbours(project, self._met, partial(self._read, Depth.READ))

    def results(self, jobs: Sequence[Job], depth: Depth) -> Generator[Result]:
        """Yield each job's result. Those whose rules need other files come last."""
        late = []
        with closing(self._examined(jobs, depth)) as examined:
            for job, (of_old, of_new, comparison) in zip(jobs, examined, strict=True):
                old, new = side_of(job.old, of_old), side_of(job.new, of_new)
                artifacts = [pair for pair in old.items() if pair[1].role == "artifact"]
                for file, each in (*artifacts, *new.items()):
                    self._met[str(file.path)] = each.but(figures=None)
                    self._faults.pop(str(file.path), None)
                if depth == Depth.READ:
                    new = {file: _as_only_read(each) for file, each in new.items()}
                if any(self._needs_others(job, *each) for each in (*old.items(), *new.items())):
                    late.append((job, old, new, comparison))
                else:
                    yield self.judge(job, old, new, comparison)
        yield from (self.judge(*each) for each in late)

    def _needs_others(self, job: Job, origin: Origin, found: Evaluation) -> bool:
        siblings = self.neighbours.siblings(origin) if found.findings else ()
        return bool(rule_across(found)) or not set(job.new).issuperset(siblings)

    def judge(self, job: Job, old: Side, new: Side, comparison: Comparison | None) -> Result:
        """Apply the settings and the baseline to both sides, and say which errors are new."""
        checked = [self.check(origin, each) for origin, each in new.items()]
        if comparison is None:
            return Result(job, checked)
        after = [each for each in checked if each.role == "artifact"]
        if update := comparison.update:
            broken = sorted({error.rule for each in after for error in each.errors})
            comparison = comparison._replace(update=update._replace(broken_rules=broken))
        if comparison.golden and comparison.status == "same":
            return Result(job, checked, comparison)
        artifacts = [each for each in new.values() if each.role == "artifact"]
        # A golden was recorded with no errors, so against one, all that the baseline lacks are new.
        before = [
            self.check(origin, each) for origin, each in old.items() if each.role == "artifact"
        ]
        return Result(job, checked, with_new_errors(comparison, before, after, artifacts))

    def check(self, origin: Origin, evaluation: Evaluation) -> Checked:
        across = self.neighbours.findings(origin, evaluation)
        siblings = partial(self._faults_beside, origin)
        return verdict(self.project, self.baseline, origin, evaluation, across, siblings)

    def _faults_beside(self, origin: Origin) -> dict[str, Faults]:
        """Give the faults of the artifacts that share this one's golden, each worked out once."""
        found = {}
        for file, each in self._evaluated(self.neighbours.siblings(origin)).items():
            if each.role == "artifact":
                if (path := str(file.path)) not in self._faults:
                    across = self.neighbours.findings(file, each)
                    findings, _ = under_settings(self.project, file, each, across)
                    self._faults[path] = tuple(chain(*faults_of(findings, each).values()))
                found[file.name] = self._faults[path]
        return found

    def check_whole_build(self, artifacts: Sequence[File], identify: idle.Identify) -> Checked:
        return whole_build.judge(self.project, artifacts, identify, self._evaluated)

    def _evaluated(self, files: Sequence[File]) -> dict[File, Evaluation]:
        """A file that has no job here, as when another xdist worker took it, is read now."""
        if unmet := [file for file in files if str(file.path) not in self._met]:
            read = zip(unmet, self._read(Depth.CHECK, unmet), strict=True)
            self._met |= {str(file.path): each for file, each in read}
        return {file: self._met[str(file.path)] for file in files}

    def _all_results(self, jobs: Sequence[Job], depth: Depth, progress: Progress) -> list[Result]:
        """Do all the jobs, and give their results in the jobs' order."""
        with closing(self.results(jobs, depth)) as results:
            found = {id(result.job): result for result in progress(results, len(jobs))}
        return [found[id(job)] for job in jobs]

    def outcome(
        self, build: Build, jobs: Sequence[Job], depth: Depth, progress: Progress
    ) -> Outcome:
        """Do all the jobs of a build, and then judge it as a whole."""
        results = self._all_results(jobs, depth, progress)
        met = {file: self._met[str(file.path)] for job in jobs for file in job.new}
        for folder, files in build.folders.items():
            require_artifacts(self.project, folder, {f: met[f] for f in files if f in met})
        if not self.project.skips_others and all(each.role == "other" for each in met.values()):
            results = [self._nothing_checked(result, met) for result in results]
        artifacts = [file for file, each in met.items() if each.role == "artifact"]
        were_applied, of_whole_build = bool(artifacts) and depth >= Depth.CHECK, None
        if were_applied and build.is_whole and self.project.settings.file:
            of_whole_build = self.check_whole_build(artifacts, met.__getitem__)
        build = build._replace(files=list(met))
        return Outcome.of(
            build, results, self.baseline, of_whole_build, were_rules_applied=were_applied
        )

    def differences(
        self, jobs: Sequence[Job], progress: Progress, *, is_whole: bool
    ) -> list[Comparison]:
        """Compare two sides. Against goldens, all that would fail a check is a new error.

        So an error that belongs to no artifact, such as a missed total, gets a comparison too.
        """
        results = self._all_results(jobs, Depth.COMPARE, progress)
        if not (comparisons := [result.comparison for result in results if result.comparison]):
            raise UsageError("neither side holds an artifact or a golden")
        met = {file: self._met[str(file.path)] for job in jobs for file in job.new}
        artifacts = [file for file, each in met.items() if each.role == "artifact"]
        old = (self._met.get(str(file.path)) for job in jobs for file in job.old)
        if not artifacts or any(each and each.role == "artifact" for each in old):
            return comparisons
        rest = [each for result in results if not result.comparison for each in result.checked]
        if is_whole and self.project.settings.file:
            rest.append(self.check_whole_build(artifacts, met.__getitem__))
        failed = (each for each in rest if each.errors)
        return comparisons + [
            with_new_errors(Comparison(c.name, "same"), [], [c], []) for c in failed
        ]

    def _nothing_checked(self, result: Result, met: Mapping[File, Evaluation]) -> Result:
        """Fail each file that was skipped, in a run that had no other."""

        def failed(file: File, checked: Checked) -> Checked:
            message = f"nothing was checked, as {no_artifact(met[file].why_skipped).message}"
            finding = SKIPPED.finding(message)._replace(severity="error")
            return checked if checked.errors else checked._replace(findings=(finding,))

        return result._replace(checked=list(map(failed, result.job.new, result.checked)))

    def _examined(self, jobs: Sequence[Job], depth: Depth) -> Generator[Examined]:
        """Examine jobs. A run that has used workers keeps to them, as a job may kill its own."""
        sizes = [_size_of(job.new if job.has_own_golden else [*job.old, *job.new]) for job in jobs]
        self._workers = max(self._workers, pool.workers_for(sizes, self.project.processes))
        work, if_lost = (
            partial(f, depth) for f in (self._examiner.examine, self._examiner.after_death)
        )
        return pool.in_order(work, jobs, sizes, self._workers, if_lost)

    def _read(self, depth: Depth, files: Sequence[File]) -> list[Evaluation]:
        """Evaluate artifacts that have no job in this run."""
        jobs = [Job(file.name, [file], are_artifacts=True) for file in files]
        with closing(self._examined(jobs, depth)) as examined:
            return [each.new[0] for each in examined]


def require_artifacts(project: Project, folder: Path, found: Mapping[File, Evaluation]) -> None:
    """Refuse a folder that holds no artifact or golden, and say why its files are none."""
    if any(each.is_artifact_or_golden for each in found.values()):
        return
    others = [(file, each) for file, each in found.items() if each.role == "other"]
    counted = f" (files of no known kind: {len(others):,})" if others else ""
    lines = [f"the folder {project.shown(folder)} holds no artifacts{counted}; {BUILD_IT}"]
    near = [(file, each) for file, each in others if each.is_near]
    by_cause = group_by(others, lambda other: other[1].why_skipped)
    explained = [first for why, (first, *_) in by_cause.items() if why != UNKNOWN_CONTENT]
    lines += [
        f"{project.shown(file.path)} was skipped: {each.why_skipped}"
        for file, each in (near or explained)[:3]
    ]
    lines += idle.readers(project.settings, ())
    raise UsageError("\n".join(map(inert, lines)))


def _as_only_read(evaluation: Evaluation) -> Evaluation:
    """Drop what rules found, or would need. The cache may have given more than was asked for."""
    if evaluation.role == "artifact" and evaluation.is_readable:
        return Evaluation(kind=evaluation.kind)
    return evaluation


def _size_of(files: Iterable[File]) -> int:
    size = 0
    for file in files:
        size += sum(map(len, file.contents))
        for path in () if file.contents else (file.path, *file.companions):
            with suppress(OSError):
                size += os.path.getsize(path)
    return size

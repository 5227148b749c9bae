"""The outcome of a pytest run, put together from its test reports.

An item's result travels on its report, and the latest for an item counts. So workers, reruns and
crashes need no code of their own: whatever pytest has been told, we have been told.
"""

from collections.abc import Generator, Sequence
from typing import NamedTuple

import pytest

from .._collector import collector_paused
from .._drift.comparison import Checked, Comparison, Outcome
from .._policy import budgets, verdict
from .._policy.tightening import Revision
from .._project import names
from .._run.plan import Build
from .endings import sent_in
from .items import ArtifactItem, without_group
from .jobs import Job, unfinished

_QUIET_ENDS = (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED)
_NOTHING_RAN = (
    "no ::check or ::golden item ran; check -k, -m, --deselect and --ignore, also in `addopts`"
)


class Done(NamedTuple):
    job: Job
    result: Checked | Comparison
    report: pytest.TestReport
    compared_only: Sequence[Checked] = ()


class Sender:
    """Wherever items run."""

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if isinstance(item, ArtifactItem) and item.packed_result:
            vars(report)["ipuart"], item.packed_result = item.packed_result, ""
        return report


class Results:
    """Where reports arrive: in the only process, or in xdist's controller."""

    def __init__(self, build: Build, jobs: Sequence[Job], notes: Sequence[str]) -> None:
        self.build = build
        self._jobs = {job.node_id: job for job in jobs}
        self.first_notes = notes
        self._reports: dict[str, pytest.TestReport] = {}
        self.done: dict[str, Done] = {}
        """Filled in at the end of the session."""
        self.outcome = Outcome(
            notes=list(notes), passed_over=len(build.passed_over), config=build.project.config
        )

    @property
    def has_compared_all(self) -> bool:
        """False if a selection, -x or Ctrl-C left a golden out."""
        return all(name in self.done for name, job in self._jobs.items() if job.item == "golden")

    def is_of_item(self, report: pytest.TestReport) -> bool:
        """Whether it tells how one of our items ended."""
        has_broken_off = report.failed and report.when != "teardown"
        is_telling = has_broken_off or "ipuart" in vars(report)
        return is_telling and without_group(report.nodeid) in self._jobs

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if self.is_of_item(report):
            self._reports[without_group(report.nodeid)] = report

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        with collector_paused():
            self.done = {name: self._done(name, report) for name, report in self._reports.items()}
        outcome, build = self.outcome, self.build
        for done in self.done.values():
            if isinstance(done.result, Comparison):
                outcome.comparisons.append(done.result)
                outcome.compared_only += done.compared_only
            elif done.job.files:
                outcome.checked.append(done.result)
            elif done.result.findings:
                outcome.unattached.append(done.result)
        warned = verdict.passed_over(build.passed_over, build.project)
        outcome.unattached += [checked for checked in warned if not checked.errors]
        outcome.unchecked = len(build.artifacts) - len(outcome.checked)
        outcome.is_whole = build.is_whole and self.done.keys() == self._jobs.keys()
        outcome.mended = self._revision().mended()
        if not self.done and session.exitstatus in _QUIET_ENDS:
            outcome.notes.append(_NOTHING_RAN)
        if not any(done.job.item == "expect" for done in self.done.values()):
            outcome.notes += budgets.unjudged_notes(build.project.settings)
        if build.is_whole and not outcome.unchecked:
            outcome.notes += budgets.idle_notes(build.project.settings, outcome.judged)

    def _done(self, node_id: str, report: pytest.TestReport) -> Done:
        job = self._jobs[node_id]
        if packed := getattr(report, "ipuart", None):
            sent = sent_in(packed)
            return Done(job, sent.result, report, sent.compared_only)
        crash = getattr(report.longrepr, "reprcrash", None)
        cause = crash.message if crash else report.longreprtext
        return Done(job, unfinished(job, self.build, cause), report)

    def _revision(self) -> Revision:
        build, checked = self.build, self.outcome.checked
        judged = {each.name for each in checked if each.standing}
        left_out = {names.lasting(file.name) for file in build.artifacts if file.name not in judged}
        of_whole_units = (each for each in checked if names.lasting(each.name) not in left_out)
        return Revision(build.project, of_whole_units, [] if left_out else [build.folder])

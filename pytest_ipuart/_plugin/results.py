"""The outcome of a pytest run, put together from its test reports.

An item's report stands for its result, and the latest for an item counts. So workers, reruns and
crashes need no code of their own: whatever pytest has been told, we have been told.
"""

import os
import pickle
import zlib
from base64 import b64decode, b64encode
from collections.abc import Generator, Sequence
from typing import NamedTuple

import pytest

from .._collector import collector_paused
from .._core.findings import UNREADABLE
from .._core.wording import excerpt
from .._drift.comparison import Comparison
from .._policy.baseline import Baseline
from .._policy.verdict import Checked
from .._run.outcome import Outcome, Result
from .._run.update import finish_update
from .items import ArtifactItem, without_group
from .options import update_mode
from .subjects import Subject
from .survey import Survey

_LEAST_TO_COMPRESS = 8192
_QUIET_ENDS = (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED)
_NOTHING_RAN = (
    "no ::check or ::golden item ran; check -k, -m, --deselect and --ignore, also in `addopts`"
)


class Done(NamedTuple):
    """An item that has run."""

    subject: Subject
    result: Result
    report: pytest.TestReport


class Courier:
    """Takes each result to the process that gathers them, from whichever one the item runs in.

    A report carries only text, which every plugin can send. That is the packed result, or is empty
    if the result was made where it is gathered, as packing a chip's would take 5% of the run.
    """

    def __init__(self, *, is_gathering: bool) -> None:
        self._destination = os.getpid() if is_gathering else None
        self._arrived: dict[str, Result] = {}

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if isinstance(item, ArtifactItem) and item.result:
            result, item.result = item.result, None
            if os.getpid() == self._destination:  # a plugin may have forked for this item
                vars(report)["ipuart"], self._arrived[item.subject.node_id] = "", result
            else:
                vars(report)["ipuart"] = _packed(result)
        return report

    def result_of(self, subject: Subject, report: pytest.TestReport) -> Result | None:
        if (packed := getattr(report, "ipuart", None)) is None:
            return None
        return _unpacked(subject, packed) if packed else self._arrived[subject.node_id]


class Results:
    """Gathers the reports, in the only process or in xdist's controller."""

    def __init__(
        self,
        survey: Survey,
        courier: Courier,
        baseline: Baseline,
        subjects: Sequence[Subject],
        skipped: Sequence[Result],
        notes: Sequence[str],
    ) -> None:
        self.survey, self.first_notes = survey, notes
        self._courier, self._baseline, self._skipped = courier, baseline, skipped
        self._subjects = {subject.node_id: subject for subject in subjects}
        self._reports: dict[str, pytest.TestReport] = {}
        self.done: dict[str, Done] = {}
        self.outcome = Outcome()
        """This and ``done`` are filled in at the end of the session."""

    @property
    def has_compared_all(self) -> bool:
        """False if a selection, -x or Ctrl-C left a golden out."""
        return all(name in self.done for name, s in self._subjects.items() if s.item == "golden")

    def is_of_item(self, report: pytest.TestReport) -> bool:
        """Whether a report tells how one of our items ended."""
        has_broken_off = report.failed and report.when != "teardown"
        is_telling = has_broken_off or "ipuart" in vars(report)
        return is_telling and without_group(report.nodeid) in self._subjects

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if self.is_of_item(report):
            self._reports[without_group(report.nodeid)] = report

    @pytest.hookimpl(tryfirst=True)
    @collector_paused()
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        self.done = {name: self._done(name, report) for name, report in self._reports.items()}
        # A file that was skipped has an item only if it fails. The others count as they are.
        results = [result for result in self._skipped if not result.checked[0].errors]
        compared_only: list[Checked] = []
        of_whole_build = None
        for subject, result, _ in self.done.values():
            if subject.item == "expect":
                (of_whole_build,) = result.checked
            elif subject.item == "golden":
                compared_only += result.checked
                results.append(result._replace(checked=()))
            else:
                results.append(result)
        outcome = self.outcome = Outcome.of(
            self.survey.build, results, self._baseline, of_whole_build
        )
        outcome.compared_only = compared_only
        outcome.is_whole &= self.done.keys() == self._subjects.keys()
        if update_mode(session.config) != "compare":
            outcome.notes += finish_update(self.survey.project, outcome.comparisons)
        is_idle = not self.done and session.exitstatus in _QUIET_ENDS
        outcome.notes[:0] = [*self.first_notes, *([_NOTHING_RAN] if is_idle else [])]

    def _done(self, node_id: str, report: pytest.TestReport) -> Done:
        subject = self._subjects[node_id]
        if result := self._courier.result_of(subject, report):
            return Done(subject, result, report)
        crash = getattr(report.longrepr, "reprcrash", None)
        cause = crash.message if crash else report.longreprtext
        return Done(subject, self._unfinished(subject, cause), report)

    def _unfinished(self, subject: Subject, cause: str) -> Result:
        """Make a result for an item that failed and left none, as when its worker crashed."""
        project, job, file = self.survey.project, subject.job, subject.file
        problem = f"::{subject.item} did not finish: {excerpt(cause, 200)}"
        if subject.item == "golden":
            golden = project.shown(job.old[0].path)
            return Result(job, (), Comparison(job.name, "refused", problem=problem, golden=golden))
        name, kind = (file.name, self.survey.identify(file).kind) if file else (job.name, None)
        finding = UNREADABLE.finding(problem, cure="Run it again: the file has not been checked.")
        return Result(job, [Checked(name, project.shown(subject.path), kind, findings=(finding,))])


def _packed(result: Result) -> str:
    """Pack a result small, as pytest keeps every report."""
    data = pickle.dumps((result.checked, result.comparison))
    if len(data) > _LEAST_TO_COMPRESS:
        data = pickle.dumps(zlib.compress(data, level=1))
    return b64encode(data).decode()


def _unpacked(subject: Subject, packed: str) -> Result:
    found = pickle.loads(b64decode(packed))
    if isinstance(found, bytes):
        found = pickle.loads(zlib.decompress(found))
    return Result(subject.job, *found)

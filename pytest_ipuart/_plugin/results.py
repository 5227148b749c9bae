"""The outcome of a pytest run, put together from its test reports.

An item's result travels on its report, and the latest for an item counts. So workers, reruns and
crashes need no code of their own: whatever pytest has been told, we have been told.
"""

import pickle
import zlib
from base64 import b64decode, b64encode
from collections.abc import Generator, Sequence
from typing import NamedTuple

import pytest

from .._core.files import write_atomically
from .._engine import names, policy, whole_build
from .._engine.outcome import Checked, Comparison, Outcome
from .._engine.plan import Build
from .._engine.tightening import Revision
from .items import ArtifactItem, without_group
from .jobs import Job, unfinished

_LEAST_TO_COMPRESS = 8192
_QUIET_ENDS = (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED)
_NOTHING_RAN = (
    "no ::check or ::golden item ran; check -k, -m, --deselect and --ignore, also in `addopts`"
)


class Done(NamedTuple):
    job: Job
    result: Checked | Comparison
    report: pytest.TestReport


def _packed(result: Checked | Comparison) -> str:
    """As text, which every plugin can send or store, and small, as pytest keeps every report."""
    data = pickle.dumps(result)
    if len(data) > _LEAST_TO_COMPRESS:
        data = pickle.dumps(zlib.compress(data, level=1))
    return b64encode(data).decode()


def _unpacked(text: str) -> Checked | Comparison:
    found = pickle.loads(b64decode(text))
    if isinstance(found, bytes):
        found = pickle.loads(zlib.decompress(found))
    assert isinstance(found, Checked | Comparison)
    return found


class Sender:
    """Wherever items run."""

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if isinstance(item, ArtifactItem) and item.result:
            vars(report)["ipuart"] = _packed(item.result)
            item.result = None
        return report


class Results:
    """Where reports arrive: in the only process, or in xdist's controller."""

    def __init__(self, build: Build, jobs: Sequence[Job], notes: Sequence[str]) -> None:
        self.build = build
        self._jobs = {job.node_id: job for job in jobs}
        self.first_notes = notes
        self.done: dict[str, Done] = {}
        self.outcome = Outcome(
            notes=list(notes), passed_over=len(build.passed_over), config=build.project.config
        )

    @property
    def has_compared_all(self) -> bool:
        """False if a selection, -x or Ctrl-C left a golden out."""
        return all(name in self.done for name, job in self._jobs.items() if job.item == "golden")

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        packed = getattr(report, "ipuart", None)
        if (packed or report.failed) and (job := self._jobs.get(without_group(report.nodeid))):
            if packed:
                self.done[job.node_id] = Done(job, _unpacked(packed), report)
            elif report.when != "teardown":
                self.done[job.node_id] = Done(job, unfinished(job, self.build, report), report)

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        outcome, build, option = self.outcome, self.build, session.config.option
        for done in self.done.values():
            if isinstance(done.result, Comparison):
                outcome.comparisons.append(done.result)
            elif done.job.files:
                outcome.checked.append(done.result)
            elif done.result.findings:
                outcome.unattached.append(done.result)
        warned = policy.passed_over(build.passed_over, build.project)
        outcome.unattached += [checked for checked in warned if not checked.errors]
        outcome.unchecked = len(build.artifacts) - len(outcome.checked)
        outcome.mended = self._revision().mended()
        if not self.done and session.exitstatus in _QUIET_ENDS:
            outcome.notes.append(_NOTHING_RAN)
        if not any(done.job.item == "expect" for done in self.done.values()):
            outcome.notes += whole_build.unjudged_notes(build.project.settings)
        if build.is_whole and not outcome.unchecked:
            outcome.notes += whole_build.idle_notes(build.project.settings, outcome.judged)
        if option.ipu_report and not option.collectonly:
            self._write_report(session)

    def _revision(self) -> Revision:
        build, checked = self.build, self.outcome.checked
        judged = {each.name for each in checked if each.standing}
        left_out = {names.lasting(file.name) for file in build.artifacts if file.name not in judged}
        of_whole_units = (each for each in checked if names.lasting(each.name) not in left_out)
        return Revision(build.project, of_whole_units, [] if left_out else [build.folder])

    def _write_report(self, session: pytest.Session) -> None:
        from .._report.page import render_page

        project, notes = self.build.project, self.outcome.notes
        path = project.locate(session.config.option.ipu_report)
        page = render_page(self.outcome, project.shown(self.build.folder))
        try:
            write_atomically(path, page.encode())
        except OSError as error:
            notes.append(f"the report cannot be written to {project.shown(path)}: {error.strerror}")
            session.exitstatus = session.exitstatus or pytest.ExitCode.USAGE_ERROR
        else:
            notes.append(f"report: {project.shown(path)}")

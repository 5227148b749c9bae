"""The HTML report of a pytest run, which tells of the user's own tests too."""

import re
from collections.abc import Generator, Iterator
from linecache import getlines
from os.path import abspath
from pathlib import Path
from traceback import extract_tb, walk_tb
from typing import cast

import pytest

from .._core.artifact import Artifact
from .._core.files import write_atomically
from .._core.wording import natural
from .._project.build import File
from .._project.names import name_within
from .._report.occasion import FailedTest, Occasion
from .._report.page import render_page, withdraw
from .advice import next_step
from .internals import REMARKS
from .results import Results

_STOPS = {
    pytest.ExitCode.INTERRUPTED: "The run was interrupted",
    pytest.ExitCode.INTERNAL_ERROR: "pytest crashed",
    pytest.ExitCode.USAGE_ERROR: "pytest was called wrongly",
}
_FILES = "ipuart_failed_on"


def withdraw_report(config: pytest.Config, typed: str, cause: str = "") -> None:
    withdraw(config.invocation_params.dir / typed, _command(config), cause)


class Witness:
    """Notes on a failed test's report which artifacts it failed on, in whichever process it ran.

    Those are its parameters, and what the statements in its traceback name. A name that is no
    artifact's has no card, and so does no harm.
    """

    def __init__(self, root: Path) -> None:
        self._root = root

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if report.failed and isinstance(item, pytest.Function):
            given = item.callspec.params.values() if hasattr(item, "callspec") else ()
            paths = _paths_in(call.excinfo) if call.excinfo else ()
            names = [each.name for each in given if type(each) is File]
            vars(report)[_FILES] = sorted(
                {*names, *filter(None, (name_within(self._root, p) for p in paths))}
            )
        return report


class Reporter:
    """Writes the page, in the only process or in xdist's controller."""

    def __init__(self, results: Results) -> None:
        self._results = results
        self._failed: dict[str, FailedTest] = {}
        self._passed: set[str] = set()
        self._written: tuple[pytest.Session, int] | None = None
        """The session whose page was written, and the exit status that the page shows."""

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self._failed[report.nodeid] = _failure(report)._replace(was_collected=False)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if self._results.is_of_item(report):
            return
        if report.failed:
            self._failed.setdefault(
                report.nodeid, _failure(report)._replace(files=vars(report).get(_FILES, ()))
            )
        elif report.passed and report.when == "call":
            self._passed.add(report.nodeid)

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        """Write the page last, as other plugins fail a run here, syrupy among them."""
        self._results.outcome.notes.append(self._write(session))

    def pytest_unconfigure(self) -> None:
        """Write the page again if a hook's wrapper has changed the exit status since."""
        if self._written:
            session, status = self._written
            if session.exitstatus != status:
                self._results.outcome.notes.pop()
                self._write(session)

    def _write(self, session: pytest.Session) -> str:
        """Write the page, and return what to tell the user."""
        project = self._results.survey.project
        path = project.locate(session.config.option.ipu_report)
        page = render_page(self._results.outcome, self._occasion(session))
        try:
            write_atomically(path, page.encode())
        except OSError as error:
            session.exitstatus = session.exitstatus or pytest.ExitCode.USAGE_ERROR
            return f"the report cannot be written to {project.shown(path)}: {error.strerror}"
        self._written = session, session.exitstatus
        return f"report: {project.shown(path)}"

    def _occasion(self, session: pytest.Session) -> Occasion:
        survey, status = self._results.survey, session.exitstatus
        return Occasion(
            command=_command(session.config),
            here=survey.project.here,
            subject=survey.project.shown(survey.folder),
            failed_tests=[self._failed[name] for name in sorted(self._failed, key=natural)],
            passed_tests=len(self._passed - self._failed.keys()),
            has_failed=status not in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED),
            stop=next((words for code, words in _STOPS.items() if code == status), ""),
            advice=next_step(session.config, self._results),
            remarks=session.config.stash.get(REMARKS, ()),
        )


def _paths_in(failure: pytest.ExceptionInfo[BaseException]) -> Iterator[Path]:
    """Yield the paths that the failing statements spell, and those of the artifacts they name."""
    for (frame, _), place in zip(walk_tb(failure.tb), extract_tb(failure.tb), strict=False):
        statement = "".join(
            getlines(place.filename)[(place.lineno or 1) - 1 : place.end_lineno or 0]
        )
        spelled = re.findall(r"""["']([^"'\0]+)["']""", statement)
        named = map(frame.f_locals.get, re.findall(r"\w+", statement))
        # A user's object may fail when `isinstance` asks for its class, so this goes by its type.
        held = [cast(Artifact, v)._origin.path for v in named if issubclass(type(v), Artifact)]
        yield from (Path(abspath(path)) for path in (*spelled, *held) if path)


def _command(config: pytest.Config) -> list[str]:
    return ["pytest", *map(str, config.invocation_params.args)]


def _failure(report: pytest.TestReport | pytest.CollectReport) -> FailedTest:
    """Describe a failed test. `ipu_snapshot` adds a section, as pytest cuts its explanation."""
    crash, text = getattr(report.longrepr, "reprcrash", None), report.longreprtext
    drift = [content for _, content in report.get_sections("Captured drift")]
    if message := "\n".join(drift) or (crash and crash.message):
        return FailedTest(report.nodeid, message, text)
    stated = [line[1:].strip() for line in text.split("\n") if line.startswith("E ")]
    return FailedTest(report.nodeid, "\n".join(stated) or text, text if stated else "")

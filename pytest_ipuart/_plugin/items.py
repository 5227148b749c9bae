"""The items that artifacts become, and how they join a session."""

import os
import re
from collections.abc import Callable, Generator, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import pytest

from .._collector import collector_paused, set_aside_all_that_exists
from .._core.groups import group_by
from .._render.drift import failure_lines
from .._render.findings import finding_lines
from .._run.outcome import Result
from .._version import VERSION
from . import internals
from .internals import HooksByFolder
from .options import is_verbose
from .selection import holds_only_goldens, holds_tests
from .subjects import Subject
from .survey import Survey

ResultOf = Callable[[Subject], Result]
_GROUP = "ipuart-"
# With so many, the garbage collector would take a tenth of the run to look through them.
_MANY_ITEMS = 500


class Failure(Exception):
    """Carries a finished message."""


class ArtifactItem(pytest.Item):
    """A plain item: users' autouse fixtures do not run for it, and syrupy keeps no copy of it."""

    def __init__(self, *, subject: Subject, result_of: ResultOf, **arguments: Any) -> None:
        super().__init__(name=subject.item, **arguments)
        self.subject, self._result_of = subject, result_of
        self.result: Result | None = None
        # pytest would work the same path out again, at a cost that shows on a whole chip.
        _, line, title = self.reportinfo()
        self.location = (subject.file_id.replace("/", os.sep), line, title)

    @property
    def ihook(self) -> Any:
        return (self.parent or self.session).ihook

    def runtest(self) -> None:
        self.result = self._result_of(self.subject)
        if lines := _failure_lines(self.result, self.config):
            raise Failure("\n".join(lines))

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        if isinstance(excinfo.value, Failure):
            return internals.failure_text(excinfo, self.subject.path)
        return super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.subject.path, 0, f"[{self.name}] {self.subject.file_id}"


class ArtifactFile(pytest.Collector):
    """Not a pytest.File, which --lf drops if its node id names no file, as for an orphan."""

    def __init__(self, *, hooks: HooksByFolder, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._hooks = hooks
        self.items: list[ArtifactItem] = []

    @property
    def ihook(self) -> Any:
        return self._hooks.of(self)

    def collect(self) -> list[ArtifactItem]:
        return self.items


class ArtifactSession:
    """The hooks that collect our items, in a run that has an artifacts folder."""

    def __init__(self, survey: Survey, subjects: Sequence[Subject], result_of: ResultOf) -> None:
        self._survey, self._subjects, self._result_of = survey, subjects, result_of
        self._hooks = HooksByFolder()
        self.golden_folder = survey.project.golden
        self.gone = [s.job.name for s in subjects if s.job.orphan and not s.job.orphan.doubt]
        """The artifacts that are surely gone, and have left a golden."""

    @pytest.hookimpl(optionalhook=True)
    def pytest_report_header(self) -> str:
        project = self._survey.project
        places = {
            "artifacts": self._survey.folder,
            "goldens": project.golden,
            "settings": project.settings.file,
        }
        stated = (f"{what}: {project.shown(path)}" for what, path in places.items() if path)
        return f"ipuart {VERSION}: {', '.join(stated)}"

    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        """A stray test or conftest.py among the artifacts must not run."""
        if collection_path == self._survey.folder and not holds_tests(self._survey):
            return True
        return True if holds_only_goldens(collection_path, self._survey, self._subjects) else None

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(
        self, collector: pytest.Collector
    ) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
        # pytest's own walk skips folders named like `build`, so the files join the session here.
        report = yield
        if isinstance(collector, pytest.Session) and report.passed:
            with collector_paused():
                report.result += self._collectors(collector)
                if len(self._subjects) >= _MANY_ITEMS:  # and no test has been imported yet
                    set_aside_all_that_exists()
        return report

    def pytest_collection_finish(self) -> None:
        self._hooks.forget()  # collecting has loaded further conftest.py files

    def _collectors(self, session: pytest.Session) -> Iterator[ArtifactFile]:
        is_grouped = session.config.getoption("loadgroup", False)
        by_unit = group_by(self._subjects, lambda each: each.job.name)
        for number, of_unit in enumerate(by_unit.values()):
            for file_id, of_file in group_by(of_unit, lambda each: each.file_id).items():
                path = _existing_path(of_file[0])
                file = ArtifactFile.from_parent(
                    session, name=file_id, nodeid=file_id, path=path, hooks=self._hooks
                )
                file.items += (
                    ArtifactItem.from_parent(file, subject=each, result_of=self._result_of)
                    for each in of_file
                )
                if is_grouped:
                    file.add_marker(pytest.mark.xdist_group(f"{_GROUP}{number}"))
                yield file


def _failure_lines(result: Result, config: pytest.Config) -> list[str]:
    """Say why an item fails. A ::golden item answers for new errors in files with no ::check."""
    if comparison := result.comparison:
        has_failed = comparison.fails_the_run if result.checked else comparison.has_failed
        return failure_lines(comparison, verbose=is_verbose(config)) if has_failed else []
    (checked,) = result.checked
    if not checked.errors:
        return []
    return list(finding_lines(checked.path, checked.findings, verbose=is_verbose(config)))


def _existing_path(subject: Subject) -> Path:
    """pytest and its plugins take an item's path to exist: --nf asks for its age."""
    if os.path.exists(subject.path):
        return subject.path
    others = chain((file.path for file in subject.job.new), subject.path.parents)
    return next(filter(os.path.exists, others))


def without_group(node_id: str) -> str:
    """--dist=loadgroup puts the group's name at the end of a node id."""
    return re.sub(rf"@{_GROUP}\d+\Z", "", node_id) if "@" in node_id else node_id

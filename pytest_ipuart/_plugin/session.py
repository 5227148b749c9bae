"""The hooks that collect our items, in a run that has an artifacts folder."""

from collections.abc import Generator, Sequence
from pathlib import Path

import pytest

from .._collector import collector_paused, set_aside_all_that_exists
from .internals import HooksByFolder
from .items import ResultOf, collectors
from .selection import holds_only_goldens, holds_tests
from .subjects import Subject
from .survey import Survey

# With so many, the garbage collector would take a tenth of the run to look through them.
_MANY_ITEMS = 500


class ArtifactSession:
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
        return f"ipuart: {', '.join(stated)}"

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
                report.result += collectors(collector, self._subjects, self._result_of, self._hooks)
                if len(self._subjects) >= _MANY_ITEMS:  # and no test has been imported yet
                    set_aside_all_that_exists()
        return report

    def pytest_collection_finish(self) -> None:
        self._hooks.forget()  # collecting has loaded further conftest.py files

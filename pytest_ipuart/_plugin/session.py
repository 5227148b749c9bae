"""The hooks that collect and run our items, in a run that has an artifacts folder."""

from collections.abc import Generator, Sequence
from pathlib import Path

import pytest

from .._api.context import Context
from .._collector import collector_paused, set_aside_all_that_exists
from .._run.outcome import Result
from .._run.run import Run
from .internals import HooksByFolder
from .items import ArtifactItem, collectors
from .options import is_verbose
from .provider import FixtureProvider
from .selection import holds_only_goldens, holds_tests
from .subjects import Subject
from .supply import Supply
from .survey import Survey

# With so many, the garbage collector would take a tenth of the run to look through them.
_MANY_ITEMS = 500


class ArtifactSession:
    def __init__(
        self, config: pytest.Config, run: Run, survey: Survey, subjects: Sequence[Subject]
    ) -> None:
        self._config, self._run, self._survey, self._subjects = config, run, survey, subjects
        self._supply = Supply(config, run, survey, ())
        self._hooks = HooksByFolder()
        self.golden_folder = survey.project.golden
        self.gone = [s.job.name for s in subjects if s.job.orphan and not s.job.orphan.doubt]
        """The artifacts that are surely gone, and have left a golden."""
        self.provider = FixtureProvider(survey, Context(run.project, is_verbose(config), run))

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

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self._hooks.forget()  # collecting has loaded further conftest.py files
        selected = [item.subject for item in session.items if isinstance(item, ArtifactItem)]
        self._supply = Supply(self._config, self._run, self._survey, selected)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self) -> Generator[None, object, object]:
        try:
            return (yield)
        finally:
            self._supply.close()

    def pytest_generate_tests(self, metafunc: pytest.Metafunc) -> None:
        self.provider.parametrize(metafunc)

    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        self.provider.check_markers(item)

    def _result_of(self, subject: Subject) -> Result:
        return self._supply.result_of(subject)

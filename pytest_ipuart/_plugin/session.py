"""The hooks that collect and run our items, in a run that has an artifacts folder."""

from collections.abc import Generator, Sequence
from pathlib import Path

import pytest

from .._api.context import Context
from .._engine.evaluate import Wanted
from .._engine.outcome import Checked, Comparison
from .._engine.plan import Build
from .._engine.run import Run
from .items import ArtifactItem, collectors
from .jobs import Job, perform
from .options import is_verbose
from .provider import Provider
from .selection import holds_tests


class ArtifactSession:
    def __init__(self, config: pytest.Config, build: Build, jobs: Sequence[Job]) -> None:
        self._config, self._build, self._jobs = config, build, jobs
        self._run = Run(build.project, Wanted.CHECK)
        self.provider = Provider(build, Context(build.project, is_verbose(config), self._run))

    @pytest.hookimpl(optionalhook=True)
    def pytest_report_header(self) -> str:
        project = self._build.project
        places = {
            "artifacts": self._build.folder,
            "goldens": project.golden,
            "settings": project.settings.file,
        }
        stated = (f"{what}: {project.shown(path)}" for what, path in places.items() if path)
        return f"ipuart: {', '.join(stated)}"

    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        """A stray test or conftest.py among the artifacts must not run."""
        if collection_path == self._build.folder and not holds_tests(self._build):
            return True
        return None

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(
        self, collector: pytest.Collector
    ) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
        # pytest's own walk skips folders named like `build`, so the files join the session here.
        report = yield
        if isinstance(collector, pytest.Session) and report.passed:
            report.result += collectors(collector, self._jobs, self._perform)
        return report

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        """Work out only what the selected items need. A comparison needs to know of errors."""
        items = [item for item in session.items if isinstance(item, ArtifactItem)]
        checked = {item.job.name for item in items if item.job.item == "check"}
        for item in items:
            item.answers_for_errors = any(file.name not in checked for file in item.job.files)
        selected = {item.job.item for item in items}
        if "golden" in selected:
            self._run.wanted |= Wanted.CANONICAL
        if "check" in selected and self._config.option.ipu_report:
            self._run.wanted |= Wanted.FIGURES

    def pytest_generate_tests(self, metafunc: pytest.Metafunc) -> None:
        self.provider.parametrize(metafunc)

    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        self.provider.check_markers(item)

    def _perform(self, job: Job) -> Checked | Comparison:
        return perform(job, self._build, self._run, self._config)

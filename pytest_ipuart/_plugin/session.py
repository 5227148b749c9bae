"""The hooks that collect and run our items, in a run that has an artifacts folder."""

from collections.abc import Generator, Sequence
from pathlib import Path

import pytest

from .._api.context import Context
from .._collector import collector_paused, set_aside_all_that_exists
from .._reading.evaluation import Wanted
from .._run.examiner import Examiner
from .._run.plan import Build
from .._run.run import Run
from .endings import Ending
from .internals import HooksByFolder
from .items import ArtifactItem, collectors
from .jobs import Job
from .options import is_verbose, update_mode
from .performer import Finisher, Performer
from .provider import Provider
from .selection import holds_only_goldens, holds_tests

# With so many, the garbage collector would take a tenth of the run to look through them.
_MANY_ITEMS = 500


class ArtifactSession:
    def __init__(self, config: pytest.Config, build: Build, jobs: Sequence[Job]) -> None:
        self._config, self._build, self._jobs = config, build, jobs
        mode = update_mode(config)
        self._run = Run(Examiner(build.project, Wanted.CHECK, may_write=mode != "compare"))
        self._finisher = Finisher(self._run, mode, is_verbose(config))
        self._performer = self._performer_of(())
        self._hooks = HooksByFolder()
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
        return True if holds_only_goldens(collection_path, self._build, self._jobs) else None

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(
        self, collector: pytest.Collector
    ) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
        # pytest's own walk skips folders named like `build`, so the files join the session here.
        report = yield
        if isinstance(collector, pytest.Session) and report.passed:
            with collector_paused():
                report.result += collectors(collector, self._jobs, self._perform, self._hooks)
                if len(self._jobs) >= _MANY_ITEMS:  # and no test has been imported yet
                    set_aside_all_that_exists()
        return report

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        """Work out only what the selected items need. A comparison needs to know of errors."""
        self._hooks.forget()  # collecting has loaded further conftest.py files
        jobs = [item.job for item in session.items if isinstance(item, ArtifactItem)]
        selected = {job.item for job in jobs}
        if "golden" in selected:
            self._run.examiner.wanted |= Wanted.CANONICAL
        if self._config.option.ipu_report:
            self._run.examiner.wanted |= Wanted.FIGURES
        self._performer = self._performer_of(jobs)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self) -> Generator[None, object, object]:
        try:
            return (yield)
        finally:
            self._performer.close()

    def pytest_generate_tests(self, metafunc: pytest.Metafunc) -> None:
        self.provider.parametrize(metafunc)

    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        self.provider.check_markers(item)

    def _performer_of(self, jobs: Sequence[Job]) -> Performer:
        return Performer(self._finisher, self._build, jobs, prune=self._config.option.ipu_prune)

    def _perform(self, job: Job) -> Ending:
        return self._performer.perform(job)

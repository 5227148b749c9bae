"""The hooks of a run that has an artifacts folder."""

import pickle
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest

from .._core.files import write_atomically
from .._pipeline.build import Build
from .._pipeline.judging import idle_waivers
from .._pipeline.project import shown
from . import fixtures, terminal
from .items import collectors
from .runner import Runner
from .selection import Target, follow_renamed_failures, holds_tests
from .snapshot import update_mode


class ArtifactSession:
    def __init__(
        self, config: pytest.Config, build: Build, targets: list[Target], notes: list[str]
    ) -> None:
        self.build = build
        self._config, self._targets = config, targets
        self._runner = Runner(build.project, update_mode(config), prune=config.option.ipu_prune)
        self._results = self._runner.results
        self._patterns_in_use: set[str] = set()
        self._is_worker = hasattr(config, "workerinput")
        if not self._is_worker:
            self._results.notes += notes
            config.pluginmanager.register(
                terminal.Summary(config, self._results, has_items=bool(targets))
            )

    @pytest.hookimpl(optionalhook=True)
    def pytest_report_header(self) -> str:
        project = self.build.project
        settings = f", settings: {shown(project.settings.file)}" if project.settings.file else ""
        folders = f"artifacts: {shown(self.build.folder)}, goldens: {shown(project.golden)}"
        return f"ipuart: {folders}{settings}"

    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        """A stray test or conftest.py among the artifacts must not run."""
        is_ours = collection_path == self.build.folder
        return (
            True
            if is_ours and not holds_tests(self.build, self._config.invocation_params.dir)
            else None
        )

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(
        self, collector: pytest.Collector
    ) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
        # pytest's own walk skips folders named like `build`, so the files join the session here.
        report = yield
        if isinstance(collector, pytest.Session) and report.passed and self._targets:
            report.result += collectors(collector, self.build, self._runner, self._targets)
        return report

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        follow_renamed_failures(self._config, items)

    def pytest_generate_tests(self, metafunc: pytest.Metafunc) -> None:
        fixtures.parametrize(self.build, metafunc)

    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        fixtures.check_markers(self.build, item, self._patterns_in_use)

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        if sent := getattr(node, "workeroutput", {}).pop("ipuart", None):
            theirs = pickle.loads(sent)
            for name in ("checked", "reviews", "unattached", "notes"):
                getattr(self._results, name).extend(getattr(theirs, name))

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        results, build = self._results, self.build
        if self._is_worker:
            self._config.workeroutput["ipuart"] = pickle.dumps(results)  # type: ignore[attr-defined]
            return
        results.passed_over = build.passed_over
        results.notes.sort()
        if build.is_whole and len(results.checked) >= len(build.kinds):
            results.notes += idle_waivers(build.project.settings, results.checked)
        if self._config.option.ipu_report and not self._config.option.collectonly:
            self._write_report(
                session, self._config.invocation_params.dir / self._config.option.ipu_report
            )

    def _write_report(self, session: pytest.Session, path: Path) -> None:
        from .._report.page import render_page

        try:
            write_atomically(path, render_page(self._results, self.build).encode())
        except OSError as error:
            self._results.notes.append(
                f"the report cannot be written to {shown(path)}: {error.strerror}"
            )
            session.exitstatus = session.exitstatus or pytest.ExitCode.USAGE_ERROR
        else:
            self._results.notes.append(f"report: {shown(path)}")

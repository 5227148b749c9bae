"""The entry point. It loads in every pytest run, so it imports the rest only when it is used."""

import sys
from collections.abc import Generator, Sequence
from pathlib import Path
from typing import Any

import pytest

from .. import _settings_file
from . import fixtures, internals
from .fixtures import ipu_alloc as ipu_alloc
from .fixtures import ipu_artifacts as ipu_artifacts
from .fixtures import ipu_collective as ipu_collective
from .fixtures import ipu_partition as ipu_partition
from .fixtures import ipu_patches as ipu_patches
from .fixtures import ipu_snapshot as ipu_snapshot

_UNUSED = "ipuart-unused-snapshots"
_RUNS_NOTHING = ("collectonly", "help", "version", "markers")


def pytest_addoption(parser: pytest.Parser, pluginmanager: pytest.PytestPluginManager) -> None:
    internals.rewrite_no_more_of_our_modules(pluginmanager)  # in the first hook that runs
    group = parser.getgroup("ipuart", "accelerator compiler artifacts")
    group.addoption(
        "--ipu-artifacts",
        metavar="DIR",
        help="check and snapshot the artifacts in DIR; write it as --ipu-artifacts=DIR",
    )
    group.addoption(
        "--ipu-golden", metavar="DIR", help="where the goldens are (default: golden/ in rootdir)"
    )
    group.addoption(
        "--ipu-config",
        metavar="FILE",
        help="the settings (default: the nearest ipuart.toml or pyproject.toml)",
    )
    group.addoption(
        "--ipu-prune",
        action="store_true",
        help="with --snapshot-update, delete goldens that have no artifact or no test",
    )
    group.addoption("--ipu-report", metavar="FILE.html", help="write the HTML report")
    group.addoption(
        "--ipu-jobs",
        metavar="N",
        help="processes that read artifacts (default: all cores, on a large build)",
    )
    group.addoption(
        "--ipu-no-cache", action="store_true", help="neither read nor write .ipuart_cache/"
    )


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    known = vars(early_config.known_args_namespace)
    # Now, as a conftest.py or a wrong option can end the run before any later hook.
    if known.get("ipu_report") and not any(map(known.get, _RUNS_NOTHING)):
        from .reporting import withdraw_report

        withdraw_report(early_config, known["ipu_report"])
    if folder := known.get("ipu_artifacts"):
        internals.load_no_conftest_from(early_config.invocation_params.dir / folder, early_config)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", f"{fixtures.MARKER}(*patterns): give this test only the artifacts that match"
    )
    option = config.option
    if option.help:  # pytest has then stopped parsing, and other options are not there
        return
    is_asked = option.ipu_artifacts is not None or option.ipu_config is not None
    is_asked = is_asked or option.ipu_prune or option.ipu_report
    here = config.invocation_params.dir
    folders = [here, *_settings_file.folders_of(here, option.file_or_dir or ())]
    has_settings = any(_settings_file.candidates(each, config.inipath) for each in folders)
    if is_asked or has_settings:
        from .._collector import collector_paused

        with collector_paused():
            from .startup import start

            start(config)


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if not metafunc.config.pluginmanager.has_plugin(fixtures.SESSION):
        fixtures.skip_for_want_of_a_folder(metafunc)


@pytest.hookimpl(wrapper=True, trylast=True)
def pytest_make_collect_report(
    collector: pytest.Collector,
) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
    """Note a collector's children before --lf drops any, as ``ipu_snapshot`` needs them all."""
    report = yield
    collector.stash[internals.CHILDREN] = tuple(report.result)
    if isinstance(collector, pytest.Directory | pytest.Module | pytest.Class):
        collector.config.stash.setdefault(internals.COLLECTED, {})[collector] = report.passed
    return report


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config: pytest.Config) -> None:
    """Look after the goldens in __snapshots__, even if no test asks for ``ipu_snapshot`` now."""
    dirname = getattr(config.option, "snapshot_dirname", None) or "__snapshots__"
    collected = config.stash.get(internals.COLLECTED, {})
    folders = {each.path / dirname for each in collected if isinstance(each, pytest.Directory)}
    goldens = [path for folder in folders for path in folder.glob("*/*.golden")]
    if goldens or config.pluginmanager.has_plugin(fixtures.SESSION):
        internals.hide_goldens_from_syrupy(config)
    if goldens:
        _unused_snapshots(config, goldens)


def _unused_snapshots(config: pytest.Config, goldens: Sequence[Path] = ()) -> Any:
    from .unused import UnusedSnapshots

    if not config.pluginmanager.has_plugin(_UNUSED):
        config.pluginmanager.register(UnusedSnapshots(config, goldens), _UNUSED)
    return config.pluginmanager.get_plugin(_UNUSED)


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node: Any) -> None:
    if any(map(vars(node.config.option).get, ("update_snapshots", "update_new_snapshots_only"))):
        from .machines import leave_sign

        session = node.config.pluginmanager.get_plugin(fixtures.SESSION)
        leave_sign(node, [node.config.rootpath, *([session.golden_folder] if session else [])])


@pytest.hookimpl(optionalhook=True)
def pytest_testnodedown(node: Any) -> None:
    if account := getattr(node, "workeroutput", {}).get("ipuart_snapshots"):
        _unused_snapshots(node.config).accounts.append(account)


def pytest_assertrepr_compare(
    config: pytest.Config, op: str, left: Any, right: Any
) -> list[str] | None:
    """Explain why two artifacts differ. There are none until their module has been imported."""
    module = sys.modules.get("pytest_ipuart._core.artifact")
    if op == "==" and module and all(isinstance(each, module.Artifact) for each in (left, right)):
        from .._api.equality import explanation
        from .options import is_verbose

        return explanation(left, right, verbose=is_verbose(config))
    return None


def pytest_terminal_summary(terminalreporter: Any, config: pytest.Config) -> None:
    if remarks := config.stash.get(internals.REMARKS, ()):
        from .._core.wording import inert

        for remark in remarks:
            terminalreporter.write_line(inert(remark), yellow=True)
    skipped = terminalreporter.stats.get("skipped", ())
    if ours := [report for report in skipped if fixtures.NO_FOLDER in str(report.longrepr)]:
        line = f"ipuart: {len(ours)} skipped, as there is {fixtures.NO_FOLDER}"
        terminalreporter.write_line(line, yellow=True)

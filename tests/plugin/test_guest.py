"""Users' own tests, fixtures and snapshots, and other plugins, do not notice us."""

import os
from pathlib import Path

import pytest

from ..samples import OFF_THE_CHIP
from ..support import configure, write

OWN_FIXTURE = (
    "import pytest\n@pytest.fixture(params=[1, 2])\ndef {0}(request): return request.param\n"
)
OWN_SNAPSHOTS = """
from syrupy.extensions.single_file import SingleFileSnapshotExtension
class Own(SingleFileSnapshotExtension):
    file_extension = "golden"
def test_kept(snapshot): assert snapshot.use_extension(Own) == b"kept"
"""
DROPPED = 'def test_dropped(snapshot): assert snapshot.use_extension(Own) == b"dropped"\n'
OURS = (
    "from pytest_ipuart import load\n"
    "def test_ours(ipu_snapshot): assert load('build/calls.json') == ipu_snapshot\n"
)
with_and_without_a_folder = pytest.mark.parametrize("folder", [None, "build"])


@with_and_without_a_folder
@pytest.mark.parametrize("name", ["ipu_alloc", "ipu_artifacts", "ipu_other"])
@pytest.mark.parametrize("home", ["conftest.py", "test_own.py"])
def test_a_users_fixture_with_one_of_our_names_is_theirs(run, folder, name, home):
    files = {"conftest.py": "", "test_own.py": f"def test_own({name}): assert {name} == 1\n"}
    files[home] += OWN_FIXTURE.format(name)
    for file, source in files.items():
        write(file, source)
    outcomes = run("-k", "test_own", folder=folder).parseoutcomes()
    assert (outcomes["passed"], outcomes["failed"]) == (1, 1)


@with_and_without_a_folder
def test_so_is_a_parameter_with_one_of_our_names(run, folder):
    source = "import pytest\n@pytest.mark.parametrize('ipu_alloc', [1, 2])\n"
    write("test_own.py", source + "def test_own(ipu_alloc): assert ipu_alloc == 1")
    outcomes = run("-k", "test_own", folder=folder).parseoutcomes()
    assert (outcomes["passed"], outcomes["failed"]) == (1, 1)


def test_so_is_that_of_a_plugin_that_was_loaded_first(run):
    write("theirs.py", "import pytest\n@pytest.fixture\ndef ipu_alloc(): return 2")
    write("test_own.py", "def test_own(ipu_alloc): assert ipu_alloc == 1")
    result = run("-p", "theirs", folder=None, in_subprocess=True)
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["*assert 2 == 1"])


def test_pytest_rewrites_the_asserts_of_users_and_of_our_entry_modules_alone(run):
    # pytest marks the package so by itself when it is installed from a wheel.
    write("early.py", "import pytest\npytest.register_assert_rewrite('pytest_ipuart')")
    write(
        "test_own.py",
        "import sys\n"
        "def test_own(ipu_alloc):\n"
        "    rewritten = {n for n, m in [*sys.modules.items()] if '@pytest_ar' in vars(m)}\n"
        "    assert {'test_own', 'pytest_ipuart._plugin.hooks'} <= rewritten\n"
        "    assert type(ipu_alloc).__module__ not in rewritten\n"
        "    assert len([name for name in rewritten if name.startswith('pytest_ipuart')]) <= 6\n",
    )
    result = run("-p", "early", "-k", "test_own", in_subprocess=True)
    result.assert_outcomes(passed=1, deselected=8)


def test_a_fixture_that_wraps_ours_gets_each_artifact_or_is_skipped_before_any_set_up(run):
    write(
        "test_own.py",
        "import pathlib, pytest\n"
        "@pytest.fixture(scope='session')\ndef costly(): pathlib.Path('was set up').touch()\n"
        "@pytest.fixture\ndef ipu_alloc(ipu_alloc): return ipu_alloc.name\n"
        "def test_own(costly, ipu_alloc): assert ipu_alloc == 'tile.json'",
    )
    run(folder=None).assert_outcomes(skipped=1)
    assert not Path("was set up").exists()
    run("-k", "test_own").assert_outcomes(passed=1, deselected=8)


@with_and_without_a_folder
@pytest.mark.parametrize("ours", ["", OURS], ids=["alone", "beside ours"])
def test_syrupy_reports_and_deletes_a_users_unused_golden_files(run, folder, ours):
    def stored():
        return sorted(path.stem for path in Path("__snapshots__").rglob("*.golden"))

    write("test_own.py", OWN_SNAPSHOTS + DROPPED + ours)
    assert run("--snapshot-update", folder=folder).ret == 0
    before = stored()
    write("test_own.py", OWN_SNAPSHOTS)
    result = run(folder=folder)
    assert (result.ret, "1 snapshot unused" in result.stdout.str()) == (1, True)
    run("--snapshot-update", folder=folder)
    assert stored() == [name for name in before if name != "test_dropped"] != before


def test_an_extension_that_shares_the_goldens_folder_deletes_none_of_ours(recorded):
    shared = OWN_SNAPSHOTS.replace(
        "def test_kept", "    dirname = classmethod(lambda cls, **_: 'golden')\ndef test_kept"
    )
    write("test_own.py", shared)
    recorded("--snapshot-update")
    assert len(list(Path("golden").rglob("*.golden"))) == 5


def test_our_goldens_are_not_unused_to_syrupy_in_the_run_that_writes_them(run):
    write("test_own.py", OURS + "def test_amber(snapshot): assert snapshot == 1")
    for arguments in (["--snapshot-update"], []):
        result = run("-q", *arguments, folder=None)
        assert (result.ret, "unused" in result.stdout.str()) == (0, False)
    assert Path("__snapshots__/test_own/test_ours.golden").is_file()


def test_other_plugins_see_every_failure_whole_and_only_real_reports(run, monkeypatch):
    monkeypatch.setenv("CI", "true")
    for number in range(9):
        write(f"build/{number}", OFF_THE_CHIP)
    write(
        "conftest.py",
        "import pytest\n"
        "@pytest.hookimpl(wrapper=True)\n"
        "def pytest_terminal_summary(terminalreporter):\n"
        "    def seen(): return [r for r in terminalreporter.stats['failed']"
        " if 'next:' in r.longreprtext]\n"
        "    before = seen()\n"
        "    yield\n"
        "    terminalreporter.write_line(f'whole: {len(before)}, {len(seen())}')\n",
    )
    out = run("-k", "check").stdout.str()
    assert "whole: 9, 9" in out
    assert (out.count("[check] build/"), out.count("\nFAILED build/")) == (5, 9)
    assert out.count("tile numbering") == 5


def test_settings_without_a_folder_change_nothing_and_reach_a_tests_threads(run):
    write("test_own.py", "def test_own(): assert True")
    configure("brief = []")
    assert "ipuart:" not in run("-q", folder=None).stdout.str()
    write(
        "test_own.py",
        "from concurrent.futures import ThreadPoolExecutor\nfrom pytest_ipuart import load\n"
        "def test_own():\n"
        "    assert ThreadPoolExecutor().submit(load, 'build/dist/run.log').result().name"
        " == 'dist/run.log'",
    )
    run("-k", "test_own").assert_outcomes(passed=1, deselected=8)


@pytest.mark.parametrize("plugin", ["cacheprovider", "syrupy", "terminal"])
def test_another_plugin_may_be_off(recorded, plugin):
    assert recorded("-p", f"no:{plugin}").ret == 0
    write("build/calls.json", "")
    assert recorded("-p", f"no:{plugin}").ret == 1


FORKING = """
import json, os, pathlib, pytest
from _pytest.runner import runtestprotocol
def pytest_runtest_protocol(item):
    sent = pathlib.Path("reports")
    if not os.fork():
        sent.write_text(json.dumps([each._to_json() for each in runtestprotocol(item, log=False)]))
        os._exit(0)
    os.wait()
    for fields in json.loads(sent.read_text()):
        item.ihook.pytest_runtest_logreport(report=pytest.TestReport._from_json(fields))
    return True
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
def test_another_plugin_may_fork_for_each_item(pytester):
    write("build/calls.json", OFF_THE_CHIP)
    write("conftest.py", FORKING)
    result = pytester.runpytest_subprocess("--ipu-artifacts=build", "-k", "check")
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["errors* 1 file*patch.tile* 1"])

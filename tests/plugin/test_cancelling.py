"""Options and settings of pytest's own that could switch our checks off unnoticed."""

from pathlib import Path

import pytest

from ..samples import OFF_THE_CHIP, SAMPLES
from ..support import configure, write

LIMIT = "[[tool.ipuart.expect]]\nmax = { requests = 1 }\n"


@pytest.fixture
def faulty(recorded):
    write("build/calls.json", OFF_THE_CHIP)
    write("test_own.py", "def test_own(): pass")
    return recorded


@pytest.mark.parametrize("folder", ["build", None])
@pytest.mark.parametrize(
    "options",
    [
        "--ignore=build",
        "--ignore ./build/",
        "--ignore-glob=*build*",
        "--ignore-glob=build/*",
        "--ignore=build/dist --ignore-glob=*.json",
    ],
)
def test_addopts_do_not_cancel_the_folder(faulty, options, folder):
    configure('artifacts = "build"')
    write("pytest.ini", f"[pytest]\naddopts = {options}")
    result = faulty(folder=folder)
    result.assert_outcomes(passed=7, failed=2)
    assert "--ignore" not in result.stdout.str()


@pytest.mark.parametrize("workers", [[], ["-n1"]], ids=["alone", "xdist"])
def test_a_typed_ignore_cancels_the_setting_and_not_the_option(faulty, workers):
    configure('artifacts = "build"')
    faulty("--ignore=build", *workers).assert_outcomes(passed=7, failed=2)
    result = faulty("--ignore", "build", *workers, folder=None)
    result.assert_outcomes(passed=1)
    result.stdout.fnmatch_lines(["4 artifacts *--ignore*"])


def test_a_part_that_addopts_leave_out_is_counted(faulty):
    write("pytest.ini", "[pytest]\naddopts = --ignore=build/calls.json")
    result = faulty()
    result.assert_outcomes(passed=7)
    result.stdout.fnmatch_lines(["1 artifact *--ignore*"])


@pytest.mark.parametrize("options", ["--ignore=build/calls.json", "--ignore-glob=*calls*"])
def test_a_named_file_wins_over_addopts(faulty, options):
    write("pytest.ini", f"[pytest]\naddopts = {options}")
    faulty("build/calls.json", "build/tile.json").assert_outcomes(passed=2, failed=2)


def test_a_run_in_which_none_of_our_items_ran_says_so(faulty):
    write("pytest.ini", "[pytest]\naddopts = -k test_own")
    faulty().stdout.fnmatch_lines(["no *item ran*`addopts`"])
    assert "item ran" not in faulty("-k", "tile").stdout.str()


@pytest.mark.parametrize("outer", ["", "exclude = ['none']"], ids=["alone", "over others"])
@pytest.mark.parametrize(
    ("files", "arguments"),
    [
        ({"pyproject.toml": f"[tool.pytest.ini_options]\n{LIMIT}"}, ["project"]),
        ({"ci.toml": f"[tool.pytest.ini_options]\n{LIMIT}"}, ["-c", "project/ci.toml", "project"]),
        ({"pytest.ini": "[pytest]", "ipuart.toml": LIMIT.replace("tool.ipuart.", "")}, ["project"]),
    ],
    ids=["pyproject.toml", "-c", "pytest.ini"],
)
def test_settings_go_with_pytests_ini_file(run, files, arguments, outer):
    for name, text in files.items():
        write(f"project/{name}", text)
    if outer:
        configure(outer)
    write("project/build/t.csv", SAMPLES["table"])
    write(
        "project/test_own.py",
        "from pytest_ipuart import *\n"
        "def test_check(): assert_alloc_legal(load('project/build/t.csv'))",
    )
    result = run(*arguments, "-k", "check", folder="project/build")
    result.assert_outcomes(failed=2, deselected=1)
    result.stdout.fnmatch_lines(["*requests* 2,*most 1"])
    (advice,) = [line for line in result.outlines if line.startswith("next: ")]
    assert all(argument in advice for argument in arguments)


def test_the_ini_files_settings_can_name_the_folder(run):
    write("project/pyproject.toml", '[tool.pytest.ini_options]\n[tool.ipuart]\nartifacts = "out"')
    write("project/out/calls.json", OFF_THE_CHIP)
    run("project", folder=None).assert_outcomes(failed=2)


def test_settings_beside_the_artifacts_that_were_not_used_are_named(run, ipuart, monkeypatch):
    write("project/ipuart.toml", "")
    write("project/build/t.csv", SAMPLES["table"])
    note = "project/ipuart.toml were not used"
    assert note in run(folder="project/build").stdout.str()
    assert note in ipuart("check", "project/build/t.csv").out
    assert note in ipuart("report", "project/build", "-o", "r.html").out
    configure("")
    monkeypatch.chdir(Path("project"))
    assert "were not used" not in ipuart("check", "build").out


@pytest.mark.parametrize("folder", ["build", None])
@pytest.mark.parametrize("named", ["project", "project/test_own.py::test_own"])
def test_settings_beside_the_tests_that_were_not_used_are_named(run, folder, named):
    write("project/ipuart.toml", 'artifacts = "out"')
    write("project/test_own.py", "def test_own(): pass")
    run(named, folder=folder).stdout.fnmatch_lines(["*project/ipuart.toml were not used*"])

import os
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from pytest_ipuart._reading import evaluate
from pytest_ipuart._version import VERSION

from ..samples import SAMPLES
from ..support import configure, write

OUT_OF_BOUNDS = SAMPLES["patch"].replace("397", "1", 1)


def test_two_items_an_artifact_and_one_summary(recorded):
    result = recorded("-v")
    result.assert_outcomes(passed=8)
    result.stdout.fnmatch_lines([
        f"ipuart {VERSION}: artifacts: build, goldens: golden",
        "build/dist/ring.xml::check PASSED*",
        "build/dist/ring.xml::golden PASSED*",
        "4 artifacts *1 alloc, 1 collective, 1 partition, 1 patch* 1 other file*",
        "goldens: 4 unchanged",
    ])  # fmt: skip


def test_an_artifact_is_loaded_once_for_both_items(recorded, monkeypatch):
    names, real = [], evaluate.recognise
    monkeypatch.setattr(evaluate, "recognise", lambda file: names.append(file.name) or real(file))
    recorded("-k", "not tile", "--ipu-no-cache").assert_outcomes(passed=6, deselected=2)
    # The dump comes last, and only as the table's neighbour.
    assert names == ["dist/ring.xml", "dist/run.log", "calls.json", "tile.json"]


@pytest.mark.parametrize("ini", ["", "testpaths = tests"])
def test_users_tests_run_beside_ours_and_strays_among_the_artifacts_do_not(recorded, ini):
    write("pytest.ini", f"[pytest]\nnorecursedirs = none\n{ini}")
    write("tests/test_own.py", "def test_own(): assert True")
    write("tests/conftest.py", "")
    write("build/test_stray.py", "raise SystemExit")
    write("build/conftest.py", "raise SystemExit")
    recorded().assert_outcomes(passed=9)
    recorded("build/tile.json::check").assert_outcomes(passed=1)
    recorded("tests").assert_outcomes(passed=9)
    recorded("tests/test_own.py::test_own").assert_outcomes(passed=1)


def test_the_goldens_folder_is_walked_only_if_it_holds_something_else(recorded):
    write(
        "conftest.py",
        "def pytest_collect_file(file_path):\n"
        "    if file_path.suffix == '.golden':\n"
        "        print('asked about', file_path.name)",
    )
    configure('exclude = ["dist/*"]')
    shutil.rmtree("golden/dist")
    alone = recorded("-s")
    alone.assert_outcomes(passed=4)
    alone.stdout.no_fnmatch_line("*asked about*")
    write("golden/test_own.py", "def test_own(): assert True")
    with_a_test = recorded("-s")
    with_a_test.assert_outcomes(passed=5)
    with_a_test.stdout.fnmatch_lines(["*asked about tile.json.golden"])


def test_the_project_itself_can_be_the_folder(run):
    write("test_own.py", "def test_own(): assert True")
    run("--snapshot-update", folder=".").assert_outcomes(passed=9)
    run(folder=".").assert_outcomes(passed=9)


@pytest.mark.parametrize(
    ("arguments", "passed"),
    [
        (["build/dist/run.log::golden"], 1),
        (["build/dist/run.log", "build/tile.json::check"], 3),
        (["build/dist"], 4),
        (["--ignore=build/dist", "--ignore-glob=*calls*"], 2),
        (["-k", "dist/run.log and golden"], 1),
    ],
)
def test_selection(recorded, arguments, passed):
    assert recorded(*arguments).parseoutcomes()["passed"] == passed


def test_last_failed_reruns_failures_and_orphans(recorded):
    write("build/calls.json", OUT_OF_BOUNDS)
    Path("build/tile.json").unlink()
    recorded().assert_outcomes(passed=4, failed=3)
    recorded("--lf").assert_outcomes(failed=3, deselected=4)


def test_a_units_only_file_has_a_lasting_node_id_and_its_path_selects_it(run):
    def collected(*paths):
        return [line for line in run("--collect-only", "-q", *paths).outlines if "tile-9" in line]

    first = write(f"build/tile-9-{1:016x}.json", SAMPLES["dump"])
    lasting = ["build/tile-9.json::check", "build/tile-9.json::golden"]
    assert collected() == collected(str(first)) == collected(*lasting) == lasting
    assert collected(f"{first}::check") == lasting[:1]
    second = write(f"build/tile-9-{2:016x}.json", SAMPLES["dump"])
    assert collected() == [*(f"{each.as_posix()}::check" for each in (first, second)), lasting[1]]


def test_last_failed_follows_a_tile_whose_hash_changed(recorded):
    tile = write(f"build/tile-9-{1:016x}.json", SAMPLES["dump"][:500])
    write("build/calls.json", OUT_OF_BOUNDS)
    recorded().assert_outcomes(passed=6, failed=4)
    write("build/calls.json", SAMPLES["patch"])
    tile.rename(f"build/tile-9-{2:016x}.json")
    recorded("--lf").assert_outcomes(passed=2, failed=2, deselected=6)


@pytest.mark.parametrize("workers", [[], ["-n1"]], ids=["alone", "xdist"])
def test_a_renamed_failure_is_run_alone_and_is_forgotten_once_it_passes(recorded, workers):
    def run(*arguments):
        outcomes = recorded(*workers, *arguments, in_subprocess=bool(workers)).parseoutcomes()
        return outcomes.get("passed", 0), outcomes.get("failed", 0)

    tile = write(f"build/tile-9-{1:016x}.json", SAMPLES["dump"])
    assert run() == (9, 1)
    tile = tile.rename(f"build/tile-9-{2:016x}.json")
    assert run("--lf", "-k", "ring") == (2, 0)
    assert run("--ff", "-x")[1] == 1
    tile.rename(f"build/tile-9-{3:016x}.json")
    assert run("--lf", "--snapshot-update") == (1, 0)
    assert run("--lf", "--lfnf=none") == (0, 0)


def test_the_next_command_keeps_the_selection(run):
    hint = "next: *: pytest --ipu-artifacts=build build/dist -k ring --snapshot-update"
    run("build/dist", "-k", "ring").stdout.fnmatch_lines([hint])


def test_a_failure_shows_findings_and_no_traceback_also_in_junit(recorded):
    write("build/calls.json", OUT_OF_BOUNDS)
    result = recorded("--junitxml=out.xml")
    result.stdout.fnmatch_lines(["build/calls.json:3: error patch.bounds: *", "next: *--lf -v*"])
    assert "pytest_ipuart" not in result.stdout.str()
    failures = [each.text for each in ElementTree.parse("out.xml").iter("failure")]
    assert ["patch.bounds" in failures[0], "patch.moved" in failures[1]] == [True, True]


def test_a_folder_outside_rootdir_and_names_with_odd_characters(run, pytester, tmp_path):
    write(tmp_path / "out" / "modèle [v2] 1.json", SAMPLES["patch"])
    pytester.makeini("[pytest]")
    run("--snapshot-update", folder=tmp_path / "out").assert_outcomes(passed=2)
    assert Path("golden/modèle [v2] 1.json.golden").is_file()
    run(
        f"{tmp_path}/out/modèle [v2] 1.json::golden", "-c", "tox.ini", folder=tmp_path / "out"
    ).assert_outcomes(passed=1)


def test_settings_make_the_option_unnecessary(run):
    configure('artifacts = "build"\ngolden = "kept"\nexclude = ["dist/**"]')
    run("--snapshot-update", folder=None).assert_outcomes(passed=4)
    assert sorted(path.name for path in Path("kept").iterdir()) == [
        "calls.json.golden",
        "ipuart-artifacts.txt",
        "tile.json.golden",
    ]
    run("--ipu-golden=elsewhere").assert_outcomes(passed=2, failed=2)


@pytest.mark.parametrize(
    ("arguments", "folder", "words"),
    [
        ([], "biuld", "*biuld does not exist*"),
        ([], "empty", "*empty holds no artifacts*"),
        (["--ipu-artifacts="], None, "*names no folder*"),
        (["--ipu-prune"], "build", "*add --snapshot-update*"),
        (["--ipu-report=r.html"], None, "*needs an artifacts folder*"),
        (["build/tile.json::chek"], "build", "*names no artifact item*"),
    ],
)
def test_usage_errors_are_not_hidden_by_passing_tests(run, arguments, folder, words):
    write("test_own.py", "def test_own(): assert True")
    write("empty/notes.txt", "nothing")
    result = run(*arguments, folder=folder)
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    result.stderr.fnmatch_lines([words])


def test_collecting_alone_writes_no_report(run):
    assert run("--collect-only", "--ipu-report=r.html").ret == 0
    assert not Path("r.html").exists()


def test_the_option_with_a_space_is_pointed_out(recorded):
    result = recorded("--ipu-artifacts", "build", folder=None)
    assert "write --ipu-artifacts=build" in result.stdout.str() + result.stderr.str()


def test_an_idle_expectation_fails_and_an_idle_waiver_is_reported(recorded):
    configure(
        'expect = [{ path = "gone.log", min_offload = 1 }]\n'
        'waive = [{ rule = "patch.tile", reason = "old" }]'
    )
    result = recorded()
    result.assert_outcomes(passed=8, failed=1)
    result.stdout.fnmatch_lines(
        ["*the path 'gone.log' matches no artifact*", "the waiver of patch.tile*"]
    )
    assert "the waiver of" not in recorded("-k", "ring").stdout.str()


def test_a_run_that_does_not_use_us_imports_next_to_nothing():
    check = "assert len([name for name in sys.modules if name.startswith('pytest_ipuart')]) == 6"
    write("pyproject.toml", '[project]\ndependencies = ["pytest-ipuart"]')
    write("test_other.py", f"import sys\ndef test_other(): {check}")
    ran = subprocess.run(
        [sys.executable, "-m", "pytest", "-q"], capture_output=True, text=True, check=False
    )
    assert (ran.returncode, "ipuart" in ran.stdout) == (0, False)


NEARLY_A_TABLE = "id,lower,upper,size\na,0.5,1.5,8\n"


@pytest.mark.parametrize("workers", [[], ["-n1"]], ids=["alone", "xdist"])
def test_what_is_nearly_an_artifact_is_named_in_the_summary(recorded, workers):
    write("build/near.csv", NEARLY_A_TABLE)
    result = recorded(*workers)
    result.assert_outcomes(passed=8)
    result.stdout.fnmatch_lines(["4 artifacts checked *", "*near.csv: warning input.passed_over*"])


def test_a_file_skipped_has_an_item_once_that_is_an_error(recorded):
    write("build/near.csv", NEARLY_A_TABLE)
    configure('severity = { "input.passed_over" = "error" }')
    result = recorded("--ipu-report=r.html")
    result.assert_outcomes(passed=8, failed=1)
    result.stdout.fnmatch_lines(["FAILED build/near.csv::check*", "4 artifacts checked *"])
    configure('waive = [{ rule = "input.passed_over", reason = "known" }]')
    assert "matches nothing" not in recorded().stdout.str()


def test_newest_first_copes_with_items_that_have_no_file(recorded):
    Path("build/calls.json").unlink()
    for number in range(2):
        write(f"build/tile-9-{number:016x}.json", SAMPLES["dump"])
    recorded("--nf").assert_outcomes(passed=8, failed=2)


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such names")
@pytest.mark.parametrize("name", ["ns::gemm[0].json", "a:::b/c::check", "label:", "10:30.json"])
def test_a_name_may_hold_colons(recorded, name):
    write(f"build/{name}", SAMPLES["patch"])
    result = recorded("--junitxml=out.xml")
    result.assert_outcomes(passed=9, failed=1)
    (node_id,) = [line.split()[1] for line in result.outlines if line.startswith("FAILED")]
    assert (node_id.count("::"), "%3A" in node_id) == (1, name != "10:30.json")
    recorded("--lf").assert_outcomes(failed=1, deselected=9)
    recorded(node_id, "--snapshot-update").assert_outcomes(passed=1)
    recorded(f"build/{name}::golden").assert_outcomes(passed=1)


def test_a_closed_artifacts_folder_is_a_usage_error(recorded, closed):
    with closed("build"):
        recorded().stderr.fnmatch_lines(["* build cannot be listed*"])


@pytest.mark.skipif(os.name == "nt" or os.geteuid() == 0, reason="needs permissions that bind")
@pytest.mark.parametrize("mode", [0o000, 0o311, 0o444])
def test_a_folder_with_too_few_permissions_is_one_error(recorded, mode):
    Path("build/dist").chmod(mode)
    try:
        for options in ([], ["--lf"], ["--nf"]):
            recorded(*options).stdout.fnmatch_lines(["*cannot be listed", "*2 failed*"])
    finally:
        Path("build/dist").chmod(0o755)

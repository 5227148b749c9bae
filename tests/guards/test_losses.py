"""Nothing is lost: no file, no entry of a baseline, no snapshot and no update."""

import json
import os
import re
import shlex
import shutil
from pathlib import Path

import pytest

from ..samples import SAMPLES
from ..support import configure, report_data, says, stored, write
from .samples import overlap, table


def test_the_advice_for_routine_changes_deletes_nothing(pytester, ipuart):
    configure('artifacts = "build"')
    for name in ("routine", "suspect", "unbuilt"):
        table(f"{name}.csv", "a,0,9,512,0")
    ipuart("accept")
    before = stored()
    table("routine.csv", "a,0,9,256,0"), table("suspect.csv", "a,0,5,512,0")
    Path("build/unbuilt.csv").unlink()
    for out in (ipuart("diff", "golden", "build").out, pytester.runpytest().stdout.str()):
        ipuart(*shlex.split(re.search(r"routine changes: ipuart ([^;\n]*)", out)[1]))
        assert [name for name in before if stored().get(name) != before[name]] == [
            "routine.csv.golden"
        ]


WRITERS = {
    "report": (["report", "build"], "<!DOCTYPE html><p>another tool's page"),
    "reduce": (["reduce", "build/plan.csv"], SAMPLES["table"]),
    "fit": (["fit", "build/sound.csv"], SAMPLES["table"]),
}


@pytest.mark.parametrize("writer", WRITERS)
def test_an_output_replaces_only_its_own_sort(ipuart, writer):
    command, own_sort = WRITERS[writer]
    overlap(), table("sound.csv", "a,0,9,64,0")
    others = {"test_a.py": "x = 1", "__init__.py": "", "a.toml": "a = 1", "a.json": SAMPLES["dump"]}
    for name, content in others.items():
        ran = ipuart(*command, "-o", write(name, content))
        assert (ran.status, name in ran.err, Path(name).read_text("utf-8")) == (2, True, content)
    assert ipuart(*command, "-o", "build").status == 2
    for content in (own_sort, ""):
        assert ipuart(*command, "-o", write("out", content)).status != 2
        assert Path("out").read_text("utf-8") != content


def test_pytests_report_does_not_replace_a_test(pytester):
    table("a.csv", "a,0,9,64,0")
    source = 'SIGN = "<title>ipuart report</title>"\ndef test(): pass\n'
    write("test_model.py", source)
    result = pytester.runpytest("--ipu-artifacts=build", "--ipu-report", "test_model.py")
    assert (result.ret, Path("test_model.py").read_text("utf-8")) == (
        pytest.ExitCode.USAGE_ERROR,
        source,
    )


@pytest.fixture
def two_builds():
    for name in ("debug", "release"):
        write(f"{name}.toml", f'artifacts = "{name}"')
        write(f"{name}/plan.csv", overlap().read_bytes())


@pytest.mark.usefixtures("two_builds")
def test_one_configuration_neither_uses_nor_rewrites_anothers_baseline(ipuart):
    assert ipuart("baseline", "--config", "debug.toml").status == 0
    before = stored(".")["ipuart-baseline.json"]
    assert ipuart("check", "--config", "release.toml").status == 1
    for more in ([], ["--tighten"]):
        ran = ipuart("baseline", "--config", "release.toml", *more)
        assert (ran.status, says(ran.err, "debug.toml ... `baseline`")) == (2, True)
    assert stored(".")["ipuart-baseline.json"] == before
    write("strict.toml", 'artifacts = "debug"')
    assert ipuart("check", "--config", "strict.toml").status == 0
    write("release.toml", 'artifacts = "release"\nbaseline = "release.json"')
    assert ipuart("baseline", "--config", "release.toml").status == 0
    Path("debug.toml").unlink()
    assert ipuart("baseline", "--config", "strict.toml").status == 0


@pytest.mark.usefixtures("two_builds")
def test_one_build_does_not_rewrite_anothers_baseline_while_that_exists(ipuart):
    assert (ipuart("baseline", "debug").status, ipuart("baseline", "release").status) == (0, 2)
    shutil.rmtree("debug")
    write("release/plan.csv", overlap(size=32).read_bytes())
    assert (
        ipuart("baseline", "release").status
        == ipuart("baseline", "release", "--tighten").status
        == 2
    )
    write("release/plan.csv", overlap().read_bytes())
    assert ipuart("baseline", "release").status == 0


@pytest.mark.usefixtures("two_builds")
def test_a_baseline_that_names_no_settings_goes_to_those_that_have_its_errors(ipuart):
    ipuart("baseline", "--config", "debug.toml")
    recorded = json.loads(Path("ipuart-baseline.json").read_bytes())
    write("ipuart-baseline.json", {"ipuart_baseline": 2, "errors": recorded["errors"]})
    write("release/plan.csv", overlap(size=32).read_bytes())
    statuses = [ipuart("baseline", "--config", f"{n}.toml").status for n in ("release", "debug")]
    assert statuses == [2, 0]


def test_another_configurations_goldens_within_ours_are_not_pruned(ipuart):
    table("a.csv", "a,0,9,64,0"), write("other/b.csv", SAMPLES["table"])
    ipuart("accept", "build"), ipuart("accept", "other", "--golden", "golden/other")
    assert (ipuart("accept", "build", "--prune").status, len(stored())) == (0, 2)


SNAPSHOTS = """
import pytest
from pytest_ipuart import Buffer, alloc_from_buffers

PLAN = alloc_from_buffers([Buffer("a", 0, 1, 256, 0)])

def test_kept(ipu_snapshot): assert PLAN == ipu_snapshot

class TestCases:
    @pytest.mark.parametrize("case", ["a", "x/y"])
    def test_each(self, ipu_snapshot, case): assert PLAN == ipu_snapshot

def test_kept_not(ipu_snapshot): assert PLAN == ipu_snapshot
"""


@pytest.mark.parametrize("is_shared", [False, True])
def test_an_update_by_a_worker_elsewhere_reaches_our_goldens_or_fails(
    pytester, tmp_path, is_shared
):
    pytest.importorskip("xdist")
    table("a.csv", "a,0,9,64,0"), write("test_plan.py", SNAPSHOTS), write("pytest.ini", "")
    there = Path.cwd() if is_shared else shutil.copytree(".", tmp_path / "there")
    result = pytester.runpytest_subprocess(
        "--ipu-artifacts=build", "--snapshot-update", "--dist=load", f"--tx=popen//chdir={there}"
    )
    result.assert_outcomes(passed=6 if is_shared else 1, failed=0 if is_shared else 5)
    assert len(list(there.rglob("*.golden"))) == (5 if is_shared else 0)
    assert not list(Path().rglob(".ipuart-*"))


@pytest.fixture
def snapshots(pytester):
    write("tests/test_plan.py", SNAPSHOTS), write("tests/test_other.py", "def test(): pass")
    pytester.runpytest("--snapshot-update").assert_outcomes(passed=5)
    return lambda: sorted(path.stem[:20] for path in Path().rglob("*.golden"))


@pytest.mark.parametrize("workers", [[], ["-n2"]])
@pytest.mark.parametrize(
    ("old", "new", "left"),
    [
        ("def test_kept_not", "def no_test", 3),
        ("def test_kept(ipu_snapshot): assert PLAN == ipu_snapshot", "def test_kept(): pass", 3),
        ('"a", "x/y"', '"a"', 3),
        (SNAPSHOTS, "", 0),
        (SNAPSHOTS, None, 0),
    ],
    ids=["function", "assertion", "case", "all", "module"],
)
def test_an_unused_snapshot_fails_a_whole_run_until_it_is_pruned(
    pytester, snapshots, workers, old, new, left
):
    path = write("tests/test_plan.py", SNAPSHOTS.replace(old, new or ""))
    if new is None:
        path.unlink()
    result = pytester.runpytest(*workers)
    assert (result.ret, says(result.stdout.str(), f"{4 - left} unused")) == (1, True)
    if not workers:
        assert pytester.runpytest("--snapshot-warn-unused").ret == 0
        assert (
            pytester.runpytest("tests/test_other.py").ret
            == pytester.runpytest("-k", "other").ret
            == 0
        )
        assert (pytester.runpytest("--snapshot-update").ret, len(snapshots())) == (1, 4)
    assert pytester.runpytest("--snapshot-update", "--ipu-prune", *workers).ret == 0
    assert (len(snapshots()), pytester.runpytest().ret) == (left, 0)


@pytest.mark.parametrize(
    ("old", "new", "arguments"),
    [
        ("assert PLAN", "assert 1 / 0 and PLAN", []),
        ("assert PLAN", "pytest.skip(); assert PLAN", []),
        ("import pytest", "import pytest; pytest.importorskip('absent')", []),
        ("import pytest", "import absent", ["--continue-on-collection-errors"]),
        ('"case", [', '"other", [', ["--continue-on-collection-errors"]),
        ("", "", ["tests/test_plan.py::test_kept"]),
        ("", "", ["--dist=load"]),
        ("", "", ["--ignore=tests/test_plan.py"]),
        ("", "", ["--deselect=tests/test_plan.py::TestCases"]),
    ],
)
def test_no_snapshot_is_pruned_whose_test_may_still_use_it(
    pytester, snapshots, tmp_path, old, new, arguments
):
    write("tests/test_plan.py", SNAPSHOTS.replace(old, new))
    write("tests/__snapshots__/test_gone/theirs.golden", "another tool's")
    before = snapshots()
    if "--dist=load" in arguments:
        copy = shutil.copytree(".", tmp_path / "copy")
        write(copy / "tests/test_plan.py", "")
        arguments = ["--dist=load", f"--tx=popen//chdir={copy}"]
    result = pytester.runpytest("--snapshot-update", "--ipu-prune", *arguments)
    assert [name for name in before if name not in snapshots()] in ([], ["theirs"])
    assert "ipuart: deleted" not in result.stdout.str()


@pytest.mark.skipif(os.name == "nt", reason="needs links")
def test_no_snapshot_is_pruned_through_a_second_name(pytester, snapshots):
    Path("tests/__snapshots__/test_gone").symlink_to("test_plan")
    assert pytester.runpytest("--snapshot-update", "--ipu-prune").ret == 0
    assert len(os.listdir("tests/__snapshots__/test_plan")) == 4


def test_an_artifacts_snapshot_is_unused_only_once_the_artifact_is_surely_gone(pytester):
    table("a/x.csv", "a,0,9,64,0"), table("b/x.csv", "a,0,9,64,0")
    write("test_own.py", "def test(ipu_alloc, ipu_snapshot): assert ipu_alloc == ipu_snapshot")
    prune = ["--snapshot-update", "--ipu-prune"]
    for more in (["--ipu-artifacts=build"], ["--ipu-artifacts=build/a"], []):
        assert (pytester.runpytest(*prune, *more).ret, len(stored("__snapshots__"))) == (0, 2)
    write("other/y.csv", SAMPLES["table"])
    assert pytester.runpytest(*prune, "--ipu-artifacts=other", "--ipu-golden=of-other").ret == 0
    write("build/b/x.csv", "")
    pytester.runpytest(*prune, "--ipu-artifacts=build", "test_own.py")
    assert len(stored("__snapshots__")) == 3
    shutil.rmtree("build/b")
    assert pytester.runpytest(*prune, "--ipu-artifacts=build").ret == 0
    assert len(stored("__snapshots__")) == 2


@pytest.mark.parametrize("name", ["test_a:b/c", "test_with_subtests"])
def test_a_test_that_is_skipped_keeps_its_snapshot_whatever_else_it_reports(pytester, name):
    if "subtests" in name and not hasattr(pytest, "Subtests"):
        pytest.skip("this pytest has no subtests")
    opening = "with request.getfixturevalue('subtests').test(): pass" if "subtests" in name else ""
    source = SNAPSHOTS.partition("def")[0] + (
        f"def case(ipu_snapshot, request):\n    {opening}\n    SKIP\n"
        "    assert PLAN == ipu_snapshot"
        f"\nglobals()[{name!r}] = case"
    )
    write("test_plan.py", source.replace("SKIP", "pass"))
    pytester.runpytest("--snapshot-update")
    write("test_plan.py", source.replace("SKIP", "pytest.skip()"))
    assert (pytester.runpytest().ret, len(stored("__snapshots__"))) == (0, 1)


def test_the_report_names_an_unused_snapshot(pytester, snapshots):
    table("a.csv", "a,0,9,64,0"), write("tests/test_plan.py", "")
    pytester.runpytest("--ipu-artifacts=build", "--snapshot-update", "--ipu-report=r.html")
    assert "test_kept.golden" in "".join(report_data("r.html")["notes"])


def test_warn_unused_lets_a_golden_with_no_artifact_pass_and_names_it(pytester, ipuart):
    table("a.csv", "a,0,9,64,0"), table("b.csv", "a,0,9,64,0")
    ipuart("accept", "build")
    Path("build/b.csv").unlink()
    options = ["--ipu-artifacts=build", "--snapshot-warn-unused", "--ipu-report=r.html"]
    for more in ([], ["--snapshot-update"]):
        result = pytester.runpytest(*options, *more)
        assert (result.ret, "golden/b.csv.golden" in result.stdout.str(), len(stored())) == (
            0,
            True,
            2,
        )
    table("a.csv", "a,0,9,32,0")
    assert pytester.runpytest(*options).ret == 1

from pathlib import Path

import pytest

from pytest_ipuart import assert_alloc_legal, loads

from ..samples import MORE_WORDS, OFF_THE_CHIP, SAMPLES
from ..support import configure, form, write

IMPORTS = "import pytest\nfrom pytest_ipuart import *\n"
ALL_FIXTURES = """
def test_alloc(ipu_alloc): assert_alloc_legal(ipu_alloc)
def test_patches(ipu_patches): assert_patches_in_bounds(ipu_patches)
def test_partition(ipu_partition): assert_partition(ipu_partition, min_offload=0.9)
def test_collective(ipu_collective): assert_collective_complete(ipu_collective)
def test_build(ipu_artifacts): assert "dist/run.log" in [each.name for each in ipu_artifacts]
"""
SNAPSHOT = "def test_pass(ipu_snapshot): assert load('build/calls.json') == ipu_snapshot"
STORED = Path("__snapshots__/test_own/test_pass.golden")


def own(run, source, *arguments, **options):
    write("test_own.py", IMPORTS + source)
    return run("-k", "test_own.py", *arguments, **options)


def test_a_test_runs_once_for_each_artifact_of_its_kind(run):
    write("build/table.csv", SAMPLES["table"])
    result = own(run, ALL_FIXTURES, "-v")
    assert result.parseoutcomes()["passed"] == 6
    result.stdout.fnmatch_lines(["*test_alloc[[]table.csv[]] PASSED*"])


def test_schedules_and_plans_share_a_fixture_and_an_assertion(run):
    write("build/sound.json", SAMPLES["execution plan"])
    write("build/hangs.json", SAMPLES["execution plan"].replace('"signal"', '"wait"'))
    result = own(run, ALL_FIXTURES, "-v")
    for name, outcome in (
        ("dist/ring.xml", "PASSED"),
        ("sound.json", "PASSED"),
        ("hangs.json", "FAILED"),
    ):
        result.stdout.fnmatch_lines([f"*test_collective[[]{name}[]] {outcome}*"])
    result.stdout.fnmatch_lines(["*collective.unmatched*"])


def test_without_a_folder_tests_are_skipped_and_the_summary_says_how_to_give_one(run):
    result = own(run, ALL_FIXTURES, folder=None)
    result.assert_outcomes(skipped=5)
    result.stdout.fnmatch_lines(["ipuart: 5 skipped*--ipu-artifacts=DIR*"])


def test_the_marker_narrows(run):
    write("build/other.log", SAMPLES["log"])
    source = "@pytest.mark.ipu_artifact('run*.log')\n"
    source += "def test_one(ipu_partition, ipu_artifacts): assert len(ipu_artifacts) == 1"
    assert own(run, source, "--strict-markers").parseoutcomes()["passed"] == 1


@pytest.mark.parametrize(
    "source",
    [
        "@pytest.mark.ipu_artifact('resnet*')\ndef test_one(ipu_partition): pass",
        "@pytest.mark.ipu_artifact('resnet*')\ndef test_one(ipu_artifacts): pass",
        "def test_one(ipu_patches): pass",
    ],
)
def test_matching_nothing_fails_in_a_whole_build_and_skips_in_a_part(run, source):
    Path("build/calls.json").unlink()
    configure('artifacts = "build"')
    result = own(run, source)
    assert result.ret == pytest.ExitCode.TESTS_FAILED
    result.stdout.fnmatch_lines(["*artifact in build*would check nothing*"])
    assert own(run, source, folder="build/dist").parseoutcomes()["skipped"] == 1


@pytest.mark.parametrize(
    "marks",
    [
        "@pytest.mark.ipu_artifact('nope*')\n@pytest.mark.parametrize('x', [1])",
        "@pytest.mark.parametrize('x', [pytest.param(1, marks=pytest.mark.ipu_artifact('nope*'))])",
        "@pytest.mark.ipu_artifact('*.log', 'nope*')\n@pytest.mark.parametrize('x', [1])",
    ],
)
def test_no_pattern_goes_unused_in_silence(run, marks):
    own(run, f"{marks}\ndef test_one(x): pass").stdout.fnmatch_lines(
        ["*matches 'nope*'*", "*1 error*"]
    )


@pytest.mark.parametrize(
    "source", ["def test_pass(ipu_snapshot): raise OSError", "def test_other(): pass"]
)
def test_an_update_deletes_no_golden_of_ipu_snapshot(run, source):
    own(run, SNAPSHOT, "--snapshot-update", folder=None)
    write("test_own.py", source)
    run("--snapshot-update", folder=None)
    assert STORED.exists()


def test_a_snapshot_of_a_tile_outlasts_its_hash(run):
    source = "def test_each(ipu_alloc, ipu_snapshot): assert ipu_alloc == ipu_snapshot"
    tile = write(f"build/tiles/tile-1-{1:016x}.json", SAMPLES["dump"])
    assert own(run, source, "--snapshot-update", "-W", "error").ret == 0
    tile.rename(f"build/tiles/tile-1-{2:016x}.json")
    assert own(run, source).ret == 0


def test_failures_show_findings_and_not_our_frames(run):
    write("build/tile.json", SAMPLES["dump"][:400])
    write("build/calls.json", OFF_THE_CHIP)
    out = own(run, ALL_FIXTURES + "def test_load(): load('build/tile.json')").stdout.str()
    assert "AssertionError: build/calls.json:27: error patch.tile" in out
    assert "cut short" in out
    assert "pytest_ipuart/_" not in out.replace("\\", "/")
    assert "assertions.py" not in out


def test_helpers_use_the_settings_and_pass_warnings_on(run):
    write("build/calls.json", OFF_THE_CHIP)
    configure('waive = [{ path = "/calls.json", rule = "patch.tile", reason = "a larger chip" }]')
    result = own(
        run, ALL_FIXTURES + "def test_load(): assert_patches_in_bounds(load('build/calls.json'))"
    )
    assert result.ret == 0
    result.stdout.fnmatch_lines(["*ArtifactWarning: *waived: a larger chip*"])


def test_a_helper_refuses_another_kind():
    with pytest.raises(TypeError, match="loaded alloc"):
        assert_alloc_legal(loads(SAMPLES["patch"]))


def test_ipu_snapshot_keeps_its_golden_beside_the_test(run):
    own(run, SNAPSHOT, folder=None).stdout.fnmatch_lines(
        ["*no golden at __snapshots__*", "*1 failed*"]
    )
    own(run, SNAPSHOT, "--snapshot-update", folder=None).stdout.fnmatch_lines(
        ["1 snapshot generated."]
    )
    write(STORED, STORED.read_bytes().replace(b"\n", b"\r\n"))
    own(run, SNAPSHOT, folder=None).assert_outcomes(passed=1)
    write("build/calls.json", MORE_WORDS)
    own(run, SNAPSHOT, folder=None).stdout.fnmatch_lines(
        ["*patch.words: *words 1 -> 3*", "*1 failed*"]
    )
    configure('tolerate = [{ changes = ["patch.words"] }]')
    own(run, SNAPSHOT, folder=None).stdout.fnmatch_lines(["*tolerated drift*", "*1 passed*"])
    own(run, SNAPSHOT, "--snapshot-update", folder=None).stdout.fnmatch_lines(
        ["1 snapshot updated."]
    )


def test_ipu_snapshot_records_no_artifact_that_has_errors(run):
    own(run, SNAPSHOT, "--snapshot-update", folder=None)
    before = STORED.read_bytes()
    write("build/calls.json", OFF_THE_CHIP)
    own(run, SNAPSHOT, "--snapshot-update", folder=None).stdout.fnmatch_lines(
        ["*not recorded*patch.tile*", "*1 failed*"]
    )
    assert STORED.read_bytes() == before


def twins(*ids):
    """A test with these ids, each for an artifact of its own."""
    return (
        f"@pytest.mark.parametrize('words', range(1, {len(ids) + 1}), ids={list(ids)})\n"
        "def test_pass(words, ipu_snapshot):\n"
        "    text = open('build/calls.json').read()\n"
        "    assert loads(text.replace('ds\": 1', f'ds\": {words}', 1)) == ipu_snapshot"
    )


def stored():
    return {path.name: path.read_bytes() for path in STORED.parent.iterdir()}


@pytest.mark.parametrize(
    "ids",
    [
        ("a/b", "ab"),
        ("ab", "a/b"),
        ("a/bc", "ab/c"),
        ("a:b", "a*b"),
        ("ab", "AB"),
        ("x" * 300 + "1", "x" * 300 + "2"),
    ],
    ids=["slash first", "slash last", "two slashes", "other marks", "case", "long"],
)
@pytest.mark.parametrize("one_by_one", [False, True])
def test_ids_that_syrupy_spells_alike_get_a_golden_each(run, ids, one_by_one):
    write("test_own.py", IMPORTS + twins(*ids))
    for test in [f"::test_pass[{each}]" for each in ids] if one_by_one else [""]:
        assert run(f"test_own.py{test}", "--snapshot-update", folder=None).ret == 0
    assert len({name.lower() for name in stored()}) == len(set(stored().values())) == 2
    run(folder=None).assert_outcomes(passed=2)


@pytest.mark.parametrize("workers", [[], ["-n1"]], ids=["alone", "xdist"])
def test_two_snapshots_of_one_test_get_a_golden_each(run, workers):
    source = (
        "def test_pass(ipu_snapshot):\n"
        "    assert load('build/calls.json') == ipu_snapshot(name='ab')\n"
        "    assert load('build/tile.json') == ipu_snapshot(name='a/b')"
    )
    own(run, source, "--snapshot-update", *workers, folder=None)
    own(run, source, folder=None).assert_outcomes(passed=1)


def test_a_golden_under_its_plain_name_serves_until_another_test_claims_it(run):
    write(STORED.with_name("test_pass[ab].golden"), form(SAMPLES["patch"]))
    before = stored()
    for arguments in ([], ["--snapshot-update"]):
        own(run, twins("a/b"), *arguments, folder=None).assert_outcomes(passed=1)
    assert stored() == before
    for arguments in ([], ["--lf", "--lfnf=none", "test_own.py::test_pass[a/b]"]):
        result = own(run, twins("a/b", "ab"), *arguments, folder=None)
        result.stdout.fnmatch_lines(["*no golden at *test_pass[[]ab[]]-*.golden*"])


@pytest.mark.parametrize("ci", ["", "true"])
def test_a_failed_snapshot_tells_each_change_once(pytester, monkeypatch, ci):
    monkeypatch.setenv("CI", ci)
    source = (
        "from pytest_ipuart import alloc_from_buffers\n"
        "def test_plan(ipu_snapshot):\n"
        "    plan = alloc_from_buffers((f'x{{n}}.out', n, n, {0} + n, 0) for n in range(3))\n"
        "    assert plan == ipu_snapshot\n"
    )
    pytester.makepyfile(source.format(8))
    pytester.runpytest("--snapshot-update").assert_outcomes(passed=1)
    pytester.makepyfile(source.format(800))
    out = pytester.runpytest("-rN").stdout.str()
    assert [out.count(f"buffer x{n}.out") for n in range(3)] == [1, 1, 1]

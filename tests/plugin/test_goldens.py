import errno
import json
import os
from pathlib import Path

import pytest

from generators import alloc, builds, partition
from pytest_ipuart._project.names import FOLDER_RECORD

from ..samples import MORE_WORDS, OFF_THE_CHIP, SAMPLES
from ..support import configure, says, write

CALLS = Path("golden/calls.json.golden")


def goldens():
    files = (
        path for path in Path("golden").rglob("*") if path.is_file() and path.name != FOLDER_RECORD
    )
    return {path.as_posix(): (path.read_bytes(), path.stat().st_mtime_ns) for path in files}


def test_an_artifact_without_a_golden_fails(run):
    result = run()
    result.assert_outcomes(passed=4, failed=4)
    result.stdout.fnmatch_lines(
        ["no golden at golden/*", "next: * pytest --ipu-artifacts=build --snapshot-update"]
    )
    assert not Path("golden").exists()


def test_drift_fails_until_it_is_accepted_and_nothing_else_is_touched(recorded):
    before = goldens()
    write("build/calls.json", MORE_WORDS)
    recorded().stdout.fnmatch_lines(
        ["  words: 6 -> 8 (+2, +33.3%, worse)", "  worse    patch.words: *tile 0*words 1 -> 3*"]
    )
    recorded("--snapshot-update").stdout.fnmatch_lines(
        ["accepted* 1 artifact*", "worse    patch.words  calls.json: *"]
    )
    assert [name for name, state in goldens().items() if before[name] != state] == [
        CALLS.as_posix()
    ]
    recorded().assert_outcomes(passed=8)


def test_new_goldens_can_be_recorded_alone(recorded, pytestconfig):
    if not hasattr(pytestconfig.option, "update_new_snapshots_only"):
        pytest.skip("this syrupy has no --snapshot-update-new-only")
    before = goldens()
    write("build/calls.json", MORE_WORDS)
    write("build/new.json", MORE_WORDS)
    recorded("--snapshot-update-new-only").assert_outcomes(passed=9, failed=1)
    assert dict(goldens().items() - before.items()).keys() == {"golden/new.json.golden"}


@pytest.mark.parametrize(
    ("arguments", "folder"),
    [
        ([], "build"),
        (["build/tile.json::golden"], "build"),
        (["-x"], "build"),
        (["-k", "tile"], "build"),
        ([], "build/dist"),
        ([], None),
    ],
)
def test_an_update_deletes_nothing(recorded, arguments, folder):
    write("golden/README.md", "Ours.")
    write("test_own.py", "def test_own(snapshot): assert snapshot == 1")
    Path("build/calls.json").unlink()
    before = goldens()
    recorded("--snapshot-update", *arguments, folder=folder)
    assert before.items() <= goldens().items()


def test_a_golden_without_an_artifact_fails_until_it_is_pruned(recorded):
    others = [write("golden/README.md", "Ours."), write("golden/parser.golden", "another tool's")]
    Path("build/calls.json").unlink()
    recorded().stdout.fnmatch_lines(
        ["*the golden has no artifact*", "next: *--ipu-prune", "*1 failed, 6 passed*"]
    )
    recorded("--snapshot-update").assert_outcomes(passed=6, failed=1)
    recorded("--snapshot-update", "--ipu-prune").stdout.fnmatch_lines(
        ["deleted golden/calls.json.golden"]
    )
    assert [path.exists() for path in (CALLS, *others)] == [False, True, True]
    recorded().assert_outcomes(passed=6)


def test_the_golden_of_an_excluded_tile_is_no_orphan(run, ipuart):
    builds.write_tile(Path("build"), alloc.tile(3, 10))
    run("--snapshot-update")
    configure('exclude = ["tile-3-*.json"]')
    run("--snapshot-update", "--ipu-prune").assert_outcomes(passed=8)
    assert Path("golden/tile-3.json.golden").exists()
    assert ipuart("diff", "golden", "build").status == 0


def test_a_part_of_the_build_keeps_its_names_and_answers_only_for_itself(recorded):
    configure('artifacts = "build"\nexpect = [{ path = "calls.json", max = { words = 9 } }]')
    recorded(folder="build/dist").assert_outcomes(passed=4)
    for name in ("build/tile.json", "build/dist/run.log"):
        Path(name).unlink()
    recorded("--snapshot-update", "--ipu-prune", folder="build/dist").assert_outcomes(passed=3)
    assert list(
        map(Path.exists, [Path("golden/tile.json.golden"), Path("golden/dist/run.log.golden")])
    ) == [True, False]


@pytest.mark.parametrize(
    "content",
    ["", b"\0" * 999, SAMPLES["patch"][:99], OFF_THE_CHIP],
    ids=["empty", "zeros", "cut", "illegal"],
)
def test_a_broken_artifact_fails_and_is_never_recorded_or_pruned(recorded, content):
    before = goldens()
    write("build/calls.json", content)
    recorded().assert_outcomes(passed=6, failed=2)
    recorded("--snapshot-update", "--ipu-prune").assert_outcomes(passed=6, failed=2)
    assert goldens() == before


def test_line_ends_from_git_are_no_drift(recorded):
    write(CALLS, CALLS.read_bytes().replace(b"\n", b"\r\n"))
    before = goldens()
    recorded().assert_outcomes(passed=8)
    recorded("--snapshot-update")
    assert goldens() == before


@pytest.mark.parametrize(
    ("damage", "words", "is_fixed"),
    [
        (
            lambda text: text.replace(b'golden": 2', b'golden": 3'),
            "*format version 3, newer than 2; upgrade*",
            False,
        ),
        (lambda text: text[:200], "*the golden is corrupt*cut short*", True),
        (lambda text: b"", "*the golden is corrupt*", True),
        (lambda text: b"<<<<<<< HEAD\n" + text, "*merge markers*", True),
        (
            lambda text: text.replace(b'"at"', b'"ta"'),
            "*corrupt*'at' is missing*",
            True,
        ),
    ],
)
def test_a_golden_that_cannot_be_read_says_why(recorded, damage, words, is_fixed):
    good = CALLS.read_bytes()
    write(CALLS, damage(good))
    recorded().stdout.fnmatch_lines([words, "*1 failed, 7 passed*"])
    recorded("--snapshot-update")
    assert CALLS.read_bytes() == (good if is_fixed else damage(good))


def test_tolerated_drift_passes_is_reported_and_is_refreshed_by_an_update(recorded):
    configure('tolerate = [{ changes = ["patch.words"], within = { words = 2 } }]')
    write("build/calls.json", MORE_WORDS)
    recorded().stdout.fnmatch_lines(
        ["worse    patch.words (tolerated)  calls.json: *", "*8 passed*"]
    )
    recorded("--snapshot-update")
    assert json.loads(CALLS.read_bytes())["facts"]["words"] == 8


def test_a_brief_golden_catches_any_drift(recorded):
    configure('brief = ["calls.json"]')
    recorded().assert_outcomes(passed=8)
    recorded("--snapshot-update")
    assert json.loads(CALLS.read_bytes()).keys() == {
        "ipuart_golden",
        "kind",
        "reader",
        "facts",
        "digest",
    }
    write("build/calls.json", SAMPLES["patch"].replace("patch_row", "patch_col"))
    recorded().stdout.fnmatch_lines(["*artifact.digest: *`ipuart diff OLD NEW`*", "*1 failed*"])
    write("build/calls.json", MORE_WORDS)
    recorded().stdout.fnmatch_lines(["  words: 6 -> 8 *"])


def test_dumps_of_a_tile_keep_one_golden_whatever_their_hashes(run):
    dumps = [alloc.tile(3, 10, seed) for seed in range(2)]
    files = [builds.write_tile(Path("tiles"), dump) for dump in dumps]
    run("--snapshot-update", folder="tiles").assert_outcomes(passed=3)
    assert list(goldens()) == ["golden/tile-3.json.golden"]
    for number, file in enumerate(sorted(files, reverse=True)):
        file.rename(f"tiles/tile-3-{number:016x}.json")
    run(folder="tiles").assert_outcomes(passed=3)
    run(f"tiles/tile-3-{0:016x}.json::golden", folder="tiles").assert_outcomes(passed=1)
    Path(f"tiles/tile-3-{0:016x}.json").unlink()
    run(folder="tiles").stdout.fnmatch_lines(["*artifact.removed*", "*1 failed, 1 passed*"])


@pytest.mark.parametrize("settings", ["", 'brief = ["*"]'])
@pytest.mark.parametrize("summary", [[], partition.summary(5, 393)])
def test_a_cache_hit_never_replaces_a_full_golden(run, settings, summary):
    configure(settings)
    run("--snapshot-update")
    before = goldens()
    write("build/dist/run.log", partition.render(partition.load() + summary))
    for arguments in ([], ["--snapshot-update"]):
        run(*arguments).stdout.fnmatch_lines(
            ["*looks like a cache hit*XLNX_ENABLE_CACHE=0*", "*1 failed*"]
        )
    assert goldens() == before


@pytest.mark.skipif(os.name == "nt", reason="Windows has no permission bits")
def test_goldens_have_normal_permissions(recorded):
    assert CALLS.stat().st_mode == write("plain", "").stat().st_mode


@pytest.mark.parametrize(
    "accident", ["os._exit(9)", f"raise OSError({errno.ENOSPC}, 'No space left')"]
)
def test_an_update_that_is_killed_or_fills_the_disk_leaves_goldens_whole(recorded, accident):
    before = goldens()
    write("build/calls.json", MORE_WORDS)
    write(
        "conftest.py",
        "import os, pathlib\n"
        "whole = pathlib.Path.write_bytes\n"
        "def half(path, data):\n"
        "    if b'ipuart_golden' not in data: return whole(path, data)\n"
        "    whole(path, data[:50])\n"
        f"    {accident}\n"
        "pathlib.Path.write_bytes = half\n",
    )
    result = recorded("--snapshot-update", in_subprocess=True)
    assert result.ret == 9 or says(result.stdout.str(), "as it was ... No space left")
    assert before.items() <= goldens().items()
    Path("conftest.py").unlink()
    recorded("--snapshot-update").assert_outcomes(passed=8)

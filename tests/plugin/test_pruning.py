"""A golden is deleted only when its artifact is surely gone."""

import os
import shutil
from pathlib import Path

import pytest

from ..samples import MORE_WORDS, SAMPLES
from ..support import configure, write

PRUNE = ("--snapshot-update", "--ipu-prune")
RECORD = Path("golden/ipuart-artifacts.txt")
needs_links = pytest.mark.skipif(os.name == "nt", reason="needs links")


def goldens():
    files = (Path(top, name) for top, _, names in os.walk("golden") for name in names)
    return {path.as_posix(): path.read_bytes() for path in files if path != RECORD}


def test_nothing_under_a_folder_that_cannot_be_listed(recorded, closed):
    before = goldens()
    with closed("build/dist"):
        result = recorded(*PRUNE)
    result.assert_outcomes(passed=4, failed=2)
    result.stdout.fnmatch_lines(["build/dist: error input.unreadable: *listed*"])
    assert goldens() == before


def test_a_folder_of_goldens_that_cannot_be_listed_hides_no_orphan(recorded, closed):
    Path("build/dist/run.log").unlink()
    with closed("golden/dist"):
        recorded().stdout.fnmatch_lines(["golden/dist: *listed*", "*1 failed*"])


@needs_links
@pytest.mark.parametrize("name", ["build/dist", "build/tile.json"])
def test_nothing_behind_a_dead_link(recorded, name):
    before = goldens()
    Path(name).rename("unmounted")
    Path(name).symlink_to("../mounted")
    assert recorded(*PRUNE).ret == pytest.ExitCode.TESTS_FAILED
    assert goldens() == before
    Path(name).unlink()
    shutil.move("unmounted", "__pycache__")
    assert recorded(*PRUNE).ret == 0
    assert len(goldens()) < len(before)


@needs_links
def test_not_the_golden_of_a_file_that_is_now_checked_under_another_name(recorded):
    before = goldens()
    Path("build/dist").rename("build/v2")
    Path("build/dist").symlink_to("v2")
    recorded(*PRUNE).stdout.fnmatch_lines(["*build/dist/run.log exists, but is not checked under*"])
    assert before.items() <= goldens().items()


@needs_links
@pytest.mark.parametrize("folder", ["build", "build/store"])
@pytest.mark.parametrize("links", ["to a folder", "to files", "through two links"])
def test_no_golden_that_is_in_use_through_a_link(recorded, links, folder):
    configure('artifacts = "build"')
    write("build/store/own.json", SAMPLES["patch"])
    Path("golden/dist").rename("golden/store")
    if links == "to a folder":
        Path("golden/dist").symlink_to("store")
    else:
        Path("golden/dist").mkdir()
        for stored in list(Path("golden/store").iterdir()):
            Path("golden/dist", stored.name).symlink_to(f"../store/{stored.name}")
            if links == "through two links":
                stored.symlink_to(stored.rename(stored.with_stem(f"v1-{stored.stem}")).name)
    before = goldens()
    assert recorded(*PRUNE, folder=folder).ret == 0
    assert before.items() <= goldens().items()
    recorded().assert_outcomes(passed=10)


@needs_links
@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_an_orphan_that_is_a_link_goes_and_its_target_stays(recorded, link):
    before = goldens()
    link(Path("golden/calls.json.golden").absolute(), "golden/gone.json.golden")
    recorded().assert_outcomes(passed=8, failed=1)
    recorded(*PRUNE).assert_outcomes(passed=9)
    assert goldens() == before


@pytest.mark.parametrize("update", [PRUNE, (*PRUNE[:1], "-k", "golden")])
@pytest.mark.parametrize("folder", ["build/dist", "build/new", "build/twin", "other"])
def test_with_no_record_most_goldens_must_have_their_artifact(recorded, folder, update):
    for name in ("build/new/a.json", "build/twin/calls.json", "other/a.json"):
        write(name, MORE_WORDS)
    RECORD.unlink()
    before = goldens()
    result = recorded(*update, folder=folder)
    assert (result.ret, goldens(), RECORD.exists()) == (pytest.ExitCode.USAGE_ERROR, before, False)
    result.stderr.fnmatch_lines([f"*nothing was updated*{folder}*`artifacts`*"])


@pytest.mark.parametrize("record", [None, "../gone", "<<<<<<< ours\n../build\n", "\0", ""])
@pytest.mark.parametrize(("lost", "status"), [(["tile.json"], 0), (["tile.json", "calls.json"], 4)])
def test_half_of_the_goldens_are_not_most(recorded, record, lost, status):
    RECORD.unlink() if record is None else write(RECORD, record)
    for name in lost:
        Path("build", name).unlink()
    assert (recorded(*PRUNE).ret, len(goldens())) == (status, 4 if status else 3)


@pytest.mark.parametrize("saved_as", ["../build\n", "\ufeff..\\build\r\n"])
def test_a_part_of_the_recorded_folder_is_updated_under_its_names_in_the_whole(recorded, saved_as):
    assert RECORD.read_bytes() == b"../build\n"
    RECORD.write_bytes(saved_as.encode())
    before = goldens()
    write("build/dist/calls.json", MORE_WORDS)
    Path("build/dist/run.log").unlink()
    assert recorded(*PRUNE, folder="build/dist").ret == 0
    assert before.keys() ^ goldens().keys() == {
        "golden/dist/calls.json.golden",
        "golden/dist/run.log.golden",
    }
    assert RECORD.read_bytes() == saved_as.encode()


def test_the_record_follows_a_build_that_has_moved_and_not_a_copy(recorded):
    shutil.copytree("build", "other")
    write("other/calls.json", MORE_WORDS)
    assert (recorded(*PRUNE, folder="other").ret, RECORD.read_bytes()) == (0, b"../build\n")
    shutil.rmtree("build")
    assert (recorded(folder="other").ret, RECORD.read_bytes()) == (0, b"../build\n")
    assert (recorded(*PRUNE, folder="other").ret, RECORD.read_bytes()) == (0, b"../other\n")


def test_with_no_record_a_subfolder_that_fits_most_goldens_is_not_the_build(recorded):
    shutil.copytree("build", "build/new", ignore=shutil.ignore_patterns("tile.json", "new"))
    write("build/new/calls.json", MORE_WORDS)
    RECORD.unlink()
    before = goldens()
    result = recorded(*PRUNE, folder="build/new")
    assert (result.ret, goldens()) == (pytest.ExitCode.USAGE_ERROR, before)


def test_the_project_is_not_recorded_as_the_folder_so_a_build_in_it_stays_whole(run, ipuart):
    assert (run("--snapshot-update", folder=".").ret, RECORD.exists()) == (0, False)
    configure("expect = [{ count = 5 }]")
    assert ipuart("check", "build").status == 1


def test_a_record_that_cannot_be_written_is_named_and_stops_no_update(run):
    RECORD.mkdir(parents=True)
    result = run("--snapshot-update")
    assert (result.ret, len(goldens()), RECORD.as_posix() in result.stdout.str()) == (0, 4, True)


@pytest.mark.parametrize("settings", ["", 'artifacts = "build"'])
def test_no_update_from_another_build_that_shares_a_name(recorded, settings):
    configure(settings)
    write("other/calls.json", MORE_WORDS)
    before = goldens()
    assert (recorded(*PRUNE, folder="other").ret, goldens()) == (
        pytest.ExitCode.USAGE_ERROR,
        before,
    )


@pytest.mark.parametrize("settings", ["", 'artifacts = "build"'])
def test_no_update_from_another_build_that_lacks_one_artifact(recorded, settings):
    configure(settings)
    shutil.copytree("build", "other", ignore=shutil.ignore_patterns("calls.json"))
    before = goldens()
    recorded(*PRUNE, folder="other").stderr.fnmatch_lines(["*of build*other has no calls.json*"])
    assert goldens() == before


def test_an_older_build_beside_this_one_stops_no_prune(recorded):
    shutil.copytree("build", "build.old")
    Path("build/calls.json").unlink()
    assert (recorded(*PRUNE).ret, len(goldens())) == (0, 3)


def test_a_comparison_from_another_folder_does_not_advise_pruning(recorded):
    shutil.copytree("build/dist", "other")
    out = recorded(folder="other").stdout.str()
    assert ("next: the goldens are those of build" in out, "--ipu-prune" in out) == (True, False)


def test_a_file_that_was_moved_out_of_the_build_is_gone(recorded):
    Path("build/calls.json").rename("calls.json")
    Path("build/dist").rename("dist")
    recorded(*PRUNE).assert_outcomes(passed=5)
    assert list(goldens()) == ["golden/tile.json.golden"]


def test_the_setting_settles_which_folder_the_goldens_are_of(recorded):
    configure('artifacts = "build/dist"')
    assert recorded(*PRUNE, folder=None).ret == 0
    assert sorted(goldens()) == ["golden/ring.xml.golden", "golden/run.log.golden"]


def test_an_empty_golden_with_no_artifact_is_an_orphan_too(recorded):
    ours, others = write("golden/gone.csv.golden", ""), write("golden/stdout.golden", "")
    recorded().assert_outcomes(passed=8, failed=1)
    recorded(*PRUNE).assert_outcomes(passed=9)
    assert (ours.exists(), others.exists()) == (False, True)


def test_not_a_golden_that_cannot_be_read(recorded):
    pointer = write("golden/gone.csv.golden", "version https://git-lfs.github.com/spec/v1\n")
    recorded(*PRUNE).stdout.fnmatch_lines(["*cannot be read*by hand", "*1 failed*"])
    assert pointer.exists()


@needs_links
@pytest.mark.parametrize("why_unseen", ["closed", "excluded"])
def test_no_golden_that_a_link_gives_to_an_artifact_out_of_sight(recorded, closed, why_unseen):
    Path("golden/dist").rename("golden/store")
    Path("golden/dist").symlink_to("store")
    before = goldens()
    if why_unseen == "excluded":
        configure('exclude = ["dist/"]')
        shutil.rmtree("build/dist")
    with closed("build/dist"):
        recorded(*PRUNE)
    assert goldens() == before

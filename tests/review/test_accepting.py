"""``ipuart accept`` and ``ipuart review``."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from generators import alloc, builds, partition

from ..samples import SAMPLES
from ..support import configure, form, says, stored, write
from .conftest import TILES
from .samples import buffer, schedule, words

SUSPECT_NAMES = ["tile-17.json", "tile-9.json"]


def drifting(ipuart):
    ran = ipuart("diff", "golden", "build", "--format", "json")
    return [artifact["name"] for artifact in ran.json["artifacts"]]


@pytest.fixture(params=["accept", "review"])
def accept_all(request, ipuart, review):
    if request.param == "accept":
        return lambda *arguments: ipuart("accept", *arguments)
    return lambda *arguments: review("y\n" * 20, *arguments)


def test_only_records_the_routine_tiles_and_lists_the_rest(chip, ipuart):
    ran = ipuart("accept", "build", "--only", "alloc.resized")
    assert (ran.status, drifting(ipuart)) == (1, SUSPECT_NAMES)
    assert ran.out.splitlines()[-5:-1] == [
        f"goldens: 2 drifted, {TILES - 2} updated",
        "left 2 artifacts:",
        "  tile-9.json: alloc.shorter, alloc.resized",
        "  tile-17.json: alloc.shorter, alloc.resized",
    ]
    assert ipuart("accept", "build", "--only", "alloc.shorter").status == 1
    assert ipuart("accept", "--only=alloc.shorter", "build", "--only=alloc.resized").status == 0
    assert drifting(ipuart) == []


def test_an_unknown_change_is_refused(chip, ipuart):
    ran = ipuart("accept", "build", "--only", "alloc.resize")
    assert (ran.status, len(drifting(ipuart))) == (2, TILES)
    assert "did you mean 'alloc.resized'" in ran.err


def test_only_leaves_what_it_does_not_name(ipuart):
    configure('tolerate = [{ changes = ["alloc.moved"] }]')
    for name in ("both", "corrupt", "gone", "tolerated"):
        write(f"build/{name}.csv", buffer())
    ipuart("accept", "build")
    write("build/both.csv", buffer(32, offset=8))
    write("build/tolerated.csv", buffer(offset=8))
    write("build/new.csv", buffer())
    write("golden/corrupt.csv.golden", "")
    Path("build/gone.csv").unlink()
    before = stored()
    ran = ipuart("accept", "build", "--only", "alloc.resized,artifact.removed")
    assert (ran.status, stored(), "left 4 artifacts" in ran.out) == (1, before, True)
    ipuart("accept", "build", "--only", "artifact.added")
    assert dict(stored().items() - before.items()).keys() == {"new.csv.golden"}


def test_accept_writes_what_an_update_writes(pytester, accept_all):
    configure('artifacts = "build"\nbrief = ["*.log"]')
    builds.example(Path("build"))
    pytester.runpytest("--snapshot-update", "--ipu-golden=theirs")
    assert accept_all("--golden", "ours").status == 0
    assert stored("ours") == stored("theirs") != {}


@pytest.mark.parametrize(
    ("sound", "new", "words"),
    [
        (schedule(), schedule(is_racy=True), "because of errors (collective.race)"),
        (SAMPLES["log"], partition.render(partition.load()), "cache hit"),
        (SAMPLES["patch"], "", "cannot be read"),
    ],
    ids=["error", "cache hit", "emptied"],
)
def test_what_an_update_refuses_is_refused(ipuart, accept_all, sound, new, words):
    write("build/a", sound)
    ipuart("accept", "build")
    before = stored()
    write("build/a", new)
    ran = accept_all("build")
    assert (ran.status, words in ran.out, stored()) == (1, True, before)


def test_a_golden_of_a_newer_format_is_kept(accept_all):
    write("build/a", words(1))
    newer = write("golden/a.golden", form(words(2)).replace(b'golden": 2', b'golden": 3'))
    assert (accept_all("build").status, b'golden": 3' in newer.read_bytes()) == (1, True)


def test_only_prune_deletes(ipuart, accept_all):
    write("build/a", words(1))
    ipuart("accept", "build")
    gone = write("golden/gone.json.golden", form(words(1)))
    ran = accept_all("build")
    assert (ran.status, gone.exists()) == (1, True)
    assert says(ran.out.splitlines()[-1], "next: ... ipuart accept build --prune")
    assert (ipuart("accept", "build", "--prune").status, gone.exists()) == (0, False)


@pytest.mark.parametrize(
    "paths",
    [["."], ["build/a"], ["build/a", "build/b"], ["build/a/new.csv"], ["build", "other.csv"]],
)
def test_no_golden_is_written_under_a_guessed_name(ipuart, accept_all, paths):
    for name in ("build/a/x.csv", "build/b/x.csv"):
        write(name, buffer())
    ipuart("accept", "build")
    Path("golden/ipuart-artifacts.txt").unlink()  # as for goldens that an earlier release wrote
    before = stored()
    for name in ("build/a/new.csv", "other.csv"):
        write(name, buffer())
    ran = accept_all(*paths)
    assert (ran.status, "`artifacts`" in ran.err, stored()) == (2, True, before)


@pytest.mark.parametrize("paths", [[], ["build/a"], ["build/a/new.csv"]])
def test_the_recorded_folder_serves_as_the_setting_does(ipuart, paths):
    write("build/x.csv", buffer())
    ipuart("accept", "build")
    write("build/a/new.csv", buffer())
    assert ipuart("accept", *paths).status == 0
    assert sorted(stored()) == ["a/new.csv.golden", "x.csv.golden"]
    assert ipuart("check", write("build/a/new.csv", "")).status == 1


@pytest.mark.parametrize("is_recorded", [True, False])
@pytest.mark.parametrize("settings", ["", 'artifacts = "build"'])
def test_a_file_is_accepted_alone_under_its_name_in_the_build(ipuart, settings, is_recorded):
    configure(settings)
    names = ["build/x.csv", "build/a/x.csv"]
    for name in names:
        write(name, buffer())
    ipuart("accept", "build")
    if not is_recorded:
        Path("golden/ipuart-artifacts.txt").unlink()
    for name in names:
        write(name, buffer(32))
    assert (ipuart("accept", "build/a/x.csv").status, drifting(ipuart)) == (0, ["x.csv"])


def test_one_dump_of_a_tile_brings_the_others(ipuart):
    first, _ = (builds.write_tile(Path("build"), alloc.tile(3, 10, seed)) for seed in range(2))
    ipuart("accept", "build")
    builds.write_tile(Path("build"), alloc.tile(3, 10, 2))
    assert (ipuart("accept", first).status, drifting(ipuart)) == (0, [])


@pytest.mark.parametrize("arguments", [[], ["nowhere"], ["empty"]])
def test_with_nothing_to_accept_the_call_is_wrong(ipuart, arguments):
    write("empty/notes.txt", "none")
    ran = ipuart("accept", *arguments, "--prune")
    assert (ran.status, ran.err.startswith("ipuart: "), Path("golden").exists()) == (2, True, False)


@pytest.mark.parametrize(
    ("typed", "left"),
    [
        ("y\ny\n", 0),
        ("n\ny\n", 2),
        ("N\r\n Yes \r\n", 2),
        ("d\n?\n\nn\nd\nd\ny\n", 2),
        ("y\nn\n", TILES),
        ("y\nq\ny\n", TILES),
        ("y\n", TILES),
        ("", TILES),
    ],
)
def test_an_artifact_is_recorded_when_all_its_groups_are_accepted(
    chip, ipuart, review, typed, left
):
    ran = review(typed)
    assert (ran.status, len(drifting(ipuart))) == (int(left > 0), left)


def test_quitting_keeps_what_was_accepted(ipuart, review):
    for name in "ab":
        write(f"build/{name}", buffer())
    ipuart("accept", "build")
    write("build/a", buffer(upper=5))
    write("build/b", buffer(32))
    assert (review("y\nq\n").status, drifting(ipuart)) == (1, ["b"])


def test_review_asks_about_the_riskiest_first_and_pages_through_the_detail(chip, review):
    opening, first, page, last_page, _ = review("n\nd\nd\nq\n").out.split("accept this group")
    assert ("suspect  alloc.shorter" in opening, "better   alloc.resized" in first) == (True, True)
    assert "already left: 2 tiles (9, 17)" in first
    assert (page.count(": request "), last_page.count(": request ")) == (30, TILES - 30)


def test_a_golden_that_changed_during_the_review_is_kept(ipuart, monkeypatch):
    write("build/a", words(1))

    class Slow:
        def readline(self):
            write("golden/a.golden", form(words(7)))
            return "y\n"

        def isatty(self):
            return False

    monkeypatch.setattr("sys.stdin", Slow())
    ran = ipuart("review", "build")
    assert (ran.status, stored()) == (1, {"a.golden": form(words(7))})
    assert "changed since" in ran.out


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
def test_in_a_terminal_each_question_shows_before_its_answer_is_read(chip, ipuart):
    keyboard, terminal = os.openpty()
    command = [sys.executable, "-m", "pytest_ipuart", "review", "build"]
    with subprocess.Popen(command, stdin=terminal, stdout=terminal) as process:
        os.close(terminal)
        screen = b""
        for question, answer in (
            (b"(1/2) accept", b"n\n"),
            (b"(2/2) accept", b"y\n"),
            (b"next: ", b""),
        ):
            while question not in screen:
                screen += os.read(keyboard, 4096)
            os.write(keyboard, answer)
    os.close(keyboard)
    assert (process.returncode, drifting(ipuart)) == (1, SUSPECT_NAMES)


def offered(result):
    (line,) = (line for line in result.outlines if line.startswith("next: "))
    return re.findall(r"ipuart [^;,]*", line)


def test_the_commands_that_pytest_offers_use_its_goldens(pytester, ipuart):
    write("my build/a", words(1))
    options = ["--ipu-artifacts=my build", "--ipu-golden=kept"]
    _, accept = offered(pytester.runpytest(*options))
    assert ipuart(*shlex.split(accept)[1:]).status == 0
    pytester.runpytest(*options).assert_outcomes(passed=2)


@pytest.mark.parametrize("options", [["-k", "tile-3"], ["-x"]])
def test_pytest_offers_to_accept_nothing_that_it_did_not_show(pytester, chip, options):
    result = pytester.runpytest("--ipu-artifacts=build", *options)
    assert offered(result) == ["ipuart review build"]


def test_accept_gives_the_cause_of_an_unreadable_file_once(ipuart):
    write("build/sound.csv", buffer())
    write("build/broken.csv", "id,lower,upper,size,offset\na,0,1,eleven,0\n")
    ran = ipuart("accept", "build")
    assert (ran.status, ran.out.count("eleven")) == (1, 1)
    assert "  broken.csv: " in ran.out.partition("left 1 artifact")[2]

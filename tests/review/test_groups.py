import re
from pathlib import Path

import pytest

from generators import alloc, builds, partition
from generators.alloc import problem, request

from ..support import configure, says, write
from .conftest import TILES
from .samples import buffer, log, schedule, table, words


def ranked(ran):
    return [(g["effect"], g["change"], g["artifacts"]) for g in ran.json["groups"]]


def labels(text):
    return re.findall(r"^\W*(suspect|worse|neutral|better)\W+(\w+\.\w+)", text, re.MULTILINE)


def test_a_chip_fits_one_screen_with_the_suspect_tiles_first(chip, ipuart):
    ran = ipuart("diff", "golden", "build")
    lines = ran.out.splitlines()
    assert (ran.status, len(lines) <= 25) == (1, True)
    assert says(
        lines[1], "suspect ... alloc.shorter ... 2 tiles (9, 17) ... 1 request ... -3 steps"
    )
    assert says(ran.out, "tile-17.json ... request 196416 ... 26 ... 29")
    assert says(ran.out, f"better ... alloc.resized ... {TILES} tiles ... 1 request ... -64")
    assert says(ran.out, "least headroom ... 40,424 -> 40,488 ... tile 8 ... better")
    assert re.search(rf"total peak_bytes: .* \(-{64 * TILES:,}, .*better\)", ran.out)
    assert lines[-1].startswith("next: ipuart review build; ")
    assert lines[-1].endswith(": ipuart accept build --only alloc.resized")


def test_pytest_fits_sixty_lines_and_still_counts_every_failure(pytester, chip):
    result = pytester.runpytest("-q", "--ipu-artifacts=build", "--junitxml=results.xml")
    result.assert_outcomes(passed=TILES, failed=TILES)
    lines = [line for line in result.outlines if not re.match(r"[.F]+ +\[", line)]
    assert len(lines) <= 60
    assert "tile-9.json" in lines[1]
    assert re.match("next: ipuart review build; .*: ipuart accept build --only ", lines[-2])
    assert Path("results.xml").read_text(encoding="utf-8").count("<failure") == TILES
    for option in ("-ra", "-v"):
        listed = pytester.runpytest("--ipu-artifacts=build", option).stdout.str()
        assert listed.count("\nFAILED build/") == TILES


def test_the_users_own_failures_are_all_still_listed(pytester, chip):
    write("test_own.py", "def test_own(): assert False")
    pytester.runpytest("--ipu-artifacts=build").stdout.fnmatch_lines(["FAILED test_own.py::*"])


def test_text_json_markdown_and_pytest_agree(pytester, ipuart):
    builds.example(Path("build"))
    ipuart("accept", "build")
    for stale in Path("build").rglob("tile-*"):
        stale.unlink()
    builds.example(Path("build"), "drifted")
    write("build/new.csv", buffer())
    Path("build/buffers.32768.csv").unlink()
    in_json = [g[:2] for g in ranked(ipuart("diff", "golden", "build", "--format", "json"))]
    text = ipuart("diff", "golden", "build").out
    markdown = ipuart("diff", "golden", "build", "--format", "markdown").out.partition("###")[0]
    summary = pytester.runpytest("--ipu-artifacts=build").stdout.str().partition("- ipuart -")[2]
    assert len(in_json) == 8
    assert labels(text) == labels(markdown) == labels(summary) == in_json
    figures = re.findall(r"^(?:total|least|lowest|highest) .*", text, re.MULTILINE)
    assert figures
    assert all(line in summary and line in markdown for line in figures)


def test_groups_go_by_effect_then_by_harm_then_by_rarity(compare):
    old = {name: buffer() for name in "abcdefg"} | {"calls": words(10)}
    new = {
        "a": buffer(size=32),
        "b": buffer(offset=64),
        "c": buffer(offset=128),
        "d": buffer(size=72),
        "e": buffer(size=900),
        "f": buffer(upper=8),
        "g": buffer(),
        "h": buffer(),
        "calls": words(30),
    }
    assert ranked(compare(old, new, "--format", "json")) == [
        ("suspect", "alloc.shorter", ["f"]),
        ("worse", "patch.words", ["calls"]),
        ("worse", "alloc.resized", ["e", "d"]),
        ("neutral", "artifact.added", ["h"]),
        ("neutral", "alloc.moved", ["b", "c"]),
        ("better", "alloc.resized", ["a"]),
    ]
    assert says(compare(old, new).out, "2 artifacts (e, d) ... 1 buffer ... +8 ... +836")


def test_of_equal_harm_the_rare_comes_first(compare):
    small, large = ("x", 0, 9, 64, 0), ("y", 0, 9, 9000, 1000)
    old = {"a": table(small), "b": table(small), "c": table(small, large)}
    grown = table(("x", 0, 9, 128, 0))
    new = {"a": grown, "b": grown, "c": table(small, large, ("z", 20, 29, 64, 0))}
    found = ranked(compare(old, new, "--format", "json"))
    assert [change for _, change, _ in found] == ["alloc.added", "alloc.resized"]


def test_a_growth_does_not_hide_behind_a_larger_gain(compare):
    old = table(("x", 0, 9, 64, 0), ("y", 0, 5, 900, 1000))
    new = table(("x", 0, 9, 72, 0), ("y", 0, 5, 100, 1000))
    found = ranked(compare({"t": old}, {"t": new}, "--format", "json"))
    assert found == [("worse", "alloc.resized", ["t"]), ("better", "alloc.resized", ["t"])]


def conflicting(*conflicts):
    return problem([request(1, 1, 2, 8, conflicts=list(conflicts)), request(2, 1, 2, 16)])


FATAL = partition.render(partition.swallowed_fatal())


@pytest.mark.parametrize(
    ("change", "sound", "risky", "effect", "reversed_effect"),
    [
        ("alloc.conflicts", conflicting(2), conflicting(), "suspect", "neutral"),
        (
            "alloc.alignment",
            problem([request(1, 1, 2, 64, alignment=32)]),
            problem([request(1, 1, 2, 64, alignment=8)]),
            "suspect",
            "neutral",
        ),
        (
            "alloc.layout",
            "id,lower,upper,size,gaps\nx,0,9,64,",
            "id,lower,upper,size,gaps\nx,0,9,64,2-4",
            "suspect",
            "worse",
        ),
        (
            "alloc.class",
            problem([request(1, 1, 2, 64, interleaved=True)]),
            problem([request(1, 1, 2, 64)]),
            "suspect",
            "neutral",
        ),
        ("patch.words", words(1), {"calls": []}, "suspect", "worse"),
        ("collective.waits", schedule(), schedule(is_racy=True), "suspect", "neutral"),
        ("partition.fatals", log(5), FATAL, "suspect", "better"),
        ("collective.buffers", schedule(), schedule(scratch=9), "worse", "better"),
        ("partition.offload", log(5), log(50), "worse", "better"),
        ("partition.subgraphs", log(5), FATAL, "worse", "better"),
        ("alloc.memory", problem([], [[0, 99]]), problem([], [[0, 9]]), "worse", "better"),
        (
            "alloc.placement",
            alloc.tile(0, 9),
            alloc.tile(0, 9) | {"placed": False},
            "worse",
            "better",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 25 else "",
)
def test_the_effect_of_a_change_and_of_its_reverse(
    compare, change, sound, risky, effect, reversed_effect
):
    for old, new, expected in ((sound, risky, effect), (risky, sound, reversed_effect)):
        found = ranked(compare({"a": old}, {"a": new}, "--format", "json"))
        assert [each for each, name, _ in found if name == change] == [expected]


def test_a_brief_golden_is_never_said_to_be_better(ipuart):
    configure('brief = ["*"]')
    write("build/a", buffer())
    ipuart("accept", "build")
    for size, effect in ((32, "neutral"), (96, "worse")):
        write("build/a", buffer(size, upper=5))
        found = ranked(ipuart("diff", "golden", "build", "--format", "json"))
        assert found == [(effect, "artifact.digest", ["a"])]


def test_every_compilation_of_a_log_is_marked_and_counted(compare):
    old, new = {"a": log(5, 20), "b": log(1)}, {"a": log(90, 10), "b": log(1)}
    out = compare(old, new).out
    assert says(out, "a, compilation 1 (main_graph) ... worse ... cpu_ops 5 -> 90")
    assert says(out, "a, compilation 2 (main_graph) ... better ... cpu_ops 20 -> 10")
    assert "total cpu_ops: 26 -> 101 (+75, +288.5%, worse)" in out
    data = compare(old, new, "--format", "json").json
    lowest = {"kind": "partition", "measure": "lowest", "fact": "offload", "effect": "worse"}
    assert lowest | {"old": 0.95, "new": 0.775} in data["totals"]
    moves = [m for m in data["artifacts"][0]["moves"] if m["fact"] == "offload"]
    assert [move["effect"] for move in moves] == ["worse", "better"]


def test_a_figure_that_is_no_longer_known_is_no_gain(compare):
    silent = partition.render(partition.load())
    data = compare({"a": log(90), "b": log(1)}, {"a": silent, "b": log(1)}, "--format", "json").json
    assert data["totals"] == []


def test_a_log_that_is_cut_off_is_credited_with_nothing(compare):
    fallback = partition.assigned("/conv", "conv2d-fix", "too large")
    messages = [*partition.load(), *partition.header(), fallback, fallback, ("F", partition.FATAL)]
    old, new = partition.render(messages), partition.render(messages[:-2])
    out = compare({"a": old, "b": log(1)}, {"a": new, "b": log(1)}, "-v").out
    assert "suspect  partition.log" in out
    assert ("better" in out, "fixed" in out) == (False, False)


def test_the_same_words_are_said_once_beside_others(compare):
    old = dict.fromkeys("abcd", buffer())
    out = compare(old, dict.fromkeys("abc", buffer(upper=5)) | {"d": buffer(upper=3)}).out
    assert (out.count("ends at step"), "3 artifacts (a, b, c): buffer x" in out) == (2, True)


def test_tiles_of_two_models_go_by_their_names(compare):
    def build(by):
        dump = alloc.tile(3, 30)
        builds.shrink_lasting_value(dump, by)
        return {"a/tile.json": dump, "b/tile.json": dump}

    assert "2 artifacts (a/tile.json, b/tile.json): request " in compare(build(0), build(8)).out


def test_verbose_names_every_artifact(chip, ipuart):
    groups = ipuart("diff", "golden", "build", "-v").out.partition("least headroom")[0]
    assert all(f"tile-{number}.json: request" in groups for number in range(TILES))


def test_text_from_an_artifact_stays_text_in_a_group(compare):
    old = {"a": buffer().replace("x,", "\x1b[2J|<b>@team,"), "b": buffer()}
    new = {"a": buffer(32).replace("x,", "\x1b[2J|<b>@team,"), "b": buffer(48)}
    assert "buffer \\x1b[2J" in compare(old, new).out
    markdown = compare(old, new, "--format", "markdown").out
    assert ("\x1b" in markdown, "<b>" in markdown) == (False, False)
    assert "|  |  | `a: buffer \\x1b[2J\\|< b>@team (" in markdown


def test_markdown_stays_within_a_job_summary(compare):
    def build(offset):
        rows = [(f"{'long' * 14}{n}", 0, 9, 8, offset + 8 * n) for n in range(500)]
        return {f"t{n}": table(*rows) for n in range(20)}

    out = compare(build(0), build(10_000), "--format", "markdown", "-v").out
    assert 900_000 < len(out.encode()) <= 2**20
    assert out.count("```") % 2 == 0
    assert out.splitlines()[-1].startswith("Cut here")


def test_a_large_difference_reaches_pytests_summary_whole(pytester, ipuart):
    def build(offset):
        write("build/t", table(*((f"b{n}", 0, 9, 8, offset + 8 * n) for n in range(500))))

    build(0)
    ipuart("accept", "build")
    build(10_000)
    result = pytester.runpytest("--ipu-artifacts=build")
    result.stdout.fnmatch_lines(["neutral  alloc.moved  t: 500 buffers", "*... 499 more *"])

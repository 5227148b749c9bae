"""Every front end takes the same path, and so gives the same answer."""

import json
import os
import pickle
import re
from collections import Counter
from pathlib import Path

import pytest

from generators import alloc, builds, partition
from generators.patch import call
from pytest_ipuart import ArtifactError, check, load, loads
from pytest_ipuart._core import source
from pytest_ipuart._project import build
from pytest_ipuart._project.build import File
from pytest_ipuart._project.settings import Settings
from pytest_ipuart._reading.evaluate import evaluate_file
from pytest_ipuart._reading.evaluation import Depth

from ..samples import SAMPLES
from ..support import configure, form, report_data, write

ONE_OFF_THE_CHIP = SAMPLES["patch"].replace('"tile": 1', '"tile": 9999', 1)
MISPLACED = json.dumps(alloc.placed([alloc.request(1, 1, 1, 8)], [alloc.BOUNDARY + 1]), indent=1)


def line_of(text, words):
    return text[: text.index(words)].count("\n") + 1


@pytest.mark.parametrize(
    ("text", "line"),
    [(ONE_OFF_THE_CHIP, 27), (MISPLACED, line_of(MISPLACED, '"requests"') + 1)],
    ids=["patch", "dump"],
)
def test_a_finding_has_one_line_however_the_file_was_loaded_or_changed_since(ipuart, text, line):
    path = write("artifact", text)
    (shown,) = ipuart("check", path, "--format", "json").json["artifacts"][0]["findings"]
    changed, deleted = load(path), load(path)
    write(path, "\n\n\n" + text)
    lines = [check(changed)[0].line]
    path.unlink()
    lines += [check(deleted)[0].line, check(loads(text))[0].line, shown["line"]]
    assert lines == [line] * 4


def test_a_refusal_has_its_line_from_load_and_loads():
    text = SAMPLES["patch"].replace('"words": 1', '"words": 0', 1)
    for attempt in (lambda: load(write("calls", text)), lambda: loads(text)):
        with pytest.raises(ArtifactError, match=":9: error") as caught:
            attempt()
        assert caught.value.findings[0].line == 9


@pytest.mark.parametrize(
    "settings",
    [
        "",
        'brief = ["*"]',
        'tolerate = [{ changes = ["partition.log", "partition.offload", "partition.subgraphs", '
        '"partition.target", "partition.model"] }]',
    ],
)
def test_every_comparison_says_cache_hit(pytester, ipuart, settings):
    configure(settings)
    write("build/run.log", SAMPLES["log"])
    pytester.runpytest("--ipu-artifacts=build", "--snapshot-update").assert_outcomes(passed=2)
    write("build/run.log", partition.render(partition.load()))
    result = pytester.runpytest("--ipu-artifacts=build")
    assert (result.ret, "looks like a cache hit" in result.stdout.str()) == (1, True)
    for arguments in (
        ["diff", "golden", "build"],
        ["diff", "golden", "build", "--format", "json"],
        ["diff", "golden", "build", "--format", "markdown"],
        ["diff", "golden/run.log.golden", "build/run.log"],
        ["report", "build", "-o", "r.html"],
    ):
        ran = ipuart(*arguments)
        assert (ran.status, "looks like a cache hit" in ran.out) == (1, True), arguments
    assert ipuart("diff", "golden", "build", "--format", "json").json["drift"]
    assert "cache hit" in report_data("r.html")["artifacts"][0]["golden"]["problem"]


def test_pytest_the_commands_the_report_and_the_api_agree(pytester, ipuart):
    configure(
        'artifacts = "build"\nseverity = { "patch.alignment" = "warning" }\n'
        'waive = [{ path = "tiles/tile-2.json", rule = "alloc.overlap", reason = "known" }]\n'
        'expect = [{ path = "*.csv", max = { peak_bytes = 1 } }]'
    )
    builds.example(Path("old"))
    pytester.runpytest("--ipu-artifacts=old", "--snapshot-update", "-k", "not csv")
    builds.example(Path("build"), "faulty")
    write("build/tiles/over-code", alloc.problem([], [[0x60000, 0x70000]], tile=2))

    checked = ipuart("check", "build", "--format", "json").json["artifacts"]
    expected = {
        each["path"]: [(f["severity"], f["rule"], f["line"]) for f in each["findings"]]
        for each in checked
    }
    assert {"patch.data", "expect.failed"} <= {f[1] for each in expected.values() for f in each}
    from_api = {
        path: [(f.severity, f.rule, f.line) for f in check(load(path))] for path in expected
    }
    assert from_api == expected

    pytester.runpytest("--ipu-report=pytest.html")
    ipuart("report", "build", "-o", "command.html")
    page = report_data("command.html")
    assert report_data("pytest.html") == page
    on_the_page = {
        each["path"]: [(f["severity"], f["rule"], f["line"]) for f in each["findings"]]
        for each in page["artifacts"]
    }
    assert on_the_page == expected

    differing = ipuart("diff", "golden", "build", "--format", "json").json["artifacts"]
    changes = {each["name"]: [c["change"] for c in each["changes"]] for each in differing}
    drifted = {
        re.sub("-[0-9a-f]{16}", "", each["name"]): [c["change"] for c in each["golden"]["changes"]]
        for each in page["artifacts"]
        if each.get("golden", {}).get("status") == "drifted"
    }
    assert len(drifted) == 4
    assert drifted.items() <= changes.items()


@pytest.fixture
def whole_reads(monkeypatch):
    """How often each file was read to its end. Files must be longer than their heads."""
    reads, read = Counter(), source._read

    def counting(opener, size, **how):
        if size < 0:
            with opener() as file:
                reads[Path(file.name).name] += 1
        return read(opener, size, **how)

    monkeypatch.setattr(source, "_read", counting)
    return reads


def test_the_report_reads_each_artifact_once(pytester, ipuart, whole_reads):
    builds.chip(Path("build"), 3, 40)
    pytester.runpytest("--ipu-artifacts=build", "--snapshot-update")
    for run in (
        lambda: ipuart("report", "build", "-o", "r.html", "--no-cache"),
        lambda: pytester.runpytest(
            "--ipu-artifacts=build", "--ipu-report=r.html", "--ipu-no-cache"
        ),
    ):
        whole_reads.clear()
        run()
        assert [times for name, times in whole_reads.items() if "tile" in name] == [1, 1, 1]
        assert all(each["figures"] for each in report_data("r.html")["artifacts"])


@pytest.mark.parametrize(
    ("golden", "is_drawn"),
    [
        (form(SAMPLES["patch"]), True),
        (form(ONE_OFF_THE_CHIP), True),
        (form(SAMPLES["dump"]), False),
        (form(SAMPLES["patch"])[:-9], False),
    ],
    ids=["same", "drifted", "of another kind", "corrupt"],
)
def test_a_golden_is_drawn_beside_the_artifact_if_it_can_be(ipuart, golden, is_drawn):
    write("build/calls", SAMPLES["patch"])
    write("golden/calls.golden", golden)
    ipuart("report", "build", "-o", "r.html")
    _, _, old_words = report_data("r.html")["artifacts"][0]["figures"][0]["rows"][0]
    assert (old_words is not None) == is_drawn


def test_a_stray_golden_in_the_build_is_for_check_alone(pytester, ipuart):
    write("build/calls", SAMPLES["patch"])
    write("build/stray.golden", form(SAMPLES["patch"])[:-9])
    assert ipuart("check", "build").status == 1
    assert ipuart("report", "build", "-o", "r.html").status == 0
    assert pytester.runpytest("--ipu-artifacts=build", "-k", "check").ret == 0


def test_a_folder_of_goldens_is_no_build_that_expectations_must_match(ipuart):
    configure('expect = [{ path = "*.log", min_offload = 1 }]')
    write("kept/calls.golden", form(SAMPLES["patch"]))
    assert ipuart("check", "kept").status == 0


def test_many_patch_tables_share_one_look_at_their_folder(pytester, ipuart, monkeypatch):
    for tile in range(30):
        write(f"build/calls-{tile}", {"calls": [call(tile=tile)]})
    write("build/dump", alloc.problem([], [[0x60000, 0x70000]], tile=7))
    write("test_own.py", "from pytest_ipuart import *\ndef test(ipu_patches): check(ipu_patches)")
    looks, beside = [], build.beside
    monkeypatch.setattr(build, "beside", lambda *given: looks.append(given) or beside(*given))
    for run in (
        lambda: ipuart("check", "build").out,
        lambda: ipuart("check", *Path("build").glob("calls-*")).out,
        lambda: pytester.runpytest("--ipu-artifacts=build", "-k", "not golden").stdout.str(),
    ):
        looks.clear()
        assert "errors in 1 file: patch.data in 1" in run()
        assert len(looks) == 1


def test_a_dump_that_changes_but_keeps_its_time_and_size_is_read_again():
    table = load(write("calls", {"calls": [call()]}))
    for ranges, rules in (([0x70000, 0x71000], []), ([0x60000, 0x71000], ["patch.data"])):
        os.utime(write("dump", alloc.problem([], [ranges])), (1e9, 1e9))
        assert [finding.rule for finding in check(table)] == rules


@pytest.mark.parametrize("sample", SAMPLES)
def test_an_evaluation_is_plain_data_that_its_surroundings_do_not_touch(sample, monkeypatch):
    file = File("name", write("one/file", SAMPLES[sample]).resolve())
    alone = evaluate_file(file, Settings(), Depth.DRAW)
    assert alone.form == form(SAMPLES[sample])
    write("one/dump", alloc.problem([], [[0, 0x70000]]))
    write("one/ipuart.toml", "patch = { tiles = 1 }\nalloc = { capacity = 1 }")
    monkeypatch.chdir("one")
    assert pickle.loads(pickle.dumps(evaluate_file(file, Settings(), Depth.DRAW))) == alone


def test_an_artifact_keeps_its_settings_and_lines_through_pickling_and_a_change_of_folder(
    monkeypatch,
):
    write("one/ipuart.toml", 'severity = { "patch.tile" = "warning" }')
    monkeypatch.chdir(write("one/calls", ONE_OFF_THE_CHIP).parent)
    table = load("calls")
    monkeypatch.chdir("..")
    (finding,) = check(pickle.loads(pickle.dumps(table)))
    assert (finding.severity, finding.line) == ("warning", 27)
    assert check(load("one/calls"))[0].severity == "error"

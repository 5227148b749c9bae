import os
import subprocess
import sys
from pathlib import Path

import pytest

from generators import alloc, builds
from generators.patch import call
from pytest_ipuart._formats import rules

from ..samples import SAMPLES
from ..support import configure, form, says, write

BAD = {"calls": [call(address=0x61002, helper="a%b\n::error::\x1b[2J")]}


def test_json_output(ipuart):
    ran = ipuart("check", write("calls", BAD), "--format", "json")
    (result,) = ran.json["artifacts"]
    assert (ran.status, result["path"], result["kind"], result["facts"]["words"]) == (
        1,
        "calls",
        "patch",
        1,
    )
    assert result["findings"][0].keys() == {"rule", "severity", "message", "where", "line"}


def test_annotations_give_file_and_line_and_are_escaped(ipuart):
    text = SAMPLES["patch"].replace('"tile": 1', '"tile": 9999', 1).replace("ipu_", "100%\\n::x")
    line, summary = ipuart("check", write("a,b.json", text), "--format", "github").out.splitlines()
    assert line.startswith("::error file=a%2Cb.json,line=27,title=patch.tile::calls[3]: ")
    assert "100%25\\n::x" in line
    assert summary == "1 artifact checked (1 patch)"


@pytest.mark.parametrize(
    ("environment", "is_terminal", "has_colour"),
    [
        ({}, False, False),
        ({}, True, True),
        ({"NO_COLOR": "1"}, True, False),
        ({"FORCE_COLOR": "1"}, False, True),
    ],
)
def test_colour_is_ours_alone_and_only_where_wanted(
    ipuart, monkeypatch, environment, is_terminal, has_colour
):
    for name, value in {"TERM": "xterm", **environment}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(sys.stdout, "isatty", lambda: is_terminal)
    out = ipuart("check", write("calls", BAD)).out
    assert ("\x1b[31m" in out) == has_colour
    assert "\x1b[2J" not in out


def test_schema_only_applies_no_rule_but_validates_goldens_and_settings(ipuart):
    files = [
        write("calls", BAD),
        write("x/a.golden", form(BAD)),
        write("x/ipuart.toml", "brief = []"),
    ]
    assert ipuart("check", "--schema-only", *files).status == 0
    write("x/a.golden", form(BAD).replace(b'"words":1,"at"', b'"words":"1","at"'))
    write("x/ipuart.toml", "breif = []")
    ran = ipuart("check", "--schema-only", *files)
    assert (ran.status, ran.out.count("error input.schema")) == (1, 2)


@pytest.mark.parametrize(
    "arguments",
    [
        ["check", "missing"],
        ["check", "empty"],
        ["show", "empty/notes.txt"],
        ["show", "empty"],
        ["fit", "calls"],
        ["diff", "calls", "empty"],
        ["diff", "empty", "empty"],
        ["rules", "alloc.overlpa"],
        ["report", "calls", "-o", "calls"],
        ["check", os.devnull],
        ["report", "empty", "-o", "r.html"],
        ["report", "calls", "-o", "calls/r.html"],
    ],
)
def test_a_wrong_call_exits_with_2(ipuart, arguments):
    write("empty/notes.txt", "nothing")
    write("calls", BAD)
    ran = ipuart(*arguments)
    assert (ran.status, ran.out, ran.err[:8]) == (2, "", "ipuart: ")


def test_show_prints_the_golden_whatever_the_name(ipuart):
    assert ipuart("show", write("any name", SAMPLES["dump"])).out.encode() == form(SAMPLES["dump"])
    broken = ipuart("show", write("cut", SAMPLES["dump"][:500]))
    assert (broken.status, broken.out, "cut short" in broken.err) == (1, "", True)


def test_rules_explains_each_rule(ipuart):
    listed = ipuart("rules").out
    for rule in rules():
        assert rule.name in listed
        assert all(text in ipuart("rules", rule.name).out for text in (rule.cause, rule.cure))


def test_long_output_is_cut_and_progress_shows_on_a_terminal(ipuart, monkeypatch):
    for number in range(200):
        write(f"build/{number}", {"calls": [call(address=0x61002 + 8 * n) for n in range(9)]})
    short = ipuart("check", "build")
    assert (len(short.out.splitlines()) < 100, short.err) == (True, "")
    assert says(short.out, "6 more ... patch.alignment ... -v")
    assert ipuart("check", "build", "-v").out.count("error patch.alignment") == 1800
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert "0/200" in ipuart("check", "build").err


def test_the_summary_names_the_tightest_tiles(ipuart):
    for tile, size in enumerate([8, 900, 16, 400]):
        write(f"build/t{tile}", alloc.problem([alloc.request(1, 1, 1, size)], [[0, 1000]], tile))
    assert says(
        ipuart("check", "build").out,
        "headroom ... t1 ... tile 1, 100 ... t3 ... tile 3, 600 ... t2",
    )


def test_excluded_files_are_left_alone_however_they_are_named(ipuart):
    configure('artifacts = "build"\nexclude = ["cache/**"]')
    write("build/good", SAMPLES["patch"])
    assert ipuart("check", write("build/cache/bad", BAD), "build").status == 0
    assert ipuart("check", ".").status == 0


def test_the_command_line_imports_nothing_heavy():
    builds.example(Path("build"))
    command = [sys.executable, "-X", "importtime", "-m", "pytest_ipuart", "check", "build"]
    ran = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in ran.stderr.splitlines()}
    assert "msgspec" in imported
    assert not imported & {"pytest", "syrupy", "deepdiff", "jsonschema", "xmlschema", "ortools"}

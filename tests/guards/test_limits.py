"""A limit that is not applied fails."""

import re
import shlex
from pathlib import Path

import pytest

from generators import runtime
from pytest_ipuart import check, load

from ..samples import SAMPLES
from ..support import ROOT, configure, says, write
from .samples import module, table

QUIET_LOG = runtime.log(("I", "Initializing session."))
HOOKS = re.findall(r"entry: ipuart (.*)", (ROOT / ".pre-commit-hooks.yaml").read_text("utf-8"))


def errors(ran):
    found = ran.json["artifacts"]
    return [
        (a["path"], f["rule"]) for a in found for f in a["findings"] if f["severity"] == "error"
    ]


@pytest.mark.parametrize(
    ("path", "name", "content", "fails"),
    [
        ('path = "*.log",', "bert.log", "Test passed\n", True),
        ('path = "*.log",', "bert.log", "", True),
        ('path = ["*.log", "m/bert*.*t"],', "bert.txt", "Test passed\n", True),
        ('path = "m/**",', "bert.log", "Test passed\n", True),
        ('path = "m/**",', "README.md", "Models\n", False),
        ('path = ["resnet*", "bert*"],', "resnet.onnx", b"\0\1\2", False),
        ('path = ["*.log", "!bert.*"],', "bert.log", "Test passed\n", False),
        ("", "bert.log", QUIET_LOG, True),
        ("", "make.log", "Done\n", False),
    ],
)
def test_an_expectation_fails_on_a_file_that_says_nothing(
    pytester, ipuart, path, name, content, fails
):
    configure(f'artifacts = "build"\nexpect = [{{ {path} provider = "*" }}]')
    write("build/m/resnet.log", SAMPLES["log"]), write("build/m/bert-2.out", SAMPLES["log"])
    file = write(f"build/m/{name}", content).as_posix()
    assert errors(ipuart("check", "--format", "json")) == [(file, "expect.failed")] * fails
    assert pytester.runpytest("-k", "not golden").ret == fails
    assert ipuart("check", "--schema-only").status == 0
    assert [ipuart(*shlex.split(hook), file).status for hook in HOOKS] == [0, 0]


@pytest.mark.parametrize(
    ("settings", "fails"),
    [
        ("alloc = { capacity = 4096 }", False),
        ('alloc = { capacity = 4096 }\nexclude = ["*.csv"]', True),
        ('alloc = { time_limit = 1 }\npatch = { tiles = 8 }\nexclude = ["*.csv"]', False),
        ('override = [{ path = "*.csv", alloc = { capacity = 4096 } }]', False),
        ('override = [{ path = "*.cvs", alloc = { capacity = 4096 } }]', True),
        ('override = [{ path = "tile.json", alloc = { capacity = 4096 } }]', True),
        ('override = [{ path = "*.csv", collective = { runtime = "rccl" } }]', True),
        ('override = [{ path = "plan.json", collective = { runtime = "rccl" } }]', True),
        ('override = [{ path = "plan.json", collective = { max_bytes = 1024 } }]', False),
        ('override = [{ path = "*.csv", severity = { "input.salvaged" = "error" } }]', False),
        ('expect = [{ path = ["*.csv", "*.cvs"], max = { requests = 9 } }]', True),
        ('expect = [{ path = ["*.json", "*.csv", "!lab/"], max = { requests = 99 } }]', True),
        ('expect = [{ path = ["*.csv", "!none"], max = { requests = 9 } }]', False),
        ('expect = [{ path = "*.tmp", count = 0 }]', False),
        ('waive = [{ path = ["*", "!lba/"], rule = "alloc.overlap", reason = "r" }]', True),
        ('waive = [{ path = "lba/", rule = "alloc.overlap", reason = "r" }]', False),
        ('tolerate = [{ path = ["*", "!lba/"], changes = ["alloc.moved"] }]', True),
    ],
)
def test_a_setting_that_applies_to_nothing_fails_if_a_limit_goes_unused(
    pytester, ipuart, settings, fails
):
    table("lab/a.csv", "a,0,9,64,0")
    write("build/tile.json", SAMPLES["dump"]), write("build/plan.json", SAMPLES["execution plan"])
    configure(f'artifacts = "build"\n{settings}')
    ran = ipuart("check", "--format", "json")
    assert errors(ran) == [("ipuart.toml", "expect.failed")] * fails
    assert pytester.runpytest("-k", "not golden").ret == fails
    assert ipuart("check", "build/tile.json").status == 0


def test_an_exception_to_a_limit_that_matches_nothing_is_noted(ipuart):
    table("a.csv", "a,0,9,64,0")
    configure('expect = [{ path = ["*", "!b.cvs"], max = { peak_bytes = 100 } }]')
    assert says(ipuart("check", "build").out, "'!b.cvs' ... expect[0] ... no artifact")


def test_two_files_of_settings_in_one_folder_are_refused_unless_one_is_chosen(pytester, ipuart):
    file = table("a.csv", "a,0,9,64,0")
    configure('artifacts = "build"')
    write("pyproject.toml", '[project]\nname = "ipuart-user"')
    assert ipuart("check").status == 0
    write("pyproject.toml", "[tool.ipuart]\nalloc = { capacity = 8 }")
    ran = ipuart("check")
    assert (ran.status, says(ran.err, "ipuart.toml ... pyproject.toml")) == (2, True)
    assert pytester.runpytest().ret == pytest.ExitCode.USAGE_ERROR
    with pytest.raises(ValueError, match="pyproject"):
        load(file)
    assert ipuart("check", "--config", "ipuart.toml").status == 0


def test_a_check_of_nothing_fails_but_for_a_hook(ipuart):
    configure('exclude = ["old.csv"]\nwaive = [{ rule = "input.passed_over", reason = "r" }]')
    quiet, excluded = write("build/quiet.log", QUIET_LOG), table("old.csv", "a,0,9,64,0")
    for file, status in ((quiet, 1), (excluded, 2)):
        assert [ipuart("check", file, *more).status for more in ([], ["--schema-only"])] == [
            status
        ] * 2
        assert [ipuart(*shlex.split(hook), file).status for hook in HOOKS] == [0, 0]
    assert ipuart("check", quiet, excluded, table("new.csv", "a,0,9,64,0")).status == 0


@pytest.mark.parametrize("known_by", ["setting", "record", "nothing"])
@pytest.mark.parametrize("size", [64, 65])
def test_a_file_alone_has_its_name_in_the_build_or_fails(ipuart, known_by, size):
    stated = 'artifacts = "build"\n' if known_by == "setting" else ""
    configure(stated + 'expect = [{ path = "resnet/*.csv", max = { peak_bytes = 64 } }]')
    table("resnet/a.csv", "a,0,9,64,0")
    other = table("bert/a.csv", "a,0,9,999,0")
    if known_by == "record":
        ipuart("accept", "build")
    file = table("resnet/a.csv", f"a,0,9,{size},0")
    fails = size > 64 or known_by == "nothing"
    assert ipuart("check", "build").status == (size > 64)
    assert ipuart("check", file).status == ipuart(*shlex.split(HOOKS[1]), file).status == fails
    assert bool(check(load(file))) == fails
    assert ipuart("check", other).status == ipuart("check", "--schema-only", file).status == 0


@pytest.mark.parametrize(
    ("budget", "status"),
    [
        ("max_total = { temp_bytes = 3072 }", 0),
        ("max_total = { temp_bytes = 3071 }", 1),
        ("min_total = { temp_bytes = 3072 }", 0),
        ("min_total = { temp_bytes = 3073 }", 1),
    ],
)
def test_every_module_counts_in_a_total(ipuart, budget, status):
    module(1, 64, 1024), module(2, 64, 1024), module(3, 128, 1024)
    configure(f"expect = [{{ {budget} }}]")
    assert ipuart("check", Path("build")).status == status

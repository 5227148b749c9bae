from dataclasses import replace

import pytest

from generators import alloc, builds
from generators.patch import call
from pytest_ipuart import _formats

from ..samples import SAMPLES
from ..support import configure, errors, findings, says, warnings_of, write

OVERLAPPING = {"calls": [call(words=2), call(address=0x61004)]}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('artifact = "build"', "'artifact' ... 'artifacts'"),
        ("patch = { tile = 3 }", "'tile' ... 'tiles'"),
        ('severity = { "patch.overlapp" = "error" }', "'patch.overlapp' ... 'patch.overlap'"),
        ('waive = [{ rule = "partition.fatal" }]', "waive[0]: 'reason' is missing"),
        ("expect = [{ min = { ofload = 1 } }]", "'ofload' ... 'offload'"),
        ('expect = [{ path = "*" }]', "expects nothing"),
        ('tolerate = [{ changes = ["alloc.move"] }]', "'alloc.move' ... 'alloc.moved'"),
        (
            'tolerate = [{ changes = ["alloc.moved"], within = { words = "2 pct" } }]',
            "2 pct ... margin",
        ),
        ('collective = { runtime = "rcll" }', "'rcll' ... 'rccl'"),
        ("patch = { executable = [9, 1] }", "above the start"),
        ('exclude = ["!"]', ".gitignore pattern"),
        ("golden = 2026-01-01", "golden ... string"),
        ("golden = ", "TOML"),
    ],
)
def test_a_wrong_setting_is_refused(ipuart, text, words):
    configure(text)
    ran = ipuart("check", write("a", SAMPLES["patch"]))
    assert (ran.status, "ipuart.toml" in ran.err, says(ran.err, words)) == (2, True, True)


def test_settings_are_found_upward_past_other_projects(monkeypatch):
    write(
        "pyproject.toml",
        '[tool.ipuart]\nseverity = { "patch.overlap" = "error" }'.encode("utf-8-sig"),
    )
    monkeypatch.chdir(write("part/pyproject.toml", '[project]\nname = "ipuart-user"').parent)
    assert errors(OVERLAPPING) == ["patch.overlap"]


def test_an_added_kind_brings_its_own_settings_and_expectations(ipuart, monkeypatch):
    added = replace(
        _formats.patch.KIND,
        name="dma",
        settings_faults=None,
        settings={"type": "object"},
        expectations=("lanes",),
    )
    monkeypatch.setattr(_formats, "added_kinds", lambda: (added,))
    for text, status in (("dma = { burst = 64 }\nexpect = [{ lanes = 2 }]", 0), ("dma = 1", 2)):
        configure(text)
        assert ipuart("check", write("a", SAMPLES["patch"])).status == status


def test_a_waived_finding_is_still_shown():
    configure('waive = [{ rule = "patch.tile", reason = "a larger chip" }]')
    (finding,) = findings({"calls": [call(tile=5000)]})
    assert (finding.severity, "(waived: a larger chip)" in finding.message) == ("warning", True)
    assert warnings_of(OVERLAPPING) == ["patch.overlap"]


@pytest.mark.parametrize(
    ("pattern", "reached"),
    [("calls.json", 2), ("a/*.json", 1), ("/calls.json", 1), ("a/**", 1), ("b*", 0), ("*", 2)],
)
def test_patterns_match_as_in_gitignore(ipuart, pattern, reached):
    for name in ("build/calls.json", "build/a/calls.json"):
        write(name, SAMPLES["patch"])
    configure(f'expect = [{{ path = "{pattern}", max = {{ words = 0 }} }}]')
    assert ipuart("check", "build").out.count("at most 0") == reached


def test_a_pattern_matches_a_dump_with_or_without_its_hash(ipuart):
    builds.write_tile(write("build/x", "").parent, alloc.tile(3, 10))
    configure('expect = [{ path = "tile-3.json", min = { requests = 11 } }]')
    assert says(ipuart("check", "build").out, "requests ... 10 ... least 11")


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ("min = { headroom_bytes = 0 }", "headroom_bytes ... least 0 ... unknown"),
        ("min = { verdict = 0 }", "is no number"),
        ('path = "*.log", min = { offload = 0 }', "'*.log' ... no artifact"),
        ("min = { offload = 0 }", "'offload' ... none"),
        ('not_on_cpu = ["Conv"]', "'not_on_cpu' ... none"),
    ],
)
def test_an_expectation_that_checks_nothing_fails(ipuart, entry, words):
    write("build/table", SAMPLES["table"])
    configure(f"expect = [{{ {entry} }}]")
    ran = ipuart("check", "build")
    assert (ran.status, says(ran.out, words)) == (1, True)


def test_entries_need_not_match_in_a_part_of_the_build_or_a_single_file(ipuart):
    write("build/part/table", SAMPLES["table"])
    configure(
        'artifacts = "build"\nexpect = [{ path = "*.log", min_offload = 1 }]\n'
        'waive = [{ rule = "patch.tile", reason = "old" }]'
    )
    assert [
        ipuart("check", path).status for path in ("build/part", "build/part/table", "build")
    ] == [0, 0, 1]
    assert says(ipuart("check", "build").out, "waiver ... patch.tile ... nothing")
    assert "waiver" not in ipuart("check", "build/part").out

from dataclasses import replace

import pytest

from generators import alloc, builds
from generators.patch import call
from pytest_ipuart import _formats

from ..samples import SAMPLES
from ..support import configure, errors, findings, warnings_of, write

OVERLAPPING = {"calls": [call(words=2), call(address=0x61004)]}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('artifact = "build"', "unknown key 'artifact'; did you mean 'artifacts'?"),
        ("patch = { tile = 3 }", "did you mean 'tiles'?"),
        ('severity = { "patch.overlapp" = "error" }', "did you mean 'patch.overlap'?"),
        ('waive = [{ rule = "partition.fatal" }]', "waive[0]: 'reason' is missing"),
        ("expect = [{ min = { ofload = 1 } }]", "unknown fact 'ofload'; did you mean 'offload'?"),
        ('expect = [{ path = "*" }]', "expects nothing"),
        ('tolerate = [{ changes = ["alloc.move"] }]', "did you mean 'alloc.moved'?"),
        (
            'tolerate = [{ changes = ["alloc.moved"], within = { words = "2 pct" } }]',
            "is not a budget",
        ),
        ('collective = { runtime = "rcll" }', "did you mean 'rccl'?"),
        ("patch = { executable = [9, 1] }", "above the start"),
        ('exclude = ["!"]', "not a valid .gitignore pattern"),
        ("golden = 2026-01-01", "is not of type string"),
        ("golden = ", "cannot be read as TOML"),
    ],
)
def test_a_wrong_setting_is_refused(ipuart, text, words):
    configure(text)
    ran = ipuart("check", write("a", SAMPLES["patch"]))
    assert (ran.status, "ipuart.toml" in ran.err, words in ran.err) == (2, True, True)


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
    assert ipuart("check", "build").out.count("should be at most 0") == reached


def test_a_pattern_matches_a_dump_with_or_without_its_hash(ipuart):
    builds.write_tile(write("build/x", "").parent, alloc.tile(3, 10))
    configure('expect = [{ path = "tile-3.json", min = { requests = 11 } }]')
    assert "requests is 10, and should be at least 11" in ipuart("check", "build").out


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ("min = { headroom_bytes = 0 }", "headroom_bytes should be at least 0, but is unknown"),
        ("min = { verdict = 0 }", "is no number"),
        ('path = "*.log", min = { offload = 0 }', "the path '*.log' matches no artifact"),
        ("min = { offload = 0 }", "'offload' applies to none of the artifacts"),
        ('not_on_cpu = ["Conv"]', "'not_on_cpu' applies to none of the artifacts"),
    ],
)
def test_an_expectation_that_checks_nothing_fails(ipuart, entry, words):
    write("build/table", SAMPLES["table"])
    configure(f"expect = [{{ {entry} }}]")
    ran = ipuart("check", "build")
    assert (ran.status, words in ran.out) == (1, True)


def test_entries_need_not_match_in_a_part_of_the_build_or_a_single_file(ipuart):
    write("build/part/table", SAMPLES["table"])
    configure(
        'artifacts = "build"\nexpect = [{ path = "*.log", min_offload = 1 }]\n'
        'waive = [{ rule = "patch.tile", reason = "old" }]'
    )
    assert [
        ipuart("check", path).status for path in ("build/part", "build/part/table", "build")
    ] == [0, 0, 1]
    assert "the waiver of patch.tile for '*' matches nothing" in ipuart("check", "build").out
    assert "waiver" not in ipuart("check", "build/part").out

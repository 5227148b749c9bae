from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from generators import alloc
from generators.patch import call
from pytest_ipuart import assert_patches_in_bounds, load

from ..support import artifact, configure, errors, findings, refusal, write


def rules(*calls):
    return sorted({finding.rule for finding in findings({"calls": list(calls)})})


@pytest.mark.parametrize(
    ("rule", "inside", "outside"),
    [
        ("bounds", [call(address=0x4C000)], [call(address=0x4BFFC)]),
        ("bounds", [call(address=0x7FFF8, words=2)], [call(address=0x7FFF8, words=3)]),
        ("alignment", [call(address=0x61004)], [call(address=0x61002)]),
        ("tile", [call(tile=1471)], [call(tile=1472)]),
        ("tile", [call(tile=0)], [call(tile=-1)]),
        ("duplicate", [call(), call(tile=1)], [call(), call(phase=9)]),
        ("overlap", [call(words=2), call(address=0x61008)], [call(words=3), call(address=0x61008)]),
    ],
)
def test_rule_at_its_limit(rule, inside, outside):
    assert rules(*inside) == []
    assert rules(*outside) == [f"patch.{rule}"]


@given(
    st.lists(
        st.builds(
            call, st.integers(0, 1), st.sampled_from(range(0x61000, 0x61020, 4)), st.integers(1, 5)
        ),
        max_size=5,
    )
)
def test_the_sweep_agrees_with_comparing_pairs(calls):
    gaps = [
        (b["address"] - a["address"], a["words"])
        for a, b in permutations(calls, 2)
        if a["tile"] == b["tile"]
    ]
    naive = {
        "patch.duplicate": any(gap == 0 for gap, _ in gaps),
        "patch.overlap": any(0 < gap < 4 * n for gap, n in gaps),
    }
    assert rules(*calls) == [rule for rule, is_broken in naive.items() if is_broken]


@pytest.mark.parametrize(("address", "is_in_memory"), [(0xE7FFC, True), (0xE8000, False)])
def test_a_call_outside_the_code_is_told_if_it_is_outside_the_tile_too(address, is_in_memory):
    (finding,) = findings({"calls": [call(address=address)]})
    assert ("tile memory" not in finding.message) == is_in_memory


def test_the_geometry_is_a_setting():
    configure("patch = { tiles = 2, executable = [0, 64], alignment = 8 }")
    assert rules(call(tile=1, address=56, words=2)) == []
    assert rules(call(tile=2, address=60, words=2)) == [
        "patch.alignment",
        "patch.bounds",
        "patch.tile",
    ]


def test_facts():
    table = {"calls": [call(words=3), call(tile=4, words=2, phase=9), call(4, 0x62000, 2)]}
    assert artifact(table).facts == {
        "calls": 3, "words": 7, "tiles": 2, "phases": 2, "max_words": 3,
        "busiest_tile": 4, "busiest_tile_words": 4,
    }  # fmt: skip


def test_a_call_patches_at_least_one_word():
    finding = refusal({"calls": [call(), call(words=0)]})
    assert (finding.rule, finding.where) == ("input.schema", "calls[1].words")


@pytest.mark.parametrize(
    ("dump", "tile", "start", "broken"),
    [
        ("build/dump", 3, 0x61003, ["patch.data"]),
        ("build/dump", 3, 0x61004, []),
        ("build/dump", 2, 0x61000, []),
        ("build/other/dump", 3, 0x61000, []),
        ("build/excluded", 3, 0x61000, []),
    ],
)
def test_data_over_code(dump, tile, start, broken):
    configure('exclude = ["excluded"]')
    write(dump, alloc.problem([], [[start, 0x70000]], tile))
    assert errors(load(write("build/calls", {"calls": [call(tile=3)]}))) == broken


def test_a_dump_that_changes_is_read_again():
    table = load(write("calls", {"calls": [call()]}))
    write("dump", alloc.problem([], [[0, 8]]))
    assert_patches_in_bounds(table)
    write("dump", alloc.problem([], [[0, 0x70000]]))
    with pytest.raises(AssertionError, match=r"patch\.data.*which dump"):
        assert_patches_in_bounds(table)


@pytest.mark.parametrize(
    ("dumped", "named"), [([], None), ([3, 4, 5, 9], None), ([4], "3, 5, 9"), ([0, 9], "3-5")]
)
def test_tiles_with_no_dump_among_others_are_named(dumped, named):
    for tile in dumped:
        write(f"build/tile-{tile}.json", alloc.problem([], [[0, 8]], tile))
    table = load(write("build/calls", {"calls": [call(tile=tile) for tile in (3, 4, 5, 9)]}))
    found = [(f.rule, f.severity, f.message.rpartition(": ")[2]) for f in findings(table)]
    assert found == ([("patch.unchecked", "warning", named)] if named else [])


def test_a_tile_that_the_chip_lacks_needs_no_dump():
    write("build/tile-3.json", alloc.problem([], [[0, 8]], 3))
    table = load(write("build/calls", {"calls": [call(tile=3), call(tile=1472)]}))
    assert [finding.rule for finding in findings(table)] == ["patch.tile"]

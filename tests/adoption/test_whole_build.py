"""Counts and totals."""

from pathlib import Path

import pytest

from generators import alloc, builds

from ..samples import SAMPLES
from ..support import configure, says, write


def tile(number, size=100):
    dump = alloc.placed([alloc.request(1, 0, 1, size)], [0x80000], tile=number)
    return builds.write_tile(Path("build"), dump)


def expect(entry):
    configure(f'artifacts = "build"\nexpect = [{{ path = "tile-*.json", {entry} }}]')


def test_a_missing_tile_fails_by_its_number(ipuart):
    expect("count = 8")
    paths = list(map(tile, range(8)))
    assert ipuart("check").status == 0
    paths[5].unlink()
    ran = ipuart("check")
    assert (ran.status, "missing: tile-N.json for N = 5\n" in ran.out) == (1, True)


def test_a_second_dump_of_a_tile_does_not_stand_in_for_another(ipuart):
    tile(0), tile(0, 200), tile(1)
    for count, status in ((1, 1), (2, 0), (3, 1)):
        expect(f"count = {count}")
        assert ipuart("check").status == status


def test_a_count_of_zero_forbids_a_file(ipuart):
    write("build/calls.json", SAMPLES["patch"])
    expect("count = 0")
    assert ipuart("check").status == 0
    tile(0)
    assert ipuart("check").status == 1


@pytest.mark.parametrize(
    ("key", "bound", "status"),
    [("max_total", 500, 0), ("max_total", 499, 1), ("min_total", 400, 0), ("min_total", 401, 1)],
)
def test_a_total_takes_the_worst_dump_of_each_tile(ipuart, key, bound, status):
    tile(0, 100), tile(0, 200), tile(1, 300)
    expect(f"{key} = {{ peak_bytes = {bound} }}")
    ran = ipuart("check")
    assert (ran.status, says(ran.out, "total ... peak_bytes is")) == (status, bool(status))


def test_a_total_that_cannot_be_known_fails(ipuart):
    write("build/a.100.csv", SAMPLES["table"])
    write("build/b.csv", SAMPLES["table"])
    configure('artifacts = "build"\nexpect = [{ min_total = { headroom_bytes = 0 } }]')
    ran = ipuart("check")
    assert (ran.status, says(ran.out, "no number ... b.csv")) == (1, True)


def test_a_total_that_no_artifact_has_fails(ipuart):
    tile(0)
    expect("max_total = { cpu_ops = 1 }")
    ran = ipuart("check")
    assert (ran.status, "'cpu_ops' applies to none" in ran.out) == (1, True)


def test_no_waiver_lets_a_miscount_pass(ipuart):
    tile(0)
    configure(
        'artifacts = "build"\nexpect = [{ count = 2 }]\n'
        'waive = [{ rule = "expect.failed", reason = "one model is over its budget" }]'
    )
    assert ipuart("check").status == 1


def test_a_part_of_the_build_is_not_held_to_them_and_says_so(ipuart):
    expect("count = 8")
    ran = ipuart("check", tile(0))
    assert (ran.status, "`count`" in ran.out) == (0, True)


@pytest.mark.parametrize("workers", [[], ["-n2"]])
@pytest.mark.parametrize(
    ("entry", "failed"),
    [
        ("count = 3, max_total = { peak_bytes = 300 }", 0),
        ("count = 4", 1),
        ("max_total = { peak_bytes = 299 }", 1),
    ],
)
def test_pytest_judges_them_in_one_item(pytester, workers, entry, failed):
    tile(0), tile(1), tile(2)
    expect(entry)
    result = pytester.runpytest("--snapshot-update", *workers)
    result.assert_outcomes(passed=7 - failed, failed=failed)

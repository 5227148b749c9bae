"""Errors that came and went, proofs, and how findings are kept short."""

import pytest

from generators import alloc, partition
from generators.alloc import request

from ..samples import OFF_THE_CHIP, SAMPLES
from ..support import configure, form, is_no_drift, says, write
from .samples import buffer, schedule, table

RACY = schedule(is_racy=True)
TOLERANT = 'tolerate = [{ changes = ["collective.waits"] }]'


def rules(ran, key):
    return sorted({(error["name"], error["rule"]) for error in ran.json[key]})


def overlaps(number, spare=8):
    pairs = [(f"{side}{n}", n, n + 1, 8, 0) for n in range(number) for side in "ab"]
    return table(*pairs, ("spare", 0, 99, spare, 1000))


@pytest.mark.parametrize("old", [schedule(), form(schedule())], ids=["build", "golden"])
def test_a_new_error_comes_first_and_fails_whatever_is_tolerated(compare, old):
    configure(TOLERANT)
    sides = {"a.xml": old}, {"a.xml": RACY}
    ran = compare(*sides)
    assert (ran.status, "proved" in ran.out) == (1, False)
    assert ran.out.startswith("new error collective.race: new/a.xml:")
    data = compare(*sides, "--format", "json")
    assert (data.status, data.json["drift"]) == (1, False)
    assert rules(data, "new_errors") == [("a.xml", "collective.race")]
    markdown = compare(*sides, "--format", "markdown").out.splitlines()
    assert ("new error" in markdown[0], "collective.race" in markdown[2]) == (True, True)


def test_a_new_error_needs_no_drift(compare):
    idle = '<step s="9" type="nop" srcbuf="i" srcoff="0" dstbuf="o" dstoff="0" cnt="0" '
    idle += 'depid="-1" deps="-1" hasdep="0"/>'
    too_long = schedule().replace("</tb>", idle * 300 + "</tb>", 1)
    ran = compare({"a": schedule()}, {"a": too_long}, "--format", "json")
    assert (ran.status, ran.json["artifacts"]) == (1, [])
    assert rules(ran, "new_errors") == [("a", "collective.structure")]


def test_a_fixed_error_is_told(compare):
    ran = compare({"a": RACY}, {"a": schedule()})
    assert ran.out.startswith("fixed error collective.race: old/a:")
    assert "now proved: a" in ran.out


@pytest.mark.parametrize(
    "new", [{"a": RACY.replace('dstoff="1"', 'dstoff="77"')}, {"a": RACY[:400]}, {}]
)
def test_an_error_that_was_not_looked_for_is_not_fixed(compare, new):
    ran = compare({"a": RACY}, new, "--format", "json")
    assert (ran.status, ran.json["fixed_errors"]) == (1, [])


def test_an_error_on_both_sides_is_not_new_and_one_more_is(compare):
    same = compare({"t": overlaps(1)}, {"t": overlaps(1, spare=16)})
    assert says(same.out.splitlines()[0], "as before ... t ... alloc.overlap")
    more = compare({"t": overlaps(1)}, {"t": overlaps(3)}, "--format", "json").json
    assert (len(more["new_errors"]), more["fixed_errors"]) == (2, [])


def test_a_dumps_error_is_known_under_other_ids_and_steps_and_another_is_not(compare):
    def dump(clash, root=1, shift=0):
        firsts = [shift + first for first in (1, 1, 10, 10)]
        requests = [request(root + n, at, at + 5, 64 + 8 * n) for n, at in enumerate(firsts)]
        starts = [0x80000, 0x81000, 0x82000, 0x83000]
        starts[2 * clash + 1] = starts[2 * clash] + 8
        return alloc.placed(requests, starts)

    shifted = compare({"t": dump(0)}, {"t": dump(0, root=70, shift=2)}, "--format", "json").json
    assert (shifted["new_errors"], shifted["fixed_errors"]) == ([], [])
    other = compare({"t": dump(0)}, {"t": dump(1)}, "--format", "json")
    assert rules(other, "new_errors") == rules(other, "fixed_errors") == [("t", "alloc.overlap")]


def test_an_unchanged_artifact_with_errors_fails_against_a_golden_and_not_another_build(compare):
    renamed = overlaps(1).replace("a0", "other")
    ran = compare({"t": overlaps(1)}, {"t": renamed})
    assert (ran.status, says(ran.out.splitlines()[0], "errors ... as before ... t")) == (0, True)
    ran = compare({"t": form(overlaps(1))}, {"t": renamed}, "--format", "json")
    assert (ran.status, rules(ran, "new_errors")) == (1, [("t", "alloc.overlap")])


def test_an_error_that_a_neighbour_brought_is_new(ipuart):
    write("build/calls.json", SAMPLES["patch"])
    write("build/tile.json", SAMPLES["dump"])
    ipuart("accept", "build")
    write("build/tile.json", SAMPLES["dump"].replace("507904", "393216", 1))
    ran = ipuart("diff", "golden", "build", "--format", "json")
    assert [name for name, _ in rules(ran, "new_errors")] == ["calls.json"]


def test_two_files_are_judged_under_one_name(ipuart):
    configure('waive = [{ path = "new.csv", rule = "alloc.overlap", reason = "known" }]')
    ran = ipuart("diff", write("old.csv", overlaps(1)), write("new.csv", overlaps(1)))
    assert is_no_drift(ran, 1)


def test_still_proved_is_said_only_of_what_is(compare):
    def opening(old, new):
        return compare({"a": old}, {"a": new}).out.splitlines()[0]

    assert opening(schedule(), schedule(scratch=9)) == "still proved: a"
    assert opening(schedule(), form(schedule(scratch=9))) == "a:"
    custom = [each.replace('"allreduce"', '"custom"') for each in (schedule(), schedule(scratch=9))]
    assert opening(*(each.replace('o_chunks="0"', 'o_chunks="3"') for each in custom)).startswith(
        "not proved"
    )
    configure('severity = { "collective.race" = "warning", "collective.unproved" = "warning" }')
    assert opening(schedule(), RACY).startswith("not proved")


def test_pytest_says_the_same_and_a_golden_item_alone_fails_on_a_new_error(pytester, ipuart):
    configure(TOLERANT)
    write("build/a.xml", schedule())
    write("build/b.xml", schedule())
    ipuart("accept", "build")
    write("build/a.xml", RACY)
    write("build/b.xml", schedule(scratch=9))
    for options, outcomes in (([], (2, 2)), (["-k", "golden"], (0, 2))):
        result = pytester.runpytest("--ipu-artifacts=build", *options)
        result.assert_outcomes(*outcomes[:1], failed=outcomes[1], deselected=len(options))
        result.stdout.fnmatch_lines(
            ["*- ipuart -*", "new error collective.race: build/a.xml:*", "still proved: b.xml"]
        )


def test_each_files_first_error_is_among_the_first_ten_annotations(ipuart):
    for number in range(9):
        write(f"build/t{number}.csv", overlaps(12))
    write("build/z.json", OFF_THE_CHIP)
    lines = ipuart("check", "build", "--format", "github").out.splitlines()
    assert len({line.partition(",")[0] for line in lines[:10]}) == 10
    assert sum(line.startswith("::error") for line in lines) > 100


def test_a_rare_rule_is_annotated_before_one_that_many_files_break(ipuart):
    for number in range(12):
        write(f"build/t{number}.csv", overlaps(1))
    write("build/z.json", OFF_THE_CHIP)
    assert ipuart("check", "build", "--format", "github").out.startswith(
        "::error file=build/z.json"
    )


def test_waived_findings_take_one_line_unless_verbose(pytester, ipuart):
    configure('waive = [{ rule = "alloc.overlap", reason = "ticket 12" }]')
    for number in range(12):
        write(f"build/t{number}.csv", overlaps(2))
    told = "24 findings ... alloc.overlap ... 12 files ... ticket 12 ... -v"
    summary = pytester.runpytest("--ipu-artifacts=build", "-k", "check").outlines
    for lines in (ipuart("check", "build").out.splitlines(), summary):
        (line,) = [line for line in lines if "overlap" in line]
        assert says(line, told)
    assert ipuart("check", "build", "-v").out.count("(waived: ticket 12)") == 24


def test_an_explanation_is_given_once_unless_verbose(ipuart):
    for name in "abc":
        write(f"build/{name}.log", partition.render(partition.swallowed_fatal()))
    brief, full = (ipuart("check", "build", *options).out for options in ([], ["-v"]))
    assert [out.count("error partition.fatal") for out in (brief, full)] == [3, 3]
    assert 3 * brief.count("next: ") == full.count("next: ") > 0
    assert ("as explained above" in brief, "as explained above" in full) == (True, False)


def test_a_problem_that_many_share_is_told_once(compare):
    cache_hit = partition.render(partition.load())
    out = compare(dict.fromkeys("abc", SAMPLES["log"]), dict.fromkeys("abc", cache_hit)).out
    assert out.count("cache hit") == 1
    assert says(out.splitlines()[0], "3 artifacts (a, b, c) ... cache hit")


def test_a_file_that_breaks_is_told_once(compare):
    ran = compare({"a.csv": buffer()}, {"a.csv": buffer() + "y,0"}, "--format", "json")
    assert (len(ran.json["new_errors"]), ran.json["groups"]) == (1, [])


@pytest.mark.parametrize("sides", [("golden", "build"), ("build", "golden")])
@pytest.mark.parametrize("content", ["version https://git-lfs.github.com/spec/v1\n", "not ours"])
def test_a_broken_golden_is_a_change_and_has_no_errors_that_come_or_go(ipuart, sides, content):
    write("build/a.csv", SAMPLES["table"])
    write("golden/a.csv.golden", content)
    ran = ipuart("diff", *sides, "--format=json")
    assert (ran.status, ran.json["new_errors"], ran.json["fixed_errors"]) == (1, [], [])
    assert [group["change"] for group in ran.json["groups"]] == ["input.unreadable"]

"""The name and the effect of each change, and the place that it is blamed on."""

import pytest

from generators.hlo import (
    Call,
    Loop,
    all_gather,
    all_reduce,
    all_to_all,
    broadcast,
    module,
    permute,
    reduce_scatter,
    sharded_step,
)
from pytest_ipuart import diff, loads

from ...support import configure, git, golden_of, says, write
from .modules import EVENS_AND_ODDS, HALVES, drift

SUM, GATHER = all_reduce("f32[64]"), all_gather("f32[8]", "f32[64]")
BACKWARDS = "{{7,6,5,4,3,2,1,0}}"


def told(old, new):
    return sorted(
        (each.change.removeprefix("collective."), each.effect) for each in drift(old, new).changes
    )


# Each case has the old steps, the new steps, the change, its effect, and the effect of undoing it.
CHANGES = {
    "a maximum": ([SUM], [SUM._replace(reducer="maximum")], "reducer", "suspect", "suspect"),
    "other groups": (
        [all_gather("f32[16]", "f32[64]", HALVES)],
        [all_gather("f32[16]", "f32[64]", EVENS_AND_ODDS)],
        "groups",
        "suspect",
        "suspect",
    ),
    "another order of a gather": (
        [GATHER],
        [all_gather("f32[8]", "f32[64]", BACKWARDS)],
        "groups",
        "suspect",
        "suspect",
    ),
    "other pairs": (
        [permute("f32[8]", "{{0,1}}")],
        [permute("f32[8]", "{{1,0}}")],
        "groups",
        "suspect",
        "suspect",
    ),
    "into a scan": ([SUM], [Loop(4, [SUM])], "runs", "worse", "better"),
    "larger": ([SUM], [all_reduce("f32[65]")], "resized", "worse", "better"),
    "a wider type": ([all_reduce("bf16[64]")], [SUM], "type", "worse", "better"),
    "a type of one width": ([SUM], [all_reduce("s32[64]")], "type", "neutral", "neutral"),
    "the same bytes retyped": ([SUM], [all_reduce("bf16[128]")], "type", "neutral", "neutral"),
    "a kind that sends more": (
        [reduce_scatter("f32[64]", "f32[8]")],
        [SUM],
        "kind",
        "worse",
        "better",
    ),
    "a kind that sends as much": ([GATHER], [all_to_all("f32[64]")], "kind", "neutral", "neutral"),
    "split up": (
        [all_reduce("f32[64]", "f32[8]")],
        [SUM, all_reduce("f32[8]")],
        "combined",
        "worse",
        "better",
    ),
}


@pytest.mark.parametrize(
    ("old", "new", "change", "effect", "undone"), CHANGES.values(), ids=CHANGES
)
def test_a_change_and_its_undoing(old, new, change, effect, undone):
    assert told(old, new) == [(change, effect)]
    assert told(new, old) == [(change, undone)]


def test_added_and_removed():
    assert told([SUM], [SUM, GATHER]) == [("added", "worse")]
    assert told([SUM, GATHER], [SUM]) == [("removed", "better")]
    assert told([], [broadcast("f32[8]", "[8,1]<=[8]")]) == [("added", "neutral")]


def test_the_last_reduction_over_some_groups_is_missed():
    over_halves = all_reduce("f32[8]", groups=HALVES)
    assert ("unreduced", "suspect") in told([SUM, over_halves], [SUM])
    assert told([SUM, all_reduce("f32[8]")], [SUM]) == [("removed", "better")]


def test_a_sum_that_becomes_a_gather_is_unreduced():
    assert ("unreduced", "suspect") in told([SUM], [GATHER])


def test_an_effect_goes_by_the_changes_own_rows():
    new = [all_reduce("f32[8]"), Loop(9, [GATHER])]
    assert told([SUM], new) == [("added", "worse"), ("resized", "better")]


def test_only_surplus_runs_of_equal_number_are_paired():
    larger = all_gather("f32[16]", "f32[128]")
    assert told([Loop(3, [GATHER])], [GATHER, Loop(2, [larger])]) == [("resized", "worse")]
    assert told([Loop(3, [GATHER])], [Loop(2, [larger])]) == [
        ("added", "worse"),
        ("removed", "better"),
    ]


def test_rows_that_differ_in_two_fields_are_not_paired():
    assert told([GATHER], [all_to_all("f32[8]")]) == [("added", "worse"), ("removed", "better")]


@pytest.mark.parametrize("trips", [1, 4])
def test_moving_into_a_loop_of_unknown_length_is_never_better(trips):
    ((change, effect),) = told([Loop(trips, [SUM])], [Loop(None, [SUM])])
    assert change == "runs"
    assert effect != "better"


def test_other_devices_alone_are_drift():
    found = diff(loads(module()), loads(module(partitions=4)))
    assert (found.facts["devices"], bool(found.changes)) == ((8, 4), True)


SAME = {
    "another order": ([SUM, GATHER], [GATHER, SUM]),
    "an unrolled loop": ([Loop(3, [SUM])], [SUM, Call([SUM]), Loop(1, [SUM])]),
    "other dimensions": ([SUM], [all_reduce("f32[8,8]{0,1:T(8,128)}")]),
    "another order of a sum": ([SUM], [all_reduce("f32[64]", groups=BACKWARDS)]),
    "another place": ([SUM.at("f/psum", ("a.py", 1))], [SUM.at("g/add", ("b.py", 2))]),
}


@pytest.mark.parametrize(("old", "new"), SAME.values(), ids=SAME)
def test_noise_is_no_drift(old, new):
    assert not drift(old, new)


def test_drift_leads_with_the_bytes_sent_and_then_the_largest_change():
    small = permute("f32[2]").at("f/ppermute", ("train.py", 7))
    large = all_gather("f32[16,256]", "f32[128,256]").at("f/mul", ("train.py", 25))
    text = str(drift([], [small, Loop(4, [large])]))
    assert says(text, "+458,752 ... all-gather ... f32[128,256] ... 8 devices ... 4 runs")
    assert text.index("sent_bytes") < text.index("train.py:25") < text.index("train.py:7")


LIBRARY = "/env/lib/python3.12/site-packages/flax/linear.py"


@pytest.mark.parametrize(
    "stack",
    [
        [("main.py", 3), ("train.py", 25)],
        [("main.py", 3), ("train.py", 25), (LIBRARY, 90), (LIBRARY, 91)],
        [("main.py", 3), (LIBRARY, 90), ("train.py", 25), (LIBRARY, 91)],
    ],
)
def test_the_place_is_the_innermost_frame_outside_site_packages(stack):
    text = str(drift([], [GATHER.at("f/mul", *stack)]))
    assert says(text, "f/mul ... train.py:25")
    assert ("main.py" in text, "linear.py" in text) == (False, False)


def test_the_place_may_stand_in_the_metadata():
    metadata = 'metadata={op_name="f/mul" source_file="train.py" source_line=25}'
    step = GATHER._replace(attributes=f"{GATHER.attributes}, {metadata}")
    assert says(str(drift([], [step])), "f/mul ... train.py:25")


def test_a_golden_holds_no_path_and_no_line():
    golden = golden_of(module(SUM.at("f/psum", ("/home/me/train.py", 4321))))
    assert golden == golden_of(module(SUM.at("f/psum", ("other.py", 1))))
    assert b"f/psum" in golden


@pytest.mark.parametrize("position", range(3))
def test_the_new_one_among_like_collectives_is_blamed(ipuart, position):
    def gathers(*names, first_line):
        return module(
            *(GATHER.at(name, ("train.py", n)) for n, name in enumerate(names, first_line))
        )

    names = ["f/first", "f/second"]
    write("old.golden", golden_of(gathers(*names, first_line=10)))
    names.insert(position, "f/new")
    write("new.hlo", gathers(*names, first_line=20))
    out = ipuart("diff", "old.golden", "new.hlo").out
    assert says(out, f"f/new ... train.py:{20 + position}")
    assert out.count("train.py") == 1


@pytest.mark.parametrize(
    ("trips", "budget", "status"), [(4, "+2%", 0), (4, "+1%", 1), (None, "+50%", 1)]
)
def test_a_tolerance_holds_only_on_a_known_sum(ipuart, trips, budget, status):
    configure(f'[[tolerate]]\nchanges = ["collective.resized"]\nwithin.sent_bytes = "{budget}"')
    write("old/step.hlo", module(Loop(trips, [SUM])))
    write("new/step.hlo", module(Loop(trips, [all_reduce("f32[65]")])))
    assert ipuart("diff", "old", "new").status == status


@pytest.mark.parametrize("style", ["text", "markdown"])
def test_a_module_is_never_called_proved(ipuart, style):
    write("old/step.hlo", sharded_step())
    write("new/step.hlo", sharded_step(wrong_constraint=True))
    ran = ipuart("diff", "old", "new", "--format", style)
    assert (ran.status, "train.py:25" in ran.out) == (1, True)
    assert "proved" not in ran.out + ipuart("check", "new", "-v").out
    assert not ipuart("diff", "old", "new", "--format", "json").json["artifacts"][0].get("proved")


def test_a_row_that_sends_nothing_hides_no_loss():
    steps = [SUM, permute("f32[8]", "{{0,0}}")]
    assert told([Loop(2, steps)], [Loop(4, steps)]) == [("runs", "worse")]


def test_a_sum_in_two_stages_is_not_unreduced():
    halves, across = all_reduce("f32[64]", groups=HALVES), "{{0,4},{1,5},{2,6},{3,7}}"
    whole, part = [halves, all_reduce("f32[64]", groups=across)], [halves, halves]
    assert "suspect" not in dict(told([SUM], whole)).values()
    assert "suspect" not in dict(told(whole, [SUM])).values()
    assert "suspect" in dict(told([SUM], part)).values()


JOINED = all_reduce("f32[192]")


@pytest.mark.parametrize(
    ("new", "suspects"),
    [
        ([all_reduce("f32[128]"), SUM._replace(reducer="maximum")], ["reducer"]),
        ([all_reduce("f32[128]"), all_reduce("f32[64]", groups=HALVES)], ["groups"]),
        ([all_reduce("f32[8]", reducer="maximum")], ["reducer"]),
        ([JOINED, SUM._replace(reducer="maximum")], []),
        ([all_reduce("f32[128]"), all_reduce("f32[32]", groups=HALVES)], []),
    ],
)
def test_a_part_of_a_joined_sum_that_is_reduced_otherwise_is_suspect(new, suspects):
    assert [change for change, effect in told([JOINED], new) if effect == "suspect"] == suspects


def test_gathering_all_layers_at_once_is_worse_though_the_bytes_are_the_same():
    at_once = all_gather("f32[32]", "f32[256]").at("jit(f)/constraint", ("train.py", 7))
    assert told([Loop(4, [GATHER])], [at_once]) == [("combined", "better"), ("resized", "worse")]
    assert "train.py:7" in str(drift([Loop(4, [GATHER])], [at_once]))
    assert told([at_once], [Loop(4, [GATHER])]) == [("combined", "worse")]


def test_sizes_that_trade_bytes_are_not_combined():
    old, new = ([all_reduce(f"f32[{n}]") for n in sizes] for sizes in ((10, 40), (20, 30)))
    assert dict(told(old, new)).keys() == {"added", "removed"}


def test_the_log_does_not_call_an_unknown_count_better(ipuart):
    git("init")
    for trips in (100, None, 50, 25):
        write("build/step.hlo", module(Loop(trips, [SUM])))
        ipuart("accept", "build")
        git("add", "golden")
        git("commit", "-m", str(trips))
    moves = [line for line in ipuart("log", "sent_bytes").out.split("\n") if "step.hlo:" in line]
    assert sum("better" in line or "worse" in line for line in moves) == 1


@pytest.mark.parametrize(
    ("op_name", "new", "change"),
    [
        ("jit(f)/dot_general", [GATHER], "removed"),
        ("jit(f)/dot_general", [all_gather("f32[16]", "f32[64]", HALVES)], "unreduced"),
        ("jit(f)/dot_general", [], "unreduced"),
        ("jit(f)/shard_map/psum", [GATHER], "unreduced"),
    ],
)
def test_the_partitioner_may_gather_in_place_of_its_own_sum(op_name, new, change):
    assert change in dict(told([SUM.at(op_name)], new))


def test_one_more_loop_of_unknown_length_is_drift():
    found = drift([Loop(None, [SUM, GATHER])], [Loop(None, [SUM]), Loop(None, [GATHER])])
    assert (found.facts, bool(found.changes)) == ({"unknown_loops": (1, 2)}, True)


def test_new_sizes_do_not_hide_that_a_collective_was_split():
    old = [all_reduce("f32[8]", "s32[8]")]
    assert dict(told(old, [all_reduce("f32[9]", "s32[9]")])).keys() == {"resized"}
    assert ("combined", "worse") in told(old, [all_reduce("f32[9]"), all_reduce("s32[9]")])

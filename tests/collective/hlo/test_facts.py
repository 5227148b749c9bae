"""Sizes, runs and groups, each against a figure that was worked out from the format's rules."""

import pytest

from generators.hlo import (
    RING,
    Call,
    Loop,
    all_gather,
    all_reduce,
    all_to_all,
    broadcast,
    module,
    permute,
    reduce_scatter,
)
from pytest_ipuart import loads

from ...support import findings
from .modules import EVENS_AND_ODDS, HALVES, drift, facts, recv, send, written

SUM = all_reduce("f32[8]")
PAIRS = f"channel_id=1, source_target_pairs={RING}"
ALONE, TO_ITSELF = "[8,1]<=[8]", "{{0,0},{1,1}}"


@pytest.mark.parametrize(
    ("shape", "size"),
    [
        ("f32[]", 4),
        ("f32[0,8]{1,0}", 0),
        ("pred[3]{0}", 3),
        ("f8e4m3fn[3]", 3),
        ("c64[3]", 24),
        ("s4[6]{0}", 6),
        ("s4[6]{0:E(4)}", 3),
        ("pred[2]{0:T(256)E(32)}", 8),
        ("bf16[3,5]{1,0:T(8,128)(2,1)S(1)}", 30),
        ("token[]", 0),
    ],
)
def test_the_size_of_an_array(shape, size):
    assert facts(all_reduce(shape))["all_reduce_bytes"] == size


RAGGED = ("f32[8]", "f32[64]", *["s64[8]"] * 4)
SLICED = ("f32[8]", "f32[64]", "(s32[])", "(s32[])")
# Each case has the steps, the stem of its facts, the sum of its arrays, and the bytes sent.
SENT = {
    "all-reduce": ([SUM], "all_reduce", 32, 56),
    "each array is rounded down": ([all_reduce("s8[3]", "s8[3]")], "all_reduce", 6, 10),
    "the largest group counts": (
        [all_reduce("f32[8]", groups="{{0,1,2},{3,4,5,6,7}}")],
        "all_reduce",
        32,
        51,
    ),
    "groups of one": ([all_reduce("f32[8]", groups=ALONE)], "all_reduce", 32, 0),
    "all-gather": ([all_gather("f32[2]", "f32[8]", HALVES)], "all_gather", 32, 24),
    "reduce-scatter": ([reduce_scatter("f32[8]", "f32[1]")], "reduce_scatter", 32, 28),
    "all-to-all": ([all_to_all("f32[8]")], "all_to_all", 32, 28),
    "all-to-all of many": (
        [written("all-to-all", "channel_id=1", *["s8[1]"] * 8)],
        "all_to_all",
        8,
        7,
    ),
    "ragged": (
        [written("ragged-all-to-all", "channel_id=1", *RAGGED, result="f32[64]")],
        "ragged_all_to_all",
        32,
        28,
    ),
    "permute": ([permute("f32[8]")], "collective_permute", 32, 32),
    "permute to itself": ([permute("f32[8]", TO_ITSELF)], "collective_permute", 32, 0),
    "permute of slices": (
        [written("collective-permute", PAIRS + ", slice_sizes={{2}}", *SLICED, result="f32[64]")],
        "collective_permute",
        32,
        32,
    ),
    "broadcast": ([broadcast("f32[8]")], "collective_broadcast", 32, 32),
    "broadcast to itself": ([broadcast("f32[8]", ALONE)], "collective_broadcast", 32, 0),
    "broadcast from a dynamic root": (
        [
            written(
                "collective-broadcast",
                "channel_id=1, has_dynamic_root=true",
                "f32[8]",
                "s32[1]",
                result="f32[8]",
            )
        ],
        "collective_broadcast",
        32,
        32,
    ),
    "send": ([*send(), *recv()], "send", 32, 32),
    "send to itself": ([*send(pairs=TO_ITSELF), *recv(pairs=TO_ITSELF)], "send", 32, 0),
    "send with no pairs": ([*send(pairs=None), *recv(pairs=None)], "send", 32, 32),
}


@pytest.mark.parametrize(("steps", "stem", "size", "sent"), SENT.values(), ids=SENT)
def test_what_each_kind_sends(steps, stem, size, sent):
    found = facts(*steps)
    assert (found["collectives"], found[f"{stem}_count"]) == (1, 1)
    assert (found[f"{stem}_bytes"], found["sent_bytes"]) == (size, sent)
    assert findings(module(*steps)) == []


def test_transfers_to_the_host_are_neither_counted_nor_judged():
    steps = send(pairs=None, more=", is_host_transfer=true")
    assert (facts(*steps), findings(module(*steps))) == (facts(), [])


def test_the_largest_is_one_array_and_not_one_instruction():
    found = facts(Loop(9, [all_reduce("f32[16]", "f32[32]"), all_gather("f32[1]", "f32[8]")]))
    assert (found["largest_bytes"], found["largest_all_gather_bytes"]) == (128, 32)


@pytest.mark.parametrize(
    ("step", "runs", "unknown_loops"),
    [
        (Loop(4, [SUM]), 4, 0),
        (Loop(4, [], [SUM]), 5, 0),
        (Loop(0, [], [SUM]), 1, 0),
        (Loop(3, [Call([Loop(5, [SUM]), SUM])]), 18, 0),
        (Loop(None, [SUM], [SUM]), 2, 1),
        (Loop(None, [Call([Loop(5, [SUM])])]), 5, 1),
        (Loop(5, [Loop(None, [Loop(None, [SUM])])]), 5, 2),
    ],
)
def test_runs(step, runs, unknown_loops):
    found = facts(step)
    assert (found["collectives"], found["unknown_loops"]) == (runs, unknown_loops)


@pytest.mark.parametrize(
    "step", [Loop(0, [SUM]), Loop(0, [Loop(None, [SUM])]), Loop(None, [Loop(0, [SUM])])]
)
def test_what_never_runs_adds_nothing(step):
    assert (facts(step), findings(module(step))) == (facts(), [])


@pytest.mark.parametrize(
    ("spelling", "groups"),
    [
        ("[2,4]<=[8]", HALVES),
        ("[4,2]<=[2,4]T(1,0)", "{{0,4},{1,5},{2,6},{3,7}}"),
        ("[2,4]<=[2,2,2]T(2,0,1)", EVENS_AND_ODDS),
        ("mesh['x'=2,'y'=4] {'y'}", HALVES),
        ("mesh['x'=2,'y'=4] {'y','x'}", "{{0,4,1,5,2,6,3,7}}"),
        ("mesh['x'=8] {'x':(2)4}", HALVES),
        ("mesh['x'=8] {'x':(1)4}", EVENS_AND_ODDS),
        ("mesh['x'=2,'y'=4] {'x','y':(2)2}", "{{0,1,4,5},{2,3,6,7}}"),
        ("mesh['x'=2,'y'=4], device_ids=([4,2]T(1,0)) {'y'}", EVENS_AND_ODDS),
        ("mesh['x'=2,'y'=4], device_ids=(3,7,0,4,1,2,6,5) {'y'}", "{{1,2,6,5},{3,7,0,4}}"),
    ],
)
def test_a_spelling_means_its_groups(spelling, groups):
    short, long = all_to_all("f32[8]", spelling), all_to_all("f32[8]", groups)
    assert findings(module(short)) == []
    assert not drift([short], [long])


@pytest.mark.parametrize(
    ("attributes", "devices"),
    [
        ("", "{{0,4},{1,5},{2,6},{3,7}}"),
        ("replica_groups={{0},{1}}", ALONE),
        ("channel_id=1, replica_groups={{0},{1}}", HALVES),
        ("channel_id=1, replica_groups={}", "[1,8]<=[8]"),
    ],
)
def test_a_mode_means_its_devices(attributes, devices):
    steps = written("all-reduce", attributes), all_reduce("f32[8]", groups=devices)
    one, other = (loads(module(step, replicas=2, partitions=4)) for step in steps)
    assert one == other


@pytest.mark.parametrize("partitions", [1, 8])
def test_ids_beyond_a_header_of_one_are_devices(partitions):
    step = written("all-reduce", f"replica_groups={HALVES}")
    assert findings(module(step, partitions=partitions)) == []
    assert loads(module(step, partitions=partitions)) == loads(
        module(all_reduce("f32[8]", groups=HALVES))
    )

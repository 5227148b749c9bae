"""Each clause of each rule, with a module that breaks it and one that is just inside."""

import pytest

from generators.hlo import (
    Call,
    Loop,
    all_gather,
    all_reduce,
    all_to_all,
    broadcast,
    module,
    over,
    permute,
    reduce_scatter,
)

from ...support import errors, findings, warnings_of
from .modules import ASYNC_TARGET, HALVES, recv, send, written

SUM = all_reduce("f32[8]")
UNEVEN, SHORT_OF_ONE = "{{0,1},{2,3,4,5,6,7}}", "{{0,1,2,3,4,5,6}}"


def summed(groups):
    return [all_reduce("f32[8]", groups=groups)]


def permuted(pairs):
    return [permute("f32[8]", pairs)]


def sliced(pairs):
    attributes = f"channel_id=1, source_target_pairs={pairs}, slice_sizes={{{{2}},{{2}}}}"
    return [
        written(
            "collective-permute", attributes, *["f32[8]"] * 2, *["(s32[])"] * 2, result="f32[8]"
        )
    ]


def exchanged(pairs):
    return [*send(pairs=pairs), *recv(pairs=pairs)]


def assert_only_one_breaks(rule, broken, inside):
    assert errors(module(*broken)) == [rule]
    assert findings(module(*inside)) == []


STRUCTURE = {
    "an id out of range": (summed("{{0,1,2,3},{4,5,6,7,8}}"), summed(HALVES)),
    "a negative id": (summed("{{-1,0,1,2,3},{4,5,6,7}}"), summed(HALVES)),
    "a partition out of range": (
        [broadcast("f32[8]", "{{0,8}}")],
        [broadcast("f32[8]", "{{0,7}}")],
    ),
    "a source out of range": (permuted("{{8,0}}"), permuted("{{7,0}}")),
    "a target out of range": (exchanged("{{0,8}}"), exchanged("{{0,7}}")),
    "an id in two groups": (summed("{{0,1,2,3},{3,4,5,6,7}}"), summed(HALVES)),
    "an id twice in one group": (summed("{{0,1,2,3,3},{4,5,6,7}}"), summed(HALVES)),
    "an empty group": (summed("{{0,1,2,3},{},{4,5,6,7}}"), summed("{{0,1,2},{3},{4,5,6,7}}")),
    "an id in no group": (summed(SHORT_OF_ONE), [broadcast("f32[8]", SHORT_OF_ONE)]),
    "an uneven all-gather": ([all_gather("f32[1]", "f32[6]", UNEVEN)], summed(UNEVEN)),
    "an uneven reduce-scatter": ([reduce_scatter("f32[6]", "f32[1]", UNEVEN)], summed(UNEVEN)),
    "an uneven all-to-all": ([all_to_all("f32[6]", UNEVEN)], [broadcast("f32[6]", UNEVEN)]),
    "a source twice": (permuted("{{0,1},{0,2}}"), sliced("{{0,1},{0,2}}")),
    "a target twice": (permuted("{{1,0},{2,0}}"), sliced("{{1,0},{2,0}}")),
    "a send's target twice": (exchanged("{{1,0},{2,0}}"), exchanged("{{1,0},{0,1}}")),
    "an iota of other ids": (summed("[2,4]<=[4]"), summed("[2,4]<=[8]")),
    "an iota of too few ids": (summed("[2,2]<=[4]"), summed("[4,2]<=[8]")),
    "an iota with no rows": (summed("[0,8]<=[8]"), summed("[1,8]<=[8]")),
    "an axis transposed twice": (summed("[2,4]<=[2,4]T(1,1)"), summed("[2,4]<=[2,4]T(0,1)")),
    "no such axis to transpose": (summed("[2,4]<=[2,4]T(2,0)"), summed("[2,4]<=[2,4]T(1,0)")),
    "a mesh of too many ids": (
        summed("mesh['x'=3,'y'=4] {'y'}"),
        summed("mesh['x'=2,'y'=4] {'y'}"),
    ),
    "a mesh without the axis": (summed("mesh['x'=8] {'y'}"), summed("mesh['x'=8,'y'=1] {'y'}")),
    "an axis named twice": (summed("mesh['x'=8] {'x','x'}"), summed("mesh['x'=8] {'x'}")),
    "a part that does not divide": (
        summed("mesh['x'=8] {'x':(1)3}"),
        summed("mesh['x'=8] {'x':(1)2}"),
    ),
    "a part beyond its axis": (summed("mesh['x'=8] {'x':(4)4}"), summed("mesh['x'=8] {'x':(4)2}")),
    "a part of no size": (summed("mesh['x'=8] {'x':(0)2}"), summed("mesh['x'=8] {'x':(1)2}")),
    "parts that overlap": (
        summed("mesh['x'=8] {'x':(1)4,'x':(2)2}"),
        summed("mesh['x'=8] {'x':(1)4,'x':(4)2}"),
    ),
    "too few ids for a mesh": (
        summed("mesh['x'=8], device_ids=(0,1,2,3,4,5,6) {'x'}"),
        summed("mesh['x'=8], device_ids=(0,1,2,3,4,5,6,7) {'x'}"),
    ),
    "too small an iota for a mesh": (
        summed("mesh['x'=8], device_ids=([2,2]T(1,0)) {'x'}"),
        summed("mesh['x'=8], device_ids=([2,4]T(1,0)) {'x'}"),
    ),
    "global ids with no channel": (
        [written("all-reduce", f"replica_groups={HALVES}, use_global_device_ids=true")],
        [written("all-reduce", f"replica_groups={HALVES}, use_global_device_ids=false")],
    ),
    "global ids with empty groups": (
        summed("{}"),
        [written("all-reduce", "channel_id=1, replica_groups={}")],
    ),
    "global ids with no groups": (
        [written("all-reduce", "channel_id=1, use_global_device_ids=true")],
        [written("all-reduce", "channel_id=1")],
    ),
}


@pytest.mark.parametrize(("broken", "inside"), STRUCTURE.values(), ids=STRUCTURE)
def test_structure(broken, inside):
    assert_only_one_breaks("collective.structure", broken, inside)


def test_an_id_is_in_range_by_its_mode():
    step = written("all-reduce", "replica_groups={{0,1,2,3}}")
    assert errors(module(step, replicas=2, partitions=4)) == ["collective.structure"]
    assert errors(module(step, replicas=4, partitions=2)) == []


def gathered(part, whole, along=0):
    attributes = f"{over(HALVES)}, dimensions={{{along}}}"
    return [written("all-gather", attributes, part, result=whole)]


def among_four(*shapes, opcode="all-to-all", more="", result=None):
    return [written(opcode, f"channel_id=1, replica_groups={HALVES}{more}", *shapes, result=result)]


def ragged(offsets, result):
    shapes = ["f32[8]", "f32[64]", *["s64[4]"] * offsets]
    return among_four(*shapes, opcode="ragged-all-to-all", result=result)


SHAPE = {
    "a gather of too much": (gathered("f32[2,3]", "f32[9,3]"), gathered("f32[2,3]", "f32[8,3]")),
    "a gather along another dimension": (
        gathered("f32[2,3]", "f32[2,12]"),
        gathered("f32[2,3]", "f32[2,12]", along=1),
    ),
    "a gather that differs elsewhere": (
        gathered("f32[2,3]", "f32[8,4]"),
        gathered("f32[2,4]", "f32[8,4]"),
    ),
    "a gather of another rank": (gathered("f32[2]", "f32[8,1]"), gathered("f32[2,1]", "f32[8,1]")),
    "a gather along no dimension": (gathered("f32[2]", "f32[8]", 1), gathered("f32[2]", "f32[8]")),
    "a scatter of too little": (
        [reduce_scatter("f32[16]", "f32[1]")],
        [reduce_scatter("f32[16]", "f32[2]")],
    ),
    "a scatter that grows": (
        [reduce_scatter("f32[1]", "f32[8]")],
        [reduce_scatter("f32[8]", "f32[1]")],
    ),
    "too few operands": (among_four(*["f32[4]"] * 3), among_four(*["f32[4]"] * 4)),
    "too many operands": (among_four(*["f32[4]"] * 5), among_four(*["f32[4]"] * 4)),
    "a dimension that does not divide": (
        among_four("f32[6,4]", more=", dimensions={0}"),
        among_four("f32[6,4]", more=", dimensions={1}"),
    ),
    "one operand and no dimension": (among_four("f32[4]"), [all_to_all("f32[4]", HALVES)]),
    "five ragged operands": (ragged(3, "f32[64]"), ragged(4, "f32[64]")),
    "seven ragged operands": (ragged(5, "f32[64]"), ragged(4, "f32[64]")),
    "a ragged result like the input": (ragged(4, "f32[8]"), ragged(4, "f32[64]")),
    "a second result that differs": (
        [all_reduce("f32[2]", "f32[3]")._replace(result="(f32[2], f32[2])")],
        [all_reduce("f32[2]", "f32[3]")],
    ),
    "a result that is missing": (
        [all_reduce("f32[2]", "f32[2]")._replace(result="(f32[2])")],
        [all_reduce("f32[2]", "f32[2]")],
    ),
    **{
        f"a result of {step.opcode} that differs": (
            [step._replace(result="f32[2,8]{1,0}")],
            [step._replace(result="f32[8,2]{0,1}")],
        )
        for step in (make("f32[8,2]{1,0}") for make in (all_reduce, all_to_all, permute, broadcast))
    },
}


@pytest.mark.parametrize(("broken", "inside"), SHAPE.values(), ids=SHAPE)
def test_shape(broken, inside):
    assert_only_one_breaks("collective.shape", broken, inside)


def test_a_shape_is_not_judged_by_unsound_groups():
    step = all_gather("f32[1]", "f32[5]", "{{0,1,2,3},{4,5,6,6}}")
    assert errors(module(step)) == ["collective.structure"]


PENDING = "(f32[8], f32[8])"
START = [
    "%x = f32[8] constant({...})",
    f"%start = {PENDING} collective-permute-start(%x), channel_id=1, "
    "source_target_pairs={{0,1}}",
]


def done(operand="%start", kind="collective-permute", name="done"):
    return f"%{name} = f32[8] {kind}-done({operand})"


UNMATCHED = {
    "a start with no done": (START, [*START, done()]),
    "a start with two dones": ([*START, done(), done(name="again")], [*START, done()]),
    "a start that only a sum takes": (
        [*START, f"%taker = {PENDING} add(%start, %start)"],
        [*START, f"%taker = {PENDING} copy(%start)"],
    ),
    "a start that only a string names": (
        [*START, '%taker = () tuple(), metadata={op_name="tuple(%start)"}'],
        [*START, f"%taker = ({PENDING}) tuple(%start)"],
    ),
    "a start whose name begins a carried one": (
        [*START, "%start.1 = () tuple()", "%taker = (()) tuple(%start.1)"],
        [*START, "%start.1 = () tuple()", f"%taker = ((), {PENDING}) tuple(%start.1, %start)"],
    ),
    "a done of another kind": (
        [*START, done(), done(kind="all-gather", name="other")],
        [*START, done()],
    ),
    "a done of no start": ([START[0], done("%x")], [f"%x = {PENDING} parameter(0)", done("%x")]),
    "a send with no done": ([*send()[:-1], *recv()], [*send(), *recv()]),
    "a recv with no done": ([*send(), *recv()[:-1]], [*send(), *recv()]),
    "a send with two dones": (
        [*send(), "%again = token[] send-done(%send), channel_id=1", *recv()],
        [*send(), *send(name="again"), *recv()],
    ),
    "a send with no recv": (send(), [*send(), Call(recv())]),
    "a recv with no send": (recv(), [Loop(2, send()), *recv()]),
    "other pairs": (
        [*send(pairs="{{0,1},{2,3}}"), *recv(pairs="{{0,1},{3,2}}")],
        [*send(pairs="{{0,1},{2,3}}"), *recv(pairs="{{2,3}}"), *recv(pairs='"{{0,1}}"', name="b")],
    ),
    "another type": ([*send(), *recv("s32[8]")], [*send("s32[8]"), *recv("s32[8]")]),
    "another size": ([*send(), *recv("f32[9]")], [*send(), *recv("f32[2,4]")]),
}


@pytest.mark.parametrize(("broken", "inside"), UNMATCHED.values(), ids=UNMATCHED)
def test_unmatched(broken, inside):
    assert_only_one_breaks("collective.unmatched", broken, inside)


CALLEE = f"%callee {{\n  ROOT %p = {PENDING} parameter(0)\n}}"


@pytest.mark.parametrize(
    "carrier",
    [
        "tuple(%start)",
        "get-tuple-element(%start), index=0",
        "while(%start), condition=%callee, body=%callee",
        "call(%start), to_apply=%callee",
        "conditional(%x, %start), branch_computations={%callee}",
        "opt-barrier(%start)",
        "copy(%start)",
        "domain(%start)",
        'custom-call(%start), custom_call_target="f"',
    ],
)
def test_a_carrier_takes_a_start_and_gives_it_to_a_done(carrier):
    steps = [*START, f"%carried = {PENDING} {carrier}"]
    assert findings(module(*steps, computations=CALLEE)) == []
    assert findings(module(*steps, done("%carried"), computations=CALLEE)) == []


def test_an_element_that_is_written_with_a_number_sign_is_carried():
    assert findings(module(*START, "%taker = f32[8] negate(%start#1)")) == []
    assert (
        findings(
            module(
                f"%state = ({PENDING}) fusion(), calls=%callee",
                done("%state#0"),
                computations=CALLEE,
            )
        )
        == []
    )


def test_a_start_that_is_the_root_is_carried():
    starter = f"%starter {{\n  {START[0]}\n  ROOT {START[1]}\n}}"
    call = f"%call = {PENDING} call(), to_apply=%starter"
    assert findings(module(call, done("%call"), computations=starter)) == []


@pytest.mark.parametrize("stem", ["async", "fusion"])
def test_a_wrapper_of_a_collective_needs_its_done(stem):
    wrapped = (
        "%wrapped {\n  %p = f32[8] parameter(0)\n"
        "  ROOT %spread = f32[8] collective-broadcast(%p), channel_id=1\n}"
    )
    start = [START[0], f"%start = ((f32[8]), f32[8]) {stem}-start(%x), calls=%wrapped"]
    assert errors(module(*start, computations=wrapped)) == ["collective.unmatched"]
    assert findings(module(*start, done(kind=stem), computations=wrapped)) == []


UNCOUNTED = {
    "in the body": ([Loop(None, [SUM])], [Loop(1, [SUM])]),
    "in the condition": ([Loop(None, [], [SUM])], [Loop(None, []), SUM]),
    "deep inside": ([Loop(None, [Call([Loop(2, [SUM])])])], [Loop(2, [Loop(None, []), SUM])]),
    "behind a TPU's target": ([ASYNC_TARGET, SUM], [ASYNC_TARGET.replace("Start", "Done"), SUM]),
}


@pytest.mark.parametrize(("doubtful", "inside"), UNCOUNTED.values(), ids=UNCOUNTED)
def test_uncounted(doubtful, inside):
    assert (errors(module(*doubtful)), warnings_of(module(*doubtful))) == (
        [],
        ["collective.uncounted"],
    )
    assert findings(module(*inside)) == []


@pytest.mark.parametrize(
    "broken",
    [summed(SHORT_OF_ONE), gathered("f32[2]", "f32[9]"), START],
    ids=["structure", "shape", "unmatched"],
)
def test_an_error_has_the_line_of_its_instruction(broken):
    text = module('%long = () custom-call(), backend_config={\n"a":1\n}', *broken)
    (finding,) = findings(text)
    assert "channel_id=1" in text.splitlines()[finding.line - 1]

"""What TFLite Micro needs in order to load a model."""

import pytest

from generators import tflite
from generators.tflite import Operator, Subgraph, Tensor, model

from ..support import artifact, configure, errors, findings, form, of_the_plan


def chain(*tensors, extra=(), others=(), results=()):
    """Each of the tensors is made from the one before."""
    last = len(tensors) - 1
    operators = [Operator("SOFTMAX", [number], [number + 1]) for number in range(last)]
    return model(Subgraph([*tensors, *extra], operators, [0], [last, *results]), *others)


IN, OUT = Tensor("in", 0), Tensor("out", 64)
LARGE = Tensor("large", shape=(1000,))
IDLE = Subgraph([Tensor("idle", 2048)], [Operator("ADD", [0, 0], [0])], [0], [0])


def with_state(*states):
    operators = [Operator("MUL", [0, *range(2, 2 + len(states))], [1])]
    tensors = [IN, OUT, *(state._replace(is_variable=True) for state in states)]
    return model(Subgraph(tensors, operators, [0], [1]))


@pytest.mark.parametrize(
    ("content", "arena_bytes", "needed", "named"),
    [
        (chain(IN, OUT, extra=[Tensor("spare", 4096)]), 4160, 4160, "spare"),
        (chain(IN, OUT, extra=[LARGE]), 128, 1008, "large"),
        (chain(IN, OUT, others=[IDLE]), 2112, 2112, "idle"),
        (chain(IN, LARGE, OUT), 128, 128 + 1008, "large"),
        (chain(IN, LARGE, LARGE, OUT), 128, 128 + 2 * 1008, "large"),
        (chain(IN, LARGE, OUT, LARGE, OUT), 128, 128 + 1008, "large"),  # they share their bytes
        (chain(IN, LARGE, Tensor("far", 1072)), 1136, 1136, "far"),  # it fits in the gap
        (chain(IN, LARGE, Tensor("far", 1056)), 1120, 1120 + 1008, "large"),
        (with_state(LARGE, LARGE._replace(data=b"\1")), 128, 128 + 2 * 1008, "variables"),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else None,
)
def test_all_that_the_runtime_reserves_counts_toward_the_capacity(
    content, arena_bytes, needed, named
):
    unlimited = form(content)
    configure(f"alloc = {{ capacity = {needed} }}")
    facts = artifact(content).facts
    assert (findings(content), facts["headroom_bytes"]) == ([], 0)
    assert (facts["arena_bytes"], form(content)) == (arena_bytes, unlimited)
    configure(f"alloc = {{ capacity = {needed - 1} }}")
    (finding,) = findings(content)
    assert (finding.rule, finding.severity) == ("alloc.range", "error")
    assert (named in finding.message, f"{needed:,}" in finding.message) == (True, True)


@pytest.mark.parametrize(("offset", "broken"), [(0, []), (5, []), (-1, []), (-2, ["alloc.range"])])
def test_an_unused_tensor_overlaps_nothing(offset, broken):
    assert errors(chain(IN, OUT, extra=[Tensor("spare", offset)])) == broken


def test_a_constant_takes_no_room_whatever_its_offset():
    configure("alloc = { capacity = 128 }")
    assert findings(chain(IN, OUT, extra=[Tensor("weights", 4096, data=b"\1")])) == []


@pytest.mark.parametrize("type", ["string", "variant", "int2", "uint4", "unknown"])
def test_a_type_with_no_size_is_refused_wherever_it_stands(type):
    tensor = Tensor("odd", type=type)
    for content in (
        chain(IN, tensor._replace(offset=64)),
        chain(IN, tensor),
        chain(IN, OUT, extra=[tensor._replace(data=b"\1"), tensor._replace(shape=(0,))]),
        chain(IN, OUT, others=[Subgraph([tensor], [], [], [])]),
    ):
        assert [finding.rule for finding in findings(content)] == ["alloc.refused"]


@pytest.mark.parametrize("type", ["int4", "float8"])
def test_a_narrow_type_that_the_runtime_takes(type):
    assert findings(chain(IN, OUT._replace(type=type))) == []


@pytest.mark.parametrize(("shape", "broken"), [((0,), []), ((), ["alloc.refused"])])
def test_an_intermediate_tensor_must_be_empty(shape, broken):
    operators = [Operator("MUL", [0], [1], intermediates=(2,))]
    graph = Subgraph([IN, OUT, Tensor("between", shape=shape)], operators, [0], [1])
    assert errors(model(graph)) == broken


@pytest.mark.parametrize(
    ("offset", "entry", "broken"),
    [(-1, 16384, ["alloc.missing"]), (-1, -1, []), (32768, 16384, []), (32768, -1, [])],
)
def test_a_subgraphs_variable_goes_by_the_entry_of_subgraph_0(offset, entry, broken):
    main, then, otherwise = tflite.branching(skip=8192)
    main.tensors[2] = main.tensors[2]._replace(offset=entry)
    then.tensors.append(Tensor("state", offset, is_variable=True))
    then.operators[0].inputs[1] = 2
    assert errors(model(main, then, otherwise)) == broken


@pytest.mark.parametrize(("last_reader", "broken"), [(0, ["alloc.overlap"]), (1, [])])
def test_the_runtime_plans_over_a_variable_after_its_last_reader(last_reader, broken):
    tensors = [Tensor("state", 0, is_variable=True), Tensor("in", 64), Tensor("mid", 128)]
    operators = [Operator("MUL", [1], [2]), Operator("MUL", [2], [3])]
    operators[last_reader].inputs.append(0)
    assert errors(model(Subgraph([*tensors, Tensor("out")], operators, [1], [3]))) == broken


@pytest.mark.parametrize(
    ("first_state", "found"),
    [(0, ["alloc.overlap"]), (1024, ["alloc.undecided"]), (-1, [])],
    ids=["in the lowest gap", "in a higher gap", "left to the runtime"],
)
def test_a_kernels_work_buffer_can_take_a_variables_bytes(first_state, found):
    graph = tflite.filters()
    offsets = {"sound": 256, "filtered_0": 288, "filtered_1": 256, "state_1": 128}
    offsets["state_0"] = first_state
    tensors = [each._replace(offset=offsets.get(each.name, -1)) for each in graph.tensors]
    content = model(graph._replace(tensors=tensors))
    assert [(each.rule, each.where) for each in findings(content)] == [
        (r, "state_0") for r in found
    ]


@pytest.mark.parametrize(("scratch", "found"), [(256, []), (255, ["alloc.undecided"])])
def test_a_later_run_of_the_npu_keeps_its_scratch_and_a_variable_in_it(scratch, found):
    tensors = [IN, OUT, Tensor("state", 192, is_variable=True), Tensor("scratch", 0, (scratch,))]
    operators = [
        Operator("MUL", [0, 2], [1]),
        Operator("CONV_2D", [1], [4]),
        Operator("ethos-u", [-1, -1, 3, 3, 4], []),
    ]
    graph = Subgraph([*tensors, Tensor("last", 0)], operators, [0], [])
    assert [each.rule for each in of_the_plan(model(graph))] == found


@pytest.mark.parametrize(
    ("name", "inputs", "work_bytes"),
    [
        ("SVDF", [0, 2], 2 * 32 * 4 + 64 * 4),
        ("UNIDIRECTIONAL_SEQUENCE_LSTM", [0, *[-1] * 18, 2], 4 * 32 * 32),
    ],
)
def test_known_work_buffers_count_toward_the_capacity(name, inputs, work_bytes):
    tensors = [IN._replace(shape=(2, 32)), OUT, Tensor("other", shape=(32, 32), data=b"\1")]
    configure("alloc = { capacity = 8192 }")
    content = model(Subgraph(tensors, [Operator(name, inputs, [1])], [0], [1]))
    assert artifact(content).facts["headroom_bytes"] == 8192 - 128 - work_bytes

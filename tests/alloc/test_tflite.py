"""Reading and judging the plans in .tflite models."""

import gzip
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from generators import tflite
from generators.tflite import Operator, Subgraph, Tensor, model
from pytest_ipuart import ArtifactError, check, diff, load, loads
from pytest_ipuart._core import limits

from ..support import (
    artifact,
    configure,
    errors,
    findings,
    form,
    of_the_plan,
    refusal,
    says,
    warnings_of,
    write,
)

COMPILED = tflite.compiled()
BRANCHING = model(*tflite.branching(skip=8192))


def single(name, output, source=None, results=(1,)):
    tensors = [source or Tensor("in", 0), output]
    return model(Subgraph(tensors, [Operator(name, [0, -1], [1])], [0], list(results)))


def plan_errors(content):
    return sorted({each.rule for each in of_the_plan(content) if each.severity == "error"})


def lives(content):
    return {each.name: (each.first, each.last) for each in artifact(content).requests}


@pytest.mark.parametrize(
    ("name", "output", "broken"),
    [
        ("SOFTMAX", Tensor("out", 64), []),
        ("SOFTMAX", Tensor("out", 48), ["alloc.overlap"]),
        ("SOFTMAX", Tensor("out", 0), ["alloc.overlap"]),
        ("ADD", Tensor("out", 0), []),
        ("RESHAPE", Tensor("out", 0, (4, 4), "float32"), []),
        ("ADD", Tensor("out", 16), ["alloc.overlap"]),
        ("ADD", Tensor("out", 0, (65,)), ["alloc.overlap"]),
        ("ethos-u", Tensor("out", 16, (65,)), []),
        ("SOFTMAX", Tensor("out", 0, data=b"state", is_variable=True), ["alloc.overlap"]),
        ("SOFTMAX", Tensor("out", 64, data=b"state", is_variable=True), []),
        ("SOFTMAX", Tensor("out", 80), []),
        ("SOFTMAX", Tensor("out", 72), ["alloc.alignment"]),
        ("SOFTMAX", Tensor("out", -1), []),
        ("SOFTMAX", Tensor("out", -64), ["alloc.range"]),
        ("SOFTMAX", Tensor("out", 3, (4, 0)), []),
        ("SOFTMAX", Tensor("out", 3, data=b"weights"), []),
    ],
)
def test_rules_at_their_limits(name, output, broken):
    assert plan_errors(single(name, output)) == broken


@pytest.mark.parametrize("name", ["ADD", "ethos-u"])
def test_no_operator_may_write_over_a_variable_or_a_result(name):
    output = Tensor("out", 0)
    state = Tensor("state", 0, is_variable=True)
    assert plan_errors(single(name, output, state)) == ["alloc.overlap"]
    assert plan_errors(single(name, output, results=(0, 1))) == ["alloc.overlap"]


def test_an_input_that_is_read_again_later_cannot_be_worked_on_in_place():
    tensors = [Tensor("in", 0), Tensor("sum", 0), Tensor("out", 64)]
    for second_input, broken in ((1, []), (0, ["alloc.overlap"])):
        operators = [Operator("ADD", [0, 0], [1]), Operator("MUL", [1, second_input], [2])]
        assert errors(model(Subgraph(tensors, operators, [0], [2]))) == broken


@pytest.mark.parametrize(
    ("again", "broken"),
    [
        (Tensor("state", 0), []),
        (Tensor("other", 0), ["alloc.overlap"]),
        (Tensor("state", 16), ["alloc.overlap"]),
        (Tensor("state", 0, (32,)), ["alloc.overlap"]),
    ],
)
def test_a_variable_may_be_listed_again(again, broken):
    state, again = (each._replace(is_variable=True) for each in (Tensor("state", 0), again))
    content = single("ethos-u", again, state)
    assert (plan_errors(content), artifact(content).facts["requests"]) == (broken, 2)


def test_two_variables_of_one_name_are_two_where_the_cpu_keeps_them():
    tensors = [Tensor("in", 64), Tensor("", 0, is_variable=True), Tensor("out", 128)]
    operators = [Operator("MUL", [0, 1], [2]), Operator("MUL", [2, 3], [4])]
    graph = Subgraph([*tensors, tensors[1], Tensor("last", 192)], operators, [0], [4])
    assert errors(model(graph)) == ["alloc.overlap"]


@pytest.mark.parametrize(
    ("offset", "results", "found"),
    [
        (0, [1], [("alloc.undecided", "warning")]),
        (48, [1], [("alloc.undecided", "warning")]),
        (64, [1], []),
        (0, [0, 1], [("alloc.overlap", "error")]),
    ],
)
def test_only_its_kernel_knows_whether_a_custom_operator_works_in_place(offset, results, found):
    content = single("VENDOR_pad", Tensor("out", offset), results=results)
    assert [(each.rule, each.severity) for each in findings(content)] == found


@pytest.mark.parametrize(("results", "broken"), [([2], []), ([1, 2], ["alloc.overlap"])])
def test_a_reshape_does_not_read_its_shape(results, broken):
    tensors = [Tensor("in", 0), Tensor("shape", 80, (2,), "int32"), Tensor("out", 64)]
    operators = [Operator("SHAPE", [0], [1]), Operator("RESHAPE", [0, 1], [2])]
    assert errors(model(Subgraph(tensors, operators, [0], results))) == broken


@pytest.mark.parametrize(
    ("description", "operator", "warned"),
    [
        ("Vela Optimised", "SOFTMAX", ["partition.no_offload"]),
        ("Vela 4.1.0 Optimised", "SOFTMAX", ["partition.no_offload"]),
        ("Vela Optimised", "ethos-u", []),
        ("MLIR Converted.", "SOFTMAX", []),
    ],
)
def test_vela_put_nothing_on_the_npu(description, operator, warned):
    graph = Subgraph([Tensor("in", 0), Tensor("out", 64)], [Operator(operator, [0], [1])], [0], [1])
    content = model(graph, description=description)
    assert warnings_of(artifact(content, "a_vela.tflite")) == warned
    configure('severity = { "partition.no_offload" = "error" }')
    assert plan_errors(content) == warned


def test_lifetimes_around_a_branch():
    assert lives(BRANCHING) == {
        "x": (0, 2),
        "flag": (0, 2),
        "skip": (1, 8),
        "then_in": (3, 4),
        "then_out": (4, 4),
        "else_in": (5, 6),
        "else_out": (6, 6),
        "chosen": (7, 8),
        "y": (8, 8),
    }


@pytest.mark.parametrize(
    ("name", "called"), [("WHILE", (1, 1)), ("CALL_ONCE", (1,)), ("IF", (1, 1))]
)
def test_a_subgraph_has_steps_once_and_one_that_nothing_calls_has_none(name, called):
    def inner(name):
        return Subgraph([Tensor(name, 0)], [Operator("ADD", [0, 0], [0])], [0], [0])

    tensors = [Tensor("in", 0), Tensor("out", 64), Tensor("unused", 5)]
    main = Subgraph(tensors, [Operator(name, [0], [1], called)], [0], [1])
    content = model(main, inner("called"), inner("idle"))
    assert lives(content) == {"in": (0, 1), "called": (2, 3), "out": (4, 4)}
    assert (findings(content), artifact(content).facts["cpu_operators"]) == ([], 2)


def test_a_branch_that_writes_over_a_live_tensor_is_explained():
    assert findings(BRANCHING) == []
    first, second = findings(model(*tflite.branching(skip=0)))
    cause, victim, written = first.message.split("\n")[3:]
    assert says(cause, "skip ... outlast IF ... 2-7 ... then_in")
    assert says(victim, "skip ... tensor 1 ... subgraph 0 (main) ... MUL ... 1 ... ADD ... 8")
    assert says(written, "then_in ... tensor 0 ... subgraph 1 (then) ... MUL ... 4")
    assert "else_in" in second.message


def test_facts():
    assert dict(artifact(COMPILED).facts) == {
        "verdict": "placed",
        "arena_bytes": 4096,
        "fast_scratch_bytes": 0,
        "cpu_operators": 1,
        "npu_operators": 1,
        "requests": 3,
        "online_tensors": 0,
        "peak_bytes": 4096,
        "peak_step": 1,
        "accelerator": "ethos-u55-128",
        "npu_operations": 1,
        "dma_operations": 1,
        "read_bytes": 1024,
        "write_bytes": 64,
        "weight_bytes": 256,
        "dma_bytes": 256,
        "scratch_used_bytes": 2304,
        "fast_scratch_used_bytes": 0,
        "undecided_operators": 0,
        "capacity_bytes": None,
        "headroom_bytes": None,
    }


def test_arena_bytes_leaves_out_the_fast_scratch_and_online_tensors():
    tensors = [
        Tensor("scratch", 0, (100,)),
        Tensor("fast", 0, (9000,)),
        Tensor("in"),
        Tensor("out", 0),
    ]
    content = model(Subgraph(tensors, [Operator("ethos-u", [-1, -1, 0, 1, 2], [3])], [2], [3]))
    facts = artifact(content).facts
    wanted = {
        "arena_bytes": 112,
        "peak_bytes": 100,
        "fast_scratch_bytes": 9000,
        "online_tensors": 1,
    }
    assert (of_the_plan(content), {name: facts[name] for name in wanted}) == ([], wanted)


@pytest.mark.parametrize(("capacity", "found"), [(9008, []), (9007, ["alloc.range"])])
def test_the_runtime_reserves_the_fast_scratch_too(capacity, found):
    tensors = [Tensor("scratch", 0), Tensor("fast", 0, (9000,))]
    content = model(Subgraph(tensors, [Operator("ethos-u", [-1, -1, 0, 1], [])], [], []))
    configure(f"alloc = {{ capacity = {capacity} }}")
    assert [finding.rule for finding in of_the_plan(content)] == found


@pytest.mark.parametrize(("type", "size"), [("int4", 6), ("bool", 6), ("float32", 24)])
def test_sizes(type, size):
    assert artifact(single("MUL", Tensor("out", 64, (2, 3), type))).requests[1].size == size


@pytest.mark.parametrize("scratch", [4096, 4081])
def test_the_capacity_is_the_boards_arena(scratch):
    content = tflite.compiled(scratch)
    unlimited = form(content)
    configure("alloc = { capacity = 4096 }")
    assert (findings(content), artifact(content).facts["headroom_bytes"]) == ([], 0)
    assert form(content) == unlimited
    configure("alloc = { capacity = 4095 }")
    (finding,) = findings(content)
    assert (finding.rule, "--optimise Size" in finding.cure) == ("alloc.range", True)
    assert "(`alloc.capacity` is 4,095)" in finding.message
    assert "needs 4,096" in finding.message


def test_budgets_name_their_cause():
    configure("expect = [{ max = { cpu_operators = 1 }, min = { headroom_bytes = 1 } }]")
    unknown, on_the_cpu = findings(tflite.compiled(on_the_cpu=["SOFTMAX", "MUL", "MUL"]))
    assert "`alloc.capacity`" in unknown.message
    assert on_the_cpu.message.split("\n")[1:] == ["on the CPU:", "2 x MUL", "1 x SOFTMAX"]


@pytest.mark.parametrize(
    ("plan", "words"),
    [
        ([0, 1, 1, 0], "1 tensor ... 2"),
        ([0, 1, 3, 0, 64, 128], "3 tensors"),
        ([0, 1, 2, 5], "1 offset ... 2"),
        ([0, 1], "first offset"),
        ([7, 7, 2, 0, 64, 999], None),
    ],
)
def test_a_plan_that_does_not_fit_the_model(plan, words):
    graph = Subgraph([Tensor("in"), Tensor("out")], [Operator("MUL", [0], [1])], [0], [1])
    content = model(graph, plan=plan)
    found = [(each.rule, says(each.message, words)) for each in findings(content)]
    assert found == ([("alloc.missing", True)] if words else [])
    assert artifact(content).facts["arena_bytes"] == (None if words else 128)


def test_names_order_and_weights_mean_nothing():
    graph = tflite.convolutions(side=2)
    tensors = [each._replace(offset=64 * n) for n, each in enumerate(graph.tensors)]
    last = len(tensors) - 1

    def mirrored(numbers):
        return [last - number for number in numbers]

    other = Subgraph(
        [each._replace(name="", data=each.data[::-1]) for each in tensors[::-1]],
        [Operator(o.name, mirrored(o.inputs), mirrored(o.outputs)) for o in graph.operators],
        mirrored(graph.inputs),
        mirrored(graph.outputs),
    )
    assert form(model(other)) == form(model(graph._replace(tensors=tensors)))


def large(plan):
    return model(tflite.convolutions()._replace(name="main" * 2000), plan=plan)


def test_a_model_is_read_from_a_file_packed_or_not_and_under_any_name():
    content = large(plan=True)
    for name, data in (("a.tflite", content), ("a.bin", content), ("a.gz", gzip.compress(content))):
        assert load(write(name, data)) == loads(content)


def test_a_model_with_no_plan_is_skipped_whatever_its_size(ipuart, monkeypatch):
    write("build/a_vela.tflite", COMPILED)
    write("build/a_summary_Ethos_U55.csv", "experiment,network\ndefault,a\n")
    write("build/._a_vela.tflite", b"\0\5\x16\7" + bytes(50))
    source = write("build/a.tflite", large(plan=False))
    monkeypatch.setattr(limits, "FILE_BYTES", 5000)  # so that reading it whole would be told
    assert says(ipuart("check", "build").out, "1 alloc ... 3 other files")
    assert says(ipuart("check", source).out, "no offline ... Vela")
    configure('expect = [{ path = "a_*", max = { cpu_operators = 1 } }]')
    assert "warning" not in ipuart("check", "build").out


@pytest.mark.parametrize(
    "content",
    [large(plan=False), b"version https://git-lfs.github.com/spec/v1\noid sha256:0\n"],
    ids=["no plan", "a pointer"],
)
def test_a_model_with_velas_name_is_not_skipped_in_silence(ipuart, content):
    write("build/a_vela.tflite", COMPILED)
    write("build/b_vela.tflite", content)
    assert "b_vela.tflite: warning input.passed_over" in ipuart("check", "build").out


def test_every_cut_is_unreadable():
    for length in range(len(COMPILED)):
        with pytest.raises(ArtifactError, match=r"unreadable.*cut short"):
            loads(COMPILED[:length], name="model.tflite")


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (
            single("MUL", Tensor("out", 64), results=[2]),
            "subgraph 0 ... tensor 2 ... 2",
        ),
        (single("MUL", Tensor("out", 64, (-1, -8))), "int8[-1, -8] has no size"),
        (single("MUL", Tensor("out", 64, (2**16, 2**16))), "has no size"),
        (model(Subgraph([], [Operator("CALL_ONCE", [], [], (0,))], [], [])), "0 calls itself"),
        (single("MUL", Tensor("out", 64, (1,) * 65)), "at most 64 dimensions"),
        (model(Subgraph([], [Operator("IF", [], [], (0, 1))], [], [])), "names subgraph 1"),
        (model(), "no subgraph"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_contradictions_are_named(content, words):
    finding = refusal(content)
    assert (finding.rule, says(finding.message, words)) == ("input.unreadable", True)


def test_limits(monkeypatch):
    def nested(depth):
        calling = [Operator("CALL_ONCE", [], [], (n + 1,)) for n in range(depth)]
        return model(*(Subgraph([], calling[n : n + 1], [], []) for n in range(depth + 1)))

    assert findings(nested(limits.NESTING)) == []
    assert refusal(nested(limits.NESTING + 1)).rule == "input.limit"
    monkeypatch.setattr(limits, "MODEL_ENTRIES", 20)
    assert refusal(COMPILED).rule == "input.limit"


@given(
    st.sampled_from([COMPILED, BRANCHING]),
    st.lists(st.tuples(st.integers(8, len(COMPILED) - 1), st.integers(0, 255)), min_size=1),
)
def test_damaged_bytes_give_findings_and_no_traceback(content, damage):
    data = bytearray(content)
    for at, byte in damage[:3]:
        data[at] = byte
    try:
        damaged = loads(bytes(data))
    except ArtifactError:
        assert refusal(bytes(data)).rule == "input.unreadable"
    else:
        assert all(each.rule.startswith(("alloc.", "npu.")) for each in check(damaged))
        assert bool(diff(loads(content), damaged)) == (form(content) != form(damaged))


def test_fit_says_that_it_cannot_write_a_model(ipuart):
    ran = ipuart("fit", write("a_vela.tflite", COMPILED), "-o", "b.tflite")
    assert (ran.status, "cannot be written" in ran.err) == (2, True)


def test_a_folder_of_models_from_record_to_drift(pytester):
    write("build/a_vela.tflite", COMPILED)
    pytester.runpytest("--ipu-artifacts=build", "--snapshot-update").assert_outcomes(passed=2)
    assert Path("golden/a_vela.tflite.golden").is_file()
    write("build/a_vela.tflite", tflite.compiled(scratch=8192))
    result = pytester.runpytest("--ipu-artifacts=build")
    result.assert_outcomes(passed=1, failed=1)
    result.stdout.fnmatch_lines(["drift from *: alloc.memory, alloc.resized; arena_bytes +4,096*"])
    write("build/a_vela.tflite", large(plan=False))
    pytester.runpytest("--ipu-artifacts=build").assert_outcomes(failed=2)

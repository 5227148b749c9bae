"""What a file counts too few of, what a node may hide, and what counts as the CPU."""

from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from generators import partition as vitis
from generators import runtime as logs
from generators.runtime import CPU, CUDA, MADE, QNN, START, fused, log, placements, profile
from pytest_ipuart import loads, partition_from_session

from ..support import configure, form, warnings_of, write
from .sessions import complaint, stand_in, verdict
from .test_vaiml import CONSOLE, FAILURE, table

VITIS, OPENVINO, XNNPACK = (f"{n}ExecutionProvider" for n in ("VitisAI", "OpenVINO", "Xnnpack"))
BASIC = "Level1_RuleBasedTransformer"
DET, KERNELS = [("Det", "/det")], [("Conv", "/c"), ("Tanh", "/t")]
LISTS = [{"not_on_cpu": ["Conv"]}, {"only_on_cpu": ["Softmax"]}, {"allowed_reasons": ["not"]}]


def summary(counts):
    return [(None, f"[Vitis AI EP] No. of Operators : {counts}")]


@pytest.mark.parametrize("wanted", LISTS)
def test_a_list_holds_only_if_every_node_that_is_counted_is_named(wanted):
    weights = [vitis.unsupported("w", "const")]
    verdicts = [verdict(log(*vitis.classifier(weights, cpu=n)), **wanted) for n in (2, 3)]
    assert verdicts == ["holds", "unanswered"]


def test_a_report_that_names_too_few():
    def report(number):
        devices = [{"name": "NPU", "nodeNum": 9}, {"name": "CPU", "nodeNum": number}]
        return {"deviceStat": devices, "nodeStat": [{"opType": "Det", "device": "CPU"}]}

    assert [verdict(report(n), not_on_cpu=["Conv"]) for n in (1, 2)] == ["holds", "unanswered"]


@pytest.mark.parametrize(
    "content",
    [
        log(*vitis.header(), vitis.unsupported("d", "det"), *vitis.done()),
        log(*placements({VITIS: fused(VITIS), CPU: DET})),
        profile([(VITIS, "v", "v", 5), (CPU, "Det", "d", 5)]),
        profile([(CUDA, "Loop", "l", 5), (CPU, "Det", "d", 5)]),
        log(*table("Operators", VAIML=9)),
    ],
    ids=["compiler", "placements", "profile", "branches", "console"],
)
def test_a_count_that_may_be_too_low_meets_no_maximum(content):
    for wanted in ({"max_cpu_ops": 99}, {"min_offload": 0.1}, {"not_on_cpu": ["Conv"]}):
        assert verdict(content, **wanted) == "unanswered"
    configure("[[expect]]\nmax = { cpu_ops = 99 }")
    assert verdict(content) == "unanswered"


def test_a_record_does_not_show_what_vitis_ai_keeps_on_the_cpu():
    record = partition_from_session(stand_in([(VITIS, KERNELS)]))
    assert verdict(record, max_cpu_ops=9) == verdict(record, not_on_cpu=["Conv"]) == "unanswered"


def test_a_profile_with_branches_can_break_a_limit_and_meets_a_minimum_count():
    text = profile([(QNN, "q", "q", 5), (CPU, "If", "i", 5)])
    assert [verdict(text, max_subgraphs=n) for n in (0, 1)] == ["fails", "unanswered"]
    assert [verdict(text, max_cpu_ops=n) for n in (0, 1)] == ["fails", "unanswered"]
    configure("[[expect]]\nmin = { cpu_ops = 1, subgraphs = 1 }")
    assert verdict(text, provider="QNN") == "holds"


@pytest.mark.parametrize(("kind", "status"), [("Det", 0), ("If", 1)])
def test_a_total_is_unproved_if_one_of_its_terms_is(ipuart, kind, status):
    configure('[[expect]]\npath = "*.json"\nmax_total = { cpu_ops = 9 }')
    for name, on_cpu in (("a", "Det"), ("b", kind)):
        write(f"build/{name}.json", profile([(CUDA, "Conv", "c", 5), (CPU, on_cpu, "n", 5)]))
    ran = ipuart("check", "build")
    assert (ran.status, "in b.json" in ran.out) == (status, bool(status))


@pytest.mark.parametrize(
    "messages", [table("Operators", CPU=1, VAIML=9), [*CONSOLE, *vitis.summary(1, 9)]]
)
def test_vaimls_console_summary_is_exact_with_the_cpu(messages):
    assert verdict(log(*messages), min_offload=0.9, max_cpu_ops=1) == "holds"


def test_a_device_of_unknown_name_helps_to_meet_no_limit():
    text = log(*summary("NPU 9 WAIC 1"))
    assert verdict(text, min_offload=0.9, max_cpu_ops=1) == "holds"
    assert "unknown name" in complaint(text, min_offload=0.91)
    assert verdict(text, max_cpu_ops=0) == "fails"
    assert verdict(text, not_on_cpu=["Conv"]) == "unanswered"


def beside(*nodes, before=()):
    return log(START, *before, *placements({QNN: fused(QNN), CPU: list(nodes)}))


@pytest.mark.parametrize(
    ("optimiser", "host", "hidden"),
    [
        *((BASIC, "Conv", each) for each in ("Pad", "BatchNormalization", "Mul", "Add")),
        (BASIC, "Conv", "/stem/Pad_1"),
        (BASIC, "Conv", "bn1"),
        (BASIC, "QLinearConv", "Pad"),
        (BASIC, "MaxPool", "Pad"),
        (BASIC, "Clip", "Relu"),
        (BASIC, "Where", "Not"),
        (BASIC, "Div", "Mul"),
        ("MatMulNBitsFusion", "MatMulNBits", "Add"),
    ],
)
def test_a_node_that_kept_its_name_hides_another_if_its_optimiser_ran(optimiser, host, hidden):
    def text(*changes):
        return beside((host, "n"), before=[logs.optimiser(optimiser, each) for each in changes])

    assert verdict(text(), not_on_cpu=[hidden]) == "unanswered"
    assert verdict(text(True, False), not_on_cpu=[hidden]) == "unanswered"
    assert verdict(text(True), not_on_cpu=["Softmax"]) == "holds"
    if host != "QLinearConv":
        assert verdict(text(False), not_on_cpu=[hidden]) == "holds"
        assert verdict(text(True), not_on_cpu=["/head/Softmax", "Resiz*"]) == "holds"


@pytest.mark.parametrize("host", ["QLinearMul", "QLinearAveragePool", "QLinearConcat"])
def test_a_quantised_node_hides_the_clamp_after_it(host):
    verdicts = [verdict(beside((host, "n")), not_on_cpu=[each]) for each in ("Clip", "Conv")]
    assert verdicts == ["unanswered", "holds"]


def test_an_optimiser_counts_for_its_own_session():
    first, second = (
        beside((kind, "n"), before=[logs.optimiser(BASIC, kind == "Det")])
        for kind in ("Det", "Conv")
    )
    assert verdict(first + second, not_on_cpu=["Pad"]) == "holds"


@pytest.mark.parametrize(("level", "right"), [(0, "holds"), (1, "unanswered")])
def test_a_record_comes_after_the_basic_optimisations_only(level, right):
    session = stand_in([(QNN, KERNELS), (CPU, [("MatMulNBits", "m"), ("MaxPool", "p")])])
    session.get_session_options = lambda: SimpleNamespace(graph_optimization_level=level)
    assert verdict(partition_from_session(session), not_on_cpu=["Pad"]) == right
    assert verdict(partition_from_session(session), not_on_cpu=["Add"]) == "holds"


@pytest.mark.parametrize(
    "content",
    [
        beside(("Max", "")),
        beside(("Max", "_inlfunc_Block_top")),
        profile([(QNN, "q", "q", 5), (CPU, "Max", "Max_4", 5)]),
    ],
)
def test_a_part_of_a_function_hides_the_function(content):
    for hidden in ("Bernoulli", "Relu", "Block", "/net/block"):
        assert verdict(content, not_on_cpu=[hidden]) == "unanswered"
        assert verdict(beside(("Max", "Max_4")), not_on_cpu=[hidden]) == "holds"
    assert verdict(content, not_on_cpu=["Conv", "Softmax", "Gemm"]) == "holds"
    assert verdict(content, only_on_cpu=["Max"]) == "holds"


def test_a_node_with_no_name_that_is_part_of_no_operator():
    assert verdict(beside(("Det", "")), not_on_cpu=["Gelu"]) == "holds"
    assert verdict(beside(("Det", "")), not_on_cpu=["Block"]) == "unanswered"


def test_a_node_of_unknown_type_may_hide_anything():
    assert verdict(beside(("FusedFuture", "n")), not_on_cpu=["Conv"]) == "unanswered"
    assert verdict(beside(("FusedFuture", "n")), only_on_cpu=["FusedFuture"]) == "holds"
    assert verdict(beside(("GroupQueryAttention", "n")), not_on_cpu=["Conv"]) == "holds"


@pytest.mark.parametrize(
    "source",
    [
        lambda nodes: loads(log(*placements(nodes))),
        lambda nodes: loads(profile([(p, *node, 5) for p in nodes for node in nodes[p]])),
        lambda nodes: partition_from_session(stand_in(nodes.items())),
    ],
)
def test_a_provider_that_runs_on_the_cpu_is_no_accelerator(source):
    mixed = source({CUDA: DET, XNNPACK: KERNELS, CPU: [("Abs", "a")]})
    assert [mixed.facts[fact] for fact in ("cpu_ops", "offload", "providers")] == [3, 0.25, [CUDA]]
    assert verdict(mixed, not_on_cpu=["Conv"]) == "fails"
    assert verdict(mixed, not_on_cpu=["Relu"]) == "unanswered"
    assert verdict(mixed, not_on_cpu=["Det"]) == "holds"
    for name in (XNNPACK, "ACLExecutionProvider", "DnnlExecutionProvider"):
        alone = source({name: KERNELS})
        assert (alone.facts["offload"], warnings_of(alone)) == (0, ["partition.no_offload"])
        assert verdict(alone, max_cpu_ops=9) != "holds"


def on_device(device):
    return "I", f"[OpenVINO-EP] Choosing Device: {device}"


WHOLE = [START, *placements({OPENVINO: fused(OPENVINO)}), MADE]


@pytest.mark.parametrize(
    ("device", "right"),
    [
        ("NPU", "holds"),
        ("MULTI:GPU.0,GPU.1", "holds"),
        ("CPU", "fails"),
        ("CPU_FP32", "fails"),
        ("AUTO:CPU", "fails"),
        ("HETERO:NPU,CPU", "unanswered"),
        ("AUTO", "unanswered"),
    ],
)
def test_openvinos_device(device, right):
    for wanted in ({"min_offload": 0.9}, {"not_on_cpu": ["Conv"]}):
        assert verdict(log(on_device(device), *WHOLE), **wanted) == right


@pytest.mark.parametrize(("device", "offload"), [("CPU", 0), ("GPU", 1)])
def test_an_older_openvino_adds_the_precision_to_its_device(device, offload):
    chosen = ("I", f"[OpenVINO-EP]Choosing Device: {device} , Precision: FP32")
    assert loads(log(chosen, *WHOLE)).facts["offload"] == offload


def test_a_device_holds_until_another_is_chosen():
    on_gpu = [START, *placements({CUDA: KERNELS})]
    text = log(on_device("CPU"), *WHOLE, *on_gpu, *WHOLE, on_device("NPU"), *WHOLE)
    assert [run.facts["offload"] for run in loads(text).compilations] == [0, 1, 0, 1]


@pytest.mark.parametrize(("library", "offload"), [("libQnnCpu.so", 0), ("QnnHtp.dll", 1)])
def test_qnns_back_end(library, offload):
    chosen = ("V", f"Using backend path: /opt/{library}")
    for told in (placements({QNN: fused(QNN)}), [logs.capability(1, 9, 9)]):
        text = log(chosen, START, *told).replace(logs.COREML, QNN)
        assert loads(text).facts["offload"] == offload


def test_a_subgraph_on_the_cpu_does_not_tell_its_nodes():
    text = log(on_device("CPU"), *placements({CUDA: KERNELS, OPENVINO: fused(OPENVINO), CPU: DET}))
    assert verdict(text, max_cpu_ops=9) == verdict(text, not_on_cpu=["Abs"]) == "unanswered"
    assert verdict(text, not_on_cpu=["Det"]) == "fails"


GOOD, BAD = logs.capability(1, 9, 9), logs.capability(2, 9, 1)


@pytest.mark.parametrize(
    ("messages", "right"),
    [
        ([START, GOOD, MADE, START, GOOD, MADE], "holds"),
        ([START, GOOD, START, GOOD, MADE], "holds"),
        ([*WHOLE[:-1], START, MADE, *WHOLE[1:]], "holds"),
        ([START, GOOD, START, BAD, GOOD, MADE, MADE], "unanswered"),
        ([START, GOOD, START, GOOD, *WHOLE[1:-1], *WHOLE[1:-1]], "unanswered"),
    ],
)
def test_sessions_whose_messages_are_mixed_answer_nothing(messages, right):
    assert verdict(log(*messages), min_offload=0.9) == right
    assert ("threads" in complaint(log(*messages), min_offload=0.9)) == (right == "unanswered")


@given(st.lists(st.booleans(), min_size=1, max_size=6))
def test_summaries_go_to_their_models_wherever_a_buffer_is_flushed(flushes):
    in_order, buffered, held = [], [], []
    for number, is_flushed in enumerate(flushes, 1):
        model = [*vitis.load(f"in{number}"), *(vitis.header() if number % 2 else ())]
        printed = vitis.summary(number, 100, subgraphs=number)
        in_order += [*model, *printed]
        buffered, held = [*buffered, *model], [*held, *printed]
        if is_flushed:
            buffered, held = [*buffered, *held], []
    assert form(log(*buffered, *held)) == form(log(*in_order))


def test_a_failure_that_vaiml_printed_goes_with_its_summary():
    printed = [*FAILURE, *vitis.summary(10, 0), *vitis.summary(1, 9)]
    runs = loads(log(*vitis.load(), *vitis.load(), *printed)).compilations
    assert [(run.facts["fatals"], run.facts["cpu_ops"]) for run in runs] == [(1, 10), (0, 1)]


def test_summaries_are_not_dealt_out_unless_their_number_fits():
    text = log(*vitis.load() * 3, *vitis.summary(1, 9), *vitis.summary(2, 9))
    assert loads(text).compilations[0].facts["cpu_ops"] is None
    assert verdict(text, min_offload=0.5) == "unanswered"

import pytest

from generators import partition as logs
from generators.partition import classifier, render
from pytest_ipuart import assert_partition

from ..samples import SAMPLES
from ..support import artifact, configure, findings, says, warnings_of

pytestmark = pytest.mark.filterwarnings("ignore::pytest_ipuart.ArtifactWarning")
CONV = logs.assigned("/stem/Conv_output_0", "depthwise-conv2d-fix", "kernel is too large")
REFUSED = (
    "W",
    "[VITIS AI EP] This model is not a supported CNN model which will not be compiled with DPU.",
)


def failure(messages, **expectation):
    with pytest.raises(AssertionError) as caught:
        assert_partition(artifact(render(messages)), **expectation)
    return str(caught.value)


@pytest.mark.parametrize(
    ("key", "inside", "outside", "words"),
    [
        ("min_offload", 0.95, 0.951, "offload ... 0.95 ... least 0.951"),
        ("max_cpu_ops", 3, 2, "cpu_ops ... 3 ... most 2"),
        ("max_subgraphs", 1, 0, "subgraphs is 1"),
        ("not_on_cpu", ["ConvTranspose", "Relu"], ["Conv"], "such as /stem/Conv_output_0, line 12"),
        ("not_on_cpu", ["/body/*"], ["/head/Soft*"], "1 softmax"),
        ("only_on_cpu", ["Softmax", "Conv"], ["Softmax"], "kernel is too large"),
        (
            "allowed_reasons",
            ["not supported", "Kernel*large"],
            ["not supported"],
            "1 operator ... breaks",
        ),
        ("target", "AMD_AIE2_*", "DPUCZ*", "the target is AMD_AIE2_Nx4_Overlay"),
    ],
)
def test_an_expectation_at_its_limit_in_the_helper_and_in_settings(key, inside, outside, words):
    messages = classifier([CONV], cpu=3, npu=57)
    assert_partition(artifact(render(messages)), **{key: inside})
    assert says(failure(messages, **{key: outside}), words)
    configure(f"[[expect]]\n{key} = {inside!r}")
    assert findings(render(messages)) == []
    configure(f"[[expect]]\n{key} = {outside!r}")
    assert says(failure(messages), words)


def test_every_compilation_must_meet_an_expectation():
    messages = [*classifier(cpu=50, npu=50), *classifier()]
    assert says(failure(messages, min_offload=0.9), "compilation 1 of 2 ... offload ... 0.5")
    configure("[[expect]]\nmin = { offload = 0.9 }")
    assert says(failure(messages), "compilation 1 of 2 ... offload ... 0.5")


def test_a_fatal_before_test_passed():
    first, second = failure(logs.swallowed_fatal()).splitlines()[:2]
    assert says(first, "partition.fatal ... shift_cut only support [0,16)")
    assert "operator: /head/Gemm_output_0_vaip_7 (conv2d-fix)" in second


def test_an_upgrade_that_offloads_less():
    assert_partition(artifact(render(logs.summary(2, 683))), min_offload=0.99)
    assert "offload is 0.894891" in failure(logs.summary(72, 613), min_offload=0.99)


@pytest.mark.parametrize("expectation", [{"min_offload": 0.5}, {"not_on_cpu": ["Conv"]}])
@pytest.mark.parametrize(
    ("messages", "cause"),
    [
        ([*logs.load(), REFUSED], "never ran"),
        ([*logs.load(), REFUSED, *logs.summary(90, 0)], "never ran"),
        (logs.load(), "XLNX_ENABLE_CACHE=0"),
        ([logs.assigned("x", "abs", "odd")], "log_severity_level"),
        (logs.header(), "cut short"),
    ],
)
def test_what_a_log_cannot_answer_fails_with_the_cause(messages, cause, expectation):
    lines = failure(messages, **expectation).splitlines()
    start = next(index for index, line in enumerate(lines) if "expect.failed" in line)
    assert cause in "".join(lines[start : start + 2])


def test_a_summary_cannot_say_which_types_are_on_the_cpu_unless_none_is():
    assert "XLNX_ONNX_EP_REPORT_FILE" in failure(logs.summary(2, 398), not_on_cpu=["Conv"])
    assert_partition(artifact(render(logs.summary(0, 398))), not_on_cpu=["Conv"])


@pytest.mark.parametrize("key", ["not_on_cpu", "only_on_cpu", "allowed_reasons"])
def test_a_line_that_was_not_understood_could_name_any_operator(key):
    wanted = {"not_on_cpu": ["Conv"], "only_on_cpu": ["Softmax"], "allowed_reasons": ["not"]}
    assert_partition(artifact(render(classifier(cpu=2))), **{key: wanted[key]})
    unknown = ("W", f"{logs.operator('stem', 'conv2d-fix')} was banished to the CPU")
    words = failure(classifier([unknown]), **{key: wanted[key]})
    assert says(words, "answered ... not understood")


def test_a_report_lists_every_fallback_and_gives_no_reasons():
    report = artifact(SAMPLES["report"])
    assert_partition(report, not_on_cpu=["Conv"], only_on_cpu=["Gelu"])
    with pytest.raises(AssertionError, match=r"answered.*no reasons"):
        assert_partition(report, allowed_reasons=["*shape*"])


def test_a_summary_outweighs_one_skipped_subgraph():
    skipped = [*logs.header(), ("I", "catch other exception, skip this subgraph: bad")]
    assert "partition.no_offload" in warnings_of(render(skipped))
    assert "partition.no_offload" not in warnings_of(render([*skipped, *logs.summary(5, 9)]))


def test_counts_that_would_pass_by_accident_do_not():
    assert "is unknown" in failure([CONV], max_cpu_ops=100)
    idle = [logs.summary(2, 398)[0], logs.summary(2, 398, subgraphs=0)[1]]
    assert "no subgraph runs" in failure(idle, min_offload=0.9)


def test_placements_hide_no_fallback_and_must_be_whole():
    def placed(number):
        heading = f" Node(s) placed on [CPUExecutionProvider]. Number of nodes: {number}"
        fused = " All nodes placed on [VitisAIExecutionProvider]. Number of nodes: 1"
        return [("I", fused), ("I", heading), ("I", "  Relu (a)")]

    assert_partition(artifact(render([*logs.summary(1, 9), *placed(1)])), not_on_cpu=["Conv"])
    assert "only 1 of 39 CPU nodes" in failure(placed(39), not_on_cpu=["Conv"])
    assert "depthwise-conv2d-fix" in failure([*classifier([CONV]), *placed(1)], not_on_cpu=["Conv"])


def test_fallbacks_are_grouped_largest_first_with_followers_apart():
    extra = [logs.assigned(f"m{n}", "matmul", "too deep") for n in range(3)]
    lines = [line.strip() for line in failure(classifier(extra), max_cpu_ops=0).splitlines()]
    assert says(lines[1], "3 ... too deep")
    assert says(lines[2], "3 matmul ... m0 ... line 12")
    assert says(lines[5], "1 constant ... 1 fix2float")


def test_a_percentage_is_not_taken_for_a_share():
    with pytest.raises(ValueError, match=r"min_offload: 95 .*share"):
        assert_partition(artifact(render(classifier())), min_offload=95)


@pytest.mark.parametrize(("entry", "meant"), [("Softmx", "Softmax"), ("cnov", "Conv")])
def test_a_misspelling_of_a_type_on_the_cpu_fails(entry, meant):
    messages = classifier([CONV], cpu=3, npu=57)
    assert says(failure(messages, not_on_cpu=["Relu", entry]), f"'{entry}' ... '{meant}'")


@pytest.mark.parametrize("entry", ["Relu", "Selu", "RRelu", "Prelu6", "Hardmx", "Sinh"])
def test_an_entry_may_name_what_the_model_lacks(entry):
    on_cpu = [logs.unsupported(name, name) for name in ("prelu", "elu", "sign")]
    assert_partition(artifact(render(classifier(on_cpu, cpu=5, npu=57))), not_on_cpu=[entry])


@pytest.mark.parametrize(
    ("cpu", "unnamed"), [(3, None), (4, "1 of the 4"), (105, "102 of the 105")]
)
def test_a_failure_counts_the_nodes_that_are_not_named(cpu, unnamed):
    message = failure(classifier([CONV], cpu=cpu, npu=57), min_offload=0.98)
    assert says(message, unnamed) if unnamed else " of the " not in message

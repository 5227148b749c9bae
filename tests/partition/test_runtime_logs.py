"""ONNX Runtime's log, with any provider."""

import pytest

from generators import partition as vitis
from generators import runtime as logs
from generators.runtime import COREML, CPU, CUDA, QNN, SOME_ON_CPU, START, fused, log, placements
from pytest_ipuart import loads

from ..support import errors, findings, form, refusal, says, warnings_of, write
from .saving import WAYS, prefixed
from .sessions import complaint, verdict

TENSORRT, DML = "TensorrtExecutionProvider", "DmlExecutionProvider"
DET = [("Det", "/det")]
KERNELS = [("Conv", "a"), ("Relu", "b"), ("Relu", "")]
COPY = [("MemcpyToHost", "Memcpy")]
COUNTS = ("total_ops", "cpu_ops", "accelerator_ops", "offload", "subgraphs", "providers")
UNKNOWN = [None] * 6


def facts(messages, *names):
    found = loads(log(*messages)).facts
    return [found[name] for name in names]


@pytest.mark.parametrize(
    ("nodes", "counts"),
    [
        ({QNN: fused(QNN, 2), CPU: DET}, [None, 1, None, None, 2, [QNN]]),
        ({QNN: fused(QNN)}, [None, 0, None, 1, 1, [QNN]]),
        ({CPU: DET, CUDA: KERNELS + COPY}, [4, 1, 3, 0.75, None, [CUDA]]),
        ({CUDA: KERNELS}, [3, 0, 3, 1, None, [CUDA]]),
        ({CPU: KERNELS}, [3, 3, 0, 0, 0, []]),
        ({CPU: DET, CUDA: COPY}, [1, 1, 0, 0, 0, []]),
        ({DML: KERNELS, CPU: DET}, [None, 1, None, None, None, [DML]]),
        ({TENSORRT: fused(TENSORRT) + COPY, CPU: DET}, [None, 1, None, None, 1, [TENSORRT]]),
        ({TENSORRT: fused(TENSORRT), CUDA: KERNELS}, [None, 0, None, 1, None, [CUDA, TENSORRT]]),
    ],
)
def test_what_placements_count(nodes, counts):
    assert facts(placements(nodes), *COUNTS) == counts


def test_a_shortened_list_could_lack_copies():
    messages = placements({CPU: DET, CUDA: KERNELS + COPY})[:-1]
    assert facts(messages, *COUNTS) == [None, 1, None, None, None, [CUDA]]


@pytest.mark.parametrize(
    "nodes", [{QNN: fused(QNN), CPU: DET}, {TENSORRT: fused(TENSORRT), CUDA: KERNELS, CPU: DET}]
)
def test_a_log_cut_inside_its_placements_never_passes(nodes):
    messages = placements(nodes)
    # Only a cut between two whole lists, after the second, cannot be seen.
    for length in {*range(1, len(messages))} - ({7} if CUDA in nodes else set()):
        assert complaint(log(*messages[:length]), not_on_cpu=["Det"]), length
        assert complaint(log(*messages[:length]), max_cpu_ops=0), length
    assert errors(log(*messages[:3])) == ["partition.truncated"]
    assert errors(log(*messages)) == []


def qnn_line(rest):
    return "I", f"Number of partitions supported by QNN EP: {rest}"


@pytest.mark.parametrize(
    ("messages", "counts"),
    [
        ([logs.capability(3, 40, 30)], [40, 10, 30, 0.75, 3, [COREML]]),
        ([logs.capability(0, 40, 0)], [40, 40, 0, 0, 0, []]),
        ([START, logs.capability(3, 9, 9), logs.capability(1, 8, 8)], [8, 0, 8, 1, 1, [COREML]]),
        (
            [qnn_line("2, number of nodes in the graph: 10, number of nodes supported by QNN: 9")],
            [10, 1, 9, 0.9, 2, [QNN]],
        ),
        ([qnn_line("0")], [None, None, 0, 0, 0, []]),
        ([logs.capability(1, 4, 5)], UNKNOWN),
        (
            [logs.capability(2, 10, 9), *placements({COREML: fused(COREML, 2), CPU: DET})],
            [10, 1, 9, 0.9, 2, [COREML]],
        ),
        (
            [logs.capability(1, 10, 10), *placements({COREML: fused(COREML), CPU: [("If", "i")]})],
            [None, 1, None, None, 1, [COREML]],
        ),
        ([logs.capability(2, 10, 9), *placements({CPU: KERNELS})], [3, 3, 0, 0, 0, []]),
    ],
)
def test_what_a_capability_line_counts(messages, counts):
    assert facts(messages, *COUNTS) == counts


def test_a_compiled_model_counts_each_subgraph_as_one_node():
    text = log(qnn_line("2, number of nodes in the graph: 3, number of nodes supported by QNN: 2"))
    found = loads(text.replace("pass.cpp]", "PartitionCtxModel]")).facts
    assert [found[name] for name in COUNTS] == [None, 1, None, None, 2, [QNN]]


@pytest.mark.parametrize(
    "refusal",
    [
        [logs.no_kernel("Pad", "a b")],
        [("I", "webgpu kernel not found in registries for Op type: Pad node name: a b")],
        [
            (
                "W",
                "CUDA kernel not supported. Fallback to CPU execution provider for "
                "Op type: Pad node name: a b",
            )
        ],
        [*logs.validation("Relu", "r"), *logs.validation("Pad", "a b", "odd")],
        [("E", "Unsupported nodes in QNN EP: { name: a b, type: Pad }{ name: a b, type: Pad }")],
        [
            ("V", "Operator type: [Relu] index: [1] name: [r] supported: [1]"),
            ("V", "Operator type: [Pad] index: [2] name: [a b] supported: [0]"),
        ],
        [("V", "Node supported: [0] Operator type: [Pad] index: [2] name: [a b] as part of [x]")],
    ],
)
def test_a_refusal_counts_once_and_is_no_placement(refusal):
    refused = loads(log(START, *refusal, *refusal))
    assert [(each.type, each.name) for each in refused.fallbacks] == [("Pad", "a b")]
    assert (refused.facts["cpu_by_type"], refused.facts["cpu_ops"]) == ({"Pad": 1}, None)
    assert [each.rule for each in findings(refused)] == ["partition.no_information"]
    assert verdict(refused, not_on_cpu=["Pad"]) == "unanswered"
    assert verdict(log(*refusal, *placements({CUDA: KERNELS})), not_on_cpu=["Pad"]) == "holds"


WINDOWS = r'"C:\My App\onnxruntime_providers_tensorrt.dll"'
FAILURES = [
    ([logs.library_missing(), logs.not_created()], [CUDA], None),
    ([logs.library_missing("openvino")], ["OpenVINOExecutionProvider"], None),
    (
        [("E", f'LoadLibrary failed with error 126 "" when trying to load {WINDOWS}')],
        [TENSORRT],
        None,
    ),
    ([("E", f'Error loading {WINDOWS} which depends on "nvinfer.dll"')], [TENSORRT], None),
    (
        [("E", "f() [ERROR] [OpenVINO] Device GPU is not available")],
        ["OpenVINOExecutionProvider"],
        None,
    ),
    ([("E", "QNN SetupBackend failed No device")], [QNN], None),
    (
        [("E", f"OrtEp::GetCapability() for {QNN} set nodes that cannot be fused together.")],
        [QNN],
        None,
    ),
    (
        [("W", "All ops will fallback to CPU EP, because system NNAPI is old")],
        ["NnapiExecutionProvider"],
        None,
    ),
    (
        [(None, "Fail: [ONNXRuntimeError] : 11 : EP_FAIL : Failed to finalize QNN graph.")],
        [QNN],
        None,
    ),
    (
        [(None, 'removing requested execution provider "webgpu" from session options')],
        ["WebGpuExecutionProvider"],
        None,
    ),
    ([logs.unavailable(DML)], [DML], 0),
    ([logs.unavailable(DML, [CUDA, CPU])], [DML], None),
    ([logs.unavailable(DML, [CUDA, CPU]), logs.not_created()], [CUDA, DML], 0),
    (logs.retry([TENSORRT, CUDA, CPU], [CUDA, CPU]), [TENSORRT], None),
    (logs.retry([(TENSORRT, {"shapes": [1]}), CUDA], [CPU]), [CUDA, TENSORRT], 0),
    (logs.retry([CUDA], [CUDA, CPU]), [CUDA], 0),
    ([(None, f"EP Error: no memory using {[CUDA, CPU]}"), *logs.retry([], [CPU])[3:]], [CUDA], 0),
    (logs.retry(None, [CPU]), [], 0),
]


@pytest.mark.parametrize(("messages", "failed", "accelerator_ops"), FAILURES)
def test_a_provider_that_fails(messages, failed, accelerator_ops):
    found = facts(messages, "failed_providers", "accelerator_ops", "compilations")
    assert found == [failed, accelerator_ops, 1]
    rules = [finding.rule for finding in findings(log(*messages), "error")]
    assert rules == ["partition.provider_failed"] * (len(failed) or 1)


@pytest.mark.parametrize(
    "harmless",
    [
        ("W", "GPU device discovery failed: no such file"),
        ("E", "pthread_setaffinity_np failed for thread 3"),
        ("W", "Failed to create a temporary folder"),
        ("E", "Failed to load library libmy_custom_ops.so with error: gone"),
        (None, '    print(f"EP Error: {error} using {self._providers}")'),
        (None, "train.py:3: UserWarning: Specified provider is slow"),
        (None, "Falling back to [640, 480] and retrying."),
    ],
)
def test_what_only_looks_like_a_failure(harmless):
    assert "known kind" in refusal(log(START, harmless)).message
    assert findings(log(START, harmless, *placements({CUDA: KERNELS}))) == []


def test_a_session_that_was_never_made_is_no_result():
    raised = ("E", "Exception during initialization: Error compiling model")
    assert "Error compiling model" in complaint(log(logs.capability(2, 9, 8), raised))
    assert facts([raised, *logs.retry([COREML], [CPU])], "compilations") == [1]


def test_placements_do_not_count_once_openvino_moves_to_its_cpu():
    moved = ("W", "Model compilation failed at OV NPU.Falling back to OV CPU for execution")
    messages = [moved, *placements({"OpenVINOExecutionProvider": DET})]
    assert facts(messages, *COUNTS) == UNKNOWN
    assert "device_type" in complaint(log(*messages))


@pytest.mark.parametrize(
    ("messages", "number"),
    [
        ([START, SOME_ON_CPU, START, SOME_ON_CPU], 2),
        ([START, START, SOME_ON_CPU], 2),
        ([SOME_ON_CPU, SOME_ON_CPU], 2),
        ([*placements({CPU: DET}), *placements({CPU: DET})], 2),
        ([*placements({CPU: DET})[1:], *placements({QNN: DET})[1:]], 2),
        ([*placements({CPU: DET}), logs.no_kernel("Pad", "p")], 2),
        ([logs.capability(2, 9, 8)] * 2, 2),
        ([START, *[logs.capability(2, 9, 8)] * 2], 1),
        ([logs.library_missing(), logs.not_created()] * 2, 2),
        ([logs.not_created(), START, *placements({CPU: DET})], 1),
        ([START, *[("E", "QNN SetupBackend failed")] * 2], 1),
        ([(None, START[1]), START, SOME_ON_CPU], 1),
        ([logs.library_missing(), (None, logs.library_missing()[1])], 1),
    ],
)
def test_where_a_session_begins(messages, number):
    assert facts(messages, "compilations") == [number]


@pytest.mark.parametrize("number", [1, 2])
def test_a_retry_that_a_buffer_held_back_belongs_to_its_session(number):
    failure, retry = logs.library_missing("tensorrt"), logs.retry([TENSORRT, CUDA], [CUDA, CPU])
    rest = [logs.not_created(), START, *placements({CPU: DET})]
    buffered = log(*[failure, *rest] * number, *retry * number)
    assert form(buffered) == form(log(*[failure, *retry, *rest] * number))
    assert loads(buffered).facts["compilations"] == number


def test_a_log_that_says_nothing_of_nodes_is_skipped_with_the_remedy():
    assert says(refusal(log(START)).message, "log_severity_level ... 0")


def test_every_session_is_judged():
    text = log(logs.not_created(), START, *placements({CPU: DET}), START, *placements({QNN: DET}))
    assert loads(text).facts["failed_providers"] == []
    assert f"compilation 1 of 2: {CUDA} failed" in complaint(text)


def test_an_unknown_warning_is_quoted_unless_placements_settle_it():
    unknown = ("W", "Layer 4 is falling back to CPU")
    assert "partition.unrecognized" in warnings_of(log(START, unknown, SOME_ON_CPU))
    assert warnings_of(log(START, unknown, *placements({CUDA: KERNELS}))) == []


def test_a_fatal_stays_a_fatal():
    assert errors(log(*placements({CUDA: KERNELS}), ("F", "out of memory"))) == ["partition.fatal"]


def test_a_log_of_vitis_ai_gains_only_the_failure():
    plain = vitis.render([*vitis.classifier(), *vitis.classifier()], vitis.ort)
    messages = [*vitis.classifier(), logs.not_created(), START, *vitis.classifier()]
    mixed = loads(log(*messages))
    assert mixed.facts == {**loads(plain).facts, "failed_providers": [CUDA]}
    assert [run.facts["failed_providers"] for run in mixed.compilations] == [[], [CUDA]]


BUSY = log(
    logs.unavailable(DML, [QNN, CUDA, CPU]),
    logs.library_missing(),
    *logs.retry([TENSORRT, QNN], [QNN, CPU]),
) + logs.detector(batch_is_dynamic=True)


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("text", [BUSY, log(logs.unavailable(CUDA))], ids=["busy", "warning"])
def test_however_it_was_saved_a_log_has_one_form(way, text):
    assert form(WAYS[way](text)) == form(text)


LEVELS = {"V": "VERBOSE", "I": "INFO", "W": "WARNING"}
RELAYS = {
    "chromium": lambda level, text, tick: (
        rf"[9:7:0101/0900{tick:02}.1:ERROR:ort\environment.cc:89] : "
        f"[ORT] [{LEVELS[level]}: onnxruntime, pass.cpp:{tick} pass.cpp] {text}"
    ),
    "rust": lambda level, text, tick: f"2026-01-01T09:00:{tick:02}Z  INFO ort::logging: {text}",
    "rust, with a span": lambda level, text, tick: (
        f'TRACE load: ort{{id="" location="a.cc:{tick} Run"}}: ort::logging: {text}'
    ),
    "logcat": lambda level, text, tick: f"{level}/onnxruntime:  {vitis.ort(level, text)[28:]}",
    "python": lambda level, text, tick: f"09:00:{tick:02},5 - app - {LEVELS[level]} - {text}",
    "journal": lambda level, text, tick: f"Jan 01 09:00:{tick:02} edge infer[{tick}]: {text}",
}


@pytest.mark.parametrize("relay", RELAYS)
@pytest.mark.parametrize(
    "messages",
    [
        vitis.classifier(),
        [logs.no_kernel("Det", "/det"), *placements({CPU: DET, CUDA: KERNELS}), SOME_ON_CPU],
        [logs.capability(2, 9, 8)],
    ],
)
def test_a_log_that_another_program_passed_on(relay, messages):
    assert form(vitis.render(messages, RELAYS[relay])) == form(log(*messages))


@pytest.mark.parametrize("messages", [each[0] for each in FAILURES] + [[SOME_ON_CPU]])
def test_one_message_is_found_far_down_in_other_output(messages):
    filler = "step done\n" * 8000
    assert form(filler + log(*messages) + filler) == form(log(*messages))


@pytest.mark.parametrize("output", ["text", "json", "github"])
def test_our_own_output_is_no_log(ipuart, output):
    for number, (messages, _, _) in enumerate(FAILURES):
        write(f"build/{number}.log", log(*messages))
    said = ipuart("check", "build", "-v", "--format", output).out
    assert "partition.provider_failed" in said
    assert "known kind" in refusal(said).message


def test_a_program_that_quotes_a_log_is_none(ipuart):
    write("build/test_it.py", prefixed(log(logs.not_created()), "# "))
    assert "holds no artifacts" in ipuart("check", "build").err

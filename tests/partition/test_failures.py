"""Errors of ONNX Runtime: which are failures, of which provider, and however they are told."""

import json

import pytest

from generators import partition as vitis
from generators import runtime as logs
from generators.runtime import (
    COREML,
    CPU,
    CUDA,
    QNN,
    START,
    fused,
    log,
    node_failed,
    placements,
    thrown,
)
from pytest_ipuart import loads

from ..support import findings, form, refusal, says, write
from .saving import WAYS, prefixed

DML, TENSORRT, VITIS, WEBGPU = (
    f"{name}ExecutionProvider" for name in ("Dml", "Tensorrt", "VitisAI", "WebGpu")
)
FAILED = "partition.provider_failed"
SPLIT = placements({CUDA: [("Conv", "/c")], CPU: [("Gather", "/a b")]})
SOUND = [START, *SPLIT]
NO_DEVICE = "CUDA failure 100: no device ; GPU=-1 ; hostname=h ; expr=cudaSetDevice(id);"
IN_DIRECTML = (
    r"E:\b\onnxruntime\core\providers\dml\DmlExecutionProvider\src\Op.cpp(31)"
    r"\onnxruntime.dll!00007FF0: Exception(1) 887A0005 The GPU is gone"
)
IN_SETUP = "Exception during initialization: "
CAUSES = [
    (IN_SETUP + thrown("openvino", "no plug-in"), ["OpenVINOExecutionProvider"]),
    (IN_SETUP + IN_DIRECTML, [DML]),
    (IN_SETUP + thrown("cpu", "a bad attribute"), []),
    (IN_SETUP + thrown("cuda", "at /src/onnxruntime/core/providers/tensorrt/a.cc"), [TENSORRT]),
    ("Encountered unknown exception in Initialize()", []),
    (thrown("cuda", NO_DEVICE), [CUDA]),
    (NO_DEVICE, [CUDA]),
    ("DML execution provider is not supported in this build. ", [DML]),
    ("TensorRT execution provider is not enabled in this build.", [TENSORRT]),
    (node_failed("7_CoreML_7_0", f"{COREML}_7_CoreML_7_0_0", "no prediction")[1], [COREML]),
    (node_failed("DmlFusedNode_0_1", "DmlFusedNode_0_1", "")[1], [DML]),
    (node_failed("Add", "a", IN_DIRECTML)[1], [DML]),
    (node_failed("Loop", "l", node_failed("Add", "a", thrown("cuda", "bad"))[1])[1], [CUDA]),
    (node_failed("Gelu", "g", "/o/onnxruntime/contrib_ops/webgpu/gelu.cc:9 bad")[1], [WEBGPU]),
    (node_failed("Relu", "r", "CUDA error cudaErrorNoKernelImageForDevice")[1], [CUDA]),
    (node_failed("Conv", "c", "Failed to allocate memory for requested buffer")[1], []),
    (f"{IN_SETUP}/src/onnxruntime/core/a.cc:1 f Failed to load library libcustom.so", []),
    ('[WebGPU] Kernel "[Add] /a" failed. Error: no buffer', [WEBGPU]),
    (f"Node 'c' was inserted using the NHWC format as requested by {QNN}, but was not", [QNN]),
    ("no available backend found. ERR: [webgpu] no adapter, [wasm] no file", [WEBGPU]),
    ("no available backend found. ERR: [wasm] no file, [cpu] as before", []),
]
BINDINGS = {
    "python": "state.Fail: [ONNXRuntimeError] : 1 : FAIL : {}",
    "python's print": "[ONNXRuntimeError] : 1 : FAIL : {}",
    ".net's message": "[10:00:00] [ErrorCode:Fail] {}",
    "python's repr": "couldn't load: RuntimeException('[ONNXRuntimeError] : 6 : FAIL : {}')",
    ".net": "Unhandled exception. OnnxRuntimeException: [ErrorCode:Fail] {}",
    "java": "ai.onnxruntime.OrtException: Error code - ORT_FAIL - message: {}",
    "c++": "  what():  {}",
    "libc++": "libc++abi: terminating due to uncaught exception of type Ort::Exception: {}",
    "rust": 'Error: Ort(Error {{ code: GenericFailure, msg: "{}" }})',
    "web": "Error: failed to call OrtRun(). ERROR_CODE: 1, ERROR_MESSAGE: {}",
    "node": "Error: {}",
    "sentence": 'model a.onnx failed with error "{}"',
    "googletest": 'C++ exception with description "{}" thrown in the test body.',
    "logfmt": 'level=error msg="no session" err="{}"',
    "json": '{{"exc_info": "' + r"  File \"a.py\"\n" * 400 + 'Error: {}"}}',
    "glog": vitis.glog("E", "caught: {}"),
}
PREFIXES = [
    "app.min.js:7 ",
    "Feb 03 10:00:0{} box infer[31]: ",
    "02-03 10:00:0{}.100  31  32 W System.err: ",
    "test\tRun it\t2026-02-03T10:00:0{}.1Z ",
    "2026-02-03 10:00:0{},1 - WARNING - app - ",
]
REMOVED = 'removing requested execution provider "webgpu" from session options because it is gone'


def outcome(text):
    partition = loads(text)
    return [each.rule for each in findings(partition)], partition.facts["failed_providers"]


def is_skipped(text):
    return "no artifact of any known kind" in refusal(text).message


@pytest.mark.parametrize(("cause", "blamed"), CAUSES)
def test_a_failure_counts_once_whether_it_is_logged_raised_or_both(cause, blamed):
    raised = [(None, opening.format(cause)) for opening in BINDINGS.values()]
    for messages in ([("E", cause)], [("E", cause), raised[0]], *([each] for each in raised)):
        assert outcome(log(*messages)) == ([FAILED], blamed), messages
    after_success = loads(log(START, *placements({QNN: fused(QNN)}), ("E", cause)))
    assert [each.rule for each in findings(after_success)] == [FAILED]
    assert after_success.facts["compilations"] == 1


@pytest.mark.parametrize("cause", [each for each, _ in CAUSES] + [REMOVED])
def test_a_failure_is_found_behind_any_prefix_and_far_down(cause):
    line, filler = f"Error: {cause}\n", "step done\n" * 8000
    for text in (*(prefixed(line, prefix) for prefix in PREFIXES), filler + line + filler):
        assert form(text) == form(line), text[:200]


@pytest.mark.parametrize("way", WAYS)
def test_however_it_was_saved_the_same_provider_is_blamed(way):
    on_cpu = node_failed("Add", "a", thrown("cpu", "the shapes differ"))
    for level, text in (on_cpu, node_failed("Add", "a", IN_DIRECTML), ("E", CAUSES[0][0])):
        for told in (log(*SOUND, (level, text)), log(*SOUND) + BINDINGS["python"].format(text)):
            assert outcome(WAYS[way](told)) == outcome(told)


@pytest.mark.parametrize(
    ("place", "text", "blamed"),
    [
        ("future.cc:1 Go", "It went wrong", []),
        ("qnn_future.cc:1 Go", "It went wrong", [QNN]),
        (
            "tensorrt_execution_provider.h:88 log",
            "[10:00 ERROR] Error Code 1: no engine",
            [TENSORRT],
        ),
        ("a.cc:1 onnxruntime::coreml::Model::Go", "It went wrong", [COREML]),
        ("future.cc:1 Go", f"{CUDA} gave up", [CUDA]),
        ("qnn_backend_manager.cc:9 QnnLogging", "QnnDsp <E> the transport is down", [QNN]),
        ("bridge.cc:1 Get", "Failed to load library libonnxruntime_providers_shared.so", []),
    ],
)
def test_an_error_of_unknown_wording_is_a_failure(place, text, blamed):
    filler = "step done\n" * 8000
    for before in ("", log(*SOUND), vitis.render(vitis.classifier()), filler):
        assert outcome(f"{before}[E:onnxruntime:, {place}] {text}\n") == ([FAILED], blamed)
    assert outcome(f"{log(*SOUND)}[W:onnxruntime:, {place}] {text}\n") == ([], [])


def test_a_fatal_of_unknown_wording_is_not_skipped():
    assert outcome(log(("F", "It went wrong"))) == (["partition.fatal"], [])


@pytest.mark.parametrize(
    "line",
    [
        "[E:onnxruntime:, env.cc:234 ThreadMain] a later wording about threads",
        "[E:onnxruntime:, a.cc:1 f] Maximum number of events reached, could not record",
        "[E:onnxruntime:, model.mm:1 f] Failed cleaning up the compiled model: /tmp/a",
        "[E:onnxruntime:, qnn_backend_manager.cc:9 f] Failed to ReleaseDevice: 14001",
        "[E:onnxruntime:, a.h:88 log] [10:00   ERROR] Error Code: 9: Skipping tactic 0x1f due to x",
        "[E:onnxruntime:, a.h:88 log] [10:00   ERROR] 10: Skipping tactic0x1f due to exception",
        "test_a.py::test_lost[gpu-DML execution provider is not enabled in this build.] PASSED",
        vitis.ort(*node_failed("Reshape", "/c", thrown("cpu", "the sizes differ"))),
        "[ONNXRuntimeError] : 2 : INVALID_ARGUMENT : Got invalid dimensions for input: x",
        "[ErrorCode:NoSuchFile] Load model from a.onnx failed",
        "[ONNXRuntimeError] : 1 : FAIL : Load model from a.onnx failed:Type Error",
        "  what():  CUDA error: out of memory",
        "  what():  std::bad_alloc",
        "  Check(OrtSessionOptionsAppendExecutionProvider_DML(options, 0));",
        "RuntimeError: CUDA error: no kernel image is available",
        "Exception during initialization: java.io.IOException",
        vitis.glog("E", "CUDA failure: 35"),
        "/src/onnxruntime/core/providers/cuda/op.cc:77:3: warning: unused variable",
        "\tREASON : [ONNXRuntimeError] : 1 : FAIL : QNN EP cannot take it",
    ],
)
def test_what_is_no_failure(line):
    assert is_skipped(f"{line}\n")
    assert outcome(f"{log(*SOUND)}{line}\n") == ([], [])


@pytest.mark.parametrize(
    "frame",
    [
        "    assert is_fatal({!r})",
        "    text = f{!r}",
        "    raise RuntimeError({!r})",
        "    with pytest.raises(Fail, match={!r}):",
        "        {!r},",
        "    assert {!r} in output",
        "If you see `{}`, reinstall",
        "    # {}",
        "The error {!r} means that a driver is missing",
    ],
)
def test_a_message_that_is_only_quoted(frame):
    for cause in (*(each for each, _ in CAUSES), REMOVED):
        for text in (f"Error: {cause}", BINDINGS["python"].format(cause)):
            assert outcome(f"{log(*SOUND)}{frame.format(text)}\n") == ([], []), text
    if "!r" in frame:
        assert outcome(log(*SOUND) + frame.format(vitis.ort("E", "It went wrong"))) == ([], [])


def test_the_placements_tell_whose_node_failed():
    on_cpu, on_gpu = (node_failed(*node, "bad") for node in (("Gather", "/a b"), ("Conv", "/c")))
    assert outcome(log(*SOUND, on_cpu)) == ([], [])
    assert outcome(log(*SOUND, on_gpu)) == ([FAILED], [CUDA])
    assert outcome(log(*placements({CUDA: [("Conv", "/c")]}), on_gpu)) == ([FAILED], [CUDA])
    assert outcome(log(*SOUND, *placements({QNN: fused(QNN)}), on_cpu)) == ([], [])
    assert outcome(log(logs.capability(2, 9, 8), on_gpu)) == (["partition.unrecognized"], [])


def test_a_later_line_does_not_excuse_a_failure():
    on_cpu = node_failed("Add", "a", thrown("cpu", "bad"))[1]
    for later in (f"Error: {on_cpu}", "Failed to unload the model"):
        assert outcome(f"Error: {CAUSES[9][0]}\n{later}\n") == ([FAILED], [COREML])
    assert outcome(log(*SOUND, ("E", ""), (None, on_cpu))) == ([], [])


def test_a_failed_node_of_no_known_provider_is_not_skipped_in_silence(ipuart):
    write("build/a.log", log(node_failed("Gather", "g", "bad")))
    write("build/b.log", log(*SOUND))
    assert "a.log: warning input.passed_over" in ipuart("check", "build").out


@pytest.mark.parametrize("binding", ["python", "web"])
def test_an_exception_that_blames_nobody_is_a_failure_unless_the_session_was_made(binding):
    raised = (None, BINDINGS[binding].format("builder.cc:7 Register Unable to get a shape"))
    assert outcome(log(logs.capability(2, 9, 8), raised)) == ([FAILED], [])
    assert outcome(log(*SOUND, raised)) == ([], [])
    assert is_skipped(log(raised))


@pytest.mark.parametrize(
    ("opening", "of_provider", "of_caller"),
    [
        ("[ONNXRuntimeError] : {} : ", "11 : EP_FAIL", "2 : INVALID_ARGUMENT"),
        ("[ErrorCode:{}] ", "ShapeInferenceNotRegistered", "InvalidArgument"),
        ("Error code - ORT_{} - message: ", "EP_FAIL", "INVALID_ARGUMENT"),
        ("ERROR_CODE: {}, ERROR_MESSAGE: ", "11", "2"),
        ('Error {{ code: {}, msg: "', "ExecutionProviderFailure", "InvalidArgument"),
    ],
)
def test_the_status_alone_can_show_that_a_provider_failed(opening, of_provider, of_caller):
    for status, rules in ((of_provider, [FAILED]), (of_caller, [])):
        assert outcome(f"{log(*SOUND)}{opening.format(status)}It went wrong\n") == (rules, [])


def test_an_exception_that_only_its_class_shows_to_be_the_runtimes():
    line, filler = BINDINGS["libc++"].format(f"{IN_SETUP}bad allocation\n"), "step done\n" * 8000
    assert outcome(line) == outcome(filler + line) == ([FAILED], [])


@pytest.mark.parametrize(
    "error",
    [
        "a.h:88 log] [10:00 ERROR] ModelImporter.cpp:9: While parsing node number 4 [OneHot]",
        "qnn_backend_manager.cc:9 QnnLogging] QnnDsp <E> Failed to validate op /a with error 0xc26",
        "qnn_backend_manager.cc:9 QnnLogging] QnnDsp <E> QnnBackend_validateOpConfig failed 3110",
    ],
)
def test_an_error_about_a_node_that_is_turned_down_is_no_failure(error):
    refused = (None, f"[E:onnxruntime:, {error}")
    assert outcome(log(START, refused, *SPLIT)) == ([], [])
    assert "partition.unrecognized" in outcome(log(START, refused, logs.SOME_ON_CPU))[0]


def test_a_subgraph_of_vitis_ai_that_fails_to_run():
    failed = node_failed("vitis_ai_ep_1", f"{VITIS}_vitis_ai_ep_1_0", "timed out")
    text = log(*vitis.classifier(), failed)
    assert outcome(text) == ([FAILED], [VITIS])
    assert findings(text)[0].message.endswith('timed out"')
    fatal = log(*vitis.load(), ("E", "It went wrong"), ("F", vitis.FATAL))
    assert outcome(fatal) == (["partition.fatal"], [])


def test_a_failure_belongs_to_its_session():
    lacking = (None, BINDINGS[".net"].format(CAUSES[7][0]))
    text = log(*SOUND, ("E", CAUSES[9][0]), *SOUND, lacking, *SOUND)
    failed = [run.facts["failed_providers"] for run in loads(text).compilations]
    assert failed == [[COREML], [], [DML]]


def test_an_error_does_not_take_in_the_line_after_it():
    (finding,) = findings(log(("E", "It went wrong in a way that is new"), (None, "goodbye")))
    assert "goodbye" not in finding.message


def in_docker(text, longest=16384):
    lines = text.replace("\n", "\r\n").splitlines(keepends=True)
    pieces = (line[at : at + longest] for line in lines for at in range(0, len(line), longest))
    return "".join(json.dumps({"log": each, "stream": "stderr"}) + "\n" for each in pieces)


def in_console(text, mark="CONSOLE:3"):
    stamp = f"[7:7:0203/100000.1:INFO:{mark}]"
    return "".join(
        f'{stamp} "{line}", source: https://localhost/a.js (3)\n' for line in text.splitlines()
    )


@pytest.mark.parametrize(
    "packed",
    [
        in_docker,
        lambda text: in_docker(WAYS["colours"](text)),
        lambda text: in_docker(text, longest=50),
        lambda text: in_docker(text).encode("utf-16"),
        lambda text: in_docker(text) + '{"log":"cut sho',
        lambda text: in_docker("step done\n" * 30_000 + text),
        in_console,
        lambda text: in_console(text, "CONSOLE(3)"),
        lambda text: prefixed(in_console(text), PREFIXES[2]),
    ],
)
def test_a_log_that_docker_or_a_browser_packed(packed):
    texts = [
        log(START, logs.no_kernel("Gather", "/a b"), *SPLIT),
        log(*logs.retry([CUDA], [CPU])),
        log((None, REMOVED)),
        vitis.render(vitis.classifier()),
    ]
    for text in texts:
        assert form(packed(text)) == form(text)


def test_the_other_stream_may_interrupt_a_line_that_docker_split():
    other = json.dumps({"log": "tick\n", "stream": "stdout"})
    packed = in_docker(log(*SOUND), longest=50).replace("\n", f"\n{other}\n")
    assert form(packed) == form(log(*SOUND))


def test_a_finding_has_its_line_in_dockers_file():
    packed = in_docker(log((None, "x" * 200), ("E", "It went wrong")), longest=120)
    assert [each.line for each in findings(packed)] == [3]


@pytest.mark.parametrize("output", ["text", "json", "github"])
def test_our_own_findings_are_no_log(ipuart, output):
    for number, (cause, _) in enumerate(CAUSES):
        write(f"build/{number}.log", log(("E", cause)))
    write("build/doubt.log", log(logs.SOME_ON_CPU, node_failed("Gather", "g", "bad")))
    assert is_skipped(ipuart("check", "build", "-v", "--format", output).out)


def test_our_own_reports_are_no_logs(pytester, ipuart):
    for number, (cause, _) in enumerate(CAUSES):
        write(f"build/{number}.log", log(("E", cause)))
    pytester.runpytest("--ipu-artifacts=build", "-k", "check", "--junitxml=out/junit.xml")
    ipuart("report", "build", "-o", "out/report.html")
    assert says(ipuart("check", "out").err, "no artifacts ... 2)")

"""Logs and profiles of ONNX Runtime, with any execution provider."""

import json

from .partition import ort, render

CPU, QNN, CUDA, COREML = (f"{name}ExecutionProvider" for name in ("CPU", "QNN", "CUDA", "CoreML"))
START = ("I", "Initializing session.")
MADE = ("I", "Session successfully initialized.")
SOME_ON_CPU = (
    "W",
    "Some nodes were not assigned to the preferred execution providers which may or may not have "
    "an negative impact on performance.",
)


def log(*messages, start=0):
    return render(messages, ort, start)


def fused(provider, number=1, salt=4711):
    """The nodes that a compiling provider makes of its subgraphs."""
    return [(f"{provider}_{salt}_{n}", f"{provider}_{salt}_{n}_{n}") for n in range(number)]


def placements(nodes):
    """From each provider's nodes, as (type, name)."""
    texts = ["Node placements"]
    for provider, held in nodes.items():
        if len(nodes) == 1:
            texts.append(f" All nodes placed on [{provider}]. Number of nodes: {len(held)}")
        else:
            texts.append(f" Node(s) placed on [{provider}]. Number of nodes: {len(held)}")
            texts += [f"  {kind} ({name})" for kind, name in held]
    return [("V", text) for text in texts]


def capability(subgraphs, nodes, supported):
    return (
        "W",
        f"{COREML}::GetCapability, number of partitions supported by CoreML: {subgraphs} "
        f"number of nodes in the graph: {nodes} number of nodes supported by CoreML: {supported}",
    )


def no_kernel(kind, name):
    return "I", f"CUDA kernel not found in registries for Op type: {kind} node name: {name}"


def validation(kind, name, reason=None):
    """QNN's verdict on a node. With a reason, it is a refusal."""
    return [
        ("V", f"Validation {'FAILED' if reason else 'PASSED'} for 1 nodes in NodeUnit ({kind}) :"),
        (None, f"\tOperator type: {kind} Node name: {name} Node index: 3"),
        *([(None, f"\tREASON : {reason}")] if reason else []),
    ]


def library_missing(library="cuda", needs="libcudnn.so.9"):
    return (
        "E",
        "/src/provider_bridge_ort.cc:1844 Get [ONNXRuntimeError] : 1 : FAIL : "
        f"Failed to load library libonnxruntime_providers_{library}.so with error: "
        f"{needs}: cannot open shared object file",
    )


def not_created(provider=CUDA):
    return "W", f"Failed to create {provider}. Please install all dependencies."


def thrown(folder, cause):
    """An error's text, which opens with the place in a provider's folder that threw it."""
    return f"/src/onnxruntime/core/providers/{folder}/op.cc:77 void onnxruntime::Run(int) {cause}"


def node_failed(kind, name, status):
    text = f"Non-zero status code returned while running {kind} node. Name:'{name}'"
    return "E", f"{text} Status Message: {status}"


def optimiser(name, has_changed_graph):
    return "I", f"GraphTransformer {name} modified: {int(has_changed_graph)} with status: OK"


def unavailable(provider, available=("AzureExecutionProvider", CPU)):
    return (
        None,
        f"/venv/onnxruntime_inference_collection.py:123: UserWarning: "
        f"Specified provider '{provider}' is not in available provider names."
        f"Available providers: '{', '.join(available)}'",
    )


def retry(asked, left):
    lines = [
        "*************** EP Error ***************",
        "EP Error the device is busy",
        f" when using {asked!r}",
        f"Falling back to {left!r} and retrying.",
        "*" * 40,
    ]
    return [(None, line) for line in lines]


def profile(nodes, runs=3):
    """Each node is (provider, type, name, microseconds). The first run takes ten times as long."""

    def event(category, name, start, duration, **args):
        return {"cat": category, "dur": duration, "ts": start, "name": name, "args": args}

    events = [
        event("Session", "model_loading_uri", 1, 40),
        event("Session", "session_initialization", 50, 900),
    ]
    now = 1000
    for run in range(runs):
        start = now
        for index, (provider, kind, name, time) in enumerate(nodes):
            time *= 1 if run else 10
            details = {"provider": provider, "op_name": kind, "node_index": str(index)}
            events.append(event("Node", f"{name}_fence_before", now, 0))
            events.append(event("Node", f"{name}_kernel_time", now, time, **details))
            now += time
        events.append(event("Session", "model_run", start, now - start))
    return "[\n" + ",\n".join(map(json.dumps, events)) + "\n]\n"


def detector(batch_is_dynamic=False):
    """A verbose log under QNN. With a dynamic batch size, a convolution goes to the CPU."""
    refusals = validation("NonZero", "/post/NonZero", "NonZero is not supported by QNN EP.")
    on_cpu = [("NonZero", "/post/NonZero")]
    if batch_is_dynamic:
        refusals += validation("Conv", "/stem/Conv", "Cannot get shape")
        on_cpu.append(("FusedConv", "/stem/Conv"))
    return log(START, *refusals, *placements({QNN: fused(QNN), CPU: on_cpu}), SOME_ON_CPU)

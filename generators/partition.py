"""Logs of the Vitis AI execution provider."""

TARGET = "AMD_AIE2_Nx4_Overlay"
FATAL = (
    "Check failed: shift >= 0 && shift < 16 xir::Op{name = /head/Gemm_output_0_vaip_7, "
    "type = conv2d-fix} shift_cut only support [0,16). shift_cut is: 19."
)


def glog(level, text, tick=0):
    stamp = f"{level}20240611 09:14:{tick % 60:02}.{tick * 7919 % 10**6:06}"
    return f"{stamp}  5120 pass.cpp:{100 + tick}] {text}"


def ort(level, text, tick=0):
    stamp = f"2026-03-02 11:08:{tick % 60:02}.{tick * 7919 % 10**7:07}"
    return f"{stamp} [{level}:onnxruntime:, pass.cpp:{100 + tick} pass.cpp] {text}"


def unilog(level, text, tick=0):
    word = {"I": "INFO", "W": "WARNING", "F": "FATAL"}[level]
    return f"[UNILOG][{word}] {text}"


def operator(name, kind):
    return f"xir::Op{{name = {name}, type = {kind}}}"


def unsupported(name, kind, target=TARGET):
    details = f"Target name: {target}, target type: IPU_PHX. Assign it to CPU."
    return "I", f"{operator(name, kind)} is not supported by current target. {details}"


def assigned(name, kind, reason):
    return "W", f"{operator(name, kind)} has been assigned to CPU: [{reason}]."


def load(tensor="image"):
    return [
        ("I", "Vitis AI EP Load ONNX Model Success"),
        ("I", "Graph Input Node Name/Shape (1)"),
        ("I", f"\t {tensor} : [1x3x224x224]"),
        ("I", "Graph Output Node Name/Shape (1)"),
        ("I", "\t scores : [1x1000]"),
    ]


def header(graph="main_graph", ops=412, target=TARGET):
    return [
        ("I", "Compile mode: aie"),
        ("I", f"Target architecture: {target}"),
        ("I", f"Graph name: {graph}, with op num: {ops}"),
        ("I", "Begin to compile..."),
    ]


def done(subgraphs=1):
    total = f"Total device subgraph number {2 * subgraphs + 1}, DPU subgraph number {subgraphs}"
    return [("I", total), ("I", "Compile done.")]


def summary(cpu, npu, subgraphs=1):
    """It goes to stdout, where no logger stamps it."""
    operators = f"[Vitis AI EP] No. of Operators :   CPU{cpu:6}" + (
        f"    NPU{npu:6} " if npu else " "
    )
    running = (
        f"[Vitis AI EP] No. of Subgraphs :   NPU{subgraphs:6} Actually running on NPU{subgraphs:6}"
    )
    return [(None, operators), *([(None, running)] if npu else [])]


def render(messages, stamp=glog, start=0):
    lines = [
        stamp(level, text, tick) if level else text
        for tick, (level, text) in enumerate(messages, start)
    ]
    return "\n".join(lines) + "\n"


def classifier(extra=(), cpu=5, npu=393, subgraphs=1):
    """A healthy run: only the closing softmax, and what follows it, stay on the CPU."""
    return [
        *load(),
        *header(),
        unsupported("/head/Gemm_output_0_DequantizeLinear_Output_vaip_31", "fix2float"),
        unsupported("/head/Softmax_output_0", "softmax"),
        *extra,
        *done(subgraphs),
        *summary(cpu, npu, subgraphs),
        (None, "Test Passed"),
    ]


def swallowed_fatal():
    return [*load(), *header(), ("F", FATAL), *summary(398, 0), (None, "Test Passed")]

"""What is known of ONNX Runtime's execution providers."""

from typing import NamedTuple

_SUFFIX = "ExecutionProvider"
CPU_PROVIDER = "CPU" + _SUFFIX
VITIS_PROVIDER = "VitisAI" + _SUFFIX
# The Azure provider comes with the CPU package, and takes no node of an ordinary model.
NO_ACCELERATORS = frozenset({CPU_PROVIDER, "Azure" + _SUFFIX})


class Provider(NamedTuple):
    """Each phrase of advice is an order, in lower case."""

    compiles: bool = False
    """Whether it fuses each subgraph that it takes into one node."""
    has_kernels: bool = False
    """Whether it leaves each node that it takes as it is. A provider may do some of both."""
    is_cpu: bool = False
    """Whether it runs its nodes on the CPU, so that they are not offloaded."""
    to_load: str = "check that this build of ONNX Runtime has the provider, and check its options"
    for_reasons: str = ""
    """How to make it say why it refuses a node, if it can."""


LOG_PLACEMENTS = "set the session's log_severity_level to 0"
_LEVELS_0 = f"{LOG_PLACEMENTS} and call set_default_logger_severity(0)"
_GPU_PACKAGE = "check that onnxruntime-gpu is installed in place of onnxruntime"
_PROVIDERS = {
    **dict.fromkeys(("CPU", "Xnnpack", "ACL", "ArmNN"), Provider(has_kernels=True, is_cpu=True)),
    "Dnnl": Provider(compiles=True, is_cpu=True),
    "QNN": Provider(
        compiles=True,
        to_load="check the provider option backend_path, and that onnxruntime-qnn is installed",
        for_reasons=LOG_PLACEMENTS,
    ),
    "OpenVINO": Provider(
        compiles=True,
        to_load="check the provider option device_type, that device's driver, and that "
        "onnxruntime-openvino is installed",
    ),
    "CoreML": Provider(
        compiles=True,
        to_load="run on macOS or iOS, and check the provider options ModelFormat and "
        "MLComputeUnits",
    ),
    "Nnapi": Provider(compiles=True, to_load="run on Android 8.1 or later, with a build for NNAPI"),
    "Tensorrt": Provider(
        compiles=True,
        to_load=f"{_GPU_PACKAGE}, and that TensorRT is on PATH or LD_LIBRARY_PATH",
    ),
    "NvTensorRTRTX": Provider(compiles=True),
    "MIGraphX": Provider(compiles=True),
    "CUDA": Provider(
        has_kernels=True,
        to_load=f"{_GPU_PACKAGE}, and that the CUDA and cuDNN that it needs are on PATH or "
        "LD_LIBRARY_PATH, or loaded by preload_dlls()",
        for_reasons=_LEVELS_0,
    ),
    "ROCM": Provider(has_kernels=True),
    "WebGpu": Provider(
        has_kernels=True,
        to_load="use a build or plug-in with WebGPU, and check that the system has a GPU adapter",
        for_reasons=_LEVELS_0,
    ),
    "Js": Provider(has_kernels=True, for_reasons=_LEVELS_0),
    "Dml": Provider(
        to_load="check the provider option device_id, and that onnxruntime-directml is installed "
        "in place of onnxruntime"
    ),
    "VitisAI": Provider(
        to_load="use the ONNX Runtime of the Ryzen AI or Vitis AI installation, and check the "
        "NPU's driver"
    ),
}
_OTHERS = ("CANN", "WebNN", "SNPE", "VSINPU", "Rknpu")
SPELLINGS = {name.lower(): name for name in (*_PROVIDERS, *_OTHERS)} | {
    "ov": "OpenVINO", "onednn": "Dnnl", "directml": "Dml", "nv": "NvTensorRTRTX", "wasm": "CPU",
}  # fmt: skip
"""From what messages, files and libraries call a provider, in lower case, to its short name."""


def provider(name: str | None) -> Provider:
    return _PROVIDERS.get(short_name(name or ""), Provider())


def short_name(name: str) -> str:
    return name.removesuffix(_SUFFIX)


def full_name(word: str) -> str:
    """Give the full name of a provider that is called cuda, TensorRT or nv_tensorrt_rtx."""
    if word.endswith(_SUFFIX):
        return word
    return SPELLINGS.get(word.lower().replace("_", ""), word) + _SUFFIX

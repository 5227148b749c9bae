"""Sessions on Qualcomm's provider. On an x86-64 Linux machine, it emulates the NPU."""

import os
from functools import cache

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read when the runtime is imported

import onnxruntime
import onnxruntime_qnn

PROVIDER = "QNNExecutionProvider"


def open_session(model, options=None, backend_path=None):
    options = options or onnxruntime.SessionOptions()
    options.add_session_config_entry("session.record_ep_graph_assignment_info", "1")
    backend = {"backend_path": backend_path or onnxruntime_qnn.get_qnn_htp_path()}
    options.add_provider_for_devices([_device()], backend)
    return onnxruntime.InferenceSession(model, options)


@cache
def _device():
    onnxruntime.disable_telemetry_events()
    onnxruntime.register_execution_provider_library(PROVIDER, onnxruntime_qnn.get_library_path())
    return next(device for device in onnxruntime.get_ep_devices() if device.ep_name == PROVIDER)

"""The cases. As a program, it runs one with a log level and a prefix for its profile."""

import os
import sys

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import models
import numpy as np
import onnxruntime
from qnn import open_session

CASES = {
    "whole": (models.classifier(), None),
    "split": (models.aligner(), None),
    "dynamic": (models.classifier(batch="N"), None),
    "unloaded": (models.classifier(), "no-such-backend.so"),
}


def session_of(case, options=None):
    model, backend_path = CASES[case]
    return open_session(model, options, backend_path)


if __name__ == "__main__":
    case, level, profile = sys.argv[1:]
    options = onnxruntime.SessionOptions()
    options.log_severity_level = int(level)
    options.enable_profiling = True
    options.profile_file_prefix = profile
    session = session_of(case, options)
    for _ in range(3):
        session.run(None, {"image": np.ones(models.IMAGE, np.float32)})
    session.end_profiling()

"""Give models to TFLite Micro: `run_tflite_micro.py load|invoke MODEL...`.

A wrong plan can crash the runtime or make it loop for ever, so this is a process of its own. For
each model, `load` has the runtime tell its arena on stderr, and `invoke` prints a line of results.
"""

import signal
import sys
from pathlib import Path

import numpy as np
from tflite_micro.python.tflite_micro.runtime import Interpreter
from tflite_micro.tensorflow.lite.micro.python.schema_py_generated import Model

_SECONDS_FOR_A_HANG = 5


def results(interpreter, graph):
    """Several inferences, so that both branches run and variables carry over."""
    random = np.random.default_rng(0)
    for flag in (True, False, True):
        for number in range(graph.InputsLength()):
            details = interpreter.get_input_details(number)
            values = random.uniform(-1, 1, details["shape"]).astype(np.float32)
            is_flag = details["dtype"] == np.bool_
            interpreter.set_input(np.array([flag]) if is_flag else values, number)
        interpreter.invoke()
        for number in range(graph.OutputsLength()):
            yield interpreter.get_output(number).tobytes().hex()


if __name__ == "__main__":
    action, *names = sys.argv[1:]
    for name in names:
        signal.alarm(_SECONDS_FOR_A_HANG)
        content = Path(name).read_bytes()
        interpreter = Interpreter.from_bytes(content, arena_size=2**20)
        if action == "load":
            interpreter.print_allocations()
        else:
            print(*results(interpreter, Model.GetRootAs(content).Subgraphs(0)), flush=True)

"""Give models to TFLite Micro: `run_tflite_micro.py load|invoke MODEL...`.

A wrong plan can crash the runtime or make it loop for ever, so this is a process of its own. For
each model, `load` has the runtime tell its arena on stderr, and `invoke` prints a line of results.
"""

import signal
import sys
from pathlib import Path

import numpy as np
from tflite_micro.python.tflite_micro.runtime import Interpreter

_SECONDS_FOR_A_HANG = 5


def results(interpreter):
    """Several inferences, so that both branches run and variables carry over."""
    random = np.random.default_rng(0)
    for flag in (True, False, True):
        interpreter.set_input(np.array([flag]), 0)
        for number in (1, 2):
            interpreter.set_input(random.uniform(-1, 1, (3, 3)).astype(np.float32), number)
        interpreter.invoke()
        yield from (interpreter.get_output(number).tobytes().hex() for number in (0, 1))


if __name__ == "__main__":
    action, *names = sys.argv[1:]
    for name in names:
        signal.alarm(_SECONDS_FOR_A_HANG)
        interpreter = Interpreter.from_bytes(Path(name).read_bytes(), arena_size=2**20)
        if action == "load":
            interpreter.print_allocations()
        else:
            print(*results(interpreter), flush=True)

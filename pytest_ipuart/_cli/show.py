"""``ipuart show``."""

from argparse import Namespace

from .._core.findings import UsageError
from .._reading.evaluate import evaluate_loaded
from .._reading.evaluation import Task, Wanted
from .._store.golden_format import is_golden_file
from . import console


def run(arguments: Namespace) -> bool:
    if is_golden_file(arguments.file):
        raise UsageError(f"{arguments.file} is a golden, which is a canonical form already")
    if (loaded := console.load_named(arguments.file, console.project_here(arguments))) is None:
        return True
    evaluation = evaluate_loaded(loaded, Task(Wanted.CANONICAL, {}))
    if evaluation.why_no_canonical:
        console.complain(str(arguments.file), evaluation.why_no_canonical)
        return True
    console.emit(evaluation.canonical)
    return False

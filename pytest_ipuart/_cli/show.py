"""``ipuart show``."""

from argparse import Namespace

from .._core.findings import UsageError
from .._core.wording import inert_json
from .._reading.evaluate import with_form
from .._render.findings import finding_lines
from .._store.golden_format import is_golden_file
from . import console


def run(arguments: Namespace) -> bool:
    if is_golden_file(arguments.file):
        raise UsageError(f"{arguments.file} is a golden, which is a canonical form already")
    if (loaded := console.load_named(arguments.file, console.project_here(arguments))) is None:
        return True
    _, artifact = loaded
    evaluation = with_form(artifact)
    if evaluation.why_no_form:
        console.warn(finding_lines(str(arguments.file), evaluation.why_no_form))
        return True
    console.emit(inert_json(evaluation.form))
    return False

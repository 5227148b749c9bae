"""``ipuart show``."""

import sys
from argparse import Namespace

from .._core.findings import InputError, UsageError
from .._pipeline import golden
from .._pipeline.project import current_project
from .._render.findings import finding_lines
from . import console


def run(arguments: Namespace) -> bool:
    if golden.is_golden_file(arguments.file):
        raise UsageError(f"{arguments.file} is a golden, which is a canonical form already")
    artifact = console.load_named(arguments.file, current_project()).artifact
    if artifact is None:
        return True
    try:
        console.emit(golden.dump([golden.member_of(artifact)]))
    except InputError as error:
        print(*finding_lines(str(arguments.file), error.findings), sep="\n", file=sys.stderr)
        return True
    return False

"""``ipuart accept``."""

from argparse import Namespace

from .._core.findings import UsageError
from .._core.wording import unknown_name
from .._formats import change_names
from .._render.findings import flagged_lines
from .._render.summary import summary_lines
from .._run.update import with_only
from . import console, updating


def run(arguments: Namespace) -> bool:
    only = [name.strip() for names in arguments.only or () for name in names.split(",")]
    for name in only:
        if name not in change_names():
            raise UsageError(unknown_name("change", name, change_names()))
    project, outcome = updating.compare_all(arguments)
    updating.record(
        project, outcome, with_only(only) if only else lambda _: True, prune=arguments.prune
    )

    verbose = arguments.verbose
    console.say(flagged_lines([c for c in outcome.judged if c.errors], verbose=verbose))
    console.say(summary_lines(outcome, with_warnings=True, verbose=verbose, with_failures=False))
    console.say(updating.closing_lines(project, outcome, arguments))
    return outcome.has_failed

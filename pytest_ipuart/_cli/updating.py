"""What ``ipuart accept`` and ``ipuart review`` share."""

from argparse import Namespace
from collections.abc import Iterator, Sequence

from .._core.findings import UsageError
from .._core.wording import count, inert
from .._drift.comparison import Comparison
from .._drift.ranking import riskiest_first
from .._project.settings_reader import overlooked_settings
from .._render import tone
from .._render.baseline import on_errors
from .._render.commands import offer
from .._render.drift import gist
from .._render.findings import cut
from .._render.tone import Toned
from .._run import parts
from .._run.accepting import Update
from . import console

_MOST_LISTED = 20


def prepare(arguments: Namespace) -> Update:
    project = console.project_here(arguments)
    paths = arguments.paths or [console.default_path(project)]
    for path in paths:
        console.require(path)
    update = Update(parts.of_build(project, paths), console.with_progress)
    if not update.outcome.checked:
        raise UsageError(
            "nothing was updated, as no file named is an artifact, or all are excluded"
        )
    update.outcome.notes += overlooked_settings(project, paths)
    return update


def closing_lines(update: Update, arguments: Namespace) -> Iterator[str]:
    """What was left, and what to do next."""
    outcome, project = update.outcome, update.project
    yield from _left_lines(outcome.comparisons, verbose=arguments.verbose)
    golden = str(arguments.golden) if arguments.golden else None
    paths = list(map(str, arguments.paths))
    advice = offer(outcome.comparisons, paths, golden, project.config)
    if outcome.has_errors:
        advice = on_errors(outcome, paths) + (f"; for the rest: {advice}" if advice else "")
    elif not advice and any(each.was_accepted for each in outcome.comparisons):
        advice = inert(f"commit the goldens in {project.shown(project.golden)}")
    if advice:
        yield Toned(f"next: {advice}", tone.ADVICE)


def _left_lines(comparisons: Sequence[Comparison], *, verbose: bool) -> Iterator[str]:
    if left := riskiest_first([each for each in comparisons if each.has_failed]):
        yield Toned(f"left {count(len(left), 'artifact')}:", tone.BAD)
        lines = [inert(f"{each.name}: {_why_left(each)}") for each in left]
        for line in cut(lines, _MOST_LISTED, verbose=verbose, noun="more artifact"):
            yield f"  {line}"


def _why_left(comparison: Comparison) -> str:
    if comparison.status in ("missing", "orphan"):
        (change,) = comparison.changes
        return f"{change.change}; {change.message}"
    return gist(comparison)

"""What ``ipuart accept`` and ``ipuart review`` share."""

from argparse import Namespace
from collections.abc import Container, Iterator

from .._core.findings import UsageError
from .._core.wording import count, inert
from .._drift.comparison import Comparison
from .._drift.ranking import riskiest_first
from .._project.names import lasting
from .._project.project import Project
from .._project.settings_reader import overlooked_settings
from .._reading.evaluation import Depth
from .._render import tone
from .._render.baseline import on_errors
from .._render.commands import offer
from .._render.drift import gist
from .._render.findings import cut
from .._run import jobs
from .._run.outcome import Outcome
from .._run.run import Run
from .._run.update import Choice, accept, finish_update
from . import console

_MOST_LISTED = 20


def compare_all(arguments: Namespace) -> tuple[Project, Outcome]:
    """Hold the build to its goldens. Nothing is written until ``record`` is called."""
    project = console.project_here(arguments)
    paths = arguments.paths or [console.default_path(project)]
    console.require(project, *paths)
    named = jobs.part_of_build(project, paths)
    project, its_jobs = named.project, jobs.against_goldens(named)
    run = Run(project, may_update=True)
    outcome = run.outcome(named, its_jobs, Depth.COMPARE, console.with_progress)
    jobs.require_right_folder(its_jobs)
    if not outcome.checked:
        raise UsageError(
            "nothing was updated, as no file named is an artifact, or all are excluded"
        )
    outcome.notes += overlooked_settings(project, paths)
    return project, outcome


def record(project: Project, outcome: Outcome, is_chosen: Choice, *, prune: bool = False) -> None:
    """Accept the chosen comparisons. The outcome then says what became of each golden."""
    outcome.comparisons = [
        accept(each) if (prune if each.status == "orphan" else is_chosen(each)) else each
        for each in outcome.comparisons
    ]
    outcome.notes += finish_update(project, outcome.comparisons)


def closing_lines(project: Project, outcome: Outcome, arguments: Namespace) -> Iterator[str]:
    """Say what was left, and what to do next."""
    yield from _left_lines(outcome, verbose=arguments.verbose)
    golden = str(arguments.golden) if arguments.golden else None
    paths = list(map(str, arguments.paths))
    advice = offer(outcome.comparisons, paths, golden, project.config)
    if outcome.has_errors:
        advice = on_errors(outcome, paths) + (f"; for the rest: {advice}" if advice else "")
    elif not advice and any(each.was_accepted for each in outcome.comparisons):
        advice = inert(f"commit the goldens in {project.shown(project.golden)}")
    if advice:
        yield tone.advice(f"next: {advice}")


def _left_lines(outcome: Outcome, *, verbose: bool) -> Iterator[str]:
    unreadable = {lasting(each.name) for each in outcome.checked if not each.is_readable}
    if left := riskiest_first([each for each in outcome.comparisons if each.has_failed]):
        yield tone.bad(f"left {count(len(left), 'artifact')}:")
        lines = [inert(f"{each.name}: {_why_left(each, unreadable)}") for each in left]
        for line in cut(lines, _MOST_LISTED, verbose=verbose, noun="more artifact"):
            yield f"  {line}"


def _why_left(comparison: Comparison, unreadable: Container[str]) -> str:
    if comparison.name in unreadable:
        return "the artifact cannot be read"  # its errors, above, say why
    if comparison.status in ("missing", "orphan"):
        (change,) = comparison.changes
        return f"{change.change}; {change.message}"
    return gist(comparison)

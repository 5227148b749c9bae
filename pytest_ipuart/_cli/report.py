"""``ipuart report``."""

from argparse import ArgumentError, ArgumentParser, Namespace
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from .._core.findings import UsageError
from .._project import build
from .._project.names import name_within
from .._project.project import Project
from .._project.settings_reader import overlooked_settings
from .._reading.evaluation import Depth
from .._render import tone
from .._render.commands import offer
from .._render.summary import summary_lines
from .._report.occasion import Occasion
from .._report.page import render_page, require_page, withdraw
from .._run import diff_jobs, jobs
from .._run.opening import open_project
from .._run.outcome import Outcome
from .._run.run import Run
from . import console


def run(arguments: Namespace) -> bool:
    command = ["ipuart", *arguments.words]
    require_page(arguments.output)
    withdraw(arguments.output, command)
    try:
        return _report(arguments, command)
    except UsageError as error:
        withdraw(arguments.output, command, str(error))
        raise


def withdraw_after_refusal(words: Sequence[str]) -> None:
    """Withdraw the old report that a refused command line names."""
    lenient = ArgumentParser(add_help=False, exit_on_error=False)
    lenient.add_argument("-o", "--output", type=Path)
    with suppress(ArgumentError):
        known, rest = lenient.parse_known_args(words)
        if known.output and "report" in rest:
            withdraw(known.output, ["ipuart", *words])


def _report(arguments: Namespace, command: list[str]) -> bool:
    project = console.project_here(arguments)
    path: Path = arguments.path or console.default_path(project)
    console.require(project, path)
    is_stated = bool(arguments.golden or project.settings.folder("golden"))
    if is_stated and not project.golden.exists():
        advice = "correct the path, or record the goldens with `ipuart accept` or --snapshot-update"
        golden = project.shown(project.golden)
        raise UsageError(f"the goldens' folder {golden} does not exist; {advice}")
    is_of_builds = bool(arguments.golden) and diff_jobs.is_build(project, project.golden)
    if is_of_builds:
        # The project's own goldens record the artifacts folder, and the other build does not.
        project = replace(project, artifacts=open_project(project.settings, project.here).artifacts)
        named, its_jobs = diff_jobs.against_build(project, path)
        outcome = Run(named.project).outcome(named, its_jobs, Depth.DRAW, console.with_progress)
    else:
        outcome = _against_goldens(project, path, are_stated=is_stated)

    if not outcome.checked:
        raise console.no_artifact(path, project)
    outcome.notes += overlooked_settings(project, [path])
    subject, other = project.shown(project.locate(path)), project.shown(project.golden)
    golden_option = other if arguments.golden else None
    advice = ""
    # A golden that is in doubt may be of another folder, and `accept` would then refuse.
    is_in_doubt = any(each.status == "refused" for each in outcome.comparisons)
    if path.is_dir() and not (is_of_builds or is_in_doubt):
        advice = offer(outcome.comparisons, [subject], golden_option, project.config)
    occasion = Occasion(
        command,
        project.here,
        subject,
        other_build=other if is_of_builds else None,
        has_failed=outcome.has_failed,
        advice=advice,
    )
    console.write_output(arguments.output, render_page(outcome, occasion))
    summary = summary_lines(outcome, with_warnings=True, verbose=False, of_goldens=not is_of_builds)
    console.say([*summary, tone.advice(f"next: open {arguments.output}")])
    return outcome.has_failed


def _against_goldens(project: Project, path: Path, *, are_stated: bool) -> Outcome:
    """Unless the user has said where the goldens are, a file on its own need not have one."""
    if path.is_dir():
        named = build.of_folder(project.for_folder(path), path)
    else:
        file = build.main_file(project.locate(path))
        try:
            named = jobs.part_of_build(project, [file])
        except jobs.NoGoldenError:
            named = build.of_whole_units(project, [file])
    its_jobs = jobs.against_goldens(named)
    outcome = Run(named.project).outcome(named, its_jobs, Depth.DRAW, console.with_progress)
    is_of_build = project.artifacts and name_within(project.artifacts, project.locate(path))
    if not project.golden.is_dir():
        outcome.comparisons = []
    elif not (path.is_dir() or are_stated or is_of_build):
        outcome.comparisons = [each for each in outcome.comparisons if each.status != "missing"]
    if not outcome.comparisons:
        outcome.notes.insert(0, "no golden applies, so nothing was compared")
    return outcome

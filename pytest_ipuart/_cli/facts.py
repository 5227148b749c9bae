"""``ipuart facts``."""

import os
import sys
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from .._core.findings import UsageError
from .._project import build
from .._project.project import Project
from .._reading.evaluation import Depth
from .._render.commands import command
from .._render.fact_sheet import fact_rows, sheet_csv, sheet_data, sheet_lines
from .._render.findings import flagged_lines
from .._run import jobs
from .._run.run import Run
from . import console


def run(arguments: Namespace) -> bool:
    project = console.project_here(arguments)
    paths = arguments.paths or [arguments.golden or _default_path(project)]
    console.require(project, *paths)
    project = replace(project, baseline=Path(os.devnull))  # no known error changes a fact
    named = build.of_paths(project, paths)
    outcome = Run(project).outcome(
        named, jobs.each_file(named.files), Depth.CHECK, console.with_progress
    )
    files = {result.job.new[0]: result.checked[0] for result in outcome.results}
    held = {file: each for file, each in files.items() if each.role in ("artifact", "golden")}
    if not held:
        raise console.no_artifact(paths[0], project)

    rows = fact_rows(project, held)
    if arguments.format == "json":
        console.emit_json(sheet_data(rows))
    elif arguments.format == "csv":
        console.emit(sheet_csv(rows).encode())
    else:
        console.say(sheet_lines(rows, in_full=arguments.verbose or not sys.stdout.isatty()))

    broken = [each for each in held.values() if not each.is_readable]
    without_row = [*broken, *(each for each in files.values() if each.role == "other")]
    console.warn(flagged_lines(without_row, verbose=arguments.verbose))
    return bool(broken)


def _default_path(project: Project) -> Path:
    """Goldens may be stale, so they never stand in for the build unasked."""
    try:
        console.require(project, path := console.default_path(project))
    except UsageError as error:
        if not project.golden.is_dir():
            raise
        of_goldens = command("facts", [project.shown(project.golden)], config=project.config)
        raise UsageError(f"{error}; for the goldens' facts: {of_goldens}") from None
    return path

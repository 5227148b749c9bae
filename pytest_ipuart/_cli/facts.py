"""``ipuart facts``."""

import sys
from argparse import Namespace
from pathlib import Path

from .._core.findings import UsageError
from .._policy import verdict
from .._project.project import Project
from .._reading.evaluation import Evaluation, Wanted
from .._reading.recognise import PassedOver
from .._render.commands import command
from .._render.fact_sheet import sheet_csv, sheet_data, sheet_lines
from .._render.findings import flagged_lines
from .._run import fact_sheet, plan
from .._run.examiner import Examiner, is_held
from .._run.run import Run
from . import console


def run(arguments: Namespace) -> bool:
    project = console.project_here(arguments)
    paths = arguments.paths or [arguments.golden or _default_path(project)]
    for path in paths:
        console.require(path)
    reader = Run(Examiner(project, Wanted.FACTS | Wanted.OWN_FILES))
    results = reader.evaluate_all(plan.of_paths(project, paths), console.with_progress)
    held = {
        f: each for f, each in results.items() if isinstance(each, Evaluation) and is_held(each)
    }
    if not held:
        raise console.no_artifact(paths[0], project)

    rows = fact_sheet.rows(project, held)
    if arguments.format == "json":
        console.emit_json(sheet_data(rows))
    elif arguments.format == "csv":
        console.emit(sheet_csv(rows).encode())
    else:
        console.say(sheet_lines(rows, in_full=arguments.verbose or not sys.stdout.isatty()))

    broken = [reader.check(file, each) for file, each in held.items() if not each.is_readable]
    others = {file: each for file, each in results.items() if isinstance(each, PassedOver)}
    without_row = [*broken, *verdict.passed_over(others, project)]
    console.warn(flagged_lines(without_row, verbose=arguments.verbose))
    return bool(broken)


def _default_path(project: Project) -> Path:
    """Goldens may be stale, so they never stand in for the build unasked."""
    try:
        console.require(path := console.default_path(project))
    except UsageError as error:
        if not project.golden.is_dir():
            raise
        of_goldens = command("facts", [project.shown(project.golden)], config=project.config)
        raise UsageError(f"{error}; for the goldens' facts: {of_goldens}") from None
    return path

"""``ipuart report``."""

from argparse import Namespace
from pathlib import Path

from .._core.findings import UsageError
from .._engine import plan
from .._engine.evaluate import Wanted
from .._engine.examiner import Examiner
from .._engine.outcome import Comparison
from .._engine.plan import Plan
from .._engine.run import Run
from .._engine.settings_reader import overlooked_settings
from .._render import tone
from .._render.summary import summary_lines
from .._render.tone import Toned
from .._report.page import render_page
from . import console


def run(arguments: Namespace) -> bool:
    project = console.project_here(arguments)
    path: Path = arguments.path or console.default_path(project)
    console.require(path)
    is_folder = path.is_dir()
    if (arguments.golden or project.settings.folder("golden")) and not project.golden.is_dir():
        advice = "correct the path, or record the goldens with pytest --snapshot-update"
        golden = project.shown(project.golden)
        raise UsageError(f"the goldens' folder {golden} does not exist; {advice}")
    if is_folder:
        project = project.for_folder(path)
        planned = plan.of_folder(project, path)
    else:
        planned = Plan(project, [plan.of_file(project, path)])
    wanted = Wanted.CHECK | Wanted.FIGURES
    if project.golden.is_dir():
        wanted |= Wanted.CANONICAL
    outcome = Run(Examiner(project, wanted)).everything(planned, console.with_progress)

    if not outcome.checked:
        raise console.no_artifact(path, project)
    if project.shown(project.locate(arguments.output)) in {each.path for each in outcome.checked}:
        raise UsageError(f"{arguments.output} is an artifact; choose another name for the report")
    if not is_folder:
        outcome.comparisons = list(filter(_applies_to_one_file, outcome.comparisons))
    if not outcome.comparisons:
        outcome.notes.insert(0, "no golden applies, so nothing was compared")
    outcome.notes += overlooked_settings(project, [path])
    page = render_page(outcome, project.shown(project.locate(path)))
    console.write_output(arguments.output, page)
    summary = summary_lines(outcome, with_warnings=True, verbose=False)
    console.say([*summary, Toned(f"next: open {arguments.output}", tone.ADVICE)])
    return outcome.has_failed


def _applies_to_one_file(comparison: Comparison) -> bool:
    """A file on its own may have another name than in its build, or be one of a unit's set."""
    changes = comparison.difference.changes
    is_of_set = any(change.change == "artifact.removed" for change in changes)
    return comparison.status != "missing" and not is_of_set

"""``ipuart report``."""

from argparse import Namespace
from pathlib import Path

from .._core.findings import UsageError
from .._pipeline import build, loading
from .._pipeline.judging import idle_waivers, judge_loaded
from .._pipeline.project import absolute, open_project
from .._pipeline.results import Results
from .._pipeline.review import Review
from .._pipeline.settings import find_settings
from .._render.summary import summary_lines
from .._report.page import render_page
from . import console


def run(arguments: Namespace) -> bool:
    path: Path = arguments.path
    console.require(path)
    if arguments.golden and not arguments.golden.is_dir():
        raise UsageError(f"the goldens' folder {arguments.golden} does not exist")
    is_folder = path.is_dir()
    project = open_project(
        find_settings(Path.cwd()), path if is_folder else None, golden=arguments.golden
    )
    if is_folder:
        found = build.survey(path, project)
    else:
        entry = project.entry(path)
        is_artifact, kind = loading.sniff(entry, project)
        if not is_artifact:
            raise UsageError(f"{path}: {loading.NO_KNOWN_KIND.message}")
        found = build.Build(project, absolute(path), {entry: kind}, 0)

    if absolute(arguments.output) in {entry.path for entry in found.kinds}:
        raise UsageError(f"{arguments.output} is an artifact; choose another name for the report")
    results, units = Results(passed_over=found.passed_over), found.units()
    has_goldens = project.golden.is_dir()
    for name, entries in console.with_progress(units.items(), len(units)):
        files = [build.load_artifact(entry, project) for entry in entries]
        results.checked += map(judge_loaded, files)
        if has_goldens:
            review = build.compare_unit(name, files, project)
            if is_folder or _applies_to_one_file(review):
                results.reviews.append(review)
    if not results.reviews:
        results.notes.append("no golden applies, so nothing was compared")
    if is_folder:
        results.reviews += [
            Review(name, "orphan", problem=build.ORPHAN) for name in found.orphans()
        ]
        results.unattached += filter(None, [found.idle_expectations()])
        results.notes += idle_waivers(project.settings, results.checked) if found.is_whole else []
    console.write_output(arguments.output, render_page(results, found))
    console.say(
        [
            *summary_lines(results, with_warnings=True, verbose=False),
            f"next: open {arguments.output}",
        ]
    )
    return results.has_failed


def _applies_to_one_file(review: Review) -> bool:
    """A file on its own may have another name than in its build, or be one of a tile's set."""
    is_of_set = any(change.change == "artifact.removed" for change in review.difference.changes)
    return review.status != "missing" and not is_of_set

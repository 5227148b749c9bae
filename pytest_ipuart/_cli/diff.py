"""``ipuart diff``."""

import os
from argparse import Namespace
from collections.abc import Iterator, Sequence
from pathlib import Path

from .._core.findings import UsageError
from .._core.wording import count
from .._drift.comparison import Comparison
from .._drift.ranking import riskiest_first
from .._project.names import name_within
from .._project.project import Project
from .._reading.own_files import holds_something
from .._render import tone
from .._render.commands import command, offer
from .._render.correctness import correctness_lines
from .._render.data import diff_data
from .._render.drift import detail_lines
from .._render.markdown import markdown_lines
from .._render.review import review_lines
from .._run import diff_jobs
from .._run.jobs import Job
from .._run.run import Run
from . import console

# What git difftool passes for the missing side of an added or deleted file.
_NO_FILE = (Path("/dev/null"), Path("nul"))


def run(arguments: Namespace) -> bool:
    project, paths = console.project_here(arguments), arguments.paths
    if arguments.rev is not None:
        jobs = _with_revision(project, arguments.rev, paths)
    elif len(paths) == 2:
        jobs = _with_each_other(project, *paths, is_golden_named=bool(arguments.golden))
    else:
        raise UsageError("give the old and the new, as in `ipuart diff golden build`, or --rev REV")
    new = project.locate(paths[-1] if paths else console.default_path(project))
    is_whole = new.is_dir() and project.for_folder(new).root == new
    comparisons = Run(project).differences(jobs, console.with_progress, is_whole=is_whole)
    if arguments.format == "json":
        console.emit_json(diff_data(comparisons))
    elif arguments.format == "markdown":
        console.emit_lines(markdown_lines(comparisons, verbose=arguments.verbose))
    else:
        console.say(_text_lines(comparisons, verbose=arguments.verbose))
        if arguments.rev is None and (advice := _advice(project, comparisons, arguments)):
            console.say([tone.advice(f"next: {advice}")])
    return any(each.fails_the_run for each in comparisons)


def _with_revision(project: Project, revision: str, paths: Sequence[Path]) -> list[Job]:
    if len(paths) > 1:
        raise UsageError("with --rev, the goldens are the old side; give only the new one")
    (path,) = paths or [console.default_path(project)]
    console.require(project, path)
    return diff_jobs.of_revision(project, revision, path)


def _with_each_other(project: Project, old: Path, new: Path, *, is_golden_named: bool) -> list[Job]:
    before, after = (None if path in _NO_FILE else path for path in (old, new))
    named = [path for path in (before, after) if path]
    if (
        project.locate(old) == project.golden
        and not os.path.lexists(project.golden)
        and new.is_dir()
    ):
        golden = str(old) if is_golden_named else None
        accept = command("accept", [str(new)], golden=golden, config=project.config)
        raise UsageError(f"{old}: there is no such folder yet; record the goldens with `{accept}`")
    console.require(project, *named)
    if old.is_dir() and new.is_dir():
        return diff_jobs.of_folders(project, old, new)
    if not named or any(path.is_dir() for path in named):
        raise UsageError("give two files, or two folders")
    jobs = diff_jobs.of_files(project, before, after)
    for file in (file for job in jobs for file in (*job.old, *job.new)):
        if not holds_something(project, file):
            raise console.no_artifact(Path(project.shown(file.path)), project)
    return jobs


def _text_lines(comparisons: Sequence[Comparison], *, verbose: bool) -> Iterator[str]:
    """Word the comparisons: a single one in full, and several as groups of changes."""
    changed = [comparison for comparison in comparisons if comparison.changes]
    compared = sum(bool(each.changes or each.before or each.after) for each in comparisons)
    is_single = compared == 1
    yield from (correctness_lines if is_single else review_lines)(comparisons, verbose=verbose)
    if is_single or verbose:
        for comparison in riskiest_first(changed):
            yield from detail_lines(comparison, verbose=verbose)
    if not changed:
        yield f"no drift in {count(compared, 'artifact')}"
    elif not is_single:
        rest = "" if verbose else "; -v shows each in full"
        yield f"{len(changed):,} of {count(compared, 'artifact')} changed{rest}"


def _advice(project: Project, comparisons: Sequence[Comparison], arguments: Namespace) -> str:
    """Say how to accept the changes. Empty unless the goldens were compared with a build."""
    old, new = map(project.locate, arguments.paths)
    is_build = new.is_dir() and name_within(project.golden, new) is None
    if name_within(project.golden, old) != "" or not is_build:
        return ""
    # Here, a golden with no artifact is a change like any other.
    as_updates = [
        c._replace(status="orphan") if c.before and not c.after else c for c in comparisons
    ]
    golden = project.shown(project.golden) if arguments.golden else None
    return offer(as_updates, [project.shown(new)], golden, project.config)

"""``ipuart baseline``."""

from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from .._core.findings import UsageError
from .._core.wording import inert
from .._policy.baseline import Baseline
from .._policy.tightening import Amendment, KnownError
from .._policy.verdict import Checked
from .._project import build
from .._project.project import Project
from .._project.settings_reader import overlooked_settings
from .._reading.evaluation import Depth
from .._render import tone
from .._render.baseline import by_artifact, counted
from .._render.commands import command
from .._render.findings import flagged_lines
from .._render.summary import tally
from .._run import jobs
from .._run.outcome import OLDER_BASELINE, Outcome
from .._run.run import Run
from .._store import baseline_format
from . import console


def run(arguments: Namespace) -> bool:
    project, verbose = console.project_here(arguments), arguments.verbose
    file = project.baseline
    shown, is_first = inert(project.shown(file)), not file.exists()
    if arguments.tighten and is_first:
        raise UsageError(f"there is no {shown} to tighten; write it without --tighten")
    path = arguments.path or _default_path(project)
    console.require(project, path)
    project = project.for_folder(path) if path.is_dir() else project
    named, checker = build.of_whole_units(project, [project.locate(path)]), Run(project)
    outcome = checker.outcome(
        named, jobs.against_goldens(named), Depth.CHECK, console.with_progress
    )
    if not outcome.checked:
        raise console.no_artifact(path, project)

    amendment = Amendment(checker.baseline, outcome.checked, named.folders)
    amendment.require_own()
    if arguments.tighten:
        left, added = [checked for checked in outcome.judged if checked.errors], []
        # In a broken build, an error may be missing because its file is.
        fixed = [] if left else amendment.fixed()
        recorded = amendment.tightened() if fixed else checker.baseline.recorded
    else:
        left, added = list(_refused(outcome)), amendment.added()
        fixed, recorded = amendment.fixed(), amendment.rewritten()
    if fixed or not arguments.tighten:
        console.write_output(file, baseline_format.dump(recorded))

    entries = [KnownError(name, e.rule) for name, errors in recorded.errors.items() for e in errors]
    lines = [*flagged_lines(left, verbose=verbose), tally(outcome)]
    if fixed:
        lines.append(tone.good(f"fixed: {by_artifact(fixed, verbose=verbose)}"))
    if added and not is_first:
        lines.append(tone.bad(f"now let pass: {by_artifact(added, verbose=verbose)}"))
    lines.append(f"{shown}: {counted(entries)}")
    notes = [note for note in outcome.notes if arguments.tighten or note != OLDER_BASELINE]
    lines += map(inert, [*notes, *overlooked_settings(project, [path])])
    if left or is_first or fixed or added:
        advice = _fixing(arguments) if left else _committing(project, arguments, is_first=is_first)
        lines.append(tone.advice(f"next: {advice}"))
    console.say(lines)
    return bool(left)


def _fixing(arguments: Namespace) -> str:
    if arguments.tighten:
        return "fix the new errors above, and then tighten"
    return "fix the errors above, which are of a sort that no baseline holds"


def _committing(project: Project, arguments: Namespace, *, is_first: bool) -> str:
    commit = f"commit {inert(project.shown(project.baseline))}"
    if not is_first:
        return commit
    paths = [str(arguments.path)] if arguments.path else []
    return f"{commit}, and record the goldens: {command('accept', paths, config=project.config)}"


def _default_path(project: Project) -> Path:
    folder = Baseline(project).folder
    return Path(project.shown(folder)) if folder else console.default_path(project)


def _refused(outcome: Outcome) -> Iterator[Checked]:
    """List what no baseline holds: errors on files that were not read, and on the whole build."""
    for checked in outcome.judged:
        if checked.errors and not (checked.standing and checked.standing.is_told_in_full):
            yield checked

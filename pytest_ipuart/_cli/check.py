"""``ipuart check``."""

import os
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from .._core.findings import UsageError
from .._core.wording import inert
from .._policy.verdict import Checked
from .._project import build
from .._project.project import Project
from .._project.settings_reader import overlooked_settings
from .._reading.evaluation import Depth
from .._render import github, tone
from .._render.baseline import baseline_lines
from .._render.data import check_data
from .._render.findings import flagged_lines
from .._render.moves import stated_facts
from .._render.summary import summary_lines, tally
from .._run import jobs
from .._run.run import Run
from . import console

_MOST_LISTED = 10


def run(arguments: Namespace) -> bool:
    project = replace(console.project_here(arguments), skips_others=arguments.skip_others)
    if arguments.schema_only:
        values = {**project.settings.values, "expect": ()}
        project = replace(project, settings=replace(project.settings, values=values))
    paths = arguments.paths or [console.default_path(project)]
    unread = _unread(project, list(dict.fromkeys(paths)))
    named = build.of_paths(project, paths)
    if not (named.files or named.folders or arguments.skip_others):
        raise UsageError("nothing was checked, as all that you named is excluded")
    depth = Depth.READ if arguments.schema_only else Depth.CHECK
    outcome = Run(project).outcome(named, jobs.each_file(named.files), depth, console.with_progress)
    outcome.notes[:0] = unread
    if not arguments.schema_only:
        outcome.notes += overlooked_settings(project, paths)

    everything, verbose = [*outcome.unattached, *outcome.checked], arguments.verbose
    if arguments.format == "json":
        console.emit_json(check_data(outcome))
    elif arguments.format == "github":
        lines = github.annotations(everything)
        lines += map(github.notice, outcome.notes)
        console.emit_lines([*lines, tally(outcome), *baseline_lines(outcome, verbose=verbose)])
    else:
        console.say(_sound_lines(everything, verbose=verbose))
        console.say(flagged_lines(everything, verbose=verbose))
        console.say(summary_lines(outcome, with_warnings=False, verbose=verbose))
    return outcome.has_failed


def _unread(project: Project, paths: list[Path]) -> list[str]:
    console.require(project, *paths)
    odd = [
        path for path in paths if os.path.lexists(path) and not (path.is_file() or path.is_dir())
    ]
    notes = [f"{path} is no regular file, and was not read" for path in odd]
    if odd == paths:
        raise UsageError("\n".join(notes))
    return notes


def _sound_lines(results: list[Checked], *, verbose: bool) -> Iterator[str]:
    if verbose or len(results) <= _MOST_LISTED:
        for checked in results:
            if checked.kind and not checked.errors:
                stated = stated_facts(checked.kind, checked.facts)
                facts = [f"{fact}={value}" for fact, value in stated.items()]
                verdict, toned = "ok", tone.good
                if any(finding.is_known for finding in checked.findings):
                    verdict, toned = "no new error", tone.doubtful
                elif any(finding.hides_more for finding in checked.findings):
                    verdict, toned = "no error, but not checked in full", tone.doubtful
                line = f"{checked.path}: {verdict} ({' '.join([checked.kind, *facts])})"
                yield toned(inert(line))

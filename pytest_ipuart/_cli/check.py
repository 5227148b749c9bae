"""``ipuart check``."""

from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from .._core.findings import UsageError
from .._core.wording import count, inert
from .._pipeline import discovery, settings_file
from .._pipeline.batch import Task, check_all
from .._pipeline.judging import Checked, idle_expectations, idle_waivers
from .._pipeline.project import absolute, name_within, open_project
from .._pipeline.results import Results
from .._pipeline.settings import Settings, find_settings
from .._render import github
from .._render.data import check_data
from .._render.drift import stated_facts
from .._render.findings import cut, finding_lines, headline
from .._render.summary import summary_lines
from . import console

_IN_FULL = 10
_IN_A_LINE = 40


def run(arguments: Namespace) -> bool:
    results = _check(arguments, find_settings(Path.cwd()))
    everything = [*results.unattached, *results.checked]
    summary = summary_lines(results, with_warnings=False, verbose=arguments.verbose)
    if arguments.format == "json":
        console.emit_json(check_data(results))
    elif arguments.format == "github":
        lines = [github.annotation(c.path, finding) for c in everything for finding in c.findings]
        lines += [*map(github.notice, results.notes), next(summary)]
        console.emit_lines(lines)
    else:
        console.say([*_file_lines(everything, verbose=arguments.verbose), *summary])
    return results.has_failed


def _tasks_of(path: Path, settings: Settings, *, schema_only: bool) -> list[Task]:
    console.require(path)
    usual = open_project(settings)
    project = open_project(settings, path) if path.is_dir() else usual
    entries = discovery.entries(path, project) if path.is_dir() else [project.entry(path)]
    tasks = [Task(entry, project, schema_only) for entry in entries]
    if project.root != usual.root and settings.folder("artifacts"):
        # Inside the settings' folder, a file has the same name however it was reached.
        tasks = [
            Task(usual.entry(path), usual, schema_only) if path.is_relative_to(usual.root) else task
            for task, (path, _) in zip(tasks, entries, strict=True)
        ]
    return [task for task in tasks if not settings.lists("exclude", task.entry.name)]


def _check(arguments: Namespace, settings: Settings) -> Results:
    by_path = {
        p: _tasks_of(p, settings, schema_only=arguments.schema_only) for p in arguments.paths
    }
    tasks = {task.entry.path: task for listed in by_path.values() for task in listed}
    folders = {p: [task.entry.path for task in by_path[p]] for p in by_path if p.is_dir()}
    is_whole = any(not name_within(open_project(settings, p).root, absolute(p)) for p in folders)
    unread = [
        f"{p} is no regular file, and was not read"
        for p in by_path
        if not (p.is_file() or p in folders)
    ]
    if len(unread) == len(by_path):
        raise UsageError("\n".join(unread))

    done = dict(console.with_progress(check_all(list(tasks.values()), arguments.jobs), len(tasks)))
    outcomes = {path: done[position] for position, path in enumerate(tasks)}
    for folder, paths in folders.items():
        if not any(outcomes[path] for path in paths if path.name not in settings_file.NAMES):
            raise discovery.nothing_found(folder, len(paths))
    own_files = [outcome.checked for outcome in outcomes.values() if outcome and outcome.is_own]
    results = Results(
        checked=[
            outcome.checked for outcome in outcomes.values() if outcome and not outcome.is_own
        ],
        unattached=[checked for checked in own_files if checked.findings],
        notes=unread,
        passed_over=sum(outcome is None for outcome in outcomes.values()),
    )
    if valid := len(own_files) - len(results.unattached):
        results.notes.append(
            f"{count(valid, 'golden or settings file', 'golden and settings files')} valid"
        )
    if is_whole and results.checked and not arguments.schema_only:
        if idle := idle_expectations(settings, [(c.name, c.kind) for c in results.checked]):
            results.unattached.append(idle)
        results.notes += idle_waivers(settings, results.checked)
    return results


def _file_lines(results: list[Checked], *, verbose: bool) -> Iterator[str]:
    if verbose or len(results) <= _IN_FULL:
        for checked in results:
            if not checked.errors:
                facts = [f"{fact}={value}" for fact, value in stated_facts(checked.facts).items()]
                yield inert(f"{checked.path}: ok ({' '.join([str(checked.kind), *facts])})")
    flagged = sorted((c for c in results if c.findings), key=lambda checked: not checked.errors)
    in_full = len(flagged) if verbose else _IN_FULL
    for checked in flagged[:in_full]:
        yield from finding_lines(checked.path, checked.findings, verbose=verbose)
    rest = [headline(checked.path, checked.findings[0]) for checked in flagged[in_full:]]
    yield from cut(rest, _IN_A_LINE, verbose=False, noun="more file")

"""Checking many files, on several cores where that pays."""

import os
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from .._core.artifact import Origin
from .._core.findings import InputError
from .._core.source import open_source
from . import across, golden, loading, settings_file
from .judging import Checked, judge_loaded
from .project import Entry, Project
from .settings import read_settings

# Below this, starting processes costs more than they save.
_LEAST_BYTES_TO_SHARE = 8 * 2**20


class Task(NamedTuple):
    entry: Entry
    project: Project
    schema_only: bool


class Outcome(NamedTuple):
    checked: Checked
    is_own: bool = False
    """Whether the file is a golden or holds settings, and so is no artifact."""


def check_all(tasks: Sequence[Task], jobs: int | None) -> Iterator[tuple[int, Outcome | None]]:
    """Each task's position and outcome, which is None for a file of no known kind."""
    postponed = []
    for position, outcome in enumerate(_first_round(tasks, jobs or _default_jobs(tasks))):
        if isinstance(outcome, loading.Loaded):
            postponed.append((position, outcome))
            continue
        if outcome and outcome.checked.footprint:
            across.remember(tasks[position].entry.path, outcome.checked.footprint)
        yield position, outcome
    for position, loaded in postponed:
        yield position, Outcome(judge_loaded(loaded))


def _default_jobs(tasks: Sequence[Task]) -> int:
    size = sum(
        os.path.getsize(task.entry.path) for task in tasks if os.path.isfile(task.entry.path)
    )
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return cores or 1 if size >= _LEAST_BYTES_TO_SHARE else 1


def _first_round(tasks: Sequence[Task], jobs: int) -> Iterable[Outcome | loading.Loaded | None]:
    jobs = min(jobs, len(tasks), 61)  # Windows cannot wait on more processes
    if jobs <= 1:
        yield from map(_check, tasks)
        return
    from concurrent.futures import ProcessPoolExecutor

    pool = ProcessPoolExecutor(jobs)
    try:
        yield from pool.map(_check, tasks, chunksize=min(max(len(tasks) // (8 * jobs), 1), 32))
    finally:
        pool.shutdown(cancel_futures=True)


def _check(task: Task) -> Outcome | loading.Loaded | None:
    """An artifact that needs its neighbours comes back unjudged."""
    with loading.collector_paused():
        loaded = loading.load(task.entry, task.project)
        if loaded is None:
            return _check_own_file(task)
        if loaded.artifact and across.needs_neighbours(loaded.kind) and not task.schema_only:
            return loaded
        outcome = Outcome(judge_loaded(loaded, schema_only=task.schema_only))
        del loaded  # freed now, its records never reach the collector
    return outcome


def _check_own_file(task: Task) -> Outcome | None:
    path = task.entry.path
    loaded = loading.Loaded(Origin(task.entry.name, path, task.project), None, None)
    try:
        if path.name in settings_file.NAMES:
            if not settings_file.may_hold_settings(path) or read_settings(path) is None:
                return None
        elif (source := open_source(path)) and golden.is_golden(source.head):
            golden.parse(source.text)
        else:
            return None
    except InputError as error:
        loaded = loaded._replace(findings=error.findings)
    return Outcome(judge_loaded(loaded), is_own=True)

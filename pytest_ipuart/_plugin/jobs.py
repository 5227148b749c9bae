"""What each of our items is about."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import Literal, NamedTuple

from .._core.findings import UNREADABLE
from .._core.wording import excerpt, inert
from .._drift.comparison import Checked, Comparison
from .._policy import budgets, verdict
from .._reading.recognise import File
from .._run import plan
from .._run.plan import Build
from .._store import orphans
from .._store.orphans import Orphan

# pytest splits a node id wherever two colons meet.
_SEPARATING_COLON = re.compile(r":(?=:|\Z)|(?<=:):")
ESCAPED_COLON = "%3A"


class Job(NamedTuple):
    item: Literal["check", "golden", "expect"]
    name: str
    """That of the file under which the item stands."""
    path: Path
    file_id: str
    unit: str = ""
    files: Sequence[File] = ()
    """All of the unit's."""
    orphan: Orphan | None = None
    known: Checked | None = None
    """For a file that is no artifact, and has an item only because it is known to fail."""

    @property
    def node_id(self) -> str:
        return f"{self.file_id}::{self.item}"


def jobs_of(build: Build, rootdir: Path) -> Iterator[Job]:
    project, units = build.project, plan.units(build.artifacts)

    @cache
    def folder_at(name: str) -> tuple[Path, str]:
        """With the start of its files' node ids."""
        path = project.root / name
        return path, _node_id(path / "*", rootdir).removesuffix("*")

    @lru_cache(1)
    def place(name: str) -> tuple[Path, str]:
        folder, _, file = inert(name).rpartition("/")
        path, start = folder_at(folder)
        return path / file, start + _escaped(file)

    def job(item: Literal["check", "golden"], name: str, unit: str) -> Job:
        return Job(item, name, *place(name), unit, units.get(unit, ()))

    for unit, files in units.items():
        yield from (job("check", file.name, unit) for file in files)
        yield job("golden", files[0].name if len(files) == 1 else unit, unit)
    for orphan in orphans.find(project, build.folder, units):
        yield job("golden", orphan.name, orphan.name)._replace(orphan=orphan)
    for checked in verdict.passed_over(build.passed_over, project):
        if checked.errors:
            yield job("check", checked.name, checked.name)._replace(known=checked)
    settings = project.settings
    if build.is_whole and settings.file and budgets.is_at_stake(settings, build.artifacts):
        file_id = _node_id(settings.file, rootdir)
        yield Job("expect", project.shown(settings.file), settings.file, file_id)


def unfinished(job: Job, build: Build, cause: str) -> Checked | Comparison:
    """For an item that failed and left no result, as when its worker crashed."""
    project = build.project
    problem = f"::{job.item} did not finish: {excerpt(cause, 200)}"
    if job.item == "golden":
        golden = project.shown(project.golden_path(job.unit))
        return Comparison(job.unit, "refused", problem=problem, golden=golden)
    kind = next((build.artifacts[file].kind for file in job.files if file.name == job.name), None)
    finding = UNREADABLE.finding(problem, cure="Run it again: the file has not been judged.")
    return Checked(job.name, project.shown(job.path), kind, findings=(finding,))


def _node_id(path: Path, rootdir: Path) -> str:
    with suppress(ValueError):  # another drive, on Windows
        path = Path(os.path.relpath(path, rootdir))
    return _escaped(path.as_posix())


def _escaped(text: str) -> str:
    return _SEPARATING_COLON.sub(ESCAPED_COLON, text) if ":" in text else text

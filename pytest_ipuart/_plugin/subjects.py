"""What each of our items is about."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Literal, NamedTuple

from .._core.wording import inert
from .._policy import whole_build
from .._project.build import File
from .._project.names import relative
from .._run import jobs
from .._run.jobs import Job
from .._run.outcome import Result
from .survey import Survey

# pytest splits a node id wherever two colons meet.
_SEPARATING_COLON = re.compile(r":(?=:|\Z)|(?<=:):")
ESCAPED_COLON = "%3A"


class Subject(NamedTuple):
    item: Literal["check", "golden", "expect"]
    job: Job
    path: Path
    file_id: str
    """The node id of the file under which the item stands."""
    file: File | None = None
    """The one file that a ::check item is about."""

    @property
    def node_id(self) -> str:
        return f"{self.file_id}::{self.item}"

    @property
    def files(self) -> Sequence[File]:
        return [self.file] if self.file else self.job.new


def subjects_of(survey: Survey, skipped: Sequence[Result], rootdir: Path) -> Iterator[Subject]:
    """A unit's only file goes by its lasting name, so that its node ids outlast a rebuild."""
    project, settings = survey.project, survey.project.settings

    @cache
    def folder_at(name: str) -> tuple[Path, str]:
        """A folder's path, and the start of its files' node ids."""
        path = project.root / name
        return path, _node_id(path / "*", rootdir).removesuffix("*")

    @lru_cache(1)
    def place(name: str, shown_name: str) -> tuple[Path, str]:
        folder, _, file = inert(name).rpartition("/")
        path, start = folder_at(folder)
        return path / file, start + _escaped(inert(shown_name).rpartition("/")[2])

    for job in jobs.against_goldens(survey.build._replace(files=survey.artifacts)):
        job, is_single = job._replace(are_artifacts=True), len(job.new) == 1
        for file in job.new:
            yield Subject(
                "check", job, *place(file.name, job.name if is_single else file.name), file
            )
        yield Subject("golden", job, *place(job.new[0].name if is_single else job.name, job.name))
    for job, (checked,), _ in skipped:
        if checked.errors:
            yield Subject("check", job, *place(job.name, job.name), *job.new)
    stated = settings.file if survey.build.is_whole else None
    if stated and whole_build.is_at_stake(settings, survey.artifacts, survey.identify):
        yield Subject("expect", Job(project.shown(stated), ()), stated, _node_id(stated, rootdir))


def _node_id(path: Path, rootdir: Path) -> str:
    return _escaped(relative(path, rootdir))


def _escaped(text: str) -> str:
    return _SEPARATING_COLON.sub(ESCAPED_COLON, text) if ":" in text else text

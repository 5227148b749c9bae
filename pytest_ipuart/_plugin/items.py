"""The items that artifacts become."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import pytest

from .._core.groups import group_by
from . import internals
from .endings import Ending
from .internals import HooksByFolder
from .jobs import Job

Perform = Callable[[Job], Ending]
_GROUP = "ipuart-"


class Failure(Exception):
    """Carries a finished message."""


class ArtifactItem(pytest.Item):
    """A plain item: users' autouse fixtures do not run for it, and syrupy keeps no copy of it."""

    def __init__(self, *, job: Job, perform: Perform, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.job, self._perform = job, perform
        self.packed_result = ""
        # pytest would work the same path out again, at a cost that shows on a whole chip.
        _, line, title = self.reportinfo()
        self.location = (job.file_id.replace("/", os.sep), line, title)

    @property
    def ihook(self) -> Any:
        return (self.parent or self.session).ihook

    def runtest(self) -> None:
        self.packed_result, failure = self._perform(self.job)
        if failure:
            raise Failure(failure)

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        if isinstance(excinfo.value, Failure):
            return internals.failure_text(excinfo, self.job.path)
        return super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.job.path, 0, f"[{self.name}] {self.job.file_id}"


class ArtifactFile(pytest.Collector):
    """Not a pytest.File, which --lf drops if its node id names no file, as for an orphan."""

    def __init__(
        self, *, jobs: Sequence[Job], perform: Perform, hooks: HooksByFolder, **arguments: Any
    ) -> None:
        super().__init__(**arguments)
        self._hooks = hooks
        self._items = [
            ArtifactItem.from_parent(self, name=job.item, job=job, perform=perform) for job in jobs
        ]

    @property
    def ihook(self) -> Any:
        return self._hooks.of(self)

    def collect(self) -> list[ArtifactItem]:
        return self._items


def collectors(
    session: pytest.Session, jobs: Sequence[Job], perform: Perform, hooks: HooksByFolder
) -> Iterator[ArtifactFile]:
    is_grouped = session.config.getoption("loadgroup", False)
    for number, of_unit in enumerate(group_by(jobs, lambda job: job.unit).values()):
        for file_id, of_file in group_by(of_unit, lambda job: job.file_id).items():
            file = ArtifactFile.from_parent(
                session,
                name=file_id,
                nodeid=file_id,
                path=_existing_path(of_file[0]),
                jobs=of_file,
                perform=perform,
                hooks=hooks,
            )
            if is_grouped:
                file.add_marker(pytest.mark.xdist_group(f"{_GROUP}{number}"))
            yield file


def _existing_path(job: Job) -> Path:
    """pytest and its plugins take an item's path to exist: --nf asks for its age."""
    if os.path.exists(job.path):
        return job.path
    return next(filter(os.path.exists, chain((file.path for file in job.files), job.path.parents)))


def without_group(node_id: str) -> str:
    """--dist=loadgroup puts the group's name at the end of a node id."""
    return re.sub(rf"@{_GROUP}\d+\Z", "", node_id) if "@" in node_id else node_id

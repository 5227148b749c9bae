"""The items that artifacts become."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import pytest

from .._core.groups import group_by
from .._engine.outcome import Checked, Comparison
from .._render.drift import failure_lines
from .._render.findings import finding_lines
from . import internals
from .jobs import Job
from .options import is_verbose

Perform = Callable[[Job], Checked | Comparison]
_GROUP = "ipuart-"


class Failure(Exception):
    """Carries a finished message."""


class ArtifactItem(pytest.Item):
    """A plain item: users' autouse fixtures do not run for it, and syrupy keeps no copy of it."""

    def __init__(self, *, job: Job, perform: Perform, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.job, self._perform = job, perform
        self.result: Checked | Comparison | None = None
        self.answers_for_errors = False
        """Whether it must fail on a new error, as no ::check item will."""
        # pytest would work the same path out again, at a cost that shows on a whole chip.
        _, line, title = self.reportinfo()
        self.location = (job.file_id.replace("/", os.sep), line, title)

    def runtest(self) -> None:
        self.result = result = self._perform(self.job)
        verbose = is_verbose(self.config)
        if isinstance(result, Checked) and result.errors:
            raise Failure("\n".join(finding_lines(result.path, result.findings, verbose=verbose)))
        if isinstance(result, Comparison) and (
            result.has_failed or (self.answers_for_errors and result.correctness.new_errors)
        ):
            raise Failure("\n".join(failure_lines(result, verbose=verbose)))

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        if isinstance(excinfo.value, Failure):
            return internals.failure_text(excinfo, self.job.path)
        return super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.job.path, 0, f"[{self.name}] {self.job.file_id}"


class ArtifactFile(pytest.Collector):
    """Not a pytest.File, which --lf drops if its node id names no file, as for an orphan."""

    def __init__(self, *, jobs: Sequence[Job], perform: Perform, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._jobs, self._perform = jobs, perform

    def collect(self) -> Iterator[ArtifactItem]:
        for job in self._jobs:
            yield ArtifactItem.from_parent(self, name=job.item, job=job, perform=self._perform)


def collectors(
    session: pytest.Session, jobs: Sequence[Job], perform: Perform
) -> Iterator[ArtifactFile]:
    for number, of_unit in enumerate(group_by(jobs, lambda job: job.unit).values()):
        for file_id, of_file in group_by(of_unit, lambda job: job.file_id).items():
            file = ArtifactFile.from_parent(
                session,
                name=file_id,
                nodeid=file_id,
                path=_existing_path(of_file[0]),
                jobs=of_file,
                perform=perform,
            )
            if session.config.getoption("loadgroup", False):
                file.add_marker(pytest.mark.xdist_group(f"{_GROUP}{number}"))
            yield file


def _existing_path(job: Job) -> Path:
    """pytest and its plugins take an item's path to exist: --nf asks for its age."""
    paths = chain([job.path], (file.path for file in job.files), job.path.parents)
    return next(filter(os.path.exists, paths))


def without_group(node_id: str) -> str:
    """--dist=loadgroup puts the group's name at the end of a node id."""
    return re.sub(rf"@{_GROUP}\d+\Z", "", node_id)

"""The items that artifacts become."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import pytest

from .._core.groups import group_by
from .._render.drift import failure_lines
from .._render.findings import finding_lines
from .._run.outcome import Result
from . import internals
from .internals import HooksByFolder
from .options import is_verbose
from .subjects import Subject

ResultOf = Callable[[Subject], Result]
_GROUP = "ipuart-"


class Failure(Exception):
    """Carries a finished message."""


class ArtifactItem(pytest.Item):
    """A plain item: users' autouse fixtures do not run for it, and syrupy keeps no copy of it."""

    def __init__(self, *, subject: Subject, result_of: ResultOf, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.subject, self._result_of = subject, result_of
        self.result: Result | None = None
        # pytest would work the same path out again, at a cost that shows on a whole chip.
        _, line, title = self.reportinfo()
        self.location = (subject.file_id.replace("/", os.sep), line, title)

    @property
    def ihook(self) -> Any:
        return (self.parent or self.session).ihook

    def runtest(self) -> None:
        self.result = self._result_of(self.subject)
        if lines := _failure_lines(self.result, self.config):
            raise Failure("\n".join(lines))

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        if isinstance(excinfo.value, Failure):
            return internals.failure_text(excinfo, self.subject.path)
        return super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.subject.path, 0, f"[{self.name}] {self.subject.file_id}"


class ArtifactFile(pytest.Collector):
    """Not a pytest.File, which --lf drops if its node id names no file, as for an orphan."""

    def __init__(
        self,
        *,
        subjects: Sequence[Subject],
        result_of: ResultOf,
        hooks: HooksByFolder,
        **arguments: Any,
    ) -> None:
        super().__init__(**arguments)
        self._hooks = hooks
        self._items = [
            ArtifactItem.from_parent(self, name=each.item, subject=each, result_of=result_of)
            for each in subjects
        ]

    @property
    def ihook(self) -> Any:
        return self._hooks.of(self)

    def collect(self) -> list[ArtifactItem]:
        return self._items


def collectors(
    session: pytest.Session, subjects: Sequence[Subject], result_of: ResultOf, hooks: HooksByFolder
) -> Iterator[ArtifactFile]:
    is_grouped = session.config.getoption("loadgroup", False)
    for number, of_unit in enumerate(group_by(subjects, lambda each: each.job.name).values()):
        for file_id, of_file in group_by(of_unit, lambda each: each.file_id).items():
            file = ArtifactFile.from_parent(
                session,
                name=file_id,
                nodeid=file_id,
                path=_existing_path(of_file[0]),
                subjects=of_file,
                result_of=result_of,
                hooks=hooks,
            )
            if is_grouped:
                file.add_marker(pytest.mark.xdist_group(f"{_GROUP}{number}"))
            yield file


def _failure_lines(result: Result, config: pytest.Config) -> list[str]:
    """Say why an item fails. A ::golden item answers for new errors in files with no ::check."""
    if comparison := result.comparison:
        has_failed = comparison.fails_the_run if result.checked else comparison.has_failed
        return failure_lines(comparison, verbose=is_verbose(config)) if has_failed else []
    (checked,) = result.checked
    if not checked.errors:
        return []
    return list(finding_lines(checked.path, checked.findings, verbose=is_verbose(config)))


def _existing_path(subject: Subject) -> Path:
    """pytest and its plugins take an item's path to exist: --nf asks for its age."""
    if os.path.exists(subject.path):
        return subject.path
    others = chain((file.path for file in subject.job.new), subject.path.parents)
    return next(filter(os.path.exists, others))


def without_group(node_id: str) -> str:
    """--dist=loadgroup puts the group's name at the end of a node id."""
    return re.sub(rf"@{_GROUP}\d+\Z", "", node_id) if "@" in node_id else node_id

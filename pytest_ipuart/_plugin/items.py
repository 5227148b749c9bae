"""The items that artifacts become."""

import os
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import pytest

from .._core.groups import group_by
from .._core.wording import inert
from .._pipeline.build import Build
from .._pipeline.project import Entry
from .runner import Runner
from .selection import EVERYTHING, Target, is_ignored

_Action = Callable[[], Sequence[str]]


class Failure(Exception):
    """Carries a finished message."""


class ArtifactItem(pytest.Item):
    """A plain item: users' autouse fixtures do not run for it, and syrupy keeps no copy of it."""

    def __init__(self, *, action: _Action, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._action = action
        # pytest would work the same path out again, at a cost that shows on a whole chip.
        self.location = (
            self.nodeid.rpartition("::")[0].replace("/", os.sep),
            *self.reportinfo()[1:],
        )

    def runtest(self) -> None:
        if lines := self._action():
            raise Failure("\n".join(lines))

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        if isinstance(excinfo.value, Failure):
            return str(excinfo.value)
        return super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[Path, int, str]:
        assert self.parent is not None
        return self.path, 0, f"[{self.name}] {self.parent.name}"


class ArtifactFile(pytest.Collector):
    """Not a pytest.File, which --lf drops if its path does not exist, as for an orphan."""

    def __init__(self, *, actions: dict[str, _Action], **arguments: Any) -> None:
        super().__init__(**arguments)
        self._actions = actions

    def collect(self) -> Iterator[ArtifactItem]:
        for name, action in self._actions.items():
            yield ArtifactItem.from_parent(self, name=name, action=action)


class _Job(NamedTuple):
    """What one item does, and under which file it stands."""

    unit: str
    file: str
    item: str
    action: _Action
    aliases: Sequence[Entry] = ()


def collectors(
    session: pytest.Session, build: Build, runner: Runner, targets: list[Target]
) -> Iterator[ArtifactFile]:
    config, root = session.config, build.project.root

    def is_wanted(job: _Job) -> bool:
        names = [job.unit, job.file, *(entry.name for entry in job.aliases)]
        is_selected = any(target.covers(names, job.item) for target in targets)
        return is_selected and not is_ignored(config, root / job.file)

    def collector(path: Path, jobs: Sequence[_Job]) -> ArtifactFile:
        node_id, actions = _node_id(path, config.rootpath), {job.item: job.action for job in jobs}
        return ArtifactFile.from_parent(
            session, name=node_id, nodeid=node_id, path=path, actions=actions
        )

    units = group_by(filter(is_wanted, _jobs(build, runner)), lambda job: job.unit)
    for number, unit in enumerate(units.values()):
        for name, jobs in group_by(unit, lambda job: job.file).items():
            file = collector(root / inert(name), jobs)
            if getattr(config.option, "loadgroup", False):
                file.add_marker(pytest.mark.xdist_group(f"ipuart-{number}"))
            yield file
    settings = build.project.settings.file
    if settings and targets == EVERYTHING and (idle := build.idle_expectations()):
        yield collector(settings, [_Job("", "", "expect", partial(runner.unattached, idle))])


def _jobs(build: Build, runner: Runner) -> Iterator[_Job]:
    for unit, entries in build.units().items():
        for entry in entries:
            yield _Job(unit, entry.name, "check", partial(runner.check, entry))
        file = entries[0].name if len(entries) == 1 else unit
        yield _Job(unit, file, "golden", partial(runner.compare, unit, entries), entries)
    for unit in build.orphans():
        yield _Job(unit, unit, "golden", partial(runner.orphan, unit))


def _node_id(path: Path, rootdir: Path) -> str:
    try:
        return Path(os.path.relpath(path, rootdir)).as_posix()
    except ValueError:  # another drive, on Windows
        return path.as_posix()

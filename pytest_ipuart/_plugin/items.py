"""The items that artifacts become."""

import os
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import pytest

from .._core.wording import inert
from .._pipeline.build import Build
from .._pipeline.project import Entry
from .runner import Runner
from .selection import EVERYTHING, Target


class Failure(Exception):
    """Carries a finished message."""


class ArtifactItem(pytest.Item):
    """A plain item: users' autouse fixtures do not run for it, and syrupy keeps no copy of it."""

    def __init__(self, *, action: Callable[[], Sequence[str]], **arguments: Any) -> None:
        super().__init__(**arguments)
        self._action = action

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

    def __init__(
        self, *, actions: dict[str, Callable[[], Sequence[str]]], **arguments: Any
    ) -> None:
        super().__init__(**arguments)
        self._actions = actions

    def collect(self) -> Iterator[ArtifactItem]:
        for name, action in self._actions.items():
            yield ArtifactItem.from_parent(self, name=name, action=action)


def collectors(
    session: pytest.Session, build: Build, runner: Runner, targets: list[Target]
) -> Iterator[ArtifactFile]:
    config, root = session.config, build.project.root
    prefix = _node_id(root, config.rootpath)
    actions: dict[str, dict[str, Callable[[], Sequence[str]]]] = {}
    units: dict[str, str] = {}

    def add(
        unit: str, name: str, item: str, aliases: list[Entry], action: Callable[[], Sequence[str]]
    ) -> None:
        if any(
            target.covers([unit, *(entry.name for entry in aliases)], item) for target in targets
        ):
            actions.setdefault(name, {})[item] = action
            units[name] = unit

    for unit, entries in build.units().items():
        for entry in entries:
            add(unit, entry.name, "check", [entry], partial(runner.check, entry))
        name = entries[0].name if len(entries) == 1 else unit
        add(unit, name, "golden", entries, partial(runner.compare, unit, entries))
    for unit in build.orphans():
        add(unit, unit, "golden", [], partial(runner.orphan, unit))
    groups: dict[str, int] = {}
    for name, items in actions.items():
        node_id = inert(name if prefix == "." else f"{prefix}/{name}")
        file = ArtifactFile.from_parent(
            session, name=node_id, nodeid=node_id, path=root / name, actions=items
        )
        if getattr(config.option, "loadgroup", False):
            file.add_marker(
                pytest.mark.xdist_group(f"ipuart-{groups.setdefault(units[name], len(groups))}")
            )
        yield file
    if (
        targets == EVERYTHING
        and (idle := build.idle_expectations())
        and (settings := build.project.settings.file)
    ):
        node_id = _node_id(settings, config.rootpath)
        items = {"expect": partial(runner.unattached, idle)}
        yield ArtifactFile.from_parent(
            session, name=node_id, nodeid=node_id, path=settings, actions=items
        )


def _node_id(path: Path, rootdir: Path) -> str:
    try:
        return Path(os.path.relpath(path, rootdir)).as_posix()
    except ValueError:  # another drive, on Windows
        return path.as_posix()

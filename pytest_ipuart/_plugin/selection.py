"""Which of our items the command line asks for."""

from collections.abc import Sequence
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple

import pytest

from .._core.findings import UsageError
from .._engine.plan import Build
from .._engine.project import Project, name_within
from .jobs import Job


class _Target(NamedTuple):
    """An artifact or a folder of them, and perhaps one of its items."""

    name: str
    item: str = ""

    def covers(self, job: Job) -> bool:
        names = [job.unit, job.name]
        if job.item == "golden":
            names += [file.name for file in job.files]
        is_named = any(name == self.name or name.startswith(f"{self.name}/") for name in names)
        return (is_named or not self.name) and self.item in ("", job.item)


def take_selection(config: pytest.Config, build: Build, jobs: Sequence[Job]) -> list[Job] | None:
    """None if the user asked for tests of their own alone."""
    targets = _take_targets(config, build, jobs)
    if not targets:
        return None
    is_everything = targets == [_Target("")]

    def is_wanted(job: Job) -> bool:
        if job.item == "expect":
            return is_everything
        is_selected = is_everything or any(target.covers(job) for target in targets)
        return is_selected and not _is_ignored(config, build.project, job.path)

    return list(filter(is_wanted, jobs))


def holds_tests(build: Build) -> bool:
    """Whether the artifacts folder is the project itself, as with --ipu-artifacts=."""
    return name_within(build.folder, build.project.here) is not None


def _take_targets(config: pytest.Config, build: Build, jobs: Sequence[Job]) -> list[_Target]:
    """Move the arguments that name artifacts out of pytest's reach, as it cannot collect them."""
    if config.args_source != pytest.Config.ArgsSource.ARGS:
        return [_Target("")]
    project, targets, others = build.project, [], []
    for argument in config.args:
        text, _, item = argument.partition("::")
        path, item = project.locate(text), item.partition("@")[0]
        name = name_within(project.root, path)
        if name is None or name_within(build.folder, path) is None or _is_a_test_path(path, build):
            others.append(argument)
        elif item in ("", "check", "golden") and any(map(_Target(name).covers, jobs)):
            targets.append(_Target(name, item))
        else:
            raise UsageError(f"{argument} names no artifact item; they end in ::check or ::golden")
    config.args = others
    if targets:
        return targets
    # Whoever names single tests wants only those. With the option typed, a file is not enough.
    is_typed = config.option.ipu_artifacts is not None
    are_single = all(
        "::" in other or (not is_typed and project.locate(other).is_file()) for other in others
    )
    return [] if are_single else [_Target("")]


def _is_ignored(config: pytest.Config, project: Project, path: Path) -> bool:
    """By pytest's --ignore or --ignore-glob."""
    folders = map(project.locate, config.option.ignore or ())
    globs = map(project.locate, config.option.ignore_glob or ())
    return any(map(path.is_relative_to, folders)) or any(fnmatch(str(path), str(g)) for g in globs)


def _is_a_test_path(path: Path, build: Build) -> bool:
    return path.suffix == ".py" or (path.is_dir() and holds_tests(build))

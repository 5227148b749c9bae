"""Which of our items the command line asks for."""

import os
import re
from collections.abc import Sequence
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple

import pytest

from .._core.findings import UsageError
from .._core.wording import count
from .._project.names import name_within
from .._project.project import Project
from .._run.plan import Build
from .._store.golden_format import SUFFIX
from .jobs import ESCAPED_COLON, Job
from .options import Ignore, ignored

_ITEM = re.compile(r"::(check|golden)(?:@[^/]*)?\Z")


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


class Selection(NamedTuple):
    jobs: list[Job]
    notes: list[str]


def take_selection(config: pytest.Config, build: Build, jobs: Sequence[Job]) -> Selection | None:
    """None if the user asked for tests of their own alone."""
    targets = _take_targets(config, build, jobs)
    if not targets:
        return None
    is_everything = targets == [_Target("")]
    of_files = [job for job in jobs if job.item != "expect"]
    is_asked_for = config.option.ipu_artifacts is not None or not is_everything
    named, wanted = set[str](), set[str]()
    for target in targets:
        covered = [job for job in of_files if is_everything or target.covers(job)]
        ignores = _ignores_in_force(config, build, covered, is_asked_for=is_asked_for)
        named.update(job.node_id for job in covered)
        wanted.update(j.node_id for j in covered if not _is_ignored(j.path, ignores, build.project))
    kept = [job for job in of_files if job.node_id in wanted]
    ignored_ids = named - wanted
    left_out = [job for job in of_files if job.item == "check" and job.node_id in ignored_ids]
    kept += [job for job in jobs if job.item == "expect" and is_everything]
    note = f"{count(len(left_out), 'artifact')} left out by --ignore or --ignore-glob"
    return Selection(kept, [note] if left_out else [])


def holds_tests(build: Build) -> bool:
    """Whether the artifacts folder is the project itself, as with --ipu-artifacts=."""
    return name_within(build.folder, build.project.here) is not None


def holds_only_goldens(path: Path, build: Build, jobs: Sequence[Job]) -> bool:
    """Whether it is the goldens' folder, and pytest would ask every plugin about each in vain."""
    if path != build.project.golden:
        return False
    try:
        return {job.unit + SUFFIX for job in jobs}.issuperset(os.listdir(path))
    except OSError:
        return False


def _take_targets(config: pytest.Config, build: Build, jobs: Sequence[Job]) -> list[_Target]:
    """Move the arguments that name artifacts out of pytest's reach, as it cannot collect them."""
    if config.args_source != pytest.Config.ArgsSource.ARGS:
        return [_Target("")]
    project, targets, others = build.project, [], []
    for argument in config.args:
        path = project.locate(argument.partition("::")[0])
        if name_within(build.folder, path) is None or _is_a_test_path(path, build):
            others.append(argument)
        elif target := _target_named(argument, project, jobs):
            targets.append(target)
        else:
            raise UsageError(f"{argument} names no artifact item; they end in ::check or ::golden")
    config.args = others
    if targets:
        return targets
    # Whoever names single tests wants only those. With the option typed, a file is not enough.
    is_typed = config.option.ipu_artifacts is not None
    are_single = all(
        "::" in other or (not is_typed and os.path.isfile(project.locate(other)))
        for other in others
    )
    return [] if are_single else [_Target("")]


def _target_named(argument: str, project: Project, jobs: Sequence[Job]) -> _Target | None:
    """A file's own name may hold `::`, as it is or as its node id spells it."""
    ending = _ITEM.search(argument)
    text, item = (argument[: ending.start()], ending[1]) if ending else (argument, "")
    for spelling in (text, text.replace(ESCAPED_COLON, ":")):
        name = name_within(project.root, project.locate(spelling))
        if name is not None and any(map(_Target(name).covers, jobs)):
            return _Target(name, item)
    return None


def _ignores_in_force(
    config: pytest.Config, build: Build, jobs: Sequence[Job], *, is_asked_for: bool
) -> list[Ignore]:
    """Projects ignore their build to keep pytest's walk out of it, not to cancel its checks."""
    project, anything_inside = build.project, build.folder / "*"
    ignores = [
        each
        for each in ignored(config)
        if (each.is_typed and not is_asked_for) or not _is_ignored(anything_inside, [each], project)
    ]
    standing = [each for each in ignores if not each.is_typed]
    if all(_is_ignored(job.path, standing, project) for job in jobs):
        return [each for each in ignores if each.is_typed]
    return ignores


def _is_ignored(path: Path, ignores: Sequence[Ignore], project: Project) -> bool:
    return any(
        path.is_relative_to(project.locate(each.value))
        if each.flag == "--ignore"
        else fnmatch(str(path), str(project.locate(each.value)))
        for each in ignores
    )


def _is_a_test_path(path: Path, build: Build) -> bool:
    return path.suffix == ".py" or (os.path.isdir(path) and holds_tests(build))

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
from .._project.names import FOLDER_RECORD, GOLDEN_SUFFIX, name_within
from .._project.project import Project
from .options import Ignore, ignored
from .subjects import ESCAPED_COLON, Subject
from .survey import Survey

_ITEM = re.compile(r"::(check|golden)(?:@[^/]*)?\Z")


class _Target(NamedTuple):
    """An artifact or a folder of them, and perhaps one of its items."""

    name: str
    item: str = ""

    def covers(self, project: Project, subject: Subject) -> bool:
        names = [*project.settings.names_of(subject.job.name), *(f.name for f in subject.files)]
        is_named = any(name == self.name or name.startswith(f"{self.name}/") for name in names)
        return (is_named or not self.name) and self.item in ("", subject.item)


class Selection(NamedTuple):
    subjects: list[Subject]
    notes: list[str]


def take_selection(
    config: pytest.Config, survey: Survey, subjects: Sequence[Subject]
) -> Selection | None:
    """Choose our items. Gives None if the user asked only for tests of their own."""
    targets = _take_targets(config, survey, subjects)
    if not targets:
        return None
    is_everything, project = targets == [_Target("")], survey.project
    of_files = [subject for subject in subjects if subject.item != "expect"]
    is_asked_for = config.option.ipu_artifacts is not None or not is_everything
    named, wanted = set[str](), set[str]()
    for target in targets:
        covered = [
            subject for subject in of_files if is_everything or target.covers(project, subject)
        ]
        ignores = _ignores_in_force(config, survey, covered, is_asked_for=is_asked_for)
        named.update(subject.node_id for subject in covered if subject.item == "check")
        wanted.update(s.node_id for s in covered if not _is_ignored(s.path, ignores, project))
    kept = [subject for subject in of_files if subject.node_id in wanted]
    left_out = named - wanted
    kept += [subject for subject in subjects if subject.item == "expect" and is_everything]
    note = f"{count(len(left_out), 'artifact')} left out by --ignore or --ignore-glob"
    return Selection(kept, [note] if left_out else [])


def holds_tests(survey: Survey) -> bool:
    """Whether the artifacts folder is the project itself, as with --ipu-artifacts=."""
    return name_within(survey.folder, survey.project.here) is not None


def holds_only_goldens(path: Path, survey: Survey, subjects: Sequence[Subject]) -> bool:
    """Whether this is the goldens' folder and holds nothing else, so that pytest can skip it."""
    if path != survey.project.golden:
        return False
    ours = {FOLDER_RECORD, *(subject.job.name + GOLDEN_SUFFIX for subject in subjects)}
    try:
        return ours.issuperset(os.listdir(path))
    except OSError:
        return False


def _take_targets(
    config: pytest.Config, survey: Survey, subjects: Sequence[Subject]
) -> list[_Target]:
    """Move the arguments that name artifacts out of pytest's reach, as it cannot collect them."""
    if config.args_source != pytest.Config.ArgsSource.ARGS:
        return [_Target("")]
    project, targets, others = survey.project, [], []
    for argument in config.args:
        path = project.locate(argument.partition("::")[0])
        if name_within(survey.folder, path) is None or _is_a_test_path(path, survey):
            others.append(argument)
        elif target := _target_named(argument, project, subjects):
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


def _target_named(argument: str, project: Project, subjects: Sequence[Subject]) -> _Target | None:
    """Find what an argument names. A file name may hold `::`, plain or escaped as in a node id."""
    ending = _ITEM.search(argument)
    text, item = (argument[: ending.start()], ending[1]) if ending else (argument, "")
    for spelling in (text, text.replace(ESCAPED_COLON, ":")):
        name = name_within(project.root, project.locate(spelling))
        if name is not None and any(_Target(name).covers(project, each) for each in subjects):
            return _Target(name, item)
    return None


def _ignores_in_force(
    config: pytest.Config, survey: Survey, subjects: Sequence[Subject], *, is_asked_for: bool
) -> list[Ignore]:
    """List the --ignore options that apply to our items.

    Projects ignore their whole build to keep pytest's walk out of it, not to cancel its checks.
    """
    project, anything_inside = survey.project, survey.folder / "*"
    ignores = [
        each
        for each in ignored(config)
        if (each.is_typed and not is_asked_for) or not _is_ignored(anything_inside, [each], project)
    ]
    standing = [each for each in ignores if not each.is_typed]
    if all(_is_ignored(subject.path, standing, project) for subject in subjects):
        return [each for each in ignores if each.is_typed]
    return ignores


def _is_ignored(path: Path, ignores: Sequence[Ignore], project: Project) -> bool:
    return any(
        path.is_relative_to(project.locate(each.value))
        if each.flag == "--ignore"
        else fnmatch(str(path), str(project.locate(each.value)))
        for each in ignores
    )


def _is_a_test_path(path: Path, survey: Survey) -> bool:
    return path.suffix == ".py" or (os.path.isdir(path) and holds_tests(survey))

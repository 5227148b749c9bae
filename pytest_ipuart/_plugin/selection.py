"""Which of our items the command line asks for."""

from collections.abc import Sequence
from fnmatch import fnmatch
from pathlib import Path
from typing import Literal, NamedTuple

import pytest

from .._core.findings import UsageError
from .._pipeline.build import Build
from .._pipeline.patterns import identity
from .._pipeline.project import absolute, name_within

ITEM_NAMES = ("check", "golden")


class Target(NamedTuple):
    """An artifact or a folder of them, and perhaps one of its items."""

    name: str
    item: str = ""

    def covers(self, names: list[str], item: str) -> bool:
        is_named = not self.name or any(
            n == self.name or n.startswith(f"{self.name}/") for n in names
        )
        return is_named and self.item in ("", item)


EVERYTHING = [Target("")]


def take_selection(config: pytest.Config, build: Build) -> list[Target]:
    """Move the arguments that name artifacts out of pytest's reach, as it cannot collect them."""
    if config.args_source != pytest.Config.ArgsSource.ARGS:
        return EVERYTHING
    here = config.invocation_params.dir
    known = {"", *build.orphans(), *(n for e in build.kinds for n in (e.name, identity(e.name)))}
    targets, others = [], []
    for argument in config.args:
        text, _, item = argument.partition("::")
        path, item = absolute(here / text), item.partition("@")[0]
        name = name_within(build.project.root, path)
        if (
            name is None
            or name_within(build.folder, path) is None
            or _is_a_test_path(path, build, here)
        ):
            others.append(argument)
        elif item in ("", *ITEM_NAMES) and any(Target(name).covers([each], "") for each in known):
            targets.append(Target(name, item))
        else:
            raise UsageError(f"{argument} names no artifact item; they end in ::check or ::golden")
    config.args = others
    if targets:
        return targets
    # Whoever names single tests wants only those. With the option typed, a file is not enough.
    is_typed = config.option.ipu_artifacts is not None
    are_single = all(
        "::" in other or (not is_typed and (here / other).is_file()) for other in others
    )
    return [] if are_single else EVERYTHING


def is_ignored(config: pytest.Config, path: Path) -> bool:
    """By pytest's --ignore or --ignore-glob."""
    here, option = config.invocation_params.dir, config.option
    return any(path.is_relative_to(absolute(here / each)) for each in option.ignore or ()) or any(
        fnmatch(str(path), str(absolute(here / each))) for each in option.ignore_glob or ()
    )


def follow_renamed_failures(config: pytest.Config, items: Sequence[pytest.Item]) -> None:
    """A dump's name changes with its content, and --lf must not lose a tile that still fails."""
    tracker = config.pluginmanager.get_plugin("lfplugin")
    if tracker is None:
        return

    def stable(node_id: str) -> str:
        path, separator, item = node_id.partition("::")
        return identity(path) + separator + item

    current = {item.nodeid for item in items}
    stale = [each for each in config.cache.get("cache/lastfailed", {}) if each not in current]
    wanted = {stable(each) for each in stale}
    heirs = [node_id for node_id in current if stable(node_id) in wanted] if stale else []
    followed = {stable(each) for each in heirs}
    outcomes: list[tuple[str, Literal["passed", "failed"]]] = [(each, "failed") for each in heirs]
    outcomes += [(each, "passed") for each in stale if stable(each) in followed]
    for node_id, outcome in outcomes:
        report = pytest.TestReport(node_id, ("", None, ""), {}, outcome, None, "call")
        tracker.pytest_runtest_logreport(report)


def holds_tests(build: Build, here: Path) -> bool:
    """Whether the artifacts folder is the project itself, as with --ipu-artifacts=."""
    return name_within(build.folder, here) is not None


def _is_a_test_path(path: Path, build: Build, here: Path) -> bool:
    return path.suffix == ".py" or (path.is_dir() and holds_tests(build, here))

"""What pytest's and syrupy's options mean for us. Either plugin may be off, or be older."""

from itertools import pairwise
from pathlib import Path
from typing import Literal, NamedTuple

import pytest

from .._core.findings import UsageError
from .._drift.comparison import Comparison
from .._run.update import accept
from .machines import is_on_the_users_disk

_ELSEWHERE = (
    "not recorded, as this worker does not share the disk on which pytest was started; "
    "update without --tx, or keep the goldens on shared storage"
)


class Ignore(NamedTuple):
    flag: str
    value: str
    is_typed: bool
    """Whether it is on the command line, and not in `addopts` or the environment."""


def update_mode(config: pytest.Config) -> Literal["compare", "update", "new-only"]:
    if config.getoption("update_snapshots", False):
        return "update"
    return "new-only" if config.getoption("update_new_snapshots_only", False) else "compare"


def updated(config: pytest.Config, comparison: Comparison, golden: Path) -> Comparison:
    """Accept a comparison, if the options ask for that."""
    mode, status = update_mode(config), comparison.status
    is_asked = mode == "update" or (mode == "new-only" and status == "missing")
    if is_asked and not is_on_the_users_disk(config, golden):
        return comparison._replace(status="refused", problem=_ELSEWHERE, update=None)
    if config.option.ipu_prune if status == "orphan" else is_asked:
        return accept(comparison)
    if status == "orphan" and are_unused_let_pass(config):
        comparison = comparison._replace(status="unused")
    return comparison._replace(update=None)


def are_unused_let_pass(config: pytest.Config) -> bool:
    return bool(config.getoption("warn_unused_snapshots", False))


def processes(config: pytest.Config) -> int | None:
    """How many may read files, or None to go by the build's size. Under xdist, it is one."""
    typed: str | None = config.option.ipu_jobs
    if typed is not None and not (typed.isdecimal() and int(typed) > 0):
        raise UsageError(f"--ipu-jobs takes a positive integer, and got {typed!r}")
    return 1 if hasattr(config, "workerinput") else int(typed) if typed else None


def is_verbose(config: pytest.Config) -> bool:
    return bool(config.getoption("verbose", 0) > 0)


def ignored(config: pytest.Config) -> list[Ignore]:
    typed = config.invocation_params.args
    return [
        Ignore(flag, value, f"{flag}={value}" in typed or (flag, value) in pairwise(typed))
        for flag in ("--ignore", "--ignore-glob")
        for value in config.getoption(flag) or ()
    ]

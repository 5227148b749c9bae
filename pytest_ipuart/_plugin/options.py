"""What pytest's and syrupy's options mean for us. Either plugin may be off, or be older."""

import pytest

from .._engine.run import Mode


def update_mode(config: pytest.Config) -> Mode:
    if config.getoption("update_snapshots", False):
        return "update"
    return "new-only" if config.getoption("update_new_snapshots_only", False) else "compare"


def is_verbose(config: pytest.Config) -> bool:
    return bool(config.getoption("verbose", 0) > 0)

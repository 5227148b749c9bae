"""Keeping Python's garbage collector from work that would find nothing."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused() -> Iterator[None]:
    """For work that makes many containers and leaves no cycles behind, as reading does."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def collect_seldom() -> None:
    """For a process that is ours alone. By default, a few hundred new containers start a search."""
    gc.set_threshold(200_000)


def set_aside_all_that_exists() -> None:
    """For good, so it suits only a time at which nearly all of it will last until the exit."""
    gc.freeze()

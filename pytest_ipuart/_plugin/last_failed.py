"""``--lf`` and ``--ff`` for artifacts whose names change with their content.

pytest knows a failure by its node id, so it would lose a file that still fails under a new name.
"""

from collections.abc import Generator, Sequence
from pathlib import PurePosixPath

import pytest

from .._core.groups import group_by
from .._project import names
from .jobs import Job

_KEY = "cache/lastfailed"


class RenamedFailures:
    def __init__(self, config: pytest.Config, jobs: Sequence[Job]) -> None:
        self._config = config
        self._failed = config.cache.get(_KEY, {})
        current = {job.node_id for job in jobs}
        gone = [node_id for node_id in self._failed if node_id not in current]
        successors = group_by(current if gone else (), _lasting)
        # For each failure that is gone, the items that took its place and have yet to run.
        self._heirs = {
            node_id: set(heirs)
            for node_id in gone
            if (heirs := successors.get(_lasting(node_id)) or _of_folders(node_id) & current)
        }
        self.are_any = bool(self._heirs)
        self._ran: set[str] = set()
        self._set_aside: list[pytest.Item] = []

    @pytest.hookimpl(trylast=True, specname="pytest_collection_modifyitems")
    def pytest_set_heirs_aside(self, items: list[pytest.Item]) -> None:
        """After -k and its like, and before pytest drops what it takes to have passed."""
        if self._config.getoption("lf") or self._config.getoption("failedfirst"):
            heirs = set[str]().union(*self._heirs.values())
            self._set_aside = [item for item in items if item.nodeid in heirs]
            items[:] = [item for item in items if item.nodeid not in heirs]

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> Generator[None]:
        yield
        knows_a_failure = any(item.nodeid in self._failed for item in items)
        if self._set_aside and self._config.getoption("lf") and not knows_a_failure:
            self._config.hook.pytest_deselected(items=items[:])  # pytest has kept them all
            items.clear()
        items[:0] = self._set_aside

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "call":
            self._ran.add(report.nodeid)

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self) -> None:
        """Once its heirs have run, they stand in the cache for themselves."""
        settled = {node_id for node_id, heirs in self._heirs.items() if heirs <= self._ran}
        if settled and not hasattr(self._config, "workerinput"):
            failed = self._config.cache.get(_KEY, {})
            self._config.cache.set(_KEY, {key: True for key in failed if key not in settled})


def _lasting(node_id: str) -> str:
    path, separator, item = node_id.rpartition("::")
    return names.lasting(path) + separator + item


def _of_folders(node_id: str) -> set[str]:
    """A closed folder has items in place of its files', whose paths would make --lf crash."""
    folders = PurePosixPath(node_id.partition("::")[0]).parents
    return {f"{folder}::check" for folder in folders}

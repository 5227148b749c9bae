"""The goldens of ``ipu_snapshot`` that no test uses any more.

One is unused only if that is sure: its test function is gone, or the run passed, and every case of
that function passed without it. Each process that runs tests gives an account, and one judges them.
"""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TypedDict

import pytest
from syrupy.location import PyTestLocation

from .._core.groups import group_by
from .._core.wording import count
from .._project.names import composed, relative
from .._render.findings import cut
from .._store.golden_format import is_golden_file
from .fixtures import SESSION
from .internals import CHILDREN, COLLECTED, REMARKS, SNAPSHOTS_USED
from .machines import is_on_the_users_disk
from .options import are_unused_let_pass, is_verbose
from .snapshot_names import file_name

_SELECTING = ("keyword", "markexpr", "deselect", "lf", "collectonly", "disable_unused_snapshots")
_ENDS = (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED, pytest.ExitCode.NO_TESTS_COLLECTED)
_ADVICE = "if that is intended, delete them with --snapshot-update --ipu-prune"
_MOST_LISTED, _LONG_NAME = 20, 100


class Account(TypedDict):
    """Goldens go by their paths from rootdir, and tests by their node ids."""

    claims: list[tuple[list[str], list[str]]]
    """The goldens that this run can judge, in groups, each with the tests that could use them."""
    used: list[str]
    passed: list[str]
    not_passed: list[str]
    """A test with subtests or reruns can be in both lists."""


class UnusedSnapshots:
    """``goldens`` are the files in the snapshots' folders. xdist's controller has none."""

    def __init__(self, config: pytest.Config, goldens: Sequence[Path] = ()) -> None:
        self._config, self._goldens = config, goldens
        self._passed: list[str] = []
        self._not_passed: list[str] = []
        self._lines = config.stash.setdefault(REMARKS, [])
        self.accounts: list[Account] = []

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if not report.passed:
            self._not_passed.append(report.nodeid)
        elif report.when == "call":
            self._passed.append(report.nodeid)

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        config = self._config
        is_part = any(map(vars(config.option).get, _SELECTING)) or "::" in " ".join(config.args)
        if is_part or session.exitstatus not in _ENDS:
            return
        used = [relative(path, config.rootpath) for path in config.stash.get(SNAPSHOTS_USED, ())]
        claims = list(self._claims())
        self.accounts.append(
            Account(claims=claims, used=used, passed=self._passed, not_passed=self._not_passed)
        )
        if hasattr(config, "workeroutput"):
            config.workeroutput["ipuart_snapshots"] = self.accounts[0]
        elif unused := self._unused(has_passed=session.exitstatus == pytest.ExitCode.OK):
            is_pruning = config.option.ipu_prune
            left = [path for path in unused if not (is_pruning and self._delete(path))]
            if left:
                shown = [f"  {self._shown(path)}" for path in left]
                self._lines.append(f"ipuart: {count(len(left), 'unused snapshot')}; {_ADVICE}")
                self._lines += cut(shown, _MOST_LISTED, verbose=is_verbose(config))
            if left and not (session.exitstatus or are_unused_let_pass(config)):
                session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def _claims(self) -> Iterator[tuple[list[str], list[str]]]:
        config = self._config
        named = [(config.invocation_params.dir / each).resolve() for each in config.args]
        collected = config.stash.get(COLLECTED, {})
        broken = {collector.path for collector, has_passed in collected.items() if not has_passed}
        whole = {collector.path for collector in collected} - broken
        children = (child for collector in collected for child in collector.stash[CHILDREN])
        by_module = group_by(children, lambda child: child.path)
        gone = getattr(config.pluginmanager.get_plugin(SESSION), "gone", ())
        names_of = Counter(map(os.path.realpath, self._goldens))  # a link gives a file a second one
        unlinked = (golden for golden in self._goldens if names_of[os.path.realpath(golden)] == 1)
        for folder, goldens in group_by(unlinked, lambda golden: golden.parent).items():
            module = folder.parents[1] / f"{folder.name}.py"
            is_swept = any(map(module.parent.resolve().is_relative_to, named))
            is_judged = module in whole or (is_swept and not os.path.lexists(module))
            if is_judged and is_on_the_users_disk(config, folder):
                for owned, tests in _by_owners(goldens, by_module.get(module, ())):
                    if any(map(_takes_artifacts, tests)):
                        owned[:] = (golden for golden in owned if _is_of_any(gone, golden))
                    yield [relative(g, config.rootpath) for g in owned], [t.nodeid for t in tests]

    def _unused(self, *, has_passed: bool) -> list[Path]:
        """Some file systems ignore case, and spell accents in their own way."""
        used = {composed(path).casefold() for each in self.accounts for path in each["used"]}
        passed = {test for each in self.accounts for test in each["passed"] if has_passed}
        passed.difference_update(*(each["not_passed"] for each in self.accounts))
        found = (
            self._config.rootpath / path
            for goldens, tests in self.accounts[0]["claims"]
            if passed.issuperset(tests)
            for path in goldens
            if composed(path).casefold() not in used
        )
        return sorted(filter(is_golden_file, found))

    def _delete(self, golden: Path) -> bool:
        try:
            golden.unlink()
        except OSError as error:
            self._lines.append(f"ipuart: {self._shown(golden)} cannot be deleted: {error.strerror}")
            return False
        self._lines.append(f"ipuart: deleted {self._shown(golden)}")
        return True

    def _shown(self, golden: Path) -> str:
        return relative(golden, self._config.invocation_params.dir)


def _by_owners(
    goldens: Sequence[Path], of_module: Sequence[object]
) -> Iterator[tuple[list[Path], list[pytest.Function]]]:
    """Group one module's goldens by the test functions that could use them, with all cases."""
    tests = (each for each in of_module if isinstance(each, pytest.Function))
    cases = group_by(tests, lambda test: file_name(PyTestLocation(test)).partition("[")[0])
    groups = group_by(goldens, lambda golden: tuple(f for f in cases if _may_own(f, golden)))
    for functions, owned in groups.items():
        yield owned, [test for function in functions for test in cases[function]]


def _may_own(function: str, golden: Path) -> bool:
    """A golden's name starts with its test's class and function, unless it was cut within those."""
    function = composed(function).casefold()
    stem = composed(golden.stem).casefold()
    is_cut = len(stem.encode(errors="replace")) > _LONG_NAME and function.startswith(stem[:30])
    return is_cut or f"{stem}.".startswith((f"{function}.", f"{function}[", f"{function}-"))


def _takes_artifacts(test: pytest.Function) -> bool:
    """Such a test has other cases in another build, or in a part of this one."""
    return any(name.startswith("ipu_") and name != "ipu_snapshot" for name in test.fixturenames)


def _is_of_any(artifacts: Sequence[str], golden: Path) -> bool:
    """Whether an artifact's name is a whole part of the test's id, from which syrupy drops `/`."""
    parts = golden.stem.replace("[", "-").replace("]", "-")
    return any(f"-{name.replace('/', '')}-" in parts for name in artifacts)

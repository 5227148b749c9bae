"""All that relies on the private parts of pytest and syrupy, each with why no hook can serve.

Every pytest run imports this module, so it must stay cheap. The tests cover each part on the
oldest and the newest versions that we accept.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import pytest

# All that a module or class holds, before any selection. pytest keeps no such list for plugins.
CHILDREN = pytest.StashKey[tuple[pytest.Item | pytest.Collector, ...]]()
# The folders, modules and classes that were collected, and whether with no error or skip.
COLLECTED = pytest.StashKey[dict[pytest.Collector, bool]]()
SNAPSHOTS_USED = pytest.StashKey[list[Path]]()
# Lines for the end of the run, which are printed even if it has no artifacts folder.
REMARKS = pytest.StashKey[list[str]]()
_IS_HIDING = pytest.StashKey[bool]()


def rewrite_no_more_of_our_modules(pluginmanager: pytest.PytestPluginManager) -> None:
    """Let the rest of the package load from the bytecode that pip compiled.

    pytest compiles a plugin's whole package again to rewrite its asserts, which doubles the time of
    a small run in a fresh CI job. `PYTEST_DONT_REWRITE` does not save that. If pytest renames this
    set, only time is lost.
    """
    getattr(pluginmanager.rewrite_hook, "_must_rewrite", set()).discard("pytest_ipuart")


def cuts_explanations(config: pytest.Config) -> bool:
    """Whether pytest may cut an assertion's explanation short. No hook tells a plugin."""
    is_in_ci = any(map(os.environ.get, ("CI", "BUILD_NUMBER")))
    return config.get_verbosity(config.VERBOSITY_ASSERTIONS) < 2 and not is_in_ci


class FixtureFunctions(NamedTuple):
    defined: list[Callable[..., Any]]
    """All the functions of this name, outermost first. Each overrides those before it."""
    used: list[Callable[..., Any]]
    """The innermost function, and each outer one that it asks for under its own name."""


def fixture_functions(metafunc: pytest.Metafunc, name: str) -> FixtureFunctions:
    """Find the functions behind a fixture's name, which is all that hooks are told of it."""
    definitions = metafunc._arg2fixturedefs.get(name, ())
    used = []
    for definition in reversed(definitions):
        used.append(definition.func)
        if name not in definition.argnames:
            break
    return FixtureFunctions([definition.func for definition in definitions], used)


def load_no_conftest_from(folder: Path, early_config: pytest.Config) -> None:
    """Hide the path arguments within this folder from pytest's search for conftest.py files.

    pytest runs those above each path argument before any hook can object.
    """
    known, here = early_config.known_args_namespace, early_config.invocation_params.dir
    folder = folder.resolve()
    if not here.resolve().is_relative_to(folder):
        known.file_or_dir = [
            "." if (here / path.partition("::")[0]).resolve().is_relative_to(folder) else path
            for path in known.file_or_dir
        ]


class HooksByFolder:
    """Remembers for each folder which conftest.py files' hooks apply to its nodes.

    pytest works that out anew at each use, which takes a look at the disk.
    """

    def __init__(self) -> None:
        self._found: dict[str, Any] = {}

    def of(self, node: pytest.Item | pytest.Collector) -> Any:
        folder, _, _ = str(node.path).rpartition(os.sep)
        if folder not in self._found:
            self._found[folder] = node.session.gethookproxy(node.path.parent)
        return self._found[folder]

    def forget(self) -> None:
        self._found.clear()


def failure_text(excinfo: pytest.ExceptionInfo[BaseException], path: Path) -> Any:
    """Show a failure as its message with no traceback, and its first line as the summary.

    A plain string would do, but in CI pytest repeats all of one in its short summary.
    """
    excinfo.traceback = excinfo.traceback[-1:]
    shown: Any = excinfo.getrepr(style="value", chain=False)
    crash = shown.reprcrash
    crash.path, crash.lineno, crash.message = str(path), 1, str(excinfo.value).partition("\n")[0]
    return shown


def print_in_full_only(reporter: Any, failures: Sequence[pytest.TestReport], number: int) -> None:
    """Put these failures last, in this order, and let pytest print only so many of them in full.

    One compiler change can fail every tile of a chip. The only hook that keeps a failure out of
    pytest's FAILURES section also keeps it from being counted as failed. So the rest get the mark
    by which pytest knows those that its debugger has shown. Every report stays where it was filed.
    """
    rank = {id(report): position for position, report in enumerate(failures)}
    reporter.stats.get("failed", []).sort(key=lambda report: rank.get(id(report), -1))
    for report in failures[number:]:
        vars(report)["_pdbshown"] = True


@contextmanager
def unlisted(reporter: Any, failures: Sequence[pytest.TestReport]) -> Iterator[None]:
    """Keep these out of pytest's short summary, which has a line for each failure and no limit.

    They are gone only while it prints, so the counts and other plugins still have them all.
    """
    hidden, print_summary = set(map(id, failures)), reporter.short_test_summary

    def print_the_others() -> None:
        others = [report for report in reporter.stats["failed"] if id(report) not in hidden]
        with pytest.MonkeyPatch.context() as patch:
            patch.setitem(reporter.stats, "failed", others)
            print_summary()

    with pytest.MonkeyPatch.context() as patch:
        if failures and "failed" in reporter.stats:
            patch.setattr(reporter, "short_test_summary", print_the_others)
        yield


def hide_goldens_from_syrupy(config: pytest.Config) -> None:
    """Take our goldens out of syrupy's listing of __snapshots__.

    Its update deletes each file there that no test used, even if a test crashed. Its option can
    spare only a whole extension, and users have .golden files of their own.
    """
    from syrupy.extensions import base

    from .._project.names import GOLDEN_SUFFIX
    from .._store.golden_format import is_golden_file

    if _IS_HIDING in config.stash:
        return
    config.stash[_IS_HIDING] = True
    walk = vars(base)["walk_snapshot_dir"]

    def walk_all_but_ours(*arguments: Any, **options: Any) -> Iterator[str]:
        files = walk(*arguments, **options)
        return (f for f in files if not (f.endswith(GOLDEN_SUFFIX) and is_golden_file(Path(f))))

    patch = pytest.MonkeyPatch()
    patch.setattr(base, "walk_snapshot_dir", walk_all_but_ours)
    config.add_cleanup(patch.undo)

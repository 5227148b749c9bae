"""The fixtures, and what becomes of them when there is no artifacts folder."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import pytest

from .internals import fixture_functions

if TYPE_CHECKING:
    from syrupy.assertion import SnapshotAssertion

MARKER = "ipu_artifact"
NO_FOLDER = "no artifacts folder: pass --ipu-artifacts=DIR, or set `artifacts` in [tool.ipuart]"
# The names of two plugin objects that exist while there is an artifacts folder.
SESSION, PROVIDER = "ipuart-session", "ipuart-fixtures"


def artifact_fixture(name: str, doc: str = "Each artifact of one kind, in turn.") -> Any:
    def fixture(request: pytest.FixtureRequest) -> Any:
        __tracebackhide__ = True
        if provider := request.config.pluginmanager.get_plugin(PROVIDER):
            return provider.provide(request)
        try:
            return request.getfixturevalue(name)  # that of a plugin that was loaded before us
        except pytest.FixtureLookupError:
            pytest.skip(NO_FOLDER)

    fixture.__doc__ = doc
    return pytest.fixture(name=name)(fixture)


ipu_alloc = artifact_fixture("ipu_alloc")
ipu_patches = artifact_fixture("ipu_patches")
ipu_partition = artifact_fixture("ipu_partition")
ipu_collective = artifact_fixture("ipu_collective")
ipu_artifacts = artifact_fixture("ipu_artifacts", "Every artifact of the build.")


@pytest.fixture
def ipu_snapshot(snapshot: "SnapshotAssertion") -> "SnapshotAssertion":
    """Compare an artifact with its golden in __snapshots__: assert artifact == ipu_snapshot."""
    from .snapshot import artifact_snapshot

    return artifact_snapshot(snapshot)


def is_ours(function: Callable[..., Any]) -> bool:
    return function.__module__ == __name__


def skip_for_want_of_a_folder(metafunc: pytest.Metafunc) -> None:
    """Skip a test that needs artifacts, before any of its other fixtures is set up."""
    wanted = [name for name in metafunc.fixturenames if name.startswith("ipu_")]
    if unserved := sorted(name for name in wanted if _needs_a_folder(metafunc, name)):
        skip = pytest.mark.skip(reason=NO_FOLDER)
        metafunc.parametrize(unserved, [pytest.param(*unserved, marks=skip, id="no-artifacts")])


def _needs_a_folder(metafunc: pytest.Metafunc, name: str) -> bool:
    """Whether this fixture is one of ours that gives artifacts, and not a user's of that name."""
    functions = fixture_functions(metafunc, name)
    if functions.defined:
        outermost = functions.defined[0]
        return is_ours(outermost) and outermost in functions.used and name != "ipu_snapshot"
    from .._formats import added_kinds

    return any(kind.fixture == name for kind in added_kinds())

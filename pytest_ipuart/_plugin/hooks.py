"""The entry point. It loads in every pytest run, so it imports the rest only when used."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import pytest

from .._pipeline import settings_file

if TYPE_CHECKING:
    from syrupy.assertion import SnapshotAssertion

    from .._core.artifact import Artifact

_HOW_TO_GIVE_A_FOLDER = (
    "no artifacts folder: pass --ipu-artifacts=DIR, or set `artifacts` in [tool.ipuart]"
)
# The name of the plugin object that exists while there is an artifacts folder.
SESSION = "ipuart-session"


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("ipuart", "accelerator compiler artifacts")
    group.addoption(
        "--ipu-artifacts",
        metavar="DIR",
        help="check and snapshot the artifacts in DIR; write it as --ipu-artifacts=DIR",
    )
    group.addoption(
        "--ipu-golden", metavar="DIR", help="where the goldens are (default: golden/ in rootdir)"
    )
    group.addoption(
        "--ipu-prune",
        action="store_true",
        help="with --snapshot-update, delete goldens that have no artifact",
    )
    group.addoption("--ipu-report", metavar="FILE.html", help="write the HTML report")


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """pytest would run the conftest.py files above each artifact that an argument names."""
    known, here = early_config.known_args_namespace, early_config.invocation_params.dir
    folder = (here / (getattr(known, "ipu_artifacts", None) or ".")).resolve()
    if not here.resolve().is_relative_to(folder):
        known.file_or_dir = [
            "." if (here / path.partition("::")[0]).resolve().is_relative_to(folder) else path
            for path in known.file_or_dir
        ]


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", "ipu_artifact(*patterns): give this test only the artifacts that match"
    )
    option = config.option
    # On an update, syrupy deletes what no test used in that run: even a test that crashed.
    option.ignore_file_extensions = [
        *(getattr(option, "ignore_file_extensions", None) or ()),
        "golden",
    ]
    is_asked = option.ipu_artifacts is not None or option.ipu_prune or option.ipu_report
    if not option.help and (is_asked or settings_file.candidates(config.invocation_params.dir)):
        with _plain_imports(config):
            from .startup import start

        start(config)


@contextmanager
def _plain_imports(config: pytest.Config) -> Iterator[None]:
    """pytest would recompile every module of a plugin, on each run where it cannot cache them."""
    finders = list(sys.meta_path)
    rewriter: object = config.pluginmanager.rewrite_hook
    sys.meta_path[:] = [finder for finder in finders if finder is not rewriter]
    try:
        yield
    finally:
        sys.meta_path[:] = finders + [each for each in sys.meta_path if each not in finders]


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    wanted = {name for name in metafunc.fixturenames if name.startswith("ipu_")}
    if not wanted or metafunc.config.pluginmanager.has_plugin(SESSION):
        return
    from .._kinds import kinds

    if unserved := sorted(wanted & {"ipu_artifacts", *(kind.fixture for kind in kinds())}):
        skip = pytest.mark.skip(reason=_HOW_TO_GIVE_A_FOLDER)
        metafunc.parametrize(unserved, [pytest.param(*unserved, marks=skip, id="no-artifacts")])


def pytest_terminal_summary(terminalreporter: Any) -> None:
    skipped = terminalreporter.stats.get("skipped", ())
    if number := sum(_HOW_TO_GIVE_A_FOLDER in str(report.longrepr) for report in skipped):
        terminalreporter.write_line(
            f"ipuart: {number} skipped, as there is {_HOW_TO_GIVE_A_FOLDER}", yellow=True
        )


def artifact_fixture(name: str) -> Callable[..., Any]:
    def fixture(request: pytest.FixtureRequest) -> "Artifact | tuple[Artifact, ...]":
        __tracebackhide__ = True
        session = request.config.pluginmanager.get_plugin(SESSION)
        if session is None:
            pytest.skip(_HOW_TO_GIVE_A_FOLDER)
        from .fixtures import provide

        return provide(session.build, request)

    whole = name == "ipu_artifacts"
    fixture.__doc__ = (
        "Every artifact of the build." if whole else "Each artifact of one kind, in turn."
    )
    return pytest.fixture(name=name)(fixture)


ipu_alloc = artifact_fixture("ipu_alloc")
ipu_patches = artifact_fixture("ipu_patches")
ipu_partition = artifact_fixture("ipu_partition")
ipu_collective = artifact_fixture("ipu_collective")
ipu_artifacts = artifact_fixture("ipu_artifacts")


@pytest.fixture
def ipu_snapshot(snapshot: "SnapshotAssertion") -> "SnapshotAssertion":
    """Compare an artifact with its golden in __snapshots__: assert artifact == ipu_snapshot."""
    from .snapshot import artifact_snapshot

    return artifact_snapshot(snapshot)

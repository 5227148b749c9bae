"""Giving users' tests the artifacts that they ask for."""

from collections.abc import Iterable
from typing import Any

import pytest

from .. import _kinds
from .._core.artifact import Artifact
from .._core.wording import listing
from .._pipeline import patterns
from .._pipeline.build import Build, load_artifact
from .._pipeline.judging import judge_loaded
from .._pipeline.project import Entry, shown
from .._render.findings import finding_lines

_MARKER = "ipu_artifact"


def parametrize(build: Build, metafunc: pytest.Metafunc) -> None:
    for kind in _kinds.kinds():
        if kind.fixture in metafunc.fixturenames:
            entries = _matching(build, metafunc.definition, kind.name)
            # With no artifact the test runs once all the same, to say so.
            cases = [pytest.param(entry, id=entry.name) for entry in entries] or [
                pytest.param(None, id="none")
            ]
            metafunc.parametrize(kind.fixture, cases, indirect=True)


def provide(build: Build, request: pytest.FixtureRequest) -> Artifact | tuple[Artifact, ...]:
    __tracebackhide__ = True
    kind = next((kind.name for kind in _kinds.kinds() if kind.fixture == request.fixturename), None)
    if kind is None:
        return tuple(_load(build, entry) for entry in require_match(build, request.node, None))
    if not hasattr(request, "param"):
        pytest.fail(
            f"{request.fixturename} must be an argument of the test or of a fixture", pytrace=False
        )
    return _load(build, request.param or require_match(build, request.node, kind)[0])


def require_match(build: Build, node: Any, kind: str | None) -> list[Entry]:
    __tracebackhide__ = True
    if entries := _matching(build, node, kind):
        return entries
    wanted = listing([f"'{pattern}'" for pattern in _patterns(node)])
    message = f"no {kind + ' ' if kind else ''}artifact in {shown(build.folder)}"
    message += f" matches {wanted}" if wanted else ""
    if not build.is_whole:
        pytest.skip(f"{message}, which is only a part of the build")
    pytest.fail(
        f"{message}, so this test would check nothing; correct the pattern or the folder",
        pytrace=False,
    )


def has_marker(node: pytest.Item) -> bool:
    return node.get_closest_marker(_MARKER) is not None


def _patterns(node: Any) -> list[str]:
    marker = node.get_closest_marker(_MARKER)
    if marker is None:
        return []
    if marker.kwargs or not marker.args or not all(isinstance(each, str) for each in marker.args):
        pytest.fail(
            f'{_MARKER} takes one or more patterns, as in {_MARKER}("tile-*.json")', pytrace=False
        )
    return list(marker.args)


def _matching(build: Build, node: Any, kind: str | None) -> list[Entry]:
    wanted = _patterns(node)
    entries: Iterable[Entry] = (entry for entry, its in build.kinds.items() if kind in (None, its))
    return [entry for entry in entries if not wanted or patterns.matches(wanted, entry.name)]


def _load(build: Build, entry: Entry) -> Artifact:
    __tracebackhide__ = True
    loaded = load_artifact(entry, build.project)
    if loaded.artifact is None:
        checked = judge_loaded(loaded)
        pytest.fail("\n".join(finding_lines(checked.path, checked.findings)), pytrace=False)
    return loaded.artifact

"""Giving users' tests the artifacts that they ask for."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any, NoReturn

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
            entries = _matching(build, _patterns(metafunc.definition), kind.name)
            # Without its hash where that is enough, so that --lf and snapshots outlast a rebuild.
            ids = [patterns.identity(entry.name) for entry in entries]
            users = Counter(ids)
            cases = [
                pytest.param(entry, id=short if users[short] == 1 else entry.name)
                for entry, short in zip(entries, ids, strict=True)
            ]
            # With no artifact the test runs once all the same, to say so.
            metafunc.parametrize(
                kind.fixture, cases or [pytest.param(None, id="none")], indirect=True
            )


def check_markers(build: Build, item: pytest.Item, in_use: set[str]) -> None:
    """Every pattern must match something. ``in_use`` remembers those that do."""
    __tracebackhide__ = True
    for marker in item.iter_markers(_MARKER):
        for pattern in _arguments(marker) if build.is_whole else ():
            if pattern not in in_use and not pattern.startswith("!"):
                if not _matching(build, [pattern], None):
                    _no_match(build, [pattern], None)
                in_use.add(pattern)


def provide(build: Build, request: pytest.FixtureRequest) -> Artifact | tuple[Artifact, ...]:
    __tracebackhide__ = True
    kind = next((kind.name for kind in _kinds.kinds() if kind.fixture == request.fixturename), None)
    wanted = _patterns(request.node)
    if kind is None:
        entries = _matching(build, wanted, None) or _no_match(build, wanted, None)
        return tuple(_load(build, entry) for entry in entries)
    if not hasattr(request, "param"):
        pytest.fail(
            f"{request.fixturename} must be an argument of the test or of a fixture", pytrace=False
        )
    entry = request.param or _no_match(build, wanted, kind)
    if wanted and not patterns.matches(wanted, entry.name):
        pytest.skip(f"the marker on this parameter leaves out {entry.name}")
    return _load(build, entry)


def _no_match(build: Build, wanted: Sequence[str], kind: str | None) -> NoReturn:
    __tracebackhide__ = True
    message = f"no {kind + ' ' if kind else ''}artifact in {shown(build.folder)}"
    message += f" matches {listing([repr(pattern) for pattern in wanted])}" if wanted else ""
    if not build.is_whole:
        pytest.skip(f"{message}, which is only a part of the build")
    pytest.fail(
        f"{message}, so this test would check nothing; correct the pattern or the folder",
        pytrace=False,
    )


def _patterns(node: Any) -> tuple[str, ...]:
    marker = node.get_closest_marker(_MARKER)
    return _arguments(marker) if marker else ()


def _arguments(marker: pytest.Mark) -> tuple[str, ...]:
    try:
        if marker.args and not marker.kwargs and all(isinstance(each, str) for each in marker.args):
            patterns.compile_patterns(marker.args)
            return marker.args
    except (ValueError, re.error):
        pass
    usage = f'{_MARKER} takes one or more .gitignore patterns, as in {_MARKER}("tile-*.json")'
    pytest.fail(f"{usage}, and got {marker.args}", pytrace=False)


def _matching(build: Build, wanted: Sequence[str], kind: str | None) -> list[Entry]:
    entries = (entry for entry, its in build.kinds.items() if kind in (None, its))
    return [entry for entry in entries if not wanted or patterns.matches(wanted, entry.name)]


def _load(build: Build, entry: Entry) -> Artifact:
    __tracebackhide__ = True
    loaded = load_artifact(entry, build.project)
    if loaded.artifact is None:
        checked = judge_loaded(loaded)
        pytest.fail("\n".join(finding_lines(checked.path, checked.findings)), pytrace=False)
    return loaded.artifact

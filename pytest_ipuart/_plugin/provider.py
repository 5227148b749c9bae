"""Giving users' tests the artifacts that they ask for."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NoReturn

import pytest

from .. import _formats
from .._api.artifacts import ArtifactError, artifact_of
from .._api.context import Context
from .._core.artifact import Artifact
from .._core.wording import listing, without_commands
from .._project import names
from .._project.build import File
from .fixtures import MARKER, is_ours
from .internals import fixture_functions
from .survey import Survey


class FixtureProvider:
    def __init__(self, survey: Survey, context: Context) -> None:
        self._survey, self._context = survey, context
        self._patterns_in_use: set[str] = set()

    def pytest_generate_tests(self, metafunc: pytest.Metafunc) -> None:
        for kind in _formats.kinds():
            if any(map(is_ours, fixture_functions(metafunc, kind.fixture).used)):
                files = self._matching(_patterns(metafunc.definition), kind.name)
                # With no artifact the test runs once all the same, to say so.
                cases = _cases(files) or [pytest.param(None, id="none")]
                metafunc.parametrize(kind.fixture, cases, indirect=True)

    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        """Fail a test whose marker has a pattern that matches nothing in a whole build."""
        __tracebackhide__ = True
        for marker in item.iter_markers(MARKER) if self._survey.build.is_whole else ():
            for pattern in _arguments(marker):
                if pattern not in self._patterns_in_use and not pattern.startswith("!"):
                    if not self._matching([pattern], None):
                        self._no_match([pattern], None)
                    self._patterns_in_use.add(pattern)

    def provide(self, request: pytest.FixtureRequest) -> Artifact | tuple[Artifact, ...]:
        __tracebackhide__ = True
        fixture, wanted = request.fixturename, _patterns(request.node)
        kind = next((kind.name for kind in _formats.kinds() if kind.fixture == fixture), None)
        if kind is None:
            files = self._matching(wanted, None) or self._no_match(wanted, None)
            return tuple([self._load(f) for f in files if not self._gives_way(f, wanted)])
        if not hasattr(request, "param"):
            pytest.fail(f"{fixture} must be an argument of the test or of a fixture", pytrace=False)
        file = request.param or self._no_match(wanted, kind)
        if not self._is_wanted(file, wanted):
            pytest.skip(f"the marker on this parameter leaves out {file.name}")
        if self._gives_way(file, wanted):
            pytest.skip(f"{file.name} is no schedule; to test it, name it alone in {MARKER}")
        return self._load(file)

    def _gives_way(self, file: File, wanted: Sequence[str]) -> bool:
        """Whether the test may be meant for the kind's other formats, which are unlike this."""
        survey, known = self._survey, self._survey.identify(file)
        format_ = _formats.format_named(known.kind, known.format)
        if not (format_ and format_.gives_way):
            return False
        others = map(survey.identify, self._matching(wanted, known.kind))
        may_lack_others = not (wanted or survey.build.is_whole)
        return may_lack_others or any(each.format != known.format for each in others)

    def _matching(self, wanted: Sequence[str], kind: str | None) -> list[File]:
        survey = self._survey
        files = (f for f in survey.artifacts if kind is None or survey.identify(f).kind == kind)
        return [file for file in files if self._is_wanted(file, wanted)]

    def _is_wanted(self, file: File, wanted: Sequence[str]) -> bool:
        settings = self._survey.project.settings
        return not wanted or names.matches(wanted, *settings.names_of(file.name))

    def _no_match(self, wanted: Sequence[str], kind: str | None) -> NoReturn:
        __tracebackhide__ = True
        survey = self._survey
        what = f"{kind} artifact" if kind else "artifact"
        message = f"no {what} in {survey.project.shown(survey.folder)}"
        message += f" matches {listing([repr(pattern) for pattern in wanted])}" if wanted else ""
        if not survey.build.is_whole:
            pytest.skip(f"{message}, which is only a part of the build")
        advice = "correct the pattern or the folder"
        pytest.fail(f"{message}, so this test would check nothing; {advice}", pytrace=False)

    def _load(self, file: File) -> Artifact:
        __tracebackhide__ = True
        try:
            return artifact_of(file, self._survey.project.shown(file.path), self._context)
        except ArtifactError as error:
            message = str(error)
        pytest.fail(message, pytrace=False)


def _cases(files: Sequence[File]) -> list[Any]:
    """Use lasting names as ids where they are distinct, so that snapshots outlast a rebuild."""
    ids = [names.lasting(file.name) for file in files]
    users = Counter(ids)
    return [
        pytest.param(file, id=without_commands(lasting if users[lasting] == 1 else file.name))
        for file, lasting in zip(files, ids, strict=True)
    ]


def _patterns(node: Any) -> tuple[str, ...]:
    marker = node.get_closest_marker(MARKER)
    return _arguments(marker) if marker else ()


def _arguments(marker: pytest.Mark) -> tuple[str, ...]:
    are_patterns = (isinstance(each, str) and not names.why_invalid(each) for each in marker.args)
    if marker.args and not marker.kwargs and all(are_patterns):
        return marker.args
    usage = f'{MARKER} takes one or more .gitignore patterns, as in {MARKER}("tile-*.json")'
    pytest.fail(f"{usage}, and got {marker.args}", pytrace=False)

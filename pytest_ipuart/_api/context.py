"""The settings of functions that are called with none.

``load(path)`` and ``check(artifact)`` take no settings, so this is the one place that finds them
unasked. A run gets them from here as an argument, as it does from any other front end.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from .. import _settings_file
from .._core.artifact import Artifact
from .._core.wording import inert
from .._project.project import Project
from .._project.settings_reader import find_settings
from .._run.opening import open_project
from .._run.run import Run


class Context(NamedTuple):
    """What the API keeps with an artifact, to judge it later as it was loaded."""

    project: Project
    verbose: bool = False
    run: Run | None = None
    """The run that knows the rest of the build, if a fixture gave the artifact."""
    text: str = ""
    """What the artifact was read from, in which its findings have their lines."""


# Not a ContextVar, which a test's own threads would not see.
_of_pytest: Context | None = None


@contextmanager
def as_default(context: Context) -> Iterator[None]:
    """Make pytest's context the default, so that ``load`` names a file as ``::check`` does."""
    global _of_pytest
    outer, _of_pytest = _of_pytest, context
    try:
        yield
    finally:
        _of_pytest = outer


def default() -> Context:
    """Return pytest's context, unless the working directory has other settings of its own."""
    here = Path.cwd()
    settings = find_settings(here)
    if _of_pytest and settings.file in (None, *_known_to(_of_pytest.project)):
        return _of_pytest._replace(project=replace(_of_pytest.project, here=here))
    return Context(open_project(settings, here))


def _known_to(project: Project) -> list[Path]:
    """The settings file that pytest uses, and any that it set aside for that of its ini file."""
    used = project.settings.file
    return [used, *_settings_file.candidates(project.here)[:1]] if used else []


def context_of(artifact: Artifact) -> Context:
    __tracebackhide__ = True
    if not isinstance(artifact, Artifact):
        got = inert(repr(artifact))
        raise TypeError(f"this needs an artifact, as `load` returns, and got {got:.80}")
    return artifact._context or default()

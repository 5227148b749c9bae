"""From a file to an artifact: text, kind, schema, model."""

import gc
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple

from .. import _kinds
from .._core.artifact import Artifact, Origin
from .._core.findings import UNREADABLE, Finding, InputError
from .._core.kind import Kind
from .._core.source import Source, open_source
from . import golden, patterns
from .project import Entry, Project

NO_KNOWN_KIND = UNREADABLE.finding(
    "this is no artifact of any known kind: it is empty, corrupt, or something else"
)
_Opener = Callable[[], Source | None]


class Loaded(NamedTuple):
    """An artifact, or the findings that say why there is none."""

    origin: Origin
    kind: str | None
    artifact: Artifact | None
    findings: tuple[Finding, ...] = ()


@contextmanager
def collector_paused() -> Iterator[None]:
    """Reading makes many containers and no cycles, so collecting would only take time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def sniff(entry: Entry, project: Project) -> tuple[bool, str | None]:
    """Without parsing: whether the file must be checked, and its kind if that can be told."""
    try:
        found = _recognise(lambda: _open(entry))
    except InputError:
        return True, None
    return (True, found[0].name) if found else (_is_expected(entry, project), None)


def load(entry: Entry, project: Project) -> Loaded | None:
    """None for a file of no known kind, unless something says that it should have one."""
    origin = Origin(entry.name, entry.path, project)
    loaded = load_from(lambda: _open(entry), origin)
    if loaded is None and _is_expected(entry, project):
        return Loaded(origin, None, None, (NO_KNOWN_KIND,))
    return loaded


def load_from(opener: _Opener, origin: Origin) -> Loaded | None:
    name = None
    try:
        with collector_paused():
            if not (found := _recognise(opener)):
                return None
            kind, source = found
            name = kind.name
            artifact = kind.read(source, origin.project.settings.options(name))
    except InputError as error:
        return Loaded(origin, name, None, error.findings)
    return Loaded(origin, name, replace(artifact, _origin=origin))


def _open(entry: Entry) -> Source | None:
    source = open_source(entry.path)
    if source is None and os.path.isdir(entry.path):
        raise InputError(UNREADABLE.finding("this folder cannot be listed; check its permissions"))
    return source


def _recognise(opener: _Opener) -> tuple[Kind[Any], Source] | None:
    source = opener()
    if source is None or golden.is_golden(source.head):
        return None
    return next(((kind, source) for kind in _kinds.kinds() if kind.recognise(source)), None)


def _is_expected(entry: Entry, project: Project) -> bool:
    """A dump's name, or a golden, shows that an unrecognisable file is a broken artifact."""
    is_named_like_dump = patterns.identity(entry.name) != entry.name and entry.name.endswith(
        ".json"
    )
    return is_named_like_dump or golden.is_golden_file(golden.path_for(project.golden, entry.name))

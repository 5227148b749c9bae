"""A digest of all the code that an evaluation can run.

This package, its schemas and each added kind count by the content of their files, and so does
whatever an added kind imports from outside Python's own folders, as from a checkout. Python and
the installed libraries count by their versions.
"""

import os
import sys
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path

from ... import _formats
from ..._core.files import read_whole
from ..._core.schema import SCHEMAS

_PACKAGE = __name__.partition(".")[0]


@cache
def code_digest() -> bytes:
    added = {entry.module.partition(".")[0] for entry in _formats.added_entries()}
    digest = sha256(ascii([sys.version, _installed()]).encode())
    places = [*_places_of(_PACKAGE), SCHEMAS, *_places_of_added(added)]
    for place in places:
        for path in _files(place):
            with suppress(OSError):  # what we cannot read, an evaluation cannot either
                content = read_whole(path)
                name = path.removeprefix(str(place))
                digest.update(ascii([place.name, name, len(content)]).encode() + content)
    return digest.digest()


def _installed() -> list[str]:
    """The folder of a library's metadata is named after its version."""
    found = set[str]()
    for folder in filter(None, sys.path):
        with suppress(OSError):
            found.update(name for name in os.listdir(folder) if name.endswith(".dist-info"))
    return sorted(found)


def _places_of(module: str) -> list[Path]:
    """The folders of a top-level package, or the file of a lone module."""
    from importlib.util import find_spec

    try:
        spec = find_spec(module)
    except (ImportError, ValueError):
        return []
    if spec and spec.submodule_search_locations:
        return list(map(Path, spec.submodule_search_locations))
    return [Path(spec.origin)] if spec and spec.origin and spec.has_location else []


def _files(place: Path) -> Iterator[str]:
    if place.is_file():
        yield str(place)
    for folder, subfolders, names in os.walk(place):
        subfolders[:] = sorted(each for each in subfolders if not each.startswith((".", "__pyc")))
        paths = (os.path.join(folder, name) for name in sorted(names))
        yield from filter(os.path.isfile, paths)


def _places_of_added(modules: Collection[str]) -> list[Path]:
    """Their own, and then those of what they import, at any depth."""
    pending = [place for module in modules for place in _places_of(module)]
    found, seen = set(pending), {_PACKAGE, *modules, *sys.stdlib_module_names}
    while pending:
        place = pending.pop()
        imported, texts = _mentioned_in(place)
        more = [p for module in imported - seen for p in _places_of(module) if not _is_library(p)]
        seen |= imported
        pending += more
        found.update(more)
        if place.is_file():  # a lone module has no folder of its own, so it must name its data
            found.update(filter(os.path.isfile, map(place.parent.joinpath, texts)))
    return sorted(found)


def _mentioned_in(place: Path) -> tuple[set[str], set[str]]:
    """The top-level modules that its code imports, and the texts in it that could name a file."""
    import ast

    imported, texts = set[str](), set[str]()
    for path in (each for each in _files(place) if each.endswith(".py")):
        with suppress(OSError, SyntaxError, ValueError):
            for node in ast.walk(ast.parse(read_whole(path))):
                match node:
                    case ast.Import(names=names):
                        imported.update(each.name.partition(".")[0] for each in names)
                    case ast.ImportFrom(module=str(module), level=0):
                        imported.add(module.partition(".")[0])
                    case ast.Constant(value=str(text)):
                        texts.add(text)
    return imported, texts


def _is_library(place: Path) -> bool:
    return not {"site-packages", "dist-packages"}.isdisjoint(place.parts)

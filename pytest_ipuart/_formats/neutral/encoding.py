"""Documents that are Python values: from `from_dict`, a project's reader or an added format.

They are written out as JSON and then read like any file, so that all give the same artifact.
"""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from math import isfinite
from operator import index
from reprlib import repr as short_repr
from typing import Any

from ..._core import limits
from ..._core.findings import UNREADABLE, InputError, JsonPath
from ..._core.format import Format, Options
from ..._core.source import Source, source_of
from ..._core.wording import excerpt, listing, unknown_name
from .document import KEY, KINDS, refusal

_LONGEST_INTEGER = 128
"""In bits. It is beyond what any schema allows, and well short of what Python refuses to write."""


def kind_of(document: object, path: JsonPath = ()) -> str:
    """Give a document's kind, and refuse a value that is no document."""
    if not isinstance(document, Mapping):
        raise refusal(path, f"{_told(document)} is no document, which is a dict with a key '{KEY}'")
    if (kind := document.get(KEY)) is None:
        raise refusal(path, f"'{KEY}' is missing; it names the kind: {listing(KINDS)}")
    if not isinstance(kind, str) or kind not in KINDS:
        raise refusal((*path, KEY), unknown_name("kind", str(kind), KINDS))
    return KINDS[KINDS.index(kind)]  # and not a subclass of str, which may print otherwise


def encode(document: object) -> bytes:
    """Write a document as JSON. Raises InputError for a value that JSON cannot hold."""
    kind_of(document)
    return json.dumps(_plain(document, ())).encode()


def _plain(value: Any, path: JsonPath) -> Any:
    """Copy a value as JSON has it. `meta` is never read, so it is left out and may be anything."""
    if value is None or isinstance(value, (str, bool)):
        return value
    if type(value) is int:
        if value.bit_length() > _LONGEST_INTEGER:
            raise refusal(path, f"an integer of {value.bit_length():,} bits overflows")
        return value
    if len(path) > limits.NESTING:
        what = "the document holds itself, or is nested too deeply"
        raise limits.beyond(what, limits.NESTING, "levels")
    if isinstance(value, Mapping):
        keys = {key if isinstance(key, str) else repr(key): key for key in value if key != "meta"}
        return {name: _plain(value[key], (*path, name)) for name, key in keys.items()}
    if isinstance(value, list | tuple):
        return [_plain(item, (*path, position)) for position, item in enumerate(value)]
    if isinstance(value, float) and isfinite(value):
        return value
    with suppress(TypeError):
        return _plain(int(index(value)), path)
    raise refusal(path, f"{_told(value)} is no integer, string, list or dict")


def _told(value: object) -> str:
    return "None" if value is None else excerpt(f"the {type(value).__name__} {short_repr(value)}")


def by_documents(own: Format[Any], of_documents: Format[Any]) -> Format[Any]:
    """Complete a package's format of a built-in kind, whose `read` returns a document."""

    def read(source: Source, options: Options) -> Any:
        try:
            document = own.read(source, options)
        except InputError:
            raise
        except Exception as error:
            message = f"the format {own.name} failed: {excerpt(repr(error), 400)}"
            raise InputError(UNREADABLE.finding(message)) from None
        try:
            if (kind := kind_of(document)) != own.kind:
                raise refusal((KEY,), f"the format {own.name} is for {own.kind}, and not {kind}")
            return of_documents.read(source_of(encode(document), source.name), options)
        except InputError as error:  # its places are in the document, and not in the file
            raise InputError(*(each._replace(pointer=()) for each in error.findings)) from None

    facts, ignores = of_documents.facts, of_documents.ignores
    return replace(own, read=read, has_lines=False, facts=facts, ignores=ignores)


def by_ending(returned: object) -> dict[str, Any]:
    """Sort out what a reader returned: each document by what its name adds to the file's."""
    if not isinstance(returned, list | tuple):
        kind_of(returned)
        return {"": returned}
    found: dict[str, Any] = {}
    for position, document in enumerate(returned):
        if (ending := f".{kind_of(document, (position,))}") in found:
            raise refusal((position,), f"this is a second document of the kind {ending[1:]}")
        found[ending] = document
    if not found:
        raise refusal((), "an empty list holds no document, so nothing would be checked")
    return found

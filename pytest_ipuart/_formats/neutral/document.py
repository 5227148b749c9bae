"""What the documents of all four kinds share: how one is recognised, parsed and refused."""

import json
import re
from collections.abc import Callable, Collection, Mapping, Sequence, Set
from typing import Any
from weakref import WeakKeyDictionary

import msgspec

from ..._core import jsontext, limits, schema
from ..._core.division import Division
from ..._core.findings import Finding, InputError, JsonPath
from ..._core.format import A, Format, Options
from ..._core.source import Source
from ..._core.wording import excerpt, unknown_name
from .. import typed

KEY = "ipuart"
DOCUMENT = "document"
"""The name of each of the four formats."""
# Each kind's longest list, with keys of its records that other programs' files seldom have.
_TELLING_KEYS = {
    "alloc": ("buffers", ("name", "size", "first|used_at")),
    "patch": ("patches", ("address", "width")),
    "partition": ("operators", ("name", "type", "device")),
    "collective": ("rounds", ("src", "dst", "chunk", "op")),
}
KINDS = tuple(_TELLING_KEYS)
_STATED_KIND = re.compile(rf'"{KEY}"\s*+:\s*+(?:"([^"]*+)|\Z)')
# Each of the four formats asks for a file's kind, and it is looked for once.
_kinds_found: WeakKeyDictionary[Source, str | None] = WeakKeyDictionary()


def format_of(
    kind: str,
    read: Callable[[Any, Options], A],
    divide: Callable[[Any, A, Finding], Division[Any]],
    *,
    facts: Collection[str],
    ignores: Collection[str] = (),
    overrides: Callable[[Source], tuple[str, ...]] | None = None,
) -> Format[A]:
    """Declare the format of one kind's documents.

    ``read`` gets a document that has passed its schema, with its keys as attributes. A key that
    is left out or null is false, and is no int. ``divide`` gets the document as plain JSON.
    """
    schema_file = schema.SCHEMAS / f"{kind}-document.schema.json"
    return Format(
        name=DOCUMENT,
        kind=kind,
        recognise=lambda source: _kind_of(source) == kind,
        resembles=lambda source: _why_near(kind, source),
        read=lambda source, options: read(typed.read(source.text, schema_file), options),
        divide=lambda source, *rest: divide(jsontext.parse(source.text), *rest),
        ignores=ignores,
        overrides=overrides,
        facts=facts,
    )


def refusal(path: JsonPath, cause: str) -> InputError:
    """Refuse a value that fits the schema, but not the rest of the document."""
    return InputError(schema.fault_at(path, cause))


def hold_to_limit(**numbers: int) -> None:
    """Refuse a document that has too many records of one of these sorts."""
    for sort, number in numbers.items():
        if number > limits.RECORDS_IN_A_LIST:
            raise limits.beyond(f"it has {number:,} {sort}", limits.RECORDS_IN_A_LIST, sort)


def positions(key: str, records: Sequence[Any]) -> dict[str, int]:
    """Map each name in the list under ``key`` to its position, and refuse one that is repeated."""
    found = {record.name: position for position, record in enumerate(records)}
    if len(found) < len(records):
        first: dict[str, int] = {}
        for position, record in enumerate(records):
            if (earlier := first.setdefault(record.name, position)) != position:
                cause = f"'{excerpt(record.name)}' is also the name of {key}[{earlier}]"
                raise refusal((key, position, "name"), cause)
    return found


def look_up(name: str, among: Mapping[str, int], what: str, path: JsonPath) -> int:
    """Give the position of the record that the value at ``path`` refers to."""
    if name not in among:
        raise refusal(path, unknown_name(what, name, map(excerpt, among)))
    return among[name]


def spelled(document: Mapping[str, Any]) -> str:
    """Write a document with a line for each record, as `ipuart reduce` leaves it."""

    def entry(key: str, value: Any) -> str:
        if not (value and isinstance(value, list) and isinstance(value[0], dict | list)):
            return f"  {json.dumps(key)}: {json.dumps(value)}"
        records = ",\n".join(f"    {json.dumps(each)}" for each in value)
        return f"  {json.dumps(key)}: [\n{records}\n  ]"

    return "{\n" + ",\n".join(entry(*each) for each in document.items()) + "\n}\n"


def division(
    document: Mapping[str, Any], lists: Sequence[str], size_fact: str, needed: Collection[JsonPath]
) -> Division[JsonPath]:
    """Divide a document into the records of these lists. All its other keys stay."""
    filled = [key for key in lists if document.get(key)]

    def spell(kept: Set[JsonPath]) -> str:
        left = {k: [each for i, each in enumerate(document[k]) if (k, i) in kept] for k in filled}
        return spelled({**document, **left})

    pieces = [(key, position) for key in filled for position in range(len(document[key]))]
    return Division(pieces, spell, size_fact, needed)


class _Heading(msgspec.Struct):
    kind: Any = msgspec.field(name=KEY, default=None)


def _kind_of(source: Source) -> str | None:
    """Give a document's kind, or None for any other file. Refuse a kind that there is not."""
    if source not in _kinds_found:
        _kinds_found[source] = _stated_kind(source)
    if (kind := _kinds_found[source]) is None or kind in KINDS:
        return kind
    jsontext.parse(source.text)  # a name that is cut short is no unknown one
    findings = refusal((KEY,), unknown_name("kind", kind, KINDS)).findings
    raise InputError(*jsontext.with_lines(findings, lambda: source.text))


def _stated_kind(source: Source) -> str | None:
    if jsontext.has_key(source.head, [KEY]) is False or not source.mentions(f'"{KEY}"'):
        return None
    try:
        stated = msgspec.json.decode(source.text, type=_Heading).kind
    except (msgspec.DecodeError, RecursionError, UnicodeError):
        found = source.has_json_key(KEY) and _STATED_KIND.search(source.text)
        return (found[1] or "") if found else None
    return stated if isinstance(stated, str) else None


def _why_near(kind: str, source: Source) -> str | None:
    """Notice a document whose key for the kind is misspelt, or was cut off with the file's end."""
    records, keys = _TELLING_KEYS[kind]
    has_keys = all(re.search(rf'"(?:{key})"\s*+:', source.head) for key in keys)
    if has_keys and jsontext.has_key(source.head, [records]):
        return f'it lists {records} as a document does, but has no "{KEY}": "{kind}" at its top'
    return None

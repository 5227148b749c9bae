"""The baseline's file format: sorted JSON, with one error a line."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from .._core import jsontext, schema
from .._core.findings import SCHEMA, InputError
from .._core.groups import group_by
from .._core.identity import Identity
from .._core.wording import natural
from .._project.names import BASELINE
from . import older

VERSION = 2
SCHEMA_FILE = schema.SCHEMAS / "baseline.schema.json"
_MARK = "ipuart_baseline"
# A formatter that sorts keys puts the errors first.
_OPENING = re.compile(
    rf'\s*+(?:<<<<<<<.*\n)?\{{\s*+"(?:{_MARK}"|errors"\s*+:\s*+\[\s*+\{{\s*+"(?:amounts?|artifact)"'
    r'[^\]]{0,1000}"what")'
)


class BaselineContent(NamedTuple):
    errors: Mapping[str, Sequence[Identity]]
    """The known errors of each artifact, by its lasting name."""
    folder: str | None = None
    """The folder that the names count from, relative to the baseline's own."""
    settings: str | None = None
    """The file of settings under which it was recorded, likewise."""


def is_baseline(name: str, head: str) -> bool:
    return name == BASELINE or bool(_OPENING.match(head))


def parse(text: str) -> BaselineContent:
    try:
        document = jsontext.parse(text)
        if newer := schema.too_new(document, _MARK, VERSION):
            raise InputError(SCHEMA.finding(newer, line=1))
        schema.validate(document, SCHEMA_FILE)
    except InputError as error:
        raise InputError(*jsontext.with_lines(error.findings, lambda: text)) from None
    is_older = document[_MARK] == 1
    listed = map(older.entry_from_format_1, document["errors"]) if is_older else document["errors"]
    by_artifact = group_by(listed, lambda entry: str(entry["artifact"]))
    errors = {name: list(map(_identity, entries)) for name, entries in by_artifact.items()}
    return BaselineContent(errors, document.get("folder"), document.get("settings"))


def dump(recorded: BaselineContent) -> bytes:
    entries = [
        json.dumps(_entry(name, each))
        for name in sorted(recorded.errors, key=natural)
        for each in sorted(recorded.errors[name], key=lambda each: (each.rule, each))
    ]
    head = _stated({_MARK: VERSION, "folder": recorded.folder, "settings": recorded.settings})
    lines = ",\n".join(entries) + ("\n" if entries else "")
    return f'{json.dumps(head)[:-1]}, "errors": [\n{lines}]}}\n'.encode()


def _identity(entry: Mapping[str, Any]) -> Identity:
    return Identity(
        rule=entry["rule"],
        what=entry["what"],
        at=tuple(sorted(entry.get("at", {}).items())),
        amounts=tuple(sorted(entry.get("amounts", {}).items())),
        meaning=entry.get("meaning", ""),
        is_older=entry.get("older", False),
    )


def _entry(artifact: str, each: Identity) -> dict[str, Any]:
    amounts = {name: int(n) if n == int(n) else n for name, n in each.amounts}
    rare = {"at": dict(each.at), "amounts": amounts, "meaning": each.meaning}
    entry = {"artifact": artifact, "rule": each.rule, "what": each.what}
    return entry | _stated({**rare, "older": each.is_older})


def _stated(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value}

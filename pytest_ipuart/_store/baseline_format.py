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

VERSION = 1
NAME = "ipuart-baseline.json"
SCHEMA_FILE = schema.SCHEMAS / "baseline.schema.json"
_MARK = "ipuart_baseline"
# A formatter that sorts keys puts the errors first.
_OPENING = re.compile(
    rf'\s*+(?:<<<<<<<.*\n)?\{{\s*+"(?:{_MARK}"|errors"\s*+:\s*+\[\s*+\{{\s*+"(?:amount|artifact)"'
    r'[^\]]{0,1000}"what")'
)


class BaselineContent(NamedTuple):
    errors: Mapping[str, Sequence[Identity]]
    """The known errors of each artifact, by its lasting name."""
    folder: str | None = None


def is_baseline(name: str, head: str) -> bool:
    return name == NAME or bool(_OPENING.match(head))


def parse(text: str) -> BaselineContent:
    try:
        document = jsontext.parse(text)
        if newer := schema.too_new(document, _MARK, VERSION):
            raise InputError(SCHEMA.finding(newer, line=1))
        schema.validate(document, SCHEMA_FILE)
    except InputError as error:
        raise InputError(*jsontext.with_lines(error.findings, lambda: text)) from None
    by_artifact = group_by(document["errors"], lambda entry: str(entry["artifact"]))
    errors = {name: list(map(_identity, entries)) for name, entries in by_artifact.items()}
    return BaselineContent(errors, document.get("folder"))


def dump(recorded: BaselineContent) -> bytes:
    entries = [
        json.dumps(_entry(name, each))
        for name in sorted(recorded.errors, key=natural)
        for each in sorted(recorded.errors[name], key=lambda each: (each.rule, each))
    ]
    folder = f', "folder": {json.dumps(recorded.folder)}' if recorded.folder else ""
    lines = ",\n".join(entries) + ("\n" if entries else "")
    return f'{{"{_MARK}": {VERSION}{folder}, "errors": [\n{lines}]}}\n'.encode()


def _identity(entry: Mapping[str, Any]) -> Identity:
    return Identity(
        rule=entry["rule"],
        what=entry["what"],
        at=tuple(sorted(entry.get("at", {}).items())),
        amount=entry.get("amount", 0),
        meaning=entry.get("meaning", ""),
    )


def _entry(artifact: str, each: Identity) -> dict[str, Any]:
    amount = int(each.amount) if each.amount == int(each.amount) else each.amount
    rare = {"at": dict(each.at), "amount": amount, "meaning": each.meaning}
    entry = {"artifact": artifact, "rule": each.rule, "what": each.what}
    return entry | {key: value for key, value in rare.items() if value}

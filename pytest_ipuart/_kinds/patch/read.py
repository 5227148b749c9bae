"""Recognising and reading patch tables."""

import re
from operator import itemgetter

from ..._core import schema
from ..._core.kind import Options
from ..._core.source import Source
from .model import Patches
from .records import Call, Geometry

SCHEMA_FILE = schema.SCHEMAS / "patch.schema.json"
# Nothing but an empty list of calls, or too little of a cut file to show any key.
_EMPTY = re.compile(r'"calls"\s*+:\s*+(?:\[\s*+(?:\]|[^}]{0,200}\Z)|\Z)')


def recognise(source: Source) -> bool:
    if not source.has_json_key("calls"):
        return False

    def has_call_keys(text: str) -> bool:
        return sum(f'"{key}"' in text for key in Call._fields) >= 3

    return (
        has_call_keys(source.head) or has_call_keys(source.text) or bool(_EMPTY.search(source.text))
    )


def read(source: Source, options: Options) -> Patches:
    rows = map(itemgetter(*Call._fields), source.json(SCHEMA_FILE)["calls"])
    geometry = {key: tuple(v) if isinstance(v, list) else v for key, v in options.items()}
    return Patches(tuple(map(Call._make, rows)), Geometry(**geometry))  # type: ignore[arg-type]

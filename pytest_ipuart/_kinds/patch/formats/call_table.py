"""Patch tables as the compiler writes them: JSON, with a list of calls."""

import re
from operator import itemgetter

from ...._core import schema
from ...._core.format import Format, Options
from ...._core.source import Source
from .. import geometry
from ..model import Patches
from ..records import Call

SCHEMA_FILE = schema.SCHEMAS / "patch.schema.json"
# Nothing but an empty list of calls, or too little of a cut file to show any key.
_EMPTY = re.compile(r'"calls"\s*+:\s*+(?:\[\s*+(?:\]|[^}]{0,200}\Z)|\Z)')


def recognise(source: Source) -> bool:
    if not source.has_json_key("calls"):
        return False

    def has_call_keys(text: str) -> bool:
        return len([key for key in Call._fields if f'"{key}"' in text]) >= 3

    return (
        has_call_keys(source.head) or has_call_keys(source.text) or bool(_EMPTY.search(source.text))
    )


def read(source: Source, options: Options) -> Patches:
    rows = map(itemgetter(*Call._fields), source.json(SCHEMA_FILE)["calls"])
    return Patches(tuple(map(Call._make, rows)), geometry.from_settings(options))


FORMAT = Format(recognise=recognise, read=read)

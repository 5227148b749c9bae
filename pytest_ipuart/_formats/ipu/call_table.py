"""Patch tables as the compiler writes them: JSON, with a list of calls."""

import json
import re
from collections.abc import Set
from itertools import islice, starmap
from operator import itemgetter

from ..._core import jsontext, schema
from ..._core.division import Division
from ..._core.findings import Finding
from ..._core.format import Format, Options
from ..._core.source import Source
from ..._kinds.patch import geometry
from ..._kinds.patch.model import Patches
from ..._kinds.patch.records import Call

SCHEMA_FILE = schema.SCHEMAS / "patch.schema.json"
_CALLS = re.compile(r'"calls"\s*+:\s*+(?=[\[{]|\Z)')
# This fits an empty list of calls, or a file cut too early to show any call's keys.
_EMPTY = re.compile(r"\[\s*+(?:\]|[^}]{0,200}\Z)|\Z")
_FIELD = re.compile(r'"(\w++)"\s*+:\s*+(.?)')
_SAMPLE = 2**16
_KEYS = ("tile", "phase", "epoch", "helper", "words", "address")


def recognise(source: Source) -> bool:
    if not source.has_json_key("calls"):
        return False
    found = (calls for text in source.stretches() for calls in _CALLS.finditer(text))
    # Other keys of that name may lie deeper, and before the one at the top.
    return any(_lists_calls(calls, source) for calls in islice(found, 100))


def resembles(source: Source) -> str | None:
    if jsontext.is_container(source.head) and _has_call_values(source.head):
        return "it holds patch calls, but has no list 'calls' at its top"
    return None


def read(source: Source, options: Options) -> Patches:
    rows = map(itemgetter(*_KEYS), source.json(SCHEMA_FILE)["calls"])
    return Patches(tuple(starmap(Call, rows)), geometry.from_settings(options))


def divide(source: Source, patches: Patches, finding: Finding) -> Division[int]:
    """Divide the table into its calls, by position, to reduce it.

    The first guess keeps only the calls on the culprits' tiles, as no others can matter.
    """
    document, calls = jsontext.parse(source.text), patches.calls
    culprits = [mark for mark in finding.marks if isinstance(mark, int)]
    tiles = {calls[index].tile for index in culprits}
    on_same_tile = [index for index, call in enumerate(calls) if call.tile in tiles]

    def spell(kept: Set[int]) -> str:
        entries = [document["calls"][index] for index in sorted(kept)]
        return json.dumps(document | {"calls": entries}, indent=2) + "\n"

    pieces = range(len(calls))
    return Division(pieces, spell, size_fact="calls", needed=culprits, guesses=[on_same_tile])


def _lists_calls(calls: re.Match[str], source: Source) -> bool:
    if _EMPTY.match(calls.string, calls.end()):
        return not jsontext.has_key(source.head, _KEYS)
    sample = calls.string[calls.end() : calls.end() + _SAMPLE]
    # With nearly all of a call's keys, wrong values make a broken table and not another file.
    keys = {key for key, _ in _FIELD.findall(sample)}.intersection(_KEYS)
    return _has_call_values(sample) or len(keys) >= len(_KEYS) - 1


def _has_call_values(text: str) -> bool:
    """Whether the text has three of a call's keys, with values of the right types.

    One must be the tile or the address, as training logs have phases, epochs and words too.
    """
    fitting = {
        key
        for key, first in _FIELD.findall(text)
        if key in _KEYS and (first == '"' if key == "helper" else first.isdigit())
    }
    return len(fitting) >= 3 and not fitting.isdisjoint({"tile", "address"})


FORMAT = Format(
    name="ipu-patches",
    kind="patch",
    recognise=recognise,
    read=read,
    resembles=resembles,
    divide=divide,
)

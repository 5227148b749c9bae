"""Types made from a schema accept nothing that the schema refuses, and read the same values."""

import json
from pathlib import Path

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from generators import alloc
from pytest_ipuart._core import jsontext, schema
from pytest_ipuart._core.findings import InputError
from pytest_ipuart._formats import typed
from pytest_ipuart._formats.ipu.dump import SCHEMA_FILE

from ..support import write

REQUEST = alloc.request(1, 2, 3, 64, conflicts=[2], region1_stride=8, auxiliary=0)
DUMP = alloc.placed([REQUEST], [alloc.BOUNDARY])
VALUES = [
    *(None, True, False, -1, 0, 1, 2, 3, 1.0, 2.5, 2**32 - 1, 2**32, 2**63, 2**64 - 1, 2**64),
    *("", "1", "Ipu21Standard", [], [1], [1, 2], [1, 2, 3], [[1, 2]], {}),
]


def places(value, path=()):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield (*path, key)
            yield from places(value[key], (*path, key))


def edited(path, edit):
    parent = document = json.loads(json.dumps(DUMP))
    for key in path[:-1]:
        parent = parent[key]
    edit(parent, path[-1])
    return json.dumps(document)


def read_plainly(text):
    document = jsontext.parse(text)
    schema.validate(document, SCHEMA_FILE)
    return document


def read_typed(text):
    return json.loads(msgspec.json.encode(typed.read(text, SCHEMA_FILE)))


def assert_agree(text):
    def outcome(read):
        try:
            return json.dumps(read(text), sort_keys=True)
        except InputError as error:
            return error.findings

    assert outcome(read_typed) == outcome(read_plainly), text


@pytest.mark.parametrize("path", list(places(DUMP)), ids=jsontext.spell)
def test_with_any_value_in_any_place_or_none(path):
    assert_agree(edited(path, lambda parent, key: parent.pop(key)))
    for value in VALUES:
        assert_agree(edited(path, lambda parent, key, value=value: parent.__setitem__(key, value)))


@settings(max_examples=300)
@given(st.data())
def test_with_a_piece_of_the_text_repeated(data):
    pieces = json.dumps(DUMP).split(", ")
    start = data.draw(st.integers(1, len(pieces) - 1))
    end = start + data.draw(st.integers(1, 3))
    assert_agree(", ".join(pieces[:end] + pieces[start:]))


def test_an_unknown_key_is_dropped_and_hides_no_duplicate():
    text = json.dumps(DUMP)
    assert read_typed('{"note": "x", ' + text[1:]) == DUMP
    spans = '"assigned_root_spans": {'
    balanced = text.replace(spans, spans + '"1": [0, 0], "\\u0022\\u0022": [0, 0], ')
    with pytest.raises(InputError, match="duplicate key '1'"):
        read_typed(balanced)


def test_a_plain_dump_is_parsed_once(monkeypatch):
    monkeypatch.delattr(jsontext, "parse")
    assert read_typed(json.dumps(DUMP, indent=1)) == DUMP


@pytest.mark.parametrize(
    "stated",
    [
        {"type": "integer", "minimum": 0, "maximum": 9, "multipleOf": 2},
        {"type": "array", "items": {"type": "boolean"}, "minItems": 1, "maxItems": 2},
        {"type": "object", "properties": {}, "required": [], "minProperties": 1},
        {"type": ["string", "null"], "pattern": "a"},
    ],
)
def test_a_keyword_that_no_type_enforces_is_never_skipped(stated):
    with pytest.raises(TypeError, match="no type"):
        typed.read("2", Path(write("own.json", stated)).resolve())

"""The edges of reading JSON, and the bytes that stored digests are made of."""

import json

import pytest

from pytest_ipuart._core import jsontext
from pytest_ipuart._core.findings import InputError


def refusal(text):
    with pytest.raises(InputError) as raised:
        jsontext.parse(text)
    (finding,) = raised.value.findings
    return finding


@pytest.mark.parametrize(("opening", "closing"), [("[", "]"), ('{"]": ', "}")])
def test_254_levels_are_read_and_no_more(opening, closing):
    def nested(levels):
        return opening * (levels - 1) + "[]" + closing * (levels - 1)

    assert jsontext.parse(nested(254)) == json.loads(nested(254))
    assert {refusal(nested(levels)).rule for levels in (255, 100_000)} == {"input.limit"}


@pytest.mark.parametrize("tail", ["", "\0\0\0"])
def test_a_text_is_cut_short_wherever_it_ends(tail):
    text = json.dumps({"a": [True, False, None, -1.5e-7, 'é😀"\\ NaN'], "b": {}}, indent=1)
    for length in range(len(text)):
        finding = refusal(text[:length] + tail)
        assert "cut short" in finding.message, text[:length]
        assert finding.line == text.count("\n", 0, length) + 1


@pytest.mark.parametrize("text", ["[t]", '"\\ud800"', '"\ud800"', "[1] t", '["\\x NaN"]'])
def test_a_fault_near_the_end_is_not_taken_for_a_cut(text):
    assert "not valid JSON" in refusal(text).message


def test_numbers_are_exact():
    text = f"[{2**64 + 1}, {2**53 + 1}.0, 1e22, 0.5, 1e-{'9' * 30}, {10**308}]"
    assert repr(jsontext.parse(text)) == repr([2**64 + 1, 2**53 + 1, 10**22, 0.5, 0, 10**308])


def test_the_bytes_of_a_digest_are_those_that_the_releases_made():
    class Name(str):
        pass

    class Size(int):
        pass

    value = {"b": (1e16, 1e15, 1.5e-7), "a": [Name('"1e5'), Size(3), "é"]}
    expected = r'{"a":["\"1e5",3,"é"],"b":[1e+16,1000000000000000.0,1.5e-7]}'
    assert jsontext.encode_for_digest(value) == expected.encode()

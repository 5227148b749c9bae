"""A long log is read in parts, and where these end changes nothing."""

import tracemalloc

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from generators import partition as logs
from generators import runtime
from pytest_ipuart import loads
from pytest_ipuart._core import text
from pytest_ipuart._core.source import source_of
from pytest_ipuart._formats.onnxruntime import log
from pytest_ipuart._formats.onnxruntime.log import packing
from pytest_ipuart._formats.onnxruntime.log.packing import Packed

from .saving import WAYS, wrap_at_words
from .test_reading import BUSY


def in_small_parts(patch, size):
    patch.setattr(packing, "_BATCH_CHARACTERS", size)
    patch.setattr(text, "_PIECE_BYTES", size)


@given(st.lists(st.text(max_size=4)), st.lists(st.integers(-12, 12)), st.slices(12))
def test_a_packed_sequence_acts_as_a_list(items, indexes, part):
    with pytest.MonkeyPatch.context() as patch:
        in_small_parts(patch, 5)
        packed = Packed(items, len)
    assert (len(packed), list(packed), packed[part]) == (len(items), items, items[part])
    for index in indexes:
        if -len(items) <= index < len(items):
            assert packed[index] == items[index]
        else:
            with pytest.raises(IndexError):
                packed[index]


@given(
    st.text(),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1252"]),
    st.binary(max_size=2),
)
@example("é at the start", "utf-8", b"\xff")
def test_pieces_are_decoded_as_the_whole_is(content, encoding, damage):
    data = f"x{content}".encode(encoding, "replace") + damage
    with pytest.MonkeyPatch.context() as patch:
        in_small_parts(patch, 5)
        pieces = "".join(text.decode_in_pieces(data))
    assert pieces.replace("\0", "") == text.decode(data).replace("\0", "")


@pytest.mark.parametrize("way", [way for way in WAYS if way != "far into the file"])
def test_parts_may_end_anywhere(way, monkeypatch):
    saved = WAYS[way](logs.render(BUSY))
    whole = loads(saved).compilations
    in_small_parts(monkeypatch, 50)
    assert loads(saved).compilations == whole


@pytest.mark.parametrize("name", ["field-2/docker-json.log", "field/chromium-prefix.log"])
def test_also_within_the_stamp_or_record_of_a_relay(corpus, name, monkeypatch):
    content = (corpus / name).read_text(encoding="utf-8")
    saved = content if "docker" in name else wrap_at_words(content, 97)
    whole = loads(saved).compilations
    in_small_parts(monkeypatch, 7)
    assert loads(saved).compilations == whole


def test_reading_takes_less_memory_than_the_file(monkeypatch):
    chatter = [("V", f"Tensor: /{n}/Conv created. {'dimensions ' * 20}") for n in range(5000)]
    data = f"{runtime.log(*chatter)}{runtime.detector()}🙂".encode()
    source = source_of(data, "run.log")
    log.read(source_of(runtime.detector().encode(), "warm-up.log"), {})
    in_small_parts(monkeypatch, 2**14)
    tracemalloc.start()
    try:
        assert log.read(source, {}).facts["cpu_ops"] == 1
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < len(data)

"""Where a payload may lie, and how large it may be."""

import pytest

from generators import ethos_u as npu
from generators import tflite
from generators.ethos_u import Map, elementwise
from generators.tflite import Tensor, model
from pytest_ipuart._core import limits

from ..support import errors, refusal
from . import graph, on_the_npu

APART = (3, 1, 8)
STREAM = [elementwise(Map(0, APART), Map(64, APART)), npu.kernel_wait()]
PAYLOAD = npu.payload(STREAM)


def compiled(payload=PAYLOAD, **options):
    step = on_the_npu(payload, [Tensor("in", 0, APART)], [Tensor("out", 64, APART)])
    return model(graph(step, **options))


def test_a_payload_may_lie_after_the_tables(monkeypatch):
    start, table, content = 8192, tflite._Writer.table, tflite._Writer.bytes

    def table_or_place(writer, parts, integers=None, octets=None):
        if parts == {0: PAYLOAD}:
            return table(writer, {}, {1: start, 2: len(PAYLOAD)})
        return table(writer, parts, integers, octets)

    monkeypatch.setattr(tflite._Writer, "table", table_or_place)
    monkeypatch.setattr(
        tflite._Writer,
        "bytes",
        lambda writer, data: data if data == PAYLOAD else content(writer, data),
    )
    tables = compiled().ljust(start, b"\0")
    assert errors(tables + PAYLOAD) == []
    assert refusal(tables + PAYLOAD[:-1]).rule == "input.unreadable"


SPARSE = npu.payload([STREAM, elementwise(Map(0, APART), Map(128, APART, strides=(2**16, 8, 1)))])


@pytest.mark.parametrize(
    ("limit", "needed"), [("NPU_WORDS", len(SPARSE) // 4), ("NPU_COMMANDS", 4), ("NPU_PIECES", 3)]
)
def test_limits(monkeypatch, limit, needed):
    content = compiled(SPARSE, scratch=2**18)
    monkeypatch.setattr(limits, limit, needed)
    assert errors(content) == []
    monkeypatch.setattr(limits, limit, needed - 1)
    assert refusal(content).rule == "input.limit"


def test_each_operation_adds_to_the_steps_that_a_proof_may_take(monkeypatch):
    monkeypatch.setattr(limits, "NPU_STEPS", 0)
    assert errors(compiled()) == []
    monkeypatch.setattr(limits, "NPU_STEPS_PER_OPERATION", 1)
    assert refusal(compiled()).rule == "input.limit"

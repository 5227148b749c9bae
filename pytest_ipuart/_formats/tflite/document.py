"""From a model's bytes to the data that alloc-tflite.schema.json describes. No weight is read."""

import struct
from collections.abc import Mapping, Sequence
from enum import IntEnum
from typing import Any, NamedTuple, TypeVar

from ..._core import schema
from ..._core.findings import InputError
from . import codes
from .flatbuffer import Bytes, Table, damaged

SCHEMA_FILE = schema.SCHEMAS / "alloc-tflite.schema.json"
Data = dict[str, Any]
T = TypeVar("T")
MARK = b"TFL3"
"""Bytes 4 to 7 of every model."""
PLAN = "OfflineMemoryAllocation"
ABSENT = -1
"""The tensor number of an optional input that is left out."""
NPU = "ethos-u"
TensorId = tuple[int, int]
"""A tensor's subgraph, and its number within that."""
_SUBGRAPHS_CALLED = {"IF": 2, "WHILE": 2, "CALL_ONCE": 1}

# The fields that are read, by their numbers in TensorFlow Lite's schema.
_Model = IntEnum(
    "_Model", {"CODES": 1, "SUBGRAPHS": 2, "DESCRIPTION": 3, "BUFFERS": 4, "METADATA": 6}
)
_Metadata = IntEnum("_Metadata", {"NAME": 0, "BUFFER": 1})
_Buffer = IntEnum("_Buffer", {"DATA": 0, "OUTSIDE": 1, "SIZE": 2})
_Code = IntEnum("_Code", {"SHORT": 0, "CUSTOM": 1, "LONG": 3})
_Subgraph = IntEnum(
    "_Subgraph", {"TENSORS": 0, "INPUTS": 1, "OUTPUTS": 2, "OPERATORS": 3, "NAME": 4}
)
_Tensor = IntEnum("_Tensor", {"SHAPE": 0, "TYPE": 1, "BUFFER": 2, "NAME": 3, "VARIABLE": 5})
_Operator = IntEnum(
    "_Operator", {"CODE": 0, "INPUTS": 1, "OUTPUTS": 2, "OPTIONS": 4, "INTERMEDIATES": 8}
)


class Planned(NamedTuple):
    """A model that has a plan."""

    document: Data
    payloads: Mapping[TensorId, bytes]
    line: int | None
    """Where its array starts, if it is in a C source."""


def planned_of(data: Bytes, line: int | None = None) -> Planned:
    return Planned(document := document_of(data), _payloads(data, document), line)


def may_have_plan(data: Bytes) -> bool:
    """Whether a model has a plan. One too damaged to tell counts, so that reading it fails."""
    try:
        return _plan_entry(Table.root(data)) is not None
    except InputError:
        return True


def document_of(data: Bytes) -> Data:
    model = Table.root(data)
    if (entry := _plan_entry(model)) is None:
        raise damaged("its plan is gone")
    buffers = list(model.tables(_Model.BUFFERS, "buffer"))
    # Large models keep their weights after the tables, and give only a place.
    are_filled = [
        bool(each.length(_Buffer.DATA) or each.integer(_Buffer.OUTSIDE)) for each in buffers
    ]
    sorts = [_operator_sort(each) for each in model.tables(_Model.CODES, "operator code")]
    subgraphs = list(model.tables(_Model.SUBGRAPHS, "subgraph"))
    if not subgraphs:
        raise damaged("it has no subgraph")
    plan = _chosen(buffers, entry.integer(_Metadata.BUFFER), "buffer", entry).content(_Buffer.DATA)
    document = {
        "description": model.text(_Model.DESCRIPTION),
        "plan": list(struct.unpack_from(f"<{len(plan) // 4}i", plan)),
        "subgraphs": [_subgraph(each, sorts, are_filled, len(subgraphs)) for each in subgraphs],
    }
    try:
        schema.validate(document, SCHEMA_FILE)
    except InputError as error:
        raise damaged(f"{error.findings[0].where}: {error.findings[0].message}") from None
    return document


def _payloads(data: Bytes, document: Data) -> dict[TensorId, bytes]:
    """Read the first input of each NPU operator, which holds its program."""
    wanted = {
        (owner, number)
        for owner, subgraph in enumerate(document["subgraphs"])
        for operator in subgraph["operators"]
        for number in operator["inputs"][:1]
        if operator["name"] == NPU
    }
    if not wanted:
        return {}
    model = Table.root(data)
    buffers = list(model.tables(_Model.BUFFERS, "buffer"))
    return {
        (owner, number): _content(buffers[tensor.integer(_Tensor.BUFFER)])
        for owner, subgraph in enumerate(model.tables(_Model.SUBGRAPHS, "subgraph"))
        for number, tensor in enumerate(subgraph.tables(_Subgraph.TENSORS, "tensor"))
        if (owner, number) in wanted
    }


def read_by(operator: Data) -> list[int]:
    """List the inputs that an operator reads. RESHAPE never reads its second, the shape."""
    inputs: list[int] = operator["inputs"]
    return inputs[:1] if operator["name"] == "RESHAPE" else inputs


def _content(buffer: Table) -> bytes:
    start, size = buffer.integer(_Buffer.OUTSIDE), buffer.integer(_Buffer.SIZE)
    return buffer.elsewhere(start, size) if start > 1 else buffer.content(_Buffer.DATA)


def _plan_entry(model: Table) -> Table | None:
    """Find the metadata entry that names the plan. Of several, the runtime takes the last."""
    entries = model.tables(_Model.METADATA, "metadata entry")
    plans = [entry for entry in entries if entry.text(_Metadata.NAME) == PLAN]
    return plans[-1] if plans else None


def _operator_sort(code: Table) -> Data:
    name = codes.operator_name(max(code.byte(_Code.SHORT), code.integer(_Code.LONG)))
    own_name = code.text(_Code.CUSTOM) or name
    return {"name": own_name if name == "CUSTOM" else name, "is_custom": name == "CUSTOM"}


def _subgraph(
    table: Table, sorts: Sequence[Data], are_filled: Sequence[bool], subgraphs: int
) -> Data:
    owner = f" of {table.place}"
    tensors = [
        _tensor(each, are_filled) for each in table.tables(_Subgraph.TENSORS, "tensor", owner)
    ]

    operators = [
        _operator(each, sorts, len(tensors), subgraphs)
        for each in table.tables(_Subgraph.OPERATORS, "operator", owner)
    ]
    return {
        "name": table.text(_Subgraph.NAME),
        "tensors": tensors,
        "inputs": _references(table, _Subgraph.INPUTS, len(tensors)),
        "outputs": _references(table, _Subgraph.OUTPUTS, len(tensors)),
        "operators": operators,
    }


def _operator(table: Table, sorts: Sequence[Data], tensors: int, subgraphs: int) -> Data:
    sort = _chosen(sorts, table.integer(_Operator.CODE), "operator code", table)
    fields = range(_SUBGRAPHS_CALLED.get(sort["name"], 0))
    called = [table.table(_Operator.OPTIONS, "options").integer(field) for field in fields]
    return {
        **sort,
        "inputs": _references(table, _Operator.INPUTS, tensors),
        "outputs": _references(table, _Operator.OUTPUTS, tensors),
        "intermediates": _references(table, _Operator.INTERMEDIATES, tensors),
        "subgraphs": [_chosen(range(subgraphs), each, "subgraph", table) for each in called],
    }


def _references(table: Table, field: int, tensors: int) -> list[int]:
    return [
        number if number == ABSENT else _chosen(range(tensors), number, "tensor", table)
        for number in table.integers(field)
    ]


def _tensor(table: Table, are_filled: Sequence[bool]) -> Data:
    return {
        "name": table.text(_Tensor.NAME),
        "shape": table.integers(_Tensor.SHAPE),
        "type": table.byte(_Tensor.TYPE),
        "has_data": _chosen(are_filled, table.integer(_Tensor.BUFFER), "buffer", table),
        "is_variable": bool(table.byte(_Tensor.VARIABLE)),
    }


def _chosen(choices: Sequence[T], number: int, noun: str, holder: Table) -> T:
    if not 0 <= number < len(choices):
        raise damaged(f"{holder.place} names {noun} {number:,}, and there are {len(choices):,}")
    return choices[number]

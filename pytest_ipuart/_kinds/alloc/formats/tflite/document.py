"""From a model's bytes to the data that alloc-tflite.schema.json describes. No weight is read."""

from collections.abc import Sequence
from enum import IntEnum
from typing import Any, TypeVar

from ....._core import schema
from ....._core.findings import InputError
from . import codes
from .tables import Bytes, Table, damaged

SCHEMA_FILE = schema.SCHEMAS / "alloc-tflite.schema.json"
Data = dict[str, Any]
T = TypeVar("T")
PLAN = "OfflineMemoryAllocation"
ABSENT = -1
"""An optional input that is left out."""
_SUBGRAPHS_CALLED = {"IF": 2, "WHILE": 2, "CALL_ONCE": 1}

# The fields that are read, by their numbers in TensorFlow Lite's schema.
_Model = IntEnum(
    "_Model", {"CODES": 1, "SUBGRAPHS": 2, "DESCRIPTION": 3, "BUFFERS": 4, "METADATA": 6}
)
_Metadata = IntEnum("_Metadata", {"NAME": 0, "BUFFER": 1})
_Buffer = IntEnum("_Buffer", {"DATA": 0, "OUTSIDE": 1})
_Code = IntEnum("_Code", {"SHORT": 0, "CUSTOM": 1, "LONG": 3})
_Subgraph = IntEnum(
    "_Subgraph", {"TENSORS": 0, "INPUTS": 1, "OUTPUTS": 2, "OPERATORS": 3, "NAME": 4}
)
_Tensor = IntEnum("_Tensor", {"SHAPE": 0, "TYPE": 1, "BUFFER": 2, "NAME": 3, "VARIABLE": 5})
_Operator = IntEnum("_Operator", {"CODE": 0, "INPUTS": 1, "OUTPUTS": 2, "OPTIONS": 4})


def has_plan(data: Bytes) -> bool:
    return _plan_entry(Table.root(data)) is not None


def document_of(data: Bytes) -> Data:
    model = Table.root(data)
    if (entry := _plan_entry(model)) is None:
        raise damaged("its plan is gone")
    buffers = list(model.tables(_Model.BUFFERS, "buffer"))
    # Large models keep their weights after the tables, and give only a place.
    are_filled = [
        bool(each.length(_Buffer.DATA) or each.integer(_Buffer.OUTSIDE)) for each in buffers
    ]
    model.length(_Model.DESCRIPTION)  # some writers put it last, where it shows a cut
    names = [_operator_name(each) for each in model.tables(_Model.CODES, "operator code")]
    subgraphs = list(model.tables(_Model.SUBGRAPHS, "subgraph"))
    if not subgraphs:
        raise damaged("it has no subgraph")
    plan = _chosen(buffers, entry.integer(_Metadata.BUFFER), "buffer", entry).content(_Buffer.DATA)
    words = [
        int.from_bytes(plan[at : at + 4], "little", signed=True)
        for at in range(0, len(plan) - 3, 4)
    ]
    document = {
        "plan": words,
        "subgraphs": [_subgraph(each, names, are_filled, len(subgraphs)) for each in subgraphs],
    }
    try:
        schema.validate(document, SCHEMA_FILE)
    except InputError as error:
        raise damaged(f"{error.findings[0].where}: {error.findings[0].message}") from None
    return document


def _plan_entry(model: Table) -> Table | None:
    """Of several, the runtime takes the last."""
    entries = model.tables(_Model.METADATA, "metadata entry")
    plans = [entry for entry in entries if entry.text(_Metadata.NAME) == PLAN]
    return plans[-1] if plans else None


def _operator_name(code: Table) -> str:
    number = max(code.byte(_Code.SHORT), code.integer(_Code.LONG))
    return codes.operator_name(number, code.text(_Code.CUSTOM))


def _subgraph(
    table: Table, names: Sequence[str], are_filled: Sequence[bool], subgraphs: int
) -> Data:
    owner = f" of {table.place}"
    tensors = [
        _tensor(each, are_filled) for each in table.tables(_Subgraph.TENSORS, "tensor", owner)
    ]

    def references(holder: Table, field: int) -> list[int]:
        numbers = holder.integers(field)
        for number in numbers:
            if number != ABSENT:
                _chosen(tensors, number, "tensor", holder)
        return numbers

    operators = []
    for operator in table.tables(_Subgraph.OPERATORS, "operator", owner):
        name = _chosen(names, operator.integer(_Operator.CODE), "operator code", operator)
        called = [
            _chosen(
                range(subgraphs),
                operator.table(_Operator.OPTIONS, "options").integer(field),
                "subgraph",
                operator,
            )
            for field in range(_SUBGRAPHS_CALLED.get(name, 0))
        ]
        inputs, outputs = (references(operator, f) for f in (_Operator.INPUTS, _Operator.OUTPUTS))
        operators.append({"name": name, "inputs": inputs, "outputs": outputs, "subgraphs": called})
    return {
        "name": table.text(_Subgraph.NAME),
        "tensors": tensors,
        "inputs": references(table, _Subgraph.INPUTS),
        "outputs": references(table, _Subgraph.OUTPUTS),
        "operators": operators,
    }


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

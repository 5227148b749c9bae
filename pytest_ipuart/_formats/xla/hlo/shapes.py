"""Shapes, and the bytes that their arrays take."""

import re
from functools import lru_cache
from itertools import chain
from math import prod

from ...._core.wording import excerpt
from ...._kinds.collective.modules.records import Array, element_bytes
from .syntax import Computation, Instruction, refusal

Shape = Array | list["Shape"]
Arrays = tuple[Array, ...]

_TOKEN = re.compile(r"([()])|(?<!\w)(\w++)\[([^\]]*+)\](\{(?:[^{}]++|\{[^{}]*+\})*+\})?")
_DIMENSIONS = re.compile(r"(?:(?:<=)?[0-9]{1,19}+(?:, ?|\Z)){0,64}")
_NUMBER = re.compile(r"[0-9]++")
_PACKED_BITS = re.compile(r"E\(([0-9]{1,4})\)")


def shape_of(instruction: Instruction) -> Shape:
    if (shape := _parsed(instruction.shape)) is None:
        message = (
            f"{instruction.label} has no shape of a known size: '{excerpt(instruction.shape)}'"
        )
        raise refusal(message, instruction.line)
    return shape


def operand_shapes(instruction: Instruction, within: Computation) -> list[Shape]:
    shapes = []
    for name in instruction.operands:
        shape = shape_of(within.operand(instruction, name))
        for index in name.split("#")[1:]:
            shape = element(
                shape, int(index) if re.fullmatch("[0-9]{1,9}", index) else -1, instruction
            )
        shapes.append(shape)
    return shapes


def element(shape: Shape, index: int, user: Instruction) -> Shape:
    if not (isinstance(shape, list) and 0 <= index < len(shape)):
        raise refusal(f"{user.label} needs an element of a tuple that is not there", user.line)
    return shape[index]


def arrays(shape: Shape) -> Arrays:
    """List the arrays of a shape, however deep they lie in tuples. A token is none."""
    if isinstance(shape, list):
        return tuple(chain.from_iterable(map(arrays, shape)))
    return () if shape.type == "token" else (shape,)


@lru_cache(2**12)
def _parsed(text: str) -> Shape | None:
    open_tuples: list[list[Shape]] = [[]]
    for bracket, type_, dimensions, layout in _TOKEN.findall(text):
        if bracket == "(":
            open_tuples.append([])
        elif bracket and len(open_tuples) > 1:
            closed = open_tuples.pop()
            open_tuples[-1].append(closed)
        elif not bracket and _DIMENSIONS.fullmatch(dimensions):
            sizes = tuple(map(int, _NUMBER.findall(dimensions)))
            packed = _PACKED_BITS.search(layout)
            bits = int(packed[1]) if packed else 8 * element_bytes(type_)
            open_tuples[-1].append(Array(type_, sizes, -(-prod(sizes) * bits // 8)))
        else:
            return None
    return open_tuples[0][0] if len(open_tuples) == len(open_tuples[0]) == 1 else None

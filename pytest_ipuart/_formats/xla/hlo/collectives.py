"""One collective instruction: the arrays that it moves, and whether their shapes fit."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from ...._core.wording import count
from ...._kinds.collective.modules.records import Array, Devices
from .devices import Topology
from .opcodes import OP_BY_OPCODE
from .shapes import Arrays, Shape, arrays, element, operand_shapes, shape_of
from .syntax import Computation, Instruction

_RAGGED_OPERANDS = 6


class Collective(NamedTuple):
    instruction: Instruction
    attributes: Mapping[str, str]
    op: str
    devices: Devices
    moved: Arrays
    faults_of_groups: Sequence[str]
    faults_of_shapes: Sequence[str]


def is_for_host(instruction: Instruction) -> bool:
    is_marked = instruction.mentions("is_host_transfer")
    return is_marked and instruction.attributes.get("is_host_transfer") == "true"


def is_late_bound(instruction: Instruction) -> bool:
    """Whether it is a start whose operands or results only an update or the done gives."""
    shape = shape_of(instruction) if instruction.opcode.endswith("-start") else None
    return isinstance(shape, list) and [] in shape[:2]


def collectives_in(computation: Computation, topology: Topology) -> Iterator[Collective]:
    for instruction in computation.notable:
        op = OP_BY_OPCODE.get(instruction.opcode)
        if op and not (is_for_host(instruction) or is_late_bound(instruction)):
            attributes = instruction.attributes
            devices, faults = topology.of(instruction, op, attributes)
            operands = operand_shapes(instruction, computation)
            # The other operands of these say where the data goes, and are not sent.
            if "slice_sizes" in attributes or op == "send":
                operands = operands[:1]
            elif attributes.get("has_dynamic_root") == "true":
                operands = operands[:-1]
            taken, given = arrays(operands), arrays(_result(instruction, op))
            misfits: Sequence[str] = ()
            if not (faults or "slice_sizes" in attributes or op in ("send", "recv")):
                misfits = _judged(op, attributes.get("dimensions", ""), taken, given, devices.most)
            moved = _moved(op, taken, given)
            yield Collective(instruction, attributes, op, devices, moved, faults, misfits)


def _result(instruction: Instruction, op: str) -> Shape:
    shape = shape_of(instruction)
    if instruction.opcode.endswith("-start"):
        # The older all-reduce-start has the shape of its result, with no operands in front.
        opens_with_a_tuple = isinstance(shape, list) and bool(shape) and isinstance(shape[0], list)
        shape = (
            element(shape, 1, instruction) if opens_with_a_tuple or op != "all-reduce" else shape
        )
    return element(shape, 0, instruction) if op == "recv" else shape


def _moved(op: str, taken: Arrays, given: Arrays) -> Arrays:
    if op == "all-to-all" and len(taken) > 1:
        first = taken[0]
        return (Array(first.type, (len(taken), *first.sizes), sum(each.bytes for each in taken)),)
    if op == "ragged-all-to-all":
        return taken[:1]
    return given if op in ("all-gather", "recv") else taken


@lru_cache(2**10)
def _judged(op: str, dimensions: str, taken: Arrays, given: Arrays, devices: int) -> Sequence[str]:
    """Each layer of a model has the same shapes, so most are judged only once."""
    stated = re.fullmatch(r"\{ *([0-9]{1,9}) *\}", dimensions)
    return tuple(_misfits(op, int(stated[1]) if stated else -1, taken, given, devices))


def _misfits(op: str, axis: int, taken: Arrays, given: Arrays, devices: int) -> Iterator[str]:
    group = f"a group of {count(devices, 'device')}"
    if op == "ragged-all-to-all":
        if len(taken) != _RAGGED_OPERANDS:
            yield f"it has {count(len(taken), 'operand')}, and needs {_RAGGED_OPERANDS}"
            return
        taken = taken[1:2]
    elif op == "all-to-all" and len(taken) != devices:
        sizes = dict(enumerate(taken[0].sizes)) if len(taken) == 1 else {}
        if axis not in sizes or sizes[axis] % devices:
            yield f"{group} needs as many operands, or one whose `dimensions` it divides"
    if len(taken) != len(given):
        yield f"it has {count(len(given), 'result')} for {count(len(taken), 'operand')}"
        return
    for operand, result in zip(taken, given, strict=True):
        if op not in ("all-gather", "reduce-scatter"):
            if operand.sizes != result.sizes:
                yield f"it makes {result} of {operand}, and must keep the dimensions"
            continue
        small, large = (operand, result) if op == "all-gather" else (result, operand)
        whole = tuple(size * devices if at == axis else size for at, size in enumerate(small.sizes))
        if not 0 <= axis < len(whole):
            yield f"`dimensions` names no dimension of {small}"
        elif large.sizes != whole:
            yield f"{group} with {small} each has {small._replace(sizes=whole)}, and not {large}"

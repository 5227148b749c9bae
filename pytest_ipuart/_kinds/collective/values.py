"""Running a race-free schedule on symbols.

A value is a tuple: the input chunk that it sums, a bit for each GPU in the sum, a number for how
the sum is bracketed, the step that made it, and its one or two operands. Every right result sums
one chunk once from each of some GPUs, and a sum that is anything else never becomes right, so the
first two fields decide equality of multisets.
"""

from typing import Any, NamedTuple

from .execution import Execution
from .records import READS_SRC, SENDS, WRITES_DST

Value = tuple[int, int, int, int, Any, Any]
MIXED = -1
GARBAGE = -2
NO_STEP = -1


class Outcome(NamedTuple):
    memory: dict[int, Value]
    blind_reads: list[tuple[int, int]]
    """Each step and chunk where the chunk had not been written."""


def initial(execution: Execution, gpu: int, chunk: int) -> Value | None:
    offset = chunk - execution.bases[gpu]["i"]
    if 0 <= offset < execution.layout.sizes[gpu]["i"]:
        return offset, 1 << gpu, gpu, NO_STEP, None, None
    return None


def simulate(execution: Execution) -> Outcome:
    steps, senders, bases = execution.program.steps, execution.senders, execution.bases
    memory: dict[int, Value] = {}
    blind_reads = []
    in_flight: dict[int, list[Value]] = {}
    brackets: dict[tuple[int, int], int] = {}
    gpus, held = execution.layout.gpus, memory.get

    def first_read(index: int, chunk: int) -> Value:
        if value := initial(execution, steps[index].gpu, chunk):
            return value
        blind_reads.append((index, chunk))
        return GARBAGE, 0, 0, NO_STEP, None, None

    def add(index: int, one: Value, other: Value) -> Value:
        chunk = one[0]
        if chunk != other[0] or one[1] & other[1]:
            chunk = min(chunk, other[0], MIXED)
        operands = (one[2], other[2]) if one[2] < other[2] else (other[2], one[2])
        return (
            chunk,
            one[1] | other[1],
            brackets.setdefault(operands, gpus + len(brackets)),
            index,
            one,
            other,
        )

    for index in execution.order:
        gpu, _, _, kind, srcbuf, srcoff, dstbuf, dstoff, cnt, _, _, _, _ = steps[index]
        src, dst = bases[gpu][srcbuf] + srcoff, bases[gpu][dstbuf] + dstoff
        arrived = in_flight.pop(senders[index]) if index in senders else None
        results = []
        for lane in range(cnt):
            if arrived and kind not in READS_SRC:
                value = arrived[lane]
                value = (value[0], value[1], value[2], index, value, None)
            else:
                value = held(src + lane) or first_read(index, src + lane)
                if arrived:
                    value = add(index, arrived[lane], value)
                elif kind == "re":
                    value = add(index, held(dst + lane) or first_read(index, dst + lane), value)
                else:
                    value = (value[0], value[1], value[2], index, value, None)
            if kind in WRITES_DST:
                memory[dst + lane] = value
            results.append(value)
        if kind in SENDS:
            in_flight[index] = results
    return Outcome(memory, blind_reads)

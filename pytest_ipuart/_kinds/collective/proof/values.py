"""Running a race-free schedule on symbols.

Without races every interleaving computes the same values, so one run decides. Every right result
sums one input chunk once from each of some GPUs, and a sum that is anything else never becomes
right. So a value need not keep its whole multiset of terms: a ``Sum`` decides equality.
"""

from typing import NamedTuple

from ..layout import Sum
from ..records import SENDS
from .execution import Execution

MIXED = -1
"""As a sum's chunk: it adds different chunks, or one GPU's twice."""
GARBAGE = -2
"""As a sum's chunk: it holds memory that nothing has written."""
NO_STEP = -1


class Value(NamedTuple):
    sum: Sum
    bracketing: int
    """Equal for sums that were added in the same order. An input's is the number of its GPU."""
    maker: int = NO_STEP
    operands: tuple["Value", ...] = ()


class Outcome(NamedTuple):
    memory: dict[int, Value]
    blind_reads: list[tuple[int, int]]
    """Each step and chunk where the chunk had not been written."""


def initial(execution: Execution, gpu: int, chunk: int) -> Value | None:
    offset = chunk - execution.bases[gpu]["i"]
    if 0 <= offset < execution.layout.sizes[gpu]["i"]:
        return Value(Sum(offset, 1 << gpu), bracketing=gpu)
    return None


def simulate(execution: Execution) -> Outcome:
    steps, senders = execution.program.steps, execution.program.senders
    memory: dict[int, Value] = {}
    blind_reads = []
    in_flight: dict[int, list[Value]] = {}
    bracketings: dict[tuple[int, int], int] = {}

    def read(index: int, chunk: int) -> Value:
        if value := memory.get(chunk) or initial(execution, steps[index].gpu, chunk):
            return value
        blind_reads.append((index, chunk))
        return Value(Sum(GARBAGE, 0), bracketing=0)

    def add(index: int, one: Value, other: Value) -> Value:
        chunk = one.sum.chunk
        if chunk != other.sum.chunk or one.sum.gpus & other.sum.gpus:
            chunk = min(chunk, other.sum.chunk, MIXED)
        # Adding floats is commutative, and not associative.
        both = (min(one.bracketing, other.bracketing), max(one.bracketing, other.bracketing))
        bracketing = bracketings.setdefault(both, execution.layout.gpus + len(bracketings))
        return Value(Sum(chunk, one.sum.gpus | other.sum.gpus), bracketing, index, (one, other))

    for index in execution.order:
        step, (reads, writes) = steps[index], execution.accesses[index]
        arrived = in_flight.pop(senders[index]) if index in senders else None
        results = []
        for lane in range(step.cnt):
            value = arrived[lane] if arrived and not reads else read(index, reads[lane])
            if arrived and reads:
                value = add(index, arrived[lane], value)
            elif step.type == "re":
                value = add(index, read(index, writes[lane]), value)
            else:
                value = Value(value.sum, value.bracketing, index, (value,))
            if writes:
                memory[writes[lane]] = value
            results.append(value)
        if step.type in SENDS:
            in_flight[index] = results
    return Outcome(memory, blind_reads)

"""Running a race-free collective on symbols.

Without races every interleaving computes the same values, so one run decides. Every right result
sums one input chunk once from each of some GPUs, and a sum that is anything else never becomes
right. So a value need not keep its whole multiset of terms: a ``Sum`` decides equality.
"""

from collections.abc import Callable, Collection
from typing import NamedTuple

from msgspec import Struct

from ..layout import Layout, Sum, owner
from ..records import Cited
from .wording import Wording

MIXED = -1
"""As a sum's chunk: it adds different chunks, or one GPU's twice."""
GARBAGE = -2
"""As a sum's chunk: it holds memory that nothing has written."""
NO_STEP = -1


class Value(Struct, frozen=True):
    """A run makes one or two for each step, and a struct is made far sooner than a named tuple."""

    sum: Sum
    bracketing: int
    """Equal for sums that were added in the same order. An input's is the number of its GPU."""
    maker: int = NO_STEP
    operands: tuple["Value", ...] = ()


class BlindRead(NamedTuple):
    """A step read a chunk that had not been written, and got this value."""

    step: int
    chunk: int
    value: Value


class Memory:
    """The chunks of all GPUs, by their numbers in the layout."""

    def __init__(self, layout: Layout, bases: list[dict[str, int]]) -> None:
        self.layout, self.bases = layout, bases
        self.written: dict[int, Value] = {}
        self.blind_reads: list[BlindRead] = []
        self._bracketings: dict[tuple[int, int], int] = {}

    def held(self, chunk: int) -> Value | None:
        if value := self.written.get(chunk):
            return value
        gpu = owner(chunk)
        offset = chunk - self.bases[gpu]["i"]
        if 0 <= offset < self.layout.sizes[gpu]["i"]:
            return Value(Sum(offset, 1 << gpu), bracketing=gpu)
        return None

    def read(self, step: int, chunk: int) -> Value:
        return self.held(chunk) or self.garbage(step, chunk)

    def garbage(self, step: int, chunk: int) -> Value:
        value = Value(Sum(GARBAGE, 0), bracketing=0)
        self.blind_reads.append(BlindRead(step, chunk, value))
        return value

    def add(self, step: int, one: Value, other: Value) -> Value:
        chunk, known = one.sum.chunk, self._bracketings
        if chunk != other.sum.chunk or one.sum.gpus & other.sum.gpus:
            chunk = min(chunk, other.sum.chunk, MIXED)
        # Adding floats is commutative, and not associative.
        left, right = one.bracketing, other.bracketing
        both = (left, right) if left < right else (right, left)
        bracketing = known.setdefault(both, self.layout.gpus + len(known))
        return Value(Sum(chunk, one.sum.gpus | other.sum.gpus), bracketing, step, (one, other))


def moved(step: int, value: Value) -> Value:
    return Value(value.sum, value.bracketing, step, (value,))


class Computation(NamedTuple):
    """What a run leaves, and how to speak of its steps, which go by their numbers."""

    memory: Memory
    links: Collection[tuple[int, int]]
    """From which GPU to which data flows."""
    cite: Callable[[int], Cited]
    name: Callable[[int, int], str]
    """What a step calls a chunk that it reads."""
    wording: Wording = Wording()
    one_by_one: int = 16
    """How many unwritten outputs in a row are faults of their own. The last stands for the rest."""

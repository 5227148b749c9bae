"""What the proof knows of memory, and the faults that it has found, as data."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from ...._core.findings import Rule
from .bytesets import ByteSet, Meter
from .records import Access, Operation, Operator, Region

MOST_FAULTS = 100
"""The most faults of one rule that are told of a model."""
ByMemory = defaultdict[str, ByteSet]


def no_bytes(meter: Meter) -> ByMemory:
    return defaultdict(partial(ByteSet, meter))


class Touch(NamedTuple):
    """An access, at the place in memory that its region gives it."""

    operator: Operator
    operation: Operation
    access: Access
    region: Region
    start: int
    end: int
    is_write: bool

    def exactly(self, meter: Meter) -> ByteSet:
        """Give its bytes, as far as they lie in the region."""
        return ByteSet.of(meter, self.access.boxes, self.region.base, self.region.span)

    def may_meet(self, memory: str, start: int, end: int) -> bool:
        return self.start < end and start < self.end and self.region.memory == memory


class CpuWrite(NamedTuple):
    """What an operator on the CPU writes to one memory, with the subgraphs that it calls."""

    name: str
    is_call: bool
    memory: str
    written: ByteSet


Write = Touch | CpuWrite


class Memories:
    """The memories of one run of a subgraph."""

    def __init__(self, meter: Meter) -> None:
        self.meter = meter
        self.defined = no_bytes(meter)
        self.history: list[Write] = []
        """Every write so far. It is searched only to tell the story of a fault."""

    def writes_to(
        self, memory: str, some: ByteSet, before: int | None = None
    ) -> Iterator[tuple[int, Write, ByteSet]]:
        """Yield the writes to any of these bytes, the latest first, with their numbers and hits."""
        start, end = some.span
        for number in reversed(range(len(self.history))[:before]):
            write = self.history[number]
            if isinstance(write, CpuWrite):
                if write.memory == memory and (hit := write.written & some):
                    yield number, write, hit
            elif write.may_meet(memory, start, end) and (hit := write.exactly(self.meter) & some):
                yield number, write, hit

    def last_writer(self, memory: str, some: ByteSet, before: int | None = None) -> Write | None:
        return next((write for _, write, _ in self.writes_to(memory, some, before)), None)


class Fault(NamedTuple):
    rule: Rule
    operator: Operator
    memory: str
    at_fault: ByteSet
    """For an access that cannot be made, this is a span around the bytes at fault."""
    touch: Touch | None = None
    """The access at fault, unless the fault is that there is none."""
    rival: Touch | None = None
    """The access with which it collides."""
    writer: Write | None = None
    """What last wrote any of the bytes before."""
    tensor: int | None = None
    """The position of the tensor that is harmed."""
    reader: str = ""
    """What reads that tensor on the CPU."""


class Faults:
    def __init__(self) -> None:
        self.found: list[Fault] = []
        self._counts: Counter[Rule] = Counter()

    def wants(self, rule: Rule) -> bool:
        """Whether to look for more faults of this rule."""
        return self._counts[rule] <= MOST_FAULTS

    def add(self, fault: Fault) -> None:
        self._counts[fault.rule] += 1
        if self.wants(fault.rule):
            self.found.append(fault)

    @property
    def cut_short(self) -> list[Rule]:
        return [rule for rule in self._counts if not self.wants(rule)]

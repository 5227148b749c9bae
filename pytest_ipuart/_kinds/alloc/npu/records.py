"""An NPU's program, as far as it bears on memory."""

from collections.abc import Mapping, Sequence
from math import prod
from typing import NamedTuple

from boltons.dictutils import FrozenDict

from ..records import Span
from .boxes import Box, Point, View

ARENA, FAST_SCRATCH, INTERNAL = "the arena", "the fast scratch", "the NPU's internal memory"
DMA = "DMA"
INPUT, SECOND_INPUT, WEIGHTS, TABLE = "input", "second input", "weights", "table"
"""The roles of accesses on which facts and advice depend."""
INTERNAL_REGION = -1
SCRATCH_REGION, FAST_REGION = 1, 2


class Access(NamedTuple):
    """The bytes that an operation reads or writes for one purpose. There is at least one."""

    role: str
    """What the bytes are to the operation, such as its "input" or its "weights"."""
    region: int
    boxes: Sequence[Box]
    start: int
    end: int
    """The boxes lie from `start` up to here, within the region."""
    size: int
    """How many bytes it moves. An element counts once, even if another has the same address."""
    view: View | None = None
    """It is given if each element of the result has to do with just one element here."""
    is_indexed: bool = False
    """Whether values that we cannot know choose among the rows, so that any may be touched."""


class Operation(NamedTuple):
    """A kernel, or a DMA. The last of a DMA's reads is its source."""

    offset: int
    """Where its command stands, in bytes from the start of the stream."""
    kind: str
    shape: Point
    """That of a kernel's result, or a DMA's planes, rows and bytes in a row."""
    reads: Sequence[Access]
    write: Access | None
    spoiled: Access | None = None
    """What it uses as a work area, and leaves undefined."""
    is_chained: bool = False
    """Whether its result goes straight to the next kernel, with which it then counts as one."""
    activation: str = ""
    """The function that a kernel applies to its result, if it does more than clamp it."""

    @property
    def accesses(self) -> list[Access]:
        """Its reads, and then its writes."""
        return [each for each in (*self.reads, self.spoiled, self.write) if each]

    def reads_of(self, *roles: str) -> list[Access]:
        return [read for read in self.reads if read.role in roles]

    @property
    def is_dma(self) -> bool:
        return self.kind == DMA

    @property
    def size(self) -> str:
        return f"{prod(self.shape):,} bytes" if self.is_dma else "x".join(map(str, self.shape))

    @property
    def title(self) -> str:
        """Its kind and its size, as goldens and baselines hold them."""
        return f"{self.kind} to {self.size}"


class Wait(NamedTuple):
    is_for_dmas: bool
    unfinished: int
    """How many of the newest may still run afterwards."""


class Stream(NamedTuple):
    """The program of one operator."""

    accelerator: str
    commands: Sequence[Operation | Wait]
    most_kernels: int
    most_dmas: int
    """How many of each can be unfinished at once."""
    internal_bytes: int
    stops_early: bool
    """Whether commands follow the one that stops it."""
    branches: bool
    has_separate_io: bool

    @property
    def operations(self) -> list[Operation]:
        return [command for command in self.commands if isinstance(command, Operation)]


class Region(NamedTuple):
    """What the addresses of a stream are counted from."""

    name: str
    memory: str
    base: int
    size: int
    is_constant: bool = False
    is_defined: bool = False
    """Whether all of it counts as defined, as it is given, or as nothing can be known of it."""

    @property
    def span(self) -> Span:
        return self.base, self.base + self.size


UNBOUND = Region("", "", 0, 0)


class Operator(NamedTuple):
    """One run of the NPU. Tensors are known by their positions among the requests."""

    step: int
    subgraph: int
    number: int
    """Its position among its subgraph's operators."""
    name: str
    """That of its first output."""
    inputs: Sequence[int]
    outputs: Sequence[int]
    stream: Stream | None = None
    """It is None if the program cannot be read."""
    regions: Mapping[int, Region] = FrozenDict()
    has_layout: bool = False
    """Whether the plan tells where the stream finds the operator's tensors."""

    @property
    def is_decided(self) -> bool:
        return self.has_layout and self.stream is not None and not self.stream.branches


class Scene(NamedTuple):
    """Where a fault happens. It is among its finding's marks, for the report to draw."""

    step: int
    memory: str
    span: Span
    size: int
    """How many of the bytes in the span are at fault."""
    accesses: tuple[tuple[int, int], ...]
    """The access at fault and its rival, each as its command's offset and its position there."""

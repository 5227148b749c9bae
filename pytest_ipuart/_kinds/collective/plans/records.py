"""The parts of a plan, with every index resolved to what it names."""

from typing import Literal, NamedTuple

from ...._core.findings import JsonPath
from ..layout import normal_name

UNKNOWN = "?"
"""The buffer of an operand, or the sort of a link, that names nothing."""
LARGEST_SIZE = 2**64 - 1
_PROMISING = ("allgather", "allreduce", "reducescatter", "alltoall")


class Operand(NamedTuple):
    reach: Literal["l", "r", "g"]
    """Local, remote, or the same place on every GPU of a switch group."""
    gpus: tuple[int, ...]
    buffer: str
    first: int
    size: int


class Link(NamedTuple):
    """One GPU's end of a channel, or one of its semaphores."""

    sort: str
    """`memory`, `port` or `semaphore`."""
    peer: int
    """For a semaphore, the GPU itself."""
    number: int
    """Its rank among those of its sort to that peer, which is the same at both ends."""
    initial: int = 0


class Slice(NamedTuple):
    """The share of each operand that one block of a group takes."""

    number: int = 0
    of: int = 1


class Barrier(NamedTuple):
    id: int
    blocks: int


class Pipeline(NamedTuple):
    unit_bytes: int
    chunks: int


class Operation(NamedTuple):
    gpu: int
    tb: int
    position: tuple[int, ...]
    """In its block's `ops`, and then in its pipeline's."""
    name: str
    sources: tuple[Operand, ...] = ()
    destinations: tuple[Operand, ...] = ()
    via: str = ""
    """The channel type, if it uses one."""
    links: tuple[Link, ...] = ()
    """The k-th is handled by thread k. A transfer over a port has one for each destination."""
    slice: Slice = Slice()
    barrier: Barrier | None = None
    pipeline: Pipeline | None = None
    """The one that it is, or that it stands in."""
    reduction: str = "sum"

    @property
    def path(self) -> JsonPath:
        within = (part for at in self.position for part in ("ops", at))
        return ("gpus", self.gpu, "threadblocks", self.tb, *within)

    @property
    def operands(self) -> tuple[Operand, ...]:
        return self.sources + self.destinations


class Gpu(NamedTuple):
    sizes: dict[str, int]
    """The chunks in `i`, `o` and `s`."""
    blocks: tuple[tuple[Operation, ...], ...]
    """A pipeline is followed by the operations in it."""


class Header(NamedTuple):
    collective: str | None
    protocol: str
    in_place: bool
    reuse_resources: bool
    double_scratch: bool
    threads: int
    alignment: int
    min_bytes: int
    max_bytes: int

    @property
    def promise(self) -> str | None:
        """The runtime knows the buffers of four collectives. Any other name is only a label."""
        return normal_name(self.collective) if self.collective in _PROMISING else None


class Flaw(NamedTuple):
    """A fault of structure, at a place in the JSON."""

    sort: str
    path: JsonPath
    message: str
    is_fatal: bool = True
    """Whether the plan has no meaning with it, so that nothing more can be proved."""
    excess: int = 0


def over_limit(path: JsonPath, what: str, number: int, limit: int) -> list[Flaw]:
    if number <= limit:
        return []
    message = f"{what} is {number:,}, and the runtime has room for {limit:,}"
    return [Flaw(what, path, message, is_fatal=False, excess=number - limit)]

"""The parts of a plan, with every index resolved to what it names."""

import re
from difflib import get_close_matches
from fractions import Fraction
from functools import cache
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
    buffer_id: int | None = None
    """For a remote one, its position in its block's list of remote buffers."""
    spaced_like: str | None = None
    """The buffer by whose rules the kernel spaces its chunks, if a quirk makes that another."""
    wraps_like: str | None = None
    """The buffer by whose rules the kernel wraps its turns, if a quirk makes that another."""

    @property
    def is_spaced_by_slots(self) -> bool:
        return (self.spaced_like or self.buffer) == "s"

    @property
    def wraps(self) -> bool:
        return (self.wraps_like or self.buffer) == "s"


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

    @property
    def stride(self) -> Fraction:
        """By how many bytes a chunk must grow to give it another turn."""
        return Fraction(self.unit_bytes, self.chunks)

    def turns(self, chunk: int) -> int:
        return -(-self.chunks * chunk // self.unit_bytes)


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
        return _promise(self.collective) if self.collective else None

    @property
    def halves(self) -> int:
        return 2 if self.double_scratch else 1


@cache
def _promise(name: str) -> str | None:
    """A near spelling, such as `all_reduce`, is read. A final v or w names another collective."""
    letters = re.sub(r"[\W_]", "", name[:100].lower().replace("2", "to"))
    near = get_close_matches(letters, _PROMISING, n=1, cutoff=0.875)
    return normal_name(near[0]) if near and not letters.endswith(("v", "w")) else None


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

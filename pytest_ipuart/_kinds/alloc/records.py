"""The parts of a placement problem."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from msgspec import Struct, structs

from ..._core.groups import group_by
from ..._core.wording import count, excerpt

Span = tuple[int, int]
FOR_EVER = 2**32 - 1
UNBOUNDED = 2**66
"""An address beyond the end of any request."""
NO_STEP = -1
"""The last step of a value whose lifetime is unknown. Its first is 0."""
HOST_COLOUR = 5
"""The colour of the host's memory in XLA, which calls it `kHostMemorySpace`."""
_LONGEST_NAME = 60


class Piece(NamedTuple):
    """The bytes that a request takes during some steps, counted from its own start."""

    first: int
    last: int
    low: int
    high: int

    @property
    def size(self) -> int:
        return self.high - self.low


Reuse = Literal["never", "same span", "same start", "anywhere"]


class Use(NamedTuple):
    """What a compiled program does with a value."""

    origin: str = ""
    """Where its author would look for it."""
    role: Literal["", "variable", "scratch"] = ""
    """A scratch is a work area that covers other values on purpose."""
    made_at: int | None = None
    read_at: tuple[int, ...] = ()
    over_input: Reuse = "never"
    """How it may lie over a value that its maker reads, in that value's last step."""
    over_other: Reuse = "never"
    """The same for a value that its maker does not read."""
    is_kept: bool = False
    """Whether it must still be whole after its last step."""
    is_judged: bool = True
    """It is not if it has no bytes, or only repeats another request."""


class Arena(NamedTuple):
    """An address space of its own, from 0."""

    label: str
    roles: tuple[str, ...]
    """Each names the fact that counts its bytes, as "temp" names `temp_bytes`."""
    size: int
    limit: int
    """How far its requests may reach."""
    shape: str = ""
    """That of the argument which it holds."""
    colour: int = 0
    """Which memory it is in: one of the device's, or the host's."""
    name: str = ""
    """What the program's author calls the argument which it holds."""

    @property
    def is_on_host(self) -> bool:
        return self.colour == HOST_COLOUR

    @property
    def space(self) -> str:
        """What drift calls it before an address, as in `temp+0x40`."""
        return f"host {self.roles[0]}" if self.is_on_host else self.roles[0]

    @property
    def is_working_memory(self) -> bool:
        """Whether its size is the planner's doing, and not that of a value."""
        return "temp" in self.roles or "arena" in self.roles

    @property
    def is_donated(self) -> bool:
        return "argument" in self.roles and "output" in self.roles


class Request(Struct, frozen=True, gc=False):
    """A group of values placed as one span, a table's or document's buffer, or a program's value.

    A chip has a third of a million, and a named tuple is several times slower to make and to read.
    """

    first: int
    last: int
    """Inclusive. In a dump, 4294967295 means for ever."""
    size: int
    alignment: int
    span: Span | None
    """Its first address and the one after its last, or None if it is not placed."""
    interleaved: bool = False
    members: tuple[tuple[int, int], ...] = ()
    """The root id of each, and its offset in the group."""
    conflicts: tuple[int, ...] = ()
    """The roots, or in a document the positions, of those with which it may share no bank."""
    stride: int | None = None
    member_spans: tuple[Span | None, ...] = ()
    """Empty, unless the members disagree on the span."""
    name: str | None = None
    """A table row's id, or the name of a buffer or a value."""
    pieces: tuple[Piece, ...] = ()
    """For a buffer with gaps, what it takes when."""
    line: int | None = None
    shape: str = ""
    arena: int = 0
    """Its position among the memory's arenas, if there are any."""
    use: Use | None = None
    memory: str = ""
    """The name of its address space, if the file names any."""
    used_at: tuple[int, ...] = ()
    """The steps that write or read a document's buffer, in rising order."""
    reuses: int | None = None
    """The position of the buffer that a document's buffer is said to overwrite in place."""

    @property
    def is_scratch(self) -> bool:
        return self.use is not None and self.use.role == "scratch"

    @property
    def is_auxiliary(self) -> bool:
        """Whether it is one of a tile's that holds no value, and so has no span in the file."""
        return not self.members and self.name is None

    @property
    def is_judged(self) -> bool:
        return self.use is None or self.use.is_judged


class Memory(NamedTuple):
    """Where requests may lie. The defaults describe a table's memory: flat, with no banks."""

    ranges: tuple[Span, ...]
    boundary: int = UNBOUNDED
    element_bytes: tuple[int, int] = (0, 0)
    """The size of a bank below the boundary, and from there on. Zero means that there are none."""
    interleaved_offset: int = 0
    scratch: Span = (0, 0)
    arenas: tuple[Arena, ...] = ()
    """A compiled program has these in place of ranges."""
    name: str = ""
    alignment: int = 1
    reserved: tuple[Span, ...] = ()
    """The spans that no request may touch. They are in order, and none touches another."""
    is_of_document: bool = False

    @property
    def has_banks(self) -> bool:
        return self.element_bytes[0] > 0

    @property
    def is_flat(self) -> bool:
        return self.boundary == UNBOUNDED

    @property
    def capacity(self) -> int | None:
        return None if covered(self.ranges) == UNBOUNDED else covered(self.usable)

    @property
    def usable(self) -> Sequence[Span]:
        """The ranges, less what is reserved."""
        if not self.reserved:
            return self.ranges
        starts, ends = zip(*self.reserved, strict=True)
        free = list(zip((0, *ends), (*starts, UNBOUNDED), strict=True))
        parts = ((max(low, a), min(high, b)) for low, high in self.ranges for a, b in free)
        return [(low, high) for low, high in parts if low < high]

    def element_size(self, address: int) -> int:
        in_region0, in_region1 = self.element_bytes
        return in_region0 if address < self.boundary else in_region1

    def element_start(self, address: int) -> int:
        """No element reaches across the boundary."""
        start = address - address % self.element_size(address)
        return max(start, self.boundary) if address >= self.boundary else start

    def elements(self, start: int, end: int) -> Span:
        """A span, widened to the memory elements that it touches."""
        high = end + -end % self.element_size(end - 1)
        return self.element_start(start), min(high, self.boundary) if end <= self.boundary else high


def on_device(arenas: Iterable[Arena]) -> dict[int, Arena]:
    """Pick the arenas that take the device's memory, each under its position."""
    return {position: arena for position, arena in enumerate(arenas) if not arena.is_on_host}


def by_memory(requests: Sequence[Request]) -> dict[str, Sequence[int]]:
    """Give the positions of the requests in each address space. All have a name, or none does."""
    if not (requests and requests[0].memory):
        return {"": range(len(requests))}
    names = [request.memory for request in requests]
    return dict(sorted(group_by(range(len(requests)), names.__getitem__).items()))


def merged(spans: Iterable[Span]) -> list[Span]:
    union: list[Span] = []
    for start, end in sorted(spans):
        if union and start <= union[-1][1]:
            union[-1] = (union[-1][0], max(end, union[-1][1]))
        else:
            union.append((start, end))
    return union


def covered(spans: Iterable[Span]) -> int:
    return sum(end - start for start, end in merged(spans))


def occupancy(request: Request, size: int) -> tuple[Piece, ...]:
    """What a request with a span of this size takes, and when."""
    if request.pieces or not size or request.last < request.first:
        return request.pieces
    return (Piece(request.first, request.last, 0, size),)


def avoids_scratch(request: Request) -> bool:
    return request.first == 0 or request.last == FOR_EVER


def span_size(request: Request, in_region1: bool) -> int:
    if in_region1 and request.stride is not None:
        return len(request.members) * request.stride
    return request.size


def placed_at(requests: Sequence[Request], spans: Sequence[Span]) -> tuple[Request, ...]:
    pairs = zip(requests, spans, strict=True)
    return tuple(structs.replace(request, span=span) for request, span in pairs)


def conflict_pairs(requests: Sequence[Request]) -> tuple[tuple[int, int], ...]:
    """Positions of the requests that conflict, whichever side says so."""
    stating = [(index, r.conflicts) for index, r in enumerate(requests) if r.conflicts]
    if not stating:
        return ()
    owner = {root: index for index, r in enumerate(requests) for root, _ in r.members}
    if requests[0].name is not None:
        owner = {other: other for _, others in stating for other in others}
    pairs = {
        (one, other) if one < other else (other, one)
        for one, roots in stating
        for root in roots
        if (other := owner.get(root, one)) != one
    }
    return tuple(sorted(pairs))


def steps(first: int, last: int | None) -> str:
    if last is None or last == FOR_EVER:
        return f"from step {first} for ever"
    if last < first:
        return "no known steps"
    return f"step {first}" if first == last else f"steps {first}-{last}"


def name_label(name: str, *, of_program: bool, longest: int = _LONGEST_NAME) -> str:
    return ("" if of_program else "buffer ") + excerpt(name, longest)


def label(request: Request, longest: int = _LONGEST_NAME) -> str:
    if request.name is not None:
        return name_label(request.name, of_program=bool(request.use), longest=longest)
    if request.is_auxiliary:
        return "an auxiliary request"
    root, _ = request.members[0]
    return f"request {root}"


def plain_shape(shape: str) -> str:
    """Without the layout that XLA puts in braces."""
    return excerpt(shape.partition("{")[0], 60)


def particulars(shape: str, size: int, first: int, last: int | None) -> str:
    return ", ".join(filter(None, [plain_shape(shape), count(size, "byte"), steps(first, last)]))


def describe(request: Request) -> str:
    told = particulars(request.shape, request.size, request.first, request.last)
    return f"{label(request)} ({told})"

"""A plan as one call runs it at one size: pipelines unrolled, and operands as cells of memory."""

from collections.abc import Hashable, Iterable, Iterator, Sequence, Set
from itertools import groupby
from typing import Literal, NamedTuple

from msgspec import Struct

from ...layout import BUFFER_ROOM, Layout, shares
from ...records import chunks
from .. import language
from ..language import Flow, Use
from ..records import Gpu, Header, Link, Operation
from .quirks import IDLE_FLUSH, Quirk, as_run, changes_halves, displacement
from .sizing import Size
from .slots import offset_of

PACKET_STRIDE = 2
"""Packets are half flags, so a cell of them lies over two plain ones."""
_SECOND_HALF = BUFFER_ROOM // 2


class Counter(NamedTuple):
    """One direction of a channel, or a semaphore. As a port, it is the sender's queue too."""

    sort: str
    sender: int
    receiver: int
    number: int
    initial: int


class Region(Struct, frozen=True, gc=False):
    """The cells of one operand on one GPU, in one turn."""

    gpu: int
    buffer: str
    offset: int
    """Within the buffer, as the operand counts."""
    start: int
    """The number in the layout of its first cell. Regions that alias have the same numbers."""
    stride: int
    """From the number of one cell to the next: 1, or PACKET_STRIDE."""

    @property
    def is_packets(self) -> bool:
        return self.stride == PACKET_STRIDE

    def numbers(self, cells: int) -> range:
        """Give the numbers in the layout of its first so many cells."""
        return range(self.start, self.start + self.stride * cells, self.stride)


class Action(Struct, gc=False):
    """Something that the threads of a block do, each in the order of the block's actions."""

    sort: Literal["sync", "barrier", "signal", "wait", "flush", "move"]
    operation: int
    block: int
    instance: int
    """Counts the operations that the block has run before, turn by turn."""
    thread: int | None = None
    """The one thread that does it. With None, all do."""
    key: Hashable = None
    """The counter, or the GPU and the id of the barrier."""
    port: Counter | None = None
    """If the thread only posts a request, the queue that it goes to."""
    is_relaxed: bool = False
    reads: Sequence[Region] = ()
    writes: Sequence[Region] = ()
    is_onto_itself: bool = False
    """Such a copy changes nothing there, and counts as a read."""
    cells: int = 0
    dealing: str = ""

    @property
    def awaited(self) -> list[Region]:
        """The packets that it waits for. A port copies whatever is there."""
        return [] if self.port else [region for region in self.reads if region.is_packets]


class Program(NamedTuple):
    """Actions and blocks are known by their positions."""

    actions: list[Action]
    extents: list[range]
    gpu_of: list[int]
    layout: Layout
    bases: list[dict[str, int]]
    has_plain_scratch: bool
    """If it has none, the second cell under a packet has nothing to meet."""
    halves_differ: bool
    """Whether some operands change halves from call to call, and others do not."""

    def chunk_name(self, region: Region, cell: int) -> str:
        """Name the file's chunk in which a cell of a region lies. Baselines hold these words."""
        chunk = (region.offset + cell) // self.layout.parts
        return f"{chunks(region.buffer, chunk)} of gpu {region.gpu}"


def barrier_members(program: Program) -> dict[Hashable, int]:
    """How many blocks meet each barrier."""
    blocks: dict[Hashable, set[int]] = {}
    for action in program.actions:
        if action.sort == "barrier":
            blocks.setdefault(action.key, set()).add(action.block)
    return {key: len(members) for key, members in blocks.items()}


def in_first_half(cell: int) -> int:
    return cell & ~_SECOND_HALF


def lay_out(header: Header, gpus: Sequence[Gpu], expected: str | None, size: Size) -> Layout:
    """Lay the buffers out in cells. ``expected`` stands in where the file names no result."""
    collective, parts = header.promise or expected, size.chunk // size.cell
    sizes = [{buffer: number * parts for buffer, number in gpu.sizes.items()} for gpu in gpus]
    unit = sizes[0]["i"] // (shares(collective, len(gpus))["i"] if collective else 1)
    return Layout(collective, len(gpus), unit, sizes, parts)


_Place = tuple[int, int, int]
"""The fields that follow an action's sort: its operation, its block and its instance."""


class Assembler:
    """``second_half`` gives the call that uses the other half of a double scratch buffer."""

    def __init__(
        self, header: Header, layout: Layout, size: Size, quirks: Set[Quirk], *, second_half: bool
    ) -> None:
        self._header, self._layout, self._size, self._quirks = header, layout, size, quirks
        self._second_half = second_half
        self._bases = layout.bases(in_place=header.in_place)
        self._has_plain_scratch = self._halves_differ = False

    def assemble(self, operations: Sequence[Operation]) -> Program:
        actions: list[Action] = []
        extents: list[range] = []
        gpu_of = []
        for (gpu, _), own in groupby(enumerate(operations), lambda each: (each[1].gpu, each[1].tb)):
            start = len(actions)
            for instance, (number, operation, flows, turn) in enumerate(self._unrolled(own)):
                place = (number, len(extents), instance)
                made = self._actions(operation, flows, turn, place)
                if self._header.threads == 1:  # A single thread does all its work in order.
                    made = [each for action in made for each in (action, Action("sync", *place))]
                actions += made
            extents.append(range(start, len(actions)))
            gpu_of.append(gpu)
        return Program(
            actions=actions,
            extents=extents,
            gpu_of=gpu_of,
            layout=self._layout,
            bases=self._bases,
            has_plain_scratch=self._has_plain_scratch,
            halves_differ=self._halves_differ,
        )

    def _unrolled(
        self, block: Iterable[tuple[int, Operation]]
    ) -> Iterator[tuple[int, Operation, list[Flow], int]]:
        """Each operation in each of its turns, with its number and the flows that it runs."""
        for _, group in groupby(block, lambda each: each[1].position[0]):
            body = [
                (
                    number,
                    each,
                    list(language.flows(as_run(each, self._quirks))) if each.sources else [],
                )
                for number, each in group
                if each.name != "pipeline"
            ]
            for turn in range(self._size.turns(body[0][1].pipeline) if body else 0):
                for number, operation, flows in body:
                    yield number, operation, flows, turn

    def _actions(
        self, operation: Operation, flows: list[Flow], turn: int, place: _Place
    ) -> list[Action]:
        name, gpu = operation.name, operation.gpu
        if name == "nop":
            return [Action("sync", *place)]
        if operation.barrier:
            return [Action("barrier", *place, key=(gpu, operation.barrier.id))]
        if flows and operation.via == "port":
            return list(self._requests(operation, flows, turn, place))
        if flows:
            return [self._move(operation, flow, turn, place) for flow in flows]
        if name == "flush" and IDLE_FLUSH in self._quirks:
            return []
        return [_on_link(name, gpu, link, k, place) for k, link in enumerate(operation.links)]

    def _requests(
        self, operation: Operation, flows: list[Flow], turn: int, place: _Place
    ) -> Iterator[Action]:
        """Thread k posts the transfer to destination k, and whatever follows it."""
        if operation.name == "rppkt":
            ((sources, destinations),) = flows
            yield self._move(operation, Flow(sources, []), turn, place)
            yield Action("sync", *place)
            flows = [Flow(sources, [destination]) for destination in destinations]
        following = {"pws": ["signal"], "pwsf": ["signal", "flush"]}.get(operation.name, [])
        for thread, (flow, link) in enumerate(zip(flows, operation.links, strict=True)):
            transfer = self._move(operation, flow, turn, place)
            transfer.thread, transfer.port = thread, _outward(operation.gpu, link)
            yield transfer
            yield from (_on_link(name, operation.gpu, link, thread, place) for name in following)

    def _move(self, operation: Operation, flow: Flow, turn: int, place: _Place) -> Action:
        size = self._size
        share = size.share(operation, flow.sources[0].operand.size)
        done, length = 0, share
        if pipeline := language.paced_by(operation):
            done = turn * pipeline.unit_bytes
            length = min(share - done, pipeline.unit_bytes)
        before = operation.slice.number * share
        reads, writes = (
            [region for use in uses for region in self._regions(operation, use, before, done)]
            for uses in flow
        )
        places = [(region.start, region.stride) for region in reads]
        changed = [region for region in writes if [(region.start, region.stride)] != places]
        return Action(
            "move",
            *place,
            reads=reads,
            writes=changed,
            is_onto_itself=len(changed) < len(writes),
            cells=length // size.cell,
            dealing=language.dealing(operation),
        )

    def _regions(self, operation: Operation, use: Use, before: int, done: int) -> Iterator[Region]:
        """The bytes ``before`` are other blocks' slices, and those ``done`` are earlier turns."""
        operand, size, header = use.operand, self._size, self._header
        stride, half = PACKET_STRIDE if use.is_packets else 1, 0
        offset = true_offset = (operand.first * size.chunk + before + done) // size.cell
        if size.slots and (slot := size.slots[operation.gpu]):
            true_offset = offset_of(operand, size.chunk, slot, before, done) // size.cell
        if operand.buffer == "s":
            self._has_plain_scratch |= not use.is_packets
            if header.double_scratch and not changes_halves(operation, use, self._quirks):
                self._halves_differ = True
            elif self._second_half:
                half = _SECOND_HALF
        for gpu in operand.gpus:
            start = self._bases[gpu][operand.buffer] + half + true_offset * stride
            if header.in_place:
                start += displacement(operation, operand, gpu, self._layout, self._quirks)
            yield Region(gpu, operand.buffer, offset, start, stride)


def _outward(gpu: int, link: Link) -> Counter:
    return Counter(link.sort, gpu, link.peer, link.number, link.initial)


def _on_link(name: str, gpu: int, link: Link, thread: int, place: _Place) -> Action:
    # On a port, the kernel takes the relaxed operations for the plain ones.
    is_relaxed = name in language.RELAXED and link.sort == "memory"
    if name in language.AWAITING:
        inward = Counter(link.sort, link.peer, gpu, link.number, link.initial)
        return Action("wait", *place, thread=thread, key=inward, is_relaxed=is_relaxed)
    counter = _outward(gpu, link)
    port = counter if link.sort == "port" else None
    if name in language.RAISING:
        return Action(
            "signal", *place, thread=thread, key=counter, port=port, is_relaxed=is_relaxed
        )
    return Action("flush", *place, thread=thread, port=port)

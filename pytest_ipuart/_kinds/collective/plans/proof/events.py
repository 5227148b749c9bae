"""The events of one call, and the order among them that needs no counter. See `ordering.py`."""

from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from msgspec import Struct

from .program import PACKET_STRIDE, Action, Counter, Program, barrier_members
from .progress import Piece

Edges = list[tuple[int, ...]]
"""For each event, those that directly precede it. All have lower numbers."""


class Stretch(Struct, eq=False):
    """A block's events between two syncs, or the cells of a transfer. Or a whole event alone."""

    gpu: int
    opener: int
    closer: int = -1
    block: int | None = None


class Cell(NamedTuple):
    """An event that reads and writes one cell of each of an action's regions."""

    event: int
    action: int
    cell: int


class Request(NamedTuple):
    """A thread posts it, and the proxy begins and ends it."""

    posted: int
    begun: int
    ended: int


class Use(NamedTuple):
    """A signal or a wait."""

    event: int
    by: int
    """The thread's own event. It is another only for a signal over a port."""
    is_relaxed: bool


class Events:
    def __init__(self, program: Program, pieces: Sequence[Piece]) -> None:
        self.program = program
        self.edges: Edges = []
        self.stretch: list[Stretch] = []
        self.lane: list[int] = []
        """The first event of the same thread, or of the same threads, in its stretch."""
        self.action: list[int | None] = []
        self.cells: list[Cell] = []
        self.first_writer: dict[int, int] = {}
        """For each cell of packets, the event that its readers wait for."""
        self.packet_reads: list[int] = []
        """The events that wait for packets. All their edges but the first come from the writers."""
        self.signals: dict[Counter, list[Use]] = {}
        self.waits: dict[Counter, list[Use]] = {}
        self.requests: dict[Counter, list[Request]] = {}

        gpus = range(program.layout.gpus)
        self.starts = [self._whole(gpu, ()) for gpu in gpus]
        self._open = [
            Stretch(gpu, self.starts[gpu], block=block) for block, gpu in enumerate(program.gpu_of)
        ]
        self._latest: list[dict[Hashable, int]] = [{} for _ in self._open]
        self._first_packets: dict[int, int] | None = {} if _thread_0_relays(program) else None
        self._replay(pieces)
        blocks: list[list[int]] = [[] for _ in gpus]
        for block, gpu in enumerate(program.gpu_of):
            blocks[gpu].append(block)
        self.ends = [self._sync(gpu, blocks[gpu]) for gpu in gpus]

    def _replay(self, pieces: Sequence[Piece]) -> None:
        actions, gpu_of = self.program.actions, self.program.gpu_of
        members = barrier_members(self.program)
        arrived: list[int] = []
        for index, cells in pieces:
            action = actions[index]
            if action.sort in ("sync", "barrier"):
                arrived.append(action.block)
                if len(arrived) == members.get(action.key, 1):
                    self._sync(gpu_of[action.block], arrived)
                    arrived = []
            elif action.thread is None:
                self._move(index, action, cells)
            else:
                self._by_one_thread(index, action)

    def _add(self, before: tuple[int, ...], stretch: Stretch, action: int | None) -> int:
        event = len(self.edges)
        self.edges.append(before)
        self.stretch.append(stretch)
        self.lane.append(event)
        self.action.append(action)
        return event

    def _whole(self, gpu: int, before: tuple[int, ...], action: int | None = None) -> int:
        event = len(self.edges)
        return self._add(before, Stretch(gpu, event, event), action)

    def _in_lane(self, block: int, lane: Hashable, action: int, after: Sequence[int] = ()) -> int:
        stretch, latest = self._open[block], self._latest[block]
        previous = latest.get(lane)
        first = stretch.opener if previous is None else previous
        latest[lane] = event = self._add((first, *after), stretch, action)
        if previous is not None:
            self.lane[event] = self.lane[previous]
        return event

    def _sync(self, gpu: int, blocks: Sequence[int]) -> int:
        before = [self.starts[gpu]] if not blocks else []
        for block in blocks:
            before += self._latest[block].values() or [self._open[block].opener]
        event = self._whole(gpu, tuple(before))
        for block in blocks:
            self._open[block].closer = event
            self._open[block], self._latest[block] = Stretch(gpu, event, block=block), {}
        return event

    def _move(self, index: int, action: Action, cells: range) -> None:
        awaited = [region.start for region in action.awaited]
        first_writer, first_packets = self.first_writer, self._first_packets
        for cell in cells:
            writers = [first_writer[start + PACKET_STRIDE * cell] for start in awaited]
            event = first = self._in_lane(action.block, (action.dealing, cell), index, writers)
            if first_packets is not None and action.dealing == "packets":
                writers = [first_packets[start + PACKET_STRIDE * cell] for start in awaited]
                first = self._in_lane(action.block, ("first", cell) if cell else 0, index, writers)
            self._note(Cell(event, index, cell), action, first)
            if awaited:
                self.packet_reads += {event, first}

    def _note(self, done: Cell, action: Action, first_packet: int) -> None:
        self.cells.append(done)
        for region in action.writes:
            if region.is_packets:
                slot = region.start + PACKET_STRIDE * done.cell
                self.first_writer.setdefault(slot, done.event)
                if self._first_packets is not None:
                    self._first_packets.setdefault(slot, first_packet)

    def _by_one_thread(self, index: int, action: Action) -> None:
        event = by = self._in_lane(action.block, action.thread, index)
        if action.port:
            event = self._request(index, action, action.port, by)
        if action.sort == "flush":
            self._in_lane(action.block, action.thread, index, [event])
        elif isinstance(action.key, Counter):
            uses = self.signals if action.sort == "signal" else self.waits
            uses.setdefault(action.key, []).append(Use(event, by, action.is_relaxed))

    def _request(self, index: int, action: Action, port: Counter, posted: int) -> int:
        begun = ended = self._whole(port.sender, (posted,), index)
        if action.cells:
            transfer = Stretch(port.sender, begun)
            cells = [self._add((begun,), transfer, index) for _ in range(action.cells)]
            for cell, event in enumerate(cells):
                self._note(Cell(event, index, cell), action, begun)
            transfer.closer = ended = self._whole(port.sender, tuple(cells), index)
        self.requests.setdefault(port, []).append(Request(posted, begun, ended))
        return ended

    def index_of(self, event: int) -> int:
        """The position of an event's action. A sync has none, nor has a kernel's start or end."""
        index = self.action[event]
        assert index is not None
        return index

    def action_of(self, event: int) -> Action:
        return self.program.actions[self.index_of(event)]

    def previous(self, event: int) -> int:
        """The last thing that an event's thread did before it began this one."""
        return self.edges[event][0]

    def are_plainly_ordered(self, early: int, late: int) -> bool:
        """Whether two events are of one thread, or of one block with a sync between them."""
        if self.lane[early] == self.lane[late]:
            return True
        one, other = self.stretch[early], self.stretch[late]
        return one is not other and one.block is not None and one.block == other.block


def _thread_0_relays(program: Program) -> bool:
    """Whether it ever passes order on between a packet and an id, with no sync between them."""

    def stretches() -> Iterator[list[Action]]:
        for extent in program.extents:
            stretch: list[Action] = []
            for action in program.actions[extent.start : extent.stop]:
                if action.sort in ("sync", "barrier"):
                    yield stretch
                    stretch = []
                else:
                    stretch.append(action)
            yield stretch

    for stretch in stretches():
        has_waited = has_read = False
        for action in stretch:
            is_packets = action.thread is None and action.dealing == "packets"
            if (has_waited and is_packets) or (has_read and action.thread == 0):
                return True
            has_waited |= action.thread == 0 and action.sort in ("wait", "flush")
            has_read |= is_packets
    return False

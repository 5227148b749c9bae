"""Accesses that nothing orders: with each other, with the caller's, and with a later call's.

The run's order agrees with happens-before, which is transitive. So it is enough to ask about
neighbours: each access and the last write before it, and each write and the reads since. Between
calls, those are a cell's last accesses in one and its first in the other. Only scratch is asked
about there, as an access that lies within its owner's kernel is ordered with every other call.
"""

from collections.abc import Iterable, Iterator, Sequence, Set
from typing import Literal, NamedTuple

from msgspec import Struct

from .events import Events
from .ordering import Order
from .program import PACKET_STRIDE, Program, Region, in_first_half


class Access(Struct, gc=False):
    event: int
    operation: int
    region: Region
    cell: int
    is_write: bool


class Race(NamedTuple):
    """Two unordered accesses. In a race with the caller, both are the one that strays."""

    sort: Literal["in a call", "across calls", "before the start", "after the end", "under packets"]
    early: Access
    late: Access
    calls: int = 0
    """How many calls lie from the one to the other."""


class Accesses:
    """The accesses of one call. A repeat changes no byte, so it counts as a read."""

    def __init__(self, program: Program, events: Events, repeats: Set[tuple[int, int]]) -> None:
        self.neighbours: list[tuple[Access, Access]] = []
        self.from_outside: list[Access] = []
        """To an input or an output, by anything but the threads of its own GPU."""
        self.writer: dict[int, Access] = {}
        self.readers: dict[int, list[Access]] = {}
        self.opening: dict[int, list[Access]] = {}
        """For a cell of scratch, its first write and the reads before."""
        self._plain_writes: dict[int, Access] = {}
        self._polls: list[tuple[int, int, Access]] = []
        for event, index, cell in events.cells:
            action = program.actions[index]
            here = None if action.port else program.gpu_of[action.block]
            for is_written, regions in ((False, action.reads), (True, action.writes)):
                for region in regions:
                    at = region.start + cell * region.stride
                    is_write = is_written and (event, at) not in repeats
                    access = Access(event, action.operation, region, cell, is_write)
                    is_packets = region.stride == PACKET_STRIDE
                    waits = is_packets and not is_written and not action.port
                    awaited = events.first_writer[in_first_half(at)] if waits else None
                    self._add(access, at, awaited)
                    if is_packets and program.has_plain_scratch:
                        self._add(access, at + 1, awaited)
                        if awaited is not None:
                            self._polls.append((at, awaited, access))
                    elif is_written and not is_packets and region.buffer == "s":
                        self._plain_writes[at - at % PACKET_STRIDE] = access
                    if region.buffer != "s" and region.gpu != here:
                        self.from_outside.append(access)

    def polls_over_plain_data(self, order: Order) -> Iterator[Race]:
        """A reader can take plain data for a packet's flag, unless the packet is there already."""
        previous, plain = order.events.previous, self._plain_writes
        polls = {
            (awaited, previous(read.event)): Race("under packets", plain[at], read)
            for at, awaited, read in self._polls
            if at in plain
        }
        early = order.unordered(polls)
        return (race for path, race in polls.items() if path in early)

    def _add(self, access: Access, at: int, awaited: int | None) -> None:
        writer = self.writer.get(at)
        if writer is None and access.region.buffer == "s":
            self.opening.setdefault(at, []).append(access)
        if writer and not (writer.event == awaited and writer.region.is_packets):
            self.neighbours.append((writer, access))
        if access.is_write:
            self.writer[at] = access
            if at in self.readers:
                self.neighbours += [(reader, access) for reader in self.readers.pop(at)]
        else:
            self.readers.setdefault(at, []).append(access)


def find(order: Order, calls: Sequence[Accesses], *, is_double: bool) -> list[Race]:
    """``calls`` has one in the other half of scratch too, unless that mirrors the first."""
    first, *others = calls
    races = [race for call in calls for race in _in_a_call(order, call.neighbours)]
    for access in first.from_outside:
        if not order.follows_start(access.event, access.region.gpu):
            races.append(Race("before the start", access, access))
    races += _outlasting(order, first.from_outside)
    races += _across(order, first, first, 2 if is_double else 1)
    for second in others:
        races += [*_across(order, first, second, 1), *_across(order, second, first, 1)]
    return races or [race for call in calls for race in call.polls_over_plain_data(order)]


def unfenced(order: Order, calls: Sequence[Accesses]) -> list[Race]:
    """Find the writes that no fence orders before their next use, in a plan with no race.

    Relaxed signals fence nothing, and a packet publishes only its own payload. Packets do count as
    an order between two writes, on which MSCCL++'s default reduce-scatter relies. The end of a
    kernel is a fence, so what a later call does is never among these.
    """
    has_relaxed = any(edge.is_relaxed for edge in order.added)
    if not has_relaxed and not order.events.packet_reads:
        return []
    after_writes = [pair for call in calls for pair in call.neighbours if pair[0].is_write]
    outside = [access for access in calls[0].from_outside if access.is_write]
    plain_reads = [
        (write, read)
        for write, read in after_writes
        if not (write.region.is_packets or read.is_write)
        and not order.events.are_plainly_ordered(write.event, read.event)
    ]
    found: list[Race] = []
    if plain_reads or outside:
        fenced = order.without_relaxed(by_packets=False)
        found += [*_in_a_call(fenced, plain_reads), *_outlasting(fenced, outside)]
    if has_relaxed:
        others = [(a, b) for a, b in after_writes if a.region.is_packets or b.is_write]
        found += _in_a_call(order.without_relaxed(by_packets=True), others)
    return found


def _in_a_call(order: Order, neighbours: Sequence[tuple[Access, Access]]) -> Iterator[Race]:
    alike = [(a, b) for a, b in neighbours if a.region.stride == b.region.stride]
    mixed = [(a, b) for a, b in neighbours if a.region.stride != b.region.stride]
    for pairs, ask in ((alike, order.unordered), (mixed, order.not_wholly_ordered)):
        if unordered := ask({(early.event, late.event) for early, late in pairs}):
            racing = (pair for pair in pairs if (pair[0].event, pair[1].event) in unordered)
            yield from (Race("in a call", *pair) for pair in racing)


def _outlasting(order: Order, accesses: Iterable[Access]) -> Iterator[Race]:
    for access in accesses:
        if not order.precedes_end(access.event, access.region.gpu):
            yield Race("after the end", access, access)


def _across(order: Order, earlier: Accesses, later: Accesses, calls: int) -> Iterator[Race]:
    for at, opening in later.opening.items():
        pairs = [(earlier.writer[at], late) for late in opening] if at in earlier.writer else []
        if opening[-1].is_write:
            pairs += [(reader, opening[-1]) for reader in earlier.readers.get(at, ())]
        for early, late in pairs:
            if not order.precedes_later(early.event, late.event, calls):
                yield Race("across calls", early, late, calls)

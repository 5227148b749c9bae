"""What surely happens before what, in one call of a plan and from one call to the next.

**The model.** A block is many threads, and only a sync (`nop`, `barrier`, or the one inside a
port's `rppkt`) orders the work of different threads. A move deals its elements to threads in turn,
so two moves that deal alike share a thread at equal offsets, and nowhere else. The k-th id of a
signal, a wait or a request is the work of thread k alone. Of the threads with ids, only thread 0
has an element of every move, however small the message, so only it is credited with one.

There are two sorts of event. A *whole* event is one moment: a sync, a signal, a wait, the start or
end of a kernel or of a port's request. A *cell* event stands for a moment for each element of its
cell. `events.py` makes them, and these edges:

- from each event to the next of its thread or threads, and through each sync;
- from the first write of a cell of packets to each read of it, which waits for the flag;
- from a request's post to its beginning, through its cells, to its end, and on to a flush.

This module adds an edge from the k-th signal of a counter to wait k + initial, and from the end of
a port's request to the beginning of the next.

**Why a path is an order.** An edge between two cell events holds element by element. An edge into a
whole event holds for all elements, and so does an edge out of one. So a path either joins equal
elements all the way, or passes a whole event and orders everything. Two accesses to one cell
conflict only in equal elements, so either sort of path will do. The exception is packets that lie
over plain data, where elements do not match up: there the path must pass a sync.

**Why the pairing holds.** It is taken from one run, and is right for every run if a counter's
signals are ordered among themselves, each of its waits ends before the next *begins*, and a port's
posts are ordered. That is checked with the paired edges in place. Take the first moment at which
some run breaks one: wait k ends too early. The paths to all that came before it hold, and its
beginning came before it. So the earlier waits have ended, k - initial signals have been sent, and
they are the first so many, which is what the edge says. The check must stop at the beginning, as
the edge in question leads to the end: two blocks that take and return a lock would seem ordered.

What fails the check loses its edges, and gets only those of `counting.py`, which any pairing
implies. The rest is then checked again. So the counters that are left are the largest set that
passes, whichever run was taken and however the blocks are numbered.

**From call to call.** Every call has the same graph. Order leaves a call by few doors: a kernel
ends before the next starts on its GPU, and a port serves this call's requests before the next
one's. Each event has a mask of the doors by which order comes to it, and one of those by which it
leads out. So no call is replayed, and the same masks say whether an access lies within its owner's
kernel.

**Cost.** Most questions are settled by the syncs around the two events, which are few. Only the
rest get a bit each, in `reach.py`.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise

from . import reach
from .counting import Edge, forced
from .events import Edges, Events
from .program import Counter
from .reach import Pair


class Order:
    def __init__(self, events: Events, added: Sequence[Edge], *, by_packets: bool = True) -> None:
        self.events, self.added = events, added
        self.edges: Edges = list(events.edges)
        for read in () if by_packets else events.packet_reads:
            self.edges[read] = (events.previous(read),)
        for early, late, _ in added:
            self.edges[late] += (early,)
        self._carried: dict[int, int] = {}

    def without_relaxed(self, *, by_packets: bool) -> "Order":
        fenced = [edge for edge in self.added if not edge.is_relaxed]
        return Order(self.events, fenced, by_packets=by_packets)

    def unordered(self, pairs: Iterable[Pair]) -> set[Pair]:
        """Pick the pairs that no path orders. Each is of one call, in the order that was run."""
        events, stretch = self.events, self.events.stretch
        around = {
            (early, late): (stretch[early].closer, stretch[late].opener)
            for early, late in pairs
            if not events.are_plainly_ordered(early, late)
        }
        unsettled = reach.unreached(self.edges, set(around.values()))
        return reach.unreached(self.edges, [pair for pair in around if around[pair] in unsettled])

    def not_wholly_ordered(self, pairs: Collection[Pair]) -> set[Pair]:
        """The same, where every element of the first must precede every element of the second."""
        stretch = self.events.stretch
        ways = {(a, b): [(stretch[a].closer, b), (a, stretch[b].opener)] for a, b in pairs}
        closed = reach.unreached(self.edges, [way for both in ways.values() for way in both])
        return {pair for pair, both in ways.items() if closed.issuperset(both)}

    def follows_start(self, event: int, gpu: int) -> bool:
        return bool(self._doors_in[event] >> gpu & 1)

    def precedes_end(self, event: int, gpu: int) -> bool:
        return bool(self._doors_out[event] >> gpu & 1)

    def precedes_later(self, early: int, late: int, calls: int) -> bool:
        """Whether one event precedes another that is so many calls later."""
        doors = self._doors_out[early]
        for _ in range(calls - 1):
            doors = self._through_a_call(doors)
        return bool(doors & self._doors_in[late])

    def longest_chain(self) -> int:
        """The most signals and packets between GPUs that must follow one another."""
        gpu = [stretch.gpu for stretch in self.events.stretch]
        depths: list[int] = []
        for here, before in zip(gpu, self.edges, strict=True):
            depths.append(max([depths[e] + (gpu[e] != here) for e in before], default=0))
        return max(depths)

    @cached_property
    def doors(self) -> list[tuple[list[int], list[int]]]:
        """The events that lead out by each door, and those to which it leads. GPUs come first."""
        events = self.events
        kernels = [([end], [start]) for start, end in zip(events.starts, events.ends, strict=True)]
        queues = events.requests.values()
        return kernels + [([r.ended for r in queue], [r.begun for r in queue]) for queue in queues]

    @cached_property
    def _doors_in(self) -> list[int]:
        bits = {event: door for door, (_, entries) in enumerate(self.doors) for event in entries}
        return reach.forward(self.edges, bits)

    @cached_property
    def _doors_out(self) -> list[int]:
        masks = {event: 1 << door for door, (exits, _) in enumerate(self.doors) for event in exits}
        return reach.backward(self.edges, masks)

    def _through_a_call(self, doors: int) -> int:
        if doors not in self._carried:
            onward = 0
            for door, (_, entries) in enumerate(self.doors):
                for event in entries if doors >> door & 1 else ():
                    onward |= self._doors_out[event]
            self._carried[doors] = onward
        return self._carried[doors]


def settle(events: Events) -> tuple[Order, dict[Counter, Pair]]:
    """The order; and the counters that could not be paired, each with two unordered uses."""
    shared: dict[Counter, Pair] = {}
    crowded: set[Counter] = set()
    while True:
        counters = [counter for counter in events.waits if counter not in shared]
        ports = [port for port in events.requests if port not in crowded]
        order = Order(events, [*_paired(events, counters), *_queued(events, ports)])
        if shared or crowded:
            left = forced(events, order.edges, shared.keys(), crowded)
            order = Order(events, [*order.added, *left])
        uses = [(counter, *each) for counter in counters for each in _successions(events, counter)]
        posts = {
            (early.posted, late.posted): port
            for port in ports
            for early, late in pairwise(events.requests[port])
        }
        if not (failed := order.unordered([*(path for _, path, _ in uses), *posts])):
            return order, shared
        shared |= {counter: pair for counter, path, pair in uses if path in failed}
        crowded |= {port for pair, port in posts.items() if pair in failed}


def _successions(events: Events, counter: Counter) -> Iterator[tuple[Pair, Pair]]:
    """Each path that the counter's pairing needs, with the two uses that it would order."""
    for early, late in pairwise(signal.event for signal in events.signals[counter]):
        yield (early, late), (early, late)
    for early, late in pairwise(wait.event for wait in events.waits[counter]):
        if not events.are_plainly_ordered(early, late):
            yield (early, events.previous(late)), (early, late)


def _paired(events: Events, counters: Iterable[Counter]) -> Iterator[Edge]:
    for counter in counters:
        waits = events.waits[counter][counter.initial :]
        for signal, wait in zip(events.signals[counter], waits, strict=False):
            yield Edge(signal.event, wait.event, signal.is_relaxed or wait.is_relaxed)


def _queued(events: Events, ports: Iterable[Counter]) -> Iterator[Edge]:
    for port in ports:
        yield from (Edge(a.ended, b.begun) for a, b in pairwise(events.requests[port]))

"""What a path between two events lacks: the fewest `nop`s and flushes that would complete one."""

from collections import deque
from collections.abc import Iterator
from itertools import pairwise
from typing import Literal, NamedTuple

from .ordering import Order
from .races import Race
from .reach import Pair


class Gap(NamedTuple):
    """Between two operations. For a flush they are the same: the transfer that nothing awaits."""

    sort: Literal["nop", "flush", "fence"]
    after: int
    before: int


class _Node(NamedTuple):
    """An event. With no event, a `nop` that could stand before an instance in a block."""

    call: int
    event: int | None
    nop: tuple[int, int] = (-1, -1)


class Paths:
    """Edges are free. Each `nop`, flush, relaxed signal or packet that a path needs costs one."""

    def __init__(self, order: Order, *, counts_relaxed: bool) -> None:
        self._events = events = order.events
        self._relaxed: set[Pair] = set()
        if counts_relaxed:
            self._relaxed = {(e.early, e.late) for e in order.added if e.is_relaxed}
            self._relaxed |= {(w, r) for r in events.packet_reads for w in events.edges[r][1:]}
        self._may_add = not counts_relaxed
        self._later: list[list[int]] = [[] for _ in order.edges]
        for late, before in enumerate(order.edges):
            for early in before:
                self._later[early].append(late)
        self._next_call = {event: entries for exits, entries in order.doors for event in exits}
        self._posted_by = {
            request.ended: request.posted
            for queue in events.requests.values()
            for request in queue
            if self._can_be_flushed(request.posted)
        }
        self._instances: dict[tuple[int, int], list[int]] = {}
        for event in range(len(order.edges)):
            if instance := self._instance(event):
                self._instances.setdefault(instance, []).append(event)

    def gaps(self, race: Race) -> list[Gap] | None:
        """Find what would order a race. None means that only a signal and a wait can.

        This is a breadth-first search in which free edges go to the front of the queue, and the
        others to its back. So nodes leave it by rising cost, and the first path is a cheapest.
        """
        events, gpu = self._events, race.late.region.gpu
        first = events.starts[gpu] if race.sort == "before the start" else race.early.event
        last = events.ends[gpu] if race.sort == "after the end" else race.late.event
        start, goal = _Node(0, first), _Node(race.calls, last)
        came_from: dict[_Node, _Node] = {}
        pending = deque([(start, start)])
        while pending and goal not in came_from:
            node, previous = pending.popleft()
            if node not in came_from:
                came_from[node] = previous
                for onward, is_free in self._onward(node, race.calls):
                    (pending.appendleft if is_free else pending.append)((onward, node))
        if goal not in came_from:
            return None
        path = [goal]
        while path[-1] != start:
            path.append(came_from[path[-1]])
        return list(dict.fromkeys(self._gaps_in(path[::-1])))

    def _onward(self, node: _Node, last_call: int) -> Iterator[tuple[_Node, bool]]:
        call, event = node.call, node.event
        if event is None:
            block, instance = node.nop
            if events := self._instances.get(node.nop):
                yield from ((_Node(call, each), True) for each in events)
                yield _Node(call, None, (block, instance + 1)), True
            return
        for later in self._later[event]:
            yield _Node(call, later), (event, later) not in self._relaxed
        if call < last_call:
            yield from ((_Node(call + 1, each), True) for each in self._next_call.get(event, ()))
        if self._may_add and (own := self._instance(event)):
            yield _Node(call, None, (own[0], own[1] + 1)), False
        if self._may_add and event in self._posted_by:
            yield _Node(call, self._posted_by[event]), False

    def _gaps_in(self, path: list[_Node]) -> Iterator[Gap]:
        real = [(at, node.event) for at, node in enumerate(path) if node.event is not None]
        for (at, early), (next_at, late) in pairwise(real):
            if next_at > at + 1:
                yield Gap("nop", self._operation(early), self._operation(late))
            elif self._posted_by.get(early) == late:
                yield Gap("flush", self._operation(late), self._operation(late))
            elif (early, late) in self._relaxed:
                known = [each for each in (early, late) if self._events.action[each] is not None]
                if known:
                    yield Gap("fence", self._operation(known[0]), self._operation(known[-1]))

    def _instance(self, event: int) -> tuple[int, int] | None:
        """Give the block and the operation's instance, if a block's threads do this event."""
        if self._events.stretch[event].block is None:
            return None
        action = self._events.action_of(event)
        return action.block, action.instance

    def _operation(self, event: int) -> int:
        return self._events.action_of(event).operation

    def _can_be_flushed(self, posted: int) -> bool:
        action = self._events.action_of(posted)
        return action.sort == "move" and action.dealing != "packets"

"""The order that is left where the uses of a counter, or of a port, are not ordered themselves.

Once m waits have surely ended before some event, m - initial signals have been sent, and none of
those that surely follow the event. If the signals outside some set are too few for that, then one
in the set was sent. The sets tried are those of which each member vouches for the same event: a
signal with the later ones of its block. A port serves one request before another only if it was
surely posted first.

Both need to know which uses precede an event. So each has a bit, and one pass carries the bits
forward. It adds edges as it goes, and only ever from events that it has passed. New edges can show
that more signals come too late, so passes are made until one finds nothing new.
"""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence, Set
from typing import NamedTuple

from ....._core.groups import group_by
from . import reach
from .events import Edges, Events, Request, Use
from .program import Counter


class Edge(NamedTuple):
    early: int
    late: int
    is_relaxed: bool = False


class _Implied(NamedTuple):
    """An event that has surely happened once any of some signals has been sent."""

    signals: int
    event: int
    is_relaxed: bool


_Ladder = list[list[_Implied]]
"""A rung for each stretch in which a block signals, the latest first. A rung ends with the sync
that opens its stretch, and the signals that vouch for that only grow from rung to rung."""


def forced(events: Events, edges: Edges, counters: Set[Counter], ports: Set[Counter]) -> list[Edge]:
    counting, edges = _Counting(events, counters, ports), list(edges)
    found: dict[Edge, None] = {}
    while new := [edge for edge in counting.one_pass(edges) if edge not in found]:
        for edge in new:
            found[edge] = None
            edges[edge.late] += (edge.early,)
    return list(found)


class _Counting:
    def __init__(self, events: Events, counters: Set[Counter], ports: Set[Counter]) -> None:
        self._counter_of = [each for each in counters for _ in events.waits[each]]
        """By the position of a wait's bit. The waits have the lowest bits."""
        waits = [wait for each in counters for wait in events.waits[each]]
        signals = [signal for each in counters for signal in events.signals[each]]
        posts = [request.posted for port in ports for request in events.requests[port]]
        marked = [*(use.event for use in waits + signals), *posts]
        self._bits = bits = {event: 1 << at for at, event in enumerate(marked)}
        self._relaxed_waits = _mask([wait for wait in waits if wait.is_relaxed], bits)
        self._waits = {each: _mask(events.waits[each], bits) for each in counters}
        self._signals = {each: _mask(events.signals[each], bits) for each in counters}
        self._implied = {each: list(_implied(events, each, bits)) for each in counters}
        self._older: dict[int, tuple[Request, Sequence[Request]]] = {
            request.begun: (request, events.requests[port][:at])
            for port in ports
            for at, request in enumerate(events.requests[port])
        }

    def one_pass(self, edges: Edges) -> Iterator[Edge]:
        bits, of_waits = self._bits, (1 << len(self._counter_of)) - 1
        too_late = reach.backward(edges, bits)
        known: list[int] = []
        for event, before in enumerate(edges):
            counted = mask = known[before[0]] if before else 0
            for earlier in before[1:]:
                mask |= known[earlier]
            if event in bits:
                mask |= bits[event]
            if event in self._older:
                request, older = self._older[event]
                for each in older:
                    if known[request.posted] & bits[each.posted]:
                        yield Edge(each.ended, event)
                        mask |= known[each.ended]
            # What the first edge had counted already precedes this event.
            while news := mask & ~counted & of_waits:
                counter = self._counter_of[news.bit_length() - 1]
                waits = mask & self._waits[counter]
                counted |= waits
                sent = waits.bit_count() - counter.initial
                in_time = self._signals[counter] & ~too_late[event]
                relaxed = waits & self._relaxed_waits
                is_a_fenced_wait = bits.get(event, 0) & waits & ~relaxed
                has_waited_relaxed = bool(relaxed and not is_a_fenced_wait)
                for signals, sure, is_relaxed in _vouched(self._implied[counter], in_time, sent):
                    if not mask & signals:
                        yield Edge(sure, event, is_relaxed or has_waited_relaxed)
                        mask |= known[sure]
            known.append(mask)


def _mask(uses: Sequence[Use], bits: Mapping[int, int]) -> int:
    return sum(bits[use.event] for use in uses)


def _implied(events: Events, counter: Counter, bits: Mapping[int, int]) -> Iterator[_Ladder]:
    signals = events.signals[counter]
    for own in group_by(signals, lambda signal: events.stretch[signal.by].block).values():
        ladder: _Ladder = []
        after_its_stretch = 0
        for stretch, together in reversed(group_by(own, lambda s: events.stretch[s.by]).items()):
            in_lane: dict[int, int] = {}
            ladder.append(rung := [])
            for signal in reversed(together):
                lane = events.lane[signal.by]
                in_lane[lane] = in_lane.get(lane, 0) | bits[signal.event]
                rung.append(
                    _Implied(in_lane[lane] | after_its_stretch, signal.event, signal.is_relaxed)
                )
            # Of two threads that signal at once, either one vouches for the sync before them.
            after_its_stretch |= _mask(together, bits)
            is_relaxed = any(signal.is_relaxed for signal in together)
            rung.append(_Implied(after_its_stretch, stretch.opener, is_relaxed))
        yield ladder
    # Whichever block has signalled, its kernel has started.
    yield [[_Implied(_mask(signals, bits), events.starts[counter.sender], is_relaxed=False)]]


def _vouched(ladders: Sequence[_Ladder], in_time: int, sent: int) -> Iterator[_Implied]:
    """What follows if so many of the signals that are in time were sent, the latest first.

    The first rung that holds and the one after it imply all the rest. The second is needed for a
    port, whose signals can arrive after the sync that follows them.
    """

    def holds(implied: _Implied) -> bool:
        return (in_time & ~implied.signals).bit_count() < sent

    for ladder in ladders:
        first = bisect_left(ladder, True, key=lambda rung: holds(rung[-1]))
        yield from (each for rung in ladder[first : first + 2] for each in rung if holds(each))

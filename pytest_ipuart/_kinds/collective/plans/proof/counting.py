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
                has_waited_relaxed = bool(news & waits & self._relaxed_waits)
                for signals, sure, is_relaxed in self._implied[counter]:
                    if not mask & signals and (in_time & ~signals).bit_count() < sent:
                        yield Edge(sure, event, is_relaxed or has_waited_relaxed)
                        mask |= known[sure]
            known.append(mask)


def _mask(uses: Sequence[Use], bits: Mapping[int, int]) -> int:
    return sum(bits[use.event] for use in uses)


def _implied(events: Events, counter: Counter, bits: Mapping[int, int]) -> Iterator[_Implied]:
    """A block's latest come first, as each makes the earlier ones known."""
    signals = events.signals[counter]
    for own in group_by(signals, lambda signal: events.stretch[signal.by].block).values():
        for at, signal in reversed(list(enumerate(own))):
            later = [each for each in own[at:] if events.are_plainly_ordered(signal.by, each.by)]
            yield _Implied(_mask(later, bits), signal.event, signal.is_relaxed)
            # Of two threads that signal at once, either one vouches for the sync before them.
            opener = events.stretch[signal.by].opener
            yield _Implied(_mask(own[at:], bits), opener, signal.is_relaxed)
    # Whichever block has signalled, its kernel has started.
    yield _Implied(_mask(signals, bits), events.starts[counter.sender], is_relaxed=False)

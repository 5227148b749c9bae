"""The order that is left where the uses of a counter, or of a port, are not ordered themselves.

Once m waits have surely ended, at least m - initial of the call's N signals have been sent. Other
blocks can have sent N - n of them, so a block that sends n has sent at least m - initial - (N - n).
A port serves one request before another only if it was surely posted first.

Both need to know which waits and posts precede an event. So each has a bit, and one pass carries
the bits forward. It adds edges as it goes, and only ever from events that it has passed.
"""

from collections.abc import Iterator, Sequence, Set
from typing import NamedTuple

from ....._core.groups import group_by
from .events import Edges, Events, Request, Use
from .program import Counter


class Edge(NamedTuple):
    early: int
    late: int
    is_relaxed: bool = False


class _Implied(NamedTuple):
    """An event that has surely happened once so many waits have ended."""

    waits: int
    event: int
    is_relaxed: bool


def forced(
    events: Events, edges: Edges, counters: Set[Counter], ports: Set[Counter]
) -> Iterator[Edge]:
    bits: dict[int, int] = {}
    counter_of: list[Counter] = []
    masks = dict.fromkeys(counters, 0)
    for counter in sorted(counters):
        for wait in events.waits[counter]:
            bits[wait.event] = 1 << len(counter_of)
            masks[counter] |= bits[wait.event]
            counter_of.append(counter)
    of_waits = (1 << len(bits)) - 1
    relaxed = sum(bits[w.event] for each in counters for w in events.waits[each] if w.is_relaxed)
    queue_of: dict[int, tuple[Request, Sequence[Request]]] = {}
    for port in sorted(ports):
        for at, request in enumerate(requests := events.requests[port]):
            bits[request.posted] = 1 << len(bits)
            queue_of[request.begun] = request, requests[:at]
    implied = {counter: list(_implied(events, counter)) for counter in counters}

    known: list[int] = []
    for event, before in enumerate(edges):
        counted = mask = known[before[0]] if before else 0
        for earlier in before[1:]:
            mask |= known[earlier]
        if event in bits:
            mask |= bits[event]
        if event in queue_of:
            request, older = queue_of[event]
            for each in older:
                if known[request.posted] & bits[each.posted]:
                    yield Edge(each.ended, event)
                    mask |= known[each.ended]
        # What the first edge had counted already precedes this event.
        while news := mask & ~counted & of_waits:
            counter = counter_of[news.bit_length() - 1]
            had, has = ((each & masks[counter]).bit_count() for each in (counted, mask))
            counted |= mask & masks[counter]
            has_waited_relaxed = bool(news & masks[counter] & relaxed)
            for waits, sure, is_relaxed in implied[counter]:
                if had < waits <= has:
                    yield Edge(sure, event, is_relaxed or has_waited_relaxed)
                    mask |= known[sure]
        known.append(mask)


def _implied(events: Events, counter: Counter) -> Iterator[_Implied]:
    signals = events.signals[counter]

    def needs(later: Sequence[Use]) -> int:
        """Enough waits that all signals but these cannot have ended them."""
        return counter.initial + len(signals) - len(later) + 1

    # Whichever block has signalled, its kernel has started.
    yield _Implied(needs(signals), events.starts[counter.sender], is_relaxed=False)
    for own in group_by(signals, lambda signal: events.stretch[signal.by].block).values():
        for at, signal in enumerate(own):
            later = [each for each in own[at:] if events.are_plainly_ordered(signal.by, each.by)]
            yield _Implied(needs(later), signal.event, signal.is_relaxed)
            # Of two threads that signal at once, either one vouches for the sync before them.
            yield _Implied(needs(own[at:]), events.stretch[signal.by].opener, signal.is_relaxed)

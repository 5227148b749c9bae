"""Waits that can take one another's signals. `progress.py` says how a call is proved with them."""

from collections.abc import Iterable, Mapping

from ....._core.findings import Finding
from ....._core.identity import Identity
from ....._core.wording import count
from ... import rules
from ..wording import Listing
from . import reach
from .matching import describe, lasting_name
from .ordering import Order
from .program import Counter, Program
from .progress import Stalls

_CURE = "Give each waiting block, and each waiting thread, a channel or a semaphore of its own."


def needs_of(order: Order, counters: Iterable[Counter]) -> dict[int, int]:
    """Map each wait's action to its need: the waits on its counter, but those that begin later."""
    events = order.events
    begun_after: dict[int, int] = {}
    masks: dict[Counter, int] = {}
    bit = 1
    for counter in counters:
        for wait in events.waits[counter]:
            previous = events.previous(wait.event)
            begun_after[previous] = begun_after.get(previous, 0) | bit
            masks[counter] = masks.get(counter, 0) | bit
            bit <<= 1
    later = reach.backward(order.edges, begun_after) if masks else []
    return {
        events.index_of(wait.event): (mask & ~later[wait.event]).bit_count()
        for counter, mask in masks.items()
        for wait in events.waits[counter]
    }


def undecided(
    program: Program, starved: Stalls, needs: Mapping[int, int], listing: Listing
) -> Finding:
    """The finding for a starved run that is stuck, where no run that hangs was found."""
    stuck = {
        stall.key: stall.action
        for stall in starved.values()
        if stall.action in needs and isinstance(stall.key, Counter)
    }
    counter = max(stuck, key=lambda each: needs[stuck[each]])
    operations = [program.actions[stuck[counter]].operation]
    operations += (
        program.actions[at].operation for at in needs if program.actions[at].key == counter
    )
    wait, *others = map(listing.cite, dict.fromkeys(operations))
    lines = [
        f"freedom from deadlock is not proved, as waits compete for {describe(counter)}",
        f"up to {count(needs[stuck[counter]] - 1, 'other wait')} can come before {wait}",
        "enough signals for them all are not sure to come first",
        *(f"one is {each}" for each in others[:1]),
    ]
    finding = rules.at_steps(rules.UNPROVED, "\n".join(lines), [wait, *others], _CURE)
    names = dict.fromkeys(f"rival waits on {lasting_name(each)}" for each in stuck)
    return finding.identified(map(Identity, names)).hiding_more()

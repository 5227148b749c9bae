"""Why a run got stuck."""

from collections.abc import Hashable, Iterator, Mapping

from ....._core.findings import Finding
from ...proof import cycles
from ...records import ToFix
from ..wording import Listing
from .matching import describe
from .program import Action, Counter, Program
from .progress import Stall

_CURE = "Move one of the awaited operations before the operation at which its block waits."


def explain(program: Program, stalls: Mapping[int, Stall], listing: Listing) -> Iterator[Finding]:
    releasers = _releasers(program, stalls)

    def stuck(stall: Stall) -> cycles.Stuck:
        action, releaser = program.actions[stall.action], releasers.get(stall.key)
        on = {"wait": "a signal", "barrier": "a barrier", "move": "packets"}[action.sort]
        if releaser is None:  # counts are matched, so only a semaphore's start can be at fault
            assert isinstance(stall.key, Counter)
            why = f"waits for ever: {describe(stall.key)} starts at {stall.key.initial}"
            return cycles.Stuck(listing.cite(action.operation), on, why, None)
        of = "packets from " if action.sort == "move" else ""
        waiting, awaited = listing.cite(action.operation), listing.cite(releaser.operation)
        remedy = ToFix(awaited.step, f"never runs, and {waiting.place} waits for it")
        return cycles.Stuck(waiting, on, f"waits for {of}{awaited}", releaser.block, remedy)

    blocks = {block: stuck(stall) for block, stall in stalls.items()}
    return (each._replace(cure=_CURE) for each in cycles.explain(blocks, "hangs the call"))


def _releasers(program: Program, stalls: Mapping[int, Stall]) -> dict[Hashable, Action]:
    """Find, for each thing that is awaited, an action not yet done that would supply it.

    A block that waits for a counter itself is named last, as another may be holding it like a lock.
    """
    releasers: dict[Hashable, Action] = {}
    awaited = {stall.key for stall in stalls.values()}
    last_resorts: dict[Hashable, Action] = {}
    for block, stall in stalls.items():
        for action in program.actions[stall.action : program.extents[block].stop]:
            if action.sort in ("signal", "barrier") and action.key != stall.key:
                releasers.setdefault(action.key, action)
            elif action.sort == "signal":
                last_resorts.setdefault(action.key, action)
            for region in action.writes:
                slots = region.numbers(action.cells)
                for slot in awaited.intersection(slots) if region.is_packets else ():
                    releasers.setdefault(slot, action)
    return last_resorts | releasers

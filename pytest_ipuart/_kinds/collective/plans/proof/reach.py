"""Which events lead to which, in a graph whose edges all point to higher numbers."""

from collections.abc import Collection, Mapping

from ....._core.groups import group_by
from .events import Edges

Pair = tuple[int, int]
_BITS_IN_ALL = 2**31
_FEWEST_BITS = 1024


def unreached(edges: Edges, pairs: Collection[Pair]) -> set[Pair]:
    """The pairs with no path from the first event to the second.

    Each first event has a bit, and each event knows the bits of all that lead to it, so one pass
    answers for many pairs. Bits are given out in batches, which bounds the memory, and a pass
    covers only the events between its batch and the last that is asked about.
    """
    missing = {(early, late) for early, late in pairs if early > late}
    asked = group_by((pair for pair in pairs if pair[0] < pair[1]), lambda pair: pair[0])
    sources, at_once = sorted(asked), max(_BITS_IN_ALL // len(edges), _FEWEST_BITS)
    for start in range(0, len(sources), at_once):
        bits = {early: bit for bit, early in enumerate(sources[start : start + at_once])}
        batch = [pair for early in bits for pair in asked[early]]
        between = range(sources[start], max(late for _, late in batch) + 1)
        known = forward(edges, bits, between)
        missing.update((early, late) for early, late in batch if not known[late] >> bits[early] & 1)
    return missing


def forward(edges: Edges, bits: Mapping[int, int], events: range | None = None) -> list[int]:
    """Give each event a mask of its own bit and those of all that lead to it."""
    known = [0] * len(edges)
    for event in events or range(len(edges)):
        mask = 1 << bits[event] if event in bits else 0
        for earlier in edges[event]:
            # Most events have one edge, and can share its mask.
            mask = mask | known[earlier] if mask else known[earlier]
        known[event] = mask
    return known


def backward(edges: Edges, masks: Mapping[int, int]) -> list[int]:
    """Give each event the union of its own mask and those of all that it leads to."""
    ahead = [0] * len(edges)
    for event, mask in masks.items():
        ahead[event] = mask
    for event in reversed(range(len(edges))):
        if mask := ahead[event]:
            for earlier in edges[event]:
                ahead[earlier] = ahead[earlier] | mask if ahead[earlier] else mask
    return ahead

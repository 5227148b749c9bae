"""How the turns of a plan's pipelines depend on each other, which says how many must be proved.

A block that waits in each turn is at most one turn ahead of the block that signals, and one more
for each *credit*: a signal that the counter starts with, or that is sent outside a pipeline. Leads
add up along a chain of such waits, and of several chains the tightest holds.
"""

from collections import Counter as Tally
from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property
from heapq import heappop, heappush
from typing import NamedTuple

from ....._core.groups import group_by
from .. import language
from ..records import Operation

_Graph = dict[Hashable, dict[Hashable, int]]


class _Use(NamedTuple):
    """A block raises a counter or awaits it. At a barrier it does both."""

    block: tuple[int, int]
    counter: Hashable
    raises: bool
    is_in_a_turn: bool
    initial: int = 0


class Pacing:
    def __init__(self, operations: Sequence[Operation]) -> None:
        self._operations = operations

    @cached_property
    def is_regular(self) -> bool:
        """Whether all pipelines go in step, and share no counter with what lies outside them."""
        loops = [each for each in self._operations if each.name == "pipeline" and each.pipeline]
        places = {(use.counter, use.is_in_a_turn) for use in self._uses}
        return (
            len({each.pipeline.stride for each in loops if each.pipeline}) <= 1
            and len({(each.gpu, each.tb) for each in loops}) == len(loops)
            and len({counter for counter, _ in places}) == len(places)
        )

    @property
    def has_credits(self) -> bool:
        return any(self._credits[use.counter] for use in self._uses if use.is_in_a_turn)

    @cached_property
    def lead(self) -> int:
        """The most turns that a block can be ahead of one that holds it back."""
        graph: _Graph = {}
        for block, counter, raises, is_in_a_turn, _ in self._uses:
            if is_in_a_turn and raises:
                graph.setdefault(block, {})[counter] = 0
            elif is_in_a_turn:
                graph.setdefault(counter, {})[block] = 1 + self._credits[counter]
        blocks = graph.keys() & {use.block for use in self._uses}
        return max((max(_distances(graph, block).values()) for block in blocks), default=0)

    @cached_property
    def _credits(self) -> Tally[Hashable]:
        credits = Tally[Hashable]()
        for counter, uses in group_by(self._uses, lambda use: use.counter).items():
            early = sum(use.raises and not use.is_in_a_turn for use in uses)
            credits[counter] = max(uses[0].initial, 0) + early
        return credits

    @cached_property
    def _uses(self) -> list[_Use]:
        return [
            use for each in self._operations if each.links or each.barrier for use in _uses(each)
        ]


def _uses(operation: Operation) -> Iterator[_Use]:
    gpu, is_in_a_turn = operation.gpu, bool(operation.pipeline)
    block = (gpu, operation.tb)
    if operation.barrier:
        barrier = ("barrier", gpu, operation.barrier.id)
        yield from (_Use(block, barrier, raises, is_in_a_turn) for raises in (True, False))
    raises = operation.name in (*language.RAISING, "pws", "pwsf")
    for link in operation.links if raises or operation.name in language.AWAITING else ():
        ends = (gpu, link.peer) if raises else (link.peer, gpu)
        yield _Use(block, (link.sort, *ends, link.number), raises, is_in_a_turn, link.initial)


def _distances(graph: _Graph, root: Hashable) -> dict[Hashable, int]:
    """Dijkstra's algorithm. The middle number of an entry only keeps nodes from being compared."""
    distances: dict[Hashable, int] = {}
    pending, entries = [(0, 0, root)], 0
    while pending:
        distance, _, node = heappop(pending)
        if node not in distances:
            distances[node] = distance
            for onward, turns in graph.get(node, {}).items():
                heappush(pending, (distance + turns, entries := entries + 1, onward))
    return distances

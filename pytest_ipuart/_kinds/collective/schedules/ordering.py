"""Which steps of one GPU surely run before which, by its waits and the order within blocks."""

from bisect import bisect_right
from collections import deque
from collections.abc import Sequence
from itertools import islice

from .pairing import Block, Step

_MOST_LOOKUPS = 256


class Ordering:
    """The waits between each two blocks, without those that an earlier one of them implies.

    What is left rises in both positions, so one bisection finds how far a block has surely got
    when another reaches a step.
    """

    def __init__(self, blocks: Sequence[Block]) -> None:
        self._places = {
            step.id: (number, at)
            for number, block in enumerate(blocks)
            for at, step in enumerate(block.steps)
        }
        self._waits: list[dict[int, list[tuple[int, int]]]] = [{} for _ in blocks]
        for block, by_other in zip(blocks, self._waits, strict=True):
            for at, step in enumerate(block.steps):
                for other, position in filter(None, map(self._places.get, step.after)):
                    waits = by_other.setdefault(other, [])
                    if not waits or waits[-1][1] < position:
                        waits.append((at, position))

    def puts_first(self, earlier: Sequence[Step], later: Step) -> bool:
        """Whether all the earlier steps end before the later one starts.

        The search goes back from the later step, and keeps the last step of each block that it
        has shown to come first. It is bounded, so it may miss an order, but it never invents one.
        """
        block, at = self._places[later.id]
        reached, pending, lookups = {block: at}, deque([block]), _MOST_LOOKUPS
        while earlier and pending:
            block = pending.popleft()
            for other, waits in islice(self._waits[block].items(), lookups):
                lookups -= 1
                passed = bisect_right(waits, reached[block], key=lambda wait: wait[0])
                if passed and waits[passed - 1][1] > reached.get(other, -1):
                    reached[other] = waits[passed - 1][1]
                    pending.append(other)
        places = (self._places[step.id] for step in earlier)
        return all(position <= reached.get(other, -1) for other, position in places)

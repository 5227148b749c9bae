"""The parts of a patch table."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeVar

from ..._core.wording import addresses, count, excerpt

K = TypeVar("K")
WORD_BYTES = 4


class Call(NamedTuple):
    tile: int
    phase: int
    epoch: int
    helper: str
    words: int
    address: int

    @property
    def end(self) -> int:
        return self.address + WORD_BYTES * self.words


def words_by(calls: Iterable[Call], key: Callable[[Call], K]) -> Counter[K]:
    totals = Counter[K]()
    for call in calls:
        totals[key(call)] += call.words
    return totals


def describe(call: Call) -> str:
    details = f"phase {call.phase}, {excerpt(call.helper, 60)}, {count(call.words, 'word')}"
    return f"the call on tile {call.tile} at {addresses(call.address, call.end)} ({details})"

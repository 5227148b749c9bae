"""Holding a long log in little memory.

As Python objects, a log's lines take several times the size of its file. They also repeat
themselves, so they are kept compressed, and only those near the place of reading are objects.
"""

import pickle
import zlib
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain
from typing import TypeVar, overload

T = TypeVar("T")
_BATCH_CHARACTERS = 2**17


class Packed(Sequence[T]):
    """A sequence that is compressed in batches. It is quick to read in order, or nearly so."""

    def __init__(self, items: Iterable[T], characters: Callable[[T], int]) -> None:
        self._packed: list[bytes] = []
        self._starts = [0]
        for batch in _batches(items, characters):
            self._packed.append(zlib.compress(pickle.dumps(batch), zlib.Z_BEST_SPEED))
            self._starts.append(self._starts[-1] + len(batch))
        # A reader that looks ahead goes to and fro between two batches.
        self._unpacked: Callable[[bytes], list[T]] = lru_cache(maxsize=2)(_unpack)

    def __len__(self) -> int:
        return self._starts[-1]

    def __iter__(self) -> Iterator[T]:
        return chain.from_iterable(map(self._unpacked, self._packed))

    @overload
    def __getitem__(self, index: int) -> T: ...
    @overload
    def __getitem__(self, index: slice) -> list[T]: ...
    def __getitem__(self, index: int | slice) -> T | list[T]:
        starts = self._starts
        if isinstance(index, slice):
            return [self[each] for each in range(starts[-1])[index]]
        if not 0 <= index < starts[-1]:
            index = range(starts[-1])[index]  # counts from the end, or raises IndexError
        number = bisect_right(starts, index) - 1
        return self._unpacked(self._packed[number])[index - starts[number]]


def _batches(items: Iterable[T], characters: Callable[[T], int]) -> Iterator[list[T]]:
    batch, room = [], _BATCH_CHARACTERS
    for item in items:
        batch.append(item)
        room -= characters(item) + 1
        if room <= 0:
            yield batch
            batch, room = [], _BATCH_CHARACTERS
    yield batch


def _unpack(packed: bytes) -> list[T]:
    batch: list[T] = pickle.loads(zlib.decompress(packed))
    return batch

"""What a fault of an allocation is, apart from its ids, its names and its order."""

from collections.abc import Sequence
from functools import cached_property

from ..._core.identity import Identity, ranks
from .records import FOR_EVER, Request, plain_shape


class Identifier:
    """A request is told by its size and shape, and then by its steps, its address and its rank."""

    def __init__(self, requests: Sequence[Request]) -> None:
        self._requests = requests

    @cached_property
    def _ranks(self) -> list[int]:
        return ranks(list(map(_sort, self._requests)), list(map(_place, self._requests)))

    def of(self, culprits: Sequence[int], *, by_distance: bool = False) -> Identity:
        """``by_distance`` is for two requests whose fault lies in how they stand to each other."""
        order = sorted(culprits, key=lambda i: (_sort(self._requests[i]), self._ranks[i]))
        requests = [self._requests[index] for index in order]
        what = " and ".join(f"{size} bytes {shape}".strip() for size, shape in map(_sort, requests))
        starts = [request.span[0] for request in requests if request.span]
        if by_distance:
            what += f", {starts[1] - starts[0]} apart"
        lives = (f"{r.first}-{'end' if r.last == FOR_EVER else r.last}" for r in requests)
        at = {
            "address": ", ".join(map(hex, starts)),
            "rank": ", ".join(str(self._ranks[index]) for index in order),
            "steps": ", ".join(lives),
        }
        return Identity(what, tuple(at.items()))


def _sort(request: Request) -> tuple[int, str]:
    return request.size, plain_shape(request.shape)


def _place(request: Request) -> tuple[int, int, int]:
    return request.first, request.last, request.span[0] if request.span else -1

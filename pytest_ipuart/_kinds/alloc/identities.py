"""What a fault of an allocation is, apart from its ids, its numbering and its order."""

from collections.abc import Sequence
from functools import cached_property

from ..._core.identity import Identity
from ..._core.wording import excerpt
from ..shared.lasting import name_key, ranks
from .records import FOR_EVER, Request, plain_shape


class Identifier:
    """A request is told by its size and shape, and then by its steps, its address and its rank.

    A document's buffer is also told by its memory, and then by the key of its name.
    """

    def __init__(self, requests: Sequence[Request], *, of_document: bool) -> None:
        self._requests, self._of_document = requests, of_document
        self._sort = _sort_in_document if of_document else _sort

    @cached_property
    def _ranks(self) -> list[int]:
        return ranks(list(map(self._sort, self._requests)), list(map(_place, self._requests)))

    def of(self, culprits: Sequence[int], *, by_distance: bool = False) -> Identity:
        """``by_distance`` is for two requests whose fault lies in how they stand to each other."""
        order = sorted(culprits, key=self._turn)
        requests = [self._requests[index] for index in order]
        sorts = map(self._sort, requests)
        what = " and ".join(f"{size} bytes {which}".strip() for size, which in sorts)
        starts = [request.span[0] for request in requests if request.span]
        if by_distance:
            what += f", {starts[1] - starts[0]} apart"
        lives = (f"{r.first}-{'end' if r.last == FOR_EVER else r.last}" for r in requests)
        at = {
            "address": ", ".join(map(hex, starts)),
            "rank": ", ".join(str(self._ranks[index]) for index in order),
            "steps": ", ".join(lives),
        }
        if self._of_document:
            at["keys"] = ", ".join(map(self._key, order))
        return Identity(what, tuple(sorted(at.items())))

    def _turn(self, index: int) -> tuple[object, ...]:
        """Sort the requests of one fault, in a way that the file's order does not change."""
        return self._sort(self._requests[index]), self._ranks[index], self._key(index)

    def _key(self, index: int) -> str:
        return excerpt(name_key(self._requests[index].name or "")) if self._of_document else ""


def _sort(request: Request) -> tuple[int, str]:
    return request.size, plain_shape(request.shape)


def _sort_in_document(request: Request) -> tuple[int, str]:
    return request.size, f"in {excerpt(request.memory)}"


def _place(request: Request) -> tuple[int, int, int]:
    return request.first, request.last, request.span[0] if request.span else -1

"""The parts of a patch table, or of a patch document."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeVar

from ..._core.wording import addresses, count, excerpt
from ..shared.lasting import name_key

K = TypeVar("K")
WORD_BYTES = 4


class Call(NamedTuple):
    """A call of a table, or a patch of a document, whose target stands as the helper."""

    tile: int
    phase: int
    epoch: int
    helper: str
    words: int
    address: int
    width: int = 0
    """The bytes that a document's patch writes. A table counts only words, and leaves this 0."""
    section: str = ""
    """The section that a document's patch must lie in, if it names one."""

    @property
    def end(self) -> int:
        return self.address + (self.width or WORD_BYTES * self.words)

    @property
    def is_patch(self) -> bool:
        """Whether it is from a document, and so has no tile, phase or epoch to speak of."""
        return self.width > 0

    @property
    def key(self) -> str:
        """What another build knows its helper or target by. A target of only digits has "#"."""
        return (name_key(self.helper) or "#") if self.width and self.helper else self.helper


class Section(NamedTuple):
    """A range of addresses that may be patched, at multiples of its alignment."""

    name: str
    start: int
    end: int
    alignment: int


def patch_of(address: int, width: int, target: str, section: str) -> Call:
    return Call(0, 0, 0, target, -(-width // WORD_BYTES), address, width, section)


def words_by(calls: Iterable[Call], key: Callable[[Call], K]) -> Counter[K]:
    totals = Counter[K]()
    for call in calls:
        totals[key(call)] += call.words
    return totals


def for_target(target: str) -> str:
    return f"for {excerpt(target, 60)}" if target else "with no target"


def describe_section(section: Section) -> str:
    return f"section {excerpt(section.name, 60)} {addresses(section.start, section.end)}"


def describe(call: Call) -> str:
    if call.is_patch:
        return f"the patch {for_target(call.helper)} at {addresses(call.address, call.end)}"
    details = f"phase {call.phase}, {excerpt(call.helper, 60)}, {count(call.words, 'word')}"
    return f"the call on tile {call.tile} at {addresses(call.address, call.end)} ({details})"

"""A memory map as the page reads it: boxes over steps and addresses, and those at fault."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from math import lcm
from typing import NamedTuple

from ..._core.figures import Figure
from ..shared.figures import EXACT_BELOW
from .records import FOR_EVER, Request, Span, label, plain_shape

_LONGEST_NAME = 500


class Box(NamedTuple):
    record: int
    """The boxes of one buffer share this. Faults and changes name the buffer by it."""
    label: str
    first: int
    last: int
    start: int
    size: int
    bytes: int
    """The buffer's own size. A box is larger if it has gaps, and smaller if it is a part."""
    style: str = "plain"
    allocation: int = 0


class Marked(NamedTuple):
    """What a map points out for a finding."""

    rule: str
    ordinal: int
    records: Sequence[int]
    operation: int | None = None
    """The NPU's operation at fault, on a map of its operations."""


class Map(NamedTuple):
    name: str
    boxes: Sequence[Box]
    faults: Sequence[Marked]
    steps: Span
    ranges: Sequence[Span]
    """The addresses that may be used."""
    space: str | None = None
    """What drift calls this memory, if its old places can be drawn here."""
    axis: str = "step"
    peak: tuple[int | None, int] = (None, 0)
    """The step in which the most bytes are live, and those bytes."""
    banks: Sequence[tuple[int, int, int]] = ()
    """For each range that has banks, its start, its end and the size of a bank."""
    landmarks: Sequence[tuple[str, int, int]] = ()
    """Ranges to name in the margin. An address is a range with no length."""
    allocations: Sequence[tuple[int, str]] = ()
    """The base and the name of each address space, if several are laid end to end."""

    def figure(self, title: str) -> Figure:
        boxes, origin = self.boxes, self._origin
        # Columns pack smaller than rows.
        columns = {
            "record": rises(box.record for box in boxes),
            "first": rises(box.first for box in boxes),
            "length": [None if box.last == FOR_EVER else box.last - box.first for box in boxes],
            "start": [box.start - origin for box in boxes],
            "size": [box.size for box in boxes],
            "bytes": [None if box.bytes == box.size else box.bytes for box in boxes],
            "label": [box.label for box in boxes],
            "style": [box.style for box in boxes],
            "allocation": [box.allocation for box in boxes] if self.allocations else [],
        }
        drawn = {
            "boxes": columns,
            "faults": [each._asdict() for each in self.faults],
            "origin": str(origin),
            "ranges": [(low - origin, high - origin) for low, high in self.ranges],
            "banks": [(low - origin, high - origin, size) for low, high, size in self.banks],
            "landmarks": [(text, a - origin, b - origin) for text, a, b in self.landmarks],
        }
        return {"type": "memory", "title": title, **self._asdict(), **drawn}

    @property
    def _origin(self) -> int:
        """The address from which the page counts, as its numbers are exact only up to a limit."""
        if (lowest := min((box.start for box in self.boxes), default=0)) < EXACT_BELOW // 2:
            return 0
        return lowest - lowest % lcm(2**32, *(size for *_, size in self.banks))


def rises(numbers: Iterable[int]) -> list[int]:
    """Return each number less the one before it, which packs smaller. The page adds them up."""
    return [after - before for before, after in pairwise([0, *numbers])]


def full_label(request: Request) -> str:
    """Name a request with its shape. Unlike a message, a map keeps a long name, for the search."""
    shape = "" if request.is_scratch else plain_shape(request.shape)
    name = label(request, _LONGEST_NAME)
    return f"{name} {shape}".strip() if shape else name

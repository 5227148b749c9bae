"""The shapes of accesses: strided boxes of bytes, and the feature maps that are made of them."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import product
from typing import NamedTuple

from ..records import Span

Repeats = tuple[tuple[int, int], ...]
"""Nested loops, each as its number of rounds and its stride. A stride may be negative, or 0."""
Point = tuple[int, int, int]
"""A row, a column and a channel, or the numbers of each."""
_BRICK = 16


class Box(NamedTuple):
    """A run of bytes, and copies of it at regular distances."""

    start: int
    length: int
    repeats: Repeats = ()

    @property
    def span(self) -> Span:
        """The lowest address of the box, and the one after its highest."""
        lowest, _, _, extent = simplest(self.length, self.repeats)
        return self.start + lowest, self.start + lowest + extent

    def starts(self) -> Iterator[int]:
        """Yield the start of each run, in the order of the loops."""
        loops = ([stride * turn for turn in range(turns)] for turns, stride in self.repeats)
        return (self.start + sum(distances) for distances in product(*loops))


@lru_cache(2**12)
def simplest(length: int, repeats: Repeats) -> tuple[int, int, Repeats, int]:
    """Describe the same bytes with the longest run, and with strides that are positive and rise.

    Returns the distance to the lowest byte, the run's length, its repeats, and the whole extent.
    """
    lowest = sum((turns - 1) * stride for turns, stride in repeats if stride < 0)
    extent = length + sum((turns - 1) * abs(stride) for turns, stride in repeats)
    apart = []
    for stride, turns in sorted((abs(stride), turns) for turns, stride in repeats if turns > 1):
        if stride <= length:
            length += (turns - 1) * stride
        else:
            apart.append((turns, stride))
    return lowest, length, tuple(apart), extent


class FeatureMap(NamedTuple):
    """Where the elements of a tensor lie. It has up to four tiles, each at a base of its own.

    The columns from `width` on are in tiles 1 and 3. On the left, the rows from `left_height` on
    are in tile 2, and on the right, those from `right_height` on are in tile 3.
    """

    bases: Sequence[int]
    width: int
    left_height: int
    right_height: int
    row_stride: int
    column_stride: int
    brick_stride: int | None
    """The distance from 16 channels to the next 16, or None if all channels are side by side."""
    element_bytes: int

    def address(self, row: int, column: int, channel: int) -> int:
        tile, height = (1, self.right_height) if column >= self.width else (0, self.left_height)
        column -= self.width * tile
        if row >= height:
            tile, row = tile + 2, row - height
        pixel = self.bases[tile] + row * self.row_stride + column * self._column_step
        if self.brick_stride is None:
            return pixel + channel * self.element_bytes
        return pixel + channel // _BRICK * self.brick_stride + channel % _BRICK * self.element_bytes

    def after_channels(self, depth: int) -> int | None:
        """Give the address of the first element's next channel, if the strides leave it room."""
        room = self.column_stride if self.brick_stride is None else self.row_stride
        address = self.address(0, 0, depth)
        return address if address - self.bases[0] < abs(room) else None

    @property
    def _column_step(self) -> int:
        return self.column_stride if self.brick_stride is None else _BRICK * self.element_bytes

    def boxes(self, rows: range, columns: range, depth: int) -> Iterator[Box]:
        """Yield the bytes of these elements. Those that only fill up a brick are left out."""
        size, heights = self.element_bytes, (self.left_height, self.right_height)
        for across, height in zip(_parted(columns, self.width), heights, strict=True):
            for down in filter(None, _parted(rows, height) if across else ()):
                start = self.address(down.start, across.start, 0)
                plane = (
                    (len(down), down.step * self.row_stride),
                    (len(across), across.step * self._column_step),
                )
                if self.brick_stride is None:
                    yield Box(start, depth * size, plane)
                    continue
                bricks, rest = divmod(depth, _BRICK)
                if bricks:
                    yield Box(start, _BRICK * size, (*plane, (bricks, self.brick_stride)))
                if rest:
                    yield Box(start + bricks * self.brick_stride, rest * size, plane)


def _parted(numbers: range, at: int) -> tuple[range, range]:
    below = len(range(numbers.start, at, numbers.step))
    return numbers[:below], numbers[below:]


class View(NamedTuple):
    """The one element of a feature map that belongs to each element of a kernel's result."""

    feature_map: FeatureMap
    steps: Point = (1, 1, 1)
    """How far the element moves for a step along each of the result's axes."""
    axes: Point = (0, 1, 2)
    """For each of the feature map's axes, the axis of the result along which it runs."""

    def address(self, point: Sequence[int]) -> int:
        return self.feature_map.address(*(point[axis] * self.steps[axis] for axis in self.axes))

    def corners(self, axis: int) -> Iterator[int]:
        """Yield the places on an axis of the result from which a tile or a brick may start anew."""
        own, step = self.feature_map, self.steps[axis]
        edges = ((own.left_height, own.right_height), (own.width,), (_BRICK,))
        return (-(-edge // step) for edge in edges[self.axes.index(axis)] if step)


def constant_distance(one: View, other: View, shape: Point) -> int | None:
    """Give the distance from each element of one view to that of the other, if it is always one.

    Within a tile, an address rises evenly with the row, the column, the brick and the channel. So
    it is enough to compare the first two places from each corner on.
    """
    places = [
        {p for c in (0, *one.corners(axis), *other.corners(axis)) for p in (c, c + 1) if p < size}
        for axis, size in enumerate(shape)
    ]
    distances = {other.address(point) - one.address(point) for point in product(*places)}
    return distances.pop() if len(distances) == 1 else None

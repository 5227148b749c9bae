"""The registers that say which bytes an operation touches."""

from collections import defaultdict
from operator import itemgetter
from typing import NamedTuple

from ...._kinds.alloc.npu import records
from ...._kinds.alloc.npu.boxes import FeatureMap
from .payload import U85, Accelerator, UndecidableError

PADDING = itemgetter(0x100, 0x101, 0x102, 0x103)
"""Gives the padding at the top, left, right and bottom."""
OUTPUT_SHAPE, WINDOW = itemgetter(0x112, 0x111, 0x113), itemgetter(0x121, 0x120)
"""They give the height, the width and any depth, each less one."""
INPUT_DEPTH, UPSCALE, STRIDES, ACCUMULATOR, ACTIVATION = 0x104, 0x107, 0x122, 0x124, 0x125
INPUT_BROADCAST, SECOND_BROADCAST = 0x108, 0x180
WEIGHT_REGION, SCALE_REGION = 0x128, 0x129
WEIGHTS, SCALES, MORE_STREAMS = 0x4020, 0x4022, (0x4090, 0x4092, 0x4094)
"""Each is the base of a stream, and the next register holds its length."""
DMA_ROWS, DMA_PLANES, DMA_LENGTH = 0x132, 0x133, 0x4032
INDEX_REGION, INDEX_BASE, HIGHEST_INDEX, INDEX_SKIP = 0x134, 0x4037, 0x4038, 0x4039
REGION_BITS = 0b111
_THREE_TILES, CHAINED = 1, 2
"""Two of the U85's ways to store a feature map. With 0 it has four tiles, and with 3 no bytes."""


class DmaSide(NamedTuple):
    role: str
    region: int
    base: int
    row_stride: int
    plane_stride: int


SOURCE = DmaSide("source", 0x130, 0x4030, 0x4033, 0x4034)
DESTINATION = DmaSide("destination", 0x131, 0x4031, 0x4035, 0x4036)


class Operand(NamedTuple):
    """The registers of one of a kernel's feature maps."""

    role: str
    precision: int
    size_bit: int
    """The lower of the two bits of the precision that give the size of an element."""
    region: int
    layout: "itemgetter[tuple[int, ...]]"
    """Gives the tiles' width and two heights, their four bases, and the three strides."""


def _operand(role: str, precision: int, size_bit: int, tiles: int, bases: int) -> Operand:
    layout = itemgetter(*range(tiles, tiles + 3), *range(bases, bases + 7))
    return Operand(role, precision, size_bit, tiles + 5, layout)


INPUT = _operand(records.INPUT, 0x105, 2, 0x10A, 0x4000)
SECOND_INPUT = _operand(records.SECOND_INPUT, 0x185, 2, 0x18A, 0x4080)
OUTPUT = _operand("output", 0x114, 1, 0x11A, 0x4010)


class Registers(defaultdict[int, int]):
    """They start at 0, and keep their values from one operation to the next."""

    def __init__(self, accelerator: Accelerator) -> None:
        super().__init__(int)
        self.accelerator, self.is_u85 = accelerator, accelerator.product == U85
        self._sign = 1 << (accelerator.address_bits - 1)

    def signed(self, stride: int) -> int:
        return (stride ^ self._sign) - self._sign

    def element_bytes(self, operand: Operand) -> int:
        return 1 << (self[operand.precision] >> operand.size_bit & 3)

    def storage(self, operand: Operand) -> int:
        return self[operand.precision] >> 14 if self.is_u85 else 0

    def feature_map(self, operand: Operand) -> FeatureMap | None:
        """Give the layout of an operand, or None if it is not in memory."""
        if (storage := self.storage(operand)) == _THREE_TILES:
            raise UndecidableError(f"a kernel's {operand.role} is stored in three tiles")
        if storage:
            return None
        width, left_height, right_height, *bases, across, down, deep = operand.layout(self)
        return FeatureMap(
            bases=bases,
            width=width + 1,
            left_height=left_height + 1,
            right_height=right_height + 1,
            row_stride=self.signed(down),
            column_stride=self.signed(across),
            brick_stride=self.signed(deep) if self[operand.precision] & 0x40 else None,
            element_bytes=self.element_bytes(operand),
        )

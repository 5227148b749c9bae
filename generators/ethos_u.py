"""An assembler of Ethos-U command streams.

Each function gives a list of words, and sets every register that its operation uses. `payload`
joins such lists and adds the driver's header:

    image, features = Map(0, (4, 4, 8)), Map(128, (4, 4, 8))
    payload([dma((CONSTANTS, 0), 256, 32), dma_wait(), conv(image, features, [(256, 32)],
             weight_region=SCRATCH)])
"""

import struct
from typing import NamedTuple

CONSTANTS, SCRATCH, FAST, INTERNAL = 0, 1, 2, 0x100
"""Regions. Only a DMA can name the internal memory."""

STOP, IRQ, CONV, DEPTHWISE, POOL, ELEMENTWISE, RESIZE = 0, 1, 2, 3, 5, 6, 7
DMA_START, DMA_WAIT, KERNEL_WAIT, PMU_MASK, BRANCH = 0x10, 0x11, 0x12, 0x13, 0x4100

PAD_TOP, PAD_LEFT, PAD_RIGHT, PAD_BOTTOM, IFM_DEPTH = range(0x100, 0x105)
IFM_UPSCALE, IFM_BROADCAST, IFM2_BROADCAST = 0x107, 0x108, 0x180
OFM_WIDTH, OFM_HEIGHT, OFM_DEPTH = range(0x111, 0x114)
KERNEL_WIDTH, KERNEL_HEIGHT, KERNEL_STRIDE = range(0x120, 0x123)
ACCUMULATOR, ACTIVATION, WEIGHT_REGION, SCALE_REGION, BLOCKDEP = 0x124, 0x125, 0x128, 0x129, 0x12F
WEIGHT_BASES, SCALE_BASES = (0x4020, 0x4090, 0x4092, 0x4094), (0x4022, 0x4092)
"""Each stream's length is in the register after its base."""
DMA_SOURCE_REGION, DMA_TARGET_REGION, DMA_ROWS, DMA_PLANES, DMA_INDEX_REGION = range(0x130, 0x135)
DMA_SOURCE, DMA_TARGET, DMA_LENGTH, DMA_SOURCE_STRIDES = range(0x4030, 0x4034)
DMA_TARGET_STRIDES, DMA_INDEX, DMA_HIGHEST_INDEX, DMA_INDEX_SKIP = 0x4035, 0x4037, 0x4038, 0x4039

MAX, AVERAGE, REDUCE_SUM, NO_POOL = 0, 1, 2, 4
"""Modes of a pool."""
MUL, ADD, LEAKY_RELU, ABS, CLZ, NOT = 0, 1, 5, 6, 7, 36
"""Modes of an elementwise operation."""
HEIGHT, WIDTH, DEPTH, U85_SCALAR, SCALAR = 1, 2, 4, 8, 0x80
"""Bits of a broadcast."""
NEAREST, ZEROS = 1, 2
"""Ways to upscale."""
CHAINED, ABSENT = 2, 3
"""Where a U85 has a feature map that is not in memory."""
ORDERS = {"HWC": 0, "WHC": 1, "HCW": 2, "WCH": 3, "CHW": 6, "CWH": 7}

ACCELERATORS = {
    "ethos-u55-32": 16, "ethos-u55-64": 16, "ethos-u55-128": 24, "ethos-u55-256": 48,
    "ethos-u65-256": 48, "ethos-u65-512": 96,
    "ethos-u85-128": 0x01, "ethos-u85-256": 0x01, "ethos-u85-512": 0x11, "ethos-u85-1024": 0x25,
    "ethos-u85-2048": 0x26,
}  # fmt: skip
"""Bits 8-15 of each configuration: the KiB of internal memory, or a U85's ports and decoders."""


class MapRegisters(NamedTuple):
    precision: int
    tile_sizes: int
    """WIDTH0, which HEIGHT0 and HEIGHT1 follow."""
    region: int
    bases: int
    """BASE0, which the other three follow."""
    strides: int
    """X, which Y and C follow."""


IFM = MapRegisters(0x105, 0x10A, 0x10F, 0x4000, 0x4004)
OFM = MapRegisters(0x114, 0x11A, 0x11F, 0x4010, 0x4014)
IFM2 = MapRegisters(0x185, 0x18A, 0x18F, 0x4080, 0x4084)


class Map(NamedTuple):
    """A feature map. Unless told otherwise, it is one dense tile of bytes in the scratch."""

    base: int | tuple[int, int, int, int]
    """One address, or that of each tile."""
    shape: tuple[int, int, int] = (1, 1, 16)
    """Height, width and depth. For a transposed output, they are those before the transpose."""
    region: int = SCRATCH
    element: int = 1
    bricks: bool = False
    strides: tuple[int, int, int] | None = None
    """Y, X and C."""
    tiles: tuple[int, int, int] | None = None
    """WIDTH0, HEIGHT0 and HEIGHT1."""
    storage: int = 0
    """CHAINED or ABSENT, on a U85."""
    order: str = "HWC"
    """How a U85 transposes its output."""
    reverse: str = ""
    """The axis that a U85 reverses in its output: H, W or C."""

    @property
    def stored_shape(self):
        return tuple(self.shape["HWC".index(axis)] for axis in self.order)

    @property
    def dense_strides(self):
        _, width, depth = self.stored_shape
        if not self.bricks:
            return width * depth * self.element, depth * self.element, self.element
        brick = 16 * self.element
        return width * brick * -(-depth // 16), brick, width * brick


class Index(NamedTuple):
    """The list of rows by which a U85's DMA gathers or scatters."""

    side: str
    """Either "source" or "target"."""
    address: int | tuple[int, int]
    highest: int
    skip: int = 0


def command(code, value=0):
    """Write a register, or start an operation with the registers as they are."""
    if code < 0x4000:
        return [code | (value & 0xFFFF) << 16]
    return [code | (value >> 32 & 0xFF) << 16, value & 0xFFFFFFFF]


def commands(values):
    """A command for each code in a mapping."""
    return [word for code, value in values.items() for word in command(code, value)]


def stop():
    return command(STOP, 0xFFFF)


def dma_wait(unfinished=0):
    return command(DMA_WAIT, unfinished)


def kernel_wait(unfinished=0):
    return command(KERNEL_WAIT, unfinished)


def table(slot=0, function=None):
    """The activation that looks up a table. Only a U85 names a function."""
    return 16 + slot if function is None else function | slot << 5


def internal_bytes(accelerator):
    """The internal memory of one core. The tables are its last 2,048 bytes."""
    if "u85" in accelerator:
        return 2048
    cores = 2 if accelerator == "ethos-u65-512" else 1
    return ACCELERATORS[accelerator] * 1024 // cores


def tables_at(accelerator, offset=0):
    """The place to which a DMA copies a table."""
    return INTERNAL, internal_bytes(accelerator) - 2048 + offset


def conv(ifm, ofm, weights=(), **options):
    """On a U85, an ``ifm2`` takes the place of the weights, unless it is accumulated."""
    is_product = "ifm2" in options and not options.get("accumulate")
    return kernel(CONV, int(is_product), ifm, ofm, weights=weights, **options)


def depthwise(ifm, ofm, weights=(), **options):
    return kernel(DEPTHWISE, 0, ifm, ofm, weights=weights, **options)


def pool(ifm, ofm, mode=MAX, **options):
    return kernel(POOL, mode, ifm, ofm, **options)


def elementwise(ifm, ofm, ifm2=None, mode=None, **options):
    """ADD with two inputs and ABS with one, unless a mode is given."""
    if mode is None:
        mode = ABS if ifm2 is None else ADD
    return kernel(ELEMENTWISE, mode, ifm, ofm, ifm2=ifm2, **options)


def resize(ifm, ofm, **options):
    return kernel(RESIZE, 0, ifm, ofm, **{"size": ifm.shape[:2], **options})


def kernel(
    code, mode, ifm, ofm, *, ifm2=None, size=(1, 1), stride=(1, 1), dilation=(1, 1),
    padding=(0, 0, 0, 0), upscale=0, broadcast=0, ifm_broadcast=0, weights=(), scales=(),
    weight_region=CONSTANTS, scale_region=CONSTANTS, activation=0, accumulate=False,
    registers=None,
):  # fmt: skip
    """Any operation but a DMA.

    ``size``, ``stride`` and ``dilation`` are (y, x), and ``size`` counts the taps. ``padding`` is
    (top, left, bottom, right). ``weights`` and ``scales`` list (base, length) for each stream.
    ``registers`` maps codes to values that replace those worked out here.
    """
    values = _map_registers(IFM, ifm) | _map_registers(OFM, ofm)
    if ifm2:
        values |= _map_registers(IFM2, ifm2)
    values[OFM.precision] |= (not scales) << 8
    values |= zip((OFM_HEIGHT, OFM_WIDTH, OFM_DEPTH), _less_one(ofm.shape), strict=True)
    values |= zip((PAD_TOP, PAD_LEFT, PAD_BOTTOM, PAD_RIGHT), padding, strict=True)
    values |= {
        IFM_DEPTH: ifm.shape[2] - 1,
        IFM_UPSCALE: upscale,
        IFM_BROADCAST: ifm_broadcast,
        IFM2_BROADCAST: broadcast,
        KERNEL_HEIGHT: (size[0] - 1) * dilation[0],
        KERNEL_WIDTH: (size[1] - 1) * dilation[1],
        KERNEL_STRIDE: _stride_register(stride, dilation),
        ACCUMULATOR: 2 << 4 if accumulate else 0,
        ACTIVATION: activation,
        WEIGHT_REGION: weight_region,
        SCALE_REGION: scale_region,
    }
    values |= {base + 1: 0 for base in WEIGHT_BASES + SCALE_BASES}
    for bases, streams in ((WEIGHT_BASES, weights), (SCALE_BASES, scales)):
        for base, stream in zip(bases, streams, strict=False):
            values |= enumerate(stream, base)
    return commands(values | (registers or {})) + command(code, mode)


def dma(
    source, target, length, *, rows=1, planes=1, source_strides=(0, 0), target_strides=(0, 0),
    index=None, registers=None,
):  # fmt: skip
    """Copy between two places, each an address in the scratch or (region, address).

    Rows, planes and an `Index` need a U85. Strides are those of a row and of a plane.
    """
    (source_region, source), (target_region, target) = _place(source), _place(target)
    dimensions = 2 if planes > 1 else int(rows > 1)
    values = {
        DMA_SOURCE_REGION: source_region | dimensions << 9,
        DMA_TARGET_REGION: target_region,
        DMA_SOURCE: source,
        DMA_TARGET: target,
        DMA_LENGTH: length,
    }
    if dimensions or index:
        values |= {DMA_ROWS: rows, DMA_PLANES: planes}
        values |= enumerate(source_strides, DMA_SOURCE_STRIDES)
        values |= enumerate(target_strides, DMA_TARGET_STRIDES)
    if index:
        values[{"source": DMA_SOURCE_REGION, "target": DMA_TARGET_REGION}[index.side]] |= 1 << 11
        values[DMA_INDEX_REGION], values[DMA_INDEX] = _place(index.address)
        values |= {DMA_HIGHEST_INDEX: index.highest, DMA_INDEX_SKIP: index.skip}
    return commands(values | (registers or {})) + command(DMA_START)


def configuration(accelerator):
    _, product, macs = accelerator.split("-")
    number = ("u55", "u65", "u85").index(product)
    return number << 28 | ACCELERATORS[accelerator] << 8 | int(macs).bit_length() - 1


def payload(stream, accelerator="ethos-u55-128", *, cop=1, separate_io=False, end=True):
    """The first input of an `ethos-u` operator.

    ``stream`` holds words, in lists of any depth, and gets a STOP unless ``end`` is false.
    ``accelerator`` is a name or a configuration word. Separate I/O implies COP2.
    """
    body = words([stream, stop() if end else []])
    word = configuration(accelerator) if isinstance(accelerator, str) else accelerator
    version = 0x10060000
    if cop == 2 or separate_io:
        size = 4 * len(body)
        header = [_tag("COP2"), 1, 48 + size, 0, 1, 40 + size, 36, _tag("VEUM"), 1, 20]
        header += [word, version, 2 if separate_io else 1, 0, 0, 0xFFFFFFFF]
    else:
        length = (len(body) & 0xFFFF) << 16 | len(body) >> 16 << 8
        header = [_tag("COP1"), 1 | 0x10 << 16, word, version, 5, 5, 5, 2 | length]
    return struct.pack(f"<{len(header) + len(body)}I", *header, *body)


def words(stream):
    """Flatten lists of any depth."""
    flat = []
    for part in stream:
        flat += [part] if isinstance(part, int) else words(part)
    return flat


def _map_registers(codes, feature_map):
    height, width, _ = feature_map.stored_shape
    y, x, c = feature_map.strides or feature_map.dense_strides
    bases = feature_map.base
    precision = feature_map.bricks << 6 | feature_map.storage << 14
    precision |= feature_map.element.bit_length() - 1 << (1 if codes is OFM else 2)
    if codes is OFM:
        precision |= ("", "H", "W", "C").index(feature_map.reverse) << 9
        precision |= ORDERS[feature_map.order] << 11
    values = {codes.precision: precision, codes.region: feature_map.region}
    values |= enumerate(_less_one(feature_map.tiles or (width, height, height)), codes.tile_sizes)
    values |= enumerate((bases, 0, 0, 0) if isinstance(bases, int) else bases, codes.bases)
    values |= enumerate((x, y, c), codes.strides)
    return values


def _stride_register(stride, dilation):
    (y, x), (dilate_y, dilate_x) = _less_one(stride), _less_one(dilation)
    return x & 1 | (y & 1) << 1 | dilate_x << 3 | dilate_y << 4 | x >> 1 << 6 | y >> 1 << 9


def _less_one(sizes):
    return [size - 1 for size in sizes]


def _place(place):
    return (SCRATCH, place) if isinstance(place, int) else place


def _tag(text):
    return int.from_bytes(text.encode(), "little")

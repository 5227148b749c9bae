"""From the commands of a stream to the bytes that each of its operations touches."""

from collections.abc import Iterator, Sequence

from ...._kinds.alloc.npu.boxes import Box, FeatureMap, Point, View
from ...._kinds.alloc.npu.records import (
    DMA,
    INTERNAL_REGION,
    TABLE,
    WEIGHTS,
    Access,
    Operation,
    Stream,
    Wait,
)
from . import payload as codes
from . import registers as at
from .payload import U55, U65, U85, Command, Payload, UndecidableError
from .registers import INPUT, OUTPUT, REGION_BITS, SECOND_INPUT, DmaSide, Operand, Registers
from .taps import Slide, tapped

_MOST_KERNELS, _MOST_DMAS = 2, {U55: 1, U65: 2, U85: 4}
# Goldens hold these names, so none may change.
_KERNELS = {codes.CONV: "conv", codes.DEPTHWISE: "depthwise", codes.RESIZE: "resize"}
_POOLS = ("max", "average", "reduce-sum", "sum", "copy", "min", "argmax-x", "argmax-y")
_ELEMENTWISE = {
    0: "mul", 1: "add", 2: "sub", 3: "min", 4: "max", 5: "leaky-relu", 6: "abs", 7: "clz", 8: "shr",
    9: "shl", 10: "lsr", 11: "div", 16: "eq", 17: "ne", 18: "ge", 19: "gt", 33: "and", 34: "or",
    35: "xor", 36: "not", 42: "and-not",
}  # fmt: skip
_ACTIVATIONS, _ACTIVATIONS_OF_U85 = {3: "tanh", 4: "sigmoid"}, {10: "tanh", 11: "sigmoid"}
_LOOKUP = "a lookup table"
_UNARY = frozenset({"leaky-relu", "abs", "clz", "not"})
_STORED_AXES = {0: (0, 1, 2), 1: (1, 0, 2), 2: (0, 2, 1), 3: (1, 2, 0), 6: (2, 0, 1), 7: (2, 1, 0)}
"""For each of the U85's transpositions, the result's axes in the order in which they are stored."""
_TABLES_BYTES = 2048
_TABLE_BY_ELEMENT, _TABLE_BY_FUNCTION = {1: 256, 4: 1024}, {1: 256, 4: 256, 5: 512, 7: 1024}
"""A table's size by the output's element, or on the U85 by the function, if not `_TABLES_BYTES`."""


def stream_of(payload: Payload, commands: Sequence[Command]) -> Stream:
    accelerator = payload.accelerator
    registers, done = Registers(accelerator), list[Operation | Wait]()
    for offset, code, value, settings in commands:
        registers.update(settings)
        if code in (codes.DMA_WAIT, codes.KERNEL_WAIT):
            done.append(Wait(code == codes.DMA_WAIT, value & 0xF))
        elif code == codes.DMA_START:
            done.append(_dma(registers, offset))
        elif codes.CONV <= code <= codes.RESIZE:
            done.append(_kernel(registers, offset, code, value))
    return Stream(
        accelerator=accelerator.name,
        commands=done,
        most_kernels=_MOST_KERNELS,
        most_dmas=_MOST_DMAS[accelerator.product],
        internal_bytes=accelerator.internal_bytes,
        stops_early=commands[-1].offset + 4 < len(payload.stream),
        branches=any(command.code == codes.BRANCH for command in commands),
        has_separate_io=payload.has_separate_io,
    )


def _kernel(registers: Registers, offset: int, code: int, mode: int) -> Operation:
    height, width, depth = at.OUTPUT_SHAPE(registers)
    shape = (height + 1, width + 1, depth + 1)
    is_matmul = code == codes.CONV and registers.is_u85 and bool(mode & 1)
    reads: list[Access | None]
    if code == codes.ELEMENTWISE:
        name = _ELEMENTWISE.get(mode & 0x3F, f"mode {mode & 0x3F}")
        kind, reads = f"elementwise {name}", _elementwise_reads(registers, shape, name in _UNARY)
    elif code == codes.RESIZE:
        rows, columns = at.WINDOW(registers)
        kind, reads = _KERNELS[code], [_block(registers, INPUT, (rows + 1, columns + 1, shape[2]))]
    else:
        kind, reads = _sliding(registers, shape, code, mode)
    if is_matmul:
        operand = (1, shape[2], registers[at.INPUT_DEPTH] + 1)
        kind, reads = "matmul", [*reads, _block(registers, SECOND_INPUT, operand)]
    takes_sums = registers.is_u85 and registers[at.ACCUMULATOR] >> 4 & 3 == 2
    if takes_sums and not any(each and each.role == SECOND_INPUT.role for each in reads):
        reads.append(_block(registers, SECOND_INPUT, shape, steps=(1, 1, 1)))
    has_weights = code in (codes.CONV, codes.DEPTHWISE) and not is_matmul
    reads += _streams(registers, has_weights=has_weights)
    reads.append(table := _table(registers))
    product, macs, internal_bytes = registers.accelerator
    spoiled = None
    if product == U55 and macs <= 64 and not table:  # these have no room to spare for tables
        spoiled = _run("work area", INTERNAL_REGION, internal_bytes - _TABLES_BYTES, _TABLES_BYTES)
    is_chained = registers.storage(OUTPUT) == at.CHAINED
    output = _output(registers, shape)
    named = _ACTIVATIONS_OF_U85 if registers.is_u85 else _ACTIVATIONS
    activation = named.get(registers[at.ACTIVATION] & 0x1F, _LOOKUP if table else "")
    accesses = tuple(filter(None, reads))
    return Operation(offset, kind, shape, accesses, output, spoiled, is_chained, activation)


def _elementwise_reads(registers: Registers, shape: Point, is_unary: bool) -> list[Access | None]:
    scalar = 0x8 if registers.is_u85 else 0x80
    broadcasts = {INPUT: registers[at.INPUT_BROADCAST] if registers.is_u85 else 0}
    if not is_unary:
        broadcasts[SECOND_INPUT] = registers[at.SECOND_BROADCAST]
    reads = []
    for operand, broadcast in broadcasts.items():
        if not broadcast & scalar:
            steps = (~broadcast & 1, ~broadcast >> 1 & 1, ~broadcast >> 2 & 1)
            height, width, depth = (n if step else 1 for n, step in zip(shape, steps, strict=True))
            reads.append(_block(registers, operand, (height, width, depth), steps))
    return reads


def _sliding(
    registers: Registers, shape: Point, code: int, mode: int
) -> tuple[str, list[Access | None]]:
    """Give the kind and the feature maps of a conv, a depthwise or a pool."""
    height, width, depth = shape
    tall, wide = (each + 1 for each in at.WINDOW(registers))
    strides, upscale = registers[at.STRIDES], registers[at.UPSCALE] & 3
    row_gap, column_gap = 1 + (strides >> 4 & 1), 1 + (strides >> 3 & 1)
    pool = _POOLS[mode & 7] if code == codes.POOL else ""
    taps = f"{-(-tall // row_gap)}x{-(-wide // column_gap)}"
    dilated = "dilated " if taps != f"{tall}x{wide}" else ""
    kind = f"{pool} pool {taps}" if pool else f"{dilated}{_KERNELS[code]} {taps}"
    if pool == "copy" and registers.is_u85:
        return kind, []
    top, left, right, bottom = padding = at.PADDING(registers)
    across = 1 + (strides & 1) + 2 * (strides >> 6 & 7)
    down = 1 + (strides >> 1 & 1) + 2 * (strides >> 9 & 7)
    rows = tapped(Slide(height, tall, down, row_gap, top, bottom, upscale))
    columns = tapped(Slide(width, wide, across, column_gap, left, right, upscale))
    mixes_channels = code == codes.CONV or pool == "reduce-sum"
    channels = registers[at.INPUT_DEPTH] + 1 if mixes_channels else depth
    steps = None
    if tall == wide == 1 and not (upscale or any(padding) or (mixes_channels and channels > 1)):
        steps = (down, across, int(not mixes_channels))
    return kind, [_elements(registers, INPUT, rows, columns, channels, steps)]


def _output(registers: Registers, shape: Point) -> Access | None:
    precision = registers[OUTPUT.precision] if registers.is_u85 else 0
    if (axes := _STORED_AXES.get(precision >> 11 & 7)) is None:
        raise UndecidableError("a kernel's output has an unknown transposition")
    stored = (shape[axes[0]], shape[axes[1]], shape[axes[2]])
    reversed_axis = (precision >> 9 & 3) - 1
    is_reversed = reversed_axis >= 0 and shape[reversed_axis] > 1
    return _block(registers, OUTPUT, stored, None if is_reversed else (1, 1, 1), axes)


def _block(
    registers: Registers,
    operand: Operand,
    shape: Point,
    steps: Point | None = None,
    axes: Point = (0, 1, 2),
) -> Access | None:
    height, width, depth = shape
    return _elements(registers, operand, [range(height)], [range(width)], depth, steps, axes)


def _elements(
    registers: Registers,
    operand: Operand,
    rows: Sequence[range],
    columns: Sequence[range],
    depth: int,
    steps: Point | None,
    axes: Point = (0, 1, 2),
) -> Access | None:
    """Make an access to a feature map. ``steps`` and ``axes`` are those of its view, if any."""
    if not (rows and columns and (layout := registers.feature_map(operand))):
        return None
    boxes = [
        box for down in rows for across in columns for box in layout.boxes(down, across, depth)
    ]
    size = sum(map(len, rows)) * sum(map(len, columns)) * depth * layout.element_bytes
    view = View(layout, steps, axes) if steps else None
    return _access(operand.role, registers[operand.region] & REGION_BITS, boxes, size, view)


def _streams(registers: Registers, *, has_weights: bool) -> Iterator[Access | None]:
    """Yield the encoded weights and scales that a kernel reads."""
    weights, scales, has_scales = [at.WEIGHTS], [at.SCALES], has_weights
    if registers.is_u85:
        weights += at.MORE_STREAMS
        has_scales = not registers[OUTPUT.precision] & 0x100
    elif registers.accelerator.product == U65:  # its second core has a stream of each
        weights.append(at.MORE_STREAMS[0])
        scales.append(at.MORE_STREAMS[1])
    for role, region, bases in (
        (WEIGHTS, at.WEIGHT_REGION, weights if has_weights else ()),
        ("scales", at.SCALE_REGION, scales if has_scales else ()),
    ):
        for base in bases:
            yield _run(role, registers[region] & REGION_BITS, registers[base], registers[base + 1])


def _table(registers: Registers) -> Access | None:
    activation = registers[at.ACTIVATION]
    function = activation & 0x1F
    if registers.is_u85:
        size = _TABLE_BY_FUNCTION.get(function, _TABLES_BYTES) if function else 0
        start = size * (activation >> 5 & 7)
    else:
        element = registers.element_bytes(OUTPUT)
        size = _TABLE_BY_ELEMENT.get(element, _TABLES_BYTES) if function >= 16 else 0
        start = 256 * (function - 16)
    first = registers.accelerator.internal_bytes - _TABLES_BYTES
    return _run(TABLE, INTERNAL_REGION, first + start, size)


def _dma(registers: Registers, offset: int) -> Operation:
    dimensions = registers[at.SOURCE.region] >> 9 & 3
    if dimensions > (2 if registers.is_u85 else 0):
        raise UndecidableError("a DMA copies rows in a way that Vela does not use on this NPU")
    rows = registers[at.DMA_ROWS] if dimensions else 1
    planes = registers[at.DMA_PLANES] if dimensions == 2 else 1
    shape = (planes, rows, registers[at.DMA_LENGTH])
    if not all(shape):
        return Operation(offset, DMA, shape, (), None)
    source, destination = (_side(registers, each, shape) for each in (at.SOURCE, at.DESTINATION))
    reads = [source]
    if source.is_indexed or destination.is_indexed:
        stride = 4 * rows + registers.signed(registers[at.INDEX_SKIP])
        box = Box(registers[at.INDEX_BASE], 4 * rows, ((planes, stride),))
        region = registers[at.INDEX_REGION] & REGION_BITS
        reads.insert(0, _access("indices", region, [box], 4 * rows * planes))
    return Operation(offset, DMA, shape, reads, destination)


def _side(registers: Registers, side: DmaSide, shape: Point) -> Access:
    (planes, rows, length), flags = shape, registers[side.region]
    region = INTERNAL_REGION if flags & 0x100 else flags & REGION_BITS
    is_indexed = registers.is_u85 and bool(flags & 0x800)
    base, reached = registers[side.base], registers[at.HIGHEST_INDEX] + 1 if is_indexed else rows
    row, plane = (
        registers.signed(registers[each]) for each in (side.row_stride, side.plane_stride)
    )
    box = Box(base, length, ((planes, plane), (reached, row)))
    view = (
        None if is_indexed else View(FeatureMap([base], rows, planes, planes, plane, row, None, 1))
    )
    access = _access(side.role, region, [box], planes * rows * length, view)
    return access._replace(is_indexed=is_indexed)


def _run(role: str, region: int, start: int, length: int) -> Access | None:
    if not length:
        return None
    return Access(role, region, [Box(start, length)], start, start + length, length)


def _access(
    role: str, region: int, boxes: Sequence[Box], size: int, view: View | None = None
) -> Access:
    starts, ends = zip(*(box.span for box in boxes), strict=True)
    return Access(role, region, boxes, min(starts), max(ends), size, view)

"""Small .tflite models, with a plan of our own or for Vela to compile."""

import struct
from math import prod
from typing import NamedTuple

import flatbuffers

from . import ethos_u

TYPES = {
    "float32": 0, "int32": 2, "uint8": 3, "string": 5, "bool": 6, "int8": 9, "variant": 14,
    "int4": 17, "int2": 19, "uint4": 20, "float8": 21, "unknown": 99, "int16": 7, "int64": 4,
}  # fmt: skip
# Each operator's code, and that of its type of options.
_CODES = {
    "ADD": (0, 11), "CONV_2D": (3, 1), "MUL": (18, 21), "RESHAPE": (22, 0), "SOFTMAX": (25, 9),
    "LESS": (58, 41), "IF": (118, 92), "WHILE": (119, 93), "CALL_ONCE": (129, 103),
    "CONCATENATION": (2, 10), "TANH": (28, 0), "TRANSPOSE": (39, 0), "SUB": (41, 28),
    "SPLIT": (49, 35), "SHAPE": (77, 0), "SVDF": (27, 6), "UNIDIRECTIONAL_SEQUENCE_LSTM": (44, 71),
    "AVERAGE_POOL_2D": (1, 5), "DEPTHWISE_CONV_2D": (4, 2), "FULLY_CONNECTED": (9, 8),
    "LOGISTIC": (14, 0), "MAX_POOL_2D": (17, 5), "RESIZE_BILINEAR": (23, 15), "PAD": (34, 22),
    "GATHER": (36, 23), "MEAN": (40, 27), "STRIDED_SLICE": (45, 32), "MAXIMUM": (55, 39),
    "ARG_MAX": (56, 40), "MINIMUM": (57, 39), "TRANSPOSE_CONV": (67, 49), "LEAKY_RELU": (98, 75),
    "RESIZE_NEAREST_NEIGHBOR": (97, 74), "MIRROR_PAD": (100, 77), "ABS": (101, 78),
    "HARD_SWISH": (117, 91), "BATCH_MATMUL": (126, 101),
}  # fmt: skip
_CUSTOM = 32
_OPTIONS = {"CONV_2D": {1: 1, 2: 1}, "SPLIT": {0: 2}, "SVDF": {0: 1}}
"""By their fields' numbers: strides of 1, two parts, and a rank of 1."""


class Tensor(NamedTuple):
    name: str
    offset: int = -1
    shape: tuple[int, ...] = (64,)
    type: str = "int8"
    data: bytes = b""
    is_variable: bool = False
    quantization: tuple[float, int] | None = None
    """The scale and the zero point. Without them, an int8 tensor has a scale of 0.25."""


class Operator(NamedTuple):
    name: str
    inputs: list[int]
    outputs: list[int]
    subgraphs: tuple[int, ...] = ()
    intermediates: tuple[int, ...] = ()
    options: tuple[int | float, ...] = ()
    """The fields of its table of options, in the schema's order, or a custom operator's bytes."""


class Subgraph(NamedTuple):
    tensors: list[Tensor]
    operators: list[Operator]
    inputs: list[int]
    outputs: list[int]
    name: str = "main"


def model(*subgraphs, plan=True, description=""):
    """``plan`` may also be the plan's own words."""
    tensors = [tensor for subgraph in subgraphs for tensor in subgraph.tensors]
    if plan is True:
        plan = [0, len(subgraphs), len(tensors), *(tensor.offset for tensor in tensors)]
    contents = [b"", *dict.fromkeys(tensor.data for tensor in tensors if tensor.data)]
    names = sorted({operator.name for subgraph in subgraphs for operator in subgraph.operators})
    out = _Writer()
    planned = [struct.pack(f"<{len(plan)}i", *plan)] if plan else []
    buffers = [out.table({0: out.bytes(each)} if each else {}) for each in contents + planned]
    entry = {0: out.text("OfflineMemoryAllocation")} if plan else {0: out.text("author")}
    root = {
        1: out.tables([_code(out, name) for name in names]),
        2: out.tables([_subgraph(out, each, names, contents) for each in subgraphs]),
        4: out.tables(buffers),
        6: out.tables([out.table(entry, integers={1: len(buffers) - 1})]),
    }
    if description:
        root[3] = out.text(description)
    out.builder.Finish(out.table(root, integers={0: 3}), file_identifier=b"TFL3")
    return bytes(out.builder.Output())


def c_array(content, name="model", spelling="0x{:02x}", per_line=12):
    """As `xxd -i` writes it."""
    items = [spelling.format(byte) for byte in content]
    rows = (", ".join(items[at : at + per_line]) for at in range(0, len(items), per_line))
    body = ",\n  ".join(rows)
    length = f"unsigned int {name}_len = {len(items)};"
    return f"unsigned char {name}[] = {{\n  {body}\n}};\n{length}\n"


def _code(out, name):
    code, _ = _CODES.get(name, (_CUSTOM, 0))
    custom = {1: out.text(name)} if code == _CUSTOM else {}
    return out.table(custom, integers={2: 1, 3: code}, octets={0: min(code, 127)})


def _subgraph(out, subgraph, names, contents):
    lists = [
        out.tables([_tensor(out, each, contents.index(each.data)) for each in subgraph.tensors]),
        out.numbers("i", subgraph.inputs),
        out.numbers("i", subgraph.outputs),
        out.tables([_operator(out, each, names.index(each.name)) for each in subgraph.operators]),
        out.text(subgraph.name),
    ]
    return out.table(dict(enumerate(lists)))


def _tensor(out, tensor, buffer):
    fields = {0: out.numbers("i", tensor.shape), 3: out.text(tensor.name)}
    if tensor.quantization or tensor.type == "int8" or tensor.name == "bias":
        scale, zero = tensor.quantization or (0.25 if tensor.type == "int8" else 0.25**2, 0)
        fields[4] = out.table({2: out.numbers("f", [scale]), 3: out.numbers("q", [zero])})
    octets = {1: TYPES[tensor.type], 5: tensor.is_variable}
    return out.table(fields, integers={2: buffer}, octets=octets)


def _operator(out, operator, code):
    fields = {1: out.numbers("i", operator.inputs), 2: out.numbers("i", operator.outputs)}
    _, options = _CODES.get(operator.name, (_CUSTOM, 0))
    if options:
        values = _OPTIONS.get(operator.name, dict(enumerate(operator.subgraphs)))
        values = dict(enumerate(map(_word, operator.options))) or values
        fields[4] = out.table({}, integers=values)
    elif operator.options:
        fields[5] = out.bytes(bytes(operator.options))
    if operator.intermediates:
        fields[8] = out.numbers("i", operator.intermediates)
    return out.table(fields, integers={0: code}, octets={3: options})


def _word(value):
    """Spell any option as an int32. A narrower field is read from its first bytes."""
    return struct.unpack("<i", struct.pack("<f", value))[0] if isinstance(value, float) else value


class _Writer:
    def __init__(self):
        self.builder = flatbuffers.Builder()

    def text(self, text):
        return self.builder.CreateString(text)

    def bytes(self, data):
        return self.builder.CreateByteVector(data)

    def numbers(self, code, numbers):
        builder = self.builder
        prepend = {
            "i": builder.PrependInt32,
            "q": builder.PrependInt64,
            "f": builder.PrependFloat32,
        }
        return self._list(numbers, struct.calcsize(code), prepend[code])

    def tables(self, tables):
        return self._list(tables, 4, self.builder.PrependUOffsetTRelative)

    def table(self, parts, integers=None, octets=None):
        self.builder.StartObject(9)
        for fields, prepend in (
            (parts, self.builder.PrependUOffsetTRelativeSlot),
            (integers or {}, self.builder.PrependInt32Slot),
            (octets or {}, self.builder.PrependInt8Slot),
        ):
            for field, value in fields.items():
                prepend(field, value, 0)
        return self.builder.EndObject()

    def _list(self, items, width, prepend):
        self.builder.StartVector(width, len(items), width)
        for item in reversed(items):
            prepend(item)
        return self.builder.EndVector()


def compiled(scratch=4096, on_the_cpu=("SOFTMAX",), *, waits=True):
    """As Vela leaves a model: one run of the NPU, and then what it cannot do.

    The NPU fetches weights and convolves, and without ``waits`` it does both at once.
    """
    image, features = ethos_u.Map(1024, (16, 16, 4)), ethos_u.Map(0, (4, 4, 4))
    window = {"size": (4, 4), "stride": (4, 4), "weight_region": ethos_u.SCRATCH}
    stream = [
        ethos_u.dma((ethos_u.CONSTANTS, 0), 2048, 256),
        ethos_u.dma_wait() if waits else [],
        ethos_u.conv(image, features, [(2048, 256)], **window),
    ]
    payload = ethos_u.payload(stream)
    tensors = [
        Tensor("commands", shape=(len(payload),), type="uint8", data=payload),
        Tensor("scratch", 0, (scratch,), "uint8"),
        Tensor("image", 1024, (1, 16, 16, 4)),
        Tensor("features", 0),
    ]
    operators = [Operator("ethos-u", [0, 0, 1, 1, 2], [3])]
    for number, name in enumerate(on_the_cpu, 1):
        tensors.append(Tensor(f"scores_{number}", 64 * number))
        operators.append(Operator(name, [len(tensors) - 2], [len(tensors) - 1]))
    return model(Subgraph(tensors, operators, [2], [len(tensors) - 1]))


def branching(skip=0, type="float32"):
    """An IF whose branches work from offset 0 up, and a skip connection at ``skip``."""
    shape = (1, 8, 8, 16)

    def tensor(name, offset):
        return Tensor(name, offset, shape, type)

    def branch(name, operator):
        tensors = [tensor(f"{name}_in", 0), tensor(f"{name}_out", 4096)]
        return Subgraph(tensors, [Operator(operator, [0, 0], [1])], [0], [1], name)

    tensors = [tensor("x", 16384), tensor("skip", skip), tensor("chosen", 16384)]
    tensors += [tensor("y", 20480), Tensor("flag", 24576, (1,), "bool")]
    operators = [
        Operator("MUL", [0, 0], [1]),
        Operator("IF", [4, 0], [2], (1, 2)),
        Operator("ADD", [2, 1], [3]),
    ]
    return [Subgraph(tensors, operators, [0, 4], [3]), branch("then", "MUL"), branch("else", "ADD")]


def filters(layers=2):
    """Layers of SVDF in floats, each with a state. The NPU can run none of it."""

    def floats(name, *shape, is_constant=True):
        numbers = [(n * 7 % 11 - 5) / 9 for n in range(prod(shape) * is_constant)]
        return Tensor(name, -1, shape, "float32", struct.pack(f"<{len(numbers)}f", *numbers))

    tensors, operators = [floats("sound", 1, 8, is_constant=False)], []
    for layer in range(layers):
        before = len(tensors) - 1
        tensors += [floats("features", 8, 8), floats("times", 8, 4), floats("offsets", 8)]
        tensors.append(Tensor(f"state_{layer}", -1, (1, 32), "float32", is_variable=True))
        tensors.append(floats(f"filtered_{layer}", 1, 8, is_constant=False))
        operators.append(Operator("SVDF", list(range(before, before + 5)), [before + 5]))
    return Subgraph(tensors, operators, [0], [len(tensors) - 1])


def convolutions(side=32, layers=3):
    """Each layer's input is added to its output. The NPU can run all of it."""
    shape, filters = (1, side, side, 16), (16, 3, 3, 16)
    tensors = [
        Tensor("filters", shape=filters, data=bytes(n % 7 for n in range(prod(filters)))),
        Tensor("bias", shape=(16,), type="int32", data=bytes(64)),
        Tensor("image", shape=shape),
    ]
    operators = []
    for layer in range(layers):
        before = len(tensors) - 1
        tensors += [Tensor(f"conv_{layer}", shape=shape), Tensor(f"sum_{layer}", shape=shape)]
        operators.append(Operator("CONV_2D", [before, 0, 1], [before + 1]))
        operators.append(Operator("ADD", [before, before + 1], [before + 2]))
    return Subgraph(tensors, operators, [2], [len(tensors) - 1])

"""Quantised networks for Vela to compile, built layer by layer."""

import random
import struct
from math import prod
from statistics import NormalDist

from .tflite import TYPES, Operator, Subgraph, Tensor, model

SAME, VALID = 0, 1
_BELL = bytes(round(NormalDist(0, 24).inv_cdf((n + 0.5) / 256)) % 256 for n in range(256))
"""Turns even bytes into int8s that cluster around zero, and so compress as trained weights do."""
_ACTIVATIONS = {"int8": (1 / 16, 3), "int16": (1 / 4096, 0)}
_FIXED_RANGES = {
    "int8": {"LOGISTIC": (1 / 256, -128), "SOFTMAX": (1 / 256, -128), "TANH": (1 / 128, 0)},
    "int16": dict.fromkeys(("LOGISTIC", "SOFTMAX", "TANH"), (1 / 32768, 0)),
}
_WEIGHT_SCALE = 1 / 512


class Graph:
    """One subgraph under construction. A tensor is known by its number, and is NHWC.

    Each layer returns its output. The seed `weights` decides the constants' values and no more.
    """

    def __init__(self, type="int8", weights=0, name="main"):
        self.type, self.name = type, name
        self.tensors, self.operators, self.inputs, self.outputs = [], [], [], []
        self.called = []
        self.values = random.Random(weights)

    def returning(self, *outputs):
        self.outputs = list(outputs)
        return self

    def tflite(self):
        subgraphs = (
            Subgraph(each.tensors, each.operators, each.inputs, each.outputs, each.name)
            for each in (self, *self.called)
        )
        return model(*subgraphs, plan=False)

    def shape(self, x):
        return self.tensors[x].shape

    def tensor(self, role, shape, type=None, data=b"", quantization=None):
        name, type = f"{self.name}/{role.lower()}_{len(self.tensors)}", type or self.type
        quantization = quantization or _ACTIVATIONS.get(type)
        self.tensors.append(Tensor(name, -1, tuple(shape), type, data, False, quantization))
        return len(self.tensors) - 1

    def input(self, *shape, type=None):
        self.inputs.append(self.tensor("input", shape, type))
        return self.inputs[-1]

    def constant(self, *shape):
        width = 2 if self.type == "int16" else 1
        return self.tensor("constant", shape, data=self._random_bytes(prod(shape) * width))

    def integers(self, numbers, shape=None):
        data = struct.pack(f"<{len(numbers)}i", *numbers)
        return self.tensor("integers", [len(numbers)] if shape is None else shape, "int32", data)

    def apply(self, name, inputs, shape=None, options=(), *, like=None, type=None):
        """Add any operator. Its output is quantised as `like` is, or has the usual range."""
        quantization = _FIXED_RANGES[self.type].get(name)
        if like is not None:
            type, quantization = self.tensors[like].type, self.tensors[like].quantization
        y = self.tensor(name, shape or self.shape(inputs[0]), type, quantization=quantization)
        self.operators.append(Operator(name, list(inputs), [y], options=tuple(options)))
        return y

    def on_the_cpu(self, *inputs):
        """Add a custom operator. It has options because the legacy core fails on one without."""
        return self.apply("Custom", inputs, options=[0])

    def nothing(self, x):
        return x

    def copy(self, x):
        """Add a 1x1 maximum, which changes no value but keeps Vela from fusing its neighbours."""
        return self.pool("MAX_POOL_2D", x, (1, 1), (1, 1))

    def unary(self, name, x):
        return self.apply(name, [x], options={"LEAKY_RELU": [0.1], "SOFTMAX": [1.0]}.get(name, ()))

    def binary(self, name, x, other):
        shape = tuple(map(max, self.shape(x), self.shape(other) or self.shape(x)))
        return self.apply(name, [x, other], shape)

    def conv(self, x, depth, kernel=(3, 3), stride=(1, 1), padding=SAME, dilation=(1, 1)):
        inputs = [x, self._weights(depth, *kernel, self.shape(x)[3]), self._bias(x, depth)]
        shape = (1, *self._windows(x, kernel, stride, padding, dilation), depth)
        return self.apply("CONV_2D", inputs, shape, (padding, *stride[::-1], 0, *dilation[::-1]))

    def depthwise(self, x, kernel=(3, 3), stride=(1, 1), padding=SAME, dilation=(1, 1)):
        depth = self.shape(x)[3]
        inputs = [x, self._weights(1, *kernel, depth), self._bias(x, depth)]
        shape = (1, *self._windows(x, kernel, stride, padding, dilation), depth)
        options = (padding, *stride[::-1], 1, 0, *dilation[::-1])
        return self.apply("DEPTHWISE_CONV_2D", inputs, shape, options)

    def pool(self, name, x, kernel=(2, 2), stride=(2, 2), padding=SAME):
        shape = (1, *self._windows(x, kernel, stride, padding), self.shape(x)[3])
        return self.apply(name, [x], shape, (padding, *stride[::-1], *kernel[::-1]), like=x)

    def transpose_conv(self, x, depth, kernel=3, stride=2, padding=SAME):
        _, height, width, channels = self.shape(x)
        rim = max(kernel - stride, 0) if padding == VALID else 0
        shape = (1, height * stride + rim, width * stride + rim, depth)
        weights = self._weights(depth, kernel, kernel, channels)
        inputs = [self.integers(shape), weights, x, self._bias(x, depth)]
        return self.apply("TRANSPOSE_CONV", inputs, shape, (padding, stride, stride))

    def fully_connected(self, x, depth):
        """Weigh the last axis, with all the others as the batch."""
        *batch, channels = self.shape(x)
        inputs = [x, self._weights(depth, channels), self._bias(x, depth)]
        return self.apply("FULLY_CONNECTED", inputs, (prod(batch), depth))

    def matmul(self, x, other):
        """Multiply `x` by the transpose of `other`."""
        shape = (*self.shape(x)[:-1], self.shape(other)[-2])
        return self.apply("BATCH_MATMUL", [x, other], shape, (0, 1))

    def mean(self, x, axes=(1, 2)):
        shape = [1 if axis in axes else size for axis, size in enumerate(self.shape(x))]
        return self.apply("MEAN", [x, self.integers(axes)], shape, [1])

    def argmax(self, x):
        inputs, shape = [x, self.integers([3], ())], self.shape(x)[:3]
        return self.apply("ARG_MAX", inputs, shape, [TYPES["int32"]], type="int32")

    def pad(self, x, rows=(1, 1), columns=(1, 1), channels=(0, 0), name="PAD"):
        sides = [(0, 0), rows, columns, channels]
        shape = [size + sum(pair) for size, pair in zip(self.shape(x), sides, strict=True)]
        amounts = self.integers([amount for pair in sides for amount in pair], (4, 2))
        return self.apply(name, [x, amounts], shape, like=x)

    def concatenate(self, parts, axis=3):
        shape = self._resized(parts[0], axis, sum(self.shape(part)[axis] for part in parts))
        return self.apply("CONCATENATION", parts, shape, [axis], like=parts[0])

    def split(self, x, axis=3):
        shape = self._resized(x, axis, self.shape(x)[axis] // 2)
        quantization = self.tensors[x].quantization
        halves = [self.tensor("half", shape, quantization=quantization) for _ in range(2)]
        self.operators.append(Operator("SPLIT", [self.integers([axis], ()), x], halves))
        return halves

    def slice(self, x, begin, end, strides=(1, 1, 1, 1)):
        shape = [len(range(*each)) for each in zip(begin, end, strides, strict=True)]
        inputs = [x, *map(self.integers, (begin, end, strides))]
        return self.apply("STRIDED_SLICE", inputs, shape, like=x)

    def gather(self, x, indices, axis):
        shape = self._resized(x, axis, self.shape(indices)[0])
        return self.apply("GATHER", [x, indices], shape, [axis], like=x)

    def reshape(self, x, *shape):
        return self.apply("RESHAPE", [x, self.integers(shape)], shape, like=x)

    def transpose(self, x, order=(0, 2, 1, 3)):
        shape = [self.shape(x)[axis] for axis in order]
        return self.apply("TRANSPOSE", [x, self.integers(order)], shape, like=x)

    def resize(self, x, factor=2, *, is_bilinear=False, aligns_corners=False, is_centred=False):
        _, height, width, depth = self.shape(x)
        size = [(n - 1) * factor + 1 if aligns_corners else n * factor for n in (height, width)]
        name, options = "RESIZE_NEAREST_NEIGHBOR", (aligns_corners, is_centred)
        if is_bilinear:
            name, options = "RESIZE_BILINEAR", (0, 0, *options)
        return self.apply(name, [x, self.integers(size)], (1, *size, depth), options, like=x)

    def branch(self, x, then, otherwise):
        """Add an IF. Each branch is a function of a graph and a tensor, and keeps its shape."""
        flag = self._is_small(self.input(1, type="int32"))
        for name, layers in (("then", then), ("else", otherwise)):
            inner = self._called(name)
            inner.returning(layers(inner, inner.input(*self.shape(x))))
        return self._call("IF", [flag, x], [self.tensor("chosen", self.shape(x))])

    def loop(self, x, layers):
        """Add a WHILE that counts its rounds. Its body is given as a branch is."""
        condition, body = self._called("condition"), self._called("body")
        for inner in (condition, body):
            inner.input(1, type="int32")
            inner.input(*self.shape(x))
        condition.returning(condition._is_small(condition.inputs[0]))
        count = body.apply("ADD", [body.inputs[0], body.integers([1])], type="int32")
        body.returning(count, layers(body, body.inputs[1]))
        outputs = [self.tensor("rounds", [1], "int32"), self.tensor("looped", self.shape(x))]
        return self._call("WHILE", [self.input(1, type="int32"), x], outputs)

    def _called(self, name):
        weights = self.values.getrandbits(32)
        self.called.append(Graph(self.type, weights, f"{name}_{len(self.called)}"))
        return self.called[-1]

    def _call(self, name, inputs, outputs):
        last_two = (len(self.called) - 1, len(self.called))
        self.operators.append(Operator(name, inputs, outputs, last_two))
        return outputs[-1]

    def _is_small(self, count):
        return self.apply("LESS", [count, self.integers([3])], type="bool")

    def _random_bytes(self, count):
        return self.values.randbytes(count).translate(_BELL)

    def _weights(self, *shape):
        data = self._random_bytes(prod(shape))
        return self.tensor("weights", shape, "int8", data, (_WEIGHT_SCALE, 0))

    def _bias(self, x, depth):
        type, code = ("int64", "q") if self.type == "int16" else ("int32", "i")
        data = struct.pack(f"<{depth}{code}", *self.values.choices(range(-999, 999), k=depth))
        scale, _ = self.tensors[x].quantization
        return self.tensor("bias", [depth], type, data, (scale * _WEIGHT_SCALE, 0))

    def _windows(self, x, kernel, stride, padding, dilation=(1, 1)):
        axes = zip(self.shape(x)[1:3], kernel, stride, dilation, strict=True)
        return [
            (size - 1 - ((taps - 1) * gap if padding == VALID else 0)) // step + 1
            for size, taps, step, gap in axes
        ]

    def _resized(self, x, axis, size):
        return (*self.shape(x)[:axis], size, *self.shape(x)[axis + 1 :])


def detector(side=640, images=1, weights=0):
    """A network in the shape of YOLOv8n, with 3 MB of weights.

    Vela makes 2,300 operations of it for a U55-128 with `--arena-cache-size 100000`, and a
    seventh of that without. It is laid out once for each image, so `images` multiplies them.
    """
    graph = Graph()

    def unit(x, depth, kernel=3, stride=1):
        y = graph.conv(x, depth, (kernel, kernel), (stride, stride))
        return graph.unary("HARD_SWISH", y)

    def block(x, depth, rounds=1, *, is_residual=False):
        parts = [*graph.split(unit(x, depth, 1))]
        for _ in range(rounds):
            y = unit(unit(parts[-1], depth // 2), depth // 2)
            parts.append(graph.binary("ADD", parts[-1], y) if is_residual else y)
        return unit(graph.concatenate(parts), depth, 1)

    def head(x):
        parts = [graph.conv(unit(unit(x, depth), depth), depth, (1, 1)) for depth in (64, 80)]
        return graph.reshape(graph.concatenate(parts), 1, prod(graph.shape(x)[1:3]), 144)

    def detect(image):
        levels = [unit(image, 16, stride=2)]
        for depth, rounds in ((32, 1), (64, 2), (128, 2), (256, 1)):
            levels.append(block(unit(levels[-1], depth, stride=2), depth, rounds, is_residual=True))
        pooled = [unit(levels[4], 128, 1)]
        for _ in range(3):
            pooled.append(graph.pool("MAX_POOL_2D", pooled[-1], (5, 5), (1, 1)))
        coarse = unit(graph.concatenate(pooled), 256, 1)
        middle = block(graph.concatenate([graph.resize(coarse), levels[3]]), 128)
        fine = block(graph.concatenate([graph.resize(middle), levels[2]]), 64)
        middle = block(graph.concatenate([unit(fine, 64, stride=2), middle]), 128)
        coarse = block(graph.concatenate([unit(middle, 128, stride=2), coarse]), 256)
        return graph.concatenate([head(level) for level in (fine, middle, coarse)], axis=1)

    outputs = []
    for _ in range(images):
        graph.values.seed(weights)
        outputs.append(detect(graph.input(1, side, side, 3)))
    return graph.returning(*outputs)


# The graphs below show the miscompiles of Vela 5.2.0. tests/live/test_ethos_u.py gives the options
# that bring each about, and those that avoid it.


def mirror_pad_then_reshape(between=Graph.nothing):
    """Regor copies the side columns from the result before it exists."""
    graph = Graph()
    padded = graph.pad(graph.input(1, 5, 7, 8), name="MIRROR_PAD")
    return graph.returning(graph.reshape(between(graph, padded), 1, 7 * 9 * 8))


def transpose_conv_then_pad(between=Graph.nothing):
    """Regor, for a U85, writes the data at the corner of the padded tensor."""
    graph = Graph()
    x = graph.transpose_conv(graph.input(1, 4, 5, 8), 8)
    return graph.returning(graph.pad(between(graph, x)))


def chain_then_pad(between=Graph.nothing):
    """Regor, for a U85, chains the first two layers and writes their result at the corner too."""
    graph = Graph()
    x = graph.unary("ABS", graph.conv(graph.input(1, 5, 7, 8), 8))
    return graph.returning(graph.pad(between(graph, x)))


def chain_then_concatenation():
    """Regor, for a U85, writes a chain's result over the first part, wherever it belongs."""
    graph = Graph()
    x = graph.input(1, 5, 7, 8)
    return graph.returning(graph.concatenate([x, graph.unary("ABS", graph.conv(x, 8))]))


def kept_across_a_branch():
    """Regor plans the branches over the skip connection, which only the NPU knows of."""
    graph = Graph()
    skip = graph.conv(graph.input(1, 5, 7, 16), 16)
    chosen = graph.branch(graph.depthwise(skip), _widened, _widened)
    return graph.returning(graph.binary("ADD", chosen, skip))


def kept_within_the_branches():
    """This computes what `kept_across_a_branch` does, and is compiled correctly."""

    def with_skip(inner, skip):
        return inner.binary("ADD", _widened(inner, inner.depthwise(skip)), skip)

    graph = Graph()
    skip = graph.conv(graph.input(1, 5, 7, 16), 16)
    return graph.returning(graph.branch(skip, with_skip, with_skip))


def _widened(graph, x):
    return graph.conv(graph.conv(x, 32), 16)


def elementwise_on_a_needed_input():
    """The legacy core runs the ABS in place, though the CPU has yet to read its input again."""
    graph = Graph()
    x = graph.on_the_cpu(graph.input(1, 5, 7, 8))
    return graph.returning(graph.on_the_cpu(graph.unary("ABS", x), x))


def valid_transpose_conv():
    """The legacy core sets no padding for a stride of 1, so the read runs on to address 0."""
    graph = Graph()
    x = graph.depthwise(graph.input(1, 5, 7, 8))
    return graph.returning(graph.transpose_conv(x, 4, stride=1, padding=VALID))


def pad_then_aligned_resize():
    """The legacy core folds the PAD into the resize, whose read then runs on to address 0."""
    graph = Graph()
    resized = graph.resize(graph.pad(graph.input(1, 6, 6, 8)), aligns_corners=True)
    return graph.returning(graph.conv(resized, 2))


def square_transpose_then_table():
    """The legacy core fuses the two, and writes bricks with other strides than it reads them."""
    graph = Graph()
    x = graph.unary("LOGISTIC", graph.transpose(graph.input(1, 8, 8, 16)))
    return graph.returning(graph.pool("MAX_POOL_2D", x))


def table_then_reshape():
    """The legacy core reads the input of the LOGISTIC in the shape of the reshape's output."""
    graph = Graph()
    x = graph.unary("LOGISTIC", graph.input(1, 5, 7, 8))
    return graph.returning(graph.reshape(x, 1, 35, 1, 8))


def transpose_then_table():
    """Regor, for a U55-32 or U55-64, loads the table beyond the end of the internal memory."""
    graph = Graph()
    return graph.returning(graph.unary("TANH", graph.transpose(graph.input(1, 5, 7, 8))))


def transpose_table_then_pad():
    """Regor, for a U55 or U65, writes into the padded tensor with the strides of the unpadded."""
    graph = Graph()
    planes = graph.transpose(graph.input(1, 6, 8, 16), (0, 3, 1, 2))
    return graph.returning(graph.pad(graph.unary("TANH", planes), (0, 0), (1, 1), (1, 1)))


def bilinear_resize_then_pad():
    """Regor, for a U55 or U65, writes the resized data at the corner of the padded tensor."""
    graph = Graph()
    resized = graph.resize(graph.input(1, 5, 7, 8), is_bilinear=True, is_centred=True)
    return graph.returning(graph.pad(resized, rows=(1, 0), columns=(0, 0)))


def slice_then_strided_kernel():
    """The legacy core starts in the wrong column of the slice, so the read runs on to address 0."""
    graph = Graph()
    x = graph.slice(graph.on_the_cpu(graph.input(1, 8, 32, 8)), (0, 0, 8, 0), (1, 8, 24, 8))
    return graph.returning(graph.depthwise(x, stride=(3, 3)))


def slice_then_matmul():
    """Regor, for a U55 or U65, multiplies the whole tensor in a buffer made for the slice."""
    graph = Graph()
    x = graph.slice(graph.input(1, 1, 24, 16), (0, 0, 0, 0), (1, 1, 8, 8))
    return graph.returning(graph.matmul(x, graph.input(1, 1, 8, 8)))


def weights_in_uneven_slices():
    """The legacy core, when short of SRAM, makes a buffer too small for one slice of weights."""
    graph = Graph()
    return graph.returning(graph.depthwise(graph.input(1, 1, 10, 130), (1, 7), (2, 2)))

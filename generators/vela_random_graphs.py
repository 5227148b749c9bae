"""Seeded random networks for Vela, varied in whatever decides where their bytes lie."""

import random
from math import prod

from .vela_graphs import SAME, VALID, Graph

_DEPTHS = (1, 3, 4, 8, 12, 16, 17, 24, 32, 40)
_MOST_ELEMENTS = 150_000
"""A feature map beyond this is pooled before anything else is done with it."""


def random_graph(seed, weights=0):
    """The `seed` decides the layers, and `weights` the values of their constants."""
    return _Grower(seed, weights).grow()


class _Grower:
    """Each layer takes a feature map and returns another, or None if the shape does not suit it."""

    def __init__(self, seed, weights):
        self.random = random.Random(seed)
        self.graph = Graph(self.pick("int8", "int8", "int8", "int16"), weights)
        sides = self.pick(range(1, 9), range(4, 20), range(4, 20), range(32, 72))
        shape = (self.pick(*sides), self.pick(*sides), self.pick(*_DEPTHS))
        self.maps = [self.graph.input(1, *shape)]

    def pick(self, *choices):
        return self.random.choice(choices)

    def chance(self, probability):
        return self.random.random() < probability

    def grow(self):
        graph = self.graph
        odds = {
            self.conv: 14, self.depthwise: 6, self.pool: 6, self.fully_connected: 2,
            self.transpose_conv: 3, self.binary: 12, self.unary: 10, self.softmax: 1, self.mean: 2,
            self.pad: 4, self.concatenate: 7, self.split: 2, self.slice: 3, self.reshape: 3,
            self.transpose: 3, self.resize: 3, self.matmul: 2, self.gather: 2, self.on_the_cpu: 7,
            self.control_flow: 1,
        }  # fmt: skip
        layers = self.random.randint(2, 12)
        while len(self.maps) <= layers:
            x = self.maps[-1] if self.chance(0.85) else self.pick(*self.maps)
            (layer,) = self.random.choices(list(odds), list(odds.values()))
            y = graph.pool("MAX_POOL_2D", x) if self.size(x) > _MOST_ELEMENTS else layer(x)
            if y is not None:
                self.maps.append(y)
        return graph.returning(*self.outputs())

    def outputs(self):
        graph = self.graph
        read = {x for operator in graph.operators for x in operator.inputs}
        outputs = [x for x in self.maps[1:] if x not in read or self.chance(0.07)]
        if self.chance(0.15):
            x = self.pick(self.maps[0], *outputs)
            outputs.append(graph.reshape(x, 1, self.size(x)))
        if graph.type == "int8" and self.chance(0.1):
            outputs.append(graph.argmax(self.pick(*self.maps)))
        return outputs

    def size(self, x):
        return prod(self.graph.shape(x))

    def partner(self, x, ignoring=None):
        """Find an earlier map of the same shape, one axis aside, or else make one."""

        def outline(y):
            return [size for axis, size in enumerate(self.graph.shape(y)) if axis != ignoring]

        found = [y for y in self.maps if y != x and outline(y) == outline(x)]
        if found and self.chance(0.8):
            return self.pick(*found)
        return self.pick(self.unary, self.graph.depthwise, self.on_the_cpu, self.graph.nothing)(x)

    def window(self, x, *, may_dilate=True):
        kernel = self.pick((1, 1), (3, 3), (3, 3), (2, 2), (5, 5), (1, 3), (3, 1), (4, 2), (1, 7))
        stride = self.pick(*[(1, 1)] * 6, (2, 2), (2, 2), (1, 2), (2, 1), (3, 3))
        is_dilated = may_dilate and stride == (1, 1) and self.chance(0.25)
        dilation = self.pick((2, 2), (1, 2), (2, 1), (3, 3)) if is_dilated else (1, 1)
        axes = zip(self.graph.shape(x)[1:3], kernel, dilation, strict=True)
        fits = all(size > (taps - 1) * gap for size, taps, gap in axes)
        window = (kernel, stride, VALID if fits and self.chance(0.35) else SAME)
        return (*window, dilation) if may_dilate else window

    def conv(self, x):
        is_wide = self.size(x) < 4000 and self.chance(0.2)
        return self.graph.conv(
            x, self.pick(*(72, 130, 256) if is_wide else _DEPTHS), *self.window(x)
        )

    def depthwise(self, x):
        return self.graph.depthwise(x, *self.window(x))

    def pool(self, x):
        name = self.pick("MAX_POOL_2D", "AVERAGE_POOL_2D")
        return self.graph.pool(name, x, *self.window(x, may_dilate=False))

    def fully_connected(self, x):
        if self.size(x) > 4000:
            return None
        graph, depth = self.graph, self.pick(10, 32, 100)
        batch = self.pick(1, graph.shape(x)[1])
        y = graph.fully_connected(graph.reshape(x, batch, self.size(x) // batch), depth)
        return graph.reshape(y, 1, 1, batch, depth)

    def transpose_conv(self, x):
        window = (self.pick(2, 3, 4), self.pick(1, 2, 2), self.pick(SAME, VALID))
        return self.graph.transpose_conv(x, self.pick(*_DEPTHS), *window)

    def binary(self, x):
        graph = self.graph
        narrowed = [self.pick(1, size) for size in graph.shape(x)]
        other = self.pick(
            *[lambda: self.partner(x)] * 4,
            lambda: graph.constant(),
            lambda: graph.constant(*narrowed),
            lambda: graph.input(*narrowed),
            lambda: graph.mean(x),
        )()
        name = self.pick("ADD", "ADD", "SUB", "MUL", "MUL", "MINIMUM", "MAXIMUM")
        is_swapped = graph.shape(other) and self.chance(0.3)
        return graph.binary(name, *(other, x) if is_swapped else (x, other))

    def unary(self, x):
        only_int8 = ["HARD_SWISH"] if self.graph.type == "int8" else []
        return self.graph.unary(self.pick("ABS", "LEAKY_RELU", "LOGISTIC", "TANH", *only_int8), x)

    def softmax(self, x):
        return self.graph.unary("SOFTMAX", x)

    def mean(self, x):
        return self.graph.mean(x, self.pick((1, 2), (1,), (2,), (3,)))

    def pad(self, x):
        rows, columns, channels = ((self.pick(0, 1, 2), self.pick(0, 1, 2)) for _ in range(3))
        if min(self.graph.shape(x)[1:3]) > 2 and self.chance(0.3):
            return self.graph.pad(x, rows, columns, name="MIRROR_PAD")
        return self.graph.pad(x, rows, columns, channels if self.chance(0.2) else (0, 0))

    def concatenate(self, x):
        axis = self.pick(1, 2, 3, 3)
        parts = [x, *(self.partner(x, ignoring=axis) for _ in range(self.pick(1, 1, 2)))]
        self.random.shuffle(parts)
        return self.graph.concatenate(parts, axis)

    def split(self, x):
        axis = self.pick(1, 2, 3)
        if self.graph.shape(x)[axis] % 2:
            return None
        first, second = self.graph.split(x, axis)
        self.maps.append(first)
        return second

    def slice(self, x):
        shape = self.graph.shape(x)
        begin = [self.pick(0, self.random.randint(0, size // 3)) for size in shape]
        end = [size - self.pick(0, self.random.randint(0, size // 3)) for size in shape]
        strides = (1, self.pick(1, 2), self.pick(1, 2), 1) if self.chance(0.3) else (1, 1, 1, 1)
        return self.graph.slice(x, begin, end, strides)

    def reshape(self, x):
        _, height, width, depth = self.graph.shape(x)
        shapes = [(width, height, depth), (height * width, 1, depth), (height, depth, width)]
        return self.graph.reshape(x, 1, *self.pick(*shapes))

    def transpose(self, x):
        return self.graph.transpose(x, (0, *self.pick((2, 1, 3), (1, 3, 2), (3, 1, 2), (2, 3, 1))))

    def resize(self, x):
        manner = self.pick({}, {"aligns_corners": True}, {"is_centred": True})
        factor = self.pick(2, 2, 4) if self.size(x) < 8000 else 2
        return self.graph.resize(x, factor, is_bilinear=self.chance(0.5), **manner)

    def matmul(self, x):
        return self.graph.matmul(x, self.partner(x)) if self.graph.shape(x)[1] <= 20 else None

    def gather(self, x):
        graph, axis, count = self.graph, self.pick(1, 2, 3), self.pick(1, 3, 6)
        if self.chance(0.5):
            return graph.gather(x, graph.input(count, type="int32"), axis)
        rows = self.random.choices(range(graph.shape(x)[axis]), k=count)
        return graph.gather(x, graph.integers(rows), axis)

    def on_the_cpu(self, x):
        earlier = [self.pick(*self.maps)] if self.chance(0.25) else []
        return self.graph.on_the_cpu(x, *earlier)

    def control_flow(self, x):
        def filtered(graph, y):
            return graph.depthwise(graph.unary("ABS", y))

        def squared(graph, y):
            return graph.binary("MUL", y, y)

        if self.chance(0.5):
            return self.graph.branch(x, filtered, squared)
        return self.graph.loop(x, self.pick(filtered, squared))

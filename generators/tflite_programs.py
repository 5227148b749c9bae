"""Random models that TFLite Micro can run, and random changes to their plans."""

import struct

from .tflite import Operator, Subgraph, Tensor

_SQUARE = (3, 3)
_SLOT = 80
"""No tensor here is larger."""


def program(random, depth):
    """Subgraphs with a plan in which no two tensors meet. Calls nest at most ``depth`` deep.

    The model's inputs are a bool and two 3 x 3 floats.
    """
    subgraphs = []
    main = _Graph(random, subgraphs, {}, depth)
    main.flags.append(main.tensor((1,), "bool"))
    main.finish([*main.flags, *main.take(2)], main.compute(random.randint(3, 6), results=2))
    offsets = iter(range(0, 2**20, _SLOT))
    return [
        each._replace(tensors=[tensor._replace(offset=next(offsets)) for tensor in each.tensors])
        for each in subgraphs
    ]


def moved(random, subgraphs):
    """The same, with one tensor on another, or partly on it, or left to the runtime."""
    movable = [
        (number, position, tensor)
        for number, subgraph in enumerate(subgraphs)
        for position, tensor in enumerate(subgraph.tensors)
        if tensor.is_variable or not tensor.data
    ]
    (number, position, tensor), (*_, other) = random.sample(movable, 2)
    offset = max(0, other.offset + random.choice([0, 0, 0, 0, -16, 16]))
    tensors = list(subgraphs[number].tensors)
    tensors[position] = tensor._replace(
        offset=-1 if other.offset == -1 or random.random() < 0.03 else offset
    )
    changed = list(subgraphs)
    changed[number] = subgraphs[number]._replace(tensors=tensors)
    return changed


class _Graph:
    """A subgraph that is being built. ``made`` has the others by role, so that some run twice."""

    def __init__(self, random, subgraphs, made, depth):
        self.random, self.subgraphs, self.made, self.depth = random, subgraphs, made, depth
        self.number = len(subgraphs)
        subgraphs.append(None)
        self.tensors, self.operators, self.values, self.flags = [], [], [], []

    def finish(self, inputs, outputs):
        if self.random.random() < 0.2:
            self.tensor()  # nothing uses this one
        name = f"graph_{self.number}"
        self.subgraphs[self.number] = Subgraph(self.tensors, self.operators, inputs, outputs, name)

    def tensor(self, shape=_SQUARE, type="float32", **fields):
        name = f"t{self.number}_{len(self.tensors)}"
        self.tensors.append(Tensor(name, shape=shape, type=type, **fields))
        return len(self.tensors) - 1

    def constant(self, *numbers):
        return self.tensor(
            (len(numbers),), "int32", data=struct.pack(f"<{len(numbers)}i", *numbers)
        )

    def take(self, count):
        """Make new values, which later operators may read."""
        self.values += (new := [self.tensor() for _ in range(count)])
        return new

    def pick(self, count):
        return self.random.choices(self.values[-4:], k=count)

    def apply(self, name, inputs, outputs, subgraphs=()):
        self.operators.append(Operator(name, inputs, outputs, subgraphs))
        return outputs

    def compute(self, operators, results):
        steps = [self.arithmetic] * 3 + [self.transpose, self.reshape, self.swap, self.accumulate]
        steps.append(self.filter)
        for _ in range(operators):
            self.random.choice(steps + [self.branch, self.loop] * 2 * bool(self.depth))()
        return self.pick(results - 1) + self.values[-1:]

    def arithmetic(self):
        name, operands = self.random.choice([("ADD", 2), ("SUB", 2), ("MUL", 2), ("TANH", 1)])
        self.apply(name, self.pick(operands), self.take(1))

    def transpose(self):
        self.apply("TRANSPOSE", [*self.pick(1), self.constant(1, 0)], self.take(1))

    def reshape(self):
        shape = self.apply("SHAPE", self.pick(1), [self.tensor((2,), "int32")])
        self.apply("RESHAPE", self.pick(1) + shape, self.take(1))

    def swap(self):
        both = self.apply("CONCATENATION", self.pick(2), [self.tensor((6, 3))])
        self.apply("SPLIT", [self.constant(0), *both], self.take(2)[::-1])

    def accumulate(self):
        state = self.tensor(is_variable=True, data=self.random.choice([b"", bytes(36)]))
        self.apply("ADD", [state, *self.pick(1)], [state])
        self.apply("SUB", [state, *self.pick(1)], self.take(1))

    def filter(self):
        """Its kernel asks the runtime for a work buffer."""
        weights = self.tensor(data=struct.pack("<9f", *(self.random.random() for _ in range(9))))
        times = self.tensor((3, 2), data=struct.pack("<6f", 0.5, -1, 0.25, 1, -0.5, 0.75))
        bias = self.tensor((3,), data=bytes(12))
        state = self.tensor((3, 6), is_variable=True)
        self.apply("SVDF", [*self.pick(1), weights, times, bias, state], self.take(1))

    def branch(self):
        if not self.flags or self.random.random() < 0.5:
            sides = [self.constant(self.random.randint(0, 1)), self.constant(1)]
            self.flags += self.apply("LESS", sides, [self.tensor((1,), "bool")])
        branches = (self.callee(_Graph.as_branch), self.callee(_Graph.as_branch))
        self.apply("IF", [self.random.choice(self.flags), *self.pick(2)], self.take(2), branches)

    def loop(self):
        sides = [self.constant(0), self.constant(self.random.randint(0, 3))]
        inputs = self.apply("ADD", sides, [self.tensor((1,), "int32")]) + self.pick(2)
        callees = (self.callee(_Graph.as_condition), self.callee(_Graph.as_body))
        self.apply("WHILE", inputs, [self.tensor((1,), "int32"), *self.take(2)], callees)

    def callee(self, role):
        known = self.made.setdefault((role, self.depth), [])
        if not known or self.random.random() < 0.5:
            role(graph := _Graph(self.random, self.subgraphs, self.made, self.depth - 1))
            known.append(graph.number)
            return graph.number
        return self.random.choice(known)

    def as_branch(self):
        self.finish(self.take(2), self.compute(self.random.randint(0, 2), results=2))

    def as_condition(self):
        inputs = [self.tensor((1,), "int32"), *self.take(2)]
        self.compute(self.random.randint(0, 1), results=1)
        twice = self.apply("ADD", inputs[:1] * 2, [self.tensor((1,), "int32")])
        goes_on = self.apply("LESS", [*twice, self.constant(6)], [self.tensor((1,), "bool")])
        self.finish(inputs, goes_on)

    def as_body(self):
        inputs = [self.tensor((1,), "int32"), *self.take(2)]
        count = self.apply("ADD", [inputs[0], self.constant(1)], [self.tensor((1,), "int32")])
        self.finish(inputs, count + self.compute(self.random.randint(0, 2), results=2))

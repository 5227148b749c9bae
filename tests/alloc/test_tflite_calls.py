"""What may share bytes around IF and WHILE."""

from itertools import count
from math import prod
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from generators.tflite import Operator, Subgraph, Tensor, model
from generators.tflite_programs import moved, program
from pytest_ipuart._core import limits

from ..support import artifact, configure, errors, findings, of_the_plan, refusal


def graph(inputs, outputs, *operators):
    """Tensors go by their names, and an operator is its name, inputs, outputs and subgraphs."""
    lists = [inputs, outputs, *(names for each in operators for names in each[1:3])]
    names = list(dict.fromkeys(" ".join(lists).split()))

    def numbers(some):
        return [names.index(name) for name in some.split()]

    listed = [Operator(o[0], numbers(o[1]), numbers(o[2]), o[3:]) for o in operators]
    return Subgraph(list(map(Tensor, names)), listed, numbers(inputs), numbers(outputs))


def laid_out(subgraphs, **moves):
    """Each tensor has bytes of its own, unless it is moved onto another, or (another, shift)."""
    offsets = dict(zip((t.name for g in subgraphs for t in g.tensors), count(256, 256)))
    for name, move in moves.items():
        other, shift = (move, 0) if isinstance(move, str) else move
        offsets[name] = offsets[other] + shift
    tensors = ([t._replace(offset=offsets[t.name]) for t in g.tensors] for g in subgraphs)
    return model(*(g._replace(tensors=t) for g, t in zip(subgraphs, tensors, strict=True)))


def overlaps(content):
    """The two names in each."""
    found = of_the_plan(content)
    assert {each.rule for each in found} <= {"alloc.overlap"}
    return sorted(" ".join(sorted(each.message.split()[:3:2])) for each in found)


BRANCH = graph("a b", "c d", ("SUB", "a b", "c"), ("MUL", "c b", "d"))
TWICE = [
    graph(
        "flag x y",
        "end",
        ("IF", "flag x y", "p q", 1, 1),
        ("MUL", "p q", "skip"),
        ("MUL", "p q", "brief"),
        ("MUL", "brief p", "u"),
        ("IF", "flag u q", "r s", 1, 1),
        ("ADD", "r s", "sum"),
        ("SOFTMAX", "sum skip", "end"),
    ),
    BRANCH,
]
LOOP = [
    graph("i x", "end", ("WHILE", "i x", "last_i last_x", 1, 2), ("MUL", "last_x x", "end")),
    graph("test_i test_x", "go", ("ADD", "test_i test_i", "twice"), ("LESS", "twice", "go")),
    graph("old_i old_x", "new_i new_x", ("TANH", "old_i", "new_i"), ("TANH", "old_x", "new_x")),
]


@pytest.mark.parametrize(
    ("moves", "found"),
    [
        ({}, []),
        ({"skip": "d"}, ["d skip"]),  # alive across the second call alone
        ({"brief": "d"}, []),  # alive between the calls
        ({"a": "y"}, ["a y"]),  # the first copy destroys the source of the second
        ({"b": "x"}, []),  # the second copy may take the source of the first
        ({"r": "d"}, ["d r"]),
        ({"s": "c"}, []),
        ({"r": "c", "s": "d"}, []),
        ({"a": "b"}, ["a b"]),
        ({"r": ("c", -16)}, []),
        ({"r": ("c", 16)}, []),
        ({"b": "flag"}, ["b flag"]),  # the second IF needs it
    ],
)
def test_every_call_and_the_order_of_its_copies(moves, found):
    assert overlaps(laid_out(TWICE, **moves)) == found


def test_a_fault_at_a_later_call_names_that_call():
    content = laid_out(TWICE, skip="d")
    (finding,) = findings(content)
    assert ("in steps 9-10" in finding.message, "IF (steps 9-10)" in finding.message) == (
        True,
        True,
    )


@pytest.mark.parametrize(
    ("moves", "found"),
    [
        ({}, []),
        ({"last_x": "twice"}, ["last_x twice"]),
        ({"last_i": "go"}, ["go last_i"]),  # nothing reads it but the next round
        ({"last_x": "new_x"}, []),
        ({"last_x": "old_x", "new_x": "old_x"}, []),
        ({"last_x": "new_i"}, []),
        ({"last_i": "new_x"}, ["last_i new_x"]),
        ({"last_x": "old_i"}, ["last_x old_i"]),
        ({"last_i": "old_x"}, []),
        ({"last_i": "test_i"}, []),
        ({"last_i": "test_i", "twice": "test_i"}, ["last_i twice"]),
        ({"last_i": "test_x"}, ["last_i test_x"]),
        ({"last_i": ("test_i", 16)}, ["last_i test_i"]),
        ({"test_x": "i"}, ["i test_x"]),  # the inputs are copied a second time
        ({"last_x": "x"}, ["last_x x"]),
        ({"last_i": "i"}, []),
        ({"test_x": "x"}, ["test_x x"]),  # harmless in the first round only
    ],
)
def test_a_loop_keeps_its_values_in_its_outputs(moves, found):
    assert overlaps(laid_out(LOOP, **moves)) == found


@pytest.mark.parametrize(
    ("moves", "found"),
    [
        ({"a": "x"}, []),
        ({"a": "x", "b": "x"}, []),
        ({"a": "b"}, []),  # both get the same value
        ({"a": ("x", 16)}, ["a x"]),
        ({"a": "x", "c": "x"}, ["c x"]),
    ],
)
def test_a_branchs_input_may_lie_on_its_source_while_nothing_writes_there(moves, found):
    main = graph("flag x", "end", ("IF", "flag x x", "p q", 1, 1), ("MUL", "p x", "end"))
    assert overlaps(laid_out([main, BRANCH], **moves)) == found


@pytest.mark.parametrize(("result", "found"), [("p", []), ("p x", ["a x"])])
def test_the_npu_may_spoil_a_branchs_input_and_so_the_source_under_it(result, found):
    main = graph("flag x", result, ("IF", "flag x", "p", 1, 1))
    branch = graph("a", "b", ("ethos-u", "a", "b"))
    assert overlaps(laid_out([main, branch], a="x")) == found


def test_one_branch_may_use_the_inputs_that_the_other_would_copy():
    main = graph("flag x", "p", ("IF", "flag x", "p", 1, 2))
    branches = [graph(f"in{n}", f"out{n}", ("SOFTMAX", f"in{n}", f"out{n}")) for n in (1, 2)]
    assert overlaps(laid_out([main, *branches], out1="x", out2="flag", in2="in1")) == []


def nested(depth):
    """Each level calls the next four times."""
    levels = [
        graph(
            f"x{n}",
            f"z{n}",
            ("IF", f"x{n} x{n}", f"y{n}", n + 1, n + 1),
            ("MUL", f"y{n} y{n}", f"skip{n}"),
            ("IF", f"y{n} y{n}", f"w{n}", n + 1, n + 1),
            ("MUL", f"w{n} skip{n}", f"z{n}"),
        )
        for n in range(depth)
    ]
    return [*levels, graph("leaf", "fruit", ("TANH", "leaf", "fruit"))]


def test_calls_are_judged_at_any_depth_without_being_unrolled():
    configure("alloc = { capacity = 1_000_000 }")
    assert overlaps(laid_out(nested(60))) == []
    assert overlaps(laid_out(nested(60), skip1="fruit")) == ["fruit skip1"]
    assert artifact(model(*nested(60))).facts["headroom_bytes"] < 1_000_000 - 60 * 64


def test_the_work_has_a_limit(monkeypatch):
    monkeypatch.setattr(limits, "MODEL_COMPARISONS", 100)
    assert findings(laid_out(nested(2))) == []
    assert refusal(laid_out(nested(20))).rule == "input.limit"


class Machine:
    """Runs a model as the runtime would, with a token for each value in place of numbers."""

    def __init__(self, subgraphs, random):
        self.subgraphs, self.random = subgraphs, random
        self.memory, self.values, self.tokens = {}, {}, count()
        self.is_sound = True
        for number, subgraph in enumerate(subgraphs):
            used = {tensor for each in subgraph.operators for tensor in each.inputs}
            self.write(number, [n for n in used if subgraph.tensors[n].is_variable])

    def infer(self):
        self.write(0, self.subgraphs[0].inputs)
        self.run(0)
        self.read(0, self.subgraphs[0].outputs)

    def span(self, subgraph, number):
        tensor = self.subgraphs[subgraph].tensors[number]
        if tensor.offset == -1 or (tensor.data and not tensor.is_variable):
            return range(0)
        size = prod(tensor.shape) * (1 if tensor.type == "bool" else 4)
        return range(tensor.offset, tensor.offset + size, 4)

    def write(self, subgraph, numbers, token=None):
        for number in numbers:
            value = self.values[subgraph, number] = next(self.tokens) if token is None else token
            for index, address in enumerate(self.span(subgraph, number)):
                self.memory[address] = (value, index)

    def read(self, subgraph, numbers):
        for number in numbers:
            for index, address in enumerate(self.span(subgraph, number)):
                self.is_sound &= self.memory[address] == (self.values[subgraph, number], index)

    def copy(self, source_graph, sources, target_graph, targets):
        for source, target in zip(sources, targets, strict=True):
            self.read(source_graph, [source])
            self.write(target_graph, [target], self.values[source_graph, source])

    def run(self, number):
        graphs = self.subgraphs
        for name, inputs, outputs, callees, *_ in graphs[number].operators:
            if name == "IF":
                self.read(number, inputs[:1])
                branch = self.random.choice(callees)
                self.copy(number, inputs[1:], branch, graphs[branch].inputs)
                self.run(branch)
                self.copy(branch, graphs[branch].outputs, number, outputs)
            elif name == "WHILE":
                self.loop(number, inputs, outputs, *callees)
            else:
                inputs = inputs[:1] if name == "RESHAPE" else inputs
                self.read(number, inputs)
                self.write(number, outputs)
                in_place = name in ("ADD", "SUB", "MUL", "TANH", "RESHAPE")
                taken = self.span(number, outputs[0]) if in_place else None
                self.read(number, [n for n in inputs if self.span(number, n) != taken] + outputs)

    def loop(self, number, inputs, outputs, condition, body):
        graphs = self.subgraphs
        self.copy(number, inputs, condition, graphs[condition].inputs)
        self.copy(number, inputs, number, outputs)
        for rounds_left in reversed(range(self.random.randint(1, 3))):
            self.run(condition)
            self.read(condition, graphs[condition].outputs)
            if rounds_left:
                self.copy(number, outputs, body, graphs[body].inputs)
                self.run(body)
                self.copy(body, graphs[body].outputs, number, outputs)
                self.copy(number, outputs, condition, graphs[condition].inputs)


@settings(max_examples=settings().max_examples // 10)
@given(st.integers(0, 2**32))
def test_a_plan_that_passes_gives_each_read_its_value(seed):
    random = Random(seed)
    subgraphs = program(random, depth=1 + seed % 2)
    for _ in range(40):
        if not errors(model(*(candidate := moved(random, subgraphs)))):
            subgraphs = candidate
            machine = Machine(subgraphs, random)
            for _ in range(6):
                machine.infer()
            assert machine.is_sound

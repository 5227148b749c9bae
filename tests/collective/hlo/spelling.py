"""Writing a program as HLO, with a random choice wherever the meaning leaves one."""

from itertools import count
from random import Random
from typing import NamedTuple

from . import naive
from .group_spellings import commas, listed, spelled
from .modules import HOSTILE
from .naive import Branches, Calls, Exchange, Loop

_STEMS = ("psum", "all-reduce", "all-gather-start", "while", "fusion", "send", "x", "ROOT_of")
_TILINGS = ("", "", ":T(8,128)", ":T(8,128)(2,1)S(1)")


class Value(NamedTuple):
    name: str
    shape: str


def text_of(program, seed):
    return _Speller(program, Random(seed)).module()


def _holds_unknown_loop(step):
    """A copy of such a step would add to `unknown_loops`, so it would not be the same program."""
    return any(loops for _, loops in naive.run([step]))


class _Speller:
    def __init__(self, program, random):
        self.program, self.random = program, random
        self.sigil = random.choice(["%", ""])
        self.has_operand_shapes, self.has_signatures = self.maybe(), self.maybe()
        self.numbers = count(random.randrange(100))
        self.computations, self.lines = [], []

    def maybe(self, chance=0.5):
        return self.random.random() < chance

    def shuffled(self, items):
        return self.random.sample(items, len(items))

    def name(self):
        return f"{self.sigil}{self.random.choice(_STEMS)}.{next(self.numbers)}"

    def module(self):
        self.block(self.program.steps, prefix="ENTRY ")
        header = ["HloModule jit_f", "is_scheduled=true", "entry_computation_layout={(())->()}"]
        stated = {"replica_count": self.program.replicas, "num_partitions": self.program.partitions}
        header += [f"{key}={n}" for key, n in stated.items() if n > 1 or self.maybe()]
        return "\n\n".join([", ".join(header), *self.computations]) + "\n"

    def computation(self, shapes, write_body, prefix=""):
        """Write a computation whose root is the last instruction that `write_body` writes."""
        outer, self.lines = self.lines, []
        parameters = [self.add(shape, "parameter", [str(n)]) for n, shape in enumerate(shapes)]
        root = write_body(parameters)
        self.lines[-1] = f"ROOT {self.lines[-1]}"
        name = self.name()
        inputs = ", ".join(f"{each.name.lstrip('%')}: {each.shape}" for each in parameters)
        signature = f" ({inputs}) -> {root.shape}" if self.has_signatures else ""
        body = "".join(f"  {line}\n" for line in self.lines)
        self.computations.append(f"{prefix}{name}{signature} {{\n{body}}}")
        self.lines = outer
        return name

    def block(self, steps, prefix="", is_condition=False):
        def write_body(_):
            self.steps(steps)
            return self.add("pred[]", "constant", ["true"]) if is_condition else self.nothing()

        return self.computation(["()"], write_body, prefix)

    def add(self, shape, opcode, operands=(), *attributes):
        def written(operand):
            if isinstance(operand, str):
                return operand
            return f"{operand.shape} {operand.name}" if self.has_operand_shapes else operand.name

        attributes = self.shuffled([*attributes, *self.noise(attributes)])
        call = f"{opcode}({self.joined(map(written, operands))})"
        value = Value(self.name(), shape)
        self.lines.append(", ".join([f"{value.name} = {shape} {call}", *attributes]))
        return value

    def noise(self, attributes):
        taken = {attribute.partition("=")[0] for attribute in attributes}
        hostile = self.random.choice(HOSTILE)
        choices = {
            "metadata": f'{{op_name="{hostile}" source_file="a, b.py" source_line=7}}',
            "backend_config": f'{{"note":"{hostile}","ids":[{{}},[1,2]]}}',
            "frontend_attributes": f'{{kernel_metadata={{\n"note":"{hostile}"\n}}\n}}',
            "sharding": "{devices=[2,4]<=[4,2]T(1,0) last_tile_dim_replicate}",
        }
        return [
            f"{k}={value}" for k, value in choices.items() if k not in taken and self.maybe(0.2)
        ]

    def joined(self, items):
        return ", ".join(
            f"/*index={index}*/{item}" if index and self.maybe(0.3) else item
            for index, item in enumerate(items)
        )

    def tuple_of(self, shapes):
        return f"({self.joined(shapes)})"

    def nothing(self):
        return self.add("()", "tuple")

    def array(self, type_, dimensions):
        order = commas(self.shuffled(range(len(dimensions))))
        layout = f"{{{order}{self.random.choice(_TILINGS)}}}" if self.maybe(0.8) else ""
        return f"{type_}[{commas(dimensions)}]{layout}"

    def operand(self, shape):
        value = self.add(shape, "constant", ["{...}"])
        if self.maybe(0.7):
            return value
        others = [self.add("(s8[3], u64[])", "constant", ["({1, 2, 3}, 4)"]), self.nothing()]
        elements = self.shuffled([value, *others])
        whole = self.add(self.tuple_of(each.shape for each in elements), "tuple", elements)
        if self.maybe():
            return Value(f"{whole.name}#{elements.index(value)}", shape)
        return self.add(shape, "get-tuple-element", [whole], f"index={elements.index(value)}")

    def steps(self, steps):
        writers = {
            Exchange: self.exchange,
            Loop: self.loop,
            Branches: self.branches,
            Calls: self.calls,
        }
        for step in self.shuffled(steps):
            writers[type(step)](step)
            if self.maybe(0.05):
                self.block([step] if isinstance(step, Exchange) else [])  # Nothing calls it.

    def loop(self, loop):
        trips = loop.trips
        while trips and not _holds_unknown_loop(loop) and self.maybe(0.3):
            self.steps(loop.condition + loop.body)
            trips -= 1
        if trips == 0 and self.maybe():
            self.steps(loop.condition)
            return
        attributes = [
            f"condition={self.block(loop.condition, is_condition=True)}",
            f"body={self.block(loop.body)}",
        ]
        if trips is not None:
            stated = f'{{"n":"{trips}"}}' if trips or self.maybe() else "{}"
            entries = [f'"known_trip_count":{stated}', '"known_init_step":{"init":"0","step":"1"}']
            attributes.append(f"backend_config={{{commas(self.shuffled(entries))}}}")
        self.add("()", "while", [self.nothing()], *attributes)

    def branches(self, step):
        first, second = (self.block(branch) for branch in step.branches)
        attributes = [f"branch_computations={{{first}, {second}}}"]
        if self.maybe():
            attributes = [f"true_computation={first}", f"false_computation={second}"]
        operands = [self.add("pred[]", "constant", ["true"]), self.nothing(), self.nothing()]
        self.add("()", "conditional", operands, *attributes)

    def calls(self, step):
        if not _holds_unknown_loop(step) and self.maybe(0.2):
            self.steps(step.body * step.times)
            return
        callee = self.block(step.body)
        ways = [
            ("call", f"to_apply={callee}"),
            ("fusion", "kind=kCustom", f"calls={callee}"),
            ("custom-call", 'custom_call_target="f"', f"called_computations={{{callee}}}"),
        ]
        for _ in range(step.times):
            opcode, *attributes = self.random.choice(ways)
            self.add("()", opcode, [self.nothing()], *attributes)

    def exchange(self, exchange):
        kind, (ids, attributes) = exchange.kind, self.ids(exchange)
        if kind == "send":
            self.send_and_recv(exchange, ids, attributes)
            return
        shapes, results, along = self.shapes(exchange)
        attributes += [] if along is None else [f"dimensions={{{along}}}"]
        if exchange.reducer:
            attributes.append(f"to_apply={self.reducer(exchange)}")
        result = results[0] if len(results) == 1 else self.tuple_of(results)
        operands = [self.operand(shape) for shape in shapes]
        way = self.random.choice(["plain", "start", "start", "async", "fusion"])
        if way == "plain":
            self.add(result, kind, operands, *attributes)
        elif way == "start":
            self.start_and_done(kind, operands, result, attributes)
        else:
            inner = self.computation(shapes, lambda each: self.add(result, kind, each, *attributes))
            self.start_and_done(way, operands, result, [f"calls={inner}"])

    def start_and_done(self, stem, operands, result, attributes):
        inputs = self.tuple_of(each.shape for each in operands)
        has_own_opcode = stem in ("all-reduce", "all-gather", "collective-permute")
        if has_own_opcode and stem != "all-reduce" and len(operands) == 1 and self.maybe():
            inputs = operands[0].shape
        shape = self.tuple_of([inputs, result, *["u32[]"] * self.random.randrange(3)])
        if stem == "all-reduce":
            shape = result if self.maybe() else self.tuple_of([inputs, result])
        pending = self.add(shape, f"{stem}-start", operands, *attributes)
        repeated = attributes if stem == "async" and self.maybe() else []
        if not has_own_opcode and self.maybe(0.3):
            pending = self.add(shape, f"{stem}-update", [pending], *repeated)
        self.add(result, f"{stem}-done", [pending], *repeated)

    def send_and_recv(self, exchange, pairs, attributes):
        (shape,), _, _ = self.shapes(exchange)
        token = self.add("token[]", "after-all")
        for opcode, operands, result in (
            ("send", [self.operand(shape), token], "token[]"),
            ("recv", [token], f"({shape}, token[])"),
        ):
            text = listed(self.shuffled(pairs))
            text = f'"{text}"' if self.maybe() else text
            stated = f"frontend_attributes={{_xla_send_recv_source_target_pairs={text}}}"
            start = self.add(f"({shape}, u32[], token[])", opcode, operands, *attributes, stated)
            self.add(result, f"{opcode}-done", [start], *attributes)

    def shapes(self, exchange):
        """Return the shapes of the operands and of the results, and the dimension in pieces."""
        kind, n, along = exchange.kind, exchange.group_size, self.random.randrange(2)
        small, large = [], []
        for type_, elements in self.shuffled(exchange.arrays):
            rows = self.random.choice([each for each in (1, 2, 3) if elements % each == 0])
            dimensions = [rows, elements // rows]
            small.append(self.array(type_, dimensions))
            dimensions[along] *= n
            large.append(self.array(type_, dimensions))
        if kind == "all-gather":
            return small, large, along
        if kind == "reduce-scatter":
            return large, small, along
        if kind == "all-to-all":
            return (large, large, along) if self.maybe() else (small * n, small * n, None)
        if kind == "ragged-all-to-all":
            output = self.array(exchange.arrays[0][0], [64, 2])
            return [*small, output, *[f"s64[{n}]"] * 4], [output], None
        return small, small, None

    def reducer(self, exchange):
        def write_body(values):
            if self.maybe():
                opcode = self.random.choice(["convert", "bitcast", "copy"])
                values = [self.add(scalar, opcode, [value]) for value in values]
            return self.add(scalar, exchange.reducer, values)

        scalar = f"{exchange.arrays[0][0]}[]"
        return self.computation([scalar, scalar], write_body)

    def ids(self, exchange):
        """Choose a mode that can name the exchange's devices. Return its ids and attributes."""
        kind, machine = exchange.kind, (self.program.replicas, self.program.partitions)
        for mode in self.shuffled(naive.modes_of(kind)):
            groups = sorted({self.in_mode(group, mode) for group in exchange.groups})
            if kind in naive.WITH_PAIRS:
                groups = sorted({(group[0], group[-1]) for group in groups})
            if naive.devices_of(groups, mode, *machine) == exchange.groups:
                break
        else:
            raise AssertionError(f"no mode names {exchange}")
        attributes = [] if mode == "replica" else [f"channel_id={self.random.randint(1, 3)}"]
        if mode == "device" or (kind in naive.WITH_GLOBAL_IDS and self.maybe(0.2)):
            attributes.append(f"use_global_device_ids={str(mode == 'device').lower()}")
        if kind == "all-reduce" and self.maybe():
            groups = [tuple(self.shuffled(group)) for group in groups]
        ids = naive.id_count(mode, *machine)
        if kind == "collective-permute":
            attributes.append(f"source_target_pairs={listed(self.shuffled(groups))}")
        elif kind != "send":
            if mode != "device" and groups == [tuple(range(ids))] and self.maybe():
                attributes += ["replica_groups={}"] if self.maybe() else []
            else:
                attributes.append(f"replica_groups={spelled(groups, ids, self.random)}")
        return groups, attributes

    def in_mode(self, devices, mode):
        if mode == "device":
            return devices
        places = [divmod(device, self.program.partitions) for device in devices]
        return tuple(dict.fromkeys(p if mode == "partition" else r for r, p in places))

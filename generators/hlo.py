"""Optimised HLO modules, in the words in which XLA prints them.

A program is a list of steps. A step is a `Collective`, a `Loop`, a `Call`, or the text of one
instruction, which is written as it is. Operands are constants, as no dataflow is judged.
"""

from itertools import count
from typing import NamedTuple

ALL_EIGHT = "[1,8]<=[8]"
RING = "{" + ",".join(f"{{{n},{(n + 1) % 8}}}" for n in range(8)) + "}"


class Collective(NamedTuple):
    opcode: str
    operands: tuple[str, ...]
    """The shape of each operand."""
    result: str
    attributes: str
    reducer: str | None = None
    """The opcode in its `to_apply` computation."""
    op_name: str = ""
    stack: tuple[tuple[str, int], ...] = ()
    """The file and line of each frame of Python that led to it, the outermost first."""

    def at(self, op_name, *stack):
        return self._replace(op_name=op_name, stack=stack)


class Loop(NamedTuple):
    trips: int | None
    """None for a loop that states no trip count."""
    body: list
    condition: list | tuple = ()


class Call(NamedTuple):
    steps: list


def over(groups):
    """Return the attributes that make `groups` groups of devices."""
    return f"channel_id=1, replica_groups={groups}, use_global_device_ids=true"


def all_reduce(*shapes, groups=ALL_EIGHT, reducer="add"):
    result = shapes[0] if len(shapes) == 1 else f"({', '.join(shapes)})"
    return Collective("all-reduce", shapes, result, over(groups), reducer)


def all_gather(part, whole, groups=ALL_EIGHT):
    return Collective("all-gather", (part,), whole, f"{over(groups)}, dimensions={{0}}")


def reduce_scatter(whole, part, groups=ALL_EIGHT):
    return Collective("reduce-scatter", (whole,), part, f"{over(groups)}, dimensions={{0}}", "add")


def all_to_all(shape, groups=ALL_EIGHT):
    attributes = f"channel_id=1, replica_groups={groups}, dimensions={{0}}"
    return Collective("all-to-all", (shape,), shape, attributes)


def permute(shape, pairs=RING):
    attributes = f"channel_id=1, source_target_pairs={pairs}"
    return Collective("collective-permute", (shape,), shape, attributes)


def broadcast(shape, groups=ALL_EIGHT):
    attributes = f"channel_id=1, replica_groups={groups}"
    return Collective("collective-broadcast", (shape,), shape, attributes)


def module(*steps, partitions=8, replicas=1, name="jit_train_step", computations=""):
    """Return the text of a module. `computations` is text for the steps that are text to call."""
    writer = _Writer()
    writer.computation("main", steps, prefix="ENTRY ")
    header = f"HloModule {name}, is_scheduled=true"
    header += f", replica_count={replicas}" if replicas != 1 else ""
    header += f", num_partitions={partitions}" if partitions != 1 else ""
    parts = [header, *writer.tables(), computations.strip("\n"), *writer.computations]
    return "\n\n".join(filter(None, parts)) + "\n"


class _Writer:
    def __init__(self):
        self.computations = []
        self._numbers = count(1)
        self._files, self._locations, self._frames = {}, {}, {}

    def computation(self, stem, steps, root="() tuple()", prefix=""):
        """Write a computation after those that it calls, and return its name."""
        lines = [line for step in steps for line in self._instructions(step)]
        lines.append(f"ROOT {self._name('result')} = {root}")
        name = self._name(stem)
        indented = "".join(f"  {line}\n" for line in lines)
        self.computations.append(f"{prefix}{name} {{\n{indented}}}")
        return name

    def tables(self):
        """Return the tables through which a `stack_frame_id` leads to a file and a line."""
        if not self._frames:
            return []
        rows = {
            "FileNames": [f'"{file}"' for file in self._files],
            "FunctionNames": ['"train_step"'],
            "FileLocations": [
                f"{{file_name_id={file} function_name_id=1 line={line} end_line={line} "
                "column=4 end_column=40}"
                for file, line in self._locations
            ],
            # XLA prints the number of a parent one too high.
            "StackFrames": [
                f"{{file_location_id={location} parent_frame_id={parent + 1}}}"
                for location, parent in self._frames
            ],
        }
        return [
            "\n".join([title, *(f"{number} {row}" for number, row in enumerate(table, 1))])
            for title, table in rows.items()
        ]

    def _name(self, stem):
        return f"%{stem}.{next(self._numbers)}"

    def _instructions(self, step):
        if isinstance(step, str):
            return [step]
        if isinstance(step, Call):
            callee = self.computation("callee", step.steps)
            return [f"{self._name('call')} = () call(), to_apply={callee}"]
        return self._loop(step) if isinstance(step, Loop) else self._collective(step)

    def _loop(self, loop):
        def with_state(steps):
            return [f"{self._name('state')} = () parameter(0)", *steps]

        body = self.computation("body", with_state(loop.body))
        condition = self.computation("cond", with_state(loop.condition), "pred[] constant(true)")
        state = self._name("tuple")
        line = f"{self._name('while')} = () while({state}), condition={condition}, body={body}"
        if loop.trips is not None:
            line += f', backend_config={{"known_trip_count":{{"n":"{loop.trips}"}}}}'
        return [f"{state} = () tuple()", line]

    def _collective(self, step):
        operands = {self._name("constant"): shape for shape in step.operands}
        attributes = [step.attributes]
        if step.reducer:
            attributes.append(f"to_apply={self._reducer(step)}")
        if step.op_name:
            frame = f" stack_frame_id={self._frame(step.stack)}" if step.stack else ""
            attributes.append(f'metadata={{op_name="{step.op_name}"{frame}}}')
        call = f"{self._name(step.opcode)} = {step.result} {step.opcode}({', '.join(operands)})"
        return [
            *(f"{name} = {shape} constant({{...}})" for name, shape in operands.items()),
            ", ".join(filter(None, [call, *attributes])),
        ]

    def _reducer(self, step):
        scalar = step.operands[0].partition("[")[0] + "[]"
        left, right = self._name("left"), self._name("right")
        parameters = [f"{left} = {scalar} parameter(0)", f"{right} = {scalar} parameter(1)"]
        return self.computation("region", parameters, f"{scalar} {step.reducer}({left}, {right})")

    def _frame(self, stack):
        frame = 0
        for file, line in stack:
            location = _number_in(self._locations, (_number_in(self._files, file), line))
            frame = _number_in(self._frames, (location, frame))
        return frame


def _number_in(table, row):
    return table.setdefault(row, len(table) + 1)


def sharded_step(layers=4, *, wrong_constraint=False):
    """A data-parallel step. The wrong constraint gathers the whole batch in each layer."""
    step = ("train.py", 41)
    gather = all_gather("f32[16,256]{1,0}", "f32[128,256]{1,0}").at(
        "jit(train_step)/jvp()/while/body/sharding_constraint", step, ("train.py", 25)
    )
    loss = all_reduce("f32[]").at("jit(train_step)/jvp()/reduce_sum", step, ("train.py", 31))
    gradient = all_reduce("f32[256,256]{1,0}").at(
        "jit(train_step)/transpose(jvp())/while/body/dot_general", step, ("train.py", 24)
    )
    forward = Loop(layers, [gather] if wrong_constraint else [])
    return module(forward, loss, Loop(layers, [gradient]))

"""Short ways to put command streams into models."""

from typing import NamedTuple

from generators import ethos_u
from generators.tflite import Operator, Subgraph, Tensor

from ..support import errors

U55, U65, U85 = "ethos-u55-128", "ethos-u65-256", "ethos-u85-256"
SMALL_U55, TWO_CORES = "ethos-u55-32", "ethos-u65-512"
SCRATCH_BYTES, FAST_BYTES, CONSTANT_BYTES = 4096, 1024, 2048


class Step(NamedTuple):
    """An operator that holds its tensors instead of their numbers."""

    name: str
    inputs: list[Tensor]
    outputs: list[Tensor]
    payload: bytes = b""
    subgraphs: tuple[int, ...] = ()


def on_the_npu(stream, inputs, outputs, accelerator=U55, **header):
    """``stream`` is a list of commands, or a whole payload."""
    if not isinstance(stream, bytes):
        stream = ethos_u.payload(stream, accelerator, **header)
    return Step("ethos-u", list(inputs), list(outputs), stream)


def on_the_cpu(inputs, outputs):
    return Step("SOFTMAX", list(inputs), list(outputs))


def graph(*steps, kept=(), scratch=SCRATCH_BYTES, scratch_at=0, fast=FAST_BYTES, name="main"):
    """A subgraph whose results are the last step's outputs and the tensors that are ``kept``.

    Its inputs are the tensors that no step makes. If ``fast`` is None, one tensor is both
    scratches.
    """
    shared = [Tensor("constants", -1, (CONSTANT_BYTES,), "uint8", bytes(CONSTANT_BYTES))]
    shared.append(Tensor("scratch", scratch_at, (scratch,), "uint8"))
    shared.append(shared[1] if fast is None else Tensor("fast", 0, (fast,), "uint8"))
    numbers, operators = {}, []

    def numbered(tensors):
        return [numbers.setdefault(tensor, len(numbers)) for tensor in tensors]

    for step in steps:
        inputs = step.inputs
        if step.name == "ethos-u":
            commands = Tensor("commands", -1, (len(step.payload),), "uint8", step.payload)
            inputs = [commands, *shared, *inputs]
        operators.append(
            Operator(step.name, numbered(inputs), numbered(step.outputs), step.subgraphs)
        )
    made = {tensor for step in steps for tensor in step.outputs}
    used = dict.fromkeys([*(tensor for step in steps for tensor in step.inputs), *kept])
    given = [each for each in used if not (each in made or each.is_variable or each.data)]
    inputs, outputs = numbered(given), numbered(dict.fromkeys([*steps[-1].outputs, *kept]))
    return Subgraph(list(numbers), operators, inputs, outputs, name)


def npu_errors(content):
    return [rule for rule in errors(content) if rule.startswith("npu.")]

"""Operations and their places, in words. Goldens hold the text of an operation."""

from collections.abc import Sequence
from functools import cached_property

from ...._core import jsontext
from ...._core.findings import JsonPath
from ...._core.wording import count, excerpt, runs
from ..records import Cited, Lane, Shown, Step, chunks
from .language import AWAITING, MOVEMENTS
from .records import UNKNOWN, Link, Operand, Operation

_NO_OPERAND = Operand("l", (), "", -1, 0)


def spell(operation: Operation) -> str:
    """All that it means, but for the numbers of its channels, semaphores and barrier."""
    name = excerpt(operation.name, 40)
    if name == "pipeline" and operation.pipeline:
        unit, covered = operation.pipeline
        return f"pipeline over {count(covered, 'chunk')} in turns of {unit} bytes"
    if operation.barrier:
        return f"barrier of {operation.barrier.blocks} blocks"
    if operation.operands:
        is_paired = name not in MOVEMENTS or MOVEMENTS[name].is_paired
        sources = (", " if is_paired else " + ").join(map(spell_operand, operation.sources))
        name += f" {sources} -> {', '.join(map(spell_operand, operation.destinations))}"
    elif operation.links:
        name += f" {', '.join(_spell_link(link, name) for link in operation.links)}"
    number, of = operation.slice
    remarks = [
        "by port" if operation.via == "port" else "",
        f"with {excerpt(operation.reduction, 40)}" if operation.reduction != "sum" else "",
        f"in slice {number} of {of}" if (number, of) != (0, 1) else "",
    ]
    return " ".join([name, *filter(None, remarks)])


def spell_operand(operand: Operand) -> str:
    text = chunks(operand.buffer, operand.first, operand.size)
    if operand.reach == "l" or not operand.gpus:
        return text
    if operand.reach == "r":
        return f"{text}@{operand.gpus[0]}"
    return f"{text}@({runs(operand.gpus, len(operand.gpus))})"


def _spell_link(link: Link, name: str) -> str:
    if link.sort == "semaphore":
        return f"a semaphore that starts at {link.initial}" if link.initial else "a semaphore"
    if link.sort == UNKNOWN:
        return UNKNOWN
    return f"{'from' if name in AWAITING else 'to'} gpu {link.peer}"


def position(operation: Operation) -> str:
    return "op " + ".".join(map(str, operation.position))


def place(operation: Operation) -> str:
    return f"gpu {operation.gpu} tb {operation.tb} {position(operation)}"


class Listing:
    """A plan's operations, known by their numbers. Lines cost a second parse, so they wait."""

    def __init__(self, operations: Sequence[Operation], text: str) -> None:
        self.operations, self._text = operations, text

    @cached_property
    def steps(self) -> list[Step]:
        lines = self.lines([operation.path for operation in self.operations])
        steps: list[Step] = []
        for operation in self.operations:
            number = 0 if operation.position == (0,) else steps[-1].s + 1
            steps.append(_step(operation, number, lines[operation.path]))
        return steps

    def lines(self, paths: Sequence[JsonPath]) -> dict[JsonPath, int]:
        return jsontext.lines_of(self._text, paths)

    def cite(self, number: int) -> Cited:
        operation = self.operations[number]
        return Cited(self.steps[number], place(operation), excerpt(spell(operation), 200))

    def lane(self, step: Step) -> Lane:
        shown = [
            Shown(each, f"{position(operation)}: {spell(operation)}", f"line {each.line}")
            for operation, each in zip(self.operations, self.steps, strict=True)
            if (each.gpu, each.tb) == (step.gpu, step.tb)
        ]
        return Lane(count(len(shown), "operation"), shown)


def _step(operation: Operation, number: int, line: int) -> Step:
    source, destination = (
        side[0] if side else _NO_OPERAND for side in (operation.sources, operation.destinations)
    )
    return Step(
        gpu=operation.gpu,
        tb=operation.tb,
        s=number,
        type=operation.name,
        srcbuf=source.buffer,
        srcoff=source.first,
        dstbuf=destination.buffer,
        dstoff=destination.first,
        cnt=source.size,
        depid=-1,
        deps=-1,
        hasdep=False,
        line=line,
    )

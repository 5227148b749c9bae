"""Work out the tensors' lifetimes from the order of the operators, as a model states none.

Each operator takes a step. One that runs subgraphs takes a step for its inputs, then the steps of
each subgraph that has not run yet, then one for its outputs. A subgraph starts with a step for its
own inputs, and its outputs must last to its final step.

These steps are for goldens, figures and messages. They show only a subgraph's first call, and not
the order of the copies around it, so `hazards.py` decides what may share bytes.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..._core import limits
from .document import ABSENT, NPU, Data, TensorId
from .flatbuffer import damaged

SCRATCH, _FAST_SCRATCH = 2, 3
"""The positions of the two scratch tensors among the NPU operator's inputs."""
Copies = list[tuple[TensorId, TensorId]]
"""Copies as pairs of source and target, in the order in which they are made."""


@dataclass
class Life:
    first: int
    last: int
    made_at: int | None = None
    read_at: list[int] = field(default_factory=list)
    is_result: bool = False


class Turn(NamedTuple):
    """An operator, and the steps that it takes."""

    operator: Data
    first: int
    last: int


class Schedule:
    def __init__(self, subgraphs: Sequence[Data], first_step: int) -> None:
        self.subgraphs = subgraphs
        self.lives: dict[TensorId, Life] = {}
        self.operations: dict[int, str] = {}
        self.turns: dict[int, list[Turn]] = {}
        """The turns of each subgraph that can run. A subgraph comes after all that it calls."""
        self.scratches: dict[TensorId, list[int]] = {}
        """The NPU's scratch tensors, each with the steps in which the NPU works in it."""
        self.fast_scratches: set[TensorId] = set()
        self.first_step = self.last_step = first_step
        self._run(0, callers=())

    def _run(self, number: int, callers: tuple[int, ...]) -> None:
        if number in callers:
            raise damaged(f"subgraph {number} calls itself, which the runtime cannot plan")
        if len(callers) > limits.NESTING:
            raise limits.beyond("subgraphs call each other too deeply", limits.NESTING, "levels")
        subgraph, turns = self.subgraphs[number], []
        self._touch(number, subgraph["inputs"])
        for operator in subgraph["operators"]:
            self._take_step(operator["name"])
            first = self.last_step
            for life in self._touch(number, operator["inputs"]):
                life.read_at.append(self.last_step)
            if operator["name"] == NPU:
                self._note_scratches(number, operator["inputs"])
            if operator["subgraphs"]:
                self._call(operator, (*callers, number))
            for life in self._touch(number, operator["outputs"]):
                life.made_at = self.last_step if life.made_at is None else life.made_at
            turns.append(Turn(operator, first, self.last_step))
        for life in self._touch(number, subgraph["outputs"]):
            life.is_result = True
        self.turns[number] = turns

    def _call(self, operator: Data, callers: tuple[int, ...]) -> None:
        for called in operator["subgraphs"]:
            if called not in self.turns:
                self._take_step(operator["name"])
                self._run(called, callers)
        self._take_step(operator["name"])

    def _take_step(self, operation: str) -> None:
        self.last_step += 1
        self.operations[self.last_step] = operation

    def _touch(self, subgraph: int, tensors: Iterable[int]) -> list[Life]:
        step = self.last_step
        present = (tensor for tensor in tensors if tensor != ABSENT)
        lives = [self.lives.setdefault((subgraph, each), Life(step, step)) for each in present]
        for life in lives:
            life.last = step
        return lives

    def _note_scratches(self, subgraph: int, inputs: Sequence[int]) -> None:
        given = {place: (subgraph, each) for place, each in enumerate(inputs) if each != ABSENT}
        if SCRATCH in given:
            self.scratches.setdefault(given[SCRATCH], []).append(self.last_step)
        if _FAST_SCRATCH in given:
            self.fast_scratches.add(given[_FAST_SCRATCH])


def routes(subgraphs: Sequence[Data], caller: int, operator: Data) -> list[list[Copies | int]]:
    """Each way through an operator that calls subgraphs: its copies, and the subgraphs it runs.

    They follow `IfEval` and `WhileEval` in TFLite Micro's kernels.
    """

    def of(subgraph: int, side: str) -> list[TensorId]:
        return [(subgraph, number) for number in subgraphs[subgraph][side]]

    def copies(sources: Sequence[TensorId], targets: Sequence[TensorId]) -> Copies:
        return list(zip(sources, targets, strict=False))

    inputs = [(caller, number) for number in operator["inputs"]]
    outputs = [(caller, number) for number in operator["outputs"]]
    if operator["name"] != "WHILE":  # the first input of IF is its condition; CALL_ONCE has none
        return [
            [copies(inputs[1:], of(each, "inputs")), each, copies(of(each, "outputs"), outputs)]
            for each in operator["subgraphs"]
        ]
    condition, body = operator["subgraphs"]
    one_round: list[Copies | int] = [
        copies(inputs, of(condition, "inputs")) + copies(inputs, outputs),
        condition,
        copies(outputs, of(body, "inputs")),
        body,
        copies(of(body, "outputs"), outputs) + copies(outputs, of(condition, "inputs")),
        condition,
        copies(outputs, outputs),  # this writes nothing, and stands for the next round's reads
    ]
    return [one_round]

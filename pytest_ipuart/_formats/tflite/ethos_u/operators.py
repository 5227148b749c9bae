"""The NPU operators of a model: their streams, the tensors behind their regions, their proof."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from operator import attrgetter

from ...._core import limits
from ...._core.findings import Finding, Rule
from ...._core.identity import Identity
from ...._core.wording import excerpt
from ...._kinds.alloc.npu import rules, telling
from ...._kinds.alloc.npu.bytesets import Meter
from ...._kinds.alloc.npu.proof import Proof
from ...._kinds.alloc.npu.records import (
    ARENA,
    FAST_REGION,
    FAST_SCRATCH,
    INTERNAL,
    INTERNAL_REGION,
    SCRATCH_REGION,
    Operator,
    Region,
    Stream,
)
from ...._kinds.alloc.records import UNBOUNDED
from ...._kinds.alloc.rules import UNDECIDED
from ..document import NPU, Data, TensorId, read_by
from ..schedule import SCRATCH, Schedule, Turn, routes
from ..tensors import ONLINE, Tensor, Tensors
from .miscompiles import advice
from .operations import stream_of
from .payload import MalformedError, UndecidableError, commands, unpacked

_REGIONS = 8
_FIRST_OPERAND = 4
"""The payload, the constants and the two scratches come before an operator's own inputs."""
_ALL = "nothing in its command stream is proved"
_OF_LAYOUT = "`npu.clobber`, `npu.incomplete` and, in the arena, `npu.uninitialized` are not proved"
_TEST_IT = (
    "Test this model on the board or a simulator. "
    "Expect `max = { undecided_operators = 0 }` to make this fail."
)


class Npu:
    """The proof runs as this is made, but for `npu.clobber`, which `hazards.py` asks of it."""

    def __init__(
        self, schedule: Schedule, tensors: Tensors, payloads: Mapping[TensorId, bytes]
    ) -> None:
        self._schedule, self._tensors, self._payloads = schedule, tensors, payloads
        self._words = self._commands = 0
        self._notes: list[Finding] = []
        operators = [
            self._operator(subgraph, number, turn)
            for subgraph, turns in schedule.turns.items()
            for number, turn in enumerate(turns)
            if turn.operator["name"] == NPU
        ]
        self.operators = {each.step: each for each in sorted(operators, key=attrgetter("step"))}
        self.proof = Proof(tensors.placed, Meter(self._commands))
        for subgraph in schedule.turns if self.operators else ():
            self._prove(subgraph)

    def findings(self) -> Iterator[Finding]:
        placed, faults = self._tensors.placed, self.proof.faults
        for fault in sorted(faults.found, key=lambda each: each.operator.step):
            yield telling.finding_of(fault, placed, advice(fault))
        yield from map(telling.more_of, faults.cut_short)
        yield from self._notes

    def _prove(self, number: int) -> None:
        proof, subgraphs = self.proof, self._schedule.subgraphs
        proof.enter(number)
        for turn in self._schedule.turns[number]:
            operator = turn.operator
            if operator["name"] == NPU:
                proof.run_on_npu(self.operators[turn.first])
                continue
            name = f"{excerpt(operator['name'], 60)} in step {turn.first}"
            proof.read_on_cpu(name, self._tensors.placed_of(number, read_by(operator)))
            proof.write_on_cpu(name, self._written_by(number, operator), operator["subgraphs"])
        caller = "the subgraph's caller" if number else "the application"
        proof.read_on_cpu(caller, self._tensors.placed_of(number, subgraphs[number]["outputs"]))

    def _written_by(self, subgraph: int, operator: Data) -> set[int]:
        """Give what an operator itself writes. A call skips each copy that lies on its source."""
        if not operator["subgraphs"]:
            return self._tensors.placed_of(subgraph, operator["outputs"])
        positions, placed = self._tensors.positions, self._tensors.placed
        ways = routes(self._schedule.subgraphs, subgraph, operator)
        copies = (
            (positions.get(source), positions[target])
            for stage in chain.from_iterable(ways)
            for source, target in (() if isinstance(stage, int) else stage)
            if target in positions
        )
        return {to for at, to in copies if at is None or placed[at].span != placed[to].span}

    def _operator(self, subgraph: int, number: int, turn: Turn) -> Operator:
        given, made = turn.operator["inputs"], turn.operator["outputs"]
        inputs, outputs = (self._tensors.listed(subgraph, side) for side in (given, made))
        operator = Operator(
            step=turn.first,
            subgraph=subgraph,
            number=number,
            name=next((each.label for each in outputs if each), ""),
            inputs=sorted(self._tensors.placed_of(subgraph, given[_FIRST_OPERAND:])),
            outputs=sorted(self._tensors.placed_of(subgraph, made)),
        )
        stream, doubts = None, []
        scratch = next(iter(inputs[SCRATCH:]), None)
        try:
            payload = self._payloads.get((subgraph, given[0]), b"") if given else b""
            stream = self._stream(payload, scratch)
        except MalformedError as error:
            self._note(rules.MALFORMED, operator, [f"its payload cannot be run: {error}"])
        except UndecidableError as error:
            doubts.append(f"{error}, so {_ALL}")
        no_layout = _why_no_layout(stream, scratch, inputs[_FIRST_OPERAND:], outputs)
        if stream and no_layout:
            doubts.append(f"{no_layout}, so {_OF_LAYOUT}")
        if stream and stream.branches:
            doubts.append(f"its stream has a branch, which is not followed, so {_ALL}")
        if doubts:
            self._note(UNDECIDED, operator, doubts, _TEST_IT)
        regions = _regions(stream, [*inputs[1:], *outputs], has_layout=not no_layout)
        return operator._replace(stream=stream, regions=regions, has_layout=not no_layout)

    def _note(self, rule: Rule, operator: Operator, lines: list[str], cure: str = "") -> None:
        message = "\n".join([*lines, telling.place(operator)])
        finding = rule.finding(message, telling.where(operator), cure=cure)
        identity = Identity("an NPU operator is not proved", (("step", str(operator.step)),))
        self._notes.append(finding.identified([identity]).hiding_more())

    def _stream(self, data: bytes, scratch: Tensor | None) -> Stream:
        """Decode a payload. The limits are for the whole model, as operators can share one."""
        self._words += len(data) // 4
        if self._words > limits.NPU_WORDS:
            raise limits.beyond("the NPU's command streams are too long", limits.NPU_WORDS, "words")
        found = commands(payload := unpacked(data))
        self._commands += len(found)
        if self._commands > limits.NPU_COMMANDS:
            what = "the NPU has too much to do"
            raise limits.beyond(what, limits.NPU_COMMANDS, "operations and waits")
        is_unstated = scratch and (scratch.size, scratch.offset) == (0, ONLINE)
        if is_unstated and not payload.has_separate_io:
            raise UndecidableError("its scratch has neither a size nor a place, as from Vela 1")
        return stream_of(payload, found)


def _why_no_layout(
    stream: Stream | None,
    scratch: Tensor | None,
    inputs: list[Tensor | None],
    outputs: list[Tensor | None],
) -> str:
    if stream and stream.has_separate_io:
        return "its inputs and outputs are in regions of their own (`--separate-io-regions`)"
    unplaced = [each for each in (scratch, *outputs) if each and each.size and each.offset < 0]
    unplaced += [each for each in inputs if each and each.offset < ONLINE]
    return f"the plan gives {excerpt(unplaced[0].label, 60)} no place" if unplaced else ""


def _regions(
    stream: Stream | None, tensors: Iterable[Tensor | None], *, has_layout: bool
) -> dict[int, Region]:
    """Bind the regions to the operator's inputs after the payload, and then to its outputs."""
    bound = {n: each for n, each in zip(range(_REGIONS), tensors, strict=False) if each}
    regions = {}
    for number, tensor in bound.items():
        name = f"region {number}, {excerpt(tensor.label, 60)}"
        region = Region(name, ARENA, tensor.offset, tensor.size, is_defined=not has_layout)
        if number == 0 or (tensor.has_data and not tensor.is_variable):
            region = Region(name, name, 0, tensor.size, is_constant=True, is_defined=True)
        elif number == FAST_REGION and tensor is not bound.get(SCRATCH_REGION):
            region = Region(name, FAST_SCRATCH, 0, tensor.size)
        elif tensor.offset < 0:
            region = Region(name, tensor.describe(), 0, tensor.size, is_defined=True)
        regions[number] = region
    if stream and stream.has_separate_io:
        for number, name in ((3, "the inputs"), (4, "the outputs")):
            regions[number] = Region(name, name, 0, UNBOUNDED, is_defined=True)
    if stream and stream.branches:
        regions = {n: each._replace(is_defined=True) for n, each in regions.items()}
    if stream:
        size = stream.internal_bytes
        regions[INTERNAL_REGION] = Region(INTERNAL, INTERNAL, 0, size, is_defined=stream.branches)
    return regions

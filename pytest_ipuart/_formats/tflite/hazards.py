"""Finding each write that destroys a tensor which is still needed.

A tensor is needed at a point of the program if some later step reads what it holds there. A
variable is always needed. A plan is sound if no write touches a needed tensor other than its
target. So each subgraph is walked backwards, with the set of needed tensors: a read adds to the
set, and the write that gave a tensor its value takes it out again.

A subgraph's tensors have one offset for all of its calls. So what is needed across any one of
those calls is needed throughout the subgraph, and throughout those that it calls. Callers are
walked first, and leave that set for their callees. Each subgraph is thus walked once, however
often it runs.

IF and WHILE move values by copies, one after another, as `routes` lists them. The runtime skips a
copy whose target lies exactly on its source, so that is no write. A copy may also overlap a source
that nothing needs afterwards, as Vela's plans rely on that.

The NPU is the one writer of which more is known than its outputs. So its proof is asked whether a
write really touches a tensor, and is told which tensors must outlast each of its operators.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

from ..._core.wording import excerpt
from ..._kinds.alloc.handovers import is_handover
from ..._kinds.alloc.npu.proof import Proof
from ..._kinds.alloc.program import Clash
from ..._kinds.alloc.records import Request, label, steps
from .document import NPU, read_by
from .intervals import Intervals
from .schedule import Copies, Schedule, Turn, routes
from .tensors import Tensors


class Hazard(NamedTuple):
    clash: Clash
    is_certain: bool = True
    """Whether the harm is sure. It is not if it depends on a custom kernel, which we cannot see."""


def hazards(schedule: Schedule, tensors: Tensors, proof: Proof) -> Iterator[Hazard]:
    """Find the harmful writes. The same two tensors may come more than once."""
    walk = _Walk(schedule, tensors, proof)
    for subgraph in reversed(schedule.turns):
        yield from walk.through(subgraph)


class _Needed:
    """The placed tensors that are needed, by their positions."""

    def __init__(self, tensors: Tensors) -> None:
        self.spans = {at: request.span for at, request in tensors.placed.items() if request.span}
        self.variables = set(tensors.variables)
        self.others: set[int] = set()
        self.intervals = Intervals()
        for variable in self.variables:
            self.intervals.add(self.spans[variable], variable)

    def __contains__(self, tensor: int | None) -> bool:
        return tensor in self.others or tensor in self.variables

    def add(self, tensors: Iterable[int]) -> None:
        for tensor in tensors:
            if tensor not in self:
                self.others.add(tensor)
                self.intervals.add(self.spans[tensor], tensor)

    def drop(self, tensors: Iterable[int]) -> None:
        for tensor in self.others.intersection(tensors):
            self.others.remove(tensor)
            self.intervals.remove(self.spans[tensor], tensor)

    def become(self, tensors: set[int]) -> None:
        self.intervals.spend(len(tensors))
        self.drop(self.others - tensors)
        self.add(tensors - self.others)

    def under(self, tensor: int) -> list[int]:
        """List the other needed tensors that a write to this one would touch."""
        return [other for other in self.intervals.meeting(self.spans[tensor]) if other != tensor]


class _Walk:
    def __init__(self, schedule: Schedule, tensors: Tensors, proof: Proof) -> None:
        self._schedule, self._proof = schedule, proof
        self._positions, self._placed = tensors.positions, tensors.placed_of
        self._requests, self._needed = tensors.placed, _Needed(tensors)
        self._across: dict[int, dict[int, Turn]] = defaultdict(dict)
        """For each subgraph, the tensors that are needed across its calls, with one such call."""
        self._outer: dict[int, Turn] = {}
        """The entry of `_across` for the subgraph that is being walked."""
        self._used_inputs = cache(self._find_used_inputs)

    def through(self, number: int) -> Iterator[Hazard]:
        subgraph = self._schedule.subgraphs[number]
        self._outer = self._across.pop(number, {})
        self._needed.become({*self._outer, *self._placed(number, subgraph["outputs"])})
        operands = (n for each in subgraph["operators"] for n in each["inputs"] + each["outputs"])
        untouched = set(subgraph["outputs"]).difference(subgraph["inputs"], operands)
        yield from self._filled(self._placed(number, untouched))
        for turn in reversed(self._schedule.turns[number]):
            reads = self._placed(number, read_by(turn.operator))
            outputs = self._placed(number, turn.operator["outputs"])
            if turn.operator["subgraphs"]:
                yield from self._call(number, turn, reads, outputs)
            else:
                yield from self._kernel(turn, reads, outputs)
            yield from self._filled(self._new_in(turn, reads - outputs))
        if number == 0:
            yield from self._filled(self._placed(0, subgraph["inputs"]) | self._needed.variables)

    def _filled(self, tensors: Iterable[int]) -> Iterator[Hazard]:
        """Take these as written here, though by no operator: inputs, or a kernel's work areas."""
        filled = sorted(tensors)
        self._needed.add(filled)
        for tensor in filled:
            under = (each for each in self._needed.under(tensor) if not self._repeats(tensor, each))
            yield from (Hazard(self._clash(tensor, other)) for other in under)
        self._needed.drop(filled)

    def _repeats(self, unwritten: int, other: int) -> bool:
        """Whether a tensor is an output of the NPU under a second name, as Vela 3.9 lists some."""
        one, output = self._requests[unwritten], self._requests[other]
        is_of_npu = output.use and self._schedule.operations.get(output.use.made_at or -1) == NPU
        return bool(is_of_npu) and (one.span, one.shape) == (output.span, output.shape)

    def _kernel(self, turn: Turn, reads: set[int], outputs: set[int]) -> Iterator[Hazard]:
        """Find the harmful writes of an operator that calls no subgraph.

        Its kernel reads and writes in any order, and may write the variables among its inputs.
        """
        needed, name = self._needed, turn.operator["name"]
        ending = {tensor for tensor in reads - outputs if tensor not in needed}
        own = outputs | (reads & needed.variables)
        if reach := self._proof.reach(turn.first):
            for other in sorted(set(needed.intervals.meeting(reach)) - own):
                self._proof.clobber(turn.first, other)
        if name == NPU:  # it may work in the bytes of an input that it is the last to read
            for tensor in sorted(ending):
                under = (other for other in self._harmed(tensor, turn) if other not in outputs)
                yield from (Hazard(self._clash(tensor, other, turn)) for other in under)
        needed.add(reads | outputs)
        for written in sorted(own):
            for other in self._harmed(written, turn):
                old, new = self._requests[other], self._requests[written]
                if other in ending and is_handover(old, new):
                    continue
                clash = self._clash(written, other, turn)
                if other in ending and turn.operator["is_custom"] and name != NPU:
                    doubt = (
                        f"the custom operator {excerpt(name, 60)} writes {label(new)} "
                        f"over its input {label(old)}, which is safe only if its kernel "
                        "is made to work in place"
                    )
                    yield Hazard(clash._replace(cause=doubt), is_certain=False)
                else:
                    yield Hazard(clash)
        # An output that an earlier operator touched stays needed: the NPU can write one in parts.
        needed.drop(self._new_in(turn, outputs))

    def _harmed(self, written: int, turn: Turn) -> list[int]:
        under = self._needed.under(written)
        return [other for other in under if self._proof.harms(turn.first, written, other)]

    def _call(
        self, caller: int, turn: Turn, reads: set[int], outputs: set[int]
    ) -> Iterator[Hazard]:
        afterwards = set(self._needed.others)
        for route in routes(self._schedule.subgraphs, caller, turn.operator):
            self._needed.become(afterwards)
            for stage in reversed(route):
                if isinstance(stage, int):
                    self._run(stage, turn)
                else:
                    yield from self._copy(stage, turn)
        self._needed.become((afterwards - outputs) | reads)

    def _run(self, callee: int, turn: Turn) -> None:
        needed, across = self._needed, self._across[callee]
        needed.drop(self._placed(callee, self._schedule.subgraphs[callee]["outputs"]))
        for tensor in needed.others.difference(across):
            across[tensor] = self._outer.get(tensor, turn)
        needed.add(self._used_inputs(callee))

    def _copy(self, copies: Copies, turn: Turn) -> Iterator[Hazard]:
        needed, spans = self._needed, self._needed.spans
        earlier = {self._positions.get(target): source for source, target in copies}
        for source_key, target_key in reversed(copies):
            source, target = self._positions.get(source_key), self._positions.get(target_key)
            earlier.pop(target, None)
            if target is not None and (source is None or spans[source] != spans[target]):
                for other in needed.under(target):
                    # What an earlier copy has just put there from the same source stays the same.
                    if earlier.get(other) != source_key or spans[other] != spans[target]:
                        yield Hazard(self._clash(target, other, turn))
            needed.drop([] if target is None else [target])
            needed.add([] if source is None else [source])

    def _clash(self, written: int, victim: int, turn: Turn | None = None) -> Clash:
        one, other = self._requests[written], self._requests[victim]
        (start, end), (other_start, other_end) = (self._needed.spans[t] for t in (written, victim))
        turn = self._outer.get(victim, turn)
        cause = ""
        if turn and turn.operator["subgraphs"]:
            cause = _cause(one, other, turn, is_in_subgraph=victim in self._outer)
        first, last = max(one.first, other.first), min(one.last, other.last)
        if turn and first > last:
            first, last = turn.first, turn.last
        pair = (min(written, victim), max(written, victim))
        return Clash(pair, (max(start, other_start), min(end, other_end)), first, last, cause)

    def _find_used_inputs(self, number: int) -> set[int]:
        subgraph = self._schedule.subgraphs[number]
        read = (tensor for operator in subgraph["operators"] for tensor in read_by(operator))
        return self._placed(number, {*read, *subgraph["outputs"]}.intersection(subgraph["inputs"]))

    def _new_in(self, turn: Turn, tensors: Iterable[int]) -> list[int]:
        return [tensor for tensor in tensors if self._requests[tensor].first >= turn.first]


def _named(turn: Turn) -> str:
    return f"{turn.operator['name']} ({steps(turn.first, turn.last)})"


def _cause(written: Request, victim: Request, call: Turn, *, is_in_subgraph: bool) -> str:
    is_in_call = is_in_subgraph or not (written.use and written.use.made_at == call.last)
    if is_in_call and victim.first < call.first and call.last < victim.last:
        return (
            f"{label(victim)} must outlast {_named(call)}, "
            f"but a subgraph of that {call.operator['name']} writes {label(written)} over it"
        )
    if is_in_subgraph:
        return (
            f"{label(victim)} is needed while {_named(call)} runs a subgraph, "
            f"which writes {label(written)} over it"
        )
    return f"{_named(call)} copies into {label(written)} while {label(victim)} is still needed"

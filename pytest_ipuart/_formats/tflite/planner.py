"""Where TFLite Micro puts what a plan leaves to it, as its own planner decides.

That is the tensors with no offset, and the work buffers that kernels ask for. A model does not
state those buffers. Only SVDF and LSTM are known to ask for theirs in every build of the runtime,
so it can need more than is found here.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from math import prod
from typing import NamedTuple

from ..._kinds.alloc.records import Span
from .document import Data, TensorId
from .intervals import Intervals
from .schedule import Schedule
from .tensors import ONLINE, Tensor, aligned

_NEVER = -1
"""The runtime's time for a tensor that nothing makes, or that nothing uses."""
_LSTM = "UNIDIRECTIONAL_SEQUENCE_LSTM"
_CELL_STATE, _FEATURE_WEIGHTS = 19, 1
"""The positions of these tensors among the inputs of an LSTM and of an SVDF."""
_MAY_ASK_FOR_BUFFERS = frozenset({
    _LSTM, "SVDF", "CONV_2D", "DEPTHWISE_CONV_2D", "TRANSPOSE_CONV", "FULLY_CONNECTED",
    "BATCH_MATMUL", "AVERAGE_POOL_2D", "MEAN", "SUM", "REDUCE_MAX", "REDUCE_MIN", "ADD_N",
    "MIRROR_PAD",
})  # fmt: skip


class PlannedBuffer(NamedTuple):
    owner: Tensor | str
    """A tensor, or the name of the operator whose kernel works in it."""
    size: int
    offset: int
    life: Span
    """When the buffer lives, in the runtime's own time, which differs from our steps."""
    start: int = 0
    """The offset at which the buffer ends up, whether the plan or the runtime chose it."""

    @property
    def span(self) -> Span:
        return self.start, self.start + self.size


class Layout:
    """All that is in the arena, but for variables with no offset, which the runtime keeps apart.

    As in `GreedyMemoryPlanner`, the largest buffer is placed first, and of equal ones the last.
    Each takes the lowest gap among those that are in place and that live when it does.
    """

    def __init__(self, schedule: Schedule, tensors: Mapping[TensorId, Tensor]) -> None:
        self._times = _Times(schedule)
        wanted = [
            PlannedBuffer(tensor, tensor.size, tensor.offset, self._times.life(tensor.key))
            for tensor in tensors.values()
            if tensor.is_in_arena and not (tensor.is_variable and tensor.offset == ONLINE)
        ]
        for subgraph, operator, life in sorted(self._times.runs, key=lambda run: run.subgraph):
            operands = [
                tensors.get((subgraph, n)) for n in operator["inputs"] + operator["outputs"]
            ]
            sizes = _work_buffers(operator["name"], operands)
            wanted += [
                PlannedBuffer(operator["name"], size, ONLINE, life) for size in sizes if size
            ]
        online = [buffer for buffer in reversed(wanted) if buffer.offset == ONLINE]
        self.buffers: list[PlannedBuffer] = []
        self._reserved: list[Span] = []
        """The span of each of `buffers`, with its end rounded up to the alignment."""
        self._lives = Intervals()
        for buffer in wanted:
            if buffer.offset != ONLINE:
                self._put(buffer, buffer.offset)
        for buffer in sorted(online, key=lambda each: -aligned(each.size)):
            taken = [self._reserved[number] for number in self._lives.meeting(buffer.life)]
            self._put(buffer, _lowest_gap(aligned(buffer.size), taken))
        self.top = max([0, *(end for _, end in self._reserved)])

    def threats(self, spans: Mapping[int, Span]) -> dict[int, str]:
        """Map each span that is free while a kernel may ask for a buffer to that kernel's name."""
        found: dict[int, str] = {}
        for _, operator, life in self._times.runs:
            if operator["name"] in _MAY_ASK_FOR_BUFFERS:
                alive = (self.buffers[number] for number in self._lives.meeting(life))
                held = [buffer.span for buffer in alive if buffer.offset != ONLINE]
                self._lives.spend(len(spans) * len(held))
                for number, (start, end) in spans.items():
                    if not any(low <= start and end <= high for low, high in held):
                        found.setdefault(number, operator["name"])
        return found

    def _put(self, buffer: PlannedBuffer, start: int) -> None:
        self._lives.add(buffer.life, len(self.buffers))
        self.buffers.append(buffer._replace(start=start))
        self._reserved.append((start, start + aligned(buffer.size)))


def _work_buffers(name: str, operands: Sequence[Tensor | None]) -> list[int]:
    """The sizes that the reference kernels ask for, given the inputs and then the output."""
    if name == _LSTM and len(operands) > _CELL_STATE and (state := operands[_CELL_STATE]):
        return [state.size] * 4
    if name == "SVDF" and len(operands) > _FEATURE_WEIGHTS:
        source, weights, output = operands[0], operands[_FEATURE_WEIGHTS], operands[-1]
        if source and weights and output:
            batches_by_filters = prod([*source.dimensions[:1], *weights.dimensions[:1]])
            sums = [prod(output.dimensions)] if source.type.name == "int8" else []
            return [4 * abs(elements) for elements in (batches_by_filters, *sums)]
    return []


def _lowest_gap(size: int, taken: Iterable[Span]) -> int:
    free = 0
    for start, end in sorted(taken):
        if start - free >= size:
            break
        free = max(free, end)
    return free


class _Run(NamedTuple):
    subgraph: int
    operator: Data
    life: Span


class _Times:
    """When the runtime takes each tensor to live, and each operator to run.

    `MarkAllocationLifetimes` counts one for each operator and for each subgraph that it enters, and
    goes through a subgraph again at each call. Only the first call and the last can matter, so
    their times are worked out from the length of each subgraph. An operator's inputs and outputs
    live through all that it calls.
    """

    def __init__(self, schedule: Schedule) -> None:
        self.runs: list[_Run] = []
        self._made: dict[TensorId, int] = {}
        self._used: dict[TensorId, int] = {}
        self._lengths: dict[int, int] = {}
        self._first_call, self._last_call = {0: 0}, {0: 0}
        for number in schedule.turns:
            ends = (end for _, _, end in self._timed(schedule.subgraphs[number]))
            self._lengths[number] = max(ends, default=0)
        for number in reversed(schedule.turns):
            self._go_through(number, schedule.subgraphs[number])

    def life(self, tensor: TensorId) -> Span:
        return self._made.get(tensor, _NEVER), self._used.get(tensor, _NEVER) + 1

    def _go_through(self, number: int, subgraph: Data) -> None:
        first, last, length = (
            self._first_call[number],
            self._last_call[number],
            self._lengths[number],
        )
        self._touch(number, subgraph["inputs"], [], first, last)
        for operator, start, end in self._timed(subgraph):
            self._touch(number, operator["outputs"], operator["inputs"], first + start, last + end)
            self.runs.append(_Run(number, operator, (first + start, last + end + 1)))
            entry = start + 1
            for callee in operator["subgraphs"]:
                earliest, latest = first + entry, last + entry
                self._first_call[callee] = min(self._first_call.get(callee, earliest), earliest)
                self._last_call[callee] = max(self._last_call.get(callee, latest), latest)
                entry += self._lengths[callee] + 1
        self._touch(number, subgraph["outputs"], [], first + length, last + length)

    def _touch(
        self, number: int, written: list[int], read: list[int], start: int, end: int
    ) -> None:
        for tensor in written:
            self._made.setdefault((number, tensor), start)
        for tensor in (*written, *read):
            self._used[number, tensor] = end

    def _timed(self, subgraph: Data) -> Iterator[tuple[Data, int, int]]:
        """Yield each operator with its start and its end, in time from the subgraph's start."""
        end = 0
        for operator in subgraph["operators"]:
            start = end + 1
            end = start + sum(1 + self._lengths[callee] for callee in operator["subgraphs"])
            yield operator, start, end

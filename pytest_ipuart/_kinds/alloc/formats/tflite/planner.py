"""Where TFLite Micro puts the tensors that a plan leaves to it, as its own planner decides.

The kernels' scratch buffers go into the same arena, and the model does not state them. So the
runtime can need more than is found here.
"""

from collections.abc import Iterable, Iterator

from ...records import Span
from .document import ABSENT, Data
from .intervals import Intervals
from .schedule import Schedule, TensorId
from .tensors import ONLINE, Tensor

_NEVER = -1
"""The runtime's time for a tensor that nothing makes, or that nothing uses."""


def layout(schedule: Schedule, tensors: Iterable[Tensor]) -> dict[TensorId, Span]:
    """The span of each tensor, but for variables with no offset, which the runtime keeps apart.

    As in `GreedyMemoryPlanner`, the largest goes first, and of equal ones the last. Each takes the
    lowest gap among those that are in place and that live when it does.
    """
    planned = [t for t in tensors if t.is_in_arena and not (t.is_variable and t.offset == ONLINE)]
    online = [tensor for tensor in reversed(planned) if tensor.offset == ONLINE]
    order = [tensor for tensor in planned if tensor.offset != ONLINE]
    order += sorted(online, key=lambda tensor: -tensor.room)
    made, used = _times(schedule)
    spans: list[Span] = []
    in_place = Intervals()
    for number, tensor in enumerate(order):
        life = (made.get(tensor.key, _NEVER), used.get(tensor.key, _NEVER) + 1)
        start = tensor.offset
        if start == ONLINE:
            start = _lowest_gap(tensor.room, [spans[other] for other in in_place.meeting(life)])
        spans.append((start, start + tensor.room))
        in_place.add(life, number)
    return {tensor.key: span for tensor, span in zip(order, spans, strict=True)}


def _lowest_gap(size: int, taken: Iterable[Span]) -> int:
    free = 0
    for start, end in sorted(taken):
        if start - free >= size:
            break
        free = max(free, end)
    return free


def _times(schedule: Schedule) -> tuple[dict[TensorId, int], dict[TensorId, int]]:
    """When the runtime takes each tensor to be first made, and when last used.

    `MarkAllocationLifetimes` counts one for each operator and for each subgraph that it enters, and
    goes through a subgraph again at each call. Only the first call and the last can matter, so
    their times are worked out from the length of each subgraph. An operator's inputs and outputs
    live through all that it calls.
    """
    subgraphs = schedule.subgraphs
    lengths: dict[int, int] = {}
    for number in schedule.turns:
        lengths[number] = max((end for _, _, end in _timed(subgraphs[number], lengths)), default=0)
    first_call, last_call = {0: 0}, {0: 0}
    made: dict[TensorId, int] = {}
    used: dict[TensorId, int] = {}

    def note(number: int, written: list[int], read: list[int], start: int, end: int) -> None:
        for tensor in written:
            made.setdefault((number, tensor), first_call[number] + start)
        for tensor in {*written, *read} - {ABSENT}:
            used[number, tensor] = last_call[number] + end

    for number in reversed(schedule.turns):
        note(number, subgraphs[number]["inputs"], [], 0, 0)
        for operator, start, end in _timed(subgraphs[number], lengths):
            note(number, operator["outputs"], operator["inputs"], start, end)
            entry = start + 1
            for callee in operator["subgraphs"]:
                earliest, latest = first_call[number] + entry, last_call[number] + entry
                first_call[callee] = min(first_call.get(callee, earliest), earliest)
                last_call[callee] = max(last_call.get(callee, latest), latest)
                entry += lengths[callee] + 1
        note(number, subgraphs[number]["outputs"], [], lengths[number], lengths[number])
    return made, used


def _timed(subgraph: Data, lengths: dict[int, int]) -> Iterator[tuple[Data, int, int]]:
    """Each operator with the times of its start and its end, counted from the subgraph's start."""
    end = 0
    for operator in subgraph["operators"]:
        start = end + 1
        end = start + sum(1 + lengths[callee] for callee in operator["subgraphs"])
        yield operator, start, end

"""A model's tensors with the offsets of its plan, and those that are placed as requests."""

from collections.abc import Iterable, Iterator, Sequence
from math import prod
from typing import NamedTuple

from ..._core.groups import group_by
from ..._core.wording import count, excerpt
from ..._kinds.alloc.records import Request, Reuse, Span, Use, plain_shape
from . import codes
from .document import NPU, Data, TensorId
from .flatbuffer import damaged
from .schedule import Schedule

ALIGNMENT = 16
ONLINE = -1
"""The offset that leaves a tensor to the runtime's own planner."""
_LARGEST_TENSOR = 2**32
_NO_NAMES = ("", "<unnamed>")
# In these operators, each element of the output depends only on the same element of the input.
_IN_PLACE = frozenset({
    "ADD", "SUB", "MUL", "RELU", "RELU6", "LOGISTIC", "TANH", "RESHAPE", "SQUEEZE", "EXPAND_DIMS",
})  # fmt: skip


def aligned(size: int) -> int:
    return size + -size % ALIGNMENT


class Tensor(NamedTuple):
    key: TensorId
    name: str
    origin: str
    type: codes.Type
    dimensions: Sequence[int]
    size: int
    """The tensor's bytes, or 0 if the runtime refuses its type."""
    offset: int
    has_data: bool
    is_variable: bool

    @property
    def label(self) -> str:
        return f"tensor {self.key[1]}" if self.name in _NO_NAMES else self.name

    @property
    def shape(self) -> str:
        return f"{self.type.name}[{','.join(map(str, self.dimensions))}]"

    @property
    def is_in_arena(self) -> bool:
        """Whether the runtime gives it memory, which it does even if nothing refers to it."""
        return self.size > 0 and (self.is_variable or not self.has_data)

    def describe(self) -> str:
        particulars = f"{plain_shape(self.shape)}, {count(self.size, 'byte')}, {self.origin}"
        return f"{excerpt(self.label, 60)} ({particulars})"


class Tensors:
    """The tensors of one model. Its requests are numbered from ``first_position``."""

    def __init__(self, schedule: Schedule, offsets: Iterable[int], first_position: int) -> None:
        self._schedule = schedule
        self.every = {each.key: each for each in _tensors(schedule.subgraphs, iter(offsets))}
        self.placed: dict[int, Request] = {}
        """The tensors that have an offset and a step, scratches aside, by their positions."""
        self.positions: dict[TensorId, int] = {}
        """Each placed tensor's key in `placed`. A repeated variable has its original's."""
        self.variables: dict[int, Span] = {}
        """The span of each placed variable, by its key in `placed`. Repeats are left out."""
        self.scratches: list[Request] = []
        self.without_request: list[Tensor] = []
        """The other tensors that have an offset: fast scratches, and those that nothing uses."""
        self.top = 0
        """The highest end of a tensor that has an offset, fast scratches aside."""
        self.online: list[Request] = []
        """The tensors that the plan leaves to the runtime."""
        self.fast_scratch_bytes = 0

        in_arena = [tensor for tensor in self.every.values() if tensor.is_in_arena]
        originals = self._originals(in_arena)
        for tensor in in_arena:
            key, has_offset = tensor.key, tensor.offset != ONLINE
            is_fast_scratch = key in schedule.fast_scratches and key not in schedule.scratches
            if is_fast_scratch:
                # The NPU may use another memory for it, whatever its offset.
                self.fast_scratch_bytes = max(self.fast_scratch_bytes, _sure_size(tensor))
            elif has_offset:
                self.top = max(self.top, tensor.offset + tensor.size)
            if is_fast_scratch or key not in schedule.lives:
                self.without_request += [tensor] if has_offset else []
            elif key in schedule.scratches:
                self.scratches += self._scratch(tensor) if has_offset else ()
            elif has_offset:
                self._place(tensor, first_position + len(self.placed), originals.get(key, key))
            elif not tensor.has_data:
                self.online.append(self._left_to_runtime(tensor))

    def listed(self, subgraph: int, numbers: Iterable[int]) -> list[Tensor | None]:
        """Give a subgraph's tensors by their numbers, with None for one that is left out."""
        return [self.every.get((subgraph, number)) for number in numbers]

    def placed_of(self, subgraph: int, numbers: Iterable[int]) -> set[int]:
        """Give the positions of those of a subgraph's tensors that are placed."""
        keys = ((subgraph, number) for number in numbers)
        return {self.positions[key] for key in keys if key in self.positions}

    def _originals(self, tensors: Sequence[Tensor]) -> dict[TensorId, TensorId]:
        """Map each variable that only repeats another to that one.

        Vela lists the state of an LSTM again for each time that the NPU writes to it.
        """
        lives, operations = self._schedule.lives, self._schedule.operations
        variables = (each for each in tensors if each.is_variable and each.key in lives)
        originals = {}
        for alike in group_by(variables, lambda each: (each.name, each.offset, each.size)).values():
            writes = filter(None, (lives[each.key].made_at for each in alike))
            if any(operations[step] == NPU for step in writes):
                originals.update({each.key: alike[0].key for each in alike})
        return originals

    def _place(self, tensor: Tensor, position: int, original: TensorId) -> None:
        schedule, size = self._schedule, _sure_size(tensor)
        life = schedule.lives[tensor.key]
        use = Use(
            origin=tensor.origin,
            role="variable" if tensor.is_variable else "",
            made_at=life.made_at,
            read_at=tuple(life.read_at),
            over_input=_reuse(None if life.made_at is None else schedule.operations[life.made_at]),
            is_kept=tensor.is_variable or life.is_result,
            is_judged=tensor.key == original,
        )
        first, last = life.first, life.last
        if tensor.is_variable:
            first, last = schedule.first_step, schedule.last_step
        span = (tensor.offset, tensor.offset + size)
        self.placed[position] = Request(
            first, last, size, ALIGNMENT, span, name=tensor.label, shape=tensor.shape, use=use
        )
        self.positions[tensor.key] = self.positions.get(original, position)
        if tensor.is_variable and use.is_judged:
            self.variables[position] = span

    def _left_to_runtime(self, tensor: Tensor) -> Request:
        life = self._schedule.lives[tensor.key]
        first, last, size = life.first, life.last, tensor.size
        use = Use(role="variable" if tensor.is_variable else "")
        return Request(
            first, last, size, ALIGNMENT, None, name=tensor.label, shape=tensor.shape, use=use
        )

    def _scratch(self, tensor: Tensor) -> Iterator[Request]:
        """Make a request for each run of the NPU, as the scratch holds nothing between them."""
        size, steps = _sure_size(tensor), self._schedule.scratches[tensor.key]
        for step in steps:
            use = Use(role="scratch", is_judged=step == steps[0])
            span = (tensor.offset, tensor.offset + size)
            yield Request(
                step, step, size, 1, span, name=tensor.label, shape="NPU scratch", use=use
            )


def _tensors(subgraphs: Sequence[Data], offsets: Iterator[int]) -> Iterator[Tensor]:
    for owner, subgraph in enumerate(subgraphs):
        title = f" ({excerpt(subgraph['name'], 40)})" if subgraph["name"] else ""
        for number, tensor in enumerate(subgraph["tensors"]):
            type_ = codes.type_of(tensor["type"])
            yield Tensor(
                key=(owner, number),
                name=tensor["name"],
                origin=f"tensor {number} of subgraph {owner}{title}",
                type=type_,
                dimensions=tensor["shape"],
                # A kernel works out a dimension of -1 as the model loads, and it is at least 1.
                size=abs(prod(tensor["shape"])) * (type_.width or 0),
                offset=next(offsets),
                has_data=tensor["has_data"],
                is_variable=tensor["is_variable"],
            )


def _sure_size(tensor: Tensor) -> int:
    if min(tensor.dimensions, default=1) < 0 or tensor.size >= _LARGEST_TENSOR:
        what = excerpt(f"{tensor.type.name}{tensor.dimensions}")
        raise damaged(f"{tensor.origin} has an offset, but {what} has no size to place")
    return tensor.size


def _reuse(maker: str | None) -> Reuse:
    """Say where this operator may write its output over an input.

    The NPU's operations are judged one by one, from its command stream.
    """
    return "anywhere" if maker == NPU else "same span" if maker in _IN_PLACE else "never"

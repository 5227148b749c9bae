"""A model's tensors as requests, with the offsets of its plan."""

from collections.abc import Iterator, Sequence
from math import prod

from ....._core.wording import excerpt
from ...records import Request, Reuse, Use
from . import codes
from .document import Data
from .schedule import NPU, Life, Schedule, TensorId
from .tables import damaged

ALIGNMENT = 16
_ONLINE = -1
"""The offset that leaves a tensor to the runtime's own planner."""
_LARGEST_TENSOR = 2**32
_NO_NAMES = ("", "<unnamed>")
# Each element of the output depends on the same element of the input alone.
_IN_PLACE = frozenset({
    "ADD", "SUB", "MUL", "RELU", "RELU6", "LOGISTIC", "TANH", "RESHAPE", "SQUEEZE", "EXPAND_DIMS",
})  # fmt: skip


class Tensors:
    def __init__(
        self, subgraphs: Sequence[Data], offsets: Sequence[int], schedule: Schedule
    ) -> None:
        self.placed: list[Request] = []
        self.scratches: list[Request] = []
        self.online = self.fast_scratch_bytes = self.fast_scratch_end = 0
        self._subgraphs, self._schedule = subgraphs, schedule
        self._variables: set[tuple[str, int, int]] = set()
        every = ((n, m) for n, each in enumerate(subgraphs) for m in range(len(each["tensors"])))
        for key, offset in zip(every, offsets, strict=True):
            tensor = self._tensor(key)
            if key not in schedule.lives or tensor["has_data"] or 0 in tensor["shape"]:
                continue
            if key in schedule.scratches:
                self.scratches += self._scratch(key, offset) if offset != _ONLINE else ()
            elif key in schedule.fast_scratches:
                # The NPU may use another memory for it, whatever its offset.
                size = self._size(key)
                self.fast_scratch_bytes = max(self.fast_scratch_bytes, size)
                self.fast_scratch_end = max(self.fast_scratch_end, max(offset, 0) + size)
            elif offset == _ONLINE:
                self.online += 1
            else:
                self.placed.append(self._placed(key, offset, schedule.lives[key]))

    def _placed(self, key: TensorId, offset: int, life: Life) -> Request:
        tensor, size = self._tensor(key), self._size(key)
        is_variable, is_repeated = tensor["is_variable"], False
        if is_variable:
            # Vela lists the state of an LSTM again for each write to it.
            is_repeated = (tensor["name"], offset, size) in self._variables
            self._variables.add((tensor["name"], offset, size))
        maker = None if life.made_at is None else self._schedule.operations[life.made_at]
        use = Use(
            origin=self._origin(key),
            role="variable" if is_variable else "",
            made_at=life.made_at,
            read_at=tuple(life.read_at),
            over_input=_reuse(maker),
            is_kept=is_variable or life.is_result,
            is_judged=not is_repeated,
        )
        first, last = (0, self._schedule.last_step) if is_variable else (life.first, life.last)
        shape = f"{codes.type_of(tensor['type']).name}[{','.join(map(str, tensor['shape']))}]"
        span = (offset, offset + size)
        return Request(
            first, last, size, ALIGNMENT, span, name=self._name(key), shape=shape, use=use
        )

    def _scratch(self, key: TensorId, offset: int) -> Iterator[Request]:
        """A request for each run of the NPU, as the scratch holds nothing between them."""
        size, steps = self._size(key), self._schedule.scratches[key]
        for step in steps:
            use = Use(role="scratch", is_judged=step == steps[0])
            span = (offset, offset + size)
            yield Request(
                step, step, size, 1, span, name=self._name(key), shape="NPU scratch", use=use
            )

    def _tensor(self, key: TensorId) -> Data:
        subgraph, number = key
        tensor: Data = self._subgraphs[subgraph]["tensors"][number]
        return tensor

    def _size(self, key: TensorId) -> int:
        tensor = self._tensor(key)
        name, width = codes.type_of(tensor["type"])
        size = prod(tensor["shape"]) * (width or 0)
        if min(tensor["shape"], default=1) < 0 or not 0 < size < _LARGEST_TENSOR:
            what = excerpt(f"{name}{tensor['shape']}")
            raise damaged(f"{self._origin(key)} has an offset, but {what} has no size to place")
        return size

    def _name(self, key: TensorId) -> str:
        name: str = self._tensor(key)["name"]
        return f"tensor {key[1]}" if name in _NO_NAMES else name

    def _origin(self, key: TensorId) -> str:
        subgraph, number = key
        name = self._subgraphs[subgraph]["name"]
        return f"tensor {number} of subgraph {subgraph}" + (
            f" ({excerpt(name, 40)})" if name else ""
        )


def _reuse(maker: str | None) -> Reuse:
    """Nothing tells in which order the NPU reads and writes, so Vela is trusted there."""
    return "anywhere" if maker == NPU else "same span" if maker in _IN_PLACE else "never"

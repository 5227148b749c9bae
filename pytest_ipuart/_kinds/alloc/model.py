"""The allocation artifact."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar, Literal

from ..._core.artifact import Artifact, Facts
from ..._core.findings import Finding
from . import sweep
from .records import Memory, Request, conflict_pairs
from .verdict import Verdict, decide

FACTS = (
    "verdict", "tile", "requests", "roots", "conflicts",
    "capacity_bytes", "peak_bytes", "peak_step", "headroom_bytes",
)  # fmt: skip


@dataclass(frozen=True, repr=False)
class Alloc(Artifact):
    """A memory placement problem, with or without an answer."""

    kind: ClassVar[str] = "alloc"
    requests: tuple[Request, ...]
    memory: Memory
    state: Literal["problem", "failed", "placed"]
    tile: int | None = None
    _time_limit: float = field(default=0, compare=False)
    _notes: tuple[Finding, ...] = ()

    @cached_property
    def _pairs(self) -> tuple[tuple[int, int], ...]:
        return conflict_pairs(self.requests)

    @cached_property
    def _verdict(self) -> Verdict:
        if self.state == "placed":
            return Verdict("placed", "the file holds a full placement")
        return decide(self.memory, self.requests, self._pairs, self._time_limit)

    @cached_property
    def _lasting_facts(self) -> Facts:
        """All but the verdict, which can depend on a time limit."""
        peak, step = sweep.peak(sweep.loads(self.requests))
        capacity = self.memory.capacity
        return {
            "tile": self.tile,
            "requests": len(self.requests),
            "roots": sum([len(request.members) for request in self.requests]),
            "conflicts": len(self._pairs),
            "capacity_bytes": capacity,
            "peak_bytes": peak,
            "peak_step": step,
            "headroom_bytes": None if capacity is None else capacity - peak,
        }

    def measure(self) -> Facts:
        return {"verdict": self._verdict.name, **self._lasting_facts}

"""The allocation artifact."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar, Literal, NamedTuple

from ..._core.artifact import Artifact
from ..._core.facts import Fact, Facts
from ..._core.findings import Finding, JsonPath
from . import sweep
from .records import Memory, Request, conflict_pairs
from .solve.verdict import Verdict, decide

TILE = Fact("tile", is_label=True)
HEADROOM = Fact("headroom_bytes", "byte", worse="lower")
CAPACITY = Fact("capacity_bytes", "byte", worse="lower")
FACTS = (
    Fact("verdict", is_label=True),
    TILE,
    Fact("requests", "request"),
    Fact("roots", "root"),
    Fact("conflicts", "conflict"),
    CAPACITY,
    Fact("peak_bytes", "byte", worse="higher", adds_up=True),
    Fact("peak_step", is_label=True),
    HEADROOM,
)


class Places(NamedTuple):
    """Where findings point. Each format says this of its own files."""

    whole: str
    """What the file describes, such as "tile 3"."""
    requests: JsonPath = ()
    state: JsonPath = ()


@dataclass(frozen=True, repr=False)
class Alloc(Artifact):
    """A memory placement problem, with or without an answer."""

    kind: ClassVar[str] = "alloc"
    requests: tuple[Request, ...]
    memory: Memory
    state: Literal["problem", "failed", "placed"]
    tile: int | None = None
    _places: Places = field(kw_only=True, compare=False)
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

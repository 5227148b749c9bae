"""The allocation artifact."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import ClassVar, Literal, NamedTuple

from boltons.dictutils import FrozenDict

from ..._core.artifact import Artifact
from ..._core.facts import NO_FACTS, Fact, Facts, Part
from ..._core.findings import Finding, JsonPath
from ..._core.secrecy import masked
from ..._core.wording import count
from . import legality, sweep, usage
from .causes import backgrounds
from .program import Clash, Program
from .records import Memory, Request, by_memory, conflict_pairs
from .solve.verdict import Verdict, decide


def _not_donated(facts: Facts) -> int:
    """The bytes that donations could still save."""
    sizes = [facts.get(f"{role}_bytes") for role in ("argument", "output", "alias")]
    arguments, outputs, donated = (size if isinstance(size, int) else 0 for size in sizes)
    return min(arguments, outputs) - donated


TILE = Fact("tile", is_label=True)
HEADROOM = Fact("headroom_bytes", "byte", worse="lower")
CAPACITY = Fact("capacity_bytes", "byte", worse="lower")
_OF_PROBLEMS = (
    Fact("verdict", is_label=True),
    TILE,
    Fact("requests", "request"),
    Fact("roots", "root"),
    Fact("conflicts", "conflict"),
    CAPACITY,
    Fact("peak_bytes", "byte", worse="higher", adds_up=True),
    Fact("peak_step", is_label=True),
    Fact("peak_by_memory", "byte", worse="higher"),
    HEADROOM,
)
PROBLEM_FACTS = tuple(fact.name for fact in _OF_PROBLEMS)
DOCUMENT_FACTS = tuple(name for name in PROBLEM_FACTS if name not in ("tile", "roots"))
_OF_NPU = (
    Fact("accelerator", is_label=True, leads=True),
    Fact("npu_operations", "kernel", adds_up=True, is_incidental=True),
    Fact("dma_operations", "DMA", adds_up=True),
    Fact("read_bytes", "byte", adds_up=True, is_incidental=True),
    Fact("write_bytes", "byte", adds_up=True),
    Fact("weight_bytes", "byte", adds_up=True),
    Fact("dma_bytes", "byte", adds_up=True),
    Fact("scratch_used_bytes", "byte", worse="higher"),
    Fact("fast_scratch_used_bytes", "byte", worse="higher"),
    Fact("undecided_operators", "operator", worse="higher", stands_alone=True),
)
MODEL_FACTS = (
    "arena_bytes", "fast_scratch_bytes", "cpu_operators", "npu_operators", "requests",
    "online_tensors", "peak_bytes", "peak_step",
)  # fmt: skip
NPU_FACTS = tuple(fact.name for fact in _OF_NPU)
FACTS = (
    *_OF_PROBLEMS,
    Fact("temp_bytes", "byte", worse="higher", leads=True),
    Fact("total_bytes", "byte", worse="higher", is_incidental=True),
    Fact("argument_bytes", "byte", worse="higher"),
    Fact("output_bytes", "byte", worse="higher"),
    Fact("alias_bytes", "byte", worse="lower", leads=True, rest=_not_donated),
    Fact("constant_bytes", "byte", worse="higher"),
    Fact("host_bytes", "byte", worse="higher"),
    Fact("temp_peak_bytes", "byte", worse="higher"),
    Fact("fragmentation"),
    Fact("arena_bytes", "byte", worse="higher", leads=True),
    Fact("fast_scratch_bytes", "byte", worse="higher", leads=True),
    Fact("online_tensors", "tensor", stands_alone=True),
    Fact("npu_operators", "operator", stands_alone=True),
    Fact("cpu_operators", "operator", worse="higher", adds_up=True, leads=True),
    *_OF_NPU,
)
_NO_SETTING = "the setting `alloc.capacity` does not give the memory's size"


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
    memories: tuple[Memory, ...]
    """Its address spaces. Only a table or a document can have several."""
    state: Literal["problem", "failed", "placed"]
    """Whether no allocator has run, one gave up, or the requests have addresses."""
    tile: int | None = None
    _places: Places = field(default=Places("the allocation"), kw_only=True, compare=False)
    _time_limit: float = field(default=0, compare=False)
    _notes: tuple[Finding, ...] = ()
    _program: Program | None = field(default=None, compare=False)
    _unrecorded_facts: Facts = field(default=NO_FACTS, compare=False)
    """The facts that no golden holds, such as those that a change of the settings would move."""
    _may_be_higher: Mapping[str, str] = field(default=FrozenDict(), compare=False)
    """The facts that are only lower bounds, each with the cause."""
    _may_be_lower: Mapping[str, str] = field(default=FrozenDict(), compare=False)
    """The facts that are only upper bounds, each with the cause."""

    @property
    def memory(self) -> Memory:
        """The first memory, which for most files is the only one."""
        return self.memories[0]

    @cached_property
    def _occupants(self) -> tuple[Request, ...]:
        """All that takes memory. Findings' marks are positions among these."""
        return self.requests + self._program.scratches if self._program else self.requests

    @cached_property
    def _pairs(self) -> tuple[tuple[int, int], ...]:
        return conflict_pairs(self.requests)

    @cached_property
    def _clashes(self) -> Sequence[Clash] | None:
        """The overlaps, if the reader found them or the facts need them too."""
        if self.memory.is_of_document:
            found = legality.clashes_of(self.memory, self.requests)
            return list(islice(found, legality.MOST_OVERLAPS + 1))
        return self._program.clashes if self._program else None

    @cached_property
    def _live(self) -> Mapping[str, sweep.Curve]:
        """The bytes in use in each memory, by its name. A program counts its own."""
        held, curves = by_memory(self.requests), {}
        for memory in self.memories:
            positions = held.get(memory.name, ())
            has_all = len(positions) == len(self.requests)
            own = self.requests if has_all else [self.requests[at] for at in positions]
            if not memory.is_of_document:
                curve = sweep.live_bytes(sweep.loads(own))
            elif self._clashes:
                curve = usage.occupied(own)
            else:
                curve = usage.occupied_if_apart(self.requests, positions)
            curves[memory.name] = curve
        return curves

    @property
    def _counted(self) -> sweep.Curve:
        """What `peak_bytes` is the peak of: a document's first memory, or else all together."""
        if self.memory.is_of_document or len(self.memories) == 1:
            return self._live[self.memory.name]
        return sweep.live_bytes(sweep.loads(self.requests))

    @cached_property
    def _verdict(self) -> Verdict:
        if self.memory.is_of_document and (lacking := sum([not r.span for r in self.requests])):
            why = "a document is never searched for a placement; write the problem as a table"
            return Verdict("unknown", f"{count(lacking, 'buffer')} with no offset: {why}")
        if self.state == "placed":
            return Verdict("placed", "the file holds a full placement")
        return decide(self.memories, self.requests, self._pairs, self._time_limit)

    @property
    def _is_repeatable(self) -> bool:
        return "_verdict" not in vars(self) or not self._verdict.is_timed  # no search for this

    @cached_property
    def _lasting_facts(self) -> Facts:
        """All but the verdict, which can depend on a time limit."""
        if self._program:
            return self._program.facts
        peak, step = self._counted.peak
        peaks = {masked(name): curve.peak[0] for name, curve in self._live.items() if name}
        capacity, is_document = self.memory.capacity, self.memory.is_of_document
        # A table's memories all have the same capacity, so the fullest has the least room.
        fullest = peak if is_document else max(peaks.values(), default=peak)
        facts = {
            "tile": self.tile,
            "requests": len(self.requests),
            "roots": sum([len(request.members) for request in self.requests]),
            "conflicts": len(self._pairs),
            "capacity_bytes": capacity,
            "peak_bytes": peak,
            "peak_step": step,
            **({"peak_by_memory": peaks} if peaks else {}),
            "headroom_bytes": None if capacity is None else capacity - fullest,
        }
        return {k: v for k, v in facts.items() if k in DOCUMENT_FACTS} if is_document else facts

    def measure(self) -> Facts:
        return {"verdict": self._verdict.name, **self._lasting_facts, **self._unrecorded_facts}

    @cached_property
    def _parts(self) -> Sequence[Part]:
        part = Part(self.facts, may_be_higher=self._may_be_higher, may_be_lower=self._may_be_lower)
        if self.facts.get(CAPACITY.name) is None:
            own = "the first memory has no `capacity`, and " if self.memory.is_of_document else ""
            why = dict.fromkeys((CAPACITY.name, HEADROOM.name), own + _NO_SETTING)
            part = part._replace(why_each_unknown=why)
        if program := self._program:
            told = backgrounds(program, self.memory, self.requests)
            part = part._replace(why_unknown=program.why_unknown, each_background=told)
            if taken := [a.size for a in self.memory.arenas if "argument" in a.roles]:
                arguments = f"{len(taken)}, of {sum(taken)} bytes"
                part = part._replace(circumstances=(("arguments", arguments),))
        return [part]

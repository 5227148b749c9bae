"""The collective-schedule artifact."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar

from ..._core.artifact import Artifact
from ..._core.facts import Fact, Facts
from ..._core.findings import Finding
from .program import Program, assemble
from .proof.stages import Claim, Proof, prove
from .records import Gpu, Header, Step
from .runtimes import LOOSEST, Runtime

FACTS = (
    Fact("collective", is_label=True),
    Fact("gpus", "GPU"),
    Fact("steps", "step", worse="higher", adds_up=True),
    Fact("channels", "channel"),
    Fact("thread_blocks", "thread block", worse="higher"),
    Fact("scratch_chunks", "chunk", worse="higher"),
    Fact("chunks_sent", "chunk", worse="higher", adds_up=True),
    Fact("busiest_link_chunks", "chunk", worse="higher"),
    Fact("longest_chain", "message", worse="higher", is_proved=True),
    Fact("root", is_label=True, is_proved=True),
)


@dataclass(frozen=True, repr=False)
class Collective(Artifact):
    """An MSCCL schedule, in the file's order."""

    kind: ClassVar[str] = "collective"
    header: Header
    gpus: tuple[Gpu, ...]
    _runtime: Runtime = field(default=LOOSEST, compare=False)
    _max_bytes: int | None = field(default=None, compare=False, kw_only=True)
    _notes: tuple[Finding, ...] = field(default=(), compare=False)

    @cached_property
    def steps(self) -> tuple[Step, ...]:
        return tuple(step for gpu in self.gpus for block in gpu.blocks for step in block.steps)

    @cached_property
    def _program(self) -> Program:
        return assemble(self.gpus)

    @cached_property
    def _proof(self) -> Proof:
        return self._prove(Claim())

    def _prove(self, claim: Claim) -> Proof:
        return prove(self.header, self.gpus, self._program, self._runtime, self._max_bytes, claim)

    @cached_property
    def _traffic(self) -> Counter[tuple[int, int]]:
        """Chunks sent from one GPU to another, over all channels."""
        steps, traffic = self._program.steps, Counter[tuple[int, int]]()
        for link, sends in self._program.sends.items():
            traffic[link.sender, link.receiver] += sum([steps[index].cnt for index in sends])
        return traffic

    def measure(self) -> Facts:
        blocks = self._program.blocks
        return {
            "collective": self.header.coll,
            "gpus": self.header.ngpus,
            "steps": sum(len(block.steps) for block in blocks),
            "channels": len({block.chan for block in blocks if max(block.send, block.recv) >= 0}),
            "thread_blocks": max((len(gpu.blocks) for gpu in self.gpus), default=0),
            "scratch_chunks": max((gpu.s_chunks for gpu in self.gpus), default=0),
            "chunks_sent": self._traffic.total(),
            "busiest_link_chunks": max(self._traffic.values(), default=0),
            "longest_chain": self._proof.longest_chain,
            "root": self._proof.root,
        }

"""The artifact for an MSCCL schedule."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from ...._core.facts import Facts
from ...._core.findings import Finding
from .. import rules
from ..layout import PROVABLE, normal_name
from ..model import Heading, Provable
from ..proof.stages import Claim, Proof
from ..records import Lane
from .lanes import lane
from .program import Program, assemble
from .proof.structure import misfit
from .records import Gpu, Header, Step, byte_range
from .runtimes import LOOSEST, Runtime


@dataclass(frozen=True, repr=False)
class Schedule(Provable):
    header: Header
    gpus: tuple[Gpu, ...]
    _runtime: Runtime = field(default=LOOSEST, compare=False)
    _max_bytes: int | None = field(default=None, compare=False, kw_only=True)
    _notes: tuple[Finding, ...] = field(default=(), compare=False)

    @cached_property
    def _program(self) -> Program:
        return assemble(self.gpus)

    @property
    def _heading(self) -> Heading:
        header, stated = self.header, normal_name(self.header.coll)
        is_open = header.coll in LOOSEST.collectives and stated not in PROVABLE
        return Heading(
            collective=header.coll,
            promise=stated if stated in PROVABLE else None,
            open_ended=f'coll="{header.coll}"' if is_open else None,
            gpus=header.ngpus,
            has_placement=bool(header.placements),
            where="algo",
            line=header.line,
        )

    def _steps(self) -> Iterator[Step]:
        return (step for gpu in self.gpus for block in gpu.blocks for step in block.steps)

    def _counts(self) -> Facts:
        blocks = self._program.blocks
        return {
            "steps": sum(len(block.steps) for block in blocks),
            "channels": len({block.chan for block in blocks if max(block.send, block.recv) >= 0}),
            "thread_blocks": max((len(gpu.blocks) for gpu in self.gpus), default=0),
            "scratch_chunks": max((gpu.s_chunks for gpu in self.gpus), default=0),
        }

    def _traffic(self) -> Counter[tuple[int, int]]:
        steps, traffic = self._program.steps, Counter[tuple[int, int]]()
        for link, sends in self._program.sends.items():
            traffic[link.sender, link.receiver] += sum([steps[index].cnt for index in sends])
        return traffic

    def _prove(self, claim: Claim) -> Proof:
        from .proof.stages import prove  # a run with no such file need not load the proof

        return prove(self.header, self.gpus, self._program, self._runtime, self._max_bytes, claim)

    def _misfit(self, collective: str) -> str | None:
        return misfit(collective, self.header)

    def _lane(self, step: Step) -> Lane:
        return lane(self.gpus, step)

    def _remarks(self) -> Iterator[Finding]:
        yield from self._notes
        header = self.header
        least, most = byte_range(header)
        if not header.placements:
            message = "inplace and outofplace are both 0, so races and the result were not checked"
            yield rules.NEVER_CHOSEN.finding(message, "algo", line=header.line).hiding_more()
        elif least == most if self._runtime.is_original else least > most > 0:
            message = f"no size lies between minBytes={least} and maxBytes={most}"
            yield rules.NEVER_CHOSEN.finding(message, "algo", line=header.line)

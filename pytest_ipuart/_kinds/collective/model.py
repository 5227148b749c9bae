"""The collective artifact, and what those that can be proved have in common."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NamedTuple

from ..._core.artifact import Artifact
from ..._core.facts import Fact, Facts
from ..._core.findings import Finding
from .proof.stages import Claim, Proof
from .records import Lane, Step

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
FACT_NAMES = tuple(fact.name for fact in FACTS)


class Heading(NamedTuple):
    """What a file says of itself."""

    collective: str | None
    """As it is written."""
    promise: str | None
    """The result that this stands for, if any."""
    open_ended: str | None
    """The file's words for a collective that is legal, and promises no result."""
    gpus: int
    has_placement: bool
    where: str
    line: int | None
    root: int | None = None
    """The root, if the file names one."""
    is_document: bool = False


@dataclass(frozen=True, repr=False)
class Collective(Artifact):
    """An MSCCL schedule, an MSCCL++ plan, a document of rounds, or a compiled XLA module."""

    kind: ClassVar[str] = "collective"

    @cached_property
    def steps(self) -> tuple[Step, ...]:
        """In the file's order. A module has none, as a library carries out its collectives."""
        return tuple(self._steps())

    def _steps(self) -> Iterator[Step]:
        return iter(())


@dataclass(frozen=True, repr=False)
class Provable(Collective):
    """A collective whose steps are known."""

    @cached_property
    def _proof(self) -> Proof:
        return self._prove(Claim())

    def measure(self) -> Facts:
        traffic = self._traffic()
        return {
            "collective": self._heading.collective,
            "gpus": self._heading.gpus,
            **self._counts(),
            "chunks_sent": traffic.total(),
            "busiest_link_chunks": max(traffic.values(), default=0),
            "longest_chain": self._proof.longest_chain,
            "root": self._proof.root,
        }

    # Schedules, plans and rounds each define the rest. Rounds have no lanes.

    @property
    def _heading(self) -> Heading:
        raise NotImplementedError

    def _counts(self) -> Facts:
        """The facts from `steps` to `scratch_chunks`."""
        raise NotImplementedError

    def _traffic(self) -> Counter[tuple[int, int]]:
        """Chunks sent from one GPU to another, over all channels."""
        raise NotImplementedError

    def _prove(self, claim: Claim) -> Proof:
        raise NotImplementedError

    def _misfit(self, collective: str) -> str | None:
        """Why its buffers cannot be those of this collective, as the end of a sentence."""
        raise NotImplementedError

    def _lane(self, step: Step) -> Lane:
        """The thread block that holds this step."""
        raise NotImplementedError

    def _remarks(self) -> Iterator[Finding]:
        """What is wrong with the file, apart from all that a proof is about."""
        raise NotImplementedError

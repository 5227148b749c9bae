"""The artifact for a document of rounds."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, starmap

from ...._core.facts import Facts
from ...._core.findings import Finding
from ..model import FACT_NAMES, Heading, Provable
from ..proof.stages import Claim, Proof
from ..records import Step
from .records import Header, Round, as_step, placed

FACTS = tuple(name for name in FACT_NAMES if name not in ("channels", "thread_blocks"))


@dataclass(frozen=True, repr=False)
class Rounds(Provable):
    header: Header
    rounds: tuple[Round, ...]

    @property
    def _heading(self) -> Heading:
        return Heading(
            collective=self.header.goal,
            promise=self.header.goal,
            open_ended=None,
            gpus=self.header.ranks,
            has_placement=True,
            where="",
            line=None,
            root=self.header.root,
            is_document=True,
        )

    def _steps(self) -> Iterator[Step]:
        return starmap(as_step, placed(self.rounds))

    def _counts(self) -> Facts:
        return {"steps": sum(map(len, self.rounds)), "scratch_chunks": self.header.scratch}

    def _traffic(self) -> Counter[tuple[int, int]]:
        return Counter([(t.src, t.dst) for t in chain.from_iterable(self.rounds) if t.src != t.dst])

    def _prove(self, claim: Claim) -> Proof:
        """Prove the document's own goal and root, as any other claim is refused before this."""
        from .proof import prove  # a run with no such file need not load the proof

        sending = {
            n for n, transfers in enumerate(self.rounds) for t in transfers if t.src != t.dst
        }
        return Proof(prove(self.header, self.rounds), len(sending), self.header.root)

    def _misfit(self, collective: str) -> None:
        """Find nothing, as the reader has refused chunks that do not fit the goal."""

    def _remarks(self) -> Iterator[Finding]:
        return iter(())

"""The artifact for an MSCCL++ plan."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from math import ceil

from ...._core.facts import Facts
from ...._core.findings import Finding
from ...._core.wording import excerpt
from .. import rules
from ..model import Heading, Provable
from ..proof.stages import Claim, Proof
from ..records import Lane, Step
from .proof.structure import misfit
from .records import Flaw, Gpu, Header
from .wording import Listing


@dataclass(frozen=True, repr=False)
class Plan(Provable):
    header: Header
    gpus: tuple[Gpu, ...]
    _listing: Listing = field(compare=False)
    _flaws: tuple[Flaw, ...] = field(compare=False)
    """Those that came to light while its indexes were resolved."""
    _max_bytes: int | None = field(compare=False)

    @property
    def _heading(self) -> Heading:
        stated, promise = self.header.collective, self.header.promise
        is_open = stated is not None and promise is None
        return Heading(
            collective=stated,
            promise=promise,
            open_ended=f"the collective '{excerpt(str(stated), 40)}'" if is_open else None,
            gpus=len(self.gpus),
            has_placement=True,
            where="",
            line=1,
        )

    def _steps(self) -> Iterator[Step]:
        return iter(self._listing.steps)

    def _counts(self) -> Facts:
        operations = self._listing.operations
        used = {(each.gpu, link) for each in operations if each.via for link in each.links}
        return {
            "steps": len(operations),
            "channels": max(Counter((gpu, link.peer) for gpu, link in used).values(), default=0),
            "thread_blocks": max((len(gpu.blocks) for gpu in self.gpus), default=0),
            "scratch_chunks": max((gpu.sizes["s"] for gpu in self.gpus), default=0),
        }

    def _traffic(self) -> Counter[tuple[int, int]]:
        by_slices = Counter[tuple[tuple[int, int], int]]()
        for each in self._listing.operations:
            reads = [((peer, each.gpu), one) for one in each.sources for peer in one.gpus]
            writes = [((each.gpu, peer), one) for one in each.destinations for peer in one.gpus]
            for (sender, receiver), operand in reads + writes:
                if sender != receiver and min(sender, receiver) >= 0 and each.slice.of > 0:
                    by_slices[(sender, receiver), each.slice.of] += operand.size
        exact: dict[tuple[int, int], Fraction] = {}
        for (link, slices), chunks in by_slices.items():
            exact[link] = exact.get(link, 0) + Fraction(chunks, slices)
        return Counter({link: ceil(chunks) for link, chunks in exact.items()})

    def _prove(self, claim: Claim) -> Proof:
        from .proof.stages import prove  # a run with no such file need not load the proof

        return prove(self.header, self.gpus, self._listing, self._flaws, self._max_bytes, claim)

    def _misfit(self, collective: str) -> str | None:
        # With a collective of its own, that is a fault of structure.
        return None if self.header.promise else misfit(collective, self.gpus)

    def _lane(self, step: Step) -> Lane:
        return self._listing.lane(step)

    def _remarks(self) -> Iterator[Finding]:
        least, most = self.header.min_bytes, self.header.max_bytes
        if least > most or not most:
            message = f"no size lies between min_message_size {least} and max_message_size {most}"
            cure = "Correct one of the two."
            yield rules.NEVER_CHOSEN.finding(message, pointer=("max_message_size",), cure=cure)

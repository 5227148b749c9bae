"""For a schedule that was proved under the loosest limits: the runtimes for which that fails."""

from collections.abc import Iterator, Sequence

from ....._core.findings import Finding
from ....._core.identity import Identity
from ....._core.wording import listing
from ... import rules
from ..program import Program
from ..records import Gpu, Header
from ..runtimes import LOOSEST, RUNTIMES, fifo_for
from . import progress, structure


def exceptions(
    header: Header, gpus: Sequence[Gpu], program: Program, max_bytes: int | None
) -> Iterator[Finding]:
    """Nothing is said of a file that is merely in one runtime's dialect and not in another's."""
    proved = min(fifo_for(header, LOOSEST, max_bytes).piece_chunks, _longest_message(program))
    reasons: dict[str, str] = {}
    is_only_dialect = True
    for name, runtime in RUNTIMES.items():
        fifo = fifo_for(header, runtime, max_bytes)
        flaws = structure.refusals(header, gpus, runtime)
        if flaw := max(flaws, key=lambda each: each.excess > 0, default=None):
            reasons[name] = flaw.message
            is_only_dialect &= not flaw.excess
        elif (
            fifo.piece_chunks < proved
            and progress.run(program, fifo.slots, fifo.piece_chunks).stalls
        ):
            reasons[name] = f"it hangs, as a piece of a message has only {fifo.piece_bytes:,} bytes"
            is_only_dialect = False
    if not is_only_dialect or len(reasons) == len(RUNTIMES):
        lines = [
            f"no runtime is named, and the proof does not hold for {listing(list(reasons))}",
            *(f"{name}: {reason}" for name, reason in reasons.items()),
        ]
        finding = rules.NOT_PORTABLE.finding("\n".join(lines), "algo", line=header.line)
        yield finding.identified(map(Identity, reasons))


def _longest_message(program: Program) -> int:
    steps = program.steps
    return max([steps[at].cnt for sends in program.sends.values() for at in sends], default=0)

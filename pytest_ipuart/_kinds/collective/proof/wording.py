"""The words in which findings speak of values. Documents replace those that assume GPUs."""

from collections.abc import Iterator, Sequence
from math import inf

from ..layout import Layout
from ..records import Cited

MOST_TIMES = 2**63
"""The count of a term stops here, as a sum can double with every step."""


class Wording:
    member = "gpu"
    is_read_blindly = "is read, but was never written"
    cure_for_blind_read = ""
    cure_for_wrong = ""
    cure_for_unwritten = (
        "Add the receive or the copy that should write this chunk, or correct its offset."
    )
    most_cited: int | None = None
    """How many steps a finding lists. None lists them all."""
    most_traced: float = inf
    """How many values are traced in search of a finding's clearest example."""

    def input(self, layout: Layout, gpu: int, offset: int) -> str:
        """Name an input chunk, without its GPU."""
        return layout.name("i", offset)

    def output(self, layout: Layout, gpu: int, offset: int) -> str:
        return f"gpu {gpu} {layout.name('o', offset)}"

    def times(self, number: int) -> str:
        return str(number)

    def fingerprint(self, gpus: int) -> str:
        """Spell a set of GPUs, given as a bit for each, for a fault's identity."""
        return f"{gpus:#x}"


def cited_lines(first: str, later: str, steps: Sequence[Cited], in_all: int) -> Iterator[str]:
    """Yield a line for each step, after the word ``first`` or ``later``, and count the rest."""
    for position, step in enumerate(steps):
        yield f"{later if position else first} {step}"
    if in_all > len(steps):
        yield f"{later} {in_all - len(steps):,} more"

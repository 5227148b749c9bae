"""Where operands lie in the scratch buffer that plans with `reuse_resources` share.

Each GPU divides 64 MiB by its own `scratch_chunks`, and uses that *slot* for its peers' scratch
too. Scratch chunks lie a slot apart once they are larger than one. A pipeline's turn starts within
the first slot's length of a scratch operand, however long that is, but may run past it.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from math import ceil, gcd
from typing import NamedTuple

from .. import language
from ..records import Gpu, Header, Operand, Operation
from .quirks import THE_KERNEL, as_run
from .sizing import round_up

MOST_EDGES = 256


def slots_of(header: Header, gpus: Sequence[Gpu]) -> list[int]:
    """Each GPU's slot. It is 0 if the GPU has no scratch, or the plan has a buffer of its own."""
    shared = language.SLOTTED_BYTES // header.halves if header.reuse_resources else 0
    counts = (gpu.sizes["s"] for gpu in gpus)
    return [round_up(Fraction(shared, n), header.alignment) if n else 0 for n in counts]


def offset_of(operand: Operand, chunk: int, slot: int, before: int, done: int) -> int:
    """Give a byte offset. ``before`` is other blocks' slices, and ``done`` is earlier turns."""
    spacing = min(chunk, slot) if operand.is_spaced_by_slots else chunk
    return operand.first * spacing + before + (done % slot if operand.wraps else done)


class Stream(NamedTuple):
    """One block's slice of an operand whose place depends on a slot."""

    operand: Operand
    slot: int
    share: Fraction
    """Its length in chunks."""
    shares_before: int
    unit: int | None
    """The bytes of a turn, if it wraps from turn to turn."""
    is_packets: bool

    def end(self, chunk: int) -> int:
        """How far it reaches into its buffer. This never falls as the chunk grows."""
        length = self.share * chunk
        start = offset_of(self.operand, chunk, self.slot, 0, 0) + self.shares_before * length
        if self.unit:
            length = min(length, Fraction(self.slot + _spill(self.slot, self.unit)))
        return ceil(start + length) * (2 if self.is_packets else 1)

    def edges(self, slot: int, up_to: int) -> Iterator[Fraction]:
        """The sizes of chunk above which it lies otherwise, if its slot had this length.

        There it begins to wrap, or one of its ends comes to another slot. Those of an end stop just
        beyond the true size ``up_to``. Any length of slot gives the same edges in the same order.
        """
        share, unit, operand = self.share, self.unit, self.operand

        def slot_starts(speed: Fraction, last: int) -> range:
            """List the slots that an end comes to, if it moves so fast as a chunk grows."""
            passed = min(ceil(last * speed / self.slot) + 1, int(speed) + MOST_EDGES + 1)
            return range((int(speed) + 1) * slot, (passed + 1) * slot if speed else 0, slot)

        yield Fraction(slot)
        if unit:
            yield from (slot / share, round_up(slot, unit) / share)
        if operand.buffer != "s":
            return
        start = self.shares_before * share + (0 if operand.is_spaced_by_slots else operand.first)
        for place in slot_starts(start, up_to):
            yield place / start
            if unit:
                yield max(Fraction(slot), (place - _spill(slot, unit) % slot) / start)
        if not unit or unit > self.slot:  # Otherwise its end keeps pace with its start.
            end, last = start + share, min(up_to, int(unit / share)) if unit else up_to
            yield from (place / end for place in slot_starts(end, last))


def _spill(slot: int, unit: int) -> int:
    """How far a turn can run past the end of its slot."""
    return unit - gcd(slot, unit)


def streams(operation: Operation, slot: int) -> Iterator[Stream]:
    pipeline = language.paced_by(operation)
    for flow in language.flows(as_run(operation, THE_KERNEL)):
        for operand, is_packets in (*flow.sources, *flow.destinations):
            unit = pipeline.unit_bytes if pipeline and operand.wraps else None
            if operand.buffer == "s" or operand.is_spaced_by_slots or unit:
                share = Fraction(operand.size, operation.slice.of)
                anywhere = operand._replace(gpus=(), buffer_id=None)
                yield Stream(anywhere, slot, share, operation.slice.number, unit, is_packets)

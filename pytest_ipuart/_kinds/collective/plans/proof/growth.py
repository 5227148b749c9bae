"""What becomes of a plan as its message grows beyond the ordinary sizes.

**Ceilings.** Above some size a pipeline has more turns than the kernel counts, or an operand leaves
the shared scratch buffer. Arithmetic finds both.

**Edges.** Below the ceiling, `slots.py` gives the sizes at which an operand begins to wrap or comes
to another slot. Between two of these edges the same operands meet, so the proof is run just above
the lower one and at the upper one. Past the last edge no operand grows any more, and the proof is
run at twice that edge, where each has gone round its slot twice.

**The model.** A true slot can hold thousands of turns, so these runs use a shorter one. It holds a
few turns more than a block can run ahead. A turn then comes back to the same bytes sooner, so what
is safe in the model is safe with the true slot. The model keeps what else can do harm: whether the
slot is a whole number of turns, and which GPUs have a longer slot than which. How far a turn runs
past its slot is kept only if that is less than a slot, so longer turns are not proved to wrap.
"""

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from math import gcd, inf, lcm
from typing import NamedTuple

from .. import language
from ..records import Gpu, Header, Operation
from .sizing import SPARE_TURNS, Size, Sizes, accesses, round_up
from .slots import MOST_EDGES, Stream, slots_of, streams

_ACCESSES_IN_ALL = 500_000
_LEAST_AMPLE_UNIT = 2**16
"""With a unit this large, the offsets' 32 bits give out before the count of turns does."""


class Ceiling(NamedTuple):
    chunk: int
    """The largest at which this operation still works."""
    operation: int
    sort: str
    cause: str


class Trial(NamedTuple):
    above: int
    """The true size of chunk up to which the earlier trials have proved the plan."""
    size: Size | str
    """A size in the model, or why the model cannot tell of the sizes from here on."""


class Growth:
    def __init__(
        self, header: Header, gpus: Sequence[Gpu], operations: Sequence[Operation], sizes: Sizes
    ) -> None:
        self._operations, self._sizes = operations, sizes
        self._slots = slots_of(header, gpus)
        self._buffer_bytes = language.SHARED_SCRATCH_BYTES // header.halves
        self._streams: dict[Stream, int] = {}
        """Each with the first operation that has it. There are none if no slot can be filled."""
        smallest = min(filter(None, self._slots), default=0)
        if smallest and sizes.largest * sizes.longest_operand >= smallest:
            with_slots = (each for each in enumerate(operations) if self._slots[each[1].gpu])
            for number, operation in with_slots:
                for stream in streams(operation, self._slots[operation.gpu]):
                    self._streams.setdefault(stream, number)
        ceilings = (each for each in self._ceilings() if each.chunk < sizes.largest)
        self.ceiling = min(ceilings, default=None)
        self._top = self.ceiling.chunk if self.ceiling else sizes.largest
        first_edges = (min(stream.edges(stream.slot, 0)) for stream in self._streams)
        self.ordinary_up_to = min([self._top, *(sizes.aligned(int(e)) for e in first_edges)])

    def _ceilings(self) -> Iterator[Ceiling]:
        sizes = self._sizes
        for number, operation in enumerate(self._operations):
            pipeline, most = operation.pipeline, language.MAX_TURNS
            if pipeline and operation.sources and pipeline.unit_bytes < _LEAST_AMPLE_UNIT:
                cause = (
                    f"the pipeline needs over {most:,} turns of {pipeline.unit_bytes:,} bytes; "
                    "the kernel counts in 16 bits, and skips the rest"
                )
                yield Ceiling(sizes.aligned(int(most * pipeline.stride)), number, "turns", cause)
        chunks = range(0, min(sizes.largest, language.LARGEST_OFFSET) + 1, sizes.alignment)
        for stream, number in self._streams.items():
            if stream.operand.buffer == "s" and stream.end(chunks[-1]) > self._buffer_bytes:
                chunk = chunks[bisect_right(chunks, self._buffer_bytes, key=stream.end) - 1]
                cause = f"an operand leaves the {self._buffer_bytes:,} bytes of the scratch buffer"
                yield Ceiling(chunk, number, "scratch wraps", cause)

    def trials(self) -> Iterator[Trial]:
        """Yield the trials, in rising order, from the ordinary sizes up to the ceiling."""
        if self.ordinary_up_to >= self._top:
            return
        sizes, (model, grid) = self._sizes, self._model()
        slots = [model.get(slot, 0) for slot in self._slots]
        edges = sorted(self._edges(model).items())
        last_true, last = edges[-1]
        uppers = [*edges[1:], (max(self._top, last_true), 2 * last)]
        long_turns = (s.unit / s.share for s in self._streams if s.unit and s.unit > s.slot)
        second_long_turn = min((sizes.aligned(int(each)) for each in long_turns), default=inf)
        tried = work = 0
        for at, ((true_low, low), (true_high, high)) in enumerate(zip(edges, uppers, strict=True)):
            if true_low >= self._top:
                return
            if at == MOST_EDGES or work > _ACCESSES_IN_ALL:
                yield Trial(true_low, "its operands run on into more slots than the proof follows")
                return
            if true_low >= second_long_turn:
                yield Trial(true_low, "it makes several turns that are longer than a slot")
                return
            # A plan that admits only a few turns beyond the edge gets no more in the model.
            highest = min(high - high % grid, round_up(low + self._top - true_low, grid))
            for chunk in (round_up(low + 1, grid), highest):
                if chunk > tried and true_high >= sizes.least:
                    size = sizes.cut(tried := chunk, slots)
                    work += accesses(self._operations, size)
                    yield Trial(true_low, size)

    def _edges(self, model: Mapping[int, int]) -> dict[int, int]:
        """Map each true edge to the highest that stands for it in the model."""
        edges: dict[int, int] = {}
        for stream in self._streams:
            slots = (stream.slot, model[stream.slot])
            for true, modelled in zip(*(stream.edges(s, self._top) for s in slots), strict=True):
                at = self._sizes.aligned(int(true))
                edges[at] = max(edges.get(at, 0), int(modelled))
        return edges

    def _model(self) -> tuple[dict[int, int], int]:
        """Map each true slot to the one that stands for it, and give the step between chunks."""
        sizes, true_slots = self._sizes, sorted(set(self._slots) - {0})
        units = {pipeline.unit_bytes for pipeline in sizes.pipelines} or {sizes.even}
        turns = SPARE_TURNS + sizes.pacing.lead if sizes.pipelines else 1
        grain, period = gcd(*units), lcm(*units)
        # The grain must tell apart the slots that are too short to be shortened, and these from 0.
        short = [0, *(slot for slot in true_slots if slot < turns * max(units))]
        while len({slot // grain for slot in short}) < len(short) and grain % 2 == 0:
            grain //= 2
        half, model = max(grain // 2, 1), dict[int, int]()
        for true in true_slots:
            # Between two multiples of the grain, the middle stands for every length. A slot that is
            # shorter than a turn is rounded down, so that the turn covers no fewer of them.
            rounded = true - true % grain + (half if true % grain and true > max(units) else 0)
            wanted = round_up(Fraction(turns * max(units) * true, true_slots[0]), period)
            slot = min(rounded, wanted + rounded % period)
            while slot <= max(model.values(), default=0):
                slot += period
            model[true] = slot
        return model, lcm(sizes.even, half)

"""The sizes of message at which a plan is proved, and the cells into which they cut its buffers.

At an ordinary size every group splits evenly, scratch lies as the file says, and every pipeline
makes three turns more than any semaphore lets it run ahead. A cell is the greatest common divisor
of all that operations start and end at. So each operation treats all elements of a cell alike, and
the cell can stand for them. `growth.py` chooses the sizes beyond the ordinary ones.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from math import ceil, gcd, lcm
from typing import NamedTuple

from ....._core import limits
from ....._core.findings import InputError
from .. import language
from ..records import Gpu, Header, Operation, Pipeline

SPARE_TURNS = 3


class Size(NamedTuple):
    """All are in bytes."""

    chunk: int
    cell: int
    slots: Sequence[int] = ()
    """By GPU, the slot of a scratch chunk. An ordinary size has none, as they play no part."""

    def turns(self, pipeline: Pipeline | None) -> int:
        return pipeline.turns(self.chunk) if pipeline else 1

    def share(self, operation: Operation, chunks: int) -> int:
        """The bytes in this block's slice of an operand."""
        return chunks * self.chunk // operation.slice.of


class Sizes:
    """Sizes are those of a chunk. ``max_bytes`` is the largest message that the user sends."""

    def __init__(
        self,
        header: Header,
        gpus: Sequence[Gpu],
        operations: Sequence[Operation],
        max_bytes: int | None,
    ) -> None:
        self.pipelines = {each.pipeline for each in operations if each.pipeline}
        self._slices = {(one.size, each.slice.of) for each in operations for one in each.sources}
        self.longest_operand = max((size for size, _ in self._slices), default=1)
        self.alignment = header.alignment
        self.even = header.alignment * lcm(*(of // gcd(of, size) for size, of in self._slices))
        """Its multiples are the sizes at which every group splits evenly."""
        self._head_start = max((k.initial for each in operations for k in each.links), default=0)
        counts = gpus[0].sizes
        self.chunks_in_message = counts["o" if header.collective == "allgather" else "i"]
        most = header.max_bytes
        if max_bytes is not None:
            most = min(most, max(max_bytes, header.min_bytes))
        self.least = round_up(
            Fraction(max(header.min_bytes, 1), self.chunks_in_message), self.alignment
        )
        self.largest = self.aligned(most // self.chunks_in_message)
        self.addressable = self.aligned(language.LARGEST_OFFSET // max(counts["i"], counts["o"]))
        """The largest at which the runtime's offsets reach all of the input and the output."""

    def aligned(self, chunk: int) -> int:
        return chunk - chunk % self.alignment

    def ordinary(self, room: int) -> Size:
        """A round size up to ``room`` that gives each pipeline its turns, or all it can have."""
        turns = SPARE_TURNS + max(self._head_start, 0)
        wanted = max((ceil(turns * each.stride) for each in self.pipelines), default=1)
        most, chunk = min(wanted, room), 0
        for step in self._steps():
            chunk = max(min(-(-wanted // step), room // step), 1) * step
            if chunk <= room and all(p.turns(chunk) >= p.turns(most) for p in self.pipelines):
                break
        return self.cut(chunk)

    def out_of_step(self, ordinary: Size) -> Size | None:
        """A size at which only the fastest pipelines have a turn less, if they differ in pace."""
        strides = {each.stride for each in self.pipelines}
        if len(strides) < 2:
            return None
        less = round_up(min(strides), self.even)
        is_possible = less < ordinary.chunk and less <= self.largest - self.least
        return self.cut(ordinary.chunk - less) if is_possible else None

    def _steps(self) -> Iterator[int]:
        """Sizes whose multiples split evenly. The larger, the fewer the cells."""
        yield (step := lcm(self.even, *(pipeline.unit_bytes for pipeline in self.pipelines)))
        while step % (2 * self.even) == 0:
            yield (step := step // 2)

    def cut(self, chunk: int, slots: Sequence[int] = ()) -> Size:
        shares = [chunks * chunk // of for chunks, of in self._slices]
        longest = max(shares, default=0)
        units = [unit for unit, _ in self.pipelines if unit < longest]
        return Size(chunk, gcd(chunk, *slots, *shares, *units), slots)


def round_up(number: int | Fraction, step: int) -> int:
    return -(-number // step) * step


def refuse_too_large(gpus: Sequence[Gpu], operations: Sequence[Operation], size: Size) -> None:
    parts = size.chunk // size.cell
    accesses = sum(_accesses(operation, size) for operation in operations)
    cells = parts * max(max(gpu.sizes.values()) for gpu in gpus)
    for what, number, limit, unit in (
        ("one call has", accesses, limits.CELL_ACCESSES, "accesses"),
        ("a buffer has", cells, limits.CELLS_PER_BUFFER, "cells"),
    ):
        if number > limit:
            cut = (
                f"groups and pipelines cut each chunk into {parts:,} cells, so "
                if parts > 1
                else ""
            )
            (finding,) = limits.beyond(f"{cut}{what} {number:,} {unit}", limit, unit).findings
            cure = "Prove it on fewer GPUs, or with smaller groups, instances or `init_value`s."
            raise InputError(finding._replace(cure=cure))


def _accesses(operation: Operation, size: Size) -> int:
    """In one call. Each turn of each id counts as one, and so does a sync."""
    turns = size.turns(operation.pipeline)
    cells = sum(len(each.gpus) * size.share(operation, each.size) for each in operation.operands)
    repeats = turns if language.works_on_packets(operation) else 1
    return turns * max(len(operation.links), 1) + repeats * cells // size.cell

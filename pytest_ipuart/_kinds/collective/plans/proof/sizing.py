"""The sizes of message at which a plan is proved, and the cells into which they cut its buffers.

At an *ordinary* size every group splits evenly, and scratch lies as the file says. With no pipeline
all such sizes behave alike, and one stands for them. With pipelines, the *usual* size gives each
three turns more than any semaphore starts with. The least size that the plan admits is proved too,
as an order can rest on a later turn. Where the pipelines are not regular, so is the next count of
turns; and where blocks have credits, a size at which all of those are spent. `pacing.py` has both
terms, and `growth.py` chooses the sizes beyond the ordinary ones.

A cell is the greatest common divisor of all that operations start and end at. So each operation
treats all elements of a cell alike, and the cell can stand for them.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import starmap
from math import ceil, gcd, lcm
from operator import ge
from typing import NamedTuple

from ....._core import limits
from ....._core.findings import InputError
from .. import language
from ..records import Gpu, Header, Operation, Pipeline
from .pacing import Pacing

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
        self.pacing = Pacing(operations)
        looped = {
            (each.pipeline.unit_bytes * each.slice.of, one.size)
            for each in operations
            if each.pipeline
            for one in each.sources
        }
        self._strides = sorted(
            {*(each.stride for each in self.pipelines), *starmap(Fraction, looped)}
        )
        """For each pipeline and each operand in one, the size of chunk that fills a turn."""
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

    def usual(self, room: int) -> Size:
        """A round size up to ``room`` that gives each pipeline its turns, or all it can have."""
        wanted, chunk = self._giving(SPARE_TURNS + max(self._head_start, 0)), 0
        most = self._turns(min(wanted, room))
        for step in self._steps():
            chunk = max(min(round_up(wanted, step), room - room % step), step)
            if chunk <= room and all(map(ge, self._turns(chunk), most)):
                break
        return self.cut(chunk)

    def stands_for_admitted(self, size: Size) -> bool:
        """Whether the plan admits a size with these turns, or behaves alike with more."""
        if not self.pipelines or self.least > self.largest:
            return True
        return (
            all(map(ge, self._turns(size.chunk), self._turns(self.least))) or self.pacing.is_regular
        )

    def others(self, usual: Size, room: int) -> list[Size]:
        """The further sizes up to ``room`` at which the plan must be proved."""
        least = round_up(self.least, self.even)
        if not self.pipelines or least > room:
            return []
        targets = [least] if least < usual.chunk or not self.pacing.is_regular else []
        if not self.pacing.is_regular:
            targets.append(least + ceil(min(self._strides)))
        if self.pacing.has_credits:
            targets.append(self._giving(SPARE_TURNS + self.pacing.lead))
        sizes = {self._turns(usual.chunk): usual}
        for target in targets:
            chunk = min(max(round_up(target, self.even), least), room - room % self.even)
            sizes.setdefault(self._turns(chunk), self._like(chunk))
        return list(sizes.values())[1:]

    def _giving(self, turns: int) -> int:
        return max((ceil(turns * each.stride) for each in self.pipelines), default=1)

    def _turns(self, chunk: int) -> tuple[int, ...]:
        """Count the turns that each pipeline makes, and that each operand in one would need."""
        return tuple(ceil(chunk / stride) for stride in self._strides)

    def _like(self, chunk: int) -> Size:
        """The roundest size that makes the same turns, and fills the last only if this one does."""

        def shape(each: int) -> list[tuple[int, bool]]:
            return [(ceil(each / stride), each % stride == 0) for stride in self._strides]

        near = (
            each for step in self._steps() for each in (chunk - chunk % step, round_up(chunk, step))
        )
        return self.cut(next((each for each in near if shape(each) == shape(chunk)), chunk))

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
    cells = parts * max(max(gpu.sizes.values()) for gpu in gpus)
    for what, number, limit, unit in (
        ("one call has", accesses(operations, size), limits.CELL_ACCESSES, "accesses"),
        ("a buffer has", cells, limits.CELLS_PER_BUFFER, "cells"),
    ):
        if number > limit:
            cut = (
                f"groups and pipelines cut each chunk into {parts:,} cells, so "
                if parts > 1
                else ""
            )
            (finding,) = limits.beyond(f"{cut}{what} {number:,} {unit}", limit, unit).findings
            cure = (
                "Prove it on fewer GPUs, with smaller groups, instances or `init_value`s, "
                "or with `unit_size`s that divide each other."
            )
            raise InputError(finding._replace(cure=cure))


def accesses(operations: Sequence[Operation], size: Size) -> int:
    return sum(_accesses(operation, size) for operation in operations)


def _accesses(operation: Operation, size: Size) -> int:
    """Count an operation's accesses in one call. Each turn of an id, or of a sync, is one."""
    turns = size.turns(operation.pipeline)
    ids = turns * (len(operation.links) or 1)
    if not operation.sources:
        return ids
    chunks = sum([len(each.gpus) * each.size for each in operation.operands])
    repeats = turns if language.works_on_packets(operation) else 1
    return ids + repeats * size.share(operation, chunks) // size.cell

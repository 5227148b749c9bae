"""A quick search for a flat memory. Importing this needs omnimalloc.

The library knows no alignment and no gaps. So each buffer is taken whole, and rounded up to a
multiple of every alignment: stacked from 0, all are then aligned. That loses placements, so this
search can find one, and never show that there is none.
"""

import time
from collections.abc import Collection
from math import lcm

from omnimalloc import Allocation
from omnimalloc.allocators.supermalloc import SupermallocAllocator

from .. import sweep
from ..records import Piece, Span
from .domains import Problem
from .waiting import interruptibly

# With fewer, it never aims at its lower bound first. They need no cores of their own.
_THREADS = 6
# A cell is a buffer in one stretch between two ends of any lifetimes. Where lifetimes nest, the
# library takes 10 kB for each, and heeds no time limit while it does.
_MOST_CELLS = 60_000
_LARGEST_NUMBER = 2**62  # or its areas and sums overflow


def stack(problem: Problem, deadline: float) -> list[Span] | None:
    requests, capacity = problem.requests, problem.memory.capacity or 0
    unit = lcm(*(request.alignment for request in requests))
    blocks = {
        index: Piece(request.first, request.last, 0, request.size + -request.size % unit)
        for index, request in enumerate(requests)
        if request.size and request.first <= request.last
    }
    peak, _ = sweep.live_bytes(blocks.values()).peak
    if not 0 < peak <= capacity or _cells(blocks.values()) > _MOST_CELLS:
        return None
    # Its search is guided by durations, so steps keep their distances.
    begin = min(block.first for block in blocks.values())
    duration = max(block.last for block in blocks.values()) + 1 - begin
    if max(duration + 1, len(blocks) + 1) * capacity > _LARGEST_NUMBER:
        return None
    allocations = [
        Allocation(index, block.size, block.first - begin, block.last + 1 - begin)
        for index, block in blocks.items()
    ]
    # It seeks the lowest peak. One more buffer, alone and as large as the memory, makes it content
    # with any placement that fits.
    allocations.append(Allocation(len(requests), capacity, duration, duration + 1))
    if (seconds := deadline - time.monotonic()) <= 0:
        return None
    allocator = SupermallocAllocator(timeout=seconds, num_threads=_THREADS)
    result = interruptibly(lambda: allocator.solve(tuple(allocations)))
    offsets = {each.id: each.offset or 0 for each in result.allocations}
    starts = [offsets.get(index, 0) for index in range(len(requests))]
    return [(start, start + request.size) for start, request in zip(starts, requests, strict=True)]


def _cells(blocks: Collection[Piece]) -> int:
    moments = sorted({step for block in blocks for step in (block.first, block.last + 1)})
    rank = {step: index for index, step in enumerate(moments)}
    return sum(rank[block.last + 1] - rank[block.first] for block in blocks)

"""What the output buffers hold after a symbolic run, and which chunks are wrong.

A file may claim a million chunks and write three, so the cost must follow the steps. Chunks that
no step wrote hold nothing or, in place, the GPU's own input. That is right only where the output
promises the GPU's own share. So between two written chunks, and on either side of that share's
edges, all unwritten chunks are right or all are wrong, and a few can stand for the rest.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from ..layout import FROM_ROOT, TO_ROOT, Sum
from .values import Computation, Value


class Wrong(NamedTuple):
    gpu: int
    offset: int
    held: Value | None
    promised: Sum
    chunks: int
    """How many it stands for, from its offset on."""


class Outputs:
    def __init__(self, computation: Computation) -> None:
        self._memory, self._links = computation.memory, computation.links
        self._layout, self._bases = self._memory.layout, self._memory.bases
        self._written, self._one_by_one = sorted(self._memory.written), computation.one_by_one

    def held(self, gpu: int, offset: int) -> Value | None:
        return self._memory.held(self._bases[gpu]["o"] + offset)

    def on_each_gpu(self, offset: int) -> list[Value]:
        """List by GPU what this output chunk holds. Each GPU must hold a value there."""
        chunks = [bases["o"] + offset for bases in self._bases]
        return list(filter(None, map(self._memory.held, chunks)))

    def written(self, gpu: int) -> list[int]:
        """The offsets in a GPU's output that some step wrote."""
        base, size = self._bases[gpu]["o"], self._layout.sizes[gpu]["o"]
        first, past = (bisect_left(self._written, chunk) for chunk in (base, base + size))
        return [chunk - base for chunk in self._written[first:past]]

    def wrong(self, gpu: int, root: int) -> list[Wrong]:
        layout, wrong = self._layout, list[Wrong]()
        if layout.collective is None or (layout.collective in TO_ROOT and gpu != root):
            return wrong
        for offset, chunks in self._samples(gpu):
            held, promised = self.held(gpu, offset), layout.promised(gpu, root, offset)
            if held is None or held.sum != promised:
                wrong.append(Wrong(gpu, offset, held, promised, chunks))
        return wrong

    def likeliest_root(self) -> int | None:
        """Find the root that fits best, for a file that names none."""
        gpus = range(self._layout.gpus)
        # Where no root fits, the flow of data shows which was meant.
        senders = {sender for sender, _ in self._links}
        receivers = {receiver for _, receiver in self._links}
        if self._layout.collective in TO_ROOT:
            wrong = [sum(each.chunks for each in self.wrong(gpu, gpu)) for gpu in gpus]
            sinks = receivers - senders
            return min(gpus, key=lambda gpu: (wrong[gpu] > 0, gpu not in sinks, wrong[gpu]))
        if self._layout.collective in FROM_ROOT:
            votes = Counter[int]()
            for gpu in gpus:
                for offset, chunks in self._samples(gpu):
                    if value := self.held(gpu, offset):
                        votes[value.sum.gpus] += chunks
            sources = senders - receivers
            return max(gpus, key=lambda gpu: (gpu in sources, votes[1 << gpu]))
        return None

    def _samples(self, gpu: int) -> Iterator[tuple[int, int]]:
        """Offsets that cover the output, each with the number of chunks that it stands for."""
        size, written = self._layout.sizes[gpu]["o"], self.written(gpu)
        own_share = [min(share * self._layout.unit, size) for share in (gpu, gpu + 1)]
        edges = {0, size, *own_share, *written, *(offset + 1 for offset in written)}
        for start, end in pairwise(sorted(edges)):
            offset = start
            while offset + 1 < end and offset + 1 < start + self._one_by_one:
                yield offset, 1
                offset += 1
            yield offset, end - offset

"""What each collective promises: its buffers, how they alias in place, and the result."""

from collections.abc import Sequence
from typing import NamedTuple

from .records import Gpu, Header, declared_sizes

PROVABLE = (
    "allgather",
    "allreduce",
    "reduce_scatter",
    "alltoall",
    "broadcast",
    "reduce",
    "gather",
    "scatter",
)
SHARED_OUT = ("allgather", "reduce_scatter", "alltoall")
FROM_ROOT = ("broadcast", "scatter")
TO_ROOT = ("reduce", "gather")
# Every chunk of every GPU gets one number. This is room enough for any buffer within the limits.
_BUFFER = 2**33


def normal_name(collective: str | None) -> str | None:
    return "reduce_scatter" if collective == "reducescatter" else collective


class Sum(NamedTuple):
    """One input chunk, summed over some GPUs."""

    chunk: int
    gpus: int
    """A bit for each."""


class Layout(NamedTuple):
    collective: str | None
    """None if the result is not known."""
    gpus: int
    unit: int
    """Chunks in one GPU's share, or in the whole buffer where nothing is shared out."""
    sizes: list[dict[str, int]]
    """The true size of each buffer, by GPU."""

    def bases(self, *, in_place: bool) -> list[dict[str, int]]:
        """The number of each buffer's first chunk, by GPU. Aliased chunks have the same."""
        result = []
        for gpu in range(self.gpus):
            i, o, s = ((3 * gpu + index) * _BUFFER for index in range(3))
            if in_place and self.collective in ("allgather", "gather"):
                i = o + gpu * self.unit
            elif in_place and self.collective in ("reduce_scatter", "scatter"):
                o = i + gpu * self.unit
            elif in_place:
                o = i
            result.append({"i": i, "o": o, "s": s})
        return result

    def promised(self, gpu: int, root: int, offset: int) -> Sum:
        """What this output chunk must hold, on a GPU that has an output."""
        rank, chunk = divmod(offset, self.unit)
        if self.collective in ("reduce_scatter", "alltoall", "scatter"):
            chunk += gpu * self.unit
        if self.collective in ("allgather", "gather", "alltoall"):
            return Sum(chunk, 1 << rank)
        return Sum(chunk, 1 << root if self.collective in FROM_ROOT else (1 << self.gpus) - 1)


def lay_out(header: Header, gpus: Sequence[Gpu], expected: str | None) -> Layout:
    """``gpus`` is in rank order. ``expected`` stands in where the file names no result."""
    stated, n, chunks = normal_name(header.coll), header.ngpus, header.nchunksperloop
    collective = stated if stated in PROVABLE else normal_name(expected)
    if collective is None:
        sizes = list(map(declared_sizes, gpus))
        if header.placements == [True]:
            sizes = [size | dict.fromkeys("io", max(size["i"], size["o"])) for size in sizes]
        return Layout(None, n, chunks, sizes)
    unit = chunks // n if collective in SHARED_OUT else chunks
    if collective != stated and collective in ("gather", "scatter"):
        # Generators that call these `custom` count the root's whole buffer.
        is_whole = chunks >= max(max(g.i_chunks, g.o_chunks) for g in gpus)
        unit = max(chunks // n, 1) if is_whole else chunks
    whole_input = collective in ("reduce_scatter", "alltoall", "scatter")
    whole_output = collective in ("allgather", "alltoall", "gather")
    size = {"i": unit * n if whole_input else unit, "o": unit * n if whole_output else unit}
    return Layout(collective, n, unit, [size | {"s": gpu.s_chunks} for gpu in gpus])

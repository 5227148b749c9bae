"""The true sizes of a schedule's buffers, which its attributes need not state."""

from collections.abc import Sequence

from ..layout import PROVABLE, SHARED_OUT, Layout, normal_name, shares
from .records import Gpu, Header, declared_sizes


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
    size = {buffer: unit * number for buffer, number in shares(collective, n).items()}
    return Layout(collective, n, unit, [size | {"s": gpu.s_chunks} for gpu in gpus])

"""What each collective promises: its buffers, how they alias in place, and the result."""

from typing import NamedTuple

from msgspec import Struct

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
# Those whose input, and whose output, has a share for each GPU.
_SCATTERING = ("reduce_scatter", "alltoall", "scatter")
_GATHERING = ("allgather", "alltoall", "gather")
# Every chunk of every GPU gets one number. This is room enough for any buffer within the limits.
BUFFER_ROOM = 2**33


def normal_name(collective: str | None) -> str | None:
    return "reduce_scatter" if collective == "reducescatter" else collective


class Sum(Struct, frozen=True, gc=False):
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
    parts: int = 1
    """Where steps work on less than a file's chunk, each counts as this many of those above."""

    def name(self, buffer: str, offset: int) -> str:
        """Name a chunk as the file counts them."""
        chunk, part = divmod(offset, self.parts)
        return f"{buffer}[{chunk}]" + (
            f" (part {part + 1} of {self.parts})" if self.parts > 1 else ""
        )

    def locate(self, chunk: int, bases: dict[str, int]) -> tuple[str, int]:
        """Give a chunk's buffer and offset. In place, that is the buffer that holds the other."""
        sizes = self.sizes[owner(chunk)]
        holding = [name for name in "ios" if 0 <= chunk - bases[name] < sizes[name]]
        buffer = max(holding, key=sizes.__getitem__)
        return buffer, chunk - bases[buffer]

    @property
    def inner(self) -> str | None:
        """The buffer that, in place, is the GPU's own share of the other."""
        if self.collective in ("allgather", "gather"):
            return "i"
        return "o" if self.collective in ("reduce_scatter", "scatter") else None

    def bases(self, *, in_place: bool) -> list[dict[str, int]]:
        """The number of each buffer's first chunk, by GPU. Aliased chunks have the same."""
        result = []
        for gpu in range(self.gpus):
            i, o, s = ((3 * gpu + index) * BUFFER_ROOM for index in range(3))
            if in_place and self.inner == "i":
                i = o + gpu * self.unit
            elif in_place and self.inner == "o":
                o = i + gpu * self.unit
            elif in_place:
                o = i
            result.append({"i": i, "o": o, "s": s})
        return result

    def promised(self, gpu: int, root: int, offset: int) -> Sum:
        """What this output chunk must hold, on a GPU that has an output."""
        rank, chunk = divmod(offset, self.unit)
        if self.collective in _SCATTERING:
            chunk += gpu * self.unit
        if self.collective in _GATHERING:
            return Sum(chunk, 1 << rank)
        return Sum(chunk, 1 << root if self.collective in FROM_ROOT else (1 << self.gpus) - 1)


def shares(collective: str, gpus: int) -> dict[str, int]:
    """How many units the input and the output have."""
    return {
        "i": gpus if collective in _SCATTERING else 1,
        "o": gpus if collective in _GATHERING else 1,
    }


def has_shares(collective: str) -> bool:
    return collective in _SCATTERING + _GATHERING


def owner(chunk: int) -> int:
    return chunk // (3 * BUFFER_ROOM)

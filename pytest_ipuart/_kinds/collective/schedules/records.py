"""The parts of a schedule, and what each type of step does."""

from collections.abc import Iterator
from typing import NamedTuple

from ..records import Cited, chunks
from ..records import Step as Step

SENDS = frozenset({"s", "rcs", "rrs", "rrcs"})
RECEIVES = frozenset({"r", "rcs", "rrs", "rrc", "rrcs"})
READS_SRC = frozenset({"s", "rrs", "rrc", "rrcs", "cpy", "re"})
WRITES_DST = frozenset({"r", "rcs", "rrc", "rrcs", "cpy", "re"})
DEFAULT_MAX_BYTES = 2**27


class Block(NamedTuple):
    gpu: int
    id: int
    send: int
    recv: int
    chan: int
    line: int
    steps: tuple[Step, ...]


class Gpu(NamedTuple):
    id: int
    i_chunks: int
    o_chunks: int
    s_chunks: int
    line: int
    blocks: tuple[Block, ...]


class Header(NamedTuple):
    """The ``algo`` element. None stands for an absent attribute."""

    name: str | None
    coll: str | None
    proto: str
    ngpus: int
    nchunksperloop: int
    nchannels: int
    inplace: bool
    outofplace: bool | None
    min_bytes: int | None
    max_bytes: int | None
    nthreads: int | None
    line: int

    @property
    def placements(self) -> list[bool]:
        """True for in place, False for out of place."""
        apart = not self.inplace if self.outofplace is None else self.outofplace
        offered = {True: self.inplace, False: apart}
        return [in_place for in_place, is_offered in offered.items() if is_offered]


def byte_range(header: Header) -> tuple[int, int]:
    """minBytes and maxBytes, or their defaults."""
    most = DEFAULT_MAX_BYTES if header.max_bytes is None else header.max_bytes
    return header.min_bytes or 0, most


def declared_sizes(gpu: Gpu) -> dict[str, int]:
    return {"i": gpu.i_chunks, "o": gpu.o_chunks, "s": gpu.s_chunks}


def operands(step: Step) -> Iterator[tuple[str, int]]:
    """The buffer and the offset of each operand that the step's type uses."""
    if step.type in READS_SRC:
        yield step.srcbuf, step.srcoff
    if step.type in WRITES_DST:
        yield step.dstbuf, step.dstoff


def operation(step: Step) -> str:
    """The step's type and the operands that it uses: ``rrc i[2] -> o[2]``."""
    text = step.type
    if not step.cnt:
        return text if text == "nop" else f"{text} nothing"
    if step.type in READS_SRC:
        text += f" {chunks(step.srcbuf, step.srcoff, step.cnt)}"
    if step.type in WRITES_DST:
        text += f" -> {chunks(step.dstbuf, step.dstoff, step.cnt)}"
    return text


def place(step: Step) -> str:
    return f"gpu {step.gpu} tb {step.tb} step {step.s}"


def cite(step: Step) -> Cited:
    return Cited(step, place(step), operation(step))

"""A document's header and transfers, and how findings cite a transfer."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...._core.findings import JsonPath
from ..records import Cited, Step

Place = tuple[int, int]
"""The number of a transfer's round, and its position in that round."""


class Header(NamedTuple):
    goal: str
    root: int | None
    ranks: int
    chunks: int
    scratch: int


class Transfer(NamedTuple):
    src: int
    dst: int
    chunk: int
    to_chunk: int
    op: str

    def __str__(self) -> str:
        source, target = chunk_of(self.src, self.chunk), chunk_of(self.dst, self.to_chunk)
        return f"{self.op} {source} -> {target}"


Round = Sequence[Transfer]


class CitedTransfer(Cited):
    """A transfer in a finding. It is told by its place in the document, and not by a line."""

    @property
    def signature(self) -> str:
        return self.operation

    @property
    def pointer(self) -> JsonPath:
        return ("rounds", *place_of(self.step))

    def __str__(self) -> str:
        return f"{self.place} ({self.operation})"


def chunk_of(rank: int, chunk: int) -> str:
    return f"rank {rank} chunk {chunk}"


def placed(rounds: Sequence[Round]) -> Iterator[tuple[Place, Transfer]]:
    for number, transfers in enumerate(rounds):
        for position, transfer in enumerate(transfers):
            yield (number, position), transfer


def as_step(place: Place, transfer: Transfer) -> Step:
    """Give a transfer as a step of the rank that it writes, with its round for a thread block."""
    return Step(
        gpu=transfer.dst,
        tb=place[0],
        s=place[1],
        type=transfer.op,
        srcbuf=f"rank {transfer.src}",
        srcoff=transfer.chunk,
        dstbuf=f"rank {transfer.dst}",
        dstoff=transfer.to_chunk,
        cnt=1,
        depid=-1,
        deps=-1,
        hasdep=False,
        line=0,
    )


def place_of(step: Step) -> Place:
    return step.tb, step.s


def cite(place: Place, transfer: Transfer) -> Cited:
    number, position = place
    return CitedTransfer(as_step(place, transfer), f"rounds[{number}][{position}]", str(transfer))


def cited_in(message: str) -> list[Place]:
    """List the transfers that a message cites. A finding marks only those that show its fault."""
    return [(int(n), int(at)) for n, at in re.findall(r"rounds\[(\d+)\]\[(\d+)\]", message)]

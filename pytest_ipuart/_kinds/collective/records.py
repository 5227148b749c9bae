"""A step, and how findings and figures speak of one."""

from collections.abc import Sequence
from typing import NamedTuple

from ..._core.findings import JsonPath


class Step(NamedTuple):
    """A ``step`` element, with the GPU and thread block that run it.

    For an operation of a plan: its name, and its first source and destination.
    """

    gpu: int
    tb: int
    s: int
    type: str
    srcbuf: str
    srcoff: int
    dstbuf: str
    dstoff: int
    cnt: int
    depid: int
    deps: int
    hasdep: bool
    line: int


class Cited(NamedTuple):
    """A step in the words of its own format."""

    step: Step
    place: str
    operation: str

    @property
    def signature(self) -> str:
        """The step without the numbers of its block and its line, which mean nothing."""
        return f"gpu {self.step.gpu} {self.operation}"

    @property
    def pointer(self) -> JsonPath:
        """The step's place in a document, whose steps know no lines."""
        return ()

    def __str__(self) -> str:
        return f"{self.place} ({self.operation}, line {self.step.line})"


class ToFix(NamedTuple):
    """A step that would end a wait of a deadlock, and what keeps it from doing so."""

    step: Step
    why: str


class Shown(NamedTuple):
    step: Step
    title: str
    detail: str


class Lane(NamedTuple):
    """A thread block in a figure."""

    subtitle: str
    steps: Sequence[Shown]


def chunks(buffer: str, offset: int, number: int = 1) -> str:
    return f"{buffer}[{offset}]" if number == 1 else f"{buffer}[{offset}:{offset + number}]"


def message_size(size: int) -> str:
    return f"{size:,} bytes" + (f" ({size // 2**20} MiB)" if size % 2**20 == 0 else "")

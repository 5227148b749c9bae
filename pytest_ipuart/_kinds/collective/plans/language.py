"""What each operation of a plan takes and does, and how much of it the runtime has room for."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from .records import Operand, Operation, Pipeline

MAX_OPERATIONS = 64
MAX_IN_A_BLOCKS_LIST = 16
MAX_CHANNEL_IDS = 8
MAX_OPERANDS = 10
MAX_SEMAPHORE_IDS = 16
MAX_BARRIER_ID = 15
MAX_THREADS = 1024
MAX_TURNS = 2**16 - 1
LARGEST_OFFSET = 2**32 - 1
SHARED_SCRATCH_BYTES = 2**27
SLOTTED_BYTES = 2**26
"""The part of the shared scratch buffer that is divided into slots. Packets take twice that."""

SIZE_KEYS = {"i": "input_chunks", "o": "output_chunks", "s": "scratch_chunks"}

RAISING = ("signal", "rlxsignal", "sem_release")
AWAITING = ("wait", "rlxwait", "sem_acquire")
RELAXED = ("rlxsignal", "rlxwait")
ON_SEMAPHORES = ("sem_release", "sem_acquire")
ON_CHANNELS = ("signal", "rlxsignal", "wait", "rlxwait", "flush")
SYNCHRONISING = ("nop", "barrier", *ON_CHANNELS, *ON_SEMAPHORES)


class Side(NamedTuple):
    """The sources or the destinations of an operation: a letter for each, as in `Operand.reach`.

    A capital stands for packets.
    """

    first: str
    further: str = ""
    """Any number of these may follow."""

    def letters(self, number: int) -> str:
        return self.first + self.further * (number - len(self.first))


class Movement(NamedTuple):
    """All sources are summed, and the sum goes to every destination."""

    sources: Side
    destinations: Side
    is_paired: bool = False
    """Whether, instead, source k goes to destination k."""
    channels: tuple[str, ...] = ("memory",)
    """The types through which it can reach remote operands."""


_EITHER = ("memory", "port")
_PUT = Movement(Side("l", "l"), Side("r", "r"), is_paired=True, channels=_EITHER)
MOVEMENTS = {
    "copy": Movement(Side("l"), Side("l")),
    "cpkt": Movement(Side("l"), Side("L")),
    "upkt": Movement(Side("L"), Side("l")),
    "re": Movement(Side("l", "l"), Side("l")),
    "res": Movement(Side("l", "l"), Side("l", "r")),
    "rre": Movement(Side("l", "r"), Side("l")),
    "rres": Movement(Side("l", "r"), Side("l", "r")),
    "repkt": Movement(Side("l", "L"), Side("l")),
    "respkt": Movement(Side("l", "L"), Side("l", "R")),
    "recpkt": Movement(Side("l", "L"), Side("lL")),
    "recspkt": Movement(Side("l", "L"), Side("lL", "R")),
    "put": _PUT,
    "pws": _PUT._replace(channels=("port",)),
    "pwsf": _PUT._replace(channels=("port",)),
    "ppkt": _PUT._replace(destinations=Side("R", "R")),
    "get": Movement(Side("r", "r"), Side("l", "l"), is_paired=True),
    "rppkt": Movement(Side("L"), Side("R", "R"), channels=_EITHER),
    "glres": Movement(Side("g"), Side("g")),
    "gstore": Movement(Side("l"), Side("g")),
    "gstorepkt": Movement(Side("L"), Side("G")),
}
_PPKT_OVER_A_PORT = MOVEMENTS["ppkt"]._replace(sources=Side("L", "L"))
NAMES = (*MOVEMENTS, *SYNCHRONISING, "pipeline")


class Use(NamedTuple):
    operand: Operand
    is_packets: bool


class Flow(NamedTuple):
    """Some sources, whose sum goes to each of some destinations."""

    sources: Sequence[Use]
    destinations: Sequence[Use]


def movement(operation: Operation) -> Movement:
    is_forwarding = operation.name == "ppkt" and operation.via == "port"
    return _PPKT_OVER_A_PORT if is_forwarding else MOVEMENTS[operation.name]


def flows(operation: Operation) -> Iterator[Flow]:
    """Yield the flows of an operation whose operands have the right shape, if it moves data."""
    if operation.name not in MOVEMENTS:
        return
    form = movement(operation)
    sources, destinations = (
        list(map(Use, operands, map(str.isupper, side.letters(len(operands)))))
        for operands, side in (
            (operation.sources, form.sources),
            (operation.destinations, form.destinations),
        )
    )
    if form.is_paired:
        yield from (Flow([one], [other]) for one, other in zip(sources, destinations, strict=True))
    else:
        yield Flow(sources, destinations)


def works_on_packets(operation: Operation) -> bool:
    return operation.name.endswith("pkt")


def paced_by(operation: Operation) -> Pipeline | None:
    """The pipeline whose turns divide an operation's data. One on packets ignores the turn."""
    return None if works_on_packets(operation) else operation.pipeline


def dealing(operation: Operation) -> str:
    """Operations deal their elements to threads in turn, and in three sizes."""
    if works_on_packets(operation):
        return "packets"
    return "by data type" if operation.name == "glres" else "16 bytes"

"""What each runtime loads, and how much its FIFOs hold."""

from collections.abc import Mapping
from typing import NamedTuple

from .records import Header, byte_range

MAX_COUNT = 71
MAX_PEERS_PER_CHANNEL = 32
MAX_NODES = 4095
MAX_DEPID = 127
MAX_OFFSET = 32767
MAX_FUSED = 16

_FIFO_SLOTS = {"Simple": 2, "LL": 8, "LL128": 8}
_EVERYWHERE = frozenset({"allgather", "allreduce", "alltoall", "broadcast", "reduce"})
_OLD = _EVERYWHERE | {"reduce_scatter", "custom"}
_NEW = _EVERYWHERE | {"reducescatter", "gather", "scatter", "send", "recv", "alltoallv"}
_NVIDIA_PIECES = {"Simple": 2 * 2**20, "LL": 32 * 2**10, "LL128": 576_000}
_RCCL_PIECES = {"Simple": 2 * 2**20, "LL": 16 * 2**10, "LL128": 50_176}
_SHORT_PIECE = 512 * 2**10
_RANGED = ("outofplace", "minBytes", "maxBytes")


class Runtime(NamedTuple):
    name: str
    collectives: frozenset[str]
    required: tuple[str, ...]
    steps: int
    blocks: int
    channels: int
    piece_bytes: Mapping[str, int]
    limits_fusion: bool = False
    is_original: bool = False
    """microsoft/msccl: it checks sizes and `nthreads`, and its `maxBytes` is exclusive."""


LOOSEST = Runtime(
    name="any runtime",
    collectives=_OLD | _NEW,
    required=(),
    steps=256,
    blocks=1024,
    channels=128,
    piece_bytes=_NVIDIA_PIECES,
)
RUNTIMES = {
    "msccl": Runtime(
        name="msccl",
        collectives=_OLD,
        required=("name",),
        steps=256,
        blocks=216,
        channels=32,
        piece_bytes=_NVIDIA_PIECES,
        limits_fusion=True,
        is_original=True,
    ),
    "azure": Runtime(
        name="azure",
        collectives=_NEW,
        required=_RANGED,
        steps=64,
        blocks=1024,
        channels=32,
        piece_bytes=_NVIDIA_PIECES,
        limits_fusion=True,
    ),
    "rccl": Runtime(
        name="rccl",
        collectives=_NEW,
        required=_RANGED,
        steps=64,
        blocks=64,
        channels=128,
        piece_bytes=_RCCL_PIECES,
    ),
}


class Fifo(NamedTuple):
    slots: int
    piece_bytes: int
    piece_chunks: int
    """How many chunks fit one slot, at the size that is judged."""


def fifo_for(header: Header, runtime: Runtime, max_bytes: int | None) -> Fifo:
    """``max_bytes`` is the largest message that the user sends, if they have said."""
    is_short = header.proto == "Simple" and header.coll in ("reduce", "broadcast")
    piece_bytes = _SHORT_PIECE if is_short else runtime.piece_bytes[header.proto]
    size = _judged_size(header, runtime, max_bytes)
    fitting = 1 if size is None else piece_bytes // max(-(-size // header.nchunksperloop), 1)
    return Fifo(_FIFO_SLOTS[header.proto], piece_bytes, min(max(fitting, 1), MAX_COUNT))


def _judged_size(header: Header, runtime: Runtime, max_bytes: int | None) -> int | None:
    """The largest message that can meet this file. None if there is no largest."""
    least, most = byte_range(header)
    sizes = []
    if most:
        is_exclusive = runtime.is_original or header.max_bytes is None
        sizes.append(most - 1 if is_exclusive else most)
    if max_bytes is not None:
        sizes.append(max(max_bytes, least))  # a size at which the file is not used proves nothing
    return min(sizes, default=None)

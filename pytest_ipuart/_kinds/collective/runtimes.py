"""What each runtime loads, and how much its FIFOs hold."""

from collections.abc import Mapping
from typing import NamedTuple

from .records import DEFAULT_MAX_BYTES, Header

MAX_COUNT = 71
MAX_PEERS_PER_CHANNEL = 32
MAX_NODES = 4095
MAX_DEPID = 127
MAX_OFFSET = 32767
MAX_FUSED = 16
FIFO_SLOTS = {"Simple": 2, "LL": 8, "LL128": 8}

_EVERYWHERE = frozenset({"allgather", "allreduce", "alltoall", "broadcast", "reduce"})
_OLD = _EVERYWHERE | {"reduce_scatter", "custom"}
_NEW = _EVERYWHERE | {"reducescatter", "gather", "scatter", "send", "recv", "alltoallv"}
_NVIDIA_PIECES = {"Simple": 2 * 2**20, "LL": 32 * 2**10, "LL128": 576_000}
_RCCL_PIECES = {"Simple": 2 * 2**20, "LL": 16 * 2**10, "LL128": 50_176}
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
    has_strict_lexer: bool = False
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
        has_strict_lexer=True,
    ),
    "rccl": Runtime(
        name="rccl",
        collectives=_NEW,
        required=_RANGED,
        steps=64,
        blocks=64,
        channels=128,
        piece_bytes=_RCCL_PIECES,
        has_strict_lexer=True,
    ),
}


def piece_chunks(header: Header, runtime: Runtime) -> int:
    """How many chunks fit one FIFO slot, at the largest size that the file admits."""
    if header.max_bytes == 0:
        return 1
    if header.max_bytes is None:
        size = DEFAULT_MAX_BYTES - 1
    else:
        size = header.max_bytes - 1 if runtime.is_original else header.max_bytes
    chunk_bytes = max(-(-size // header.nchunksperloop), 1)
    return min(max(runtime.piece_bytes[header.proto] // chunk_bytes, 1), MAX_COUNT)

"""What each runtime loads, and how much its FIFOs hold."""

from collections.abc import Mapping
from typing import NamedTuple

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


LOOSEST = Runtime("any runtime", _OLD | _NEW, (), 256, 1024, 128, _NVIDIA_PIECES)
RUNTIMES = {
    "msccl": Runtime("msccl", _OLD, ("name",), 256, 216, 32, _NVIDIA_PIECES, True, False, True),
    "azure": Runtime("azure", _NEW, _RANGED, 64, 1024, 32, _NVIDIA_PIECES, True, True),
    "rccl": Runtime("rccl", _NEW, _RANGED, 64, 64, 128, _RCCL_PIECES, False, True),
}

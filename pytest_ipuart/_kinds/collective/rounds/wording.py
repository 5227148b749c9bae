"""The words in which findings speak of a document's values."""

from zlib import crc32

from ..layout import Layout
from ..proof.wording import MOST_TIMES, Wording
from .records import chunk_of

MOST_CITED = 100


class OfRounds(Wording):
    """A rank has one buffer, in which its input or its output may be only its own share."""

    member = "rank"
    is_read_blindly = "is read, but no earlier round has written it"
    cure_for_blind_read = (
        "Write the chunk in an earlier round, or read the right one. "
        "A `reduce` reads its destination too, so the first write must be a `copy`."
    )
    cure_for_wrong = "Follow the transfers listed back to the first that is wrong or missing."
    cure_for_unwritten = "Add the transfer that should write this chunk, or correct its `to_chunk`."
    most_cited = MOST_CITED
    most_traced = 5_000

    def input(self, layout: Layout, gpu: int, offset: int) -> str:
        return f"chunk {offset + (gpu * layout.unit if layout.inner == 'i' else 0)}"

    def output(self, layout: Layout, gpu: int, offset: int) -> str:
        return chunk_of(gpu, offset + (gpu * layout.unit if layout.inner == "o" else 0))

    def times(self, number: int) -> str:
        return f"{number:,}" if number < MOST_TIMES else "at least 2^63"

    def fingerprint(self, gpus: int) -> str:
        """Shorten a large set to its size and a checksum, as each wrong chunk carries one."""
        if gpus.bit_length() <= 64:
            return super().fingerprint(gpus)
        bits = gpus.to_bytes((gpus.bit_length() + 7) // 8)
        return f"({gpus.bit_count()}, checksum {crc32(bits):08x})"

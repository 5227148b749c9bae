"""The sizes beyond which no format of this kind is read."""

from ..._core import limits
from ..._core.findings import InputError


def refuse_beyond_limits(gpus: int, in_a_buffer: int, in_all: int, line: int | None) -> None:
    for what, number, limit, unit in (
        ("the schedule has", gpus, limits.GPUS, "GPUs"),
        ("a buffer has", in_a_buffer, limits.CHUNKS_PER_BUFFER, "chunks"),
        ("the GPUs together have", in_all, limits.CHUNKS_IN_ALL, "chunks"),
    ):
        if number > limit:
            raise limits.beyond(f"{what} {number:,} {unit}", limit, unit, line)


def refuse_document_beyond_limits(ranks: int, chunks: int, scratch: int) -> None:
    """Hold a document to the same limits. Its scratch is a part of each rank's one buffer."""
    each, key = chunks + scratch, "scratch" if scratch > chunks else "chunks"
    for at, what, number, limit, unit in (
        ("ranks", "the document has", ranks, limits.GPUS, "ranks"),
        (key, "each rank has", each, limits.CHUNKS_PER_BUFFER, "chunks"),
        (key, f"the {ranks:,} ranks together have", ranks * each, limits.CHUNKS_IN_ALL, "chunks"),
    ):
        if number > limit:
            (finding,) = limits.beyond(f"{what} {number:,} {unit}", limit, unit).findings
            raise InputError(finding._replace(where=at, pointer=(at,)))

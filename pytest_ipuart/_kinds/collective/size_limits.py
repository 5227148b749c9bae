"""The sizes beyond which no format of this kind is read."""

from ..._core import limits


def refuse_beyond_limits(gpus: int, in_a_buffer: int, in_all: int, line: int | None) -> None:
    for what, number, limit, unit in (
        ("the schedule has", gpus, limits.GPUS, "GPUs"),
        ("a buffer has", in_a_buffer, limits.CHUNKS_PER_BUFFER, "chunks"),
        ("the GPUs together have", in_all, limits.CHUNKS_IN_ALL, "chunks"),
    ):
        if number > limit:
            raise limits.beyond(f"{what} {number:,} {unit}", limit, unit, line)

"""Whether operations stay inside their buffers."""

from collections.abc import Iterator, Sequence, Set

from ....._core.findings import Finding
from ....._core.wording import count
from ...proof.bounds import Overreach, grouped, leaves
from .. import language
from ..records import Gpu, Header, Operation
from ..wording import Listing, spell_operand
from .quirks import Quirk, as_run
from .sizing import Sizes, round_up

_FEWER_TURNS = "Lower the pipeline's `num_chunks` to the size of this operation's share."
_MORE_SCRATCH = "Declare the protocol LL, which doubles scratch, or declare more scratch chunks."


def out_of_bounds(
    header: Header, gpus: Sequence[Gpu], listing: Listing, sizes: Sizes, quirks: Set[Quirk]
) -> list[Finding]:
    def overreaches(number: int, operation: Operation) -> Iterator[Overreach]:
        for flow in language.flows(operation):
            for operand, is_packets in (*flow.sources, *flow.destinations):
                declared = min(gpus[gpu].sizes[operand.buffer] for gpu in operand.gpus)
                room = _room(header, declared, is_packets) if operand.buffer == "s" else declared
                if not 0 <= operand.first <= room - operand.size:
                    message = leaves(spell_operand(operand), room)
                    if room < declared:
                        message += (
                            f" of packets, as they take twice the room of {declared} plain ones"
                        )
                    cure = _MORE_SCRATCH if room < declared else ""
                    yield Overreach(operand.buffer, listing.cite(number), message, cure)
            if idle := _idle_turn(operation, flow.sources[0].operand.size, sizes):
                yield Overreach("turns", listing.cite(number), idle, _FEWER_TURNS)

    moves = ((number, each) for number, each in enumerate(listing.operations) if each.sources)
    return list(
        grouped(f for number, each in moves for f in overreaches(number, as_run(each, quirks)))
    )


def _room(header: Header, declared: int, is_packets: bool) -> int:
    """Count the chunks that fit in scratch. LL doubles it, and packets take twice their size."""
    if header.reuse_resources:
        return declared
    plain = 2 * declared if header.protocol == "LL" else declared
    return plain // 2 if is_packets else plain


def _idle_turn(operation: Operation, chunks: int, sizes: Sizes) -> str | None:
    """The last turn has least to do just after it is added, so those sizes are the ones tried."""
    pipeline = language.paced_by(operation)
    if not pipeline or chunks >= pipeline.chunks * operation.slice.of:
        return None
    one_more_turn = round_up(int(pipeline.turns(sizes.least) * pipeline.stride) + 1, sizes.even)
    for chunk in (round_up(sizes.least, sizes.even), one_more_turn):
        share, turns = chunks * chunk // operation.slice.of, pipeline.turns(chunk)
        if chunk <= sizes.largest and (turns - 1) * pipeline.unit_bytes > share:
            return (
                f"with chunks of {chunk:,} bytes, the pipeline makes {count(turns, 'turn')}, "
                f"and the last starts beyond this operation's {share:,} bytes; "
                "the kernel then moves a whole unit"
            )
    return None

"""The assumptions of the proof that a file can be seen to break. Such a plan is not proved."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ....._core.findings import Finding, JsonPath
from ....._core.groups import group_by
from ....._core.identity import Identity
from ... import rules
from ...records import message_size
from .. import language
from ..records import Gpu, Header, Operation
from ..wording import Listing, place
from .sizing import Sizes, round_up

_VECTOR_BYTES = 16


class _Breach(NamedTuple):
    sort: str
    path: JsonPath
    message: str
    cure: str


def broken(
    header: Header, gpus: Sequence[Gpu], listing: Listing, sizes: Sizes, max_bytes: int | None
) -> Iterator[Finding]:
    breaches = list(_of_the_header(header, sizes, max_bytes))
    has_unequal_scratch = len({gpu.sizes["s"] for gpu in gpus}) > 1
    for operation in listing.operations:
        if operation.sources and (pipeline := language.paced_by(operation)):
            breaches += _of_a_turn(operation, pipeline.unit_bytes)
        if has_unequal_scratch:
            breaches += _of_unequal_scratch(operation, header, gpus)
    for sort, (first, *_) in group_by(breaches, lambda breach: breach.sort).items():
        message = f"the plan is not proved: {first.message}"
        line = listing.lines([first.path]).get(first.path, 1)
        finding = rules.UNPROVED.finding(message, line=line, cure=first.cure)
        yield finding.identified([Identity(sort)]).hiding_more()


def _of_the_header(header: Header, sizes: Sizes, max_bytes: int | None) -> Iterator[_Breach]:
    if header.alignment % _VECTOR_BYTES:
        message = (
            f"buffer_alignment is {header.alignment}, and the kernel moves {_VECTOR_BYTES} bytes "
            "at a time; it can put the bytes that are left over in the wrong place"
        )
        yield _Breach("alignment", ("buffer_alignment",), message, "Use a multiple of 16.")
    in_the_file = header.max_bytes // sizes.chunks_in_message
    if sizes.least <= in_the_file < round_up(sizes.least, sizes.even):
        even = sizes.even * sizes.chunks_in_message
        message = (
            f"its groups split evenly only at multiples of {even:,} bytes, "
            f"and none lies from {header.min_bytes:,} to {header.max_bytes:,}"
        )
        cure = "Use groups that divide these sizes, or widen the range."
        yield _Breach("uneven groups", ("max_message_size",), message, cure)
    surely_sent = sizes.least if max_bytes is None else sizes.largest
    if sizes.addressable < surely_sent <= sizes.largest:
        message = (
            f"a message of {message_size(surely_sent * sizes.chunks_in_message)} "
            "needs offsets of more than 32 bits, which the runtime cuts short"
        )
        safe = sizes.addressable * sizes.chunks_in_message
        cure = f"Send at most {safe:,} bytes in one call."
        yield _Breach("offsets", ("max_message_size",), message, cure)


def _of_a_turn(operation: Operation, unit: int) -> Iterator[_Breach]:
    if unit % _VECTOR_BYTES:
        message = (
            f"{place(operation)} moves {unit:,} bytes in a turn, so its turns start "
            f"between the kernel's vectors of {_VECTOR_BYTES} bytes"
        )
        yield _Breach("unit", operation.path, message, "Make `unit_size` a multiple of 16.")


def _of_unequal_scratch(
    operation: Operation, header: Header, gpus: Sequence[Gpu]
) -> Iterator[_Breach]:
    """A GPU works out places in a peer's scratch from the size of its own."""
    own, cure = gpus[operation.gpu].sizes["s"], "Give every GPU the same `scratch_chunks`."
    has_own_halves = header.double_scratch and not header.reuse_resources
    for flow in language.flows(operation):
        for operand, is_packets in (*flow.sources, *flow.destinations):
            for peer in operand.gpus if operand.buffer == "s" else ():
                theirs = gpus[peer].sizes["s"]
                counts = f"its scratch_chunks are {own}, and those of gpu {peer} are {theirs}"
                if has_own_halves and is_packets and theirs != own:
                    message = (
                        f"{place(operation)} seeks the second half of scratch wrongly: {counts}"
                    )
                    yield _Breach("unequal halves", operation.path, message, cure)
                elif header.reuse_resources and not own:
                    message = f"{place(operation)} has no slot by which to find scratch: {counts}"
                    yield _Breach("no slot", operation.path, message, cure)

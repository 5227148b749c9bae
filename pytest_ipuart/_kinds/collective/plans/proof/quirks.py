"""Where the kernel does not do what the JSON says.

The proof follows the kernel. Each quirk can be switched off, which is how a finding is traced to
one: it rests on a quirk if a kernel without that quirk would not have it.
"""

from collections.abc import Callable, Set
from itertools import chain, repeat
from typing import NamedTuple

from ...layout import Layout
from ..language import Use
from ..records import Header, Operand, Operation


class Quirk(NamedTuple):
    name: str
    effect: str
    may_touch: Callable[[Operation, Header], bool]


def _has_mixed_sources(operation: Operation, header: Header) -> bool:
    return _from_the_first_buffer(operation) != operation


def _has_unswitched_scratch(operation: Operation, header: Header) -> bool:
    return header.double_scratch and any(
        operand.buffer == "s" and _is_indirect(operation, operand) for operand in operation.operands
    )


def _has_shifted_buffer(operation: Operation, header: Header) -> bool:
    return header.in_place and any(
        operand.buffer != "s" and _is_indirect(operation, operand) for operand in operation.operands
    )


IDLE_FLUSH = Quirk(
    "idle flush",
    "`flush` flushes no channel; `pwsf` does",
    lambda operation, _: operation.name == "flush",
)
CROSSED_GET = Quirk(
    "crossed get",
    "`get` uses the source's offset on the destination, and the reverse",
    lambda operation, _: operation.name == "get",
)
FIRST_SOURCE = Quirk(
    "first source",
    "on memory channels, `put` and `ppkt` read all sources from the buffer of the first",
    _has_mixed_sources,
)
FIRST_HALF = Quirk(
    "first half",
    "plain remote, switch and port operands stay in the first half of a double scratch buffer",
    _has_unswitched_scratch,
)
OWN_OFFSET = Quirk(
    "own offset",
    "in place, the smaller buffer is sought at this GPU's offset on a peer, and at 0 by a port",
    _has_shifted_buffer,
)
WRONG_WRAP = Quirk(
    "wrong wrap",
    "in `re` and `res`, a later source wraps only if the destination in its place has buffer_id 2",
    lambda operation, header: header.reuse_resources and operation.name in ("re", "res"),
)
QUIRKS = (IDLE_FLUSH, CROSSED_GET, FIRST_SOURCE, FIRST_HALF, OWN_OFFSET, WRONG_WRAP)
THE_KERNEL = frozenset(QUIRKS)
_BUFFER_CODES: dict[int | None, str] = dict(enumerate("ios"))


def as_run(operation: Operation, quirks: Set[Quirk]) -> Operation:
    """Give an operation the operands that the kernel really uses."""
    if operation.name == "get" and CROSSED_GET in quirks:
        return _with_crossed_offsets(operation)
    if operation.name in ("re", "res") and operation.pipeline and WRONG_WRAP in quirks:
        return _wrapped_by_destinations(operation)
    return _from_the_first_buffer(operation) if FIRST_SOURCE in quirks else operation


def _with_crossed_offsets(operation: Operation) -> Operation:
    def at_offset_of(operand: Operand, other: Operand) -> Operand:
        return operand._replace(
            first=other.first, spaced_like=other.buffer, wraps_like=other.buffer
        )

    return operation._replace(
        sources=tuple(map(at_offset_of, operation.sources, operation.destinations)),
        destinations=tuple(map(at_offset_of, operation.destinations, operation.sources)),
    )


def _wrapped_by_destinations(operation: Operation) -> Operation:
    """The kernel takes destination k's `buffer_id` for the code of source k's buffer, or else 0."""
    first, *others = operation.sources
    codes = chain((each.buffer_id for each in operation.destinations[1:]), repeat(0))
    others = [
        source._replace(wraps_like=_BUFFER_CODES.get(code, "i"))
        for source, code in zip(others, codes, strict=False)
    ]
    return operation._replace(sources=(first, *others))


def _from_the_first_buffer(operation: Operation) -> Operation:
    if operation.name not in ("put", "ppkt") or operation.via != "memory":
        return operation
    first, *others = operation.sources
    others = [
        each
        if each.buffer == first.buffer
        else each._replace(buffer=first.buffer, spaced_like=each.buffer, wraps_like=each.buffer)
        for each in others
    ]
    return operation._replace(sources=(first, *others))


def _is_indirect(operation: Operation, operand: Operand) -> bool:
    """Whether it is reached through a channel, and not through the block's own pointer."""
    return operand.reach != "l" or operation.via == "port"


def changes_halves(operation: Operation, use: Use, quirks: Set[Quirk]) -> bool:
    """Whether an operand in a double scratch buffer is in the other half in the next call."""
    return use.is_packets or not _is_indirect(operation, use.operand) or FIRST_HALF not in quirks


def displacement(
    operation: Operation, operand: Operand, owner: int, layout: Layout, quirks: Set[Quirk]
) -> int:
    """Say how far from its true place on this owner the kernel seeks an operand, in place."""
    if operand.buffer != layout.inner or not _is_indirect(operation, operand):
        return 0
    sought_at = 0 if operand.reach == "l" else operation.gpu
    return (sought_at - owner) * layout.unit if OWN_OFFSET in quirks else 0

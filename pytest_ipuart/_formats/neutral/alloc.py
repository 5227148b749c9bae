"""Allocation documents: memories, and the buffers that any compiler has placed in them."""

from collections.abc import Mapping, Sequence, Set
from contextlib import suppress
from typing import Any

import msgspec

from ..._core import limits
from ..._core.division import Division
from ..._core.findings import Finding, JsonPath
from ..._core.format import Options
from ..._core.source import Source
from ..._core.wording import excerpt
from ..._kinds.alloc.dividing import by_request
from ..._kinds.alloc.model import DOCUMENT_FACTS, Alloc, Places
from ..._kinds.alloc.records import UNBOUNDED, Memory, Request, merged
from . import document

_DEFAULT_MEMORY = "memory"


def read(stated: Any, options: Options) -> Alloc:
    document.hold_to_limit(buffers=len(stated.buffers))
    if (number := len(stated.memories or ())) > limits.MEMORIES:
        raise limits.beyond(f"it has {number:,} memories", limits.MEMORIES, "memories")
    memories = _memories(stated.memories, options.get("capacity", UNBOUNDED))
    return Alloc(
        requests=_requests(stated.buffers, [memory.name for memory in memories]),
        memories=memories,
        state="placed",
        _places=Places("the document", requests=("buffers",)),
    )


def _memories(listed: Sequence[Any], default_capacity: int) -> tuple[Memory, ...]:
    if not listed:
        return (Memory(((0, default_capacity),), name=_DEFAULT_MEMORY, is_of_document=True),)
    document.positions("memories", listed)
    return tuple(
        _memory(position, each, UNBOUNDED if position else default_capacity)
        for position, each in enumerate(listed)
    )


def _memory(position: int, stated: Any, default_capacity: int) -> Memory:
    for index, (start, end) in enumerate(stated.reserved or ()):
        if end <= start:
            fault = "is empty" if end == start else "runs backward"
            cause = (
                f"the range [{start}, {end}] {fault}; write its start, and then one past its end"
            )
            raise document.refusal(("memories", position, "reserved", index), cause)
    return Memory(
        ranges=((0, stated.capacity if type(stated.capacity) is int else default_capacity),),
        element_bytes=(stated.bank_bytes or 0,) * 2,
        name=stated.name,
        alignment=stated.alignment or 1,
        reserved=tuple(merged(stated.reserved or ())),
        is_of_document=True,
    )


def _requests(buffers: Sequence[Any], memories: Sequence[str]) -> tuple[Request, ...]:
    positions = document.positions("buffers", buffers)
    known_memories = {name: position for position, name in enumerate(memories)}
    requests = []
    for index, buffer in enumerate(buffers):
        first, last, offset = buffer.first, buffer.last, buffer.offset
        used_at = tuple(sorted(set(buffer.used_at))) if buffer.used_at else ()
        if used_at:
            first = first if type(first) is int else used_at[0]
            last = last if type(last) is int else used_at[-1]
        if type(first) is not int or type(last) is not int or last < first:
            raise document.refusal(("buffers", index), _why_no_lifetime(buffer, first, last))
        if (memory := buffer.memory or memories[0]) not in known_memories:
            document.look_up(memory, known_memories, "memory", ("buffers", index, "memory"))
        conflicts: tuple[int, ...] = ()
        if buffer.apart_from:
            conflicts = tuple(
                _other(name, positions, ("buffers", index, "apart_from", place))
                for place, name in enumerate(buffer.apart_from)
            )
        reuses = None
        if buffer.reuses:
            reuses = _other(buffer.reuses, positions, ("buffers", index, "reuses"))
        requests.append(
            Request(
                first,
                last,
                buffer.size,
                buffer.alignment or 1,
                (offset, offset + buffer.size) if type(offset) is int else None,
                conflicts=conflicts,
                name=buffer.name,
                memory=memory,
                used_at=used_at,
                reuses=reuses,
            )
        )
    return tuple(requests)


def _why_no_lifetime(buffer: Any, first: object, last: object) -> str:
    ends, name = {"first": first, "last": last}, excerpt(buffer.name, 60)
    if unknown := [f"'{key}'" for key, step in ends.items() if type(step) is not int]:
        return f"buffer {name} has no {' and no '.join(unknown)}, nor a step in 'used_at' instead"
    start, end = (
        f"{step}" + ("" if type(getattr(buffer, key)) is int else " (from 'used_at')")
        for key, step in ends.items()
    )
    return f"the last step of buffer {name}, {end}, is before its first, {start}"


def _other(name: str, positions: Mapping[str, int], path: JsonPath) -> int:
    """Find the buffer that the one at ``path`` refers to, which may not be itself."""
    position = document.look_up(name, positions, "buffer", path)
    if position == path[1]:
        raise document.refusal(path, f"'{excerpt(name, 60)}' is this buffer itself; name another")
    return position


def divide(whole: Any, alloc: Alloc, finding: Finding) -> Division[int]:
    def spell(kept: Set[int]) -> str:
        buffers = [whole["buffers"][index] for index in sorted(kept)]
        names = {buffer["name"] for buffer in buffers}
        return document.spelled(whole | {"buffers": [_among(names, each) for each in buffers]})

    return by_request(alloc, finding, spell)


def _among(names: Set[str], buffer: Mapping[str, Any]) -> dict[str, Any]:
    """Copy a buffer, less its references to those that are not among these."""
    copy = dict(buffer)
    if copy.get("reuses") not in names:
        copy.pop("reuses", None)
    if apart_from := [name for name in copy.pop("apart_from", None) or () if name in names]:
        copy["apart_from"] = apart_from
    return copy


class _OnlyMemories(msgspec.Struct):
    memories: list[dict[str, Any]] | None = None


def overrides(source: Source) -> tuple[str, ...]:
    """Name the setting `capacity`, if the first memory has its own."""
    with suppress(msgspec.DecodeError, RecursionError, UnicodeError):
        memories = msgspec.json.decode(source.text, type=_OnlyMemories).memories
        if memories and memories[0].get("capacity") is not None:
            return ("capacity",)
    return ()


FORMAT = document.format_of(
    "alloc", read, divide, facts=DOCUMENT_FACTS, ignores=("time_limit",), overrides=overrides
)

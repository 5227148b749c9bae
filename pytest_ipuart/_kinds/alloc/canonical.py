"""An allocation without its order, root ids and buffer names."""

from collections.abc import Sequence
from typing import Any

from ..._core.form import Form, Record
from ..._core.labelling import canonical_order, distinct_names
from .model import Alloc
from .records import FOR_EVER, UNBOUNDED, Memory, Request, Span, footprint

# First and last step, size, alignment, class, start, what is unusual, and the id in conflicts.
_Key = tuple[int, int, int, int, bool, int, tuple[Any, ...], str]
_NOWHERE = -UNBOUNDED


def canonical(alloc: Alloc) -> Form:
    keys, pairs = _keys(alloc.requests, alloc.memory), alloc._pairs
    ids = _ids(keys, pairs)
    for index, name in ids.items():
        keys[index] = (*keys[index][:7], name)
    ends = sorted([sorted((ids[one], ids[other])) for one, other in pairs])
    sections: dict[str, Sequence[Record]] = {
        "memory": [_memory(alloc)],
        "requests": _records(sorted(keys), None if alloc.memory.is_flat else FOR_EVER),
        "conflicts": [{"between": both} for both in ends],
    }
    return Form(alloc._lasting_facts, sections)


def _keys(requests: Sequence[Request], memory: Memory) -> list[_Key]:
    keys: list[_Key] = []
    for request in requests:
        first, last, size, align, span, interleaved, members, _, stride, odd, _, gaps, _ = request
        start, end = span or (_NOWHERE, _NOWHERE + size)
        is_usual = len(members) == 1 and end - start == size and stride is None
        unusual = (
            () if is_usual and not (members[0][1] or odd or gaps) else _unusual(request, memory)
        )
        keys.append((first, last, size, align, interleaved, start, unusual, ""))
    return keys


def _unusual(request: Request, memory: Memory) -> tuple[tuple[str, Any], ...]:
    """The fields that most requests lack, as (name, value)."""
    span, fields = request.span, list[tuple[str, Any]]()
    offsets = [offset for _, offset in request.members]
    if request.name is None and offsets != [0]:
        fields.append(("members", tuple(sorted(offsets))))
    if request.stride is not None:
        fields.append(("stride", request.stride))
    if request.pieces:
        fields.append(("pieces", request.pieces))
    if request.member_spans:
        by_offset = sorted(zip(offsets, map(_spell, request.member_spans), strict=True))
        fields.append(("spans", tuple(text for _, text in by_offset)))
    elif span and span[1] - span[0] != footprint(request, span[0] >= memory.boundary):
        fields.append(("spans", (_spell(span),)))
    return tuple(fields)


def _spell(span: Span | None) -> str:
    return f"{span[0]:#x}..{span[1]:#x}" if span else "none"


def _ids(keys: Sequence[_Key], pairs: Sequence[tuple[int, int]]) -> dict[int, str]:
    """Names for the requests in conflicts, from their content, so that few change at a time."""
    colours = {index: keys[index] for pair in pairs for index in pair}
    order = canonical_order(colours, (edge for a, b in pairs for edge in ((a, b, 0), (b, a, 0))))
    lives = [colours[index][:3] for index in order]
    names = [f"{first}-{'end' if last == FOR_EVER else last}/{size}" for first, last, size in lives]
    return dict(zip(order, distinct_names(names), strict=True))


def _records(keys: Sequence[_Key], for_ever: int | None) -> list[Record]:
    records: list[Record] = []
    for first, last, size, alignment, interleaved, start, unusual, name in keys:
        end = None if last == for_ever else last
        record: dict[str, Any] = {"first": first, "last": end, "bytes": size, "align": alignment}
        if interleaved:
            record["interleaved"] = True
        if unusual:
            record.update(unusual)
        if start != _NOWHERE:
            record["at"] = hex(start)
        if name:
            record["id"] = name
        records.append(record)
    return records


def _memory(alloc: Alloc) -> Record:
    memory = alloc.memory
    ranges = [[hex(start), hex(end)] for start, end in memory.ranges if end != UNBOUNDED]
    record = {"state": alloc.state, "ranges": ranges}
    if memory.is_flat:
        return record
    return record | {
        "region_boundary": hex(memory.boundary),
        "element_bytes": memory.element_bytes,
        "interleaved_offset": memory.interleaved_offset,
        "host_scratch": [hex(address) for address in memory.scratch],
    }

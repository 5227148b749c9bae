"""An allocation without its order and its ids, and with its names set apart."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any, NamedTuple

from ..._core.form import Form, Record
from ..._core.groups import group_by
from ..._core.secrecy import masked
from ..shared.labelling import canonical_order, distinct_names
from ..shared.lasting import name_key
from . import memories
from .model import Alloc
from .records import (
    FOR_EVER,
    UNBOUNDED,
    Arena,
    Memory,
    Request,
    Span,
    Use,
    label,
    span_size,
)

_NOWHERE = -UNBOUNDED
_Fields = tuple[tuple[str, Any], ...]


class _Arrangement(NamedTuple):
    """Requests and arenas are known by their positions in the model."""

    order: list[int]
    rare: list[_Fields]
    ids: dict[int, str]
    arena_ids: dict[int, str]


def record_order(alloc: Alloc) -> list[int]:
    """The position of the request that each record of the form stands for."""
    return _arrange(alloc).order


def _arrange(alloc: Alloc) -> _Arrangement:
    requests, memory = alloc._occupants, alloc.memory
    rare = [_rare_fields(request, memory) for request in requests]
    keys = list(map(_sort_key, requests, rare))
    arena_ids = _arena_ids(memory.arenas, requests, keys)
    if arena_ids:
        rare = [(*own, ("in", arena_ids[r.arena])) for r, own in zip(requests, rare, strict=True)]
        keys = list(map(_sort_key, requests, rare))
    reusing = [(index, r.reuses) for index, r in enumerate(requests) if r.reuses is not None]
    ids = _ids(requests, keys, alloc._pairs, reusing)
    if ids:
        keys = [(*key, ids.get(index, "")) for index, key in enumerate(keys)]
    for index, reused in reusing:
        rare[index] += (("reuses", ids[reused]),)
    if requests and requests[0].name is not None:
        keys = [(*key, request.name) for key, request in zip(keys, requests, strict=True)]
    return _Arrangement(sorted(range(len(requests)), key=keys.__getitem__), rare, ids, arena_ids)


def canonical(alloc: Alloc) -> Form:
    requests, memory = alloc._occupants, alloc.memory
    order, rare, ids, arena_ids = _arrange(alloc)
    for_ever = None if memory.is_flat else FOR_EVER
    ends = sorted([sorted((ids[one], ids[other])) for one, other in alloc._pairs])
    sections: dict[str, Sequence[Record]] = {
        "memory": [_memory(alloc)],
        **(
            {"memories": [*map(memories.record_of, alloc.memories)]}
            if memory.is_of_document
            else {}
        ),
        "requests": [
            _record(requests[index], rare[index], ids.get(index), for_ever) for index in order
        ],
        "conflicts": [{"between": both} for both in ends],
    }
    in_order = [requests[index] for index in order]
    if any(request.name is None for request in requests):
        return Form(alloc._lasting_facts, sections, labels={"requests": [*map(label, in_order)]})
    names, labels = {"requests": _masked(request.name for request in in_order)}, {}
    if program := alloc._program:
        arenas = [memory.arenas[n] for n in arena_ids]
        sections["arenas"] = list(map(_arena, arenas, arena_ids.values()))
        labels["arenas"] = [arena.label for arena in arenas]
        if program.has_lasting_origins:
            names["origins"] = _masked((request.use or Use()).origin for request in in_order)
            names["arguments"] = _masked(arena.name for arena in arenas)
        if (by_type := program.cpu_operators) is not None:
            sections["operators"] = [{"cpu": k, "count": n} for k, n in sorted(by_type.items())]
        if on_the_npu := program.offload.on_the_npu if program.offload else ():
            sections["npu"] = [record for _, record in on_the_npu]
            names["npu"] = _masked(name for name, _ in on_the_npu)
        if left := [(request, _rare_fields(request, memory)) for request in program.unplaced]:
            left.sort(key=lambda each: (_sort_key(*each), each[0].name))
            sections["unplaced"] = [_record(*each, None, None) for each in left]
            names["unplaced"] = _masked(request.name for request, _ in left)
    return Form(alloc._lasting_facts, sections, {k: v for k, v in names.items() if any(v)}, labels)


def _masked(names: Iterable[str | None]) -> list[str]:
    return [masked(name or "") for name in names]


def _sort_key(request: Request, rare: _Fields) -> tuple[Any, ...]:
    """All that a request's record will hold, so that equal keys give equal records."""
    start = request.span[0] if request.span else _NOWHERE
    return (
        request.first,
        request.last,
        request.size,
        request.alignment,
        request.interleaved,
        start,
        rare,
    )


def _rare_fields(request: Request, memory: Memory) -> _Fields:
    """The fields that most requests lack, as (name, value)."""
    fields: _Fields = ()
    members = request.members
    is_one_value = len(members) == 1 and members[0][1] == 0  # and lies at the start
    if not is_one_value and request.name is None:
        fields += (("members", tuple(sorted([offset for _, offset in members]))),)
    if request.stride is not None:
        fields += (("stride", request.stride),)
    if request.use:
        fields += (("shape", request.shape),)
        if request.use.role:
            fields += (("role", request.use.role),)
    if request.pieces:
        fields += (("pieces", tuple(map(tuple, request.pieces))),)
    if request.member_spans:
        offsets = (offset for _, offset in request.members)
        by_offset = sorted(zip(offsets, map(_spell, request.member_spans), strict=True))
        fields += (("spans", tuple(text for _, text in by_offset)),)
    elif request.span:
        start, end = request.span
        if end - start != span_size(request, start >= memory.boundary):
            fields += (("spans", (_spell(request.span),)),)
    if request.memory:
        fields += (("memory", masked(request.memory)),)
    if memory.is_of_document:
        fields += (("key", masked(name_key(request.name or ""))),)
    if request.used_at:
        fields += (("used_at", request.used_at),)
    return fields


def _spell(span: Span | None) -> str:
    return "{:#x}..{:#x}".format(*span) if span else "none"


def _ids(
    requests: Sequence[Request],
    keys: Sequence[Any],
    pairs: Sequence[tuple[int, int]],
    reusing: Sequence[tuple[int, int]],
) -> dict[int, str]:
    """Name the requests in a conflict or a reuse by their content, so that few change at a time."""
    colours = {index: keys[index] for pair in (*pairs, *reusing) for index in pair}
    conflicts = (edge for a, b in pairs for edge in ((a, b, 0), (b, a, 0)))
    order = canonical_order(colours, chain(conflicts, ((a, b, 1) for a, b in reusing)))
    names = [
        f"{request.first}-{'end' if request.last == FOR_EVER else request.last}/{request.size}"
        for request in map(requests.__getitem__, order)
    ]
    return dict(zip(order, distinct_names(names), strict=True))


def _arena_ids(
    arenas: Sequence[Arena], requests: Sequence[Request], keys: Sequence[Any]
) -> dict[int, str]:
    """Names from their content, in its order. Two that tie hold the same, so either can lead."""
    if not arenas:
        return {}
    held = group_by(range(len(requests)), lambda index: requests[index].arena)

    def content(position: int) -> tuple[Any, ...]:
        arena, within = arenas[position], sorted(keys[index] for index in held.get(position, ()))
        is_plain = not arena.is_working_memory
        return is_plain, arena.roles, arena.colour, -arena.size, arena.shape, within, arena.name

    order = sorted(range(len(arenas)), key=content)
    names = [
        "+".join(arena.roles) + ("" if arena.is_working_memory else f"/{arena.size}")
        for arena in map(arenas.__getitem__, order)
    ]
    return dict(zip(order, distinct_names(names), strict=True))


def _arena(arena: Arena, name: str) -> Record:
    rare = {"shape": arena.shape, "colour": arena.colour}
    record = {"id": name, "roles": arena.roles, "bytes": arena.size}
    return record | {field: value for field, value in rare.items() if value}


def _record(request: Request, rare: _Fields, name: str | None, for_ever: int | None) -> Record:
    record: dict[str, Any] = {
        "first": request.first,
        "last": None if request.last == for_ever else request.last,
        "bytes": request.size,
        "align": request.alignment,
    }
    if request.interleaved:
        record["interleaved"] = True
    if rare:
        record.update(rare)
    if request.span:
        record["at"] = hex(request.span[0])
    if name:
        record["id"] = name
    return record


def _memory(alloc: Alloc) -> Record:
    memory = alloc.memory
    own = () if memory.is_of_document else memory.ranges  # a document's are under `memories`
    ranges = [[hex(start), hex(end)] for start, end in own if end != UNBOUNDED]
    record = {"state": alloc.state, "ranges": ranges}
    if memory.is_flat:
        return record
    return record | {
        "region_boundary": hex(memory.boundary),
        "element_bytes": memory.element_bytes,
        "interleaved_offset": memory.interleaved_offset,
        "host_scratch": [hex(address) for address in memory.scratch],
    }

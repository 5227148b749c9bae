"""An allocation without its order, root ids and buffer names."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from ..._core.form import Form, Record
from ..._core.labelling import canonical_order
from .model import Alloc
from .records import FOR_EVER, UNBOUNDED, Request, Span, footprint

_PLAIN: tuple[Any, ...] = ((0,), -1, (), ())


def canonical(alloc: Alloc) -> Form:
    requests, pairs = alloc.requests, alloc._pairs
    keys = [_content(request, alloc.memory.boundary) for request in requests]
    ids = _ids(keys, pairs)
    is_dump = not alloc.memory.is_flat
    for index, name in ids.items():
        keys[index] += (name,)
    records = [_record(key, is_dump) for key in sorted(keys)]
    conflicts = [{"between": ends} for ends in sorted(sorted((ids[a], ids[b])) for a, b in pairs)]
    sections: dict[str, Sequence[Record]] = {
        "memory": [_memory(alloc)],
        "requests": records,
        "conflicts": conflicts,
    }
    return Form(alloc._lasting_facts, sections)


def _content(request: Request, boundary: int) -> tuple[Any, ...]:
    first, last, size, alignment, span, interleaved, members, _, stride, odd, name, pieces, _ = (
        request
    )
    start = span[0] if span else -UNBOUNDED
    is_single = name is not None or (len(members) == 1 and not members[0][1])
    length = size if stride is None else footprint(request, start >= boundary)
    is_regular = not odd and (span is None or span[1] - start == length)
    if is_single and is_regular and stride is None and not pieces:
        return first, last, size, alignment, interleaved, start, _PLAIN
    spans: tuple[str, ...] = ()
    if odd:
        by_offset = sorted(zip((offset for _, offset in members), map(_spell, odd), strict=True))
        spans = tuple(text for _, text in by_offset)
    elif not is_regular:
        spans = (_spell(span),)
    offsets = (0,) if is_single else tuple(sorted([offset for _, offset in members]))
    extras = (offsets, -1 if stride is None else stride, pieces, spans)
    return first, last, size, alignment, interleaved, start, extras


def _spell(span: Span | None) -> str:
    return f"{span[0]:#x}..{span[1]:#x}" if span else "none"


def _ids(keys: Sequence[tuple[Any, ...]], pairs: Sequence[tuple[int, int]]) -> dict[int, str]:
    """Names for the requests in conflicts, from their content, so that few change at a time."""
    colours = {index: keys[index] for pair in pairs for index in pair}
    if len(set(colours.values())) == len(colours):
        order = sorted(colours, key=colours.__getitem__)
    else:
        order = canonical_order(colours, [e for a, b in pairs for e in ((a, b, 0), (b, a, 0))])
    ids, seen = {}, Counter[str]()
    for index in order:
        first, last, size = keys[index][:3]
        name = f"{first}-{'end' if last == FOR_EVER else last}/{size}"
        seen[name] += 1
        ids[index] = name if seen[name] == 1 else f"{name}#{seen[name]}"
    return ids


def _record(key: tuple[Any, ...], is_dump: bool) -> Record:
    first, last, size, alignment, interleaved, start, extras = key[:7]
    record = {
        "first": first,
        "last": None if last == FOR_EVER and is_dump else last,
        "bytes": size,
        "align": alignment,
    }
    if interleaved:
        record["interleaved"] = True
    if extras is not _PLAIN:
        offsets, stride, pieces, spans = extras
        if offsets != (0,):
            record["members"] = list(offsets)
        if stride >= 0:
            record["stride"] = stride
        if pieces:
            record["pieces"] = [list(piece) for piece in pieces]
        if spans:
            record["spans"] = list(spans)
    if start != -UNBOUNDED:
        record["at"] = hex(start)
    if len(key) > 7:
        record["id"] = key[7]
    return record


def _memory(alloc: Alloc) -> Record:
    memory = alloc.memory
    ranges = [[hex(start), hex(end)] for start, end in memory.ranges if end != UNBOUNDED]
    record = {"state": alloc.state, "ranges": ranges}
    if memory.is_flat:
        return record
    return record | {
        "region_boundary": hex(memory.boundary),
        "element_bytes": list(memory.element_bytes),
        "interleaved_offset": memory.interleaved_offset,
        "host_scratch": [hex(address) for address in memory.scratch],
    }

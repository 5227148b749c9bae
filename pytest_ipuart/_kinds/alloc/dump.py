"""Tile allocation dumps: JSON, bare or version 1."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal

from ..._core import jsontext, schema
from ..._core.findings import SCHEMA, Finding, InputError, JsonPath
from ..._core.kind import Options
from ..._core.source import Source
from .model import Alloc
from .records import Memory, Request, Span

SCHEMA_FILE = schema.SCHEMAS / "alloc.schema.json"
_VERSION = 1
_DEFAULTS = {
    "region_boundary": 0x80000,
    "region0_element_bytes": 0x4000,
    "region1_element_bytes": 0x8000,
    "host_scratch_range": [0x50000, 0x58000],
}


def recognise(source: Source) -> bool:
    if source.has_json_key("interleaved_offset", "assigned_root_spans", *_DEFAULTS):
        return True
    marks = ('"region1_stride"', '"Ipu21Standard"', '"Ipu21Interleaved"')
    return source.has_json_key("requests") and any(mark in source.text for mark in marks)


def read(source: Source, options: Options) -> Alloc:
    document = jsontext.parse(source.text)
    version = document.get("version") if isinstance(document, dict) else None
    if isinstance(version, int) and version > _VERSION:
        newer = f"this dump has version {version}, newer than {_VERSION}; upgrade pytest-ipuart"
        raise InputError(_refusal(newer, ("version",)))
    schema.validate(document, SCHEMA_FILE)
    document = {**_DEFAULTS, **document}
    placed = document.get("placed")
    # What a failed allocator had placed when it gave up is not judged.
    requests = _requests(
        document["requests"], document.get("assigned_root_spans", {}) if placed else {}
    )
    if contradictions := list(_contradictions(document, requests)):
        raise InputError(*contradictions)
    memory = Memory(
        tuple(sorted({(start, end) for start, end in document["ranges"] if start < end})),
        document["region_boundary"],
        (document["region0_element_bytes"], document["region1_element_bytes"]),
        document["interleaved_offset"],
        tuple(document["host_scratch_range"]),
    )
    state: Literal["problem", "failed", "placed"] = (
        "problem" if placed is None else "placed" if placed else "failed"
    )
    return Alloc(requests, memory, state, document["tile"], options.get("time_limit", 0))


def with_placement(source: Source, alloc: Alloc, spans: Sequence[Span]) -> str:
    """The same dump as version 1, with these spans and with its unknown keys kept."""
    by_root = {
        str(root): span
        for request, span in zip(alloc.requests, spans, strict=True)
        for root, _ in request.members
    }
    answer = {"placed": True, "assigned_root_spans": by_root}
    document = {"version": _VERSION, **_DEFAULTS, **jsontext.parse(source.text), **answer}
    return json.dumps(document, indent=2) + "\n"


def _requests(entries: list[Any], spans: Mapping[str, list[int]]) -> tuple[Request, ...]:
    # A chip has a third of a million requests, hence the bare constructor and the short cut
    # for a group of one.
    new, span_of = tuple.__new__, spans.get
    requests = []
    for entry in entries:
        lifetime, assignments = entry["lifetime"], entry["assignments"]
        if len(assignments) == 1:
            root, offset = assignments[0]
            members: Any = ((root, offset),)
            span: Any = span_of(f"{root}")
            span, odd = span and tuple(span), ()
        else:
            members = tuple(map(tuple, assignments))
            span, odd = _group_span([span_of(f"{root}") for root, _ in members])
        fields = (
            lifetime["first"],
            lifetime["last"],
            entry["bytes"],
            entry["alignment"] or 1,
            span,
            entry["class"] == "Ipu21Interleaved",
            members,
            tuple(entry["conflicts"]),
            entry.get("region1_stride"),
            odd,
            None,
            (),
            None,
        )
        requests.append(new(Request, fields))
    return tuple(requests)


def _group_span(spans: list[Any]) -> tuple[Any, Any]:
    """The span that most members have, and each member's own if they disagree."""
    if not spans:
        return None, ()
    if spans.count(spans[0]) == len(spans):
        return spans[0] and tuple(spans[0]), ()
    each = tuple(span and tuple(span) for span in spans)
    votes = Counter(span for span in each if span)
    return min(votes, key=lambda span: (-votes[span], span)), each


def _contradictions(document: Any, requests: Sequence[Request]) -> Iterator[Finding]:
    """What a schema cannot say."""
    spans: list[tuple[JsonPath, Any]] = [
        (("ranges", i), s) for i, s in enumerate(document["ranges"])
    ]
    for path, (start, end) in [*spans, (("host_scratch_range",), document["host_scratch_range"])]:
        if end < start:
            yield _refusal(f"the range ends at {end:#x}, before its start at {start:#x}", path)
    owners: dict[int, int] = {}
    for index, request in enumerate(requests):
        if request.last < request.first:
            cause = f"the last step, {request.last}, is before the first, {request.first}"
            yield _refusal(cause, ("requests", index, "lifetime"))
        for root, _ in request.members:
            if owners.setdefault(root, index) != index:
                cause = f"root {root} is also a member of requests[{owners[root]}]"
                yield _refusal(cause, ("requests", index, "assignments"))


def _refusal(cause: str, path: JsonPath) -> Finding:
    return SCHEMA.finding(cause, jsontext.spell(path), pointer=path)

"""Tile allocation dumps: JSON, bare or version 1."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence, Set
from typing import Any, Literal

from ..._core import jsontext, schema
from ..._core.division import Division
from ..._core.findings import Finding, InputError, JsonPath
from ..._core.format import Format, Naming, Options
from ..._core.source import Source
from ..._kinds.alloc.dividing import by_request
from ..._kinds.alloc.model import PROBLEM_FACTS, Alloc, Places
from ..._kinds.alloc.records import Memory, Request, Span
from .. import typed
from ..typed import ABSENT

SCHEMA_FILE = schema.SCHEMAS / "alloc.schema.json"
_VERSION = 1
_DEFAULTS = {
    "region_boundary": 0x80000,
    "region0_element_bytes": 0x4000,
    "region1_element_bytes": 0x8000,
    "host_scratch_range": [0x50000, 0x58000],
}
_MARKS = ('"region1_stride"', '"Ipu21Standard"', '"Ipu21Interleaved"')
_REQUEST = re.compile(r'"class"\s*+:\s*+"Ipu21')
# The compiler names a dump by its tile and a hash of its content: tile-3-b4224fce67ac0606.json.
_HASHED_NAME = re.compile(r"\A(tile-\d+)-[0-9a-fA-F]{16}(?=\.|\Z)")
_LASTING_NAME = re.compile(r"\Atile-\d+(?=\.|\Z)")


def recognise(source: Source) -> bool:
    if source.has_json_key("interleaved_offset", "assigned_root_spans", *_DEFAULTS):
        # A description of the chip may have the keys above too, but has none of those below.
        return source.has_json_key("tile", "ranges", "requests") or _may_be_cut(source.opening)
    return source.has_json_key("requests") and source.mentions(*_MARKS)


def resembles(source: Source) -> str | None:
    if jsontext.is_container(source.head) and _REQUEST.search(source.head):
        return "it holds a tile's requests, but has no key 'requests' at its top"
    return None


def read(source: Source, options: Options) -> Alloc:
    dump = typed.read(source.text, SCHEMA_FILE, vet=_refuse_newer)
    # What a failed allocator had placed when it gave up is not judged.
    requests = _requests(dump.requests, (dump.placed and dump.assigned_root_spans) or {})
    scratch = tuple(_stated(dump, "host_scratch_range"))
    if contradictions := list(_contradictions(dump.ranges, scratch, requests)):
        raise InputError(*contradictions)
    memory = Memory(
        ranges=tuple(sorted({(start, end) for start, end in dump.ranges if start < end})),
        boundary=_stated(dump, "region_boundary"),
        element_bytes=(
            _stated(dump, "region0_element_bytes"),
            _stated(dump, "region1_element_bytes"),
        ),
        interleaved_offset=dump.interleaved_offset,
        scratch=scratch,
    )
    state: Literal["problem", "failed", "placed"] = (
        "problem" if dump.placed is ABSENT else "placed" if dump.placed else "failed"
    )
    return Alloc(
        requests=requests,
        memories=(memory,),
        state=state,
        tile=dump.tile,
        _places=Places(f"tile {dump.tile}", requests=("requests",), state=("placed",)),
        _time_limit=options.get("time_limit", 0),
    )


def write(source: Source, placed: Alloc) -> str:
    """Return the dump as version 1, with this placement and with its unknown keys kept."""
    by_root = {
        str(root): request.span for request in placed.requests for root, _ in request.members
    }
    answer = {"placed": True, "assigned_root_spans": by_root}
    return _text({"version": _VERSION, **_DEFAULTS, **jsontext.parse(source.text), **answer})


def divide(source: Source, alloc: Alloc, finding: Finding) -> Division[int]:
    document = jsontext.parse(source.text)

    def spell(kept: Set[int]) -> str:
        """Write the dump with only these requests, and no span or conflict of the others."""
        entries = [document["requests"][index] for index in sorted(kept)]
        roots = {root for entry in entries for root, _ in entry["assignments"]}
        smaller = document | {
            "requests": [
                entry | {"conflicts": [root for root in entry["conflicts"] if root in roots]}
                for entry in entries
            ]
        }
        if spans := document.get("assigned_root_spans"):
            keys = set(map(str, roots))
            smaller["assigned_root_spans"] = {k: span for k, span in spans.items() if k in keys}
        return _text(smaller)

    return by_request(alloc, finding, spell)


def _may_be_cut(text: str) -> bool:
    return text.count("{") > text.count("}")


def _refuse_newer(document: Any) -> None:
    if newer := schema.too_new(document, "version", _VERSION):
        raise InputError(schema.fault_at(("version",), newer))


def _stated(dump: Any, key: str) -> Any:
    return _DEFAULTS[key] if (value := getattr(dump, key)) is ABSENT else value


def _requests(entries: Sequence[Any], by_root: Mapping[str, Span]) -> tuple[Request, ...]:
    requests = []
    member_spans: tuple[Span | None, ...]
    for entry in entries:
        if len(members := entry.assignments) == 1:
            ((root, _),) = members
            span, member_spans = by_root.get(f"{root}"), ()
        else:
            span, member_spans = _group_span([by_root.get(f"{root}") for root, _ in members])
        requests.append(
            Request(
                first=entry.lifetime.first,
                last=entry.lifetime.last,
                size=entry.bytes,
                alignment=entry.alignment or 1,
                span=span,
                interleaved=entry.class_ == "Ipu21Interleaved",
                members=members,
                conflicts=entry.conflicts,
                stride=None if entry.region1_stride is ABSENT else entry.region1_stride,
                member_spans=member_spans,
            )
        )
    return tuple(requests)


def _group_span(spans: list[Span | None]) -> tuple[Span | None, tuple[Span | None, ...]]:
    """The span that most members have, and each member's own if they disagree."""
    if not spans:
        return None, ()
    if spans.count(spans[0]) == len(spans):
        return spans[0], ()
    votes = Counter(span for span in spans if span)
    return min(votes, key=lambda span: (-votes[span], span)), tuple(spans)


def _contradictions(
    ranges: Sequence[Span], scratch: Span, requests: Sequence[Request]
) -> Iterator[Finding]:
    """Find the faults that a schema cannot: reversed ranges and lifetimes, and shared roots."""
    spans: list[tuple[JsonPath, Span]] = [(("ranges", i), span) for i, span in enumerate(ranges)]
    for path, (start, end) in [*spans, (("host_scratch_range",), scratch)]:
        if end < start:
            yield schema.fault_at(
                path, f"the range ends at {end:#x}, before its start at {start:#x}"
            )
    owners: dict[int, int] = {}
    for index, request in enumerate(requests):
        if request.last < request.first:
            cause = f"the last step, {request.last}, is before the first, {request.first}"
            yield schema.fault_at(("requests", index, "lifetime"), cause)
        for root, _ in request.members:
            if owners.setdefault(root, index) != index:
                cause = f"root {root} is also a member of requests[{owners[root]}]"
                yield schema.fault_at(("requests", index, "assignments"), cause)


def _text(document: Mapping[str, Any]) -> str:
    return json.dumps(document, indent=2) + "\n"


def _lasting(name: str) -> str:
    hashed = _HASHED_NAME.match(name)
    return hashed[1] + name[hashed.end() :] if hashed else name


def _example(name: str) -> str:
    return _LASTING_NAME.sub(rf"\g<0>-{'0' * 16}", name)


def _is_telling(name: str) -> bool:
    return bool(_HASHED_NAME.match(name)) and name.endswith(".json")


FORMAT = Format(
    name="ipu-dump",
    kind="alloc",
    recognise=recognise,
    read=read,
    resembles=resembles,
    write=write,
    divide=divide,
    naming=Naming(lasting=_lasting, example=_example, is_telling=_is_telling, are_attempts=True),
    ignores=("capacity",),
    facts=PROBLEM_FACTS,
)

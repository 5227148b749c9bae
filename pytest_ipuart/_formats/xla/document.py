"""One plan as data, with its parts held to the schema and to each other."""

from collections.abc import Iterable, Sequence
from typing import Any

from ..._core import schema
from ..._core.findings import SCHEMA, Finding, InputError
from ..._core.source import Source
from ..._core.wording import count, excerpt, listing
from . import syntax
from .parts import Parts, PlanPart, plain
from .syntax import Data

SCHEMA_FILE = schema.SCHEMAS / "alloc-xla.schema.json"
Key = tuple[str, str]


def key_of(value: Data) -> Key:
    return value["name"], value["index"]


def spelled(key: Key) -> str:
    name, index = key
    return f"{name}{{{index}}}" if index else name


def is_thread_local(allocation: Data) -> bool:
    return "thread-local" in allocation["flags"]


def allocated_bytes(document: Data) -> int:
    """Add up all allocations, on the device and on the host, as XLA does for its own total."""
    return sum(allocation["size"] for allocation in document["allocations"])


def has_all_allocations(document: Data) -> bool:
    """Whether a total that XLA stated shows that no allocation was cut off. Nothing else can."""
    return "total" in document and document["total"] <= allocated_bytes(document)


def document_of(parts: Parts) -> Data:
    document: Data = {"allocations": syntax.allocations(parts.addresses)}
    values = [value for allocation in document["allocations"] for value in allocation["values"]]
    _require_distinct(values, parts.addresses)
    if parts.uses:
        document |= {"total": syntax.total(parts.uses), "uses": syntax.uses(parts.uses)}
        _require_same_values(values, document["uses"], parts)
    elif not document["allocations"][-1]["values"]:
        raise parts.addresses.refusal(
            "the buffer assignment is cut short: its last allocation holds nothing"
        )
    elif parts.report:
        document |= _total_from(parts.report, parts.addresses, allocated_bytes(document))
    if parts.live_ranges:
        schedule, ranges, is_closed = syntax.live_ranges(parts.live_ranges)
        document |= {"schedule": schedule, "live_ranges": ranges}
        _require_sound_ranges(document, parts.live_ranges, is_closed)
    try:
        schema.validate(document, SCHEMA_FILE)
    except InputError as error:
        raise InputError(*(_located(f, document, parts) for f in error.findings)) from None
    return document


def _total_from(report: Source, addresses: PlanPart, allocated: int) -> Data:
    """Take the plan's total from the report. One that is too low was cut, and shows nothing."""
    reported = syntax.reported_total(plain(report.text))
    if reported > allocated:
        stated = f"{excerpt(report.name, 160)} states {reported:,}"
        raise addresses.refusal(
            f"the buffer assignment is cut short: it has {allocated:,} bytes, and {stated}"
        )
    return {"total": reported} if reported == allocated else {}


def _require_distinct(entries: Iterable[Data], part: PlanPart) -> None:
    lines: dict[Key, int] = {}
    for entry in entries:
        if (earlier := lines.setdefault(key_of(entry), entry["line"])) != entry["line"]:
            name = excerpt(spelled(key_of(entry)))
            raise part.refusal(f"{name} is listed again, after line {earlier}", entry["line"])


def _require_same_values(values: Sequence[Data], uses: Sequence[Data], parts: Parts) -> None:
    """Refuse a plan whose addresses and uses list different values.

    Neither part marks its end, so this is what shows that one was cut between two lines.
    """
    placed, used = ({key_of(each) for each in side} for side in (values, uses))
    ends_a_file = parts.live_ranges is None or parts.live_ranges.companion
    for part, lacking, what in (
        (parts.uses if ends_a_file else None, placed - used, "the uses"),
        (parts.addresses, used - placed, "the addresses"),
    ):
        if part and lacking:
            names = listing([excerpt(spelled(key), 40) for key in sorted(lacking)], 3)
            cause = "they are cut short, or come from another compilation"
            raise part.refusal(f"{what} lack {count(len(lacking), 'value')} ({names}): {cause}")


def _require_sound_ranges(document: Data, part: PlanPart, is_closed: bool) -> None:
    ranges = document["live_ranges"]
    _require_distinct(ranges, part)
    if not is_closed:
        shared = (each for each in document["allocations"] if not is_thread_local(each))
        wanted = {key_of(value) for allocation in shared for value in allocation["values"]}
        if wanted - set(map(key_of, ranges)) or not part.text.endswith("\n"):
            raise part.refusal("the live ranges are cut short", part.line_at(len(part.text) - 1))
    for each in ranges:
        if (last := each["last"]) < (first := each["first"]):
            name = excerpt(spelled(key_of(each)))
            message = f"the last step of {name}, {last}, is before its first, {first}"
            raise InputError(part.finding(SCHEMA, message, each["line"]))


def _located(finding: Finding, document: Data, parts: Parts) -> Finding:
    """Move a schema's finding to the file and the line of the number that it refuses."""
    if not finding.pointer:
        return finding
    *path, field = finding.pointer
    entry: Any = document
    for key in path:
        entry = entry[key]
    by_key = {"allocations": parts.addresses, "total": parts.uses}
    part = by_key.get(str(finding.pointer[0]), parts.live_ranges) or parts.addresses
    return part.finding(SCHEMA, f"{field}: {finding.message}", entry.get("line"))

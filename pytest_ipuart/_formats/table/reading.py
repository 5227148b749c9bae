"""From a table's rows to an allocation, with what its columns leave unchecked."""

import io
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from ..._core.findings import SALVAGED, SCHEMA, UNREADABLE, Finding, InputError
from ..._core.format import Options
from ..._core.source import Source
from ..._core.wording import excerpt, listing
from ..._kinds.alloc import rules
from ..._kinds.alloc.buffers import from_rows
from ..._kinds.alloc.model import Alloc
from . import capacity, cells, headings, memories
from .header import NUMBERS, REQUIRED, Header
from .rows import rows
from .search import find

Entry = dict[str, Any]
_COLUMNS_CURE = (
    "Give the table one column each for `id`, `size`, `lower` (the first step), and either `end` "
    "(the last step) or `upper` (one past it). If it is no buffer table, list it under `exclude`."
)
_ADDRESS_CURE = (
    "If it holds addresses, call it `offset`. If this is a problem to solve, remove the column, "
    "or waive this rule for the table's path."
)
_TOTAL = re.compile(r"(?i)(?:grand )?totals?:?|sum:?")


def allocation_of(source: Source, options: Options) -> Alloc:
    header, header_line = header_of(source)
    entries, lines = _entries(source.text, header, header_line)
    notes = []
    if _ends_with_totals(entries):
        message = f"dropped the row '{excerpt(entries.pop()['id'])}', which sums the others"
        notes.append(SALVAGED.finding(message, line=lines.pop()))
    for entry in entries if header.to_upper else ():
        if "upper" in entry:
            entry["upper"] += header.to_upper
    memories.settle(entries, lines)
    notes += _left_unchecked(source.text, header, header_line, entries)
    sizes = (entry.get("size", 0) for entry in entries)
    room = options.get("capacity") or capacity.in_name(source.name, sizes)
    return from_rows(entries, lines, room, options.get("time_limit", 0), notes)


def _entries(text: str, header: Header, header_line: int) -> tuple[list[Entry], list[int]]:
    """Read each row's cells by what their columns give, and note its line."""
    position = {name: header.columns.index(name) for name in header.columns if name}
    heading = {name: excerpt(header.names[index], 30) for name, index in position.items()}
    numbers = [(name, position[name], heading[name]) for name in NUMBERS if name in position]
    has_addresses = "addr" in heading.get("offset", "")
    entries, lines = [], []
    for line, row in rows(text, header, header_line):
        entry: Entry = {"id": row[position["id"]].strip()}
        for name, index, column in numbers:
            if cell := row[index].strip():
                entry[name] = cells.integer(cell, header.delimiter, column, line)
        if has_addresses:
            cells.refuse_padding(row[position["offset"]].strip(), heading["offset"], line)
        if "gaps" in position:
            gaps = row[position["gaps"]].split()
            entry["gaps"] = [cells.gap(gap, header.to_upper, line) for gap in gaps]
        if header.memory is not None:
            entry["memory"] = memories.plain(row[header.memory])
        entries.append(entry)
        lines.append(line)
    return entries, lines


def header_of(source: Source) -> tuple[Header, int]:
    """Find the header and its line in the whole text, and refuse one with faulty columns.

    The opening will not do, as it was cut and decoded on its own.
    """
    if (header := find(source.text).header) is None:
        raise InputError(UNREADABLE.finding(f"no line names the columns {listing(REQUIRED)}"))
    line = len(io.StringIO(source.text[: header.start + 1], newline=None).readlines())
    if cause := next(_faults_of(header), None):
        raise InputError(SCHEMA.finding(cause, "header", line=line, cure=_COLUMNS_CURE))
    return header, line


def _faults_of(header: Header) -> Iterator[str]:
    for name in (*NUMBERS, "gaps"):
        if len(rivals := [at for at, each in enumerate(header.columns) if each == name]) > 1:
            yield f"{len(rivals)} columns give '{name}': {_quoted(header, rivals)}"
    for name in header.missing:
        unknown = f"; not understood: {_quoted(header, header.unknown)}" if header.unknown else ""
        yield f"the column '{name}' is missing{unknown}"
    if header.ending == "unclear":
        heading = _quoted(header, [header.columns.index("upper")])
        yield f"the column {heading} is ambiguous: it may hold the last step, or the one after it"


def _quoted(header: Header, positions: Iterable[int]) -> str:
    return listing([f"'{excerpt(header.names[at], 30)}'" for at in positions])


def _left_unchecked(
    text: str, header: Header, line: int, entries: list[Entry]
) -> Iterator[Finding]:
    """Say why no address is checked. The table is read all the same, so `fit` can fill it in."""
    of_memories = header.memory if entries and "memory" in entries[0] else None
    body = (row for _, row in rows(text, header, line))
    misspelt = dict(_misspelt(text, header, line))
    for at, column in misspelt.items():
        if column != "offset":
            message = f"the column {_quoted(header, [at])} is not read; did you mean '{column}'?"
            cure = f"Call it `{column}`. If it holds something else, give it another heading."
            yield SCHEMA.finding(message, "header", line=line, cure=cure).hiding_more()
    of_offsets = [at for at, column in misspelt.items() if column == "offset"]
    if not entries:
        cure = "Write the table again. If it is meant to be empty, waive this for its path."
        yield SCHEMA.finding("the table has a header, and no rows", line=line, cure=cure)
    elif "offset" in header.columns:
        if not any("offset" in entry for entry in entries):
            heading = _quoted(header, [header.columns.index("offset")])
            message = f"the column {heading} has no values, so no address is checked"
            cure = "Write each buffer's offset. If this is a problem to solve, remove the column."
            yield rules.MISSING.finding(message, "header", line=line, cure=cure).hiding_more()
    elif suspects := [at for at in header.suspects(body) if at != of_memories] or of_offsets:
        message = f"the column {_quoted(header, suspects)} may hold addresses, and none is checked"
        yield rules.MISSING.finding(message, "header", line=line, cure=_ADDRESS_CURE).hiding_more()
    elif unread := [at for at in header.unknown if at != of_memories and at not in misspelt]:
        ignored = _quoted(header, unread)
        message = f"ignored the column {ignored}; with no 'offset', no address is checked"
        yield SALVAGED.finding(message, "header", cure="Call a column of addresses `offset`.")


def _misspelt(text: str, header: Header, line: int) -> Iterator[tuple[int, str]]:
    """Find each column that the table lacks but for a typo, by its heading and its values."""
    fits: dict[str, Callable[[str], bool]] = {
        "alignment": lambda cell: cells.is_integer(cell, header.delimiter),
        "offset": lambda cell: cells.may_be_address(cell, header.delimiter),
        "gaps": cells.may_be_gaps,
        "memory": memories.may_be_name,
    }
    lacking = fits.keys() - {*header.columns, None if header.memory is None else "memory"}
    for at in header.unknown:
        column = headings.meant_by(header.names[at])
        if column and column in lacking and not header.columns[at]:
            values = (row[at].strip() for _, row in rows(text, header, line) if at < len(row))
            if any(map(fits[column], values)):
                yield at, column


def _ends_with_totals(entries: list[Entry]) -> bool:
    """Whether the last row sums the others, and has no steps of its own.

    A spreadsheet may sum the steps too. A buffer's could equal those sums by chance, so such a
    row is kept if only one stands above it, or if it is called `sum`, as operations are.
    """
    if len(entries) < 2 or not _TOTAL.fullmatch(entries[-1]["id"]):
        return False
    *others, last = entries
    summed = {name for name in NUMBERS if last.get(name) == sum(e.get(name, 0) for e in others)}
    if "lower" not in last and "upper" not in last:
        return "size" in summed
    stated = last.keys() & {"lower", "upper", "offset"}
    return summed >= {"size", *stated} and len(others) > 1 and last["id"].lower() != "sum"

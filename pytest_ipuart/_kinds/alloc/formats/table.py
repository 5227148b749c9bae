"""Buffer tables: MiniMalloc's CSV, also as a spreadsheet saves it."""

import csv
import io
import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import islice, zip_longest
from typing import Any, NamedTuple

from ...._core.findings import SALVAGED, SCHEMA, UNREADABLE, InputError
from ...._core.format import Format, Options
from ...._core.source import Source
from ...._core.wording import count, excerpt, listing
from ..buffers import from_rows
from ..model import Alloc

_COLUMNS = {
    **{
        name: name
        for name in ("id", "lower", "upper", "size", "alignment", "offset", "gaps", "hint")
    },
    "buffer": "id",
    "buffer_id": "id",
    "start": "lower",
    "begin": "lower",
    "end": "upper",
}
_REQUIRED = ("id", "lower", "upper", "size")
_NUMBERS = ("lower", "upper", "size", "alignment", "offset")
_MOST_TITLE_LINES = 20
_LINE = re.compile(r"[^\r\n]{1,4096}")
_CAPACITY_IN_NAME = re.compile(r"\.(\d{1,15})\.[A-Za-z]+(?:\.gz)?$")
_GAP = re.compile(r"(\w+)-(\w+)(?:@(\w+):(\w+))?")
_INTEGER = re.compile(r"([-+]?[0-9]{1,30})(?:[.,](?:0|00|0{4,}))?")
_SCIENTIFIC = re.compile(r"-?[0-9](?:[.,]([0-9]{1,20}))?[eE]\+?([0-9]{1,2})")
_TOTAL = re.compile(r"(?i)(?:grand )?totals?:?|sum:?")
_HEX = re.compile(r"[-+]?0[xX][0-9a-fA-F]{1,30}")
_GROUPED = re.compile(r"-?[1-9][0-9]{0,2}([,.' _\u00a0\u202f\u2019])[0-9]{3}((?:\1[0-9]{3}){0,6})")


class Header(NamedTuple):
    text: str
    delimiter: str
    names: list[str]

    @property
    def columns(self) -> list[str | None]:
        return [_COLUMNS.get(name) for name in self.names]


def recognise(source: Source) -> bool:
    return _find_header(source.head) is not None


def _find_header(text: str) -> Header | None:
    lines = (found[0] for found in _LINE.finditer(text) if found[0].strip(" \t,;|"))
    for line in islice(lines, _MOST_TITLE_LINES):
        for delimiter in ",;\t|":
            if line.count(delimiter) < 2:
                continue
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            header = Header(line, delimiter, [_column_name(cell) for cell in cells])
            present = sum(name in header.columns for name in _REQUIRED)
            # With a column missing, only MiniMalloc's own words tell it from any other table.
            names = set(header.names)
            is_typical = names & {"lower", "upper"} and names & {"size", "offset"}
            if present == len(_REQUIRED) or (present == len(_REQUIRED) - 1 and is_typical):
                return header
    return None


def read(source: Source, options: Options) -> Alloc:
    header, rows = _table(source)
    position = {name: index for index, name in enumerate(header.columns) if name}
    numbers = [(name, position[name]) for name in _NUMBERS if name in position]
    # A column named `end` holds the last step itself; `upper` is one past it.
    past = 1 if "end" in header.names else 0
    entries, lines = [], []
    for line, cells in rows:
        entry: dict[str, Any] = {"id": cells[position["id"]].strip()}
        for name, index in numbers:
            cell = cells[index].strip()
            if cell:
                entry[name] = _integer(cell, header.delimiter, name, line)
        if "upper" in entry:
            entry["upper"] += past
        if "gaps" in position:
            entry["gaps"] = [_gap(gap, past, line) for gap in cells[position["gaps"]].split()]
        entries.append(entry)
        lines.append(line)
    in_name = _CAPACITY_IN_NAME.search(source.name)
    capacity = options.get("capacity", int(in_name[1]) if in_name else None)
    notes = []
    if _ends_with_total(entries):
        message = f"dropped the row '{excerpt(entries.pop()['id'])}', which sums the others"
        notes.append(SALVAGED.finding(message, line=lines.pop()))
    unknown = [f"'{excerpt(name, 30)}'" for name in header.names if name and name not in _COLUMNS]
    if unknown and "offset" not in position:
        message = f"ignored the column {listing(unknown)}; with no 'offset', no address is checked"
        notes.append(SALVAGED.finding(message, "header"))
    return from_rows(entries, lines, capacity, options.get("time_limit", 0), notes)


def write(source: Source, placed: Alloc) -> str:
    """The same table, with this placement and with its other columns kept."""
    header, rows = _table(source)
    kept = [index for index, name in enumerate(header.columns) if name != "offset"]
    out = io.StringIO()
    writer = csv.writer(out, delimiter=header.delimiter, lineterminator="\n")
    writer.writerow([*(header.names[index] for index in kept), "offset"])
    # A closing row of totals is no buffer, and gets no offset.
    for (_, cells), span in zip_longest(rows, (request.span for request in placed.requests)):
        writer.writerow([*(cells[index] for index in kept), span[0] if span else ""])
    return out.getvalue()


FORMAT = Format(recognise=recognise, read=read, write=write)


def _ends_with_total(entries: list[dict[str, Any]]) -> bool:
    if len(entries) < 2 or not _TOTAL.fullmatch(entries[-1]["id"]):
        return False
    return bool(entries[-1].get("size") == sum(entry.get("size", 0) for entry in entries[:-1]))


def _column_name(cell: str) -> str:
    name = re.sub(r"\s*\(bytes\)$", "", cell.strip().lstrip("#\ufeff ").lower())
    return re.sub(r"[\s-]+", "_", name)


def _table(source: Source) -> tuple[Header, Iterator[tuple[int, list[str]]]]:
    # Not from the head, which was cut and decoded on its own, and may spell the line otherwise.
    text = source.text
    if (header := _find_header(text)) is None:
        raise InputError(UNREADABLE.finding(f"no line names the columns {listing(_REQUIRED)}"))
    start = text.find(header.text)
    line = len(io.StringIO(text[: start + 1], newline=None).readlines())
    for name in dict.fromkeys(_COLUMNS.values()):
        if (number := header.columns.count(name)) > 1 or (number == 0 and name in _REQUIRED):
            cause = (
                f"{number} columns give '{name}'" if number else f"the column '{name}' is missing"
            )
            raise InputError(SCHEMA.finding(cause, "header", line=line))
    return header, _rows(text[start:], header, line)


def _rows(text: str, header: Header, first_line: int) -> Iterator[tuple[int, list[str]]]:
    lines = io.StringIO(text, newline="")
    reader = csv.reader(lines, delimiter=header.delimiter, skipinitialspace=True)
    width = len(header.names)
    try:
        heading = next(reader)
        for cells in reader:
            line = first_line + reader.line_num - 1
            is_comment = cells and cells[0].startswith("#") and not "".join(cells[2:]).strip()
            if cells == heading or is_comment or not "".join(cells).strip():
                continue
            if len(cells) != width:
                lost = {*_REQUIRED, "offset"}.intersection(header.columns[len(cells) :])
                if lost or "".join(cells[width:]).strip():
                    cause = f"the row has {count(len(cells), 'cell')}, and the header {width}"
                    raise InputError(UNREADABLE.finding(cause, line=line))
                cells += [""] * (width - len(cells))
            yield line, cells
    except csv.Error as error:
        line = first_line + reader.line_num - 1
        raise InputError(UNREADABLE.finding(f"not valid CSV: {error}", line=line)) from None


def _integer(cell: str, delimiter: str, column: str, line: int) -> int:
    if cell.isascii() and cell.isdigit() and len(cell) < 30:
        return int(cell)
    if _HEX.fullmatch(cell):
        return int(cell, 16)
    if plain := _INTEGER.fullmatch(cell):
        return int(plain[1])
    problem = "is not an integer"
    if scientific := _SCIENTIFIC.fullmatch(cell):
        value, decimals = Decimal(cell.replace(",", ".")), len(scientific[1] or "")
        # Spreadsheets round to two decimals in this style, and to five from 1E+11 on.
        if decimals < int(scientific[2]) and (decimals == 2 or int(scientific[2]) >= 11):
            problem = "may have been rounded by a spreadsheet"
        elif value == int(value):
            return int(value)
    if grouped := _GROUPED.fullmatch(cell):
        if grouped[2] or grouped[1] not in ",." or grouped[1] == delimiter:
            return int(cell.replace(grouped[1], ""))
        problem = "is ambiguous: a fraction in some countries, thousands in others"
    cause = f"'{excerpt(cell, 40)}' {problem}; write plain decimal digits, or hex with 0x"
    raise InputError(SCHEMA.finding(cause, f"column {column}", line=line))


def _gap(text: str, past: int, line: int) -> dict[str, Any]:
    found = _GAP.fullmatch(text)
    if not found:
        cause = f"'{excerpt(text, 40)}' is neither lower-upper nor lower-upper@from:to"
        raise InputError(SCHEMA.finding(cause, "column gaps", line=line))
    lower, upper, *window = (_integer(part, "", "gaps", line) for part in found.groups() if part)
    return {"lower": lower, "upper": upper + past, **({"window": window} if window else {})}

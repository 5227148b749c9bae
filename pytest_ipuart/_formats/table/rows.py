"""The rows of a buffer table. None may get lost inside another's cell."""

import csv
import io
from collections.abc import Iterator, Sequence

from ..._core.findings import CORRECT_IT, UNREADABLE, InputError
from ..._core.wording import count
from . import cells
from .header import REQUIRED, Header

_OPEN = "a quote opens here and is never closed"
_CLOSE = 'Close the quote, or remove it. Inside a quoted cell, write a quote as "".'


def rows(text: str, header: Header, first_line: int) -> Iterator[tuple[int, list[str]]]:
    """Yield each row with its line, and with at least as many cells as the header."""
    records = _records(text[header.start :], header, first_line)
    width, (_, heading) = len(header.names), next(records)
    for line, row in records:
        is_comment = row and row[0].startswith("#") and not "".join(row[2:]).strip()
        if row == heading or is_comment or not "".join(row).strip():
            continue
        if len(row) != width:
            lost = {*REQUIRED, "offset"}.intersection(header.columns[len(row) :])
            if lost or "".join(row[width:]).strip():
                cause = f"the row has {count(len(row), 'cell')}, and the header {width}"
                raise InputError(UNREADABLE.finding(cause, line=line, cure=CORRECT_IT))
            row += [""] * (width - len(row))
        yield line, row


def _records(text: str, header: Header, first_line: int) -> Iterator[tuple[int, list[str]]]:
    # The empty line at the end is a record of its own, unless a quote is still open.
    lines = [*io.StringIO(text, newline=""), "\n"]
    reader = csv.reader(lines, delimiter=header.delimiter, skipinitialspace=True)
    start = 0
    try:
        for row in reader:
            end = reader.line_num
            if end > start + 1:
                _refuse_stray_quote(lines, start, end, header, first_line)
            yield first_line + start, row
            start = end
    except csv.Error as error:
        cause = _OPEN if reader.line_num > start + 1 else f"not valid CSV: {error}"
        raise InputError(UNREADABLE.finding(cause, line=first_line + start, cure=_CLOSE)) from None


def _refuse_stray_quote(
    lines: Sequence[str], start: int, end: int, header: Header, first_line: int
) -> None:
    """Refuse a quoted cell that runs to the end of the file, or over lines that are rows."""
    own_rows = 0 if start == 0 or lines[start].startswith("#") else 1
    if end == len(lines):
        cause = _OPEN
    elif sum(_is_row(line, header) for line in lines[start:end]) > own_rows:
        cause = f"a quote opens here, and takes in the rows up to line {first_line + end - 1}"
    else:
        return
    raise InputError(UNREADABLE.finding(cause, line=first_line + start, cure=_CLOSE))


def _is_row(line: str, header: Header) -> bool:
    row = dict(zip(header.columns, line.split(header.delimiter), strict=False))
    numbers = (row.get(column, "").strip(' "\r\n') for column in ("lower", "upper", "size"))
    return all(cells.is_integer(number, header.delimiter) for number in numbers)

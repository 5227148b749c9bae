"""Write a table again, with a placement or with fewer rows."""

import csv
import io
from collections.abc import Iterable, Iterator
from itertools import zip_longest
from typing import Any

from ..._core.division import Division
from ..._core.findings import Finding
from ..._core.source import Source
from ..._core.wording import inert_cell
from ..._kinds.alloc.dividing import by_request
from ..._kinds.alloc.model import Alloc
from .header import NUMBERS, Header
from .reading import header_of
from .rows import rows


def write(source: Source, placed: Alloc) -> str:
    """Return the table with this placement, and with its other columns kept."""
    header, header_line = header_of(source)
    kept = [index for index, column in enumerate(header.columns) if column != "offset"]
    lines: list[list[Any]] = [[*(inert_cell(header.names[index]) for index in kept), "offset"]]
    spans = (request.span for request in placed.requests)
    # A closing row of totals is no buffer, and gets no offset.
    for row, span in zip_longest(_rows_to_write(source, header, header_line), spans):
        lines.append([*(row[index] for index in kept), span[0] if span else ""])
    return _text(header, lines)


def divide(source: Source, alloc: Alloc, finding: Finding) -> Division[int]:
    header, header_line = header_of(source)
    heading = list(map(inert_cell, header.names))
    body = list(_rows_to_write(source, header, header_line))
    return by_request(
        alloc, finding, lambda kept: _text(header, [heading, *(body[i] for i in sorted(kept))])
    )


def _rows_to_write(source: Source, header: Header, header_line: int) -> Iterator[list[str]]:
    for _, row in rows(source.text, header, header_line):
        named = zip(header.columns, row, strict=False)
        yield [cell if column in NUMBERS else inert_cell(cell) for column, cell in named]


def _text(header: Header, lines: Iterable[Iterable[Any]]) -> str:
    out = io.StringIO()
    csv.writer(out, delimiter=header.delimiter, lineterminator="\n").writerows(lines)
    return out.getvalue()

"""Rows and columns, for a terminal and for a spreadsheet."""

import csv
import io
import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from .._core.facts import is_number
from .._core.wording import inert, inert_cell


def aligned(rows: Sequence[Sequence[str]], is_numeric: Sequence[bool]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        columns = zip(row, widths, is_numeric, strict=True)
        yield "  ".join(
            cell.rjust(width) if to_the_right else cell.ljust(width)
            for cell, width, to_the_right in columns
        ).rstrip()


def csv_text(rows: Iterable[Sequence[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_cell, row) for row in rows)
    return text.getvalue()


def _cell(value: Any) -> Any:
    if value is None or is_number(value):
        return value
    return inert_cell(inert(value if isinstance(value, str) else json.dumps(value)))

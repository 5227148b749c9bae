"""What a kind can put in the HTML report. Figures are data; the page draws them."""

import json
import zlib
from base64 import b64encode
from collections.abc import Mapping, Sequence
from typing import Any

from .secrecy import masked

Figure = Mapping[str, Any]
_MOST_ROWS, _LONGEST_TEXT = 400, 500


def table(
    title: str, columns: Sequence[str], rows: Sequence[Sequence[object]], note: str = ""
) -> Figure:
    return {"type": "table", "title": title, "columns": columns, **_cut(rows, note)}


def bars(title: str, unit: str, rows: Sequence[tuple[str, int, int | None]]) -> Figure:
    """Make a bar chart. Each row is a label, its value, and the golden's value or None."""
    return {"type": "bars", "title": title, "unit": unit, **_cut(rows, "")}


def heatmap(
    title: str, axes: tuple[str, str, str], cells: Mapping[tuple[int, int], int], note: str = ""
) -> Figure:
    """Make a heat map. ``axes`` names the row, the column and the value."""
    flat = [number for (row, column), value in cells.items() for number in (row, column, value)]
    return {"type": "heatmap", "title": title, "axes": axes, "cells": flat, "note": note}


# The rest is for the built-in kinds and the report, and is not public.


def packed(value: object) -> str:
    text = json.dumps(value, separators=(",", ":"))
    return b64encode(zlib.compress(text.encode())).decode()


def shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_TEXT else f"{text[:_LONGEST_TEXT]}..."


def _cut(rows: Sequence[Sequence[object]], note: str) -> dict[str, Any]:
    if len(rows) > _MOST_ROWS:
        note += f" The first {_MOST_ROWS} of {len(rows):,} rows; `ipuart show` prints all records."
    return {"rows": list(map(short_row, rows[:_MOST_ROWS])), "note": note.strip()}


def short_row(row: Sequence[object]) -> list[object]:
    return [shortened(masked(cell)) if isinstance(cell, str) else cell for cell in row]

"""What a kind can put in the HTML report. Figures are data; the page draws them."""

from collections.abc import Mapping, Sequence
from typing import Any

Figure = Mapping[str, Any]
_MOST_ROWS = 400


def table(
    title: str, columns: Sequence[str], rows: Sequence[Sequence[object]], note: str = ""
) -> Figure:
    return {"type": "table", "title": title, "columns": columns, **_cut(rows, note)}


def bars(title: str, unit: str, rows: Sequence[tuple[str, int, int | None]]) -> Figure:
    """Each row is a label, its value, and the golden's value or None."""
    return {"type": "bars", "title": title, "unit": unit, **_cut(rows, "")}


def heatmap(
    title: str, axes: tuple[str, str, str], cells: Mapping[tuple[int, int], int], note: str = ""
) -> Figure:
    """``axes`` names the row, the column and the value."""
    flat = [number for (row, column), value in cells.items() for number in (row, column, value)]
    return {"type": "heatmap", "title": title, "axes": axes, "cells": flat, "note": note}


def _cut(rows: Sequence[Sequence[object]], note: str) -> dict[str, Any]:
    if len(rows) > _MOST_ROWS:
        note += f" The first {_MOST_ROWS} of {len(rows):,} rows; `ipuart show` prints all records."
    return {"rows": rows[:_MOST_ROWS], "note": note.strip()}

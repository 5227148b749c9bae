"""What a kind can put in the HTML report. Figures are data; the page draws them."""

import json
import zlib
from base64 import b64encode
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from .secrecy import masked

Figure = Mapping[str, Any]
EXACT_BELOW = 2**53
"""The page's numbers lose digits from here on."""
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


# The rest is for the built-in kinds, and is not public.


def noted(figure: Figure, note: str) -> Figure:
    return {**figure, "note": f"{note} {figure.get('note', '')}".strip()}


def register(
    title: str,
    columns: Sequence[str],
    groups: Iterable[tuple[Iterable[Sequence[object]], Sequence[object]]],
) -> Figure:
    """A table that is never cut, and that the page's search looks through.

    A group is the first cells of some rows, and then the last cells, which they all share.
    """
    kept = [[list(map(_short, rows)), _short(shared)] for rows, shared in groups]
    return {"type": "register", "title": title, "columns": columns, "groups": kept}


def together(figures: Iterable[Figure]) -> Figure:
    """Pack large figures into one, which the page unpacks only when it draws them."""
    return {"type": "packed", "figures": packed(list(figures))}


def packed(value: object) -> str:
    text = json.dumps(value, separators=(",", ":"))
    return b64encode(zlib.compress(text.encode())).decode()


def shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_TEXT else f"{text[:_LONGEST_TEXT]}..."


def _cut(rows: Sequence[Sequence[object]], note: str) -> dict[str, Any]:
    if len(rows) > _MOST_ROWS:
        note += f" The first {_MOST_ROWS} of {len(rows):,} rows; `ipuart show` prints all records."
    return {"rows": list(map(_short, rows[:_MOST_ROWS])), "note": note.strip()}


def _short(row: Sequence[object]) -> list[object]:
    return [shortened(masked(cell)) if isinstance(cell, str) else cell for cell in row]

"""Figures for the report that only the built-in kinds draw."""

from collections.abc import Iterable, Sequence

from ..._core.figures import Figure, packed, short_row

EXACT_BELOW = 2**53
"""The page's numbers lose digits from here on."""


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
    kept = [[list(map(short_row, rows)), short_row(shared)] for rows, shared in groups]
    return {"type": "register", "title": title, "columns": columns, "groups": kept}


def together(figures: Iterable[Figure]) -> Figure:
    """Pack large figures into one, which the page unpacks only when it draws them."""
    return {"type": "packed", "figures": packed(list(figures))}

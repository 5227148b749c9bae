"""Other tables that have a buffer table's columns, known by their values."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise

Rows = Sequence[Mapping[str, int]]
_YEAR_2001 = 10**9
"""The year 2001 in seconds of Unix time. No program has so many steps."""
_FOREIGN = re.compile(r"[.:].*[.:]|@|\w [A-Za-z]{4}")


def is_another_table(rows: Rows, *, has_own_words: bool) -> bool:
    """Whether these are a list of sections, a benchmark's estimates, or spans of time."""
    if not rows or not all({"lower", "upper"} <= row.keys() for row in rows):
        return False
    if any("offset" in row for row in rows):
        return not has_own_words and _is_address_map(rows) and _are_apart(rows)
    if has_own_words:
        return _has_estimates(rows)
    return _is_address_map(rows) or are_times(rows)


def are_times(rows: Rows) -> bool:
    return bool(rows) and all(row.get("lower", 0) >= _YEAR_2001 for row in rows)


def are_foreign_addresses(cells: Sequence[str]) -> bool:
    """Whether these are addresses in a network or a street, and not in a memory."""
    return bool(cells) and all(_FOREIGN.search(cell) and "0x" not in cell for cell in cells)


def are_steps(rows: Rows, first: str, last: str) -> bool:
    """Whether these two columns could hold the ends of lifetimes."""
    ends = [(row[first], row[last]) for row in rows if first in row and last in row]
    return bool(ends) and all(start <= end < _YEAR_2001 for start, end in ends)


def share_bytes(rows: Rows) -> bool:
    """Whether two rows have a byte in common. If none do, no lifetimes could make them overlap."""
    placed = (row for row in rows if "offset" in row and row.get("size"))
    return not _are_disjoint((row["offset"], row["offset"] + row["size"]) for row in placed)


def _is_address_map(rows: Rows) -> bool:
    """Whether each size is the distance from start to end, as in a list of sections."""
    return all(row.get("size", -1) - (row["upper"] - row["lower"]) in (0, 1) for row in rows)


def _are_apart(rows: Rows) -> bool:
    """Whether there are several rows and no two are alive together, so that none can overlap."""
    return len(rows) > 1 and _are_disjoint((row["lower"], row["upper"]) for row in rows)


def _are_disjoint(spans: Iterable[tuple[int, int]]) -> bool:
    return all(end <= start for (_, end), (start, _) in pairwise(sorted(spans)))


def _has_estimates(rows: Rows) -> bool:
    """Whether `lower` and `upper` bound another column, as they do a benchmark's mean."""
    others = rows[0].keys() - {"id", "lower", "upper", "size", "alignment", "hint"}
    return any(
        all(key in row and row["lower"] <= row[key] <= row["upper"] for row in rows)
        for key in others
    )

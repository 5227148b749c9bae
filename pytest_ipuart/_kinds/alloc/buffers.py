"""Buffers as an allocation, whether they come from a table or from a caller."""

from collections.abc import Sequence
from typing import Any

from ..._core import schema
from ..._core.findings import SCHEMA, Finding, InputError
from ..._core.wording import excerpt
from .model import Alloc, Places
from .records import UNBOUNDED, Memory, Piece, Request, by_memory

SCHEMA_FILE = schema.SCHEMAS / "alloc-table.schema.json"


def from_rows(
    rows: list[dict[str, Any]],
    lines: Sequence[int | None],
    capacity: int | None,
    time_limit: float = 0,
    notes: Sequence[Finding] = (),
) -> Alloc:
    """Make an allocation of buffers, and refuse impossible ones. ``lines`` has each row's line.

    A row has `id`, `lower`, `upper` (one past its last step), `size`, and perhaps `offset` and
    `memory`.
    """

    def at_row(finding: Finding, index: int) -> Finding:
        place = [f"buffer {excerpt(str(rows[index]['id']), 40)}", *map(str, finding.pointer[2:3])]
        return finding._replace(where=", ".join(place), line=lines[index], pointer=())

    try:
        schema.validate({"buffers": rows}, SCHEMA_FILE)
    except InputError as error:
        located = (at_row(f, int(f.pointer[1])) if f.pointer else f for f in error.findings)
        raise InputError(*located) from None
    requests = []
    for index, row in enumerate(rows):
        try:
            requests.append(_request(row, lines[index]))
        except ValueError as error:
            raise InputError(at_row(SCHEMA.finding(str(error)), index)) from None
    ranges = ((0, UNBOUNDED if capacity is None else capacity),)
    return Alloc(
        requests=tuple(requests),
        memories=tuple(Memory(ranges, name=name) for name in by_memory(requests)),
        state="placed" if any(request.span for request in requests) else "problem",
        _places=Places("the table"),
        _time_limit=time_limit,
        _notes=tuple(notes),
        _reader="buffers",
    )


def _request(row: dict[str, Any], line: int | None) -> Request:
    first, last, size, offset = row["lower"], row["upper"] - 1, row["size"], row.get("offset")
    # A row with no steps would escape every check, which is harmless only if it has no bytes.
    if last < (first if size else first - 1):
        ends = "the last step is `last` or `end` itself, and one less than `upper`"
        raise ValueError(f"its last step, {last}, is before its first, {first}; {ends}")
    pieces = _pieces(first, last, size, row["gaps"]) if row.get("gaps") else None
    if pieces is not None:
        first, last = (pieces[0].first, pieces[-1].last) if pieces else (first, first - 1)
    return Request(
        first=first,
        last=last,
        size=size,
        alignment=row.get("alignment", 1),
        span=None if offset is None else (offset, offset + size),
        name=row["id"],
        pieces=tuple(pieces) if pieces and pieces != [Piece(first, last, 0, size)] else (),
        line=line,
        memory=row.get("memory", ""),
    )


def _pieces(first: int, last: int, size: int, gaps: list[dict[str, Any]]) -> list[Piece]:
    """What the buffer takes when, spelled one way however the gaps were written."""
    stretches, step = [], first
    for lower, upper, (low, high) in sorted(
        {(gap["lower"], gap["upper"], tuple(gap.get("window", (0, 0)))) for gap in gaps}
    ):
        if upper < lower or not low <= high <= size:
            raise ValueError(f"the gap at step {lower} runs backward, or outside the {size} bytes")
        lower, upper = max(lower, first), min(upper, last + 1)
        if lower < upper:
            if lower < step:
                raise ValueError(f"two gaps cover step {lower}")
            stretches += [Piece(step, lower - 1, 0, size), Piece(lower, upper - 1, low, high)]
            step = upper
    return _joined([*stretches, Piece(step, last, 0, size)])


def _joined(stretches: list[Piece]) -> list[Piece]:
    """Drop the empty stretches, and join neighbours that take the same bytes."""
    pieces: list[Piece] = []
    for piece in stretches:
        if piece.first > piece.last or not piece.size:
            continue
        if pieces and pieces[-1] == piece._replace(first=pieces[-1].first, last=piece.first - 1):
            piece = piece._replace(first=pieces.pop().first)
        pieces.append(piece)
    return pieces

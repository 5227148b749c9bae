"""A request as users' programs get it."""

from typing import NamedTuple

from . import records


class Request(NamedTuple):
    """Programs rely on its being a tuple, so a new field goes at the end."""

    first: int
    last: int
    size: int
    alignment: int
    span: records.Span | None
    interleaved: bool
    members: tuple[tuple[int, int], ...]
    conflicts: tuple[int, ...]
    stride: int | None
    member_spans: tuple[records.Span | None, ...]
    name: str | None
    pieces: tuple[records.Piece, ...]
    line: int | None
    shape: str


def view_of(request: records.Request) -> Request:
    return Request(**{field: getattr(request, field) for field in Request._fields})

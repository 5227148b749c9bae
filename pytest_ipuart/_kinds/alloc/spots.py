"""Where a request lay before it changed, for the report to outline."""

from ..._core.changes import Spot
from .entries import Entry
from .records import FOR_EVER, Piece, Request, span_size


def spot(old: Entry, new: Entry | None, boundary: int) -> Spot:
    """Of a plain box only what differs, as every request of a chip can move at once."""
    space, _, at = old.at.rpartition("+")
    start, size = _extent(old, at, boundary)
    last = FOR_EVER if old.last is None else old.last
    if new and _is_plain(old) and _is_plain(new) and (new.at or not old.at):
        return Spot(
            record=new.position,
            first=None if old.first == new.first else old.first,
            last=None if old.last == new.last else last,
            start=start,
            size=None if size == new.size else size,
            space=space,
        )
    record = new.position if new else None
    if start is None or not _takes_memory(old):
        return Spot(record)
    pieces = old.pieces or (Piece(old.first, last, 0, size),)
    boxes = tuple((each.first, each.last, start + each.low, each.size) for each in pieces)
    label = "" if new and new.at and _takes_memory(new) else (new or old).label or "a buffer"
    return Spot(record, space=space, label=label, pieces=boxes)


def _is_plain(entry: Entry) -> bool:
    """Whether it takes one box, of its own size."""
    _, stride = entry.layout
    return _takes_memory(entry) and not (entry.pieces or stride or ".." in entry.at)


def _takes_memory(entry: Entry) -> bool:
    return entry.size > 0 and (entry.last is None or entry.first <= entry.last)


def _extent(entry: Entry, at: str, boundary: int) -> tuple[int | None, int]:
    """``at`` is an address, a list of spans whose first stands for all, or empty."""
    start, _, end = at.partition(",")[0].partition("..")
    if start in ("", "none"):
        return None, entry.size
    address, (members, stride) = int(start, 16), entry.layout
    if end:
        return address, int(end, 16) - address
    if stride is None:
        return address, entry.size
    group = Request(0, 0, entry.size, 1, None, members=tuple(enumerate(members)), stride=stride)
    return address, span_size(group, in_region1=address >= boundary)

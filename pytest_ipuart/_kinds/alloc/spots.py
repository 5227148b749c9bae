"""What a request was before it changed, for the report's maps. It comes from drift's pairing."""

from ..._core.changes import Spot
from ..shared.figures import EXACT_BELOW
from .entries import Entry
from .records import FOR_EVER, Piece, Request, span_size


def spot(old: Entry, new: Entry | None, boundary: int) -> Spot:
    space, _, at = old.at.rpartition("+")
    start, size = _extent(old, at, boundary)
    last = FOR_EVER if old.last is None else old.last
    old_bytes = None if new and old.size == new.size else old.size
    boxes: tuple[tuple[int | str | None, ...], ...] = ()
    if start is not None and new and new.at and _is_plain(old) and _is_plain(new):
        # A plain box is given by what differs, as every request of a chip can move at once.
        first = None if old.first == new.first else old.first
        boxes = ((first, None if old.last == new.last else last, _exactly(start), old_bytes),)
    elif start is not None and _takes_memory(old):
        pieces = old.pieces or (Piece(old.first, last, 0, size),)
        boxes = tuple((p.first, p.last, _exactly(start + p.low), p.size) for p in pieces)
    if new is None:
        return Spot(None, old.size, boxes, space, label=old.label or "a buffer", remark="is gone")
    if old.at and not (new.at and _takes_memory(new)):
        label = new.label or "a buffer"
        return Spot(new.position, old.size, boxes, space, label=label, remark="has no place")
    is_elsewhere = bool(old.at) and space != new.at.rpartition("+")[0]
    return Spot(new.position, old_bytes, boxes, space, is_elsewhere)


def _exactly(address: int) -> int | str:
    return address if address < EXACT_BELOW else str(address)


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

"""Which request of one canonical form became which of another."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from difflib import SequenceMatcher
from itertools import product
from operator import attrgetter
from typing import Any, NamedTuple

from msgspec import Struct

from ..._core.form import Form, Record, labels_of
from ..._core.groups import group_by, match, match_cheapest
from . import shifts
from .recorded import RecordedPlan
from .records import NO_STEP, Piece
from .shifts import Moved, Shift


class Entry(Struct, gc=False):
    """A request as a canonical form holds it."""

    first: int
    last: int | None
    size: int
    align: int
    interleaved: bool
    layout: tuple[Any, ...]
    """Member offsets and stride."""
    pieces: tuple[Piece, ...]
    at: str
    id: str | None
    position: int
    label: str
    """What its file calls it. A golden does not say."""
    shape: str = ""
    rivals: tuple[int, ...] = ()
    """The first steps of those it conflicts with, which tell twins apart."""


class Pairing(NamedTuple):
    shifts: tuple[Shift, ...]
    pairs: list[tuple[Entry, Entry]]
    """Old and new. The old one's steps are renumbered by the shifts."""
    removed: list[Entry]
    added: list[Entry]


_MOST_COMPARISONS, _MOST_ALTERNATIVES = 250_000, 20
_ONE_VALUE: tuple[Any, ...] = ((0,), None)
_SHAPE = ("size", "align", "interleaved", "layout", "shape")
_ALL = ("first", "last", *_SHAPE, "pieces")
_shape_of, _lifetime_of = attrgetter(*_SHAPE), attrgetter("first", "last")
meaning = attrgetter(*_ALL)
"""All of an entry but its address and its conflicts."""
# From the surest match to the loosest: what may differ between two versions of one request.
_MAY_DIFFER = (
    (),
    ("size", "layout", "shape", "pieces"),
    ("last", "pieces"),
    ("first", "pieces"),
    ("align", "interleaved"),
    (*_SHAPE, "pieces"),
)
_SURE_KEYS = [
    attrgetter(*(field for field in _ALL if field not in loose), *clues)
    for loose in _MAY_DIFFER
    for clues in (("rivals", "at"), ("at",), ("rivals",), ())
]
# Many values of a program share a lifetime and an offset, as all arguments do. Their shapes differ.
_PROGRAM_KEYS = [
    attrgetter(*_SHAPE, *ends, *clues)
    for ends, clues in (
        (("first", "last"), ("at", "label")),
        (("first",), ("at", "label")),
        *product([("first", "last"), ("first",), ("last",)], [("at",), ()]),
    )
]


def pair_up(old: Form, new: Form) -> Pairing:
    """Requests have no lasting id, so they are matched by content, in rounds.

    First the old steps are renumbered by the inferred shifts, or one inserted step would change
    every later request. Each round then pairs those that agree on a key, and passes the rest on
    to a looser one. A wrong guess only words a change badly: whatever differs is still reported.
    """
    before, after = _entries(old), _entries(new)
    pairing = _pair_in_rounds(old, new, before, after, shifts.infer(*_moves(before, after)))
    if pairing.shifts and any(_is_reshaped_and_retimed(*pair) for pair in pairing.pairs):
        # Such a request had no say in the shifts, and may alone show at which step one begins.
        before = _entries(old)
        refined = shifts.infer(*_ends((before[was.position], now) for was, now in pairing.pairs))
        if refined != pairing.shifts and _offsets(refined) == _offsets(pairing.shifts):
            return _pair_in_rounds(old, new, before, after, refined)
    return pairing


def _is_reshaped_and_retimed(old: Entry, new: Entry) -> bool:
    return _lifetime_of(old) != _lifetime_of(new) and _shape_of(old) != _shape_of(new)


def _offsets(found: Iterable[Shift]) -> list[int]:
    return [shift.offset for shift in found]


def _pair_in_rounds(
    old: Form, new: Form, before: list[Entry], after: list[Entry], found: tuple[Shift, ...]
) -> Pairing:
    if found:
        _renumber(before, shifts.renumbering(found))
    _note_rivals(before, old)
    _note_rivals(after, new)
    keys = _PROGRAM_KEYS + _SURE_KEYS if "arenas" in new.sections else _SURE_KEYS
    pairs, before, after = match(before, after, keys)
    # With both ends of the lifetime changed, it takes more than a like shape to be the same.
    for fields, accept in (
        ((*_SHAPE, "at"), _is_placed),
        (("first", "at"), _is_placed),
        (_SHAPE, _lifetimes_touch),
    ):
        more, before, after = match(before, after, [attrgetter(*fields)], accept)
        pairs += more
    more, before, after = _nearest(before, after)
    return Pairing(found, pairs + more, before, after)


def _nearest(
    before: list[Entry], after: list[Entry]
) -> tuple[list[tuple[Entry, Entry]], list[Entry], list[Entry]]:
    """The last round, for requests of which size, address and lifetime all changed.

    Told as one request gone and one new, a shorter lifetime would pass for routine.
    """
    are_few = len(before) * len(after) <= _MOST_COMPARISONS
    starting_at = group_by(range(len(after)), lambda j: after[j].first)

    def alternatives(old: Entry) -> Sequence[int]:
        return range(len(after)) if are_few else starting_at.get(old.first, [])[:_MOST_ALTERNATIVES]

    candidates = (
        (-likeness, i, j)
        for i, old in enumerate(before)
        for j in alternatives(old)
        if (likeness := _likeness(old, after[j]))
    )
    return match_cheapest(before, after, candidates)


def _likeness(old: Entry, new: Entry) -> float:
    """Zero if they cannot be one request. With no end in common, sizes must be nearer."""
    if not _lifetimes_touch(old, new):
        return 0
    sizes = min(old.size, new.size) / (max(old.size, new.size) or 1)
    shares_an_end = old.first == new.first or old.last == new.last
    if old.label and old.label == new.label:
        return 2 + sizes
    return shares_an_end + sizes if sizes >= (0.5 if shares_an_end else 0.9) else 0


def _is_placed(old: Entry, new: Entry) -> bool:
    return bool(old.at)


def _lifetimes_touch(old: Entry, new: Entry) -> bool:
    ends = [last for last in (old.last, new.last) if last is not None]
    return all(max(old.first, new.first) <= last + 1 for last in ends)


def _entries(form: Form) -> list[Entry]:
    records = form.sections["requests"]
    labels = labels_of(form).get("requests") or [""] * len(records)
    # Not by id, which holds a size and a rank, and so changes though nothing has moved.
    arenas = {name: f"{arena.space}+" for name, arena in RecordedPlan(form).arenas_by_id.items()}
    entries = []
    for position, record in enumerate(records):
        layout, at = _ONE_VALUE, record.get("at", "")
        if "members" in record or "stride" in record:
            layout = (tuple(record.get("members", (0,))), record.get("stride"))
        if "in" in record:
            at = arenas[record["in"]] + at
        elif "spans" in record:
            at = ", ".join(record["spans"])
        first, last, size, align = record["first"], record["last"], record["bytes"], record["align"]
        pieces = tuple(map(Piece._make, record["pieces"])) if "pieces" in record else ()
        shape = _shape(record) if "shape" in record else ""
        # Keywords would double the cost of each.
        entries.append(
            Entry(
                first, last, size, align, "interleaved" in record, layout, pieces, at,
                record.get("id"), position, labels[position], shape,
            )
        )  # fmt: skip
    return entries


def _shape(record: Record) -> str:
    shape, role = record["shape"], record.get("role")
    return f"{role} {shape}" if role == "variable" else str(shape)


def _renumber(entries: Sequence[Entry], new_step: Callable[[int], int]) -> None:
    for entry in entries:
        if entry.last != NO_STEP:
            entry.first = new_step(entry.first)
        if entry.last is not None:
            entry.last = new_step(entry.last)
        if entry.pieces:
            entry.pieces = tuple(
                each._replace(first=new_step(each.first), last=new_step(each.last))
                for each in entry.pieces
            )


def _note_rivals(entries: Sequence[Entry], form: Form) -> None:
    first_of = {entry.id: entry.first for entry in entries if entry.id is not None}
    rivals: dict[str | None, list[int]] = {}
    for conflict in form.sections["conflicts"]:
        one, other = conflict["between"]
        if one in first_of and other in first_of:  # not so in each side of a merge conflict
            rivals.setdefault(one, []).append(first_of[other])
            rivals.setdefault(other, []).append(first_of[one])
    for entry in entries:
        if entry.id in rivals:
            entry.rivals = tuple(sorted(rivals[entry.id]))


def _moves(before: Sequence[Entry], after: Sequence[Entry]) -> tuple[list[Moved], list[Moved]]:
    """Where all ends of lifetimes went, and where the starts did, as far as shapes alone tell."""
    fewer, more = (Counter(map(_lifetime_of, side)) for side in sorted((before, after), key=len))
    if all(number <= more.get(life, 0) for life, number in fewer.items()):
        return [], []
    new_groups = group_by(after, _shape_of)
    return _ends(
        pair
        for shape, olds in group_by(before, _shape_of).items()
        for pair in _align(olds, new_groups.get(shape, []))
    )


def _ends(pairs: Iterable[tuple[Entry, Entry]]) -> tuple[list[Moved], list[Moved]]:
    moves, starts = [], []
    for old, new in pairs:
        starts.append(start := (old.first, new.first))
        moves.append(start)
        if old.last is not None and new.last is not None:
            moves.append((old.last, new.last))
    return moves, starts


def _align(olds: list[Entry], news: list[Entry]) -> Iterable[tuple[Entry, Entry]]:
    """Requests of one shape keep their order; if some came or went, durations show which."""
    if len(olds) == len(news):
        return zip(olds, news, strict=True)
    if not news or len(olds) * len(news) > _MOST_COMPARISONS:
        return ()
    was, now = ([e.last and e.last - e.first for e in side] for side in (olds, news))
    blocks = SequenceMatcher(a=was, b=now, autojunk=False).get_matching_blocks()
    return [(olds[a + n], news[b + n]) for a, b, size in blocks for n in range(size)]

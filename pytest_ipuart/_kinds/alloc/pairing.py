"""Which request of one canonical form became which of another."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import product
from operator import attrgetter
from typing import Any, NamedTuple

from ..._core.form import Form, Record, labels_of
from ..._core.groups import group_by, match, match_cheapest
from . import shifts
from .records import NO_STEP, Piece
from .shifts import Moved, Shift


class Entry(NamedTuple):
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
    shape: str = ""
    rivals: tuple[int, ...] = ()
    """The first steps of those it conflicts with, which tell twins apart."""
    position: int = 0
    label: str = ""
    """What its file calls it. A golden does not say."""


class Pairing(NamedTuple):
    shifts: tuple[Shift, ...]
    pairs: list[tuple[Entry, Entry]]
    """Old and new. The old one's steps are renumbered by the shifts."""
    removed: list[Entry]
    added: list[Entry]


_MOST_COMPARISONS, _MOST_ALTERNATIVES = 250_000, 20
_SHAPE = ("size", "align", "interleaved", "layout", "shape")
_ALL = ("first", "last", *_SHAPE, "pieces")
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
    found = shifts.infer(list(_moves(before, after)))
    if found:
        before = _entries(old, lambda step: shifts.renumber(found, step))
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


def _entries(form: Form, renumber: Callable[[int], int] = int) -> list[Entry]:
    records = form.sections["requests"]
    first_of = {record["id"]: renumber(record["first"]) for record in records if "id" in record}
    rivals: dict[str | None, list[int]] = {}
    for conflict in form.sections["conflicts"]:
        one, other = conflict["between"]
        if one in first_of and other in first_of:  # not so in each side of a merge conflict
            rivals.setdefault(one, []).append(first_of[other])
            rivals.setdefault(other, []).append(first_of[one])
    labels = labels_of(form).get("requests")
    # Not by id, which holds a size and a rank, and so changes though nothing has moved.
    arenas = {each["id"]: f"{each['roles'][0]}+" for each in form.sections.get("arenas", ())}
    return [
        Entry(
            first=r["first"] if r["last"] == NO_STEP else renumber(r["first"]),
            last=None if r["last"] is None else renumber(r["last"]),
            size=r["bytes"],
            align=r["align"],
            interleaved="interleaved" in r,
            layout=(tuple(r.get("members", (0,))), r.get("stride")),
            pieces=_pieces(r["pieces"], renumber) if "pieces" in r else (),
            at=arenas[r["in"]] + r["at"] if "in" in r else _address(r),
            id=r.get("id"),
            shape=_shape(r) if "shape" in r else "",
            rivals=tuple(sorted(rivals.get(r["id"], ()))) if "id" in r else (),
            position=position,
            label=labels[position] if labels else "",
        )
        for position, r in enumerate(records)
    ]


def _address(record: Record) -> str:
    return ", ".join(record["spans"]) if "spans" in record else record.get("at", "")


def _shape(record: Record) -> str:
    shape, role = record["shape"], record.get("role")
    return f"{role} {shape}" if role == "variable" else str(shape)


def _pieces(stated: list[list[int]], renumber: Callable[[int], int]) -> tuple[Piece, ...]:
    return tuple(
        Piece(renumber(first), renumber(last), low, high) for first, last, low, high in stated
    )


def _moves(before: Sequence[Entry], after: Sequence[Entry]) -> Iterator[Moved]:
    """Where lifetimes' ends went, as far as requests can be matched without their lifetimes."""
    lifetime = attrgetter("first", "last")
    stayed = Counter(map(lifetime, before)) & Counter(map(lifetime, after))
    if stayed.total() == min(len(before), len(after)):
        return
    shape = attrgetter(*_SHAPE)
    new_groups = group_by(after, shape)
    for key, olds in group_by(before, shape).items():
        for old, new in _align(olds, new_groups.get(key, [])):
            yield Moved(old.first, new.first, is_start=True)
            if old.last is not None and new.last is not None:
                yield Moved(old.last, new.last, is_start=False)


def _align(olds: list[Entry], news: list[Entry]) -> Iterator[tuple[Entry, Entry]]:
    """Requests of one shape keep their order; if some came or went, durations show which."""
    if len(olds) == len(news):
        yield from zip(olds, news, strict=True)
    elif len(olds) * len(news) <= _MOST_COMPARISONS:
        was, now = ([e.last and e.last - e.first for e in side] for side in (olds, news))
        for a, b, size in SequenceMatcher(a=was, b=now, autojunk=False).get_matching_blocks():
            yield from zip(olds[a : a + size], news[b : b + size], strict=True)

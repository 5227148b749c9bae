"""How each request changed, named so that it can be found in the new file."""

from bisect import bisect_right
from collections.abc import Hashable, Iterator, Sequence
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple

from ..._core.changes import Edit, Spot, by_cost
from ..._core.facts import Effect
from ..._core.wording import excerpt, figure
from .alignment import Alignment
from .entries import SHAPE, Entry, meaning
from .lifetimes import how_it_follows, how_uses_changed, renumbered
from .memories import Memories
from .pairing import Pairing
from .records import Piece, particulars, plain_shape, steps
from .spots import spot


class Sort(NamedTuple):
    headline: str
    aspect: str = ""
    """What of a request it changes."""
    unit: str = ""


SORTS = {
    "alloc.shorter": Sort(
        "now end earlier or start later, as after a liveness bug", "life", "step"
    ),
    "alloc.added": Sort("added", unit="byte"),
    "alloc.removed": Sort("removed", unit="byte"),
    "alloc.resized": Sort("resized", "size", "byte"),
    "alloc.spilled": Sort("changed memory", "memory"),
    "alloc.longer": Sort("now live longer", "life", "step"),
    "alloc.class": Sort("changed class", "class"),
    "alloc.alignment": Sort("changed alignment", "alignment"),
    "alloc.layout": Sort("changed members, stride, gaps or shape", "layout"),
    "alloc.renamed": Sort("renamed", "name"),
    "alloc.steps": Sort("follow the schedule", "life"),
    "alloc.moved": Sort("moved", "address"),
}
HEADLINES_FOR_DOCUMENTS = {"alloc.layout": "changed in what they reuse"}
_all_but_steps = attrgetter(*SHAPE, "at", "memory", "stated_key")


class RequestEdit(NamedTuple):
    change: str
    weight: int
    """In bytes. The heaviest is listed first."""
    edit: Edit
    is_unplaced: bool = False
    """Whether its request has no address, on the side that has it."""


class _Difference(NamedTuple):
    change: str
    phrase: str
    effect: Effect = "neutral"
    amount: int | None = None


def request_edits(
    pairing: Pairing, memories: Memories, boundary: int, *, with_moves: bool
) -> Iterator[RequestEdit]:
    """``boundary`` is where the old memory's second region starts."""
    alignment = pairing.alignment
    for new in pairing.added:
        aspects = tuple((new.position, sort.aspect) for sort in SORTS.values())
        text, spots = f"added {name_of(new)}{_or_twin(new)}", (Spot(new.position),)
        edit = Edit(text, by_cost(new.size), aspects, new.size, spots)
        yield RequestEdit("alloc.added", new.size, edit, not new.at)
    for as_recorded in pairing.removed:
        old = renumbered(as_recorded, None, alignment)
        text, spots = f"removed {name_of(as_recorded)}{_or_twin(old)}", (spot(old, None, boundary),)
        edit = Edit(text, by_cost(-old.size), _traces(old), -old.size, spots)
        yield RequestEdit("alloc.removed", old.size, edit, not old.at)
    reuses = _reuse_changes(pairing)
    for as_recorded, new in pairing.pairs:
        found = [reuses[new.position]] if new.position in reuses else []
        uses = how_uses_changed(as_recorded, new, alignment)
        is_same = _all_but_steps(as_recorded) == _all_but_steps(new)
        if is_same and not (found or uses) and alignment.keeps(as_recorded, new):
            continue
        old = renumbered(as_recorded, new, alignment)
        if phrase := "; ".join(filter(None, [how_it_follows(as_recorded, new, alignment), uses])):
            found.append(_Difference("alloc.steps", phrase))
        found += _own_changes(old, new, alignment, memories, with_moves=with_moves)
        yield from _pair_edits(old, new, found, boundary)


def _reuse_changes(pairing: Pairing) -> dict[int, _Difference]:
    """Find the buffers that reuse another one than before, by their new positions."""
    if not (reusing := [(old, new) for old, new in pairing.pairs if old.reuses or new.reuses]):
        return {}
    were = {each.id: each for each in (*(old for old, _ in pairing.pairs), *pairing.removed)}
    are = {each.id: each for each in (*(new for _, new in pairing.pairs), *pairing.added)}
    became = {old.id: new for old, new in pairing.pairs}
    found = {}
    for old, new in reusing:
        was = were.get(old.reuses) if old.reuses else None
        now = are.get(new.reuses) if new.reuses else None
        if not (was and now and was.id in became and _are_twins(became[was.id], now)):
            before, after = (each.label if each else "none" for each in (was, now))
            if before == after:
                before, after = (name_of(each) if each else "none" for each in (was, now))
            found[new.position] = _Difference("alloc.layout", f"reuses {before} -> {after}")
    return found


def _are_twins(one: Entry, other: Entry) -> bool:
    return meaning(one) == meaning(other) and _all_but_steps(one) == _all_but_steps(other)


def _own_changes(
    old: Entry, new: Entry, alignment: Alignment, memories: Memories, *, with_moves: bool
) -> list[_Difference]:
    """List what differs between two paired requests. The old one is in today's steps."""
    found: list[_Difference] = []
    if meaning(old) != meaning(new):
        found += _differences(old, new, is_renumbered=bool(alignment.shifts))
    if None not in (old.stated_key, new.stated_key) and old.stated_key != new.stated_key:
        found.append(_Difference("alloc.renamed", f"renamed from {excerpt(old.name, 60)}"))
    if old.memory != new.memory:
        # Each memory has its own addresses and alignments, so those are part of this one change.
        phrases = [f"memory {excerpt(old.memory)} -> {excerpt(new.memory)}"]
        phrases += [each.phrase for each in found if each.change == "alloc.alignment"]
        found = [each for each in found if each.change != "alloc.alignment"]
        effect = memories.effect_of_spill(old.memory, new.memory)
        found.append(_Difference("alloc.spilled", ", ".join(phrases), effect))
    elif with_moves and old.at != new.at:
        move = f"moved from {_address(old) or 'nowhere'} to {_address(new) or 'nowhere'}"
        found.append(_Difference("alloc.moved", move))
    return found


def _pair_edits(
    old: Entry, new: Entry, found: Sequence[_Difference], boundary: int
) -> Iterator[RequestEdit]:
    for each in found:
        sort = SORTS[each.change]
        named = _described(new, "") if each.change == "alloc.moved" else name_of(new, old)
        weight = abs(new.size - old.size) if each.change == "alloc.resized" else new.size
        is_of_place = sort.unit or sort.aspect in ("address", "memory") or old.pieces != new.pieces
        where = spot(old, new, boundary) if is_of_place else Spot(new.position)
        subjects = ((new.position, sort.aspect),)
        edit = Edit(f"{named}: {each.phrase}", each.effect, subjects, each.amount, (where,))
        yield RequestEdit(each.change, weight, edit, not new.at)


def _or_twin(entry: Entry) -> str:
    return ", or a like one next to it" if entry.has_twin else ""


def _address(entry: Entry) -> str:
    return excerpt(entry.at) if entry.memory else entry.at


def name_of(entry: Entry, old: Entry | None = None) -> str:
    """Describe a request with its address, and with the old one if that was another."""
    places = [f"at {_address(entry)}"] if entry.at else []
    if old and old.at and old.at != entry.at:
        places.append(f"was at {_address(old)}")
    return _described(entry, "".join(f", {place}" for place in places))


def _described(entry: Entry, place: str) -> str:
    told = particulars(entry.shape, entry.size, entry.first, entry.last)
    origin = f", from {excerpt(entry.origin, 90)}" if entry.origin else ""
    return f"{entry.label or 'the request'} ({told}{place}{origin})"


def _traces(gone: Entry) -> tuple[Hashable, ...]:
    """Each side of a merge may have had it a little different, so any of these will do."""
    if gone.key == gone.name != "":
        return (("named", gone.name),)
    return (
        ("lived", gone.first, gone.last),
        ("lay", gone.size, gone.at),
        ("began", gone.size, gone.first),
    )


def _differences(old: Entry, new: Entry, *, is_renumbered: bool) -> Iterator[_Difference]:
    if growth := new.size - old.size:
        phrase = f"bytes {old.size:,} -> {new.size:,} ({growth:+,})"
        phrase += "" if old.shape == new.shape else f", was {plain_shape(old.shape)}"
        yield _Difference("alloc.resized", phrase, by_cost(growth), growth)
    elif old.shape != new.shape:
        yield _layout("shape", old.shape, new.shape)
    if (old.first, old.last) != (new.first, new.last):
        yield _lifetime(old, new, " as steps are now numbered" if is_renumbered else "")
    if old.interleaved != new.interleaved:
        phrase = f"{_class(old)} -> {_class(new)}"
        yield _Difference("alloc.class", phrase, "suspect" if old.interleaved else "neutral")
    if old.align != new.align:
        effect: Effect = "suspect" if new.align < old.align else "neutral"
        yield _Difference("alloc.alignment", f"alignment {old.align} -> {new.align}", effect)
    (old_members, old_stride), (new_members, new_stride) = old.layout, new.layout
    if old_members != new_members and not _members_follow_size(old, new):
        yield _layout("member offsets", old_members, new_members)
    if old_stride != new_stride:
        yield _layout("stride", old_stride, new_stride)
    if (was := _gaps(old)) != (now := _gaps(new)):
        # A new gap is a shorter lifetime, taken out of the middle.
        change = _layout("gaps", [*map(_gap_text, was)], [*map(_gap_text, now)])
        is_narrower = all(_is_within(gap, was) for gap in now)
        yield change._replace(effect="worse" if is_narrower else "suspect")


def _lifetime(old: Entry, new: Entry, numbering: str) -> _Difference:
    phrases, amount = [], None
    if new.first != old.first:
        phrases.append(f"starts at step {new.first}, was {old.first}")
    if new.last != old.last:
        now = "lives for ever" if new.last is None else f"ends at step {new.last}"
        phrases.append(f"{now}, was {'for ever' if old.last is None else old.last}")
    if old.last == new.last:
        amount = old.first - new.first
    elif old.last is not None and new.last is not None:
        amount = (new.last - new.first) - (old.last - old.first)
    phrase = "; ".join(phrases) + numbering
    ends_sooner = new.last is not None and (old.last is None or new.last < old.last)
    if ends_sooner or new.first > old.first:
        return _Difference("alloc.shorter", phrase, "suspect", amount)
    return _Difference("alloc.longer", phrase, "worse", amount)


def _layout(what: str, was: object, now: object) -> _Difference:
    return _Difference("alloc.layout", f"{what} {figure(was or 'none')} -> {figure(now or 'none')}")


def _members_follow_size(old: Entry, new: Entry) -> bool:
    """Members spread out as their group grows, and that is part of the resize.

    It is more than that if a member's room moves against the size, or is gone.
    """
    growth = new.size - old.size
    was, now = ([b - a for a, b in pairwise((0, *e.layout[0], e.size))] for e in (old, new))
    if not growth or len(was) != len(now):
        return False
    rooms = zip(was, now, strict=True)
    return all(a == b or ((b - a) * growth > 0 and b > 0) for a, b in rooms)


def _class(entry: Entry) -> str:
    return "interleaved" if entry.interleaved else "standard"


def _gaps(entry: Entry) -> list[Piece]:
    """List the gaps. Unlike the pieces, they outlast a change of size or lifetime."""
    holes = [
        Piece(before.last + 1, after.first - 1, 0, 0)
        for before, after in pairwise(entry.pieces)
        if before.last + 1 < after.first
    ]
    windows = [piece for piece in entry.pieces if piece.size != entry.size]
    return sorted([*holes, *windows])


def _is_within(gap: Piece, old_gaps: Sequence[Piece]) -> bool:
    """Whether a gap frees nothing that one of the old gaps did not. Those are in order."""
    at = bisect_right(old_gaps, gap.first, key=attrgetter("first"))
    return any(
        gap.last <= old.last and (not old.size or gap.low <= old.low <= old.high <= gap.high)
        for old in old_gaps[at - 1 : at]
    )


def _gap_text(gap: Piece) -> str:
    return steps(gap.first, gap.last) + (f" at {gap.low}:{gap.high}" if gap.high else "")

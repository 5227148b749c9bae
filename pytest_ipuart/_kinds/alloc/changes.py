"""What changed between two allocations, most important first."""

from collections.abc import Iterator, Sequence

from ..._core.changes import Change, Edit, Scale, field_edits, grouped, single
from ..._core.facts import Effect, is_number
from ..._core.form import Form
from ..._core.groups import group_by
from ..._core.labelling import canonical_order
from ..._core.wording import count
from .edits import SORTS, name_of, request_edits
from .model import CAPACITY
from .pairing import Entry, Pairing, meaning, pair_up
from .shifts import Shift

NAMES = (
    "alloc.placement",
    "alloc.memory",
    *(name for name in SORTS if name != "alloc.moved"),
    "alloc.conflicts",
    "alloc.steps",
    "alloc.moved",
)
# The worst first.
_STATES = {"failed": "the allocator failed", "problem": "no placement", "placed": "placed"}
_Edge = tuple[int, int]


def changes(old: Form, new: Form) -> list[Change]:
    pairing = pair_up(old, new)
    was, now = (form.sections["memory"][0]["state"] for form in (old, new))
    found = [] if was == now else [_state_change(was, now)]
    found += _memory_changes(old, new)
    wholes = {
        "byte": peak if is_number(peak := old.facts.get("peak_bytes")) else 0,
        "step": max((r["last"] or r["first"] for r in old.sections["requests"]), default=0),
    }
    edits = group_by(request_edits(pairing, with_moves=was == now), lambda each: each.change)
    for name, of_name in edits.items():
        of_name.sort(key=lambda each: -each.weight)
        sort = SORTS[name]
        headline = f"{count(len(of_name), 'request')} {sort.headline}"
        scale = Scale("request", sort.unit, wholes.get(sort.unit, 0))
        found += grouped(name, headline, [each.edit for each in of_name], scale)
    found += _conflict_changes(old, new, pairing)
    found += _step_changes(pairing.shifts)
    return sorted(found, key=lambda change: NAMES.index(change.change))


def _state_change(was: str, now: str) -> Change:
    text, order = f"was: {_STATES[was]}; now: {_STATES[now]}", list(_STATES)
    effect: Effect = "worse" if order.index(now) < order.index(was) else "better"
    return single("alloc.placement", Edit(text, effect, ("state",)))


def _memory_changes(old: Form, new: Form) -> list[Change]:
    before, after = (
        {**form.sections["memory"][0], "state": None, "tile": form.facts.get("tile")}
        for form in (old, new)
    )
    effect = CAPACITY.effect(old.facts.get(CAPACITY.name), new.facts.get(CAPACITY.name))
    edits = [edit._replace(effect=effect) for edit in field_edits(before, after)]
    return grouped("alloc.memory", "the usable memory changed", edits)


def _conflict_changes(old: Form, new: Form, pairing: Pairing) -> list[Change]:
    """Conflicts between requests that both forms have. Twins count as interchangeable."""
    in_conflict = [(before, after) for before, after in pairing.pairs if before.id or after.id]
    graphs = []
    for side, form in enumerate((old, new)):
        index = {pair[side].id: number for number, pair in enumerate(in_conflict)}
        ends = (conflict["between"] for conflict in form.sections["conflicts"])
        graphs.append({_sorted(index[a], index[b]) for a, b in ends if a in index and b in index})
    was, now = graphs
    if was == now:
        return []
    entries = [after for _, after in in_conflict]
    colours = {n: repr((meaning(entry), entry.at)) for n, entry in enumerate(entries)}
    sorts: tuple[tuple[str, Effect, set[_Edge], set[_Edge]], ...] = (
        ("no conflict any more", "suspect", was - now, now - was),
        ("new conflict", "neutral", now - was, was - now),
    )
    edits = [
        _conflict_edit(words, effect, entries[one], entries[other])
        for words, effect, edges, opposite in sorts
        for one, other in _without_like(edges, opposite, colours)
    ]
    if not edits and _shape(colours, was) != _shape(colours, now):
        one, _ = min(was ^ now)
        example = name_of(entries[one])
        text = f"conflicts are rearranged among requests that are alike, such as {example}"
        edits = [Edit(text, "suspect")]
    headline = f"{count(len(edits), 'conflict')} changed"
    return grouped("alloc.conflicts", headline, edits, Scale("conflict"))


def _without_like(
    edges: set[_Edge], others: set[_Edge], colours: dict[int, str]
) -> Iterator[_Edge]:
    """Each of the others cancels one edge that joins the same twins."""

    def ends(edge: _Edge) -> frozenset[str]:
        return frozenset(colours[end] for end in edge)

    cancelling = group_by(others, ends)
    for key, alike in group_by(sorted(edges), ends).items():
        yield from alike[len(cancelling.get(key, ())) :]


def _conflict_edit(words: str, effect: Effect, one: Entry, other: Entry) -> Edit:
    subject = ("conflict", *_sorted(one.position, other.position))
    return Edit(f"{words} between {name_of(one)} and {name_of(other)}", effect, (subject,))


def _sorted(one: int, other: int) -> _Edge:
    return min(one, other), max(one, other)


def _shape(colours: dict[int, str], edges: set[_Edge]) -> set[_Edge]:
    order = canonical_order(colours, [e for a, b in edges for e in ((a, b, 0), (b, a, 0))])
    position = {vertex: index for index, vertex in enumerate(order)}
    return {_sorted(position[a], position[b]) for a, b in edges}


def _step_changes(shifts: Sequence[Shift]) -> list[Change]:
    edits, offset = [], 0
    for shift in shifts:
        added = shift.offset - offset
        verb = "inserted" if added > 0 else "removed"
        text = f"{count(abs(added), 'step')} {verb} before step {shift.at}; later ones follow"
        edits.append(Edit(text, "neutral", (("steps", shift.at + shift.offset),), added))
        offset = shift.offset
    headline = f"the schedule changed in {len(edits)} places"
    return grouped("alloc.steps", headline, edits, Scale("place", "step"))

"""What changed between two allocations, most important first."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from ..._core.form import Change, Form, field_changes, grouped
from ..._core.labelling import canonical_order
from ..._core.wording import count, figure
from .pairing import Entry, Pairing, meaning, pair_up
from .records import Piece, steps
from .shifts import Shift

_HEADLINES = {
    "alloc.shorter": "now end earlier or start later, as after a liveness bug",
    "alloc.added": "added",
    "alloc.removed": "removed",
    "alloc.resized": "resized",
    "alloc.longer": "now live longer",
    "alloc.class": "changed class",
    "alloc.alignment": "changed alignment",
    "alloc.layout": "changed members, stride or gaps",
    "alloc.moved": "moved",
}
NAMES = (
    "alloc.placement",
    "alloc.memory",
    *(name for name in _HEADLINES if name != "alloc.moved"),
    "alloc.conflicts",
    "alloc.steps",
    "alloc.moved",
)
_STATES = {"problem": "no placement", "failed": "the allocator failed", "placed": "placed"}


def changes(old: Form, new: Form) -> list[Change]:
    found = list(_memory_changes(old, new))
    pairing = pair_up(old, new)
    lines: dict[str, list[tuple[int, str]]] = {name: [] for name in _HEADLINES}
    for name, entries in (("added", pairing.added), ("removed", pairing.removed)):
        lines[f"alloc.{name}"] = [(entry.size, f"{name} {_name(entry)}") for entry in entries]
    same_state = old.sections["memory"][0]["state"] == new.sections["memory"][0]["state"]
    for before, after in pairing.pairs:
        if meaning(before) != meaning(after):
            for name, weight, text in _differences(before, after):
                lines[name].append((weight, f"{_name(after)}: {text}"))
        if before.at != after.at and same_state:
            move = f"{_name(after)}: moved from {before.at or 'nowhere'} to {after.at or 'nowhere'}"
            lines["alloc.moved"].append((after.size, move))
    for name, weighted in lines.items():
        weighted.sort(key=lambda pair: -pair[0])
        headline = f"{count(len(weighted), 'request')} {_HEADLINES[name]}"
        found += grouped(name, headline, [text for _, text in weighted])
    found += _conflict_changes(old, new, pairing)
    found += _step_changes(pairing.shifts)
    return sorted(found, key=lambda change: NAMES.index(change.change))


def _name(entry: Entry) -> str:
    return f"the request of {count(entry.size, 'byte')}, {steps(entry.first, entry.last)}"


def _memory_changes(old: Form, new: Form) -> Iterator[Change]:
    before, after = (
        {**form.sections["memory"][0], "tile": form.facts.get("tile")} for form in (old, new)
    )
    if (was := before.pop("state")) != (now := after.pop("state")):
        yield Change("alloc.placement", f"was: {_STATES[was]}; now: {_STATES[now]}")
    yield from grouped("alloc.memory", "the usable memory changed", field_changes(before, after))


def _differences(old: Entry, new: Entry) -> Iterator[tuple[str, int, str]]:
    if old.size != new.size:
        growth = new.size - old.size
        yield "alloc.resized", abs(growth), f"bytes {old.size:,} -> {new.size:,} ({growth:+,})"
    old_end, new_end = (float("inf") if entry.last is None else entry.last for entry in (old, new))
    if new.first > old.first or new_end < old_end:
        how = "shorter" if new.first >= old.first and new_end <= old_end else "shifted"
        yield "alloc.shorter", new.size, f"lifetime {how}, was {steps(old.first, old.last)}"
    elif new.first < old.first or new_end > old_end:
        yield "alloc.longer", new.size, f"lifetime longer, was {steps(old.first, old.last)}"
    if old.interleaved != new.interleaved:
        yield "alloc.class", new.size, f"{_class(old)} -> {_class(new)}"
    if old.align != new.align:
        yield "alloc.alignment", new.size, f"alignment {old.align} -> {new.align}"
    (old_members, old_stride), (new_members, new_stride) = old.layout, new.layout
    for what, was, now in (
        (
            "member offsets",
            new_members if _members_follow_size(old, new) else old_members,
            new_members,
        ),
        ("stride", old_stride, new_stride),
        ("gaps", _gaps(old), _gaps(new)),
    ):
        if was != now:
            yield (
                "alloc.layout",
                new.size,
                f"{what} {figure(was or 'none')} -> {figure(now or 'none')}",
            )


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


def _gaps(entry: Entry) -> list[str]:
    """Unlike the pieces, these stay as they are when the size or the lifetime changes."""
    holes = [
        Piece(before.last + 1, after.first - 1, 0, 0)
        for before, after in pairwise(entry.pieces)
        if before.last + 1 < after.first
    ]
    windows = [piece for piece in entry.pieces if piece.size != entry.size]
    return [
        steps(gap.first, gap.last) + (f" at {gap.low}:{gap.high}" if gap.high else "")
        for gap in sorted([*holes, *windows])
    ]


def _conflict_changes(old: Form, new: Form, pairing: Pairing) -> list[Change]:
    """Conflicts between requests that both forms have. Twins count as interchangeable."""
    in_conflict = [(before, after) for before, after in pairing.pairs if before.id or after.id]
    graphs = []
    for side, form in enumerate((old, new)):
        index = {pair[side].id: number for number, pair in enumerate(in_conflict)}
        ends = (conflict["between"] for conflict in form.sections["conflicts"])
        graphs.append({_sorted(index[a], index[b]) for a, b in ends if a in index and b in index})
    if graphs[0] == graphs[1]:
        return []
    names = [_name(after) for _, after in in_conflict]
    was, now = (Counter(tuple(sorted((names[a], names[b]))) for a, b in graph) for graph in graphs)
    lines = [f"no conflict any more between {a} and {b}" for a, b in sorted((was - now).elements())]
    lines += [f"new conflict between {a} and {b}" for a, b in sorted((now - was).elements())]
    colours = {n: repr((meaning(after), after.at)) for n, (_, after) in enumerate(in_conflict)}
    if not lines and _shape(colours, graphs[0]) != _shape(colours, graphs[1]):
        example = names[min(graphs[0] ^ graphs[1])[0]]
        lines = [f"conflicts are rearranged among requests that are alike, such as {example}"]
    return grouped("alloc.conflicts", f"{count(len(lines), 'conflict')} changed", lines)


def _sorted(one: int, other: int) -> tuple[int, int]:
    return min(one, other), max(one, other)


def _shape(colours: dict[int, str], edges: set[tuple[int, int]]) -> set[tuple[int, int]]:
    order = canonical_order(colours, [e for a, b in edges for e in ((a, b, 0), (b, a, 0))])
    position = {vertex: index for index, vertex in enumerate(order)}
    return {_sorted(position[a], position[b]) for a, b in edges}


def _step_changes(shifts: Sequence[Shift]) -> list[Change]:
    lines, offset = [], 0
    for shift in shifts:
        added = shift.offset - offset
        verb = "inserted" if added > 0 else "removed"
        lines.append(
            f"{count(abs(added), 'step')} {verb} before step {shift.at}; later ones follow"
        )
        offset = shift.offset
    return grouped("alloc.steps", f"the schedule changed in {len(lines)} places", lines)

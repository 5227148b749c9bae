"""What changed among the conflicts between requests."""

from collections.abc import Iterator

from ..._core.changes import Change, Edit, Scale, Spot, grouped
from ..._core.facts import Effect
from ..._core.form import Form
from ..._core.groups import group_by
from ..._core.wording import count
from ..shared.labelling import canonical_order
from .edits import name_of
from .entries import Entry, meaning
from .pairing import Pairing
from .recorded import noun_of

_Edge = tuple[int, int]


def conflict_changes(old: Form, new: Form, pairing: Pairing) -> list[Change]:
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
    colours = {n: repr((meaning(e), e.at, e.stated_key)) for n, e in enumerate(entries)}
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
        example, noun = name_of(entries[one]), noun_of(new)
        text = f"conflicts are rearranged among {noun}s that are alike, such as {example}"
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
    text = f"{words} between {name_of(one)} and {name_of(other)}"
    return Edit(text, effect, (subject,), spots=(Spot(one.position), Spot(other.position)))


def _sorted(one: int, other: int) -> _Edge:
    return min(one, other), max(one, other)


def _shape(colours: dict[int, str], edges: set[_Edge]) -> set[_Edge]:
    order = canonical_order(colours, [e for a, b in edges for e in ((a, b, 0), (b, a, 0))])
    position = {vertex: index for index, vertex in enumerate(order)}
    return {_sorted(position[a], position[b]) for a, b in edges}

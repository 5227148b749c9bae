"""What changed between the rows of two modules, and which line of Python did it.

Only the runs that one side has beyond the other are looked at. Where runs went from one row and as
many came to a row that differs in one field, that field changed. All others came or went.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import chain
from typing import NamedTuple

from ...._core.changes import Change, Edit, Scale, by_cost, grouped
from ...._core.facts import Effect, Facts
from ...._core.form import Form
from ...._core.groups import group_by, linked, match
from ...._core.wording import count, excerpt
from .canonical import Row, Site, Tally, rows_of
from .model import fact_of
from .records import OPS, Devices, element_bytes, runs_of, worded_places

_HEADLINES = {
    "collective.reducer": "other reductions",
    "collective.groups": "other groups of devices",
    "collective.unreduced": "lost reductions",
    "collective.added": "new collectives",
    "collective.removed": "collectives that are gone",
    "collective.runs": "other numbers of runs",
    "collective.resized": "other sizes",
    "collective.type": "other element types",
    "collective.kind": "other kinds of collective",
    "collective.combined": "arrays that are combined in another way",
}
NAMES = tuple(_HEADLINES)
_NO_RUNS = Tally(0, Counter())


class _Surplus(NamedTuple):
    """The runs of a row that its side has beyond the other."""

    row: Row
    runs: int
    own: Tally
    other: Tally

    @property
    def sent(self) -> int:
        return self.runs * self.row.sent

    @property
    def sites(self) -> list[Site]:
        """List the sources that have more runs than on the other side, the most first."""
        more = _by_origin(self.own.sites) - _by_origin(self.other.sites)
        sites = [site for site, _ in self.own.sites.most_common()]
        return (
            sorted((s for s in sites if s.origin in more), key=lambda s: -more[s.origin]) or sites
        )

    @property
    def is_of_partitioner(self) -> bool:
        """Whether its places show that the program did not ask for it."""
        places = [site.place for site in self.sites]
        return bool(places) and all(each.op_name and not each.is_asked_for for each in places)

    @property
    def array(self) -> str:
        shapes = {site.shape for site in self.sites}
        size = f"{self.row.type} of {count(self.row.bytes, 'byte')}"
        return excerpt(shapes.pop() if len(shapes) == 1 else size)

    def __str__(self) -> str:
        return f"{excerpt(self.row.op)} {self.array} over {self.row.devices}"


_Named = tuple[str, Edit]
_Key = Callable[[_Surplus], Hashable]
# The fields in which two rows may differ and still be one collective, the surest first.
_PAIRINGS: Sequence[tuple[str, _Key]] = (
    ("collective.reducer", lambda each: each.row._replace(reducer="")),
    ("collective.groups", lambda each: each.row[:-1]),
    ("collective.type", lambda each: each.row._replace(type="", bytes=_elements(each.row))),
    ("collective.type", lambda each: each.row._replace(type="")),
    ("collective.kind", lambda each: each.row._replace(op="")),
    ("collective.resized", lambda each: (each.row._replace(bytes=0), _op_names(each))),
    ("collective.resized", lambda each: each.row._replace(bytes=0)),
)


def changes(old: Form, new: Form) -> list[Change]:
    """List the changes with the largest first, and so the edits within each."""
    edits = sorted(_edits(old, new), key=lambda named: -abs(named[1].amount or 0))
    scale = Scale(unit="byte", whole=old.facts["sent_bytes"])
    return [
        change
        for name, alike in group_by(edits, lambda named: named[0]).items()
        for change in grouped(name, _HEADLINES[name], [edit for _, edit in alike], scale)
    ]


def _edits(old: Form, new: Form) -> Iterator[_Named]:
    known: dict[Hashable, Devices] = {}
    before, after = rows_of(old, known), rows_of(new, known)
    gone, came = _beyond(before, after), _beyond(after, before)
    regrouped = _with_same_bytes(gone, came)
    gone, came = ([e for e in side if _sort_of(e) not in regrouped] for side in (gone, came))
    paired = []
    for name, key in _PAIRINGS:
        pairs, gone, came = _pair_up(gone, came, key)
        paired += pairs
        yield from ((name, _of_pair(name, *pair)) for pair in pairs)
    went, arrived = gone + [was for was, now in paired if was.row.op != now.row.op], list(came)
    arrived += [now for was, now in paired if was.row.op != now.row.op]
    yield from _combined(old.facts, new.facts, went, arrived, {row.op for row in regrouped})
    moved, gone, came = match(gone, came, [lambda each: each.row._replace(is_uncounted=False)])
    yield from (("collective.runs", _of_loop(*pair)) for pair in moved)
    unreduced = _unreduced(gone, after, arrived)
    yield from (_of_loss(each, is_unreduced=each.row in unreduced) for each in gone)
    for each in came:
        name = "collective.runs" if each.other.runs else "collective.added"
        yield name, _edit(each.sent, _with_runs(each, each.other.runs, each.own.runs), each)


def _unreduced(gone: Sequence[_Surplus], rows: Iterable[Row], came: Sequence[_Surplus]) -> set[Row]:
    """Find the reductions over whose groups nothing is reduced any more, at once or in new stages.

    One that the partitioner added is not missed where it now gathers the data instead.
    """
    as_sets = cache(_as_sets)
    reduced = {as_sets(row.devices) for row in rows if row.reducer}
    if len(stages := {each.row.devices for each in came if each.row.reducer}) > 1:
        joined = linked((g for each in stages for g in each.members if g), lambda group: group)
        reduced.add(frozenset(frozenset(chain(*groups)) for groups in joined))
    gathered = {as_sets(each.row.devices) for each in came if each.row.op == "all-gather"}
    lost = (each for each in gone if each.row.reducer and each.row.devices.are_apart)
    return {
        each.row
        for each in lost
        if as_sets(each.row.devices) not in reduced
        and not (as_sets(each.row.devices) in gathered and each.is_of_partitioner)
    }


def _beyond(own: Mapping[Row, Tally], others: Mapping[Row, Tally]) -> list[_Surplus]:
    both = ((row, tally, others.get(row, _NO_RUNS)) for row, tally in own.items())
    return [_Surplus(row, a.runs - b.runs, a, b) for row, a, b in both if a.runs > b.runs]


def _sort_of(each: _Surplus) -> Row:
    return each.row._replace(bytes=0)


def _with_same_bytes(gone: Sequence[_Surplus], came: Sequence[_Surplus]) -> set[Row]:
    """Find the sorts of collective whose arrays were only joined or cut in another way."""
    was, now = (
        {
            sort: sum(e.runs * e.row.bytes for e in alike)
            for sort, alike in group_by(side, _sort_of).items()
        }
        for side in (gone, came)
    )
    return {sort for sort, total in was.items() if now.get(sort) == total}


def _pair_up(
    gone: list[_Surplus], came: list[_Surplus], key: _Key
) -> tuple[list[tuple[_Surplus, _Surplus]], list[_Surplus], list[_Surplus]]:
    """Pair only where a key and a number of runs single out one row on each side."""
    was, now = (group_by(side, lambda each: (each.runs, key(each))) for side in (gone, came))
    pairs = [(was[k][0], now[k][0]) for k in was if len(was[k]) == len(now.get(k, ())) == 1]
    taken = {each.row for pair in pairs for each in pair}
    gone, came = ([each for each in side if each.row not in taken] for side in (gone, came))
    return pairs, gone, came


def _of_pair(name: str, was: _Surplus, now: _Surplus) -> Edit:
    before, after = (each.row.reducer or "copy" for each in (was, now))
    old = {
        "collective.reducer": f"reduces by {after}, was {before}",
        "collective.groups": f"has {now.row.devices.spelled}, was {was.row.devices.spelled}",
        "collective.kind": f"was {was.row.op}",
    }.get(name, f"was {was.array}")
    text = f"{now}, {runs_of(now.runs, is_uncounted=now.row.is_uncounted)}, {excerpt(old, 240)}"
    is_suspect = name in ("collective.reducer", "collective.groups")
    edit = _edit(now.sent - was.sent, text, now, "suspect" if is_suspect else None)
    return edit._replace(subjects=(_subject(was.row), *edit.subjects))


def _of_loop(was: _Surplus, now: _Surplus) -> Edit:
    """Word a move into or out of a loop with no trip count. No amount of bytes is known."""
    before, after = (runs_of(e.runs, is_uncounted=e.row.is_uncounted) for e in (was, now))
    return _edit(None, f"{now}, {after}, was {before}", now, by_cost(now.row.is_uncounted))


def _of_loss(each: _Surplus, *, is_unreduced: bool) -> _Named:
    text = _with_runs(each, each.own.runs, each.other.runs)
    if is_unreduced:
        text += f", so nothing is reduced over {each.row.devices.spelled} any more"
        return "collective.unreduced", _edit(-each.sent, text, each, "suspect", is_old=True)
    name = "collective.runs" if each.other.runs else "collective.removed"
    return name, _edit(-each.sent, text, each, is_old=True)


def _combined(
    old: Facts, new: Facts, went: Sequence[_Surplus], came: Sequence[_Surplus], regrouped: set[str]
) -> Iterator[_Named]:
    """Report the counts of instructions that the rows which came and went do not account for.

    An array that came or went may have had an instruction of its own, or shared one.
    """
    for op in OPS:
        was, now = (facts[fact_of(op, "count")] for facts in (old, new))
        fewer, more = (sum(e.runs for e in side if e.row.op == op) for side in (went, came))
        if op in regrouped or not -fewer <= now - was <= more:
            what = "its arrays are combined anew" if fewer or more else "the same bytes"
            text = f"{op}: {what}, in {count(now, 'collective')}, was {was:,}"
            yield "collective.combined", Edit(text, by_cost(now - was), (op,))


def _with_runs(each: _Surplus, was: int, now: int) -> str:
    return f"{each}, {runs_of(now, is_uncounted=each.row.is_uncounted)}, was {was:,}"


def _edit(
    amount: int | None,
    text: str,
    of: _Surplus,
    effect: Effect | None = None,
    *,
    is_old: bool = False,
) -> Edit:
    if places := worded_places((site.place for site in of.sites), ", or "):
        text += f"; {'was ' * is_old}{places}"
    text = f"{amount:+,} bytes: {text}" if amount else text
    return Edit(text, effect or by_cost(amount or 0), (_subject(of.row),), amount)


def _subject(row: Row) -> Hashable:
    """Name a row in terms that two comparisons share, which an object's identity is not."""
    return *row[:-1], row.devices.spelled


def _by_origin(sites: Counter[Site]) -> Counter[Hashable]:
    origins = Counter[Hashable]()
    for site, runs in sites.items():
        origins[site.origin] += runs
    return origins


def _op_names(each: _Surplus) -> frozenset[tuple[str, str]]:
    return frozenset((site.place.op_name, site.place.function) for site in each.sites)


def _elements(row: Row) -> int:
    return row.bytes // (element_bytes(row.type) or 1)


def _as_sets(devices: Devices) -> frozenset[frozenset[int]]:
    return frozenset(map(frozenset, devices.members))

"""What changed between the rows of two modules, and which line of Python did it.

Only the runs that one side has beyond the other are looked at. Each stage of `_edits` accounts for
some of them, and what is left at the end came or went.
"""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from ...._core.changes import Change, Edit, Scale, by_cost, grouped
from ...._core.facts import Effect, Facts
from ...._core.form import Form
from ...._core.groups import group_by
from ...._core.wording import count, excerpt
from ..change_names import OF_MODULES
from . import suspects
from .canonical import Row, rows_of
from .model import fact_of
from .records import OPS, Devices, element_bytes, runs_of, worded_places
from .surplus import Key, Surplus, Unexplained, total_bytes

_Named = tuple[str, Edit]
# Two rows with the same surplus of runs are one collective if they differ only in such a field.
_SUSPECT_PAIRINGS: Sequence[tuple[str, Key]] = (
    ("collective.reducer", lambda each: each.row._replace(reducer="")),
    ("collective.groups", lambda each: each.row.with_any_devices),
)
_OTHER_PAIRINGS: Sequence[tuple[str, Key]] = (
    ("collective.type", lambda each: each.row._replace(type="", bytes=_elements(each.row))),
    ("collective.type", lambda each: each.row._replace(type="")),
    ("collective.kind", lambda each: each.row._replace(op="")),
    ("collective.resized", lambda each: (each.row.sort, _op_names(each))),
    ("collective.resized", lambda each: each.row.sort),
)


class _Pair(NamedTuple):
    change: str
    was: Surplus
    now: Surplus


def changes(old: Form, new: Form) -> list[Change]:
    """List the changes with the largest first, and so the edits within each."""
    edits = sorted(_edits(old, new), key=lambda named: -abs(named[1].amount or 0))
    scale = Scale(unit="byte", whole=old.facts["sent_bytes"])
    return [
        change
        for name, alike in group_by(edits, lambda named: named[0]).items()
        for change in grouped(name, OF_MODULES[name], [edit for _, edit in alike], scale)
    ]


def _edits(old: Form, new: Form) -> Iterator[_Named]:
    if (was := old.facts["devices"]) != (now := new.facts["devices"]):
        text = f"the module is for {count(now, 'device')}, was {was:,}"
        yield "collective.groups", Edit(text, "suspect", ("devices",))
    known: dict[Hashable, Devices] = {}
    before, after = rows_of(old, known), rows_of(new, known)
    left = Unexplained.between(before, after)
    regrouped = _take_regrouped(left)
    yield from _larger_gathers(regrouped)
    unpaired = Unexplained(left.gone, left.came)
    pairs = _take_pairs(left, _SUSPECT_PAIRINGS)
    yield from _take_other_sorts(left, before)
    pairs += _take_pairs(left, _OTHER_PAIRINGS)
    yield from ((pair.change, _of_pair(*pair)) for pair in pairs)
    unpaired.take(each for _, a, b in pairs if a.row.op == b.row.op for each in (a, b))
    yield from _combined(old.facts, new.facts, unpaired, regrouped)
    for pair in left.take_pairs(lambda each: each.row._replace(is_uncounted=False)):
        yield "collective.runs", _of_loop(*pair)
    yield from _take_unreduced(left, after)
    for each in left.gone:
        name = "collective.runs" if each.other.runs else "collective.removed"
        yield name, _of_loss(each)
    for each in left.came:
        yield "collective.runs" if each.other.runs else "collective.added", _of_gain(each)


def _take_regrouped(left: Unexplained) -> Unexplained:
    """Take the rows of each sort whose bytes are the same, in more or fewer arrays."""
    regrouped = Unexplained([], [])
    for gone, came in left.alike(lambda each: each.row.sort):
        if total_bytes(gone) == total_bytes(came) and _arrays(gone) != _arrays(came):
            regrouped.gone += gone
            regrouped.came += came
    left.take([*regrouped.gone, *regrouped.came])
    return regrouped


def _larger_gathers(regrouped: Unexplained) -> Iterator[_Named]:
    """A device must hold all that it gathers at once, so a larger array is a loss of its own."""
    for sides in regrouped.alike(lambda each: each.row.sort):
        was, now = (max(side, key=lambda each: each.row.bytes) for side in sides)
        if now.row.op == "all-gather" and now.row.bytes > was.row.bytes:
            text = f"{now}, {_runs(now)}, was {_runs(was)} of {was.array}"
            yield "collective.resized", _edit(None, text, now, "worse")


def _combined(
    old: Facts, new: Facts, unpaired: Unexplained, regrouped: Unexplained
) -> Iterator[_Named]:
    """Report the counts of instructions that the arrays which came and went do not account for.

    An array that came or went may have had an instruction of its own, or shared one.
    """
    for op in OPS:
        was, now = (facts[fact_of(op, "count")] for facts in (old, new))
        fewer, more, joined = (
            _arrays(each for each in side if each.row.op == op)
            for side in (unpaired.gone, unpaired.came, regrouped.came)
        )
        if joined or not -fewer <= now - was <= more:
            arrays = "other arrays and " if joined else ""
            text = f"{op}: its bytes go in {arrays}{count(now, 'run')} of instructions, was {was:,}"
            yield "collective.combined", Edit(text, by_cost(now - was), (op,))


def _take_pairs(left: Unexplained, pairings: Sequence[tuple[str, Key]]) -> list[_Pair]:
    return [
        _Pair(change, *pair)
        for change, key in pairings
        for pair in left.take_pairs(partial(_with_runs, key))
    ]


def _with_runs(key: Key, each: Surplus) -> Hashable:
    return each.runs, key(each)


def _take_other_sorts(left: Unexplained, old: Iterable[Row]) -> Iterator[_Named]:
    found = list(suspects.of_other_sort(left, old))
    left.take(each for _, each, _ in found)
    for change, each, sort in found:
        if change == "collective.reducer":
            doubt = f"it reduces by {each.row.reducer}, where less is now reduced by {sort.reducer}"
        else:
            doubt = f"these bytes left {sort.devices.spelled} for {each.row.devices.spelled}"
        yield change, _of_gain(each, f"; {excerpt(doubt, 240)}", "suspect")


def _take_unreduced(left: Unexplained, new: Iterable[Row]) -> Iterator[_Named]:
    left.take(found := suspects.unreduced(left, new))
    for each in found:
        remark = f", so nothing is reduced over {each.row.devices.spelled} any more"
        yield "collective.unreduced", _of_loss(each, remark, "suspect")


def _of_pair(change: str, was: Surplus, now: Surplus) -> Edit:
    old, new = was.row, now.row
    difference = {
        "collective.reducer": f"reduces by {new.reducer or 'copy'}, was {old.reducer or 'copy'}",
        "collective.groups": f"has {new.devices.spelled}, was {old.devices.spelled}",
        "collective.kind": f"was {old.op}",
    }.get(change, f"was {was.array}")
    text = f"{now}, {_runs(now)}, {excerpt(difference, 240)}"
    is_suspect = change in dict(_SUSPECT_PAIRINGS)
    edit = _edit(now.sent - was.sent, text, now, "suspect" if is_suspect else None)
    return edit._replace(subjects=(_subject(old), *edit.subjects))


def _of_loop(was: Surplus, now: Surplus) -> Edit:
    """Word a move into or out of a loop with no trip count. No amount of bytes is known."""
    return _edit(None, f"{now}, {_runs(now)}, was {_runs(was)}", now, by_cost(now.row.is_uncounted))


def _of_gain(each: Surplus, remark: str = "", effect: Effect | None = None) -> Edit:
    runs = runs_of(each.own.runs, is_uncounted=each.row.is_uncounted)
    return _edit(each.sent, f"{each}, {runs}, was {each.other.runs:,}{remark}", each, effect)


def _of_loss(each: Surplus, remark: str = "", effect: Effect | None = None) -> Edit:
    runs = runs_of(each.other.runs, is_uncounted=each.row.is_uncounted)
    text = f"{each}, {runs}, was {each.own.runs:,}{remark}"
    return _edit(-each.sent, text, each, effect, tense="was ")


def _edit(
    amount: int | None, text: str, of: Surplus, effect: Effect | None, tense: str = ""
) -> Edit:
    """Make an edit. With no effect given, the amount of bytes sent decides it."""
    if places := worded_places((site.place for site in of.sites), ", or "):
        text += f"; {tense}{places}"
    if amount:
        text = f"{'+' if amount > 0 else '-'}{count(abs(amount), 'byte')}: {text}"
    return Edit(text, effect or by_cost(amount or 0), (_subject(of.row),), amount)


def _runs(each: Surplus) -> str:
    return runs_of(each.runs, is_uncounted=each.row.is_uncounted)


def _arrays(side: Iterable[Surplus]) -> int:
    return sum(each.runs for each in side)


def _subject(row: Row) -> Hashable:
    """Name a row in terms that two comparisons share, which an object's identity is not."""
    return row.with_any_devices, row.devices.spelled


def _op_names(each: Surplus) -> frozenset[tuple[str, str]]:
    return frozenset((site.place.op_name, site.place.function) for site in each.sites)


def _elements(row: Row) -> int:
    return row.bytes // (element_bytes(row.type) or 1)

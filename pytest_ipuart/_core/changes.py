"""Named changes between two canonical forms."""

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import msgspec

from .facts import RISKIEST_FIRST, Effect, Facts
from .findings import JsonPath
from .form import Form, Record
from .groups import match
from .jsontext import encode, spell
from .wording import count, excerpt, figure

UNKNOWN_CHANGE = "artifact.digest"
GENERAL_CHANGES = (
    "artifact.added",
    "artifact.removed",
    "artifact.changed",
    UNKNOWN_CHANGE,
    "artifact.merged",
)
_MOST_PATHS = 8


class Spot(NamedTuple):
    """Where an edit shows on a memory map. The page reads the fields in this order."""

    record: int | None
    """The record's position in the new form, or None if it is gone."""
    old_bytes: int | None = None
    """Its old size, if that was another or it has no place now."""
    old_boxes: tuple[tuple[int | str | None, ...], ...] = ()
    """Each is (first, last, start, size), in today's steps. None stands for what is unchanged."""
    space: str = ""
    """The memory in which the old boxes lie, if the artifact has several."""
    is_elsewhere: bool = False
    """Whether it is in another memory now."""
    label: str = ""
    """What to call it, if it has no place now."""
    remark: str = ""


class Edit(NamedTuple):
    """One line of a change, with the data by which it is grouped and ranked."""

    text: str
    effect: Effect = "neutral"
    subjects: tuple[Hashable, ...] = ()
    """What the edit touches, in terms that do not depend on the old form. Empty means anything.

    After a merge, these tell whether the comparisons with the two sides found the same thing.
    """
    amount: int | None = None
    """By how much something rose or fell, in the unit of the change's scale."""
    spots: tuple[Spot, ...] = ()


class Scale(NamedTuple):
    """How the edits of a change add up."""

    noun: str = ""
    """What each edit is about, if that can be counted."""
    unit: str = ""
    whole: float = 0
    """How much of the unit the artifact had, so that amounts in different units compare."""


class Change(NamedTuple):
    """One named difference. The message's first line stands on its own."""

    change: str
    message: str
    tolerated: bool = False
    facts: tuple[Facts, Facts] | None = None
    """Old and new facts of the part that changed, if the artifact has several parts."""
    effect: Effect | None = None
    """What it means for the user. If a kind does not say, it is worse if a fact got worse."""

    # The rest is for the built-in kinds, and is not public.
    part: str = ""
    edits: tuple[Edit, ...] = ()
    """The change's lines as data, each with an effect of its own."""
    scale: Scale = Scale()


_NO_SCALE = Scale()


def grouped(
    name: str, headline: str, edits: Sequence[Edit], scale: Scale = _NO_SCALE
) -> list[Change]:
    """Make one change of these edits, or none if there are none. A lone edit has no headline."""
    if not edits:
        return []
    lines = [edit.text for edit in edits]
    message = lines[0] if len(lines) == 1 else "\n".join([f"{headline}:", *lines])
    return [Change(name, message, edits=tuple(edits), scale=scale)]


def single(name: str, edit: Edit) -> Change:
    return Change(name, edit.text, edits=(edit,))


def edits_of(change: Change) -> Sequence[Edit]:
    """Give a change's edits. If it has none, its first line is one."""
    headline = change.message.partition("\n")[0].removesuffix(":")
    return change.edits or [Edit(headline, change.effect or "neutral")]


def effect_of(change: Change) -> Effect:
    """Give the effect of a change's riskiest edit."""
    return min((edit.effect for edit in edits_of(change)), key=RISKIEST_FIRST.index)


def by_cost(amount: int) -> Effect:
    """Judge a rise or a fall in something of which less is better."""
    return "worse" if amount > 0 else "better" if amount < 0 else "neutral"


def field_changes(old: Record, new: Record) -> list[str]:
    """How two versions of one record differ, a phrase for each place: ``shape[1] 3 -> 4``."""
    return [edit.text for edit in field_edits(old, new)]


def field_edits(old: Record, new: Record) -> Iterator[Edit]:
    """Yield an edit for each place where two records differ, with its field as its subject."""
    for field in dict.fromkeys([*old, *new]):
        places = _differences(field, old.get(field), new.get(field))
        if rest := len(places[_MOST_PATHS:]):
            places[_MOST_PATHS:] = [f"{count(rest, 'more place')} in {excerpt(field)}"]
        yield from (Edit(place, subjects=(field,)) for place in places)


def _differences(field: str, old: Any, new: Any) -> list[str]:
    if old == new:
        return []
    if not all(isinstance(value, list | tuple | Mapping) for value in (old, new)):
        return [_replaced((field,), old, new)]
    from deepdiff import DeepDiff  # slow to load
    from deepdiff.helper import notpresent

    # Without the first option, tables with few keys in common come back as one changed lump.
    tree = DeepDiff(
        old, new, threshold_to_diff_deeper=0, ignore_private_variables=False, view="tree"
    )
    levels = [level for of_one_sort in tree.values() for level in of_one_sort]
    places = [((field, *level.path(output_format="list")), level) for level in levels]
    places.sort(key=lambda place: place[0])
    return [
        _replaced(path, *(None if value is notpresent else value for value in (level.t1, level.t2)))
        for path, level in places
    ]


def _replaced(path: JsonPath, old: Any, new: Any) -> str:
    before, after = ("none" if value is None else figure(value) for value in (old, new))
    return f"{spell(path)} {before} -> {after}"


def record_changes(old: Form, new: Form, effect: Effect) -> Iterator[Change]:
    """Name the records that differ, paired by first field, for a kind with no `changes`."""
    for section in dict.fromkeys([*old.sections, *new.sections]):
        before, after = old.sections.get(section, []), new.sections.get(section, [])
        if before == after:
            continue
        gone, came = _missing_from(after, before), _missing_from(before, after)
        pairs, gone, came = match(gone, came, [_identity])
        told = [(b, f"{_identity(a)}: {', '.join(field_changes(a, b))}") for a, b in pairs]
        for verb, records in (("removed", gone), ("added", came)):
            told += [(each, f"{verb} {excerpt(encode(each).decode())}") for each in records]
        edits = [Edit(text, effect, ((section, _identity(record)),)) for record, text in told]
        headline = f"{count(len(edits), 'record')} of {excerpt(section)} changed"
        reordered = Edit(f"the order of {excerpt(section)} changed", effect)
        yield from grouped("artifact.changed", headline, edits or [reordered], Scale("record"))


def _missing_from(others: Sequence[Record], records: Sequence[Record]) -> list[Record]:
    spare = Counter(map(encode, records)) - Counter(map(encode, others))
    return [msgspec.json.decode(text) for text in spare.elements()]


def _identity(record: Record) -> str:
    return next((f"{excerpt(key)} {figure(value)}" for key, value in record.items()), "")

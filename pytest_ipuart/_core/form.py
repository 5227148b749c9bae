"""Canonical forms, and named changes between two of them."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import orjson

from .facts import Facts
from .groups import match
from .jsontext import spell
from .wording import count, excerpt, figure

Record = Mapping[str, Any]
_MOST_PATHS = 8


class Form(NamedTuple):
    """What an artifact means: its facts, then named lists of JSON records in a fixed order."""

    facts: Facts
    sections: Mapping[str, Sequence[Record]]


class Change(NamedTuple):
    """One named difference. The message's first line stands on its own."""

    change: str
    message: str
    tolerated: bool = False
    facts: tuple[Facts, Facts] | None = None
    """Old and new facts of the part that changed, if the artifact has several parts."""


def grouped(name: str, headline: str, lines: Sequence[str]) -> list[Change]:
    """Differences of one sort as one change. A single one needs no headline."""
    if not lines:
        return []
    return [Change(name, lines[0] if len(lines) == 1 else "\n".join([f"{headline}:", *lines]))]


def field_changes(old: Record, new: Record) -> list[str]:
    """How two versions of one record differ, a phrase for each place: ``shape[1] 3 -> 4``."""
    phrases = []
    for field in dict.fromkeys([*old, *new]):
        places = _differences(field, old.get(field), new.get(field))
        phrases += places[:_MOST_PATHS]
        if rest := len(places[_MOST_PATHS:]):
            phrases.append(f"{count(rest, 'more place')} in {excerpt(field)}")
    return phrases


def _differences(field: str, old: Any, new: Any) -> list[str]:
    if old == new:
        return []
    from deepdiff import DeepDiff
    from deepdiff.helper import notpresent

    def spelled(value: Any) -> str:
        return "none" if value is None or value is notpresent else figure(value)

    # Without the first option, tables with few keys in common come back as one changed lump.
    tree = DeepDiff(
        old, new, threshold_to_diff_deeper=0, ignore_private_variables=False, view="tree"
    )
    levels = [level for of_one_sort in tree.values() for level in of_one_sort]
    places = [((field, *level.path(output_format="list")), level) for level in levels]
    places.sort(key=lambda place: place[0])
    return [f"{spell(path)} {spelled(level.t1)} -> {spelled(level.t2)}" for path, level in places]


def record_changes(name: str, old: Form, new: Form) -> Iterator[Change]:
    """The records that differ, paired by their first field: for kinds that name no changes."""
    for section in dict.fromkeys([*old.sections, *new.sections]):
        before, after = old.sections.get(section, []), new.sections.get(section, [])
        if before == after:
            continue
        gone, came = _missing_from(after, before), _missing_from(before, after)
        pairs, gone, came = match(gone, came, [_identity])
        lines = [f"{_identity(a)}: {', '.join(field_changes(a, b))}" for a, b in pairs]
        lines += [f"removed {excerpt(orjson.dumps(record).decode())}" for record in gone]
        lines += [f"added {excerpt(orjson.dumps(record).decode())}" for record in came]
        headline = f"{count(len(lines), 'record')} of {excerpt(section)} changed"
        yield from grouped(name, headline, lines or [f"the order of {excerpt(section)} changed"])


def _missing_from(others: Sequence[Record], records: Sequence[Record]) -> list[Record]:
    spare = Counter(map(orjson.dumps, records)) - Counter(map(orjson.dumps, others))
    return [orjson.loads(text) for text in spare.elements()]


def _identity(record: Record) -> str:
    return next((f"{excerpt(key)} {figure(value)}" for key, value in record.items()), "")

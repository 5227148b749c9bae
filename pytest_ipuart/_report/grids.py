"""Artifacts that are numbered, as the tiles of a chip are: one grid for each model."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from .. import _formats
from .._core.facts import Gauge
from .._core.groups import group_by
from .._core.wording import natural
from .rows import Row

_NUMBER = re.compile(r"[0-9]{1,9}")


class _Cell(NamedTuple):
    """One artifact in a grid. The page reads the fields in this order."""

    row: int
    number: int
    value: int | None


class _Member(NamedTuple):
    cell: _Cell
    unit: str
    pattern: str
    """The unit's name, with a star in place of its number."""


def grids(rows: Sequence[Row]) -> Iterator[dict[str, Any]]:
    """Yield a grid for each set of names that differ only in a number. Others go by folder."""
    for name in sorted({row.checked.kind for row in rows if row.checked.kind}):
        kind = _formats.kind_named(name)
        if kind is None or not (gauge := kind.gauge):
            continue
        members = list(_stating(rows, name, gauge))
        members += _by_name_alone(rows, {member.pattern for member in members})
        units = Counter(pattern for pattern, _ in {(m.pattern, m.unit) for m in members})
        homes = {m: m.pattern if units[m.pattern] > 1 else _folder(m.unit) for m in members}
        by_home = group_by(sorted(members), homes.__getitem__)
        for home in sorted(by_home, key=natural):
            yield {
                "title": gauge.grid_title,
                "of": home,
                "noun": gauge.cell.name,
                "measure": gauge.title,
                "unit": gauge.fact.unit,
                "extreme": gauge.extreme,
                "cells": [member.cell for member in by_home[home]],
            }


def _stating(rows: Sequence[Row], kind: str, gauge: Gauge) -> Iterator[_Member]:
    """Yield the artifacts whose facts give their number, each with its commonest name pattern."""
    fitting: dict[_Cell, list[str]] = {}
    for position, row in enumerate(rows):
        facts = row.checked.facts
        if row.checked.kind == kind and type(number := facts.get(gauge.cell.name)) is int:
            cell = _Cell(position, number, facts.get(gauge.fact.name))
            fitting[cell] = [pattern for pattern, found in _patterns(row.unit) if found == number]
    uses = Counter(pattern for patterns in fitting.values() for pattern in patterns)
    for cell, patterns in fitting.items():
        unit = rows[cell.row].unit
        yield _Member(cell, unit, max(reversed(patterns), key=uses.__getitem__, default=unit))


def _by_name_alone(rows: Sequence[Row], patterns: set[str]) -> Iterator[_Member]:
    """Yield the artifacts that are gone or unreadable, but whose names fit a grid's pattern."""
    for position, row in enumerate(rows):
        for pattern, number in () if row.checked.facts else _patterns(row.unit):
            if pattern in patterns:
                yield _Member(_Cell(position, number, None), row.unit, pattern)
                break


def _patterns(name: str) -> list[tuple[str, int]]:
    found = _NUMBER.finditer(name)
    return [(f"{name[: each.start()]}*{name[each.end() :]}", int(each[0])) for each in found]


def _folder(name: str) -> str:
    folder, slash, _ = name.rpartition("/")
    return f"{folder}{slash}*"

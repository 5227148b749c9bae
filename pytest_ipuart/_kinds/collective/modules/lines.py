"""The bytes that each line of Python sends, and those that it sent in the golden.

A golden lists a site for each line, with the line left out. So its bytes find today's lines in
three steps, of which each takes what the one before has left:

1. An origin with as many sites as before is on the same lines as before.
2. The other sites of one operation in one function go together, as when an array is resized.
3. If only one side has the operation, the sites of one row go together, as drift compares rows.
   An operation gets another name when it moves into a loop, or with another compiler.

Nothing tells how the old bytes were shared among the sites that go together. So their lines stay
together too, and a line stands alone only for bytes that are its own.
"""

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping
from typing import Literal, NamedTuple

from ...._core.groups import group_by
from .canonical import Row, Site, Tally


class Senders(NamedTuple):
    """The places whose bytes can be told apart from all others."""

    places: tuple[str, ...]
    doubt: Literal["", "gone", "partly gone", "renamed"] = ""
    """Why the old bytes may not be those of these lines. Places that are gone have no line."""


class _Sending(NamedTuple):
    row: Row
    site: Site
    bytes: int

    @property
    def operation(self) -> Hashable:
        return self.site.place.op_name, self.site.place.function

    @property
    def place(self) -> str:
        return self.site.place.at or str(self.site.place)


def by_line(rows: Mapping[Row, Tally]) -> Counter[Senders]:
    sent = Counter[Senders]()
    for each in _sendings(rows):
        sent[Senders((each.place,))] += each.bytes
    return sent


def has_all_sites(rows: Mapping[Row, Tally]) -> bool:
    """Whether the sites account for every run, as they do unless a golden was edited."""
    return all(tally.sites.total() == tally.runs for tally in rows.values())


def by_line_with_old(
    old: Mapping[Row, Tally], new: Mapping[Row, Tally]
) -> tuple[Counter[Senders], Counter[Senders]]:
    """Give the old bytes and the new ones, under the same keys."""
    was, now = Counter[Senders](), Counter[Senders]()
    for before, after in _counterparts(old, new):
        together = _senders(before, after) if before and after else None
        for each in before:
            was[together or Senders((each.place,), "gone")] += each.bytes
        for each in after:
            now[together or Senders((each.place,))] += each.bytes
    return was, now


def _sendings(rows: Mapping[Row, Tally]) -> list[_Sending]:
    return [
        _Sending(row, site, runs * row.sent)
        for row, tally in rows.items()
        for site, runs in tally.listed
    ]


def _counterparts(
    old: Mapping[Row, Tally], new: Mapping[Row, Tally]
) -> Iterator[tuple[list[_Sending], list[_Sending]]]:
    """Yield the old sites and the new ones that go together. Either list may be empty."""
    sides = _sendings(old), _sendings(new)
    old_origins, new_origins = (Counter(each.site.origin for each in side) for side in sides)
    old_operations, new_operations = ({each.operation for each in side} for side in sides)
    lasting = old_operations & new_operations

    def key(each: _Sending) -> Hashable:
        if old_origins[each.site.origin] == new_origins[each.site.origin]:
            return each.site.origin
        return each.operation if each.operation in lasting else each.row

    before, after = (group_by(side, key) for side in sides)
    return ((before.get(each, []), after.get(each, [])) for each in before | after)


def _senders(before: list[_Sending], after: list[_Sending]) -> Senders:
    places = tuple(sorted({each.place for each in after}))
    if before[0].operation != after[0].operation:
        return Senders(places, "renamed")
    return Senders(places, "partly gone" if len(before) > len(after) else "")

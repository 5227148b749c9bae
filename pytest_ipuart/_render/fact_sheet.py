"""One row of facts for each artifact."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from .._core.facts import is_number
from .._core.groups import group_by
from .._core.wording import count, inert
from .._run.fact_sheet import FactRow
from .findings import cut
from .moves import stated_facts
from .tables import aligned, csv_text

_MOST_ROWS = 40


def sheet_data(rows: Sequence[FactRow]) -> dict[str, Any]:
    return {"artifacts": [{"name": r.name, "kind": r.kind, "facts": dict(r.facts)} for r in rows]}


def sheet_csv(rows: Sequence[FactRow]) -> str:
    of_kinds = group_by(rows, lambda row: row.kind)
    columns = _columns(row.facts for kind in sorted(of_kinds) for row in of_kinds[kind])
    cells = ([row.name, row.kind, *map(row.facts.get, columns)] for row in rows)
    return csv_text([["name", "kind", *columns], *cells])


def sheet_lines(rows: Sequence[FactRow], *, in_full: bool) -> Iterator[str]:
    """Yield a table for each kind and set of facts, as formats of one kind differ in theirs."""
    tables = group_by(rows, lambda row: (row.kind, frozenset(row.facts)))
    for position, alike in enumerate(sorted(tables.values(), key=lambda alike: alike[0].kind)):
        if position:
            yield ""
        yield from _table(alike, in_full=in_full)


def _table(rows: Sequence[FactRow], *, in_full: bool) -> Iterator[str]:
    stated = [stated_facts(row.kind, row.facts) for row in rows]
    shown = set(_columns(stated))
    columns = [fact for fact in rows[0].facts if fact in shown]
    cells = [
        [inert(row.name), *(facts.get(fact, "-") for fact in columns)]
        for row, facts in zip(rows, stated, strict=True)
    ]
    is_numeric = [any(is_number(row.facts[fact]) for row in rows) for fact in columns]
    heading = [inert(text) for text in (rows[0].kind, *columns)]
    top, *lines = aligned([heading, *cells], [False, *is_numeric])
    yield top
    yield from cut(lines, _MOST_ROWS, verbose=in_full, noun="more row")
    if wide := [f for f in rows[0].facts if f not in shown and any(r.facts[f] for r in rows)]:
        more = count(len(wide), "more fact")
        yield inert(f"({more} with --format csv or json: {', '.join(wide)})")


def _columns(of_rows: Iterable[Iterable[str]]) -> list[str]:
    return list(dict.fromkeys(fact for facts in of_rows for fact in facts))

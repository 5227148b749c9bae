"""One row of facts for each artifact, or for each of its parts."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from .._core.facts import Facts, is_number
from .._core.groups import group_by
from .._core.wording import count, inert, natural
from .._policy.verdict import Checked
from .._project import names
from .._project.build import File
from .._project.project import Project
from .findings import cut
from .moves import stated_facts, titled
from .tables import aligned, csv_text

_MOST_ROWS = 40


class FactRow(NamedTuple):
    name: str
    kind: str
    facts: Facts
    part: str = ""


def fact_rows(project: Project, checked: Mapping[File, Checked]) -> list[FactRow]:
    """Make a row for each artifact, under its lasting name unless several files share that."""

    def short_name(file: File) -> str:
        name = names.name_within(project.golden, file.path) or file.name
        return names.lasting(name.removesuffix(names.GOLDEN_SUFFIX))

    rows = []
    for short, files in group_by(checked, short_name).items():
        are_neighbours = len({file.path.parent for file in files}) == 1
        for file in files:
            each = checked[file]
            name = short if len(files) == 1 else file.name if are_neighbours else each.path
            if each.kind and each.is_readable and not each.members:
                rows.append(FactRow(name, each.kind, each.facts))
            rows += [FactRow(name, *member) for member in each.members]
    return sorted(rows, key=lambda row: natural(row.name))


def sheet_data(rows: Sequence[FactRow]) -> dict[str, Any]:
    return {"artifacts": [{key: v for key, v in r._asdict().items() if v != ""} for r in rows]}


def sheet_csv(rows: Sequence[FactRow]) -> str:
    by_kind = sorted(rows, key=lambda row: row.kind)
    columns = dict.fromkeys(fact for row in by_kind for fact in row.facts)
    lines: list[list[Any]] = [["name", "kind", *columns, "part"]]
    lines += ([row.name, row.kind, *map(row.facts.get, columns), row.part] for row in rows)
    return csv_text(lines if any(row.part for row in rows) else (line[:-1] for line in lines))


def sheet_lines(rows: Sequence[FactRow], *, in_full: bool) -> Iterator[str]:
    """Yield a table for each kind and set of facts, as formats of one kind differ in theirs."""
    tables = group_by(rows, lambda row: (row.kind, frozenset(row.facts)))
    for position, alike in enumerate(sorted(tables.values(), key=lambda alike: alike[0].kind)):
        if position:
            yield ""
        yield from _table(alike, in_full=in_full)


def _table(rows: Sequence[FactRow], *, in_full: bool) -> Iterator[str]:
    stated = [stated_facts(row.kind, row.facts) for row in rows]
    shown = {fact for facts in stated for fact in facts}
    columns = [fact for fact in rows[0].facts if fact in shown]
    cells = [
        [inert(titled(row.name, row.part)), *(facts.get(fact, "-") for fact in columns)]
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

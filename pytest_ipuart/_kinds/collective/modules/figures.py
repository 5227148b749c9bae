"""A module in the report: the bytes that each sort of collective sends, and each line."""

from collections import Counter
from collections.abc import Iterator, Mapping

from ...._core.figures import Figure, bars
from ...._core.form import Form
from ...._core.groups import most_first
from .canonical import Row, Tally, canonical, is_module, rows_of
from .model import Module


def figures(artifact: Module, golden: Form | None) -> Iterator[Figure]:
    own = rows_of(canonical(artifact), {})
    now = _by_op(own)
    was = _by_op(rows_of(golden, {})) if golden and is_module(golden) else None
    ops = sorted({*now, *(was or ())}, key=lambda op: (-now[op], op))
    if ops:
        rows = [(op, now[op], None if was is None else was[op]) for op in ops]
        yield bars("Bytes sent, by collective", "bytes", rows)
    by_line = Counter[str]()
    for row, tally in own.items():
        for site, runs in tally.sites.items():
            by_line[site.place.at or str(site.place)] += runs * row.sent
    if by_line:
        yield bars("Bytes sent, by line", "bytes", [(*row, None) for row in most_first(by_line)])


def _by_op(rows: Mapping[Row, Tally]) -> Counter[str]:
    sent = Counter[str]()
    for row, tally in rows.items():
        sent[row.op] += tally.runs * row.sent
    return sent

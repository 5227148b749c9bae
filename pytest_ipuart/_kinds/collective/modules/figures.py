"""A module in the report: what each sort of collective sends, and each line, beside the golden."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping
from typing import NamedTuple, TypeVar

from ...._core.figures import Figure, bars
from ...._core.form import Form
from ...._core.wording import count, listing, natural
from ...shared.figures import noted
from .canonical import Row, Tally, canonical, rows_of
from .lines import Senders, by_line, by_line_with_old, has_all_sites
from .model import Module, fact_of
from .records import OPS, Devices

K = TypeVar("K")
_MOST_BARS, _MOST_PLACES, _LONGEST_PATH = 400, 4, 36
_LONG_PATH = re.compile(rf"\S{{{_LONGEST_PATH + 2},}}")
_DOUBTS = {
    "": "{}",
    "gone": "on no line now: {}",
    "partly gone": "{}, with what is on no line now",
    "renamed": "{}, was from another operation",
}
_WHAT_IS_SENT = "These add up to `sent_bytes`. The facts of each kind count whole arrays instead."
_HOW_CARRIED = (
    "Lines shift, so a line's old bytes are those of the operations that it has now. "
    "Lines with an operation in common share a bar."
)


class _Bar(NamedTuple):
    label: str
    now: int
    was: int | None

    @property
    def rank(self) -> tuple[int, int, str]:
        """The largest change comes first, and then the largest value."""
        return 0 if self.was is None else -abs(self.now - self.was), -self.now, self.label


class _Side(NamedTuple):
    rows: Mapping[Row, Tally]
    sent: Counter[str]
    runs: Counter[str]
    """Like `sent`, for each sort of collective."""


def figures(artifact: Module, golden: Form | None) -> Iterator[Figure]:
    form, known = canonical(artifact), dict[Hashable, Devices]()
    new, old = _side(form, known), golden and _side(golden, known)
    old_rows = old.rows if old else {}
    if not (new.rows or old_rows):
        return
    sent = _bars(str, new.sent, old.sent if old else None)
    runs = _bars(str, new.runs, old.runs if old else None)
    for figure in (
        noted(bars("Bytes sent, by collective", "bytes", sent), _WHAT_IS_SENT),
        # Where nothing drifted, the golden's names may be out of date, and tell nothing.
        _of_lines(new.rows, old_rows if old and golden != form else None),
        bars("Runs, by collective", "runs of instructions", runs),
    ):
        yield noted(figure, _about_loops(new.rows, old_rows))


def _side(form: Form, known: dict[Hashable, Devices]) -> _Side:
    rows, sent = rows_of(form, known), Counter[str]()
    for row, tally in rows.items():
        sent[row.op] += tally.runs * row.sent
    return _Side(rows, sent, +Counter({op: form.facts[fact_of(op, "count")] for op in OPS}))


def _of_lines(new: Mapping[Row, Tally], old: Mapping[Row, Tally] | None) -> Figure:
    if old is None or not has_all_sites(old):
        rows = _bars(_label, by_line(new), None)
        note = "The golden does not say where all of its bytes come from." if old else ""
    else:
        was, now = by_line_with_old(old, new)
        rows = _bars(_label, now, was)
        note = _HOW_CARRIED
    return noted(bars("Bytes sent, by line", "bytes", rows), note)


def _bars(label: Callable[[K], str], now: Counter[K], was: Counter[K] | None) -> list[_Bar]:
    """Make a bar for each key. If there are too many, the last stands for all the rest."""
    keys = {*now, *(was or ())}
    made = (_Bar(label(key), now[key], None if was is None else was[key]) for key in keys)
    ranked = sorted(made, key=lambda bar: bar.rank)
    if len(ranked) <= _MOST_BARS:
        return ranked
    rest = ranked[_MOST_BARS - 1 :]
    rest_was = None if was is None else sum(bar.was or 0 for bar in rest)
    others = _Bar(count(len(rest), "other"), sum(bar.now for bar in rest), rest_was)
    return [*ranked[: _MOST_BARS - 1], others]


def _label(senders: Senders) -> str:
    in_order = sorted(senders.places, key=natural)
    places = listing([_LONG_PATH.sub(_end_of, place) for place in in_order], _MOST_PLACES)
    return _DOUBTS[senders.doubt].format(places + " together" * (len(senders.places) > 1))


def _end_of(path: re.Match[str]) -> str:
    """Cut the start off a file's or an operation's path, up to a slash if there is one."""
    end = path[0][-_LONGEST_PATH:]
    return "…" + end[max(end.find("/"), 0) :]


def _about_loops(new: Mapping[Row, Tally], old: Mapping[Row, Tally]) -> str:
    now, before = (any(row.is_uncounted for row in side) for side in (new, old))
    if not (now or before):
        return ""
    which = "A loop has" if now else "On the old side, a loop has"
    return f"{which} no trip count, and is counted as one turn."

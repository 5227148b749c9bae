"""Rounds in the report: an arrow for each bundle of transfers, and the traffic.

There is a view for each finding that names transfers, or else one view. It has all the ranks and
rounds of a small document, and those around the named transfers of a large one.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

from ...._core.figures import Figure, heatmap
from ...._core.findings import Finding
from ...._core.groups import group_by
from ...._core.wording import count, listing
from ...shared.figures import together
from .model import Rounds
from .records import Place, Round, Transfer, cite, cited_in

_MOST_RANKS, _MOST_ROUNDS = 32, 64
_MOST_ARROWS = 2 * _MOST_RANKS**2
"""One round always fits, though each rank copies and reduces to every other."""
_MOST_WORDED, _FIRST_FEW = 6, 16
_AROUND = (-1, 1, -2, 2)


class _Arrow(NamedTuple):
    """What the transfers of a bundle have in common."""

    round: int
    src: int
    dst: int
    op: str


_Bundles = dict[_Arrow, list[int]]
"""The positions of each bundle's transfers in their round."""


class _View(NamedTuple):
    finding: Finding | None
    named: dict[Place, Transfer]
    ranks: list[int]
    rounds: list[int]
    bundles: _Bundles


def figures(artifact: Rounds, findings: Sequence[Finding]) -> Iterator[Figure]:
    ranks, traffic = range(artifact.header.ranks), artifact._traffic()
    strays = sorted({rank for pair in traffic for rank in pair if rank not in ranks})
    between = {(a, b): n for (a, b), n in traffic.items() if a in ranks and b in ranks}
    lost = traffic.total() - sum(between.values())
    note = f"This leaves out {count(lost, 'chunk')} to or from no such rank." if lost else ""
    drawn = [heatmap("Traffic between ranks", ("sender", "receiver", "chunks"), between, note)]
    if any(artifact.rounds):
        view_of = partial(_view, artifact, cache(partial(_bundles_in, artifact.rounds)), strays)
        drawn.insert(0, _of_views(artifact, [*map(view_of, findings)] or [view_of(None)]))
    yield together(drawn)


def _view(
    artifact: Rounds,
    bundles_in: Callable[[int], _Bundles],
    strays: list[int],
    finding: Finding | None,
) -> _View:
    """``strays`` are the ranks that transfers name, and that do not exist."""
    places = cited_in(finding.message) if finding else []
    named = {(n, at): artifact.rounds[n][at] for n, at in places}
    ends = [rank for transfer in named.values() for rank in (transfer.src, transfer.dst)]
    ranks = set(_around(ends, artifact.header.ranks, _MOST_RANKS, then=strays))
    marked = [n for (n, _), transfer in named.items() if {transfer.src, transfer.dst} <= ranks]
    rounds, bundles = [], _Bundles()
    for number in _around(marked, len(artifact.rounds), _MOST_ROUNDS):
        own = {a: at for a, at in bundles_in(number).items() if {a.src, a.dst} <= ranks}
        if len(bundles) + len(own) > _MOST_ARROWS:
            break
        rounds.append(number)
        bundles |= own
    return _View(finding, named, sorted(ranks), sorted(rounds), bundles)


def _around(named: list[int], total: int, most: int, then: Iterable[int] = ()) -> list[int]:
    """Choose ranks or rounds, the most wanted first: all if they are few, or else those near."""
    near = [each + step for step in _AROUND for each in named] or range(_FIRST_FEW)
    others = [each for each in near if 0 <= each < total] + [*range(total if total <= most else 0)]
    return list(dict.fromkeys([*named, *others, *then]))[:most]


def _bundles_in(rounds: Sequence[Round], number: int) -> _Bundles:
    transfers = rounds[number]
    return group_by(range(len(transfers)), lambda at: _arrow_of(number, transfers[at]))


def _arrow_of(number: int, transfer: Transfer) -> _Arrow:
    return _Arrow(number, transfer.src, transfer.dst, transfer.op)


def _of_views(artifact: Rounds, views: list[_View]) -> Figure:
    """Views share their arrows. Ranks go as text, as a wrong one may be too large for a script."""
    bundles = {arrow: at for view in views for arrow, at in view.bundles.items()}
    index = {arrow: position for position, arrow in enumerate(sorted(bundles))}
    arrows = [
        [a.round, str(a.src), str(a.dst), a.op, len(bundles[a]), _worded(artifact, a, bundles[a])]
        for a in index
    ]
    drawn = [_of_view(artifact, view, index) for view in views]
    return {"type": "rounds", "title": "Rounds of transfers", "arrows": arrows, "views": drawn}


def _of_view(artifact: Rounds, view: _View, index: dict[_Arrow, int]) -> dict[str, Any]:
    named = [
        {"text": str(cite(place, transfer)), "arrow": index[a] if a in view.bundles else None}
        for place, transfer in view.named.items()
        for a in [_arrow_of(place[0], transfer)]
    ]
    return {
        "finding": view.finding and f"{view.finding.rule} at {view.finding.where}",
        "ranks": [[str(rank), 0 <= rank < artifact.header.ranks] for rank in view.ranks],
        "rounds": view.rounds,
        "named": named,
        "note": _left_out(artifact, view),
    }


def _worded(artifact: Rounds, arrow: _Arrow, positions: list[int]) -> str:
    transfers = artifact.rounds[arrow.round]
    lines = [str(cite((arrow.round, at), transfers[at])) for at in positions[:_MOST_WORDED]]
    rest = len(positions) - len(lines)
    return "\n".join([*lines, f"and {rest:,} more"] if rest else lines)


def _left_out(artifact: Rounds, view: _View) -> str:
    ranks = artifact.header.ranks
    parts = [
        f"{shown:,} of {count(whole, noun)}"
        for shown, whole, noun in (
            (sum(0 <= rank < ranks for rank in view.ranks), ranks, "rank"),
            (len(view.rounds), len(artifact.rounds), "round"),
            (sum(map(len, view.bundles.values())), sum(map(len, artifact.rounds)), "transfer"),
        )
        if shown < whole
    ]
    which = "those around the finding" if view.finding else "the first"
    return f"Only {which} are drawn: {listing(parts)}." if parts else ""

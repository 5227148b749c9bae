"""The commits in which a fact moved."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import Any

from .._core.facts import RISKIEST_FIRST, Fact
from .._core.secrecy import masked
from .._core.wording import count, excerpt, inert, natural
from .._drift.comparison import Move
from .._drift.history import History, Point
from . import tone
from .findings import SEE_ALL, cut
from .moves import fact_value, is_quantity, row, titled, values
from .tables import aligned, csv_text

_KEYS = {"min": "lowest", "max": "highest", "total": "total"}
_MOST_COMMITS, _MOST_MOVES = 15, 3
_BARS = "▁▂▃▄▅▆▇█"
_PLOT_WIDTH = 40


def history_data(history: History) -> dict[str, Any]:
    return {
        "commits": [
            _summary(point) | {"moves": [_move_data(*each) for each in _ranked(point)]}
            for point in reversed(history.points)
        ]
    }


def _move_data(name: str, move: Move) -> dict[str, Any]:
    part = {"part": move.part} if move.part else {}
    return {"name": name, "old": move.old, "new": move.new, **part}


def history_csv(history: History) -> str:
    summaries = list(map(_summary, reversed(history.points)))
    return csv_text([list(summaries[0]), *(list(each.values()) for each in summaries)])


def plot_lines(history: History) -> Iterator[str]:
    """Plot the history with a bar for each commit, scaled from the least value to the greatest."""
    fact, points = history.fact, history.points
    artifacts = count(len(_artifacts(history)), "artifact")
    yield inert(f"{fact.name} of {artifacts}, over {count(len(points), 'commit')}")
    plots = []
    for measure in _measures(history):
        levels = [point.levels[measure] for point in points if point.levels]
        series = [level.value for level in levels]
        if len(series) > 1:
            label = measure if _has_several(history) else ""
            overall = values(levels[0].to(levels[-1], fact))
            plots.append([label, _bars(series, min if fact.worse == "lower" else max), overall])
    if plots:
        yield from (f"  {line}" for line in aligned(plots, [False] * 3))


def commit_lines(history: History, *, verbose: bool) -> Iterator[str]:
    fact, points = history.fact, history.points
    measures = _measures(history) if _has_several(history) else []
    newest_first = list(zip(points, [None, *points], strict=False))[::-1]
    shown = newest_first if verbose else newest_first[:_MOST_COMMITS]
    for point, before in shown:
        yield ""
        yield f"{point.commit.id[:7]} {point.commit.date[:10]} {excerpt(point.commit.subject)}"
        lines = [*_level_lines(fact, measures, before, point)]
        if before or not lines or verbose:
            moves = [_move_line(titled(name, move.part), move) for name, move in _ranked(point)]
            lines += cut(moves, _MOST_MOVES, verbose=verbose, noun="more artifact")
        yield from map(tone.indented, lines)
    if older := len(points) - len(shown):
        yield from ("", f"... {count(older, 'older commit')} ({SEE_ALL})")


def _summary(point: Point) -> dict[str, Any]:
    commit = point.commit
    levels = {
        key: point.levels[each].value if point.levels else None for key, each in _KEYS.items()
    }
    return {"commit": commit.id, "date": commit.date, "subject": masked(commit.subject), **levels}


def _ranked(point: Point) -> list[tuple[str, Move]]:
    """Sort a commit's moves, the worse before the better and then the largest first."""

    def rank(item: tuple[str, Move]) -> tuple[Any, ...]:
        name, move = item
        size = abs(move.new - move.old) if is_quantity(move.fact, move.old, move.new) else 0
        return RISKIEST_FIRST.index(move.effect), -size, natural(name)

    return sorted(point.moves, key=rank)


def _artifacts(history: History) -> set[str]:
    return {name for point in history.points for name, _ in point.moves}


def _has_several(history: History) -> bool:
    return len(_artifacts(history)) > 1 or any(point.has_several for point in history.points)


def _measures(history: History) -> list[str]:
    """Choose which of lowest, highest and total to show. A sum of shares means nothing."""
    fact = history.fact
    totals = [point.levels["total"].value for point in history.points if point.levels]
    if not totals or fact.is_label:
        return []
    if not _has_several(history):
        return ["total"]
    extremes = {"lower": ["lowest"], "higher": ["highest"], None: ["lowest", "highest"]}
    adds_up = all(isinstance(total, int) for total in totals)
    return extremes[fact.worse] + (["total"] if adds_up else [])


def _bars(series: Sequence[float], worst: Callable[[Sequence[float]], float]) -> str:
    """Draw a series as bars. Commits that share a bar show their worst, so no spike is lost."""
    width = min(len(series), _PLOT_WIDTH)
    edges = [len(series) * column // width for column in range(width + 1)]
    low, span = min(series), max(series) - min(series) or 1
    heights = ((worst(series[start:end]) - low) / span for start, end in pairwise(edges))
    return "".join(_BARS[round(height * (len(_BARS) - 1))] for height in heights)


def _level_lines(
    fact: Fact, measures: Sequence[str], before: Point | None, point: Point
) -> Iterator[str]:
    for measure in measures if point.levels else ():
        level = point.levels[measure]
        where = f", in {excerpt(level.holder)}" if level.holder else ""
        if not (before and before.levels):
            yield f"{measure}: {fact_value(fact, level.value)}{where}"
        elif (move := before.levels[measure].to(level, fact)).old != move.new:
            yield tone.by_effect(f"{measure}: {values(move)}{where}", move.effect)


def _move_line(name: str, move: Move) -> str:
    told = row(move)
    if move.old is None:
        return f"{excerpt(name)}: {told.new} (new)"
    if move.new is None:
        return f"{excerpt(name)}: {told.old} -> gone, or unknown"
    return tone.by_effect(f"{excerpt(name)}: {values(move)}", move.effect)

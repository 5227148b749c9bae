"""Facts, and how they moved, in words."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from .. import _formats
from .._core.facts import Fact, is_number
from .._core.wording import excerpt, figure, listing
from .._drift.comparison import Move


class WordedMove(NamedTuple):
    fact: str
    old: str
    new: str
    movement: str
    """The difference, the percentage, and whether that is better or worse. Any may be lacking."""


def is_quantity(fact: Fact, *values: Any) -> bool:
    """Whether the values are numbers that can be subtracted, which those of a label are not."""
    return all(map(is_number, values)) and not fact.is_label


def fact_value(fact: Fact, value: Any) -> str:
    return str(value) if type(value) is int and not is_quantity(fact) else figure(value)


def titled(name: str, part: str) -> str:
    return f"{name}, {part}" if part else name


def stated_facts(kind: str | None, facts: Mapping[str, Any]) -> dict[str, str]:
    """The facts that are known and fit in a few words."""
    plain = {
        fact: v for fact, v in facts.items() if v not in (None, []) and not isinstance(v, dict)
    }
    return {fact: fact_value(_formats.fact_of(kind, fact), value) for fact, value in plain.items()}


def movement(move: Move) -> str:
    fact, old, new = move.fact, move.old, move.new
    words = []
    if is_quantity(fact, old, new):
        words.append(f"{new - old:+,}" if isinstance(new - old, int) else f"{new - old:+.4g}")
        if old and abs(percent := 100 * (new - old) / abs(old)) >= 0.001:
            words.append(f"{percent:+.1f}%" if abs(percent) >= 0.1 else f"{percent:+.1g}%")
    return ", ".join(words if move.effect == "neutral" else [*words, move.effect])


def row(move: Move) -> WordedMove:
    """Word a move as a row. Of a table, the entries that differ show, the largest rise first."""
    name = f"{move.part}: {excerpt(move.fact.name)}" if move.part else excerpt(move.fact.name)
    sides = (move.old, move.new)
    tables = [side if isinstance(side, dict) else {} for side in sides]
    keys = sorted(k for k in {*tables[0], *tables[1]} if tables[0].get(k) != tables[1].get(k))
    if all(is_number(value) for table in tables for value in table.values()):
        keys.sort(key=lambda k: tables[0].get(k, 0) - tables[1].get(k, 0))
    old, new = (
        listing([f"{excerpt(k, 30)} {figure(side.get(k, 0))}" for k in keys], 3) or "none"
        if isinstance(side, dict)
        else fact_value(move.fact, side)
        for side in sides
    )
    return WordedMove(name, old, new, movement(move))


def values(move: Move) -> str:
    """Word a move's values, as in ``200 -> 150 (-50, -25.0%, better)``."""
    told = row(move)
    return f"{told.old} -> {told.new}" + (f" ({told.movement})" if told.movement else "")


def move_lines(moves: Iterable[Move]) -> list[str]:
    return [f"{row(move).fact}: {values(move)}" for move in moves]

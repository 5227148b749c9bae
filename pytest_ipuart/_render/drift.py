"""Drift as lines for a terminal."""

from collections.abc import Iterator, Mapping
from typing import Any

from .. import _kinds
from .._core.form import Change
from .._core.wording import excerpt, figure, inert, listing
from .._engine.outcome import Comparison, Difference
from .findings import cut

_DETAIL_LINES = 4


def is_quantity(fact: str, *values: Any) -> bool:
    """Whether differences mean something: they do not for a label, even a number."""
    is_number = all(isinstance(v, int | float) and not isinstance(v, bool) for v in values)
    return is_number and not _kinds.fact_named(fact).is_label


def fact_value(fact: str, value: Any) -> str:
    return str(value) if type(value) is int and not is_quantity(fact) else figure(value)


def stated_facts(facts: Mapping[str, Any]) -> dict[str, str]:
    """The facts that are known and fit in a few words."""
    plain = {fact: v for fact, v in facts.items() if v is not None and not isinstance(v, dict)}
    return {fact: fact_value(fact, value) for fact, value in plain.items()}


def movement(fact: str, old: Any, new: Any) -> str:
    """The difference and the percentage, or nothing where there is none to tell."""
    if not is_quantity(fact, old, new):
        return ""
    difference = f"{new - old:+,}" if isinstance(new - old, int) else f"{new - old:+.4g}"
    if not old:
        return difference
    percent = 100 * (new - old) / abs(old)
    return (
        f"{difference}, {percent:+.1f}%"
        if abs(percent) >= 0.1
        else f"{difference}, {percent:+.1g}%"
    )


def fact_rows(facts: Mapping[str, tuple[Any, Any]]) -> Iterator[tuple[str, str, str, str]]:
    """Name, old, new and movement. Of a table of counts, only the entries that differ."""
    for fact, (old, new) in facts.items():
        if isinstance(old, dict) or isinstance(new, dict):
            tables = [side if isinstance(side, dict) else {} for side in (old, new)]
            keys = sorted(
                k for k in {*tables[0], *tables[1]} if tables[0].get(k) != tables[1].get(k)
            )
            was, now = (
                listing([f"{excerpt(k, 30)} {figure(side.get(k, 0))}" for k in keys], 3) or "none"
                if isinstance(side, dict)
                else figure(side)
                for side in (old, new)
            )
            yield excerpt(fact), was, now, ""
        else:
            was, now = fact_value(fact, old), fact_value(fact, new)
            yield excerpt(fact), was, now, movement(fact, old, new)


def weight(difference: Difference) -> tuple[bool, float, int]:
    """Larger is worse: drift before tolerated changes, then the fact that moved most."""
    return difference.is_drift, _largest_move(difference)[0], len(difference.changes)


def gist(comparison: Comparison) -> str:
    """Its problem; or the names of the changes, and the fact that moved most."""
    if comparison.problem:
        return comparison.problem
    difference = comparison.difference
    ranked = sorted(difference.changes, key=lambda change: change.tolerated)
    names = listing(list(dict.fromkeys(change.change for change in ranked)), 3)
    if fact := _largest_move(difference)[1]:
        return f"{names}; {excerpt(fact)} {movement(fact, *difference.facts[fact])}"
    return names


def _largest_move(difference: Difference) -> tuple[float, str]:
    moves = [
        (abs(new - old) / (abs(old) or 1), fact)
        for fact, (old, new) in difference.facts.items()
        if is_quantity(fact, old, new)
    ]
    return max(moves, default=(0.0, ""))


def remark(change: Change) -> str:
    return " (tolerated)" if change.tolerated else ""


def drift_lines(difference: Difference, *, verbose: bool = False) -> Iterator[str]:
    for fact, old, new, moved in fact_rows(difference.facts):
        yield f"{fact}: {old} -> {new}" + (f" ({moved})" if moved else "")
    for change in difference.changes:
        first, *details = change.message.split("\n")
        yield inert(f"{change.change}{remark(change)}: {first}")
        yield from (f"    {inert(line)}" for line in cut(details, _DETAIL_LINES, verbose=verbose))


def failure_lines(comparison: Comparison, *, verbose: bool = False) -> list[str]:
    """Why a comparison with a golden failed. The first line stands on its own."""
    if comparison.status == "missing":
        first = f"no golden at {comparison.golden}; {comparison.problem}"
    elif comparison.problem:
        first = f"{comparison.golden}: {comparison.problem}"
    else:
        first = f"drift from {comparison.golden}: {gist(comparison)}"
    details = drift_lines(comparison.difference, verbose=verbose)
    return [inert(first), *(f"  {line}" for line in details)]

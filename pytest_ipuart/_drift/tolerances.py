"""Which changes the `tolerate` entries let pass."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any

from .._core.changes import Change
from .._core.facts import Facts
from .._core.format import Options
from .._core.wording import figure


def apply_tolerances(
    changes: list[Change], old: Facts, new: Facts, tolerances: Sequence[Options]
) -> list[Change]:
    settled = []
    for change in changes:
        sides = [(old, new), *([change.facts] if change.facts else [])]
        objections = [
            [
                excess
                for was, now in sides
                for excess in _excesses(entry.get("within", {}), {**old, **was}, {**new, **now})
            ]
            for entry in tolerances
            if change.change in entry["changes"]
        ]
        if not all(objections):
            change = change._replace(tolerated=True)
        elif objections:
            headline, newline, rest = change.message.partition("\n")
            note = f"{headline.removesuffix(':')} (not tolerated: {objections[0][0]})"
            change = change._replace(message=f"{note}{newline}{rest}")
        settled.append(change)
    return settled


def _excesses(margins: Options, old: Facts, new: Facts) -> Iterator[str]:
    for fact, margin in margins.items():
        was, now = old.get(fact), new.get(fact)
        if not isinstance(was, int | float) or not isinstance(now, int | float):
            yield f"{fact} is {figure(was)} before and {figure(now)} now, so no margin can hold"
        elif not _is_within(margin, was, now):
            yield f"{fact} moved by {now - was:+,.10g}, beyond {margin}"


def _is_within(margin: Any, old: float, new: float) -> bool:
    """Hold a move to a margin in exact decimals, so that a move of just the margin passes."""
    text = str(margin)
    if text in ("inf", "nan"):
        return text == "inf"
    was = Fraction(str(float(old) if isinstance(old, bool) else old))
    movement = Fraction(str(float(new) if isinstance(new, bool) else new)) - was
    allowed = Fraction(text.strip("+-%")) * (abs(was) / 100 if text.endswith("%") else 1)
    return (text[0] == "-" or movement <= allowed) and (text[0] == "+" or -movement <= allowed)

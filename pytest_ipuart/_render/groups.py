"""Groups of changes in words, and the artifacts that they are in."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from .. import _formats
from .._core.changes import Edit
from .._core.facts import Effect
from .._core.groups import group_by
from .._core.wording import count, inert
from .._drift.comparison import Comparison
from .._drift.ranking import Contribution, Group
from . import tone
from .findings import SEE_ALL

_MOST_NAMES, _MOST_NUMBERS = 6, 16
_EXAMPLES = {"suspect": 4, "worse": 3, "neutral": 1, "better": 1}
INDENT = " " * len("neutral    ")


class _Numbered(NamedTuple):
    noun: str
    number: int


class ShortNames:
    """Short names for a build's artifacts: a tile goes by its number, unless another has it too."""

    def __init__(self, comparisons: Sequence[Comparison]) -> None:
        self._comparisons = comparisons

    @cached_property
    def _cells(self) -> dict[str, _Numbered]:
        cells = {each.name: cell for each in self._comparisons if (cell := _cell_of(each))}
        uses = Counter(cells.values())
        return {name: cell for name, cell in cells.items() if uses[cell] == 1}

    def one(self, name: str) -> str:
        cell = self._cells.get(name)
        return f"{cell.noun} {cell.number}" if cell else name

    def several(self, names: Sequence[str]) -> str:
        """Say how many artifacts these are, and name them all if they are few."""
        if len(names) == 1:
            return names[0]
        cells = [self._cells[name] for name in names if name in self._cells]
        noun, shown, most = "artifact", list(names), _MOST_NAMES
        if len(cells) == len(names) and len({cell.noun for cell in cells}) == 1:
            noun, shown, most = cells[0].noun, [str(cell.number) for cell in cells], _MOST_NUMBERS
        return count(len(names), noun) + (f" ({', '.join(shown)})" if len(names) <= most else "")


def _cell_of(comparison: Comparison) -> _Numbered | None:
    for each in comparison.after or comparison.before:
        kind = _formats.kind_named(each.kind)
        if kind and kind.gauge and type(number := each.facts.get(kind.gauge.cell.name)) is int:
            return _Numbered(kind.gauge.cell.name, number)
    return None


def labelled(effect: Effect, change: str, rest: str, *, is_tolerated: bool) -> str:
    line = f"{effect:7}  {inert(change)}{' (tolerated)' if is_tolerated else ''}{rest}"
    return line if is_tolerated else tone.by_effect(line, effect)


def group_lines(group: Group, short_names: ShortNames, *, verbose: bool = False) -> Iterator[str]:
    first, *examples = message_lines(group, short_names, verbose=verbose)
    yield labelled(group.effect, group.change, f"  {first}", is_tolerated=group.is_tolerated)
    yield from (INDENT + example for example in examples)


def message_lines(
    group: Group, short_names: ShortNames, *, verbose: bool = False, see_all: str = SEE_ALL
) -> list[str]:
    """Word a group: where and how much, then its largest edits. Like edits are told once."""
    entries = group.entries
    where = short_names.several([entry.name for entry in entries])
    total = sum(len(entry.edits) for entry in entries)
    limit = total if verbose else _EXAMPLES[group.effect]
    told = [(entry.name, edit.text) for entry, edit in _largest_first(entries, limit + 1)]
    is_each_named = verbose and len(entries) > 1
    alike = list(group_by(told, lambda pair: pair if is_each_named else pair[1]).values())
    if len(alike) > limit + 1 or len(told) < total:
        del alike[limit:]
    lines = []
    for pairs in alike:
        names, (_, text) = list(dict.fromkeys(name for name, _ in pairs)), pairs[0]
        lines.append(
            text if len(names) == len(entries) else f"{short_names.several(names)}: {text}"
        )
    if rest := total - sum(map(len, alike)):
        lines.append(f"... {rest:,} more ({see_all})")
    if len(lines) == 1 and total == len(entries):
        return [inert(f"{where}: {lines[0]}")]
    return list(map(inert, [f"{where}: {_extent(entries)}", *lines]))


def edit_lines(group: Group) -> list[str]:
    return [f"{entry.name}: {edit.text}" for entry, edit in _largest_first(group.entries)]


def _largest_first(
    entries: Sequence[Contribution], of_each: int | None = None
) -> list[tuple[Contribution, Edit]]:
    """Order the edits so that each artifact's first comes before any artifact's second."""
    placed = [
        (position, entry, edit)
        for entry in sorted(entries, key=lambda entry: -entry.share)
        for position, edit in enumerate(entry.edits[:of_each])
    ]
    return [(entry, edit) for _, entry, edit in sorted(placed, key=lambda each: each[0])]


def _extent(entries: Sequence[Contribution]) -> str:
    """Say how much the artifacts changed: ``1 to 3 requests, -128 to -64 bytes each``."""
    scale, phrases = entries[0].scale, []
    amounts = [entry.amount for entry in entries if entry.amount is not None]
    has_amounts = len(amounts) == len(entries)
    if scale.noun or not has_amounts:
        phrases.append(_range([len(entry.edits) for entry in entries], ",", scale.noun or "change"))
    if has_amounts:
        phrases.append(_range(amounts, "+,", scale.unit))
    return ", ".join(phrases) + (" each" if len(entries) > 1 else "")


def _range(numbers: Sequence[int], style: str, noun: str) -> str:
    ends = sorted({min(numbers), max(numbers)})
    plural = "" if ends in ([1], [-1]) else "s"
    return f"{' to '.join(format(end, style) for end in ends)} {noun}{plural}"

"""Drift as Markdown, for a pull request or a job summary."""

import re
from collections.abc import Iterable, Iterator, Sequence

from .._core.changes import effect_of
from .._core.wording import count, excerpt
from .._drift.comparison import Comparison
from .._drift.ranking import groups, riskiest_first
from .correctness import correctness_lines
from .drift import ranked_changes
from .findings import cut
from .groups import ShortNames, message_lines
from .moves import row
from .review import fact_lines, problem_lines

_IN_FULL = 10
# GitHub drops a job summary of more than 1 MiB. This leaves room for a few lines of the user's.
_MOST_BYTES = 1_000_000
_LONGEST_LINE = 1000
_CUT = "Cut here, to fit a job summary. `ipuart diff -v` prints all of it as text."

_Block = Sequence[str]
"""Lines that are printed together or not at all."""


def markdown_lines(comparisons: Sequence[Comparison], *, verbose: bool) -> Iterator[str]:
    """Yield the Markdown, the most important first, and cut it to fit a job summary."""
    room = _MOST_BYTES - len(_CUT) - 1
    for block in _blocks(comparisons, verbose=verbose):
        room -= sum(len(line.encode()) + 1 for line in (*block, ""))
        if room < 0:
            yield _CUT
            return
        yield from (*block, "")


def _blocks(comparisons: Sequence[Comparison], *, verbose: bool) -> Iterator[_Block]:
    short_names = ShortNames(comparisons)
    changed = riskiest_first([each for each in comparisons if each.changes])
    yield [_title(comparisons, len(changed))]
    yield from _bullets(correctness_lines(comparisons, verbose=False))
    yield from _bullets(problem_lines(comparisons, verbose=False))
    if found := groups(changed):
        table = ["| effect | change | where, and how much |", "| --- | --- | --- |"]
        for group in found:
            effect = _effect(group.effect, is_tolerated=group.is_tolerated)
            first, *examples = message_lines(group, short_names)
            table.append(_table_row([effect, _cell(group.change), _cell(first)]))
            table += [_table_row(["", "", _cell(example)]) for example in examples]
        yield table
    yield from _bullets(fact_lines(comparisons))
    in_full = changed if verbose else changed[:_IN_FULL]
    for comparison in in_full:
        yield from _details(comparison, verbose=verbose)
    if rest := len(changed) - len(in_full):
        yield [f"The groups above also cover {count(rest, 'more artifact')}; `-v` shows each."]


def _title(comparisons: Sequence[Comparison], changed: int) -> str:
    errors = sum(len(each.correctness.new_errors) for each in comparisons)
    if errors:
        return f"## {count(errors, 'new error')}, and changes in {count(changed, 'artifact')}"
    if changed:
        return f"## Changes in {count(changed, 'artifact')}"
    return "No drift: both sides mean the same."


def _bullets(lines: Iterable[str]) -> Iterator[_Block]:
    if block := [f"- {_code(line.strip())}" for line in lines]:
        yield block


def _details(comparison: Comparison, *, verbose: bool) -> Iterator[_Block]:
    difference = comparison.difference
    yield [f"### {_code(comparison.name)}"]
    yield from _bullets(correctness_lines([comparison], verbose=verbose))
    if comparison.problem:
        yield _fenced([comparison.problem])
    if rows := [_table_row(map(_cell, row(move))) for move in difference.moves]:
        yield ["| fact | old | new | change |", "| --- | ---: | ---: | ---: |", *rows]
    for change in ranked_changes(difference):
        lines = _fenced(cut(change.message.split("\n"), 8, verbose=verbose))
        effect = _effect(effect_of(change), is_tolerated=change.tolerated)
        yield [f"- {effect} {_code(change.change)}", *(f"  {line}" for line in lines)]


def _effect(effect: str, *, is_tolerated: bool) -> str:
    return f"{effect}, tolerated" if is_tolerated else f"**{effect}**"


def _table_row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _cell(text: str) -> str:
    is_figure = re.fullmatch(r"[\d,.+% -]*(better|worse)?", text)
    return text if is_figure else _code(text).replace("|", "\\|")


def _code(text: str) -> str:
    """Put text in a code span, where nothing is markup, a link or a mention."""
    ticks = _ticks(text, 1)
    padding = " " if len(ticks) > 1 else ""
    return f"{ticks}{padding}{_plain(text)}{padding}{ticks}"


def _fenced(lines: Sequence[str]) -> list[str]:
    ticks = _ticks("\n".join(lines), 3)
    return [f"{ticks}text", *map(_plain, lines), ticks]


def _plain(text: str) -> str:
    """Shorten a line and break up its HTML tags, as renderers disagree on where code ends."""
    short = excerpt(text, _LONGEST_LINE)
    return re.sub(r"<(?=[A-Za-z/!?])(?!op>|path>|address>|hash>|time>)", "< ", short)


def _ticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])

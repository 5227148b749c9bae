"""Drift as Markdown, for a pull request or a job summary."""

import re
from collections.abc import Iterator, Sequence

from .._core.wording import count, inert
from .._engine.outcome import Comparison
from .drift import fact_rows, gist, remark
from .findings import cut
from .summary import drift_summary

_IN_FULL = 10
_IN_A_LINE = 40


def markdown_lines(comparisons: Sequence[Comparison], *, verbose: bool) -> Iterator[str]:
    """``comparisons`` are those that differ, the worst first."""
    if not comparisons:
        yield "No drift: both sides mean the same."
        return
    yield f"## Changes in {count(len(comparisons), 'artifact')}"
    if len(comparisons) > 1:
        yield from [
            "",
            *_fenced(
                list(drift_summary(sorted(comparisons, key=lambda comparison: comparison.name)))
            ),
        ]
    in_full = len(comparisons) if verbose else _IN_FULL
    for comparison in comparisons[:in_full]:
        yield from ["", f"### {_code(comparison.name)}", ""]
        if comparison.problem:
            yield from [*_fenced([comparison.problem]), ""]
        if rows := list(fact_rows(comparison.difference.facts)):
            yield from ["| fact | old | new | change |", "| --- | ---: | ---: | ---: |"]
            for row in rows:
                yield f"| {' | '.join(_cell(cell) for cell in row)} |"
            yield ""
        for change in comparison.difference.changes:
            lines = cut(change.message.split("\n"), 8, verbose=verbose)
            yield f"- **{change.change}**{remark(change)}"
            yield from (f"  {line}" for line in _fenced(lines))
    rest = [f"{comparison.name}: {gist(comparison)}" for comparison in comparisons[in_full:]]
    if rest:
        yield from [
            "",
            "### The others",
            "",
            *_fenced(cut(rest, _IN_A_LINE, verbose=False, noun="more artifact")),
        ]


def _cell(text: str) -> str:
    return text if re.fullmatch(r"[\d,.+% -]*", text) else _code(text).replace("|", "\\|")


def _code(text: str) -> str:
    """Nothing in a code span is markup, a link or a mention."""
    ticks = _ticks(text, 1)
    padding = " " if len(ticks) > 1 else ""
    return f"{ticks}{padding}{_plain(text)}{padding}{ticks}"


def _fenced(lines: Sequence[str]) -> list[str]:
    ticks = _ticks("\n".join(lines), 3)
    return [f"{ticks}text", *map(_plain, lines), ticks]


def _plain(text: str) -> str:
    """Renderers disagree on where code ends, so no tag is left whole even inside it."""
    return re.sub(r"<(?=[A-Za-z/!?])(?!op>|path>|address>|hash>|time>)", "< ", inert(text))


def _ticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])

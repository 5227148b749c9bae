"""``ipuart review``: a question for each group of changes, and then one update."""

import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Literal

from .._core.wording import count, inert
from .._drift.comparison import Comparison
from .._drift.ranking import Group, groups
from .._render import tone
from .._render.correctness import correctness_lines
from .._render.findings import flagged_lines
from .._render.groups import INDENT, ShortNames, edit_lines, group_lines
from .._render.review import fact_lines, problem_lines
from .._render.summary import golden_lines, tally
from .._run.outcome import Outcome
from . import console, updating

_Answer = Literal["y", "n", "q"]
_ANSWERS: dict[str, _Answer] = {"y": "y", "yes": "y", "n": "n", "no": "n", "q": "q", "quit": "q"}
_PAGE_LINES = 30
_HELP = (
    "y - accept this group; an artifact is recorded once all its groups are accepted",
    "n - leave this group, and so every artifact in it",
    "d - show each change of this group, a page at a time",
    "q - leave this group and the rest, and record what you have accepted",
)


def run(arguments: Namespace) -> bool:
    project, outcome = updating.compare_all(arguments)
    verbose = arguments.verbose
    console.say(_opening_lines(outcome, verbose=verbose))
    # A review deletes nothing, so it does not ask about goldens that have no artifact.
    found = groups(each for each in outcome.comparisons if each.status != "orphan")
    if not found and not outcome.has_failed:
        console.say(["no changes to review"])
    left = _names_left(found, outcome.comparisons, verbose=verbose)
    accepted = {entry.name for group in found for entry in group.entries} - left
    updating.record(project, outcome, lambda comparison: comparison.name in accepted)

    console.say([*golden_lines(outcome.comparisons), *map(inert, outcome.notes)])
    console.say(updating.closing_lines(project, outcome, arguments))
    return outcome.has_failed


def _opening_lines(outcome: Outcome, *, verbose: bool) -> Iterator[str]:
    comparisons = outcome.comparisons
    yield tally(outcome)
    yield from correctness_lines(comparisons, verbose=verbose)
    told = {error.path for each in comparisons for error in each.correctness.new_errors}
    others = [each for each in outcome.judged if each.errors and each.path not in told]
    yield from flagged_lines(others, verbose=verbose)
    yield from problem_lines(comparisons, verbose=verbose)
    yield from fact_lines(comparisons)


def _names_left(
    found: Sequence[Group], comparisons: Sequence[Comparison], *, verbose: bool
) -> set[str]:
    """The artifacts that are in a group that was not accepted."""
    barred = {c.name for c in comparisons if c.correctness.new_errors or c.status == "refused"}
    short_names, left = ShortNames(comparisons), set[str]()
    for number, group in enumerate(found):
        console.say(["", *group_lines(group, short_names, verbose=verbose)])
        names = [entry.name for entry in group.entries]
        for held, why in ((barred, "cannot be recorded"), (left - barred, "already left")):
            if among := [name for name in names if name in held]:
                console.say([inert(f"{INDENT}{why}: {short_names.several(among)}")])
        answer = _ask(f"({number + 1}/{len(found)}) accept this group [y,n,d,q,?]? ", group)
        if answer == "q":
            return left | {entry.name for rest in found[number:] for entry in rest.entries}
        if answer == "n":
            left.update(names)
    return left


def _ask(question: str, group: Group) -> _Answer:
    """Ask until there is an answer. The end of the input quits, so no script accepts by chance."""
    shown = 0
    while True:
        answer = _read(question)
        if answer is None:
            return "q"
        if answer in _ANSWERS:
            return _ANSWERS[answer]
        if answer in ("d", "detail"):
            shown = _show_page(edit_lines(group), shown)
        else:
            console.say(tone.advice(line) for line in _HELP)


def _show_page(lines: Sequence[str], start: int) -> int:
    """Print one page of the lines, and return where the next page starts."""
    end = start + _PAGE_LINES
    console.say(INDENT + inert(line) for line in lines[start:end])
    if rest := len(lines[end:]):
        console.say([f"{INDENT}... {count(rest, 'more line')}; d shows the next page"])
        return end
    return 0


def _read(question: str) -> str | None:
    console.prompt(tone.advice(question))
    line = ""
    with suppress(OSError):  # as under nohup
        line = sys.stdin.readline()
    if not (line and sys.stdin.isatty() and sys.stdout.isatty()):
        console.say([inert(line.strip())])  # no terminal has echoed it
    return line.strip().lower() if line else None

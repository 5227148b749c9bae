"""All that the report shows, as data."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from functools import partial
from typing import Any

from .._core.groups import group_by
from .._core.secrecy import secrets_of, without
from .._drift.comparison import Comparison
from .._drift.ranking import Group
from .._render.baseline import baseline_lines
from .._render.commands import typed
from .._render.correctness import correctness_lines
from .._render.findings import SEE_ALL
from .._render.groups import ShortNames, message_lines
from .._render.review import by_fate, fact_lines, problem_lines
from .._run.outcome import Outcome
from .._store import git
from .._version import VERSION
from . import cards
from .grids import grids
from .occasion import FailedTest, Occasion
from .rows import Row, worst_first
from .verdict import counts, verdict

_IN_THE_LOG = "in pytest's output"
_PROMINENT = 60
_MOST_TESTS_IN_FULL = 200


def content(outcome: Outcome, occasion: Occasion) -> dict[str, Any]:
    rows = worst_first(outcome, {name for test in occasion.failed_tests for name in test.files})
    baseline = _with_command("check", baseline_lines(outcome, verbose=False))
    mask = partial(without, secrets_of(occasion.command))
    tests = (
        test._replace(name=mask(test.name), message=mask(test.message), details=mask(test.details))
        for test in occasion.failed_tests
    )
    return {
        "run": {
            "time": f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S} UTC",
            "version": VERSION,
            "commit": git.head(occasion.here),
            "command": mask(typed(map(mask, occasion.command))),
            "advice": mask(occasion.advice),
        },
        "subject": occasion.subject,
        "against": "old build" if occasion.other_build else "golden",
        "verdict": verdict(outcome, rows, occasion)._asdict(),
        "counts": counts(outcome, rows, occasion),
        "notes": [*occasion.remarks, *baseline, *map(mask, outcome.notes)],
        "tests": [
            _test(test, is_full=number < _MOST_TESTS_IN_FULL) for number, test in enumerate(tests)
        ],
        "review": _review(outcome.comparisons, rows),
        "grids": list(grids(rows)) if len(rows) > 1 else [],
        "artifacts": [
            cards.entry(row, is_prominent=number < _PROMINENT) for number, row in enumerate(rows)
        ],
    }


def _with_command(name: str, lines: Iterable[str]) -> list[str]:
    """Adapt a terminal's lines to the page, by naming the command to which -v belongs."""
    return [line.replace(SEE_ALL, f"ipuart {name} {SEE_ALL}") for line in lines]


def _test(test: FailedTest, *, is_full: bool) -> dict[str, Any]:
    return {
        "name": test.name,
        "files": test.files,
        "wasCollected": test.was_collected,
        "lines": cards.lines(test.message, _IN_THE_LOG, 40 if is_full else 1),
        "details": cards.lines(test.details, _IN_THE_LOG, 200) if is_full and test.details else [],
    }


def _review(comparisons: Sequence[Comparison], rows: Sequence[Row]) -> dict[str, Any]:
    """Gather the review of the build's changes, in the terminal's words and order."""
    short_names = ShortNames(comparisons)
    changes = [
        (row.unit, change.change, position)
        for position, row in enumerate(rows)
        for change in (row.comparison.changes if row.comparison else ())
    ]
    holders = group_by(dict.fromkeys(changes), lambda each: each[:2])

    def described(group: Group) -> dict[str, Any]:
        entries = sorted(group.entries, key=lambda entry: -entry.share)
        of_entries = (holders.get((entry.name, group.change), ()) for entry in entries)
        return {
            "change": group.change,
            "effect": group.effect,
            "tolerated": group.is_tolerated,
            "lines": message_lines(group, short_names, see_all="on the cards"),
            "artifacts": [position for held in of_entries for *_, position in held],
        }

    return {
        "correctness": _with_command("diff", correctness_lines(comparisons, verbose=False)),
        "problems": _with_command("diff", problem_lines(comparisons, verbose=False)),
        "lists": [
            {"title": title, "groups": list(map(described, found))}
            for title, found in by_fate(comparisons)
        ],
        "facts": list(fact_lines(comparisons)),
    }

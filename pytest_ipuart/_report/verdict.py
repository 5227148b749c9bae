"""The page's headline, and the counts under it. It is green only if all is known to be well."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal, NamedTuple

from .._core.wording import count
from .._run.outcome import Outcome
from .occasion import Occasion
from .rows import Row


class Headline(NamedTuple):
    tone: Literal["error", "drift", "missing", "unchecked", "ok"]
    text: str


def verdict(outcome: Outcome, rows: Sequence[Row], occasion: Occasion) -> Headline:
    tests = Counter(test.was_collected for test in occasion.failed_tests)
    files = sum(row.status == "error" for row in rows)
    goldens = Counter(status for _, status in {(row.unit, row.golden_status) for row in rows})
    other = "old artifact" if occasion.other_build else "golden"
    errors = {
        occasion.stop: bool(occasion.stop),
        f"{files:,} failed": files,
        f"{count(tests[True], 'test')} failed": tests[True],
        count(tests[False], "collection error"): tests[False],
    }
    suspects = len({r.unit for r in rows if r.golden_status == "drift" and r.effect == "suspect"})
    drifted = f"{goldens['drift']:,} drifted" + (f" ({suspects:,} suspect)" if suspects else "")
    drift = {drifted: goldens["drift"]}
    uncompared = {
        f"{goldens['missing']:,} without a golden": goldens["missing"],
        f"{count(goldens['orphan'], 'golden')} without an artifact": goldens["orphan"],
        f"{count(goldens['unusable'], other)} not usable": goldens["unusable"],
    }
    if text := ", ".join(words for words, n in (errors | drift | uncompared).items() if n):
        if any(errors.values()):
            return Headline("error", text)
        return Headline("drift" if goldens["drift"] else "missing", text)
    if occasion.has_failed:
        return Headline("error", "The run failed, though no artifact or test did")
    return _without_failures(outcome)


def _without_failures(outcome: Outcome) -> Headline:
    if not (outcome.checked or outcome.comparisons):
        return Headline("unchecked", "Nothing was checked")
    if not outcome.comparisons and not outcome.unchecked:
        return Headline("unchecked", "No errors, but nothing was compared")
    if not outcome.is_whole:
        return Headline("unchecked", "No failure, but only a part of the build was checked")
    if accepted := sum(comparison.was_accepted for comparison in outcome.comparisons):
        return Headline("ok", f"Nothing failed, and {count(accepted, 'golden')} changed")
    return Headline("ok", "Nothing failed")


def counts(outcome: Outcome, rows: Sequence[Row], occasion: Occasion) -> list[str]:
    compared = len({row.unit for row in rows if _was_compared(row)})
    phrases = {
        f"{count(len(outcome.checked), 'artifact')} checked": True,
        f"{outcome.unchecked:,} not checked in this run": outcome.unchecked,
        f"{compared:,} compared with {occasion.other_build}": occasion.other_build,
        f"{count(compared, 'golden')} compared": not occasion.other_build,
        f"{count(occasion.passed_tests, 'test')} passed": occasion.passed_tests,
        f"{count(outcome.skipped, 'other file')} skipped": outcome.skipped,
    }
    return [phrase for phrase, applies in phrases.items() if applies]


def _was_compared(row: Row) -> bool:
    """Whether the row has a comparison of which both sides could be read."""
    return bool(row.comparison and row.comparison.before and row.comparison.after)

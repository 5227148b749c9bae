"""How a run stands to the baseline, in a line or two."""

from collections import Counter
from collections.abc import Iterator, Sequence

from .._core.findings import identities_of
from .._core.groups import group_by, most_first
from .._core.wording import count, inert, listing
from .._policy.tightening import KnownError
from .._run.outcome import Outcome
from . import tone
from .commands import command
from .findings import SEE_ALL

_MOST_LISTED = 4


def baseline_lines(outcome: Outcome, *, verbose: bool) -> Iterator[str]:
    if known := _known(outcome):
        line = f"baseline: {counted(known)}"
        yield tone.doubtful(line if verbose else f"{line}; {SEE_ALL}")
    if outcome.fixed:
        line = f"fixed since the baseline: {by_artifact(outcome.fixed, verbose=verbose)}"
        tighten = command("baseline", [], config=outcome.config)
        yield tone.good(f"{line}; to keep it so: {tighten} --tighten")


def on_errors(outcome: Outcome, paths: Sequence[str]) -> str:
    """Advise what to do about errors. A baseline is offered only if nothing is recorded yet."""
    comparisons, advice = outcome.comparisons, "fix or waive the errors"
    can_be_known = any(each.standing and each.standing.today for each in outcome.checked)
    is_first_run = comparisons and not any(each.before for each in comparisons)
    if can_be_known and is_first_run and len(paths) <= 1 and not _known(outcome):
        baseline = command("baseline", paths, config=outcome.config)
        return f"{advice}, or let today's pass: {baseline}"
    return advice


def _known(outcome: Outcome) -> list[KnownError]:
    return [
        KnownError(checked.path, fault.rule)
        for checked in outcome.checked
        for finding in checked.findings
        if finding.is_known
        for fault in identities_of(finding)
    ]


def counted(entries: Sequence[KnownError]) -> str:
    if not entries:
        return "no known errors"
    artifacts = count(len({each.artifact for each in entries}), "artifact")
    ranked = most_first(Counter(each.rule for each in entries))
    rules = listing([f"{number:,} {rule}" for rule, number in ranked], 8)
    return inert(f"{count(len(entries), 'known error')} in {artifacts} ({rules})")


def by_artifact(entries: Sequence[KnownError], *, verbose: bool) -> str:
    phrases = [
        f"{len(alike):,} {each.rule} in {each.artifact}"
        + (" (which is gone)" if each.is_gone else " (in part)" if each.is_smaller else "")
        for each, alike in group_by(entries, lambda each: each).items()
    ]
    is_cut = len(phrases) > _MOST_LISTED and not verbose
    text = listing(phrases, _MOST_LISTED if is_cut else len(phrases))
    return inert(f"{text} ({SEE_ALL})" if is_cut else text)

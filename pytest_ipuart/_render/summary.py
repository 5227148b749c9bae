"""The few lines that sum up a whole run."""

from collections import Counter
from collections.abc import Iterator, Sequence

from .. import _formats
from .._core.facts import Gauge
from .._core.groups import group_by, most_first
from .._core.wording import count, inert, listing
from .._drift.comparison import Comparison
from .._drift.totals import totals
from .._policy.verdict import Checked
from .._project import names
from .._run.outcome import Outcome
from . import tone
from .baseline import baseline_lines
from .findings import SEE_ALL, cut, headline, unwaived
from .review import review_lines

_WORST = 3
_STATUSES = {
    "same": "unchanged",
    "tolerated": "with tolerated drift",
    "drifted": "drifted",
    "missing": "missing",
    "orphan": "with no artifact",
    "unused": "unused",
    "refused": "not usable",
    "created": "written",
    "updated": "updated",
    "pruned": "deleted",
}


def tally(outcome: Outcome) -> str:
    kinds = Counter(checked.kind or "unreadable" for checked in outcome.checked)
    parts = []
    if kinds:
        by_kind = ", ".join(f"{number:,} {kind}" for kind, number in sorted(kinds.items()))
        parts.append(f"{count(kinds.total(), 'artifact')} checked ({by_kind})")
    elif not outcome.comparisons:
        parts.append("0 artifacts checked")
    if outcome.skipped:
        parts.append(f"{count(outcome.skipped, 'other file')} skipped")
    return "; ".join(parts)


def summary_lines(
    outcome: Outcome,
    *,
    with_warnings: bool,
    verbose: bool,
    of_goldens: bool = True,
    with_failures: bool = True,
) -> Iterator[str]:
    if first := tally(outcome):
        yield first
    everything = sorted(outcome.judged, key=lambda checked: checked.name)
    yield from _by_rule(everything, "error")
    yield from _by_rule(everything, "warning")
    if with_warnings:
        yield from _warnings(everything, verbose=verbose)
    yield from _waived(everything, verbose=verbose)
    yield from baseline_lines(outcome, verbose=verbose)
    comparisons = sorted(outcome.comparisons, key=lambda comparison: comparison.name)
    yield from review_lines(comparisons, verbose=verbose, with_failures=with_failures)
    compared = [total.kind.gauge for total in totals(comparisons) if total.is_of_gauge]
    for kind in _formats.kinds():
        if kind.gauge and kind.gauge not in compared:
            yield from _worst(kind.gauge, [c for c in outcome.checked if c.kind == kind.name])
    if of_goldens:
        yield from golden_lines(comparisons)
    yield from map(inert, outcome.notes)


def golden_lines(comparisons: Sequence[Comparison]) -> Iterator[str]:
    if statuses := Counter[str](comparison.status for comparison in comparisons):
        yield "goldens: " + ", ".join(
            f"{statuses[s]:,} {words}" for s, words in _STATUSES.items() if s in statuses
        )
    verbs = {"pruned": "deleted", "unused": "--snapshot-warn-unused lets pass"}
    yield from (inert(f"{verbs[c.status]} {c.golden}") for c in comparisons if c.status in verbs)


def _by_rule(results: Sequence[Checked], severity: str) -> Iterator[str]:
    per_file = [
        {f.rule for f in checked.findings if f.severity == severity and not f.is_excused}
        for checked in results
    ]
    if flagged := [rules for rules in per_file if rules]:
        ranked = most_first(Counter(rule for rules in flagged for rule in rules))
        which = listing([f"{rule} in {number:,}" for rule, number in ranked], 8)
        line = f"{severity}s in {count(len(flagged), 'file')}: {which}"
        yield tone.by_severity(line, severity)


def _warnings(results: Sequence[Checked], *, verbose: bool) -> Iterator[str]:
    """List the warnings. One that several files share, word for word, is given once."""
    found = [
        (checked.path, finding)
        for checked in results
        for finding in unwaived(checked.findings, verbose=verbose)
        if finding.severity == "warning"
    ]
    alike = group_by(found, lambda pair: headline(*pair) if verbose else pair[1].message)
    lines = [
        headline(*first) + (f" (and {len(others):,} more like it)" if others else "")
        for first, *others in alike.values()
    ]
    for line in cut(lines, 5, verbose=verbose, noun="more warning"):
        yield tone.doubtful(f"  {line}")


def _waived(results: Sequence[Checked], *, verbose: bool) -> Iterator[str]:
    found = [(c.path, f) for c in results for f in c.findings if f.waiver is not None]
    phrases = []
    for (rule, reason), alike in group_by(found, lambda p: (p[1].rule, p[1].waiver)).items():
        paths = list(dict.fromkeys(path for path, _ in alike))
        where = paths[0] if len(paths) == 1 else count(len(paths), "file")
        phrases.append(f"{rule} in {where} ({reason})")
    if found:
        which = listing(phrases, len(phrases) if verbose else 4)
        line = inert(f"{count(len(found), 'finding')} waived: {which}")
        yield tone.doubtful(line if verbose else f"{line}; {SEE_ALL}")


def _worst(gauge: Gauge, artifacts: Sequence[Checked]) -> Iterator[str]:
    """Name the few artifacts that are worst by their kind's gauge, if any has its fact."""
    fact, sign = gauge.fact.name, 1 if gauge.fact.worse == "lower" else -1
    measured = [each for each in artifacts if each.facts.get(fact) is not None]
    phrases = []
    for each in sorted(measured, key=lambda each: (sign * each.facts[fact], each.name))[:_WORST]:
        amount = count(each.facts[fact], gauge.fact.unit)
        if (cell := each.facts.get(gauge.cell.name)) is None:
            phrases.append(f"{each.name} ({amount})")
        else:
            phrases.append(f"{names.lasting(each.name)} ({gauge.cell.name} {cell}, {amount})")
    if phrases:
        yield inert(f"{gauge.extreme} {gauge.title}: {', '.join(phrases)}")

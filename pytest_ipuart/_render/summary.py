"""The few lines that sum up a whole run."""

from collections import Counter
from collections.abc import Iterator, Sequence

from .._core.groups import group_by, most_first
from .._core.wording import count, inert, listing
from .._engine import names
from .._engine.outcome import Checked, Comparison, Outcome
from . import tone
from .drift import gist, weight
from .findings import cut, headline
from .gauges import Ranking, rankings
from .tone import Toned

_WORST = 3
_STATUSES = {
    "same": "unchanged",
    "tolerated": "with tolerated drift",
    "drifted": "drifted",
    "missing": "missing",
    "orphan": "with no artifact",
    "refused": "not usable",
    "created": "written",
    "updated": "updated",
    "pruned": "deleted",
}
_DRIFT_TITLES = {
    "drifted": ("drift", tone.BAD),
    "refused": ("refused drift", tone.BAD),
    "tolerated": ("tolerated drift", tone.DOUBTFUL),
    "updated": ("accepted drift", tone.GOOD),
}


def totals(outcome: Outcome) -> str:
    kinds = Counter(checked.kind or "unreadable" for checked in outcome.checked)
    parts = []
    if kinds:
        by_kind = ", ".join(f"{number:,} {kind}" for kind, number in sorted(kinds.items()))
        parts.append(f"{count(kinds.total(), 'artifact')} checked ({by_kind})")
    elif not outcome.comparisons:
        parts.append("0 artifacts checked")
    if outcome.passed_over:
        parts.append(f"{count(outcome.passed_over, 'other file')} passed over")
    return "; ".join(parts)


def summary_lines(outcome: Outcome, *, with_warnings: bool, verbose: bool) -> Iterator[str]:
    if first := totals(outcome):
        yield first
    everything = sorted(outcome.judged, key=lambda checked: checked.name)
    yield from _by_rule(everything, "error")
    yield from _by_rule(everything, "warning")
    if with_warnings:
        lines = [
            headline(c.path, f) for c in everything for f in c.findings if f.severity == "warning"
        ]
        for line in cut(lines, 5, verbose=verbose, noun="more warning"):
            yield Toned(f"  {line}", tone.DOUBTFUL)
    yield from map(_extremes, rankings(outcome))
    comparisons = sorted(outcome.comparisons, key=lambda comparison: comparison.name)
    if statuses := Counter[str](comparison.status for comparison in comparisons):
        yield "goldens: " + ", ".join(
            f"{statuses[s]:,} {words}" for s, words in _STATUSES.items() if s in statuses
        )
    yield from drift_summary(comparisons)
    yield from (inert(f"deleted {each.golden}") for each in comparisons if each.status == "pruned")
    yield from map(inert, outcome.notes)


def drift_summary(comparisons: Sequence[Comparison]) -> Iterator[str]:
    changed = (comparison for comparison in comparisons if comparison.difference.changes)
    by_status = group_by(changed, lambda comparison: str(comparison.status))
    for status, (title, colour) in _DRIFT_TITLES.items():
        if not (group := by_status.get(status)):
            continue
        changes = Counter(
            name for each in group for name in {c.change for c in each.difference.changes}
        )
        ranked = ", ".join(f"{name} in {number:,}" for name, number in most_first(changes))
        yield Toned(f"{title} in {count(len(group), 'artifact')}: {ranked}", colour)
        prefix = "worst: " if len(group) > _WORST else ""
        for each in sorted(group, key=lambda each: weight(each.difference), reverse=True)[:_WORST]:
            yield inert(f"  {prefix}{each.name}: {gist(each)}")


def _by_rule(results: Sequence[Checked], severity: str) -> Iterator[str]:
    per_file = [{f.rule for f in checked.findings if f.severity == severity} for checked in results]
    if flagged := [rules for rules in per_file if rules]:
        ranked = most_first(Counter(rule for rules in flagged for rule in rules))
        which = listing([f"{rule} in {number:,}" for rule, number in ranked], 8)
        line = f"{severity}s in {count(len(flagged), 'file')}: {which}"
        yield Toned(line, tone.OF_SEVERITY[severity])


def _extremes(ranking: Ranking) -> str:
    gauge, phrases = ranking.gauge, []
    for reading in ranking.readings[:_WORST]:
        name, amount = reading.checked.name, count(reading.value, gauge.fact.unit)
        if reading.cell is None:
            phrases.append(f"{name} ({amount})")
        else:
            phrases.append(f"{names.lasting(name)} ({gauge.cell.name} {reading.cell}, {amount})")
    return inert(f"{gauge.extreme} {gauge.title}: {', '.join(phrases)}")

"""The few lines that sum up a whole run."""

from collections import Counter
from collections.abc import Iterator, Sequence

from .._core.groups import group_by, most_first
from .._core.wording import count, inert, listing
from .._pipeline.judging import Checked
from .._pipeline.patterns import identity
from .._pipeline.results import Results
from .._pipeline.review import Review
from .drift import gist, weight
from .findings import cut, headline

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
_DRIFT_TITLES = {"drifted": "drift", "tolerated": "tolerated drift", "updated": "accepted drift"}


def summary_lines(results: Results, *, with_warnings: bool, verbose: bool) -> Iterator[str]:
    kinds = Counter(checked.kind or "unreadable" for checked in results.checked)
    parts = []
    if kinds or not results.reviews:
        by_kind = ", ".join(f"{number:,} {kind}" for kind, number in sorted(kinds.items()))
        parts.append(
            f"{count(kinds.total(), 'artifact')} checked" + (f" ({by_kind})" if kinds else "")
        )
    if results.passed_over:
        parts.append(f"{count(results.passed_over, 'other file')} passed over")
    if parts:
        yield "; ".join(parts)
    everything = sorted([*results.checked, *results.unattached], key=lambda checked: checked.name)
    yield from _by_rule(everything, "error")
    yield from _by_rule(everything, "warning")
    if with_warnings:
        lines = [
            headline(c.path, f) for c in everything for f in c.findings if f.severity == "warning"
        ]
        yield from (f"  {line}" for line in cut(lines, 5, verbose=verbose, noun="more warning"))
    if tightest := results.tightest()[:_WORST]:
        yield inert(f"least headroom: {', '.join(map(_headroom, tightest))}")
    reviews = sorted(results.reviews, key=lambda review: review.name)
    if statuses := Counter[str](review.status for review in reviews):
        yield "goldens: " + ", ".join(
            f"{statuses[s]:,} {words}" for s, words in _STATUSES.items() if s in statuses
        )
    yield from drift_summary(reviews)
    yield from map(inert, results.notes)


def drift_summary(reviews: Sequence[Review]) -> Iterator[str]:
    by_status = group_by(
        (r for r in reviews if r.difference.changes), lambda review: str(review.status)
    )
    for status, title in _DRIFT_TITLES.items():
        if group := by_status.get(status):
            names = Counter(
                name for r in group for name in {c.change for c in r.difference.changes}
            )
            ranked = most_first(names)
            yield f"{title} in {count(len(group), 'artifact')}: " + ", ".join(
                f"{name} in {n:,}" for name, n in ranked
            )
            for review in sorted(group, key=lambda r: weight(r.difference), reverse=True)[:_WORST]:
                yield inert(
                    f"  {'worst: ' * (len(group) > _WORST)}{review.name}: {gist(review.difference)}"
                )


def _by_rule(results: Sequence[Checked], severity: str) -> Iterator[str]:
    per_file = [{f.rule for f in checked.findings if f.severity == severity} for checked in results]
    rules = Counter(rule for names in per_file for rule in names)
    if rules:
        ranked = most_first(rules)
        files = count(sum(map(bool, per_file)), "file")
        yield f"{severity}s in {files}: {listing([f'{rule} in {n:,}' for rule, n in ranked], 8)}"


def _headroom(checked: Checked) -> str:
    tile = checked.facts.get("tile")
    amount = count(checked.facts["headroom_bytes"], "byte")
    return (
        f"{checked.name} ({amount})"
        if tile is None
        else f"{identity(checked.name)} (tile {tile}, {amount})"
    )

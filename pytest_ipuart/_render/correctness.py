"""What every comparison opens with: errors that came and went, and what is still proved."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence

from .._core.groups import group_by, most_first
from .._core.wording import count, inert, listing
from .._drift.comparison import Comparison, Error, by_name
from . import tone
from .findings import SEE_ALL, opening, place

_FILES_PER_RULE = 3


def correctness_lines(
    comparisons: Iterable[Comparison], *, verbose: bool, with_new_errors: bool = True
) -> Iterator[str]:
    ordered = by_name(comparisons)
    came = [error for each in ordered for error in each.correctness.new_errors]
    went = [error for each in ordered for error in each.correctness.fixed_errors]
    if with_new_errors:
        yield from _error_lines("new error", came, tone.bad, verbose=verbose)
    yield from _error_lines("fixed error", went, tone.good, verbose=verbose)
    yield from _old_errors([each for each in ordered if each.correctness.old_errors])
    for words, alike in group_by(ordered, _proof).items():
        if words:
            names = listing([each.name for each in alike], len(alike) if verbose else 5)
            toned = tone.good if alike[0].correctness.is_proved else tone.doubtful
            yield toned(inert(f"{words}: {names}"))


def _proof(comparison: Comparison) -> str:
    """Say whether a changed artifact is proved. Empty if it has no proof, or has errors."""
    found = comparison.correctness
    if found.is_proved is None or not comparison.changes or found.new_errors or found.old_errors:
        return ""
    if not found.is_proved:
        return "not proved (`ipuart check -v` says why)"
    if found.fixed_errors:
        return "now proved"
    was_of_its_kind = {m.kind for m in comparison.before} == {m.kind for m in comparison.after}
    return "still proved" if was_of_its_kind else "proved"


def _error_lines(
    title: str, errors: Sequence[Error], toned: Callable[[str], str], *, verbose: bool
) -> Iterator[str]:
    """Yield a line for each file's first error of each rule, with the rare rules first."""
    by_rule = group_by(errors, lambda error: error.finding.rule)
    for rule, of_rule in sorted(by_rule.items(), key=lambda item: len(item[1])):
        files = list(group_by(of_rule, lambda error: error if verbose else error.path).values())
        shown = files if verbose else files[:_FILES_PER_RULE]
        for (path, finding), *others in shown:
            more = f" (and {len(others):,} more)" if others else ""
            line = f"{title} {rule}: {place(path, finding)}: {opening(finding)}{more}"
            yield toned(inert(line))
        if rest := len(files) - len(shown):
            yield f"    ... and in {count(rest, 'more file')} ({SEE_ALL})"


def _old_errors(comparisons: Sequence[Comparison]) -> Iterator[str]:
    if comparisons:
        rules = Counter(
            rule
            for each in comparisons
            for rule in {error.finding.rule for error in each.correctness.old_errors}
        )
        names = listing([each.name for each in comparisons], 3)
        which = listing([rule for rule, _ in most_first(rules)])
        errors = (error for each in comparisons for error in each.correctness.old_errors)
        check = "ipuart check -v" if any(e.finding.is_known for e in errors) else "ipuart check"
        line = f"errors as before in {names}: {which}; `{check}` shows them"
        yield tone.doubtful(inert(line))

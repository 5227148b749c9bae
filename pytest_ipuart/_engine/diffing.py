"""Comparing two builds, or goldens and a build, and judging both sides."""

from collections.abc import Sequence
from typing import NamedTuple

from . import compare, correctness, policy
from .compare import Evaluations
from .evaluate import Evaluation, Wanted, evaluate_committed
from .golden_format import SUFFIX
from .loading import File, PassedOver
from .outcome import Comparison, Correctness
from .pairs import Pair, PastGolden
from .project import Project
from .run import Progress, Run, is_held, required


class _Compared(NamedTuple):
    comparison: Comparison
    old: Evaluations
    new: Evaluations
    is_from_golden: bool


def compare_pairs(project: Project, pairs: Sequence[Pair], progress: Progress) -> list[Comparison]:
    """Each in which a side holds an artifact or a golden."""
    run = Run(project, Wanted.CHECK | Wanted.CANONICAL | Wanted.OWN_FILES)
    compared = [_compare(run, pair) for pair in progress(pairs, len(pairs))]
    # Judged last, as by now rules across artifacts need to read no file again.
    return [each.comparison._replace(correctness=_judge(run, each)) for each in compared if each]


def _compare(run: Run, pair: Pair) -> _Compared | None:
    evaluated = {file: _evaluate(run, file) for file in (*pair.old, *pair.new)}
    if not any(map(is_held, evaluated.values())):
        return None
    old: Evaluations = {file: required(evaluated[file]) for file in pair.old}
    new: Evaluations = {file: required(evaluated[file]) for file in pair.new}
    comparison = _with_conflicted(run, pair, old, new)
    comparison = comparison or compare.with_other(pair.name, old, new, run.project)
    before, after = _artifacts(old), _artifacts(new)
    return _Compared(comparison, before, after, is_from_golden=bool(old) and not before)


def _evaluate(run: Run, file: File) -> Evaluation | PassedOver:
    if not isinstance(file, PastGolden):
        return run.evaluate(file)
    return evaluate_committed(file.content, file.name) or PassedOver("it is no golden")


def _with_conflicted(run: Run, pair: Pair, old: Evaluations, new: Evaluations) -> Comparison | None:
    """None unless the old side is a golden in the middle of a merge, and the new a build."""
    for file in pair.old:
        if old[file].role == "golden" and not old[file].is_readable and _artifacts(new):
            comparison = run.propose(pair.name, new, file.path).comparison
            if comparison.difference.changes:
                return comparison
    return None


def _artifacts(side: Evaluations) -> Evaluations:
    """Those that are no goldens, with only what judging them needs."""
    return {
        origin: evaluation._replace(canonical=b"", labels={})
        for origin, evaluation in side.items()
        if evaluation.role == "artifact" and not origin.name.endswith(SUFFIX)
    }


def _judge(run: Run, compared: _Compared) -> Correctness:
    old, new, means_the_same = compared.old, compared.new, not compared.comparison.changes
    if compared.is_from_golden and means_the_same:
        # What was recorded had the errors that this has on its own.
        before = [policy.judge(origin, each, (), run.project) for origin, each in new.items()]
    else:
        before = [run.check(origin, each) for origin, each in old.items()]
    after = [run.check(origin, each) for origin, each in new.items()]
    return correctness.between(before, after, list(new.values()), means_the_same=means_the_same)

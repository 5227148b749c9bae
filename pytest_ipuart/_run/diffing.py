"""Comparing two builds, or goldens and a build, and judging both sides."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from .._drift import compare, new_errors
from .._drift.compare import Evaluations
from .._drift.comparison import Comparison, Correctness
from .._policy import verdict
from .._project.project import Project
from .._reading.evaluation import Evaluation, Wanted
from .._reading.own_files import evaluate_committed
from .._reading.recognise import File, PassedOver
from .._store import golden_folder
from .._store.golden_format import SUFFIX
from .examiner import Examiner, is_held, required, size_of, unfinished, without_form
from .neighbours import needs_neighbours
from .pairs import Pair, PastGolden
from .pool import Death, Pool
from .run import Progress, Results, Run


class _Compared(NamedTuple):
    comparison: Comparison
    old: Mapping[int, Evaluation]
    new: Mapping[int, Evaluation]
    """Each side's artifacts, by their positions in it, with only what judging them needs."""


def compare_pairs(project: Project, pairs: Sequence[Pair], progress: Progress) -> list[Comparison]:
    """Each in which a side holds an artifact or a golden."""
    examiner = Examiner(project, Wanted.CHECK | Wanted.CANONICAL | Wanted.OWN_FILES)
    sizes = [size_of([*pair.old, *pair.new]) for pair in pairs]
    work, instead = partial(_compare, examiner), partial(_after, examiner)
    with Pool(work, instead, pairs, sizes, project.jobs) as pool:
        compared = list(zip(pairs, progress(pool, len(pairs)), strict=True))
    # Judged last, as by then rules across artifacts need to read no file again.
    run = Run(examiner)
    for pair, each in compared:
        for files, artifacts in ((pair.old, each and each.old), (pair.new, each and each.new)):
            for position, file in enumerate(files):
                run.note(file, run.memo_of(file, (artifacts or {}).get(position, PassedOver())))
    return [
        each.comparison._replace(correctness=_judge(run, pair, each))
        for pair, each in compared
        if each
    ]


def _compare(examiner: Examiner, pair: Pair) -> _Compared | None:
    found: Results = {file: examiner.evaluate(file) for file in pair.new}
    forms = [each.canonical for each in found.values() if isinstance(each, Evaluation)]
    found |= {file: _evaluate_old(examiner, file, forms) for file in pair.old}
    if not any(map(is_held, found.values())):
        return None
    old: Evaluations = {file: required(found[file]) for file in pair.old}
    new: Evaluations = {file: required(found[file]) for file in pair.new}
    comparison = _with_conflicted(examiner, pair, old, new)
    comparison = comparison or compare.with_other(pair.name, old, new, examiner.project)
    return _Compared(comparison, _artifacts(old), _artifacts(new))


def _after(examiner: Examiner, death: Death, pair: Pair) -> _Compared:
    """It counts against the new side, so that it is never an error that was there all along."""
    side: Evaluations = dict.fromkeys(pair.new or pair.old, unfinished(death))
    comparison = compare.with_other(pair.name, {}, side, examiner.project)
    return _Compared(comparison, {}, _artifacts(side) if pair.new else {})


def _evaluate_old(
    examiner: Examiner, file: File, forms: Sequence[bytes]
) -> Evaluation | PassedOver:
    """A golden that is, to the byte, one of the new side's ``forms`` needs no validating."""
    content = file.content if isinstance(file, PastGolden) else None
    if content is None and file.name.endswith(SUFFIX) and forms:
        with suppress(OSError):  # the evaluation reports it
            content = golden_folder.read(file.path)
    if content and content in forms:
        return Evaluation(None, "golden", canonical=content)
    if isinstance(file, PastGolden):
        return evaluate_committed(file.content, file.name) or PassedOver("it is no golden")
    return examiner.evaluate(file)


def _with_conflicted(
    examiner: Examiner, pair: Pair, old: Evaluations, new: Evaluations
) -> Comparison | None:
    """None unless the old side is a golden in the middle of a merge, and the new a build."""
    for file in pair.old:
        if old[file].role == "golden" and not old[file].is_readable and _artifacts(new):
            comparison = examiner.propose(pair.name, new, file.path).comparison
            if comparison.difference.changes:
                return comparison
    return None


def _artifacts(side: Evaluations) -> dict[int, Evaluation]:
    return {
        position: without_form(evaluation)
        for position, (origin, evaluation) in enumerate(side.items())
        if evaluation.role == "artifact" and not origin.name.endswith(SUFFIX)
    }


def _judge(run: Run, pair: Pair, compared: _Compared) -> Correctness:
    old = {pair.old[position]: each for position, each in compared.old.items()}
    new = {pair.new[position]: each for position, each in compared.new.items()}
    means_the_same = not compared.comparison.changes
    after = [run.check(origin, each) for origin, each in new.items()]
    is_as_recorded = pair.old and not old and means_the_same
    if not is_as_recorded:
        before = [run.check(origin, each) for origin, each in old.items()]
    elif any(map(needs_neighbours, new.values())):
        # What was recorded had the errors that this has on its own.
        before = [verdict.judge(origin, each, (), run.project) for origin, each in new.items()]
    else:
        before = after
    return new_errors.between(before, after, list(new.values()), means_the_same=means_the_same)

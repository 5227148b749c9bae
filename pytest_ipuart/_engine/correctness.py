"""Which errors came with a difference, which went, and which were there all along."""

import re
from collections.abc import Iterable, Sequence
from functools import partial

from .. import _kinds
from .._core.groups import group_by, match
from .evaluate import Evaluation
from .outcome import Checked, Correctness, Error

_NUMBER = re.compile(r"0x[0-9a-f]+|\d[\d,.]*")
_MOST_COMPARISONS = 40_000


def between(
    old: Iterable[Checked],
    new: Iterable[Checked],
    evaluations: Sequence[Evaluation],
    *,
    means_the_same: bool,
) -> Correctness:
    """``evaluations`` are the new side's."""
    now = _errors(new)
    _, fixed, came = match(_errors(old), now, [lambda e: (e.finding.rule, e.finding.message)])
    if means_the_same:  # then other words come from names alone
        _, fixed, came = match(fixed, came, [lambda error: error.finding.rule])
    else:
        fixed, came = _without_alike(fixed, came)
    new_ids = set(map(id, came))
    # An error is not mended if the check merely stops before it.
    is_checked_to_the_end = bool(evaluations) and not any(map(_stops_early, evaluations))
    proofs = [each.is_proved for each in evaluations if each.is_proved is not None]
    return Correctness(
        new_errors=[error for error in now if id(error) in new_ids],
        fixed_errors=fixed if is_checked_to_the_end else (),
        old_errors=[error for error in now if id(error) not in new_ids],
        is_proved=all(proofs) if proofs else None,
    )


def _stops_early(evaluation: Evaluation) -> bool:
    if not evaluation.is_readable or _kinds.is_cut_short(evaluation.facts):
        return True
    return any(finding.behind for finding in evaluation.findings)


def _without_alike(old: list[Error], new: list[Error]) -> tuple[list[Error], list[Error]]:
    """Ids, lines and steps shift from build to build, but not all of an error's numbers do.

    So two errors are one if they have the same words and a third of their numbers in common.
    """
    waiting, gone = group_by(new, _wording), []
    for wording, errors in group_by(old, _wording).items():
        candidates = waiting.get(wording, [])
        if len(errors) * len(candidates) > _MOST_COMPARISONS:
            gone += errors[len(candidates) :]
            del candidates[: len(errors)]
            continue
        for error in errors:
            nearest = max(candidates, key=partial(_likeness, error), default=None)
            if nearest and _likeness(error, nearest) >= 1 / 3:
                candidates.remove(nearest)
            else:
                gone.append(error)
    return gone, [error for candidates in waiting.values() for error in candidates]


def _headline(error: Error) -> str:
    return error.finding.message.partition("\n")[0]


def _wording(error: Error) -> tuple[str, ...]:
    return (error.finding.rule, *_NUMBER.split(_headline(error)))


def _likeness(one: Error, other: Error) -> float:
    """For two of one wording. A number or two are too few to tell anything."""
    both = list(zip(*(_NUMBER.findall(_headline(each)) for each in (one, other)), strict=True))
    return sum(a == b for a, b in both) / len(both) if len(both) > 2 else 1


def _errors(files: Iterable[Checked]) -> list[Error]:
    """Without marks, which may be any object that a kind likes."""
    return [Error(file.path, error._replace(marks=())) for file in files for error in file.errors]

"""Which errors came with a difference, which went, and which were there all along."""

import re
from collections.abc import Callable, Hashable, Iterable, Sequence

from .._core.groups import match
from .evaluate import Evaluation
from .outcome import Checked, Correctness, Error

# Ids, lines, steps and addresses shift with every build, so the second key does without them.
_NUMBER = re.compile(r"0x[0-9a-f]+|\d[\d,.]*")
_KEYS: tuple[Callable[[Error], Hashable], ...] = (
    lambda error: (error.finding.rule, error.finding.message),
    lambda error: (error.finding.rule, _NUMBER.sub("", error.finding.message.partition("\n")[0])),
)


def between(
    old: Iterable[Checked],
    new: Iterable[Checked],
    evaluations: Sequence[Evaluation],
    *,
    means_the_same: bool,
) -> Correctness:
    """``evaluations`` are the new side's."""
    # With the same meaning, other words in a message come from names alone.
    keys = [*_KEYS, lambda error: error.finding.rule] if means_the_same else _KEYS
    pairs, fixed, came = match(_errors(old), _errors(new), keys)
    # An error is not mended if the check merely stops before it.
    is_checked_to_the_end = bool(evaluations) and all(
        each.is_readable and not any(finding.behind for finding in each.findings)
        for each in evaluations
    )
    proofs = [each.is_proved for each in evaluations if each.is_proved is not None]
    return Correctness(
        new_errors=came,
        fixed_errors=fixed if is_checked_to_the_end else (),
        old_errors=[error for _, error in pairs],
        is_proved=all(proofs) if proofs else None,
    )


def _errors(files: Iterable[Checked]) -> list[Error]:
    """Without marks, which may be any object that a kind likes."""
    return [Error(file.path, error._replace(marks=())) for file in files for error in file.errors]

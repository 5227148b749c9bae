"""Which errors came with a difference, which went, and which were there all along."""

from collections.abc import Iterable, Sequence

from .._core.findings import identities_of, without_marks
from .._core.groups import match
from .._core.identity import Identity, pair_up
from .._policy.verdict import Checked
from .._reading.evaluation import Evaluation
from .comparison import Comparison, Correctness, Error


def with_new_errors(
    comparison: Comparison,
    old: Iterable[Checked],
    new: Iterable[Checked],
    evaluations: Sequence[Evaluation],
) -> Comparison:
    """Add the errors that came, went and stayed. One that the baseline knows is never new.

    ``evaluations`` are those of the new side's artifacts.
    """
    then, now = _errors(old), _errors(new)
    fixed, came = _unshared(then, now) if then or now else ([], [])
    if not comparison.changes:  # then an error's words can differ only in names
        _, fixed, came = match(fixed, came, [lambda error: error.finding.rule])
    new_ids = {id(error) for error in came if not error.finding.is_known}
    # An error is not fixed if the check merely stops before it.
    is_checked_to_the_end = bool(evaluations) and not any(each.stops_early for each in evaluations)
    proofs = [each.is_proved for each in evaluations if each.is_proved is not None]
    correctness = Correctness(
        new_errors=[error for error in now if id(error) in new_ids],
        fixed_errors=fixed if is_checked_to_the_end else (),
        old_errors=[error for error in now if id(error) not in new_ids],
        is_proved=all(proofs) if proofs else None,
    )
    return comparison._replace(correctness=correctness)


def _unshared(old: Sequence[Error], new: Sequence[Error]) -> tuple[list[Error], list[Error]]:
    """Return the old errors that have no fault left, and the new with a new or worse fault."""
    (old_owners, before), (new_owners, after) = _faults(old), _faults(new)
    paired = pair_up(before, after)
    left = {old_owners[position] for position in paired.values()}
    came = {
        new_owners[position]
        for position, fault in enumerate(after)
        if position not in paired or fault.growth(before[paired[position]])
    }
    return [each for at, each in enumerate(old) if at not in left], [new[at] for at in sorted(came)]


def _faults(errors: Sequence[Error]) -> tuple[list[int], list[Identity]]:
    """List the faults that these errors report, and for each the position of its error."""
    found = [(at, f) for at, error in enumerate(errors) for f in identities_of(error.finding)]
    return [at for at, _ in found], [fault for _, fault in found]


def _errors(files: Iterable[Checked]) -> list[Error]:
    return [
        Error(file.path, finding)
        for file in files
        for finding in without_marks(file.findings)
        if finding.severity == "error" or finding.is_known
    ]

"""Why two artifacts are not equal, for a failed ``assert a == b``."""

from .._core.artifact import Artifact
from .._core.findings import cause_of
from .._core.wording import inert
from .._drift import changes, new_errors
from .._reading.evaluation import Wanted
from .._render.correctness import correctness_lines
from .._render.drift import change_lines
from .._render.moves import move_lines
from .artifacts import evaluated


def explanation(left: Artifact, right: Artifact, *, verbose: bool) -> list[str]:
    """Changes come before facts here, as pytest shows only the first few lines."""
    title = inert(f"{left!r} == {right!r}")
    checked, evaluations = [], []
    for artifact in (left, right):
        run, evaluation = evaluated(artifact, Wanted.CHECK | Wanted.CANONICAL)
        if why := evaluation.why_no_canonical:
            return [title, inert(f"{artifact.name} has no canonical form: {cause_of(why)}")]
        checked.append(run.check(artifact._origin, evaluation))
        evaluations.append(evaluation)
    old, new = evaluations
    comparison = changes.between(right.name, old.members, new.members, tolerances=())
    errors = new_errors.between(checked[:1], checked[1:], [new], means_the_same=False)
    return [
        title,
        "drift from left to right:",
        *correctness_lines([comparison._replace(correctness=errors)], verbose=verbose),
        *change_lines(comparison.difference, verbose=verbose),
        *move_lines(comparison.difference.moves),
    ]

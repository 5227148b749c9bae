"""Why two artifacts are not equal, for a failed ``assert a == b``."""

from .._core.artifact import Artifact
from .._core.findings import cause_of
from .._core.wording import inert
from .._drift.changes import between
from .._drift.new_errors import with_new_errors
from .._reading.evaluate import members_of
from .._reading.evaluation import Depth
from .._render.correctness import correctness_lines
from .._render.drift import change_lines
from .._render.moves import move_lines
from .artifacts import evaluated


def explanation(left: Artifact, right: Artifact, *, verbose: bool) -> list[str]:
    """Explain a failed ``==``. Changes come before facts, as pytest shows only a few lines."""
    title = inert(f"{left!r} == {right!r}")
    checked, evaluations = [], []
    for artifact in (left, right):
        run, evaluation = evaluated(artifact, Depth.COMPARE)
        if why := evaluation.why_no_form:
            return [title, inert(f"{artifact.name} has no canonical form: {cause_of(why)}")]
        checked.append(run.check(artifact._origin, evaluation))
        evaluations.append(evaluation)
    old, new = evaluations
    comparison = between(right.name, members_of(old), members_of(new), tolerances=())
    comparison = with_new_errors(comparison, checked[:1], checked[1:], [new])
    return [
        title,
        "drift from left to right:",
        *correctness_lines([comparison], verbose=verbose),
        *change_lines(comparison.difference, verbose=verbose),
        *move_lines(comparison.difference.moves),
    ]

"""The canonical form of a schedule or of a plan."""

from ..._core.form import Form
from .model import Collective
from .plans import canonical as of_plans
from .plans.model import Plan
from .schedules import canonical as of_schedules
from .schedules.model import Schedule


def canonical(artifact: Collective) -> Form:
    if isinstance(artifact, Plan):
        return of_plans.canonical(artifact)
    assert isinstance(artifact, Schedule)
    return of_schedules.canonical(artifact)

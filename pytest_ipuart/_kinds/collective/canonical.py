"""The canonical form of a schedule, of a plan, of rounds or of a module."""

from ..._core.form import Form
from .model import Collective
from .modules import canonical as of_modules
from .modules.model import Module
from .plans import canonical as of_plans
from .plans.model import Plan
from .rounds import canonical as of_rounds
from .rounds.model import Rounds
from .schedules import canonical as of_schedules
from .schedules.model import Schedule


def canonical(artifact: Collective) -> Form:
    if isinstance(artifact, Module):
        return of_modules.canonical(artifact)
    if isinstance(artifact, Plan):
        return of_plans.canonical(artifact)
    if isinstance(artifact, Rounds):
        return of_rounds.canonical(artifact)
    assert isinstance(artifact, Schedule)
    return of_schedules.canonical(artifact)

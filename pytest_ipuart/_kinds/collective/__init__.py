"""Collectives: MSCCL schedules, MSCCL++ plans, documents of rounds, and XLA's modules."""

from ..._core.kind import Kind
from .. import deferred
from . import change_names, check, model, rules
from .modules import model as of_modules

KIND = Kind[model.Collective](
    name="collective",
    fixture="ipu_collective",
    facts=model.FACTS + of_modules.FACTS,
    rules=rules.RULES,
    check=check.check,
    is_proved=check.is_proved,
    canonical=deferred(__name__, "canonical"),
    changes=deferred(__name__, "changes"),
    change_names=(*change_names.OF_STEPS, *change_names.OF_MODULES),
    figures=deferred(__name__, "figures"),
    expectations=("collective", "root"),
    cut_short_fact="unknown_loops",
)

"""Collectives: MSCCL schedules, MSCCL++ plans, documents of rounds, and XLA's modules."""

from ..._core.kind import Kind
from .. import figures_of
from . import canonical, changes, check, model, rules
from .modules import model as of_modules

KIND = Kind[model.Collective](
    name="collective",
    fixture="ipu_collective",
    facts=model.FACTS + of_modules.FACTS,
    rules=rules.RULES,
    check=check.check,
    is_proved=check.is_proved,
    canonical=canonical.canonical,
    changes=changes.changes,
    change_names=changes.NAMES,
    figures=figures_of(__name__),
    expectations=("collective", "root"),
    cut_short_fact="unknown_loops",
)

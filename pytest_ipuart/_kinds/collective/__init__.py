"""Collectives: MSCCL schedules, MSCCL++ plans, and documents of rounds."""

from ..._core.kind import Kind
from . import canonical, changes, check, figures, model, rules

KIND = Kind[model.Collective](
    name="collective",
    fixture="ipu_collective",
    facts=model.FACTS,
    rules=rules.RULES,
    check=check.check,
    is_proved=check.is_proved,
    canonical=canonical.canonical,
    changes=changes.changes,
    change_names=changes.NAMES,
    figures=figures.figures,
    expectations=("collective", "root"),
)

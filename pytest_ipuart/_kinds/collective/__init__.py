"""MSCCL collective schedules."""

from ..._core.kind import Kind
from . import canonical, changes, check, figures, model, read, rules

KIND = Kind(
    name="collective",
    fixture="ipu_collective",
    facts=model.FACTS,
    rules=rules.RULES,
    recognise=read.recognise,
    read=read.read,
    check=check.check,
    canonical=canonical.canonical,
    changes=changes.changes,
    change_names=changes.NAMES,
    figures=figures.figures,
    expectations=("collective", "root"),
)

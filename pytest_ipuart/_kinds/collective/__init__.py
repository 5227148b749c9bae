"""MSCCL collective schedules."""

from ..._core.kind import Kind
from . import canonical, changes, check, figures, model, rules
from .formats import msccl_xml

KIND = Kind(
    name="collective",
    fixture="ipu_collective",
    formats=(msccl_xml.FORMAT,),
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

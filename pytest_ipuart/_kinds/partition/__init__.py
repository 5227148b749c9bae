"""Vitis AI partition logs and reports: which operators stayed on the CPU."""

from ..._core.kind import Kind
from . import canonical, changes, check, expectations, figures, model, rules
from .formats import vitis_log, vitis_report

KIND = Kind(
    name="partition",
    fixture="ipu_partition",
    formats=(vitis_report.FORMAT, vitis_log.FORMAT),
    facts=model.FACTS,
    rules=rules.RULES,
    check=check.check,
    canonical=canonical.canonical,
    parts=canonical.figures_of,
    changes=changes.changes,
    change_names=changes.NAMES,
    figures=figures.figures,
    expectations=expectations.KEYS,
    unfit_to_replace=changes.unfit_to_replace,
)

"""Partitions, by ONNX Runtime or any other compiler: which operators stayed on the CPU."""

from ..._core.kind import Kind
from .. import deferred
from . import canonical, changes, check, expectations, model, replacing, rules

KIND = Kind(
    name="partition",
    fixture="ipu_partition",
    facts=model.FACTS,
    rules=rules.RULES,
    check=check.check,
    canonical=canonical.canonical,
    quotes_text=True,
    cut_short_fact="truncated",
    parts=canonical.facts_of_each,
    changes=changes.changes,
    change_names=changes.NAMES,
    figures=deferred(__name__, "figures"),
    expectations=expectations.KEYS,
    unfit_to_replace=replacing.unfit_to_replace,
)

"""Memory allocations: documents, IPU tile dumps, tables, and the plans of XLA and TFLite Micro."""

from ..._core.facts import Gauge
from ..._core.kind import Kind
from .. import deferred
from . import canonical, changes, check, model, rules
from .npu import rules as npu_rules

KIND = Kind(
    name="alloc",
    fixture="ipu_alloc",
    facts=model.FACTS,
    gauge=Gauge(model.HEADROOM, "headroom", cell=model.TILE, grid_title="The chip"),
    limits=("capacity",),
    rules=(*rules.RULES, *npu_rules.RULES),
    check=check.check,
    is_proved=check.is_proved,
    footprint=check.usable_ranges,
    canonical=canonical.canonical,
    changes=changes.changes,
    change_names=changes.NAMES,
    figures=deferred(__name__, "figures"),
)

"""Patches: where an IPU program rewrites its own exchange code, or a loader any program's bytes."""

from ..._core.kind import Across, Kind
from .. import deferred
from . import canonical, changes, check, geometry, model, rules

KIND = Kind(
    name="patch",
    fixture="ipu_patches",
    settings_faults=geometry.faults,
    facts=model.FACTS,
    rules=rules.RULES,
    check=check.check,
    footprint=check.located_calls,
    across=Across("alloc", gather=check.data_by_tile, check=check.calls_in_data),
    canonical=canonical.canonical,
    changes=changes.changes,
    change_names=changes.NAMES,
    figures=deferred(__name__, "figures"),
)

"""Why a file may count or name fewer operators on the CPU than there are."""

from ..._core.wording import count, excerpt
from . import explain
from .providers import VITIS_PROVIDER
from .records import (
    Compilation,
    cpu_providers,
    is_filtered,
    lacks_cpu_list,
    named_of_counted,
    on_unknown_devices,
    why_nothing_is_offloaded,
)

UNTAKEN_BRANCHES = f"a profile lacks the branches that were not taken; {explain.LIST_ALL_NODES}"


def why_more_than_counted(run: Compilation) -> str | None:
    """Why `cpu_ops` is only a lower bound, and `offload` only an upper one."""
    if run.session and run.session.has_branches:
        return UNTAKEN_BRANCHES
    if why_nothing_is_offloaded(run):
        return None
    if run.session and run.session.mixed_devices:
        devices = excerpt(run.session.mixed_devices, 40)
        return f"with {devices}, OpenVINO may choose the CPU itself; leave it out of device_type"
    if run.may_omit_cpu:
        return "VAIML's console summary can leave out the CPU; check final-vaiml-pass-summary.txt"
    if run.devices is not None:
        return None
    if VITIS_PROVIDER in (run.providers or ()):
        return f"{explain.HIDES_CPU_NODES}; {explain.REPORT}"
    if run.listing == "compiler":
        return f"the compiler does not announce every fallback; {explain.SUMMARY}"
    return None


def why_more_than_named(run: Compilation) -> str | None:
    """Why operators could be on the CPU that the file does not name."""
    if run.is_document:
        return None
    counted = run.facts["cpu_ops"]
    if run.devices is not None:
        counted += on_unknown_devices(run)
    if counted == 0 and (run.devices is not None or run.session):
        return why_more_than_counted(run)
    if run.fatals and run.devices is None:
        return f"the compiler failed on line {run.fatals[0].line}"
    if run.unrecognized:
        return f"this was not understood: '{excerpt(run.unrecognized[0].text)}'"
    placed = sum((run.providers or {})[name] for name in cpu_providers(run))
    if run.listing == "placements" and counted is not None and len(run.fallbacks) < placed:
        return f"only {len(run.fallbacks):,} of {placed:,} CPU nodes are listed; keep the whole log"
    is_partial = run.ending == "truncated" or is_filtered(run) or lacks_cpu_list(run)
    if is_partial or counted is None or run.listing in (None, "refusals"):
        return explain.why_unknown(run)
    named = named_of_counted(run)
    if run.devices is not None and named < counted:
        remedy = explain.see_report(run)
        place = explain.CPU_OR_UNKNOWN if on_unknown_devices(run) else "the CPU"
        return f"the file counts {count(counted, 'node')} on {place}, and names {named:,}{remedy}"
    return why_more_than_counted(run)

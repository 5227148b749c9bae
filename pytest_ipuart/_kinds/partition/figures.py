"""A log in the report: the share on each device, and fallbacks by reason and type."""

from collections.abc import Iterator, Sequence

from ..._core.figures import Figure, bars, table
from ..._core.findings import Finding
from ..._core.form import Form
from ..._core.groups import group_by
from . import explain
from .model import Partition
from .operators import is_follower
from .providers import short_name
from .records import Compilation, why_nothing_is_offloaded

_MOST_COMPILATIONS = 20


def figures(
    partition: Partition, findings: Sequence[Finding], golden: Form | None
) -> Iterator[Figure]:
    several = len(partition.compilations) > 1
    for number, run in list(enumerate(partition.compilations, 1))[-_MOST_COMPILATIONS:]:
        suffix = f", compilation {number}" if several else ""
        if shares := _shares(run):
            total = sum(shares.values()) or 1
            rows = [(f"{device}: {n / total:.1%}", n, None) for device, n in shares.items()]
            yield bars(
                f"Share on each device{suffix}",
                "ONNX nodes" if run.facts["unit"] == "onnx" else "XIR operators",
                rows,
            )
        if (share := run.facts["cpu_time_share"]) is not None:
            times = {"CPU nodes": share, "all else": max(1 - share, 0)}
            rows = [(name, round(100 * part), None) for name, part in times.items()]
            yield bars("Time of a run, after the first", "percent", rows)
        for title, follows in (
            (f"Operators {explain.place(run.listing)}", False),
            ("Constants and conversions that follow them", True),
        ):
            cells = [
                (len(group), kind, reason or "no reason is given", group[0].name, group[0].line)
                for reason, same in explain.by_reason(
                    f for f in run.fallbacks or run.also_named if is_follower(f.type) == follows
                )
                for kind, group in sorted(
                    group_by(same, lambda f: f.type).items(), key=lambda item: -len(item[1])
                )
            ]
            if cells:
                yield table(title + suffix, ("Count", "Type", "Reason", "Example", "Line"), cells)


def _shares(run: Compilation) -> dict[str, int]:
    if run.devices:
        return dict(sorted(run.devices.items(), key=lambda item: -item[1]))
    if run.session and (facts := run.facts)["total_ops"]:
        holders = " and ".join(map(short_name, facts["providers"])) or "accelerator"
        return {holders: facts["accelerator_ops"], "CPU": facts["cpu_ops"]}
    if run.xir_ops and why_nothing_is_offloaded(run):
        return {"CPU": run.xir_ops, "accelerator": 0}
    return {}

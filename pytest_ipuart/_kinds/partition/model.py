"""The partition artifact."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

from ..._core.artifact import Artifact
from ..._core.facts import Fact, Facts, Part
from ..._core.wording import excerpt, figure
from .doubts import UNTAKEN_BRANCHES, why_more_than_counted
from .explain import background, why_no_subgraphs, why_no_time, why_unknown
from .masking import mask_name
from .providers import VITIS_PROVIDER
from .records import (
    Compilation,
    Fallback,
    is_filtered,
    lacks_cpu_list,
    on_unknown_devices,
    why_nothing_is_offloaded,
)


def _left_on_the_cpu(facts: Facts) -> Any:
    """While as many are on the CPU, fewer on the accelerator is a fusion, unless none is left."""
    return facts.get("cpu_ops") if facts.get("accelerator_ops") != 0 else None


CPU_OPS = Fact("cpu_ops", "operator", worse="higher", adds_up=True)
OFFLOAD = Fact("offload", worse="lower", rest=_left_on_the_cpu)
SUBGRAPHS = Fact("subgraphs", "subgraph", worse="higher", is_zero_worst=True)
CPU_TIME_SHARE = Fact("cpu_time_share", worse="higher")
FACTS = (
    Fact("unit", is_label=True),
    Fact("target", is_label=True),
    Fact("total_ops", "operator"),
    CPU_OPS,
    Fact("accelerator_ops", "operator", worse="lower", rest=_left_on_the_cpu),
    OFFLOAD,
    Fact("cpu_by_type", "operator", worse="higher"),
    SUBGRAPHS,
    Fact("fatals", "fatal", worse="higher", adds_up=True),
    Fact("truncated", is_label=True),
    Fact("compilations", "compilation", counts_parts=True),
    Fact("providers", is_label=True),
    Fact("failed_providers", is_label=True),
    CPU_TIME_SHARE,
)


@dataclass(frozen=True, repr=False)
class Partition(Artifact):
    """The compilations of one log, report, profile or session. Its facts describe the last."""

    kind: ClassVar[str] = "partition"
    compilations: tuple[Compilation, ...]

    @property
    def fallbacks(self) -> tuple[Fallback, ...]:
        """The operators that the last compilation places on the CPU."""
        return self.compilations[-1].fallbacks

    def measure(self) -> Facts:
        return {
            **self.compilations[-1].facts,
            "fatals": sum(len(run.fatals) for run in self.compilations),
            "compilations": len(self.compilations),
        }

    @cached_property
    def _parts(self) -> Sequence[Part]:
        number = len(self.compilations)
        whole_file = {fact: self.facts[fact] for fact in ("fatals", "compilations")}
        return [
            Part(
                facts={**run.facts, **_in_effect(run), **whole_file},
                where=f"compilation {index} of {number}" if number > 1 else "",
                line=run.line,
                why_unknown=why_unknown(run),
                background="\n".join(background(run)),
                why_each_unknown={
                    SUBGRAPHS.name: why_no_subgraphs(run),
                    CPU_TIME_SHARE.name: why_no_time(run),
                },
                as_stated={**run.facts, "compilations": number},
                shared=tuple(whole_file),
                circumstances=(("compilation", str(index)), ("model", _model(run))),
                may_be_higher=_may_be_higher(run),
                may_be_lower=_may_be_lower(run),
            )
            for index, run in enumerate(self.compilations, 1)
        ]


def _model(run: Compilation) -> str:
    inputs = excerpt(", ".join(sorted(map(mask_name, run.inputs))), 200) or "unknown"
    return f"inputs {inputs}, operators {figure(run.facts['total_ops'])}"


def _may_be_higher(run: Compilation) -> dict[str, str]:
    if run.session and run.session.has_branches:
        counts = ("total_ops", "cpu_ops", "accelerator_ops", "subgraphs", "offload")
        return dict.fromkeys(counts, UNTAKEN_BRANCHES)
    why = why_more_than_counted(run)
    counts_too_few = ("cpu_ops", "total_ops") if run.may_omit_cpu else ("cpu_ops",)
    return dict.fromkeys(counts_too_few, why) if why else {}


def _may_be_lower(run: Compilation) -> dict[str, str]:
    """The nodes that a file has off the CPU are so, unless OpenVINO may move them there."""
    why = why_more_than_counted(run)
    may_move = run.session and run.session.mixed_devices
    counts_too_many = ("offload", "accelerator_ops") if may_move else ("offload",)
    return dict.fromkeys(counts_too_many, why) if why else {}


def _in_effect(run: Compilation) -> Facts:
    """Where a count would let a limit pass that the run does not meet."""
    if why_nothing_is_offloaded(run):
        return {"offload": 0.0, "cpu_ops": run.facts["total_ops"], "cpu_time_share": 1.0}
    if unknown := on_unknown_devices(run):
        total, cpu_ops = run.facts["total_ops"], run.facts["cpu_ops"] + unknown
        return {
            "cpu_ops": cpu_ops,
            "accelerator_ops": total - cpu_ops,
            "offload": (total - cpu_ops) / total,
        }
    if run.devices is None and (is_filtered(run) or lacks_cpu_list(run)):
        return {"cpu_ops": None}
    # Vitis AI runs some of the nodes that it takes on the CPU.
    return {"offload": None} if run.session and VITIS_PROVIDER in (run.providers or ()) else {}

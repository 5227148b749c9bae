"""The parts of a partition log, and the rules by which they are counted."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from boltons.dictutils import FrozenDict

from ..._core.facts import Facts

CPU_DEVICES = frozenset({"CPU", "VITIS_EP_CPU"})
NPU_NAMES = frozenset({"DPU", "IPU", "NPU"})
KNOWN_DEVICES = CPU_DEVICES | NPU_NAMES | {"VAIML", "MATMULINTEGER", "MATMULNBITS", "SSMLP"}
# A name may hold anything, even brackets that do not match, so it ends at the first ", type = ".
OP = r"xir::Op\{name = (?>(?P<name>.*?), type = )(?P<type>[^}]*+)\}"
CPU_PROVIDER = "CPUExecutionProvider"
# Constants and changes of number format go wherever the operators around them go.
_FOLLOWERS = frozenset({
    "const", "const-fix", "fix", "fix2float", "float2fix", "quantize-linear", "dequantize-linear",
    "Constant", "QuantizeLinear", "DequantizeLinear",
})  # fmt: skip


class Fallback(NamedTuple):
    """An operator that the file places on the CPU."""

    name: str
    type: str
    reasons: tuple[str, ...]
    line: int | None

    @property
    def reason(self) -> str:
        return "; ".join(self.reasons)


class Quote(NamedTuple):
    text: str
    line: int | None


class Compilation(NamedTuple):
    """One model load or compiler run. ``partition.schema.json`` describes the fields."""

    line: int | None
    graph: str | None
    target: str | None
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    xir_ops: int | None
    devices: Mapping[str, int] | None
    device_subgraphs: Mapping[str, int] | None
    running_subgraphs: int | None
    compiled_subgraphs: int | None
    providers: Mapping[str, int] | None
    listing: str | None
    verbose: bool
    ending: str | None
    fallbacks: tuple[Fallback, ...]
    also_named: tuple[Fallback, ...]
    fatals: tuple[Quote, ...]
    unrecognized: tuple[Quote, ...]

    @property
    def facts(self) -> Facts:
        unit, total, cpu, accelerator = _operators(self)
        by_type = Counter(fallback.type for fallback in self.fallbacks)
        return FrozenDict(
            unit=unit,
            target=self.target,
            total_ops=total,
            cpu_ops=cpu,
            accelerator_ops=accelerator,
            offload=None if accelerator is None else accelerator / (total or 1),
            cpu_by_type=FrozenDict(sorted(by_type.items())) if self.listing else None,
            subgraphs=_subgraphs(self, accelerator),
            fatals=len(self.fatals),
            truncated=self.ending == "truncated",
        )


def _operators(run: Compilation) -> tuple[str | None, int | None, int | None, int | None]:
    """Unit, total, on the CPU and on the accelerator. XIR operators are not ONNX nodes."""
    if run.devices is not None:
        total = sum(run.devices.values())
        cpu = sum(number for device, number in run.devices.items() if device in CPU_DEVICES)
        return "onnx", total, cpu, total - cpu
    if run.providers is not None:
        return "onnx", None, run.providers.get(CPU_PROVIDER, 0), None
    if run.listing == "compiler":
        # Passes fuse and remove operators after they are counted, so subtracting is unsound.
        return "xir", run.xir_ops, len(run.fallbacks), 0 if run.ending == "abandoned" else None
    return None, None, None, None


def _subgraphs(run: Compilation, accelerator_ops: int | None) -> int | None:
    if run.running_subgraphs is not None:
        return run.running_subgraphs
    if run.device_subgraphs:
        return sum(n for device, n in run.device_subgraphs.items() if device not in CPU_DEVICES)
    return 0 if accelerator_ops == 0 else run.compiled_subgraphs


def why_nothing_is_offloaded(run: Compilation) -> str | None:
    """None unless the file shows that the accelerator runs nothing."""
    facts = run.facts
    if run.ending == "refused" and not facts["accelerator_ops"]:
        return "the compiler never ran: it does not take the model for a supported CNN"
    if facts["accelerator_ops"] == 0 or (run.ending == "abandoned" and run.devices is None):
        if run.fatals:
            return f"the compiler gave up at the fatal on line {run.fatals[0].line}"
        hint = "" if run.listing else ", and no compiler run is logged"
        return f"all {facts['total_ops']:,} nodes are on the CPU{hint}"
    if facts["subgraphs"] == 0:
        return "no subgraph runs on the accelerator"
    if run.providers is not None and set(run.providers) == {CPU_PROVIDER}:
        return f"ONNX Runtime placed every node on the {CPU_PROVIDER}, so the compiler took none"
    return None


def is_filtered(run: Compilation) -> bool:
    """Whether fallbacks are known only from warnings, so that those at level I are lost."""
    return run.listing == "compiler" and not run.verbose


def is_follower(operator_type: str) -> bool:
    return operator_type.lstrip(":") in _FOLLOWERS

"""The parts of a partition, and the rules by which they are counted."""

from collections import Counter
from collections.abc import Mapping
from typing import Literal, NamedTuple

from boltons.dictutils import FrozenDict

from ..._core.facts import Facts
from ..._core.findings import JsonPath
from .providers import CPU_PROVIDER, provider, short_name

CPU_DEVICES = frozenset({"CPU", "VITIS_EP_CPU"})
NPU_NAMES = frozenset({"DPU", "IPU", "NPU"})
KNOWN_DEVICES = CPU_DEVICES | NPU_NAMES | {"VAIML", "MATMULINTEGER", "MATMULNBITS", "SSMLP"}
DOCUMENT = "document"
"""The listing of a document, which names every operator, in its own compiler's terms."""
# A name may hold anything, even brackets that do not match, so it ends at the first ", type = ".
OP = r"xir::Op\{name = (?>(?P<name>.*?), type = )(?P<type>[^}]*+)\}"


class Node(NamedTuple):
    provider: str
    """The provider that holds the node or, in a report or a document, the device."""
    type: str
    name: str
    line: int | None = None


class Fallback(NamedTuple):
    """An operator that the file places on the CPU."""

    name: str
    type: str
    reasons: tuple[str, ...]
    line: int | None
    position: int | None = None
    """Its position among a document's operators."""
    provider: str = CPU_PROVIDER
    """The provider or device that holds it or, in a list of refusals, that refused it."""

    @property
    def reason(self) -> str:
        return "; ".join(self.reasons)


class Quote(NamedTuple):
    text: str
    line: int | None
    source: Literal["log", "vaiml", "crash"] = "log"


class Failure(NamedTuple):
    """A message that a provider was lost. A few do not say which."""

    provider: str | None
    text: str
    line: int | None


class Counts(NamedTuple):
    """How many operators run where. None stands for what the source cannot tell."""

    total_ops: int | None = None
    cpu_ops: int | None = None
    accelerator_ops: int | None = None
    subgraphs: int | None = None
    providers: Mapping[str, int] | None = None
    """Those off the CPU that hold a node, and how many nodes count for each."""


class Session(NamedTuple):
    """What ONNX Runtime itself tells of a compilation, where Vitis AI's messages do not."""

    source: Literal["record", "profile", "log"]
    counts: Counts = Counts()
    claimed: Mapping[str, int] | None = None
    """By a capability line: the nodes that a provider supports, and those left to the CPU."""
    has_branches: bool = False
    is_on_providers_cpu: bool = False
    """Whether a provider kept its nodes, and moved them to a CPU device of its own."""
    cpu_time_share: float | None = None
    refuser: str | None = None
    """The provider that turned nodes down."""
    is_interleaved: bool = False
    """Whether its messages are mixed with those of a session that another thread made."""
    set_to_cpu: tuple[str, ...] = ()
    """The providers that were told to use the CPU as their device."""
    mixed_devices: str | None = None
    """The devices among which OpenVINO may choose, if they are the CPU and others."""
    optimisers: tuple[str, ...] | None = None
    """The runtime's optimisers that may have changed the graph, or None if any may have."""


class Compilation(NamedTuple):
    """One model load, compiler run, session or document.

    ``partition.schema.json`` describes the fields.
    """

    line: int | None = None
    graph: str | None = None
    target: str | None = None
    inputs: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()
    xir_ops: int | None = None
    devices: Mapping[str, int] | None = None
    device_subgraphs: Mapping[str, int] | None = None
    running_subgraphs: int | None = None
    compiled_subgraphs: int | None = None
    providers: Mapping[str, int] | None = None
    """The file's own numbers, which goldens hold. They include copies, and ``counts`` do not."""
    listing: str | None = None
    """How the source lists the CPU's operators. With None, ``fallbacks`` is no list of them."""
    verbose: bool = False
    ending: str | None = None
    fallbacks: tuple[Fallback, ...] = ()
    also_named: tuple[Fallback, ...] = ()
    other_nodes: tuple[Node, ...] = ()
    """The nodes that the file names and that are no fallbacks. Only the report shows them."""
    fatals: tuple[Quote, ...] = ()
    unrecognized: tuple[Quote, ...] = ()
    failures: tuple[Failure, ...] = ()
    session: Session | None = None
    may_omit_cpu: bool = False
    unlisted: tuple[Fallback, ...] = ()
    """The operators on devices that a document does not list. Limits take them for fallbacks."""
    unlabelled: int | None = None
    """The position of a document's first operator off the CPU that has no subgraph."""

    @property
    def is_document(self) -> bool:
        return self.listing == DOCUMENT

    @property
    def is_after_fusion(self) -> bool:
        """Whether its nodes are those that run, with copies and one node for each subgraph."""
        return self.listing not in ("record", "report", DOCUMENT)

    @property
    def copies(self) -> list[Node]:
        """The nodes that the runtime added to move tensors between devices. No fact counts them."""
        return [n for n in self.other_nodes if is_copy(n.type)] if self.is_after_fusion else []

    @property
    def counts(self) -> Counts:
        return self.session.counts if self.session else _counts(self)

    @property
    def facts(self) -> Facts:
        counts = self.counts
        by_type = Counter(fallback.type for fallback in self.fallbacks)
        names_types = self.listing or (self.session and counts.cpu_ops == 0)
        return FrozenDict(
            unit=_unit(self, counts),
            target=self.target,
            total_ops=counts.total_ops,
            cpu_ops=counts.cpu_ops,
            accelerator_ops=counts.accelerator_ops,
            offload=_offload(self, counts),
            cpu_by_type=FrozenDict(sorted(by_type.items())) if names_types else None,
            subgraphs=counts.subgraphs,
            fatals=len(self.fatals),
            truncated=self.ending == "truncated",
            providers=None if counts.providers is None else sorted(counts.providers),
            failed_providers=sorted({each.provider for each in self.failures if each.provider}),
            cpu_time_share=self.session.cpu_time_share if self.session else None,
        )


def is_copy(operator_type: str) -> bool:
    return operator_type.startswith("Memcpy")


def _counts(run: Compilation) -> Counts:
    if run.devices is not None:
        total = sum(run.devices.values())
        cpu = sum(number for device, number in run.devices.items() if device in CPU_DEVICES)
        counts = Counts(total, cpu, total - cpu)
    elif run.providers is not None:
        counts = Counts(cpu_ops=run.providers.get(CPU_PROVIDER, 0))
    elif run.listing == "compiler":
        # Passes fuse and remove operators after they are counted, so subtracting is unsound.
        counts = Counts(run.xir_ops, len(run.fallbacks), 0 if run.ending == "abandoned" else None)
    else:
        counts = Counts()
    placed = None
    if run.is_document:
        placed = {name: n for name, n in (run.devices or {}).items() if name not in CPU_DEVICES}
    elif run.providers is not None:
        copies = Counter(node.provider for node in run.copies)
        placed = {
            name: n - copies[name] for name, n in run.providers.items() if name != CPU_PROVIDER
        }
    return counts._replace(
        subgraphs=_subgraphs(run, counts.accelerator_ops),
        providers={} if counts.accelerator_ops == 0 else placed,
    )


def _unit(run: Compilation, counts: Counts) -> str | None:
    """XIR operators are not ONNX nodes, and a document's are neither."""
    if run.is_document:
        return "operator"
    if run.listing == "compiler" and run.devices is None and run.providers is None:
        return "xir"
    is_known = run.listing or counts.cpu_ops is not None or counts.accelerator_ops is not None
    return "onnx" if is_known else None


def _offload(run: Compilation, counts: Counts) -> float | None:
    if counts.accelerator_ops is not None:
        return counts.accelerator_ops / (counts.total_ops or 1)
    # Vitis AI has CPU kernels of its own, which only its summary or report counts.
    return 1.0 if run.session and counts.cpu_ops == 0 else None


def _subgraphs(run: Compilation, accelerator_ops: int | None) -> int | None:
    if run.running_subgraphs is not None:
        return run.running_subgraphs
    if run.device_subgraphs:
        return sum(n for device, n in run.device_subgraphs.items() if device not in CPU_DEVICES)
    return 0 if accelerator_ops == 0 else run.compiled_subgraphs


def why_nothing_is_offloaded(run: Compilation) -> str | None:
    """Say why the accelerator runs nothing, or give None unless the file shows that."""
    counts = run.counts
    if run.ending == "refused" and not counts.accelerator_ops:
        return "the compiler never ran: it does not take the model for a supported CNN"
    if run.session and counts.accelerator_ops == 0:
        return _why_session_is_idle(run, run.session)
    if counts.accelerator_ops == 0 or (run.ending == "abandoned" and run.devices is None):
        if run.is_document:
            return "every operator is on the CPU"
        if run.fatals:
            return f"the compiler gave up at the fatal on line {run.fatals[0].line}"
        hint = "" if run.listing else ", and no compiler run is logged"
        return f"all {counts.total_ops:,} nodes are on the CPU{hint}"
    if counts.subgraphs == 0:
        return "no subgraph runs on the accelerator"
    if not run.session and run.providers is not None and set(run.providers) == {CPU_PROVIDER}:
        return f"ONNX Runtime placed every node on the {CPU_PROVIDER}, so the compiler took none"
    return None


def _why_session_is_idle(run: Compilation, session: Session) -> str:
    if others := sorted({*cpu_providers(run), *session.set_to_cpu} - {CPU_PROVIDER}):
        how = "was set to run" if others[0] in session.set_to_cpu else "runs"
        return f"{short_name(others[0])} {how} its nodes on the CPU"
    if claimant := next((name for name in session.claimed or () if name != CPU_PROVIDER), None):
        return f"{short_name(claimant)} supports none of the nodes"
    if run.providers is None:
        return "no provider is left but the CPU's"
    return f"ONNX Runtime placed every node on the {CPU_PROVIDER}"


def cpu_providers(run: Compilation) -> list[str]:
    """The providers that hold a node, and can only run it on the CPU."""
    return [name for name in run.providers or () if provider(name).is_cpu]


def unknown_devices(run: Compilation) -> dict[str, int]:
    """Count what is on each device that is neither the CPU nor a known accelerator."""
    if run.is_document:
        return Counter(each.provider for each in run.unlisted)
    return {device: n for device, n in (run.devices or {}).items() if device not in KNOWN_DEVICES}


def on_unknown_devices(run: Compilation) -> int:
    """Count the nodes whose device may be the CPU."""
    return sum(unknown_devices(run).values())


def named_of_counted(run: Compilation) -> int:
    """Count the fallbacks that a summary counts too. It leaves out XIR's operators for weights."""
    return sum(fallback.type != "const" for fallback in run.fallbacks)


def pointer(run: Compilation, key: str, position: int | None = None) -> JsonPath:
    """Give a finding's place in a document. Any other source gives lines in its records."""
    if not run.is_document:
        return ()
    return (key,) if position is None else (key, position)


def is_filtered(run: Compilation) -> bool:
    """Whether fallbacks are known only from warnings, so that those at level I are lost."""
    return run.listing == "compiler" and not run.verbose


def lacks_cpu_list(run: Compilation) -> bool:
    """ONNX Runtime lists nodes only if two providers share them, so a single list is not all.

    A session's reader has marked such a log as truncated.
    """
    providers = run.providers or {}
    is_single = len(providers) == 1 and CPU_PROVIDER not in providers
    return is_single and run.listing == "placements" and not run.session

"""Count operators and subgraphs from where nodes were placed, as far as each source tells."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from ..._kinds.partition.providers import CPU_PROVIDER, VITIS_PROVIDER, provider
from ..._kinds.partition.records import Counts, Node, is_copy


class Capability(NamedTuple):
    """A provider's own count of what it supports, which it makes before anything is placed."""

    provider: str
    subgraphs: int
    supported: int
    nodes: int | None
    is_of_compiled_model: bool
    """Whether the model was compiled already, so that each subgraph counts as one node."""

    @property
    def claimed(self) -> dict[str, int]:
        rest = {} if self.nodes is None else {CPU_PROVIDER: self.nodes - self.supported}
        return {self.provider: self.supported, **rest}


def nothing_offloaded(cpu_ops: int | None) -> Counts:
    return Counts(total_ops=cpu_ops, cpu_ops=cpu_ops, accelerator_ops=0, subgraphs=0, providers={})


def by_provider(nodes: Iterable[Node]) -> dict[str, int]:
    return dict(Counter(node.provider for node in nodes))


def is_plain_on_cpu(node: Node) -> bool:
    """Whether the CPU runs a placed node as it is. A compiled subgraph names no operator."""
    holder = provider(node.provider)
    return holder.is_cpu and holder.has_kernels


def before_fusion(entries: Sequence[Sequence[Node]]) -> Counts:
    """Count the nodes in a session's record, which lists them before they are fused.

    A provider that compiles has one entry for each subgraph.
    """
    nodes = [node for entry in entries for node in entry]
    holders = [each[0].provider for each in entries if not provider(each[0].provider).is_cpu]
    cpu_ops = sum(provider(node.provider).is_cpu for node in nodes)
    counts = Counts(
        cpu_ops=cpu_ops,
        subgraphs=len(holders) if all(provider(name).compiles for name in holders) else None,
        providers=by_provider(node for node in nodes if not provider(node.provider).is_cpu),
    )
    # A compiled subgraph is one node, and Vitis AI runs some of what it takes on the CPU.
    if VITIS_PROVIDER in holders or any(node.type == "EPContext" for node in nodes):
        return counts
    return counts._replace(total_ops=len(nodes), accelerator_ops=len(nodes) - cpu_ops)


def after_fusion(
    placed: Mapping[str, int],
    listed: Sequence[Node],
    *,
    is_whole: bool,
    set_to_cpu: Collection[str] = (),
) -> Counts:
    """Count the nodes of a log's placements or a profile, where a compiled subgraph is one node.

    ``is_whole`` says that no copy node is missing from ``listed``.
    """
    on_cpu = {name: n for name, n in placed.items() if provider(name).is_cpu or name in set_to_cpu}
    # A subgraph that was compiled for the CPU does not tell how many nodes it holds.
    cpu_ops = None if any(provider(name).compiles for name in on_cpu) else sum(on_cpu.values())
    copies = Counter(node.provider for node in listed if is_copy(node.type))
    held = Counter(placed) - Counter(on_cpu) - copies
    if not held and is_whole:
        return nothing_offloaded(cpu_ops)
    counts = Counts(cpu_ops=cpu_ops, providers=dict(held) or None)
    if is_whole and cpu_ops is not None and all(provider(name).has_kernels for name in held):
        return counts._replace(total_ops=cpu_ops + held.total(), accelerator_ops=held.total())
    if is_whole and all(provider(name).compiles for name in held):
        return counts._replace(subgraphs=held.total())
    return counts


def as_claimed(line: Capability, set_to_cpu: Collection[str]) -> Counts:
    if not line.supported or line.provider in set_to_cpu:
        return nothing_offloaded(line.nodes)
    counts = Counts(
        cpu_ops=line.claimed.get(CPU_PROVIDER),
        subgraphs=line.subgraphs,
        providers={line.provider: line.supported},
    )
    if line.is_of_compiled_model:
        return counts
    return counts._replace(total_ops=line.nodes, accelerator_ops=line.supported)

"""From a plan's data to its records. It goes on past any flaw, as faulty plans have facts too."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ..._core.wording import count, runs
from ..._kinds.collective.plans import language
from ..._kinds.collective.plans.records import (
    LARGEST_SIZE,
    UNKNOWN,
    Barrier,
    Flaw,
    Gpu,
    Header,
    Link,
    Operand,
    Operation,
    Pipeline,
    Slice,
)
from .nodes import Node
from .tables import NO_LINK, NO_TARGET, GpuTables, Tables

_NAMING_KEYS = ("type", "buffer_id", "switch_channel_id")


def resolve(document: Mapping[str, Any]) -> tuple[Header, tuple[Gpu, ...], tuple[Flaw, ...]]:
    root = Node(document, (), [])
    header, nodes = _header(root), list(root.children("gpus"))
    tables = [GpuTables(node, rank, len(nodes)) for rank, node in enumerate(nodes)]
    _hold_groups_together(nodes, tables)
    gpus = tuple(_gpu(node, rank, tables[rank]) for rank, node in enumerate(nodes))
    return header, gpus, tuple(root.flaws)


def _header(root: Node) -> Header:
    root.need("name", "", is_fatal=False)
    return Header(
        collective=root.need("collective", None),
        protocol=root.need("protocol", "Simple"),
        in_place=root.need("inplace", False),
        reuse_resources=root.keys.get("reuse_resources", False),
        double_scratch=root.keys.get("use_double_scratch_buffer", False),
        threads=root.keys.get("num_threads_per_block", language.MAX_THREADS),
        alignment=root.keys.get("buffer_alignment", 16),
        min_bytes=root.keys.get("min_message_size", 0),
        max_bytes=root.keys.get("max_message_size", LARGEST_SIZE),
    )


def _hold_groups_together(nodes: Sequence[Node], tables: Sequence[GpuTables]) -> None:
    listed = [Counter(each.groups) for each in tables]
    if any(group.buffer == UNKNOWN for groups in listed for group in groups):
        return  # the unknown group has been reported as a flaw already
    for group in dict.fromkeys(group for groups in listed for group in groups):
        most = max(listed[rank][group] for rank in group.gpus)
        for rank in group.gpus:
            if listed[rank][group] < most:
                what = f"the switch group ({runs(group.gpus)}) on '{group.buffer}'"
                times = count(listed[rank][group], "time")
                nodes[rank].flaw("switch", f"it lists {what} {times}, and another member {most}")


def _hold_id(node: Node, position: int) -> None:
    if (stated := node.need("id", position)) != position:
        node.flaw(f"id in {node.path[-2]}", f"its id is {stated}, and must be its position")


def _gpu(node: Node, rank: int, tables: GpuTables) -> Gpu:
    _hold_id(node, rank)
    sizes = {buffer: node.need(key, 1) for buffer, key in language.SIZE_KEYS.items()}
    blocks = []
    for tb, block in enumerate(node.needed_children("threadblocks")):
        _hold_id(block, tb)
        blocks.append(tuple(_Block(rank, tb, tables.selected_by(block)).operations(block)))
    return Gpu(sizes, tuple(blocks))


class _Block:
    """Reads the operations of one thread block, leaving out the keys that the kernel ignores."""

    def __init__(self, gpu: int, tb: int, tables: Tables) -> None:
        self._gpu, self._tb, self._tables = gpu, tb, tables

    def operations(self, parent: Node, within: Operation | None = None) -> Iterator[Operation]:
        outer, pipeline = (within.position, within.pipeline) if within else ((), None)
        for at, node in enumerate(parent.needed_children("ops")):
            name = node.need("name", "nop")
            bare = Operation(self._gpu, self._tb, (*outer, at), name, pipeline=pipeline)
            yield (operation := self._filled(node, bare))
            if name == "pipeline":
                yield from self.operations(node, operation)

    def _filled(self, node: Node, bare: Operation) -> Operation:
        name, keys = bare.name, node.keys
        for key, limit in (
            ("channel_ids", language.MAX_CHANNEL_IDS),
            ("semaphore_ids", language.MAX_SEMAPHORE_IDS),
            ("src_buff", language.MAX_OPERANDS),
            ("dst_buff", language.MAX_OPERANDS),
        ):
            if len(keys.get(key, ())) > limit:
                node.limit(f"the length of {key}", len(keys[key]), limit)
        if name == "nop":
            return bare
        if name == "pipeline":
            return bare._replace(pipeline=_pipeline(node))
        if name == "barrier":
            barrier = Barrier(node.need("barrier_id", 0), node.need("num_threadblocks", 1))
            node.limit("barrier_id", barrier.id, language.MAX_BARRIER_ID)
            return (
                bare._replace(name="nop") if barrier.blocks == 1 else bare._replace(barrier=barrier)
            )
        if name in language.ON_SEMAPHORES:
            table, ids = self._tables.semaphores, node.need("semaphore_ids", ())
            links = (node.look_up(table, at, "semaphore", "GPU", NO_LINK) for at in ids)
            return bare._replace(links=tuple(links))
        if name in language.ON_CHANNELS:
            via = node.need("channel_type", "port")
            return bare._replace(
                via=via, links=self._links(node, via, node.need("channel_ids", ()))
            )
        return self._moving(node, bare)

    def _moving(self, node: Node, bare: Operation) -> Operation:
        via = node.keys.get("channel_type", "none")
        sources, destinations = (
            tuple(self._operand(node, each, via) for each in node.children(key))
            for key in ("src_buff", "dst_buff")
        )
        if not any(operand.reach == "r" for operand in sources + destinations):
            via = ""
        links: tuple[Link, ...] = ()
        if via == "port":
            ids = [*node.keys.get("channel_ids", ()), *(0 for _ in destinations)]
            links = self._links(node, via, ids[: len(destinations)])
        share = Slice()
        if "tbg_info" in node.keys:
            group = node.child("tbg_info")
            share = Slice(group.need("tb_id", 0), group.need("tbg_size", 1))
        return bare._replace(
            sources=sources,
            destinations=destinations,
            via=via,
            links=links,
            slice=share,
            reduction=node.keys.get("reduce_op", "sum"),
        )

    def _links(self, node: Node, via: str, ids: Sequence[int]) -> tuple[Link, ...]:
        if via not in self._tables.links:
            return tuple(NO_LINK for _ in ids)
        table = self._tables.links[via]
        return tuple(node.look_up(table, at, f"{via} channel", "block", NO_LINK) for at in ids)

    def _operand(self, operation: Node, node: Node, via: str) -> Operand:
        keys, targets = node.keys, self._tables.targets
        first, size = node.need("index", 0), node.need("size", 1)
        if sum(key in keys for key in _NAMING_KEYS) != 1:
            node.flaw("operand", f"an operand needs exactly one of {', '.join(_NAMING_KEYS)}")
            return Operand("l", *NO_TARGET, first, size)
        if "type" in keys:
            return Operand("l", (self._gpu,), keys["type"], first, size)
        if "switch_channel_id" in keys:
            at = keys["switch_channel_id"]
            group = node.look_up(targets["switch"], at, "switch channel", "block", NO_TARGET)
            return Operand("g", *group, first, size)
        if via not in self._tables.links:
            operation.flaw("via", "a remote operand needs the channel_type 'memory' or 'port'")
            return Operand("r", *NO_TARGET, first, size)
        what = f"remote {via} buffer"
        buffer = node.look_up(targets[via], keys["buffer_id"], what, "block", NO_TARGET)
        return Operand("r", *buffer, first, size, keys["buffer_id"])


def _pipeline(node: Node) -> Pipeline:
    if node.need("iter_context", None) is None:
        return Pipeline(1, 1)
    context = node.child("iter_context")
    return Pipeline(context.need("unit_size", 1), context.need("num_chunks", 1))

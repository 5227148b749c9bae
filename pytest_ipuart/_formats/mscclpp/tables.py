"""A GPU's tables of channels, remote buffers and semaphores, and what each block selects."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from ..._core.wording import count, runs
from ..._kinds.collective.plans.language import MAX_IN_A_BLOCKS_LIST
from ..._kinds.collective.plans.records import UNKNOWN, Link
from .nodes import Node

NO_LINK = Link(UNKNOWN, -1, -1)


class Target(NamedTuple):
    """A remote buffer, or a switch channel."""

    gpus: tuple[int, ...]
    buffer: str


NO_TARGET = Target((), UNKNOWN)


class Tables(NamedTuple):
    """What one thread block can use. `links` and `targets` are keyed by channel type."""

    links: dict[str, list[Link]]
    targets: dict[str, list[Target]]
    semaphores: list[Link]


class GpuTables:
    def __init__(self, gpu: Node, rank: int, gpus: int) -> None:
        self._rank, self._gpus = rank, gpus
        self._links: dict[str, list[Link]] = {"memory": [], "port": []}
        self._ends = Counter[tuple[str, int]]()
        self.groups: list[Target] = []
        for entry in gpu.needed_children("channels", is_fatal=False):
            sort = entry.need("channel_type", "none")
            if sort == "switch":
                self._add_groups(entry)
            elif sort in self._links:
                self._add_links(entry, sort)
        self._buffers: list[tuple[Target, Sequence[str]]] = []
        for entry in gpu.needed_children("remote_buffers", is_fatal=False):
            owner, buffer = entry.need("rank", rank), entry.need("type", UNKNOWN)
            target = Target((owner,), buffer) if self._exist(entry, [owner]) else NO_TARGET
            self._buffers.append((target, entry.need("access_channel_types", list(self._links))))
        self._semaphores = [
            Link("semaphore", rank, number, entry.need("init_value", 0))
            for number, entry in enumerate(gpu.children("semaphores"))
        ]

    def _exist(self, entry: Node, ranks: Sequence[int]) -> bool:
        strays = [rank for rank in ranks if not 0 <= rank < self._gpus]
        if strays:
            known = count(self._gpus, "GPU")
            entry.flaw("no such GPU", f"there is no gpu {strays[0]}: the plan has {known}")
        return not strays

    def _add_links(self, entry: Node, sort: str) -> None:
        for peer in entry.need("connected_to", ()):
            link = Link(sort, peer, self._ends[sort, peer])
            self._ends[sort, peer] += 1
            self._links[sort].append(link if self._exist(entry, [peer]) else NO_LINK)

    def _add_groups(self, entry: Node) -> None:
        buffer = entry.need("buffer_type", UNKNOWN)
        for group in entry.needed_children("rank_groups"):
            ranks = tuple(sorted(group.need("ranks", [self._rank])))
            is_sound = self._exist(group, ranks)
            if is_sound and (self._rank not in ranks or len(set(ranks)) < len(ranks)):
                rule = f"must list gpu {self._rank} itself, and no GPU twice"
                group.flaw("switch group", f"the switch group ({runs(ranks)}) {rule}")
                is_sound = False
            self.groups.append(Target(ranks, buffer) if is_sound else NO_TARGET)

    def selected_by(self, block: Node) -> Tables:
        links: dict[str, list[Link]] = {sort: [] for sort in self._links}
        targets: dict[str, list[Target]] = {sort: [] for sort in (*links, "switch")}
        for entry in block.needed_children("channels", is_fatal=False):
            sort = entry.need("channel_type", "none")
            for at in entry.need("channel_ids", ()):
                what = f"{sort} channel"
                if sort == "switch":
                    targets[sort].append(entry.look_up(self.groups, at, what, "GPU", NO_TARGET))
                elif sort in links:
                    links[sort].append(entry.look_up(self._links[sort], at, what, "GPU", NO_LINK))
        for entry in block.children("remote_buffer_refs"):
            sort = entry.need("access_channel_type", "none")
            if sort in links:
                ids = entry.need("remote_buffer_ids", ())
                targets[sort] += [self._buffer(entry, at, sort) for at in ids]
        lists: dict[str, Sequence[object]] = {"switch channels": targets["switch"]}
        for sort in links:
            lists |= {f"{sort} channels": links[sort], f"remote buffers by {sort}": targets[sort]}
        for what, entries in lists.items():
            block.limit(f"the number of {what} in a block", len(entries), MAX_IN_A_BLOCKS_LIST)
        return Tables(links, targets, self._semaphores)

    def _buffer(self, entry: Node, at: int, sort: str) -> Target:
        target, sorts = entry.look_up(
            self._buffers, at, "remote buffer", "GPU", (NO_TARGET, [sort])
        )
        if sort not in sorts:
            lack = f"its access_channel_types lack '{sort}'"
            entry.flaw("access", f"remote buffer {at} is used through a {sort} channel, but {lack}")
        return target

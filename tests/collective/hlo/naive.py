"""Programs with no spelling, and what they send, found by running them one step at a time."""

from collections import Counter
from typing import NamedTuple

KINDS = (
    "all-reduce",
    "all-gather",
    "reduce-scatter",
    "all-to-all",
    "ragged-all-to-all",
    "collective-permute",
    "collective-broadcast",
    "send",
)
WITH_PAIRS = ("collective-permute", "send")
WITH_REDUCER = ("all-reduce", "reduce-scatter")
WITH_GLOBAL_IDS = ("all-reduce", "all-gather", "reduce-scatter")
IN_PIECES = ("all-gather", "reduce-scatter", "all-to-all")
ELEMENT_BYTES = {
    "pred": 1,
    "s4": 1,
    "f8e4m3fn": 1,
    "bf16": 2,
    "f16": 2,
    "f32": 4,
    "u32": 4,
    "c64": 8,
    "c128": 16,
}


class Exchange(NamedTuple):
    kind: str
    reducer: str | None
    arrays: tuple[tuple[str, int], ...]
    """The type and the elements of each array. For a kind in pieces, those of one piece."""
    groups: tuple[tuple[int, ...], ...]
    """Groups of devices, or pairs of a source and a target."""

    @property
    def group_size(self):
        return max(map(len, self.groups))


class Loop(NamedTuple):
    trips: int | None
    body: tuple
    condition: tuple


class Branches(NamedTuple):
    branches: tuple[tuple, ...]


class Calls(NamedTuple):
    times: int
    body: tuple


class Program(NamedTuple):
    replicas: int
    partitions: int
    steps: tuple


def modes_of(kind):
    """Return the things that an id of this kind may stand for."""
    if kind in WITH_GLOBAL_IDS:
        return ("replica", "device", "whole replica")
    return ("replica", "partition")


def id_count(mode, replicas, partitions):
    return {"device": replicas * partitions, "partition": partitions}.get(mode, replicas)


def devices_of(groups, mode, replicas, partitions):
    """Return the groups of devices that groups of ids stand for."""
    found = []
    for group in groups:
        if mode == "device":
            found.append(list(group))
        elif mode == "replica":
            found += [[r * partitions + p for r in group] for p in range(partitions)]
        elif mode == "partition":
            found += [[r * partitions + p for p in group] for r in range(replicas)]
        else:
            found.append([r * partitions + p for r in group for p in range(partitions)])
    return tuple(sorted(map(tuple, found)))


def run(steps, place=(), unknown_loops=()):
    """Yield each run of an exchange, with the places of the loops of unknown length around it."""
    for index, step in enumerate(steps):
        here = (*place, index)
        if isinstance(step, Exchange):
            yield step, unknown_loops
        elif isinstance(step, Branches):
            for number, branch in enumerate(step.branches):
                yield from run(branch, (*here, number), unknown_loops)
        elif isinstance(step, Calls):
            for _ in range(step.times):
                yield from run(step.body, here, unknown_loops)
        elif step.trips is None:
            yield from run(step.condition, (*here, "condition"), (*unknown_loops, here))
            yield from run(step.body, (*here, "body"), (*unknown_loops, here))
        else:
            yield from run(step.condition, (*here, "condition"), unknown_loops)
            for _ in range(step.trips):
                yield from run(step.body, (*here, "body"), unknown_loops)
                yield from run(step.condition, (*here, "condition"), unknown_loops)


def sizes(exchange):
    pieces = exchange.group_size if exchange.kind in IN_PIECES else 1
    return [(type_, ELEMENT_BYTES[type_] * count * pieces) for type_, count in exchange.arrays]


def sent(exchange, size):
    n = exchange.group_size
    if exchange.kind in WITH_PAIRS:
        return size if any(source != target for source, target in exchange.groups) else 0
    if exchange.kind == "collective-broadcast":
        return size if n > 1 else 0
    return (2 if exchange.kind == "all-reduce" else 1) * size * (n - 1) // n


def facts(program):
    runs = list(run(program.steps))
    arrays = [(exchange, size) for exchange, _ in runs for _, size in sizes(exchange)]
    found = {
        "devices": program.replicas * program.partitions,
        "collectives": len(runs),
        "sent_bytes": sum(sent(exchange, size) for exchange, size in arrays),
        "largest_bytes": max((size for _, size in arrays), default=0),
        "largest_all_gather_bytes": max(
            (size for exchange, size in arrays if exchange.kind == "all-gather"), default=0
        ),
        "unknown_loops": len({loop for _, loops in runs for loop in loops}),
    }
    for kind in KINDS:
        stem = kind.replace("-", "_")
        found[f"{stem}_count"] = sum(exchange.kind == kind for exchange, _ in runs)
        found[f"{stem}_bytes"] = sum(size for exchange, size in arrays if exchange.kind == kind)
    return found


def form(program):
    rows = Counter()
    for exchange, loops in run(program.steps):
        members = frozenset if exchange.kind == "all-reduce" else tuple
        groups = frozenset(map(members, exchange.groups))
        for type_, size in sizes(exchange):
            rows[exchange.kind, exchange.reducer, type_, groups, size, bool(loops)] += 1
    return facts(program), rows

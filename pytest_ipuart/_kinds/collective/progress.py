"""Whether a schedule runs to its end.

Running a step never disables another, so one greedy run decides this for every interleaving.
"""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from ..._core.findings import Finding
from ..._core.groups import group_by
from ..._core.wording import count, runs
from . import rules
from .program import NEVER, Program
from .records import DEFAULT_MAX_BYTES, RECEIVES, SENDS, Header, Step, describe
from .runtimes import FIFO_SLOTS, MAX_COUNT, Runtime


class Stall(NamedTuple):
    step: int
    on: str
    """What it waits for: "flag", "data" or "room"."""
    block: int
    """The block that could release it, or NEVER."""
    awaited: Step | None = None


class Run(NamedTuple):
    order: list[int]
    """Steps as they ended: an order that agrees with happens-before."""
    stalls: dict[int, Stall]


def piece_chunks(header: Header, runtime: Runtime) -> int:
    """How many chunks fit one FIFO slot, at the largest size that the file admits."""
    if header.max_bytes == 0:
        return 1
    size = (
        DEFAULT_MAX_BYTES - 1
        if header.max_bytes is None
        else header.max_bytes - runtime.is_original
    )
    chunk_bytes = max(-(-size // header.nchunksperloop), 1)
    return min(max(runtime.piece_bytes[header.proto] // chunk_bytes, 1), MAX_COUNT)


def run(program: Program, slots: int, per_piece: int) -> Run:
    steps, waits, block_of = program.steps, program.waits, program.block_of
    blocks = range(len(program.blocks))
    receiver, sender = [NEVER] * len(blocks), [NEVER] * len(blocks)
    for connection, sends in program.sends.items():
        source, target = block_of[sends[0]], block_of[program.receives[connection][0]]
        receiver[source], sender[target] = target, source
    position = [extent.start for extent in program.extents]
    inbox, pieces_done = [0] * len(blocks), [0] * len(blocks)
    done = bytearray(len(steps) + 1)  # the spare flag is the one that NEVER indexes
    sleepers: dict[int, list[int]] = {}
    order: list[int] = []
    ready, is_ready = deque(blocks), [True] * (len(blocks) + 1)
    while ready:
        block = ready.popleft()
        is_ready[block] = False
        index, stop, peer = position[block], program.extents[block].stop, receiver[block]
        woken: list[int] = []
        while index < stop:
            if index in waits:
                awaited = next((target for target, _ in waits[index] if not done[target]), None)
                if awaited is not None:
                    sleepers.setdefault(awaited, []).append(block)
                    break
            step = steps[index]
            takes, gives = step.type in RECEIVES, step.type in SENDS
            if (takes or gives) and step.cnt:
                moved = left = -(-step.cnt // per_piece) - pieces_done[block]
                if takes and inbox[block] < moved:
                    moved = inbox[block]
                if gives and slots - inbox[peer] < moved:
                    moved = slots - inbox[peer]
                if takes and moved:
                    inbox[block] -= moved
                    woken.append(sender[block])
                if gives and moved:
                    inbox[peer] += moved
                    woken.append(peer)
                if moved < left:
                    pieces_done[block] += moved
                    break
                pieces_done[block] = 0
            done[index] = 1
            order.append(index)
            if index in sleepers:
                woken += sleepers.pop(index)
            index += 1
        position[block] = index
        for other in woken:
            if not is_ready[other]:
                is_ready[other] = True
                ready.append(other)

    def stall(block: int, index: int) -> Stall:
        for target, stated_by in waits.get(index, ()):
            if not done[target]:
                is_never = target == NEVER
                return Stall(
                    index,
                    "flag",
                    NEVER if is_never else block_of[target],
                    stated_by if is_never else steps[target],
                )
        if steps[index].type in RECEIVES and not inbox[block]:
            return Stall(index, "data", sender[block])
        return Stall(index, "room", receiver[block])

    return Run(
        order, {b: stall(b, position[b]) for b in blocks if position[b] in program.extents[b]}
    )


def deadlocks(
    program: Program, stalls: dict[int, Stall], header: Header, runtime: Runtime
) -> Iterator[Finding]:
    per_piece = piece_chunks(header, runtime)
    size_note = _size_note(program, header, runtime, per_piece)
    steps, slots = program.steps, FIFO_SLOTS[header.proto]

    def why(stall: Stall) -> str:
        block = program.blocks[program.block_of[stall.step]]
        if stall.awaited and stall.block == NEVER:
            depid, deps = stall.awaited.depid, stall.awaited.deps
            cause = f"tb {depid} has no hasdep from step {deps} on"
            return f"waits for a flag that is never raised: {cause}"
        if stall.awaited:
            return f"waits for {describe(stall.awaited)}"
        if stall.on == "data":
            return f"waits for data from gpu {block.recv}"
        size = f"{slots} slots of {count(per_piece, 'chunk')}"
        return f"waits for room in the FIFO to gpu {block.send}, which is full ({size})"

    def shape(cycle: list[Stall]) -> tuple[tuple[str, str], ...]:
        return tuple(sorted((steps[stall.step].type, stall.on) for stall in cycle))

    for alike in group_by(_causes(stalls), shape).values():
        stuck = [steps[stall.step] for stall in alike[0]]
        lines = [
            f"{describe(step)} {why(stall)}" for step, stall in zip(stuck, alike[0], strict=True)
        ]
        if alike[0][0].block != NEVER:
            gpus = runs(step.gpu for step in stuck)
            lines[:0] = [
                f"a cycle of {count(len(stuck), 'wait')} on gpu {gpus}{size_note[0]}",
                *size_note[1:],
            ]
        if len(alike) > 1:
            others = runs(steps[stall.step].gpu for cycle in alike[1:] for stall in cycle)
            lines.append(f"likewise in {count(len(alike) - 1, 'more place')}, on gpu {others}")
        yield rules.at_steps(rules.DEADLOCK, "\n".join(lines), stuck)


def _causes(stalls: dict[int, Stall]) -> Iterator[list[Stall]]:
    """Cycles, and waits that nothing can end. All other stalled blocks merely queue behind them."""
    visited: set[int] = set()
    for block in stalls:
        path = []
        while block != NEVER and block not in visited:
            visited.add(block)
            path.append(block)
            block = stalls[block].block
        if block == NEVER:
            yield [stalls[path[-1]]]
        elif block in path:
            yield [stalls[member] for member in path[path.index(block) :]]


def _size_note(program: Program, header: Header, runtime: Runtime, per_piece: int) -> list[str]:
    """The end of the headline, and any advice."""
    slots = FIFO_SLOTS[header.proto]
    hangs, runs_through = per_piece, max(step.cnt for step in program.steps)
    if runs_through <= hangs or run(program, slots, runs_through).stalls:
        return [" hangs at any size"]
    while runs_through - hangs > 1:
        middle = (hangs + runs_through) // 2
        if run(program, slots, middle).stalls:
            hangs = middle
        else:
            runs_through = middle
    safe = runtime.piece_bytes[header.proto] // runs_through * header.nchunksperloop
    in_mib = f" ({safe // 2**20} MiB)" if safe % 2**20 == 0 else ""
    below = ", but that is below minBytes" if safe < (header.min_bytes or 0) else ""
    return [f" hangs above {safe:,} bytes{in_mib}", f'maxBytes="{safe}" would be safe{below}']


def longest_chain(program: Program, order: list[int], senders: dict[int, int]) -> int:
    """The most messages that must follow one another."""
    waits, block_of = program.waits, program.block_of
    depth, latest = [0] * len(order), [0] * len(program.blocks)
    for index in order:
        here = latest[block_of[index]]
        if index in waits:
            here = max(here, *(depth[target] for target, _ in waits[index]))
        if index in senders and depth[senders[index]] >= here:
            here = depth[senders[index]] + 1
        depth[index] = latest[block_of[index]] = here
    return max(latest, default=0)

"""Why a run got stuck, and at which sizes."""

from collections.abc import Iterator

from ...._core.findings import Finding
from ...._core.groups import group_by
from ...._core.wording import count, runs
from .. import rules
from ..program import NEVER, Program
from ..records import Header, describe
from ..runtimes import FIFO_SLOTS, Runtime, piece_chunks
from .progress import Stall, run


def explain(
    program: Program, stalls: dict[int, Stall], header: Header, runtime: Runtime
) -> Iterator[Finding]:
    per_piece = piece_chunks(header, runtime)
    when, *advice = _size_note(program, header, runtime, per_piece)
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

    for cause, *alike in group_by(_causes(stalls), shape).values():
        stuck = [steps[stall.step] for stall in cause]
        lines = [f"{describe(step)} {why(stall)}" for step, stall in zip(stuck, cause, strict=True)]
        if cause[0].block != NEVER:
            gpus = runs(step.gpu for step in stuck)
            lines[:0] = [f"a cycle of {count(len(stuck), 'wait')} on gpu {gpus} {when}", *advice]
        if alike:
            others = runs(steps[stall.step].gpu for cycle in alike for stall in cycle)
            lines.append(f"likewise in {count(len(alike), 'more place')}, on gpu {others}")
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
    """The end of the headline, and any advice.

    Smaller messages put more chunks into a piece, which only makes room. So the sizes that hang
    lie above some size, and bisection finds it.
    """
    slots = FIFO_SLOTS[header.proto]
    hangs, runs_through = per_piece, max(step.cnt for step in program.steps)
    if runs_through <= hangs or run(program, slots, runs_through).stalls:
        return ["hangs at any size"]
    while runs_through - hangs > 1:
        middle = (hangs + runs_through) // 2
        if run(program, slots, middle).stalls:
            hangs = middle
        else:
            runs_through = middle
    safe = runtime.piece_bytes[header.proto] // runs_through * header.nchunksperloop
    in_mib = f" ({safe // 2**20} MiB)" if safe % 2**20 == 0 else ""
    below = ", but that is below minBytes" if safe < (header.min_bytes or 0) else ""
    return [f"hangs above {safe:,} bytes{in_mib}", f'maxBytes="{safe}" would be safe{below}']

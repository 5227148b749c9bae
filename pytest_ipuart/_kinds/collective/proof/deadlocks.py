"""Why a run got stuck, and at which sizes."""

from collections.abc import Iterator

from ...._core.findings import Finding
from ...._core.groups import group_by
from ...._core.identity import Identity
from ...._core.wording import count, runs
from .. import rules
from ..program import NEVER, Program
from ..records import Header, describe
from ..runtimes import MAX_COUNT, Fifo
from .progress import Stall, run

_SEND_LESS = (
    "Lower `maxBytes`, or reorder one of the steps listed. "
    "If you never send that much, state your size in the setting `collective.max_bytes`."
)


def least_that_runs(program: Program, fifo: Fifo) -> int | None:
    """For a run that got stuck: the fewest chunks in a piece with which it would not.

    Smaller messages put more chunks into a piece, which only makes room. So the sizes that hang
    lie above some size, and bisection finds it.
    """
    hangs, runs_through = fifo.piece_chunks, max(step.cnt for step in program.steps)
    if runs_through <= hangs or run(program, fifo.slots, runs_through).stalls:
        return None
    while runs_through - hangs > 1:
        middle = (hangs + runs_through) // 2
        if run(program, fifo.slots, middle).stalls:
            hangs = middle
        else:
            runs_through = middle
    return runs_through


def explain(
    program: Program, stalls: dict[int, Stall], header: Header, fifo: Fifo, safe_chunks: int | None
) -> Iterator[Finding]:
    when, *advice = _size_note(header, fifo, safe_chunks)
    steps = program.steps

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
        size = f"{fifo.slots} slots of {count(fifo.piece_chunks, 'chunk')}"
        return f"waits for room in the FIFO to gpu {block.send}, which is full ({size})"

    def shape(cycle: list[Stall]) -> tuple[tuple[str, str], ...]:
        return tuple(sorted((steps[stall.step].type, stall.on) for stall in cycle))

    def identity(cycle: list[Stall]) -> Identity:
        waits = group_by(cycle, lambda stall: stall.on)
        gpus = {on: [steps[stall.step].gpu for stall in alike] for on, alike in waits.items()}
        what = "; ".join(
            f"gpu {runs(gpus[on], len(cycle))} waiting for {on}" for on in sorted(gpus)
        )
        # The more chunks a piece must hold, the smaller the messages that hang.
        return Identity(what, amount=safe_chunks or MAX_COUNT + 1)

    for cause, *alike in group_by(_causes(stalls), shape).values():
        stuck = [steps[stall.step] for stall in cause]
        lines = [f"{describe(step)} {why(stall)}" for step, stall in zip(stuck, cause, strict=True)]
        if cause[0].block != NEVER:
            gpus = runs(step.gpu for step in stuck)
            lines[:0] = [f"a cycle of {count(len(stuck), 'wait')} on gpu {gpus} {when}", *advice]
        if alike:
            others = runs(steps[stall.step].gpu for cycle in alike for stall in cycle)
            lines.append(f"likewise in {count(len(alike), 'more place')}, on gpu {others}")
        finding = rules.at_steps(rules.DEADLOCK, "\n".join(lines), stuck)
        finding = finding.identified(map(identity, [cause, *alike]))
        yield finding._replace(cure=_SEND_LESS) if safe_chunks else finding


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


def _size_note(header: Header, fifo: Fifo, safe_chunks: int | None) -> list[str]:
    """The end of the headline, and any advice."""
    if safe_chunks is None:
        return ["hangs at any size"]
    safe = fifo.piece_bytes // safe_chunks * header.nchunksperloop
    in_mib = f" ({safe // 2**20} MiB)" if safe % 2**20 == 0 else ""
    below = ", but that is below minBytes" if safe < (header.min_bytes or 0) else ""
    return [f"hangs above {safe:,} bytes{in_mib}", f'maxBytes="{safe}" would be safe{below}']

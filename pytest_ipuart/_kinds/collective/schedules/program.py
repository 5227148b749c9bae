"""A schedule as the kernel sees it: no nops, waits resolved, and messages paired."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

from .records import RECEIVES, SENDS, Block, Gpu, Step

NEVER = -1


class Connection(NamedTuple):
    sender: int
    receiver: int
    channel: int


class _Signal(NamedTuple):
    flag: int
    """What the block's flag is raised to: the step's number, as the kernel counts."""
    step: int
    position: int
    """Its place among all of its block's steps, in which idle nops count too."""


class Wait(NamedTuple):
    target: int
    """The step at which the wait ends, or NEVER."""
    stated_by: Step
    missed: _Signal | None = None
    """The signal that would end an endless wait, if the kernel counted idle nops."""


class Program(NamedTuple):
    """A step is known by its position in ``steps``, and a block by its position in ``blocks``."""

    steps: list[Step]
    blocks: list[Block]
    extents: list[range]
    block_of: list[int]
    waits: dict[int, list[Wait]]
    sends: dict[Connection, list[int]]
    receives: dict[Connection, list[int]]
    senders: dict[int, int]
    """The sending step that each receiving step meets."""


def assemble(gpus: Sequence[Gpu]) -> Program:
    """Resolve a schedule of any structure, as faulty ones have canonical forms too."""
    program = Program(
        steps=[], blocks=[], extents=[], block_of=[], waits={}, sends={}, receives={}, senders={}
    )
    for gpu in sorted(gpus, key=lambda gpu: gpu.id):
        flags: dict[int, list[_Signal]] = {}
        stated: list[tuple[int, Step]] = []
        for block in gpu.blocks:
            flags[block.id] = _add_block(program, block, stated)
        for index, step in stated:
            raised = flags.get(step.depid, [])
            # A flag only rises, so the wait ends at the first signal from `deps` on.
            at = bisect_left(raised, step.deps, key=lambda signal: signal.flag)
            if at < len(raised):
                wait = Wait(raised[at].step, step)
            else:
                at = bisect_left(raised, step.deps, key=lambda signal: signal.position)
                wait = Wait(NEVER, step, raised[at] if at < len(raised) else None)
            program.waits.setdefault(index, []).append(wait)
    for connection, sends in program.sends.items():
        program.senders.update(zip(program.receives.get(connection, ()), sends, strict=False))
    return program


def _add_block(program: Program, block: Block, stated: list[tuple[int, Step]]) -> list[_Signal]:
    """A nop hands its wait to the next real step, and one that has none is idle and not counted."""
    steps, start = program.steps, len(program.steps)
    raised, sends, receives = [], [], []
    pending: list[Step] = []
    number = 0
    for position, step in enumerate(block.steps):
        kind = step.type
        if step.depid >= 0:
            pending.append(step)
        if kind == "nop":
            if step.depid >= 0:
                number += 1
            continue
        index = len(steps)
        steps.append(step)
        if pending:
            stated += [(index, waiter) for waiter in pending]
            pending.clear()
        if step.hasdep:
            raised.append(_Signal(number, index, position))
        if step.cnt > 0:
            if kind in SENDS:
                sends.append(index)
            if kind in RECEIVES:
                receives.append(index)
        number += 1
    program.block_of.extend([len(program.blocks)] * (len(steps) - start))
    program.blocks.append(block)
    program.extents.append(range(start, len(steps)))
    if sends:
        program.sends[Connection(block.gpu, block.send, block.chan)] = sends
    if receives:
        program.receives[Connection(block.recv, block.gpu, block.chan)] = receives
    return raised

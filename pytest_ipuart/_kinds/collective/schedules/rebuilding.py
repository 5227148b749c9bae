"""Thread blocks around the steps that are left of a schedule, with every number made to fit."""

from collections.abc import Iterator, Mapping, Sequence, Set

from ...._core.groups import group_by
from .model import Schedule
from .program import NEVER, Program, Wait
from .records import RECEIVES, SENDS, Block, Gpu, Step

_NOP = Step(
    gpu=0, tb=0, s=0, type="nop", srcbuf="i", srcoff=-1, dstbuf="o", dstoff=-1, cnt=0,
    depid=-1, deps=-1, hasdep=False, line=0,
)  # fmt: skip


def rebuilt(
    schedule: Schedule, left: Mapping[int, Sequence[Step]], whole_blocks: Set[int]
) -> Iterator[Gpu]:
    """``left`` has what stands for each kept step. ``whole_blocks`` stay even with no steps."""
    program = schedule._program
    on_gpu = group_by(range(len(program.blocks)), lambda block: program.blocks[block].gpu)
    builder = _Builder(program, left, whole_blocks)
    for gpu in schedule.gpus:
        yield gpu._replace(blocks=tuple(builder.blocks(on_gpu.get(gpu.id, ()))))


class _Builder:
    """A step states its last wait itself, and each other in a nop before it.

    Every such nop waits, so the kernel counts it, and a step's flag is its position in its block.
    If a wait misses a flag because of idle nops, one of those then goes first in the flag's block.
    The first number that is never raised is then the position of the last step that raises one.
    """

    def __init__(
        self, program: Program, left: Mapping[int, Sequence[Step]], whole_blocks: Set[int]
    ) -> None:
        self._program, self._left, self._whole = program, left, whole_blocks
        self._steps_in = group_by(sorted(left), program.block_of.__getitem__)
        self._waits = {
            index: [
                w for w in program.waits.get(index, ()) if w.target in left or w.target == NEVER
            ]
            for index in left
        }
        kept = [wait for waits in self._waits.values() for wait in waits]
        self._missed = {wait.missed.step for wait in kept if wait.missed}
        self._awaited = {wait.target for wait in kept} | self._missed
        self._flags: dict[int, int] = {}
        for indices in self._steps_in.values():
            length = 0
            for index in indices:
                length += len(self._waits[index][:-1]) + len(left[index])
                self._flags[index] = length - 1

    def blocks(self, of_gpu: Sequence[int]) -> Iterator[Block]:
        old = self._program.blocks
        by_id = {old[block].id: block for block in of_gpu}
        stated = (
            wait
            for block in of_gpu
            for at in self._steps_in.get(block, ())
            for wait in self._waits[at]
        )
        in_vain = {by_id.get(wait.stated_by.depid) for wait in stated if wait.target == NEVER}
        if by_id.keys() == set(range(len(of_gpu))):
            kept = [b for b in of_gpu if b in self._steps_in or b in self._whole or b in in_vain]
            ids = {block: number for number, block in enumerate(kept)}
        else:  # a fault, which new numbers would fix
            ids = {block: old[block].id for block in of_gpu}

        def spelled(wait: Wait) -> tuple[int, int]:
            depid, deps = wait.stated_by.depid, wait.stated_by.deps
            if wait.target != NEVER:
                return ids[by_id[depid]], self._flags[wait.target]
            if depid not in by_id:
                return depid, deps
            names_a_step = 0 <= deps < len(old[by_id[depid]].steps)
            return ids[by_id[depid]], self._first_silent(by_id[depid]) if names_a_step else deps

        for block, number in ids.items():
            steps = [
                step
                for index in self._steps_in.get(block, ())
                for step in self._with_waits(index, list(map(spelled, self._waits[index])))
            ]
            if not self._missed.isdisjoint(self._steps_in.get(block, ())):
                steps.insert(0, _NOP)
            if block in in_vain and old[block].steps and self._first_silent(block) == len(steps):
                steps.append(_NOP)
            yield self._block(block, number, steps)

    def _first_silent(self, block: int) -> int:
        """The position from which on the block raises no flag."""
        raised = (self._flags[i] for i in self._steps_in.get(block, ()) if i in self._awaited)
        return max(raised, default=-1) + 1

    def _with_waits(self, index: int, waits: Sequence[tuple[int, int]]) -> list[Step]:
        own = [step._replace(depid=-1, deps=-1, hasdep=False) for step in self._left[index]]
        own[-1] = own[-1]._replace(hasdep=index in self._awaited)
        steps = [_NOP] * len(waits[:-1]) + own
        for at, (depid, deps) in enumerate(waits):
            steps[at] = steps[at]._replace(depid=depid, deps=deps)
        return steps

    def _block(self, block: int, number: int, steps: Sequence[Step]) -> Block:
        """A runtime would set up a connection that no step uses, and wait for its other end."""
        old, types = self._program.blocks[block], {step.type for step in steps}
        return old._replace(
            id=number,
            send=old.send if types & SENDS or block in self._whole else -1,
            recv=old.recv if types & RECEIVES or block in self._whole else -1,
            steps=tuple(step._replace(s=at) for at, step in enumerate(steps)),
        )

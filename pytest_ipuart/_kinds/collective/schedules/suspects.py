"""The steps that are likely to have a part in a fault, from those that its finding marks."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence

from ...shared.linking import linked
from .model import Schedule
from .program import NEVER, Program
from .proof.execution import execute
from .sizes import lay_out


def silent(program: Program, marked: Sequence[int]) -> list[int]:
    """List the steps that should have raised a flag for which a marked step waits in vain."""
    waits = [wait for index in marked for wait in program.waits.get(index, ())]
    stated = (wait.stated_by for wait in waits if wait.target == NEVER and not wait.missed)
    named = {(step.gpu, step.depid, step.deps) for step in stated}
    lacking = [at for at, step in enumerate(program.steps) if (step.gpu, step.tb, step.s) in named]
    return lacking + [wait.missed.step for wait in waits if wait.missed]


def blocking(program: Program, marked: Sequence[int], slots: int) -> Iterator[int]:
    """The marked, those that they wait for, and the sends that can fill their FIFOs."""
    yield from marked
    waits = (wait for index in marked for wait in program.waits.get(index, ()))
    yield from (wait.target for wait in waits if wait.target != NEVER)
    wanted = set(marked)
    for sends in program.sends.values():
        for position, send in enumerate(sends):
            if send in wanted:
                yield from sends[max(position - slots, 0) : position]


def around(schedule: Schedule, marked: Sequence[int]) -> Iterator[list[int]]:
    """First those that handle the same data, and then all that are in any way ordered with them."""
    program, header, wanted = schedule._program, schedule.header, set(marked)
    layout = lay_out(header, sorted(schedule.gpus, key=lambda gpu: gpu.id), None)
    accesses = execute(program, [], layout, in_place=header.inplace).accesses

    def by_data(index: int) -> Iterator[Hashable]:
        yield from (index, program.senders.get(index, index))
        yield from (("chunk", chunk) for chunks in accesses[index] for chunk in chunks)

    def by_order(index: int) -> Iterator[Hashable]:
        yield from by_data(index)
        yield "block", program.block_of[index]
        yield from (wait.target for wait in program.waits.get(index, ()))

    def joined(keys: Callable[[int], Iterable[Hashable]]) -> list[int]:
        groups = linked(range(len(program.steps)), keys)
        return [index for group in groups if not wanted.isdisjoint(group) for index in group]

    return map(joined, (by_data, by_order))

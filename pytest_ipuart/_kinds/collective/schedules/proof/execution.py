"""One run of a schedule in one placement, and what can reach its outputs."""

from typing import NamedTuple

from ...layout import Layout
from ..program import Program
from ..records import READS_SRC, WRITES_DST, Step

_NOTHING = range(0)

Access = tuple[range, range]
"""The chunks that a step reads and writes, by their numbers. `re` also reads what it writes."""


class Execution(NamedTuple):
    program: Program
    order: list[int]
    layout: Layout
    bases: list[dict[str, int]]
    accesses: list[Access]
    """One for each of the program's steps."""


def execute(program: Program, order: list[int], layout: Layout, *, in_place: bool) -> Execution:
    bases = layout.bases(in_place=in_place)
    accesses = [_access(step, bases[step.gpu]) for step in program.steps]
    return Execution(program, order, layout, bases, accesses)


def _access(step: Step, base: dict[str, int]) -> Access:
    kind, count = step.type, step.cnt
    src, dst = base[step.srcbuf] + step.srcoff, base[step.dstbuf] + step.dstoff
    does_write = kind in WRITES_DST and not (kind == "cpy" and src == dst)
    return (
        range(src, src + count) if kind in READS_SRC else _NOTHING,
        range(dst, dst + count) if does_write else _NOTHING,
    )


class Relevance(NamedTuple):
    """What the outputs depend on, in the order that was run."""

    reads: set[tuple[int, int]]
    """Each step and chunk where the value read flows into an output."""
    chunks: set[int]
    """The outputs, and every chunk among those reads."""


def relevance(execution: Execution) -> Relevance:
    """Liveness, backward through the run.

    ``live`` holds the chunks, and ``live_messages`` the chunks in flight, whose present value
    still reaches an output. A step that makes one of those passes liveness on to its inputs.
    """
    steps, senders = execution.program.steps, execution.program.senders
    live = {
        chunk
        for step, (_, writes) in zip(steps, execution.accesses, strict=True)
        for chunk in writes
        if 0 <= chunk - execution.bases[step.gpu]["o"] < execution.layout.sizes[step.gpu]["o"]
    }
    found = Relevance(set(), set(live))
    live_messages: set[tuple[int, int]] = set()
    for index in reversed(execution.order):
        step, (reads, writes) = steps[index], execution.accesses[index]
        for lane in range(step.cnt):
            if (index, lane) not in live_messages and not (writes and writes[lane] in live):
                continue
            inputs = [reads[lane]] if reads else []
            if step.type == "re":
                inputs.append(writes[lane])
            elif writes:
                live.discard(writes[lane])
            live.update(inputs)
            found.chunks.update(inputs)
            found.reads.update((index, chunk) for chunk in inputs)
            if index in senders:
                live_messages.add((senders[index], lane))
    return found

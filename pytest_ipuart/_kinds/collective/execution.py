"""One run of a schedule in one placement, and what can reach its outputs."""

from typing import NamedTuple

from .layout import Layout
from .program import Program
from .records import READS_SRC, WRITES_DST, Step


class Execution(NamedTuple):
    program: Program
    order: list[int]
    senders: dict[int, int]
    layout: Layout
    bases: list[dict[str, int]]

    def operands(self, step: Step) -> tuple[range, range]:
        """The chunks that a step reads, and those that it writes. `re` also reads the latter."""
        base = self.bases[step.gpu]
        src, dst = base[step.srcbuf] + step.srcoff, base[step.dstbuf] + step.dstoff
        reads = range(src, src + step.cnt * (step.type in READS_SRC))
        is_onto_itself = step.type == "cpy" and src == dst
        return reads, range(dst, dst + step.cnt * (step.type in WRITES_DST and not is_onto_itself))


class Relevance(NamedTuple):
    """What the outputs depend on, in the order that was run."""

    reads: set[tuple[int, int]]
    """Each step and chunk where the value read flows into an output."""
    chunks: set[int]
    """The outputs, and every chunk among those reads."""


def relevance(execution: Execution, output_gpus: range) -> Relevance:
    steps, senders = execution.program.steps, execution.senders
    live = {
        chunk
        for step in steps
        if step.gpu in output_gpus
        for chunk in execution.operands(step)[1]
        if 0 <= chunk - execution.bases[step.gpu]["o"] < execution.layout.sizes[step.gpu]["o"]
    }
    found = Relevance(set(), set(live))
    live_messages: set[tuple[int, int]] = set()
    for index in reversed(execution.order):
        step = steps[index]
        reads, writes = execution.operands(step)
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

"""What each type of step does to symbolic values."""

from ...proof.values import Computation, Memory, Value, moved
from ...records import chunks
from ..records import SENDS, cite
from .execution import Execution


def simulate(execution: Execution) -> Computation:
    steps, senders = execution.program.steps, execution.program.senders
    memory = Memory(execution.layout, execution.bases)
    read, add = memory.read, memory.add
    in_flight: dict[int, list[Value]] = {}
    for index in execution.order:
        step, (reads, writes) = steps[index], execution.accesses[index]
        arrived = in_flight.pop(senders[index]) if index in senders else None
        results = []
        for lane in range(step.cnt):
            value = arrived[lane] if arrived and not reads else read(index, reads[lane])
            if arrived and reads:
                value = add(index, arrived[lane], value)
            elif step.type == "re":
                value = add(index, read(index, writes[lane]), value)
            else:
                value = moved(index, value)
            if writes:
                memory.written[writes[lane]] = value
            results.append(value)
        if step.type in SENDS:
            in_flight[index] = results

    def name(index: int, chunk: int) -> str:
        step, (reads, _) = steps[index], execution.accesses[index]
        buffer = step.srcbuf if chunk in reads else step.dstbuf
        return chunks(buffer, chunk - execution.bases[step.gpu][buffer])

    links = [(link.sender, link.receiver) for link in execution.program.sends]
    return Computation(memory, links, lambda index: cite(steps[index]), name)

"""Whether steps stay inside their buffers, and whether both ends of a connection agree."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ....._core.findings import Finding
from ....._core.identity import Identity
from ....._core.wording import count
from ....shared.linking import linked
from ... import rules
from ...layout import Layout
from ...proof.bounds import Overreach, grouped, leaves
from ...records import chunks
from ..program import Connection, Program
from ..records import Gpu, Step, cite, declared_sizes, operands


class _Mismatch(NamedTuple):
    connection: Connection
    lines: list[str]
    steps: list[Step]


def out_of_bounds(program: Program, gpus: Sequence[Gpu], layout: Layout) -> Iterator[Finding]:
    faults = _overreaches(program.steps, layout.sizes, list(map(declared_sizes, gpus)))
    return grouped(faults)


def _overreaches(
    steps: Sequence[Step], sizes: Sequence[dict[str, int]], declared: Sequence[dict[str, int]]
) -> Iterator[Overreach]:
    for step in steps:
        gpu, number = step.gpu, step.cnt
        for buffer, offset in operands(step):
            true, stated = sizes[gpu][buffer], declared[gpu][buffer]
            if number and not 0 <= offset <= true - number:
                yield Overreach(buffer, cite(step), leaves(chunks(buffer, offset, number), true))
            elif not -1 <= offset < stated and step.type != "rrc":  # the parsers do not test `rrc`
                refusal = f"the parser refuses offset {offset}, as {buffer}_chunks is {stated}"
                yield Overreach(f"{buffer}_chunks", cite(step), refusal)


def unmatched(program: Program) -> Iterator[Finding]:
    steps = program.steps
    faults = []
    for connection in sorted({*program.sends, *program.receives}):
        sends = [steps[index] for index in program.sends.get(connection, ())]
        receives = [steps[index] for index in program.receives.get(connection, ())]
        if [step.cnt for step in sends] != [step.cnt for step in receives]:
            faults.append(_mismatch(connection, sends, receives))
    # One wrong step or peer upsets the connections on both of its sides.
    for group in linked(faults, lambda fault: (fault.connection.sender, fault.connection.receiver)):
        message = "\n".join(line for fault in group for line in fault.lines)
        finding = rules.at_steps(
            rules.UNMATCHED, message, [cite(s) for f in group for s in f.steps]
        )
        yield finding.identified(Identity(_link(fault.connection)) for fault in group)


def _link(connection: Connection) -> str:
    return f"gpu {connection.sender} -> gpu {connection.receiver} on channel {connection.channel}"


def _mismatch(connection: Connection, sends: list[Step], receives: list[Step]) -> _Mismatch:
    link = _link(connection)
    for number, (send, receive) in enumerate(zip(sends, receives, strict=False), 1):
        if send.cnt != receive.cnt:
            sizes = f"is sent with cnt={send.cnt} and received with cnt={receive.cnt}"
            lines = [
                f"{link}: message {number} {sizes}",
                f"sent by {cite(send)}",
                f"received by {cite(receive)}",
            ]
            return _Mismatch(connection, lines, [send, receive])
    spare = max(sends, receives, key=len)[min(len(sends), len(receives))]
    totals = f"{count(len(sends), 'message')} sent, {len(receives):,} received"
    return _Mismatch(connection, [f"{link}: {totals}", f"nothing meets {cite(spare)}"], [spare])

"""Whether steps stay inside their buffers, and whether both ends of a connection agree."""

from collections.abc import Iterator, Sequence

from ..._core.findings import Finding
from ..._core.groups import group_by, linked
from ..._core.wording import count
from . import rules
from .layout import Layout
from .program import Connection, Program
from .records import READS_SRC, WRITES_DST, Gpu, Step, chunks, declared_sizes, describe


def out_of_bounds(program: Program, gpus: Sequence[Gpu], layout: Layout) -> Iterator[Finding]:
    declared = list(map(declared_sizes, gpus))
    safe = [
        {b: min(true[b], stated[b]) for b in "ios"}
        for true, stated in zip(layout.sizes, declared, strict=True)
    ]
    suspects = []
    for step in program.steps:
        gpu, _, _, kind, src, srcoff, dst, dstoff, cnt, _, _, _, _ = step
        if kind in READS_SRC and not 0 <= srcoff < srcoff + cnt <= safe[gpu][src]:
            suspects.append((step, src, srcoff))
        if kind in WRITES_DST and not 0 <= dstoff < dstoff + cnt <= safe[gpu][dst]:
            suspects.append((step, dst, dstoff))
    faults = []
    for step, buffer, offset in suspects:
        true, stated = layout.sizes[step.gpu][buffer], declared[step.gpu][buffer]
        if step.cnt and not 0 <= offset <= true - step.cnt:
            reach = chunks(buffer, offset, step.cnt)
            faults.append(
                (buffer, step, f"{reach} leaves the buffer, which has {count(true, 'chunk')}")
            )
        elif step.type != "rrc" and not -1 <= offset < stated:  # the parsers do not test `rrc`
            refusal = f"the parser refuses offset {offset}, as {buffer}_chunks is {stated}"
            faults.append((f"{buffer}_chunks", step, refusal))
    for group in group_by(faults, lambda fault: fault[0]).values():
        steps = list(dict.fromkeys(step for _, step, _ in group))
        lines = [
            group[0][2],
            f"at {describe(steps[0])}",
            *(f"likewise {describe(s)}" for s in steps[1:]),
        ]
        yield rules.at_steps(rules.BOUNDS, "\n".join(lines), steps[:1])


def unmatched(program: Program) -> Iterator[Finding]:
    steps = program.steps
    faults = []
    for connection in sorted({*program.sends, *program.receives}):
        sends = [steps[index] for index in program.sends.get(connection, ())]
        receives = [steps[index] for index in program.receives.get(connection, ())]
        if [step.cnt for step in sends] != [step.cnt for step in receives]:
            faults.append((connection, *_disagreement(connection, sends, receives)))
    # One wrong step or peer upsets the connections on both of its sides.
    for group in _by_cause(faults):
        lines = [line for _, message, _ in group for line in message]
        yield rules.at_steps(
            rules.UNMATCHED, "\n".join(lines), [s for _, _, steps in group for s in steps]
        )


_Fault = tuple[Connection, list[str], list[Step]]


def _by_cause(faults: list[_Fault]) -> list[list[_Fault]]:
    return linked(faults, lambda fault: fault[0][:2])


def _disagreement(
    connection: Connection, sends: list[Step], receives: list[Step]
) -> tuple[list[str], list[Step]]:
    headline = "gpu {} -> gpu {} on channel {}: ".format(*connection)
    for number, (send, receive) in enumerate(zip(sends, receives, strict=False), 1):
        if send.cnt != receive.cnt:
            sizes = (
                f"message {number} is sent with cnt={send.cnt} and received with cnt={receive.cnt}"
            )
            return [
                headline + sizes,
                f"sent by {describe(send)}",
                f"received by {describe(receive)}",
            ], [send, receive]
    spare = max(sends, receives, key=len)[min(len(sends), len(receives))]
    totals = f"{count(len(sends), 'message')} sent, {len(receives):,} received"
    return [headline + totals, f"nothing meets {describe(spare)}"], [spare]

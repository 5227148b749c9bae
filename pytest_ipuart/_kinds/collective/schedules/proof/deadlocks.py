"""Why a run got stuck, and at which sizes."""

from collections.abc import Iterable, Iterator

from ....._core.findings import Finding
from ....._core.wording import count, runs
from ...proof import cycles
from ...records import ToFix, message_size
from ..program import NEVER, Program
from ..records import RECEIVES, SENDS, Header, Step, cite
from ..runtimes import MAX_COUNT, Fifo
from .progress import Stall, run

_SEND_LESS = (
    "Lower `maxBytes`, or reorder one of the steps listed. "
    "If you never send that much, state your size in the setting `collective.max_bytes`."
)
_COUNT_AGAIN = (
    "Give the `nop` its `depid` and `deps`, "
    "or remove it and lower each `deps` that names a later step."
)
_SIGNAL_ELSEWHERE = "Put the `hasdep` on a step that is no `nop`, and wait for that one."
_WAIT_BY_POSITION = "Set `deps` to the step's position in its block, counted from 0."


def least_that_runs(program: Program, fifo: Fifo) -> int | None:
    """Find the fewest chunks in a piece with which a run that got stuck would not.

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
        if stall.awaited:
            return f"waits for {cite(stall.awaited)}"
        if stall.on == "data":
            return f"waits for data from gpu {block.recv}"
        size = f"{fifo.slots} slots of {count(fifo.piece_chunks, 'chunk')}"
        return f"waits for room in the FIFO to gpu {block.send}, which is full ({size})"

    stuck = {
        block: _in_vain(program, stall)
        if stall.block == NEVER
        else cycles.Stuck(
            cite(steps[stall.step]),
            stall.on,
            why(stall),
            stall.block,
            _remedy(program, stalls, stall),
        )
        for block, stall in stalls.items()
    }
    # The more chunks a piece must hold, the smaller the messages that hang.
    for finding in cycles.explain(stuck, when, advice, amount=safe_chunks or MAX_COUNT + 1):
        yield finding._replace(cure=_SEND_LESS) if safe_chunks else finding


def _in_vain(program: Program, stall: Stall) -> cycles.Stuck:
    """Explain a wait that no flag ends. The file may show a `hasdep` that seems to end it."""
    waiting = cite(program.steps[stall.step])
    _, stated, missed = next(each for each in program.waits[stall.step] if each.target == NEVER)
    deps, awaited = stated.deps, (stated.gpu, stated.depid)
    steps = next(each.steps for each in program.blocks if (each.gpu, each.id) == awaited)
    seeming = (at for at, step in enumerate(steps) if step.hasdep and max(at, step.s) >= deps)
    at = missed.position if missed else next(seeming, None)
    if at is None:
        cause, cure = f"tb {stated.depid} has no hasdep from step {deps} on", ""
        culprit, flaw = next((step for step in steps if step.s == deps), None), 'lacks hasdep="1"'
    elif steps[at].type == "nop":
        cause = f"{cite(steps[at])} has hasdep, but a nop raises no flag"
        culprit, flaw, cure = steps[at], "raises no flag", _SIGNAL_ELSEWHERE
    else:
        idle = [step for step in steps[:at] if step.type == "nop" and step.depid < 0]
        cause = f"deps={deps}, but the kernel counts {cite(steps[at])} as step {at - len(idle)}, "
        if missed:
            lines = runs(step.line for step in idle)
            cause += f"as it skips {count(len(idle), 'nop')} with no depid, at line {lines}"
            culprit, flaw, cure = idle[0], "has no depid, so it is not counted", _COUNT_AGAIN
        else:
            cause += "as it ignores `s`"
            culprit, flaw, cure = steps[at], f"counts as step {at - len(idle)}", _WAIT_BY_POSITION
    remedy = ToFix(culprit, f"{flaw}, and {waiting.place} waits in vain") if culprit else None
    why = f"waits for a flag that is never raised: {cause}"
    return cycles.Stuck(waiting, stall.on, why, None, remedy, cure)


def _remedy(program: Program, stalls: dict[int, Stall], stall: Stall) -> ToFix | None:
    waiting = cite(program.steps[stall.step]).place
    steps: Iterable[Step]
    if stall.awaited:
        steps = [stall.awaited]
        why = f"never ends, and {waiting} waits for it"
    else:
        types, verb = (SENDS, "sends") if stall.on == "data" else (RECEIVES, "receives")
        to_come = program.steps[stalls[stall.block].step : program.extents[stall.block].stop]
        steps = (step for step in to_come if step.type in types and step.cnt)
        why = f"never {verb}, and {waiting} waits for it"
    return next((ToFix(step, why) for step in steps), None)


def _size_note(header: Header, fifo: Fifo, safe_chunks: int | None) -> list[str]:
    """The end of the headline, and any advice."""
    if safe_chunks is None:
        return ["hangs at any size"]
    safe = fifo.piece_bytes // safe_chunks * header.nchunksperloop
    below = ", but that is below minBytes" if safe < (header.min_bytes or 0) else ""
    return [f"hangs above {message_size(safe)}", f'maxBytes="{safe}" would be safe{below}']

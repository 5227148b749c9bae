"""A thread block of a schedule, as the report shows it."""

from collections.abc import Sequence

from ..records import Lane, Shown, Step
from .records import Gpu, operation


def lane(gpus: Sequence[Gpu], step: Step) -> Lane:
    """The block that holds this step."""
    block = next(
        b
        for gpu in gpus
        for b in gpu.blocks
        if (b.gpu, b.id) == (step.gpu, step.tb) and step in b.steps
    )
    peers = [
        f"{verb} gpu {peer}"
        for verb, peer in (("to", block.send), ("from", block.recv))
        if peer >= 0
    ]
    return Lane(", ".join([*peers, f"channel {block.chan}"]), list(map(_shown, block.steps)))


def _shown(step: Step) -> Shown:
    waits = f", after tb {step.depid} step {step.deps}" if step.depid >= 0 else ""
    detail = f"line {step.line}{waits}{', signals' if step.hasdep else ''}"
    return Shown(step, f"step {step.s}: {operation(step)}", detail)

"""Whether each start has its done, and each send its recv."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain

from ...._core.groups import group_by
from ...._core.wording import excerpt, listing
from .collectives import Collective, is_for_host
from .opcodes import STAGES, WAITING
from .syntax import Computation, Instruction

Fault = tuple[Instruction, str]

# These can take a start to another place, such as the next turn of a loop, where it is awaited.
_CARRIERS = (
    "tuple", "get-tuple-element", "parameter", "while", "call", "conditional", "opt-barrier",
    "copy", "domain", "custom-call",
)  # fmt: skip
_STAGE = re.compile(r"-(?:start|update|done)\Z")


def unawaited(computation: Computation) -> Iterator[Fault]:
    """An update ends one stage as a done does, and begins the next as a start does."""
    staged = [
        each
        for each in computation.notable
        if each.opcode.endswith(STAGES) and not is_for_host(each)
    ]
    waiters: dict[str, list[Instruction]] = {
        e.name: [] for e in staged if not e.opcode.endswith("-done")
    }
    for waiter in (each for each in staged if each.opcode.endswith(WAITING)):
        name = "".join(waiter.operands[:1])
        taken = computation.operand(waiter, name)
        if "#" in name or taken.opcode in _CARRIERS:
            continue
        if name in waiters and _STAGE.sub("", taken.opcode) == _STAGE.sub("", waiter.opcode):
            waiters[name].append(waiter)
        else:
            yield (
                waiter,
                f"it takes the {excerpt(taken.opcode)} {taken.label}, which is not its start",
            )
    carried = _carried(computation) if not all(waiters.values()) else set()
    for start in staged:
        if len(found := waiters.get(start.name, ())) > 1:
            yield start, f"it is awaited more than once: {listing([e.label for e in found])}"
        elif start.name in waiters and not found and start.name not in carried:
            yield start, "no done waits for it"


def _carried(computation: Computation) -> set[str]:
    found = {computation.root}
    for each in computation.instructions:
        taken = (name for name in each.operands if each.opcode in _CARRIERS or "#" in name)
        found.update(name.partition("#")[0] for name in taken)
    return found


def unanswered(ends: Sequence[Collective]) -> Iterator[Fault]:
    """Hold the sends and the recvs of each type and size to the same pairs of devices."""
    for alike in group_by(ends, lambda e: tuple((a.type, a.bytes) for a in e.moved)).values():
        distinct = {(each.op, each.devices): each for each in reversed(alike)}
        for op, other in (("send", "recv"), ("recv", "send")):
            answered = set(chain(*(d.members for side, d in distinct if side == other)))
            for (side, devices), each in distinct.items():
                if side == op and (lone := [p for p in devices.members if p not in answered]):
                    pairs = listing([f"{source} -> {target}" for source, target in lone])
                    what = listing(list(map(str, each.moved)))
                    yield each.instruction, f"no {other} of {what} has the devices {pairs}"

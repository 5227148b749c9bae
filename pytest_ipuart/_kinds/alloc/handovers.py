"""One value taking the place of another, in the step in which that one ends."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from .records import Request, Reuse


def is_handover(old: Request, new: Request) -> bool:
    """Say whether the program means two values that share bytes to do so."""
    if not (old.span and new.span):
        return False
    match allowed_reuse(old, new):
        case "anywhere":
            return True
        case "same start":
            return old.span[0] == new.span[0]
        case "same span":
            return old.span == new.span
        case "never":
            return False


def is_stated_handover(requests: Sequence[Request], old: int, new: int) -> bool:
    """Say whether a document lets the buffer at ``new`` overwrite the one at ``old`` in place."""
    return requests[new].reuses == old and not what_bars_reuse(requests[old], requests[new])


def what_bars_reuse(old: Request, new: Request) -> str:
    """Say why a document's buffer cannot overwrite another in place, or nothing if it can."""
    if old.last != new.first:
        return f"that one's last step is {old.last}, and this one's first is {new.first}"
    if not (old.span and new.span) or (old.memory, old.span[0]) != (new.memory, new.span[0]):
        return "the two have different offsets"
    return ""


def allowed_reuse(old: Request, new: Request) -> Reuse:
    if not (old.use and new.use) or old.last != new.first or old.use.is_kept:
        return "never"
    return new.use.over_input if new.use.made_at in old.use.read_at else new.use.over_other


class StrayRead(NamedTuple):
    position: int
    step: int
    reach: int


def stray_uses(requests: Sequence[Request]) -> Iterator[StrayRead]:
    """Give the furthest use of each of a document's buffers that is used outside its lifetime."""
    for index, request in enumerate(requests):
        if steps := request.used_at:
            early, late = request.first - steps[0], steps[-1] - request.last
            if early > 0 or late > 0:
                yield StrayRead(index, steps[0] if early > late else steps[-1], request.last)


def stray_reads(requests: Sequence[Request]) -> list[StrayRead]:
    """Give one read of each value that is read before its first step or beyond its reach.

    A loop's or a branch's value goes on under other names. So a value reaches to its last step,
    and on through each value at the same address that starts exactly there.
    """
    # Taken from the latest start back, whatever starts where a value ends is known before it.
    # Of those that start in one step, the longer ones come first, for those that also end in it.
    onward: dict[tuple[int, int, int], int] = {}
    living = [(r.first, r.last, index) for index, r in enumerate(requests) if r.first <= r.last]
    found = []
    for first, last, index in sorted(living, reverse=True):
        request = requests[index]
        if not (request.span and request.use):
            continue
        place = (request.arena, request.span[0])
        reach = onward.get((*place, last), last)
        onward[*place, first] = max(reach, onward.get((*place, first), reach))
        strays = [step for step in request.use.read_at if not first <= step <= reach]
        if strays and request.is_judged:
            found.append(StrayRead(index, max(strays), reach))
    return sorted(found)

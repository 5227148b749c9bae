"""One value taking the place of another, in the step in which that one ends."""

from collections.abc import Sequence

from .records import Request, Reuse


def is_handover(old: Request, new: Request) -> bool:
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


def allowed_reuse(old: Request, new: Request) -> Reuse:
    if not (old.use and new.use) or old.last != new.first or old.use.is_kept:
        return "never"
    return new.use.over_input if new.use.made_at in old.use.read_at else new.use.over_other


def late_reads(requests: Sequence[Request]) -> list[tuple[int, int, int]]:
    """Each value that is read beyond its reach: its position, its reach, and the step of the read.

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
        if request.use.is_judged and (read := max(request.use.read_at, default=reach)) > reach:
            found.append((index, reach, read))
    return sorted(found)

"""Old lifetimes in today's steps, so that only what does not follow the schedule differs."""

from msgspec import structs

from ..._core.wording import runs
from .alignment import Alignment
from .entries import Entry


def renumbered(old: Entry, new: Entry | None, alignment: Alignment) -> Entry:
    """Number an old entry's steps as today. An end that follows the schedule is the new one."""
    if not old.has_steps:
        return old
    if not (new and new.has_steps):
        new = structs.replace(old, first=alignment.image(old.first)[0], last=None, pieces=())

    def step(was: int, now: int | None, *, follows: bool) -> int:
        low, high = alignment.image(was)
        return low if now is None else now if follows else min(max(low, now), high)

    first = step(old.first, new.first, follows=alignment.start_follows(old, new))
    last = old.last
    if last is not None:
        last = step(last, new.last, follows=alignment.last_follows(old, new))
    pieces = []
    theirs = new.pieces if len(new.pieces) == len(old.pieces) else None
    for index, piece in enumerate(old.pieces):
        ends = zip(piece[:2], theirs[index][:2] if theirs else (None, None), strict=True)
        begin, end = (
            step(a, b, follows=b is not None and alignment.follows(a, b)) for a, b in ends
        )
        pieces.append(piece._replace(first=begin, last=end))
    return structs.replace(old, first=first, last=last, pieces=tuple(pieces))


def how_it_follows(old: Entry, new: Entry, alignment: Alignment) -> str:
    """Say which ends of a lifetime went to another step along with the schedule, if any did."""
    if not (old.has_steps and new.has_steps):
        return ""
    ends = (
        ("start", old.first, new.first, alignment.start_follows(old, new)),
        ("end", old.last, new.last, alignment.last_follows(old, new)),
    )
    return "; ".join(
        _moved_end(end, was, now, alignment)
        for end, was, now, follows in ends
        if follows and was is not None and now is not None and alignment.image(was) != (now, now)
    )


def how_uses_changed(old: Entry, new: Entry, alignment: Alignment) -> str:
    """Say how the steps that use a buffer changed, unless they were only numbered anew."""
    if len(old.used_at) == len(new.used_at):
        images = zip(map(alignment.image, old.used_at), new.used_at, strict=True)
        if all(low <= now <= high for (low, high), now in images):
            return ""
    was = {alignment.image(step)[0] for step in old.used_at}
    sorts = (("no longer", was.difference(new.used_at)), ("now", set(new.used_at) - was))
    told = [f"{words} used at {runs(steps)}" for words, steps in sorts if steps]
    numbering = " as steps are now numbered" if alignment.shifts else ""
    return "; ".join(told) + numbering if told else "two steps that used it are now one"


def _moved_end(end: str, was: int, now: int, alignment: Alignment) -> str:
    if now in alignment.new_steps and was not in alignment.gone_steps:
        return f"now {end}s in a new step"
    low, high = alignment.image(was)
    way = "later" if now > high else "sooner" if now < low else ""
    told = f"its {end} was in old step {was}, where the schedule changed"
    return f"{told}, and is now {way}" if way else told

"""Recognising an error in another build, where ids, lines and order are all different."""

from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

from .groups import match

Circumstances = tuple[tuple[str, str], ...]
Amounts = tuple[tuple[str, int | float], ...]


def amounts(**named: float) -> Amounts:
    """Name the ways in which a fault can grow. One that is left out counts as 0."""
    return tuple(sorted((name, amount) for name, amount in named.items() if amount))


class Identity(NamedTuple):
    """One fault. Baselines hold these texts, so a kind must never reword them."""

    what: str
    """What is at fault, in terms that a rebuild keeps."""
    at: Circumstances = ()
    """Named particulars, such as steps and address. If just one differs, the fault is the same."""
    amounts: Amounts = ()
    """How bad the fault is, in each way in which it can grow."""
    rule: str = ""
    meaning: str = ""
    """A digest of the artifact if other faults could hide behind this one, and else empty."""
    is_older: bool = False
    """Whether baseline format 1 recorded it, so that it bounds only the amounts that it states."""

    def growth(self, then: "Identity") -> tuple[str, float, float] | None:
        """Find an amount that is higher than it was then: its name, and its old and new value."""
        old = dict(then.amounts)
        bounded = ((name, now) for name, now in self.amounts if name in old or not then.is_older)
        return next(((n, old.get(n, 0), now) for n, now in bounded if now > old.get(n, 0)), None)


def pair_up(old: Sequence[Identity], new: Sequence[Identity]) -> dict[int, int]:
    """Map the position of each fault in ``new`` that ``old`` has too to its position in ``old``.

    No old one serves twice. The closest pairs are made first, so that a new fault cannot take the
    place of a like one that has not moved.
    """

    def without(moved: str | None) -> Callable[[tuple[int, Identity]], Hashable]:
        def key(item: tuple[int, Identity]) -> Hashable:
            _, fault = item
            stayed = frozenset(each for each in fault.at if each[0] != moved)
            return fault.rule, fault.what, fault.meaning, stayed

        return key

    def largest_first(item: tuple[int, Identity]) -> float:
        return -sum(amount for _, amount in item[1].amounts)

    before, after = (sorted(enumerate(side), key=largest_first) for side in (old, new))
    movable = sorted({name for fault in (*old, *new) for name, _ in fault.at})
    pairs, _, _ = match(before, after, [lambda item: item[1], *map(without, [None, *movable])])
    return {now: then for (then, _), (now, _) in pairs}

"""Grouping by shared keys."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import TypeVar

T = TypeVar("T")
K = TypeVar("K", bound=Hashable)
_MOST_HOLDERS = 8


def group_by(items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    groups: dict[K, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def most_first(counts: Mapping[str, int]) -> list[tuple[str, int]]:
    """Sort counts from the highest down. Unlike in Counter.most_common, ties go by name."""
    return sorted(counts.items(), key=lambda item: (-item[1], item[0]))


def match(
    old: Sequence[T],
    new: Sequence[T],
    keys: Iterable[Callable[[T], Hashable]],
    accept: Callable[[T, T], bool] | None = None,
) -> tuple[list[tuple[T, T]], list[T], list[T]]:
    """Pair items by each key in turn, the surest first: (pairs, old ones left, new ones left)."""
    pairs = []
    for key in keys:
        if not old or not new:
            break
        waiting = group_by(new, key)
        for stack in waiting.values():
            stack.reverse()  # so that the first is on top
        unmatched = []
        for item in old:
            alike = waiting.get(key(item))
            if alike and (accept is None or accept(item, alike[-1])):
                pairs.append((item, alike.pop()))
            else:
                unmatched.append(item)
        old = unmatched
        new = [item for stack in waiting.values() if stack for item in reversed(stack)]
    return pairs, list(old), list(new)


def match_cheapest(
    old: Sequence[T], new: Sequence[T], candidates: Iterable[tuple[float, int, int]]
) -> tuple[list[tuple[T, T]], list[T], list[T]]:
    """Like ``match``, from (cost, old position, new position), taking the cheapest pair first."""
    left, right = dict(enumerate(old)), dict(enumerate(new))
    pairs = [
        (left.pop(i), right.pop(j)) for _, i, j in sorted(candidates) if i in left and j in right
    ]
    return pairs, list(left.values()), list(right.values())


def most_alike(
    old: Sequence[T], new: Sequence[T], traits: Callable[[T], Iterable[Hashable]]
) -> tuple[list[tuple[T, T]], list[T], list[T]]:
    """Pair the items that share the largest part of their traits. Also return those left over.

    A trait that many items have tells little, and is ignored. That bounds the candidates.
    """
    before, after = ([Counter(traits(item)) for item in side] for side in (old, new))
    holders = group_by(((t, j) for j, own in enumerate(after) for t in own), lambda each: each[0])
    sizes = [own.total() for own in after]
    candidates = []
    for i, own in enumerate(before):
        shared, size = Counter[int](), own.total()
        for trait, times in own.items():
            if len(others := holders.get(trait, ())) <= _MOST_HOLDERS:
                for _, j in others:
                    shared[j] += min(times, after[j][trait])
        candidates += [(-both / (size + sizes[j] - both), i, j) for j, both in shared.items()]
    return match_cheapest(old, new, candidates)

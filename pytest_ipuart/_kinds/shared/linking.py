"""Things that belong together, directly or through others."""

from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

from ..._core.groups import group_by

T = TypeVar("T")


class DisjointSets:
    """Disjoint sets, each known by one of its members."""

    def __init__(self) -> None:
        self._parent: dict[Hashable, Hashable] = {}

    def find(self, key: Hashable) -> Hashable:
        parent = self._parent
        while (above := parent.get(key, key)) != key:
            parent[key] = parent.get(above, above)
            key = parent[key]
        return key

    def join(self, one: Hashable, other: Hashable) -> None:
        self._parent[self.find(one)] = self.find(other)


def linked(items: Iterable[T], keys: Callable[[T], Iterable[Hashable]]) -> list[list[T]]:
    """Groups of items that share a key, directly or through others, in their first order."""
    sets, anchored = DisjointSets(), []
    for item in items:
        first, *rest = keys(item)
        for key in rest:
            sets.join(key, first)
        anchored.append((first, item))
    groups = group_by(anchored, lambda pair: sets.find(pair[0]))
    return [[item for _, item in group] for group in groups.values()]

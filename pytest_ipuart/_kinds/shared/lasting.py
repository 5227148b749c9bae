"""What tells a record from its like after a rebuild, which renumbers and shifts them."""

from bisect import bisect_left
from collections.abc import Hashable, Sequence
from typing import Any

from ..._core.groups import group_by


def name_key(name: str) -> str:
    """Return a name less the digits at its end, which a rebuild may renumber."""
    return name.rstrip("0123456789")


def ranks(sorts: Sequence[Hashable], places: Sequence[Any]) -> list[int]:
    """Rank each record by place, from 1, among those of its sort. A shift changes no rank."""
    alike = group_by(range(len(sorts)), sorts.__getitem__)
    ordered = {sort: sorted(places[index] for index in indices) for sort, indices in alike.items()}
    return [bisect_left(ordered[sort], at) + 1 for sort, at in zip(sorts, places, strict=True)]

"""The runs that one module has beyond another, as far as no change accounts for them."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from ...._core.groups import group_by
from ...._core.wording import count, excerpt
from .canonical import Row, Site, Tally

_NO_RUNS = Tally(0, ())


class Surplus(NamedTuple):
    """The runs of a row that its side has beyond the other."""

    row: Row
    runs: int
    own: Tally
    other: Tally

    @property
    def sent(self) -> int:
        return self.runs * self.row.sent

    @property
    def sites(self) -> list[Site]:
        """List the sources that have more runs than on the other side, the most first."""
        more = _by_origin(self.own.sites) - _by_origin(self.other.sites)
        sites = [site for site, _ in self.own.sites.most_common()]
        grown = [site for site in sites if site.origin in more]
        return sorted(grown, key=lambda site: -more[site.origin]) or sites

    @property
    def is_of_partitioner(self) -> bool:
        """Whether its places show that the program did not ask for it."""
        places = [site.place for site in self.sites]
        return bool(places) and all(each.op_name and not each.is_by_hand for each in places)

    @property
    def array(self) -> str:
        shapes = {site.shape for site in self.sites}
        size = f"{self.row.type} of {count(self.row.bytes, 'byte')}"
        return excerpt(shapes.pop() if len(shapes) == 1 else size)

    def __str__(self) -> str:
        return f"{excerpt(self.row.op)} {self.array} over {self.row.devices}"


Key = Callable[[Surplus], Hashable]


@dataclass
class Unexplained:
    """The surplus of each side that no change has accounted for yet."""

    gone: list[Surplus]
    came: list[Surplus]

    @classmethod
    def between(cls, old: Mapping[Row, Tally], new: Mapping[Row, Tally]) -> "Unexplained":
        return cls(_beyond(old, new), _beyond(new, old))

    def alike(self, key: Key) -> list[tuple[list[Surplus], list[Surplus]]]:
        """List what went and what came for each key that both sides have."""
        gone, came = group_by(self.gone, key), group_by(self.came, key)
        return [(gone[each], came[each]) for each in gone if each in came]

    def take(self, explained: Iterable[Surplus]) -> None:
        rows = {each.row for each in explained}
        self.gone = [each for each in self.gone if each.row not in rows]
        self.came = [each for each in self.came if each.row not in rows]

    def take_pairs(self, key: Key) -> list[tuple[Surplus, Surplus]]:
        """Pair only where a key singles out one row on each side."""
        pairs = [(was[0], now[0]) for was, now in self.alike(key) if len(was) == len(now) == 1]
        self.take(each for pair in pairs for each in pair)
        return pairs


def total_bytes(side: Iterable[Surplus]) -> int:
    return sum(each.runs * each.row.bytes for each in side)


def _beyond(own: Mapping[Row, Tally], others: Mapping[Row, Tally]) -> list[Surplus]:
    both = ((row, tally, others.get(row, _NO_RUNS)) for row, tally in own.items())
    return [Surplus(row, a.runs - b.runs, a, b) for row, a, b in both if a.runs > b.runs]


def _by_origin(sites: Counter[Site]) -> Counter[Hashable]:
    origins = Counter[Hashable]()
    for site, runs in sites.items():
        origins[site.origin] += runs
    return origins

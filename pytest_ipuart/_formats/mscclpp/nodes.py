"""Walk a plan's JSON. A missing key or a wrong index is noted as a flaw, and gets a stand-in."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from ..._core.findings import JsonPath
from ..._core.wording import count
from ..._kinds.collective.plans.records import Flaw, over_limit

T = TypeVar("T")


class Node(NamedTuple):
    """An object of the JSON, which notes its own flaws."""

    keys: Mapping[str, Any]
    path: JsonPath
    flaws: list[Flaw]

    def flaw(self, sort: str, message: str, *, is_fatal: bool = True) -> None:
        self.flaws.append(Flaw(sort, self.path, message, is_fatal))

    def need(self, key: str, stand_in: Any, *, is_fatal: bool = True) -> Any:
        if key in self.keys:
            return self.keys[key]
        self.flaw(f"no {key}", f"the key '{key}' is missing", is_fatal=is_fatal)
        return stand_in

    def limit(self, what: str, number: int, limit: int) -> None:
        self.flaws.extend(over_limit(self.path, what, number, limit))

    def child(self, key: str) -> "Node":
        return Node(self.keys[key], (*self.path, key), self.flaws)

    def children(self, key: str) -> Iterator["Node"]:
        for position, keys in enumerate(self.keys.get(key, ())):
            yield Node(keys, (*self.path, key, position), self.flaws)

    def needed_children(self, key: str, *, is_fatal: bool = True) -> Iterator["Node"]:
        self.need(key, (), is_fatal=is_fatal)
        return self.children(key)

    def look_up(self, table: Sequence[T], position: int, what: str, owner: str, none: T) -> T:
        if 0 <= position < len(table):
            return table[position]
        listed = f"the {owner} lists {count(len(table), what)}"
        self.flaw(f"no such {what} in the {owner}", f"there is no {what} {position}: {listed}")
        return none

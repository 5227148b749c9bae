"""A collective instruction, and the bytes that it makes a device send."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from ...._core.groups import group_by
from ...._core.wording import count, excerpt, listing

OPS = (
    "all-reduce", "all-gather", "reduce-scatter", "all-to-all", "ragged-all-to-all",
    "collective-permute", "collective-broadcast", "send",
)  # fmt: skip
_MOST_PLACES = 8
_BY_HAND = re.compile(r"\b(?:shard_map|shmap_body|pmap|psum|pmax|pmin|reduce_scatter)")


class Array(NamedTuple):
    type: str
    sizes: tuple[int, ...]
    bytes: int

    def __str__(self) -> str:
        return excerpt(f"{self.type}[{','.join(map(str, self.sizes))}]", 80)


@dataclass(frozen=True, eq=False)
class Devices:
    """Groups, or pairs of a source and a target. Equal ones are one object, as they are large."""

    members: tuple[tuple[int, ...], ...]
    are_pairs: bool

    @cached_property
    def most(self) -> int:
        """The size of the largest group."""
        return max(map(len, self.members), default=1) or 1

    @cached_property
    def are_apart(self) -> bool:
        """Whether any group or pair has two devices."""
        return any(len(set(each)) > 1 for each in self.members)

    @cached_property
    def as_sets(self) -> frozenset[frozenset[int]]:
        return frozenset(map(frozenset, self.members))

    @cached_property
    def spelled(self) -> str:
        if self.are_pairs:
            return listing([" -> ".join(map(str, pair)) for pair in self.members], 8) or "none"
        return listing([f"{{{listing(list(map(str, each)), 8)}}}" for each in self.members], 4)

    def __str__(self) -> str:
        return self._summary

    @cached_property
    def _summary(self) -> str:
        if self.are_pairs:
            return count(len(self.members), "pair")
        devices = count(self.most, "device")
        if len(self.members) == 1:
            return devices
        are_even = all(len(each) == self.most for each in self.members)
        return f"{len(self.members):,} groups of {'' if are_even else 'up to '}{devices}"


class Place(NamedTuple):
    """Where an instruction comes from. Any part may be empty."""

    op_name: str
    function: str
    at: str
    """The file and the line."""
    is_of_value: bool = False
    """Whether this is where the collective's operand was made, as it has no place of its own."""
    beside: str = ""
    """The line of one of the collectives that the compiler combined with this one."""

    @property
    def is_by_hand(self) -> bool:
        """Whether it lies where a program names its collectives itself."""
        return bool(_BY_HAND.search(self.op_name))

    def __str__(self) -> str:
        words = ["of a value"] * self.is_of_value + [f"from {self.op_name}"] * bool(self.op_name)
        if self.at or (self.function and not self.beside):
            words.append(f"at {self.at}" if self.at else f"in {self.function}")
        if self.beside:
            words.append(f"(combined with a collective at {self.beside})")
        return " ".join(words)


class Load(NamedTuple):
    array: Array
    place: Place


class Operation(NamedTuple):
    op: str
    reducer: str
    devices: Devices
    loads: tuple[Load, ...]
    is_uncounted: bool
    """Whether it lies in a loop with no trip count, which is taken to run once."""


def sent(op: str, devices: Devices, size: int) -> int:
    """Give the bytes that a device sends for an array of this size, if its group is a ring."""
    if op == "send" and not devices.members:
        return size
    if devices.are_pairs or op == "collective-broadcast":
        return size if devices.are_apart else 0
    return (2 if op == "all-reduce" else 1) * size * (devices.most - 1) // devices.most


def worded_places(places: Iterable[Place], between: str) -> str:
    """Word the first few places. Of several on one line, the first stands for all."""
    lines = group_by(filter(any, places), lambda place: place.at or place).values()
    shown = [first for first, *_ in islice(lines, _MOST_PLACES)]
    shown[1:] = [e._replace(op_name="", beside="") if e.at else e for e in shown[1:]]
    worded = [excerpt(str(each), 700) for each in shown]
    if rest := len(lines) - len(worded):
        worded.append(count(rest, "other place"))
    return between.join(worded)


def element_bytes(type_: str) -> int:
    """The first number in a type's name is its bits, and `pred` has none."""
    bits = re.search("[0-9]{1,4}", type_)
    return -(-int(bits[0]) // 8) if bits else 1


def runs_of(number: int, *, is_uncounted: bool) -> str:
    return count(number, "run") + " for each turn of a loop with no trip count" * is_uncounted

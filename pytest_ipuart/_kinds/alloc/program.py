"""What the plan of a compiled program tells, beyond its requests."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from boltons.dictutils import FrozenDict

from ..._core.facts import Facts
from .records import Request, Span
from .usage import Usage


class Clash(NamedTuple):
    """Two requests that may not share bytes, and do."""

    pair: tuple[int, int]
    """Their positions among the requests, the lower first."""
    shared: Span
    first: int
    last: int
    """The last of the steps in which they meet."""
    cause: str = ""
    """What writes one over the other, if their lifetimes alone do not show it."""


class Program(NamedTuple):
    facts: Facts
    usage: Usage
    operations: Mapping[int, str]
    """What runs in each step."""
    why_unknown: str = ""
    """For the facts that are None."""
    cures: Mapping[str, str] = FrozenDict()
    """By rule, for users who run the compiler and do not write it."""
    scratches: tuple[Request, ...] = ()
    unplaced: tuple[Request, ...] = ()
    """The values that the plan leaves to a runtime."""
    has_lasting_origins: bool = False
    """Whether a value's origin is a place in the author's code, and so says who the value is."""
    clashes: Sequence[Clash] | None = None
    """The reader's own finding, for a program whose lifetimes cannot tell what may share bytes."""
    cpu_operators: Mapping[str, int] | None = None
    """Their number by type, if the program is divided between a CPU and an NPU."""

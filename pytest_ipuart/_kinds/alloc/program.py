"""What the plan of a compiled program tells, beyond its requests."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from boltons.dictutils import FrozenDict

from ..._core.facts import Facts
from .records import Request
from .usage import Usage


class Call(NamedTuple):
    """An operation that runs other code, and so takes several steps."""

    first: int
    last: int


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
    calls: Sequence[Call] = ()
    cpu_operators: Mapping[str, int] | None = None
    """Their number by type, if the program is divided between a CPU and an NPU."""

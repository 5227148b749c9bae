"""What the plan of a compiled program tells, beyond its requests."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from boltons.dictutils import FrozenDict

from ..._core.facts import Facts
from ..._core.form import Record
from .npu.records import Operator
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


class CpuOperator(NamedTuple):
    type: str
    step: int
    outputs: Sequence[str]
    is_custom: bool


def counted_by_type(operators: Iterable[CpuOperator]) -> Counter[str]:
    return Counter(each.type for each in operators)


class Offload(NamedTuple):
    """How a program's operators are divided between a CPU and an NPU."""

    on_the_cpu: Sequence[CpuOperator] | None
    """It is None if the program's facts are unknown."""
    on_the_npu: Sequence[tuple[str, Record]]
    """For each run of the NPU, the name of its first output, and what a golden keeps of it."""
    programs: Sequence[Operator] = ()
    """What each run of the NPU does."""
    known_types: Sequence[str] = ()
    """The types of operator that any program of this format may have."""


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
    offload: Offload | None = None

    @property
    def cpu_operators(self) -> Mapping[str, int] | None:
        """The number of the operators on the CPU, by type."""
        on_the_cpu = self.offload.on_the_cpu if self.offload else None
        return None if on_the_cpu is None else counted_by_type(on_the_cpu)

"""Findings on steps that reach outside a buffer."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ...._core.findings import Finding
from ...._core.groups import group_by
from ...._core.identity import Identity
from ...._core.wording import count
from .. import rules
from ..records import Cited


class Overreach(NamedTuple):
    cause: str
    """The buffer, or the attribute, that is too small."""
    step: Cited
    message: str
    cure: str = ""


def leaves(operand: str, size: int) -> str:
    return f"{operand} leaves the buffer, which has {count(size, 'chunk')}"


def grouped(faults: Iterable[Overreach]) -> Iterator[Finding]:
    for group in group_by(faults, lambda fault: fault.cause).values():
        first, *others = dict.fromkeys(fault.step for fault in group)
        lines = [group[0].message, f"at {first}", *(f"likewise {step}" for step in others)]
        finding = rules.at_steps(rules.BOUNDS, "\n".join(lines), [first], group[0].cure)
        yield finding.identified(Identity(step.signature) for step in (first, *others))

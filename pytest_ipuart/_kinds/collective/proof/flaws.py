"""Findings on a file's structure."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ...._core.findings import Finding
from ...._core.groups import group_by
from ...._core.identity import Identity, amounts
from ...._core.wording import count, runs
from .. import rules
from ..records import Step


class FlawSite(NamedTuple):
    where: str
    line: int
    lasting: str
    """The same place, in terms that a rebuild keeps."""
    marks: tuple[Step, ...] = ()


class PlacedFlaw(NamedTuple):
    sort: str
    """Flaws of one sort have one cause, and become one finding."""
    spot: FlawSite
    message: str
    excess: int


def grouped(flaws: Iterable[PlacedFlaw], cure: str = "") -> Iterator[Finding]:
    for group in group_by(flaws, lambda flaw: flaw.sort).values():
        spot, message = group[0].spot, group[0].message
        if len(group) > 1:
            lines = runs(flaw.spot.line for flaw in group[1:])
            message += f"\nlikewise in {count(len(group) - 1, 'more place')}, at line {lines}"
        finding = rules.STRUCTURE.finding(
            message, spot.where, line=spot.line, marks=spot.marks, cure=cure
        )
        yield finding.identified(
            Identity(f"{flaw.sort}: {flaw.spot.lasting}", amounts=amounts(missed_by=flaw.excess))
            for flaw in group
        )

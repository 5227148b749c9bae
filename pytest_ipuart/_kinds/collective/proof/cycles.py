"""From the blocks that are stuck to the causes of a deadlock."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ...._core.findings import Finding
from ...._core.groups import group_by
from ...._core.identity import Identity, amounts
from ...._core.wording import count, runs
from .. import rules
from ..records import Cited, ToFix


class Stuck(NamedTuple):
    at: Cited
    on: str
    """The sort of thing that it waits for. Baselines hold this word."""
    why: str
    behind: int | None
    """The block that could release it, if any could."""
    remedy: ToFix | None = None
    cure: str = ""
    """What to do about a wait that nothing can end, if the rule's own advice does not fit."""


def explain(
    stuck: Mapping[int, Stuck], when: str, advice: Sequence[str] = (), amount: int = 0
) -> Iterator[Finding]:
    """One finding for the cycles of one shape. ``when`` ends its headline."""

    def shape(cycle: list[Stuck]) -> tuple[tuple[str, str, str], ...]:
        return tuple(sorted((each.at.step.type, each.on, each.cure) for each in cycle))

    def identity(cycle: list[Stuck]) -> Identity:
        waits = group_by(cycle, lambda each: each.on)
        gpus = {on: [each.at.step.gpu for each in alike] for on, alike in waits.items()}
        what = "; ".join(
            f"gpu {runs(gpus[on], len(cycle))} waiting for {on}" for on in sorted(gpus)
        )
        return Identity(what, amounts=amounts(missed_by=amount))

    for cause, *alike in group_by(_causes(stuck), shape).values():
        lines = [f"{each.at} {each.why}" for each in cause]
        if cause[0].behind is not None:
            gpus = runs(each.at.step.gpu for each in cause)
            lines[:0] = [f"a cycle of {count(len(cause), 'wait')} on gpu {gpus} {when}", *advice]
        if alike:
            others = runs(each.at.step.gpu for cycle in alike for each in cycle)
            lines.append(f"likewise in {count(len(alike), 'more place')}, on gpu {others}")
        cited = [each.at for each in cause]
        finding = rules.at_steps(rules.DEADLOCK, "\n".join(lines), cited, cause[0].cure)
        remedies = tuple(each.remedy for each in cause if each.remedy)
        yield finding._replace(remedies=remedies).identified(map(identity, [cause, *alike]))


def _causes(stuck: Mapping[int, Stuck]) -> Iterator[list[Stuck]]:
    """Cycles, and waits that nothing can end. All other stuck blocks merely queue behind them."""
    visited: set[int] = set()
    for start in stuck:
        block: int | None = start
        path = []
        while block is not None and block not in visited:
            visited.add(block)
            path.append(block)
            block = stuck[block].behind
        if block is None:
            yield [stuck[path[-1]]]
        elif block in path:
            yield [stuck[member] for member in path[path.index(block) :]]

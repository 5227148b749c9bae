"""Whose fault it is when a problem has no placement."""

import time
from collections.abc import Sequence
from typing import Literal, NamedTuple

from ...._core.wording import excerpt
from .. import legality
from ..records import Memory, Request, Span, by_memory, placed_at
from . import greedy, proofs
from .domains import Problem, pose

_UNDECIDED = "the greedy orders found no placement, and counting does not rule one out"
_WORST_FIRST = ("infeasible", "unknown", "fits")


class Verdict(NamedTuple):
    name: Literal["placed", "fits", "infeasible", "unknown"]
    explanation: str
    spans: tuple[Span, ...] = ()
    bytes_short: int = 0
    is_timed: bool = False
    """Whether it took a search, which another run may not finish within the limit."""


def decide(
    memories: Sequence[Memory],
    requests: Sequence[Request],
    pairs: Sequence[tuple[int, int]],
    seconds: float,
) -> Verdict:
    """Decide each memory alone. With no seconds, only proofs and greedy orders are tried."""
    deadline, verdicts = time.monotonic() + seconds, []
    spans: dict[int, Span] = {}
    held = by_memory(requests)
    for memory in memories:
        name, positions = memory.name, held[memory.name]
        # Only a tile has conflicts, and it has one memory, so their positions still hold.
        problem = pose(memory, [requests[at] for at in positions], pairs)
        own = _decided(problem, seconds, deadline)
        spans.update(zip(positions, own.spans, strict=False))
        where = f"in {excerpt(name)}, " if name and own.name != "fits" else ""
        verdicts.append(own._replace(explanation=where + own.explanation))
    worst = min(verdicts, key=lambda each: (_WORST_FIRST.index(each.name), -each.bytes_short))
    placed = tuple(spans[at] for at in range(len(requests))) if worst.name == "fits" else ()
    return worst._replace(spans=placed, is_timed=any(each.is_timed for each in verdicts))


def _decided(problem: Problem, seconds: float, deadline: float) -> Verdict:
    if proof := proofs.infeasibility(problem):
        return Verdict("infeasible", proof.text, bytes_short=proof.bytes_short)
    for spans in greedy.attempts(problem):
        if verdict := _fits(problem, spans, "a greedy order"):
            return verdict
    if not seconds:
        return Verdict("unknown", _UNDECIDED)
    return _searched(problem, seconds, deadline)._replace(is_timed=True)


def _searched(problem: Problem, seconds: float, deadline: float) -> Verdict:
    lacking = []
    if problem.memory.is_flat:
        try:
            from .stacking import stack
        except ImportError:
            lacking.append("omnimalloc")
        else:
            spans = stack(problem, time.monotonic() + _time_for_stacking(seconds))
            if spans and (verdict := _fits(problem, spans, "the solver")):
                return verdict
    try:
        from .solver import search
    except ImportError:
        lacking.append("ortools")
        return Verdict("unknown", f"{_UNDECIDED}; {_installing(lacking)}")
    outcome = search(problem, deadline)
    if outcome == "infeasible":
        return Verdict("infeasible", "a complete search shows that every placement breaks a rule")
    if isinstance(outcome, list) and (verdict := _fits(problem, outcome, "the solver")):
        return verdict
    advice = "raise the time limit, or free some memory at the peak"
    advice += f"; {_installing(lacking)}" if lacking else ""
    return Verdict(
        "unknown", f"the solver found no placement and no proof in {seconds:g} s; {advice}"
    )


def _time_for_stacking(seconds: float) -> float:
    """Give stacking its share of the time. It succeeds early or not at all, and proves nothing."""
    return max(min(0.7 * seconds, 3), 0.2 * seconds)


def _installing(libraries: Sequence[str]) -> str:
    return f"to search further, install the `solve` extra: pip install {' '.join(libraries)}"


def _fits(problem: Problem, spans: list[Span], finder: str) -> Verdict | None:
    """Hold a finder's answer to the same rules as any placement, as no finder is trusted."""
    if any(legality.faults([problem.memory], placed_at(problem.requests, spans), problem.pairs)):
        return None
    return Verdict("fits", f"{finder} found a placement, and it passes every rule", tuple(spans))

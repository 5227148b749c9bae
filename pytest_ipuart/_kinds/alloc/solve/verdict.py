"""Whose fault it is when a problem has no placement."""

import time
from collections.abc import Sequence
from typing import Literal, NamedTuple

from .. import legality
from ..records import Memory, Request, Span, placed_at
from . import greedy, proofs
from .domains import Problem, pose


class Verdict(NamedTuple):
    name: Literal["placed", "fits", "infeasible", "unknown"]
    explanation: str
    spans: tuple[Span, ...] = ()
    bytes_short: int = 0


def decide(
    memory: Memory, requests: Sequence[Request], pairs: Sequence[tuple[int, int]], seconds: float
) -> Verdict:
    """With no seconds to spend, only the proofs and the greedy orders are tried."""
    deadline = time.monotonic() + seconds
    problem = pose(memory, requests, pairs)
    if proof := proofs.infeasibility(problem):
        return Verdict("infeasible", proof.text, bytes_short=proof.bytes_short)
    for spans in greedy.attempts(problem):
        if verdict := _fits(problem, spans, "a greedy order"):
            return verdict
    undecided = "the greedy orders found no placement, and counting does not rule one out"
    if not seconds:
        return Verdict("unknown", undecided)
    try:
        from .solver import search
    except ImportError:
        advice = "to search further, install OR-Tools (the `solve` extra): pip install ortools"
        return Verdict("unknown", f"{undecided}; {advice}")
    outcome = search(problem, deadline)
    if outcome == "infeasible":
        return Verdict("infeasible", "a complete search shows that every placement breaks a rule")
    if isinstance(outcome, list) and (verdict := _fits(problem, outcome, "the solver")):
        return verdict
    advice = "raise the time limit, or free some memory at the peak"
    return Verdict(
        "unknown", f"the solver found no placement and no proof in {seconds:g} s; {advice}"
    )


def _fits(problem: Problem, spans: list[Span], finder: str) -> Verdict | None:
    """No finder is trusted: its answer is held to the same rules as any placement."""
    if any(legality.faults(problem.memory, placed_at(problem.requests, spans), problem.pairs)):
        return None
    return Verdict("fits", f"{finder} found a placement, and it passes every rule", tuple(spans))

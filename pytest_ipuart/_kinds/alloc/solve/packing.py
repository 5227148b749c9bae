"""The complete search: the whole problem as one CP-SAT model."""

import os
import time
from collections.abc import Sequence
from math import gcd
from typing import Any, Literal, NamedTuple

from ortools.sat.python import cp_model

from ..records import Span, occupancy
from .domains import Domain, Problem
from .waiting import interruptibly

Outcome = list[Span] | Literal["infeasible", "unknown"]


class _Option(NamedTuple):
    """One domain in which a request may lie."""

    domain: Domain
    is_chosen: cp_model.IntVar
    start: Any


def solve(
    model: cp_model.CpModel, deadline: float, **parameters: Any
) -> cp_model.CpSolver | Outcome:
    """The solver that holds a solution, or why there is none."""
    solver = cp_model.CpSolver()
    solver.parameters.max_time_in_seconds = max(deadline - time.monotonic(), 0.001)
    for name, value in parameters.items():
        setattr(solver.parameters, name, value)
    solver.parameters.catch_sigint_signal = False  # it would take Ctrl-C for the end of its time
    status = interruptibly(lambda: solver.solve(model), lambda: solver.stop_search())
    if status in (cp_model.OPTIMAL, cp_model.FEASIBLE):
        return solver
    return "infeasible" if status == cp_model.INFEASIBLE else "unknown"


def pack(problem: Problem, deadline: float, workers: int = 0) -> Outcome:
    """A placement, or "infeasible" only if there is none.

    Each request chooses one of its domains, and a start in it. Each piece of it is then a
    rectangle of steps by addresses, moved up by the piece's own offset in the request, and no two
    rectangles may meet. Of two requests in conflict, one lies in lower elements than the other.
    That is every rule, so each solution is a placement.

    Two things shrink the model, and lose no placement. Steps are replaced by their ranks, which
    keeps which lifetimes meet. Addresses count in grains: see ``_grain``.
    """
    model = cp_model.CpModel()
    pieces = [piece for request in problem.requests for piece in occupancy(request, 1)]
    moments = sorted({step for piece in pieces for step in (piece.first, piece.last + 1)})
    rank = {step: index for index, step in enumerate(moments)}
    grain = _grain(problem)
    in_conflict = {index for pair in problem.pairs for index in pair}
    interval = model.new_optional_fixed_size_interval_var
    times, spaces, choices, lowest, highest = [], [], [], {}, {}
    for index, request in enumerate(problem.requests):
        if time.monotonic() > deadline:
            return "unknown"
        options = []
        for domain in problem.domains[index]:
            alignment = max(domain.alignment, grain)
            slot = model.new_int_var(
                domain.low // alignment, (domain.high - domain.size) // alignment, ""
            )
            is_chosen = model.new_bool_var("")
            options.append(_Option(domain, is_chosen, start=slot * alignment))
            for piece in occupancy(request, domain.size):
                born, freed = rank[piece.first], rank[piece.last + 1]
                at = slot * (alignment // grain) + piece.low // grain
                times.append(interval(born, freed - born, is_chosen, ""))
                spaces.append(interval(at, piece.size // grain, is_chosen, ""))
        model.add_exactly_one(option.is_chosen for option in options)
        choices += options
        if index in in_conflict:
            lowest[index], highest[index] = _element_bounds(model, problem, options)
    model.add_no_overlap_2d(times, spaces)
    for one, other in problem.pairs:
        is_below = model.new_bool_var("")
        model.add(highest[one] < lowest[other]).only_enforce_if(is_below)
        model.add(highest[other] < lowest[one]).only_enforce_if(~is_below)

    solver = solve(model, deadline, num_workers=workers or max(os.cpu_count() or 1, 4))
    if not isinstance(solver, cp_model.CpSolver):
        return solver
    return [
        (solver.value(option.start), solver.value(option.start) + option.domain.size)
        for option in choices
        if solver.value(option.is_chosen)
    ]


def _grain(problem: Problem) -> int:
    """A unit that divides every start once all spans are pushed down as far as they go.

    A span then rests on a domain's low end, an element's edge or a piece of another span, rounded
    up to its alignment. The grain divides all of those, and divides or is divided by each
    alignment.
    """
    domains = [domain for options in problem.domains for domain in options]
    pieces = [piece for request in problem.requests for piece in request.pieces]
    grain = gcd(
        *(number for domain in domains for number in (domain.low, domain.size)),
        *(number for piece in pieces for number in (piece.low, piece.high)),
        *(problem.memory.element_bytes if problem.pairs else ()),
    )
    grain = grain or 1
    while misfits := [d.alignment for d in domains if grain % d.alignment and d.alignment % grain]:
        grain = gcd(grain, misfits[0])
    return grain


def _element_bounds(
    model: cp_model.CpModel, problem: Problem, options: Sequence[_Option]
) -> tuple[cp_model.IntVar, cp_model.IntVar]:
    """Numbers at or below the first element that a request touches, and at or above its last."""
    memory = problem.memory
    region0_elements = memory.boundary // memory.element_bytes[0] + 1
    most = region0_elements + max(high for _, high in memory.ranges) // memory.element_bytes[1]
    lowest, highest = model.new_int_var(-1, most + 1, ""), model.new_int_var(-1, most + 1, "")
    for option in options:
        domain, start = option.domain, option.start
        if domain.size:
            size = memory.element_size(domain.low)
            base = region0_elements if domain.low >= memory.boundary else 0
            end = start + domain.size
            model.add((lowest - base) * size <= start).only_enforce_if(option.is_chosen)
            model.add((highest - base + 1) * size >= end).only_enforce_if(option.is_chosen)
    return lowest, highest

"""The complete search: the whole problem as one CP-SAT model."""

import os
import time
from collections.abc import Sequence
from math import gcd
from typing import Any, Literal

from ortools.sat.python import cp_model

from .domains import Domain, Problem
from .records import Span, occupancy

Outcome = list[Span] | Literal["infeasible", "unknown"]


def solve(
    model: cp_model.CpModel, deadline: float, **parameters: Any
) -> cp_model.CpSolver | Outcome:
    """The solver that holds a solution, or why there is none."""
    solver = cp_model.CpSolver()
    solver.parameters.max_time_in_seconds = max(deadline - time.monotonic(), 0.001)
    for name, value in parameters.items():
        setattr(solver.parameters, name, value)
    status = solver.solve(model)
    if status in (cp_model.OPTIMAL, cp_model.FEASIBLE):
        return solver
    return "infeasible" if status == cp_model.INFEASIBLE else "unknown"


def pack(problem: Problem, deadline: float, workers: int = 0) -> Outcome:
    model = cp_model.CpModel()
    moments = sorted(
        {m for r in problem.requests for p in occupancy(r, 1) for m in (p[0], p[1] + 1)}
    )
    tick = {step: index for index, step in enumerate(moments)}
    grain = _grain(problem)
    in_conflict = {index for pair in problem.pairs for index in pair}
    times, spaces, choices, elements = [], [], [], {}
    for index, request in enumerate(problem.requests):
        if time.monotonic() > deadline:
            return "unknown"
        options = []
        for domain in problem.domains[index]:
            alignment = max(domain.alignment, grain)
            slot = model.new_int_var(
                domain.low // alignment, (domain.high - domain.size) // alignment, ""
            )
            chosen = model.new_bool_var("")
            options.append((chosen, slot * alignment, domain))
            for first, last, low, high in occupancy(request, domain.size):
                length = tick[last + 1] - tick[first]
                at = slot * (alignment // grain) + low // grain
                times.append(
                    model.new_optional_fixed_size_interval_var(tick[first], length, chosen, "")
                )
                spaces.append(
                    model.new_optional_fixed_size_interval_var(
                        at, (high - low) // grain, chosen, ""
                    )
                )
        model.add_exactly_one(chosen for chosen, _, _ in options)
        choices.append(options)
        if index in in_conflict:
            elements[index] = _element_bounds(model, problem, options)
    model.add_no_overlap_2d(times, spaces)
    for one, other in problem.pairs:
        is_below = model.new_bool_var("")
        model.add(elements[one][1] < elements[other][0]).only_enforce_if(is_below)
        model.add(elements[other][1] < elements[one][0]).only_enforce_if(~is_below)

    solver = solve(model, deadline, num_workers=workers or max(os.cpu_count() or 1, 4))
    if not isinstance(solver, cp_model.CpSolver):
        return solver
    return [
        (solver.value(start), solver.value(start) + domain.size)
        for options in choices
        for chosen, start, domain in options
        if solver.value(chosen)
    ]


def _grain(problem: Problem) -> int:
    """A unit that divides every start once all spans are pushed down as far as they go."""
    domains = [domain for options in problem.domains for domain in options]
    grain = gcd(
        *(number for domain in domains for number in (domain.low, domain.size)),
        *(
            number
            for request in problem.requests
            for piece in request.pieces
            for number in piece[2:]
        ),
        *(problem.memory.element_bytes if problem.pairs else ()),
    )
    grain = grain or 1
    while misfits := [d.alignment for d in domains if grain % d.alignment and d.alignment % grain]:
        grain = gcd(grain, misfits[0])
    return grain


def _element_bounds(
    model: cp_model.CpModel, problem: Problem, options: Sequence[tuple[Any, Any, Domain]]
) -> tuple[cp_model.IntVar, cp_model.IntVar]:
    """Numbers at or below the first element that a request touches, and at or above its last."""
    memory = problem.memory
    region0_elements = memory.boundary // memory.element_bytes[0] + 1
    most = region0_elements + max(high for _, high in memory.ranges) // memory.element_bytes[1]
    lowest, highest = model.new_int_var(-1, most + 1, ""), model.new_int_var(-1, most + 1, "")
    for chosen, start, domain in options:
        if domain.size:
            size = memory.element_size(domain.low)
            base = region0_elements if domain.low >= memory.boundary else 0
            model.add((lowest - base) * size <= start).only_enforce_if(chosen)
            model.add((highest - base + 1) * size >= start + domain.size).only_enforce_if(chosen)
    return lowest, highest

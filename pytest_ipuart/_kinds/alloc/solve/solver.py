"""The search behind ``ipuart fit``. Importing this needs OR-Tools.

Tight tiles defeat one large packing model. They yield to choosing each request's memory element
first and then packing each element alone; a set that will not pack is forbidden, and the choice
made again. That misses placements with a span across two elements, so only the complete search
may say that none exists.
"""

import time
from collections.abc import Iterator, Sequence

from ortools.sat.python import cp_model

from ..records import Span, covered
from .domains import Domain, Problem
from .packing import Outcome, pack, solve

_MOST_ELEMENTS = 256
_SMALL = 24
_MOST_RESTARTS = 40
_Options = list[dict[Span, list[Domain]]]


def search(problem: Problem, deadline: float) -> Outcome:
    def after(share: float) -> float:
        return time.monotonic() + share * (deadline - time.monotonic())

    if options := _element_options(problem):
        if len(problem.requests) <= _SMALL and (outcome := pack(problem, after(0.3))) != "unknown":
            return outcome
        if spans := _by_elements(problem, options, after(0.9)):
            return spans
    return pack(problem, deadline)


def _element_options(problem: Problem) -> _Options | None:
    """List the elements that can hold each request whole, or give None if one has none."""
    memory = problem.memory
    if memory.is_flat or covered(memory.ranges) > _MOST_ELEMENTS * min(memory.element_bytes):
        return None
    options: _Options = []
    for domains in problem.domains:
        options.append({})
        for domain in domains:
            address = domain.low
            while address < domain.high:
                element = memory.elements(address, address + 1)
                if inside := domain.within(*element):
                    options[-1].setdefault(element, []).append(inside)
                address = element[1]
    return options if all(options) else None


def _by_elements(problem: Problem, options: _Options, deadline: float) -> list[Span] | None:
    """The model keeps conflicts apart and each element within its bytes, which a placement needs.

    It learns the rest: each set that fails to pack is forbidden in every element of that shape,
    so no choice comes twice. Requests in different elements cannot overlap, so packing every
    element is a whole placement.
    """
    model = cp_model.CpModel()
    goes = [{element: model.new_bool_var("") for element in open_to} for open_to in options]
    elements = sorted({element for open_to in options for element in open_to})
    for choice in goes:
        model.add_exactly_one(choice.values())
    for one, other in problem.pairs:
        for element in sorted(goes[one].keys() & goes[other].keys()):
            model.add_at_most_one(goes[one][element], goes[other][element])
    crowds = list(_crowds(problem))
    for element in elements:
        room = covered((d.low, d.high) for open_to in options for d in open_to.get(element, ()))
        for crowd in crowds:
            sizes = {i: options[i][element][0].size for i in crowd if element in options[i]}
            model.add(sum(size * goes[i][element] for i, size in sizes.items()) <= room)

    while solver := _choose(model, deadline):
        spans: dict[int, Span] = {}
        model.clear_hints()  # type: ignore[no-untyped-call]
        for element in elements:
            inside = [i for i, c in enumerate(goes) if element in c and solver.value(c[element])]
            outcome = _pack_element(problem, options, element, inside, deadline)
            if isinstance(outcome, list):
                spans.update(zip(inside, outcome, strict=True))
                for index in inside:
                    model.add_hint(goes[index][element], 1)
                continue
            core = _smallest_misfit(problem, options, element, inside, deadline)
            for twin in elements:
                if _shapes(options, core, twin) == _shapes(options, core, element):
                    model.add_bool_or(~goes[index][twin] for index in core)
        if len(spans) == len(goes):
            return [spans[index] for index in range(len(goes))]
    return None


def _choose(model: cp_model.CpModel, deadline: float) -> cp_model.CpSolver | None:
    """Most runs end at once and a few wander, so a slow one is restarted with another seed."""
    seed = 0
    while (now := time.monotonic()) < deadline and seed < _MOST_RESTARTS:
        # Breaking the elements' symmetry makes the first solution several times slower to find.
        plain = {"num_workers": 1, "linearization_level": 0, "symmetry_level": 0}
        shuffled = {"random_seed": seed, "permute_variable_randomly": seed > 0}
        outcome = solve(model, min(deadline, now + 1.5**seed), **plain, **shuffled)
        if outcome != "unknown":
            return outcome if isinstance(outcome, cp_model.CpSolver) else None
        seed += 1
    return None


def _crowds(problem: Problem) -> Iterator[list[int]]:
    """The largest sets of requests that are alive together."""
    events = sorted(
        event
        for index, request in enumerate(problem.requests)
        for event in ((request.first, True, index), (request.last + 1, False, index))
    )
    alive: set[int] = set()
    has_grown = False
    for _, begins, index in events:
        if has_grown and not begins:
            yield sorted(alive)
        alive ^= {index}
        has_grown = begins


def _pack_element(
    problem: Problem, options: _Options, element: Span, inside: Sequence[int], deadline: float
) -> Outcome:
    requests = [problem.requests[index] for index in inside]
    domains = [options[index][element] for index in inside]
    # One stubborn element must not use up the time; giving up on it only forbids this choice.
    deadline = min(deadline, time.monotonic() + 0.5)
    return pack(Problem(problem.memory, requests, (), domains), deadline, workers=1)


def _smallest_misfit(
    problem: Problem, options: _Options, element: Span, inside: list[int], deadline: float
) -> list[int]:
    for index in sorted(inside, key=lambda index: problem.requests[index].size):
        rest = [other for other in inside if other != index]
        if _pack_element(problem, options, element, rest, deadline) == "infeasible":
            inside = rest
    return inside


def _shapes(options: _Options, indices: list[int], element: Span) -> list[list[tuple[int, ...]]]:
    base = element[0]
    return [
        [(d.low - base, d.high - base, d.alignment, d.size) for d in options[i].get(element, ())]
        for i in indices
    ]

"""Counting arguments that no placement exists. Each returns one that a person can follow."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from ...._core.wording import count
from .. import sweep
from ..records import (
    Memory,
    Request,
    Span,
    avoids_scratch,
    covered,
    describe,
    merged,
    occupancy,
    span_size,
)
from .domains import Problem, pose, usable

_SHOWN = 5


class Proof(NamedTuple):
    text: str
    bytes_short: int


class _Class(NamedTuple):
    """Requests that are all confined to one part of the memory."""

    noun: str
    interleaved: bool = False
    barred: bool = False

    def includes(self, request: Request) -> bool:
        return (request.interleaved or not self.interleaved) and (
            avoids_scratch(request) or not self.barred
        )


_OF_FLAT_MEMORY = (_Class("buffers"),)
_OF_TILE = (
    _Class("requests"),
    _Class("interleaved requests", interleaved=True),
    _Class("requests barred from the host scratch range", barred=True),
    _Class(
        "interleaved requests barred from the host scratch range", interleaved=True, barred=True
    ),
)


def infeasibility(problem: Problem) -> Proof | None:
    arguments = (_too_many_bytes, _fits_nowhere, _too_few_elements)
    return _as_one(proof for argument in arguments for proof in argument(problem))


def no_room_for_auxiliaries(memory: Memory, placed: Sequence[Request]) -> Proof | None:
    """A placement gives auxiliary requests no span, so its rules cannot see them. Counting can."""
    auxiliaries = [request for request in placed if request.is_auxiliary]
    if not auxiliaries:
        return None
    sizes = [
        span_size(request, request.span[0] >= memory.boundary) if request.span else request.size
        for request in placed
    ]
    alone = pose(memory, auxiliaries, ())
    return _as_one(chain(_overfull(memory, placed, sizes), _fits_nowhere(alone)))


def _as_one(proofs: Iterable[Proof]) -> Proof | None:
    """The first is told. The shortage is of all, so that none can grow behind another."""
    found = list(proofs)
    return Proof(found[0].text, sum(proof.bytes_short for proof in found)) if found else None


def _too_many_bytes(problem: Problem) -> Iterator[Proof]:
    least_sizes = [
        request.size if request.stride is None else min((d.size for d in domains), default=0)
        for request, domains in zip(problem.requests, problem.domains, strict=True)
    ]
    return _overfull(problem.memory, problem.requests, least_sizes)


def _overfull(memory: Memory, requests: Sequence[Request], sizes: Sequence[int]) -> Iterator[Proof]:
    for group in _OF_FLAT_MEMORY if memory.is_flat else _OF_TILE:
        room = covered(usable(memory, interleaved=group.interleaved, barred=group.barred))
        taken = [
            (piece, request)
            for request, size in zip(requests, sizes, strict=True)
            if group.includes(request)
            for piece in occupancy(request, size)
        ]
        needed, step = sweep.live_bytes(piece for piece, _ in taken).peak
        if step is not None and needed > room:
            alive = [(piece.size, r) for piece, r in taken if piece.first <= step <= piece.last]
            alive.sort(key=lambda pair: -pair[0])
            lines = [
                f"at step {step}, {group.noun} need {needed:,} bytes and have {room:,}: "
                f"{count(needed - room, 'byte')} short",
                f"the largest of the {len(alive):,} alive then:",
                *(
                    describe(r) + ("" if size == r.size else f", which takes {size:,}")
                    for size, r in alive[:_SHOWN]
                ),
            ]
            yield Proof("\n".join(lines), needed - room)


def _fits_nowhere(problem: Problem) -> Iterator[Proof]:
    for request, domains in zip(problem.requests, problem.domains, strict=True):
        if not domains and request.size:
            barred = avoids_scratch(request)
            spans = usable(problem.memory, interleaved=request.interleaved, barred=barred)
            longest = max((high - low for low, high in spans), default=0)
            stride = "" if request.stride is None else f" and a stride of {request.stride:,}"
            text = (
                f"{describe(request)} fits nowhere, even alone, with an alignment of "
                f"{request.alignment}{stride}: the longest stretch open to it has {longest:,} bytes"
            )
            yield Proof(text, max(request.size - longest, 1))


def _too_few_elements(problem: Problem) -> Iterator[Proof]:
    """Groups that all conflict share no element, so together they need the sum of their needs."""
    memory, domains = problem.memory, problem.domains
    needs = {
        index: min((-(-d.size // memory.element_size(d.low)) for d in domains[index]), default=0)
        for pair in problem.pairs
        for index in pair
    }
    for clique in _cliques(problem.pairs, needs):
        # The most confined first: a part of the clique can be short of elements on its own.
        clique.sort(key=lambda index: sum(d.high - d.low for d in domains[index]))
        needed, reach = 0, list[Span]()
        for taken, index in enumerate(clique, 1):
            needed += needs[index]
            reach = merged([*reach, *(memory.elements(d.low, d.high) for d in domains[index])])
            if needed > (available := sum(_elements_in(memory, *span) for span in reach)):
                members = [describe(problem.requests[member]) for member in clique[:taken]]
                headline = (
                    f"{taken} groups all conflict with each other, so they need {needed} "
                    f"memory elements, and only {available} can hold them:"
                )
                short = (needed - available) * min(memory.element_bytes)
                yield Proof("\n".join([headline, *members]), short)


def _elements_in(memory: Memory, start: int, end: int) -> int:
    halves = [(start, min(end, memory.boundary)), (max(start, memory.boundary), end)]
    return sum(
        (high - 1) // size - low // size + 1
        for (low, high), size in zip(halves, memory.element_bytes, strict=True)
        if low < high
    )


def _cliques(pairs: Sequence[tuple[int, int]], needs: dict[int, int]) -> Iterator[list[int]]:
    """A greedy clique around each group that no earlier one covered."""
    neighbours: dict[int, set[int]] = {index: set() for index in needs}
    for one, other in pairs:
        if needs[one] and needs[other]:
            neighbours[one].add(other)
            neighbours[other].add(one)
    rank = {index: (len(others), needs[index], -index) for index, others in neighbours.items()}
    covered_already: set[int] = set()
    for seed in sorted(needs, key=rank.__getitem__, reverse=True):
        if seed in covered_already or not needs[seed]:
            continue
        clique, candidates = [seed], neighbours[seed]
        while candidates:
            clique.append(max(candidates, key=rank.__getitem__))
            candidates = candidates & neighbours[clique[-1]]
        covered_already.update(clique)
        yield clique

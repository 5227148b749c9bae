"""A canonical order for records that tie in content and differ only in how they are linked.

Colour refinement alone cannot tell two triangles from a hexagon, so where it stalls each
candidate is singled out in turn and the smallest outcome wins. Independent pieces are ordered
apart, and candidates that a symmetry maps onto each other are tried once.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import pairwise
from typing import Any, NamedTuple

from ..._core import limits
from .linking import DisjointSets
from .refinement import Colouring, Graph

Edge = tuple[int, int, Any]
_Shape = tuple[list[int], list[tuple[int, int, int]]]


class _Candidate(NamedTuple):
    shape: _Shape
    order: list[int]


def canonical_order(colours: Mapping[int, Any], edges: Iterable[Edge]) -> list[int]:
    """The vertices by colour, with ties broken the same way under any numbering.

    An edge is (from, to, label), and says nothing of the way back: give both directions of
    an undirected link. Colours must sort among themselves, and so must labels.
    """
    if len(set(colours.values())) == len(colours):
        return sorted(colours, key=colours.__getitem__)
    distinct = set(edges)
    labels = _ranks(label for _, _, label in distinct)
    graph: dict[int, list[tuple[int, int]]] = {vertex: [] for vertex in colours}
    for source, target, label in distinct:
        graph[source].append((2 * labels[label], target))
        graph[target].append((2 * labels[label] + 1, source))
    try:
        return _Search().order(graph, Colouring.by(colours))
    except RecursionError:
        raise _too_symmetric() from None


def distinct_names(names: Iterable[str]) -> list[str]:
    """Return the names with a number on each repeat, as in ``add``, ``add #2``."""
    distinct, seen = [], dict[str, int]()
    for name in names:
        seen[name] = times = seen.get(name, 0) + 1
        distinct.append(name if times == 1 else f"{name} #{times}")
    return distinct


def _ranks(values: Iterable[Any]) -> dict[Any, int]:
    return {value: rank for rank, value in enumerate(sorted(set(values)))}


def _too_symmetric() -> Exception:
    what = "identical records are linked too intricately to put in order"
    return limits.beyond(what, limits.TIE_BREAKING_STEPS, "search steps")


class _Search:
    def __init__(self) -> None:
        self.steps = 0
        self.branchings = 0
        # Two vertices that some symmetry exchanges. One found below a branch holds above it too.
        self.alike: list[tuple[int, int]] = []

    def order(self, graph: Graph, colouring: Colouring) -> list[int]:
        """An order whose ``_shape`` is the same however the vertices are numbered."""
        self._refine(graph, colouring, least_steps=_size(graph))
        colours = colouring.colours
        if colouring.is_discrete:
            return sorted(graph, key=colours.__getitem__)
        graph = _informative_edges(graph, colouring)
        pieces = _pieces(graph)
        if len(pieces) == 1:
            order = self._best_branch(graph, colouring)
        else:
            orders = [
                self.order({v: graph[v] for v in piece}, colouring.among(piece))
                if len(piece) > 1
                else piece
                for piece in pieces
            ]
            shaped = sorted((_shape(graph, colours, piece), piece) for piece in orders)
            for (shape, piece), (next_shape, next_piece) in pairwise(shaped):
                if shape == next_shape:
                    self.alike += zip(piece, next_piece, strict=True)
            order = [vertex for _, piece in shaped for vertex in piece]
        return sorted(order, key=colours.__getitem__)

    def _best_branch(self, graph: Graph, colouring: Colouring) -> list[int]:
        """Single out each vertex of the smallest cell in turn, and keep the least shape.

        The cell is chosen by size and colour alone, so any numbering tries the same set of shapes
        and has the same least one. Two orders with one shape map onto each other, which is a
        symmetry of the graph. ``orbits`` joins the vertices that known symmetries exchange: a
        vertex in the orbit of one that was tried would give that one's shape again, and is skipped.

        Where a branch has branches of its own, a quick guess at an order often shows the symmetry
        without a search. A guess only ever spares work, and is never the result.
        """

        def is_new(order: list[int], earlier: list[_Candidate]) -> bool:
            """Add an order to the earlier ones if its shape is new; else note the symmetry."""
            shape = _shape(graph, colouring.colours, order)
            if twin := next((each for each in earlier if each.shape == shape), None):
                self.alike += zip(order, twin.order, strict=True)
            else:
                earlier.append(_Candidate(shape, order))
            return twin is None

        self.branchings += 1
        branchings = self.branchings
        orbits = DisjointSets()
        tried: list[int] = []
        candidates: list[_Candidate] = []
        guesses: list[_Candidate] = []
        for vertex in sorted(colouring.smallest_cell()):
            if any(orbits.find(vertex) == orbits.find(other) for other in tried):
                continue
            known = len(self.alike)
            if self.branchings > branchings and not guesses:
                is_new(self._guess(graph, colouring, tried[0]), guesses)
            if not guesses or is_new(self._guess(graph, colouring, vertex), guesses):
                is_new(self.order(graph, colouring.singling_out(vertex)), candidates)
            tried.append(vertex)
            for one, other in self.alike[known:]:
                orbits.join(one, other)
        return min(candidates).order

    def _guess(self, graph: Graph, colouring: Colouring, vertex: int) -> list[int]:
        """Some order that starts by singling out this vertex, with no choice tried twice."""
        while True:
            colouring = colouring.singling_out(vertex, for_a_guess=True)
            self._refine(graph, colouring, least_steps=len(graph))
            if colouring.is_discrete:
                return sorted(graph, key=colouring.colours.__getitem__)
            vertex = min(colouring.smallest_cell())

    def _refine(self, graph: Graph, colouring: Colouring, *, least_steps: int) -> None:
        """Refine the colouring, and count at least ``least_steps`` toward the search's limit."""
        self.steps += max(colouring.refine(graph, limits.TIE_BREAKING_STEPS), least_steps)
        if self.steps > limits.TIE_BREAKING_STEPS:
            raise _too_symmetric()


def _size(graph: Graph) -> int:
    return len(graph) + sum(map(len, graph.values()))


def _pieces(graph: Graph) -> list[list[int]]:
    """The sets of vertices that edges join."""
    pieces, unseen = [], set(graph)
    for start in graph:
        if start in unseen:
            unseen.remove(start)
            pieces.append(piece := [start])
            for vertex in piece:
                reached = unseen.intersection([other for _, other in graph[vertex]])
                unseen -= reached
                piece += reached
    return pieces


def _informative_edges(graph: Graph, colouring: Colouring) -> Graph:
    """Where most possible edges between two cells exist, keep those that are absent instead."""
    colours, cells, result = colouring.colours, colouring.cells, {}
    for cell in cells.values():
        # After refinement, any vertex has as many edges to each cell as the rest of its own.
        reach = Counter((label, colours[other]) for label, other in graph[next(iter(cell))])
        most = [
            (label, other)
            for (label, colour), number in reach.items()
            if 2 * number > len(cells[colour])
            for other in cells[colour]
        ]
        for vertex in cell:
            edges = graph[vertex]
            result[vertex] = list(set(edges).symmetric_difference(most)) if most else edges
    return result


def _shape(graph: Graph, colours: Mapping[int, int], order: list[int]) -> _Shape:
    position = {vertex: index for index, vertex in enumerate(order)}
    edges = [(position[v], position[other], label) for v in order for label, other in graph[v]]
    return [colours[vertex] for vertex in order], sorted(edges)

"""A canonical order for records that tie in content and differ only in how they are linked.

Colour refinement alone cannot tell two triangles from a hexagon, so where it stalls each
candidate is singled out in turn and the smallest outcome wins. Independent pieces are ordered
apart, and candidates that a symmetry maps onto each other are tried once.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import pairwise
from typing import Any

from . import limits
from .groups import DisjointSets, group_by, linked

Edge = tuple[int, int, Any]
_Graph = Mapping[int, list[tuple[int, int]]]
_Colours = dict[int, int]
_Shape = tuple[list[int], list[tuple[int, int, int]]]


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
    ranks = _ranks(colours.values())
    try:
        return _Search().order(graph, {vertex: ranks[colours[vertex]] for vertex in colours})
    except RecursionError:
        raise _too_symmetric() from None


def distinct_names(names: Iterable[str]) -> list[str]:
    """The names, with a number on each that has come before."""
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
        # Two vertices that some symmetry exchanges. One found below a branch holds above it too.
        self.alike: list[tuple[int, int]] = []

    def order(self, graph: _Graph, colours: _Colours) -> list[int]:
        """An order whose ``_shape`` is the same however the vertices are numbered."""
        colours = self._refine(graph, colours)
        graph = _informative_edges(graph, colours)
        pieces = linked(graph, lambda vertex: [vertex, *(other for _, other in graph[vertex])])
        if len(pieces) == 1 and len(graph) > 1:
            order = self._best_branch(graph, colours)
        else:
            orders = [
                self.order({v: graph[v] for v in piece}, {v: colours[v] for v in piece})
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

    def _refine(self, graph: _Graph, colours: _Colours) -> _Colours:
        """Split cells until like vertices have like neighbours.

        A colour is its cell's offset in the order, and the parts of a cell are ranked by the labels
        of their edges. No choice depends on a vertex's number, so neither does the result.
        """
        cells, offset = {}, 0
        for _, cell in sorted(group_by(graph, colours.__getitem__).items()):
            cells[offset] = set(cell)
            offset += len(cell)
        colours = {vertex: colour for colour, cell in cells.items() for vertex in cell}
        pending = sorted(cells)
        while pending:
            seen: dict[int, list[int]] = {}
            for vertex in cells[pending.pop()]:
                self.steps += 1 + len(graph[vertex])
                for label, other in graph[vertex]:
                    seen.setdefault(other, []).append(label)
            if self.steps > limits.TIE_BREAKING_STEPS:
                raise _too_symmetric()
            for colour, touched in sorted(group_by(seen, colours.__getitem__).items()):
                by_labels = group_by(touched, lambda v: tuple(sorted(seen[v])))  # noqa: B023
                parts = [set(part) for _, part in sorted(by_labels.items())]
                cells[colour].difference_update(touched)
                if not cells[colour]:
                    cells[colour] = parts.pop(0)
                offset = colour + len(cells[colour])
                for part in parts:
                    cells[offset] = part
                    colours.update(dict.fromkeys(part, offset))
                    pending.append(offset)
                    offset += len(part)
        return colours

    def _best_branch(self, graph: _Graph, colours: _Colours) -> list[int]:
        """Single out each vertex of the smallest cell in turn, and keep the least shape.

        The cell is chosen by size and colour alone, so any numbering tries the same set of shapes
        and has the same least one. Two orders with one shape map onto each other, which is a
        symmetry of the graph. ``orbits`` joins the vertices that known symmetries exchange: a
        vertex in the orbit of one that was tried would give that one's shape again, and is skipped.
        """
        cells = group_by(graph, colours.__getitem__)
        _, smallest = min((len(cell), colour) for colour, cell in cells.items())
        orbits = DisjointSets()
        tried: list[int] = []
        outcomes: list[tuple[_Shape, list[int]]] = []
        for vertex in cells[smallest]:
            if any(orbits.find(vertex) == orbits.find(other) for other in tried):
                continue
            tried.append(vertex)
            known = len(self.alike)
            order = self.order(graph, {**colours, vertex: -1})
            shape = _shape(graph, colours, order)
            if twin := next((earlier for other, earlier in outcomes if other == shape), None):
                self.alike += zip(order, twin, strict=True)
            else:
                outcomes.append((shape, order))
            for one, other in self.alike[known:]:
                orbits.join(one, other)
        return min(outcomes)[1]


def _informative_edges(graph: _Graph, colours: _Colours) -> _Graph:
    """Where most possible edges between two cells exist, keep those that are absent instead."""
    cells = group_by(graph, colours.__getitem__)
    result = {}
    for vertex, edges in graph.items():
        reach = Counter((label, colours[other]) for label, other in edges)
        dense = {(label, cell) for (label, cell), n in reach.items() if 2 * n > len(cells[cell])}
        kept = [(label, other) for label, other in edges if (label, colours[other]) not in dense]
        present = set(edges)
        result[vertex] = kept + [
            (label, other)
            for label, colour in dense
            for other in cells[colour]
            if (label, other) not in present
        ]
    return result


def _shape(graph: _Graph, colours: _Colours, order: list[int]) -> _Shape:
    position = {vertex: index for index, vertex in enumerate(order)}
    edges = [(position[v], position[other], label) for v in order for label, other in graph[v]]
    return [colours[vertex] for vertex in order], sorted(edges)

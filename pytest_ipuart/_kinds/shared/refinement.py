"""Colour refinement: telling vertices apart by their neighbours."""

from collections.abc import Iterable, Mapping
from typing import Any

from ..._core.groups import group_by

Graph = Mapping[int, list[tuple[int, int]]]
"""For each vertex, the label and the other end of each of its edges."""


class Colouring:
    """Vertices in ordered cells. A vertex's colour is the offset of its cell in the order."""

    def __init__(self, cells: Iterable[Iterable[int]]) -> None:
        self.cells: dict[int, set[int]] = {}
        self.colours: dict[int, int] = {}
        for cell in cells:
            self._put(len(self.colours), set(cell))
        # Only edges from these cells may still tell two vertices of one cell apart.
        self._pending: list[int] = []

    @classmethod
    def by(cls, keys: Mapping[int, Any]) -> "Colouring":
        colouring = cls(cell for _, cell in sorted(group_by(keys, keys.__getitem__).items()))
        colouring._pending = sorted(colouring.cells)
        return colouring

    @property
    def is_discrete(self) -> bool:
        return len(self.cells) == len(self.colours)

    def smallest_cell(self) -> set[int]:
        """Return the first of the smallest cells that have more than one vertex."""
        _, colour = min((len(cell), colour) for colour, cell in self.cells.items() if len(cell) > 1)
        return self.cells[colour]

    def among(self, piece: Iterable[int]) -> "Colouring":
        """Restrict a refined colouring to a piece that no edge joins to the other vertices."""
        cells = group_by(piece, self.colours.__getitem__)
        return Colouring(cell for _, cell in sorted(cells.items()))

    def singling_out(self, vertex: int, *, for_a_guess: bool = False) -> "Colouring":
        """A copy of a refined colouring, in which this vertex comes first and alone.

        Refining from the vertex is quicker than from the rest of its cell. Both give the same
        cells, but in other orders, and goldens hold the latter.
        """
        rest = (self.cells[colour] - {vertex} for colour in sorted(self.cells))
        copy = Colouring([[vertex], *rest])
        copy._pending = [0 if for_a_guess else self.colours[vertex] + 1]
        return copy

    def refine(self, graph: Graph, most_steps: int) -> int:
        """Split cells until like vertices have like neighbours, and count the steps taken.

        The parts of a cell are ranked by the labels of their edges. No choice depends on a
        vertex's number, so neither does the result. A cell's first part need not become pending:
        the edges from it follow from those from the whole cell and from its other parts.
        """
        cells, colours, steps = self.cells, self.colours, 0
        while self._pending and not self.is_discrete and steps <= most_steps:
            seen: dict[int, dict[int, list[int]]] = {}
            for vertex in cells[self._pending.pop()]:
                steps += 1 + len(graph[vertex])
                for label, other in graph[vertex]:
                    if len(cells[colour := colours[other]]) > 1:
                        seen.setdefault(colour, {}).setdefault(other, []).append(label)
            for colour in sorted(seen):
                self._split(colour, seen[colour])
        return steps

    def _split(self, colour: int, labels: Mapping[int, list[int]]) -> None:
        """Split a cell by the labels of its edges. Vertices that no edge reached stay in front."""
        parts: dict[tuple[int, ...], set[int]] = {}
        for vertex, its_labels in labels.items():
            parts.setdefault(tuple(sorted(its_labels)), set()).add(vertex)
        cell, ranked = self.cells[colour], sorted(parts)
        if len(labels) == len(cell):
            cell = self.cells[colour] = parts[ranked.pop(0)]
        else:
            cell.difference_update(labels)
        offset = colour + len(cell)
        for key in ranked:
            self._put(offset, parts[key])
            self._pending.append(offset)
            offset += len(parts[key])

    def _put(self, colour: int, cell: set[int]) -> None:
        self.cells[colour] = cell
        for vertex in cell:
            self.colours[vertex] = colour

"""An NPU's memories in the report: what each operation reads and writes, among the tensors.

A map has a column for each operation of the NPU, and one for each step that has none.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from typing import NamedTuple

from ...._core.figures import Figure
from ...._core.findings import Finding
from ...._core.groups import group_by
from ...shared.figures import noted
from ..drawing import Box, Map, Marked, full_label
from ..records import Request, Span, covered, merged
from .records import ARENA, FAST_SCRATCH, UNBOUND, Operation, Operator, Scene

_MOST_IN_FULL, _CONTEXT = 5000, 200
_COLUMNS = "A column is one operation of the NPU, or one step of the CPU."


class _Column(NamedTuple):
    step: int
    operator: Operator | None = None
    operation: Operation | None = None


class OperationMaps:
    def __init__(
        self, operators: Sequence[Operator], tensors: Sequence[Request], steps: Span
    ) -> None:
        by_step = {operator.step: operator for operator in operators}
        self._operators, self._tensors = operators, tensors
        self._columns = [c for step in range(*steps) for c in _columns(step, by_step.get(step))]
        self._steps = [column.step for column in self._columns]
        self._positions = {
            (step, operation.offset): at
            for at, (step, _, operation) in enumerate(self._columns)
            if operation
        }
        self._boxes = defaultdict[str, list[Box]](list)
        self._new_records = count(len(tensors))
        self._records = defaultdict[int, list[int]](list)
        """The record of each access in a column. A tensor's record is its position."""

    def figures(self, findings: Sequence[Finding]) -> Iterator[Figure]:
        """Yield a map for each memory with a fault, and for the arena and the fast scratch."""
        scenes = [(f, mark) for f in findings for mark in f.marks if isinstance(mark, Scene)]
        shown = self._shown(at for _, scene in scenes for at, _ in self._accesses_of(scene))
        self._boxes[ARENA] += self._tensor_boxes()
        for at in shown:
            self._add_accesses(at)
        faults = group_by(scenes, lambda each: each[1].memory or ARENA)
        note = _COLUMNS
        if len(shown) < len(self._columns):
            near = f"{len(shown):,} of {len(self._columns):,} columns"
            note += f" Reads and writes are drawn in {near}: the first, and those near a fault."
        for memory in dict.fromkeys([*faults, ARENA, FAST_SCRATCH]):
            marked = [self._marked(*each) for each in faults.get(memory, ())]
            if marked or any(box.style != "tensor" for box in self._boxes[memory]):
                boxes, columns = self._boxes[memory], (0, len(self._columns))
                found = Map(memory, boxes, marked, columns, self._extents(memory), axis="operation")
                yield noted(found.figure(f"The NPU's operations in {memory}"), note)

    def _shown(self, at_fault: Iterable[int]) -> list[int]:
        """Choose the columns to fill, so that a very long program leaves the page small."""
        near = (range(at - _CONTEXT, at + _CONTEXT) for at in at_fault)
        wanted = {*range(_MOST_IN_FULL), *(at for each in near for at in each)}
        return [at for at in range(len(self._columns)) if at in wanted]

    def _tensor_boxes(self) -> Iterator[Box]:
        for record, tensor in enumerate(self._tensors):
            first, last = self._columns_of(tensor.first, tensor.last)
            if tensor.span and tensor.size and first <= last:
                name, size = full_label(tensor), tensor.size
                yield Box(record, name, first, last, tensor.span[0], size, size, "tensor")

    def _add_accesses(self, at: int) -> None:
        _, operator, operation = self._columns[at]
        if not (operator and operation):
            return
        which = f"command {operation.offset:#x}, {operation.size}"
        for position, access in enumerate(operation.accesses):
            region = operator.regions.get(access.region, UNBOUND)
            style = "read" if position < len(operation.reads) else "write"
            name = f"{access.role} of {operation.kind} ({which})"
            self._records[at].append(record := next(self._new_records))
            spans = merged(box.span for box in access.boxes)
            size = min(access.size, covered(spans))
            self._boxes[region.memory] += (
                Box(record, name, at, at, region.base + start, end - start, size, style)
                for start, end in spans
            )

    def _marked(self, finding: Finding, scene: Scene) -> Marked:
        """Mark the bytes at fault, then the accesses that meet there, and the tensors there."""
        accesses = self._accesses_of(scene)
        at = accesses[0][0] if accesses else None
        first, last = self._columns_of(scene.step, scene.step) if at is None else (at, at)
        records = [self._records[column][position] for column, position in accesses]
        if scene.memory:
            (start, end), record = scene.span, next(self._new_records)
            harm = Box(record, "the bytes at fault", first, last, start, end - start, scene.size)
            self._boxes[scene.memory].append(harm._replace(style="harm"))
            records.insert(0, record)
        else:  # the access is to no memory, so the operation's other ones stand for it
            records = list(self._records[first])
        records += [mark for mark in finding.marks if isinstance(mark, int)]
        return Marked(finding.rule, finding.ordinal, records, at)

    def _accesses_of(self, scene: Scene) -> list[tuple[int, int]]:
        """Give each access of a scene as its column, and its position there."""
        return [(self._positions[scene.step, offset], at) for offset, at in scene.accesses]

    def _columns_of(self, first: int, last: int) -> Span:
        """Give the first column of one step, and the last of another."""
        return bisect_left(self._steps, first), bisect_right(self._steps, last) - 1

    def _extents(self, memory: str) -> list[Span]:
        """Give the ranges of a memory that a region or a tensor covers."""
        regions = (region for each in self._operators for region in each.regions.values())
        tensors = (tensor.span for tensor in self._tensors if tensor.span and memory == ARENA)
        return merged([*(region.span for region in regions if region.memory == memory), *tensors])


def _columns(step: int, operator: Operator | None) -> list[_Column]:
    operations = operator.stream.operations if operator and operator.stream else []
    return [_Column(step, operator, each) for each in operations] or [_Column(step)]

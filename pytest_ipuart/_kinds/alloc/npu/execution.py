"""Running one operator's stream on sets of bytes. `proof.py` has the argument."""

from collections import deque
from collections.abc import Iterable, Sequence

from ...._core.findings import Rule
from ..records import Span
from . import rules
from .boxes import constant_distance
from .bytesets import ByteSet, hold_to_limit
from .records import UNBOUND, Operation, Operator, Stream, Wait
from .state import ByMemory, Fault, Faults, Memories, Touch, no_bytes


def execute(operator: Operator, stream: Stream, memories: Memories, faults: Faults) -> ByMemory:
    """Bring the memories to their state after the operator, and return what it writes."""
    execution = _Execution(operator, memories, faults)
    kernels: deque[list[Touch]] = deque(maxlen=stream.most_kernels)
    dmas: deque[list[Touch]] = deque(maxlen=stream.most_dmas)
    chain: list[Touch] | None = None
    for command in stream.commands:
        if isinstance(command, Wait):
            queue = dmas if command.is_for_dmas else kernels
            while len(queue) > command.unfinished:
                queue.popleft()
            continue
        touches = execution.place(command)
        if command.is_dma:
            execution.start(touches, touches, rivals=kernels)
            dmas.append(touches)
            continue
        if chain is None:
            kernels.append(chain := [])
        chain += touches
        execution.start(touches, chain, rivals=dmas)
        chain = chain if command.is_chained else None
    return execution.written


class _Execution:
    def __init__(self, operator: Operator, memories: Memories, faults: Faults) -> None:
        self._operator, self._memories, self._faults = operator, memories, faults
        self._meter, self._defined = memories.meter, memories.defined
        self.written = no_bytes(memories.meter)

    def place(self, operation: Operation) -> list[Touch]:
        """List an operation's accesses in memory, reads first. Report those that cannot be made."""
        operator, touches = self._operator, []
        for position, access in enumerate(operation.accesses):
            region = operator.regions.get(access.region, UNBOUND)
            span = (region.base + access.start, region.base + access.end)
            is_write = position >= len(operation.reads)
            touch = Touch(operator, operation, access, region, *span, is_write)
            if access.start < 0 or access.end > region.size:
                (start, end), (low, high) = span, region.span
                self._refuse(rules.BOUNDS, touch, (start, min(end, low)), (max(start, high), end))
            if is_write and region.is_constant:
                self._refuse(rules.CONSTANT, touch, span)
            elif region is not UNBOUND:
                touches.append(touch)
        return touches

    def start(
        self, touches: Sequence[Touch], group: Sequence[Touch], rivals: Iterable[Sequence[Touch]]
    ) -> None:
        """Carry out one operation of a group that runs as one, beside unfinished rivals."""
        for rival in (each for of_one in rivals for each in of_one):
            self._meter.spend(1)
            for touch in touches:
                is_shared = touch.may_meet(rival.region.memory, rival.start, rival.end)
                if is_shared and (touch.is_write or rival.is_write):
                    self._collide(rules.RACE, touch, rival)
        source = None
        for touch in touches:
            operation, memory = touch.operation, touch.region.memory
            if touch.access is operation.spoiled:
                self._defined[memory].remove(touch.exactly(self._meter))
                self._memories.history.append(touch)
            elif touch.is_write:
                for read in (each for each in group if not each.is_write):
                    is_shared = read.may_meet(memory, touch.start, touch.end)
                    if is_shared and not _is_in_place(read, touch):
                        self._collide(rules.OVERLAP, touch, read)
                self._write(touch, source)
            elif operation.is_dma and touch.access is operation.reads[-1]:
                source = touch
            elif self._faults.wants(rules.UNINITIALIZED) and (undefined := self._undefined(touch)):
                self._report(rules.UNINITIALIZED, undefined, touch)

    def _undefined(self, read: Touch) -> ByteSet | None:
        defined = self._defined[read.region.memory]
        if read.region.is_defined or defined.holds(read.start, read.end):
            return None
        return read.exactly(self._meter) - defined

    def _write(self, write: Touch, source: Touch | None) -> None:
        """Define the bytes of a write, but for those that a DMA copies from undefined ones.

        An indexed write may miss any of its rows, so it defines none.
        """
        memory, written = write.region.memory, None
        undefined = self._undefined(source) if source else None
        defined = () if write.access.is_indexed else (self._defined[memory],)
        for known in (*defined, self.written[memory]):
            if not known.holds(write.start, write.end):
                written = written or write.exactly(self._meter)
                known.add(written)
        if source and undefined:
            self._defined[memory].remove(self._copies(undefined, source, write))
        self._memories.history.append(write)

    def _copies(self, some: ByteSet, source: Touch, target: Touch) -> ByteSet:
        """Give the bytes to which a DMA may copy these bytes of its source."""
        if source.access.is_indexed or target.access.is_indexed:
            return target.exactly(self._meter)
        (read,), (written,) = source.access.boxes, target.access.boxes
        hold_to_limit(source.access.size // read.length)
        copies = ByteSet(self._meter)
        for start, goal in zip(read.starts(), written.starts(), strict=True):
            low = source.region.base + start
            copies.add(some.within((low, low + read.length)).moved(target.region.base + goal - low))
        return copies.within(target.region.span)

    def _refuse(self, rule: Rule, touch: Touch, *spans: Span) -> None:
        around = ByteSet(self._meter, spans)
        self._faults.add(Fault(rule, self._operator, touch.region.memory, around, touch))

    def _collide(self, rule: Rule, touch: Touch, rival: Touch) -> None:
        if self._faults.wants(rule) and (
            shared := touch.exactly(self._meter) & rival.exactly(self._meter)
        ):
            self._report(rule, shared, touch, rival)

    def _report(self, rule: Rule, some: ByteSet, touch: Touch, rival: Touch | None = None) -> None:
        memory = touch.region.memory
        writer = self._memories.last_writer(memory, some)
        self._faults.add(Fault(rule, self._operator, memory, some, touch, rival, writer))


def _is_in_place(read: Touch, write: Touch) -> bool:
    """Whether each element is written just where the one element that it needs was read."""
    source, target, shape = read.access.view, write.access.view, write.operation.shape
    if not (source and target) or read.operation.shape != shape:
        return False
    return constant_distance(source, target, shape) == read.region.base - write.region.base

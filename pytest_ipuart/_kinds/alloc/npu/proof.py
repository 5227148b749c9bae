"""The proof of a model: what its NPU operators do to memory, among the operators on the CPU.

A stream has no loops and names every address, so it is run once, on sets of bytes in place of
values. Each subgraph starts with nothing defined, so its proof holds for every call. The state is:

- For each memory, the *defined* bytes: those that the NPU wrote in this subgraph, and that nothing
  else has written since. While an operator runs, its variables and its inputs from the CPU are
  added. A kernel may read only these. A DMA may read others, as its length is rounded up, and its
  copies of them are then undefined too.
- The kernels and the DMAs that may be *unfinished*. Each sort has a queue of limited depth, which
  works in order. A wait, or a start when the queue is full, finishes the oldest.
- For each output of the NPU, the *hole* that its operator left unwritten, and how much of that it
  still *lacks*. Later operators may fill a hole, or work in it until then.

One run in the stream's order stands for every timing. Kernels are ordered among themselves, and so
are DMAs, so only a kernel and a DMA that are unfinished together can swap. If they share no byte
that either writes, a swap changes nothing that any operation reads or leaves. If they do, that is
`npu.race`. Likewise, the order of the elements within an operation is of no account unless it
writes a byte that it reads for another element, which is `npu.overlap`.

Which tensors are still needed is known only from the program's end backwards. So the proof keeps
what each operator wrote, and `harms` and `clobber` are asked afterwards.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import filterfalse
from typing import NamedTuple

from ..records import Request, Span
from . import rules
from .bytesets import ByteSet, Meter
from .execution import execute
from .records import ARENA, INTERNAL, UNBOUND, Access, Operator, Stream
from .state import ByMemory, CpuWrite, Fault, Faults, Memories, Touch, no_bytes

_ROUNDING = 16
"""A DMA's length is rounded up to a multiple of this."""


class _Run(NamedTuple):
    """What an operator with a known layout did."""

    operator: Operator
    written: ByteSet
    """The bytes of the arena that it wrote."""
    memories: Memories
    writes_so_far: int


class Proof:
    """The state of a proof. It is told of a subgraph's operators in order, after its callees'."""

    def __init__(self, tensors: Mapping[int, Request], meter: Meter) -> None:
        self._tensors, self._meter = tensors, meter
        self.faults = Faults()
        self._written_in: dict[int, ByMemory] = {}
        """All that each subgraph writes: on the CPU, on the NPU, and in those that it calls."""
        self._runs: dict[int, _Run] = {}
        self._makers: dict[int, Operator] = {}
        """For each output that the NPU has written to, the last operator that did."""
        self._holes: dict[int, list[tuple[int, ByteSet]]] = defaultdict(list)
        """For each such output, the step of each operator that wrote it, with the hole left."""
        self._doubtful: set[int] = set()
        """The outputs that the stream may not write where the plan has them."""

    def enter(self, subgraph: int) -> None:
        self._memories = Memories(self._meter)
        self._written = self._written_in[subgraph] = no_bytes(self._meter)
        self._lacking: dict[int, ByteSet] = {}

    def run_on_npu(self, operator: Operator) -> None:
        defined = self._memories.defined
        if operator.stream is None:  # it may leave any value anywhere
            for region in operator.regions.values():
                defined[region.memory].add(ByteSet(self._meter, [region.span]))
            self._lacking.clear()
            return
        given = [tensor for tensor in operator.inputs if self._is_given(tensor, operator.step)]
        given += filter(self._is_variable, operator.outputs)
        lent = self._bytes_of(given) - defined[ARENA]
        defined[ARENA].add(lent)
        by_memory = execute(operator, operator.stream, self._memories, self.faults)
        written = by_memory[ARENA]
        defined[ARENA].remove(lent - written)
        defined.pop(INTERNAL, None)
        self._note_as_written(by_memory)
        self._meter.spend(len(self._lacking))
        self._lacking = {
            tensor: lacking - written
            for tensor, lacking in self._lacking.items()
            if self._tensors[tensor].last >= operator.step
        }
        if operator.has_layout:
            history = self._memories.history
            self._runs[operator.step] = _Run(operator, written, self._memories, len(history))
        if operator.is_decided:
            self._settle(operator, operator.stream, written)

    def read_on_cpu(self, reader: str, tensors: Iterable[int]) -> None:
        of_npu = {tensor for tensor in tensors if tensor in self._makers}
        for tensor in sorted(of_npu - self._doubtful):
            undefined = self._bytes_of([tensor]) - self._memories.defined[ARENA]
            if lacking := self._lacking.get(tensor):
                self._report_unwritten(tensor, self._makers[tensor], lacking, reader)
                undefined.remove(lacking)
            if undefined:
                self._report_copy(tensor, undefined, reader)

    def write_on_cpu(self, writer: str, tensors: Iterable[int], callees: Iterable[int]) -> None:
        by_memory, is_call = no_bytes(self._meter), False
        by_memory[ARENA] = self._bytes_of(tensors)
        for callee in callees:
            is_call = True
            for memory, written in self._written_in[callee].items():
                by_memory[memory].add(written)
        self._note_as_written(by_memory)
        for memory, written in by_memory.items():
            self._memories.defined[memory].remove(written)
            self._memories.history.append(CpuWrite(writer, is_call, memory, written))
        for tensor, lacking in self._lacking.items():
            _, hole = self._holes[tensor][-1]
            lacking.add(hole & by_memory[ARENA])

    def harms(self, step: int, tensor: int, victim: int) -> bool:
        """Whether this step's writes to one tensor can change another, which shares its bytes."""
        held = self._bytes_of([victim]) if victim in self._doubtful else self._held(victim, step)
        hit, run = held.within(self._span(tensor)), self._runs.get(step)
        if run and run.operator.is_decided and tensor not in self._doubtful:
            hit &= run.written
        return bool(hit)

    def reach(self, step: int) -> Span | None:
        """Give a span around all that the NPU is known to write to the arena in this step."""
        return run.written.span if (run := self._runs.get(step)) and run.written else None

    def clobber(self, step: int, victim: int) -> None:
        """Report it if the NPU writes, in this step, over a tensor that is needed afterwards."""
        operator, written, memories, so_far = self._runs[step]
        if not (self.faults.wants(rules.CLOBBER) and (hit := written & self._held(victim, step))):
            return
        for number, write, some in memories.writes_to(ARENA, hit, so_far):
            if not (isinstance(write, Touch) and write.operator is operator):
                break
            first, touch, hit = number, write, some
        fault = Fault(rules.CLOBBER, operator, ARENA, hit, touch, tensor=victim)
        self.faults.add(fault._replace(writer=memories.last_writer(ARENA, hit, first)))

    def _settle(self, maker: Operator, stream: Stream, written: ByteSet) -> None:
        """Note the hole that an operator leaves in each output, or report that it writes none.

        An output with the very span of an input is a reshape, which needs no copy. An output that
        was moved there by mistake looks the same, but for a result of its size at its old place.
        """
        reshapes = []
        originals = {} if stream.stops_early else {self._span(each): each for each in maker.inputs}
        for tensor in filterfalse(self._is_variable, maker.outputs):
            whole, holes = self._bytes_of([tensor]), self._holes[tensor]
            if written & whole:
                if not holes and (lacking := whole - written):
                    self._lacking[tensor] = lacking
                self._makers[tensor] = maker
                holes.append((maker.step, (holes[-1][1] if holes else whole) - written))
            elif (original := originals.get(self._span(tensor))) is not None:
                reshapes.append(tensor)
                if original in self._makers:  # it has the same bytes, and lacks the same
                    self._makers[tensor] = self._makers[original]
                    holes.append((maker.step, self._holes[original][-1][1]))
                if original in self._lacking:
                    self._lacking[tensor] = whole & self._lacking[original]
            else:
                self._report_unwritten(tensor, maker, whole, reader="")
        dropped = self._dropped_bytes(maker, stream) if reshapes else 0
        self._doubtful |= {t for t in reshapes if 0 <= dropped - self._tensors[t].size < _ROUNDING}

    def _dropped_bytes(self, operator: Operator, stream: Stream) -> int:
        """Count the arena's bytes in the results that touch no output, and that nothing reads."""
        wanted, dropped = self._bytes_of(operator.outputs), ByteSet(self._meter)

        def spans(accesses: Iterable[Access | None]) -> ByteSet:
            placed = ((a, operator.regions.get(a.region, UNBOUND)) for a in accesses if a)
            found = ((r.base + a.start, r.base + a.end) for a, r in placed if r.memory == ARENA)
            return ByteSet(self._meter, found)

        for operation in reversed(stream.operations):
            if (result := spans([operation.write])) and not wanted & result:
                dropped.add(result)
            wanted.add(spans(operation.reads))
        return dropped.size

    def _report_unwritten(self, tensor: int, maker: Operator, some: ByteSet, reader: str) -> None:
        self._doubtful.add(tensor)
        if self.faults.wants(rules.INCOMPLETE):
            fault = Fault(rules.INCOMPLETE, maker, ARENA, some, tensor=tensor)
            writer = self._memories.last_writer(ARENA, self._bytes_of([tensor]) if reader else some)
            self.faults.add(fault._replace(writer=writer, reader=reader))

    def _report_copy(self, tensor: int, undefined: ByteSet, reader: str) -> None:
        """Report the DMA that made an output undefined. If the CPU did, the plan is at fault."""
        for _, write, hit in self._memories.writes_to(ARENA, undefined):
            if isinstance(write, Touch) and (copied := hit & undefined):
                self._doubtful.add(tensor)
                fault = Fault(rules.UNINITIALIZED, write.operator, ARENA, copied, write)
                self.faults.add(fault._replace(tensor=tensor, reader=reader))
                return
            if not (undefined := undefined - hit):
                return

    def _note_as_written(self, by_memory: ByMemory) -> None:
        for memory, written in by_memory.items():
            self._written[memory].add(written)

    def _held(self, tensor: int, step: int) -> ByteSet:
        """Give the bytes in which a tensor holds a value as this step starts."""
        holes = [hole for made, hole in self._holes.get(tensor, ()) if made < step]
        whole = self._bytes_of([tensor])
        return whole - holes[-1] if holes else whole

    def _span(self, tensor: int) -> Span:
        return self._tensors[tensor].span or (0, 0)

    def _bytes_of(self, tensors: Iterable[int]) -> ByteSet:
        return ByteSet(self._meter, map(self._span, tensors))

    def _is_given(self, tensor: int, step: int) -> bool:
        """Whether an input has its value from elsewhere than the NPU, and has it by this step."""
        request = self._tensors[tensor]
        made_at = request.use.made_at if request.use else None
        is_too_late = request.first == step and made_at is not None and made_at > step
        return tensor not in self._makers and not is_too_late

    def _is_variable(self, tensor: int) -> bool:
        use = self._tensors[tensor].use
        return use is not None and use.role == "variable"

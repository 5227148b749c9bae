"""What TFLite Micro does with a plan as it loads the model, and how that can go wrong."""

from collections.abc import Iterator
from functools import cached_property

from ..._core.findings import Finding
from ..._core.groups import group_by
from ..._core.identity import Identity, amounts
from ..._core.wording import addresses, count, excerpt
from ..._kinds.alloc import rules
from ..._kinds.alloc.records import describe, label
from .intervals import Intervals
from .planner import Layout, PlannedBuffer
from .schedule import Schedule
from .tensors import ALIGNMENT, ONLINE, Tensor, Tensors, aligned

TOO_LARGE = (
    "Compile for less memory, as with Vela's `--optimise Size` or `--arena-cache-size`, or raise "
    "`alloc.capacity` if the board has more."
)
WRONGLY_PLANNED = (
    "Do not deploy this model: TFLite Micro uses these offsets unchecked. Compile it with another "
    "version or other options of the planner, such as Vela, and report the fault."
)


class Loading:
    """The arena that a model needs, and the faults that arise before its first inference."""

    def __init__(self, schedule: Schedule, tensors: Tensors) -> None:
        self._schedule, self._tensors, self._every = schedule, tensors, tensors.every
        self._variables = [t for t in self._every.values() if t.is_variable and t.is_in_arena]
        self._entries = [tensor.offset for tensor in self._every.values()]

    @cached_property
    def needed_bytes(self) -> int:
        """The least arena that holds all the tensors, and the kernels' known work buffers."""
        return self._layout.top + self._bytes_set_aside

    def faults(self, capacity: int | None) -> Iterator[Finding]:
        yield from self._refused_types()
        yield from self._refused_intermediates()
        yield from self._variables_without_memory()
        yield from self._variables_planned_over()
        for tensor in self._tensors.without_request:
            if tensor.offset < 0:
                message = f"{tensor.describe()} has the offset {tensor.offset:,}, below the arena"
                yield _at(tensor, rules.RANGE.finding(message, cure=WRONGLY_PLANNED))
        if capacity is not None and self.needed_bytes > capacity:
            yield from self._beyond(capacity)

    @cached_property
    def _layout(self) -> Layout:
        return Layout(self._schedule, self._every)

    def _is_set_aside(self, variable: Tensor) -> bool:
        """Whether the runtime gives a variable memory of its own, at the arena's far end.

        `AllocateVariables` means to do so if the variable has no offset. But it looks that up by
        the variable's number alone, from the start of the plan, which is right only for subgraph 0.
        """
        return self._entries[variable.key[1]] == ONLINE

    @cached_property
    def _bytes_set_aside(self) -> int:
        return sum(aligned(each.size) for each in self._variables if self._is_set_aside(each))

    def _refused_types(self) -> Iterator[Finding]:
        refused = (tensor for tensor in self._every.values() if tensor.type.width is None)
        for type_name, alike in group_by(refused, lambda tensor: tensor.type.name).items():
            message = (
                f"TFLite Micro knows no size for {type_name}, and refuses the model\n"
                f"it has {count(len(alike), 'such tensor')}; the first is "
                f"{excerpt(alike[0].label, 60)}, {alike[0].origin}"
            )
            yield rules.REFUSED.finding(message, type_name).identified([Identity(type_name)])

    def _refused_intermediates(self) -> Iterator[Finding]:
        listed = {
            (number, tensor)
            for number, subgraph in enumerate(self._schedule.subgraphs)
            for operator in subgraph["operators"]
            for tensor in operator["intermediates"]
        }
        for key in sorted(listed & self._every.keys()):
            if (tensor := self._every[key]).size:
                message = (
                    f"{tensor.describe()} is an operator's intermediate tensor, and TFLite Micro "
                    "refuses one that is not empty"
                )
                yield _at(tensor, rules.REFUSED.finding(message))

    def _variables_without_memory(self) -> Iterator[Finding]:
        for variable in self._variables:
            if variable.offset == ONLINE and not self._is_set_aside(variable):
                number = variable.key[1]
                message = (
                    f"the variable {variable.describe()} gets no memory, so TFLite Micro crashes\n"
                    f"it has no offset, but the runtime looks at entry {number} of the whole plan, "
                    f"which is {self._entries[number]:,}, and takes it to have one"
                )
                cure = "Give the variable an offset in the memory plan, or move it to subgraph 0."
                yield _at(variable, rules.MISSING.finding(message, cure=cure))

    def _variables_planned_over(self) -> Iterator[Finding]:
        """Report the variables that the runtime's planner overwrites, or may overwrite.

        It takes a variable's bytes to be free after the last operator that uses it.
        """
        variables, spans = self._tensors.variables, Intervals()
        if not variables:
            return
        for position, span in variables.items():
            spans.add(span, position)
        intruders: dict[int, PlannedBuffer] = {}
        for buffer in self._layout.buffers:
            if buffer.offset == ONLINE and self._is_used(buffer):
                intruders |= dict.fromkeys(spans.meeting(buffer.span), buffer)
        threats = self._layout.threats(variables)
        for position in sorted({*intruders, *threats}):
            variable = self._tensors.placed[position]
            if intruder := intruders.get(position):
                rule, place = rules.OVERLAP, addresses(*intruder.span)
                fate = f"is lost: at {place}, TFLite Micro puts {_described(intruder)}"
            else:
                rule = rules.UNDECIDED
                fate = f"may be lost, if the kernel of {threats[position]} asks for a work buffer"
            message = (
                f"the variable {describe(variable)} {fate}\n"
                f"the runtime takes its bytes, {addresses(*variables[position])}, to be free once "
                "the last operator has used it, though the next inference needs it"
            )
            cure = "Leave variables to the runtime, with the offset -1. Vela's default core does."
            yield rule.finding(message, label(variable), marks=(position,), cure=cure)

    def _beyond(self, capacity: int) -> Iterator[Finding]:
        """Report that what the runtime adds is beyond the capacity. Requests are checked apart."""
        requests = (*self._tensors.placed.values(), *self._tensors.scratches)
        reached = max([0, *(request.span[1] for request in requests if request.span)])
        if self.needed_bytes < reached + ALIGNMENT:
            return
        lines = [
            f"TFLite Micro needs at least {self.needed_bytes:,} bytes of arena, "
            f"and `alloc.capacity` is {capacity:,}"
        ]
        if highest := max(self._layout.buffers, key=lambda buffer: buffer.span[1], default=None):
            reserved = f"{addresses(*highest.span)} for {_described(highest)}"
            lines.append(f"it reserves {reserved}{self._remark(highest)}")
        if self._bytes_set_aside:
            lines.append(f"it sets {count(self._bytes_set_aside, 'byte')} aside for variables")
        short = amounts(missed_by=self.needed_bytes - capacity)
        identity = Identity("what the runtime adds", amounts=short)
        finding = rules.RANGE.finding("\n".join(lines), "the memory plan", cure=TOO_LARGE)
        yield finding.identified([identity])

    def _is_used(self, buffer: PlannedBuffer) -> bool:
        return isinstance(buffer.owner, str) or buffer.owner.key in self._schedule.lives

    def _remark(self, buffer: PlannedBuffer) -> str:
        if not self._is_used(buffer):
            return ", though nothing uses it"
        if buffer.offset == ONLINE:
            return ", which the plan leaves to it"
        is_fast_scratch = buffer.owner in self._tensors.without_request
        return ", the fast scratch, even if the NPU has it elsewhere" if is_fast_scratch else ""


def _described(buffer: PlannedBuffer) -> str:
    owner = buffer.owner
    return f"a work buffer of {owner}" if isinstance(owner, str) else owner.describe()


def _at(tensor: Tensor, finding: Finding) -> Finding:
    identity = Identity(f"{tensor.size} bytes {tensor.shape}")
    return finding._replace(where=excerpt(tensor.label, 60)).identified([identity])

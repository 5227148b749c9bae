"""From the models of one file to an allocation.

A C source can hold several. They count as one program, in which each runs after the one before, in
the same arena.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat
from operator import attrgetter

from msgspec import structs

from ..._core.facts import Facts
from ..._core.findings import Finding
from ..._core.form import Record
from ..._core.identity import Identity
from ..._core.wording import count
from ..._kinds.alloc import rules
from ..._kinds.alloc.causes import by_type
from ..._kinds.alloc.legality import MOST_OVERLAPS
from ..._kinds.alloc.model import MODEL_FACTS, Alloc, Places
from ..._kinds.alloc.npu import summary
from ..._kinds.alloc.npu.records import Operator
from ..._kinds.alloc.program import Clash, CpuOperator, Offload, Program, counted_by_type
from ..._kinds.alloc.records import UNBOUNDED, Arena, Memory, Request, label
from ..._kinds.alloc.usage import Usage
from ..._kinds.partition.rules import NO_OFFLOAD
from .codes import OPERATORS
from .document import NPU, PLAN, Data, Planned
from .ethos_u.operators import Npu
from .hazards import hazards
from .runtime import TOO_LARGE, WRONGLY_PLANNED, Loading
from .schedule import Schedule, Turn
from .tensors import ALIGNMENT, ONLINE, Tensors, aligned

_HEADER_WORDS = 3
"""A plan starts with a version, a number of subgraphs and, last, the number of its offsets."""
_UNRECORDED = (
    "dma_operations", "weight_bytes", "dma_bytes", "scratch_used_bytes", "fast_scratch_used_bytes",
)  # fmt: skip
"""The values of the weights move these facts, so no golden holds them."""
_BY_VELA = re.compile(r"Vela (\S+ )?Optimised")


class _Judged:
    """One model of the file. Its steps and its requests follow those of the models before."""

    def __init__(self, planned: Planned, first_step: int, first_position: int) -> None:
        document, payloads, self.line = planned
        self._description = document["description"]
        self.schedule = Schedule(document["subgraphs"], first_step)
        self.tensors = Tensors(self.schedule, document["plan"][_HEADER_WORDS:], first_position)
        self.loading = Loading(self.schedule, self.tensors)
        self.npu = Npu(self.schedule, self.tensors, payloads)
        self.on_the_cpu = [
            self._cpu_operator(subgraph, turn)
            for subgraph, turns in self.schedule.turns.items()
            for turn in turns
            if turn.operator["name"] != NPU
        ]
        clashes: dict[tuple[int, int], Clash] = {}
        doubts: dict[tuple[int, int], Clash] = {}
        for clash, is_certain in hazards(self.schedule, self.tensors, self.npu.proof):
            (clashes if is_certain else doubts).setdefault(clash.pair, clash)
            if len(clashes) > MOST_OVERLAPS:
                break
        self.clashes = sorted(clashes.values(), key=_in_order)
        self._doubts = sorted((doubts[p] for p in doubts if p not in clashes), key=_in_order)

    def _cpu_operator(self, subgraph: int, turn: Turn) -> CpuOperator:
        operator = turn.operator
        outputs = self.tensors.listed(subgraph, operator["outputs"])
        names = [each.label for each in outputs if each]
        return CpuOperator(operator["name"], turn.first, names, operator["is_custom"])

    def located(self, requests: Iterable[Request]) -> Iterator[Request]:
        return (structs.replace(request, line=self.line) for request in requests)

    def notes(self, capacity: int | None) -> Iterator[Finding]:
        yield from self.loading.faults(capacity)
        yield from self.npu.findings()
        for doubt in self._doubts:
            where = label(self.tensors.placed[doubt.pair[1]])
            cure = "Make sure of that, or give the two tensors separate bytes."
            yield rules.UNDECIDED.finding(doubt.cause, where, marks=doubt.pair, cure=cure)
        if _BY_VELA.match(self._description) and not self.npu.operators:
            on_the_cpu = counted_by_type(self.on_the_cpu)
            lines = ["Vela put nothing on the NPU; on the CPU:", *by_type(on_the_cpu)]
            cure = (
                "Quantise the model to integers, and read Vela's warnings for the reasons. "
                "Expect `min = { npu_operators = 1 }` to make this fail."
            )
            finding = NO_OFFLOAD.finding("\n".join(lines), "the model", cure=cure)
            yield finding.identified([Identity("nothing is on the NPU")])


def _in_order(clash: Clash) -> tuple[object, ...]:
    return clash.first, clash.shared, clash.pair


def allocation_of(every: Sequence[Planned], capacity: int | None) -> Alloc:
    models: list[_Judged] = []
    steps = positions = 0
    for planned in every:
        if fault := _misfit(planned.document):
            return _without_offsets(fault, planned, capacity)
        models.append(model := _Judged(planned, steps, positions))
        steps, positions = model.schedule.last_step + 1, positions + len(model.tensors.placed)
    placed = tuple(r for model in models for r in model.located(model.tensors.placed.values()))
    scratches = tuple(r for model in models for r in model.located(model.tensors.scratches))
    unplaced = tuple(request for model in models for request in model.tensors.online)
    on_the_cpu = sorted((e for model in models for e in model.on_the_cpu), key=attrgetter("step"))
    npu_operators = [each for model in models for each in model.npu.operators.values()]
    on_the_npu, recorded, unrecorded = _of_npu(npu_operators)
    usage = Usage([*placed, *scratches])
    top = max(model.tensors.top for model in models)
    peak, peak_step = usage.curve().peak
    facts: Facts = {
        "arena_bytes": aligned(top),
        "fast_scratch_bytes": max(model.tensors.fast_scratch_bytes for model in models),
        "cpu_operators": len(on_the_cpu),
        "npu_operators": len(on_the_npu),
        "requests": len(placed),
        "online_tensors": len(unplaced),
        "peak_bytes": peak,
        "peak_step": peak_step,
        **recorded,
    }
    is_too_large = capacity is not None and facts["arena_bytes"] > capacity
    cures = dict.fromkeys((rules.ALIGNMENT.name, rules.OVERLAP.name), WRONGLY_PLANNED)
    cures[rules.RANGE.name] = TOO_LARGE if is_too_large else WRONGLY_PLANNED
    program = Program(
        facts=facts,
        usage=usage,
        operations={s: name for model in models for s, name in model.schedule.operations.items()},
        why_unknown="the command stream of an NPU operator cannot be read",
        cures=cures,
        scratches=scratches,
        unplaced=unplaced,
        clashes=[clash for model in models for clash in model.clashes],
        offload=Offload(on_the_cpu, on_the_npu, npu_operators, OPERATORS),
    )
    headroom = None if capacity is None else capacity - max(m.loading.needed_bytes for m in models)
    return Alloc(
        requests=placed,
        memories=(Memory((), arenas=_arenas(facts, capacity)),),
        state="placed",
        _places=Places("the memory plan"),
        _notes=tuple(note._replace(line=m.line) for m in models for note in m.notes(capacity)),
        _program=program,
        _unrecorded_facts={**unrecorded, "capacity_bytes": capacity, "headroom_bytes": headroom},
    )


def _of_npu(operators: Sequence[Operator]) -> tuple[list[tuple[str, Record]], Facts, Facts]:
    """Give each NPU operator's name and record, the facts for a golden, and the other facts."""
    recorded = dict(summary.facts_of(operators))
    unrecorded = {name: recorded.pop(name) for name in _UNRECORDED}
    return [(each.name, summary.record_of(each)) for each in operators], recorded, unrecorded


def _misfit(document: Data) -> str | None:
    """Say why the plan does not give each tensor an offset, or return None if it does."""
    plan = document["plan"]
    tensors = sum(len(subgraph["tensors"]) for subgraph in document["subgraphs"])
    if len(plan) < _HEADER_WORDS:
        return f"the plan in '{PLAN}' breaks off before its first offset"
    stated, given = plan[_HEADER_WORDS - 1], len(plan) - _HEADER_WORDS
    if stated != tensors:
        return f"the plan counts {count(stated, 'tensor')}, and the model has {tensors:,}"
    if given < tensors:
        return f"the plan breaks off after {count(given, 'offset')} of {tensors:,}"
    return None


def _without_offsets(fault: str, planned: Planned, capacity: int | None) -> Alloc:
    """Make the allocation of a plan that does not fit its model, and judge its streams alone."""
    message = f"{fault}, so no offset is checked"
    cure = "Compile the original model again: an edit after the planner's run breaks its plan."
    schedule = Schedule(planned.document["subgraphs"], 0)
    npu = Npu(schedule, Tensors(schedule, repeat(ONLINE), 0), planned.payloads)
    on_the_npu, recorded, unrecorded = _of_npu(list(npu.operators.values()))
    notes = [rules.MISSING.finding(message, cure=cure).hiding_more(), *npu.findings()]
    facts, why = {**dict.fromkeys(MODEL_FACTS), **recorded}, "the plan does not fit the model"
    return Alloc(
        requests=(),
        memories=(Memory(()),),
        state="placed",
        _places=Places("the memory plan"),
        _notes=tuple(note._replace(line=planned.line) for note in notes),
        _program=Program(facts, Usage(()), {}, why, offload=Offload(None, on_the_npu)),
        _unrecorded_facts={**unrecorded, "capacity_bytes": capacity, "headroom_bytes": None},
    )


def _arenas(facts: Facts, capacity: int | None) -> tuple[Arena, ...]:
    arena = Arena("the arena", ("arena",), facts["arena_bytes"], UNBOUNDED)
    if capacity is not None:
        # The runtime rounds each tensor's end up, so a last, short stretch is of no use.
        title = f"the board's arena (`alloc.capacity` is {capacity:,})"
        arena = arena._replace(label=title, limit=capacity - capacity % ALIGNMENT)
    fast = Arena("the fast scratch", ("fast_scratch",), facts["fast_scratch_bytes"], UNBOUNDED)
    return (arena, fast) if fast.size else (arena,)

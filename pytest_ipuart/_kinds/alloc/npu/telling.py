"""A fault of the NPU in words: the operation, the bytes, what lies there, and who wrote them."""

from collections.abc import Iterator, Mapping

from ...._core.findings import Finding, Rule
from ...._core.identity import Identity, amounts
from ...._core.wording import addresses, count, excerpt, listing
from ..records import Request, describe, label, plain_shape
from . import rules
from .records import ARENA, UNBOUND, Operator, Scene
from .state import MOST_FAULTS, CpuWrite, Fault, Touch, Write


def finding_of(fault: Fault, tensors: Mapping[int, Request], cure: str) -> Finding:
    operator, touch = fault.operator, fault.touch
    victim = None if fault.tensor is None else tensors[fault.tensor]
    there = _tensors_at(fault, tensors)
    lines = [
        _headline(fault, victim),
        place(operator),
        *_whereabouts(fault, [tensors[each] for each in there]),
    ]
    culprit = f"{touch.operation.title}, its {touch.access.role}" if touch else ""
    harmed = f"{victim.size} bytes {plain_shape(victim.shape)}" if victim else ""
    at = (("address", hex(fault.at_fault.span[0])), ("step", str(operator.step)))
    identity = Identity(
        "; ".join(filter(None, [culprit, harmed])), at, amounts(bytes=fault.at_fault.size)
    )
    hit = dict.fromkeys([*([] if fault.tensor is None else [fault.tensor]), *there])
    marks = (*hit, _scene(fault))
    finding = fault.rule.finding("\n".join(lines), where(operator), marks=marks, cure=cure)
    return finding.identified([identity])


def _scene(fault: Fault) -> Scene:
    accesses = tuple(
        (touch.operation.offset, position)
        for touch in filter(None, (fault.touch, fault.rival))
        for position, access in enumerate(touch.operation.accesses)
        if access is touch.access
    )
    some = fault.at_fault
    return Scene(fault.operator.step, fault.memory, some.span, some.size, accesses)


def where(operator: Operator) -> str:
    return f"the NPU in step {operator.step}"


def place(operator: Operator) -> str:
    made = excerpt(operator.name, 60) or "nothing"
    return f"in operator {operator.number} of subgraph {operator.subgraph}, which makes {made}"


def more_of(rule: Rule) -> Finding:
    message = f"the search stopped after {MOST_FAULTS} such faults; fix those to see the rest"
    return rule.finding(message).hiding_more()


def _headline(fault: Fault, victim: Request | None) -> str:
    rule, touch, rival = fault.rule, fault.touch, fault.rival
    size = count(fault.at_fault.size, "byte")
    if not touch:
        assert victim
        if not fault.reader:
            return f"no operation writes any byte of the output {describe(victim)}"
        return f"{fault.reader} reads {describe(victim)}, of which the NPU never wrote {size}"
    role, region = touch.access.role, touch.region
    does = f"{_named(touch)} {'writes' if touch.is_write else 'reads'}"
    if rule is rules.BOUNDS and region is UNBOUND:
        return f"{does} its {role} in region {touch.access.region}, which no tensor backs"
    if rule is rules.BOUNDS:
        side = "before the start" if touch.access.start < 0 else "beyond the end"
        return f"{does} its {role} {side} of {region.name}"
    if rule is rules.CONSTANT:
        return f"{does} to {region.name}, which is constant"
    if victim and rule is rules.CLOBBER:
        return f"{does} over {size} of {describe(victim)}, which is still needed"
    if victim:
        return f"{_named(touch)} copies no value into {size} of {label(victim)} for {fault.reader}"
    if not rival:
        return f"{does} its {role} from {size} with no value"
    if rule is rules.OVERLAP and rival.operation is touch.operation:
        return f"{does} over {size} of its own {rival.access.role}"
    if rule is rules.OVERLAP:
        return f"{does} over {size} of the {rival.access.role} of {_named(rival)}, in its chain"
    other = f"{_named(rival)} may still {'write' if rival.is_write else 'read'} there"
    what = "" if rival.operation.is_dma else f", for its {rival.access.role}"
    return f"{does} {size} of its {role} while {other}{what}"


def _whereabouts(fault: Fault, there: list[Request]) -> Iterator[str]:
    touch, (start, end) = fault.touch, fault.at_fault.span
    if touch and fault.rule in (rules.BOUNDS, rules.CONSTANT):
        size = "" if touch.region is UNBOUND else f", which has {count(touch.region.size, 'byte')}"
        yield f"it spans {addresses(touch.access.start, touch.access.end)} of the region{size}"
    else:
        how = "are" if end - start == fault.at_fault.size else "are spread over"
        yield f"the bytes {how} {addresses(start, end)} of {fault.memory}"
        if fault.memory == ARENA and not there:
            yield "no tensor that the model lists lies there in this step"
    if there:
        yield f"there lies: {listing(list(map(describe, there)), 4)}"
    if (writer := fault.writer) and writer is not fault.rival:
        what = "to that tensor" if fault.rule is rules.INCOMPLETE and fault.reader else "there"
        yield f"the last to write {what} was {_writer(writer, fault.operator)}"
    elif fault.rule is rules.UNINITIALIZED and not fault.reader:
        yield "no earlier operation of the subgraph writes there"


def _tensors_at(fault: Fault, tensors: Mapping[int, Request]) -> list[int]:
    (start, end), step = fault.at_fault.span, fault.operator.step
    return [
        position
        for position, each in (tensors.items() if fault.memory == ARENA else ())
        if each.first <= step <= each.last and each.is_judged
        if each.span and each.span[0] < end and start < each.span[1]
        if fault.at_fault.within(each.span)
    ]


def _named(touch: Touch) -> str:
    operation = touch.operation
    size = operation.size if operation.is_dma else f"output {operation.size}"
    return f"the {operation.kind} at command {operation.offset:#x} ({size})"


def _writer(write: Write, operator: Operator) -> str:
    if isinstance(write, CpuWrite):
        return f"{write.name}{', or a subgraph that it runs' if write.is_call else ', on the CPU'}"
    when = "" if write.operator is operator else f" in step {write.operator.step}"
    spoils = ", which leaves no table whole" if write.access is write.operation.spoiled else ""
    return f"{_named(write)}{when}{spoils}"

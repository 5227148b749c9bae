"""From the text of an optimised module to the collectives that it runs."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from ...._core import limits
from ...._core.findings import Finding, Rule
from ...._core.identity import Identity
from ...._core.wording import excerpt
from ...._kinds.collective import rules
from ...._kinds.collective.modules.model import Module
from ...._kinds.collective.modules.records import OPS, Load, Operation, Place
from . import gaps, matching, syntax
from .calls import Calls
from .collectives import Collective, collectives_in
from .devices import Topology
from .opcodes import OF_COLLECTIVES, OP_BY_OPCODE, STAGES
from .places import Places
from .syntax import Instruction

_REPEATING_TARGET = 'custom_call_target="AsyncCollectiveStart"'
_MAY_REPEAT = "the target AsyncCollectiveStart may repeat one collective in several fusions"
_EDITED = f"XLA writes no such text, so it was edited or damaged. {syntax.SAVE_AGAIN}"


def module_of(text: str) -> Module:
    document = syntax.parse(text, _is_wanted)
    topology, calls = Topology(document.header), Calls(document)
    places, runs = Places(document, calls), Counter[Operation]()
    errors, holding, ends = list[Finding](), set[str](), list[Collective]()
    for within in (each for each in document.computations.values() if each.notable):
        for each in collectives_in(within, topology):
            errors += _errors(each)
            ends += [each] if each.op in ("send", "recv") else []
            for is_uncounted, times in calls.runs[within.name].items() if each.op in OPS else ():
                holding.add(within.name)
                reducer = calls.reducer(each.attributes.get("to_apply", ""))
                loads = tuple(map(Load, each.moved, places.of_arrays(each, within)))
                runs[Operation(each.op, reducer, each.devices, loads, is_uncounted)] += times
        errors += [_at(rules.UNMATCHED, *fault, _EDITED) for fault in matching.unawaited(within)]
    errors += [_at(rules.UNMATCHED, *fault, _EDITED) for fault in matching.unanswered(ends)]

    loops = [(call.by, places.of(call.by, call.within)) for call in calls.unknown_loops(holding)]
    running = [
        i for n, each in document.computations.items() if calls.runs.get(n) for i in each.notable
    ]
    repeating = next((each for each in running if each.mentions(_REPEATING_TARGET)), None)
    unseen = {why: each for each in reversed(running) if (why := gaps.why_unseen(each))}
    has_unsound_groups = any(each.rule == rules.STRUCTURE.name for each in errors)
    module = Module(
        _devices=topology.size,
        _runs=runs,
        _unknown_loops=tuple(place for _, place in loops),
        _doubt=_MAY_REPEAT if repeating else "some groups are unsound" * has_unsound_groups,
        _gap=next(iter(unseen), ""),
        _findings=(*errors, *_warnings(loops, repeating, unseen)),
    )
    if max(module.facts.values()) > limits.FIGURE:
        raise limits.beyond("the collectives are too large", limits.FIGURE, "bytes or runs")
    return module


def _is_wanted(opcode: str) -> bool:
    is_collective = opcode in OP_BY_OPCODE or opcode.startswith(OF_COLLECTIVES)
    return is_collective or opcode.endswith(STAGES) or opcode == "custom-call"


def _errors(each: Collective) -> Iterator[Finding]:
    for fault in each.faults_of_groups:
        yield _at(rules.STRUCTURE, each.instruction, fault, _EDITED).hiding_more()
    for fault in each.faults_of_shapes:
        yield _at(rules.SHAPE, each.instruction, fault, _EDITED)


def _warnings(
    loops: Sequence[tuple[Instruction, Place]],
    repeating: Instruction | None,
    unseen: Mapping[str, Instruction],
) -> Iterator[Finding]:
    for loop, place in loops:
        fault = "the loop has no trip count, so the collectives in it are counted once"
        yield _at(rules.UNCOUNTED, loop, fault)._replace(message=f"{fault}; {place}").hiding_more()
    if repeating:
        cure = "Set limits only on the largest sizes, or compile without asynchronous fusions."
        yield _at(rules.UNCOUNTED, repeating, _MAY_REPEAT, cure).hiding_more()
    for why, instruction in unseen.items():
        cure = "Guard this traffic in another way, as no limit on bytes or counts holds here."
        yield _at(rules.UNCOUNTED, instruction, why, cure).hiding_more()


def _at(rule: Rule, instruction: Instruction, fault: str, cure: str = "") -> Finding:
    opcode = excerpt(instruction.opcode)
    finding = rule.finding(fault, f"{opcode} {instruction.label}", line=instruction.line, cure=cure)
    without_names = re.sub("%[^ ,]*", "%", fault)
    return finding.identified([Identity(f"{opcode}: {without_names}")])

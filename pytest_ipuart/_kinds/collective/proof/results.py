"""Findings on the values of a symbolic run."""

from collections import Counter
from collections.abc import Hashable, Iterator

from ...._core.findings import Finding
from ...._core.groups import group_by, linked
from ...._core.identity import Identity
from ...._core.wording import count, runs
from .. import rules
from ..records import chunks, describe, signature
from .execution import Execution, Relevance
from .outputs import Outputs, Wrong
from .values import GARBAGE, MIXED, NO_STEP, Outcome, Value

_MOST_EXPLAINED = 20
_NOTHING_ARRIVED = "nothing arrived"
_NOT_WRITTEN = "Add the receive or the copy that should write this chunk, or correct its `dstoff`."


def uninitialized(execution: Execution, outcome: Outcome, relevant: Relevance) -> Iterator[Finding]:
    steps = execution.program.steps
    groups = linked(outcome.blind_reads, lambda read: [("step", read[0]), read[1]])

    def likeness(group: list[tuple[int, int]]) -> Hashable:
        first_reader, _ = group[0]
        return steps[first_reader].type, not relevant.reads.isdisjoint(group)

    for alike in group_by(groups, likeness).values():
        index, chunk = alike[0][0]
        step = steps[index]
        buffer = step.srcbuf if chunk in execution.accesses[index].reads else step.dstbuf
        name = chunks(buffer, chunk - execution.bases[step.gpu][buffer])
        reach = "it does not reach" if relevant.reads.isdisjoint(alike[0]) else "it reaches"
        readers = list(dict.fromkeys(steps[index] for group in alike for index, _ in group))
        lines = [
            f"{name} is read, but was never written; {reach} an output",
            f"read by {describe(step)}",
            *(f"likewise {describe(other)}" for other in readers[1:]),
        ]
        finding = rules.at_steps(rules.UNINITIALIZED, "\n".join(lines), [step])
        yield finding.identified(Identity(signature(reader)) for reader in readers)


def incomplete(execution: Execution, wrong: list[Wrong]) -> Iterator[Finding]:
    """One finding for outputs that are wrong about the same data, or through the same step."""

    def keys(output: Wrong) -> list[Hashable]:
        held = output.held
        if held is None or held.sum.chunk == GARBAGE or held.maker == NO_STEP:
            return [output.promised, _NOTHING_ARRIVED]
        return [output.promised, held.sum, held.maker]

    # That one comes last, as it has no step to point at.
    groups = linked(wrong, keys)
    groups.sort(key=lambda group: any(_NOTHING_ARRIVED in keys(output) for output in group))
    for group in groups[:_MOST_EXPLAINED]:
        # The shortest history is nearest to the cause.
        output, history = min(
            ((o, _history(o.held)) for o in group[:64]), key=lambda pair: len(pair[1])
        )
        chunk, ranks = output.promised
        should = _spell(Counter((chunk, r) for r in range(ranks.bit_length()) if ranks >> r & 1))
        holds = f"holds {_spell(_terms(history))}" if output.held else "is never written"
        where = f"gpu {output.gpu} o[{output.offset}]"
        lines = [f"{where} {holds}, and should hold {should}"]
        if (in_all := sum(each.chunks for each in group)) > 1:
            gpus = runs(each.gpu for each in group)
            lines.append(f"{in_all:,} output chunks are wrong in all, on gpu {gpus}")
        makers = dict.fromkeys(value.maker for value in reversed(history) if value.maker != NO_STEP)
        steps = [execution.program.steps[index] for index in makers]
        lines += [
            f"{'after' if n else 'put there by'} {describe(step)}" for n, step in enumerate(steps)
        ]
        line, cure = (steps[0].line, "") if steps else (None, _NOT_WRITTEN)
        yield rules.INCOMPLETE.finding(
            "\n".join(lines), where, line=line, marks=tuple(steps), cure=cure
        ).identified(map(_identity, [output, *(each for each in group if each is not output)]))
    if rest := [each for group in groups[_MOST_EXPLAINED:] for each in group]:
        message = f"{count(sum(each.chunks for each in rest), 'more output chunk')} wrong"
        cure = "Mend the chunks above, to see the others."
        yield rules.INCOMPLETE.finding(message, cure=cure).identified(map(_identity, rest))


def _identity(output: Wrong) -> Identity:
    held = "nothing"
    if output.held:
        chunk, gpus = output.held.sum
        of = {GARBAGE: "unwritten memory", MIXED: "a mixed sum"}.get(chunk, f"i[{chunk}]")
        held = f"{of} of the gpus {gpus:#x}"
    return Identity(f"gpu {output.gpu} o[{output.offset}] holds {held}", amount=output.chunks - 1)


def _history(value: Value | None) -> list[Value]:
    """The values that went into this one, each once, and each after its operands."""
    history: list[Value] = []
    seen: set[int] = set()
    pending = [(value, False)] if value else []
    while pending:
        current, is_expanded = pending.pop()
        if is_expanded:
            history.append(current)
        elif id(current) not in seen:
            seen.add(id(current))
            pending += [(current, True), *((operand, False) for operand in current.operands)]
    return history


def _terms(history: list[Value]) -> Counter[tuple[int, int]]:
    """The last value as a multiset of (input chunk, GPU)."""
    times = Counter({id(history[-1]): 1})
    terms = Counter[tuple[int, int]]()
    for value in reversed(history):
        if not value.operands:
            terms[value.sum.chunk, value.bracketing] += times[id(value)]
        for operand in value.operands:
            times[id(operand)] = min(times[id(operand)] + times[id(value)], 2**63)
    return terms


def _spell(terms: Counter[tuple[int, int]]) -> str:
    parts = []
    for (chunk, times), group in sorted(group_by(terms, lambda t: (t[0], terms[t])).items()):
        gpus = runs(gpu for _, gpu in group)
        text = (
            f"the sum of i[{chunk}] over gpus {gpus}"
            if len(group) > 1
            else f"i[{chunk}] of gpu {gpus}"
        )
        parts.append(
            "unwritten memory" if chunk == GARBAGE else f"{times} x {text}" if times > 1 else text
        )
    return " + ".join(parts[:4]) + (" + ..." if len(parts) > 4 else "")


def sum_order(execution: Execution, outputs: Outputs) -> Iterator[Finding]:
    layout = execution.layout
    differing = []
    for offset in range(layout.unit):
        held = [value for gpu in range(layout.gpus) if (value := outputs.held(gpu, offset))]
        unlike = (gpu for gpu, value in enumerate(held) if value.bracketing != held[0].bracketing)
        if odd := next(unlike, None):
            differing.append((offset, odd, held[0], held[odd]))
    if differing:
        offset, odd, *values = differing[0]
        steps = [execution.program.steps[value.maker] for value in values]
        lines = [
            f"gpu 0 and gpu {odd} sum o[{offset}] in different orders, so their floats can differ "
            f"({len(differing):,} of {layout.unit:,} chunks)",
            *(f"finished by {describe(step)}" for step in steps),
        ]
        finding = rules.at_steps(rules.SUM_ORDER, "\n".join(lines), steps)
        yield finding.identified([Identity("chunks summed in other orders", amount=len(differing))])


def overwritten_input(execution: Execution) -> Iterator[Finding]:
    writers = [
        step
        for step, access in zip(execution.program.steps, execution.accesses, strict=True)
        if step.dstbuf == "i" and access.writes
    ]
    if writers:
        by = f"{count(len(writers), 'step')}, first by {describe(writers[0])}"
        message = f"the caller's input is overwritten by {by}"
        finding = rules.at_steps(rules.INPUT_OVERWRITTEN, message, writers[:1])
        yield finding.identified([Identity("steps that write the input", amount=len(writers))])

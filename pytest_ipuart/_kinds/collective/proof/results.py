"""Findings on the values of a symbolic run."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import islice

from ...._core.findings import Finding
from ...._core.groups import group_by
from ...._core.identity import Identity, amounts
from ...._core.wording import count, runs
from ...shared.linking import linked
from .. import rules
from ..layout import Layout
from ..records import Cited
from .outputs import Outputs, Wrong
from .values import GARBAGE, MIXED, NO_STEP, BlindRead, Computation, Value
from .wording import MOST_TIMES, Wording, cited_lines

_MOST_EXPLAINED = 20
_MOST_CANDIDATES = 64
_NOTHING_ARRIVED = "nothing arrived"


def uninitialized(computation: Computation, outputs: Iterable[Value]) -> Iterator[Finding]:
    cite, wording = computation.cite, computation.wording
    groups = linked(computation.memory.blind_reads, lambda read: [("step", read.step), read.chunk])
    tainted = [value for value in outputs if value.sum.chunk == GARBAGE]
    in_outputs = set(map(id, _history(*tainted)))

    def reaches(group: list[BlindRead]) -> bool:
        return any(id(read.value) in in_outputs for read in group)

    for alike in group_by(groups, lambda g: (cite(g[0].step).step.type, reaches(g))).values():
        name = computation.name(alike[0][0].step, alike[0][0].chunk)
        reach = "it reaches" if reaches(alike[0]) else "it does not reach"
        readers = list(map(cite, dict.fromkeys(read.step for group in alike for read in group)))
        lines = [
            f"{name} {wording.is_read_blindly}; {reach} an output",
            *cited_lines("read by", "likewise", readers[: wording.most_cited], len(readers)),
        ]
        cure = wording.cure_for_blind_read
        finding = rules.at_steps(rules.UNINITIALIZED, "\n".join(lines), readers[:1], cure)
        yield finding.identified(Identity(reader.signature) for reader in readers)


def incomplete(computation: Computation, wrong: list[Wrong]) -> Iterator[Finding]:
    """One finding for outputs that are wrong about the same data, or through the same step."""
    layout, wording = computation.memory.layout, computation.wording

    def identity(output: Wrong) -> Identity:
        return _identity(layout, wording, output)

    def keys(output: Wrong) -> list[Hashable]:
        held = output.held
        if held is None or held.sum.chunk == GARBAGE or held.maker == NO_STEP:
            return [output.promised, _NOTHING_ARRIVED]
        return [output.promised, held.sum, held.maker]

    # That one comes last, as it has no step to point at.
    groups = linked(wrong, keys)
    groups.sort(key=lambda group: any(_NOTHING_ARRIVED in keys(output) for output in group))
    for group in groups[:_MOST_EXPLAINED]:
        output, history = _nearest_to_cause(group, wording.most_traced)
        chunk, ranks = output.promised.chunk, output.promised.gpus
        terms = Counter((chunk, r) for r in range(ranks.bit_length()) if ranks >> r & 1)
        should, holds = _spell(layout, wording, terms), "is never written"
        if output.held:
            holds = f"holds {_spell(layout, wording, _terms(history))}"
        where = wording.output(layout, output.gpu, output.offset)
        lines = [f"{where} {holds}, and should hold {should}"]
        if (in_all := _chunks_in(layout, group)) > 1:
            gpus = runs(each.gpu for each in group)
            lines.append(f"{in_all:,} output chunks are wrong in all, on {wording.member} {gpus}")
        makers = dict.fromkeys(value.maker for value in reversed(history) if value.maker != NO_STEP)
        steps = list(map(computation.cite, islice(makers, wording.most_cited)))
        message = "\n".join([*lines, *cited_lines("put there by", "after", steps, len(makers))])
        if steps:
            finding = rules.at_steps(rules.INCOMPLETE, message, steps, wording.cure_for_wrong)
        else:
            finding = rules.INCOMPLETE.finding(message, cure=wording.cure_for_unwritten)
        in_order = [output, *(each for each in group if each is not output)]
        yield finding._replace(where=where).identified(map(identity, in_order))
    if rest := [each for group in groups[_MOST_EXPLAINED:] for each in group]:
        message = f"{count(_chunks_in(layout, rest), 'more output chunk')} wrong"
        cure = "Fix the chunks above, to see the others."
        yield rules.INCOMPLETE.finding(message, cure=cure).identified(map(identity, rest))


def _nearest_to_cause(group: Sequence[Wrong], most_traced: float) -> tuple[Wrong, list[Value]]:
    """Of the group's first outputs, give the one with the shortest history, and that history."""
    candidates = []
    for output in group[:_MOST_CANDIDATES]:
        history = _history(output.held) if output.held else []
        candidates.append((output, history))
        if (most_traced := most_traced - len(history)) < 0:
            break
    return min(candidates, key=lambda pair: len(pair[1]))


def _chunks_in(layout: Layout, wrong: Iterable[Wrong]) -> int:
    """How many of the file's chunks have a wrong part."""
    total, counted = 0, (-1, -1)
    for each in sorted(wrong, key=lambda each: (each.gpu, each.offset)):
        first, last = each.offset // layout.parts, (each.offset + each.chunks - 1) // layout.parts
        total += last - first + (0 if counted == (each.gpu, first) else 1)
        counted = (each.gpu, last)
    return total


def _identity(layout: Layout, wording: Wording, output: Wrong) -> Identity:
    held = "nothing"
    if output.held:
        chunk, gpus = output.held.sum.chunk, output.held.sum.gpus
        of = {GARBAGE: "unwritten memory", MIXED: "a mixed sum"}.get(chunk)
        of = of or wording.input(layout, gpus.bit_length() - 1, chunk)
        held = f"{of} of the {wording.member}s {wording.fingerprint(gpus)}"
    where = wording.output(layout, output.gpu, output.offset)
    return Identity(f"{where} holds {held}", amounts=amounts(missed_by=output.chunks - 1))


def _history(*values: Value) -> list[Value]:
    """The values that went into these, each once, and each after its operands."""
    history: list[Value] = []
    seen: set[int] = set()
    pending = [(value, False) for value in values]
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
            times[id(operand)] = min(times[id(operand)] + times[id(value)], MOST_TIMES)
    return terms


def _spell(layout: Layout, wording: Wording, terms: Counter[tuple[int, int]]) -> str:
    def sort(term: tuple[int, int]) -> tuple[int, int, str]:
        chunk, gpu = term
        return chunk, terms[term], wording.input(layout, gpu, chunk)

    parts = []
    for (chunk, times, name), group in sorted(group_by(terms, sort).items()):
        member, gpus = wording.member, runs(gpu for _, gpu in group)
        text = f"{name} of {member} {gpus}"
        if len(group) > 1:
            text = f"the sum of {name} over {member}s {gpus}"
        if times > 1:
            text = f"{wording.times(times)} x {text}"
        parts.append("unwritten memory" if chunk == GARBAGE else text)
    return " + ".join(parts[:4]) + (" + ..." if len(parts) > 4 else "")


def sum_order(computation: Computation, outputs: Outputs) -> Iterator[Finding]:
    layout = computation.memory.layout
    differing = []
    for offset in range(layout.unit):
        held = outputs.on_each_gpu(offset)
        unlike = (gpu for gpu, value in enumerate(held) if value.bracketing != held[0].bracketing)
        if odd := next(unlike, None):
            differing.append((offset, odd, held[0], held[odd]))
    if differing:
        offset, odd, *values = differing[0]
        steps = [computation.cite(value.maker) for value in values]
        chunks = len({each // layout.parts for each, *_ in differing})
        lines = [
            f"gpu 0 and gpu {odd} sum o[{offset // layout.parts}] in different orders, "
            f"so their floats can differ ({chunks:,} of {layout.unit // layout.parts:,} chunks)",
            *(f"finished by {step}" for step in steps),
        ]
        finding = rules.at_steps(rules.SUM_ORDER, "\n".join(lines), steps)
        extent = amounts(missed_by=chunks)
        yield finding.identified([Identity("chunks summed in other orders", amounts=extent)])


def overwritten_input(writers: Sequence[Cited]) -> Iterator[Finding]:
    if writers:
        by = f"{count(len(writers), 'step')}, first by {writers[0]}"
        message = f"the caller's input is overwritten by {by}"
        finding = rules.at_steps(rules.INPUT_OVERWRITTEN, message, writers[:1])
        extent = amounts(missed_by=len(writers))
        yield finding.identified([Identity("steps that write the input", amounts=extent)])

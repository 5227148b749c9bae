"""Accesses to one chunk that happens-before does not order."""

from collections import Counter
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from ..._core.findings import Finding
from ..._core.groups import linked
from . import rules
from .execution import Execution, Relevance
from .records import READS_SRC, WRITES_DST, chunks, describe, place

_Pair = tuple[int, int]
_BITS_AT_ONCE = 16384


class Race(NamedTuple):
    """Two steps in the order that was run, or one step twice, and a chunk that they share."""

    early: int
    late: int
    chunk: int


def find(execution: Execution) -> list[Race]:
    doubts, races = _conflicts(execution)
    # Most pairs are ordered within their GPU, where a few bits say what has happened. Only
    # the rest need bits that travel with the messages.
    steps, used = execution.program.steps, Counter[int]()
    bits = {}
    for early in dict.fromkeys(early for early, _ in doubts):
        bits[early] = used[steps[early].gpu]
        used[steps[early].gpu] += 1
    open_pairs = _unordered(execution, list(doubts), bits, {})
    sources = list(dict.fromkeys(early for early, _ in open_pairs))
    for start in range(0, len(sources), _BITS_AT_ONCE):
        bits = {early: bit for bit, early in enumerate(sources[start : start + _BITS_AT_ONCE])}
        batch = [pair for pair in open_pairs if pair[0] in bits]
        for pair in _unordered(execution, batch, bits, execution.senders):
            races += [Race(*pair, chunk) for chunk in doubts[pair]]
    return races


def _conflicts(execution: Execution) -> tuple[dict[_Pair, list[int]], list[Race]]:
    """Neighbouring accesses from different blocks. If all are ordered, every conflict is."""
    steps, block_of, bases = execution.program.steps, execution.program.block_of, execution.bases
    writer: dict[int, int] = {}
    readers: dict[int, dict[int, int]] = {}
    doubts: dict[_Pair, list[int]] = {}
    overlaps = []
    for index in execution.order:
        gpu, _, _, kind, srcbuf, srcoff, dstbuf, dstoff, cnt, _, _, _, _ = steps[index]
        block, src, dst = block_of[index], bases[gpu][srcbuf] + srcoff, bases[gpu][dstbuf] + dstoff
        writes = kind in WRITES_DST and (src != dst or kind != "cpy")
        if kind in READS_SRC:
            if writes and 0 < abs(src - dst) < cnt:
                overlaps.append(Race(index, index, max(src, dst)))
            for chunk in range(src, src + cnt):
                if block_of[other := writer.get(chunk, index)] != block:
                    doubts.setdefault((other, index), []).append(chunk)
                readers.setdefault(chunk, {})[block] = index
        if writes:
            for chunk in range(dst, dst + cnt):
                if block_of[other := writer.get(chunk, index)] != block:
                    doubts.setdefault((other, index), []).append(chunk)
                writer[chunk] = index
                if chunk in readers:
                    for other_block, other in readers.pop(chunk).items():
                        if other_block != block:
                            doubts.setdefault((other, index), []).append(chunk)
    return doubts, overlaps


def _unordered(
    execution: Execution, pairs: list[_Pair], bits: dict[int, int], senders: dict[int, int]
) -> list[_Pair]:
    if not pairs:
        return []
    waits, block_of = execution.program.waits, execution.program.block_of
    asked: dict[int, list[int]] = {}
    for early, late in pairs:
        asked.setdefault(late, []).append(early)
    awaited = {target for stated in waits.values() for target, _ in stated}
    sending = set(senders.values())
    known_in = [0] * len(execution.program.blocks)
    flags: dict[int, int] = {}
    in_flight: dict[int, int] = {}
    unordered = []
    for index in execution.order:
        known = known_in[block_of[index]]
        if index in waits:
            for target, _ in waits[index]:
                known |= flags[target]
        if index in senders:
            known |= in_flight.pop(senders[index])
        if index in asked:
            unordered += [(early, index) for early in asked[index] if not known >> bits[early] & 1]
        if index in bits:
            known |= 1 << bits[index]
        if index in awaited:
            flags[index] = known
        if index in sending:
            in_flight[index] = known
        known_in[block_of[index]] = known
    return unordered


def explain(execution: Execution, races: list[Race], relevant: Relevance) -> Iterator[Finding]:
    """One finding for the races between two blocks, and for those that share a step."""
    steps, block_of = execution.program.steps, execution.program.block_of

    def keys(race: Race) -> list[Hashable]:
        return [race.early, race.late, frozenset((block_of[race.early], block_of[race.late]))]

    for group in linked(races, keys):
        harmful = next((race for race in group if _is_harmful(execution, relevant, race)), None)
        race = harmful or group[0]
        early, late = steps[race.early], steps[race.late]
        roles = [_role(execution, index, race.chunk) for index in (race.early, race.late)]
        reach = "it can reach an output" if harmful else "it cannot reach an output"
        if race.early == race.late:
            lines = [f"source and destination partly overlap; {reach}", describe(late)]
        else:
            lines = [
                f"{place(late)} and {place(early)} are unordered on {roles[1][1]}; {reach}",
                *(
                    f"{describe(step)} {verb} {name}"
                    for step, (verb, name) in zip((early, late), roles, strict=True)
                ),
            ]
        if others := len({race[:2] for race in group}) - 1:
            lines.append(f"pairs of steps around these that race too: {others:,}")
        yield rules.at_steps(rules.RACE, "\n".join(lines), list(dict.fromkeys([late, early])))


def _is_harmful(execution: Execution, relevant: Relevance, race: Race) -> bool:
    if race.early == race.late:
        reads, writes = execution.operands(execution.program.steps[race.late])
        return not relevant.chunks.isdisjoint([*reads, *writes])
    if all(_role(execution, index, race.chunk)[0] == "writes" for index in race[:2]):
        return race.chunk in relevant.chunks  # which write wins is open, so any use counts
    return any((index, race.chunk) in relevant.reads for index in race[:2])


def _role(execution: Execution, index: int, chunk: int) -> tuple[str, str]:
    """What a step does to a chunk, and what the step calls it."""
    step = execution.program.steps[index]
    is_write = chunk in execution.operands(step)[1]
    buffer = step.dstbuf if is_write else step.srcbuf
    return "writes" if is_write else "reads", chunks(
        buffer, chunk - execution.bases[step.gpu][buffer]
    )

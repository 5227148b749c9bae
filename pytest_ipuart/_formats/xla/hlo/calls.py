"""Which computation calls which, and so how often each one runs."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from ...._core import limits
from ...._core.wording import excerpt
from .opcodes import WAITING
from .syntax import Computation, Document, Instruction, refusal

_NOISE_IN_A_REDUCER = frozenset({"parameter", "convert", "bitcast", "copy"})


class Call(NamedTuple):
    by: Instruction
    within: Computation
    callee: str
    times: int
    """How often the callee runs for each run of the instruction."""
    is_uncounted: bool
    """Whether it is a loop with no trip count, which is taken to run once."""


class Calls:
    """The calls among the computations that have a notable instruction. Others send nothing."""

    def __init__(self, document: Document) -> None:
        self._computations = document.computations
        self._calls = {
            name: list(self._calls_in(each))
            for name, each in document.computations.items()
            if each.notable
        }
        self._callers_first = self._in_order()
        self.runs = defaultdict[str, Counter[bool]](Counter, {document.entry: Counter([False])})
        """Each computation's runs, by whether they lie in a loop with no trip count."""
        self.caller: dict[str, Call] = {}
        self._reducers: dict[str, str] = {}
        self._count_runs()

    def unknown_loops(self, holding: Collection[str]) -> list[Call]:
        """List the loops with no trip count that run one of these computations, at any depth."""
        holders, loops = set(holding), {}
        for name in reversed(self._callers_first):
            for call in self._calls[name]:
                if call.times and call.callee in holders:
                    holders.add(name)
                    if call.is_uncounted and self.runs[name]:
                        loops[call.by.line] = call
        return [loops[line] for line in sorted(loops)]

    def reducer(self, to_apply: str) -> str:
        """Name what a computation does by its opcodes, also where a fusion holds them."""
        if to_apply not in self._reducers:
            reached, opcodes = {to_apply.removeprefix("%")} & self._computations.keys(), set()
            waiting = list(reached)
            while waiting:
                for each in self._computations[waiting.pop()].instructions:
                    callees = {callee for _, callee in each.callees} & self._computations.keys()
                    opcodes |= set() if callees else {each.opcode}
                    waiting += callees - reached
                    reached |= callees
            self._reducers[to_apply] = excerpt(" ".join(sorted(opcodes - _NOISE_IN_A_REDUCER)))
        return self._reducers[to_apply]

    def _calls_in(self, within: Computation) -> Iterator[Call]:
        # An update or a done may name the computation of its start, and does not run it again.
        for by in (e for e in within.notable if not e.opcode.endswith(WAITING)):
            for key, callee in by.callees:
                if callee not in self._computations:
                    message = f"{by.label} calls %{excerpt(callee)}, which is not defined"
                    raise refusal(message, by.line)
                if self._computations[callee].notable:
                    trips = _trip_count(by) if key in ("body", "condition") else 1
                    times = 1 if trips is None else trips + (key == "condition")
                    yield Call(by, within, callee, times, is_uncounted=trips is None)

    def _in_order(self) -> list[str]:
        callees = {name: [call.callee for call in calls] for name, calls in self._calls.items()}
        try:
            return list(TopologicalSorter(callees).static_order())[::-1]
        except CycleError as error:
            callee, caller, *_ = error.args[1]
            by = next(call.by for call in self._calls[caller] if call.callee == callee)
            raise refusal(f"%{excerpt(callee)} calls itself, through {by.label}", by.line) from None

    def _count_runs(self) -> None:
        depths = Counter[str]()
        for name in self._callers_first:
            for call in self._calls[name]:
                by, _, callee, times, is_uncounted = self.caller[call.callee] = call
                depths[callee] = max(depths[callee], depths[name] + 1)
                if depths[callee] > limits.HLO_CALLS:
                    what = "calls and loops are nested too deeply"
                    raise limits.beyond(what, limits.HLO_CALLS, "levels", by.line)
                for is_within, runs in self.runs[name].items() if times else ():
                    self.runs[callee][is_within or is_uncounted] += runs * times
                    if runs * times > limits.FIGURE:
                        raise limits.beyond("a loop runs too often", limits.FIGURE, "runs", by.line)


def _trip_count(loop: Instruction) -> int | None:
    """Read a loop's JSON, which older versions write within a string. A count of 0 is left out."""
    with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
        config = json.loads(loop.attributes["backend_config"])
        config = json.loads(config) if isinstance(config, str) else config
        if re.fullmatch("[0-9]+", trips := str(config["known_trip_count"].get("n", 0))):
            return int(trips[:99])
    return None

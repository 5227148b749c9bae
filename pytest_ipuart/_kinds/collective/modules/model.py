"""The artifact for a compiled module, and its facts."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence, Sized
from dataclasses import dataclass
from functools import cached_property
from heapq import nlargest
from operator import attrgetter
from typing import NamedTuple

from ...._core.facts import Fact, Facts, Part
from ...._core.findings import Finding
from ...._core.groups import group_by
from ...._core.wording import count, listing
from ..model import Collective
from .records import OPS, Load, Operation, Place, runs_of, sent, worded_places

_MOST_LISTED = 100


def fact_of(op: str, measure: str) -> str:
    return f"{op.replace('-', '_')}_{measure}"


FACTS = (
    Fact("sent_bytes", "byte", worse="higher", adds_up=True, leads=True),
    Fact("collectives", "collective", worse="higher", adds_up=True),
    Fact("largest_bytes", "byte", worse="higher"),
    Fact("largest_all_gather_bytes", "byte", worse="higher"),
    Fact("devices", "device"),
    Fact("unknown_loops", "loop"),
    # More of one kind may be the price of less of another, so these are neither better nor worse.
    *(
        Fact(fact_of(op, measure), unit, adds_up=True)
        for op in OPS
        for measure, unit in (("count", "collective"), ("bytes", "byte"))
    ),
)
_MAXIMA = ("largest_bytes", "largest_all_gather_bytes")
_IN_A_LOOP = "a loop has no trip count; give it a fixed length, or limit only the largest sizes"
_amount = attrgetter("amount")


class Share(NamedTuple):
    """What one instruction, or one of its arrays, brings to a fact."""

    amount: int
    of: Operation
    runs: int
    loads: Sequence[Load]

    def worded(self, fact: str) -> str:
        loads = sorted(self.loads, key=lambda load: -load.array.bytes)
        amount = f"{count(self.amount, 'byte')}: " if fact.endswith("_bytes") else ""
        arrays = listing([str(load.array) for load in loads], 3)
        runs = runs_of(self.runs, is_uncounted=self.of.is_uncounted)
        places = worded_places((load.place for load in loads), ", and ")
        return f"{amount}{self.of.op} {arrays} over {self.of.devices}, {runs}; {places}"


@dataclass(frozen=True, repr=False)
class Module(Collective):
    _devices: int
    """How many the header states."""
    _runs: Mapping[Operation, int]
    _unknown_loops: tuple[Place, ...]
    _doubt: str
    """Why no count can be relied on, if none can."""
    _gap: str
    """What is sent and not counted, if anything, so that any count or size may be higher."""
    _findings: tuple[Finding, ...]

    def measure(self) -> Facts:
        facts = dict.fromkeys((fact.name for fact in FACTS), 0)
        for name, shares in self._shares.items():
            facts[name] = (max if name in _MAXIMA else sum)(share.amount for share in shares)
        distinct = {share.of.devices for share in self._shares.get("collectives", ())}
        named = (max(group, default=0) + 1 for each in distinct for group in each.members)
        facts["devices"] = max([self._devices, *named])
        facts["unknown_loops"] = len(self._unknown_loops)
        return facts

    @cached_property
    def _shares(self) -> dict[str, list[Share]]:
        """Like instructions from one line, such as those of unrolled layers, have one share."""
        shares = defaultdict[str, list[Share]](list)
        for alike in group_by(self._runs.items(), lambda item: _by_line(item[0])).values():
            each, runs = alike[0][0], sum(runs for _, runs in alike)
            op, sizes = each.op, [load.array.bytes for load in each.loads]
            for name, amount in (
                ("sent_bytes", sum(sent(op, each.devices, size) for size in sizes)),
                ("collectives", 1),
                (fact_of(op, "count"), 1),
                (fact_of(op, "bytes"), sum(sizes)),
            ):
                shares[name].append(Share(runs * amount, each, runs, each.loads))
            for load in each.loads:
                for name in _MAXIMA if op == "all-gather" else _MAXIMA[:1]:
                    shares[name].append(Share(load.array.bytes, each, runs, (load,)))
        return dict(shares)

    @cached_property
    def _parts(self) -> Sequence[Part]:
        loops = [f"a loop {place}" for place in self._unknown_loops]
        backgrounds, peaks, doubts = {"unknown_loops": _cut(loops[:_MOST_LISTED], loops)}, {}, {}
        for name, shares in self._shares.items():
            largest = nlargest(_MOST_LISTED, shares, key=_amount)
            if name in _MAXIMA:
                peaks[name] = [(share.amount, share.worded(name)) for share in largest]
                continue
            backgrounds[name] = _cut([share.worded(name) for share in largest], shares)
            if self._doubt:
                doubts[name] = self._doubt
            elif uncounted := [share for share in shares if share.of.is_uncounted]:
                lines = [e.worded(name) for e in nlargest(_MOST_LISTED, uncounted, key=_amount)]
                doubts[name] = f"{_IN_A_LOOP}\n{_cut(lines, uncounted)}"
        part = Part(self.facts, each_background=backgrounds, peaks=peaks)
        unseen = dict.fromkeys(self.facts.keys() - {"devices"} if self._gap else (), self._gap)
        return [part._replace(may_be_higher=unseen | doubts, may_be_lower=doubts)]


def _by_line(each: Operation) -> Hashable:
    loads = tuple([(array, place.at or place) for array, place in each.loads])
    return each.op, each.reducer, each.devices, each.is_uncounted, loads


def _cut(lines: list[str], of: Sized) -> str:
    rest = len(of) - len(lines)
    return "\n".join([*lines, f"and {rest:,} more, which `ipuart show` sums up"] if rest else lines)

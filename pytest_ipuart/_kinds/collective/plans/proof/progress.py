"""Whether one call of a plan runs to its end.

A block does its actions in order, and an action its cells in order. Threads that wait for different
ids could overtake each other, but they share a warp, which may just as well hold them together.
The state is each block's next cell, how often each counter was raised and taken, and which packets
have been written. Counters are matched, so a call leaves them as it found them, and stands for
every call.

Nothing is bounded, and a packet stays. So while the waits of each counter are ordered, no wait can
take what another needs: every interleaving ends in the same state, and one greedy run decides.

Waits that are not ordered are *rivals*, and `rivals.py` gives each its *need*: the number of waits
on its counter that can have begun by the time it ends, itself included. In the *starved* run, a
rival ends only once its counter has been raised that often. If that run ends, then every run does:
by induction along it, each of its actions comes in any run, as no order of service can leave a
wait without a signal then. That holds too where threads overtake, and for the kernel's semaphore,
which can miss a release if a further thread begins to wait just then.

If the starved run is stuck, a search serves the rivals in every order, to find a run that hangs.
It need choose only when nothing else can go on, since no other action takes anything away.
"""

from collections import deque
from collections.abc import Hashable, Iterator, Mapping
from copy import copy
from itertools import islice
from math import inf
from typing import NamedTuple

from .program import PACKET_STRIDE, Action, Counter, Program, barrier_members

_ACTIONS_TO_SEARCH = 1_000_000


class Piece(NamedTuple):
    """Some cells of a move, or all of another action. All members of a barrier come in a row."""

    action: int
    cells: range = range(0)


class Stall(NamedTuple):
    action: int
    key: Hashable
    """The counter, the barrier or the cell of packets that it waits for."""


Stalls = dict[int, Stall]
"""Where each block that did not finish is stuck."""


class Run(NamedTuple):
    pieces: list[Piece]
    """As they were done: an order that agrees with happens-before."""
    stalls: Stalls


def run(program: Program) -> Run:
    """One of the runs that can happen."""
    machine = _Machine(program, {})
    stalls = machine.run()
    return Run(machine.pieces, stalls)


def starve(program: Program, needs: Mapping[int, int]) -> Stalls:
    """Where the starved run is stuck. ``needs`` is by the position of each rival's action."""
    return _Machine(program, needs).run()


def find_hang(program: Program, needs: Mapping[int, int]) -> Stalls:
    """Where some order of the rivals leaves the blocks. It is empty if the search finds none."""
    runs = _runs(_Machine(program, dict.fromkeys(needs, inf)))
    return next(filter(None, islice(runs, _ACTIONS_TO_SEARCH // len(program.actions))), {})


def _runs(start: "_Machine") -> Iterator[Stalls]:
    """Go depth first through the choices of a rival. Yield for each the hang that it is, if any."""
    pending, seen = [iter([start])], set[tuple[int, ...]]()
    while pending:
        if (machine := next(pending[-1], None)) is None:
            pending.pop()
            continue
        stalls = machine.run()
        servable = [block for block, stall in stalls.items() if machine.has_signal(stall.key)]
        yield {} if servable else stalls
        if (state := tuple(machine.next_action)) not in seen:
            seen.add(state)
            pending.append(machine.serving_each(servable))


class _Machine:
    """A block leaves the queue only when it is stuck, and whatever could free it puts it back."""

    def __init__(self, program: Program, needs: Mapping[int, float]) -> None:
        self._program, self._needs = program, needs
        self._members = barrier_members(program)
        counters = {action.key for action in program.actions if isinstance(action.key, Counter)}
        self._raised: dict[Hashable, int] = {counter: counter.initial for counter in counters}
        self._taken: dict[Hashable, int] = dict.fromkeys(counters, 0)
        self._packets: set[int] = set()
        self.next_action = [extent.start for extent in program.extents]
        self._next_cell = [0 for _ in program.extents]
        self._queue = deque(range(len(program.extents)))
        self._asleep_on: dict[Hashable, tuple[int, ...]] = {}
        self.pieces: list[Piece] = []

    def run(self) -> Stalls:
        while self._queue:
            self._advance(self._queue.popleft())
        asleep = ((block, key) for key, blocks in self._asleep_on.items() for block in blocks)
        return dict(sorted((block, Stall(self.next_action[block], key)) for block, key in asleep))

    def has_signal(self, key: Hashable) -> bool:
        return key in self._raised and self._raised[key] > self._taken[key]

    def serving_each(self, blocks: list[int]) -> Iterator["_Machine"]:
        """Yield, for each of these blocks, a copy of this machine in which its wait has ended."""
        for block in blocks:
            twin = copy(self)
            twin._raised, twin._taken = dict(self._raised), dict(self._taken)
            twin.next_action, twin._next_cell = list(self.next_action), list(self._next_cell)
            twin._packets, twin._asleep_on = set(self._packets), dict(self._asleep_on)
            twin._queue, twin.pieces = deque(), []
            key = self._program.actions[self.next_action[block]].key
            twin._taken[key] += 1
            twin._asleep_on[key] = tuple(other for other in self._asleep_on[key] if other != block)
            twin._pass(block)
            yield twin

    def _advance(self, block: int) -> None:
        actions = self._program.actions
        for index in range(self.next_action[block], self._program.extents[block].stop):
            action, key = actions[index], actions[index].key
            if action.sort == "move":
                if not self._move(index, action):
                    return
            elif action.sort == "barrier":
                self._sleep(block, key)
                if len(self._asleep_on[key]) == self._members[key]:
                    for member in self._asleep_on.pop(key):
                        self._pass(member)
                return
            else:
                if action.sort == "wait":
                    if self._raised[key] < self._needs.get(index, self._taken[key] + 1):
                        self._sleep(block, key)
                        return
                    self._taken[key] += 1
                elif action.sort == "signal":
                    self._raised[key] += 1
                    self._queue += self._asleep_on.pop(key, ())
                self.pieces.append(Piece(index))
            self.next_action[block] += 1

    def _move(self, index: int, action: Action) -> bool:
        """Do as many of its cells as can be done, and say whether that was all."""
        block, packets = action.block, self._packets
        first = cell = self._next_cell[block]
        awaited = [region.start for region in action.awaited]
        written = [region.start for region in action.writes if region.is_packets]
        missing = None
        while cell < action.cells and missing is None:
            for start in awaited:
                if (slot := start + PACKET_STRIDE * cell) not in packets:
                    missing = slot
                    break
            else:
                for start in written:
                    packets.add(slot := start + PACKET_STRIDE * cell)
                    self._queue += self._asleep_on.pop(slot, ())
                cell += 1
        if cell > first or missing is None:
            self.pieces.append(Piece(index, range(first, cell)))
        if missing is not None:
            self._sleep(block, missing)
        self._next_cell[block] = 0 if missing is None else cell
        return missing is None

    def _sleep(self, block: int, key: Hashable) -> None:
        self._asleep_on[key] = (*self._asleep_on.get(key, ()), block)

    def _pass(self, block: int) -> None:
        self.pieces.append(Piece(self.next_action[block]))
        self.next_action[block] += 1
        self._queue.append(block)

"""Whether a schedule runs to its end.

The state is each block's next step, how many pieces of that step have moved, which steps have
ended, and how many pieces lie in each FIFO. A block can move when its flags are raised, a piece
has arrived if it receives, and a slot is free if it sends.

A FIFO has one block at each end, and flags never fall. So no block can take away what another is
waiting for: a move that is possible stays possible until it is made. Every interleaving therefore
ends in the same state, and one greedy run decides for all of them.
"""

from collections import OrderedDict
from functools import cache, partial
from typing import Literal, NamedTuple

from ..program import NEVER, Program, Wait
from ..records import RECEIVES, SENDS, Step


class Stall(NamedTuple):
    step: int
    on: Literal["flag", "data", "room"]
    block: int
    """The block that could release it, or NEVER."""
    awaited: Step | None = None


class Run(NamedTuple):
    order: list[int]
    """Steps as they ended: an order that agrees with happens-before."""
    stalls: dict[int, Stall]
    """Where each block that did not finish is stuck."""


def run(program: Program, slots: int, per_piece: int) -> Run:
    """Run a schedule with FIFOs of ``slots`` pieces, each of ``per_piece`` chunks."""
    return _Machine(program, slots, per_piece).run()


def _transfer(per_piece: int, kind: str, chunks: int) -> tuple[bool, bool, int]:
    """Say whether such a step takes from a FIFO and gives to one, and count its pieces."""
    return kind in RECEIVES, kind in SENDS, -(-chunks // per_piece)


class _Machine:
    """A block leaves the queue only when it is stuck, and whatever could free it puts it back."""

    def __init__(self, program: Program, slots: int, per_piece: int) -> None:
        self._program, self._slots = program, slots
        transfer = cache(partial(_transfer, per_piece))
        self._transfers = [transfer(step.type, step.cnt) for step in program.steps]
        self._blocks = range(len(program.blocks))
        self._receiver_of = [NEVER for _ in self._blocks]
        self._sender_of = [NEVER for _ in self._blocks]
        for connection, sends in program.sends.items():
            source = program.block_of[sends[0]]
            target = program.block_of[program.receives[connection][0]]
            self._receiver_of[source], self._sender_of[target] = target, source

        self._next_step = [extent.start for extent in program.extents]
        self._pieces_moved = [0 for _ in self._blocks]
        self._inbox = [0 for _ in self._blocks]
        self._ended: dict[int, None] = {}

        self._queue = OrderedDict[int, None].fromkeys(self._blocks)
        """A block that is put in again keeps its place."""
        self._asleep_on: dict[int, list[int]] = {}

    def run(self) -> Run:
        self._empty_the_queue()
        extents = self._program.extents
        stuck = (block for block in self._blocks if self._next_step[block] in extents[block])
        return Run(list(self._ended), {block: self._stall(block) for block in stuck})

    def _empty_the_queue(self) -> None:
        queue, inbox, slots, waits = self._queue, self._inbox, self._slots, self._program.waits
        next_step, pieces_moved, transfers = self._next_step, self._pieces_moved, self._transfers
        stops = [extent.stop for extent in self._program.extents]
        while queue:
            block, _ = queue.popitem(last=False)
            sender, receiver = self._sender_of[block], self._receiver_of[block]
            while (index := next_step[block]) < stops[block]:
                if index in waits and (wait := self._open_wait(index)):
                    self._asleep_on.setdefault(wait.target, []).append(block)
                    break
                takes, gives, pieces = transfers[index]
                moving = left = pieces - pieces_moved[block]
                if takes and inbox[block] < moving:
                    moving = inbox[block]
                if gives and slots - inbox[receiver] < moving:
                    moving = slots - inbox[receiver]
                if takes and moving:
                    inbox[block] -= moving
                    queue[sender] = None
                if gives and moving:
                    inbox[receiver] += moving
                    queue[receiver] = None
                if moving < left:
                    pieces_moved[block] += moving
                    break
                self._ended[index] = None
                next_step[block], pieces_moved[block] = index + 1, 0
                if index in self._asleep_on:
                    queue.update(dict.fromkeys(self._asleep_on.pop(index)))

    def _open_wait(self, index: int) -> Wait | None:
        waits = self._program.waits.get(index, ())
        return next((wait for wait in waits if wait.target not in self._ended), None)

    def _stall(self, block: int) -> Stall:
        program, index = self._program, self._next_step[block]
        if wait := self._open_wait(index):
            if wait.target == NEVER:
                return Stall(index, "flag", NEVER, wait.stated_by)
            return Stall(index, "flag", program.block_of[wait.target], program.steps[wait.target])
        if program.steps[index].type in RECEIVES and not self._inbox[block]:
            return Stall(index, "data", self._sender_of[block])
        return Stall(index, "room", self._receiver_of[block])


def longest_chain(program: Program, order: list[int]) -> int:
    """The most messages that must follow one another."""
    waits, block_of, senders = program.waits, program.block_of, program.senders
    depth, latest = [0] * len(order), [0] * len(program.blocks)
    for index in order:
        here = latest[block_of[index]]
        if index in waits:
            here = max(here, *(depth[wait.target] for wait in waits[index]))
        if index in senders and depth[senders[index]] >= here:
            here = depth[senders[index]] + 1
        depth[index] = latest[block_of[index]] = here
    return max(latest, default=0)

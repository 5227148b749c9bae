"""Pairs of MSCCL schedules that differ by known edits on one GPU.

The steps are random, so a schedule computes nothing and its messages have no partners.
"""

from copy import deepcopy
from dataclasses import dataclass, field, replace
from itertools import count
from random import Random

from . import collective

_READING = ("s", "rrs", "rrc", "rrcs", "cpy", "re")
_WRITING = ("r", "rcs", "rrc", "rrcs", "cpy", "re")
_RECEIVE_IN = {"rcs": "r", "rrcs": "rrc", "rrs": "rrc"}
_RETYPED = {"cpy": "re", "re": "cpy", "r": "rrc", "rrc": "r", "rcs": "rrcs", "rrcs": "rcs"}


@dataclass
class Step:
    id: int
    """It lasts through edits. The halves of a fused step share it."""
    type: str
    source: tuple[str, int]
    destination: tuple[str, int]
    after: set[int] = field(default_factory=set)

    @property
    def text(self):
        reads = " {}[{}]".format(*self.source) * (self.type in _READING)
        return self.type + reads + " -> {}[{}]".format(*self.destination) * (self.type in _WRITING)

    def halves(self):
        receive = replace(self, type=_RECEIVE_IN[self.type])
        return [receive, Step(self.id, "s", self.destination, self.destination)]


@dataclass
class Block:
    id: int
    peer: int
    channel: int
    steps: list[Step]

    @property
    def name(self):
        peers = f"send {self.peer} recv {self.peer}" if self.peer > 0 else "local"
        return f"{peers} chan {self.channel}"


class Gpu:
    """Thread blocks, and edits to them. The fewer the ``chunks``, the more steps are alike."""

    def __init__(self, rng, blocks, steps, chunks, waits=0.25):
        self.rng, self.chunks, self._ids = rng, chunks, count(1)
        self.blocks = [self._block(rng.randint(*steps)) for _ in range(blocks)]
        self._taken = set()
        # A step waits only for those of earlier blocks, so these waits form no circle.
        for at, block in enumerate(self.blocks[1:], 1):
            for step in block.steps:
                while rng.random() < waits:
                    step.after.add(rng.choice(self.blocks[rng.randrange(at)].steps).id)

    def _step(self, peer):
        rng = self.rng
        kind = rng.choice(["s", "r", "rrc", *_RECEIVE_IN] if peer > 0 else ["cpy", "re"])
        chunks = (rng.randrange(self.chunks) for _ in range(2))
        return Step(next(self._ids), kind, *zip("io", chunks, strict=True))

    def _block(self, steps):
        number = next(self._ids)
        peer = self.rng.choice([-1, 1, 2, 3])
        channel = number if peer > 0 else 0
        return Block(number, peer, channel, [self._step(peer) for _ in range(steps)])

    def _take(self, *steps):
        """Claim steps for one edit. Two edits to like steps could add up to a third, or to none."""
        texts = {step.text for step in steps}
        if is_free := self._taken.isdisjoint(texts):
            self._taken |= texts
        return is_free

    def edit(self):
        """Try one edit. Return its sort, the id of its block and its steps, or None."""
        rng = self.rng
        block = rng.choice(self.blocks)
        steps = block.steps
        at = rng.randrange(len(steps))
        step, fresh = steps[at], self._step(block.peer)
        sort = rng.choice([
            "added", "removed", "edited", "moved", "split", "wait removed", "wait removed",
            "wait added", "wait delayed", "block added", "block removed", "channel",
        ])  # fmt: skip
        others = [each for each in self.blocks if each is not block]
        match sort:
            case "added" if self._take(fresh):
                steps.insert(rng.randint(0, len(steps)), fresh)
                return sort, block.id, fresh.text
            case "removed" if len(steps) > 1 and self._take(step):
                del steps[at]
                return sort, block.id, step.text
            case "edited":
                new = rng.choice([
                    replace(step, source=fresh.source),
                    replace(step, destination=fresh.destination),
                    replace(step, type=_RETYPED.get(step.type, step.type)),
                ])  # fmt: skip
                if new.text != step.text and self._take(step, new):
                    steps[at] = new
                    return sort, block.id, step.text, new.text
            case "moved":
                to = rng.randrange(len(steps))
                passed = steps[min(at, to) : max(at, to) + 1]
                is_alone = [each.text for each in passed].count(step.text) == 1
                if at != to and is_alone and self._take(*passed):
                    steps.insert(to, steps.pop(at))
                    return sort, block.id, *(each.text for each in passed)
            case "split" if step.type in _RECEIVE_IN and self._take(step, *step.halves()):
                steps[at : at + 1] = step.halves()
                return sort, block.id, step.text, *(half.text for half in step.halves())
            case "wait removed" if step.after and self._take(step):
                step.after.remove(rng.choice(sorted(step.after)))
                return sort, block.id
            case "wait added" if others and self._take(step):
                step.after.add(rng.choice(rng.choice(others).steps).id)
                return sort, block.id
            case "wait delayed" if others:
                ids = [each.id for each in rng.choice(others).steps]
                if (awaited := step.after.intersection(ids[:-1])) and self._take(step):
                    step.after = step.after - awaited | {ids[-1]}
                    return sort, block.id
            case "block added" if self._take(*(new := self._block(rng.randint(1, 3))).steps):
                new.steps[0].after.add(step.id)
                self.blocks.append(new)
                return sort, new.id
            case "block removed" if others and self._take(*steps):
                self.blocks.remove(block)
                return sort, block.id
            case "channel" if block.peer > 0:
                block.channel = next(self._ids)
                return sort, block.id
        return None

    def before_and_after(self, edits):
        """Return the blocks as they were and as they are, and the edits between them."""
        old, made = deepcopy(self.blocks), []
        while len(made) < edits:
            made += filter(None, [self.edit()])
        return old, self.blocks, made


def written(blocks, rng):
    """Make the schedule, with its blocks in any order. A wait for a step that is gone goes too."""
    blocks = rng.sample(blocks, len(blocks))
    alive = {step.id for block in blocks for step in block.steps}
    flags = {}
    for tb, block in enumerate(blocks):
        number = -1
        for step in block.steps:
            number += max(len(step.after & alive), 1)
            flags[step.id] = (tb, number)

    def elements(step):
        *early, last = [flags[each] for each in sorted(step.after & alive)] or [(-1, -1)]
        nops = [collective.step("nop", cnt=0, after=flag) for flag in early]
        return [*nops, collective.step(step.type, step.source, step.destination, 1, last, True)]

    own = [
        collective.block([e for s in b.steps for e in elements(s)], b.peer, b.peer, b.channel)
        for b in blocks
    ]
    return collective.schedule("custom", 1, (30_000, 30_000, 1), [own], nchannels=1)


def pair(seed):
    rng = Random(seed)
    gpu = Gpu(rng, rng.randint(2, 6), (2, 10), chunks=rng.choice([2, 8, 1000]))
    return gpu.before_and_after(rng.randint(1, 3))

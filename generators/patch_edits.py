"""Pairs of patch tables that differ by known edits. A call keeps its ``id`` through them."""

from itertools import count
from random import Random

from .patch import HELPERS, call


class Program:
    """A list of phases. In each, every tile runs some calls, and some code after each call."""

    def __init__(self, rng, tiles, phases, *, share=0.6, most_calls=1, is_alike=False):
        self.rng, self.tiles, self.share = rng, tiles, share
        self.most_calls, self.is_alike = most_calls, is_alike
        self._ids = count()
        self.phases = [self._phase(int(2 * at < phases)) for at in range(phases)]

    def _code(self):
        return 4 * self.rng.randint(10, 120)

    def new_call(self, helper):
        words = 1 if self.is_alike else self.rng.choice([1, 1, 1, 2, 3, 8])
        return {"id": next(self._ids), "helper": helper, "words": words, "code": self._code()}

    def _phase(self, epoch):
        rng = self.rng
        helper = HELPERS[0] if self.is_alike else rng.choice(HELPERS)
        share = self.share if rng.random() < 0.8 else 0
        numbers = [
            rng.randint(1, self.most_calls) * (rng.random() < share) for _ in range(self.tiles)
        ]
        return {
            "epoch": epoch,
            "helper": helper,
            "code": [self._code() for _ in numbers],
            "calls": [[self.new_call(helper) for _ in range(number)] for number in numbers],
        }

    def linked(self):
        calls = []
        for tile in range(self.tiles):
            address = 0x4C000
            for number, phase in enumerate(self.phases):
                address += phase["code"][tile]
                for each in phase["calls"][tile]:
                    made = call(
                        tile, address, each["words"], number, phase["epoch"], each["helper"]
                    )
                    calls.append(made | {"id": each["id"]})
                    address += 4 * each["words"] + each["code"]
        return {"calls": calls}

    def edit(self, at):
        """Make one edit at a phase. Those before it keep their numbers."""
        rng, phase = self.rng, self.phases[at]
        tile = rng.randrange(self.tiles)
        calls = phase["calls"][tile]
        one = rng.choice(calls) if calls else None
        sorts = ["new phase", "no phase", "epoch", "code", "all resized"]
        sorts += ["new call"] * (len(calls) < self.most_calls)
        sorts += ["no call", "resized", "helper"] * 2 * bool(calls)
        match rng.choice(sorts):
            case "new phase":
                self.phases.insert(at, self._phase(phase["epoch"]))
            case "no phase":
                del self.phases[at]
            case "epoch":
                phase["epoch"] += 2
            case "code":
                phase["code"][tile] += self._code()
            case "all resized":
                for each in (each for own in phase["calls"] for each in own):
                    each["words"] += 1
            case "new call":
                calls.insert(rng.randint(0, len(calls)), self.new_call(phase["helper"]))
            case "no call":
                calls.remove(one)
            case "resized":
                one["words"] = rng.choice([n for n in (1, 2, 3, 8) if n != one["words"]])
            case "helper":
                one["helper"] = rng.choice([name for name in HELPERS if name != one["helper"]])

    def before_and_after(self, edits):
        """Link the program, edit so many phases that are not neighbours, and link it again."""
        old = self.linked()
        for at in sorted(self.rng.sample(range(0, len(self.phases), 2), edits), reverse=True):
            self.edit(at)
        return old, self.linked()


def pair(seed):
    rng = Random(seed)
    program = Program(
        rng,
        tiles=rng.randint(2, 8),
        phases=rng.randint(6, 16),
        share=rng.choice([0.4, 0.7, 1]),
        most_calls=rng.choice([1, 1, 5]),
        is_alike=rng.random() < 0.3,
    )
    return program.before_and_after(rng.randint(1, 3))

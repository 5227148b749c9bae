"""Pairs of MSCCL++ plans that differ by known edits on one GPU."""

from copy import deepcopy
from random import Random

from . import plans
from .plans import NOP, here, move, on_channels


def _copy(rng, chunks):
    return move("copy", [here("i", rng.randrange(chunks))], [here("o", rng.randrange(chunks))])


def random_plan(rng, blocks, length, chunks):
    """Each block copies, and synchronises on one of 16 channels. The plan computes nothing."""

    def block(number):
        syncs = [NOP, *(on_channels(name, 1, channel=number % 16) for name in ("signal", "wait"))]
        return [
            rng.choice(syncs) if at and rng.random() < 0.4 else _copy(rng, chunks)
            for at in range(length)
        ]

    return plans.plan("custom", (chunks, chunks, 0), [list(map(block, range(blocks))), [[NOP]]])


def edit(rng, operations, chunks):
    """Edit a block. Return the change's name, the steps gained, and whether an order was lost."""
    at = rng.randrange(1, len(operations))
    one, fresh = operations[at], _copy(rng, chunks)
    is_copy = one["name"] == "copy"
    match rng.choice(["copy added", "nop added", "removed", "edited"]):
        case "copy added":
            operations.insert(at, fresh)
            return "collective.steps", +1, False
        case "removed":
            del operations[at]
            return "collective.steps" if is_copy else "collective.waits", -1, not is_copy
        case "edited" if is_copy:
            operations[at] = one | {"src": [here("s", 0)]}
            return "collective.steps", 0, False
        case "edited" if one != NOP:
            operations[at] = one | {"name": f"rlx{one['name']}"}
            return "collective.waits", 0, True
    operations.insert(at, NOP)
    return "collective.waits", +1, False


def pair(seed):
    """Return two plans and the edits between them, each of which is in another block."""
    rng = Random(seed)
    chunks = rng.choice([2, 8, 1000])
    old = random_plan(rng, rng.randint(3, 12), rng.randint(6, 14), chunks)
    new = deepcopy(old)
    made = [edit(rng, block, chunks) for block in rng.sample(new["blocks"][0], rng.randint(1, 3))]
    rng.shuffle(new["blocks"][0])
    return old, new, made

"""Small correct schedules, and single edits that may break them."""

from copy import deepcopy

from generators import collective as made

BASES = [
    made.ring_allreduce(3),
    made.ring_allreduce(2, cnt=2, inplace=True, outofplace=True, maxBytes=0),
    made.ring_allgather(3, cnt=2, inplace=True, outofplace=True),
    made.ring_allgather(2, cnt=3, maxBytes=0),
    made.ring_reduce_scatter(3, inplace=True, outofplace=True, nchannels=2),
    made.alltoall(2, cnt=2),
    made.alltoall(2, inplace=True),
    made.allpairs_allreduce(2),
    made.allpairs_allreduce(3),
]
_COPIES = {
    "re": "cpy",
    "rrc": "r",
    "rrcs": "rcs",
    "rrs": "rcs",
    "r": "rrc",
    "cpy": "re",
    "rcs": "rrcs",
}


def edited(algo, rng):
    algo = deepcopy(algo)
    gpu = rng.choice(algo["gpus"])
    tb = rng.choice(gpu["blocks"])
    position = rng.randrange(len(tb["steps"]))
    step, steps = tb["steps"][position], tb["steps"]
    nudge = rng.choice([-1, 1])
    edits = [
        lambda: steps.pop(position),
        lambda: steps.insert(rng.randrange(len(steps)), steps.pop(position)),
        lambda: step.update(depid=-1, deps=-1),
        lambda: step.update(depid=rng.randrange(len(gpu["blocks"])), deps=rng.randrange(2)),
        lambda: step.update(hasdep=1 - step["hasdep"]),
        lambda: step.update(srcoff=step["srcoff"] + nudge),
        lambda: step.update(dstoff=step["dstoff"] + nudge),
        lambda: step.update({rng.choice(["srcbuf", "dstbuf"]): rng.choice("ios")}),
        lambda: step.update(cnt=max(step["cnt"] + nudge, 1)),
        lambda: step.update(type=_COPIES.get(step["type"], step["type"])),
        lambda: tb.update({rng.choice(["send", "recv"]): rng.randrange(algo["ngpus"])}),
        lambda: tb.update(chan=1),
    ]
    rng.choice(edits)()
    return algo

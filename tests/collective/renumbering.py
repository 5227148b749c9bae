"""The same plan, or the same schedule, with other numbers for its blocks, GPUs and channels.

GPUs keep their places where the collective gives each a share of its own.
"""

from copy import deepcopy

_WITH_SHARES = ("allgather", "alltoall", "reducescatter", "reduce_scatter")
_CHANNELS = 8


def _shuffled(items, rng):
    return rng.sample(list(items), len(items))


def _ranks(collective, gpus, rng):
    return list(range(gpus)) if collective in _WITH_SHARES else _shuffled(range(gpus), rng)


def plan(source, rng):
    source = deepcopy(source)
    rank = _ranks(source["header"]["collective"], len(source["blocks"]), rng)
    channel, semaphore = (_shuffled(range(n), rng) for n in (_CHANNELS, len(source["semaphores"])))

    def renumber(operation):
        operation = deepcopy(operation)
        if "ops" in operation:
            operation["ops"] = list(map(renumber, operation["ops"]))
        if "semaphore_ids" in operation:
            operation["semaphore_ids"] = [semaphore[at] for at in operation["semaphore_ids"]]
        if "links" in operation:  # The generator sends all transfers over port 0.
            same = range(_CHANNELS) if operation["via"] == "port" else channel
            operation["links"] = [[rank[peer], same[at]] for peer, at in operation["links"]]
        for operand in operation.get("src", []) + operation.get("dst", []):
            if "gpu" in operand:
                operand["gpu"] = rank[operand["gpu"]]
            if "group" in operand:
                operand["group"] = sorted(rank[gpu] for gpu in operand["group"])
        return operation

    blocks = [[list(map(renumber, block)) for block in own] for own in source["blocks"]]
    source["blocks"] = [_shuffled(blocks[rank.index(new)], rng) for new in range(len(rank))]
    starts = source["semaphores"]
    source["semaphores"] = [starts[semaphore.index(new)] for new in range(len(starts))]
    return source


def schedule(algo, rng):
    algo = deepcopy(algo)
    rank = dict(enumerate(_ranks(algo["coll"], algo["ngpus"], rng)))
    channel = dict(enumerate(_shuffled(range(algo["nchannels"]), rng)))
    for gpu in algo["gpus"]:
        order = _shuffled(range(len(gpu["blocks"])), rng)
        gpu["blocks"] = [
            block
            | {key: rank.get(block[key], block[key]) for key in ("send", "recv")}
            | {"chan": channel.get(block["chan"], block["chan"])}
            | {"steps": [_waiting_for(order, step) for step in block["steps"]]}
            for block in (gpu["blocks"][old] for old in order)
        ]
    algo["gpus"] = [algo["gpus"][old] for old in sorted(rank, key=rank.get)]
    return algo


def _waiting_for(order, step):
    return step | {"depid": order.index(step["depid"])} if step["depid"] in order else step

"""MSCCL++ plans, as plain data that tests can edit, and their JSON.

Operands and signals name their peers outright. ``compiled`` makes the tables and the indexes.
"""

import json

NOP = {"name": "nop"}
_MOST_OPERANDS = 10


def here(buffer, index, size=1):
    return {"buffer": buffer, "index": index, "size": size}


def there(gpu, buffer, index, size=1):
    return here(buffer, index, size) | {"gpu": gpu}


def everywhere(gpus, buffer, index, size=1):
    return here(buffer, index, size) | {"group": list(gpus)}


def move(name, sources, destinations, via="memory", share=None):
    """``share`` is a block's number in its group, and the group's size."""
    return {"name": name, "src": sources, "dst": destinations, "via": via, "share": share}


def on_channels(name, *peers, via="memory", channel=0):
    return {"name": name, "via": via, "links": [[peer, channel] for peer in peers]}


def on_semaphores(name, *semaphores):
    return {"name": name, "semaphore_ids": list(semaphores)}


def barrier(blocks, number=0):
    return {"name": "barrier", "barrier_id": number, "num_threadblocks": blocks}


def pipeline(operations, unit=2**20, chunks=1):
    context = {"unit_size": unit, "num_chunks": chunks}
    return {"name": "pipeline", "iter_context": context, "ops": operations}


def handshake(*peers, relaxed=False, **where):
    names = ("rlxsignal", "rlxwait") if relaxed else ("signal", "wait")
    return [*(on_channels(name, *peers, **where) for name in names), NOP]


def plan(collective, sizes, blocks, *, inplace=False, semaphores=(), **header):
    """``sizes`` is input, output and scratch; ``blocks`` holds each GPU's lists of operations."""
    head = {"name": f"{collective}_{len(blocks)}", "collective": collective, "protocol": "Simple"}
    # Through JSON, so that no two places share an object that a test might edit.
    source = {"sizes": sizes, "semaphores": semaphores, "blocks": blocks}
    return json.loads(json.dumps({"header": head | {"inplace": inplace} | header, **source}))


def compiled(source):
    gpus = [_Gpu(source).compiled(rank, own) for rank, own in enumerate(source["blocks"])]
    return source["header"] | {"gpus": gpus}


def to_json(source):
    return json.dumps(compiled(source), indent=2) + "\n"


def _position(table, entry):
    if entry not in table:
        table.append(entry)
    return table.index(entry)


class _Gpu:
    def __init__(self, source):
        self._source = source
        self._channels = {"memory": [], "port": [], "switch": []}
        self._buffers = []

    def compiled(self, rank, blocks):
        threadblocks = [self._block(number, block) for number, block in enumerate(blocks)]
        channels = [
            {"channel_type": sort, "connected_to": [peer for peer, _ in self._channels[sort]]}
            for sort in ("memory", "port")
            if self._channels[sort]
        ]
        channels += [
            {"channel_type": "switch", "buffer_type": buffer, "rank_groups": [{"ranks": ranks}]}
            for ranks, buffer in self._channels["switch"]
        ]
        counts = ("input_chunks", "output_chunks", "scratch_chunks")
        return {
            "id": rank,
            **dict(zip(counts, self._source["sizes"], strict=True)),
            "threadblocks": threadblocks,
            "channels": channels,
            "remote_buffers": [
                {"rank": gpu, "type": buffer, "access_channel_types": ["memory", "port"]}
                for gpu, buffer in self._buffers
            ],
            "semaphores": [{"init_value": value} for value in self._source["semaphores"]],
        }

    def _block(self, number, operations):
        self._own_channels, self._own_buffers = {}, {}
        return {
            "id": number,
            "ops": list(map(self._operation, operations)),
            "channels": [
                {"channel_type": sort, "channel_ids": ids}
                for sort, ids in self._own_channels.items()
            ],
            "remote_buffer_refs": [
                {"access_channel_type": sort, "remote_buffer_ids": ids}
                for sort, ids in self._own_buffers.items()
            ],
        }

    def _channel(self, sort, entry):
        if sort != "switch":  # the ends of a channel are paired by their ranks
            for lower in range(entry[1]):
                _position(self._channels[sort], [entry[0], lower])
        own = self._own_channels.setdefault(sort, [])
        return _position(own, _position(self._channels[sort], entry))

    def _operation(self, operation):
        name, via = operation["name"], operation.get("via")
        if "ops" in operation:
            return operation | {"ops": list(map(self._operation, operation["ops"]))}
        if "links" in operation:
            ids = [self._channel(via, link) for link in operation["links"]]
            return {"name": name, "channel_type": via, "channel_ids": ids}
        if "src" not in operation:
            return dict(operation)
        result = {"name": name}
        for side in ("src", "dst"):
            result[f"{side}_buff"] = [self._operand(each, via) for each in operation[side]]
        if any("gpu" in each for each in operation["src"] + operation["dst"]):
            result["channel_type"] = via
        if via == "port":
            result["channel_ids"] = [self._channel(via, [d["gpu"], 0]) for d in operation["dst"]]
        if operation["share"]:
            result["tbg_info"] = dict(zip(("tb_id", "tbg_size"), operation["share"], strict=True))
        return result

    def _operand(self, operand, via):
        place, buffer = {"index": operand["index"], "size": operand["size"]}, operand["buffer"]
        if "group" in operand:
            return {
                "switch_channel_id": self._channel("switch", [operand["group"], buffer])
            } | place
        if "gpu" in operand:
            entry = _position(self._buffers, [operand["gpu"], buffer])
            return {"buffer_id": _position(self._own_buffers.setdefault(via, []), entry)} | place
        return {"type": buffer} | place


def _peers(gpu, gpus):
    return [peer for peer in range(gpus) if peer != gpu]


def direct_allgather(gpus, chunks=1):
    """A block for each peer shakes hands, puts this GPU's share, and shakes hands again."""

    def block(gpu, peer):
        own = ("o", gpu * chunks, chunks)
        put = move("put", [here(*own)], [there(peer, *own)])
        return [*handshake(peer, relaxed=True), put, NOP, *handshake(peer)]

    blocks = [[block(gpu, peer) for peer in _peers(gpu, gpus)] for gpu in range(gpus)]
    return plan("allgather", (chunks, gpus * chunks, 0), blocks, inplace=True)


def packet_allreduce(gpus, width=1):
    """All pairs, in place, with no signal: ``width`` blocks of a GPU share its sum.

    An operation has room for ten operands, so on many GPUs the sum is taken and sent in rounds.
    A block has room for 16 remote buffers, so each peer has a block that sends and unpacks.
    """

    def sums(gpu, part):
        own, peers = here("i", gpu * width + part), _peers(gpu, gpus)
        arrived = [here("s", peer * width + part) for peer in peers]
        per_round = _MOST_OPERANDS - 1
        *early, last = (arrived[at : at + per_round] for at in range(0, len(peers), per_round))
        result = here("s", (gpus + gpu) * width + part)
        rounds = [move("repkt", [own, *terms], [own]) for terms in early]
        return [*rounds, move("recpkt", [own, *last], [own, result])]

    def exchanges(gpu, peer):
        theirs, result = here("i", peer * width, width), ("s", (gpus + gpu) * width, width)
        return [
            move("ppkt", [theirs], [there(peer, "s", gpu * width, width)]),
            move("rppkt", [here(*result)], [there(peer, *result)]),
            move("upkt", [here("s", (gpus + peer) * width, width)], [theirs]),
        ]

    blocks = [
        [exchanges(gpu, peer) for peer in _peers(gpu, gpus)]
        + [sums(gpu, part) for part in range(width)]
        for gpu in range(gpus)
    ]
    sizes = (gpus * width, gpus * width, 2 * gpus * width)
    header = {"protocol": "LL", "use_double_scratch_buffer": True}
    return plan("allreduce", sizes, blocks, inplace=True, **header)


def pipelined_alltoall(gpus, instances=1, **header):
    """For each peer, one block streams into its scratch, and another copies out what arrives."""

    def blocks(gpu, peer, instance):
        mine, theirs = (rank * instances + instance for rank in (gpu, peer))
        semaphore = theirs
        sends = [
            move("put", [here("i", theirs)], [there(peer, "s", mine)]),
            NOP,
            on_channels("signal", peer, channel=instance),
            on_semaphores("sem_release", semaphore),
        ]
        receives = [
            on_channels("wait", peer, channel=instance),
            on_semaphores("sem_acquire", semaphore),
            NOP,
            move("copy", [here("s", theirs)], [here("i", theirs)]),
        ]
        opening = handshake(peer, relaxed=True, channel=instances + instance)
        return [[*opening, pipeline(sends)], [pipeline(receives)]]

    own = [
        [b for peer in _peers(gpu, gpus) for n in range(instances) for b in blocks(gpu, peer, n)]
        for gpu in range(gpus)
    ]
    chunks = gpus * instances
    return plan("alltoall", (chunks,) * 3, own, inplace=True, semaphores=[0] * chunks, **header)


def switch_allreduce(gpus):
    def block(gpu):
        peers, share = _peers(gpu, gpus), everywhere(range(gpus), "i", gpu)
        reduces = move("glres", [share], [share])
        return [*handshake(*peers, relaxed=True), reduces, NOP, *handshake(*peers)]

    return plan("allreduce", (gpus, gpus, 0), [[block(gpu)] for gpu in range(gpus)], inplace=True)

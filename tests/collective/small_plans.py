"""Small correct plans, which between them have every operation; and single edits of them."""

import copy

from generators import plans
from generators.plans import (
    NOP,
    barrier,
    everywhere,
    handshake,
    here,
    move,
    on_channels,
    on_semaphores,
    pipeline,
    there,
)

PACKETS = {"protocol": "LL", "use_double_scratch_buffer": True}
UNIT = 1024


def two(collective, sizes, blocks, **header):
    """``blocks`` gives a GPU's from its rank and its peer's."""
    return plans.plan(collective, sizes, [blocks(0, 1), blocks(1, 0)], **header)


def between_handshakes(peer, *operations, **where):
    return [*handshake(peer, **where), *operations, NOP, *handshake(peer, **where)]


def scratch_allreduce(**header):
    def blocks(me, peer):
        put = move("put", [here("i", peer)], [there(peer, "s", 0)])
        both = [here("o", me), there(peer, "o", me)]
        sums = move("res", [here("i", me), here("s", 0)], both)
        return [[put, NOP, *between_handshakes(peer, sums)]]

    return two("allreduce", (2, 2, 1), blocks, **header)


def reading_allreduce():
    def blocks(me, peer):
        both = [here("i", me), there(peer, "i", me)]
        return [between_handshakes(peer, move("rres", both, both))]

    return two("allreduce", (2, 2, 0), blocks, inplace=True)


def reading_reducescatter():
    def blocks(me, peer):
        sums = move("rre", [here("i", me), there(peer, "i", me)], [here("o", 0)])
        return [between_handshakes(peer, sums)]

    return two("reducescatter", (2, 1, 0), blocks)


def getting_reducescatter():
    def blocks(me, peer):
        get = move("get", [there(peer, "i", me)], [here("s", me)])
        sums = move("re", [here("i", me), here("s", me)], [here("o", 0)])
        return [between_handshakes(peer, get, sums)]

    return two("reducescatter", (2, 1, 2), blocks, inplace=True)


def packet_allreduce(**header):
    def blocks(me, peer):
        own = here("i", me)
        return [
            [
                move("ppkt", [here("i", peer)], [there(peer, "s", 0)]),
                move("respkt", [own, here("s", 0)], [own, there(peer, "s", 1)]),
                move("upkt", [here("s", 1)], [here("i", peer)]),
            ]
        ]

    return two("allreduce", (2, 2, 2), blocks, inplace=True, protocol="LL", **header)


def round_trip_allreduce():
    """Only the packets' way there and back orders the first block's read and the second's write."""

    def blocks(me, peer):
        own, copies = here("i", me), [here("s", 2), there(peer, "s", 1)]
        sums = move("recspkt", [own, here("s", 0)], [own, *copies])
        sends = move("ppkt", [here("i", peer)], [there(peer, "s", 0)])
        return [[sends], [sums, move("upkt", [here("s", 1)], [here("i", peer)])]]

    return two("allreduce", (2, 2, 3), blocks, inplace=True, **PACKETS)


def forwarded_allgather(name="rppkt", via="port"):
    def blocks(me, peer):
        packs = move("cpkt", [here("o", me)], [here("s", me)])
        sends = move(name, [here("s", me)], [there(peer, "s", me)], via)
        unpacks = move("upkt", [here("s", peer)], [here("o", peer)])
        return [[packs, *([NOP] if name == "ppkt" else []), sends, unpacks]]

    return two("allgather", (1, 2, 2), blocks, inplace=True, **PACKETS)


def one_pass_allreduce():
    def blocks(me, peer):
        own = here("i", 0)
        sends = move("ppkt", [own], [there(peer, "s", 0)])
        return [[sends, move("repkt", [own, here("s", 0)], [here("o", 0)])]]

    return two("allreduce", (1, 1, 1), blocks, **PACKETS)


def port_allgather(name="pwsf"):
    def blocks(me, peer):
        signal, wait = (on_channels(each, peer, via="port") for each in ("signal", "wait"))
        sends = [move(name, [here("o", me)], [there(peer, "o", me)], "port")]
        sends += [signal] if name == "put" else []
        answer = [] if name == "pwsf" else [signal, wait]
        return [[signal, wait, *sends, wait, *answer]]

    return two("allgather", (1, 2, 0), blocks, inplace=True)


def group_allgather():
    def blocks(me, peer):
        puts = [move("put", [here("o", me)], [there(peer, "o", me)], share=(n, 2)) for n in (0, 1)]
        signal, wait = (on_channels(each, peer) for each in ("signal", "wait"))
        middle = [[barrier(2), put, barrier(2)] for put in puts]
        return [[signal, wait, *middle[0], signal, wait], middle[1]]

    return two("allgather", (1, 2, 0), blocks, inplace=True)


def semaphore_allgather():
    def blocks(me, peer):
        copies = [move("copy", [here("i", 0)], [here("o", me)]), NOP]
        put = move("put", [here("o", me)], [there(peer, "o", me)])
        sends = [on_semaphores("sem_acquire", 0), *between_handshakes(peer, put)]
        return [[*copies, on_semaphores("sem_release", 0)], sends]

    return two("allgather", (1, 2, 0), blocks, semaphores=[0])


def streamed_allgather():
    """Its byte range allows two turns."""

    def blocks(me, peer):
        put = move("put", [here("o", me)], [there(peer, "s", 0)])
        copies = move("copy", [here("s", 0)], [here("o", peer)])
        turns = pipeline([put, NOP, *handshake(peer), copies], UNIT)
        return [[turns, NOP, *handshake(peer)]]

    return two("allgather", (1, 2, 1), blocks, inplace=True, max_message_size=4 * UNIT)


def switch_allgather():
    def blocks(me, peer):
        stores = move("gstore", [here("o", me)], [everywhere([0, 1], "o", me)])
        return [between_handshakes(peer, stores)]

    return two("allgather", (1, 2, 0), blocks, inplace=True)


def switch_packet_allgather():
    def blocks(me, peer):
        return [
            [
                move("cpkt", [here("o", me)], [here("s", me)]),
                move("gstorepkt", [here("s", me)], [everywhere([0, 1], "s", me)]),
                move("upkt", [here("s", peer)], [here("o", peer)]),
            ]
        ]

    return two("allgather", (1, 2, 2), blocks, inplace=True, **PACKETS)


def packet_as_handshake():
    """Thread 0 has read a packet of the peer's, so it knows that the peer's kernel runs."""

    def blocks(me, peer):
        return [
            [
                move("ppkt", [here("o", me)], [there(peer, "s", 0)]),
                move("upkt", [here("s", 0)], [here("s", 2)]),
                move("pwsf", [here("o", me)], [there(peer, "o", me)], "port"),
                on_channels("wait", peer, via="port"),
            ]
        ]

    return two("allgather", (1, 2, 2), blocks, inplace=True, **PACKETS)


def two_puts_allgather(via):
    """Each pair of a port has a thread of its own, so its channel has two that post."""

    def blocks(me, peer):
        chunks = [("o", 2 * me + at) for at in (0, 1)]
        puts = move("put", [here(*c) for c in chunks], [there(peer, *c) for c in chunks], via)
        return [[*between_handshakes(peer, puts, via=via), *handshake(peer, via=via)]]

    return two("allgather", (2, 4, 0), blocks, inplace=True)


def crossed_ids_allgather():
    """On three GPUs, a thread sends to the peer for which it has waited, and needs no `nop`."""

    def block(me):
        peers = [peer for peer in range(3) if peer != me]
        signal, wait = (on_channels(each, *peers, via="port") for each in ("signal", "wait"))
        sends = move("pwsf", [here("o", me)] * 2, [there(p, "o", me) for p in peers], "port")
        return [signal, wait, sends, wait]

    return plans.plan("allgather", (1, 3, 0), [[block(me)] for me in range(3)], inplace=True)


def fan_in_allgather():
    def blocks(me, peer):
        copies = [move("copy", [here("i", at)], [here("o", 2 * me + at)]) for at in (0, 1)]
        put = move("put", [here("o", 2 * me, 2)], [there(peer, "o", 2 * me, 2)])
        helpers = [[copy, NOP, on_semaphores("sem_release", 0)] for copy in copies]
        return [*helpers, [on_semaphores("sem_acquire", 0, 0), *between_handshakes(peer, put)]]

    return two("allgather", (2, 4, 0), blocks, semaphores=[0])


CORRECT = {
    "direct": plans.direct_allgather(2),
    "through scratch": scratch_allreduce(),
    "rres": reading_allreduce(),
    "rre": reading_reducescatter(),
    "get": getting_reducescatter(),
    "packets in one buffer": packet_allreduce(),
    "round trip": round_trip_allreduce(),
    "all pairs": plans.packet_allreduce(2),
    "one pass": one_pass_allreduce(),
    "rppkt": forwarded_allgather(via="memory"),
    "rppkt over a port": forwarded_allgather(),
    "ppkt over a port": forwarded_allgather("ppkt"),
    "pwsf": port_allgather(),
    "pws": port_allgather("pws"),
    "put over a port": port_allgather("put"),
    "group": group_allgather(),
    "semaphore": semaphore_allgather(),
    "pipeline": streamed_allgather(),
    "glres": plans.switch_allreduce(2),
    "gstore": switch_allgather(),
    "gstorepkt": switch_packet_allgather(),
    "two puts": two_puts_allgather("memory"),
    "packet as handshake": packet_as_handshake(),
}
_RENAMED = {"pwsf": "pws", "pws": "pwsf", "signal": "rlxsignal", "wait": "rlxwait"}


def _lists(source):
    for blocks in source["blocks"]:
        for block in blocks:
            yield block
            yield from (each["ops"] for each in block if "ops" in each)


def _edits_at(operations, at):
    """Each is a description, and what stands in place of this operation and the next."""
    operation, following = operations[at], operations[at + 1 : at + 2]
    name = operation["name"]
    yield f"drop {name}", following
    if following:
        yield f"swap {name} and the next", [*following, operation]
    if name not in ("nop", "pipeline"):
        yield f"repeat {name}", [operation, operation, *following]
    if name in _RENAMED:
        yield f"rename {name}", [operation | {"name": _RENAMED[name]}, *following]
    if operation.get("links", [])[1:]:
        yield f"reverse {name}", [operation | {"links": operation["links"][::-1]}, *following]
    if "links" in operation:
        other = [[peer, channel + 1] for peer, channel in operation["links"]]
        yield f"another channel for {name}", [operation | {"links": other}, *following]
    if operation.get("share"):
        number, of = operation["share"]
        yield f"another slice for {name}", [operation | {"share": [1 - number, of]}, *following]
    for side in ("src", "dst"):
        for position, operand in enumerate(operation.get(side, ())):
            changes = [{"index": index} for index in range(4) if index != operand["index"]]
            changes += [{"buffer": buffer} for buffer in "ios" if buffer != operand["buffer"]]
            for change in changes:
                operands = [*operation[side]]
                operands[position] = operand | change
                edited = operation | {side: operands}
                yield f"{side} {position} of {name}: {change}", [edited, *following]


def single_edits(source):
    """Each with its description. Edits to operations are made on one GPU, and on the next too."""
    for key in ("inplace", "use_double_scratch_buffer"):
        header = source["header"] | {key: not source["header"].get(key)}
        yield f"flip {key}", source | {"header": header}
    if source["semaphores"]:
        yield "start a semaphore at 1", source | {"semaphores": [1]}
    lists = list(_lists(source))
    on_each = len(lists) // len(source["blocks"])
    for number, operations in enumerate(lists[:on_each]):
        twin = number + on_each
        for at in range(len(operations)):
            both = zip(_edits_at(operations, at), _edits_at(lists[twin], at), strict=True)
            for (what, first), (_, second) in both:
                edited = copy.deepcopy(source)
                own = list(_lists(edited))
                own[number][at : at + 2] = first
                yield f"list {number} op {at}: {what}", copy.deepcopy(edited)
                own[twin][at : at + 2] = second
                yield f"list {number} op {at}, on two GPUs: {what}", edited

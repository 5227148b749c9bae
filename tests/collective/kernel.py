"""One call of a plan's JSON at one true size, element by element. It shares no code with the proof.

It knows the operations that stream plain data over memory channels, and takes a block for a single
thread, so it suits plans that have all their `nop`s. Vector clocks tell whether two accesses race.
"""

from collections import Counter, defaultdict, deque

ELEMENT = 16
SCRATCH_CODE = 2


def _slot(gpu, slotted_bytes):
    return -(-slotted_bytes // (gpu["scratch_chunks"] * ELEMENT))


def _block(gpu, block, chunk, slot):
    """Yield its signals and waits, and for each element the places that it reads and writes."""
    peers = [peer for entry in gpu["channels"] for peer in entry["connected_to"]]
    channels = [at for entry in block["channels"] for at in entry["channel_ids"]]
    remote = [at for entry in block["remote_buffer_refs"] for at in entry["remote_buffer_ids"]]

    def buffer(operand):
        if "type" in operand:
            return gpu["id"], operand["type"]
        entry = gpu["remote_buffers"][remote[operand["buffer_id"]]]
        return entry["rank"], entry["type"]

    def moves(op, done, unit):
        group = op.get("tbg_info", {"tb_id": 0, "tbg_size": 1})
        share = op["src_buff"][0]["size"] * chunk // group["tbg_size"]

        def start(operand, wraps=None):
            is_scratch = buffer(operand)[1] == "s"
            first = operand["index"] * (min(slot, chunk) if is_scratch else chunk)
            wraps = is_scratch if wraps is None else wraps
            return first + group["tb_id"] * share + (done % slot if wraps else done)

        sources, targets = ([start(each) for each in op[key]] for key in ("src_buff", "dst_buff"))
        if op["name"] == "get":
            sources, targets = targets, sources
        if op["name"] in ("re", "res"):
            codes = {k: each.get("buffer_id") for k, each in enumerate(op["dst_buff"])}
            for k, each in list(enumerate(op["src_buff"]))[1:]:
                sources[k] = start(each, codes.get(k) == SCRATCH_CODE)
        for element in range(min(share - done, unit)):
            yield (
                "move",
                [
                    [
                        (*buffer(each), at + element)
                        for each, at in zip(op[key], starts, strict=True)
                    ]
                    for key, starts in (("src_buff", sources), ("dst_buff", targets))
                ],
            )

    def steps(op, done, unit):
        for at in op.get("channel_ids", ()):
            peer, me = peers[channels[at]], gpu["id"]
            ends = (me, peer) if op["name"] == "signal" else (peer, me)
            yield op["name"], (*ends, peers[: channels[at]].count(peer))
        if "src_buff" in op:
            yield from moves(op, done, unit)

    for op in block["ops"]:
        if op["name"] != "pipeline":
            yield from steps(op, 0, 2**32)
            continue
        unit = op["iter_context"]["unit_size"] // ELEMENT
        for done in range(0, op["iter_context"]["num_chunks"] * chunk, unit):
            for inner in op["ops"]:
                yield from steps(inner, done, unit)


def allreduce_is_right(plan, chunk_bytes, slotted_bytes):
    chunk, gpus = chunk_bytes // ELEMENT, plan["gpus"]
    blocks = [
        deque(_block(gpu, block, chunk, _slot(gpu, slotted_bytes)))
        for gpu in gpus
        for block in gpu["threadblocks"]
    ]
    elements = range(gpus[0]["input_chunks"] * chunk)
    memory = {(g, "i", at): [(g, at)] for g in range(len(gpus)) for at in elements}
    clocks = [Counter({number: 1}) for number in range(len(blocks))]
    signals, accesses = defaultdict(deque), defaultdict(list)
    while any(blocks):
        for number, steps in enumerate(blocks):
            clock = clocks[number]
            while steps and (steps[0][0] != "wait" or signals[steps[0][1]]):
                does, what = steps.popleft()
                if does == "wait":
                    clock |= signals[what].popleft()
                elif does == "signal":
                    signals[what].append(clock.copy())
                    clock[number] += 1
                else:
                    reads, writes = what
                    for place in reads + writes:
                        if place[1] == "s" and place[2] * ELEMENT >= 2 * slotted_bytes:
                            return False
                        for other, time, wrote in accesses[place]:
                            if (wrote or place in writes) and clock[other] < time:
                                return False
                        accesses[place].append((number, clock[number], place in writes))
                    if not all(place in memory for place in reads):
                        return False
                    total = sorted(term for place in reads for term in memory[place])
                    memory.update(dict.fromkeys(writes, total))
    return all(
        memory.get((gpu["id"], "o", at)) == [(g, at) for g in range(len(gpus))]
        for gpu in gpus
        for at in elements
    )

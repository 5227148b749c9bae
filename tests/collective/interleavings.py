"""A brute-force judge for small schedules: it visits every interleaving of their steps."""

from itertools import combinations

SENDS, RECEIVES = {"s", "rcs", "rrs", "rrcs"}, {"r", "rcs", "rrs", "rrc", "rrcs"}
READS, WRITES = {"s", "rrs", "rrc", "rrcs", "cpy", "re"}, {"r", "rcs", "rrc", "rrcs", "cpy", "re"}


class Machine:
    """A state is each thread block's position, and how many pieces of that step it has moved."""

    def __init__(self, algo):
        self.algo, self.n = algo, algo["ngpus"]
        self.blocks = [(g, tb) for g, gpu in enumerate(algo["gpus"]) for tb in gpu["blocks"]]
        whole, share = algo["nchunksperloop"], algo["nchunksperloop"] // self.n
        self.share = share
        self.size = {
            "i": share if algo["coll"] == "allgather" else whole,
            "o": share if algo["coll"] == "reducescatter" else whole,
        }

    def cells(self, gpu, step, side, in_place):
        buffer, offset = step[f"{side}buf"], step[f"{side}off"]
        if in_place and self.algo["coll"] == "allgather" and buffer == "i":
            buffer, offset = "o", offset + gpu * self.share
        elif in_place and self.algo["coll"] != "allgather" and buffer == "o":
            buffer, offset = "i", offset + gpu * self.share * (self.algo["coll"] == "reducescatter")
        return [(gpu, buffer, offset + k) for k in range(step["cnt"])]

    def accesses(self, gpu, step, in_place):
        src, dst = (self.cells(gpu, step, side, in_place) for side in ("src", "dst"))
        writes = step["type"] in WRITES and not (step["type"] == "cpy" and src == dst)
        return set(src if step["type"] in READS else ()), set(dst if writes else ())

    def is_out_of_bounds(self):
        for gpu, tb in self.blocks:
            for step in tb["steps"]:
                for side, users in (("src", READS), ("dst", WRITES)):
                    buffer, offset = step[f"{side}buf"], step[f"{side}off"]
                    declared = self.algo["gpus"][gpu][f"{buffer}_chunks"]
                    is_inside = 0 <= offset <= self.size.get(buffer, declared) - step["cnt"]
                    if step["type"] in users and not (
                        is_inside and (offset < declared or step["type"] == "rrc")
                    ):
                        return True
        return False

    def is_unmatched(self):
        sent, received = {}, {}
        for gpu, tb in self.blocks:
            for step in tb["steps"]:
                if step["type"] in SENDS:
                    sent.setdefault((gpu, tb["send"], tb["chan"]), []).append(step["cnt"])
                if step["type"] in RECEIVES:
                    received.setdefault((tb["recv"], gpu, tb["chan"]), []).append(step["cnt"])
        return sent != received

    def backlog(self, state, connection, per_piece):
        total = 0
        for (gpu, tb), (position, moved) in zip(self.blocks, state, strict=True):
            for sign, kinds, end in (
                (1, SENDS, (gpu, tb["send"], tb["chan"])),
                (-1, RECEIVES, (tb["recv"], gpu, tb["chan"])),
            ):
                if end == connection:
                    pieces = [-(-s["cnt"] // per_piece) for s in tb["steps"][:position]] + [moved]
                    total += sign * sum(
                        n for n, s in zip(pieces, tb["steps"], strict=False) if s["type"] in kinds
                    )
        return total

    def moves(self, state, slots, per_piece):
        """Each block that can go on: its GPU and block, the step, and the state after."""
        for index, ((gpu, tb), (position, moved)) in enumerate(
            zip(self.blocks, state, strict=True)
        ):
            if position == len(tb["steps"]):
                continue
            step = tb["steps"][position]
            if step["depid"] >= 0:
                other = [k for k, (g, _) in enumerate(self.blocks) if g == gpu][step["depid"]]
                done = self.blocks[other][1]["steps"][: state[other][0]]
                counted = [s for s in done if s["type"] != "nop" or s["depid"] >= 0]
                if not any(s["hasdep"] and s["type"] != "nop" for s in counted[step["deps"] :]):
                    continue
            if step["type"] in RECEIVES and not self.backlog(
                state, (tb["recv"], gpu, tb["chan"]), per_piece
            ):
                continue
            if (
                step["type"] in SENDS
                and self.backlog(state, (gpu, tb["send"], tb["chan"]), per_piece) >= slots
            ):
                continue
            is_partial = step["type"] in SENDS | RECEIVES and (moved + 1) * per_piece < step["cnt"]
            after = (position, moved + 1) if is_partial else (position + 1, 0)
            yield gpu, tb, step, (*state[:index], after, *state[index + 1 :])

    def states(self, slots, per_piece):
        pending = [((0, 0),) * len(self.blocks)]
        seen = set(pending)
        while pending:
            state = pending.pop()
            moves = list(self.moves(state, slots, per_piece))
            yield state, moves
            fresh = {after for *_, after in moves} - seen
            seen |= fresh
            pending += fresh

    def can_hang(self, per_piece):
        end = tuple((len(tb["steps"]), 0) for _, tb in self.blocks)
        return any(not moves and state != end for state, moves in self.states(2, per_piece))

    def races(self, in_place):
        """Whether two steps that touch one chunk are ever both ready."""
        for _, moves in self.states(999, 999):
            touched = [self.accesses(gpu, step, in_place) for gpu, _, step, _ in moves]
            if any(reads & writes and reads != writes for reads, writes in touched):
                return True
            if any(a[1] & (b[0] | b[1]) or b[1] & a[0] for a, b in combinations(touched, 2)):
                return True
        return False

    def wrong_values(self, in_place):
        def whole(gpu, buffer):
            return self.cells(
                gpu, {"srcbuf": buffer, "srcoff": 0, "cnt": self.size[buffer]}, "src", in_place
            )

        memory = {cell: [(g, k)] for g in range(self.n) for k, cell in enumerate(whole(g, "i"))}
        fifos, faults = {}, set()
        state = ((0, 0),) * len(self.blocks)
        while move := next(self.moves(state, 999, 999), None):
            gpu, tb, step, state = move
            src, dst = (self.cells(gpu, step, side, in_place) for side in ("src", "dst"))
            operands = [src] * (step["type"] in READS) + [dst] * (step["type"] == "re")
            if any(cell not in memory for cells in operands for cell in cells):
                faults.add("uninitialized")
            terms = [[memory.get(cell, [(-1, -1)]) for cell in cells] for cells in operands]
            if step["type"] in RECEIVES:
                terms.append(fifos[tb["recv"], gpu, tb["chan"]].pop(0))
            values = [
                sorted(term for value in lane for term in value)
                for lane in zip(*terms, strict=True)
            ]
            if step["type"] in WRITES:
                memory.update(zip(dst, values, strict=True))
            if step["type"] in SENDS:
                fifos.setdefault((gpu, tb["send"], tb["chan"]), []).append(values)
        for gpu in range(self.n):
            if [memory.get(cell) for cell in whole(gpu, "o")] != self.promised(gpu):
                faults.add("incomplete")
        return faults

    def promised(self, gpu):
        ranks, c = range(self.n), self.share
        return {
            "allgather": [[(r, k)] for r in ranks for k in range(c)],
            "allreduce": [[(r, k) for r in ranks] for k in range(self.size["o"])],
            "reducescatter": [[(r, gpu * c + k) for r in ranks] for k in range(c)],
            "alltoall": [[(r, gpu * c + k)] for r in ranks for k in range(c)],
        }[self.algo["coll"]]


def verdict(algo):
    """The faults up to the first that stops the proof, for a well-formed schedule under Simple."""
    machine = Machine(algo)
    faults = {"bounds"} if machine.is_out_of_bounds() else set()
    faults |= {"unmatched"} if machine.is_unmatched() else set()
    if faults:
        return faults
    if machine.can_hang(71):
        return {"deadlock"}
    if algo["maxBytes"] == 0 and machine.can_hang(1):
        faults.add("deadlock")
    for in_place in [True] * algo["inplace"] + [False] * algo["outofplace"]:
        faults |= {"race"} if machine.races(in_place) else machine.wrong_values(in_place)
    return faults

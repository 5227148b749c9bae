"""Documents of rounds, as plain data that tests can edit."""

from math import isqrt


def transfer(src, dst, chunk, op="copy", to_chunk=None):
    moved = {} if to_chunk is None else {"to_chunk": to_chunk}
    return {"src": src, "dst": dst, "chunk": chunk, **moved, "op": op}


def document(goal, ranks, chunks, rounds, **more):
    header = {"ipuart": "collective", "goal": goal, "ranks": ranks, "chunks": chunks}
    return {**header, **more, "rounds": rounds}


def ring_allreduce(ranks):
    """Each chunk goes round the ring once to be summed, and once more to be handed out."""
    rounds = [
        [transfer(rank, (rank + 1) % ranks, (rank - turn) % ranks, op) for rank in range(ranks)]
        for turn, op in enumerate(["reduce"] * (ranks - 1) + ["copy"] * (ranks - 1))
    ]
    return document("allreduce", ranks, ranks, rounds)


def large(records):
    """The smallest ring allreduce with at least this many transfers."""
    ranks = isqrt(records // 2) + 1
    return ring_allreduce(ranks if 2 * ranks * (ranks - 1) >= records else ranks + 1)


SAMPLE = ring_allreduce(4)

"""MSCCL schedules, as plain data that tests can edit, and their XML."""


def step(kind, src=("i", 0), dst=("o", 0), cnt=1, after=(-1, -1), signals=False):
    return {
        "type": kind, "srcbuf": src[0], "srcoff": src[1], "dstbuf": dst[0], "dstoff": dst[1],
        "cnt": cnt, "depid": after[0], "deps": after[1], "hasdep": int(signals),
    }  # fmt: skip


def block(steps, send=-1, recv=-1, chan=0):
    return {"send": send, "recv": recv, "chan": chan, "steps": steps}


def schedule(coll, chunks, sizes, blocks, *, inplace=False, outofplace=None, **header):
    """``sizes`` is input, output and scratch; ``blocks`` holds each GPU's thread blocks."""
    return {
        "name": f"{coll}_{len(blocks)}",
        "proto": "Simple",
        "nchannels": 1 + max(each["chan"] for own in blocks for each in own),
        "nchunksperloop": chunks,
        "ngpus": len(blocks),
        "coll": coll,
        "inplace": int(inplace),
        "outofplace": int(not inplace if outofplace is None else outofplace),
        "minBytes": 0,
        "maxBytes": 1024 * chunks,
        **header,
        "gpus": [
            dict(zip(("i_chunks", "o_chunks", "s_chunks"), sizes, strict=True), blocks=own)
            for own in blocks
        ],
    }


def to_xml(algo):
    """A GPU, block or step is numbered by its position, unless it brings its own number."""

    def tag(name, number, element, end=">"):
        stated = {**number, **element}.items()
        return (
            f"<{name}" + "".join(f' {k}="{v}"' for k, v in stated if isinstance(v, int | str)) + end
        )

    lines = [tag("algo", {}, algo)]
    for rank, gpu in enumerate(algo["gpus"]):
        lines.append("  " + tag("gpu", {"id": rank}, gpu))
        for number, tb in enumerate(gpu["blocks"]):
            lines.append("    " + tag("tb", {"id": number}, tb))
            lines += [
                "      " + tag("step", {"s": s}, each, "/>") for s, each in enumerate(tb["steps"])
            ]
            lines.append("    </tb>")
        lines.append("  </gpu>")
    return "\n".join([*lines, "</algo>", ""])


def ring_allreduce(n, channels=1, cnt=1, **options):
    def steps(gpu, channel):
        kinds = ["s", *["rrs"] * (n - 2), "rrcs", *["rcs"] * (n - 2), "r"]
        offsets = (cnt * (channel * n + (gpu - hop) % n) for hop in range(len(kinds)))
        return [
            step(kind, ("i", at), ("o", at), cnt) for kind, at in zip(kinds, offsets, strict=True)
        ]

    blocks = [
        [block(steps(g, c), (g + 1) % n, (g - 1) % n, c) for c in range(channels)] for g in range(n)
    ]
    chunks = n * channels * cnt
    return schedule("allreduce", chunks, (chunks, chunks, 0), blocks, **options)


def hanging_ring(n):
    """A ring allreduce in which each GPU waits for its neighbour before it sends."""
    algo = ring_allreduce(n)
    for gpu in algo["gpus"]:
        steps = gpu["blocks"][0]["steps"]
        steps[0], steps[1] = steps[1], steps[0]
    return algo


def ring_allgather(n, cnt=1, **options):
    def steps(gpu):
        own = [step("cpy", ("i", 0), ("o", gpu * cnt), cnt), step("s", ("o", gpu * cnt), cnt=cnt)]
        kinds = enumerate([*["rcs"] * (n - 2), "r"], 1)
        return own + [step(kind, dst=("o", (gpu - hop) % n * cnt), cnt=cnt) for hop, kind in kinds]

    blocks = [[block(steps(g), (g + 1) % n, (g - 1) % n)] for g in range(n)]
    return schedule("allgather", n * cnt, (cnt, n * cnt, 0), blocks, **options)


def ring_reduce_scatter(n, **options):
    kinds = list(enumerate(["s", *["rrs"] * (n - 2), "rrc"], 1))
    blocks = [
        [block([step(kind, ("i", (g - hop) % n)) for hop, kind in kinds], (g + 1) % n, (g - 1) % n)]
        for g in range(n)
    ]
    return schedule("reducescatter", n, (n, 1, 0), blocks, **options)


def alltoall(n, cnt=1, **options):
    def blocks(gpu):
        own = block([step("cpy", ("i", gpu * cnt), ("o", gpu * cnt), cnt)])
        return [own] + [
            block(
                [step("s", ("i", p * cnt), cnt=cnt), step("r", dst=("o", p * cnt), cnt=cnt)], p, p
            )
            for p in range(n)
            if p != gpu
        ]

    return schedule(
        "alltoall", n * cnt, (n * cnt, n * cnt, 0), [blocks(g) for g in range(n)], **options
    )


def allpairs_allreduce(n, **options):
    """Each GPU gathers one chunk in scratch, sums it after a chain of waits, and sends it out."""

    def blocks(gpu):
        peers = [peer for peer in range(n) if peer != gpu]
        waits = [step("nop", ("i", -1), ("o", -1), 0, (tb, 1)) for tb in range(1, n - 1)]
        sums = [
            step("re", ("s", peer), ("i", gpu), 1, (-1, -1) if k else (n - 1, 1), peer == peers[-1])
            for k, peer in enumerate(peers)
        ]
        exchanges = [
            [
                step("s", ("i", peer)),
                step("r", dst=("s", peer), signals=True),
                step("s", ("i", gpu), after=(0, 2 * n - 4)),
                step("r", dst=("i", peer)),
            ]
            for peer in peers
        ]
        channels = -(-n // 32)
        return [block(waits + sums)] + [
            block(steps, peer, peer, (gpu + peer) % channels)
            for peer, steps in zip(peers, exchanges, strict=True)
        ]

    return schedule(
        "allreduce", n, (n, 0, n), [blocks(g) for g in range(n)], inplace=True, **options
    )


def rooted(collective, n, root=0, **options):
    """Broadcast, reduce, gather or scatter, straight between the root and each other GPU."""
    others = [gpu for gpu in range(n) if gpu != root]
    is_outward = collective in ("broadcast", "scatter")

    def share(gpu):
        return ("i", gpu if collective == "scatter" else 0), (
            "o",
            gpu if collective == "gather" else 0,
        )

    hub = [block([step("cpy", *share(root), signals=True)])]
    for tb, gpu in enumerate(others):
        if is_outward:
            hub.append(block([step("s", *share(gpu))], send=gpu))
        elif collective == "gather":
            hub.append(block([step("r", *share(gpu))], recv=gpu))
        else:
            hub.append(block([step("rrc", ("o", 0), after=(tb, 0), signals=True)], recv=gpu))
    blocks = [
        hub
        if gpu == root
        else [block([step("r")], recv=root) if is_outward else block([step("s")], send=root)]
        for gpu in range(n)
    ]
    sizes = (n if collective == "scatter" else 1, n if collective == "gather" else 1, 0)
    return schedule(collective, 1, sizes, blocks, **options)

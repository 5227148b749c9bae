"""Allocation dumps and buffer tables, each built from a known placement."""

import random

FOR_EVER = 2**32 - 1
BOUNDARY = 0x80000
ELEMENT = 0x8000
JIGSAW_BYTES = 2**20
SCRATCH = [0x50000, 0x58000]
RANGES = [SCRATCH, [0x7C000, 0xE7BB0]]


def request(root, first, last, size, *, alignment=8, interleaved=False, members=1, **more):
    return {
        "alignment": alignment,
        "assignments": [[root + k, k * (size // members)] for k in range(members)],
        "bytes": size,
        "class": "Ipu21Interleaved" if interleaved else "Ipu21Standard",
        "conflicts": [],
        "lifetime": {"first": first, "last": last, "seen": True},
        "region1_stride": None,
        **more,
    }


def problem(requests, ranges=RANGES, tile=0, **more):
    return {"interleaved_offset": 0, "ranges": ranges, "requests": requests, "tile": tile, **more}


def placed(requests, starts, **more):
    """A version-1 dump in which each request starts where ``starts`` says."""
    spans = {
        str(root): [start, start + entry["bytes"]]
        for entry, start in zip(requests, starts, strict=True)
        for root, _ in entry["assignments"]
    }
    return {
        "version": 1,
        "region_boundary": BOUNDARY,
        "region0_element_bytes": 0x4000,
        "region1_element_bytes": ELEMENT,
        "host_scratch_range": SCRATCH,
        **problem(requests, **more),
        "placed": True,
        "assigned_root_spans": spans,
    }


def tile(number, size=232, seed=0):
    """A legal tile: a few large groups that live for ever, and many short-lived values."""
    rng = random.Random(f"{seed}/{number}")
    roots = iter(rng.sample(range(100_000, 100_000 + 4000 * size, 32), size))
    requests, starts, alive = [], [], []
    step = 0
    for index in range(size):
        if index < 4:
            entry = request(
                next(roots),
                0,
                FOR_EVER,
                27 * 32 * rng.randint(50, 100),
                members=27 if size > 99 else 3,
            )
        elif index < min(12, size // 5):
            entry = request(next(roots), 0, FOR_EVER, 8 * rng.randint(8, 500))
        else:
            step += rng.choice([1, 1, 2, 3]) if step < 1 else rng.choice([0, 1, 1, 2, 4])
            last = step + rng.choice([1, 1, 1, 2, 2, 3, 5, 8, 20])
            interleaved = rng.random() < 0.4
            length = 8 * int(2 ** rng.uniform(2, 12.5))
            entry = request(
                next(roots),
                step,
                last,
                length,
                alignment=32 if interleaved else 8,
                interleaved=interleaved,
            )
        alive = [span for span in alive if span[2] >= step]
        while (start := _lowest_start(entry, alive)) is None:
            entry["bytes"] //= 2
        alive.append((start, start + entry["bytes"], entry["lifetime"]["last"]))
        requests.append(entry)
        starts.append(start)
    ends = [start + entry["bytes"] for entry, start in zip(requests, starts, strict=True)]
    _add_conflicts(rng, requests, size // 5, lambda a, b: ends[a] + ELEMENT <= starts[b])
    order = sorted(range(size), key=lambda index: -requests[index]["bytes"])
    return placed([requests[i] for i in order], [starts[i] for i in order], tile=number)


def _lowest_start(entry, alive):
    areas = [SCRATCH, [RANGES[1][0], BOUNDARY], [BOUNDARY, RANGES[1][1]]]
    is_lasting = entry["lifetime"]["last"] == FOR_EVER
    for start, end in areas[2 if entry["class"] == "Ipu21Interleaved" else is_lasting :]:
        for low, high, _ in sorted(alive):
            if low < start + entry["bytes"] and start < high:
                start = high + -high % entry["alignment"]
        if start + entry["bytes"] <= end:
            return start
    return None


def _add_conflicts(rng, requests, number, are_apart):
    for _ in range(40 * number):
        if not number:
            break
        one, other = rng.sample(range(len(requests)), 2)
        if are_apart(one, other):
            requests[one]["conflicts"].append(requests[other]["assignments"][0][0])
            requests[other]["conflicts"].append(requests[one]["assignments"][0][0])
            number -= 1


def dense(seed, *, spare):
    """Eight elements, each cut into 1, 2 or 4 lanes that are 75 to 100% full for 48 steps."""
    rng = random.Random(seed)
    slots = []
    for element in range(8):
        lanes = rng.choice([1, 2, 4])
        for _ in range(lanes):
            first = 1
            while first <= 48:
                last = min(first + rng.randint(4, 14), 48)
                slots.append((element, first, last, ELEMENT // lanes))
                first = last + 1
    rng.shuffle(slots)
    requests = [
        request(
            root,
            first,
            last,
            32 * rng.randint(lane * 3 // 128, lane // 32),
            alignment=rng.choice([8, 32, 64]),
            interleaved=rng.random() < 0.7,
        )
        for root, (_, first, last, lane) in enumerate(slots)
    ]
    _add_conflicts(rng, requests, len(slots) // 5, lambda a, b: slots[a][0] != slots[b][0])
    return problem(requests, [[BOUNDARY, BOUNDARY + (8 + spare) * ELEMENT]])


def jigsaw(size, seed=1):
    """A table to be placed in JIGSAW_BYTES: all of that memory at all steps, cut into pieces."""
    rng, pieces = random.Random(seed), [(1024, 0, 1024)]
    while len(pieces) < size:
        pieces.sort(key=lambda piece: piece[0] * (piece[2] - piece[1]) * rng.random())
        kilobytes, lower, upper = pieces.pop()
        if kilobytes == 1 or (upper - lower > 1 and rng.random() < 0.5):
            cut = rng.randrange(lower + 1, upper)
            pieces += [(kilobytes, lower, cut), (kilobytes, cut, upper)]
        else:
            cut = rng.randrange(1, kilobytes)
            pieces += [(cut, lower, upper), (kilobytes - cut, lower, upper)]
    rng.shuffle(pieces)
    rows = (f"b{n},{lower},{upper},{1024 * kb}\n" for n, (kb, lower, upper) in enumerate(pieces))
    return "id,lower,upper,size\n" + "".join(rows)


def table(size, seed=0, lanes=50):
    """A legal table. With as many lanes as buffers, nearly all are alive at once."""
    rng = random.Random(seed)
    free_from = [rng.randrange(size) if lanes == size else 0 for _ in range(lanes)]
    rows = ["id,lower,upper,size,offset"]
    for index in range(size):
        lane = index % lanes
        lower = free_from[lane]
        free_from[lane] += rng.randint(1, 9) + size * (lanes == size)
        rows.append(
            f"buffer{index},{lower},{free_from[lane]},{64 * rng.randint(1, 64)},{4096 * lane}"
        )
    return "\n".join(rows) + "\n"

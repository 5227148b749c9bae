"""A small graph compiler with a real allocator, and edits to a graph whose truth is known.

A buffer's identity is its stable name. A file may show that name, a generated one, or none.
"""

from itertools import count
from random import Random
from typing import NamedTuple

from . import alloc


class Op(NamedTuple):
    name: str
    inputs: tuple[str, ...]
    size: int
    weights: int = 0
    owner: str = ""
    """The name that its weights have, if they were another operator's."""


class Buffer(NamedTuple):
    name: str
    first: int
    last: int
    size: int
    offset: int = 0


def network(rng, blocks, sizes):
    """Plain layers, residual blocks and forks, whose tensors have one of these sizes."""
    ops = [Op("input.x", (), rng.choice(sizes))]

    def add(name, *inputs, size=None, weights=False):
        size = size or rng.choice(sizes)
        ops.append(Op(name, tuple(op.name for op in inputs), size, weights * 3 * rng.choice(sizes)))
        return ops[-1]

    for number in range(blocks):
        block, start, sort = f"block{number}", ops[-1], rng.choice(["plain", "residual", "fork"])
        product = add(f"{block}.conv", start, weights=True)
        if sort == "fork":
            other = add(f"{block}.gate", start, weights=rng.random() < 0.5)
            add(f"{block}.mul", product, other)
            continue
        active = add(f"{block}.relu", product, size=product.size)
        if sort == "residual":
            second = add(f"{block}.proj", active, size=start.size, weights=True)
            add(f"{block}.add", second, start, size=start.size)
    return ops


def schedule(ops, weights):
    """Weights are "loaded" in a step of their own, "prefetched" a step ahead, or "resident"."""
    buffers, steps = {}, count()
    for op in ops:
        loaded_at = next(steps) if op.weights and weights == "loaded" else None
        step = next(steps)
        if op.weights:
            first = {"loaded": loaded_at, "prefetched": step - 1, "resident": 0}[weights]
            name = f"{op.owner or op.name}.w"
            buffers[name] = Buffer(name, first, step, op.weights)
        for name in op.inputs:
            buffers[name] = buffers[name]._replace(last=step)
        buffers[op.name] = Buffer(op.name, step, step, op.size)
    return list(buffers.values())


def allocate(buffers):
    """Give each buffer the lowest address that is free while it lives."""
    placed, alive = {}, []
    for buffer in sorted(buffers, key=lambda each: each.first):
        alive, offset = [each for each in alive if each.last >= buffer.first], 0
        for other in sorted(alive, key=lambda each: each.offset):
            if other.offset < offset + buffer.size and offset < other.offset + other.size:
                offset = other.offset + other.size
        alive.append(placed.setdefault(buffer.name, buffer._replace(offset=offset)))
    return [placed[buffer.name] for buffer in buffers]


def _named(buffers, naming):
    names = {
        "stable": lambda n, buffer: buffer.name,
        "counted": lambda n, buffer: f"tmp_{n}",
        "typed": lambda n, buffer: f"{buffer.name.rpartition('.')[2]}.{n}",
    }[naming]
    return {names(n, buffer): buffer for n, buffer in enumerate(buffers)}


def table(buffers, naming="stable"):
    """Return a CSV table, and the identity of each name in it."""
    rows = _named(buffers, naming)
    lines = (f"{name},{b.first},{b.last},{b.size},{b.offset}\n" for name, b in rows.items())
    return "id,first,last,size,offset\n" + "".join(lines), {n: b.name for n, b in rows.items()}


def document(buffers, naming="stable"):
    """Return an allocation document, and the identity of each name in it."""
    rows = _named(buffers, naming)
    listed = [buffer._asdict() | {"name": name} for name, buffer in rows.items()]
    return {"ipuart": "alloc", "buffers": listed}, {name: b.name for name, b in rows.items()}


def dump(buffers, rng):
    """Return a tile's dump with arbitrary roots, and the identity of each root."""
    roots = dict(zip(rng.sample(range(10**6), len(buffers)), buffers, strict=True))
    requests = [alloc.request(root, b.first, b.last, b.size) for root, b in roots.items()]
    starts = [alloc.BOUNDARY + buffer.offset for buffer in buffers]
    placed = alloc.placed(requests, starts, ranges=[[alloc.BOUNDARY, 2**31]])
    return placed, {str(root): buffer.name for root, buffer in roots.items()}


def _rewired(ops, old, new):
    return [op._replace(inputs=tuple(new if i == old else i for i in op.inputs)) for op in ops]


def insert(ops, at, rng, sizes):
    """Convert one input of an operator, for it alone or for all that come after."""
    source = rng.choice(ops[at].inputs)
    weights = 3 * rng.choice(sizes) * (rng.random() < 0.3)
    cast = Op(f"{ops[at].name}.cast", (source,), rng.choice(sizes), weights)
    upto = rng.choice([at + 1, len(ops)])
    return [*ops[:at], cast, *_rewired(ops[at:upto], source, cast.name), *ops[upto:]]


def remove(ops, at, rng, sizes):
    return [*ops[:at], *_rewired(ops[at + 1 :], ops[at].name, ops[at].inputs[0])]


def remove_block(ops, at, rng, sizes):
    block = ops[at].name.partition(".")[0]
    within = [n for n, op in enumerate(ops) if op.name.startswith(f"{block}.")]
    first, last = ops[within[0]], ops[within[-1]]
    return [*ops[: within[0]], *_rewired(ops[within[-1] + 1 :], last.name, first.inputs[0])]


def fuse(ops, at, rng, sizes):
    """Fuse an operator with the one before it. The result has the name of either, or a new one."""
    one, other = ops[at - 1 : at + 1]
    readers = [op for op in ops if one.name in op.inputs]
    if readers != [other] or not one.inputs or other.weights:
        return ops
    kept = [f"{other.name}.fused", other.name]
    name = rng.choice([*kept, one.name] if one.size == other.size else kept)
    inputs = (*one.inputs, *(each for each in other.inputs if each != one.name))
    fused = Op(name, inputs, other.size, one.weights, one.owner or one.name)
    return [*ops[: at - 1], fused, *_rewired(ops[at + 1 :], other.name, name)]


def resize(ops, at, rng, sizes):
    return [*ops[:at], ops[at]._replace(size=ops[at].size + 8 * rng.randint(1, 9)), *ops[at + 1 :]]


def reorder(ops, at, rng, sizes):
    """Swap an operator with the one before it, if it does not depend on that."""
    if ops[at - 1].name in ops[at].inputs or not ops[at - 1].inputs:
        return ops
    return [*ops[: at - 1], ops[at], ops[at - 1], *ops[at + 1 :]]


EDITS = (insert, remove, remove_block, fuse, resize, reorder)


def cut(buffers, name, rng):
    """Make a liveness bug: one buffer is freed too soon, or gets its memory too late."""

    def shortened(buffer):
        lost = rng.randint(1, buffer.last - buffer.first)
        if rng.random() < 0.75:
            return buffer._replace(last=buffer.last - lost)
        return buffer._replace(first=buffer.first + lost)

    return [shortened(buffer) if buffer.name == name else buffer for buffer in buffers]


def many_layers(buffers, edits):
    """Make about so many buffers of four sizes, with some operators resized or inserted."""
    rng, sizes = Random(0), [1024, 2048, 4096, 8192]
    ops = network(rng, buffers * 2 // 9, sizes)
    for at in sorted(rng.sample(range(1, len(ops)), edits), reverse=True):
        ops[at : at + 6] = rng.choice([insert, resize])(ops[at : at + 6], 0, rng, sizes)
    return allocate(schedule(ops, "loaded"))

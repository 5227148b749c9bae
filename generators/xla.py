"""Memory plans, in the words in which XLA dumps them."""

from typing import NamedTuple

TEMP, OUTPUT = "preallocated-temp", "maybe-live-out"
STEM = "cpu_after_optimizations"
ENDINGS = ("buffer-assignment.txt", "buffer-assignment-values.txt", "live-range.txt")


class Value(NamedTuple):
    name: str
    first: int | None
    """None for one with no live range. Its instruction runs in this step."""
    last: int = 0
    offset: int = 0
    size: int = 64
    readers: tuple[str, ...] = ()
    opcode: str = "fusion"
    shape: str = ""
    op_name: str = ""
    layout: str = "{0}"


class Allocation(NamedTuple):
    size: int
    flags: str
    values: list[Value]


def temp(*values, size=None):
    return Allocation(size or max(each.offset + each.size for each in values), TEMP, list(values))


def argument(number, value, *borrowers, donated=False):
    flags = f"parameter {number}, shape |{_shape(value)}| at ShapeIndex {{}}"
    values = [value._replace(opcode="parameter"), *borrowers]
    return Allocation(value.size, f"{flags}, {OUTPUT}" if donated else flags, values)


def on_host(allocation, *, coloured=True):
    """The layout of its values names the host's memory, and so may its colour."""
    values = [value._replace(layout="{0:S(5)}") for value in allocation.values]
    flags = f"color 5, {allocation.flags}" if coloured else allocation.flags
    return allocation._replace(flags=flags, values=values)


def _shape(value):
    return value.shape or f"u8[{value.size}]"


def parts(*allocations):
    """The addresses, the uses and the live ranges."""
    addresses, uses, steps, ranges = ["BufferAssignment:"], [], {}, []
    for number, allocation in enumerate(allocations):
        addresses.append(f"allocation {number}: size {allocation.size}, {allocation.flags}:")
        for value in allocation.values:
            head, shape = f"<{len(uses)} {value.name} @0>", _shape(value) + value.layout
            instruction, brace, _ = value.name.partition("{")
            addresses.append(f" value: {head} (size={value.size},offset={value.offset}): {shape}")
            readers = "".join(f"  {each}, operand 0\n" for each in value.readers) or "  (none)\n"
            uses.append(
                f"{head}\n positions:\n  {instruction}\n uses:\n{readers}"
                f" from instruction: %{instruction} = {shape} {value.opcode}(%x), "
                f'metadata={{op_name="{value.op_name}" stack_frame_id=2}}'
            )
            if value.first is not None:
                steps.setdefault(instruction, value.first)
                ranges.append(f"    {value.name}{'' if brace else '{}'}:{value.first}-{value.last}")
    total = sum(allocation.size for allocation in allocations)
    schedule = [f"    {step}:{name}" for name, step in sorted(steps.items(), key=lambda s: s[1])]
    lives = [f"HloLiveRange (max {len(steps)}):", "  InstructionSequence:", *schedule]
    lives += ["  BufferLiveRange:", *ranges, "  Live ranges at 0 (peak):"]
    of_uses = ["", f"Total bytes used: {total} ({total}B)", "", "Used values:", *uses]
    return ["\n".join(lines) + "\n" for lines in (addresses, of_uses, lives)]


def report(*memories):
    """The totals in XLA's report on memory usage. Each memory is a list of allocations."""
    totals = (sum(allocation.size for allocation in memory) for memory in memories)
    return "".join(f"Memory Space: any (color=0)\nTotal bytes: {n} ({n}B)\n\n" for n in totals)


def text(*allocations):
    """As one file, in the way of jaxlib 0.9 and before."""
    return "".join(parts(*allocations))


def write(folder, allocations, module="module_0004.jit_train_step"):
    """As three files. Returns their paths."""
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"{module}.{STEM}-{ending}" for ending in ENDINGS]
    for path, part in zip(paths, parts(*allocations), strict=True):
        path.write_text(part, encoding="utf-8", newline="\n")
    return paths


def training_step(layers=8, *, checkpoint=True, donated=True):
    """With a checkpoint, the way back works each activation out again from the one before."""
    size, end = 4 * 256 * 64, 2 * layers + 3
    values = []
    for layer in range(layers):
        first, back = 2 + layer, end - 2 - layer
        last, lane = (first + 1, layer % 2) if checkpoint else (back, layer)
        reader = f"tanh.{layer + 1}" if layer + 1 < layers else f"grad.{layer}"
        kept = Value(f"tanh.{layer}", first, last, (1 + lane) * size, size, (reader,))
        reader = f"grad.{layer - 1}" if layer else "update"
        gradient = Value(f"grad.{layer}", back, back + 1, 0, size, (reader,))
        values += [
            kept._replace(shape="f32[256,64]", op_name="jit(train_step)/jvp()/tanh"),
            gradient._replace(shape="f32[64,256]", op_name="jit(train_step)/transpose(jvp())/mul"),
        ]
    weights = Value("w.1", 0, end - 1, 0, 4 * layers * 64 * 64, ("update",), op_name="weights")
    weights = weights._replace(shape=f"f32[{layers},64,64]")
    update = weights._replace(name="update", first=end - 1, last=end, readers=(), op_name="")
    batch = Value("x.1", 1, end, 0, size, ("tanh.0",), shape="f32[256,64]", op_name="batch")
    if donated:
        return [argument(0, weights, update, donated=True), argument(1, batch), temp(*values)]
    result = Allocation(update.size, OUTPUT, [update])
    return [argument(0, weights._replace(last=end)), argument(1, batch), result, temp(*values)]


def wide(values):
    """Half of the values are alive at once, and each hands its place over to one of the rest."""
    half = values // 2
    early = [Value(f"a.{n}", n, half + n, 64 * n, readers=(f"b.{n}",)) for n in range(half)]
    late = [Value(f"b.{n}", half + n, 2 * half, 64 * n) for n in range(half)]
    return [temp(*early, *late)]

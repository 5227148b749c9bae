"""Whether a plan is well formed, and whether the runtime has room for it."""

from collections.abc import Iterator, Sequence

from ....._core.findings import Finding, JsonPath
from ....._core.groups import group_by
from ....._core.wording import count, excerpt, runs, unknown_name
from ...layout import shares
from ...proof.flaws import FlawSite, PlacedFlaw, grouped
from .. import language
from ..records import UNKNOWN, Flaw, Gpu, Header, Operand, Operation, over_limit
from ..wording import Listing, spell_operand

_CURE = "Correct the key named, or the program that wrote it. The runtime checks almost none of it."
_LEAST_CHUNKS = {"i": 1, "o": 1, "s": 0}
_REACHES = {"l": "local", "r": "remote", "g": "switch"}


def examine(
    header: Header, gpus: Sequence[Gpu], listing: Listing, known: Sequence[Flaw]
) -> tuple[list[Finding], bool]:
    """The findings, with those that the reader knows, and whether the proof can go on."""
    flaws = [*known, *_header_flaws(header), *_count_flaws(header, gpus)]
    for rank, gpu in enumerate(gpus):
        for tb, block in enumerate(gpu.blocks):
            path, what = ("gpus", rank, "threadblocks", tb), "the number of operations in a block"
            flaws += over_limit(path, what, len(block), language.MAX_OPERATIONS)
    unresolved = {_enclosing(flaw.path) for flaw in known if flaw.is_fatal}
    for operation in listing.operations:
        if not unresolved or operation.path not in unresolved:
            flaws += (
                Flaw(sort, operation.path, message) for sort, message in _faults(operation, header)
            )
    findings = list(grouped(_placed(list(dict.fromkeys(flaws)), listing), _CURE)) if flaws else []
    return findings, not any(flaw.is_fatal for flaw in flaws)


def _enclosing(path: JsonPath) -> JsonPath:
    """The operation, block or GPU in which a place lies."""
    depth = 0
    while path[depth : depth + 1] in (("gpus",), ("threadblocks",), ("ops",)):
        depth += 2
    return path[:depth]


def _placed(flaws: Sequence[Flaw], listing: Listing) -> Iterator[PlacedFlaw]:
    lines = listing.lines([flaw.path for flaw in flaws])
    numbers = {operation.path: number for number, operation in enumerate(listing.operations)}
    for flaw in flaws:
        line, within = lines.get(flaw.path, 1), _enclosing(flaw.path)
        if within in numbers:
            cited = listing.cite(numbers[within])
            spot = FlawSite(
                f"{cited.place} ({cited.operation})", line, cited.signature, (cited.step,)
            )
        else:
            names = [f"{word} {at}" for word, at in zip(("gpu", "tb"), within[1::2], strict=False)]
            spot = FlawSite(" ".join(names), line, names[0] if names else "the header")
        yield PlacedFlaw(flaw.sort, spot, flaw.message, flaw.excess)


def _header_flaws(header: Header) -> Iterator[Flaw]:
    threads = "num_threads_per_block"
    for key, value in ((threads, header.threads), ("buffer_alignment", header.alignment)):
        if value < 1:
            yield Flaw(key, (key,), f"{key} is {value}, and must be positive")
    yield from over_limit((threads,), threads, header.threads, language.MAX_THREADS)


def _count_flaws(header: Header, gpus: Sequence[Gpu]) -> list[Flaw]:
    if not gpus:
        return [Flaw("no GPUs", ("gpus",), "the plan has no GPUs")]
    flaws = [
        Flaw(key, ("gpus", rank, key), f"{key} is {gpu.sizes[buffer]}, and must be {least} or more")
        for rank, gpu in enumerate(gpus)
        for buffer, key in language.SIZE_KEYS.items()
        if gpu.sizes[buffer] < (least := _LEAST_CHUNKS[buffer])
    ]
    if flaws:
        return flaws
    alike = group_by(range(len(gpus)), lambda rank: _counts(gpus[rank]))
    usual = max(alike, key=lambda counts: len(alike[counts]))
    for rank, gpu in enumerate(gpus):
        if _counts(gpu) != usual:
            message = f"it has {_counts(gpu)}, but gpu {runs(alike[usual])} has {usual}"
            flaws.append(Flaw("unequal counts", ("gpus", rank), message))
    if not flaws and header.promise and (why := misfit(header.promise, gpus)):
        flaws.append(Flaw("counts", ("gpus", 0), f"{header.collective} {why}"))
    return flaws


def _counts(gpu: Gpu) -> str:
    return f"{gpu.sizes['i']} input and {gpu.sizes['o']} output chunks"


def misfit(collective: str, gpus: Sequence[Gpu]) -> str | None:
    """Why the buffers cannot be those of this collective, as the end of a sentence."""
    if not gpus:
        return None
    units, sizes = shares(collective, len(gpus)), gpus[0].sizes
    unit = sizes["i"] // units["i"]
    if all(sizes[buffer] == unit * number for buffer, number in units.items()):
        return None
    inputs, outputs = (f"{number} x c" if number > 1 else "c" for number in units.values())
    wanted = f"{inputs} input and {outputs} output chunks, for some c"
    return f"on {count(len(gpus), 'GPU')} needs {wanted}, but the plan has {_counts(gpus[0])}"


def _faults(operation: Operation, header: Header) -> Iterator[tuple[str, str]]:
    """The sort and the message of each."""
    name, via, pipeline = operation.name, operation.via, operation.pipeline
    if name not in language.NAMES:
        yield "name", unknown_name("operation", name, language.NAMES)
    if name == "pipeline" and len(operation.position) > 1:
        yield "nesting", "a pipeline cannot stand in another"
    if name == "pipeline" and pipeline and min(pipeline) < 1:
        yield "pipeline", "unit_size and num_chunks must be positive"
    if operation.barrier and (operation.barrier.id < 0 or operation.barrier.blocks < 1):
        yield "barrier", "barrier_id must not be negative, and num_threadblocks must be positive"
    if len(operation.links) > header.threads > 0:
        threads = f"the block has {count(header.threads, 'thread')}"
        yield "threads", f"each of its {len(operation.links)} ids needs a thread, but {threads}"
    channels: Sequence[str] = ("port",) if name == "flush" else ("memory", "port")
    if name in language.MOVEMENTS:
        channels = language.movement(operation).channels
    if via and via not in channels and name in language.NAMES:
        yield "channel", f"{name} needs a {' or '.join(channels)} channel, and has '{via}'"
    elif name in language.MOVEMENTS:
        yield from _movement_faults(operation)


def _movement_faults(operation: Operation) -> Iterator[tuple[str, str]]:
    number, of = operation.slice
    if not 0 <= number < of:
        yield "slice", f"tb_id is {number}, and must be from 0 to below tbg_size, {of}"
    if operation.reduction != "sum":
        stated = excerpt(operation.reduction, 40)
        yield "reduce_op", f"reduce_op is '{stated}', but the kernel never reads it, and sums"
    if any(operand.buffer == UNKNOWN for operand in operation.operands):
        return  # its table's flaw has been reported
    if shapeless := list(_shape_faults(operation)):
        yield from shapeless
        return
    for flow in language.flows(operation):
        uses = [*flow.sources, *flow.destinations]
        sizes = {use.operand.size for use in uses}
        if len(sizes) > 1 or min(sizes) < 1:
            stated = ", ".join(map(str, sorted(sizes)))
            yield "sizes", f"operands that feed one another need one positive size, not {stated}"
        for operand, is_packets in uses:
            if is_packets and operand.buffer != "s":
                yield "packets", f"{spell_operand(operand)} holds packets, which must be in scratch"
    for link, destination in zip(operation.links, operation.destinations, strict=False):
        if link.sort != UNKNOWN and destination.gpus != (link.peer,):
            route = f"the channel for {spell_operand(destination)} leads to gpu {link.peer}"
            yield "route", route


def _shape_faults(operation: Operation) -> Iterator[tuple[str, str]]:
    form = language.movement(operation)
    for key, side, operands in (
        ("src_buff", form.sources, operation.sources),
        ("dst_buff", form.destinations, operation.destinations),
    ):
        if side.letters(len(operands)).lower() != "".join(each.reach for each in operands):
            wanted = ", ".join(_REACHES[letter] for letter in side.first.lower())
            if side.further:
                wanted += f", then any number of {_REACHES[side.further.lower()]}"
            yield f"shape of {key}", f"{key} must be ({wanted}), and is ({_reaches(operands)})"
    if form.is_paired and len(operation.sources) != len(operation.destinations):
        yield "pairs", "each source goes to one destination, so their numbers must be equal"


def _reaches(operands: Sequence[Operand]) -> str:
    return excerpt(", ".join(_REACHES[operand.reach] for operand in operands))

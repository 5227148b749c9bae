"""Whether a schedule is well formed, and whether a runtime would load it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ....._core.findings import Finding
from ....._core.wording import count, excerpt, listing, runs
from ...layout import SHARED_OUT, normal_name
from ...proof.flaws import FlawSite, PlacedFlaw, grouped
from .. import runtimes
from ..records import (
    READS_SRC,
    RECEIVES,
    SENDS,
    WRITES_DST,
    Block,
    Gpu,
    Header,
    Step,
    byte_range,
    cite,
    place,
)
from ..runtimes import LOOSEST, MAX_COUNT, MAX_OFFSET, Runtime
from ..sizes import lay_out


class Flaw(NamedTuple):
    sort: str
    element: Header | Gpu | Block | Step
    message: str
    is_fatal: bool = True
    """Whether the schedule has no meaning with it, so that nothing more can be proved."""
    excess: int = 0
    """How far it is over a limit."""


def examine(header: Header, gpus: Sequence[Gpu], runtime: Runtime) -> tuple[list[Finding], bool]:
    """The findings, and whether the proof can go on."""
    flaws = [*_header_flaws(header, gpus, runtime)]
    if runtime.is_original and not any(flaw.is_fatal for flaw in flaws):
        flaws += _size_flaws(header, gpus)
    for gpu in gpus:
        flaws += _gpu_flaws(header, gpu, runtime)
        lengths = {block.id: len(block.steps) for block in gpu.blocks}
        for block in gpu.blocks:
            flaws += _block_flaws(header, block, runtime)
            flaws += _step_flaws(block, lengths, runtime)
            flaws += _fusion_flaws(block, runtime)
    placed = (PlacedFlaw(flaw.sort, _spot(flaw), flaw.message, flaw.excess) for flaw in flaws)
    return list(grouped(placed)), not any(flaw.is_fatal for flaw in flaws)


def refusals(header: Header, gpus: Sequence[Gpu], runtime: Runtime) -> Iterator[Flaw]:
    """Why this runtime would not load a schedule that has no flaw under the loosest limits."""
    yield from _header_flaws(header, gpus, runtime)
    if runtime.is_original:
        yield from _size_flaws(header, gpus)
    # If anything is over a limit, then the largest of its sort is.
    yield from _gpu_flaws(header, max(gpus, key=lambda gpu: len(gpu.blocks)), runtime)
    blocks = [block for gpu in gpus for block in gpu.blocks]
    for size in (lambda block: len(block.steps), lambda block: block.chan) if blocks else ():
        yield from _block_flaws(header, max(blocks, key=size), runtime)
    for block in blocks if runtime.limits_fusion else ():
        if [step.type for step in block.steps].count("re") > runtimes.MAX_FUSED:
            yield from _fusion_flaws(block, runtime)


def _spot(flaw: Flaw) -> FlawSite:
    line = flaw.element.line
    match flaw.element:
        case Step() as step:
            return FlawSite(place(step), line, cite(step).signature, (step,))
        case Block() as block:
            lasting = f"gpu {block.gpu} send {block.send} recv {block.recv} chan {block.chan}"
            return FlawSite(f"gpu {block.gpu} tb {block.id}", line, lasting)
        case Gpu() as gpu:
            return FlawSite(f"gpu {gpu.id}", line, f"gpu {gpu.id}")
    return FlawSite("algo", line, "algo" if flaw.excess else flaw.message)


def _over(
    element: Header | Gpu | Block | Step, what: str, number: int, limit: int, runtime: Runtime
) -> list[Flaw]:
    if number <= limit:
        return []
    who = "no runtime takes more than" if runtime is LOOSEST else f"{runtime.name} takes at most"
    message = f"{what} is {number:,}, and {who} {limit:,}"
    return [Flaw(what, element, message, is_fatal=False, excess=number - limit)]


def _header_flaws(header: Header, gpus: Sequence[Gpu], runtime: Runtime) -> Iterator[Flaw]:
    n, coll = header.ngpus, header.coll
    for name in ("ngpus", "nchunksperloop"):
        if (value := getattr(header, name)) < 1:
            yield Flaw(name, header, f"{name} is {value}, and must be positive")
    if (value := header.nchannels) < 0:
        yield Flaw("nchannels", header, f"nchannels is {value}, and must not be negative")
    if coll is None:
        yield Flaw("coll", header, "the attribute 'coll' is missing, and every runtime requires it")
    elif coll not in runtime.collectives:
        known = listing(sorted(runtime.collectives), 20)
        message = (
            f'coll="{excerpt(coll, 40)}" is not among those that {runtime.name} knows: {known}'
        )
        yield Flaw("coll", header, message, is_fatal=coll not in LOOSEST.collectives)
    if why := misfit(normal_name(coll), header):
        yield Flaw("share", header, f"{coll} {why}")
    if problem := _numbering([gpu.id for gpu in gpus], n):
        yield Flaw("gpu ids", header, f"ngpus is {n}, so GPU ids must be 0 to {n - 1}: {problem}")
    optional = {
        "name": header.name,
        "outofplace": header.outofplace,
        "minBytes": header.min_bytes,
        "maxBytes": header.max_bytes,
    }
    if absent := [name for name in runtime.required if optional[name] is None]:
        yield Flaw("required", header, f"{runtime.name} requires {listing(absent)}", is_fatal=False)
    if min(header.min_bytes or 0, header.max_bytes or 0) < 0:
        yield Flaw("bytes", header, "minBytes and maxBytes must not be negative")
    least, most = byte_range(header)
    if runtime.is_original and least > most:
        default = " by default" if header.max_bytes is None else ""
        message = f"msccl refuses minBytes={least}, as maxBytes is {most}{default}"
        yield Flaw("byte range", header, message, is_fatal=False)
    if runtime.is_original and (header.nthreads or 0) % 32:
        message = f"nthreads={header.nthreads} is no multiple of 32"
        yield Flaw("nthreads", header, message, is_fatal=False)
    yield from _over(header, "nchannels", header.nchannels, runtime.channels, runtime)


def misfit(collective: str | None, header: Header) -> str | None:
    """Why the buffers cannot be those of this collective, as the end of a sentence."""
    n, chunks = header.ngpus, header.nchunksperloop
    if collective in SHARED_OUT and n > 0 and chunks % n:
        return f"cannot share nchunksperloop={chunks} among {n} GPUs"
    return None


def _numbering(ids: list[int], wanted: int) -> str:
    seen = Counter(ids)
    problems = {
        "missing": [number for number in range(wanted) if number not in seen],
        "repeated": [number for number, times in seen.items() if times > 1],
        "out of range": [number for number in seen if not 0 <= number < wanted],
    }
    return "; ".join(f"{runs(numbers)} {what}" for what, numbers in problems.items() if numbers)


def _size_flaws(header: Header, gpus: Sequence[Gpu]) -> Iterator[Flaw]:
    layout = lay_out(header, gpus, None)
    for gpu in gpus if layout.collective else ():
        for buffer, declared in (("i", gpu.i_chunks), ("o", gpu.o_chunks)):
            if declared not in (0, true := layout.sizes[0][buffer]):
                message = (
                    f"{buffer}_chunks is {declared}, and msccl wants 0 or the true size, {true}"
                )
                yield Flaw(f"{buffer}_chunks", gpu, message, is_fatal=False)


def _gpu_flaws(header: Header, gpu: Gpu, runtime: Runtime) -> Iterator[Flaw]:
    blocks = gpu.blocks
    if min(gpu.i_chunks, gpu.o_chunks, gpu.s_chunks) < 0:
        yield Flaw("chunks", gpu, "i_chunks, o_chunks and s_chunks must not be negative")
    if problem := _numbering([block.id for block in blocks], len(blocks)):
        yield Flaw("tb ids", gpu, f"thread block ids must be 0 to {len(blocks) - 1}: {problem}")
    yield from _over(gpu, "the number of thread blocks", len(blocks), runtime.blocks, runtime)
    nodes = 1 + header.ngpus + len(blocks) + sum(len(block.steps) for block in blocks)
    yield from _over(
        gpu, "the number of elements that one rank parses", nodes, runtimes.MAX_NODES, runtime
    )
    for verb, ends in (
        ("send to", [(b.send, b) for b in blocks]),
        ("receive from", [(b.recv, b) for b in blocks]),
    ):
        owners: dict[tuple[int, int], Block] = {}
        for peer, block in ends:
            if peer >= 0 and (owner := owners.setdefault((peer, block.chan), block)) is not block:
                both = f"tb {owner.id} and tb {block.id} both {verb} gpu {peer}"
                yield Flaw("shared", block, f"{both} on channel {block.chan}: one FIFO for two")
        for channel, number in Counter(channel for _, channel in owners).items():
            what = f"the number of thread blocks that {verb} a peer on channel {channel}"
            yield from _over(gpu, what, number, runtimes.MAX_PEERS_PER_CHANNEL, runtime)


def _block_flaws(header: Header, block: Block, runtime: Runtime) -> Iterator[Flaw]:
    for name, peer in (("send", block.send), ("recv", block.recv)):
        if peer == block.gpu or not -1 <= peer < header.ngpus:
            message = f"{name}={peer} is neither -1 nor another GPU from 0 to {header.ngpus - 1}"
            yield Flaw("peer", block, message)
    if block.chan < 0:
        yield Flaw("chan", block, f"chan={block.chan} is negative")
    elif block.chan >= header.nchannels and max(block.send, block.recv) >= 0:
        message = f"channel {block.chan} is never connected, as nchannels is {header.nchannels}"
        yield Flaw("chan", block, message, is_fatal=False)
    elif block.chan >= header.nchannels:
        yield from _over(block, "chan", block.chan, runtime.channels - 1, runtime)
    yield from _over(block, "the number of steps", len(block.steps), runtime.steps, runtime)


def _step_flaws(block: Block, lengths: dict[int, int], runtime: Runtime) -> Iterator[Flaw]:
    most_steps = max(runtime.steps, len(block.steps))
    lack_a_peer = {*(SENDS if block.send < 0 else ()), *(RECEIVES if block.recv < 0 else ())}
    waiting_nop = None
    for step in block.steps:
        kind = step.type
        if not 0 <= step.s < most_steps:
            yield Flaw("s", step, f"s={step.s} is outside 0 to {most_steps - 1}", is_fatal=False)
        if step.depid >= 0:
            yield from _wait_flaws(step, lengths, runtime)
        if kind == "nop":
            waiting_nop = step if step.depid >= 0 else waiting_nop
            continue
        if waiting_nop and step.depid < 0:
            message = f"it follows a nop that waits ({place(waiting_nop)}), so it needs a depid too"
            yield Flaw("nop", step, message, is_fatal=False)
        waiting_nop = None
        if kind == "ra":
            yield Flaw("ra", step, "no kernel runs the type 'ra': the thread block would exit here")
        if kind in lack_a_peer:
            peers = f"its block has send={block.send} recv={block.recv}"
            yield Flaw("no peer", step, f"a step of type '{kind}' lacks a peer: {peers}")
        if not 0 <= step.cnt <= MAX_COUNT:
            yield Flaw("cnt", step, f"cnt={step.cnt} is outside 0 to {MAX_COUNT}")
        if step.srcoff > MAX_OFFSET and kind in READS_SRC:
            yield from _over(step, "srcoff", step.srcoff, MAX_OFFSET, runtime)
        if step.dstoff > MAX_OFFSET and kind in WRITES_DST:
            yield from _over(step, "dstoff", step.dstoff, MAX_OFFSET, runtime)


def _wait_flaws(step: Step, lengths: dict[int, int], runtime: Runtime) -> Iterator[Flaw]:
    depid, length = step.depid, lengths.get(step.depid, 0)
    if not 0 <= step.deps < length:
        exists = depid in lengths
        why = f"tb {depid} has {count(length, 'step')}" if exists else f"there is no tb {depid}"
        message = f"depid={depid} deps={step.deps} names no step: {why}"
        yield Flaw("dangling", step, message, is_fatal=not exists)
    yield from _over(step, "depid", depid, runtimes.MAX_DEPID, runtime)


def _fusion_flaws(block: Block, runtime: Runtime) -> Iterator[Flaw]:
    """The parser fuses a run of `re` steps into one, which takes the last count."""
    run: list[Step] = []
    reductions = 0
    for step in block.steps:
        if step.type != "re":
            run = run if step.type == "nop" else []
            continue
        operands = (step.dstbuf, step.dstoff, step.srcbuf)
        if (
            not run
            or step.depid >= 0
            or operands != (run[-1].dstbuf, run[-1].dstoff, run[-1].srcbuf)
        ):
            run = []
        elif step.cnt != run[-1].cnt:
            message = (
                f"this `re` of cnt={step.cnt} is fused with the one before, of cnt={run[-1].cnt}"
            )
            yield Flaw("fusion", step, f"{message}, and both would take the last count")
        run.append(step)
        reductions += 1
        if runtime.limits_fusion and len(run) == runtimes.MAX_FUSED + 1:
            yield from _over(
                step, "the run of fused reductions", len(run), runtimes.MAX_FUSED, runtime
            )
        if step.hasdep or reductions == runtimes.MAX_FUSED:
            run = []

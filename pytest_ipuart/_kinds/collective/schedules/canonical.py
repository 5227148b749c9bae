"""A schedule without its layout, thread-block ids, nops and unused operands."""

from collections.abc import Iterable, Iterator, Sequence
from operator import attrgetter
from typing import Any

from ...._core.form import Form, Record
from ...._core.groups import group_by
from ...shared.labelling import canonical_order, distinct_names
from ..layout import PROVABLE, normal_name
from .model import Schedule
from .program import NEVER, Program
from .records import Block, byte_range, operation

NEVER_RAISED = "a flag that is never raised"


def canonical(schedule: Schedule) -> Form:
    header, program = schedule.header, schedule._program
    least, most = byte_range(header)
    head = {
        "collective": header.coll,
        "gpus": header.ngpus,
        "chunks": header.nchunksperloop,
        "channels": header.nchannels,
        "protocol": header.proto,
        "in_place": True in header.placements,
        "out_of_place": False in header.placements,
        "min_bytes": least,
        "max_bytes": most,
        "threads": header.nthreads,
    }
    texts = [operation(step) for step in program.steps]
    by_gpu = group_by(range(len(program.blocks)), lambda block: program.blocks[block].gpu)
    records: list[Record] = []
    for gpu in sorted(schedule.gpus, key=attrgetter("id", "i_chunks", "o_chunks", "s_chunks")):
        sizes = {"scratch": gpu.s_chunks}
        if normal_name(header.coll) not in PROVABLE:  # otherwise the collective sets the sizes
            sizes |= {"input": gpu.i_chunks, "output": gpu.o_chunks}
        records.append({"gpu": gpu.id, **sizes})
        records += _gpu_records(program, by_gpu.pop(gpu.id, []), texts)
    # Count only the nops that carry a wait, so that idle ones leave no trace.
    steps = len(texts) + sum(len(record["after"]) - 1 for record in records if "after" in record)
    return Form({**schedule.facts, "steps": steps}, {"header": [head], "program": records})


def step_ids(steps: Iterable[tuple[str, str]]) -> list[str]:
    """Names for one GPU's steps, each given as (block, operation), that hold no position."""
    return distinct_names(f"{block}: {text}" for block, text in steps)


def _block_name(block: Block) -> str:
    peers = [
        f"{end} {peer}" for end, peer in (("send", block.send), ("recv", block.recv)) if peer != -1
    ]
    return f"{' '.join(peers) or 'local'} chan {block.chan}"


def _gpu_records(program: Program, blocks: Sequence[int], texts: Sequence[str]) -> Iterator[Record]:
    waits, extents = program.waits, program.extents
    order = _block_order(program, blocks, texts)
    names = {block: _block_name(program.blocks[block]) for block in order}
    indices = [index for block in order for index in extents[block]]
    ids = {NEVER: NEVER_RAISED}
    if any(index in waits for index in indices):
        named = step_ids((names[program.block_of[index]], texts[index]) for index in indices)
        ids |= zip(indices, named, strict=True)
    for block in order:
        yield {"gpu": program.blocks[block].gpu, "block": names[block]}
        for index in extents[block]:
            record: dict[str, Any] = {"step": texts[index]}
            if index in waits:
                record["after"] = sorted({ids[wait.target] for wait in waits[index]})
            yield record


def _block_order(program: Program, blocks: Sequence[int], texts: Sequence[str]) -> list[int]:
    """Sort blocks by peers and channel, then by content, then by who waits for whom."""
    extents, block_of = program.extents, program.block_of
    connection = attrgetter("send", "recv", "chan")
    colours = {
        b: (connection(program.blocks[b]), tuple(texts[extents[b].start : extents[b].stop]))
        for b in blocks
    }
    edges = []
    for block in blocks:
        for position, index in enumerate(extents[block]):
            for wait in program.waits.get(index, ()):
                if wait.target == NEVER:
                    edges.append((block, block, (position, NEVER)))
                else:
                    other = block_of[wait.target]
                    edges.append((block, other, (position, wait.target - extents[other].start)))
    return canonical_order(colours, edges)

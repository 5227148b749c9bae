"""A plan without its tables and their numbering, its blocks' order, and the keys that are ignored.

Channels, semaphores and barriers are told apart only by who uses them. So blocks are put in a
canonical order together with those, across all GPUs, and each is then numbered at its first use.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from ...._core.form import Form, Record
from ...._core.groups import group_by
from ...._core.wording import runs
from ...shared.labelling import canonical_order
from .model import Plan
from .records import Operation
from .wording import position, spell

_LANGUAGE = "MSCCL++"
IN_PIPELINE = "| "


class _Shared(NamedTuple):
    """A channel, with both its ends; or a semaphore or a barrier."""

    family: str
    """Those of one family are alike but for their numbers."""
    number: int


class _Block(NamedTuple):
    gpu: int
    tb: int
    operations: Sequence[Operation]
    texts: tuple[str, ...]


def is_plan(form: Form) -> bool:
    return form.sections["header"][0].get("language") == _LANGUAGE


def canonical(plan: Plan) -> Form:
    blocks = [
        _Block(rank, tb, operations, tuple(map(_text, operations)))
        for rank, gpu in enumerate(plan.gpus)
        for tb, operations in enumerate(gpu.blocks)
    ]
    by_gpu = group_by(_ordered(blocks), lambda block: block.gpu)
    names: dict[_Shared, str] = {}
    seen = Counter[str]()

    def name(shared: _Shared) -> str:
        if shared not in names:
            seen[shared.family] += 1
            names[shared] = f"{shared.family} #{seen[shared.family]}"
        return names[shared]

    records: list[Record] = []
    labels: list[str] = []
    for rank, gpu in enumerate(plan.gpus):
        sizes = {"input": gpu.sizes["i"], "output": gpu.sizes["o"], "scratch": gpu.sizes["s"]}
        records.append({"gpu": rank, **sizes})
        labels.append("")
        for block in by_gpu.get(rank, ()):
            records.append({"gpu": rank, "block": _block_name(block)})
            labels.append(f"tb {block.tb}")
            for operation, text in zip(block.operations, block.texts, strict=True):
                used = list(map(name, _used_by(operation)))
                records.append({"step": text, "on": used} if used else {"step": text})
                labels.append(f"tb {block.tb} {position(operation)}")
    head = {"language": _LANGUAGE, "gpus": len(plan.gpus), **plan.header._asdict()}
    return Form(plan.facts, {"header": [head], "program": records}, labels={"program": labels})


def _block_name(block: _Block) -> str:
    """Name a block for the reader of a golden. The name follows from the operations."""
    peers = {gpu for each in block.operations for operand in each.operands for gpu in operand.gpus}
    peers |= {link.peer for each in block.operations for link in each.links}
    peers -= {block.gpu}
    return f"with gpu {runs(peers)}" if peers else "local"


def _text(operation: Operation) -> str:
    return IN_PIPELINE * (len(operation.position) - 1) + spell(operation)


def _used_by(operation: Operation) -> Iterator[_Shared]:
    gpu = operation.gpu
    if operation.barrier:
        yield _Shared(f"barrier of gpu {gpu}", operation.barrier.id)
    for link in operation.links:
        low, high = sorted((gpu, link.peer))
        ends = f"of gpu {gpu}" if link.sort == "semaphore" else f"channel {low}-{high}"
        yield _Shared(f"{link.sort} {ends}", link.number)


def _ordered(blocks: Sequence[_Block]) -> list[_Block]:
    """Sort blocks by GPU and content, and then by what they share with which others."""
    colours: dict[int, Any] = {at: ("", b.gpu, b.texts) for at, b in enumerate(blocks)}
    if len(set(colours.values())) == len(colours):
        return sorted(blocks, key=lambda block: (block.gpu, block.texts))
    vertices: dict[_Shared, int] = {}
    edges = []
    for at, block in enumerate(blocks):
        for step, operation in enumerate(block.operations):
            for thread, shared in enumerate(_used_by(operation)):
                vertex = vertices.setdefault(shared, len(blocks) + len(vertices))
                colours[vertex] = (shared.family,)
                edges.append((at, vertex, (step, thread)))
    return [blocks[at] for at in canonical_order(colours, edges) if at < len(blocks)]

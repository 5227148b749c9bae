"""The figures of an NPU's operators, and what a golden keeps of each."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from ...._core.facts import Facts
from ...._core.form import Record
from .records import (
    FAST_REGION,
    FAST_SCRATCH,
    INPUT,
    SCRATCH_REGION,
    SECOND_INPUT,
    WEIGHTS,
    Access,
    Operation,
    Operator,
)


def facts_of(operators: Sequence[Operator]) -> Facts:
    """Sum up the operators. If one cannot be read, no sum is known."""
    streams = [each.stream for each in operators if each.stream]
    operations = [each for stream in streams for each in stream.operations]
    kernels = [each for each in operations if not each.is_dma]
    ends = [pair for operator in operators for pair in _highest_ends(operator)]
    sums = {
        "npu_operations": len(kernels),
        "dma_operations": len(operations) - len(kernels),
        "read_bytes": sum(each.size for each in _inputs(kernels)),
        "write_bytes": _written(kernels),
        "weight_bytes": _weights(kernels),
        "dma_bytes": _written(each for each in operations if each.is_dma),
        "scratch_used_bytes": max((end for of, end in ends if of != FAST_SCRATCH), default=0),
        "fast_scratch_used_bytes": max((end for of, end in ends if of == FAST_SCRATCH), default=0),
    }
    return {
        "accelerator": ",".join(sorted({stream.accelerator for stream in streams})) or None,
        **(sums if len(streams) == len(operators) else dict.fromkeys(sums)),
        "undecided_operators": sum(not each.is_decided for each in operators),
    }


def record_of(operator: Operator) -> Record:
    """Leave out all that the weights' values can change: addresses, waits, DMAs and slices.

    Weights are encoded, and loaded in slices of output channels that fit a buffer. So a kernel that
    only carries on with the next channels is joined to the one before, and its input counts once.
    """
    if not operator.stream:
        return {}
    kernels = [each for each in operator.stream.operations if not each.is_dma]
    joined: list[Operation] = []
    reads, before = 0, list[Operation]()
    for chain in _chains(kernels):
        if _is_next_slice(before, chain):
            joined[-len(chain) :] = map(_deepened, joined[-len(chain) :], chain)
            counted = _inputs(before[:1])
        else:
            joined += chain
            counted = []
        reads += sum(each.size for each in _inputs(chain) if each not in counted)
        before = chain
    return {
        "accelerator": operator.stream.accelerator,
        "reads": reads,
        "writes": _written(kernels),
        "kernels": dict(sorted(Counter(map(_title, joined)).items())),
    }


def _title(kernel: Operation) -> str:
    """Name a kernel. Its clamp is left out, as a RELU's bounds move with the quantisation."""
    return f"{kernel.title} with {kernel.activation}" if kernel.activation else kernel.title


def _chains(kernels: Iterable[Operation]) -> Iterator[list[Operation]]:
    chain = []
    for kernel in kernels:
        chain.append(kernel)
        if not kernel.is_chained:
            yield chain
            chain = []
    yield from filter(None, [chain])


def _is_next_slice(before: Sequence[Operation], chain: Sequence[Operation]) -> bool:
    """Whether a chain with weights does the same as the one before, for the next channels."""
    was, now = ([(e.kind, e.activation, e.shape[:2]) for e in side] for side in (before, chain))
    if was != now:
        return False
    old, new = before[-1].write, chain[-1].write
    if not (old and old.view and new and new.view and _weights(chain)):
        return False
    following = old.view.feature_map.after_channels(before[-1].shape[2])
    return (old.region, following) == (new.region, new.view.address((0, 0, 0)))


def _deepened(kernel: Operation, more: Operation) -> Operation:
    height, width, depth = kernel.shape
    return kernel._replace(shape=(height, width, depth + more.shape[2]))


def _inputs(kernels: Iterable[Operation]) -> list[Access]:
    return [read for each in kernels for read in each.reads_of(INPUT, SECOND_INPUT)]


def _weights(kernels: Iterable[Operation]) -> int:
    return sum(read.size for each in kernels for read in each.reads_of(WEIGHTS))


def _written(operations: Iterable[Operation]) -> int:
    return sum(each.write.size for each in operations if each.write)


def _highest_ends(operator: Operator) -> list[tuple[str, int]]:
    """Give the memory of each scratch region, and the highest end that is touched in the region."""
    ends = {region: 0 for region in (SCRATCH_REGION, FAST_REGION) if region in operator.regions}
    for operation in operator.stream.operations if operator.stream else ():
        for access in (*operation.reads, operation.write):
            if access and access.end > ends.get(access.region, access.end):
                ends[access.region] = access.end
    return [(operator.regions[region].memory, end) for region, end in ends.items()]

"""The faults of Vela that we know, each with the graph that causes it and what avoids it.

A compiled model no longer holds its graph, so each is told by the mark that it leaves in a stream.
"""

from collections.abc import Callable
from typing import NamedTuple

from ...._kinds.alloc.npu import rules
from ...._kinds.alloc.npu.records import (
    ARENA,
    FAST_SCRATCH,
    INPUT,
    INTERNAL,
    SECOND_INPUT,
    TABLE,
    WEIGHTS,
    Operation,
)
from ...._kinds.alloc.npu.state import CpuWrite, Fault
from .registers import DESTINATION, OUTPUT

_USE_DEFAULT_CORE = "compile without `--debug-force-legacy-core`"


class _Miscompile(NamedTuple):
    fits: Callable[[Fault], bool]
    cause: str
    avoidance: str


def _is_around_a_call(fault: Fault) -> bool:
    is_overwritten = isinstance(fault.writer, CpuWrite) and fault.writer.is_call
    if fault.rule is rules.CLOBBER:
        return fault.operator.subgraph != 0
    return fault.rule is rules.UNINITIALIZED and is_overwritten


def _is_in_place(fault: Fault) -> bool:
    if not (fault.rule is rules.CLOBBER and fault.touch):
        return False
    written, reads = fault.touch.access, fault.touch.operation.reads
    return any(read.view and read.boxes == written.boxes for read in reads)


def _strays_to_zero(fault: Fault) -> bool:
    """Whether an input runs on into tiles whose base was never set."""
    read = fault.rival or fault.touch
    is_of_read = fault.rule in (rules.UNINITIALIZED, rules.OVERLAP)
    return is_of_read and read is not None and any(box.start == 0 for box in read.access.boxes[1:])


def _is_by(fault: Fault, kind: str) -> bool:
    return fault.touch is not None and kind in fault.touch.operation.kind


def _misreads_for_a_table(fault: Fault) -> bool:
    is_too_far = fault.rule is rules.BOUNDS or _strays_to_zero(fault)
    return is_too_far and fault.touch is not None and bool(fault.touch.operation.reads_of(TABLE))


def _overruns(fault: Fault, *roles: str) -> bool:
    """Whether an access with one of these roles runs beyond a scratch."""
    is_in_scratch = fault.rule is rules.BOUNDS and fault.memory in (ARENA, FAST_SCRATCH)
    return is_in_scratch and fault.touch is not None and fault.touch.access.role in roles


def _meets_a_gap(fault: Fault) -> bool:
    """Whether a part of a feature map was never written."""
    if fault.rule is rules.INCOMPLETE:
        return bool(fault.reader)
    is_of_input = fault.touch is not None and fault.touch.access.role in (INPUT, SECOND_INPUT)
    return fault.rule is rules.UNINITIALIZED and is_of_input and not fault.writer


def _transposes_with_a_table(operation: Operation) -> bool:
    view = operation.write.view if operation.write else None
    if not (view and operation.reads_of(TABLE)):
        return False
    return view.feature_map.row_stride < view.feature_map.column_stride


def _follows_a_transposed_table(fault: Fault) -> bool:
    operations = fault.operator.stream.operations if fault.operator.stream else ()
    return _meets_a_gap(fault) and any(map(_transposes_with_a_table, operations))


# The first that fits is told, so the surest marks come first.
_KNOWN = (
    _Miscompile(
        _is_around_a_call,
        "where a tensor is kept across an IF or a WHILE, whose subgraphs it plans over that tensor",
        "move the tensor's later use into the subgraphs, so that nothing is kept across them",
    ),
    _Miscompile(
        _is_in_place,
        "with its legacy core, where an elementwise operator's input is needed again later",
        _USE_DEFAULT_CORE,
    ),
    _Miscompile(
        lambda fault: fault.rule is rules.BOUNDS and fault.memory == INTERNAL,
        "on a U55-32 or U55-64, where a TRANSPOSE feeds a lookup table such as TANH",
        "compile with `--ignore-ops TRANSPOSE`",
    ),
    _Miscompile(
        _misreads_for_a_table,
        "with its legacy core, where a lookup table such as LOGISTIC feeds a RESHAPE",
        _USE_DEFAULT_CORE,
    ),
    _Miscompile(
        lambda fault: _overruns(fault, WEIGHTS, DESTINATION.role),
        "with its legacy core, where a layer's weights are large for `--arena-cache-size`",
        _USE_DEFAULT_CORE,
    ),
    _Miscompile(
        lambda fault: _overruns(fault, INPUT, OUTPUT.role) and _is_by(fault, "elementwise mul"),
        "on a U55 or U65, where a STRIDED_SLICE feeds a BATCH_MATMUL",
        "compile with `--ignore-ops STRIDED_SLICE`",
    ),
    _Miscompile(
        lambda fault: _strays_to_zero(fault) and _is_by(fault, "conv"),
        "with its legacy core, for a TRANSPOSE_CONV with a stride of 1 and VALID padding",
        _USE_DEFAULT_CORE,
    ),
    _Miscompile(
        _strays_to_zero,
        "with its legacy core, where a PAD feeds a RESIZE_NEAREST_NEIGHBOR with aligned corners, "
        "or a STRIDED_SLICE feeds a kernel with a stride of 3",
        _USE_DEFAULT_CORE,
    ),
    _Miscompile(
        _follows_a_transposed_table,
        "where a TRANSPOSE feeds a lookup table such as LOGISTIC or LEAKY_RELU: if a PAD follows, "
        "or with its legacy core if the TRANSPOSE is square",
        "compile with the default core and `--ignore-ops TRANSPOSE`",
    ),
    _Miscompile(
        lambda fault: _meets_a_gap(fault) and _is_by(fault, "pool 1x1"),
        "where a MIRROR_PAD feeds a RESHAPE",
        "put a 1x1 MAX_POOL_2D between the two, or compile with `--ignore-ops MIRROR_PAD`",
    ),
    _Miscompile(
        _meets_a_gap,
        "where a PAD follows a RESIZE_BILINEAR or, on a U85, a TRANSPOSE_CONV or a chain of "
        "operators; such a chain before a CONCATENATION does it too",
        "compile with `--ignore-ops PAD`, or for a chain with `--disable-chaining`",
    ),
)


def advice(fault: Fault) -> str:
    """Give the advice for a fault that looks like a known one, and else nothing."""
    if (known := next((each for each in _KNOWN if each.fits(fault)), None)) is None:
        return ""
    return (
        f"Do not deploy this model. Vela 5.2.0 makes such a fault {known.cause}. "
        f"If that is the case here, {known.avoidance}. If not, try another version of Vela."
    )

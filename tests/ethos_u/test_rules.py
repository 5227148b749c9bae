"""Each rule on command streams: a case that breaks it, and one just inside its limit."""

import struct

import pytest

from generators import ethos_u as npu
from generators.ethos_u import (
    CONSTANTS,
    FAST,
    INTERNAL,
    SCRATCH,
    Index,
    Map,
    conv,
    depthwise,
    dma,
    dma_wait,
    elementwise,
    kernel_wait,
    pool,
)  # fmt: skip
from generators.tflite import Tensor, model

from ..support import artifact, errors, findings, says, warnings_of
from . import (
    CONSTANT_BYTES,
    FAST_BYTES,
    SCRATCH_BYTES,
    SMALL_U55,
    TWO_CORES,
    U55,
    U65,
    U85,
    Step,
    graph,
    naive,
    npu_errors,
    on_the_cpu,
    on_the_npu,
)  # fmt: skip

BOUNDS, CONSTANT, OVERLAP, RACE = ["npu.bounds"], ["npu.constant"], ["npu.overlap"], ["npu.race"]
UNINITIALIZED, INCOMPLETE = ["npu.uninitialized"], ["npu.incomplete"]
CLOBBER, MALFORMED = ["npu.clobber"], ["npu.malformed"]
SHAPE = (4, 4, 8)
SPARE, UNDEFINED = 1024, 2048
"""Two addresses at which no tensor lies. Nothing writes to the second."""
CHAINED = Map(0, SHAPE, storage=npu.CHAINED)
PADDED = {"size": (3, 3), "padding": (1, 1, 1, 1)}


def tensor(name, offset, shape=(1, *SHAPE), **options):
    return Tensor(name, offset, shape, **options)


def at(base, shape=SHAPE, region=SCRATCH, **options):
    return Map(base, shape, region, **options)


def copy(source, target, shape=SHAPE, **options):
    return elementwise(at(source, shape), at(target, shape), **options)


def fill(target, length=128):
    return [dma((CONSTANTS, 0), target, length), dma_wait()]


IMAGE, RESULT, LATER, LAST = map(tensor, ("image", "result", "later", "last"), (0, 128, 256, 384))
SKIP = tensor("skip", 512)


def broken(*subgraphs, **options):
    """The rules that a model breaks, which the naive model must agree with."""
    found = npu_errors(model(*subgraphs, **options))
    assert naive.Verdict(*subgraphs, **options).admits(found), found
    return found


def alone(stream, accelerator=U55, header=None, **options):
    """One operator, which must make RESULT from IMAGE."""
    return graph(on_the_npu(stream, [IMAGE], [RESULT], accelerator, **header or {}), **options)


def beside(stream, accelerator=U55, header=None, **options):
    """One operator, which has made its result before these commands."""
    return alone([copy(0, 128), kernel_wait(), stream], accelerator, header, **options)


def facts(*subgraphs, **options):
    return artifact(model(*subgraphs, **options)).facts


@pytest.mark.parametrize("cop", [1, 2])
@pytest.mark.parametrize("accelerator", npu.ACCELERATORS)
def test_every_accelerator_is_proved(accelerator, cop):
    content = model(beside([], accelerator, {"cop": cop}))
    assert findings(content) == []
    assert artifact(content).facts["accelerator"] == accelerator
    assert broken(alone(copy(UNDEFINED, 128), accelerator, {"cop": cop})) == UNINITIALIZED


def weighted(**streams):
    return conv(at(0), at(SPARE), **streams)


def last_constants(beyond):
    return CONSTANT_BYTES - 16 + beyond, 16


EDGES = {
    "output": (U55, lambda n: copy(0, SCRATCH_BYTES - 128 + n)),
    "input": (U55, lambda n: pool(at(CONSTANT_BYTES - 128 + n, region=CONSTANTS), at(SPARE))),
    "fast scratch": (U65, lambda n: pool(at(0), at(FAST_BYTES - 128 + n, region=FAST))),
    "wide elements": (U55, lambda n: pool(at(0), at(SCRATCH_BYTES - 512 + n, element=4))),
    "brick padding": (U55, lambda n: pool(at(0), at(SCRATCH_BYTES - 248 + n, bricks=True))),
    "32-bit stride": (
        U55,
        lambda n: pool(at(96 - n, region=CONSTANTS, strides=(-32, 8, 1)), at(SPARE)),
    ),
    "40-bit stride": (
        U65,
        lambda n: pool(at(96 - n, region=CONSTANTS, strides=(-32, 8, 1)), at(SPARE)),
    ),
    "40-bit address": (U65, lambda n: copy(0, SPARE + (n << 32))),
    "last tile": (
        U55,
        lambda n: pool(at(0), at((1024, 1200, 1400, SCRATCH_BYTES - 8 + n), tiles=(3, 2, 3))),
    ),
    "weights": (U55, lambda n: weighted(weights=[last_constants(n)])),
    "scales": (U55, lambda n: weighted(scales=[last_constants(n)])),
    "second core's weights": (TWO_CORES, lambda n: weighted(weights=[(0, 16), last_constants(n)])),
    "second core's scales": (TWO_CORES, lambda n: weighted(scales=[(0, 16), last_constants(n)])),
    "fourth weight stream": (
        "ethos-u85-2048",
        lambda n: weighted(weights=[(0, 16)] * 3 + [last_constants(n)]),
    ),
    "a pool's scales": (U85, lambda n: pool(at(0), at(SPARE), scales=[last_constants(n)])),
    "DMA's source": (U55, lambda n: dma((CONSTANTS, CONSTANT_BYTES - 16 + n), SPARE, 16)),
    "DMA's target": (U55, lambda n: dma(0, SCRATCH_BYTES - 16, 16 + n)),
    "DMA's rows": (
        U85,
        lambda n: dma(0, SCRATCH_BYTES - 216 + n, 16, rows=3, target_strides=(100, 0)),
    ),
    "DMA's planes": (
        U85,
        lambda n: dma(0, SCRATCH_BYTES - 132 + n, 16, rows=2, planes=2, target_strides=(16, 100)),
    ),
    "highest index": (
        U85,
        lambda n: dma(
            (CONSTANTS, 0), SPARE, 16, source_strides=(16, 0), index=Index("source", 0, 127 + n)
        ),
    ),
    "indices": (
        U85,
        lambda n: dma(
            0,
            SPARE,
            8,
            rows=4,
            target_strides=(8, 0),
            index=Index("source", (CONSTANTS, CONSTANT_BYTES - 16 + n), 0),
        ),
    ),
    "an input's own region": (U55, lambda n: pool(at(n, region=3), at(SPARE))),
    "an output's own region": (U55, lambda n: pool(at(0), at(n, region=4))),
    "unbound region": (U55, lambda n: pool(at(0), at(0, region=4 + n))),
}


@pytest.mark.parametrize("edge", EDGES)
def test_the_last_byte_is_in_bounds_and_the_next_is_not(edge):
    accelerator, operation = EDGES[edge]
    assert broken(beside(operation(0), accelerator)) == []
    assert "npu.bounds" in broken(beside(operation(1), accelerator))


@pytest.mark.parametrize(
    ("accelerator", "kib"),
    [(SMALL_U55, 16), (U55, 24), ("ethos-u55-256", 48), (U65, 48), (TWO_CORES, 48), (U85, 2)],
)
def test_the_internal_memory_ends_where_the_accelerator_says(accelerator, kib):
    for beyond, wanted in ((0, []), (1, BOUNDS)):
        load = dma((CONSTANTS, 0), (INTERNAL, kib * 1024 - 256 + beyond), 256)
        assert broken(beside(load, accelerator)) == wanted


def test_a_fast_scratch_that_is_the_scratch_has_its_size_and_its_bytes():
    stream = [copy(0, 3000), pool(at(3000, region=FAST), at(SPARE))]
    assert broken(beside(stream, fast=None)) == []
    assert broken(beside(stream, fast=SCRATCH_BYTES)) == UNINITIALIZED
    assert "npu.bounds" in broken(beside(stream))


JUNK = 0x7FFF0000
WILD = at(JUNK, region=7)


@pytest.mark.parametrize(
    ("accelerator", "operation"),
    [
        (U55, pool(at((0, JUNK, JUNK, JUNK)), at((SPARE, JUNK, JUNK, JUNK)))),
        (U55, pool(at(0, strides=(32, 8, JUNK)), at(SPARE, bricks=True, strides=(64, JUNK, JUNK)))),
        (U55, pool(at(0), at(SPARE), ifm2=WILD, weights=[(JUNK, 16)], scales=[(JUNK, 16)])),
        (U55, pool(at(0), at(SPARE), registers={npu.IFM_DEPTH: 9999})),
        (U55, copy(0, SPARE, size=(9, 9), stride=(3, 3), padding=(1, 1, 1, 1))),
        (U55, conv(at(0), at(SPARE), [(JUNK, 0)], scales=[(JUNK, 0)], weight_region=7)),
        (U55, conv(at(0), at(SPARE), [(0, 16), (JUNK, 16)])),
        (U55, copy(0, SPARE + (1 << 32))),
        (U55, pool(at((JUNK, 0, 0, 0)), at(SPARE, (1, 4, 8)), size=(2, 1), padding=(1, 0, 1, 0))),
        *(
            (U55, copy(0, SPARE, ifm2=WILD, mode=mode))
            for mode in (npu.LEAKY_RELU, npu.ABS, npu.CLZ)
        ),
        (U55, copy(0, SPARE, ifm2=WILD, broadcast=npu.SCALAR)),
        (U55, dma(0, SPARE, 16, registers={npu.DMA_ROWS: 999, npu.DMA_SOURCE_STRIDES: JUNK})),
        (U85, dma(0, SPARE, 16, registers={npu.DMA_ROWS: 999, npu.DMA_INDEX: JUNK})),
        (U85, dma(0, SPARE, 16, rows=2, target_strides=(16, JUNK), registers={npu.DMA_PLANES: 9})),
        (U85, copy(0, SPARE, ifm2=WILD, mode=npu.NOT)),
        (U85, copy(0, SPARE, ifm2=WILD, broadcast=npu.U85_SCALAR)),
        (U85, elementwise(WILD, at(SPARE), at(0), ifm_broadcast=npu.U85_SCALAR)),
        (U85, pool(at(0), WILD._replace(storage=npu.ABSENT))),
        (
            U85,
            [
                pool(at(0), WILD._replace(storage=npu.CHAINED)),
                pool(WILD._replace(storage=npu.CHAINED), at(SPARE)),
            ],
        ),
        (U85, pool(WILD, at(SPARE), npu.NO_POOL, ifm2=at(0), accumulate=True)),
        (U85, conv(at(0), at(SPARE), [(JUNK, 16)], ifm2=at(0, (1, 8, 8)))),
        (U85, conv(at(0), at(SPARE), registers={0x4022: JUNK, 0x4023: 16})),
    ],
)
def test_junk_in_registers_that_an_operation_does_not_use(accelerator, operation):
    assert broken(beside(operation, accelerator)) == []


def test_registers_keep_their_values():
    for base, wanted in ((SPARE, []), (SCRATCH_BYTES - 127, BOUNDS)):
        again = [npu.command(npu.OFM.bases, base), npu.command(npu.ELEMENTWISE, npu.ABS)]
        assert broken(beside(again)) == wanted


@pytest.mark.parametrize(("region", "wanted"), [(FAST, []), (CONSTANTS, CONSTANT)])
def test_nothing_writes_to_the_constants(region, wanted):
    assert broken(beside(pool(at(0), at(0, region=region)))) == wanted
    assert broken(beside(dma(0, (region, 0), 1))) == wanted


def chain(first_input, second_input, output, **window):
    return [
        pool(at(first_input), CHAINED, **window),
        elementwise(CHAINED, at(output), at(second_input)),
    ]


HERE, ONE_CHANNEL = at(SPARE), at(SPARE, (4, 4, 1))


@pytest.mark.parametrize(
    ("accelerator", "operation", "wanted"),
    [
        (U55, copy(SPARE, SPARE), []),
        (U55, copy(SPARE, SPARE + 1), OVERLAP),
        (U55, copy(SPARE, SPARE + 127), OVERLAP),
        (U55, copy(SPARE, SPARE + 128), []),
        (U55, copy(SPARE, SPARE - 127), OVERLAP),
        (U55, elementwise(at(0), HERE, HERE), []),
        (U55, elementwise(HERE, HERE, HERE), []),
        (U55, elementwise(HERE, HERE, at(SPARE + 8)), OVERLAP),
        (U55, elementwise(at(0), HERE, HERE, broadcast=npu.HEIGHT), OVERLAP),
        (U55, elementwise(HERE, at(SPARE, strides=(8, 32, 1))), OVERLAP),
        (U55, elementwise(HERE, at(SPARE, element=2)), OVERLAP),
        (U55, elementwise(HERE, at((SPARE, 0, SPARE + 64, 0), tiles=(4, 2, 2))), []),
        (U55, elementwise(at(SPARE, (4, 4, 16)), at(SPARE, (4, 4, 16), bricks=True)), []),
        (U55, pool(HERE, HERE), []),
        (U55, pool(HERE, HERE, **PADDED), OVERLAP),
        (U55, pool(HERE, at(SPARE, (2, 2, 8)), stride=(2, 2)), OVERLAP),
        (U55, pool(HERE, HERE, upscale=npu.NEAREST), OVERLAP),
        (U55, depthwise(HERE, HERE), []),
        (U55, conv(HERE, HERE), OVERLAP),
        (U55, pool(ONE_CHANNEL, ONE_CHANNEL, npu.REDUCE_SUM), []),
        (U55, pool(at(SPARE, (4, 4, 2)), ONE_CHANNEL, npu.REDUCE_SUM), OVERLAP),
        (U55, conv(at(0), HERE, [(SPARE + 127, 16)], weight_region=SCRATCH), OVERLAP),
        (U55, conv(at(0), HERE, [(SPARE + 128, 16)], weight_region=SCRATCH), []),
        (U55, conv(at(0), HERE, scales=[(SPARE, 16)], scale_region=SCRATCH), OVERLAP),
        (U55, conv(at(SPARE, strides=(64, 16, 1)), at(SPARE + 8, strides=(64, 16, 1))), []),
        (U55, conv(at(SPARE, strides=(64, 16, 1)), at(SPARE + 7, strides=(64, 16, 1))), OVERLAP),
        (U55, conv(at(SPARE, bricks=True), at(SPARE + 8, bricks=True)), []),
        (U55, dma(SPARE, SPARE, 64), []),
        (U55, dma(SPARE, SPARE + 63, 64), OVERLAP),
        (U55, dma(SPARE, SPARE + 64, 64), []),
        (U85, dma(SPARE, SPARE + 8, 8, rows=4, source_strides=(16, 0), target_strides=(16, 0)), []),
        (U85, dma(SPARE, SPARE, 8, rows=4, source_strides=(16, 0), target_strides=(16, 0)), []),
        (U85, dma(SPARE, SPARE, 8, rows=4, source_strides=(8, 0), target_strides=(16, 0)), OVERLAP),
        (U85, dma(SPARE, SPARE + 32, 8, source_strides=(8, 0), index=Index("source", 0, 3)), []),
        (
            U85,
            dma(SPARE, SPARE + 32, 8, source_strides=(8, 0), index=Index("source", 0, 4)),
            OVERLAP,
        ),
        (U85, pool(HERE, at(SPARE, order="WHC")), OVERLAP),
        (U85, pool(HERE, at(SPARE, order="WHC", strides=(8, 32, 1))), []),
        *((U85, pool(HERE, at(SPARE, reverse=axis)), OVERLAP) for axis in "HWC"),
        (U85, npu.resize(at(SPARE, (2, 2, 8)), HERE), OVERLAP),
        (U85, pool(at(0), HERE, npu.NO_POOL, ifm2=HERE, accumulate=True), []),
        (U85, chain(0, SPARE, SPARE, **PADDED), []),
        (U85, chain(SPARE, 0, SPARE), []),
        (U85, chain(SPARE, 0, SPARE, **PADDED), OVERLAP),
        (U85, chain(SPARE, 0, SPARE + 127), OVERLAP),
    ],
)
def test_only_work_in_place_may_write_what_it_reads(accelerator, operation, wanted):
    assert broken(beside([fill(SPARE, 512), operation], accelerator)) == wanted


def other_dmas(count):
    return [dma((CONSTANTS, 0), 3072 + 16 * n, 16) for n in range(count)]


def other_kernels(count):
    return [copy(0, 3072 + 128 * n) for n in range(count)]


@pytest.mark.parametrize(
    ("first", "wait", "second"),
    [
        (dma(0, SPARE, 128), dma_wait, copy(SPARE, 1536)),
        (dma(SPARE, 1536, 128), dma_wait, copy(0, SPARE)),
        (dma(0, SPARE, 1), dma_wait, copy(0, SPARE)),
        (dma(0, SPARE, 16), dma_wait, conv(at(0), at(1536), [(SPARE, 16)], weight_region=SCRATCH)),
        (copy(0, SPARE), kernel_wait, dma(SPARE + 127, 1536, 1)),
        (copy(SPARE, 1536), kernel_wait, dma(0, SPARE, 1)),
        (copy(0, SPARE), kernel_wait, dma(0, SPARE, 1)),
    ],
)
def test_a_dma_and_a_kernel_that_share_a_written_byte_need_a_wait(first, wait, second):
    wrong_wait = kernel_wait if wait is dma_wait else dma_wait
    for between, wanted in (([], RACE), (wrong_wait(), RACE), (wait(1), RACE), (wait(), [])):
        assert broken(beside([fill(SPARE), first, between, second])) == wanted


@pytest.mark.parametrize(
    "stream",
    [
        [dma(0, SPARE, 128), copy(0, SPARE + 128)],
        [pool(at(0), at(SPARE, bricks=True)), dma(0, SPARE + 8, 8)],
        [copy(0, SPARE), copy(SPARE, 1536), copy(0, SPARE)],
        [dma(0, SPARE, 128), dma(SPARE, 1536, 128)],
        [dma(0, (FAST, 128), 128), copy(0, 128)],
    ],
    ids=["both read", "interleaved", "kernels", "DMAs", "two memories"],
)
def test_what_may_run_side_by_side(stream):
    assert broken(beside(stream, U85)) == []


@pytest.mark.parametrize(("accelerator", "depth"), [(U55, 1), (U65, 2), (TWO_CORES, 2), (U85, 4)])
def test_a_full_queue_finishes_its_oldest(accelerator, depth):
    for fewer, wanted in ((0, []), (1, RACE)):
        late_kernel = [dma(0, SPARE, 128), other_dmas(depth - fewer), copy(SPARE, 1536)]
        late_dma = [copy(0, SPARE), other_kernels(2 - fewer), dma(SPARE, 1536, 128)]
        assert broken(beside(late_kernel, accelerator)) == wanted
        assert broken(beside(late_dma, accelerator)) == wanted


@pytest.mark.parametrize(("unfinished", "wanted"), [(1, []), (2, []), (3, RACE)])
def test_a_wait_leaves_the_newest_unfinished(unfinished, wanted):
    stream = [dma(0, SPARE, 128), other_dmas(2), dma_wait(unfinished), copy(SPARE, 1536)]
    assert broken(beside(stream, U85)) == wanted


def test_a_chain_is_one_kernel_in_the_queue():
    for chains, wanted in ((1, RACE), (2, [])):
        stream = [copy(0, SPARE), [chain(0, 0, 3072)] * chains, dma(SPARE, 1536, 128)]
        assert broken(beside(stream, U85)) == wanted
    for kernels, wanted in ((1, RACE), (2, [])):
        stream = [fill(SPARE), chain(SPARE, 0, 1536), other_kernels(kernels), dma(0, SPARE, 1)]
        assert broken(beside(stream, U85)) == wanted


def test_a_chain_may_wait_for_a_dma_between_its_members():
    first, second = chain(0, SPARE, 1536)
    for between, wanted in ((dma_wait(), []), ([], RACE)):
        assert broken(beside([dma(0, SPARE, 128), first, between, second], U85)) == wanted


def load_table(accelerator, offset=0, length=256):
    return dma((CONSTANTS, 0), npu.tables_at(accelerator, offset), length)


def look_up(slot=0, function=None, element=1):
    return pool(at(0), at(SPARE, element=element), activation=npu.table(slot, function))


@pytest.mark.parametrize(
    ("accelerator", "kernel", "offset", "length"),
    [
        *((each, look_up(7), 1792, 256) for each in (SMALL_U55, U55, U65, TWO_CORES)),
        (U55, look_up(element=2), 0, 2048),
        (U65, look_up(4, element=4), 1024, 1024),
        (U85, look_up(7, 1), 1792, 256),
        (U85, look_up(2, 4), 512, 256),
        (U85, look_up(3, 5, element=2), 1536, 512),
        (U85, look_up(1, 7, element=4), 1024, 1024),
        *((U85, look_up(0, function, element=2), 0, 2048) for function in (8, 9, 10, 11)),
    ],
)
def test_a_table_is_loaded_whole_and_waited_for(accelerator, kernel, offset, length):
    load = load_table(accelerator, offset, length)
    for stream, wanted in (
        ([load, dma_wait(), kernel], []),
        ([load_table(accelerator, offset, length - 1), dma_wait(), kernel], UNINITIALIZED),
        ([load_table(accelerator, offset + 1, length - 1), dma_wait(), kernel], UNINITIALIZED),
        ([load, kernel], RACE),
        ([load, dma_wait(), kernel, load], RACE),
    ):
        assert broken(beside(stream, accelerator)) == wanted


@pytest.mark.parametrize(
    ("accelerator", "kernel"), [(U55, look_up(1, element=2)), (U85, look_up(4, 5))]
)
def test_a_table_ends_within_the_internal_memory(accelerator, kernel):
    stream = [load_table(accelerator, 0, 2048), dma_wait(), kernel]
    assert "npu.bounds" in broken(beside(stream, accelerator))


@pytest.mark.parametrize(
    ("accelerator", "is_small"),
    [(SMALL_U55, True), ("ethos-u55-64", True), (U55, False), (U65, False)],
)
def test_on_a_small_u55_a_kernel_without_a_table_destroys_the_tables(accelerator, is_small):
    load, plain = load_table(accelerator), copy(0, 1536)
    assert broken(beside([load, dma_wait(), look_up(), look_up()], accelerator)) == []
    assert (
        broken(beside([load, dma_wait(), plain, look_up()], accelerator))
        == UNINITIALIZED * is_small
    )
    assert broken(beside([plain, load, dma_wait(), look_up()], accelerator)) == RACE * is_small


def test_tables_do_not_outlast_an_operator():
    first = on_the_npu([copy(0, 128), load_table(U55), dma_wait()], [IMAGE], [RESULT])
    second = on_the_npu([copy(128, 256), look_up()], [RESULT], [LATER])
    assert broken(graph(first, second)) == UNINITIALIZED


ROW, ONE = (1, 4, 1), (1, 1, 1)
LINE, COLUMN, OUT = at(SPARE, (1, 99, 1)), at(SPARE, (99, 1, 1)), 1536
READS = {
    "pool": (U55, pool(LINE, at(OUT, ROW), size=(1, 3)), range(6)),
    "padding": (U55, pool(LINE, at(OUT, ROW), size=(1, 3), padding=(0, 1, 0, 1)), range(4)),
    "stride in x": (U55, pool(LINE, at(OUT, ROW), stride=(1, 3)), [0, 3, 6, 9]),
    "stride in y": (U55, pool(COLUMN, at(OUT, (3, 1, 1)), stride=(2, 1)), [0, 2, 4]),
    "dilation in x": (U55, depthwise(LINE, at(OUT, ONE), size=(1, 3), dilation=(1, 2)), [0, 2, 4]),
    "dilation in y": (U55, depthwise(COLUMN, at(OUT, ONE), size=(2, 1), dilation=(2, 1)), [0, 2]),
    "nearest": (U55, pool(LINE, at(OUT, ROW), size=(1, 2), upscale=npu.NEAREST), range(3)),
    "zeros": (U55, pool(LINE, at(OUT, ROW), stride=(1, 3), upscale=npu.ZEROS), [0, 3]),
    "conv's depth": (U55, conv(at(SPARE, (1, 1, 5)), at(OUT, (1, 1, 2))), range(5)),
    "sum's depth": (U55, pool(at(SPARE, (1, 1, 5)), at(OUT, ONE), npu.REDUCE_SUM), range(5)),
    "depthwise depth": (U55, depthwise(at(SPARE, (1, 1, 5)), at(OUT, (1, 1, 2))), range(2)),
    "wide elements": (U55, pool(at(SPARE, ONE, element=4), at(OUT, ONE)), range(4)),
    "bricks": (U55, pool(at(SPARE, (1, 2, 2), bricks=True), at(OUT, (1, 2, 2))), [0, 1, 16, 17]),
    "rolling buffer": (
        U55,
        pool(at((SPARE + 6, 0, SPARE, 0), (4, 1, 1), tiles=(1, 2, 2)), at(OUT, (4, 1, 1))),
        [0, 1, 6, 7],
    ),
    "repeated edge": (
        U55,
        pool(at((SPARE, SPARE + 2, 0, 0), ROW, tiles=(3, 1, 1)), at(OUT, ROW)),
        range(3),
    ),
    "second input": (U55, elementwise(at(0, ROW), at(OUT, ROW), LINE), range(4)),
    "broadcast height": (
        U55,
        elementwise(at(0), at(OUT, (2, 2, 2)), at(SPARE, (2, 2, 2)), broadcast=npu.HEIGHT),
        range(4),
    ),
    "broadcast width": (
        U55,
        elementwise(at(0), at(OUT, (2, 2, 2)), at(SPARE, (2, 2, 2)), broadcast=npu.WIDTH),
        [0, 1, 4, 5],
    ),
    "broadcast depth": (
        U85,
        elementwise(at(SPARE, (2, 2, 2)), at(OUT, (2, 2, 2)), at(0), ifm_broadcast=npu.DEPTH),
        [0, 2, 4, 6],
    ),
    "weights": (U55, conv(at(0), at(OUT), [(SPARE + 2, 3)], weight_region=SCRATCH), [2, 3, 4]),
    "scales": (U55, depthwise(at(0), at(OUT), scales=[(SPARE, 2)], scale_region=SCRATCH), [0, 1]),
    "matrix product": (
        U85,
        conv(at(0, (1, 1, 2)), at(OUT, (1, 1, 3)), ifm2=at(SPARE, (1, 3, 4))),
        [0, 1, 4, 5, 8, 9],
    ),
    "accumulators": (U85, conv(at(0), at(OUT, ROW), ifm2=LINE, accumulate=True), range(4)),
    "resize": (
        U85,
        npu.resize(at(SPARE, (2, 4, 1)), at(OUT, (8, 8, 1)), size=(2, 3)),
        [0, 1, 2, 4, 5, 6],
    ),
}


@pytest.mark.parametrize("case", READS)
def test_a_kernel_needs_each_byte_that_it_reads_and_no_other(case):
    accelerator, kernel, offsets = READS[case]
    for missing in (None, *offsets):
        fills = [fill(SPARE + offset, 1) for offset in offsets if offset != missing]
        wanted = [] if missing is None else UNINITIALIZED
        assert broken(beside([fills, kernel], accelerator)) == wanted


def test_a_dma_may_copy_undefined_bytes_that_nothing_reads():
    rounded_up = [fill(SPARE, 120), dma(SPARE, 1536, 128), dma_wait()]
    assert broken(beside([rounded_up, copy(1536, 3072, (1, 1, 120))])) == []
    assert broken(beside([rounded_up, copy(1536, 3072, (1, 1, 121))])) == UNINITIALIZED


def test_a_dma_of_undefined_bytes_spoils_defined_ones():
    stream = [fill(SPARE), dma(UNDEFINED, SPARE + 127, 1), dma_wait(), copy(SPARE, 1536)]
    assert broken(beside(stream)) == UNINITIALIZED


def test_a_dma_of_rows_carries_each_undefined_byte_to_its_own_place():
    spread = dma(SPARE, 1536, 8, rows=3, source_strides=(8, 0), target_strides=(16, 0))
    for depth, wanted in ((7, []), (8, UNINITIALIZED)):
        read = pool(at(1536, (3, 1, depth), strides=(16, 0, 1)), at(3072, (3, 1, depth)))
        assert broken(beside([fill(SPARE, 23), spread, dma_wait(), read], U85)) == wanted


@pytest.mark.parametrize(("highest", "wanted"), [(3, []), (4, UNINITIALIZED)])
def test_a_gather_may_take_any_row_up_to_the_highest_index(highest, wanted):
    strides = {"source_strides": (32, 0), "target_strides": (32, 0)}
    gather = dma(SPARE, 128, 32, rows=4, index=Index("source", 0, highest), **strides)
    assert broken(alone([fill(SPARE), gather], U85)) == wanted


@pytest.mark.parametrize(("filled", "wanted"), [(128, []), (96, UNINITIALIZED)])
def test_a_scatter_defines_no_row_as_it_may_miss_any(filled, wanted):
    scatter = dma(0, SPARE, 32, target_strides=(32, 0), index=Index("target", 0, 3))
    stream = [fill(SPARE, filled), scatter, dma_wait(), copy(SPARE, 128)]
    assert broken(alone(stream, U85)) == wanted


@pytest.mark.parametrize(("defined", "wanted"), [(128, []), (127, UNINITIALIZED)])
def test_a_dma_must_not_carry_an_undefined_byte_to_the_cpu(defined, wanted):
    step = on_the_npu([fill(SPARE, defined), dma(SPARE, 128, 144)], [IMAGE], [RESULT])
    assert broken(graph(step)) == wanted
    assert broken(graph(step, on_the_cpu([RESULT], [LAST]))) == wanted
    fixes = on_the_npu([fill(255, 1), copy(128, 384)], [RESULT], [LAST])
    assert broken(graph(step, fixes)) == []


def test_the_scratch_begins_at_its_offset_in_the_arena():
    for scratch_at, wanted in ((1024, []), (1008, INCOMPLETE + UNINITIALIZED)):
        step = on_the_npu(copy(0, 128), [tensor("image", 1024)], [tensor("result", 1152)])
        assert broken(graph(step, scratch_at=scratch_at)) == wanted


def test_an_operator_may_read_only_the_inputs_and_variables_that_it_lists():
    state = tensor("state", 512, is_variable=True)
    for listed, wanted in (([SKIP], []), ([state], []), ([], UNINITIALIZED)):
        step = on_the_npu(copy(512, 128), [IMAGE, *listed], [RESULT])
        assert broken(graph(step, kept=[] if listed else [SKIP])) == wanted


@pytest.mark.parametrize(
    ("region", "cpu_output", "wanted"),
    [(SCRATCH, 640, []), (SCRATCH, 624, UNINITIALIZED), (FAST, 512, [])],
)
def test_an_unlisted_handover_lasts_until_the_cpu_writes_there(region, cpu_output, wanted):
    handed, between = at(512, region=region), tensor("between", cpu_output)
    steps = [
        on_the_npu([copy(0, 128), pool(at(0), handed)], [IMAGE], [RESULT]),
        on_the_cpu([RESULT], [between]),
        on_the_cpu([between], [LATER]),
        on_the_npu(elementwise(at(256), at(384), handed), [LATER], [LAST]),
    ]
    assert broken(graph(*steps)) == wanted


def around_a_branch(branch, last_stream, **options):
    """An NPU operator that also writes at SPARE, an IF with one branch, and another operator."""
    flag = Tensor("flag", 3968, (1,), "bool")
    main = graph(
        on_the_npu([copy(0, 128), copy(0, SPARE)], [IMAGE], [RESULT]),
        Step("IF", [flag, RESULT], [LATER], subgraphs=(1, 1)),
        on_the_npu(last_stream, [LATER], [LAST]),
        **options,
    )
    return main, graph(branch, name="branch")


def branch_writing(address):
    source, result = tensor("branch_in", 1536), tensor("branch_out", 1664)
    return on_the_npu([copy(1536, 1664), copy(1536, address)], [source], [result])


@pytest.mark.parametrize(
    ("branch", "wanted"),
    [
        (branch_writing(SPARE + 128), []),
        (branch_writing(SPARE + 127), UNINITIALIZED),
        (on_the_cpu([tensor("branch_in", 1536)], [tensor("branch_out", SPARE + 128)]), []),
        (
            on_the_cpu([tensor("branch_in", 1536)], [tensor("branch_out", SPARE + 112)]),
            UNINITIALIZED,
        ),
        (
            on_the_cpu([tensor("branch_in", SPARE + 112)], [tensor("branch_out", 1536)]),
            UNINITIALIZED,
        ),
    ],
)
def test_an_unlisted_handover_lasts_until_another_subgraph_writes_there(branch, wanted):
    assert broken(*around_a_branch(branch, copy(SPARE, 384))) == wanted


def test_nothing_is_handed_from_one_subgraph_to_another():
    assert broken(*around_a_branch(branch_writing(3072), copy(3072, 384))) == UNINITIALIZED
    reader = on_the_npu(
        copy(SPARE, 1664), [tensor("branch_in", 1536)], [tensor("branch_out", 1664)]
    )
    assert broken(*around_a_branch(reader, copy(256, 384))) == UNINITIALIZED


@pytest.mark.parametrize(
    ("stream", "wanted"),
    [
        ([], INCOMPLETE),
        (copy(0, SPARE), INCOMPLETE),
        (copy(0, 128, (1, 1, 127)), INCOMPLETE),
        (copy(0, 129, (1, 1, 127)), INCOMPLETE),
        (pool(at(0), at(128, (4, 4, 7), strides=(32, 8, 1))), INCOMPLETE),
        (pool(at(0), at(128, bricks=True)), INCOMPLETE),
        ([pool(at(0), at(128 + c, (4, 4, 4), strides=(32, 8, 1))) for c in (0, 4)], []),
        (dma(0, 128, 128), []),
        (pool(at(0, region=3), at(0, region=4)), []),
    ],
)
def test_every_byte_of_an_output_is_written(stream, wanted):
    assert broken(alone(stream)) == wanted
    step = on_the_npu(stream, [IMAGE], [RESULT])
    assert broken(graph(step, on_the_cpu([RESULT], [LAST]))) == wanted


def test_an_output_that_nothing_reads_needs_one_byte():
    for stream, wanted in (([], INCOMPLETE), (fill(256, 1), [])):
        step = on_the_npu([copy(0, 128), stream], [IMAGE], [RESULT, LATER])
        assert broken(graph(step, on_the_cpu([RESULT], [LAST]))) == wanted


def test_a_variable_need_not_be_written():
    state = tensor("state", 512, is_variable=True)
    assert broken(graph(on_the_npu(copy(512, 128), [IMAGE], [RESULT, state]))) == []


@pytest.mark.parametrize(
    ("output", "stream", "wanted"),
    [
        (tensor("flat", 0, (1, 128)), [], []),
        (tensor("flat", 0, (1, 127)), [], INCOMPLETE),
        (tensor("flat", 16, (1, 128)), [], INCOMPLETE),
        (tensor("flat", 0, (1, 128)), [0, 0], INCOMPLETE),
    ],
)
def test_a_reshape_needs_no_copy(output, stream, wanted):
    assert broken(graph(on_the_npu(stream, [IMAGE], [output]))) == wanted


def test_a_reshape_without_a_copy_is_defined_for_the_next_operator():
    flat = tensor("flat", 0, (1, 128))
    steps = [on_the_npu([], [IMAGE], [flat]), on_the_npu(copy(0, 128), [flat], [RESULT])]
    assert broken(graph(*steps)) == []


def concatenation(start, length, reader=LATER):
    """One operator writes the first half of RESULT, and a later one writes from ``start``."""
    return graph(
        on_the_npu([fill(128, 64), copy(0, 256)], [IMAGE], [RESULT, LATER]),
        on_the_cpu([reader], [SKIP]),
        on_the_npu([fill(128 + start, length), copy(512, 384)], [SKIP], [LAST]),
        kept=[RESULT],
    )


def test_a_later_operator_may_write_the_rest_of_a_concatenation():
    assert broken(concatenation(64, 64)) == []
    assert broken(concatenation(64, 63)) == INCOMPLETE
    assert broken(concatenation(63, 65)) == CLOBBER
    assert broken(concatenation(64, 64, reader=RESULT)) == INCOMPLETE


@pytest.mark.parametrize(("length", "wanted"), [(64, []), (65, UNINITIALIZED)])
def test_an_input_from_the_npu_is_defined_only_where_it_was_written(length, wanted):
    first = on_the_npu(fill(128, 64), [IMAGE], [RESULT])
    second = on_the_npu([fill(256), copy(128, 256, (1, 1, length))], [RESULT], [LATER])
    assert broken(graph(first, second)) == wanted


@pytest.mark.parametrize(
    ("stream", "wanted"),
    [
        (copy(0, 384), []),
        (copy(0, 385), CLOBBER),
        (copy(0, 639), CLOBBER),
        (copy(0, 640), []),
        (dma(0, 639, 1), CLOBBER),
        (dma(0, (FAST, 512), 128), []),
        (pool(at(0), at(504, (2, 1, 8), strides=(136, 0, 1))), []),
        (pool(at(0), at(504, (2, 1, 8), strides=(135, 0, 1))), CLOBBER),
        (dma(0, 480, 16, target_strides=(16, 0), index=Index("target", 0, 1)), []),
        (dma(0, 480, 16, target_strides=(16, 0), index=Index("target", 0, 2)), CLOBBER),
    ],
)
def test_a_tensor_that_lives_across_the_operator_is_spared(stream, wanted):
    step = on_the_npu([copy(0, 128), stream], [IMAGE], [RESULT], U85)
    assert broken(graph(step, on_the_cpu([RESULT, SKIP], [LATER]))) == wanted
    assert broken(graph(step, kept=[SKIP])) == wanted


def test_an_input_may_be_overwritten_only_if_it_is_not_needed_later():
    step = on_the_npu([copy(0, 0), copy(0, 128)], [IMAGE], [RESULT])
    assert broken(graph(step, on_the_cpu([RESULT], [LATER]))) == []
    assert broken(graph(step, on_the_cpu([RESULT, IMAGE], [LATER]))) == CLOBBER


def test_tensors_that_are_dead_or_not_yet_made_may_be_overwritten():
    step = on_the_npu([copy(128, 0), copy(128, 384), copy(128, 256)], [RESULT], [LATER])
    assert broken(graph(on_the_cpu([IMAGE], [RESULT]), step, on_the_cpu([LATER], [LAST]))) == []


def test_an_operator_may_write_only_its_own_variables():
    state, stream = tensor("state", 512, is_variable=True), [copy(0, 128), copy(0, 512)]
    for listed, wanted in (([state], []), ([], CLOBBER)):
        step = on_the_npu(stream, [IMAGE, *listed], [RESULT])
        assert broken(graph(step, on_the_cpu([RESULT, state], [LATER]))) == wanted


@pytest.mark.parametrize(("address", "wanted"), [(640, []), (639, CLOBBER)])
def test_a_branch_spares_what_lives_across_its_call(address, wanted):
    assert broken(*around_a_branch(branch_writing(address), copy(256, 384), kept=[SKIP])) == wanted


@pytest.mark.parametrize(("writer", "wanted"), [("condition", CLOBBER), ("body", [])])
def test_a_loop_keeps_its_values_in_its_outputs_while_its_condition_runs(writer, wanted):
    def part(name, result):
        stream = [fill(result.offset), fill(RESULT.offset) if name == writer else []]
        return graph(on_the_npu(stream, [tensor(f"{name}_in", 1536)], [result]), name=name)

    main = graph(Step("WHILE", [IMAGE], [RESULT], subgraphs=(1, 2)))
    condition = part("condition", Tensor("again", 1664, (1,), "bool"))
    assert broken(main, condition, part("body", tensor("next", 1792))) == wanted


def with_word(payload, number, word):
    return payload[: 4 * number] + struct.pack("<I", word) + payload[4 * number + 4 :]


COP1, COP2 = (npu.payload(copy(0, 128), cop=cop) for cop in (1, 2))
COP1_LENGTH, COP2_LENGTH = (len(COP1) - 32) // 4, len(COP2) - 24


@pytest.mark.parametrize(
    "payload",
    [
        pytest.param(bytes(len(COP1)), id="blank"),
        pytest.param(b"COP3" + COP1[4:], id="unknown format"),
        pytest.param(COP1[:3], id="part of a word"),
        pytest.param(COP1[:8], id="no configuration"),
        pytest.param(COP1[:28], id="no stream"),
        pytest.param(with_word(COP1, 4, 6), id="unknown action"),
        pytest.param(COP1[:-1], id="a byte short"),
        pytest.param(with_word(COP1, 7, COP1_LENGTH + 1 << 16 | 2), id="a word too long"),
        pytest.param(with_word(COP1, 7, COP1_LENGTH << 16 | 0x102), id="high part of the length"),
        pytest.param(with_word(COP1, 7, COP1_LENGTH - 1 << 16 | 2), id="STOP beyond the length"),
        pytest.param(COP2[:44], id="half a COP2 header"),
        pytest.param(with_word(COP2, 5, COP2_LENGTH + 4), id="COP2 a word too long"),
        pytest.param(with_word(COP2, 5, COP2_LENGTH - 4), id="COP2's STOP beyond the length"),
        pytest.param(with_word(COP2, 6, 4000), id="COP2 starts after its end"),
        pytest.param(npu.payload(copy(0, 128), end=False), id="no STOP"),
        pytest.param(npu.payload([copy(0, 128), 0x4000], end=False), id="half a command"),
        pytest.param(npu.payload([copy(0, 128), 0x4000]), id="STOP taken as a value"),
    ],
)
def test_a_payload_that_cannot_be_run_is_malformed(payload):
    assert "npu.malformed" in broken(alone(payload))


@pytest.mark.parametrize(
    "payload",
    [with_word(with_word(COP1, 4, 3), 5, 4), COP1 + b"\xff" * 7, COP2 + b"\xff" * 7],
    ids=["actions to skip", "bytes after COP1", "bytes after COP2"],
)
def test_what_a_payload_may_hold_besides_the_stream(payload):
    assert broken(alone(payload)) == []


@pytest.mark.parametrize("code", [4, 8, 0xF, 0x14, 0xFF, 0x200, 0x3FFF, 0x4101, 0x8000, 0xFFFF])
def test_a_code_that_is_no_command_is_malformed_unless_it_follows_a_stop(code):
    assert "npu.malformed" in broken(beside(npu.command(code), U85))
    assert broken(beside([0, npu.command(code), copy(0, JUNK)], U85)) == []


@pytest.mark.parametrize("code", [npu.IRQ, npu.PMU_MASK, npu.BLOCKDEP, 0x1FF, 0x4024, 0x40FF])
def test_other_commands_move_no_bytes(code):
    assert broken(beside(npu.command(code, 3))) == []


def test_only_a_u85_can_resize():
    operation = npu.resize(at(0), at(SPARE))
    assert broken(beside(operation, U85)) == []
    assert "npu.malformed" in broken(beside(operation, U65))


def test_a_stream_may_be_longer_than_65536_words():
    stream = [[npu.command(npu.BLOCKDEP)] * 65536, copy(0, 128)]
    assert broken(alone(stream)) == []


BRANCH = npu.command(npu.BRANCH)
UNKNOWN_PRODUCT = npu.configuration(U85) + (1 << 28)


def undecided(reason, stream):
    """A model whose operator is undecided, and across which SKIP lives."""
    image = IMAGE._replace(offset=-2) if reason == "negative input" else IMAGE
    result = RESULT._replace(offset=-1) if reason == "unplaced output" else RESULT
    step = on_the_npu(
        [stream, BRANCH if reason == "branch" else []], [image], [result],
        UNKNOWN_PRODUCT if reason == "unknown product" else U85,
        separate_io=reason == "separate I/O",
    )  # fmt: skip
    plan = [0, 1, 1, 0] if reason == "unusable plan" else True
    return model(graph(step, kept=[SKIP]), plan=plan)


NO_LAYOUT = ["separate I/O", "unusable plan", "unplaced output", "negative input"]
REASONS = [*NO_LAYOUT, "branch", "unknown product"]


@pytest.mark.parametrize("reason", REASONS)
def test_an_undecided_operator_is_said_to_be_so(reason):
    content = undecided(reason, copy(UNDEFINED, SPARE))
    assert npu_errors(content) == []
    assert "alloc.undecided" in warnings_of(content)
    assert artifact(content).facts["undecided_operators"] == 1


@pytest.mark.parametrize("reason", REASONS)
def test_an_undecided_operator_is_still_held_to_the_rules_that_can_be_decided(reason):
    for stream, wanted in (
        (copy(0, SCRATCH_BYTES), BOUNDS),
        (dma(0, (CONSTANTS, 0), 16), CONSTANT),
        (copy(SPARE, SPARE + 1), OVERLAP),
        ([dma(0, SPARE, 16), copy(0, SPARE)], RACE),
        ([4], MALFORMED),
    ):
        assert npu_errors(undecided(reason, stream)) == (
            [] if reason == "unknown product" else wanted
        )
    assert npu_errors(undecided(reason, copy(0, 512))) == (CLOBBER if reason == "branch" else [])


def test_separate_io_has_all_inputs_in_one_region_and_all_outputs_in_another():
    stream = pool(at(128, region=3), at(128, region=4))
    step = on_the_npu(stream, [IMAGE, SKIP], [RESULT, LATER], U65, separate_io=True)
    assert broken(graph(step)) == []


@pytest.mark.parametrize(
    ("stream", "header"),
    [
        (BRANCH, {"accelerator": U85}),
        ([], {"accelerator": UNKNOWN_PRODUCT}),
        ([], {"separate_io": True}),
    ],
)
def test_the_outputs_of_an_undecided_operator_are_taken_as_defined(stream, header):
    first = on_the_npu(stream, [IMAGE], [RESULT], **header)
    subgraph = graph(first, on_the_npu(copy(128, 256), [RESULT], [LATER]), kept=[RESULT])
    assert (broken(subgraph), facts(subgraph)["undecided_operators"]) == ([], 1)


def test_the_operator_after_an_undecided_one_is_still_judged():
    first = on_the_npu([copy(0, 128), BRANCH], [IMAGE], [RESULT], U85)
    second = on_the_npu(copy(UNDEFINED, 256), [RESULT], [LATER], U85)
    assert broken(graph(first, second)) == UNINITIALIZED


def test_an_input_that_is_left_to_the_runtime_leaves_the_operator_decided():
    subgraph = graph(on_the_npu([], [IMAGE._replace(offset=-1)], [RESULT]))
    assert (broken(subgraph), facts(subgraph)["undecided_operators"]) == (INCOMPLETE, 0)


def test_facts():
    first = [
        dma((CONSTANTS, 0), (FAST, 32), 16, rows=3, target_strides=(16, 0)),
        dma_wait(),
        conv(
            at(0), at(SPARE, element=2), [(32, 48)], weight_region=FAST, scales=[(0, 80)], **PADDED
        ),
        pool(at(SPARE, element=2), CHAINED),
        elementwise(CHAINED, at(128), at(0), broadcast=npu.HEIGHT | npu.WIDTH),
    ]
    second = pool(at(128), at(256, (2, 2, 8)), stride=(2, 2))
    subgraph = graph(
        on_the_npu(first, [IMAGE], [RESULT], U85),
        on_the_npu(second, [RESULT], [tensor("small", 256, (32,))], U55),
    )
    wanted = {
        "accelerator": f"{U55},{U85}",
        "npu_operations": 4,
        "dma_operations": 1,
        "read_bytes": 128 + 256 + 8 + 32,
        "write_bytes": 256 + 128 + 32,
        "weight_bytes": 48,
        "dma_bytes": 48,
        "scratch_used_bytes": SPARE + 256,
        "fast_scratch_used_bytes": 80,
        "undecided_operators": 0,
    }
    assert broken(subgraph) == []
    assert {name: facts(subgraph)[name] for name in wanted} == wanted


def test_an_operator_that_is_called_twice_is_counted_once():
    assert facts(*around_a_branch(branch_writing(3072), copy(256, 384)))["npu_operations"] == 5


def test_a_finding_names_the_tensor_that_is_hit():
    content = model(beside(copy(0, 600), kept=[SKIP]))
    assert errors(content) == CLOBBER
    assert says(findings(content, "error")[0].message, "skip")

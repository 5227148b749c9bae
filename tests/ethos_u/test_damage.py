"""A damaged or absurd command stream gives findings, and never a traceback."""

import struct

import pytest
from hypothesis import given
from hypothesis import strategies as st

from generators import ethos_u as npu
from generators.ethos_u import CONSTANTS, FAST, Index, Map
from generators.tflite import Tensor, model
from pytest_ipuart import ArtifactError, check, diff

from ..support import artifact
from . import SMALL_U55, TWO_CORES, U55, U85, graph, naive, on_the_cpu, on_the_npu

SHAPE = (4, 4, 20)
IMAGE, RESULT, SKIP, LAST = (
    Tensor(name, 320 * number, (1, *SHAPE))
    for number, name in enumerate(["image", "result", "skip", "last"])
)
HUGE = 2**31 - 16
ODD_VALUES = [0, 1, 2, 0xFF, 0x7FFF, 0x8000, 0xFFFF, 2**31 - 1, 2**31, 2**32 - 1, 2**39, 2**40 - 1]
EXPECTED_RULES = naive.RULES | {"alloc.undecided", "input.limit", "input.unreadable"}


def program(accelerator):
    """A clean stream with every kind of operation that the accelerator has."""
    image, result = Map(0, SHAPE), Map(320, SHAPE)
    rolling = Map((2048, 2560, 1536, 3072), SHAPE, bricks=True, tiles=(3, 2, 1))
    is_u85 = accelerator == U85
    stream = [
        npu.dma((CONSTANTS, 0), (FAST, 0), 64),
        npu.dma_wait(),
        npu.conv(
            image, rolling, [(0, 32)], weight_region=FAST, scales=[(64, 16)],
            size=(3, 3), padding=(1, 1, 1, 1),
        ),
        npu.kernel_wait(),
        npu.dma((CONSTANTS, 256), npu.tables_at(accelerator), 256),
        npu.dma_wait(),
        npu.depthwise(rolling, result, [(0, 16)], activation=npu.table(0, 4 if is_u85 else None)),
        npu.elementwise(result, result, image, broadcast=npu.WIDTH),
    ]  # fmt: skip
    if is_u85:
        chained = Map(0, SHAPE, storage=npu.CHAINED)
        strides = {"source_strides": (20, 80), "target_strides": (20, 80)}
        stream += [
            npu.pool(image, chained),
            npu.elementwise(chained, result._replace(order="WHC"), image),
            npu.resize(image._replace(shape=(2, 2, 20)), result),
            npu.dma(0, 3584, 20, rows=2, planes=2, index=Index("source", 0, 3), **strides),
        ]
    return npu.words(stream)


def holding(payload, **options):
    steps = on_the_npu(payload, [IMAGE], [RESULT]), on_the_cpu([RESULT, SKIP], [LAST])
    return model(graph(*steps, **options))


def rules(content):
    """The rules of all findings. The model's facts and drift must be there to be had, too."""
    try:
        loaded = artifact(content)
    except ArtifactError as error:
        return {finding.rule for finding in error.findings}
    found = {finding.rule for finding in check(loaded)}
    assert found <= EXPECTED_RULES
    assert "npu_operations" in dict(loaded.facts)
    assert not diff(loaded, artifact(content))
    return found


PROGRAMS = {each: program(each) for each in (SMALL_U55, U55, TWO_CORES, U85)}
PAYLOADS = [npu.payload(PROGRAMS[each], each, cop=cop) for each in PROGRAMS for cop in (1, 2)]
scratches = st.sampled_from([4096, 4096, HUGE])


def test_the_samples_are_clean():
    assert [rules(holding(each)) for each in PAYLOADS] == [set()] * len(PAYLOADS)


@given(st.sampled_from(PAYLOADS), st.randoms(use_true_random=True), scratches)
def test_changed_words(payload, random, scratch):
    words = list(struct.unpack(f"<{len(payload) // 4}I", payload))
    for _ in range(random.randint(1, 3)):
        at = random.randrange(random.choice([16, len(words), len(words)]))
        flipped = words[at] ^ 1 << random.randrange(32)
        words[at] = random.choice([flipped, flipped, random.getrandbits(32), random.choice(words)])
    assert rules(holding(struct.pack(f"<{len(words)}I", *words), scratch=scratch)) <= EXPECTED_RULES


@given(st.sampled_from(list(PROGRAMS)), st.randoms(use_true_random=True), scratches)
def test_odd_values_in_registers(accelerator, random, scratch):
    commands = naive.Stream(npu.payload(PROGRAMS[accelerator], accelerator)).commands
    for at in random.sample(range(len(commands)), random.choice([1, 4, 16])):
        commands[at] = commands[at][0], random.choice(ODD_VALUES)
    payload = npu.payload([npu.command(*each) for each in commands], accelerator)
    assert rules(holding(payload, scratch=scratch)) <= EXPECTED_RULES


@given(st.sampled_from(PAYLOADS), st.integers(1, min(map(len, PAYLOADS)) - 1))
def test_a_payload_that_is_cut_short(payload, length):
    assert rules(holding(payload[:length])) & {"npu.malformed", "input.unreadable"}


@given(st.sampled_from([b"", b"COP1", b"COP2", PAYLOADS[0][:32]]), st.binary(min_size=1))
def test_junk(start, junk):
    assert rules(holding(start + junk))


@pytest.mark.parametrize("inputs", range(5))
def test_an_operator_that_lacks_its_inputs(inputs):
    subgraph = graph(on_the_npu(PAYLOADS[0], [IMAGE], [RESULT]))
    (operator,) = subgraph.operators
    absent = [*operator.inputs[:inputs], -1, *operator.inputs[inputs + 1 :]]
    for listed in (operator.inputs[:inputs], absent):
        content = model(subgraph._replace(operators=[operator._replace(inputs=listed)]))
        assert check(artifact(content))


MOST = 65536
VAST = (MOST, MOST, MOST)


def vast(base=4096, shape=VAST, strides=None, **options):
    return Map(base, shape, strides=strides, **options)


def strided_dma(length, source_strides, target_strides, **options):
    strides = {"source_strides": source_strides, "target_strides": target_strides}
    return npu.dma(4096, 2**30, length, rows=MOST - 1, planes=MOST - 1, **strides, **options)


ABSURD = {
    "dense": npu.pool(vast(), vast()),
    "no strides": npu.pool(vast(strides=(0, 0, 0)), vast(2**20, strides=(0, 0, 0))),
    "strides of one": npu.pool(
        vast(strides=(1, 1, 1)), vast(2**20, strides=(1, 1, 1), bricks=True)
    ),
    "single bytes": npu.pool(
        vast(shape=(16384, 16384, 1), strides=(65537, 3, 1)),
        vast(2**20, (16384, 16384, 1), (65539, 2, 1)),
    ),
    "tangled strides": npu.pool(
        vast(shape=(MOST, MOST, 1), strides=(9973, 7919, 1)),
        vast(4097, (MOST, MOST, 1), (7907, 9967, 1)),
    ),
    "negative strides": npu.pool(
        vast(2**30, strides=(-7, -5, -3), bricks=True), vast(2**30, strides=(-3, -7, -5))
    ),
    "in place": npu.elementwise(*[vast(shape=(16384, 16384, 1), strides=(65536, 2, 1))] * 2),
    "kernel": npu.conv(
        vast(strides=(3, 5, 1)),
        vast(2**30, strides=(1, 1, 1)),
        size=(32768, 32768),
        dilation=(2, 2),
        stride=(16, 16),
        upscale=npu.ZEROS,
    ),
    "padding": npu.pool(vast(), Map(4096), padding=(MOST - 1,) * 4),
    "resize": npu.resize(vast(strides=(7, 2, 1)), Map(2**30)),
    "weights": npu.conv(Map(0), Map(4096), [(0, 2**32 - 1)] * 4, weight_region=npu.SCRATCH),
    "long DMA": npu.dma(4096, 4097, 2**40 - 1),
    "DMA of single bytes": strided_dma(1, (3, 7), (2, 8191)),
    "DMA without strides": strided_dma(2**20, (0, 0), (0, 0)),
    "gather": strided_dma(1, (2, 3), (3, 5), index=Index("source", 0, 2**28)),
    "scatter": strided_dma(1, (2, 3), (3, 5), index=Index("target", 0, 2**28, skip=4)),
}


@pytest.mark.parametrize("scratch", [4096, HUGE])
@pytest.mark.parametrize("case", ABSURD)
def test_absurd_sizes_and_strides_are_never_passed(case, scratch):
    """None of these writes the result, so each is either refused or found to break a rule."""
    found = rules(holding(npu.payload(ABSURD[case], U85), scratch=scratch))
    assert found & (naive.RULES | {"input.limit"})


def test_tensors_of_a_gigabyte_are_proved_like_any_others():
    shape = (4096, 4096, 60)
    image, result = Tensor("image", 0, shape), Tensor("result", 2**30, shape)
    stream = npu.elementwise(Map(image.offset, shape), Map(result.offset, shape))
    assert rules(model(graph(on_the_npu(stream, [image], [result]), scratch=HUGE))) == set()

"""What a golden keeps of a command stream, and what counts as a change to it."""

from itertools import permutations

import pytest

from generators import ethos_u as npu
from generators.ethos_u import CONSTANTS, SCRATCH, Map, conv, dma, dma_wait, elementwise, pool
from generators.tflite import Tensor, model
from pytest_ipuart import diff

from ..support import artifact, configure, errors, is_no_drift, says, write
from . import U55, U65, U85, graph, on_the_cpu, on_the_npu

SHAPE = (4, 4, 32)
IMAGE, RESULT, MIDDLE, LAST = (
    Tensor(name, 512 * n, (1, *SHAPE))
    for n, name in enumerate(("image", "result", "middle", "last"))
)


def layer(*depths, weights=64, source=0, target=512, **options):
    """A convolution whose output channels are made in slices, each with weights of its own."""
    stream, channel = [], 0
    for depth in depths or (32,):
        part = Map(target + channel, (4, 4, depth), strides=(128, 32, 1))
        stream += [dma((CONSTANTS, channel), 3072, weights), dma_wait()]
        stream.append(
            conv(Map(source, SHAPE), part, [(3072, weights)], weight_region=SCRATCH, **options)
        )
        stream.append(npu.kernel_wait())
        channel += depth
    return stream


def compiled(stream=None, accelerator=U55, **header):
    return model(graph(on_the_npu(stream or layer(), [IMAGE], [RESULT], accelerator, **header)))


def changes(old, new):
    assert errors(old) == errors(new) == []
    return {change.change: change for change in diff(artifact(old), artifact(new))}


@pytest.mark.parametrize("stream", [layer(weights=80), layer(16, 16), layer(8, 16, 8, weights=16)])
def test_what_the_weights_values_change_is_no_drift(ipuart, stream):
    write("build/a.tflite", compiled())
    assert ipuart("accept", "build").status == 0
    write("build/a.tflite", compiled(stream))
    assert is_no_drift(ipuart("diff", "golden", "build"), 1)
    assert artifact(compiled(stream)) == artifact(compiled())
    assert artifact(compiled(stream)).facts != artifact(compiled()).facts


def test_the_slices_of_a_chain_are_joined_too():
    def chain(channel, depth):
        passed = Map(0, (4, 4, depth), storage=npu.CHAINED)
        part = Map(512 + channel, (4, 4, depth), strides=(128, 32, 1))
        skip = part._replace(base=channel)
        return [conv(Map(0, SHAPE), passed, [(channel, 16)]), elementwise(passed, part, skip)]

    assert changes(compiled(chain(0, 32), U85), compiled([chain(0, 16), chain(16, 16)], U85)) == {}


@pytest.mark.parametrize("bricks", [False, True])
def test_stripes_are_no_slices(bricks):
    def rows(count):
        shape = (4 // count, 1, 128)
        starts = range(0, 512, 512 // count)
        maps = ((Map(at, shape), Map(512 + at, shape, bricks=bricks)) for at in starts)
        return compiled([conv(*both, [(0, 16)]) for both in maps])

    told = changes(rows(1), rows(4))["npu.kernels"].message
    assert says(told, "1x1x128 ... 0 ... 4")
    assert says(told, "4x1x128 ... 1 ... 0")


def test_another_accelerator_leads_and_is_suspect(ipuart):
    write("old/a.tflite", compiled())
    larger = graph(on_the_npu(layer(), [IMAGE], [RESULT], U65), scratch=8192)
    write("new/a.tflite", model(larger))
    found = ipuart("diff", "old", "new", "--format", "json").json
    lead, second, *_ = found["groups"]
    assert (lead["change"], lead["effect"], second["effect"]) == (
        "npu.accelerator",
        "suspect",
        "worse",
    )
    assert says(lead["message"], f"{U65} ... {U55}")
    assert found["artifacts"][0]["proved"] is True


@pytest.mark.parametrize(
    ("stream", "told", "reads"),
    [
        (layer(size=(3, 3), padding=(1, 1, 1, 1)), "conv 3x3 ... 4x4x32 ... 0 ... 1", None),
        (pool(Map(0, SHAPE), Map(512, SHAPE)), "max pool ... 4x4x32 ... 0 ... 1", None),
        ([layer(target=2048), layer(source=2048)], "conv 1x1 ... 1 ... 2", "512 ... 1,024"),
    ],
)
def test_kernels_and_traffic(stream, told, reads):
    found = changes(compiled(), compiled(stream))
    assert list(found) == ["npu.kernels", *(["npu.traffic"] if reads else [])]
    assert says(found["npu.kernels"].message, f"result ... {told}")
    assert not reads or says(found["npu.traffic"].message, f"reads ... {reads}")


def activated(function, accelerator, slot=0):
    """A layer with this activation, after a DMA that loads the tables."""
    load = [dma((CONSTANTS, 0), npu.tables_at(accelerator), 2048), dma_wait()]
    code = npu.table(slot, function if accelerator == U85 else None) if slot else function
    return compiled([load, layer(activation=code)], accelerator)


@pytest.mark.parametrize(
    ("accelerator", "functions"),
    [
        (U55, {3: "tanh", 4: "sigmoid", 16: "lookup table"}),
        (U85, {10: "tanh", 11: "sigmoid", 4: "lookup table"}),
    ],
)
def test_an_activation_function_is_part_of_its_kernel(accelerator, functions):
    for old, new in permutations([0, *functions], 2):
        found = changes(activated(old, accelerator), activated(new, accelerator))
        assert list(found) == ["npu.kernels"]
        assert not new or says(found["npu.kernels"].message, f"{functions[new]} ... 0 ... 1")


@pytest.mark.parametrize(("accelerator", "function"), [(U55, 16), (U85, 4)])
def test_the_slot_of_a_lookup_table_is_no_drift(accelerator, function):
    assert changes(activated(function, accelerator), activated(function, accelerator, 2)) == {}


def test_channels_with_another_activation_are_no_slice():
    plain, with_tanh = layer(16, 16), layer(16, 16, activation=3)
    half = len(plain) // 2
    found = changes(compiled(plain), compiled(plain[:half] + with_tanh[half:]))
    assert says(found["npu.kernels"].message, "4x4x16 ... tanh ... 0 ... 1")


def test_an_operator_is_followed_by_its_output_when_another_comes_before_it():
    last = on_the_npu(layer(source=1024, target=1536), [MIDDLE], [LAST])
    old = graph(on_the_cpu([IMAGE], [MIDDLE]), last)
    first = on_the_npu(layer(), [IMAGE], [RESULT])
    twice = [layer(source=1024, target=2048), layer(source=2048, target=1536)]
    new = graph(first, on_the_cpu([RESULT], [MIDDLE]), on_the_npu(twice, [MIDDLE], [LAST]))
    told = changes(model(old), model(new))["npu.kernels"].message
    assert says(told, "last ... conv 1x1 ... 1 ... 2")
    assert says(told, "result ... new")


def test_a_model_that_is_no_longer_proved_says_so(ipuart):
    write("old/a.tflite", compiled())
    write("new/a.tflite", compiled(separate_io=True))
    (found,) = ipuart("diff", "old", "new", "--format", "json").json["artifacts"]
    assert (found["proved"], list(found["facts"])) == (False, ["undecided_operators"])
    assert [": ok" in ipuart("check", side).out for side in ("old", "new")] == [True, False]


def test_a_stream_that_cannot_be_read_meets_no_budget():
    configure("expect = [{ max = { weight_bytes = 64 } }]")
    assert errors(compiled()) == []
    assert errors(compiled(layer(weights=80))) == ["expect.failed"]
    assert errors(compiled(b"COP9")) == ["expect.failed", "npu.malformed"]

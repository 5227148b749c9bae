"""The proof agrees with a model that follows every byte, on random kernels and programs."""

from collections import Counter
from itertools import groupby
from random import Random

from hypothesis import given
from hypothesis import strategies as st

from generators import ethos_u as npu
from generators.ethos_u import CONSTANTS, FAST, SCRATCH, Index, Map
from generators.tflite import Tensor, model

from ..support import artifact
from . import (
    SCRATCH_BYTES,
    SMALL_U55,
    TWO_CORES,
    U55,
    U65,
    U85,
    graph,
    naive,
    npu_errors,
    on_the_cpu,
    on_the_npu,
)  # fmt: skip

ACCELERATORS = [SMALL_U55, U55, U65, TWO_CORES, U85, U85, U85]
AREA = 1 << 16
"""A random feature map stays within an area of this size."""
READ_AREA, WRITE_AREA = 0, AREA
RESULT = Tensor("result", 2 * AREA, (16,))


def agreed(subgraph):
    """Check that the proof and the naive model agree, and return the latter's verdict."""
    verdict, loaded = naive.Verdict(subgraph), artifact(model(subgraph))
    found = npu_errors(loaded)
    assert verdict.admits(found), f"{found}, but naively {sorted(verdict.broken)}"
    if not verdict.broken & {"npu.bounds", "npu.malformed"}:
        assert {name: loaded.facts[name] for name in verdict.facts} == verdict.facts
    return verdict


def random_map(random, shape, area, spread=600, **fixed):
    """A feature map near the middle of an area. Its tiles and elements may lie on each other."""
    element, bricks = random.choice([1, 1, 2, 4]), random.random() < 0.4
    dense = Map(0, shape, element=element, bricks=bricks, **fixed)
    strides = [
        random.choice([each, each, each, 2 * each, each + element, -each, random.randint(0, 40)])
        for each in dense.dense_strides
    ]
    tiles = [random.randint(1, 6) for _ in range(3)] if random.random() < 0.6 else [99] * 3
    bases = tuple(area + AREA // 2 + random.randint(0, spread) for _ in range(4))
    return dense._replace(base=bases, strides=tuple(strides), tiles=tuple(tiles))


def random_kernel(random, accelerator, in_place=False):
    """Any kind of kernel, with junk in the registers that it does not use.

    If it is to work ``in_place``, an input gets the output's layout, or very nearly.
    """
    is_u85 = accelerator == U85

    is_plain = in_place and random.random() < 0.7

    def pair(*choices):
        choices = choices[:1] if is_plain else choices
        return random.choice(choices), random.choice(choices)

    def streams(most):
        lengths = [random.choice([0, 16, 32]) for _ in range(random.randint(0, most))]
        return [(16 * random.randint(0, 40), length) for length in lengths]

    depths = [1, 2, 3, 16, 17, 33]
    shape = random.randint(1, 4), random.randint(1, 4), random.choice(depths)
    stored = {}
    if is_u85 and random.random() < 0.5:
        orders, reversals = (
            [{"order": each} for each in npu.ORDERS],
            [{"reverse": a} for a in "HWC"],
        )
        stored = random.choice(orders + reversals)
        shape = (*shape[:2], min(shape[2], 17))
    ofm = random_map(random, shape, WRITE_AREA, **stored)
    input_shape = random.randint(1, 5), random.randint(1, 5), random.choice(depths[:-1])
    ifm, ifm2 = (random_map(random, input_shape, READ_AREA) for _ in range(2))
    if in_place:
        twin = ofm._replace(order="HWC", reverse="")
        change = random.choice(["base", "strides", "tiles", "bricks", "element", *[None] * 5])
        if change:
            other = random_map(random, shape, WRITE_AREA)
            twin = twin._replace(**{change: getattr(other, change)})
        ifm, ifm2 = random.choice([(twin, ifm2), (twin, twin), (ifm, twin)])
    kinds = [(npu.CONV, 0), (npu.DEPTHWISE, 0), (npu.POOL, npu.MAX), (npu.POOL, npu.REDUCE_SUM)]
    kinds += [(npu.ELEMENTWISE, npu.ADD), (npu.ELEMENTWISE, random.choice([0, 5, 6, 7, 8]))]
    if is_u85:
        kinds += [
            (npu.CONV, 1),
            (npu.RESIZE, 0),
            (npu.POOL, npu.NO_POOL),
            (npu.ELEMENTWISE, npu.NOT),
        ]
    code, mode = random.choice(kinds)
    can_accumulate = is_u85 and code in (npu.CONV, npu.DEPTHWISE, npu.POOL) and mode != 1
    broadcasts = [0, 0, *range(8), npu.U85_SCALAR if is_u85 else npu.SCALAR]
    cores = 2 if accelerator == TWO_CORES else 1
    return npu.kernel(
        code, mode, ifm, ofm, ifm2=ifm2,
        size=pair(1, 1, 2, 3), stride=pair(1, 1, 2, 3), dilation=pair(1, 1, 2),
        padding=pair(0, 0, 1, 2) + pair(0, 0, 1, 2),
        upscale=0 if code in (npu.ELEMENTWISE, npu.RESIZE) else random.choice([0, 0, 1, 2]),
        broadcast=random.choice(broadcasts), ifm_broadcast=random.choice(broadcasts) * is_u85,
        weights=streams(4 if is_u85 else cores), weight_region=SCRATCH,
        scales=streams(cores), scale_region=SCRATCH,
        accumulate=can_accumulate and random.random() < 0.3,
    )  # fmt: skip


def random_dma(random):
    """A U85's DMA of rows and planes, which may gather or scatter."""

    def strides():
        return random.choice([0, 3, 8, 16, -16]), random.choice([0, 5, 64, -64])

    index = Index(random.choice(["source", "target"]), (CONSTANTS, 64), random.randint(0, 3))
    return npu.dma(
        READ_AREA + AREA // 2, WRITE_AREA + AREA // 2, random.randint(1, 12),
        rows=random.randint(1, 4), planes=random.randint(1, 3),
        source_strides=strides(), target_strides=strides(),
        index=index if random.random() < 0.4 else None,
    )  # fmt: skip


def footprint(operation, accelerator):
    """The addresses in the scratch that an operation reads, and those that it writes."""
    verdict = naive.Verdict(surrounded(operation, accelerator))
    run = verdict.runs[0, 0]
    work = (run.kernels or run.dmas)[-1]
    return [{at for memory, at in each if memory == "arena"} for each in (work.reads, work.writes)]


def surrounded(operation, accelerator, defined=(), live=()):
    """An operator that first defines some addresses, while tensors live at some others."""
    stream = [npu.dma((CONSTANTS, 0), start, length) for start, length in runs(defined)]
    stream += [npu.dma((CONSTANTS, 0), RESULT.offset, 16), npu.dma_wait(), operation]
    kept = [Tensor(f"live_{start}", start, (length,)) for start, length in runs(live)]
    step = on_the_npu(stream, [], [RESULT], accelerator)
    return graph(step, kept=kept, scratch=2 * AREA + 16)


def runs(addresses, longest=2048):
    """Yield the start and the length of each run of consecutive addresses."""
    numbered = enumerate(sorted(addresses))
    for _, run in groupby(numbered, lambda pair: (pair[1] - pair[0], pair[1] // longest)):
        run = [address for _, address in run]
        yield run[0], len(run)


def neighbours(addresses):
    """The other addresses from a little below the lowest to a little above the highest."""
    return set(range(min(addresses) - 64, max(addresses) + 64)) - addresses


@given(st.randoms(use_true_random=True))
def test_a_kernel_touches_exactly_the_bytes_of_the_naive_model(random):
    accelerator = random.choice(ACCELERATORS)
    kernel = random_kernel(random, accelerator)
    read, written = footprint(kernel, accelerator)
    assert agreed(surrounded(kernel, accelerator, read, neighbours(written))).broken == set()

    missing = set(random.sample(sorted(read), min(1, len(read))))
    hit = random.sample(sorted(written), 1)
    broken = agreed(surrounded(kernel, accelerator, read - missing, hit)).broken
    assert broken == ({"npu.clobber", "npu.uninitialized"} if read else {"npu.clobber"})


@given(st.randoms(use_true_random=True))
def test_a_dma_touches_exactly_the_bytes_of_the_naive_model(random):
    """A kernel of one byte that runs beside the DMA shows whether it touches that byte."""
    dma = random_dma(random)
    read, written = footprint(dma, U85)
    touched = random.choice([read, written])
    is_inside = random.random() < 0.5
    address = random.choice(sorted(touched if is_inside else neighbours(touched)))
    probe = npu.pool(Map(0, (1, 1, 1), CONSTANTS), Map(address, (1, 1, 1)))
    broken = agreed(surrounded([dma, probe], U85, read, neighbours(written) - {address})).broken
    assert broken == ({"npu.race"} if is_inside else set())


@given(st.randoms(use_true_random=True))
def test_work_in_place_is_told_from_an_overlap(random):
    accelerator = random.choice(ACCELERATORS)
    kernel = random_kernel(random, accelerator, in_place=True)
    read, _ = footprint(kernel, accelerator)
    assert agreed(surrounded(kernel, accelerator, read)).broken <= {"npu.overlap"}


class RandomProgram:
    """A few operators that work in slots of 32 bytes, and are right more often than not."""

    SLOTS = tuple(range(0, 384, 32))

    def __init__(self, random):
        self.random, self.accelerator = random, random.choice(ACCELERATORS)
        self.carelessness = random.choice([0.02, 0.1, 0.25])
        self.scratch_at, self.fast = random.choice([0, 0, 64]), random.choice([256, None])
        self.live, self.steps, self.filled = [], [], set()
        self.new_tensor("image", is_variable=False)
        self.new_tensor("other", is_variable=random.random() < 0.2)
        for number in range(random.randint(1, 3)):
            self.add_npu_operator(f"npu_{number}")
            if random.random() < 0.5:
                self.add_cpu_operator(f"cpu_{number}")

    def graph(self):
        kept = [each for each in self.live if not each.is_variable]
        return graph(*self.steps, kept=kept, scratch_at=self.scratch_at, fast=self.fast)

    def slips(self, weight=1.0):
        return self.random.random() < self.carelessness * weight

    def slot_of(self, tensor):
        return tensor.offset - self.scratch_at

    def free_slot(self):
        taken = {self.slot_of(each) for each in self.live}
        return self.random.choice([slot for slot in self.SLOTS if slot not in taken])

    def new_tensor(self, name, slot=None, is_variable=False):
        slot = self.free_slot() if slot is None else slot
        self.live.append(Tensor(name, self.scratch_at + slot, (32,), is_variable=is_variable))
        return self.live[-1]

    def maybe_drop(self, tensors):
        dying = [each for each in tensors if not each.is_variable and self.random.random() < 0.5]
        self.live = [each for each in self.live if each not in dying]

    def add_cpu_operator(self, name):
        source = self.random.choice(self.live)
        result = self.new_tensor(name)
        self.steps.append(on_the_cpu([source], [result]))
        self.maybe_drop([source])
        if not self.slips(3):
            self.filled.discard((SCRATCH, self.slot_of(result)))

    def add_npu_operator(self, name):
        random = self.random
        inputs = random.sample(self.live, random.randint(1, min(2, len(self.live))))
        self.readable = self.filled | {(SCRATCH, self.slot_of(each)) for each in inputs}
        self.readable.add((CONSTANTS, 0))
        result = self.new_tensor(name)
        stream = [self.operation(self.spare_place()) for _ in range(random.randint(0, 3))]
        if not self.slips():
            stream.append(self.operation((SCRATCH, self.slot_of(result))))
        if self.slips(0.3):
            stream.insert(random.randint(0, len(stream)), random.choice([4, 0x14, 0x200, 0x8000]))
        header = {"cop": random.choice([1, 2]), "end": not self.slips(0.2)}
        self.steps.append(on_the_npu(stream, inputs, [result], self.accelerator, **header))
        self.maybe_drop(inputs)

    def spare_place(self):
        if self.slips(0.5):
            return CONSTANTS, 512
        if self.slips(0.4):
            return self.random.choice([(SCRATCH, SCRATCH_BYTES - 31), (FAST, SCRATCH_BYTES)])
        if self.slips(2):
            return SCRATCH, self.slot_of(self.random.choice(self.live))
        if self.fast and self.random.random() < 0.3:
            return FAST, self.random.choice([0, 32, 64])
        return SCRATCH if self.fast else self.random.choice([SCRATCH, FAST]), self.free_slot()

    def source(self, target):
        if self.slips(0.7):
            return SCRATCH, self.random.choice(self.SLOTS)
        if self.slips():
            return target[0], target[1] + self.random.choice([0, 0, 8, 16])
        return self.random.choice(sorted(self.readable))

    def operation(self, target):
        """Fill a slot from one or two others, after the waits that this may need."""
        random = self.random
        if random.random() < 0.35:
            length = random.choice([16, 31, 48]) if self.slips() else 32
            stream = self.wait(npu.kernel_wait), npu.dma(self.source(target), target, length)
        else:
            stream = self.kernel(target)
        if target[0] != CONSTANTS and target[1] < SCRATCH_BYTES - 32:
            self.filled.add(target)
            self.readable.add(target)
        return stream

    def wait(self, wait):
        return self.random.choice([[], wait(1)]) if self.slips(2) else wait(0)

    def kernel(self, target):
        random, is_u85 = self.random, self.accelerator == U85
        shape = random.choice([(1, 2, 8), (2, 2, 7)]) if self.slips() else (2, 2, 8)
        ifm, ifm2, ofm = (
            Map(address, shape, region, strides=(16, 8, 1))
            for region, address in (self.source(target), self.source(target), target)
        )
        stream, options = [], {}
        if random.random() < 0.25:
            options["activation"] = npu.table(1, 4 if is_u85 else None)
            if not self.slips(2):
                load = npu.dma((CONSTANTS, 1024), npu.tables_at(self.accelerator, 256), 256)
                stream += [self.wait(npu.kernel_wait), load]
        stream.append(self.wait(npu.dma_wait))
        window = {"size": (3, 3), "padding": (1, 1, 1, 1)} if random.random() < 0.5 else {}
        if is_u85 and random.random() < 0.4:
            chained = Map(0, shape, storage=npu.CHAINED)
            first = npu.pool(ifm, chained, **window)
            return [stream, first, npu.elementwise(chained, ofm, ifm2, **options)]
        weights = {"weights": [(ifm2.base, 16)], "weight_region": ifm2.region}
        kernels = [
            npu.elementwise(ifm, ofm, **options),
            npu.elementwise(ifm, ofm, ifm2, broadcast=random.choice([0, 0, 1, 4]), **options),
            npu.pool(ifm, ofm, **window, **options),
            npu.depthwise(ifm, ofm, **weights, **window, **options),
            npu.conv(ifm, ofm, **weights, **options),
        ]
        return [stream, random.choice(kernels)]


@given(st.randoms(use_true_random=True))
def test_a_program_breaks_the_rules_that_the_naive_model_finds(random):
    agreed(RandomProgram(random).graph())


def test_random_programs_break_and_keep_each_rule():
    seeds = range(300)
    verdicts = [agreed(RandomProgram(Random(seed)).graph()) for seed in seeds]
    broken = Counter(rule for each in verdicts for rule in each.broken)
    for rule in naive.RULES:
        kept = sum(rule not in each.broken | each.allowed for each in verdicts)
        assert min(broken[rule], kept) >= len(seeds) // 20, rule
    assert sum(not each.broken for each in verdicts) >= len(seeds) // 5

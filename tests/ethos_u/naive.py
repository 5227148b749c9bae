"""What an Ethos-U command stream does, byte by byte, and the rules that it breaks.

A byte is a pair of a memory and an address, and every footprint is a set of them. Where a
checker may fairly go either way, the rule is listed as `allowed` instead of `broken`.
"""

import struct
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import product
from math import inf, prod
from typing import NamedTuple

from generators import ethos_u as npu

RULES = {
    "npu.bounds", "npu.constant", "npu.overlap", "npu.race", "npu.uninitialized",
    "npu.incomplete", "npu.clobber", "npu.malformed",
}  # fmt: skip
FACTS = (
    "npu_operations", "dma_operations", "read_bytes", "write_bytes", "weight_bytes", "dma_bytes",
    "scratch_used_bytes", "fast_scratch_used_bytes", "undecided_operators",
)  # fmt: skip
U55, U65, U85 = range(3)
KERNELS = {npu.CONV, npu.DEPTHWISE, npu.POOL, npu.ELEMENTWISE, npu.RESIZE}
OPERATIONS = KERNELS | {npu.DMA_START, npu.DMA_WAIT, npu.KERNEL_WAIT, npu.IRQ, npu.PMU_MASK}
MODE_BITS = {npu.CONV: 1, npu.POOL: 3, npu.ELEMENTWISE: 6}
WIDTHS = {"float32": 4, "int32": 4, "int16": 2, "int64": 8}


class Malformed(Exception):
    pass


def bits(value, low, count=1):
    return value >> low & (1 << count) - 1


class Stream:
    """A payload's header, and its commands up to the first STOP as (code, value)."""

    def __init__(self, payload):
        try:
            self.configuration, self.separate_io, words = self._unpack(payload)
        except (IndexError, TypeError) as error:
            raise Malformed from error
        self.product, macs = self.configuration >> 28, 1 << bits(self.configuration, 0, 4)
        self.commands = []
        if self.product > U85:
            return
        self.name = f"ethos-u{(55, 65, 85)[self.product]}-{macs}"
        self.internal_bytes = 2048 if self.product == U85 else bits(self.configuration, 8, 8) * 1024
        self.internal_bytes //= 2 if self.name == "ethos-u65-512" else 1
        words = iter(words)
        for word in words:
            code, value = word & 0xFFFF, word >> 16
            if code == npu.STOP:
                self.ends_at_its_stop = next(words, None) is None
                return
            if not self._is_command(code):
                raise Malformed
            if code >= 0x4000:
                value = next(words, 0) | (0 if self.product == U55 else bits(value, 0, 8) << 32)
            self.commands.append((code, value))
        raise Malformed

    def _is_command(self, code):
        if code in (npu.RESIZE, npu.BRANCH):
            return self.product == U85
        return code in OPERATIONS or code >> 8 in (0x01, 0x40)

    @staticmethod
    def _unpack(payload):
        words = struct.unpack_from(f"<{len(payload) // 4}I", payload)
        if payload[:4] == b"COP2":
            configuration, separate_io = words[10], bits(words[12], 1)
            start, end = (28 + words[6]) // 4, (24 + words[5]) // 4
        elif payload[:4] == b"COP1":
            at, configuration, separate_io = 1, None, False
            while (action := words[at] & 0xFF) != 2:
                if action not in (1, 3, 4, 5):
                    raise Malformed
                if action == 1:
                    configuration = words[at + 1]
                at += 3 if action == 1 else 1
            start = at + 1
            end = start + (words[at] >> 16 | bits(words[at], 8, 8) << 16)
        else:
            raise Malformed
        if end > len(words):
            raise Malformed
        return int(configuration), separate_io, words[start:end]


class Input(NamedTuple):
    """A feature map that a kernel reads."""

    elements: dict
    """The bytes of each element that is read, by (y, x, c)."""
    needed: tuple
    """For each axis and each index of the output, the indices of the input that it needs."""
    is_pointwise: bool
    """Whether the operation is elementwise or has a kernel of 1x1, and does not upscale."""

    def elements_for(self, position):
        axes = (needed[index] for needed, index in zip(self.needed, position, strict=True))
        return [self.elements[source] for source in product(*axes)]


@dataclass
class Work:
    """The bytes that a kernel, a chain or a DMA touches."""

    reads: set = field(default_factory=set)
    writes: set = field(default_factory=set)
    inputs: list = field(default_factory=list)
    parameters: set = field(default_factory=set)
    """The bytes of weights, scales and indices."""

    def conflicts(self, other):
        return self.writes & (other.reads | other.writes) | self.reads & other.writes


class Region(NamedTuple):
    memory: object
    start: int
    size: float


def size_of(tensor):
    return prod(tensor.shape) * WIDTHS.get(tensor.type, 1)


def span(tensor):
    """The bytes of the arena that a tensor has."""
    if tensor.offset < 0 or (tensor.data and not tensor.is_variable):
        return set()
    return {("arena", tensor.offset + at) for at in range(size_of(tensor))}


def spans(tensors):
    return set().union(*map(span, tensors))


class Run:
    """One operator's stream, run from the first command to the STOP."""

    def __init__(self, stream, regions, defined):
        self.stream, self.regions, self.is_u85 = stream, regions, stream.product == U85
        self.registers = defaultdict(int)
        self.broken, self.allowed, self.facts, self.ends = set(), set(), Counter(), Counter()
        self.defined = set(defined)
        self.written = set()
        self.kernels, self.dmas, self.chain = [], [], None
        for code, value in stream.commands:
            if code in KERNELS:
                self.kernel(code, bits(value, 0, MODE_BITS.get(code, 0)))
            elif code == npu.DMA_START:
                self.dma()
            elif code in (npu.DMA_WAIT, npu.KERNEL_WAIT):
                queue = self.dmas if code == npu.DMA_WAIT else self.kernels
                del queue[: max(0, len(queue) - bits(value, 0, 4))]
            else:
                self.registers[code] = value

    def touch(self, region, address, length):
        """The bytes from an address on, as far as they are within bounds."""
        memory, start, size = self.regions.get(region, Region(None, 0, 0))
        if length and not 0 <= address <= size - length:
            self.broken.add("npu.bounds")
        if length:
            self.ends[region] = max(self.ends[region], address + length)
        return [(memory, start + at) for at in range(max(address, 0), min(address + length, size))]

    def stride(self, code):
        width = 32 if self.stream.product == U55 else 40
        return self.registers[code] - (bits(self.registers[code], width - 1) << width)

    def is_in_memory(self, codes):
        return not (self.is_u85 and bits(self.registers[codes.precision], 14, 2) >= npu.CHAINED)

    def element(self, codes, y, x, c):
        """The bytes of one element of a feature map."""
        precision = self.registers[codes.precision]
        size = 1 << bits(precision, 1 if codes is npu.OFM else 2, 2)
        width0, height0, height1 = (self.registers[codes.tile_sizes + n] + 1 for n in range(3))
        stride_x, stride_y, stride_c = (self.stride(codes.strides + n) for n in range(3))
        tile, height = 0, height0
        if x >= width0:
            tile, x, height = 1, x - width0, height1
        if y >= height:
            tile, y = tile + 2, y - height
        address = self.registers[codes.bases + tile] + y * stride_y
        if bits(precision, 6):
            address += x * 16 * size + c // 16 * stride_c + c % 16 * size
        else:
            address += x * stride_x + c * size
        return self.touch(self.registers[codes.region] & 7, address, size)

    def output(self, shape):
        """The bytes of each element of the OFM, by its position before it is transposed."""
        if not self.is_in_memory(npu.OFM):
            return {}
        precision = self.registers[npu.OFM.precision] if self.is_u85 else 0
        order = {number: name for name, number in npu.ORDERS.items()}[bits(precision, 11, 3)]
        reversed_axis = " HWC"[bits(precision, 9, 2)]
        elements = {}
        for position in product(*map(range, shape)):
            index = {
                axis: size - 1 - at if axis == reversed_axis else at
                for axis, size, at in zip("HWC", shape, position, strict=True)
            }
            elements[position] = self.element(npu.OFM, *(index[axis] for axis in order))
        return elements

    def taps(self, outputs, axis):
        """For each row of the output, the stored rows under its taps. Axis 0 gives columns."""
        registers = self.registers
        size = registers[(npu.KERNEL_WIDTH, npu.KERNEL_HEIGHT)[axis]] + 1
        before = registers[(npu.PAD_LEFT, npu.PAD_TOP)[axis]]
        after = registers[(npu.PAD_RIGHT, npu.PAD_BOTTOM)[axis]]
        word, upscale = registers[npu.KERNEL_STRIDE], bits(registers[npu.IFM_UPSCALE], 0, 2)
        stride = 1 + bits(word, axis) + 2 * bits(word, 6 + 3 * axis, 3)
        rows = range((outputs - 1) * stride + size - before - after)
        needed = []
        for output in range(outputs):
            taps = [
                output * stride + tap - before for tap in range(0, size, 1 + bits(word, 3 + axis))
            ]
            taps = [row for row in taps if row in rows and not (upscale == npu.ZEROS and row % 2)]
            needed.append({row // 2 if upscale else row for row in taps})
        return needed

    def operands(self, code, mode, shape):
        """Yield the registers of each feature map that is read, with what `Input` calls needed."""
        registers = self.registers
        height, width, depth = shape
        same = [[{at} for at in range(size)] for size in shape]
        all_channels = range(registers[npu.IFM_DEPTH] + 1)
        if code == npu.ELEMENTWISE:
            broadcasts = {npu.IFM: registers[npu.IFM_BROADCAST] if self.is_u85 else 0}
            if mode not in (npu.LEAKY_RELU, npu.ABS, npu.CLZ, npu.NOT):
                broadcasts[npu.IFM2] = registers[npu.IFM2_BROADCAST]
            for codes, cut in broadcasts.items():
                if not cut & (npu.U85_SCALAR if self.is_u85 else npu.SCALAR):
                    yield codes, [[{0}] * shape[n] if bits(cut, n) else same[n] for n in range(3)]
        elif code == npu.RESIZE:
            rows, columns = (range(registers[n] + 1) for n in (npu.KERNEL_HEIGHT, npu.KERNEL_WIDTH))
            yield npu.IFM, [[rows] * height, [columns] * width, same[2]]
        elif not (self.is_u85 and (code, mode) == (npu.POOL, npu.NO_POOL)):
            mixes = code == npu.CONV or (code, mode) == (npu.POOL, npu.REDUCE_SUM)
            channels = [all_channels] * depth if mixes else same[2]
            yield npu.IFM, [self.taps(height, 1), self.taps(width, 0), channels]
        if self.is_u85 and (code, mode) == (npu.CONV, 1):
            yield npu.IFM2, [[{0}] * height, [range(depth)] * width, [all_channels] * depth]
        elif self.is_u85 and bits(registers[npu.ACCUMULATOR], 4, 2) == 2:
            yield npu.IFM2, same

    def streams(self, region, bases):
        region = self.registers[region] & 7
        places = [(self.registers[base], bits(self.registers[base + 1], 0, 32)) for base in bases]
        return [byte for place in places for byte in self.touch(region, *place)]

    def parameters(self, code, mode):
        """The bytes of the weights and of the scales."""
        cores = 2 if self.stream.name == "ethos-u65-512" else 1
        has_weights = has_scales = code in (npu.CONV, npu.DEPTHWISE)
        if self.is_u85:
            has_weights &= (code, mode) != (npu.CONV, 1)
            has_scales = not bits(self.registers[npu.OFM.precision], 8)
        weight_bases = npu.WEIGHT_BASES[: 4 if self.is_u85 else cores]
        weights = self.streams(npu.WEIGHT_REGION, weight_bases) if has_weights else []
        scales = self.streams(npu.SCALE_REGION, npu.SCALE_BASES[:cores]) if has_scales else []
        self.facts["weight_bytes"] += len(weights)
        return {*weights, *scales}

    def table(self):
        """The bytes of the lookup table, or None if the kernel uses none."""
        activation = self.registers[npu.ACTIVATION]
        function, start = bits(activation, 0, 5), self.stream.internal_bytes - 2048
        if self.is_u85 and function:
            size = {1: 256, 4: 256, 5: 512, 7: 1024}.get(function, 2048)
            return self.touch(npu.INTERNAL, size * bits(activation, 5, 3), size)
        if not self.is_u85 and function >= 16:
            size = (256, 2048, 1024, 2048)[bits(self.registers[npu.OFM.precision], 1, 2)]
            return self.touch(npu.INTERNAL, start + 256 * (function - 16), size)
        return None

    def kernel(self, code, mode):
        shape = [self.registers[n] + 1 for n in (npu.OFM_HEIGHT, npu.OFM_WIDTH, npu.OFM_DEPTH)]
        parameters, table, output = self.parameters(code, mode), self.table(), self.output(shape)
        work = Work(parameters | set(table or ()), set().union(*output.values()))
        if self.chain is None:
            self.chain = Work()
            self.kernels = [*self.kernels, self.chain][-2:]
        chain = self.chain
        window = (npu.KERNEL_WIDTH, npu.KERNEL_HEIGHT, npu.IFM_UPSCALE)
        has_one_tap = code != npu.RESIZE and not any(self.registers[each] for each in window)
        for codes, needed in self.operands(code, mode, shape):
            if self.is_in_memory(codes):
                positions = product(*(set().union(*axis) for axis in needed))
                elements = {position: self.element(codes, *position) for position in positions}
                chain.inputs.append(Input(elements, needed, has_one_tap or code == npu.ELEMENTWISE))
                work.reads.update(*elements.values())
                self.facts["read_bytes"] += sum(map(len, elements.values()))
        self.facts.update(npu_operations=1, write_bytes=sum(map(len, output.values())))
        if any(not self.is_defined(byte) for byte in work.reads):
            self.broken.add("npu.uninitialized")
        self.write(dict.fromkeys(work.writes, True))
        if table is None and self.stream.name in ("ethos-u55-32", "ethos-u55-64"):
            tables = self.touch(npu.INTERNAL, self.stream.internal_bytes - 2048, 2048)
            work.writes.update(tables)
            self.defined.difference_update(tables)
        for dma in self.dmas:
            self.collide("npu.race", work.conflicts(dma))
        chain.reads |= work.reads
        chain.writes |= work.writes
        chain.parameters |= parameters
        if not (self.is_u85 and bits(self.registers[npu.OFM.precision], 14, 2) == npu.CHAINED):
            self.chain = None
            self.judge_overlap(chain, output)

    def judge_overlap(self, chain, output):
        """A write is harmful if it hits a byte that is needed for another element."""
        self.collide("npu.overlap", chain.parameters & chain.writes)
        writers = defaultdict(set)
        for position, written in output.items():
            for byte in written:
                writers[byte].add(position)
        for each in chain.inputs:
            if not (shared := chain.writes & set().union(*each.elements.values())):
                continue
            needs = {
                at: each.elements_for(at) for at in product(*map(range, map(len, each.needed)))
            }
            starts = {at: [element[:1] for element in needs[at]] for at in needs}
            is_in_place = starts == {at: [output[at][:1]] for at in output}
            is_harmful = any(
                writers[byte] - {at} for at in needs for byte in set().union(*needs[at])
            )
            if is_harmful and not is_in_place:
                self.collide("npu.overlap", shared)
            elif is_harmful or not is_in_place or not each.is_pointwise:
                self.allowed.add("npu.overlap")

    def dma_side(self, region, base, strides, plane, row):
        """The bytes of each row that this side of a DMA may touch in one step."""
        word, length = self.registers[region], self.registers[npu.DMA_LENGTH]
        is_indexed = self.is_u85 and bits(word, 11)
        rows = range(self.registers[npu.DMA_HIGHEST_INDEX] + 1) if is_indexed else [row]
        start = self.registers[base] + plane * self.stride(strides + 1)
        region = npu.INTERNAL if bits(word, 8) else word & 7
        return [self.touch(region, start + at * self.stride(strides), length) for at in rows]

    def dma(self):
        registers = self.registers
        source_word, target_word = (
            registers[npu.DMA_SOURCE_REGION],
            registers[npu.DMA_TARGET_REGION],
        )
        dimensions = bits(source_word, 9, 2) if self.is_u85 else 0
        rows = registers[npu.DMA_ROWS] if dimensions else 1
        planes = registers[npu.DMA_PLANES] if dimensions > 1 else 1
        is_indexed = self.is_u85 and bits(source_word | target_word, 11)
        is_scatter = self.is_u85 and bits(target_word, 11)
        work, origins = Work(), defaultdict(set)
        for plane, row in product(range(planes), range(rows)):
            step = plane, row
            sources = self.dma_side(
                npu.DMA_SOURCE_REGION, npu.DMA_SOURCE, npu.DMA_SOURCE_STRIDES, *step
            )
            targets = self.dma_side(
                npu.DMA_TARGET_REGION, npu.DMA_TARGET, npu.DMA_TARGET_STRIDES, *step
            )
            work.reads.update(*sources)
            work.writes.update(*targets)
            for source, target in product(sources, targets):
                for read, written in zip(source, target, strict=False):
                    origins[written].add(read)
            if is_indexed:
                index = registers[npu.DMA_INDEX] + 4 * (plane * rows + row)
                index += plane * self.stride(npu.DMA_INDEX_SKIP)
                work.parameters.update(self.touch(registers[npu.DMA_INDEX_REGION] & 7, index, 4))
        self.facts.update(dma_operations=1, dma_bytes=planes * rows * registers[npu.DMA_LENGTH])
        self.collide("npu.overlap", work.writes & work.parameters)
        shared = work.writes & work.reads
        if is_indexed or any(origins[byte] != {byte} for byte in shared):
            self.collide("npu.overlap", shared)
        elif shared and any(origins[byte] != {byte} for byte in work.writes):
            self.allowed.add("npu.overlap")
        if not all(map(self.is_defined, work.parameters)):
            self.allowed.add("npu.uninitialized")
        work.reads |= work.parameters
        for kernel in self.kernels:
            self.collide("npu.race", work.conflicts(kernel))
        self.dmas = [*self.dmas, work][-(1 << self.stream.product) :]
        copied = {byte: all(map(self.is_defined, origins[byte])) for byte in work.writes}
        if is_scatter:
            copied = {byte: copied[byte] and self.is_defined(byte) for byte in copied}
        self.write(copied)

    def collide(self, rule, shared):
        """A write to the constants is refused, so what else it would do need not be told."""
        for memory, _ in shared:
            (self.allowed if memory == "constants" else self.broken).add(rule)

    def is_defined(self, byte):
        return byte in self.defined or byte[0] in ("constants", "given")

    def write(self, is_defined_by_byte):
        for byte, is_defined in is_defined_by_byte.items():
            if byte[0] == "constants":
                self.broken.add("npu.constant")
            self.written.add(byte)
            (self.defined.add if is_defined else self.defined.discard)(byte)


class Verdict:
    """The rules that a model breaks, and its facts."""

    def __init__(self, *subgraphs, plan=True):
        self.subgraphs, self.has_plan = subgraphs, plan
        self.broken, self.allowed, self.runs = set(), set(), {}
        self.accelerators, self.undecided = set(), set()
        self.used = Counter()
        self.obscured = set()
        """The rules whose verdict depends on how a checker goes on after a fault or a doubt."""
        self.run_subgraph(0, set())
        if self.broken & {"npu.bounds", "npu.malformed"}:
            self.obscured = RULES - {"npu.bounds", "npu.malformed"}
        self.broken -= self.obscured
        self.allowed |= self.obscured

    def admits(self, rules):
        return self.broken <= set(rules) <= self.broken | self.allowed

    @property
    def facts(self):
        totals = sum((run.facts for run in self.runs.values()), self.used.copy())
        totals["undecided_operators"] = len(self.undecided)
        return {"accelerator": ",".join(sorted(self.accelerators))} | {n: totals[n] for n in FACTS}

    def run_subgraph(self, number, live_outside):
        """Run each operator in turn, and return every byte that may have been written."""
        subgraph = self.subgraphs[number]
        state = State()
        changed = spans(subgraph.tensors[n] for n in subgraph.inputs)
        for step, operator in enumerate(subgraph.operators):
            across = self.live_across(subgraph, step)
            if operator.name == "ethos-u":
                changed |= self.run_stream((number, step), state, across, live_outside)
                continue
            self.read_on_the_cpu(subgraph, operator.inputs, state)
            written = spans(subgraph.tensors[n] for n in operator.outputs)
            for position, called in enumerate(operator.subgraphs):
                live = across - set(operator.outputs)
                if (operator.name, position) == ("WHILE", 0):
                    live |= set(operator.outputs)
                live = spans(subgraph.tensors[n] for n in live)
                written |= self.run_subgraph(called, live_outside | live)
            state.defined -= written
            state.junk -= written
            changed |= written
        self.read_on_the_cpu(subgraph, subgraph.outputs, state)
        return changed

    def live_across(self, subgraph, step):
        """The tensors that live both before and after a step, without the scratches."""

        def touched(operators):
            return {n for each in operators for n in [*each.inputs, *each.outputs] if n >= 0}

        operators = subgraph.operators
        scratches = {n for each in operators if each.name == "ethos-u" for n in each.inputs[2:4]}
        before = touched(operators[:step]) | set(subgraph.inputs)
        after = touched(operators[step + 1 :]) | set(subgraph.outputs)
        variables = {n for n in touched(operators) if subgraph.tensors[n].is_variable}
        return (before & after | variables) - scratches

    def read_on_the_cpu(self, subgraph, numbers, state):
        for number in set(numbers) & state.unwritten.keys():
            if state.unwritten[number]:
                self.broken.add("npu.incomplete")
            if span(subgraph.tensors[number]) & state.junk:
                self.broken.add("npu.uninitialized")

    def regions(self, stream, operator, tensors):
        constants, scratch, fast, *others = (
            tensors[n] for n in operator.inputs[1:] + operator.outputs
        )
        regions = {
            npu.CONSTANTS: Region("constants", 0, size_of(constants)),
            npu.SCRATCH: Region("arena", max(scratch.offset, 0), size_of(scratch)),
            npu.FAST: Region("fast", 0, size_of(fast)),
            npu.INTERNAL: Region("internal", 0, stream.internal_bytes),
        }
        if operator.inputs[2] == operator.inputs[3]:
            regions[npu.FAST] = regions[npu.SCRATCH]
        if stream.separate_io:
            return regions | {3: Region("given", 0, inf), 4: Region("results", 0, inf)}
        for region, tensor in enumerate(others[:5], 3):
            place = ("arena", tensor.offset) if span(tensor) else ("given", region << 40)
            regions[region] = Region(*place, size_of(tensor))
        return regions

    def run_stream(self, place, state, across, live_outside):
        subgraph = self.subgraphs[place[0]]
        operator, tensors = subgraph.operators[place[1]], subgraph.tensors
        inputs = {n: tensors[n] for n in operator.inputs[4:]}
        outputs = {n: tensors[n] for n in operator.outputs}
        try:
            stream = Stream(tensors[operator.inputs[0]].data)
        except Malformed:
            self.broken.add("npu.malformed")
            return set()
        if stream.product > U85:
            self.undecided.add(place)
            self.obscured |= {"npu.uninitialized", "npu.incomplete"}
            return spans(outputs.values())

        variables = spans(each for each in (inputs | outputs).values() if each.is_variable)
        given = spans(each for n, each in inputs.items() if n not in state.unwritten)
        regions = self.regions(stream, operator, tensors)
        run = self.runs[place] = Run(stream, regions, state.defined | given | variables)
        self.accelerators.add(stream.name)
        for region in (npu.SCRATCH, npu.FAST):
            fact = (
                "fast_scratch_used_bytes"
                if regions[region].memory == "fast"
                else "scratch_used_bytes"
            )
            self.used[fact] = max(self.used[fact], run.ends[region])

        has_layout = self.has_plan and not stream.separate_io
        has_layout &= all(each.offset >= -1 for each in inputs.values())
        has_layout &= all(each.offset >= 0 for each in outputs.values())
        has_branch = any(code == npu.BRANCH for code, _ in stream.commands)
        written = {byte for byte in run.written if byte[0] in ("arena", "fast")}
        state.defined = state.defined - written | written & run.defined
        state.junk = state.junk - written | written - run.defined
        if has_layout:
            live = [
                span(tensors[n]) - state.unwritten.get(n, set()) for n in across - outputs.keys()
            ]
            if written & live_outside.union(*live) - variables:
                self.broken.add("npu.clobber")
        for unwritten in state.unwritten.values():
            unwritten -= written
        self.allowed |= run.allowed
        if has_branch or not has_layout:
            self.undecided.add(place)
            self.broken |= run.broken - {"npu.uninitialized"}
            state.junk -= spans(outputs.values())
            state.defined |= spans(outputs.values())
            return written | spans(outputs.values())

        self.broken |= run.broken
        for number, tensor in outputs.items():
            own = span(tensor)
            is_reshape = stream.ends_at_its_stop and own in map(span, inputs.values())
            if tensor.is_variable or (is_reshape and not own & written):
                continue
            if not own & written:
                self.broken.add("npu.incomplete")
                self.obscured |= {"npu.uninitialized", "npu.clobber"}
            state.unwritten.setdefault(number, own - written)
        return written


@dataclass
class State:
    """What the NPU operators of one subgraph have left behind."""

    defined: set = field(default_factory=set)
    junk: set = field(default_factory=set)
    """Bytes into which a DMA copied undefined ones."""
    unwritten: dict = field(default_factory=dict)
    """For each output of an NPU operator so far, by its number, the bytes still to be written."""

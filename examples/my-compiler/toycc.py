"""A toy compiler for a made-up chip: `python toycc.py build` writes `build/net.map`.

It puts operators on devices, places tensors in two memories, links the NPU's code, and schedules an
allreduce over a ring of cores. `--bug` plants a bug in one of those four parts.
"""

import argparse
from collections import namedtuple
from pathlib import Path

SRAM_BYTES, ALIGNMENT, CORES = 16384, 64, 4
CODE_START, INSTRUCTION_BYTES = 0x1000, 16
NPU_TYPES = {"Conv", "Relu", "Add"}
BUGS = ("partitioner", "allocator", "linker", "ring")

Node = namedtuple("Node", "name type inputs size")
NET = (
    Node("image", "Input", (), 3072),
    Node("stem", "Conv", ("image",), 4096),
    Node("stem_relu", "Relu", ("stem",), 4096),
    Node("block", "Conv", ("stem_relu",), 4096),
    Node("skip", "Add", ("stem_relu", "block"), 4096),
    Node("wide", "Conv", ("skip",), 16384),
    Node("scores", "Softmax", ("wide",), 1024),
)

# A compiled program has a list of each of these, and its map has a line for each record.
Operator = namedtuple("Operator", "name type device")
Tensor = namedtuple("Tensor", "name memory offset size first last")
Section = namedtuple("Section", "name address size")
Relocation = namedtuple("Relocation", "section address symbol")
Send = namedtuple("Send", "round source target chunk op")
Program = namedtuple("Program", "operators tensors sections relocations sends")
RECORDS = (Operator, Tensor, Section, Relocation, Send)


def compile_net(net=NET, bug=None):
    operators = partition(net, bug)
    return Program(operators, allocate(net, bug), *link(net, operators, bug), ring_allreduce(bug))


def partition(net, bug):
    supported = NPU_TYPES - {"Add"} if bug == "partitioner" else NPU_TYPES
    return [
        Operator(node.name, node.type, "npu" if node.type in supported else "cpu")
        for node in net
        if node.inputs
    ]


def allocate(net, bug):
    """Give each tensor the lowest free offset in SRAM, or in DRAM if it does not fit there."""
    placed = []
    for step, node in enumerate(net):
        readers = [later for later, other in enumerate(net) if node.name in other.inputs]
        # The bug frees a tensor before its last reader has run, and not after.
        alive = [each for each in placed if each.last >= step + (bug == "allocator")]
        memory, offset = "sram", first_fit(node.size, [t for t in alive if t.memory == "sram"])
        if offset + node.size > SRAM_BYTES:
            memory, offset = "dram", first_fit(node.size, [t for t in alive if t.memory == "dram"])
        placed.append(Tensor(node.name, memory, offset, node.size, step, max([step, *readers])))
    return placed


def first_fit(size, neighbours):
    offset = 0
    for other in sorted(neighbours, key=lambda tensor: tensor.offset):
        if offset + size <= other.offset:
            break
        offset = max(offset, -(-(other.offset + other.size) // ALIGNMENT) * ALIGNMENT)
    return offset


def link(net, operators, bug):
    """Lay out the code. An instruction has an opcode, and then an address for each operand."""
    nodes = {node.name: node for node in net}
    on_npu = [nodes[each.name] for each in operators if each.device == "npu"]
    # The bug counts instructions from 1, so the last one's operands lie beyond the code.
    first = CODE_START + (INSTRUCTION_BYTES if bug == "linker" else 0)
    relocations = [
        Relocation("text", first + number * INSTRUCTION_BYTES + 4 * slot, symbol)
        for number, node in enumerate(on_npu)
        for slot, symbol in enumerate((node.name, *node.inputs), 1)
    ]
    return [Section("text", CODE_START, len(on_npu) * INSTRUCTION_BYTES)], relocations


def ring_allreduce(bug):
    """Each chunk goes round once to be summed, and once more to be handed out."""
    summing = CORES if bug == "ring" else CORES - 1  # the bug adds in one round too many
    return [
        Send(n, core, (core + 1) % CORES, (core - n) % CORES, "reduce" if n < summing else "copy")
        for n in range(2 * (CORES - 1))
        for core in range(CORES)
    ]


def to_map(program):
    records = (record for of_one_sort in program for record in of_one_sort)
    return "".join(f"{type(each).__name__} {' '.join(map(str, each))}\n" for each in records)


def from_map(text):
    sorts, found = {sort.__name__: sort for sort in RECORDS}, {sort: [] for sort in RECORDS}
    for name, *words in map(str.split, text.splitlines()):
        values = (int(word) if word.isdecimal() else word for word in words)
        found[sorts[name]].append(sorts[name](*values))
    return Program(*found.values())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--bug", choices=BUGS)
    arguments = parser.parse_args()
    arguments.folder.mkdir(exist_ok=True)
    text = to_map(compile_net(bug=arguments.bug))
    (arguments.folder / "net.map").write_text(text, encoding="utf-8")

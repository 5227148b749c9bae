import toycc


def documents(program):
    sram = {"name": "sram", "capacity": toycc.SRAM_BYTES, "alignment": toycc.ALIGNMENT}
    buffers = [tensor._asdict() for tensor in program.tensors]
    sections = [section._asdict() for section in program.sections]
    patches = [
        {"address": r.address, "width": 4, "section": r.section, "target": r.symbol}
        for r in program.relocations
    ]
    rounds = [[] for _ in range(1 + max(send.round for send in program.sends))]
    for s in program.sends:
        rounds[s.round].append({"src": s.source, "dst": s.target, "chunk": s.chunk, "op": s.op})
    ring = {"goal": "allreduce", "ranks": toycc.CORES, "chunks": toycc.CORES, "rounds": rounds}
    return [
        {"ipuart": "alloc", "memories": [sram, {"name": "dram"}], "buffers": buffers},
        {"ipuart": "patch", "sections": sections, "patches": patches},
        {"ipuart": "partition", "operators": [op._asdict() for op in program.operators]},
        {"ipuart": "collective", **ring},
    ]


def read(data, name):
    return documents(toycc.from_map(data.decode()))

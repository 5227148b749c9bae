"""The hardest input of each kind."""

import json
import os
import subprocess
import timeit
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import median

from generators import alloc, builds, collective, partition, runtime, xla
from generators.plans import compiled, packet_allreduce, pipelined_alltoall, to_json
from pytest_ipuart import check, loads

from .timing import IPUART, PYTHON, Command, row, side_by_side

_PROBLEMS = 20


def _growth(what, folder, rounds, small, large, limit):
    commands = {name: Command([IPUART, "check", name]) for name in ("small", "large")}
    builds.write(folder / "small", small)
    builds.write(folder / "large", large)
    costs = side_by_side(commands, folder, rounds)
    detail = f"{costs['large'].seconds:.2f} s, {costs['large'].megabytes:.0f} MB"
    return row(what, costs["large"].against(costs["small"]), limit, detail=detail)


def allocations(folder, rounds):
    text = json.dumps(alloc.tile(0) | {"placed": False, "assigned_root_spans": {}})
    parse, decide = (
        min(timeit.repeat(work, number=5, repeat=5 * rounds))
        for work in (lambda: json.loads(text), lambda: loads(text).facts["verdict"])
    )
    yield row(
        f"a failed tile's verdict ({loads(text).facts['verdict']}), against parsing it",
        decide / parse,
        30,
    )
    tables = [alloc.table(size, lanes=size) for size in (10_000, 100_000)]
    yield _growth("100,000 buffers alive at once, against 10,000", folder, rounds, *tables, 12.5)


def plans(folder, rounds):
    sizes = {"small": 10_000, "large": 100_000}
    with ProcessPoolExecutor(1) as pool:  # a child's peak memory starts at its parent's
        for name, values in sizes.items():
            pool.submit(_write_plan, folder / name, values).result()
    costs = side_by_side({name: Command([IPUART, "check", name]) for name in sizes}, folder, rounds)
    small, large = costs.values()
    what = "an XLA plan of 100,000 values, against 10,000"
    yield row(what, large.against(small), 12, detail=f"{large.seconds:.2f} s")
    yield row("  its memory", large.megabytes, 1024, " MB")


def _write_plan(folder, values):
    xla.write(folder, xla.wide(values))


def _placing(what, paths, limit):
    seconds, unplaced = [], 0
    for path in paths:
        started = timeit.default_timer()
        command = [IPUART, "fit", path, "--time-limit", "10", "--format", "json"]
        output = subprocess.run(command, capture_output=True, check=False).stdout
        seconds.append(timeit.default_timer() - started)
        unplaced += json.loads(output)["verdict"] != "fits"
    yield row(f"{what}: not placed, of {len(paths)}", unplaced, 0, "")
    yield row("  the slowest", max(seconds), limit, " s", f"median {median(seconds):.1f} s")


def solver(folder, rounds):
    for spare in (True, False):
        problems = (alloc.dense(seed, spare=spare) for seed in range(_PROBLEMS))
        paths = [builds.write(folder / f"{n}.json", each) for n, each in enumerate(problems)]
        yield from _placing(
            f"dense problems with {'a' if spare else 'no'} spare element", paths, 10
        )


def tables(folder, rounds):
    if stated := os.environ.get("IPUART_MINIMALLOC"):
        paths = sorted(Path(stated, "benchmarks", "challenging").glob("*.csv"))
        yield from _placing("MiniMalloc's challenging tables", paths, 3)
    else:
        print("MiniMalloc's challenging tables: not measured; set IPUART_MINIMALLOC to a checkout")


def schedules(folder, rounds):
    builds.write(folder / "ring.xml", collective.to_xml(collective.ring_allreduce(64, channels=16)))
    commands = {
        "parse": Command([PYTHON, "-c", "import xml.etree.ElementTree as E; E.parse('ring.xml')"]),
        "check": Command([IPUART, "check", "ring.xml"]),
    }
    costs = side_by_side(commands, folder, rounds)
    ratio = costs["check"].against(costs["parse"])
    yield row(
        "a ring of 130,048 steps, against ElementTree",
        ratio,
        3,
        detail=f"{costs['check'].seconds:.2f} s",
    )
    yield row("  its memory", costs["check"].megabytes, 500, " MB")
    pairs = [collective.to_xml(collective.allpairs_allreduce(gpus)) for gpus in (64, 128)]
    yield _growth(
        "all pairs on 128 GPUs, against 64 (4.1 times the steps)", folder, rounds, *pairs, 5
    )


def _proof_seconds(text, rounds):
    """The best of several. A proof is kept with its artifact, so each gets a new one."""

    def once():
        plan, started = loads(text), timeit.default_timer()
        if findings := [each for each in check(plan) if each.severity == "error"]:
            raise SystemExit(f"the benchmark's plan is faulty: {findings[0].message}")
        return timeit.default_timer() - started

    return min(once() for _ in range(rounds))


def execution_plans(folder, rounds):
    with ProcessPoolExecutor(1) as pool:  # a child's peak memory starts at its parent's

        def seconds(plan):
            return pool.submit(_proof_seconds, to_json(plan), rounds).result()

        for what, plan in (
            ("a packet allreduce", packet_allreduce(8, width=8)),
            ("a pipelined alltoall", pipelined_alltoall(8, instances=2)),
        ):
            yield row(f"the proof of {what} on 8 GPUs", seconds(plan), 0.2, " s")
        small, large = (packet_allreduce(gpus, width=gpus) for gpus in (16, 32))
        growth = len(json.dumps(compiled(large))) / len(json.dumps(compiled(small)))
        took = seconds(large)
        what = f"the same allreduce on 32 GPUs, against 16 ({growth:.1f} x the plan)"
        yield row(what, took / seconds(small), round(2 * growth, 1), detail=f"{took:.2f} s")
    builds.write(folder / "plan.json", to_json(large))
    (cost,) = side_by_side({"": Command([IPUART, "check", "plan.json"])}, folder, 1).values()
    yield row("  its memory, whole process", cost.megabytes, 1024, " MB", f"{cost.seconds:.2f} s")


def _compiler_log(megabytes, name):
    lines = megabytes * 10**6 // (200 + len(name))
    fallbacks = [partition.unsupported(f"{name}{n}", "div") for n in range(lines)]
    return partition.render(partition.classifier(fallbacks))


def _runtime_log(megabytes):
    """Sessions at verbose level, as saved on Windows, with one coloured line that is not ASCII."""
    nodes = [("Conv", f"/model/layers.{n}/Conv") for n in range(200)]
    session = runtime.log(
        runtime.START,
        *(runtime.optimiser(f"Fusion{n}", False) for n in range(100)),
        *(line for node in nodes for line in runtime.validation(*node)),
        *(("V", f"Tensor: {name}_{end} created.") for _, name in nodes for end in ("in", "out")),
        *runtime.placements({runtime.QNN: runtime.fused(runtime.QNN), runtime.CPU: nodes[:20]}),
        runtime.MADE,
    ).replace("\n", "\r\n")
    return session * (megabytes * 10**6 // len(session)) + "\x1b[32mdone 🙂\x1b[m\r\n"


_LOGS = {
    "in lines of 200 bytes": lambda megabytes: _compiler_log(megabytes, "/layer/Div_"),
    "in lines of 5 MB": lambda megabytes: _compiler_log(megabytes, "xir::Op{name = (" * 312_500),
    "of ONNX Runtime's sessions": _runtime_log,
}


def _write_log(path, what, megabytes):
    return builds.write(path, _LOGS[what](megabytes)).stat().st_size


def logs(folder, rounds):
    sizes = {"small": 11, "large": 101}
    commands = {name: Command([IPUART, "check", name]) for name in sizes}
    for what in _LOGS:
        with ProcessPoolExecutor(1) as pool:  # a child's peak memory starts at its parent's
            _, size = [pool.submit(_write_log, folder / n, what, sizes[n]).result() for n in sizes]
        small, large = side_by_side(commands, folder, rounds).values()
        detail = f"{large.seconds:.2f} s"
        yield row(f"a 100 MB log, against 10 MB, {what}", large.against(small), 12, detail=detail)
        detail = f"{large.megabytes:.0f} MB"
        yield row("  its memory, over its size", large.megabytes * 2**20 / size, 3, detail=detail)

"""The hardest input of each kind."""

import json
import subprocess
import timeit
from concurrent.futures import ProcessPoolExecutor

from generators import alloc, builds, collective, partition, xla
from pytest_ipuart import loads

from .timing import IPUART, PYTHON, Command, row, side_by_side

_PROBLEMS = 20


def _growth(what, folder, rounds, small, large, limit):
    commands = {name: Command([IPUART, "check", name]) for name in ("small", "large")}
    builds.write(folder / "small", small)
    builds.write(folder / "large", large)
    costs = side_by_side(commands, folder, rounds)
    detail = f"{costs['large'].seconds:.2f} s, {costs['large'].megabytes:.0f} MB"
    return row(what, costs["large"].seconds / costs["small"].seconds, limit, detail=detail)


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
    yield row(what, large.seconds / small.seconds, 12, detail=f"{large.seconds:.2f} s")
    yield row("  its memory", large.megabytes, 1024, " MB")


def _write_plan(folder, values):
    xla.write(folder, xla.wide(values))


def solver(folder, rounds):
    for spare in (True, False):
        seconds, unplaced = [], 0
        for seed in range(_PROBLEMS):
            builds.write(folder / "dense.json", alloc.dense(seed, spare=spare))
            started = timeit.default_timer()
            command = [IPUART, "fit", "dense.json", "--time-limit", "10", "--format", "json"]
            output = subprocess.run(command, cwd=folder, capture_output=True, check=False).stdout
            seconds.append(timeit.default_timer() - started)
            unplaced += json.loads(output)["verdict"] != "fits"
        what = f"dense problems with {'a' if spare else 'no'} spare element"
        yield row(f"{what}: not placed, of {_PROBLEMS}", unplaced, 0, "")
        yield row(
            "  the slowest",
            max(seconds),
            10,
            " s",
            f"median {sorted(seconds)[_PROBLEMS // 2]:.1f} s",
        )


def schedules(folder, rounds):
    builds.write(folder / "ring.xml", collective.to_xml(collective.ring_allreduce(64, channels=16)))
    commands = {
        "parse": Command([PYTHON, "-c", "import xml.etree.ElementTree as E; E.parse('ring.xml')"]),
        "check": Command([IPUART, "check", "ring.xml"]),
    }
    costs = side_by_side(commands, folder, rounds)
    ratio = costs["check"].seconds / costs["parse"].seconds
    yield row(
        "a ring of 130,048 steps, against ElementTree",
        ratio,
        8,
        detail=f"{costs['check'].seconds:.2f} s",
    )
    yield row("  its memory", costs["check"].megabytes, 500, " MB")
    pairs = [collective.to_xml(collective.allpairs_allreduce(gpus)) for gpus in (64, 128)]
    yield _growth(
        "all pairs on 128 GPUs, against 64 (4.1 times the steps)", folder, rounds, *pairs, 5
    )


def logs(folder, rounds):
    def log(megabytes, name):
        lines = megabytes * 10**6 // (200 + len(name))
        return partition.render(
            partition.classifier([partition.unsupported(f"{name}{n}", "div") for n in range(lines)])
        )

    for what, name in (
        ("lines of 200 bytes", "/layer/Div_"),
        ("lines of 5 MB", "xir::Op{name = (" * 312_500),
    ):
        yield _growth(
            f"a 100 MB log, against 10 MB, in {what}",
            folder,
            rounds,
            log(11, name),
            log(101, name),
            12,
        )

"""Our verdicts on random plans, held to what a real TFLite Micro does with them."""

import os
import re
import subprocess
import sys
from pathlib import Path
from random import Random

import pytest

from generators.tflite import TYPES, Tensor, filters, model
from generators.tflite_programs import moved, program

from ..support import artifact, configure, errors, write
from .test_vela import CORES, vela

RUNNER = Path(__file__).with_name("run_tflite_micro.py")
SEEDS = range(600 if os.environ.get("IPUART_HYPOTHESIS") == "long" else 30)
MOVES = 60


def run(action, *contents):
    """The runtime stops at the first model that it refuses, crashes on or hangs in."""
    paths = [write(f"{number}.tflite", content) for number, content in enumerate(contents)]
    command = [sys.executable, RUNNER, action, *paths]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_plan_that_passes_computes_the_same_as_no_plan(seed):
    """Each move that passes is kept, so that the plans grow ever tighter."""
    random = Random(seed)
    subgraphs = program(random, depth=seed % 3)
    passed = [model(*subgraphs, plan=False)]
    for _ in range(MOVES):
        candidate = moved(random, subgraphs)
        if not errors(content := model(*candidate)):
            subgraphs = candidate
            passed.append(content)
    ran = run("invoke", *passed)
    results = ran.stdout.splitlines()
    assert ran.returncode == 0, f"{len(results)}.tflite ends the runtime: {ran.stderr[-300:]}"
    assert len(results) == len(passed) > 5
    assert [number for number, each in enumerate(results) if each != results[0]] == []


@pytest.mark.parametrize(("core", "broken"), [("regor", []), ("legacy", ["alloc.overlap"])])
def test_velas_older_core_loses_the_state_of_a_filter(core, broken):
    found = errors(vela([filters()], *CORES[core]))
    contents = (Path(name).read_bytes() for name in ("model.tflite", "build/model_vela.tflite"))
    right, planned = run("invoke", *contents).stdout.splitlines()
    assert (found, planned != right) == (broken, bool(broken))


@pytest.mark.parametrize("seed", SEEDS[: len(SEEDS) // 3])
def test_the_headroom_is_what_the_runtimes_own_planner_leaves(seed):
    """Its planner fills the arena's head. Variables lie apart, after a few bytes of padding."""
    configure(f"alloc = {{ capacity = {2**20} }}")
    random = Random(seed)
    apart = program(random, depth=seed % 3)

    def partly_planned(tensor, share):
        offset = -1 if random.random() < share else tensor.offset // 64 * 16
        return tensor._replace(offset=max(offset, 0) if tensor.is_variable else offset)

    contents = [
        model(*(g._replace(tensors=[partly_planned(t, share) for t in g.tensors]) for g in apart))
        for share in (0.2, 0.5, 0.8, 1)
    ]
    accounts = run("load", *contents).stderr.split("Arena allocation total")[1:]
    for content, account in zip(contents, accounts, strict=True):
        used = re.findall(r"(?:allocation head|variable buffer data' used) (\d+)", account)
        needed = 2**20 - artifact(content).facts["headroom_bytes"]
        assert abs(sum(map(int, used)) - needed) < 16


@pytest.mark.parametrize("data", [b"", bytes(64)], ids=["in the arena", "constant"])
@pytest.mark.parametrize("type", TYPES)
def test_we_refuse_the_types_that_the_runtime_refuses(type, data):
    (main,) = program(Random(0), depth=0)
    tensors = [*main.tensors, Tensor("extra", 4096, (4,), type, data)]
    content = model(main._replace(tensors=tensors))
    assert errors(content) == (["alloc.refused"] if run("load", content).returncode else [])


@pytest.mark.parametrize(("shape", "broken"), [((0,), []), ((4,), ["alloc.refused"])])
def test_we_refuse_the_intermediates_that_the_runtime_refuses(shape, broken):
    (main,) = program(Random(0), depth=0)
    first, *others = main.operators
    operators = [first._replace(intermediates=(len(main.tensors),)), *others]
    tensors = [*main.tensors, Tensor("extra", shape=shape)]
    content = model(main._replace(tensors=tensors, operators=operators))
    assert (errors(content), run("load", content).returncode != 0) == (broken, bool(broken))

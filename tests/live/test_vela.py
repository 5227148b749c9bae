"""The plans of a real Vela."""

import csv
import re
import subprocess
import sys
from pathlib import Path

import pytest

from generators import tflite
from generators.tflite import Operator, Subgraph, Tensor
from pytest_ipuart import check, diff, load

from ..support import configure, write

U55 = ["--accelerator-config", "ethos-u55-128", "--system-config", "Ethos_U55_High_End_Embedded"]
SHARED = [*U55, "--config", "Arm/vela.ini", "--memory-mode", "Shared_Sram"]
CORES = {"regor": [], "legacy": ["--debug-force-legacy-core"]}


def vela(subgraphs, *options, folder="build"):
    source = write("model.tflite", tflite.model(*subgraphs, plan=False))
    command = [sys.executable, "-m", "ethosu.vela", source, "--output-dir", folder, *SHARED]
    subprocess.run([*command, *options], check=True, capture_output=True)
    return load(f"{folder}/model_vela.tflite")


def sram_bytes(folder="build"):
    (summary,) = Path(folder).glob("*_summary_*.csv")
    (row,) = csv.DictReader(summary.read_text(encoding="utf-8").splitlines())
    return round(float(row["sram_memory_used"]) * 1024)


def branching(type, *, with_skip):
    """Vela cannot take a condition as an input, so this one is worked out."""
    main, *branches = tflite.branching(type=type)
    x, flag = main.inputs
    number = len(main.tensors)
    tensors = [*main.tensors, *(Tensor(name, shape=(1,), type="int32") for name in "ij")]
    operators = [Operator("LESS", [number, number + 1], [flag]), *main.operators]
    if not with_skip:
        less, _, branch, add = operators
        operators = [less, branch, add._replace(inputs=branch.outputs * 2)]
    return [Subgraph(tensors, operators, [x, number, number + 1], main.outputs), *branches]


def looping(*, with_skip):
    def pair(name):
        return [Tensor(f"{name}_i", shape=(1,), type="int32"), Tensor(f"{name}_x", shape=(1, 64))]

    one = Tensor("one", shape=(1,), type="int32", data=(1).to_bytes(4, "little"))
    main = [*pair("start"), *pair("end"), Tensor("y", shape=(1, 64))]
    condition = [*pair("test"), one, Tensor("go_on", shape=(1,), type="bool")]
    after = Operator("ADD", [3, 1 if with_skip else 3], [4])
    outer = [Operator("WHILE", [0, 1], [2, 3], (1, 2)), after]
    inner = [Operator("ADD", [0, 4], [2]), Operator("MUL", [1, 1], [3])]
    return [
        Subgraph(main, outer, [0, 1], [4]),
        Subgraph(condition, [Operator("LESS", [0, 2], [3])], [0, 1], [3], "condition"),
        Subgraph([*pair("old"), *pair("new"), one], inner, [0, 1], [2, 3], "body"),
    ]


@pytest.mark.parametrize("core", CORES.values(), ids=CORES)
def test_no_false_alarm_and_the_compilers_own_figure(core):
    plan = vela([tflite.convolutions()], *core)
    assert check(plan) == []
    assert (plan.facts["arena_bytes"], plan.facts["cpu_operators"]) == (sram_bytes(), 0)


@pytest.mark.parametrize(
    ("subgraphs", "core"),
    [(branching("int8", with_skip=False), "regor"), (looping(with_skip=False), "legacy")],
    ids=["if", "while"],
)
def test_no_false_alarm_around_control_flow(subgraphs, core):
    """The other core cannot compile each of these."""
    plan = vela(subgraphs, *CORES[core])
    assert (check(plan), plan.facts["npu_operators"] > 0) == ([], True)


def test_velas_fault_on_a_float_branch_is_found():
    found = check(vela(branching("float32", with_skip=True)))
    assert {finding.rule for finding in found} == {"alloc.overlap", "partition.no_offload"}
    assert any("skip must outlast IF" in finding.message for finding in found)


def test_velas_fault_on_the_copies_into_a_loop_is_found():
    (finding,) = check(vela(looping(with_skip=True), *CORES["legacy"]))
    assert (finding.rule, finding.message.split()[:3]) == (
        "alloc.overlap",
        ["end_x", "and", "old_i"],
    )


@pytest.mark.parametrize("core", CORES.values(), ids=CORES)
def test_a_float_model_leaves_nothing_on_the_npu(core):
    tensors = [Tensor(name, shape=(1, 8), type="float32") for name in "xy"]
    plan = vela([Subgraph(tensors, [Operator("MUL", [0, 0], [1])], [0], [1])], *core)
    assert [finding.rule for finding in check(plan)] == ["partition.no_offload"]


def test_a_larger_model_outgrows_the_board(pytester):
    small = vela([tflite.convolutions(side=32)])
    configure(f"alloc = {{ capacity = {sram_bytes()} }}")
    first = pytester.runpytest("--ipu-artifacts=build", "--snapshot-update")
    first.assert_outcomes(passed=2)
    assert "warning" not in first.stdout.str()
    lead, *_ = diff(small, vela([tflite.convolutions(side=48)]))
    assert f"-> {sram_bytes():,} (+" in lead.message
    second = pytester.runpytest("--ipu-artifacts=build")
    second.assert_outcomes(failed=2)
    second.stdout.fnmatch_lines(["*alloc.range: * beyond the board's arena*"])


def stages(*names):
    """Each stage is a convolution for the NPU, and then a custom operator for the CPU."""
    tensors, operators = tflite.convolutions(layers=0).tensors, []
    for name in names:
        before, shape = len(tensors) - 1, tensors[-1].shape
        tensors += [Tensor(f"{name}/{part}", shape=shape) for part in ("conv", "norm")]
        operators.append(Operator("CONV_2D", [before, 0, 1], [before + 1]))
        operators.append(Operator("MyNorm", [before + 1], [before + 2]))
    return [Subgraph(tensors, operators, [2], [len(tensors) - 1])]


def test_an_added_layer_is_named_and_nothing_is_suspect(ipuart):
    vela(stages("stem", "body", "head"))
    assert ipuart("accept", "build").status == 0
    vela(stages("stem", "extra", "body", "head"))
    found = ipuart("diff", "golden", "build", "--format", "json").json
    (model,) = found["artifacts"]
    told = {change["change"]: change["message"] for change in model["changes"]}
    assert set(re.findall(r"added (\w+)/", told["alloc.added"])) == {"extra"}
    assert told.keys().isdisjoint({"alloc.removed", "alloc.resized", "alloc.shorter"})
    assert "suspect" not in {group["effect"] for group in found["groups"]}

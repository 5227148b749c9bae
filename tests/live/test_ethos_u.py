"""The command streams of a real Vela."""

import multiprocessing
from collections import Counter
from functools import partial
from pathlib import Path
from tempfile import mkdtemp

import pytest
from ethosu.vela import vela

from generators import vela_graphs as graphs
from generators.vela_graphs import VALID, Graph
from generators.vela_random_graphs import random_graph
from pytest_ipuart import check, diff, load

SYSTEMS = {
    "u55": "Ethos_U55_High_End_Embedded",
    "u65": "Ethos_U65_High_End",
    "u85": "Ethos_U85_SYS_DRAM_Mid",
}
ACCELERATORS = [
    *(f"u55-{macs}" for macs in (32, 64, 128, 256)),
    *(f"u65-{macs}" for macs in (256, 512)),
    *(f"u85-{macs}" for macs in (128, 256, 512, 1024, 2048)),
]
LEGACY = "--debug-force-legacy-core"
TARGETS = [
    (accelerator, memory, core)
    for accelerator in ACCELERATORS
    for memory in ("Sram_Only", "Shared_Sram", "Dedicated_Sram")
    for core in ("regor", "legacy")
    if (accelerator[:3], memory) != ("u55", "Dedicated_Sram")
    and (accelerator[:3], core) != ("u85", "legacy")
]

# Vela keeps state between runs and may crash, so each run has a process. Forking spares the import.
PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload(["ethosu.vela.vela", "pytest"])


def compiled(graph, accelerator, *options, memory="Shared_Sram"):
    """Return what Vela makes of a graph, or None if it gives up."""
    folder = Path(mkdtemp(dir=".")).resolve()
    source, result = folder / "model.tflite", folder / "model_vela.tflite"
    source.write_bytes(graph.tflite())
    arguments = [
        *(str(source), "--output-dir", str(folder), "--config", "Arm/vela.ini"),
        *("--accelerator-config", f"ethos-{accelerator}", "--memory-mode", memory),
        *("--system-config", SYSTEMS[accelerator[:3]], *options),
    ]
    process = PROCESSES.Process(target=vela.main, args=[arguments], daemon=True)
    process.start()
    process.join()
    return load(result) if result.exists() else None


def broken_rules(model):
    return {finding.rule for finding in check(model)} - {"partition.no_offload"}


def is_proved(model):
    facts = model.facts
    return not check(model) and facts["npu_operations"] > 0 and facts["undecided_operators"] == 0


def cases(*rows):
    """Name each row after its graph."""
    return [pytest.param(*row, id=getattr(row[0], "func", row[0]).__name__) for row in rows]


MISCOMPILED = cases(
    (graphs.mirror_pad_then_reshape, "u55-128", "npu.uninitialized"),
    (graphs.transpose_conv_then_pad, "u85-256", "npu.incomplete"),
    (graphs.chain_then_pad, "u85-256", "npu.incomplete"),
    (graphs.chain_then_concatenation, "u85-256", "npu.incomplete"),
    (graphs.bilinear_resize_then_pad, "u55-128", "npu.incomplete"),
    (graphs.kept_across_a_branch, "u55-128", "npu.uninitialized"),
    (graphs.transpose_then_table, "u55-64", "npu.bounds"),
    (graphs.transpose_table_then_pad, "u55-128", "npu.incomplete"),
    (graphs.slice_then_matmul, "u55-128", "npu.bounds"),
)
AVOIDED = cases(
    (graphs.mirror_pad_then_reshape, "u55-128", ["--ignore-ops", "MIRROR_PAD"]),
    (partial(graphs.mirror_pad_then_reshape, between=Graph.copy), "u55-128", []),
    (graphs.transpose_conv_then_pad, "u85-256", ["--ignore-ops", "PAD"]),
    (partial(graphs.transpose_conv_then_pad, between=Graph.copy), "u85-256", []),
    (graphs.chain_then_pad, "u85-256", ["--ignore-ops", "PAD"]),
    (graphs.chain_then_pad, "u85-256", ["--disable-chaining"]),
    (partial(graphs.chain_then_pad, between=Graph.copy), "u85-256", []),
    (graphs.chain_then_concatenation, "u85-256", ["--disable-chaining"]),
    (graphs.bilinear_resize_then_pad, "u55-128", ["--ignore-ops", "PAD"]),
    (graphs.kept_within_the_branches, "u55-128", []),
    (graphs.transpose_then_table, "u55-64", ["--ignore-ops", "TRANSPOSE"]),
    (graphs.transpose_table_then_pad, "u55-128", ["--ignore-ops", "TRANSPOSE"]),
    (graphs.slice_then_matmul, "u55-128", ["--ignore-ops", "STRIDED_SLICE"]),
)
MISCOMPILED_BY_LEGACY = cases(
    (graphs.elementwise_on_a_needed_input, [], "npu.clobber"),
    (graphs.valid_transpose_conv, [], "npu.overlap"),
    (graphs.pad_then_aligned_resize, [], "npu.uninitialized"),
    (graphs.square_transpose_then_table, [], "npu.uninitialized"),
    (graphs.table_then_reshape, [], "npu.bounds"),
    (graphs.slice_then_strided_kernel, [], "npu.uninitialized"),
    (graphs.weights_in_uneven_slices, ["--arena-cache-size", "2500"], "npu.bounds"),
)


@pytest.mark.parametrize(("graph", "accelerator", "rule"), MISCOMPILED)
def test_a_miscompile_of_regor_is_found(graph, accelerator, rule):
    assert rule in broken_rules(compiled(graph(), accelerator))


@pytest.mark.parametrize(("graph", "accelerator", "options"), AVOIDED)
def test_a_miscompile_of_regor_can_be_avoided(graph, accelerator, options):
    assert is_proved(compiled(graph(), accelerator, *options))


@pytest.mark.parametrize(("graph", "options", "rule"), MISCOMPILED_BY_LEGACY)
def test_a_miscompile_of_the_legacy_core_is_found_and_regor_avoids_it(graph, options, rule):
    assert rule in broken_rules(compiled(graph(), "u55-128", *options, LEGACY))
    assert is_proved(compiled(graph(), "u55-128", *options))


@pytest.mark.parametrize(
    ("graph", "target", "named"),
    [
        (graphs.mirror_pad_then_reshape, ["u55-128"], "MIRROR_PAD"),
        (graphs.transpose_conv_then_pad, ["u85-256"], "--ignore-ops PAD"),
        (graphs.chain_then_pad, ["u85-256"], "--disable-chaining"),
        (graphs.kept_across_a_branch, ["u55-128"], "WHILE"),
        (graphs.transpose_then_table, ["u55-64"], "--ignore-ops TRANSPOSE"),
        (graphs.transpose_table_then_pad, ["u55-128"], "--ignore-ops TRANSPOSE"),
        (graphs.slice_then_matmul, ["u55-128"], "BATCH_MATMUL"),
        (graphs.table_then_reshape, ["u55-128", LEGACY], "RESHAPE"),
        (graphs.weights_in_uneven_slices, ["u55-128", LEGACY, "--arena-cache-size=2500"], "cache"),
        (graphs.elementwise_on_a_needed_input, ["u55-128", LEGACY], "elementwise"),
        (graphs.valid_transpose_conv, ["u55-128", LEGACY], "TRANSPOSE_CONV"),
        (graphs.pad_then_aligned_resize, ["u55-128", LEGACY], "RESIZE_NEAREST_NEIGHBOR"),
        (graphs.square_transpose_then_table, ["u55-128", LEGACY], "LOGISTIC"),
    ],
)
def test_the_advice_names_the_graph_or_what_avoids_it(graph, target, named):
    assert named in check(compiled(graph(), *target))[0].cure


TABLES = {"LOGISTIC", "TANH", "HARD_SWISH", "LEAKY_RELU"}
ELEMENTWISE = {"ADD", "SUB", "MUL", "MINIMUM", "MAXIMUM", "ABS", *TABLES}
OFTEN_ON_THE_CPU = {"Custom", "GATHER", "BATCH_MATMUL", "TRANSPOSE", "MEAN", "MINIMUM", "MAXIMUM"}
SMALL_CACHE = 20_000


def invites_a_known_miscompile(graph, accelerator, options):
    """Say whether a graph has the layers of one of the minimal graphs, or any control flow."""
    makers = {x: operator.name for operator in graph.operators for x in operator.outputs}
    readers = Counter(x for operator in graph.operators for x in set(operator.inputs))

    def feeds(first, second):
        seconds = (operator for operator in graph.operators if operator.name in second)
        return any(makers.get(x) in first for operator in seconds for x in operator.inputs)

    def may_overwrite_its_input(operator):
        shared = {makers.get(x) for x in operator.inputs if readers[x] > 1}
        return operator.name in ELEMENTWISE and not shared.isdisjoint(OFTEN_ON_THE_CPU)

    if graph.called:
        return True
    if LEGACY in options:
        heaviest = max(len(tensor.data) for tensor in graph.tensors)
        return (
            any(map(may_overwrite_its_input, graph.operators))
            or ("--arena-cache-size" in options and heaviest > SMALL_CACHE // 2)
            or ("TRANSPOSE_CONV", (VALID, 1, 1)) in {(o.name, o.options) for o in graph.operators}
            or feeds({"PAD"}, {"RESIZE_NEAREST_NEIGHBOR"})
            or feeds({"TRANSPOSE"}, TABLES)
            or feeds(TABLES, {"RESHAPE"})
            or feeds({"STRIDED_SLICE"}, {"CONV_2D", "DEPTHWISE_CONV_2D"})
        )
    if feeds({"MIRROR_PAD"}, {"RESHAPE"}):
        return True
    if accelerator.startswith("u85"):
        return feeds({"TRANSPOSE_CONV", *ELEMENTWISE}, {"PAD", "CONCATENATION"})
    return (
        feeds({"RESIZE_BILINEAR"}, {"PAD"})
        or feeds({"TRANSPOSE"}, TABLES)
        or feeds({"STRIDED_SLICE"}, {"BATCH_MATMUL"})
    )


SCHEDULES = [
    ["--optimise", "Size"],
    ["--optimise", "Performance"],
    ["--optimise", "Performance", "--arena-cache-size", str(SMALL_CACHE)],
]


@pytest.mark.parametrize("target", TARGETS, ids="-".join)
def test_a_random_graph_is_proved_or_is_a_known_miscompile(target):
    accelerator, memory, core = target
    count, proved = 16, 0
    first = TARGETS.index(target) * count
    for seed in range(first, first + count):
        graph, options = random_graph(seed), SCHEDULES[seed % 3]
        if core == "legacy":
            options = [*options, LEGACY]
        elif seed % 4 == 0:
            options = [*options, "--cop-format", "COP2"]
        model = compiled(graph, accelerator, *options, memory=memory)
        if model is None:
            continue
        if is_proved(model):
            proved += 1
        elif not invites_a_known_miscompile(graph, accelerator, options):
            assert (broken_rules(model), model.facts["undecided_operators"]) == (set(), 0), seed
    assert proved >= count * 2 / 3


@pytest.mark.parametrize("accelerator", ["u55-128", "u65-512", "u85-256"])
def test_a_detector_is_proved_and_new_weights_are_no_drift_of_the_npu(accelerator):
    old, new = (
        compiled(graphs.detector(320, weights=seed), accelerator, "--arena-cache-size", "100000")
        for seed in (1, 2)
    )
    assert is_proved(old)
    assert old.facts["weight_bytes"] != new.facts["weight_bytes"]
    assert [each.change for each in diff(old, new) if each.change.startswith("npu.")] == []


@pytest.mark.parametrize(("seed", "accelerator"), list(enumerate(ACCELERATORS, 2)))
def test_new_weights_in_a_random_graph_are_no_drift_of_the_npu(seed, accelerator):
    old, new = (compiled(random_graph(seed, weights), accelerator) for weights in (1, 2))
    assert [each.change for each in diff(old, new) if each.change.startswith("npu.")] == []


@pytest.mark.parametrize("other", ["u55-256", "u65-256", "u85-128"])
def test_another_accelerator_leads_the_drift_and_is_suspect(other):
    graph = graphs.chain_then_pad(between=Graph.copy)
    old, new = compiled(graph, "u55-128"), compiled(graph, other)
    lead, *_ = diff(old, new)
    assert (lead.change, lead.effect) == ("npu.accelerator", "suspect")
    assert new.facts["accelerator"] == f"ethos-{other}"
    assert f"ethos-{other}" in lead.message


@pytest.mark.parametrize("accelerator", ["u55-128", "u85-256"])
def test_separate_regions_for_inputs_and_outputs_leave_the_proof_undecided(accelerator):
    graph = graphs.chain_then_pad(between=Graph.copy)
    model = compiled(graph, accelerator, "--cop-format", "COP2", "--separate-io-regions")
    found = {(finding.rule, finding.severity) for finding in check(model)}
    assert found == {("alloc.undecided", "warning")}
    assert model.facts["undecided_operators"] > 0

"""What the programs of a real XLA send, compiled for the CPU and for an H100."""

import os
import platform
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from jax.sharding import Mesh

from pytest_ipuart import (
    ArtifactError,
    ArtifactWarning,
    assert_collectives,
    check,
    collectives_of,
    diff,
    load,
)

from ..support import ROOT, write
from . import sharded
from .conftest import JAX_STEP
from .sharded import BATCH, LAYERS, MICROBATCHES, WIDTH, compiled, place_of

F32_MATRIX = WIDTH * WIDTH * 4

needs_the_cuda_plugin = pytest.mark.skipif(
    (sys.platform, platform.machine()) != ("linux", "x86_64"),
    reason="the requirements install the CUDA plugin only on Linux for x86-64",
)


@pytest.fixture(params=["cpu", pytest.param("h100", marks=needs_the_cuda_plugin)])
def target(request):
    return request.param


@pytest.fixture
def against_a_golden(pytester):
    """Stores one program's snapshot, and gives the run that compares another program with it."""
    write(
        "test_step.py",
        "from pytest_ipuart import collectives_of\n"
        "def test_step(step, ipu_snapshot):\n"
        "    assert collectives_of(step) == ipu_snapshot\n",
    )

    def run(program, *options):
        class Plugin:
            @pytest.fixture
            def step(self):
                return program

        return pytester.runpytest(*options, plugins=[Plugin()])

    def compare(old, new):
        run(old, "--snapshot-update").assert_outcomes(passed=1)
        return run(new)

    return compare


def changes_between(old, new):
    return diff(collectives_of(old), collectives_of(new)).changes


def names(text, mark):
    return re.search(rf"{re.escape(place_of(mark))}\b", text) is not None


@pytest.fixture
def assert_caught(against_a_golden):
    """Checks that both a budget and a golden fail, and that both name the marked line."""

    def assert_caught(old, new, *, fact, change, mark):
        budget = {fact: collectives_of(old).facts[fact]}
        assert_collectives(old, max=budget)
        with pytest.raises(AssertionError, match=r"expect\.failed") as failure:
            assert_collectives(new, max=budget)
        assert names(str(failure.value), mark)

        (found,) = (each for each in changes_between(old, new) if each.change == change)
        assert found.effect == "worse"
        assert names(found.message, mark)

        ran = against_a_golden(old, new)
        ran.assert_outcomes(failed=1)
        assert change in ran.stdout.str()
        assert names(ran.stdout.str(), mark)

    return assert_caught


def test_a_wrong_constraint_fails(target, assert_caught):
    old, new = (
        compiled(sharded.fsdp, target),
        compiled(sharded.fsdp_with_a_wrong_constraint, target),
    )
    assert collectives_of(new).facts["largest_all_gather_bytes"] == BATCH * WIDTH * 4
    fact = "largest_all_gather_bytes"
    assert_caught(old, new, fact=fact, change="collective.added", mark="constraint")


@needs_the_cuda_plugin
def test_a_wider_all_reduce_fails_on_the_gpu(assert_caught):
    old = compiled(sharded.accumulation, "h100")
    new = compiled(sharded.accumulation_in_float32, "h100")
    assert collectives_of(old).facts["all_reduce_bytes"] == F32_MATRIX // 2
    assert collectives_of(new).facts["all_reduce_bytes"] == F32_MATRIX
    assert_caught(old, new, fact="sent_bytes", change="collective.type", mark="float32")


def test_the_cpu_hides_a_wider_all_reduce_as_it_widens_them_all():
    old = compiled(sharded.accumulation, "cpu")
    assert collectives_of(old).facts["all_reduce_bytes"] == F32_MATRIX
    assert collectives_of(old) == collectives_of(compiled(sharded.accumulation_in_float32, "cpu"))


def test_a_larger_all_reduce_fails(target, assert_caught):
    old = compiled(sharded.accumulation, target)
    new = compiled(sharded.accumulation_after_the_reduction, target)
    assert_caught(old, new, fact="largest_bytes", change="collective.resized", mark="larger")


def test_an_all_reduce_moved_into_a_scan_fails(target, assert_caught):
    old = compiled(sharded.accumulation, target)
    new = compiled(sharded.accumulation_that_clips_in_the_scan, target)
    assert collectives_of(new).facts["all_reduce_count"] == MICROBATCHES
    assert_caught(old, new, fact="all_reduce_count", change="collective.runs", mark="clipped")


def test_only_the_gpu_moves_a_plain_sum_out_of_the_scan_again(target):
    step = compiled(sharded.accumulation_that_reduces_in_the_scan, target)
    assert (
        collectives_of(step).facts["all_reduce_count"] == {"cpu": MICROBATCHES, "h100": 1}[target]
    )


def test_a_sum_that_became_a_maximum_is_suspect(target, against_a_golden):
    old = compiled(sharded.accumulation, target)
    new = compiled(sharded.accumulation_by_maximum, target)
    assert collectives_of(old).facts == collectives_of(new).facts
    (found,) = changes_between(old, new)
    assert (found.change, found.effect) == ("collective.reducer", "suspect")
    assert names(found.message, "maximum")
    against_a_golden(old, new).assert_outcomes(failed=1)


@pytest.mark.parametrize(
    ("original", "rewritten"),
    [
        (sharded.fsdp, sharded.fsdp_refactored),
        (sharded.accumulation, sharded.accumulation_renamed),
        (sharded.accumulation, sharded.accumulation_over_two_axes),
        (sharded.chain, sharded.chain_unrolled),
        (sharded.chain, sharded.chain_partly_unrolled),
    ],
)
def test_a_harmless_rewrite_passes(target, original, rewritten, against_a_golden):
    old, new = compiled(original, target), compiled(rewritten, target)
    assert old.as_text() != new.as_text()
    facts = collectives_of(old).facts
    assert facts["collectives"] > 0
    assert_collectives(new, min=facts, max=facts)
    against_a_golden(old, new).assert_outcomes(passed=1)


def test_layers_that_the_compiler_joins_after_unrolling_send_the_same_bytes(target):
    old, new = compiled(sharded.fsdp, target), compiled(sharded.fsdp_unrolled, target)
    assert collectives_of(old).facts["sent_bytes"] == collectives_of(new).facts["sent_bytes"]
    told = {(each.change, each.effect) for each in changes_between(old, new)}
    assert told == {("collective.combined", "better")}


def test_a_loop_with_no_trip_count_leaves_a_budget_on_a_total_unanswered(target):
    step = compiled(sharded.chain_until_it_settles, target)
    assert collectives_of(step).facts["unknown_loops"] == 1
    uncounted = {"expected_warning": ArtifactWarning, "match": r"collective\.uncounted"}
    with pytest.warns(**uncounted) as warned, pytest.raises(AssertionError) as failure:
        assert_collectives(step, max={"sent_bytes": 2**40})
    assert names(str(failure.value), "mix")
    assert names(str(warned.pop(ArtifactWarning).message), "while")
    with pytest.warns(**uncounted):
        assert_collectives(step, max={"largest_bytes": F32_MATRIX, "all_gather_count": 0})


@pytest.mark.parametrize("function", [collectives_of, assert_collectives])
def test_a_program_that_is_only_lowered_is_refused(function):
    lowered = sharded.fsdp(Mesh(sharded.devices_of("cpu"), "data"))
    with pytest.raises(ArtifactError, match=r"input\.unreadable"):
        function(lowered)


def test_the_facts_of_each_kind_follow_the_ring_model(target):
    module = collectives_of(compiled(sharded.every_kind, target))
    from_others = F32_MATRIX * 3 // 4
    runs_and_bytes_sent = {
        "all_reduce": (1, 2 * from_others),
        "reduce_scatter": (1, from_others),
        "all_gather": (1, from_others),
        "all_to_all": (1, from_others),
        "collective_permute": (3, F32_MATRIX),
    }
    expected = {
        "devices": 8,
        "collectives": 7,
        "sent_bytes": sum(runs * sent for runs, sent in runs_and_bytes_sent.values()),
        "largest_bytes": F32_MATRIX,
        "largest_all_gather_bytes": F32_MATRIX,
    }
    for kind, (runs, _) in runs_and_bytes_sent.items():
        expected |= {f"{kind}_count": runs, f"{kind}_bytes": runs * F32_MATRIX}
    assert {name: value for name, value in module.facts.items() if value} == expected
    assert check(module) == []


def test_each_layer_gathers_its_weights_twice_and_reduces_their_gradient(target):
    """The CPU has an all-reduce where the GPU has a reduce-scatter, which sends half as much."""
    reduction, passes = {"cpu": ("all_reduce", 2), "h100": ("reduce_scatter", 1)}[target]
    facts = collectives_of(compiled(sharded.fsdp, target)).facts
    assert (facts["all_gather_count"], facts[f"{reduction}_count"]) == (2 * LAYERS, LAYERS)
    assert facts["sent_bytes"] == LAYERS * (2 + passes) * F32_MATRIX * 7 // 8


def test_a_dump_and_saved_text_hold_what_the_compiled_program_does(target):
    lowered = sharded.fsdp(Mesh(sharded.devices_of(target), "data"))
    step = lowered.compile({"xla_dump_to": "build"})
    (dumped,) = Path("build").glob("*after_optimizations.txt")
    assert load(dumped) == load(write("step.hlo", step.as_text())) == collectives_of(step)


def test_a_whole_dump_adds_one_golden_and_matches_on_a_second_run(ipuart):
    script = (JAX_STEP / "train_step.py").read_text(encoding="utf-8")

    def dump(eager):
        shutil.rmtree("build", ignore_errors=True)
        step = write("step.py", script.replace("\nif __name__", f"\n{eager}\nif __name__"))
        environment = os.environ | {"XLA_FLAGS": "--xla_dump_to=build"}
        subprocess.run([sys.executable, step], env=environment, check=True)

    dump("jnp.ones(4).sum(), jnp.arange(3) * 2")
    assert len(list(Path("build").glob("*after_optimizations.txt"))) > 3
    assert ipuart("accept", "build").status == 0
    (golden,) = Path("golden").glob("*after_optimizations.txt.golden")
    assert golden.name.startswith("jit_train_step.")

    dump("jnp.arange(3) * 2, jnp.ones(4).sum()")
    assert ipuart("check", "build").status == 0
    assert ipuart("diff", "golden", "build").status == 0


def test_the_example_passes_with_a_cold_and_a_warm_cache(pytester, monkeypatch):
    shutil.copytree(JAX_STEP, "example")
    monkeypatch.setenv("JAX_COMPILATION_CACHE_DIR", "cache")
    monkeypatch.setenv("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0")
    pytester.runpytest_subprocess("example").assert_outcomes(passed=5)
    assert any(Path("cache").glob("jit_train_step*"))
    pytester.runpytest_subprocess("example").assert_outcomes(passed=5)


def test_jax_is_never_imported():
    write("step.hlo", compiled(sharded.fsdp, "cpu").as_text())
    script = """
import pathlib, sys, types
from pytest_ipuart import assert_collectives, collectives_of

step = types.SimpleNamespace(as_text=pathlib.Path("step.hlo").read_text)
assert_collectives(step, min={"collectives": 1})
assert collectives_of(step) == collectives_of(step)
assert not {"jax", "jaxlib"} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@needs_the_cuda_plugin
def test_the_manuals_recipe_compiles_for_an_h100():
    """Its limit holds only for bfloat16, which the CPU's compiler would widen."""
    page = (ROOT / "docs" / "xla.md").read_text(encoding="utf-8")
    recipe = re.search(r"```py\n# h100\.py\n(.*?)```", page, re.DOTALL)[1]
    recipe += "assert_collectives(compiled, min={'all_reduce_count': 1})\n"
    subprocess.run([sys.executable, write("h100.py", recipe)], check=True)


def test_a_wrong_constraint_leads_its_drift_though_a_reduction_goes(target):
    programs = sharded.fsdp, sharded.fsdp_with_a_wrong_constraint
    changes = diff(*(collectives_of(compiled(each, target)) for each in programs)).changes
    assert (changes[0].change, changes[0].effect) == ("collective.added", "worse")
    assert "suspect" not in {each.effect for each in changes}

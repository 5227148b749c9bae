"""Guards each device's memory in a JAX training step. Run `pytest examples/jax-step`."""

import jax
import pytest
from jax.experimental.compilation_cache.compilation_cache import reset_cache
from train_step import DEVICES, inputs, make_train_step

from pytest_ipuart import assert_alloc_legal, diff, load

TEMP_LIMIT = 3 * 2**20


@pytest.fixture
def no_compilation_cache():
    """XLA writes no plan for a program that JAX finds in its persistent cache."""
    was_enabled = jax.config.jax_enable_compilation_cache
    jax.config.update("jax_enable_compilation_cache", False)
    reset_cache()
    yield
    jax.config.update("jax_enable_compilation_cache", was_enabled)
    reset_cache()


@pytest.fixture
def plan_of(tmp_path_factory, no_compilation_cache):
    """Compiles a step without running it, so the machine need not have the memory."""

    def compile_step(step):
        folder = tmp_path_factory.mktemp("dump")
        step.lower(*inputs()).compile({"xla_dump_to": str(folder)})
        (path,) = folder.glob("*-buffer-assignment.txt")
        return load(path)

    return compile_step


def test_the_step_keeps_to_its_memory(plan_of):
    plan = plan_of(make_train_step())
    weights, _ = inputs()
    assert_alloc_legal(plan)
    assert plan.facts["temp_bytes"] <= TEMP_LIMIT
    assert plan.facts["alias_bytes"] == weights.nbytes // DEVICES


def test_a_lost_checkpoint_would_be_caught(plan_of):
    """Each layer's intermediate values are then kept for the way back."""
    before, after = plan_of(make_train_step()), plan_of(make_train_step(checkpoint=False))
    assert after.facts["temp_bytes"] > TEMP_LIMIT
    assert "x f32[12,256,128] at the peak" in str(diff(before, after))


def test_a_lost_donation_would_be_caught(plan_of):
    drift = diff(plan_of(make_train_step()), plan_of(make_train_step(donate=False)))
    assert "no longer donated: parameter 0 (weights f32[12,16,128])" in str(drift)

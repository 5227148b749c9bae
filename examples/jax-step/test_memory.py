"""Guards the memory of a JAX training step. Run `pytest examples/jax-step`."""

import jax
import pytest
from train_step import inputs, make_train_step

from pytest_ipuart import assert_alloc_legal, diff, load

jax.config.update("jax_platforms", "cpu")
TEMP_BUDGET = 3 * 2**20


@pytest.fixture
def plan_of(tmp_path_factory):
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
    assert plan.facts["temp_bytes"] <= TEMP_BUDGET
    assert plan.facts["alias_bytes"] == weights.nbytes


def test_a_lost_checkpoint_would_be_caught(plan_of):
    """Each layer's intermediate values are then kept for the way back."""
    before, after = plan_of(make_train_step()), plan_of(make_train_step(checkpoint=False))
    assert after.facts["temp_bytes"] > TEMP_BUDGET
    assert "x f32[12,256,128] at the peak" in str(diff(before, after))


def test_a_lost_donation_would_be_caught(plan_of):
    drift = diff(plan_of(make_train_step()), plan_of(make_train_step(donate=False)))
    assert "no longer donated: parameter 0 (weights f32[12,128,128])" in str(drift)

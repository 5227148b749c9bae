"""Guards what each device sends in a JAX training step. Run `pytest examples/jax-step`."""

import pytest
from train_step import WIDTH, inputs, make_train_step

from pytest_ipuart import assert_collectives, collectives_of

# A device may gather the weights of one layer, but never the whole batch.
LIMITS = {"largest_all_gather_bytes": WIDTH * WIDTH * 4, "all_to_all_count": 0}


def test_the_step_sends_what_it_should(ipu_snapshot):
    compiled = make_train_step().lower(*inputs()).compile()
    assert_collectives(compiled, max=LIMITS)
    assert collectives_of(compiled) == ipu_snapshot


def test_a_wrong_constraint_would_be_caught():
    """The step gives the same result, but every layer gathers the batch."""
    compiled = make_train_step(batch_axis=None).lower(*inputs()).compile()
    with pytest.raises(AssertionError, match=r"all-gather f32\[2048,128\].*train_step\.py:\d+"):
        assert_collectives(compiled, max=LIMITS)

"""Tests of your own, beside the ::check and ::golden items that every artifact gets."""

import pytest

from pytest_ipuart import assert_alloc_legal, assert_collective_complete, assert_partition


@pytest.mark.ipu_artifact("tile-*.json")
def test_every_tile_has_room_to_grow(ipu_alloc):
    assert_alloc_legal(ipu_alloc)
    assert ipu_alloc.facts["headroom_bytes"] >= 4096


def test_the_model_runs_on_the_npu_in_one_piece(ipu_partition):
    assert_partition(ipu_partition, min_offload=0.95, max_subgraphs=1)


def test_the_allreduce_takes_two_hops(ipu_collective):
    assert_collective_complete(ipu_collective, "allreduce")
    assert ipu_collective.facts["longest_chain"] <= 2

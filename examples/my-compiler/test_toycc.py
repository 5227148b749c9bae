import glue
import toycc

import pytest_ipuart as ipuart


def test_the_net(ipu_snapshot):
    alloc, patches, partition, ring = map(ipuart.from_dict, glue.documents(toycc.compile_net()))
    ipuart.assert_alloc_legal(alloc)
    ipuart.assert_patches_in_bounds(patches)
    ipuart.assert_partition(partition, only_on_cpu=["Softmax"])
    ipuart.assert_collective_complete(ring, "allreduce")
    for artifact in (alloc, patches, partition, ring):
        assert artifact == ipu_snapshot(name=artifact.kind)

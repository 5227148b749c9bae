"""Guards a model zoo against silent fallback to the CPU. Run `pytest examples/model-zoo`."""

import models
import pytest
from qnn import open_session

from pytest_ipuart import assert_partition, partition_from_session

# Each model, and the operator types that may run on the CPU.
ZOO = {
    "classifier": (models.classifier, []),
    "aligner": (models.aligner, ["Det"]),
}


@pytest.mark.parametrize("name", ZOO)
def test_the_model_runs_on_the_npu(name, ipu_snapshot):
    build, allowed = ZOO[name]
    partition = partition_from_session(open_session(build()))
    assert_partition(partition, provider="QNN*", only_on_cpu=allowed, max_subgraphs=2)
    assert partition == ipu_snapshot


def test_a_dynamic_batch_size_is_caught():
    """The session is made, and would give right answers, without a word of the fallback."""
    session = open_session(models.classifier(batch="N"))
    with pytest.raises(AssertionError, match="/stem/Conv"), pytest.warns(match="no_offload"):
        assert_partition(partition_from_session(session), not_on_cpu=["Conv"])

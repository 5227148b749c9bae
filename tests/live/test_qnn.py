"""The real ONNX Runtime, with Qualcomm's provider, which emulates its accelerator."""

import os
import subprocess
import sys
from functools import cache
from pathlib import Path

import numpy as np
import onnx.parser
import pytest

from pytest_ipuart import ArtifactError, diff, load, loads, partition_from_session

from ..partition.sessions import complaint, verdict
from ..support import errors, warnings_of
from . import run_model
from .conftest import ZOO
from .run_model import CASES, models, onnxruntime, open_session, session_of

QNN = "QNNExecutionProvider"
VERBOSE, DEFAULT = 0, 2
# The providers that hold a node, their subgraphs, and the verdict on Conv.
RIGHT = {
    "whole": ([QNN], 1, "holds"),
    "split": ([QNN], 2, "holds"),
    "dynamic": ([], 0, "fails"),
    "unloaded": ([], 0, "fails"),
}


def python(*arguments):
    """All that a process prints. The runtime writes past sys.stderr."""
    return subprocess.run(
        [sys.executable, *map(str, arguments)],
        env=os.environ | {"PYTHONPATH": str(ZOO)},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        check=True,
    ).stdout


def run_into(build, case, level):
    build.mkdir(exist_ok=True)
    (build / "model.log").write_bytes(python(run_model.__file__, case, level, build / "model"))


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    @cache
    def of(case):
        build = tmp_path_factory.mktemp(case)
        run_into(build, case, VERBOSE)
        (profile,) = build.glob("*.json")
        return {
            "log": load(build / "model.log"),
            "profile": load(profile),
            "session": partition_from_session(session_of(case)),
        }

    return of


@pytest.mark.parametrize("source", ["log", "profile", "session"])
@pytest.mark.parametrize("case", CASES)
def test_each_source_gives_the_right_answer(sources, case, source):
    partition = sources(case)[source]
    facts = partition.facts
    found = (facts["providers"], facts["subgraphs"], verdict(partition, not_on_cpu=["Conv"]))
    assert found == RIGHT[case]
    assert verdict(partition, provider="QNN*") == RIGHT[case][-1]
    assert facts["compilations"] == 1
    assert (facts["cpu_time_share"] is not None) == (source == "profile")
    has_failure = (case, source) == ("unloaded", "log")
    assert errors(partition) == (["partition.provider_failed"] if has_failure else [])


@pytest.mark.parametrize(("case", "on_cpu"), [("whole", {}), ("split", {"Det": 1})])
def test_the_sources_agree_on_what_is_on_the_cpu(sources, case, on_cpu):
    for partition in sources(case).values():
        assert partition.facts["cpu_by_type"] == on_cpu
        assert verdict(partition, only_on_cpu=[*on_cpu], max_cpu_ops=len(on_cpu)) == "holds"


def test_a_whole_offload_is_known_from_each(sources):
    assert [each.facts["offload"] for each in sources("whole").values()] == [1, 1, 1]


def test_the_log_has_the_providers_reasons(sources):
    (det,) = sources("split")["log"].fallbacks
    assert (det.name, det.reason) == (
        "/head/Det",
        "Operators of type `Det` are not supported by QNN EP",
    )
    assert "Cannot get shape" in complaint(sources("dynamic")["log"], not_on_cpu=["Conv"])


def test_the_default_level_shows_a_failure_and_proves_no_placement():
    run_into(Path("unloaded"), "unloaded", DEFAULT)
    assert "no-such-backend.so" in complaint(load("unloaded/model.log"))
    assert "backend_path" in complaint(load("unloaded/model.log"))
    run_into(Path("split"), "split", DEFAULT)
    assert warnings_of(load("split/model.log")) == ["partition.no_information"]
    assert verdict(load("split/model.log"), not_on_cpu=["Conv"]) == "unanswered"


def test_a_provider_that_the_package_lacks():
    script = (
        "from qnn import onnxruntime as ort; import models; ort.disable_telemetry_events(); "
        "ort.InferenceSession(models.classifier(), providers=['CUDAExecutionProvider'])"
    )
    facts = loads(python("-c", script)).facts
    assert (facts["failed_providers"], facts["offload"]) == (["CUDAExecutionProvider"], 0)


def test_a_second_run_is_no_drift_and_a_fallback_is(ipuart):
    build = Path("build")
    run_into(build, "split", VERBOSE)
    assert ipuart("accept", build).status == 0
    for case, status in (("split", 0), ("dynamic", 1)):
        for file in build.iterdir():
            file.unlink()
        run_into(build, case, VERBOSE)
        ran = ipuart("diff", "golden", build)
        assert ran.status == status, ran.out
    assert "worse    partition.offload" in ran.out


def test_two_sessions_can_be_compared(sources):
    drift = diff(sources("whole")["session"], sources("dynamic")["session"])
    assert "1 Conv" in {change.change: change.message for change in drift}["partition.to_cpu"]


def test_a_session_that_kept_no_record():
    session = onnxruntime.InferenceSession(models.classifier(), providers=["CPUExecutionProvider"])
    with pytest.raises(ArtifactError, match=r"next: .*session\.record_ep_graph_assignment_info"):
        partition_from_session(session)


def session_from(graph, **settings):
    options = onnxruntime.SessionOptions()
    for name, value in settings.items():
        setattr(options, name, value)
    model = onnx.parser.parse_model(f'<ir_version: 9, opset_import: ["" : 18]> g {graph}')
    return open_session(model.SerializeToString(), options)


def test_a_node_on_the_cpu_that_refuses_its_input_is_no_failure(capfd):
    graph = """(float[1,3,4,4] x, int64[N] i) => (float[?,?] y)
        { [relu] r = Relu(x)  [det] d = Det(r)  [pick] y = Gather(d, i) }"""
    session = session_from(graph, log_severity_level=VERBOSE)
    with pytest.raises(Exception, match="Gather") as caught:
        session.run(None, {"x": np.ones((1, 3, 4, 4), np.float32), "i": np.array([7])})
    said = f"{capfd.readouterr().err}{caught.value}\n"
    assert "[E:onnxruntime" in said
    assert (errors(said), warnings_of(said)) == ([], [])


@pytest.mark.parametrize(
    ("hidden", "nodes"),
    [
        ("CenterCropPad", "[crop] y = CenterCropPad(z, size)"),
        ("Pad", "[pad] p = Pad(z, pads)  [conv] y = Conv(p, w)"),
    ],
)
def test_an_operator_that_vanished_on_its_way_to_the_cpu(capfd, hidden, nodes):
    graph = f"""(float[1,1,4,4] x, float[N,1,4,4] z, int64[4] size) => (float[] r, float[] y)
        <int64[8] pads = {{0,0,1,1,0,0,1,1}}, float[1,1,1,1] w = {{2}}>
        {{ [relu] r = Relu(x)  {nodes} }}"""
    session = session_from(graph, log_severity_level=VERBOSE)
    for partition in (loads(capfd.readouterr().err), partition_from_session(session)):
        assert verdict(partition, not_on_cpu=[hidden]) == "unanswered"
        assert verdict(partition, not_on_cpu=["Det"]) == "holds"


def test_a_record_hides_nothing_without_optimisations():
    graph = """(float[1,1,4,4] x, float[N,1,4,4] z) => (float[] r, float[] y)
        <float[1,1,1,1] w = {2}> { [relu] r = Relu(x)  [conv] y = Conv(z, w) }"""
    level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    record = partition_from_session(session_from(graph, graph_optimization_level=level))
    assert verdict(record, not_on_cpu=["Pad"]) == "holds"

"""Sessions and profiles, and what can be expected of each source."""

import json
from pathlib import Path
from types import SimpleNamespace

import pytest

from generators import runtime as logs
from generators.runtime import CPU, CUDA, QNN, SOME_ON_CPU, START, fused, log, placements, profile
from pytest_ipuart import ArtifactError, assert_partition, diff, loads, partition_from_session

from ..support import changes, configure, findings, form, refusal, says, stored, warnings_of, write
from .sessions import complaint, stand_in, verdict

VITIS = "VitisAIExecutionProvider"
BLOCK = [("Conv", "/a/Conv"), ("Relu", "/a/Relu")]
DET = [("Det", "/det")]
COUNTS = ("total_ops", "cpu_ops", "accelerator_ops", "subgraphs", "providers")


def session(*entries):
    return partition_from_session(stand_in(entries))


@pytest.mark.parametrize(
    ("entries", "counts"),
    [
        ([(QNN, BLOCK), (CPU, DET), (QNN, BLOCK[:1])], [4, 1, 3, 2, [QNN]]),
        ([(CUDA, BLOCK[:1]), (CUDA, BLOCK[1:])], [2, 0, 2, None, [CUDA]]),
        ([(QNN, []), (CPU, BLOCK)], [2, 2, 0, 0, []]),
        ([(QNN, [("EPContext", "c")]), (CPU, DET)], [None, 1, None, 1, [QNN]]),
        ([(VITIS, BLOCK), (CPU, DET)], [None, 1, None, None, [VITIS]]),
    ],
)
def test_what_a_record_counts(entries, counts):
    facts = session(*entries).facts
    assert [facts[name] for name in COUNTS] == counts


@pytest.mark.parametrize(
    ("live", "remedy"),
    [
        (stand_in(None), "session.record_ep_graph_assignment_info"),
        (stand_in([]), "Load the .onnx model"),
        ("model.onnx", "InferenceSession of ONNX Runtime 1.24"),
    ],
)
def test_a_session_with_no_record_raises_with_the_remedy(live, remedy):
    with pytest.raises(ArtifactError, match=f"next: .*{remedy}"):
        partition_from_session(live)


def test_a_session_drifts_by_meaning_only():
    one = session((QNN, BLOCK), (CPU, [("Transpose", "Transpose_token_3"), *DET]))
    assert one == session((CPU, DET), (CPU, [("Transpose", "Transpose_token_9")]), (QNN, BLOCK))
    whole, split = session((QNN, BLOCK + DET)), session((QNN, BLOCK), (CPU, DET))
    assert says(changes(whole, split)["partition.to_cpu"], "1 operator ... 1 Det")
    assert "1 Det" in changes(split, session((CPU, BLOCK)))["partition.from_cpu"]
    assert "partition.offload" in changes(whole, session((CUDA, BLOCK + DET)))


def test_a_session_in_a_snapshot(pytester, monkeypatch):
    test = """
import os
from types import SimpleNamespace as Made
from pytest_ipuart import partition_from_session

def test_it(ipu_snapshot):
    nodes = [Made(name="a", domain="", op_type="Conv")]
    entry = Made(ep_name=os.environ["PROVIDER"], get_nodes=lambda: nodes)
    session = Made(get_provider_graph_assignment_info=lambda: [entry])
    assert partition_from_session(session) == ipu_snapshot
"""
    pytester.makepyfile(test_one=test)
    monkeypatch.setenv("PROVIDER", QNN)
    assert pytester.runpytest("--snapshot-update").ret == pytester.runpytest().ret == 0
    monkeypatch.setenv("PROVIDER", CPU)
    pytester.runpytest().stdout.fnmatch_lines(["*went to the CPU: 1 Conv*"])


SPLIT = [(QNN, *fused(QNN)[0], 20), (CPU, "Det", "/det", 80)]


def test_a_profile_counts_each_node_once_and_leaves_out_the_first_run():
    text = profile([*SPLIT, (CPU, "Det", "/det", 0)]).replace('"dur": 800,', '"dur": 5,')
    facts = loads(text).facts
    assert [facts[name] for name in COUNTS] == [None, 2, None, 1, [QNN]]
    assert facts["cpu_time_share"] == 0.8
    assert loads(json.dumps(json.loads(text)[::-1])).facts == facts


def test_a_branch_holds_its_bodys_time_and_hides_the_other():
    text = profile([(CUDA, "Conv", "c", 50), (CPU, "Det", "d", 25), (CPU, "If", "i", 25)])
    assert loads(text).facts["cpu_time_share"] == 0.25
    assert "branches" in complaint(text, not_on_cpu=["Conv"])
    assert verdict(profile([(CUDA, "If", "i", 5)]), not_on_cpu=["Det"]) == "unanswered"


@pytest.mark.parametrize(
    ("content", "limit", "words"),
    [
        (profile(SPLIT), 0.8, ""),
        (profile(SPLIT), 0.79, "cpu_time_share ... 0.8 ... most 0.79"),
        (profile(SPLIT, runs=2), 0.8, ""),
        (profile(SPLIT, runs=1), 1, "twice"),
        (logs.detector(), 1, "enable_profiling"),
        (profile([(CPU, "If", "i", 9), (CPU, "Det", "d", 1)]), 0.5, "cpu_time_share is 1,"),
    ],
)
def test_a_budget_on_time(content, limit, words):
    configure(f"[[expect]]\nmax = {{ cpu_time_share = {limit} }}")
    said = complaint(content)
    assert says(said, words) if words else not said


def test_times_hashes_and_indices_are_no_drift():
    def made(salt, time, index):
        return profile([(QNN, *fused(QNN, salt=salt)[0], time), (CPU, "Det", f"Det_{index}", 9)])

    assert form(made(1, 20, 1)) == form(made(2, 70, 5))
    assert b"time" not in form(made(1, 20, 1))


@pytest.mark.parametrize(
    ("first", "second", "golden"),
    [
        ("net_2026-01-02_03-04-05_678", "net_2026-02-03_04-05-06_007", "net"),
        (
            "onnxruntime_profile__2026-01-02_03-04-05",
            "onnxruntime_profile__2026-02-03_04-05-06",
            "onnxruntime_profile",
        ),
        ("dump_2026-01-02_03-04-05", "dump_2026-01-02_03-04-05", "dump_2026-01-02_03-04-05"),
    ],
)
def test_the_time_in_a_profiles_name_is_not_in_its_goldens(ipuart, first, second, golden):
    file = write(f"build/{first}.json", profile(SPLIT))
    ipuart("accept", "build")
    file.rename(f"build/{second}.json")
    assert list(stored()) == [f"{golden}.json.golden"]
    assert ipuart("diff", "golden", "build").status == 0


def test_the_golden_of_an_excluded_profile_is_left_alone(ipuart):
    write("build/onnxruntime_profile__2026-01-02_03-04-05.json", profile(SPLIT))
    write("build/npu.log", logs.detector())
    ipuart("accept", "build")
    configure('exclude = ["onnxruntime_profile_*"]')
    assert ipuart("diff", "golden", "build").status == 0
    assert ipuart("accept", "build", "--prune").status == 0
    assert "onnxruntime_profile.json.golden" in stored()


def test_a_profile_that_is_broken_or_holds_no_run(ipuart):
    assert warnings_of(profile(SPLIT, runs=0)) == ["partition.no_information"]
    assert says(refusal(profile(SPLIT)[:120]).message, "cut short")
    assert "not valid JSON" in refusal("// run 7\n" + profile(SPLIT)).message
    wrong = refusal(profile(SPLIT, runs=1).replace('"op_name": "Det", ', ""))
    assert (wrong.rule, wrong.message, wrong.line) == ("input.schema", "'op_name' is missing", 7)
    assert "no artifact" in refusal('[{"name": "aten::conv2d", "cat": "Node"}]').message
    write("build/onnxruntime_profile__2026-01-02_03-04-05.json", "")
    assert ipuart("check", "build").status == 1


def beside(kind, name):
    return log(*placements({QNN: fused(QNN), CPU: [(kind, name), ("ReorderOutput", "r")]}))


@pytest.mark.parametrize(
    ("kind", "name", "covers", "other"),
    [
        ("FusedConv", "n", "Conv", "ConvTranspose"),
        ("NhwcFusedConv", "n", "Conv", "Gemm"),
        ("NhwcConv", "n", "conv", "MatMul"),
        ("QLinearConv", "n", "Conv*", "Gemm"),
        ("FusedGemm", "fused n", "Gemm", "MatMul"),
        ("QGemm", "n", "Gemm", "Conv"),
        ("FusedMatMul", "n", "MatMul", "Gemm"),
        ("DynamicQuantizeMatMul", "n", "MatMul", "Gemm"),
        ("Gemm", "/fc/MatMul/MatMulAddFusion", "MatMul", "Conv"),
        ("FusedGemm", "fused /fc/MatMulAddFusion", "MatMul", "Conv"),
        ("MatMul", "n", "MatMul", "Gemm"),
        ("Upsample", "t_nchwc", "Resize", "Conv"),
        ("Conv", "t_mul_nchwc", "Mul", "Gemm"),
        ("QLinearConv", "/c/Conv_token_1", "/c/Conv", "Gemm"),
        ("FusedGemm", "fused /m/Gemm/GemmSumFusion/", "/m/Gemm", "Conv"),
    ],
)
def test_a_type_covers_what_the_cpu_renames_it_to(kind, name, covers, other):
    text = beside(kind, name)
    assert [verdict(text, not_on_cpu=[each]) for each in (covers, other)] == ["fails", "holds"]
    assert [verdict(text, only_on_cpu=[each]) for each in (covers, other)] == ["holds", "fails"]


@pytest.mark.parametrize(
    ("kind", "name", "hidden"),
    [
        ("FusedConv", "n", "Relu"),
        ("Conv", "t4_nchwc", "Sigmoid"),
        ("Conv", "t4_nchwc", "/a/Conv"),
        ("FusedGemm", "n", "*/act/*"),
        ("FusedGemm", "n", "fc1"),
        ("QuickGelu", "n", "Sigmoid"),
        ("Attention", "n", "Softmax"),
        ("FusedGemm", "fused n/MatMulAddFusion", "Add"),
        ("QLinearConv", "n", "Relu"),
        ("Gemm", "n/GemmSumFusion/", "Sum"),
        ("Gelu", "Gelu_token_2", "Erf"),
        ("HardSigmoid", "", "HardSwish"),
        ("Softplus", "Softplus_4", "Mish"),
    ],
)
def test_what_may_have_vanished_into_a_fused_node_is_not_proved_absent(kind, name, hidden):
    assert "may have become" in complaint(beside(kind, name), not_on_cpu=[hidden])
    assert verdict(beside(kind, name), not_on_cpu=["Det"]) == "holds"
    assert verdict(beside("Resize", "n"), not_on_cpu=[hidden]) == "holds"


@pytest.mark.parametrize(
    ("pattern", "right"),
    [(QNN, "holds"), ("QNN*", "holds"), ("qnn", "holds"), ("QN", "fails"), ("CPU*", "fails")],
)
def test_the_provider_that_holds_a_node(pattern, right):
    assert verdict(logs.detector(), provider=pattern) == right
    configure(f'[[expect]]\nprovider = "{pattern}"')
    assert verdict(session((QNN, BLOCK), (CPU, DET))) == right


def test_a_provider_that_holds_nothing_or_is_not_named():
    assert verdict(session((CPU, BLOCK)), provider="*") == "fails"
    assert verdict(log(SOME_ON_CPU), provider="*") == "unanswered"
    assert verdict("[Vitis AI EP] No. of Operators : CPU 2 NPU 9\n", provider="Vitis*") == "holds"


def test_a_whole_offload_meets_every_expectation():
    wanted = {"not_on_cpu": ["Conv"], "only_on_cpu": [], "allowed_reasons": [], "min_offload": 1}
    assert complaint(log(*placements({QNN: fused(QNN)})), **wanted) == ""
    assert complaint(log(logs.capability(1, 9, 9)), **wanted) == ""
    assert "XLNX_ONNX_EP_REPORT_FILE" in complaint(session((VITIS, BLOCK)), min_offload=0.5)


@pytest.mark.parametrize("key", ["max_cpu_ops", "max_subgraphs"])
def test_no_limit_is_met_by_offloading_nothing(key):
    assert says(complaint(session((CPU, BLOCK)), **{key: 5}), "every operator ... CPU")
    assert complaint(session((CPU, BLOCK[1:]), (QNN, BLOCK[:1])), **{key: 5}) == ""


def test_an_operator_that_the_model_has_hides_nothing():
    assert verdict(beside("Gelu", "/mlp/Gelu"), not_on_cpu=["Erf", "/a/*"]) == "holds"


@pytest.mark.parametrize(
    ("refused", "placed"),
    [
        (("Conv", "/c"), ("Conv", "y_nchwc")),
        (("Conv", "/c"), ("QLinearConv", "/c_token_1")),
        (("Gemm", "/m"), ("FusedGemm", "fused /m")),
    ],
)
def test_a_renamed_node_keeps_its_reason(refused, placed):
    refusals = [*logs.validation(*refused, "no shape"), *logs.validation("Conv", "/d", "too big")]
    nodes = placements({QNN: fused(QNN), CPU: [placed, ("Conv", "/d"), *DET]})
    partition = loads(log(*refusals, *nodes))
    assert [each.reason for each in partition.fallbacks] == ["no shape", "too big", ""]
    assert "logged none" in complaint(partition, allowed_reasons=["shape", "big"])


def test_a_session_in_place_of_its_partition():
    with pytest.raises(TypeError, match="pass partition_from_session"):
        assert_partition(SimpleNamespace(get_providers=list))


def test_reasons_come_from_refusals():
    text = logs.detector(batch_is_dynamic=True)
    assert verdict(text, allowed_reasons=["not supported", "shape"]) == "holds"
    assert "1 FusedConv" in complaint(text, allowed_reasons=["not supported"])
    assert "log_severity_level" in complaint(profile(SPLIT), allowed_reasons=["x"])
    kept = ("I", "Force fallback to CPU execution for node: /det because the CPU is faster")
    on_purpose = log(kept, *placements({CUDA: BLOCK, CPU: DET}))
    assert verdict(on_purpose, allowed_reasons=["on purpose"]) == "holds"


@pytest.mark.parametrize(
    "content",
    [
        log(SOME_ON_CPU),
        log(logs.capability(2, 9, 8)),
        log(logs.not_created()),
        log(*placements({CPU: DET})),
        log(*placements({"DmlExecutionProvider": BLOCK, CPU: DET})),
        log(*placements({QNN: fused(QNN), CPU: DET}), ("F", "no memory")),
        profile(SPLIT, runs=0),
    ],
)
def test_no_advice_is_for_another_vendor(content):
    wanted = {"min_offload": 1, "max_subgraphs": 1, "allowed_reasons": ["x"], "target": "x"}
    said = complaint(content, **wanted) + "".join(each.cure for each in findings(content))
    assert "expect.failed" in said
    assert "XLNX" not in said


def test_drift_between_logs():
    whole = log(START, *placements({QNN: fused(QNN)}))
    assert "1 NonZero" in changes(whole, logs.detector())["partition.to_cpu"]
    assert "1 NonZero" in changes(logs.detector(), whole)["partition.from_cpu"]
    assert changes(whole, log(logs.not_created(QNN)))["partition.failures"] == f"{QNN} now fails"
    less = changes(log(logs.capability(2, 9, 8)), log(logs.capability(2, 9, 7)))
    assert "claimed nodes on CoreMLExecutionProvider 8 -> 7" in less["partition.offload"]
    refused = changes(log(logs.no_kernel("Pad", "p")), log(logs.no_kernel("Erf", "e")))
    assert says(refused["partition.to_cpu"], "refused ... 1 Erf")


def test_two_sources_are_not_ranked_by_their_counts():
    drift = diff(session((QNN, BLOCK), (CPU, DET)), loads(profile(SPLIT)))
    assert says(str(drift), "profile ... before ... record")
    assert {edit.effect for change in drift for edit in change.edits} == {"neutral"}


@pytest.mark.parametrize("settings", ["", 'brief = ["*"]'])
def test_a_quiet_log_does_not_replace_a_verbose_golden(ipuart, settings):
    configure(settings)
    write("build/a.log", logs.detector())
    ipuart("accept", "build")
    before = stored()
    write("build/a.log", log(SOME_ON_CPU))
    ran = ipuart("accept", "build")
    assert (ran.status, stored()) == (1, before)
    assert ("log_severity_level" in ran.out, "XLNX" in ran.out) == (True, False)


def test_the_report_draws_shares_and_time(ipuart):
    write("build/a.json", profile([(CUDA, "Conv", "c", 30), (CPU, "Det", "d", 10)]))
    ipuart("report", "build", "-o", "report.html")
    page = Path("report.html").read_text(encoding="utf-8")
    assert ("CUDA: 50.0%" in page, "Time of a run" in page) == (True, True)

"""The BF16 compiler of Vitis AI, and crashes."""

import pytest

from generators import partition as logs
from generators.partition import render
from pytest_ipuart import loads

from ..support import errors, findings, refusal, warnings_of
from .saving import WAYS
from .sessions import complaint, verdict


def bare(*lines):
    return [(None, line) for line in lines]


def of_pass(text):
    return f"INFO: [VAIP-VAIML-PASS] {text}"


def table(heading, **rows):
    lines = [f"INFO: {device:>6}{number:6}" for device, number in rows.items()]
    return bare(of_pass(f"No. of {heading} : "), *lines)


def summary(offloaded=38, failed=0, title="Final"):
    return bare(
        f"--------- {title} Summary of VAIML Pass ----------",
        "Device: stx",
        "Number of operators in the model: 40",
        "Number of operators supported by VAIML: 39 (97.500%)",
        f"Number of operators offloaded by VAIML: {offloaded}({offloaded / 40:.3%})",
        f"Number of subgraphs offloaded by VAIML: {int(offloaded > 0)}",
        f"Number of subgraphs with compilation errors (fall back to CPU): {failed}",
        "Number of subgraphs below 2% GOPs threshold (fall back to CPU): 1",
    )


PLAN = bare(
    "INFO: [VAIML-COMPILE 1046] 100.00% of operations will run on AIE, 0.00% of operations will "
    "run on CPU.",
    "INFO: [VAIML-COMPILE 1000] vaiml_get_capability_v5::total completed in 2.5 seconds",
)
FAILURE = bare(
    "ERROR: [VAIML-BE-TILE 12001] no tiling fits layer 3",
    "ERROR: [VAIML-COMPILE 1000] vaiml_compile_v4 error: no tiling fits layer 3",
)
FELL_BACK = bare(of_pass("Failed to compile subgraph vaiml_par_0. It will fall back to CPU."))
TOO_SMALL = bare(
    of_pass(
        "Subgraph vaiml_par_1 GOPs% (0.5%) is less than the threshold (2%). "
        "It will fall back to CPU."
    )
)
CONSOLE = [*table("Operators", VAIML=70), *table("Subgraphs", NPU=1)]
CRASH = bare("Exception Code: 0xC0000005")
FRAME = bare(r" #0 0x00007fff444820e1 (C:\env\lib\vaiml.dll+0x42620e1)")


def facts(messages, *names):
    found = loads(render(messages)).facts
    return [found[name] for name in names]


def test_a_plan_is_no_result():
    assert facts(PLAN, "offload", "total_ops") == [None, None]
    assert warnings_of(render(PLAN)) == ["partition.no_information"]
    assert "VAIML's plan" in complaint(render(PLAN), min_offload=0.5)
    assert "pass-summary.txt" in complaint(render([*TOO_SMALL, *CONSOLE]), min_offload=0.5)
    assert "VAIML's plan" in refusal(render(summary(title="Preliminary")[:4])).message


@pytest.mark.parametrize(
    "line",
    [
        "ERROR: [VAIML-NEW-STAGE  99999] it went wrong",
        "FATAL: [VAIP-VAIML-PASS] it went wrong",
        "ERROR: [aiecompiler 77-1] it went wrong",
        "12:00:01 worker-3 | ERROR: [VAIML-COMPILE 1006] it went wrong",
        "WARNING: [VAIML-COMPILE 7] Compilation of partition 1 failed, falling back to CPU",
        "Error: [VAIML-COMPILE 8] it went wrong",
        "Compiling the modelERROR: [VAIML-COMPILE 9] it went wrong",
        of_pass("Model compilation completed with errors."),
        FELL_BACK[0][1],
        'WARNING: vaiml_par_2 failed to compile. See "a.log" for more information.',
        logs.ort("F", "Cannot load vaiml.dll"),
        logs.glog("F", "Check failed: a == b").replace("pass.cpp", "pass_main.cpp"),
    ],
)
def test_a_line_that_says_that_compiling_failed_is_never_skipped(line):
    filler = "step done\n" * 8000
    for text in (f"{line}\n", f"{filler}{line}\n{filler}", render([*logs.load(), *bare(line)])):
        assert [finding.rule for finding in findings(text)] == ["partition.fatal"]


@pytest.mark.parametrize(
    ("line", "is_fatal"),
    [
        ("(WARNING:7, CRITICAL-WARNING:2, ERROR:0)", False),
        ("(WARNING:7, CRITICAL-WARNING:0, ERROR:1)", True),
        ("Compilation Complete", False),
        (of_pass("Compilation ended: 3 subgraphs passed, 0 failed"), False),
        ("Compilation Failed", True),
        ("WARNING: [VAIML-BE-SKGEN 11007] 3 of layer L-3 : Failed to place the buffers.", False),
        ("CRITICAL WARNING: [aiecompiler 77-2] a slow path", False),
        (TOO_SMALL[0][1], False),
        ('print("ERROR: [VAIML-COMPILE 1] an example")', False),
    ],
)
def test_what_is_a_failure_in_a_log_that_ends_well(line, is_fatal):
    found = findings(render([*logs.load(), *PLAN, *bare(line), *logs.summary(2, 70)]))
    assert [finding.rule for finding in found] == (["partition.fatal"] if is_fatal else [])


@pytest.mark.parametrize(
    ("messages", "fatals", "compilations"),
    [
        ([*PLAN, *FAILURE, *FELL_BACK, *summary(0, failed=1)], 1, 1),
        ([*FAILURE, *FAILURE], 2, 1),
        ([*FAILURE, *FELL_BACK, *bare("WARNING: vaiml_par_1 failed to compile.")], 2, 1),
        (summary(9, failed=2), 2, 1),
        ([*PLAN, *FAILURE, *PLAN, *FAILURE], 2, 2),
        ([*CONSOLE, *CONSOLE], 0, 2),
        ([*logs.summary(2, 70), *PLAN], 0, 2),
        ([*logs.summary(2, 70), *PLAN, *CRASH], 1, 2),
        ([*PLAN, ("I", logs.summary(2, 70)[0][1]), *PLAN], 0, 2),
        ([("I", logs.summary(2, 70)[0][1]), *PLAN], 0, 1),
        ([*PLAN, *logs.load(), *CONSOLE, *logs.summary(2, 70)], 0, 1),
    ],
)
def test_failures_and_compilations_count_once(messages, fatals, compilations):
    assert facts(messages, "fatals", "compilations") == [fatals, compilations]


@pytest.mark.parametrize("opening", [logs.load(), []])
def test_a_failure_belongs_to_its_own_model(opening):
    messages = [*opening, *logs.summary(1, 9), *opening, *FAILURE, *logs.summary(10, 0)]
    assert [run.facts["fatals"] for run in loads(render(messages)).compilations] == [0, 1]


@pytest.mark.parametrize(
    ("messages", "counts"),
    [
        (CONSOLE, [70, 0, 1]),
        ([*table("Operators", CPU=3, VAIML=70), *bare("Batch 7")], [73, 3, None]),
        ([*TOO_SMALL, *CONSOLE], [None, None, 1]),
        ([*PLAN, *CONSOLE], [70, 0, 1]),
        ([*bare(PLAN[0][1].replace(", 0.00%", ", 0.01%")), *CONSOLE], [None, None, 1]),
        ([*CONSOLE, *logs.summary(2, 70)], [72, 2, 1]),
        ([*CONSOLE, *summary()], [40, 2, 1]),
        (summary(0), [40, 40, 0]),
    ],
)
def test_summaries(messages, counts):
    assert facts(messages, "total_ops", "cpu_ops", "subgraphs") == counts
    assert errors(render(messages)) == []
    assert "partition.unrecognized" not in warnings_of(render(messages))


@pytest.mark.parametrize("messages", [summary()[:4], CONSOLE[:1]])
def test_a_summary_that_is_cut_short(messages):
    assert errors(render(messages)) == ["partition.truncated"]


@pytest.mark.parametrize("way", WAYS)
def test_however_it_was_saved_the_facts_are_the_same(way):
    for messages in ([*PLAN, *FAILURE, *FELL_BACK], CONSOLE, summary()):
        text = render(messages)
        assert loads(WAYS[way](text)).facts == loads(text).facts


def test_an_unsupported_node_is_named_and_proves_nothing_of_others():
    node = "DEBUG1: [VAIP-VAIML-PASS]   Node: /stem/Conv (Conv) - in unsupported_ops list"
    text = render([*bare(node), *logs.summary(2, 70)])
    assert "such as /stem/Conv" in complaint(text, not_on_cpu=["Conv"])
    assert verdict(text, not_on_cpu=["Gemm"]) == "unanswered"


@pytest.mark.parametrize(
    "crash",
    [
        CRASH,
        bare("Windows fatal exception: access violation"),
        bare("Segmentation fault (core dumped)"),
        bare("run.sh: line 4:  312 Aborted                 (core dumped) python run.py"),
        bare("Fatal Python error: Segmentation fault"),
        bare("terminate called after throwing an instance of 'std::bad_alloc'"),
        bare("Process finished with exit code -1073741819 (0xC0000005)"),
    ],
)
def test_a_crash_is_no_cache_hit(crash):
    for before in (logs.load(), logs.header(), PLAN):
        (finding,) = findings(render([*before, *crash]))
        assert (finding.rule, "crashed" in finding.message) == ("partition.fatal", True)
    assert facts([*logs.header(), ("F", logs.FATAL), *crash], "fatals") == [1]
    assert errors(render([*logs.classifier(), *crash])) == []
    assert "known kind" in refusal(render(crash)).message


def test_a_crash_in_the_providers_code_counts_anywhere():
    assert errors(render([*CRASH, *FRAME])) == ["partition.fatal"]
    assert errors(render([*logs.classifier(), *CRASH, *FRAME])) == ["partition.fatal"]


@pytest.mark.parametrize(("device", "file"), [("ROCm_EP", "pass.cpp"), ("transpose", "stat.cpp")])
def test_a_device_in_mixed_case_does_not_end_a_table(device, file):
    rows = ["[Vitis AI EP] No. of Operators :", f"{device}     6", "   CPU     2"]
    text = render([("I", row) for row in rows], logs.ort).replace("pass.cpp", file)
    assert loads(text).facts["total_ops"] == 8
    assert warnings_of(text) == ["partition.unknown_device"]


def test_no_count_of_cpu_operators_passes_when_no_subgraph_is_offloaded():
    idle = render([*logs.header(ops=57), *logs.done(0)])
    assert "cpu_ops is 57" in complaint(idle, max_cpu_ops=5)

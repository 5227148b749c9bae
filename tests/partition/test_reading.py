import pytest

from generators import partition as logs
from generators.partition import classifier, render
from pytest_ipuart import load, loads

from ..support import artifact, errors, findings, form, refusal, warnings_of
from .saving import WAYS

LONG = "/encoder/stage.2/blöck.1/gate/Add_output_0_DequantizeLinear_Output" * 3
BUSY = [
    *classifier([logs.assigned(LONG, "eltwise-fix", f"this elew {LONG} , has 3 dimensions")]),
    *logs.swallowed_fatal(),
]


def facts(messages, *names, stamp=logs.glog):
    found = artifact(render(messages, stamp)).facts
    return [found[name] for name in names]


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("stamp", [logs.glog, logs.ort, logs.unilog])
def test_however_it_was_saved_a_log_has_one_form(way, stamp):
    assert form(WAYS[way](render(BUSY, stamp))) == form(render(BUSY))


@pytest.mark.parametrize("way", WAYS)
def test_real_logs_too(corpus, way):
    for name in ("gpt2-phoenix", "composed-ort-placements", "resnet50-two-loads"):
        path = corpus / "partition" / f"{name}.log"
        assert form(WAYS[way](path.read_text(encoding="utf-8"))) == form(load(path)), name


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (
            [
                "Operators :   CPU     2    IPU   398  99.50%",
                "Subgraphs :   CPU     1    IPU     1 Actually running on IPU     1",
            ],
            [400, 2, 1],
        ),
        (
            [
                "Operators :   CPU   356    NPU    42 VITIS_EP_CPU  1307",
                "Subgraphs :   NPU    63 Actually running on NPU      5",
            ],
            [1705, 1663, 5],
        ),
        (["Operators :   CPU     7    IPU    63  63.00%MATMULINTEGER    30"], [100, 7, None]),
        (
            ["Operators : CPU 2 VAIML123456", "Subgraphs :MATMULNBITS    65  SSMLP    32"],
            [123458, 2, 97],
        ),
        (
            [
                "Operators :\n    CPU 6\n    NPU 204",
                "Subgraphs :\n    NPU 3\n    Actually running on NPU 2\nDone 5",
            ],
            [210, 6, 2],
        ),
        (["Operators :   CPU   236"], [236, 236, 0]),
        (["Subgraphs supported by Vitis AI EP: VAIML     1"], [None, None, 1]),
    ],
)
def test_summaries_in_each_spelling(lines, expected):
    messages = [(None, f"[Vitis AI EP] No. of {line}") for line in lines]
    assert facts(messages, "total_ops", "cpu_ops", "subgraphs") == expected


def test_a_summary_in_several_records():
    texts = ["[Vitis AI EP] No. of Operators :", "  NPU   398", "", "VITIS_EP_CPU     2"]
    messages = [("I", text) for text in texts]
    messages.insert(2, (None, "Batch 7"))
    assert facts(messages, "offload", "cpu_ops", stamp=logs.ort) == [0.995, 2]


TABLE = [
    ("I", "[Vitis AI EP] No. of Operators :"),
    ("I", "  NPU    42"),
    ("I", "VITIS_EP_CPU  1307"),
]


def test_other_records_neither_end_a_table_nor_join_it():
    assert facts([*TABLE[:2], ("I", "Allocated 3"), TABLE[2], ("I", "FPS 900")], "total_ops") == [
        1349
    ]
    one_line = [("I", logs.summary(400, 0)[0][1]), ("I", "FPS 900")]
    assert facts(one_line, "offload") == [0]


def test_a_table_cut_before_the_cpu_is_truncated():
    assert errors(render(TABLE)[:-12]) == ["partition.truncated"]


@pytest.mark.parametrize("before", ['Loading "model.onnx" ', logs.glog("I", "no line feed")])
@pytest.mark.parametrize("stamp", [logs.glog, logs.ort])
def test_a_fatal_is_seen_after_other_text_on_its_line(before, stamp):
    line = stamp("F", logs.FATAL).replace("pass.cpp]", "operator[]]")
    (run,) = loads(render(logs.load()) + before + line).compilations
    assert [fatal.text for fatal in run.fatals] == [logs.FATAL]


def test_two_reports_of_an_operator_are_one_fallback():
    op = logs.operator("(a/b, c", "conv2d-fix")
    messages = [
        *logs.header(ops=9),
        (
            "W",
            f"DPU prefers {op}'s batch to be 4, but it's 1 now. So it will be assigned to CPU.",
        ),
        ("W", f"{op} has been assigned to CPU."),
        (
            "W",
            f"{logs.operator('p', 'pool')}'s input and output is unchanged, so it will be removed.",
        ),
        *logs.done(),
    ]
    log = artifact(render(messages))
    assert [(f.name, f.type, f.line) for f in log.fallbacks] == [("(a/b, c", "conv2d-fix", 5)]
    assert facts(messages, "unit", "total_ops", "cpu_ops", "accelerator_ops", "offload") == [
        "xir",
        9,
        1,
        None,
        None,
    ]
    assert findings(log) == []


def test_a_fatal_from_two_loggers_counts_once_and_a_swallowed_error_counts():
    twins = logs.glog("F", logs.FATAL) + "\n" + logs.ort("F", logs.FATAL) + "\n"
    caught = render([("I", "Catch fatal exception, skip this subgraph. Set it to 0.")])
    other = render([("I", " catch other exception, skip this subgraph: bad cast")])
    assert [loads(text).facts["fatals"] for text in (twins, twins + caught, other, twins * 2)] == [
        1,
        1,
        1,
        2,
    ]


def test_compilations_are_never_added_up():
    messages = [
        *classifier(),
        *logs.summary(1, 9),
        *logs.load(),
        *logs.header(),
        *logs.done(),
        *logs.header(ops=7),
        *logs.done(2),
    ]
    assert facts(messages, "compilations", "total_ops", "subgraphs") == [4, 7, 2]


def test_node_placements():
    texts = [
        "Node placements",
        " Node(s) placed on [VitisAIExecutionProvider]. Number of nodes: 1",
        "  super_layer (fused)",
        " Node(s) placed on [CPUExecutionProvider]. Number of nodes: 2",
        "  Conv (/a (b))",
        "  Resize ()",
    ]
    found = facts(
        [("V", text) for text in texts], "cpu_ops", "offload", "cpu_by_type", stamp=logs.ort
    )
    assert found == [2, None, {"Conv": 1, "Resize": 1}]


def test_a_plugin_provider_may_have_any_name():
    texts = [
        "Node placements",
        " Node(s) placed on [VitisAIExecutionProvider]. Number of nodes: 1",
        "  super_layer (fused)",
        " Node(s) placed on [example_ep]. Number of nodes: 1",
        "scores : [1x1000]",
        "  Mul (/m)",
        " Node(s) placed on [CPUExecutionProvider]. Number of nodes: 1",
        "  Resize (/r)",
    ]
    assert facts([("V", text) for text in texts], "cpu_by_type", stamp=logs.ort) == [{"Resize": 1}]


def test_a_report_alone_or_inside_a_context():
    report = {
        "deviceStat": [
            {"name": "all", "nodeNum": 4},
            {"name": "DPU", "nodeNum": "3"},
            {"name": "VITIS_EP_CPU", "nodeNum": 1},
            {"name": "CPU"},
        ],
        "nodeStat": [{"output": ["y"], "opType": "Gelu", "device": "CPU"}],
        "subgraphStat": [{"device": "NPU", "count": 2}, {"device": "Actually running on NPU"}],
    }
    found = artifact(report).facts
    assert (found["offload"], found["cpu_by_type"], found["subgraphs"]) == (0.75, {"Gelu": 1}, 0)
    assert form({"config": {}, "stat": report}) == form(report)
    assert refusal({"deviceStat": [{"name": "NPU", "nodeNum": -1}]}).rule == "input.schema"


@pytest.mark.parametrize(
    ("rule", "inside", "outside"),
    [
        ("fatal", classifier([("E", logs.FATAL)]), classifier([("F", logs.FATAL)])),
        ("truncated", [*logs.header(), *logs.done()], [*logs.header(), *logs.done()[:1]]),
        ("truncated", classifier(), [*logs.load(), *logs.header(), *classifier()]),
        ("truncated", logs.summary(1, 1), [(None, "[Vitis AI EP] No. of Operators :")]),
        ("no_offload", logs.summary(397, 1), logs.summary(398, 0)),
        ("no_offload", [*logs.header(), *logs.done(1)], [*logs.header(), *logs.done(0)]),
        (
            "unrecognized",
            classifier([("I", "AVG CPU Usage 7%")]),
            classifier([("W", "Node x falls back to CPU")]),
        ),
        (
            "unrecognized",
            classifier(),
            classifier([("W", logs.operator("x", "abs") + " now lives on the CPU")]),
        ),
        ("unknown_device", logs.summary(1, 1), [(None, "[Vitis AI EP] No. of Operators : WAIC 9")]),
        ("no_information", [*logs.load(), *logs.summary(1, 1)], logs.load()),
    ],
)
def test_rule_at_its_limit(rule, inside, outside):
    assert findings(render(inside)) == []
    assert [finding.rule for finding in findings(render(outside))] == [f"partition.{rule}"]


def test_a_heading_alone_is_a_compilation_that_tells_nothing():
    assert warnings_of(render(logs.load()[1:2], logs.ort)) == ["partition.no_information"]


def test_half_a_last_line_is_dropped_but_a_missing_newline_proves_nothing():
    text = render([*logs.header(), logs.unsupported("a", "abs"), logs.unsupported("b", "abs")])
    assert (errors(text[:-3]), warnings_of(text[:-3])) == (["partition.truncated"], [])
    assert loads(text[:-3]).facts["cpu_ops"] == 1
    assert findings(render(classifier()[:-1]).rstrip()) == []


@pytest.mark.parametrize(
    "text",
    [
        'print("[Vitis AI EP] No. of Operators :   CPU     2")\n',
        logs.glog("F", "Check failed: the disk is full") + "\n",
        "Notes on the Vitis AI EP and xir::Op\nCompile done.\n",
    ],
)
def test_a_mere_mention_is_no_log(text):
    assert "known kind" in refusal(text).message


def test_what_a_test_captured_can_be_loaded(capfd):
    print(render(classifier()))
    assert loads(capfd.readouterr().out).facts["cpu_ops"] == 5

"""`not_on_cpu` and `only_on_cpu` on a model."""

import pytest

from generators import tflite
from generators.tflite import Subgraph, Tensor, model

from ..samples import SAMPLES
from ..support import configure, errors, findings, says, write

MODEL = tflite.compiled(on_the_cpu=["CONV_2D", "SOFTMAX", "Vendor_NMS"])


@pytest.mark.parametrize(
    ("expectation", "offenders"),
    [
        ('not_on_cpu = ["CONV_2D"]', ["scores_1"]),
        ('not_on_cpu = ["Conv2D"]', ["scores_1"]),
        ('not_on_cpu = ["Conv", "vendor_*"]', ["scores_1", "scores_3"]),
        ('not_on_cpu = ["CUSTOM"]', ["scores_3"]),
        ('not_on_cpu = ["scores_[23]"]', ["scores_2", "scores_3"]),
        ('not_on_cpu = ["DEPTHWISE_CONV_2D", "features", "scores", "ethos-u", "SCORES_1"]', []),
        ('only_on_cpu = ["softmax", "scores_1", "Vendor_NMS"]', []),
        ('only_on_cpu = ["SOFTMAX", "scores_1"]', ["scores_3"]),
        ("only_on_cpu = []", ["scores_1", "scores_2", "scores_3"]),
    ],
)
@pytest.mark.parametrize("content", [MODEL, tflite.c_array(MODEL)], ids=["file", "array"])
def test_by_type_or_by_output(content, expectation, offenders):
    configure(f"expect = [{{ {expectation} }}]")
    lines = [line for each in findings(content) for line in each.message.split("\n")[1:]]
    assert errors(content) == (["expect.failed"] if offenders else [])
    assert [line.split()[-1] for line in lines] == offenders


def test_operators_in_subgraphs_count():
    configure('expect = [{ not_on_cpu = ["ADD"] }]')
    (finding,) = findings(model(*tflite.branching(skip=8192)))
    assert says(finding.message, "2 operators")
    assert says(finding.message, "ADD ... else_out")


def test_no_list_holds_for_a_model_that_runs_wholly_on_the_cpu():
    configure('expect = [{ not_on_cpu = ["CONV_2D"] }]')
    assert errors(model(*tflite.branching(skip=8192))) == ["expect.failed"]


def test_a_plan_that_does_not_fit_its_model_answers_nothing():
    configure('expect = [{ only_on_cpu = ["*"] }]')
    content = model(Subgraph([Tensor("in")], [], [0], [0]), plan=[0, 1, 2, 0, 0])
    assert errors(content) == ["alloc.missing", "expect.failed"]


@pytest.mark.parametrize(("name", "status"), [("a.tflite", 0), ("b.csv", 1)])
def test_a_list_applies_to_no_other_allocation(ipuart, name, status):
    write("build/a.tflite", MODEL)
    write("build/b.csv", SAMPLES["table"])
    configure(f'expect = [{{ path = "{name}", not_on_cpu = ["MUL"] }}]')
    assert ipuart("check", "build").status == status


def test_a_baseline_knows_each_operator(ipuart):
    configure("expect = [{ only_on_cpu = [] }]")
    write("build/a.tflite", tflite.compiled())
    assert ipuart("baseline", "build").status == ipuart("check", "build").status == 0
    write("build/a.tflite", tflite.compiled(on_the_cpu=["SOFTMAX", "SOFTMAX"]))
    assert ipuart("check", "build").status == 1


@pytest.mark.parametrize(
    ("entry", "meant"),
    [
        ("FLOR", "FLOOR"),
        ("Cnov2D", "CONV_2D"),
        ("prellu", "PRELU"),
        *((entry, None) for entry in ("RELU", "Conv1D", "FLR", "SOFTMX", "SPLIT_V", "FLOOR?")),
    ],
)
def test_a_misspelling_of_a_type_on_the_cpu_fails(entry, meant):
    configure(f'expect = [{{ not_on_cpu = ["{entry}"] }}]')
    found = findings(tflite.compiled(on_the_cpu=["FLOOR", "CONV_2D", "PRELU", "SPLIT"]), "error")
    assert [each.rule for each in found] == (["expect.failed"] if meant else [])
    assert all(says(each.message, f"'{entry}' ... '{meant}'") for each in found)

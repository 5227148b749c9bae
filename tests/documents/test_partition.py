"""Partition documents: their rules, facts, expectations, baseline and reduction."""

import json
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from generators import partition_documents
from pytest_ipuart._api.artifacts import checked
from pytest_ipuart._core import limits

from ..support import artifact, configure, errors, findings, refusal, report_data, says, write

# ONNX Runtime or Vitis AI would take some of these for constants, or for another type in disguise.
TYPES = ("Conv", "FusedConv", "conv2d-fix", "const", "QuantizeLinear", "my.op[3]")
FOREIGN_WORDS = ("ONNX", "Vitis", "XIR", "XLNX", "node", " log", "constant", "line None")


def operator(name, device="npu", type="Conv", **rest):
    return {"name": name, "type": type, "device": device, **rest}


def document(*operators, **rest):
    return {"ipuart": "partition", "operators": list(operators), **rest}


def unmet(stated, **expectation):
    found = checked(artifact(stated), [expectation]).findings
    assert not [word for word in FOREIGN_WORDS for f in found if word in f.message + f.cure]
    return [each for each in found if each.rule == "expect.failed"]


@st.composite
def documents(draw):
    fields = {
        "type": st.sampled_from(TYPES),
        "device": st.sampled_from(["npu", "NPU", "cpu", "Host", "dsp", "vitis_ep_cpu"]),
        "reason": st.sampled_from([None, "no kernel", "too large"]),
        "subgraph": st.sampled_from([0, 0, 1, "1", "", None]),
    }
    operators = draw(st.lists(st.fixed_dictionaries(fields), min_size=1, max_size=6))
    return document(
        *({"name": f"{'ab'[n % 2]}_{n}", **each} for n, each in enumerate(operators)),
        accelerators=draw(st.sampled_from([None, [], ["DSP", "npu"]])),
        target=draw(st.sampled_from([None, "n1", "n2"])),
        errors=draw(st.sampled_from([None, None, ["it broke"], ["it broke"] * 2])),
    )


def sides(stated):
    """Return the operators on the CPU, and all others."""
    on_cpu = [each for each in stated["operators"] if each["device"].lower() in ("cpu", "host")]
    return on_cpu, [each for each in stated["operators"] if each not in on_cpu]


@given(documents())
def test_the_rules_and_facts_agree_with_naive_ones(stated):
    on_cpu, others = sides(stated)
    devices, labels = {e["device"].lower() for e in others}, {e["subgraph"] for e in others}
    facts = {
        "unit": "operator",
        "target": stated["target"],
        "total_ops": len(stated["operators"]),
        "cpu_ops": len(on_cpu),
        "accelerator_ops": len(others),
        "offload": len(others) / len(stated["operators"]),
        "cpu_by_type": Counter(each["type"] for each in on_cpu),
        "subgraphs": None if None in labels else len(labels),
        "providers": sorted(devices),
        "fatals": len(stated["errors"] or ()),
        "compilations": 1,
    }
    assert {name: artifact(stated).facts[name] for name in facts} == facts
    listed = ["npu"] if stated["accelerators"] is None else map(str.lower, stated["accelerators"])
    found = findings(stated)
    assert all(each.pointer and each.line for each in found)
    assert Counter((each.rule, each.severity) for each in found) == Counter(
        {
            ("partition.fatal", "error"): facts["fatals"],
            ("partition.no_offload", "warning"): int(not others),
            ("partition.unknown_device", "warning"): len(devices.difference(listed)),
        }
    )


@given(documents(), st.sampled_from([*TYPES, "Relu", "b_1"]), st.integers(1, 3))
def test_each_expectation_agrees_with_a_naive_one(stated, entry, limit):
    labels = {each["subgraph"] for each in sides(stated)[1]}
    listed = (
        ["npu"] if stated["accelerators"] is None else [*map(str.lower, stated["accelerators"])]
    )
    others = [each for each in stated["operators"] if each["device"].lower() in listed]
    on_cpu = [each for each in stated["operators"] if each not in others]
    matching = [each for each in on_cpu if entry in (each["type"], each["name"])]
    cases = [
        ("min_offload", limit / 3, len(others) / len(stated["operators"]) >= limit / 3),
        ("max_cpu_ops", limit, len(on_cpu) <= limit),
        ("max_subgraphs", limit, None not in labels and len(labels) <= limit),
        ("not_on_cpu", [entry], not matching),
        ("only_on_cpu", [entry], matching == on_cpu),
        ("allowed_reasons", ["kernel"], all(each["reason"] == "no kernel" for each in on_cpu)),
        ("provider", "NPU", any(each["device"].lower() == "npu" for each in others)),
    ]
    for key, value, holds in cases:
        assert (not unmet(stated, **{key: value})) == bool(holds and others), key
    assert (not unmet(stated, target="n1")) == (stated["target"] == "n1")
    assert (not unmet(stated, max={"cpu_ops": limit})) == (len(on_cpu) <= limit)


def test_a_broken_list_names_the_operator_at_its_line():
    stated = document(operator("a"), operator("up_7", "host", "Up", reason="takes 5 ms"))
    (found,) = unmet(json.dumps(stated, indent=1), not_on_cpu=["u*"])
    assert (found.pointer, found.line) == (("operators", 1), 9)
    assert all(named in found.message for named in ("up_7", "Up", "takes 5 ms"))


@pytest.mark.parametrize(
    ("expectation", "named"),
    [
        ({"max_subgraphs": 9}, "operators[1] ... `subgraph`"),
        ({"target": "n1"}, "`target`"),
        ({"max": {"cpu_time_share": 1}}, "cpu_time_share"),
    ],
)
def test_what_a_document_does_not_state_fails_as_unanswered(expectation, named):
    (found,) = unmet(document(operator("a", subgraph=0), operator("b")), **expectation)
    assert found.hides_more
    assert says(found.message, named)


def test_many_reasons_are_cut_and_counted():
    stated = document(*(operator(f"a{n}", "cpu", reason=f"r{n}") for n in range(500)))
    (found,) = findings(stated)
    assert found.message.count("\n") < 50
    assert says(found.message, "480")


@pytest.mark.parametrize(
    ("stated", "where", "named"),
    [
        (document(), "operators", "[]"),
        (document(operator("a"), operator("a")), "operators[1].name", "operators[0]"),
        (document(operator("a", "")), "operators[0].device", "''"),
        (document(operator("a", subgraph=True)), "operators[0].subgraph", "true"),
        (document(operator("a", reson="x")), "operators[0]", "'reson' ... 'reason'"),
        (document(operator("a"), accelerators=["npu", "Host"]), "accelerators[1]", "Host"),
        (document(operator("a"), accelerators=["npu", "NPU"]), "accelerators[1]", "NPU"),
    ],
)
def test_bad_input_is_refused_with_its_place(stated, where, named):
    found = refusal(stated)
    assert (found.rule, found.where) == ("input.schema", where)
    assert says(found.message, named)


def test_a_list_that_is_too_long_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "RECORDS_IN_A_LIST", 2)
    assert findings(document(operator("a"), operator("b"))) == []
    assert refusal(document(*map(operator, "abc"))).rule == "input.limit"


def test_known_faults_survive_a_rebuild_and_no_others_pass(ipuart):
    def build(*numbers, order=1, code=4):
        on_cpu = [operator(f"up_{n}", "cpu", "Up") for n in numbers]
        failure = f"error {code}: cannot tile 'up_{numbers[0]}'."
        write("build/a.json", document(*[operator("a"), *on_cpu][::order], errors=[failure]))
        return ipuart("check", "build").status

    configure('[[expect]]\npath = "*.json"\nnot_on_cpu = ["Up"]')
    assert build(1, 2) == 1
    assert ipuart("baseline", "build").status == 0
    assert (build(30, 8, order=-1), build(1, 2, 3), build(1, 2, code=5)) == (0, 1, 1)


@pytest.mark.parametrize("rule", ["partition.fatal", "partition.unknown_device"])
def test_reduce_keeps_one_operator_and_only_the_error_at_fault(ipuart, rule):
    stated = partition_documents.large(200) | {"errors": ["first", "second"]}
    stated["operators"][150]["device"] = stated["operators"][160]["device"] = "arm"
    ran = ipuart("reduce", write("big.json", stated), "-o", "small.json", "--rule", rule)
    small = json.loads(Path("small.json").read_bytes())
    assert (ran.status, [each.rule for each in findings(small)]) == (0, [rule])
    assert (len(small["operators"]), small["errors"]) == (1, ["first"] * len(errors(small)))


def test_the_report_counts_operators_and_takes_none_for_a_constant(ipuart):
    write(
        "build/a.json", document(operator("b", "cpu", "const"), operator("c", "cpu"), operator("a"))
    )
    ipuart("report", "build", "-o", "page.html")
    figures = report_data("page.html")["artifacts"][0]["figures"]
    assert [each["type"] for each in figures] == ["bars", "register"]
    assert figures[0]["unit"].startswith("operators")
    assert figures[1]["groups"][0] == [[["b"]], ["const", "CPU"]]
    assert not [word for word in FOREIGN_WORDS if word in json.dumps(figures)]


@pytest.mark.parametrize(
    ("key", "inside", "outside"),
    [
        ("min_offload", 0.5, 0.51),
        ("max_cpu_ops", 2, 1),
        ("not_on_cpu", ["Relu"], ["Conv"]),
        ("only_on_cpu", ["Up", "Conv"], ["Up"]),
        ("allowed_reasons", ["kernel", "large"], ["kernel"]),
    ],
)
def test_limits_take_an_unlisted_device_for_the_cpu(key, inside, outside):
    operators = [
        operator("a"),
        operator("b", type="Relu"),
        operator("c", "CPU:0", "Up", reason="no kernel"),
        operator("d", "CPU:0", reason="too large"),
    ]
    assert not unmet(document(*operators), **{key: inside})
    (found,) = unmet(document(*operators), **{key: outside})
    assert "unknown name" in found.message
    assert found.pointer == (("operators", 3) if isinstance(outside, list) else ())
    assert not unmet(document(*operators, accelerators=["npu", "cpu:0"]), **{key: outside})


def test_a_small_model_meets_no_limit_wholly_on_an_unlisted_device():
    assert unmet(document(operator("a", "CPU:0")), max_cpu_ops=5)
    assert not unmet(document(operator("a", "CPU:0"), operator("b")), max_cpu_ops=5)


def test_a_misspelt_type_fails_unless_the_document_has_it():
    operators = [operator("a"), operator("b", "cpu", "Gemm")]
    (found,) = unmet(document(*operators), not_on_cpu=["Gemv"])
    assert says(found.message, "'Gemv' ... 'Gemm'")
    assert not unmet(document(*operators), not_on_cpu=["Gem[v]"])
    assert not unmet(document(*operators, operator("c", type="Gemv")), not_on_cpu=["Gemv"])

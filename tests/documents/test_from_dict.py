"""Documents as Python values, and how a file is known for a document."""

import json
from collections import OrderedDict
from enum import Enum, IntEnum, StrEnum
from types import MappingProxyType

import pytest

from pytest_ipuart import ArtifactError, assert_alloc_legal, check, from_dict, load, loads

from ..support import configure, refusal, says, write


def plan(**changed):
    buffer = {"name": "x", "size": 64, "offset": 0, "first": 0, "last": 1} | changed
    return {"ipuart": "alloc", "buffers": [buffer]}


def refused(document):
    with pytest.raises(ArtifactError) as caught:
        from_dict(document)
    return caught.value.findings[0]


class Index:
    def __init__(self, value):
        self.value = value

    def __index__(self):
        return self.value


def test_it_gives_the_artifact_that_the_file_would():
    artifact = from_dict(plan())
    assert artifact == load(write("plan.json", plan()))
    assert (artifact.name, artifact.path, check(artifact)) == ("<document>", None, [])


@pytest.mark.parametrize(
    "document",
    [
        plan(size=Index(64)),
        plan(size=IntEnum("Size", {"SMALL": 64}).SMALL),
        plan(size=64.0),
        plan(name=StrEnum("Name", ["x"]).x),
        plan(meta={object(): {1, float("nan")}}),
        plan(memory=None, apart_from=()),
        plan() | {"buffers": (MappingProxyType(plan()["buffers"][0]),)},
        OrderedDict(reversed(plan().items())),
        plan() | {"ipuart": Enum("Kind", {"A": "alloc"}, type=str).A},
    ],
)
def test_other_spellings_of_a_value(document):
    assert from_dict(document) == from_dict(plan())


@pytest.mark.parametrize(
    "size", [True, "64", 64.5, float("nan"), float("inf"), {64}, b"@", object(), 10**5000], ids=type
)
def test_what_is_no_integer_is_refused_with_its_place(size):
    finding = refused(plan(size=size))
    assert (finding.rule, finding.where, finding.line) == ("input.schema", "buffers[0].size", None)


def test_a_capacity_that_is_no_number_is_not_taken_for_none():
    document = plan() | {"memories": [{"name": "sram", "capacity": float("nan")}]}
    assert refused(document).where == "memories[0].capacity"


@pytest.mark.parametrize(
    ("document", "told"),
    [
        (None, "None"),
        ([plan()], "list"),
        (json.dumps(plan()), "str"),
        ({"buffers": []}, "ipuart ... alloc"),
        (plan() | {"ipuart": "allocation"}, "allocation ... 'alloc'"),
        (plan() | {"ipuart": ["alloc"]}, "alloc"),
        (plan(ofset=0), "ofset ... 'offset'"),
        (plan(APART_FROM=[]), "APART_FROM ... mean 'apart_from'"),
        (plan() | {3: 4}, "'3'"),
    ],
)
def test_what_is_no_document(document, told):
    finding = refused(document)
    assert (finding.rule, says(finding.message, told)) == ("input.schema", True)


def test_a_document_that_holds_itself_is_refused():
    document = plan()
    document["buffers"].append(document)
    assert refused(document).rule == "input.limit"


def test_later_changes_to_the_dict_do_not_reach_the_artifact():
    document = plan()
    artifact = from_dict(document)
    document["buffers"][0]["offset"] = -1
    assert_alloc_legal(artifact)


def test_patterns_are_matched_to_its_name_and_findings_have_no_line():
    configure('override = [{ path = "small/*", alloc = { capacity = 63 } }]')
    assert check(from_dict(plan())) == []
    (finding,) = check(from_dict(plan(), name="small/net"))
    assert (finding.rule, finding.line) == ("alloc.range", None)


def test_the_key_may_stand_anywhere_at_the_top():
    many = [{**plan()["buffers"][0], "name": f"b{n}", "offset": 64 * n} for n in range(500)]
    text = json.dumps({"meta": {"ipuart": "patch"}, "buffers": many, "ipuart": "alloc"})
    assert loads(text).facts["requests"] == 500
    assert refusal(text.replace("}]", "},]")).rule == "input.unreadable"


@pytest.mark.parametrize("length", range(len('{"ipuart":'), 40))
def test_a_file_that_is_cut_short_fails(ipuart, length):
    write("build/other.json", plan())
    write("build/plan.json", json.dumps(plan())[:length])
    found = ipuart("check", "build", "--format=json").json["artifacts"]
    assert [f["rule"] for each in found for f in each["findings"]] == ["input.unreadable"]


@pytest.mark.parametrize(
    ("document", "is_near"),
    [
        ({"ipuat": "alloc", "buffers": plan()["buffers"]}, True),
        ({"buffers": plan()["buffers"], "ipuart": 1}, True),
        ({"devDependencies": {"ipuart": "alloc"}}, False),
        ({"ipuart": {"version": "alloc"}}, False),
        ({"buffers": [{"name": "mesh", "byteLength": 8, "uri": "mesh.bin"}]}, False),
    ],
)
def test_a_file_without_the_key_is_named_if_it_is_nearly_a_document(ipuart, document, is_near):
    write("build/other.json", plan())
    write("build/plan.json", document)
    found = ipuart("check", "build", "--format=json").json
    warned = [f["rule"] for each in found["artifacts"] for f in each["findings"]]
    assert (found["passed_over"], warned) == (1, ["input.passed_over"] * is_near)


def test_a_finding_on_the_whole_document_has_no_line_either():
    configure("expect = [{ min_offload = 1.0 }]")
    operators = [{"name": device, "type": "Conv", "device": device} for device in ("cpu", "npu")]
    (finding,) = check(from_dict({"ipuart": "partition", "operators": operators}))
    assert (finding.rule, finding.line) == ("expect.failed", None)

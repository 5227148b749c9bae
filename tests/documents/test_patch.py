"""Patch documents: their rules, refusals, baseline and reduction."""

import json
from itertools import combinations
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from generators import patch_documents
from pytest_ipuart import assert_patches_in_bounds, check, load
from pytest_ipuart._core import limits

from ..samples import SAMPLES
from ..support import artifact, configure, errors, findings, refusal, report_data, says, write

CODE = {"name": "code", "address": 64, "size": 32, "alignment": 4}
DATA = {"name": "data", "address": 96, "size": 8}


def patch(address, width=4, target=None, section=None):
    return {"address": address, "width": width, "target": target, "section": section}


def document(*patches, sections=(CODE, DATA)):
    return {"ipuart": "patch", "sections": list(sections), "patches": list(patches)}


@pytest.mark.parametrize(
    ("rule", "legal", "broken"),
    [
        ("patch.bounds", [patch(64)], [patch(60)]),
        ("patch.bounds", [patch(92)], [patch(92, 5)]),
        ("patch.bounds", [patch(103, 1)], [patch(104, 1)]),
        ("patch.bounds", [patch(96, section="data")], [patch(96, section="code")]),
        ("patch.bounds", [patch(92, 2)], [patch(94, 3)]),
        ("patch.alignment", [patch(97)], [patch(65)]),
        ("patch.duplicate", [patch(96, 1), patch(97, 1)], [patch(96, 2), patch(97, 1)]),
        ("patch.duplicate", [patch(64), patch(68)], [patch(64), patch(64)]),
    ],
)
def test_each_rule_holds_up_to_its_limit(rule, legal, broken):
    assert findings(document(*legal)) == []
    (found,) = findings(json.dumps(document(*broken), indent=1))
    assert (found.rule, found.severity, found.pointer[0]) == (rule, "error", "patches")
    assert found.line
    assert not any(word in found.message + found.cure for word in ("tile", "call", "phase", "chip"))


@st.composite
def documents(draw):
    sections, address = [], 0
    for number in range(draw(st.integers(1, 4))):
        address += draw(st.integers(0, 3))
        size, alignment = draw(st.integers(0, 12)), draw(st.sampled_from([None, 1, 2, 3]))
        start = address if size else draw(st.integers(0, 40))
        sections.append({"name": f"s{number}", "address": start, "size": size})
        sections[-1]["alignment"] = alignment
        address += size
    names = st.sampled_from([None, None, *(each["name"] for each in sections)])
    targets = st.sampled_from([None, "a", "b1", "b2", "7"])
    patches = st.builds(patch, st.integers(0, address + 2), st.integers(1, 6), targets, names)
    return document(*draw(st.lists(patches, max_size=6)), sections=draw(st.permutations(sections)))


def bytes_of(record):
    return {record["address"] + n for n in range(record.get("width", record.get("size")))}


@given(documents())
def test_the_rules_and_facts_agree_with_naive_ones(stated):
    patches, expected = stated["patches"], set()
    for index, each in enumerate(patches):
        allowed = [s for s in stated["sections"] if each["section"] in (None, s["name"])]
        if not (homes := [s for s in allowed if bytes_of(each) <= bytes_of(s)]):
            expected.add(("patch.bounds", index))
        elif each["address"] % (homes[0]["alignment"] or 1):
            expected.add(("patch.alignment", index))
    for (i, one), (j, other) in combinations(enumerate(patches), 2):
        if bytes_of(one) & bytes_of(other):
            expected |= {("patch.duplicate", i), ("patch.duplicate", j)}
    assert {(each.rule, mark) for each in findings(stated) for mark in each.marks} == expected
    words = [len(range(0, each["width"], 4)) for each in patches]
    facts = {"calls": len(words), "words": sum(words), "max_words": max(words, default=0)}
    assert artifact(stated).facts == facts


@pytest.mark.parametrize(
    ("stated", "where", "named"),
    [
        (document(patch(64, section="cod")), "patches[0].section", "'cod' ... 'code'"),
        (document(patch(64) | {"sektion": "code"}), "patches[0]", "'sektion' ... 'section'"),
        (document(patch(-4)), "patches[0].address", "-4"),
        (document(patch(64, 0)), "patches[0].width", "0"),
        (document(patch(64, True)), "patches[0].width", "true"),
        (document(patch(64, target="")), "patches[0].target", "''"),
        (document(sections=[]), "sections", "[]"),
        (document(sections=[CODE, DATA | {"name": "code"}]), "sections[1].name", "sections[0]"),
        (document(sections=[DATA | {"address": 95}, CODE]), "sections[0]", "data ... code"),
    ],
)
def test_bad_input_is_refused_with_its_place(stated, where, named):
    found = refusal(stated)
    assert (found.rule, found.where) == ("input.schema", where)
    assert says(found.message, named)


def test_the_largest_numbers_are_checked_and_recorded(ipuart):
    most = 2**64 - 1
    whole = {"name": "all", "address": 0, "size": most}
    assert errors(document(patch(most, most), sections=[whole])) == ["patch.bounds"]
    write("build/a.json", document(patch(0, most), sections=[whole]))
    assert ipuart("accept", "build").status == ipuart("diff", "golden", "build").status == 0


def test_neither_the_chips_settings_nor_its_dumps_apply(ipuart):
    configure("[patch]\ntiles = 1\nalignment = 64\nexecutable = [0, 8]\n")
    write("build/tile.json", SAMPLES["dump"])
    memory = {"name": "all", "address": 0, "size": 2**24}
    path = write("build/a.json", document(patch(4, 2**23), sections=[memory]))
    assert check(load(path)) == []
    assert ipuart("check", "build").status == 0


def test_the_assertion_names_the_target_and_the_section():
    assert_patches_in_bounds(artifact(patch_documents.large(600)))
    with pytest.raises(AssertionError, match=r"patch\.bounds.*exit.*data"):
        assert_patches_in_bounds(artifact(document(patch(102, target="exit"))))


def faulty(shift=0, number=1, width=8):
    sections = [CODE | {"address": 64 + shift}]
    places = [(64, width, "a"), (68, 4, "b"), (68, 4, "c"), (82, 4, "d"), (92, 8, "e")]
    patches = [patch(at + shift, size, f"{key}_{number}") for at, size, key in places]
    return document(*(patches[::-1] if shift else patches), sections=sections)


def test_a_list_that_is_too_long_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "RECORDS_IN_A_LIST", 2)
    assert findings(document(patch(64), patch(68))) == []
    assert refusal(document(patch(64), patch(68), patch(72))).rule == "input.limit"


def test_known_faults_survive_a_rebuild_and_no_others_pass(ipuart):
    write("build/a.json", faulty())
    assert ipuart("baseline", "build").status == 0
    write("build/a.json", faulty(shift=128, number=70))
    assert ipuart("check", "build").status == 0
    write("build/a.json", faulty(width=12))
    assert ipuart("check", "build").status == 1


@pytest.mark.parametrize(
    ("rule", "edit", "left"),
    [
        ("patch.bounds", {"width": 10**6}, 1),
        ("patch.alignment", {"width": 1}, 1),
        ("patch.duplicate", {"width": 200}, 2),
    ],
)
def test_reduce_keeps_only_the_culprits_and_their_section(ipuart, rule, edit, left):
    stated = patch_documents.large(1100)
    stated["patches"][700] |= edit
    stated["patches"][700]["address"] += rule == "patch.alignment"
    ran = ipuart("reduce", write("big.json", stated), "-o", "small.json", "--rule", rule)
    small = json.loads(Path("small.json").read_bytes())
    assert (ran.status, errors(small)) == (0, [rule])
    assert (len(small["patches"]), len(small["sections"])) == (left, 1)
    assert "call" not in ran.out


def test_the_report_draws_sections_and_targets(ipuart):
    write("build/a.json", patch_documents.SAMPLE)
    ipuart("report", "build", "-o", "page.html")
    sections, _, targets = report_data("page.html")["artifacts"][0]["figures"]
    assert [strip["name"] for strip in sections["strips"]] == [".code", ".rings"]
    assert ["weights_*", 2, None] in targets["rows"]

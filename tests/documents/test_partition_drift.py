"""What is drift between two partition documents, and what it is called."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pytest_ipuart import diff

from ..support import artifact, changes, configure, form, golden_of, says, write
from .test_partition import FOREIGN_WORDS, document, documents, operator

OPERATORS = (
    operator("conv_1", subgraph=0),
    operator("fill_2", type="const", subgraph=0),
    operator("up_3", "cpu", "Up", reason="no kernel"),
    operator("up_4", "cpu", "Up", reason="no kernel"),
)
OLD = document(*OPERATORS)


def edited(index, **fields):
    return document(*(each | fields if i == index else each for i, each in enumerate(OPERATORS)))


@given(documents(), st.randoms())
def test_order_spelling_meta_and_renumbering_are_no_drift(stated, rng):
    def respelled(number, each):
        device = {"cpu": "host"}.get(each["device"], each["device"].upper())
        label = None if each["subgraph"] is None else repr(each["subgraph"])
        return each | {"name": f"{each['name'][:2]}{number}", "device": device, "subgraph": label}

    shuffled = rng.sample(stated["operators"], len(stated["operators"]))
    operators = [respelled(*each) for each in enumerate(shuffled, 98)]
    other = stated | {"operators": operators, "errors": stated["errors"] or [], "meta": {"a": 1}}
    assert form(other) == form(stated)


@given(documents(), documents())
def test_every_difference_has_a_name_of_the_kind(old, new):
    found = changes(old, new)
    assert bool(found) == (form(old) != form(new))
    assert all(name.startswith("partition.") and name != "partition.log" for name in found)
    assert not [word for word in FOREIGN_WORDS if word in "".join(found.values())]


@pytest.mark.parametrize(
    ("new", "expected", "named"),
    [
        (
            edited(1, device="cpu", reason="too wide"),
            {"offload": "worse", "to_cpu": "worse"},
            "const ... too wide ... fill_2",
        ),
        (edited(2, device="npu", subgraph=0), {"offload": "better", "from_cpu": "better"}, "up_3"),
        (edited(3, reason="slow"), {"reason": "neutral"}, "no kernel ... slow ... up_4"),
        (edited(1, subgraph=1), {"subgraphs": "worse"}, "1 -> 2"),
        (edited(1, device="dsp"), {"offload": "neutral"}, "dsp 0 -> 1"),
        (OLD | {"target": "n2"}, {"target": "neutral"}, "n2"),
        (OLD | {"errors": ["it broke"]}, {"fatals": "suspect"}, "it broke"),
    ],
)
def test_each_change_has_its_name_effect_and_values(new, expected, named):
    drift = diff(artifact(OLD), artifact(new))
    found = {c.change.removeprefix("partition."): e.effect for c in drift for e in c.edits}
    assert found == expected
    assert says(drift.changes[-1].message, named)


def test_a_fusion_is_not_worse_unless_nothing_is_left():
    fused = diff(artifact(OLD), artifact(document(*OPERATORS[1:])))
    assert [change.change for change in fused] == ["partition.offload"]
    assert "worse" not in str(fused)
    assert "worse" in str(diff(artifact(OLD), artifact(document(*OPERATORS[2:]))))


def test_a_new_fallback_is_told_from_others_with_its_key():
    new = document(*OPERATORS, operator("up_1", "cpu", "Up", reason="no kernel"))
    message = changes(OLD, new)["partition.to_cpu"]
    assert [name for name in ("up_1", "up_3", "up_4") if name in message] == ["up_1"]


def test_a_golden_keeps_whole_names_and_no_secret(ipuart):
    secret = "password=hunter22"
    assert b"hunter" not in golden_of(edited(2, name=secret, reason=secret) | {"errors": [secret]})
    write("build/a.json", OLD)
    ipuart("accept", "build")
    write("build/a.json", document(*OPERATORS[:3]))
    ran = ipuart("diff", "golden", "build")
    assert (ran.status, "up_4" in ran.out) == (1, True)


@pytest.mark.parametrize("settings", ["", 'brief = ["*.json"]'])
def test_any_document_may_replace_anothers_golden(ipuart, settings):
    configure(settings)
    for stated in (OLD, document(operator("a")), document(OPERATORS[2]), OLD):
        write("build/a.json", stated)
        assert ipuart("accept", "build").status == ipuart("diff", "golden", "build").status == 0

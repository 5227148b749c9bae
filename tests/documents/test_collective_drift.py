import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from generators.collective_documents import document, ring_allreduce, transfer
from pytest_ipuart import diff

from ..samples import SAMPLES
from ..support import artifact, changes, configure, form, says, write
from . import naive_rounds as naive

RING = ring_allreduce(8) | {"scratch": 1}
ROUNDS = RING["rounds"]
SPARE = transfer(0, 1, 0, to_chunk=8)


def edits(old, new):
    drift = diff(artifact(old), artifact(new))
    return [(change.change, edit) for change in drift for edit in change.edits]


def with_round(number, *rounds):
    return [*ROUNDS[:number], *rounds, *ROUNDS[number + 1 :]]


@given(naive.documents(), st.randoms())
def test_order_within_a_round_defaults_and_meta_are_no_drift(doc, random):
    def respelled(each):
        to_chunk = naive.target(each)[1]
        is_default = to_chunk == each["chunk"] and random.random() < 0.5
        return each | {"to_chunk": None if is_default else to_chunk, "meta": random.random()}

    rounds = [list(map(respelled, random.sample(each, len(each)))) for each in doc["rounds"]]
    stated = {"root": doc.get("root"), "scratch": doc["scratch"] or None, "meta": [1]}
    assert form(doc | stated | {"rounds": rounds, "$schema": "x"}) == form(doc)


_TRANSFERS = st.builds(transfer, *[st.integers(0, 1)] * 3, st.sampled_from(["copy", "reduce"]))
_ROUNDS = st.lists(st.lists(_TRANSFERS, max_size=3), max_size=5)


@given(_ROUNDS, _ROUNDS, st.data())
def test_every_difference_is_named_and_the_amounts_add_up(old, others, data):
    new = data.draw(st.permutations(old + others))[: data.draw(st.integers(0, 8))]
    found = edits(document("allreduce", 2, 2, old), document("allreduce", 2, 2, new))
    before, after = ([sorted(map(str, each)) for each in side] for side in (old, new))
    assert {name for name, _ in found} == (set() if before == after else {"collective.steps"})
    assert sum(edit.amount or 0 for _, edit in found) == sum(map(len, new)) - sum(map(len, old))
    came, went = (sum(says(e.text, f"was {how}") for _, e in found) for how in ("added", "removed"))
    assert came - went == len(new) - len(old)


@pytest.mark.parametrize(
    ("rounds", "wanted"),
    [
        (with_round(2, [SPARE], ROUNDS[2]), [("worse", "round 2 ... added ... chunk 8")]),
        (with_round(2, [], ROUNDS[2]), [("neutral", "round 2 ... added")]),
        (with_round(2), [("better", "round 2 ... removed ... 8")]),
        (with_round(2, [*ROUNDS[2], SPARE]), [("worse", "round 2 ... 1 ... added ... chunk 8")]),
        (with_round(2, ROUNDS[2][3:]), [("better", "round 2 ... 3 ... removed")]),
        (
            with_round(2, [ROUNDS[2][0] | {"op": "copy"}, *ROUNDS[2][1:]]),
            [("neutral", "round 2 ... 1 ... reduce ... copy")],
        ),
        (
            with_round(2, [each | {"op": "copy"} for each in ROUNDS[2]]),
            [("neutral", "round 2 ... 8 ... reduce ... copy")],
        ),
        (
            with_round(2, [ROUNDS[2][0] | {"dst": 0}, *ROUNDS[2][1:]]),
            [("better", "round 2 ... rank 1 ... now")],
        ),
        (
            with_round(2, ROUNDS[2][2:], ROUNDS[2][:2]),
            [("worse", "round 3 ... added"), ("neutral", "round 3 ... 2 ... moved ... round 2")],
        ),
        ([ROUNDS[1], ROUNDS[0], *ROUNDS[2:]], [("neutral", "round 1 ... round 0")]),
        (
            [ROUNDS[-1], *ROUNDS[1:-1], ROUNDS[0]],
            [("neutral", "round 0 ... round 13"), ("neutral", "round 13 ... round 0")],
        ),
        (
            [*ROUNDS[1:], ROUNDS[0][1:]],
            [("neutral", "round 0 ... round 13"), ("better", "round 13 ... 1 ... removed")],
        ),
    ],
)
def test_an_edit_of_the_rounds_is_told_in_a_line_or_two(rounds, wanted):
    found = edits(RING, RING | {"rounds": rounds})
    assert [(name, e.effect) for name, e in found] == [("collective.steps", e) for e, _ in wanted]
    for (_, edit), (_, words) in zip(found, wanted, strict=True):
        assert says(edit.text, words)


@pytest.mark.parametrize(
    ("stated", "name", "effect"),
    [
        ({"goal": "reduce_scatter"}, "collective.header", "neutral"),
        ({"ranks": 9}, "collective.header", "neutral"),
        ({"chunks": 9}, "collective.header", "neutral"),
        ({"scratch": 2}, "collective.buffers", "worse"),
        ({"scratch": 0}, "collective.buffers", "better"),
    ],
)
def test_a_change_at_the_top_is_named(stated, name, effect):
    assert [(each, edit.effect) for each, edit in edits(RING, RING | stated)] == [(name, effect)]


def test_another_root_or_language_is_a_change_of_the_header():
    reduced = RING | {"goal": "reduce", "root": 0}
    for old, new in ((reduced, reduced | {"root": 1}), (SAMPLES["schedule"], RING)):
        assert list(changes(old, new)) == list(changes(new, old)) == ["collective.header"]


def test_a_golden_tells_drift_under_tolerances_and_a_damaged_one_is_refused(ipuart):
    def drift(doc):
        write("build/ring.json", json.dumps(doc))
        return ipuart("diff", "golden", "build")

    write("build/ring.json", json.dumps(RING))
    assert ipuart("accept", "build").status == 0
    longer = RING | {"rounds": [[SPARE], *ROUNDS]}
    assert (drift(RING).status, drift(longer).status) == (0, 1)
    configure('[[tolerate]]\nchanges = ["collective.steps"]\nwithin = { longest_chain = "+1" }')
    assert drift(longer).status == 0
    assert drift(RING | {"rounds": [[SPARE], [SPARE], *ROUNDS]}).status == 1

    golden = Path("golden/ring.json.golden")
    whole = golden.read_text(encoding="utf-8")
    for old, new in (('"src":0', '"src":"0"'), (',\n{"barrier":true}\n]', "\n]")):
        golden.write_text(whole.replace(old, new, 1), encoding="utf-8")
        assert says(drift(RING).out, "input.schema")

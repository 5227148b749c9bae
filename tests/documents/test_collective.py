import json
import re
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from generators.collective_documents import document, large, ring_allreduce, transfer
from pytest_ipuart import assert_collective_complete, load
from pytest_ipuart._core import limits

from ..support import (
    artifact,
    configure,
    errors,
    findings,
    refusal,
    report_data,
    says,
    waive,
    write,
)
from . import naive_rounds as naive
from .naive_rounds import GOALS, direct, documents

FOREIGN = re.compile(r"gpu|thread block|\btb\b|depid|hasdep|runtime|\b[ios]\[", re.IGNORECASE)


def broadcast(*rounds, ranks=2, **more):
    return document("broadcast", ranks, 1, list(rounds), root=0, **more)


SENT = transfer(0, 1, 0)
BROKEN = {
    "collective.structure": broadcast([SENT], [transfer(0, 2, 0)]),
    "collective.bounds": broadcast([SENT], [transfer(0, 1, 0, to_chunk=2)], scratch=1),
    "collective.race": broadcast([SENT], [SENT, transfer(1, 1, 0, "reduce")]),
    "collective.uninitialized": broadcast([SENT], [transfer(0, 1, 1)], scratch=1),
    "collective.incomplete": broadcast([SENT], [transfer(0, 1, 0, "reduce")]),
}
EARLY = ("collective.structure", "collective.bounds", "collective.race")


def counted(doc):
    return Counter(each.rule for each in findings(doc) for _ in each.identities)


@pytest.mark.parametrize("goal", GOALS)
@given(data=st.data())
def test_faults_and_facts_are_those_of_a_naive_reading(goal, data):
    doc = data.draw(documents([goal]))
    loaded = artifact(doc)
    assert counted(loaded) == naive.faults(doc)
    assert loaded.facts == naive.facts(doc)
    for each in findings(loaded):
        assert each.line
        assert each.cure
        assert not FOREIGN.search(
            " ".join([each.message, each.cure, *(i.what for i in each.identities)])
        )


@pytest.mark.parametrize("goal", GOALS)
def test_each_goal_is_reached_directly_and_needs_every_transfer(goal):
    doc = direct(goal, 3, 6, root=1)
    assert findings(doc) == []
    (transfers,) = doc["rounds"]
    for at in range(len(transfers)):
        fewer = doc | {"rounds": [transfers[:at] + transfers[at + 1 :]]}
        assert errors(fewer) == ["collective.incomplete"]


@pytest.mark.parametrize("goal", GOALS)
@pytest.mark.parametrize("chunks", [120, 1500])
def test_long_runs_of_wrong_chunks_are_counted_exactly(goal, chunks):
    doc = direct(goal, 3, chunks, root=1)
    doc["rounds"] = [doc["rounds"][0][::41]]
    faults = [fault for each in findings(doc) for fault in each.identities]
    wrong = sum(1 + dict(fault.amounts).get("missed_by", 0) for fault in faults)
    assert {"collective.incomplete": wrong} == naive.faults(doc)


@pytest.mark.parametrize("rule", BROKEN)
def test_a_finding_stands_at_its_transfer(rule):
    text = json.dumps(BROKEN[rule], indent=1)
    (found,) = findings(text)
    assert (found.rule, found.pointer) == (rule, ("rounds", 1, 0))
    assert text.splitlines()[found.line - 3].strip() == "],"


@pytest.mark.parametrize(
    "last",
    [
        [transfer(1, 1, 0, to_chunk=1)],
        [transfer(1, 0, 0), SENT],
        [transfer(0, 1, 0, to_chunk=1), SENT],
        [],
    ],
)
def test_what_is_just_inside_the_rules_passes(last):
    assert findings(broadcast([SENT], last, scratch=1)) == []


def test_the_order_of_sums_is_not_judged():
    assert findings(direct("allreduce", 4, 1)) == []


def test_a_message_names_chunks_as_the_document_does():
    gathered = document(
        "gather", 2, 4, [[transfer(1, 0, 3, to_chunk=2), transfer(1, 0, 3)]], root=0
    )
    assert says(
        findings(gathered)[0].message, "rank 0 chunk 2 ... chunk 3 of rank 1 ... chunk 2 of rank 1"
    )
    scattered = document("scatter", 2, 2, [[transfer(0, 1, 0, to_chunk=1)]], root=0)
    assert says(
        findings(scattered)[0].message, "rank 1 chunk 1 ... chunk 0 of rank 0 ... chunk 1 of rank 0"
    )


@pytest.mark.parametrize(("rounds", "times"), [(2, "2"), (11, "1,024"), (3000, "at least 2^63")])
def test_a_sum_that_doubles_is_counted_and_its_history_is_cut(rounds, times):
    both = [transfer(0, 1, 0, "reduce"), transfer(1, 0, 0, "reduce")]
    (found,) = findings(document("allreduce", 2, 1, [both] * rounds))
    assert says(found.message, f"{times} x")
    assert found.message.count("\n") < 110


@pytest.mark.parametrize("edit", [{"dst": -1}, {"chunk": 99}, {"dst": 0, "to_chunk": 0}])
def test_many_faults_make_few_lines_and_all_are_counted(edit):
    doc = ring_allreduce(30)
    doc["rounds"] = [[each | edit for each in transfers] for transfers in doc["rounds"]]
    assert counted(doc) == naive.faults(doc)
    assert sum(each.message.count("\n") for each in findings(doc)) < 700


@pytest.mark.parametrize("rule", EARLY)
def test_a_waived_or_demoted_stage_leaves_the_rest_unproved(rule):
    waive(rule)
    assert errors(BROKEN[rule]) == ["collective.unproved"]
    assert all(each.line for each in findings(BROKEN[rule]))
    configure(f'severity = {{ "{rule}" = "warning" }}')
    assert errors(BROKEN[rule]) == ["collective.unproved"]
    waive(rule, "collective.unproved")
    assert errors(BROKEN[rule]) == []


def test_a_waived_fault_is_never_called_proved(ipuart):
    waive("collective.race", "collective.unproved")
    old = write("old.json", json.dumps(broadcast([SENT])))
    for doc, is_proved in ((broadcast([SENT], [SENT]), True), (broadcast([SENT, SENT]), False)):
        ran = ipuart("diff", old, write("new.json", json.dumps(doc)))
        assert says(ran.out, "still proved") == is_proved


def test_an_expectation_must_agree_with_the_document():
    reduced = artifact(direct("reduce", 3, 1, root=0))
    assert_collective_complete(reduced, "reduce", root=0)
    assert_collective_complete(artifact(direct("reduce_scatter", 2, 2)), "reducescatter")
    for loaded, goal, root, named in (
        (reduced, "allreduce", None, "allreduce ... reduce"),
        (reduced, "reduce", 1, "1 ... 0"),
        (reduced, None, 7, "7 ... 0"),
        (artifact(ring_allreduce(2)), "allreduce", 0, "root 0"),
    ):
        with pytest.raises(AssertionError) as caught:
            assert_collective_complete(loaded, goal, root=root)
        assert says(str(caught.value), f"expect.failed ... {named}")
        assert not FOREIGN.search(str(caught.value))


def test_a_wrong_expectation_hides_no_fault():
    configure('[[expect]]\ncollective = "broadcast"\nroot = 1')
    found = {each.rule: each.pointer for each in findings(BROKEN["collective.incomplete"])}
    assert found == {"expect.failed": ("root",), "collective.incomplete": ("rounds", 1, 0)}


@pytest.mark.parametrize(
    "setting",
    [
        '[[override]]\npath = "*"\ncollective = { runtime = "rccl" }',
        '[[override]]\npath = "*"\ncollective = { max_bytes = 8 }',
        "[[expect]]\nmax = { thread_blocks = 8 }",
    ],
)
def test_a_setting_for_other_formats_is_told_to_apply_to_nothing(ipuart, setting):
    configure(f'artifacts = "build"\n{setting}')
    write("build/ring.json", json.dumps(ring_allreduce(2)))
    ran = ipuart("check")
    assert (ran.status, "expect.failed" in ran.out) == (1, True)


@pytest.mark.parametrize(
    ("doc", "pointer"),
    [
        (document("scatter", 2, 2, [], root=None), ("goal",)),
        (document("allreduce", 2, 2, [], root=0), ("root",)),
        (document("reduce", 2, 2, [], root=2), ("root",)),
        *((direct(goal, 2, 2) | {"chunks": 3}, ("chunks",)) for goal in naive.WITH_SHARES),
        (document("allreduce", 0, 2, []), ("ranks",)),
        (document("all_reduce", 2, 2, []), ("goal",)),
        (broadcast([SENT | {"tochunk": 1}]), ("rounds", 0, 0)),
        (broadcast([SENT | {"src": False}]), ("rounds", 0, 0, "src")),
        (broadcast(SENT), ("rounds", 0)),
    ],
)
def test_what_does_not_fit_is_refused_at_its_place(doc, pointer):
    found = refusal(doc)
    assert (found.rule, found.pointer) == ("input.schema", pointer)


def test_any_integer_is_a_rank_or_a_chunk_to_judge():
    doc = broadcast([transfer(-(2**64), 1, 0, to_chunk=2**64 - 1)])
    assert errors(doc) == ["collective.bounds", "collective.structure"]


@pytest.mark.parametrize(
    ("ranks", "chunks", "key"),
    [
        (limits.GPUS, 1, "ranks"),
        (1, limits.CHUNKS_PER_BUFFER, "chunks"),
        (512, limits.CHUNKS_IN_ALL // 512, "chunks"),
        (512, limits.CHUNKS_IN_ALL // 512, "scratch"),
    ],
)
def test_a_document_is_checked_up_to_each_limit_and_refused_past_it(ranks, chunks, key):
    doc = document("allreduce", ranks, chunks, [[transfer(0, 0, 0, "reduce")]], scratch=0)
    assert errors(doc) == ["collective.incomplete"]
    found = refusal(doc | {key: doc[key] + 1})
    assert (found.rule, bool(found.line)) == ("input.limit", True)
    assert not FOREIGN.search(found.message)


def test_the_large_document_is_legal():
    loaded = artifact(large(1000))
    assert (findings(loaded), len(loaded.steps)) == ([], 1012)


@pytest.mark.parametrize("rule", BROKEN)
def test_a_baseline_knows_a_fault_in_another_order_and_no_second_one(ipuart, rule):
    def check(doc):
        write("build/plan.json", json.dumps(doc))
        return ipuart("check", "build").status

    doc = BROKEN[rule]
    assert check(doc) == 1
    assert ipuart("baseline", "build").status == 0
    assert check(doc | {"rounds": [each[::-1] for each in doc["rounds"]]}) == 0
    # Behind an early stage any change could hide a fault, so only a whole proof may be edited.
    assert check(doc | {"rounds": [[], *doc["rounds"]]}) == (rule in EARLY)
    more = [transfer(1, 0, 0, "reduce"), transfer(0, 0, 0, "reduce")]
    assert check(doc | {"rounds": [*doc["rounds"], more]}) == 1


@pytest.mark.parametrize(
    ("rule", "edit", "left"),
    [
        ("collective.structure", {"src": 6}, 1),
        ("collective.bounds", {"to_chunk": 7}, 1),
        ("collective.race", {"dst": 4, "to_chunk": 2}, 2),
        ("collective.uninitialized", {"chunk": 6, "to_chunk": 1}, 1),
        ("collective.incomplete", {"op": "reduce"}, 10),
    ],
)
def test_reduce_leaves_the_transfers_at_fault(ipuart, rule, edit, left):
    doc = ring_allreduce(6) | {"scratch": 1, "meta": "kept"}
    doc["rounds"][7][2] |= edit
    ran = ipuart("reduce", write("ring.json", json.dumps(doc)), "--rule", rule, "-o", "small.json")
    small = load("small.json")
    assert (ran.status, small.facts["steps"], errors(small)) == (0, left, errors(doc))
    before, after = (next(f for f in findings(d) if f.rule == rule) for d in (doc, small))
    assert before.identities[0] == after.identities[0]
    assert json.loads(Path("small.json").read_bytes()) | {"rounds": doc["rounds"]} == doc


def test_a_chunk_that_nothing_writes_cannot_be_reduced(ipuart):
    path = write("plan.json", json.dumps(broadcast([SENT], ranks=3)))
    assert ipuart("reduce", path, "-o", "small.json").status == 2


def test_the_report_draws_the_transfers_at_fault_and_the_traffic(ipuart):
    write("build/plan.json", json.dumps(BROKEN["collective.structure"]))
    ipuart("report", "build", "-o", "report.html")
    (card,) = report_data("report.html")["artifacts"]
    rounds, traffic = card["figures"]
    assert [each["text"].split()[0] for each in rounds["views"][0]["named"]] == ["rounds[1][0]"]
    assert traffic["cells"] == [0, 1, 1]
    assert not FOREIGN.search(json.dumps(card["figures"]))


def test_transfers_are_limited_over_all_rounds(monkeypatch):
    same = transfer(0, 0, 0, "copy")
    doc = document("allreduce", 1, 1, [[same, same], [same]])
    monkeypatch.setattr(limits, "RECORDS_IN_A_LIST", 3)
    assert artifact(doc).facts["steps"] == 3
    monkeypatch.setattr(limits, "RECORDS_IN_A_LIST", 2)
    assert refusal(doc).rule == "input.limit"

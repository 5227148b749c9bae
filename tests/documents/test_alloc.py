"""Allocation documents: what is refused, the rules, the facts, and the commands."""

import json
import re
from copy import deepcopy
from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from generators.alloc_documents import SAMPLE, large
from pytest_ipuart import assert_alloc_legal, load
from pytest_ipuart._core import limits

from ..support import (
    artifact,
    configure,
    errors,
    findings,
    refusal,
    report_data,
    says,
    warnings_of,
    write,
)

FOREIGN_WORDS = re.compile(r"(?i)\b(tile|request|root|element|span|dump)s?\b")


def buffer(name, offset=0, size=64, first=0, last=1, **rest):
    return {"name": name, "size": size, "offset": offset, "first": first, "last": last, **rest}


def plan(*buffers, **first_memory):
    memories = [{"name": "sram", **first_memory}, {"name": "dram"}]
    return {"ipuart": "alloc", "memories": memories, "buffers": list(buffers)}


@st.composite
def plans(draw):
    """Draw a small document, in which buffers often meet, and often try to work in place."""
    small, memories, buffers = st.integers(0, 4), [], []
    for name in ("sram", "dram")[: draw(st.integers(1, 2))]:
        starts = draw(st.lists(st.integers(0, 14), max_size=2))
        memories.append(
            {
                "name": name,
                "capacity": draw(st.none() | st.integers(0, 14)),
                "alignment": draw(st.sampled_from([None, 1, 2])),
                "bank_bytes": draw(st.none() | st.integers(1, 5)),
                "reserved": [[start, start + 1 + draw(small)] for start in starts],
            }
        )
    names = [f"{draw(st.sampled_from('tu'))}{n}" for n in range(draw(st.integers(1, 5)))]
    for name in names:
        others, first = [other for other in names if other != name], draw(small)
        own = {
            "memory": draw(st.sampled_from([each["name"] for each in memories])),
            "offset": draw(st.sampled_from([0, 4, 8, None]) | st.integers(-1, 12)),
            "first": first,
            "reuses": draw(st.sampled_from([None, *others])),
        }
        if buffers and draw(st.booleans()):
            old = draw(st.sampled_from(buffers))
            own |= {"memory": old["memory"], "offset": old["offset"], "first": old["last"]}
            own["reuses"] = draw(st.sampled_from([old["name"], own["reuses"]]))
        own["last"] = own["first"] + draw(st.integers(0, 2))
        own["used_at"] = draw(st.lists(st.integers(0, 6), max_size=2))
        own["apart_from"] = [other for other in others if draw(small) == 4]
        buffers.append(buffer(name, size=draw(small), alignment=draw(st.integers(1, 2)), **own))
    return {"ipuart": "alloc", "memories": memories, "buffers": buffers}


def bytes_of(each):
    return set() if each["offset"] is None else {each["offset"] + n for n in range(each["size"])}


def steps_of(each):
    return set(range(each["first"], each["last"] + 1))


def reserved_in(memory):
    return {address for span in memory["reserved"] for address in range(*span)}


def are_apart(one, other):
    return one["name"] in other["apart_from"] or other["name"] in one["apart_from"]


def naive_faults(document):
    """List each broken rule with the positions of its buffers, byte by byte and step by step."""
    memories = {each["name"]: each for each in document["memories"]}
    buffers, found = document["buffers"], set()
    for at, each in enumerate(buffers):
        memory, start = memories[each["memory"]], each["offset"]
        broken = {"missing": start is None, "lifetime": set(each["used_at"]) - steps_of(each)}
        if start is not None:
            is_beyond = memory["capacity"] is not None and start + each["size"] > memory["capacity"]
            broken["range"] = start < 0 or is_beyond or bytes_of(each) & reserved_in(memory)
            broken["alignment"] = start % each["alignment"] or start % (memory["alignment"] or 1)
        found |= {(f"alloc.{rule}", (at,)) for rule, is_broken in broken.items() if is_broken}
    for pair in combinations(range(len(buffers)), 2):
        a, b = (buffers[at] for at in pair)
        if a["memory"] != b["memory"]:
            continue
        is_in_place = a["offset"] == b["offset"] and any(
            new["reuses"] == old["name"] and old["last"] == new["first"]
            for old, new in ((a, b), (b, a))
        )
        if bytes_of(a) & bytes_of(b) and steps_of(a) & steps_of(b) and not is_in_place:
            found.add(("alloc.overlap", pair))
        bank = memories[a["memory"]]["bank_bytes"]
        of_a, of_b = ({n // bank for n in bytes_of(each) if bank} for each in (a, b))
        if of_a & of_b and are_apart(a, b):
            found.add(("alloc.bank", pair))
    return found


def naive_use(document, memory, step):
    alive = [b for b in document["buffers"] if b["memory"] == memory and step in steps_of(b)]
    unplaced = sum(each["size"] for each in alive if each["offset"] is None)
    return len(set().union(*map(bytes_of, alive))) + unplaced


@settings(max_examples=300)
@given(plans())
def test_the_rules_and_the_facts_agree_with_naive_ones(document):
    loaded, (first, *_) = artifact(document), document["memories"]
    found = findings(loaded, "error")
    assert {(each.rule, each.marks) for each in found} == naive_faults(document)
    conflicts = sum(are_apart(*pair) for pair in combinations(document["buffers"], 2))
    has_banks = any(each["bank_bytes"] for each in document["memories"])
    assert warnings_of(loaded) == ["alloc.undecided"] * (conflicts > 0 and not has_banks)
    assert all(each.line for each in findings(loaded))
    assert not any(FOREIGN_WORDS.search(each.message + each.cure) for each in findings(loaded))

    uses = {
        memory["name"]: [naive_use(document, memory["name"], step) for step in range(16)]
        for memory in document["memories"]
    }
    peak, room = max(uses["sram"]), first["capacity"]
    room = room and len(set(range(room)) - reserved_in(first))
    assert {name: value for name, value in loaded.facts.items() if name != "verdict"} == {
        "requests": len(document["buffers"]),
        "conflicts": conflicts,
        "capacity_bytes": room,
        "peak_bytes": peak,
        "peak_step": uses["sram"].index(peak) if peak else None,
        "peak_by_memory": {name: max(totals) for name, totals in uses.items()},
        "headroom_bytes": None if room is None else room - peak,
    }


A = buffer("a")
# Each has a rule, a document for a number, the number that is just legal, and one that is not.
LIMITS = [
    ("range", lambda n: plan(buffer("a", n)), 0, -1),
    ("range", lambda n: plan(A, capacity=n), 64, 63),
    ("range", lambda n: plan(buffer("a", n, 0), capacity=8), 8, 9),
    ("range", lambda n: plan(A, reserved=[[n, 99]]), 64, 63),
    ("range", lambda n: plan(buffer("a", n), reserved=[[200, 300], [0, 9]]), 9, 8),
    ("range", lambda n: plan(buffer("a", 4, n), reserved=[[0, 9]]), 0, 1),
    ("alignment", lambda n: plan(buffer("a", n, alignment=8), alignment=4), 8, 4),
    ("alignment", lambda n: plan(buffer("a", n, alignment=4), alignment=6), 12, 8),
    ("missing", lambda n: plan(buffer("a", n)), 2**64 - 1, None),
    ("overlap", lambda n: plan(A, buffer("b", n)), 64, 63),
    ("overlap", lambda n: plan(A, buffer("b", first=n, last=3)), 2, 1),
    ("overlap", lambda n: plan(A, buffer("b", memory=n)), "dram", "sram"),
    ("overlap", lambda n: plan(A, buffer("b", first=n, reuses="a")), 1, 0),
    ("overlap", lambda n: plan(A, buffer("b", n, first=1, reuses="a")), 0, 1),
    ("lifetime", lambda n: plan(buffer("a", first=1, used_at=[n])), 1, 0),
    ("lifetime", lambda n: plan(A | {"used_at": [n]}, buffer("b", 0, 8, 1, 5, reuses="a")), 1, 2),
    ("bank", lambda n: plan(A, buffer("b", n, 8, 5, 6, apart_from=["a"]), bank_bytes=99), 99, 98),
    ("bank", lambda n: plan(A, buffer("b", 70, n, apart_from=["a"]), bank_bytes=99), 0, 1),
]


@pytest.mark.parametrize(("rule", "document", "inside", "beyond"), LIMITS)
def test_each_rule_holds_to_its_limit(rule, document, inside, beyond):
    assert (findings(document(inside)), errors(document(beyond))) == ([], [f"alloc.{rule}"])


def test_a_reuse_that_excuses_nothing_says_why():
    (finding,) = findings(plan(buffer("a", last=7), buffer("b", first=3, last=9, reuses="a")))
    assert says(finding.message, "b ... reuses ... a ... 7 ... 3")
    assert finding.pointer == ("buffers", 1)


def test_buffers_that_reuse_each_other_in_one_step_count_once():
    ring = [buffer(a, last=0, size=ord(a), reuses=b) for a, b in ("ab", "bc", "ca")]
    assert (findings(plan(*ring)), artifact(plan(*ring)).facts["peak_bytes"]) == ([], ord("c"))


@pytest.mark.parametrize(
    ("document", "pointer", "wanted"),
    [
        (plan(A | {"apartfrom": []}), ("buffers", 0), "apartfrom ... apart_from"),
        (plan(A, A), ("buffers", 1, "name"), "buffers[0]"),
        (plan(A, name="dram"), ("memories", 1, "name"), "memories[0]"),
        (plan(A | {"name": ""}), ("buffers", 0, "name"), "''"),
        (plan(A | {"memory": "sarm"}), ("buffers", 0, "memory"), "sarm ... sram"),
        (plan(A | {"reuses": "aa"}), ("buffers", 0, "reuses"), "aa ... a"),
        (plan(A | {"reuses": "a"}), ("buffers", 0, "reuses"), "'a'"),
        (plan(A | {"apart_from": ["b"]}), ("buffers", 0, "apart_from", 0), "'b'"),
        (plan(A | {"apart_from": ["a"]}), ("buffers", 0, "apart_from", 0), "'a'"),
        (plan(A | {"last": None}), ("buffers", 0), "'last'"),
        (plan(buffer("a", first=5, last=None, used_at=[4])), ("buffers", 0), "4 ... used_at ... 5"),
        (plan(A | {"size": True}), ("buffers", 0, "size"), "true"),
        (plan(A | {"alignment": 0}), ("buffers", 0, "alignment"), "0 ... 1"),
        (plan(A, reserved=[[4, 4]]), ("memories", 0, "reserved", 0), "[4, 4]"),
        (plan(A, reserved=[[0, 1], [5, 4]]), ("memories", 0, "reserved", 1), "[5, 4]"),
        (plan(), ("buffers",), "[]"),
        (plan(A) | {"memories": []}, ("memories",), "[]"),
    ],
)
def test_a_refusal_names_the_place_and_the_value(document, pointer, wanted):
    found = refusal(document)
    assert (found.rule, found.pointer) == ("input.schema", pointer)
    assert says(found.message, wanted)


@pytest.mark.parametrize("limit", ["RECORDS_IN_A_LIST", "MEMORIES"])
def test_a_document_beyond_a_limit_is_refused(monkeypatch, limit):
    document = plan(A, buffer("b", 64))
    monkeypatch.setattr(limits, limit, 2)
    assert findings(document) == []
    monkeypatch.setattr(limits, limit, 1)
    assert refusal(document).rule == "input.limit"


def test_the_setting_is_the_default_capacity_of_the_first_memory_alone():
    configure("alloc = { capacity = 63 }")
    assert errors(plan(A)) == errors({"ipuart": "alloc", "buffers": [A]}) == ["alloc.range"]
    assert errors(plan(A, capacity=64)) == errors(plan(A | {"memory": "dram"})) == []


@pytest.mark.parametrize("document", [SAMPLE, large(1), large(403)], ids=["sample", "one", "large"])
def test_the_generated_documents_are_legal(document):
    assert_alloc_legal(artifact(document))


def test_the_search_for_overlaps_stops():
    assert len(findings(plan(*(buffer(f"b{n}") for n in range(500))))) == 201


@pytest.mark.parametrize(
    ("offset", "verdict", "status"), [(0, "placed", 0), (-1, "placed", 1), (None, "unknown", 1)]
)
def test_fit_only_checks_a_document(ipuart, offset, verdict, status):
    ran = ipuart("fit", write("a.json", plan(buffer("a", offset))), "--format", "json")
    assert (ran.json["verdict"], ran.status) == (verdict, status)
    assert ipuart("fit", "a.json", "-o", "b.json").status == 2


def with_an_overlap():
    document = large(200)
    document["buffers"][103]["used_at"][-1] += 8
    return document


def test_a_known_error_stays_known_after_a_rebuild_and_hides_no_other(ipuart):
    twins = [buffer("tmp_1", 8, first=4, last=5), buffer("tmp_2", 8, first=4, last=5)]
    write("build/a.json", plan(A, *twins))
    assert ipuart("baseline", "build").status == 0
    rebuilt = [
        each | {"name": f"tmp_{9 - n}", "first": 6, "last": 7} for n, each in enumerate(twins)
    ]
    write("build/a.json", plan(*rebuilt, A))
    assert ipuart("check", "build").status == 0
    for others in ({"memory": "dram"}, {"name": "x"}, {"last": 8}):
        changed = [rebuilt[0] | others, rebuilt[1] | others | {"name": "tmp_1"}]
        write("build/a.json", plan(*changed, A))
        assert ipuart("check", "build").status == 1


def test_a_known_error_that_hides_others_is_tied_to_each_buffers_memory(ipuart):
    pile = [buffer(f"b{n}") for n in range(30)]
    write("build/a.json", plan(*pile, buffer("x", 99, 0)))
    assert (ipuart("baseline", "build").status, ipuart("check", "build").status) == (0, 0)
    write("build/a.json", plan(*pile, buffer("x", 99, 0, memory="dram")))
    assert ipuart("check", "build").status == 1


def test_reduce_leaves_the_buffers_at_fault_and_no_reference_to_others(ipuart):
    ran = ipuart("reduce", write("a.json", with_an_overlap()), "-o", "small.json")
    small = load("small.json")
    assert (ran.status, small.facts["requests"], errors(small)) == (0, 2, ["alloc.overlap"])
    assert says(ran.out, "2 buffers ... 200")


def test_reduce_keeps_a_pair_that_no_bank_can_part(ipuart):
    document = deepcopy(SAMPLE)
    del document["memories"][0]["bank_bytes"]
    ipuart("reduce", write("a.json", document), "-o", "small.json", "--rule", "alloc.undecided")
    assert [each.name for each in load("small.json").requests] == ["x", "w"]


def test_the_report_has_a_map_and_a_curve_for_each_memory(ipuart):
    write("build/a.json", json.dumps(SAMPLE))
    ipuart("accept", "build")
    ipuart("report", "build", "-o", "r.html")
    (card,) = report_data("r.html")["artifacts"]
    sram, usage, dram, of_dram = card["figures"]
    assert (sram["space"], sram["peak"]) == ("sram", [0, 768])
    assert sram["ranges"] == [[0, 32], [64, 4096]]
    assert (dram["space"], dram["boxes"]["label"]) == ("dram", ["buffer w.stored"])
    assert (usage["peak"], usage["capacity"], usage["was"]) == ([0, 768], 4064, usage["now"])
    assert (of_dram["peak"], of_dram["was"]) == (dram["peak"], of_dram["now"])

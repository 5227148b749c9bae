"""Drift between allocation documents."""

from copy import deepcopy

import pytest
from hypothesis import given
from hypothesis import strategies as st

from generators.alloc_documents import SAMPLE, large
from pytest_ipuart._kinds.alloc.changes import changes as named_changes

from ..support import changes, configure, form, forms_of, says, write
from .test_alloc import FOREIGN_WORDS, A, buffer, plan, plans


def effects(old, new):
    """Give each change's effects. A golden must give the same as the build that it records."""
    (built, recorded), (now, _) = forms_of(old), forms_of(new)
    found = named_changes(recorded, now)
    assert found == named_changes(built, now)
    assert not any(FOREIGN_WORDS.search(each.message + each.scale.noun) for each in found)
    return {
        each.change.removeprefix("alloc."): "+".join(sorted({edit.effect for edit in each.edits}))
        for each in found
    }


def edited(target, **fields):
    document = deepcopy(SAMPLE)
    records = document["memories"] + document["buffers"]
    next(each for each in records if each["name"] == target).update(fields)
    return document


@given(plans(), st.randoms(use_true_random=False))
def test_order_numbers_defaults_and_meta_are_no_drift(document, rng):
    numbers = rng.sample(range(99), len(document["buffers"]))
    names = {
        b["name"]: f"{b['name'][0]}{n}" for b, n in zip(document["buffers"], numbers, strict=True)
    }
    rebuilt = deepcopy(document) | {"meta": 1}
    for each in rebuilt["buffers"]:
        stating = [b["name"] for b in document["buffers"] if each["name"] in b["apart_from"]]
        each.update(name=names[each["name"]], reuses=names.get(each["reuses"]), meta={"a": [2]})
        each.update(apart_from=[names[name] for name in stating], used_at=each["used_at"][::-1])
        for key, default in (("memory", "sram"), ("alignment", 1), ("used_at", [])):
            if each[key] == default:
                del each[key]
    for memory in rebuilt["memories"]:
        memory.update(reserved=memory["reserved"][::-1], alignment=memory["alignment"] or 1)
    rng.shuffle(rebuilt["buffers"])
    assert form(rebuilt) == form(document)


def test_the_default_memory_and_lifetime_can_be_spelled_out():
    short = {"ipuart": "alloc", "buffers": [buffer("a", first=None, last=None, used_at=[3, 1])]}
    whole = short | {"memories": [{"name": "memory"}]}
    assert form(short) == form(whole | {"buffers": [buffer("a", first=1, last=3, used_at=[1, 3])]})


@given(plans(), plans(), st.data())
def test_any_change_of_meaning_has_a_name(document, other, data):
    new, key = deepcopy(document), data.draw(st.sampled_from(["buffers", "memories"]))
    record, source = (data.draw(st.sampled_from(each[key])) for each in (new, other))
    names = [each["name"] for each in new["buffers"] if each is not record]
    field = data.draw(st.sampled_from(sorted(record.keys() - {"name", "first", "last"})))
    choices = {
        "reuses": [None, *names],
        "apart_from": [[], names[:1], names[1:]],
        "memory": [each["name"] for each in new["memories"]],
    }
    record[field] = data.draw(st.sampled_from(choices.get(field, [source[field]])))
    for changed in (new, other):
        assert bool(effects(document, changed)) == (form(document) != form(changed))


@pytest.mark.parametrize(
    ("new", "wanted", "values"),
    [
        (edited("tmp_1", name="sum_1"), {"renamed": "neutral"}, "sum_1 ... tmp_1"),
        (edited("tmp_1", name="tmp"), {"renamed": "neutral"}, "tmp ... tmp_1"),
        (edited("tmp_1", offset=2176), {"moved": "neutral"}, "sram+0x800 ... sram+0x880"),
        (edited("tmp_1", size=256), {"resized": "worse"}, "128 -> 256"),
        (edited("tmp_1", last=2), {"shorter": "suspect"}, "tmp_1 ... 2 ... 3"),
        (edited("tmp_1", first=1), {"longer": "worse"}, "tmp_1 ... 1 ... 2"),
        (edited("tmp_1", alignment=64), {"alignment": "suspect"}, "128 -> 64"),
        (edited("tmp_1", memory="dram", offset=512), {"spilled": "worse"}, "sram -> dram"),
        (edited("w.stored", memory="sram", offset=3072), {"spilled": "better"}, "dram -> sram"),
        (edited("w.stored", used_at=[2]), {"steps": "neutral"}, "w.stored ... used at 2"),
        (edited("y", reuses=None), {"layout": "neutral"}, "y ... x -> none"),
        (edited("y", reuses="w"), {"layout": "neutral"}, "y ... x -> buffer w"),
        (edited("x", apart_from=[]), {"conflicts": "suspect"}, "w ... x"),
        (edited("y", apart_from=["w"]), {"conflicts": "neutral"}, "w ... y"),
        (edited("sram", capacity=3072), {"memory": "worse"}, "sram ... 4,096 ... 3,072"),
        (edited("sram", reserved=None), {"memory": "better"}, "sram ... 0x40"),
        (edited("sram", alignment=8), {"memory": "suspect"}, "sram ... 16 -> 8"),
        (edited("sram", bank_bytes=None), {"memory": "suspect"}, "sram ... 1,024 -> none"),
        (edited("dram", capacity=9999), {"memory": "neutral"}, "dram ... 9,999"),
        (edited("sram", name="tcm"), {"memory": "neutral"}, "tcm ... sram"),
        (
            SAMPLE | {"memories": [*SAMPLE["memories"], {"name": "flash"}]},
            {"memory": "neutral"},
            "added ... flash",
        ),
    ],
)
def test_each_change_has_its_name_and_its_effect(new, wanted, values):
    assert effects(SAMPLE, new) == wanted
    (message,) = changes(SAMPLE, new).values()
    assert says(message, values)


def test_the_order_of_the_memories_is_drift():
    old = plan(A | {"memory": "sram"})
    assert effects(old, old | {"memories": old["memories"][::-1]}) == {"memory": "neutral"}


def test_a_spill_to_a_new_memory_is_worse():
    old = plan(A, buffer("b", 64)) | {"memories": [{"name": "sram"}]}
    new = plan(A, buffer("b", memory="dram"))
    assert effects(old, new) == {"memory": "neutral", "spilled": "worse"}
    assert effects(new, old) == {"memory": "neutral", "spilled": "better"}


@pytest.mark.parametrize(("names", "wanted"), [("ab", {"moved": "neutral"}), (("t1", "t2"), {})])
def test_like_buffers_that_swap_addresses_have_moved_if_their_keys_differ(names, wanted):
    def document(offsets, size):
        return plan(*map(buffer, names, offsets), buffer("other", 256, size))

    assert effects(document((0, 64), 8), document((64, 0), 8)) == wanted
    assert effects(document((0, 64), 8), document((64, 0), 9)) == wanted | {"resized": "worse"}


def test_another_key_with_another_difference_is_another_buffer():
    found = effects(SAMPLE, edited("tmp_1", name="sum_1", offset=2176))
    assert found == {"added": "worse", "removed": "better"}


def test_a_rename_is_told_beside_a_buffer_that_is_gone():
    renamed = edited("tmp_1", name="sum")
    renamed["buffers"] = [each for each in renamed["buffers"] if each["name"] != "y"]
    assert effects(SAMPLE, renamed) == {"removed": "better", "renamed": "neutral"}


def test_a_use_long_before_any_lifetime_is_no_drift_of_its_own():
    old, new = (plan(buffer("a", at, first=5, last=6, used_at=[0])) for at in (0, 8))
    assert effects(old, new) == {"moved": "neutral"}


def test_a_new_prefix_only_renames():
    old, new = large(40), large(40)
    for each in new["buffers"]:
        each["name"] = f"net.{each['name']}"
        each["reuses"] = each.get("reuses") and f"net.{each['reuses']}"
        each["apart_from"] = [f"net.{name}" for name in each.get("apart_from", ())]
    assert effects(old, new) == {"renamed": "neutral"}


def test_uses_that_follow_an_inserted_step_are_not_told():
    def chain(*names):
        return plan(
            *(
                buffer(name, n % 2 * 64, 64, n, n + 1, used_at=[n, n + 1])
                for n, name in enumerate(names)
            )
        )

    found = changes(chain(*"abcdefgh"), chain(*"abcXdefgh"))
    assert (
        {"alloc.added", "alloc.steps"}
        <= found.keys()
        <= {"alloc.added", "alloc.steps", "alloc.moved"}
    )
    assert not any(f"buffer {name} " in found["alloc.steps"] for name in "abefgh")


@pytest.mark.parametrize(("setting", "status"), [("", 1), ('"alloc.renamed"', 0)])
def test_a_rename_can_be_tolerated(ipuart, setting, status):
    configure(f'tolerate = [{{ changes = ["alloc.moved", {setting}] }}]')
    write("build/a.json", SAMPLE)
    ipuart("accept", "build")
    write("build/a.json", edited("tmp_1", name="sum"))
    assert ipuart("diff", "golden", "build").status == status


def test_a_table_that_becomes_a_document_keeps_its_buffers():
    table = "id,first,last,size,offset\na,0,1,64,0\nb,0,1,64,64\n"
    assert list(changes(table, plan(A, buffer("b", 64)))) == ["alloc.memory"]
    assert list(changes(plan(A, buffer("b", 64)), table)) == ["alloc.memory"]


@pytest.mark.parametrize(
    ("old", "new", "cut"),
    [
        ("a0-2 b4-5 c3-3", "a0-1 b3-4", "a"),
        ("a0-2 b4-8 c3-3 d1-1", "a0-1 b4-8 c3-3", "a"),
        ("a1-4 b2-2 c5-9", "a1-3 c5-9", "a"),
        ("a3-6 b3-5 c4-4", "a3-6 b3-4", "b"),
        ("a1-4 b2-4 c3-5 d2-3 e4-5", "a1-4 b2-4 c3-5 d2-3 e5-5", "e"),
    ],
)
def test_a_cut_is_not_taken_for_a_shift_of_the_schedule(old, new, cut):
    def stated(lives):
        buffers = [
            {"name": name, "size": 8, "offset": 8 * ord(name), "first": int(a), "last": int(b)}
            for name, a, _, b in lives.split()
        ]
        return {"ipuart": "alloc", "buffers": buffers}

    found = changes(stated(old), stated(new))
    assert [name for name in "abcde" if says(found["alloc.shorter"], f"buffer {name}")] == [cut]
    assert ("alloc.longer" in found, "inserted" in found.get("alloc.steps", "")) == (False, False)

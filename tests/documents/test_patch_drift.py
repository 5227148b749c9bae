"""What is drift between two patch documents, and what it is called."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from generators import patch_documents
from pytest_ipuart import diff

from ..samples import SAMPLES
from ..support import artifact, changes, configure, form, golden_of, says, write
from .test_patch import CODE, DATA, document, documents, patch

PATCHES = (patch(64, 4, "init"), patch(72, 2, "buf_1", "code"), patch(84, 4, "buf_2"), patch(96))
OLD = document(*PATCHES)


def edited(index, **fields):
    return document(*(each | fields if i == index else each for i, each in enumerate(PATCHES)))


def effects(old, new):
    drift = diff(artifact(old), artifact(new))
    return {(change.change, edit.effect) for change in drift for edit in change.edits}


@given(documents(), st.randoms())
def test_order_defaults_meta_and_renumbering_are_no_drift(stated, rng):
    def respelled(records):
        stripped = [{k: v for k, v in each.items() if v is not None} for each in records]
        return rng.sample([each | {"meta": [1]} for each in stripped], len(records))

    sections = [each | {"alignment": each["alignment"] or 1} for each in stated["sections"]]
    patches = [
        each | {"target": each["target"] and f"{each['target']}{rng.randrange(99)}"}
        for each in stated["patches"]
    ]
    assert form(document(*respelled(patches), sections=respelled(sections))) == form(stated)


@given(documents(), documents())
def test_every_difference_has_a_name_of_the_kind(old, new):
    found = changes(old, new)
    assert bool(found) == (form(old) != form(new))
    assert all(name.startswith("patch.") for name in found)
    assert not any(word in "".join(found.values()) for word in ("tile", "call", "phase", "helper"))


@pytest.mark.parametrize(
    ("new", "change", "effect", "named"),
    [
        (edited(1, width=3), "words", "neutral", "buf_1 ... 2 -> 3"),
        (edited(1, width=8), "words", "worse", "buf_1 ... 2 -> 8"),
        (document(*PATCHES, patch(88, 4, "buf_9")), "words", "worse", "buf_9 ... 0x58"),
        (document(*PATCHES[:2], PATCHES[3]), "words", "better", "buf_2 ... 0x54"),
        (document(), "words", "suspect", "init"),
        (edited(0, target="start"), "helper", "neutral", "init -> start"),
        (edited(3, target="7"), "helper", "neutral", "none -> 7"),
        (edited(2, address=88), "moved", "neutral", "buf_2 ... +4"),
        (edited(1, section=None), "sections", "neutral", "buf_1 ... code"),
        (document(*PATCHES, sections=[CODE, DATA | {"size": 9}]), "sections", "neutral", "8 -> 9"),
        (document(*PATCHES, sections=[CODE]), "sections", "neutral", "data"),
    ],
)
def test_each_change_has_its_name_effect_and_values(new, change, effect, named):
    assert effects(OLD, new) == {(f"patch.{change}", effect)}
    assert says(changes(OLD, new)[f"patch.{change}"], named)


def test_a_key_that_one_patch_has_pairs_it_whatever_else_changed():
    new = document(patch(88, 8, "init2"), *PATCHES[1:])
    assert effects(OLD, new) == {("patch.words", "worse"), ("patch.moved", "neutral")}


ROWS = st.lists(
    st.tuples(st.sampled_from([2, 4]), st.sampled_from([None, "a", "b"]), st.integers(1, 4)),
    min_size=1,
    max_size=30,
)


def laid_out(rows):
    patches, address = [], 0
    for width, target, room in rows:
        patches += [patch(address, width, target)] if width else []
        address += 4 * room
    return document(*patches, sections=[CODE | {"address": 0, "size": 4096}])


@given(ROWS, st.lists(st.integers(0, 29), min_size=1, max_size=4))
def test_code_that_grows_only_moves_the_patches_after_it(rows, places):
    grown = list(rows)
    for place in places:
        grown.insert(place % len(rows), (0, None, 3))
    for old, new in ((rows, grown), (grown, rows)):
        ((name, message),) = changes(laid_out(old), laid_out(new)).items()
        assert (name, message.count("\n")) == ("patch.moved", 0)


def test_a_long_removal_beside_a_shift_and_a_new_prefix_is_told_as_it_happened():
    old = patch_documents.large(400)
    later = [each | {"address": each["address"] - 16} for each in old["patches"][90:]]
    kept = old["patches"][:50] + later
    for prefix in ("", "v2."):
        new = old | {"patches": [each | {"target": prefix + each["target"]} for each in kept]}
        found = changes(old, new)
        assert says(found.pop("patch.words"), "40 patches")
        assert says(found.pop("patch.moved"), "310 patches ... by -16 bytes")
        assert list(found) == ["patch.helper"] * bool(prefix)


def test_a_golden_keeps_whole_targets_and_no_secret(ipuart):
    assert b"hunter22" not in golden_of(edited(0, target="password=hunter22"))
    write("build/a.json", OLD)
    ipuart("accept", "build")
    write("build/a.json", edited(2, target="buf_30"))
    assert ipuart("diff", "golden", "build").status == 0
    write("build/a.json", document(*PATCHES[:2], PATCHES[3]))
    ran = ipuart("diff", "golden", "build")
    assert (ran.status, "buf_2" in ran.out) == (1, True)


def test_a_brief_golden_sees_a_width_that_keeps_its_words(ipuart):
    configure('brief = ["*.json"]')
    write("build/a.json", OLD)
    ipuart("accept", "build")
    for new, status in ((edited(1, target="buf_7"), 0), (edited(1, width=3), 1)):
        write("build/a.json", new)
        assert ipuart("diff", "golden", "build").status == status


def test_a_document_can_be_compared_with_a_table():
    for old, new in ((OLD, SAMPLES["patch"]), (SAMPLES["patch"], OLD)):
        assert {"patch.words", "patch.sections"} <= changes(old, new).keys()


def test_whole_targets_tell_which_of_evenly_spaced_patches_is_gone():
    def linked(numbers):
        patches = [
            {"address": 8 * at, "width": 8, "target": f"v{n}"} for at, n in enumerate(numbers)
        ]
        sections = [{"name": "ring", "address": 0, "size": 128}]
        return {"ipuart": "patch", "sections": sections, "patches": patches}

    found = changes(linked(range(10)), linked([0, 1, 2, 3, 5, 6, 7, 8, 9]))
    assert (says(found["patch.words"], "v4"), says(found["patch.words"], "v9")) == (True, False)

from copy import deepcopy

from hypothesis import given
from hypothesis import strategies as st

from generators import patch
from generators.patch import HELPERS, call

from ..support import changes, form, says, write

few = st.integers(1, 2)
calls = st.lists(st.builds(call, few, few, few, few, few, st.sampled_from(HELPERS[:2])), max_size=3)


@given(calls, calls)
def test_forms_are_equal_just_when_the_calls_are(one, other):
    is_same = sorted(map(repr, one)) == sorted(map(repr, other))
    assert (form({"calls": one}) == form({"calls": other})) == is_same
    found = changes({"calls": one}, {"calls": other})
    assert bool(found) != is_same
    assert "artifact.changed" not in found


@given(calls, st.randoms(use_true_random=False))
def test_order_and_unknown_keys_mean_nothing(table, rng):
    shuffled = [entry | {"note": rng.random()} for entry in rng.sample(table, len(table))]
    assert form({"calls": shuffled, "built": "today"}) == form({"calls": table})


def test_one_changed_count_names_its_call():
    found = changes({"calls": [call(), call(5, 0x62000)]}, {"calls": [call(), call(5, 0x62000, 4)]})
    assert list(found) == ["patch.words"]
    assert says(found["patch.words"], f"phase 8 ... {HELPERS[0]} ... tile 5 ... 0x62000 ... 1 -> 4")


def test_helper_and_phase_changes_are_named():
    assert list(changes({"calls": [call()]}, {"calls": [call(helper="other")]})) == ["patch.helper"]
    assert "epoch 1 -> 0" in changes({"calls": [call()]}, {"calls": [call(epoch=0)]})["patch.phase"]


def test_renumbered_phases_and_calls_that_move_together_change_no_words():
    old = {"calls": [call(address=0x100, phase=1), call(address=0x108, phase=2, words=2)]}
    assert list(changes(old, {"calls": [c | {"phase": c["phase"] + 1} for c in old["calls"]]})) == [
        "patch.phase"
    ]
    old["calls"][1]["phase"] = 1
    assert list(
        changes(old, {"calls": [c | {"address": c["address"] + 8} for c in old["calls"]]})
    ) == ["patch.moved"]


def test_a_regression_on_half_the_chip_reads_in_a_few_lines(ipuart):
    old = patch.table()
    new = deepcopy(old)
    for entry in new["calls"]:
        entry["address"] += 16 * (entry["tile"] < 729 and entry["phase"] > 25)
    words = [7 + (tile < 225) + 25 * (tile == 600) for tile in range(729)]
    new["calls"] += [call(tile, 0x70000, n, 25, helper=HELPERS[2]) for tile, n in enumerate(words)]
    lines = ipuart("diff", write("old", old), write("new", new)).out.splitlines()
    assert len(lines) <= 15
    assert says(lines[-2], f"worse ... patch.words ... phase 25 ... {HELPERS[2]} ... 0 -> 5,353")
    assert says(lines[-2], "729 tiles ... +729 calls ... tile 600 ... +32")
    assert lines[-1].strip().startswith("neutral  patch.moved: ")
    assert says(lines[-1], "+16 bytes")


def test_a_phase_that_is_gone_is_not_mixed_with_the_one_that_took_its_number():
    def table(*phases):
        return {
            "calls": [
                call(tile, 0x61000 + 0x100 * number, words, number)
                for tile in range(2)
                for number, words in enumerate(phases)
            ]
        }

    found = changes(table(1, 7, 2, 3), table(1, 2, 3))
    assert list(found) == ["patch.words", "patch.phase", "patch.moved"]
    assert says(found["patch.words"], "phase 1 ... 14 -> 0 ... -2 calls")

from copy import deepcopy
from itertools import permutations
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from generators import alloc, builds
from generators.alloc import problem, request

from ..support import changes, form, says
from . import naive

TILE = alloc.tile(0)


def disguised(dump, rng):
    """The same meaning: other roots, another order, and each conflict stated by either side."""
    dump = deepcopy(dump)
    owner = {root: entry for entry in dump["requests"] for root, _ in entry["assignments"]}
    links = [
        (entry, owner[r]) for entry in dump["requests"] for r in entry["conflicts"] if r in owner
    ]
    fresh = dict(zip(owner, rng.sample(range(1000, 900_000), len(owner)), strict=True))
    for entry in dump["requests"]:
        entry["assignments"] = [[fresh[root], offset] for root, offset in entry["assignments"]]
        entry["conflicts"], entry["lifetime"]["seen"] = [7], rng.random() < 0.5
        entry["alignment"] = rng.choice([0, 1]) if entry["alignment"] < 2 else entry["alignment"]
        rng.shuffle(entry["assignments"])
    for link in links:
        one, other = rng.sample(link, 2)
        one["conflicts"].append(rng.choice(other["assignments"])[0])
    if spans := dump.get("assigned_root_spans"):
        dump["assigned_root_spans"] = {str(fresh[root]): spans[str(root)] for root in owner}
    rng.shuffle(dump["requests"])
    rng.shuffle(dump["ranges"])
    return dump


def twins(number, edges):
    """Identical requests, with these conflicts."""
    return problem(
        [request(n, 1, 1, 8, conflicts=[b for a, b in edges if a == n]) for n in range(number)]
    )


def rings(*lengths):
    starts = [sum(lengths[:index]) for index in range(len(lengths))]
    edges = [
        (s + k, s + (k + 1) % n) for s, n in zip(starts, lengths, strict=True) for k in range(n)
    ]
    return twins(sum(lengths), edges)


@given(naive.problems(), st.randoms(use_true_random=False), st.booleans())
def test_what_is_arbitrary_leaves_the_form_alone(dump, rng, is_placed):
    if is_placed:
        dump = naive.with_starts(dump, [rng.randrange(4) for _ in dump["requests"]])
    assert form(disguised(dump, rng)) == form(dump)


EDITS = {
    "alloc.resized": lambda e: e.update(bytes=e["bytes"] + 1),
    "alloc.alignment": lambda e: e.update(alignment=64),
    "alloc.class": lambda e: e.update(
        {"class": ({"Ipu21Standard", "Ipu21Interleaved"} - {e["class"]}).pop()}
    ),
    "alloc.layout": lambda e: e.update(region1_stride=8),
}


@given(naive.problems(), st.randoms(use_true_random=False), st.sampled_from(sorted(EDITS)))
def test_any_change_of_meaning_changes_the_form_and_is_named(dump, rng, name):
    edited = deepcopy(dump)
    EDITS[name](rng.choice(edited["requests"]))
    assert form(edited) != form(dump)
    assert name in changes(dump, disguised(edited, rng))


graphs = st.sets(st.tuples(st.integers(0, 4), st.integers(0, 4)).filter(lambda e: e[0] < e[1]))


@given(graphs, graphs)
def test_twins_have_one_form_just_when_their_conflicts_have_one_shape(one, other):
    is_same = any(
        {tuple(sorted((p[a], p[b]))) for a, b in one} == other for p in permutations(range(5))
    )
    assert (form(twins(5, one)) == form(twins(5, other))) == is_same
    assert list(changes(twins(5, one), twins(5, other))) == ([] if is_same else ["alloc.conflicts"])


@given(st.randoms(use_true_random=True))
def test_two_triangles_and_a_hexagon_are_not_two_hexagons(rng):
    assert form(disguised(rings(3, 3, 6), rng)) == form(rings(6, 3, 3))
    assert list(changes(disguised(rings(3, 3, 6), rng), rings(6, 6))) == ["alloc.conflicts"]


def short_lived(dump):
    return [e for e in dump["requests"] if 1 < e["lifetime"]["last"] - e["lifetime"]["first"] < 99]


def move(dump):
    span = dump["assigned_root_spans"][str(short_lived(dump)[0]["assignments"][0][0])]
    span[:] = [address + 0x100 for address in span]


def relive(end, by):
    def edit(dump):
        short_lived(dump)[5]["lifetime"][end] += by

    return edit


def add(dump):
    dump["requests"].append(request(1, 7, 8, 24))
    dump["assigned_root_spans"]["1"] = [0, 24]


def drop_conflicts(dump):
    for entry in dump["requests"]:
        entry["conflicts"] = []


@pytest.mark.parametrize(
    ("edit", "name", "words"),
    [
        (builds.shrink_largest_value, "alloc.resized", "(-64)"),
        (move, "alloc.moved", "from ... to"),
        (relive("last", -1), "alloc.shorter", "ends ... 167 ... 168"),
        (relive("first", 1), "alloc.shorter", "starts ... 164 ... 163"),
        (relive("last", 9), "alloc.longer", "ends ... 177 ... 168"),
        (add, "alloc.added", "24 bytes, steps 7-8"),
        (
            lambda dump: dump["requests"].remove(short_lived(dump)[0]),
            "alloc.removed",
            "removed request",
        ),
        (drop_conflicts, "alloc.conflicts", "no conflict"),
        (lambda dump: dump.update(ranges=[[0, 2**20]]), "alloc.memory", "0x100000"),
        (lambda dump: dump.update(placed=False), "alloc.placement", "now ... failed"),
        (
            lambda dump: builds.insert_step(dump, 100),
            "alloc.steps",
            "1 step inserted",
        ),
    ],
)
def test_one_edit_to_a_whole_tile_is_one_change(edit, name, words):
    old, new = TILE, deepcopy(TILE)
    edit(new)
    found = changes(old, disguised(new, Random(0)))
    assert list(found) == [name]
    assert says(found[name], words)


def test_a_shorter_lifetime_shows_beside_inserted_steps_and_comes_first():
    new = deepcopy(TILE)
    relive("last", -1)(new)
    move(new)
    for step in (200, 50):
        builds.insert_step(new, step)
    found = changes(TILE, new)
    assert list(found) == ["alloc.shorter", "alloc.steps", "alloc.moved"]
    assert "\n" not in found["alloc.shorter"]
    assert found["alloc.steps"].count("1 step inserted") == 2
    assert "1 step removed" in changes(new, TILE)["alloc.steps"]


@pytest.mark.parametrize(
    ("row", "name"), [("9,80,2-4", "resized"), ("12,64,2-4", "longer"), ("9,64,2-4@0:8", "layout")]
)
def test_one_edit_to_a_buffer_with_gaps_is_one_change(row, name):
    header = "id,lower,upper,size,gaps\nx,0,"
    assert list(changes(f"{header}9,64,2-4", header + row)) == [f"alloc.{name}"]


def test_a_small_change_touches_few_lines():
    new = deepcopy(TILE)
    add(new)
    assert len(set(form(new).splitlines()) - set(form(TILE).splitlines())) == 2


def test_a_golden_holds_no_verdict():
    assert b"verdict" not in form(alloc.dense(0, spare=True))


def test_three_ends_that_move_together_are_a_shift_and_two_are_not():
    def lives(*spans):
        return problem([request(n, *span, 8 * n) for n, span in enumerate(spans, 1)])

    old = lives((1, 2), (3, 10), (11, 12))
    assert list(changes(old, lives((1, 2), (3, 11), (12, 13)))) == ["alloc.steps"]
    assert list(changes(old, lives((1, 2), (3, 10), (12, 13)))) == ["alloc.shorter"]


def around_step_ten(life, size, inserted):
    """Only the request with this life and size can have an end at step 10."""
    later = [(step + inserted, step + inserted + 1) for step in (12, 14)]
    others = [request(n, *span, 8 * n) for n, span in enumerate([(1, 2), (3, 8), *later], 1)]
    return problem([*others, request(9, *life, size)])


@pytest.mark.parametrize(
    ("was", "now", "before"),
    [((10, 13), (11, 14), 10), ((5, 10), (5, 11), 10), ((10, 13), (10, 14), 12)],
)
def test_a_resized_request_beside_an_inserted_step_keeps_its_lifetime(was, now, before):
    old, new = around_step_ten(was, 1000, inserted=0), around_step_ten(now, 936, inserted=1)
    found = changes(old, new)
    assert list(found) == list(changes(new, old)) == ["alloc.resized", "alloc.steps"]
    assert says(found["alloc.steps"], f"1 step inserted ... before step {before}")


@pytest.mark.parametrize("now", [(12, 14), (11, 13), (10, 13)])
def test_a_resized_request_that_lost_a_step_beside_an_inserted_one_is_shorter(now):
    old, new = around_step_ten((10, 13), 1000, inserted=0), around_step_ten(now, 936, inserted=1)
    assert "alloc.shorter" in changes(old, new)


def test_a_lifetime_that_no_longer_lasts_for_ever_is_shorter():
    old, new = (problem([request(1, 1, last, 8)]) for last in (alloc.FOR_EVER, 9))
    assert says(changes(old, new)["alloc.shorter"], "ends ... 9 ... for ever")


@pytest.mark.parametrize(
    ("size", "offsets", "named"),
    [
        (192, [0, 64, 128], ["resized"]),
        (104, [0, 40, 72], ["resized"]),
        (48, [0, 16, 32], ["resized"]),
        (104, [0, 0, 0], ["resized", "layout"]),
        (88, [0, 0, 0], ["resized", "layout"]),
        (64, [0, 32, 32], ["resized", "layout"]),
        (88, [0, 1, 2], ["resized", "layout"]),
        (104, [0, 31, 64], ["resized", "layout"]),
    ],
)
def test_members_that_do_more_than_follow_the_size_are_a_change_of_their_own(size, offsets, named):
    old = problem([request(1, 1, 2, 96, members=3)])
    new = problem([request(1, 1, 2, size, assignments=list(map(list, enumerate(offsets))))])
    assert list(changes(old, new)) == [f"alloc.{name}" for name in named]


@given(st.randoms(use_true_random=True))
def test_a_change_names_the_request_as_the_new_file_does(rng):
    old = alloc.tile(0, 30)
    new = disguised(old, rng)
    entry = rng.choice([each for each in new["requests"] if len(each["assignments"]) == 1])
    ((root, _),) = entry["assignments"]
    start, _ = new["assigned_root_spans"][str(root)]
    entry["bytes"] += 4
    new["assigned_root_spans"][str(root)] = [start + 256, start + 256 + entry["bytes"]]
    found = changes(old, new)
    assert [message.partition(" (")[0] for message in found.values()] == [f"request {root}"] * 2
    assert f"at {start + 256:#x}, was at {start:#x})" in found["alloc.resized"]
    assert found["alloc.moved"].endswith(f"moved from {start:#x} to {start + 256:#x}")


def test_buffers_of_a_table_go_by_their_ids():
    header = "id,lower,upper,size,alignment\n"
    old, new = header + "a,0,9,64,1\nb,0,9,64,8\nc,3,4,5,1", header + "d,0,9,64,16\ne,0,9,64,1"
    found = changes(old, new)
    assert says(found["alloc.alignment"], "buffer d ... 64 bytes ... 0-8 ... 8 -> 16")
    assert says(found["alloc.removed"], "buffer c ... 5 bytes ... step 3")


@given(st.integers(0, 999), st.booleans())
def test_a_shorter_lifetime_shows_though_size_and_address_changed_too(seed, is_placed):
    old = alloc.tile(seed, 40) | {"placed": is_placed}
    new = deepcopy(old)
    entry = short_lived(new)[0]
    entry["bytes"] -= 8
    entry["lifetime"]["last"] -= 1
    move(new)
    assert {"alloc.shorter", "alloc.resized"} <= changes(old, disguised(new, Random(seed))).keys()


@pytest.mark.parametrize(
    ("first", "size", "is_paired"), [(1, 50, True), (1, 49, False), (2, 90, True), (2, 89, False)]
)
def test_how_far_a_request_may_change_and_still_be_the_same(first, size, is_paired):
    old, new = problem([request(1, 1, 9, 100)]), problem([request(2, first, 5, size)])
    assert ("alloc.shorter" in changes(old, new)) == is_paired


def test_lifetimes_that_end_early_together_are_no_removal_of_steps():
    def lives(last, *later):
        spans = [(0, last), (1, last), (2, last), *later]
        return problem([request(n, *span, 8 * n) for n, span in enumerate(spans, 1)])

    assert list(changes(lives(8), lives(4))) == ["alloc.shorter"]
    assert list(changes(lives(8, (9, 10)), lives(4, (5, 6)))) == ["alloc.steps"]

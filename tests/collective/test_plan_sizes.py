"""MSCCL++ plans at all the sizes that they admit, and the assumptions that the proof makes."""

import re
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from generators import plans
from generators.plans import NOP, handshake, here, move, on_channels, pipeline, there
from pytest_ipuart._kinds.collective.plans import language
from pytest_ipuart._kinds.collective.plans.proof import growth

from ..support import configure, errors, findings, waive
from . import kernel
from .small_plans import CORRECT, between_handshakes, two

MIB = 2**20
WRAPS, UNPROVED = "collective.scratch_wraps", "collective.unproved"
SLOTTED_BYTES = 1536


def streamed(
    lanes=1, size=1, group=1, spread=1, spare=(0, 0), unit=MIB, window=1, how="put", **header
):
    """An allreduce on two GPUs, in which each lane streams an operand through scratch.

    ``window`` is how many turns the sender may run ahead; with 0 nothing holds it back. With no
    ``unit`` there is no pipeline. A lane's scratch starts at ``spread`` times its input's index.
    """

    def blocks(peer, lane, part):
        def moves(name, sources, target):
            return move(name, sources, [target], share=(part, group) if group > 1 else None)

        def looped(*operations):
            return [pipeline(list(operations), unit, size // group)] if unit else list(operations)

        own, result = here("i", lane * size, size), here("o", lane * size, size)
        slot = ("s", lane * size * spread, size)
        full, free = (2 * (lane * group + part) + each for each in (0, 1))
        fill, drain = [moves("put", [own], there(peer, *slot))], [here(*slot), own]
        if how == "get":
            fill = [moves("copy", [own], here(*slot))]
            drain = [moves("get", [there(peer, *slot)], result), NOP]
            drain += [moves("re", [result, own], result)]
        else:
            drain = [moves("re", drain[::-1] if how == "input first" else drain, result)]
        fill += [NOP, on_channels("signal", peer, channel=full)]
        drain = [on_channels("wait", peer, channel=full), NOP, *drain, NOP]
        awaits, frees = (on_channels(name, peer, channel=free) for name in ("wait", "signal"))
        if not window:
            return [[*looped(*fill), awaits], [*looped(*drain), frees]]
        sender = [*looped(awaits, NOP, *fill), *[awaits] * window]
        return [sender, [*[frees] * window, *looped(*drain, frees)]]

    parts = [(lane, part) for lane in range(lanes) for part in range(group)]
    own = [[block for each in parts for block in blocks(peer, *each)] for peer in (1, 0)]
    chunks = lanes * size
    source = plans.plan("allreduce", (chunks, chunks, 0), own, **{"reuse_resources": True} | header)
    plan = plans.compiled(source)
    for gpu, more in zip(plan["gpus"], spare, strict=True):
        gpu["scratch_chunks"] = chunks * spread + more
    return plan


def safe_size(plan, rules=(WRAPS,)):
    """The size that the one error calls safe, or None if the plan passes."""
    if not (found := findings(plan, "error")):
        return None
    (finding,) = found
    assert finding.rule in rules
    return int(re.search(r'"max_message_size": (\d+)', finding.message)[1])


def small_random_plan(rng):
    how, group = rng.choice(["put", "put", "put", "get", "input first"]), rng.choice([1, 1, 1, 2])
    spare = rng.choice([(0, 0), (0, 0), (1, 1), (3, 3), (0, 1), (2, 0)])
    plan = streamed(
        lanes=rng.randint(1, 3),
        size=group * rng.randint(1, 2),
        group=group,
        spread=1 if how == "get" else rng.choice([1, 1, 2]),
        spare=spare,
        unit=rng.choice([0, 32, 32, 48, 64, 64, 128, 384, 512]),
        window=rng.choice([0, 1, 1, 1, 2, 5]),
        how=how,
    )
    slot = SLOTTED_BYTES // plan["gpus"][0]["scratch_chunks"]
    largest = max(round(rng.uniform(0.3, 6) * slot / 32), 1) * 32
    return plan | {"max_message_size": largest * plan["gpus"][0]["input_chunks"]}


@pytest.fixture
def _small_scratch(monkeypatch):
    monkeypatch.setattr(language, "SLOTTED_BYTES", SLOTTED_BYTES)
    monkeypatch.setattr(language, "SHARED_SCRATCH_BYTES", 2 * SLOTTED_BYTES)


@pytest.mark.usefixtures("_small_scratch")
@given(st.integers(0, 2**32))
def test_a_plan_is_right_at_the_sizes_that_are_called_safe(seed):
    rng = Random(seed)
    plan = small_random_plan(rng)
    safe = safe_size(plan, (WRAPS, UNPROVED))
    most = (safe or plan["max_message_size"]) // plan["gpus"][0]["input_chunks"]
    sizes = range(32, most + 1, 32)
    for chunk in {*sizes[-2:], *rng.choices(sizes, k=2)}:
        assert kernel.allreduce_is_right(plan, chunk, SLOTTED_BYTES), chunk
    if safe:
        assert safe_size(plan | {"max_message_size": safe}) is None


THIRD = 22_369_632
"""A third of 64 MiB, rounded up to 16 bytes."""


@pytest.mark.parametrize(
    ("options", "safe"),
    [
        ({}, None),
        ({"window": 0}, 64 * MIB),
        ({"window": 0, "lanes": 2}, 64 * MIB),
        ({"window": 0, "reuse_resources": False}, None),
        ({"window": 8, "unit": 8 * MIB}, None),
        ({"window": 9, "unit": 8 * MIB}, 64 * MIB),
        ({"window": 12}, None),
        ({"how": "get"}, 64 * MIB),
        ({"how": "input first"}, 64 * MIB),
        ({"size": 2}, None),
        ({"size": 2, "window": 0}, 32 * MIB),
        ({"lanes": 2, "spare": (2, 2)}, None),
        ({"lanes": 2, "spare": (0, 2)}, 32 * MIB),
        ({"lanes": 4}, None),
        ({"lanes": 3}, 3 * THIRD),
        ({"lanes": 3, "spread": 2}, None),
        ({"lanes": 2, "unit": 0}, 64 * MIB),
        ({"lanes": 2, "unit": 0, "spread": 2}, 64 * MIB),
        ({"unit": 0}, 128 * MIB),
        ({"size": 2, "group": 2}, 192 * MIB),
        ({"unit": 2**16, "reuse_resources": False}, None),
        ({"unit": 2**15, "reuse_resources": False}, 65_535 * 2**15),
        ({"unit": 2**10, "lanes": 2}, 2 * 65_535 * 2**10),
        ({"unit": 2**10, "size": 2, "reuse_resources": False}, 65_535 * 2**10),
    ],
)
def test_the_safe_size_is_where_the_fault_begins(options, safe):
    assert safe_size(streamed(**options)) == safe
    if safe:
        assert safe_size(streamed(**options, max_message_size=safe)) is None
        assert safe_size(streamed(**options, max_message_size=safe + 4 * MIB)) == safe


@pytest.mark.parametrize(("stated", "safe"), [(64 * MIB, None), (64 * MIB + 16, 64 * MIB)])
def test_the_users_largest_message_stands_in_for_the_files(stated, safe):
    configure(f"collective = {{ max_bytes = {stated} }}")
    assert safe_size(streamed(window=0)) == safe


@pytest.mark.parametrize(("how", "quirk"), [("get", "crossed get"), ("input first", "wrong wrap")])
def test_a_wrap_that_rests_on_a_quirk_names_it(how, quirk):
    (finding,) = findings(streamed(how=how))
    assert re.findall("quirk '(.*?)'", finding.message) == [quirk]


@pytest.mark.parametrize(("buffer_id", "safe"), [(1, 32 * MIB), (2, None)])
def test_the_second_source_of_res_wraps_by_the_second_destinations_buffer_id(buffer_id, safe):
    def blocks(me, peer):
        put = move("put", [here("i", peer)], [there(peer, "s", 0)])
        sums = move("res", [here("i", me), here("s", 0)], [here("o", me), there(peer, "o", me)])
        return [[pipeline([put, NOP, *between_handshakes(peer, sums)])]]

    plan = plans.compiled(two("allreduce", (2, 2, 4), blocks, reuse_resources=True))
    for gpu in plan["gpus"]:
        (block,) = gpu["threadblocks"]
        block["remote_buffer_refs"][0]["remote_buffer_ids"] = [0, 1, 1]
        block["ops"][0]["ops"][5]["dst_buff"][1]["buffer_id"] = buffer_id
    assert safe_size(plan) == safe


def test_the_last_slot_of_packets_must_not_reach_into_the_other_half():
    source = CORRECT["round trip"]
    safe = safe_size(plans.compiled(source) | {"reuse_resources": True})
    assert safe == 2 * (32 * MIB // 3 // 16 * 16)


def test_a_plan_is_not_proved_beyond_the_slots_that_the_proof_follows(monkeypatch):
    monkeypatch.setattr(growth, "MOST_EDGES", 16)
    slot, spare = MIB, (63, 63)
    (finding,) = findings(streamed(unit=0, spare=spare))
    assert (finding.rule, f": {17 * slot} would" in finding.message) == (UNPROVED, True)
    assert findings(streamed(unit=0, spare=spare, max_message_size=17 * slot)) == []


def test_turns_that_are_longer_than_a_slot_are_not_proved_to_wrap():
    options = {"lanes": 3, "spread": 2, "unit": 16 * MIB}
    assert errors(streamed(**options, max_message_size=48 * MIB + 48)) == [UNPROVED]
    assert errors(streamed(**options, max_message_size=48 * MIB)) == []


def test_no_size_is_called_safe_that_the_plan_does_not_admit():
    (finding,) = findings(streamed(window=0, min_message_size=128 * MIB))
    assert (finding.rule, "max_message_size" in finding.message) == (WRAPS, False)


def test_a_ring_holds_each_writer_back_by_the_way_round():
    def block(me, gpus=8):
        onward, back = (me + 1) % gpus, (me - 1) % gpus
        put = move("put", [here("i", 0)], [there(onward, "s", 0)])
        passes = [on_channels("signal", onward), on_channels("wait", back), NOP]
        turns = pipeline([put, NOP, *passes, move("copy", [here("s", 0)], [here("o", 0)]), NOP])
        return [turns, *handshake(onward, back, channel=1)]

    ring = [[block(me)] for me in range(8)]
    assert errors(plans.plan("sendrecv", (1, 1, 1), ring, reuse_resources=True)) == []
    assert errors(plans.plan("sendrecv", (1, 1, 16), ring, reuse_resources=True)) == [WRAPS]


def test_waiving_a_wrong_result_does_not_hide_the_larger_sizes():
    waive("collective.incomplete")
    for most, found in ((64 * MIB, []), (65 * MIB, [UNPROVED])):
        plan = streamed(window=0, max_message_size=most)
        plan["gpus"][0]["threadblocks"][1]["ops"][0]["ops"][2]["src_buff"].pop()
        assert errors(plan) == found


def turns(least, most):
    return {"min_message_size": least * MIB, "max_message_size": most * MIB}


def on_one_gpu(*blocks, starts=(0,), sizes=(1, 1, 1), name="test", **header):
    return plans.plan(name, sizes, [blocks], semaphores=starts, **header)


def gives(*semaphores):
    return plans.on_semaphores("sem_release", *semaphores)


def takes(*semaphores):
    return plans.on_semaphores("sem_acquire", *semaphores)


@pytest.mark.parametrize(
    ("blocks", "starts", "sound", "rule"),
    [
        ([[pipeline([gives(0)], MIB // 2)], [pipeline([takes(0)] * 2)]], [0], (4, 4), "unmatched"),
        ([[pipeline([gives(0)])], [takes(0)] * 3], [0], (3, 3), "unmatched"),
        ([[pipeline([gives(0)])], [takes(0)] * 8], [0], (8, 8), "unmatched"),
        (
            [
                [pipeline([gives(0)]), takes(1), gives(0), gives(0)],
                [takes(0), takes(0), gives(1), pipeline([takes(0)])],
            ],
            [0, 0],
            (2, 100),
            "deadlock",
        ),
        (
            [
                [pipeline([takes(0)]), gives(2)],
                [pipeline([takes(1), gives(0)])],
                [takes(2), pipeline([gives(1)])],
            ],
            [3, 3, 0],
            (0, 6),
            "deadlock",
        ),
    ],
)
def test_a_plan_is_proved_for_every_count_of_turns_that_it_admits(blocks, starts, sound, rule):
    assert errors(on_one_gpu(*blocks, starts=starts, **turns(*sound))) == []
    assert errors(on_one_gpu(*blocks, starts=starts)) == [f"collective.{rule}"]


def test_a_turn_that_starts_where_a_chunk_does_is_no_order():
    fills = pipeline([move("copy", [here("i", 0, 3)], [here("s", 0, 3)])], chunks=3)
    reads = move("copy", [here("s", 1)], [here("o", 1)])
    assert errors(on_one_gpu([fills, reads], sizes=(3, 3, 3))) == ["collective.race"]
    assert errors(on_one_gpu([fills, NOP, reads], sizes=(3, 3, 3))) == []


@pytest.mark.parametrize(("most", "found"), [(MIB, []), (MIB + 32, ["collective.incomplete"])])
def test_a_pipeline_that_is_too_short_is_right_only_while_one_turn_does(most, found):
    copies = pipeline([move("copy", [here("i", 0, 2)], [here("o", 0, 2)])])
    source = on_one_gpu([copies], sizes=(2, 2, 0), name="allgather", max_message_size=most)
    assert errors(source) == found


@pytest.mark.parametrize(("most", "found"), [(MIB, []), (MIB + 64, ["collective.bounds"])])
def test_a_pipeline_outruns_a_shorter_operand_from_its_second_turn(most, found):
    copies = pipeline([move("copy", [here("i", 0, 3)], [here("o", 0, 3)])], MIB, 4)
    assert errors(plans.plan("test", (4, 4, 0), [[[copies]]], max_message_size=most)) == found


def edited(name, scratch=None, **header):
    plan = plans.compiled(CORRECT[name]) | header
    plan["gpus"][0]["scratch_chunks"] += scratch or 0
    return plan


def sending_only(scratch):
    def blocks(me, peer):
        return [[*([] if me else [move("put", [here("i", 0)], [there(1, "s", 0)])])]]

    plan = plans.compiled(two("test", (1, 1, 1), blocks, reuse_resources=True))
    plan["gpus"][0]["scratch_chunks"] = scratch
    return plan | {"max_message_size": MIB}


SMALL = {"max_message_size": MIB}


@pytest.mark.parametrize(
    ("broken", "kept"),
    [
        (edited("direct", buffer_alignment=8), edited("direct", buffer_alignment=32)),
        (edited("direct", buffer_alignment=24), edited("direct", buffer_alignment=48)),
        (edited("one pass", 1), edited("one pass", 1, reuse_resources=True, **SMALL)),
        (edited("all pairs", 2), edited("packets in one buffer", 2)),
        (streamed(unit=MIB + 8, **SMALL), streamed(unit=MIB + 16, **SMALL)),
        (sending_only(0), sending_only(1)),
        (
            edited("group", min_message_size=96, max_message_size=96),
            edited("group", min_message_size=96, max_message_size=128),
        ),
        (edited("rre", min_message_size=2**32), edited("rre", min_message_size=2**32 - 32)),
    ],
)
def test_a_plan_that_breaks_an_assumption_is_not_proved(broken, kept):
    assert (errors(broken), errors(kept)) == ([UNPROVED], [])


@pytest.mark.parametrize(("stated", "found"), [(2**32 - 32, []), (2**32, [UNPROVED])])
def test_a_stated_message_beyond_the_runtimes_offsets_is_not_proved(stated, found):
    configure(f"collective = {{ max_bytes = {stated} }}")
    assert errors(CORRECT["rre"]) == found
    assert errors(edited("rre", **SMALL)) == []


def test_a_block_of_one_thread_needs_no_nop():
    def blocks(me, peer):
        put = move("put", [here("o", me)], [there(peer, "o", me)])
        return [[*handshake(peer)[:2], put, *handshake(peer)[:2]]]

    for threads, found in ((1, []), (2, ["collective.race"])):
        source = two("allgather", (1, 2, 0), blocks, inplace=True, num_threads_per_block=threads)
        assert errors(source) == found

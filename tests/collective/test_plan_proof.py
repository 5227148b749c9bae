"""The proof of MSCCL++ plans: its verdicts, and how it explains them."""

from copy import deepcopy
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from generators import plans
from generators.plans import (
    NOP,
    barrier,
    handshake,
    here,
    move,
    on_channels,
    on_semaphores,
    there,
)
from pytest_ipuart import assert_collective_complete
from pytest_ipuart._kinds.collective.plans import language
from pytest_ipuart._kinds.collective.plans.proof import reach

from ..support import artifact, errors, findings, says, warnings_of
from . import small_plans, threads
from .small_plans import CORRECT, between_handshakes, single_edits, two

VERDICTS = {
    "collective.unmatched": "stuck",
    "collective.deadlock": "stuck",
    "collective.race": "race",
    "collective.uninitialized": "wrong",
    "collective.incomplete": "wrong",
}
EDITS_OF_EACH = 30


def without(source, *positions, tb=0, gpus=(0,)):
    source = deepcopy(CORRECT[source] if isinstance(source, str) else source)
    for gpu in gpus:
        for at in sorted(positions, reverse=True):
            del source["blocks"][gpu][tb][at]
    return source


def with_header(name, **keys):
    return CORRECT[name] | {"header": CORRECT[name]["header"] | keys}


def only(content, rule):
    """The message of the one finding of this severity."""
    (finding,) = findings(content, "error") or findings(content, "warning")
    assert finding.rule == f"collective.{rule}"
    return finding.message


def compare_with_brute_force(source, edit):
    found = errors(source)
    if found in (["collective.structure"], ["collective.bounds"]):
        return found
    ours = {VERDICTS[rule] for rule in found} or {"correct"}
    assert ours == {threads.verdict(source)}, edit
    return found


@pytest.mark.parametrize("name", CORRECT)
def test_seeded_edits_get_the_verdict_of_a_search_of_all_interleavings(name):
    assert findings(CORRECT[name]) == compare_with_brute_force(CORRECT[name], "no edit") == []
    edits = list(single_edits(CORRECT[name]))
    seen = {
        rule
        for what, edited in Random(18).sample(edits, min(EDITS_OF_EACH, len(edits)))
        for rule in compare_with_brute_force(edited, what)
    }
    assert seen & VERDICTS.keys()


def test_the_small_plans_have_every_operation_that_does_anything():
    used = {step.type for source in CORRECT.values() for step in artifact(source).steps}
    assert set(language.NAMES) - used == {"flush"}


@pytest.mark.parametrize(
    "source",
    [
        plans.direct_allgather(5, chunks=3),
        plans.packet_allreduce(4, width=2),
        plans.packet_allreduce(12),
        plans.pipelined_alltoall(3, instances=2),
        plans.switch_allreduce(8),
        small_plans.crossed_ids_allgather(),
    ],
)
def test_larger_correct_plans_raise_no_alarm(source):
    assert findings(source) == []


@given(st.data(), st.sampled_from([1, 1024]))
def test_reachability_agrees_with_a_walk(data, batch):
    events = range(data.draw(st.integers(1, 14)))
    edges = [
        tuple(data.draw(st.sets(st.integers(0, e - 1), max_size=3))) if e else () for e in events
    ]
    pairs = data.draw(st.sets(st.tuples(st.sampled_from(events), st.sampled_from(events))))

    def leads(early, late):
        return early == late or any(leads(early, before) for before in edges[late])

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(reach, "_BITS_IN_ALL", 0)
        patch.setattr(reach, "_FEWEST_BITS", batch)
        assert reach.unreached(edges, pairs) == {pair for pair in pairs if not leads(*pair)}


def test_an_operation_is_cited_at_its_line_also_inside_a_pipeline():
    source = deepcopy(CORRECT["pipeline"])
    del source["blocks"][1][0][0]["ops"][1]
    text = plans.to_json(source)
    (finding,) = findings(text)
    assert says(finding.message, "gpu 1 tb 0 op 0.0 ... put o[1] -> s[0]@0 ... line")
    for step in artifact(text).steps:
        assert f'"name": "{step.type}"' in text.splitlines()[step.line]


def test_a_lost_signal_names_the_counter_and_its_uses():
    message = only(without("direct", 5), "unmatched")
    assert says(message, "memory channel 0 ... gpu 0 ... gpu 1 ... raised 1 ... awaited 2")
    assert says(message, "gpu 1 tb 0 op 6 ... wait")


def test_equal_totals_on_the_wrong_channels_are_unmatched():
    source = deepcopy(CORRECT["direct"])
    source["blocks"][0][0][5] = on_channels("signal", 1, channel=1)
    assert says(only(source, "unmatched"), "memory channel 1 ... gpu 0 ... gpu 1")


def test_a_barrier_needs_all_its_blocks_equally_often():
    message = only(without("group", 2, tb=1), "unmatched")
    assert says(message, "barrier 0 ... gpu 0 ... 2 blocks ... 2 times ... tb 0 ... 1 time")


def test_packets_that_nothing_writes_are_named():
    message = only(without("one pass", 0), "unmatched")
    assert says(message, "packets ... s[0] ... gpu 1 ... nothing writes")


def test_a_deadlock_lists_its_cycle():
    def blocks(me, peer):
        return [[on_channels("wait", peer), on_channels("signal", peer)]]

    headline, *cycle = only(two("test", (1, 1, 0), blocks), "deadlock").splitlines()
    assert says(headline, "2 waits ... gpu 0-1")
    for gpu, line in enumerate(cycle[:2]):
        assert says(line, f"gpu {gpu} tb 0 op 0 ... wait ... gpu {1 - gpu} tb 0 op 1 ... signal")


def test_a_cycle_can_run_through_packets_barriers_and_semaphores():
    unpacks = move("upkt", [here("s", 0)], [here("o", 0)])
    packs = move("cpkt", [here("i", 0)], [here("s", 0)])
    blocks = [
        [unpacks, barrier(2)],
        [barrier(2), on_semaphores("sem_release", 0)],
        [on_semaphores("sem_acquire", 0), packs],
    ]
    message = only(plans.plan("allgather", (1, 1, 2), [blocks], semaphores=[0]), "deadlock")
    for words in ("packets from gpu 0 tb 2 op 1", "tb 0 op 1 (barrier", "tb 1 op 1 (sem"):
        assert words in message


@pytest.mark.parametrize(("start", "found"), [(0, ["collective.deadlock"]), (1, [])])
def test_a_semaphore_that_starts_at_one_can_be_acquired_first(start, found):
    block = [on_semaphores("sem_acquire", 0), on_semaphores("sem_release", 0)]
    assert errors(plans.plan("test", (1, 1, 0), [[block]], semaphores=[start])) == found


def shifted_copies(*between, first=0):
    """The second copy reads a chunk that the first wrote at this offset in its operand."""
    fills = move("copy", [here("i", 0, 2)], [here("s", 0, 2)])
    reads = move("copy", [here("s", first)], [here("o", 0)])
    return plans.plan("test", (2, 2, 2), [[[fills, *between, reads]]])


def test_operations_share_a_thread_only_at_equal_offsets():
    assert errors(shifted_copies()) == errors(shifted_copies(NOP, first=1)) == []
    message = only(shifted_copies(first=1), "race")
    assert says(message, "gpu 0 tb 0 op 1 ... gpu 0 tb 0 op 0 ... s[1] of gpu 0")
    assert says(message, "nop between ... gpu 0 tb 0 op 0")


def sliced(*shares):
    copies = move("copy", [here("i", 0)], [here("o", 0)])
    return plans.plan("allgather", (1, 1, 0), [[[copies | {"share": each}] for each in shares]])


def test_slices_of_groups_of_different_sizes_meet_on_one_chunk():
    assert errors(sliced((0, 2), (2, 4), (3, 4))) == []
    assert errors(sliced((0, 2), (1, 3), (2, 3))) == ["collective.race"]
    assert errors(sliced((0, 3), (1, 2))) == ["collective.incomplete"]


@pytest.mark.parametrize(
    ("source", "headline", "missing"),
    [
        (
            without("through scratch", 1),
            "gpu 1 tb 0 op 5 ... gpu 0 tb 0 op 0 ... s[0] of gpu 1",
            "nop before ... gpu 0 tb 0 op 1",
        ),
        (
            without("through scratch", 4),
            "gpu 0 tb 0 op 4",
            "nop after ... gpu 0 tb 0 op 3",
        ),
        (
            without("direct", 0, 1, gpus=(0, 1)),
            "write o[0] ... gpu 1 ... before",
            "wait ... it waits",
        ),
        (
            without("direct", 5, 6, gpus=(0, 1)),
            "write o[1] ... gpu 0 ... after",
            "wait ... owner waits",
        ),
        (
            without("pws", 4, 5, gpus=(0, 1)),
            "read o[1] ... gpu 1 ... after",
            "flush ... gpu 1 tb 0 op 2",
        ),
        (
            with_header("one pass", use_double_scratch_buffer=False),
            "next call",
            "wait ... packet",
        ),
    ],
)
def test_a_race_names_both_sides_and_what_is_missing(source, headline, missing):
    first, *details = only(source, "race").splitlines()
    assert says(first, headline)
    assert says("\n".join(details), f"missing: ... {missing}")
    assert sum(") reads " in line or ") writes " in line for line in details) == (
        1 if "the kernel of" in first else 2
    )


def test_one_lost_nop_in_every_block_is_one_finding():
    source = plans.direct_allgather(8, chunks=4)
    for blocks in source["blocks"]:
        for block in blocks:
            del block[4]
    assert only(source, "race").count("missing: ") == 1


def test_two_causes_are_two_findings():
    source = without(without("direct", 4), 2, gpus=[1])
    missing = sorted(f.message.partition("missing: ")[2][:12] for f in findings(source))
    assert missing == ["a nop after ", "a nop before"]


def test_a_wrong_result_is_traced_to_its_operations():
    source = deepcopy(CORRECT["rre"])
    source["blocks"][1][0][3]["src"][1]["index"] = 0
    message = only(source, "incomplete")
    assert "gpu 1 o[0]" in message
    assert says(message, "gpu 1 tb 0 op 3 ... rre i[1] + i[0]@0 -> o[0]")


def test_packets_are_garbage_when_read_as_plain_data():
    packs = move("cpkt", [here("i", 0)], [here("s", 0)])
    reads = move("copy", [here("s", 0)], [here("o", 0)])
    source = plans.plan("allgather", (1, 1, 2), [[[packs, NOP, reads]]])
    assert errors(source) == ["collective.incomplete", "collective.uninitialized"]
    assert says(findings(source)[0].message, "gpu 0 tb 0 op 2 ... copy s[0] -> o[0]")


def with_idle_flush():
    source = without("pws", 4, 5, gpus=(0, 1))
    for me, (block,) in enumerate(source["blocks"]):
        block.append(on_channels("flush", 1 - me, via="port"))
    return source


def with_crossed_get():
    def blocks(me, peer):
        get = move("get", [there(peer, "i", me)], [here("s", peer)])
        sums = move("re", [here("i", me), here("s", peer)], [here("o", 0)])
        return [between_handshakes(peer, get, sums)]

    return two("reducescatter", (2, 1, 2), blocks)


def with_mixed_sources():
    def blocks(me, peer):
        own = move("copy", [here("i", 0, 2)], [here("o", 2 * me, 2)])
        sources = [here("o", 2 * me), here("i", 1)]
        puts = move("put", sources, [there(peer, "o", 2 * me + at) for at in (0, 1)])
        return [[own, *between_handshakes(peer, puts)]]

    return two("allgather", (2, 4, 0), blocks)


def with_peers_input_in_place():
    def blocks(me, peer):
        get = move("get", [there(peer, "i", 0)], [here("s", 0)])
        return [[*between_handshakes(peer, get), move("copy", [here("s", 0)], [here("o", peer)])]]

    return two("allgather", (1, 2, 1), blocks, inplace=True)


@pytest.mark.parametrize(
    ("source", "quirk"),
    [
        (with_idle_flush(), "idle flush"),
        (with_crossed_get(), "crossed get"),
        (with_mixed_sources(), "first source"),
        (small_plans.scratch_allreduce(use_double_scratch_buffer=True), "first half"),
        (with_peers_input_in_place(), "own offset"),
    ],
)
def test_a_finding_names_the_quirk_that_it_rests_on(source, quirk):
    found = findings(source, "error")
    assert found
    for finding in found:
        assert finding.message.count("quirk") == finding.message.count(f"quirk '{quirk}'") == 1


def test_a_quirk_is_not_blamed_for_another_fault():
    source = deepcopy(CORRECT["pwsf"])
    source["blocks"][0][0][:2] = [on_channels("flush", 1, via="port")]
    del source["blocks"][1][0][:2]
    assert "quirk" not in only(source, "race")


@pytest.mark.parametrize(
    ("names", "warns"),
    [(("signal", "wait"), False), (("rlxsignal", "wait"), True), (("signal", "rlxwait"), True)],
)
def test_a_write_that_only_a_relaxed_operation_publishes_is_warned_of(names, warns):
    source = deepcopy(CORRECT["direct"])
    source["blocks"][0][0][5]["name"], source["blocks"][1][0][6]["name"] = names
    assert (errors(source), warnings_of(source)) == ([], ["collective.relaxed_publish"] * warns)
    if warns:
        assert "gpu 0 tb 0 op 3" in only(source, "relaxed_publish")


def test_a_shared_counter_gives_the_order_that_counting_forces():
    source = small_plans.fan_in_allgather()
    assert says(only(source, "shared_counter"), "semaphore 0 ... gpu 0")
    for blocks in source["blocks"]:
        acquires = on_semaphores("sem_acquire", 0)
        blocks[2] = [acquires, *blocks[2][1:], acquires]
    assert errors(source) == ["collective.race"]


def test_two_threads_that_post_to_one_port_are_in_order_with_the_signal_after_a_nop():
    assert errors(small_plans.two_puts_allgather("port")) == []


def test_each_gpu_that_sums_in_its_own_order_is_warned_of():
    def block(me):
        peers = [peer for peer in range(3) if peer != me]
        sums = move("rre", [here("i", 0), *(there(peer, "i", 0) for peer in peers)], [here("o", 0)])
        return [*handshake(*peers), sums, NOP, *handshake(*peers)]

    source = plans.plan("allreduce", (1, 1, 0), [[block(me)] for me in range(3)])
    assert (errors(source), warnings_of(source)) == ([], ["collective.sum_order"])


def test_an_input_that_serves_as_scratch_is_warned_of():
    copies = [move("copy", [here(a, 0)], [here(b, 0)]) for a, b in ("io", "oi")]
    assert "op 1" in only(plans.plan("allgather", (1, 1, 0), [[copies]]), "input_overwritten")


def test_a_custom_plan_is_held_to_the_result_that_the_user_names():
    source = deepcopy(with_header("rre", collective="custom"))
    assert "'custom'" in only(source, "unchecked")
    assert_collective_complete(artifact(source), "reducescatter")
    with pytest.raises(AssertionError, match=r"c input.*c output"):
        assert_collective_complete(artifact(source), "allreduce")
    source["blocks"][0][0][3]["src"].pop()
    with pytest.raises(AssertionError, match=r"collective\.incomplete"):
        assert_collective_complete(artifact(source), "reducescatter")


@pytest.mark.parametrize(
    ("name", "is_read"),
    [
        *((name, True) for name in ("reduce_scatter", "ReduceScatter", "reduce-scater")),
        *((name, False) for name in ("reduce", "scatter", "reducescatterv", "sendrecv")),
    ],
)
def test_a_near_spelling_promises_the_same_result(name, is_read):
    source = deepcopy(with_header("rre", collective=name))
    assert warnings_of(source) == ([] if is_read else ["collective.unchecked"])
    source["blocks"][0][0][3]["src"].pop()
    assert errors(source) == (["collective.incomplete"] if is_read else [])


def test_a_broadcast_can_be_expected_with_its_root():
    def blocks(me, peer):
        get = move("get", [there(1, "i", 0)], [here("o", 0)])
        return [
            between_handshakes(peer, move("copy", [here("i", 0)], [here("o", 0)]) if me else get)
        ]

    plan = artifact(two("broadcast", (1, 1, 0), blocks))
    assert_collective_complete(plan, "broadcast", root=1)
    with pytest.raises(AssertionError, match=r"collective\.incomplete"):
        assert_collective_complete(plan, "broadcast", root=0)


def test_facts():
    assert artifact(plans.pipelined_alltoall(3, instances=2)).facts == {
        "collective": "alltoall",
        "gpus": 3,
        "steps": 3 * 2 * 2 * (3 + 5 + 5),
        "channels": 4,
        "thread_blocks": 8,
        "scratch_chunks": 6,
        "chunks_sent": 12,
        "busiest_link_chunks": 2,
        "longest_chain": 2,
        "root": None,
    }

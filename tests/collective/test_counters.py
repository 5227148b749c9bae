"""Semaphores and channels that several blocks share, and verdicts that no numbering changes."""

from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from generators import plans
from generators.plans import NOP, handshake, here, move, on_channels, on_semaphores, there
from pytest_ipuart._kinds.collective.plans.proof import progress

from ..support import artifact, errors, findings, waive, warnings_of, write
from . import edits, renumbering, threads
from .small_plans import CORRECT, fan_in_allgather, single_edits, two

DEADLOCK, RACE, UNPROVED, SHARED = (
    f"collective.{rule}" for rule in ("deadlock", "race", "unproved", "shared_counter")
)
SEEDS = st.integers(0, 2**32)


def on_one_gpu(*blocks, starts=(0,)):
    """In a block, -0 acquires semaphore 0, +01 releases two, `is` copies i to s, and . syncs."""

    def operation(word):
        if word[0] in "+-":
            name = "sem_release" if word[0] == "+" else "sem_acquire"
            return on_semaphores(name, *map(int, word[1:]))
        return NOP if word == "." else move("copy", [here(word[0], 0)], [here(word[1], 0)])

    own = [list(map(operation, block.split())) for block in blocks]
    return plans.plan("allgather", (1, 1, 1), [own], semaphores=starts)


def random_sharing(rng):
    """Blocks that raise and await two semaphores equally often, around a copy through scratch."""
    blocks = [[] for _ in range(rng.randint(2, 3))]
    for semaphore in rng.choices("001", k=rng.randint(1, 4)):
        pair = [f"+{semaphore}", f"-{semaphore}"]
        for word in pair if rng.random() < 0.8 else pair[::-1]:
            block = rng.choice(blocks)
            if block and block[-1][0] == word[0] and rng.random() < 0.4:
                block[-1] += semaphore
            else:
                block.append(word)
    writer, reader = rng.choice(blocks), rng.choice(blocks)
    writer.insert(rng.randint(0, min(len(writer), 1)), "is")
    reader.insert(rng.randint(max(len(reader) - 1, 0), len(reader)), "so")
    words = [[word + rng.choice([" ."] * 7 + [""]) for word in block] for block in blocks]
    return on_one_gpu(*map(" ".join, words), starts=rng.choices([0, 0, 1], k=2))


@given(SEEDS)
def test_shared_semaphores_get_the_verdict_of_a_search_of_all_interleavings(seed):
    source = random_sharing(Random(seed))
    found, truth = errors(source), threads.verdict(source)
    if truth == "stuck":
        is_lockstep = threads.Search(threads.Machine(source, in_lockstep=True)).can_hang()
        assert found == [DEADLOCK] if is_lockstep else found
    elif SHARED in warnings_of(source):  # The proof may then fail a plan that cannot go wrong.
        assert DEADLOCK not in found
        assert found or truth == "correct"
    else:
        assert (truth == "race", truth == "correct") == (found == [RACE], not found)


def verdict(content):
    return errors(content), warnings_of(content), artifact(content).facts


@given(SEEDS)
def test_no_numbering_changes_the_verdict_on_shared_semaphores(seed):
    rng = Random(seed)
    source = random_sharing(rng)
    assert verdict(renumbering.plan(source, rng)) == verdict(source)


@given(st.sampled_from([*CORRECT.values(), plans.switch_allreduce(3), fan_in_allgather()]), SEEDS)
def test_no_numbering_changes_the_verdict_on_a_plan(source, seed):
    rng = Random(seed)
    _, source = rng.choice(list(single_edits(source)))
    assert verdict(renumbering.plan(source, rng)) == verdict(source)


@given(st.sampled_from(edits.BASES), SEEDS)
def test_no_numbering_changes_the_verdict_on_a_schedule(algo, seed):
    rng = Random(seed)
    algo = edits.edited(algo, rng)
    assert verdict(renumbering.schedule(algo, rng)) == verdict(algo)


@pytest.mark.parametrize(
    ("blocks", "starts", "found"),
    [
        (["-0 . is . +0", "-0 . so . +0"], [1], [RACE]),
        (["-0 . is . +0 . +1", "-1 . -0 . so . +0"], [1, 0], []),
        (["is . +0 +0", "-0 . so", "-0"], [0], []),
        (["is . +0 . -1 . +0", "-0 . so . +1", "-0"], [0, 0], [DEADLOCK]),
        (["+0", "-0 +0", "-0", "io"], [0], [DEADLOCK]),
        (["is . +0 . +0", "-0 . +0 . so . -00"], [0], []),
        (["is . +0 . +0", "+0 . -0 . so . -00"], [0], [RACE]),
        (
            ["-0 . -2 . +0", "-0 . +3 . +0", "-1 . +2 . +1", "-1 . -3 . +1"],
            [1, 1, 0, 0],
            [DEADLOCK],
        ),
        (["-0 . +0", "-0 . +0", "-0 . +0", "io"], [2], [UNPROVED]),
        (["-0 . +0", "-0 . +0", "-0 . +0", "io"], [3], []),
    ],
)
def test_rival_waits(blocks, starts, found):
    for order in (blocks, blocks[::-1]):
        assert errors(on_one_gpu(*order, starts=starts)) == found


@pytest.mark.parametrize(("head_start", "found"), [(1, []), (2, [RACE])])
def test_two_pipelines_may_feed_one_semaphore_if_neither_can_run_ahead(head_start, found):
    def fills(at):
        copies = move("copy", [here("i", at)], [here("s", at)])
        takes, gives = on_semaphores("sem_acquire", at), on_semaphores("sem_release", 2)
        return [plans.pipeline([takes, NOP, copies, NOP, gives])]

    drains = [move("copy", [here("s", at)], [here("o", at)]) for at in (0, 1)]
    takes, gives = on_semaphores("sem_acquire", 2, 2), on_semaphores("sem_release", 0, 1)
    blocks = [fills(0), fills(1), [plans.pipeline([takes, NOP, *drains, NOP, gives])]]
    starts = [head_start, head_start, 0]
    assert errors(plans.plan("allgather", (2, 2, 2), [blocks], semaphores=starts)) == found


def test_a_thread_that_overtakes_can_be_a_rival():
    """Thread 1 can take the signal that thread 0 needs before it can send the next."""
    source = on_one_gpu("-0 +1 -20", "+0 +2 -1 +0", "io", starts=[0, 0, 0])
    assert (threads.verdict(source), errors(source)) == ("stuck", [UNPROVED])


def test_blocks_that_share_a_channel_can_take_each_others_signal():
    def blocks(me, peer):
        signal, wait = (on_channels(name, peer) for name in ("signal", "wait"))
        return [[signal, wait, signal]] if me else [[wait, signal], [wait]]

    assert errors(two("test", (1, 1, 0), blocks)) == [DEADLOCK]


def test_a_hang_that_the_search_does_not_reach_is_no_pass(monkeypatch):
    monkeypatch.setattr(progress, "_ACTIONS_TO_SEARCH", 0)
    assert errors(on_one_gpu("+0", "-0 +0", "-0", "io")) == [UNPROVED]


def test_a_hang_at_a_lock_is_blamed_on_the_block_that_holds_it():
    (finding,) = findings(on_one_gpu("-0 . +1 . +0", "-0 . -1 . +0", starts=[1, 0]))
    assert {(step.tb, step.s) for step in finding.marks} == {(0, 0), (1, 2)}


def test_waiving_a_race_does_not_hide_that_rivals_are_undecided():
    waive(RACE)
    found = findings(on_one_gpu("-0 . is . +0", "-0 . so . +0", starts=[1]), "error")
    assert any("semaphore 0 of gpu 0" in finding.message for finding in found)


def test_rivals_that_cannot_starve_count_as_proved(ipuart):
    alone = write("alone.json", plans.to_json(on_one_gpu("io")))
    rivals = write("rivals.json", plans.to_json(on_one_gpu("+0 +0", "-0", "-0", "io")))
    assert ipuart("diff", alone, rivals, "--format", "json").json["artifacts"][0]["proved"]


def behind_a_packet(to, *, is_signalled):
    """A plain chunk is sent, then a packet; it is used once the packet has come."""

    def blocks(me, peer):
        plain = there(peer, "s", 2) if to == "s" else there(peer, "o", 2 * me)
        uses = [move("copy", [here("s", 2)], [here("o", 2 * peer)]), NOP, *handshake(peer)]
        return [
            [
                *handshake(peer),
                move("put", [here("o", 2 * me)], [plain]),
                NOP,
                move("ppkt", [here("o", 2 * me + 1)], [there(peer, "s", 0)]),
                move("upkt", [here("s", 0)], [here("o", 2 * peer + 1)]),
                NOP,
                *(handshake(peer) if is_signalled else ()),
                *(uses if to == "s" else ()),
            ]
        ]

    return two("allgather", (2, 4, 2), blocks, inplace=True, protocol="LL")


@pytest.mark.parametrize("to", ["s", "o"])
def test_a_packet_is_no_fence_for_plain_data(to):
    assert [each.rule for each in findings(behind_a_packet(to, is_signalled=False))] == [
        "collective.relaxed_publish"
    ]
    assert findings(behind_a_packet(to, is_signalled=True)) == []


@pytest.mark.parametrize(("plain", "found"), [(1, [RACE]), (2, [])])
def test_a_reader_must_not_poll_for_packets_over_plain_data(plain, found):
    def blocks(me, peer):
        keeps = move("copy", [here("o", me)], [here("s", plain)])
        sends = move("ppkt", [here("o", me)], [there(peer, "s", 0)])
        unpacks = move("upkt", [here("s", 0)], [here("o", peer)])
        return [[keeps, NOP, *handshake(peer), sends, unpacks, NOP, *handshake(peer)]]

    source = two("allgather", (1, 2, 2), blocks, inplace=True, protocol="LL")
    assert (errors(source), threads.verdict(source) == "race") == (found, bool(found))

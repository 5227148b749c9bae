from copy import deepcopy
from itertools import permutations
from random import Random

from hypothesis import given
from hypothesis import strategies as st

from generators import collective as made
from generators.collective import block, step
from pytest_ipuart import diff

from ..support import artifact, changes, errors, form, says
from .edits import BASES
from .interleavings import READS, WRITES


def disguised(algo, rng):
    algo = deepcopy(algo) | {"name": "other", "redop": "sum"}
    for rank, gpu in enumerate(algo["gpus"]):
        ids = rng.sample(range(len(gpu["blocks"])), len(gpu["blocks"]))
        gpu["id"] = rank
        for tb, number in zip(gpu["blocks"], ids, strict=True):
            tb["id"] = number
            for each in tb["steps"]:
                each["depid"] = ids[each["depid"]] if each["depid"] >= 0 else -1
                each["s"] = rng.randrange(64)
                for side, users in (("src", READS), ("dst", WRITES)):
                    if each["type"] not in users:
                        each.update(
                            {f"{side}buf": rng.choice("ios"), f"{side}off": rng.randrange(99)}
                        )
            tb["steps"][-1]["hasdep"] = 1
            tb["steps"] += [step("nop", cnt=0)] * rng.randrange(2)
        rng.shuffle(gpu["blocks"])
    rng.shuffle(algo["gpus"])
    return algo


@given(st.sampled_from(BASES), st.integers())
def test_what_is_arbitrary_leaves_the_form_alone(algo, seed):
    assert form(disguised(algo, Random(seed))) == form(algo)


def test_the_order_of_waits_in_a_chain_means_nothing():
    old, new = made.allpairs_allreduce(4), made.allpairs_allreduce(4)
    chain = new["gpus"][0]["blocks"][0]["steps"]
    chain[0]["depid"], chain[2]["depid"] = chain[2]["depid"], chain[0]["depid"]
    assert form(old) == form(new)


@given(st.sampled_from(BASES), st.integers())
def test_any_change_of_meaning_changes_the_form_and_is_named(algo, seed):
    rng, new = Random(seed), deepcopy(algo)
    gpu = rng.choice(new["gpus"])
    tb = rng.choice(gpu["blocks"])
    one = rng.choice([each for each in tb["steps"] if each["type"] != "nop"])
    element, key, name = rng.choice([
        (one, "cnt", "steps"),
        (one, "srcoff" if one["type"] in READS else "dstoff", "steps"),
        (tb, "chan", "connections"),
        (gpu, "s_chunks", "buffers"),
        (new, rng.choice(["maxBytes", "minBytes", "nchannels", "nchunksperloop"]), "header"),
    ])  # fmt: skip
    element[key] += 1
    assert list(changes(algo, disguised(new, rng))) == [f"collective.{name}"]


def peerless(awaited):
    """Identical blocks, in each of which the second step waits for the first of another."""
    blocks = [
        block([step("cpy", signals=True), step("cpy", after=(tb, 0 if tb >= 0 else -1))])
        for tb in awaited
    ]
    return made.schedule("custom", 1, (1, 1, 0), [blocks])


waits = st.lists(st.integers(-1, 3), min_size=4, max_size=4)


@given(waits, waits)
def test_peerless_twins_are_told_apart_by_who_waits_for_whom(one, other):
    is_same = any(
        all((*p, -1)[tb] == other[p[k]] for k, tb in enumerate(one)) for p in permutations(range(4))
    )
    assert (form(peerless(one)) == form(peerless(other))) == is_same


def test_the_same_change_on_many_gpus_is_said_once():
    new = made.ring_allreduce(8)
    for gpu in new["gpus"]:
        gpu["blocks"][0]["steps"][7]["type"] = "rcs"
    (message,) = changes(made.ring_allreduce(8), new).values()
    assert says(message, "8 GPUs (0-7) ... 'rrcs i -> o' ... 'rcs -> o' ... gpu 0")
    assert "\n" not in message


def test_a_dropped_wait_names_both_steps():
    new = made.allpairs_allreduce(3)
    new["gpus"][1]["blocks"][2]["steps"][2]["depid"] = -1
    found = changes(made.allpairs_allreduce(3), new)
    assert list(found) == ["collective.waits"]
    assert says(found["collective.waits"], "gpu 1 ... removed ... s i[1] ... re s[2] -> i[1]")


def test_a_wait_for_another_step_is_not_one_wait_fewer():
    def waiting_for(number):
        copies = [step("cpy", signals=True), step("re", signals=True)]
        blocks = [block(copies), block([step("cpy", after=(0, number))])]
        return artifact(made.schedule("custom", 1, (1, 1, 0), [blocks]))

    (change,) = diff(waiting_for(1), waiting_for(0))
    assert (change.change, [edit.amount for edit in change.edits]) == ("collective.waits", [None])


def test_an_inserted_step_touches_few_lines_and_no_wait():
    old, new = made.allpairs_allreduce(4), made.allpairs_allreduce(4)
    blocks = new["gpus"][0]["blocks"]
    blocks[0]["steps"].insert(0, step("cpy", dst=("s", 0)))
    for tb in blocks[1:]:
        tb["steps"][2]["deps"] += 1
    assert list(changes(old, new)) == ["collective.steps"]
    assert len(set(form(new).splitlines()) - set(form(old).splitlines())) == 2


def test_more_channels_are_new_connections():
    found = changes(made.ring_allreduce(4), made.ring_allreduce(4, channels=2))
    assert "channels 1 -> 2" in found["collective.header"]
    assert found["collective.connections"].startswith("4 GPUs (0-3): thread block added")


def unfused(algo, gpus):
    """Each fused step as a receive, and a send of what that stored."""
    algo = deepcopy(algo)
    for tb in (tb for gpu in gpus for tb in algo["gpus"][gpu]["blocks"]):
        steps = []
        for each in tb["steps"]:
            receive = {"rcs": "r", "rrs": "rrc", "rrcs": "rrc"}.get(each["type"])
            send = step("s", (each["dstbuf"], each["dstoff"]), cnt=each["cnt"])
            steps += [each | {"type": receive}, send] if receive else [each]
        tb["steps"] = steps
    return algo


@given(st.integers(3, 6), st.integers(1, 2), st.integers(1, 2), st.data())
def test_steps_that_were_split_or_fused_are_said_to_be(n, channels, cnt, data):
    old = made.ring_allreduce(n, channels, cnt)
    new = unfused(old, data.draw(st.sets(st.integers(0, n - 1), min_size=1)))
    assert errors(new) == []
    for sides, words in (((old, new), "was split into"), ((new, old), "were fused into")):
        ((name, message),) = changes(*sides).items()
        lines = message.split("\n")[1:]
        assert (name, [words in line for line in lines]) == ("collective.steps", [True] * 3)


def test_a_copy_that_became_a_reduction_shows_among_split_steps():
    old = made.ring_allreduce(4)
    new = unfused(old, range(4))
    new["gpus"][2]["blocks"][0]["steps"][-1]["type"] = "rrc"
    lines = changes(old, new)["collective.steps"].split("\n")[1:]
    (other,) = (line for line in lines if "was split" not in line)
    assert says(other, "gpu 2 ... 'r -> o' ... 'rrc i -> o'")


def lone(*blocks):
    return made.schedule("custom", 1, (9, 9, 9), [list(blocks)])


def test_steps_that_share_nothing_are_not_one_step_that_changed():
    old, new = block([step("cpy", ("i", 1), ("o", 1))]), block([step("re", ("s", 2), ("o", 3))])
    message = changes(lone(old), lone(new))["collective.steps"]
    assert ("removed" in message, "added" in message, "became" in message) == (True, True, False)


def test_a_wait_follows_its_step_into_either_half_and_into_another_block():
    def waiter(tb, position):
        return block([step("cpy", ("o", 0), ("s", 0), after=(tb, position))])

    fused = lone(block([step("rcs", signals=True)], 1, 1), waiter(0, 0))
    halves = [step("r", signals=True), step("s", ("o", 0))]
    assert list(changes(fused, lone(block(halves, 1, 1), waiter(0, 0)))) == ["collective.steps"]
    apart = [block(halves[:1], recv=1), block([halves[1] | {"depid": 0, "deps": 0}], send=1)]
    assert "collective.waits" not in changes(fused, lone(*apart, waiter(0, 0)))
    assert "wait removed" in changes(fused, lone(*apart, waiter(-1, -1)))["collective.waits"]

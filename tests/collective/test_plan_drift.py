"""Two plans have one canonical form exactly when they mean the same, and drift names the rest."""

import json
from copy import deepcopy
from functools import cache
from itertools import permutations, product
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from generators import collective, plans
from generators.plans import NOP, barrier, here, move, on_channels, on_semaphores
from pytest_ipuart import diff

from ..support import artifact, changes, form, says, write
from . import small_plans
from .small_plans import CORRECT, single_edits

BASES = [
    *CORRECT.values(),
    plans.pipelined_alltoall(3, instances=2),
    plans.packet_allreduce(3, width=2),
    small_plans.fan_in_allgather(),
    small_plans.crossed_ids_allgather(),
]
DEFAULTS = {
    "reuse_resources": False,
    "use_double_scratch_buffer": False,
    "num_threads_per_block": 1024,
    "buffer_alignment": 16,
    "min_message_size": 0,
    "max_message_size": 2**64 - 1,
}


def shuffle(items, rng):
    """In place. It gives the new position of each old one."""
    order = rng.sample(range(len(items)), len(items))
    items[:] = [items[old] for old in order]
    return [order.index(old) for old in range(len(items))]


def operations_in(*blocks):
    for block in blocks:
        for operation in block:
            yield operation
            yield from operation.get("ops", ())


def with_other_numbers(source, rng):
    """Blocks, barriers, and the channels between each two GPUs, at both ends together."""
    source, ranks = json.loads(json.dumps(source)), {}
    for gpu, blocks in enumerate(source["blocks"]):
        rng.shuffle(blocks)
        barriers = rng.sample(range(16), 16)
        for operation in operations_in(*blocks):
            if "barrier_id" in operation:
                operation["barrier_id"] = barriers[operation["barrier_id"]]
            if operation == NOP and rng.random() < 0.5:
                operation.update(barrier(1, rng.randrange(16)))
            for link in operation.get("links", ()) if operation.get("via") == "memory" else ():
                ends = frozenset((gpu, link[0]))
                link[1] = ranks.setdefault(ends, rng.sample(range(5), 5))[link[1]]
    return source


def reorder_tables(gpu, rng):
    gpu["semaphores"].append({"init_value": 7})
    gpu["remote_buffers"].append({"rank": 0, "type": "s", "access_channel_types": []})
    semaphores, buffers = shuffle(gpu["semaphores"], rng), shuffle(gpu["remote_buffers"], rng)
    for block in gpu["threadblocks"]:
        for entry in block["remote_buffer_refs"]:
            entry["remote_buffer_ids"] = [buffers[at] for at in entry["remote_buffer_ids"]]
        for operation in operations_in(block["ops"]):
            if ids := operation.get("semaphore_ids"):
                operation["semaphore_ids"] = [semaphores[at] for at in ids]


def reorder_lists(block, rng):
    channels = {e["channel_type"]: shuffle(e["channel_ids"], rng) for e in block["channels"]}
    buffers = {
        e["access_channel_type"]: shuffle(e["remote_buffer_ids"], rng)
        for e in block["remote_buffer_refs"]
    }
    for operation in operations_in(block["ops"]):
        via = operation.get("channel_type")
        if "channel_ids" in operation:
            operation["channel_ids"] = [channels[via][at] for at in operation["channel_ids"]]
        elif "src_buff" in operation:
            operation.update(channel_ids=[rng.randrange(9)], reduce_op="sum")
        for operand in operation.get("src_buff", []) + operation.get("dst_buff", []):
            if "buffer_id" in operand:
                operand["buffer_id"] = buffers[via][operand["buffer_id"]]
            if "type" in operand:
                operand["rank"] = rng.randrange(9)


def split_channel_entries(gpu):
    """Each type's numbering runs on across entries."""
    gpu["channels"] = [
        entry | {"connected_to": [peer]} if peer is not None else entry
        for entry in gpu["channels"]
        for peer in entry.get("connected_to", [None])
    ]


def disguised(source, rng):
    document = DEFAULTS | plans.compiled(with_other_numbers(source, rng))
    for gpu in document["gpus"]:
        reorder_tables(gpu, rng)
        split_channel_entries(gpu)
        for block in gpu["threadblocks"]:
            reorder_lists(block, rng)
    return json.dumps(document | {"name": "other", "comment": "new"}, sort_keys=True)


@given(st.sampled_from(BASES), st.integers())
def test_what_is_arbitrary_leaves_the_form_alone(source, seed):
    assert form(disguised(source, Random(seed))) == form(source)


def test_channels_to_different_peers_may_be_listed_in_any_order():
    document = plans.compiled(source := plans.direct_allgather(3))
    gpu = document["gpus"][0]
    gpu["channels"][0]["connected_to"].reverse()
    assert form(document) != form(source)
    for block in gpu["threadblocks"]:
        block["channels"][0]["channel_ids"][0] ^= 1
    assert form(document) == form(source)


@cache
def edits_of(name):
    return [edited for _, edited in single_edits(CORRECT[name])]


@given(st.sampled_from(list(CORRECT)), st.integers())
def test_any_edit_changes_the_form_and_is_named(name, seed):
    rng, source = Random(seed), CORRECT[name]
    edited = rng.choice(edits_of(name))
    found = set(changes(source, disguised(edited, rng)))
    assert bool(found) == (meaning(edited) != meaning(source))
    assert all(change.startswith("collective.") for change in found)


def meaning(source):
    """The least spelling over every order of the blocks, with numbers given at first use."""

    def spelled(orders):
        numbers = {}

        def number(*name):
            return numbers.setdefault(name, len(numbers))

        gpus = json.loads(json.dumps(orders))  # no two places share an object
        for gpu, blocks in enumerate(gpus):
            for each in operations_in(*blocks):
                for link in each.get("links", ()):
                    link[1] = number(each["via"], frozenset((gpu, link[0])), link[1])
                if each.get("via") == "port" and "dst" in each:
                    each["on"] = [
                        number("port", frozenset((gpu, d["gpu"])), 0) for d in each["dst"]
                    ]
                if "barrier_id" in each:
                    each["barrier_id"] = number("barrier", gpu, each["barrier_id"])
                if ids := each.get("semaphore_ids"):
                    starts = source["semaphores"]
                    each["semaphore_ids"] = [[number("sem", gpu, at), starts[at]] for at in ids]
        return json.dumps(gpus, sort_keys=True)

    return source["header"], min(map(spelled, product(*map(permutations, source["blocks"]))))


def look_alikes(numbers):
    """Two GPUs with three blocks each, which differ only in what they share."""
    each = iter(numbers)

    def block(peer):
        return [
            on_channels("signal", peer, channel=next(each)),
            on_semaphores("sem_acquire", next(each)),
            barrier(2, next(each)),
        ]

    blocks = [[block(1 - gpu) for _ in range(3)] for gpu in (0, 1)]
    return plans.plan("test", (1, 1, 0), blocks, semaphores=[0, 0, 0])


@given(st.lists(st.integers(0, 2), min_size=18, max_size=18), st.integers(0, 17), st.integers())
def test_blocks_that_differ_only_in_what_they_share_are_told_apart_exactly(numbers, at, seed):
    rng, others = Random(seed), [*numbers]
    others[at] = (others[at] + 1) % 3
    old, new = look_alikes(numbers), look_alikes(others)
    is_same = meaning(old) == meaning(new)
    assert (form(old) == form(disguised(new, rng))) == is_same
    assert bool(changes(old, new)) != is_same


@pytest.mark.parametrize(
    "keys",
    [
        {"collective": "custom"},
        {"protocol": "LL"},
        {"inplace": False},
        *({key: not value} for key, value in DEFAULTS.items() if isinstance(value, bool)),
        *({key: 512} for key, value in DEFAULTS.items() if not isinstance(value, bool)),
    ],
)
def test_each_key_of_the_header_counts(keys):
    document = plans.compiled(CORRECT["direct"])
    assert list(changes(document, document | keys)) == ["collective.header"]


def edited_on_gpu_0(at, *replacement, length=1):
    source = deepcopy(CORRECT["direct"])
    source["blocks"][0][0][at : at + length] = replacement
    return source


SIGNAL, PUT = on_channels("signal", 1), CORRECT["direct"]["blocks"][0][0][3]


@pytest.mark.parametrize(
    ("new", "name", "effect", "words"),
    [
        (edited_on_gpu_0(4), "waits", "suspect", "gpu 0: 'nop' removed"),
        (edited_on_gpu_0(6), "waits", "suspect", "gpu 0: 'wait' removed"),
        (edited_on_gpu_0(4, NOP, NOP), "waits", "neutral", "gpu 0: 'nop' added"),
        (
            edited_on_gpu_0(5, on_channels("rlxsignal", 1)),
            "waits",
            "suspect",
            "'signal to gpu 1' ... 'rlxsignal to gpu 1'",
        ),
        (edited_on_gpu_0(0, SIGNAL), "waits", "neutral", "replaced 'rlxsignal'"),
        (edited_on_gpu_0(3, NOP, PUT, length=2), "waits", "suspect", "moved"),
        (
            edited_on_gpu_0(5, on_channels("signal", 1, channel=1)),
            "connections",
            "suspect",
            "'signal' ... channel",
        ),
        (edited_on_gpu_0(3, PUT, PUT), "steps", "worse", "gpu 0: 'put' added"),
        (
            edited_on_gpu_0(3, PUT | {"src": [here("i", 0)]}),
            "steps",
            "neutral",
            "'put o[0] -> o[0]@1' ... 'put i[0] -> o[0]@1'",
        ),
        (CORRECT["direct"] | {"sizes": [1, 2, 3]}, "buffers", "worse", "2 GPUs (0-1): chunks of"),
    ],
)
def test_a_change_is_named_with_its_effect(new, name, effect, words):
    (change,) = diff(artifact(CORRECT["direct"]), artifact(new))
    assert (change.change, change.edits[0].effect) == (f"collective.{name}", effect)
    assert says(change.message, words)


def test_a_lost_flush_is_suspect():
    text = plans.to_json(CORRECT["pwsf"])
    (change,) = diff(artifact(text), artifact(text.replace('"pwsf"', '"pws"')))
    assert (change.change, change.edits[0].effect) == ("collective.waits", "suspect")


def test_a_change_on_every_gpu_is_said_once():
    old, new = plans.direct_allgather(8), plans.direct_allgather(8)
    for blocks in new["blocks"]:
        for block in blocks:
            del block[-1]
    (message,) = changes(old, new).values()
    assert message.startswith("8 GPUs (0-7): 'nop' removed, 56 times")


def test_a_new_block_is_named():
    new = deepcopy(CORRECT["direct"])
    new["blocks"][1].insert(0, [move("copy", [here("i", 0)], [here("o", 1)])])
    assert says(changes(CORRECT["direct"], new)["collective.steps"], "gpu 1 ... block added")


def test_a_schedule_that_became_a_plan_is_one_change():
    (message,) = changes(collective.ring_allgather(2), CORRECT["direct"]).values()
    assert says(message, "schedule ... plan")


def test_a_golden_outlasts_renumbering_and_shows_a_lost_nop(pytester):
    source = plans.direct_allgather(3)
    write("build/plan.json", plans.to_json(source))
    pytester.runpytest("--ipu-artifacts=build", "--snapshot-update").assert_outcomes(passed=2)
    write("build/plan.json", disguised(source, Random(1)))
    pytester.runpytest("--ipu-artifacts=build").assert_outcomes(passed=2)
    del source["blocks"][2][1][-1]
    write("build/plan.json", plans.to_json(source))
    result = pytester.runpytest("--ipu-artifacts=build")
    result.assert_outcomes(passed=1, failed=1)
    result.stdout.fnmatch_lines(["*suspect*gpu 2: 'nop' removed*"])

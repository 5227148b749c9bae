"""Plans that the runtime refuses or misreads, and those just within its limits."""

import json

import pytest

from generators import plans
from generators.plans import NOP, barrier, here, move, on_channels, on_semaphores, pipeline, there
from pytest_ipuart._core import limits

from ..support import artifact, errors, findings, refusal, says, structure, waive, warnings_of
from .small_plans import CORRECT, UNIT, two

GONE = object()
GPU, BLOCK = ("gpus", 0), ("gpus", 0, "threadblocks", 0)
SIGNAL, PUT = (*BLOCK, "ops", 0), (*BLOCK, "ops", 3)
COPY = move("copy", [here("i", 0)], [here("o", 0)])


def changed(path, base="direct", **values):
    document = node = plans.compiled(CORRECT[base])
    for key in path:
        node = node[key]
    node.update(values)
    for key in [key for key, value in values.items() if value is GONE]:
        del node[key]
    return document


def alone(*operations, scratch=0, **header):
    """An allgather on one GPU, which needs only its copy."""
    return plans.plan("allgather", (1, 1, scratch), [[[COPY, *operations]]], **header)


@pytest.mark.parametrize(
    ("document", "words"),
    [
        (changed((), gpus=[]), "no GPUs"),
        (changed((), inplace=GONE), "'inplace' ... missing"),
        (changed((), num_threads_per_block=0), "num_threads_per_block ... 0 ... positive"),
        (changed((), buffer_alignment=0), "buffer_alignment ... 0 ... positive"),
        (changed((), collective="allreduce"), "c input ... c output"),
        (changed(GPU, id=1), "id ... 1 ... position"),
        (changed(GPU, output_chunks=0), "output_chunks ... 0 ... 1"),
        (changed(GPU, scratch_chunks=-1), "scratch_chunks ... -1 ... 0"),
        (changed(("gpus", 1), input_chunks=2), "2 input ... 2 output ... gpu 0"),
        (changed((*GPU, "channels", 0), connected_to=[2]), "no gpu 2"),
        (changed((*GPU, "remote_buffers", 0), rank=-1), "no gpu -1"),
        (changed((*GPU, "remote_buffers", 0), access_channel_types=["port"]), "lack 'memory'"),
        (changed(BLOCK, id=3), "id ... 3 ... position"),
        (changed(BLOCK, ops=GONE), "'ops' ... missing"),
        (changed((*BLOCK, "channels", 0), channel_ids=[1]), "GPU ... 1 memory channel"),
        (changed(SIGNAL, channel_ids=[1]), "block ... 1 memory channel"),
        (changed(SIGNAL, channel_type="switch"), "memory or port"),
        (changed(SIGNAL, name="flush"), "flush ... port ... 'memory'"),
        (changed(PUT, name="glre"), "'glre' ... 'glres'"),
        (changed(PUT, name="pws"), "pws ... port"),
        (changed(PUT, name="copy"), "dst_buff ... (local) ... (remote)"),
        (changed(PUT, name="ppkt"), "o[0]@1 ... packets ... scratch"),
        (changed(PUT, reduce_op="max"), "reduce_op ... 'max'"),
        (changed(PUT, channel_type=GONE), "remote operand ... channel_type"),
        (changed(PUT, tbg_info={"tb_id": 2, "tbg_size": 2}), "tb_id ... 2 ... 0"),
        (changed((*PUT, "src_buff", 0), size=2), "size ... 1, 2"),
        (changed((*PUT, "src_buff", 0), buffer_id=0), "operand ... exactly one"),
        (changed((*PUT, "dst_buff", 0), buffer_id=1), "no ... memory buffer 1"),
        (changed((*GPU, "channels", 1), "glres", buffer_type="o"), "and another member 1"),
        (
            changed((*GPU, "channels", 1, "rank_groups", 0), "glres", ranks=[1]),
            "gpu 0 itself",
        ),
        (alone(on_semaphores("sem_release", 0)), "the GPU lists 0 semaphores"),
        (alone(pipeline([pipeline([NOP])])), "pipeline ... another"),
        (alone(pipeline([NOP], unit=0)), "unit_size ... positive"),
        (alone(barrier(0)), "num_threadblocks must be positive"),
        (alone(move("put", [here("i", 0)] * 2, [there(0, "o", 0)])), "equal"),
    ],
)
def test_a_malformed_plan_is_told_why(document, words):
    assert errors(document) == ["collective.structure"]
    assert says(structure(document), words)


def test_a_transfer_needs_a_channel_to_its_destination():
    sends = move("pws", [here("i", 0)] * 2, [there(1, "o", 0), there(2, "o", 0)], "port")
    document = plans.compiled(plans.plan("allgather", (1, 3, 0), [[[sends]], [], []]))
    del document["gpus"][0]["threadblocks"][0]["ops"][0]["channel_ids"][1]
    assert says(structure(document), "channel ... o[0]@2 ... gpu 1")


def test_a_fault_that_every_gpu_has_is_one_finding_at_the_first():
    text = plans.to_json(plans.direct_allgather(4)).replace('"put"', '"send"')
    (finding,) = findings(text, "error")
    assert '"name": "send"' in text.splitlines()[finding.line]
    assert finding.where == "gpu 0 tb 0 op 3 (send o[0] -> o[0]@1)"
    assert "11 more" in finding.message


def on_channels_up_to(number, each=1):
    def blocks(me, peer):
        groups = [
            [[peer, channel] for channel in range(number)[at : at + each]]
            for at in range(0, number, each)
        ]
        operations = [
            on_channels(name) | {"links": g} for name in ("signal", "wait") for g in groups
        ]
        return [operations]

    return two("test", (1, 1, 0), blocks)


def reading_from(number):
    """One block reads the input of so many peers."""
    peers = range(1, number + 1)
    gets = [move("get", [there(peer, "i", 0)], [here("s", 0)]) for peer in peers]
    return plans.plan("test", (1, 1, 1), [[gets], *([] for _ in peers)])


def with_semaphores(number, **header):
    releases, acquires = (
        on_semaphores(name, *range(number)) for name in ("sem_release", "sem_acquire")
    )
    return alone(releases, acquires, semaphores=[0] * number, **header)


@pytest.mark.parametrize(
    ("make", "limit", "what"),
    [
        (lambda n: alone(*[NOP] * (n - 1)), 64, "operations"),
        (lambda n: alone(pipeline([NOP] * (n - 2))), 64, "operations"),
        (on_channels_up_to, 16, "memory channels"),
        (lambda n: on_channels_up_to(n, each=n), 8, "channel_ids"),
        (reading_from, 16, "remote buffers ... memory"),
        (with_semaphores, 16, "semaphore_ids"),
        (
            lambda n: alone(move("re", [here("i", 0)] * n, [here("s", 0)]), scratch=1),
            10,
            "src_buff",
        ),
        (
            lambda n: alone(
                move(
                    "res", [here("i", 0)], [here("s", 0), *(there(0, "s", k) for k in range(1, n))]
                ),
                scratch=n,
            ),
            10,
            "dst_buff",
        ),
        (lambda n: alone(barrier(1, n)), 15, "barrier_id"),
        (lambda n: alone(num_threads_per_block=n), 1024, "num_threads_per_block"),
    ],
)
def test_each_limit_of_the_runtime(make, limit, what):
    assert structure(make(limit)) == ""
    assert says(structure(make(limit + 1)), f"{what} ... {limit + 1:,} ... {limit:,}")


def test_each_id_needs_a_thread():
    assert errors(with_semaphores(4, num_threads_per_block=4)) == []
    assert says(structure(with_semaphores(5, num_threads_per_block=4)), "5 ids ... thread")


def test_the_proof_goes_on_past_a_limit_and_stops_at_other_faults():
    waive("collective.structure")
    assert errors(alone(*[NOP] * 64)) == []
    doubles = move("re", [here("i", 0), here("o", 0)], [here("o", 0)])
    assert errors(alone(*[NOP] * 64, doubles)) == ["collective.incomplete"]
    assert errors(alone(barrier(0))) == ["collective.unproved"]


@pytest.mark.parametrize(
    ("operation", "header", "room"),
    [
        ("copy", {}, 4),
        ("copy", {"protocol": "LL"}, 8),
        ("copy", {"protocol": "LL", "reuse_resources": True}, 4),
        ("cpkt", {"protocol": "LL"}, 4),
        ("cpkt", {}, 2),
        ("cpkt", {"reuse_resources": True}, 4),
    ],
)
def test_the_room_in_scratch_depends_on_the_protocol(operation, header, room):
    def writing(index):
        writes = move(operation, [here("i", 0)], [here("s", index)])
        return alone(writes, scratch=4, max_message_size=UNIT, **header)

    assert errors(writing(room - 1)) == []
    assert errors(writing(room)) == errors(writing(-1)) == ["collective.bounds"]


def test_a_remote_operand_is_held_to_its_owners_buffer():
    document = changed(("gpus", 1), "through scratch", scratch_chunks=0)
    assert errors(document) == ["collective.bounds"]
    assert "gpu 0 tb 0 op 0 (put i[1] -> s[0]@1" in findings(document)[0].message


def test_a_pipeline_must_not_outrun_its_operand():
    def streamed(chunks):
        return alone(NOP, pipeline([COPY], chunks=chunks))

    assert errors(streamed(1)) == []
    (finding,) = findings(streamed(2), "error")
    assert (finding.rule, "whole unit" in finding.message) == (
        "collective.bounds",
        True,
    )


def test_a_wrong_type_is_refused_with_its_place():
    text = json.dumps(changed((*PUT, "src_buff", 0), index="0"), indent=1)
    finding = refusal(text)
    assert finding.rule == "input.schema"
    assert '"index": "0"' in text.splitlines()[finding.line - 1]


def test_the_older_language_is_named():
    gpu = {"id": 0, "inputChunks": 1, "outputChunks": 1, "threadblocks": [], "channels": []}
    finding = refusal(changed((), gpus=[gpu]))
    assert "older language" in finding.message
    assert "Compile it again" in finding.cure


@pytest.mark.parametrize(("least", "most", "is_empty"), [(8, 8, False), (9, 8, True), (0, 0, True)])
def test_an_empty_byte_range_is_never_chosen(least, most, is_empty):
    plan = alone(min_message_size=least * UNIT, max_message_size=most * UNIT)
    assert (errors(plan), warnings_of(plan)) == ([], ["collective.never_chosen"] * is_empty)


def test_a_plan_with_too_many_accesses_is_refused_and_keeps_its_facts(monkeypatch):
    # A copy reads one cell and writes one, and is itself an event.
    monkeypatch.setattr(limits, "CELL_ACCESSES", 3)
    assert errors(alone()) == []
    assert (errors(alone(NOP)), artifact(alone(NOP)).facts["steps"]) == (["input.limit"], 2)


@pytest.mark.parametrize(
    "plan",
    [
        alone(pipeline([NOP]), on_semaphores("sem_release", 0), semaphores=[10**9]),
        alone(pipeline([NOP], unit=1, chunks=10**9)),
        alone(*(COPY | {"share": [0, prime]} for prime in (1009, 1013, 1019, 1021, 1031))),
    ],
)
def test_numbers_that_would_unroll_for_ever_are_refused(plan):
    assert errors(plan) == ["input.limit"]

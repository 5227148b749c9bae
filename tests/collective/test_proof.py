from collections import Counter
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from generators import collective as made
from generators.collective import block, step
from pytest_ipuart import ArtifactWarning, assert_collective_complete
from pytest_ipuart._kinds.collective.proof.outputs import Outputs
from pytest_ipuart._kinds.collective.schedules.proof import races

from ..support import artifact, configure, errors, findings, says, warnings_of, write
from . import interleavings
from .edits import BASES, edited

BOTH = {"inplace": True, "outofplace": True}


def steps_of(algo, gpu, tb=0):
    return algo["gpus"][gpu]["blocks"][tb]["steps"]


def compare_with_brute_force(algo):
    ours = {rule.removeprefix("collective.") for rule in errors(algo)}
    if "structure" not in ours:
        assert ours == interleavings.verdict(algo)
    return ours


def test_seeded_edits_get_the_verdict_of_a_search_of_all_interleavings():
    rng = Random(5)
    seen = Counter(
        fault
        for base in BASES
        for _ in range(40)
        for fault in compare_with_brute_force(edited(base, rng)) or ["none"]
    )
    assert set(seen) == {
        "none",
        "structure",
        "bounds",
        "unmatched",
        "deadlock",
        "race",
        "uninitialized",
        "incomplete",
    }


@given(st.sampled_from(BASES), st.integers(), st.sampled_from([1, 16384]))
def test_any_edit_gets_that_verdict(base, seed, batch):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(races, "_BITS_AT_ONCE", batch)
        compare_with_brute_force(edited(base, Random(seed)))


@pytest.mark.parametrize(
    "algo",
    [
        made.ring_allreduce(5, channels=2, cnt=3, **BOTH),
        made.ring_allgather(4, **BOTH),
        made.ring_reduce_scatter(4, **BOTH),
        made.alltoall(4),
        made.allpairs_allreduce(6),
    ],
)
def test_correct_schedules_raise_no_alarm(algo):
    assert findings(algo) == []


@pytest.mark.parametrize("name", ["broadcast", "reduce", "gather", "scatter"])
def test_the_root_is_found_and_held_to(name):
    algo = made.rooted(name, 4, root=2, **BOTH)
    schedule = artifact(algo)
    assert (findings(schedule), schedule.facts["root"]) == ([], 2)
    with pytest.raises(AssertionError, match=r"collective\.incomplete"):
        assert_collective_complete(schedule, root=1)
    assert_collective_complete(artifact(algo | {"coll": "custom"}), name, root=2)


def test_a_faulty_reduce_is_blamed_on_the_gpu_that_the_data_flows_to():
    algo = made.rooted("reduce", 3, root=2)
    steps_of(algo, 2, 2)[0]["type"] = "r"
    assert says(findings(algo)[0].message, "root ... gpu 2 ... gpu 2 o[0] ... i[0] of gpu 1")


def test_msccl_runs_a_file_that_offers_neither_placement():
    configure('collective = { runtime = "msccl" }')
    algo = made.ring_allgather(3, outofplace=False)
    steps_of(algo, 0)[-1]["dstoff"] = 0
    assert errors(algo) == ["collective.incomplete"]


def test_a_custom_result_is_unchecked_until_the_user_names_it():
    custom = made.ring_allgather(3) | {"coll": "custom"}
    with pytest.warns(ArtifactWarning, match=r"result.*not checked"):
        assert_collective_complete(artifact(custom))
    assert_collective_complete(artifact(custom), "allgather")
    with pytest.raises(AssertionError, match=r"collective\.incomplete"):
        assert_collective_complete(artifact(custom), "alltoall")
    with pytest.raises(AssertionError, match="is allgather"):
        assert_collective_complete(artifact(made.ring_allgather(3)), "allreduce")
    configure('[[expect]]\ncollective = "allgather"')
    assert findings(custom) == []


def test_each_placement_is_proved_on_its_own():
    algo = made.ring_allgather(3, **BOTH)
    del steps_of(algo, 1)[0]
    assert {f.message.partition(":")[0] for f in findings(algo)} == {"out of place"}


@pytest.mark.parametrize(
    ("proto", "runtime", "cnt", "safe"),
    [
        ("Simple", "azure", 4, 2**20 * 8),
        ("LL", "azure", 9, 2**14 * 18),
        ("LL", "rccl", 9, 2**13 * 18),
        ("LL128", "azure", 9, 288_000 * 18),
        ("LL128", "rccl", 9, 25_088 * 18),
    ],
)
def test_a_hang_that_depends_on_size_gives_the_safe_size(proto, runtime, cnt, safe):
    configure(f'collective = {{ runtime = "{runtime}" }}')
    assert findings(made.alltoall(2, cnt, proto=proto, maxBytes=safe)) == []
    (finding,) = findings(made.alltoall(2, cnt, proto=proto, maxBytes=safe + 1))
    assert f"hangs above {safe:,} bytes" in finding.message
    assert f'maxBytes="{safe}" would be safe' in finding.message


def one_gpu(steps, coll="broadcast"):
    return made.schedule(coll, 1, (1, 1, 0), [[block([step("cpy")] * steps)]])


@pytest.mark.parametrize(
    ("algo", "runtimes"),
    [
        (made.alltoall(2, 9, proto="LL", maxBytes=2**13 * 18), []),
        (made.alltoall(2, 9, proto="LL", maxBytes=2**13 * 18 + 1), ["rccl"]),
        (one_gpu(64), []),
        (one_gpu(65), ["azure", "rccl"]),
        (one_gpu(64, "reducescatter"), []),
        (one_gpu(65, "reducescatter"), ["msccl", "azure", "rccl"]),
        (one_gpu(1, "reduce_scatter") | {"name": None}, ["msccl", "azure", "rccl"]),
    ],
)
def test_with_no_runtime_named_those_that_fail_are_said(algo, runtimes):
    found = findings(algo)
    assert [each.rule for each in found] == ["collective.not_portable"] * bool(runtimes)
    assert [
        line.split(":")[0] for each in found for line in each.message.split("\n")[1:]
    ] == runtimes
    for runtime in runtimes:
        configure(f'collective = {{ runtime = "{runtime}" }}')
        assert (bool(errors(algo)), warnings_of(algo)) == (True, [])


@pytest.mark.parametrize(
    ("coll", "proto", "cnt", "piece"),
    [
        ("broadcast", "Simple", 4, 2**19),
        ("reduce", "Simple", 4, 2**19),
        ("allreduce", "Simple", 4, 2**21),
        ("reduce", "LL", 16, 2**15),
    ],
)
def test_reduce_and_broadcast_have_short_pieces_under_simple(coll, proto, cnt, piece):
    def hangs(size):
        algo = made.alltoall(2, cnt, proto=proto, maxBytes=size) | {"coll": coll}
        return "collective.deadlock" in errors(algo)

    safe = piece * cnt  # two chunks in a piece, and 2 * cnt chunks in all
    assert (hangs(safe), hangs(safe + 1)) == (False, True)


@pytest.mark.parametrize(("proto", "slots"), [("Simple", 2), ("LL", 8), ("LL128", 8)])
def test_a_fifo_holds_just_so_many_pieces(proto, slots):
    assert errors(made.alltoall(2, slots, proto=proto, maxBytes=0)) == []
    assert errors(made.alltoall(2, slots + 1, proto=proto, maxBytes=0)) == ["collective.deadlock"]


def test_msccl_runs_only_sizes_below_maxbytes():
    configure('collective = { runtime = "msccl" }')
    safe = 2**20 * 8
    assert errors(made.alltoall(2, 4, maxBytes=safe + 1)) == []
    assert errors(made.alltoall(2, 4, maxBytes=safe + 2)) == ["collective.deadlock"]


def test_a_file_with_no_maxbytes_is_judged_just_below_128_mib():
    def spread_over(chunks):
        """Three chunks go each way, which the FIFO takes only if a piece holds two."""
        exchange = [step("s", cnt=3), step("r", cnt=3)]
        blocks = [[block(exchange, peer, peer)] for peer in (1, 0)]
        return made.schedule("custom", chunks, (3, 3, 0), blocks, maxBytes=None)

    assert (errors(spread_over(128)), errors(spread_over(127))) == ([], ["collective.deadlock"])


def test_a_hang_on_a_full_fifo_says_so():
    sender = [
        block([step("s", cnt=3, signals=True)], 1),
        block([step("s", after=(0, 0))], 1, chan=1),
    ]
    late = block([step("r", cnt=3, after=(1, 0))], recv=0)
    receiver = [late, block([step("r", signals=True)], recv=0, chan=1)]
    finding, *_ = findings(made.schedule("custom", 3, (3, 3, 0), [sender, receiver], maxBytes=0))
    assert says(finding.message, "FIFO ... gpu 1 ... full ... 2 slots of 1")


def test_an_early_message_that_is_taken_late_does_not_shorten_the_longest_chain():
    ping = block([step("s"), step("r", signals=True)], 1, 1)
    after_ping = block([step("r", after=(0, 1)), step("s")], 1, 1, chan=1)
    pong = block([step("r"), step("s")], 0, 0)
    early = block([step("s"), step("r", dst=("o", 1))], 0, 0, chan=1)
    algo = made.schedule("custom", 1, (1, 2, 0), [[ping, after_ping], [pong, early]])
    assert artifact(algo).facts["longest_chain"] == 3


def test_a_deadlock_prints_its_cycle_once():
    algo = made.alltoall(4)
    for gpu in algo["gpus"]:
        for tb in gpu["blocks"]:
            tb["steps"].reverse()
    (finding,) = findings(algo)
    headline, first, second, others = finding.message.splitlines()
    assert says(headline, "2 waits ... gpu 0-1 ... any size")
    assert says(first, "gpu 0 tb 1 step 0 ... r -> o[1] ... line 7 ... gpu 1")
    assert says(second, "gpu 1 tb 1 step 0 ... r -> o[0] ... line 24 ... gpu 0")
    assert says(others, "5 more ... gpu 0-3")


def test_a_wait_ends_at_the_next_step_that_signals():
    algo = made.allpairs_allreduce(2)
    steps_of(algo, 0)[0]["deps"] = 0
    assert findings(algo) == []
    steps_of(algo, 0, 1)[1]["hasdep"] = 0
    assert "never raised" in findings(algo)[0].message


def test_a_nop_that_waits_for_nothing_is_named_as_the_cause_of_a_wait_in_vain():
    algo = made.allpairs_allreduce(4)
    steps_of(algo, 0)[0] |= {"depid": -1, "deps": -1}
    (finding,) = findings(algo)
    assert finding.rule == "collective.deadlock"
    assert says(finding.message, "deps=4 ... tb 0 step 4 ... line 8 ... 3 ... nop ... line 4")
    assert ("no hasdep" in finding.message, "`nop`" in finding.cure) == (False, True)
    assert [remedy.step.line for remedy in finding.remedies] == [4]


def test_waits_in_vain_for_different_causes_are_different_findings():
    algo = made.allpairs_allreduce(4)
    steps_of(algo, 0)[0] |= {"depid": -1, "deps": -1}
    steps_of(algo, 1)[4]["hasdep"] = 0
    assert ["nop" in finding.message for finding in findings(algo)] == [True, False]


@pytest.mark.parametrize(
    ("awaited", "told"),
    [
        ([step("cpy", dst=("s", 0)), step("nop", cnt=0, signals=True)], "step 1 ... nop ... flag"),
        (
            [step("cpy", dst=("s", 0), signals=True) | {"s": 1}, step("nop", cnt=0) | {"s": 2}],
            "deps=1 ... step 1 ... 0 ... `s`",
        ),
    ],
)
def test_a_hasdep_that_ends_no_wait_is_not_said_to_be_missing(awaited, told):
    (finding,) = findings(on_one_gpu(awaited, [step("cpy", dst=("s", 1), after=(1, 1))]))
    assert (finding.rule, "no hasdep" in finding.message) == ("collective.deadlock", False)
    assert says(finding.message, told)
    assert not any("lacks" in remedy.why for remedy in finding.remedies)


def on_one_gpu(*blocks):
    return made.schedule(
        "allreduce", 4, (4, 4, 4), [[block([step("cpy", cnt=4)]), *map(block, blocks)]]
    )


def test_a_race_says_whether_it_can_reach_an_output():
    write = [step("cpy", dst=("s", 0))]
    (harmless,) = findings(on_one_gpu(write, [step("cpy", ("s", 0), ("s", 1))]))
    assert says(harmless.message, "s[0] ... cannot reach")
    (harmful,) = findings(on_one_gpu([step("cpy", ("i", 1), ("o", 1), 3)]))
    assert says(harmful.message, "o[1] ... can reach")


def test_a_harmless_read_does_not_hide_an_earlier_one_that_reaches_an_output():
    fill, use, peek = (
        step("cpy", dst=("s", 0)),
        step("cpy", ("s", 0), ("o", 0)),
        step("cpy", ("s", 0), ("s", 1)),
    )
    spoil = step("cpy", ("i", 1), ("s", 0), after=(0, 0))
    blocks = [[block([fill | {"hasdep": 1}, use, peek]), block([spoil])]]
    assert "it can reach" in findings(made.schedule("custom", 2, (2, 2, 2), blocks))[0].message


def test_a_step_that_overlaps_itself_is_harmful_if_any_of_its_chunks_is_used():
    fill, shift = step("cpy", dst=("s", 0), cnt=2), step("cpy", ("s", 0), ("s", 1), 2)
    for use, reach in (([], "cannot"), ([step("cpy", ("s", 2))], "can")):
        algo = made.schedule("custom", 4, (4, 4, 4), [[block([fill, shift, *use])]])
        assert says(findings(algo)[0].message, f"overlap ... {reach} reach")


def test_source_and_destination_may_touch_but_not_overlap():
    def shifted(by):
        return on_one_gpu([step("cpy", dst=("s", 0), cnt=2), step("cpy", ("s", 0), ("s", by), 2)])

    assert (errors(shifted(0)), errors(shifted(1)), errors(shifted(2))) == (
        [],
        ["collective.race"],
        [],
    )


def test_order_can_run_through_another_gpu():
    own = [step("cpy", dst=("o", 0)), step("s", ("o", 0))]
    echo = [block(own, send=1), block([step("r", dst=("o", 0))], recv=1)]
    assert (
        findings(made.schedule("broadcast", 1, (1, 1, 0), [echo, [block([step("rcs")], 0, 0)]]))
        == []
    )


def test_a_read_of_unwritten_scratch_says_that_it_is_harmless():
    (finding,) = findings(on_one_gpu([step("cpy", ("s", 0), ("s", 2), 2)]))
    assert says(finding.message, "s[0] ... never written ... not reach")


def test_one_wrong_step_gives_one_finding_with_the_steps_behind_it():
    algo = made.ring_allreduce(8, cnt=3)
    steps_of(algo, 2)[7]["type"] = "rcs"
    (finding,) = findings(algo)
    lines = finding.message.splitlines()
    assert says(lines[0], "i[9] ... 0-1, 3-7 ... should ... i[9] ... 0-7")
    assert says(lines[1], "24 output chunks")
    assert says(lines[2], "gpu 2 tb 0 step 7 ... rcs -> o[9:12] ... line 49")


@pytest.mark.parametrize("in_place", [False, True])
@pytest.mark.parametrize(
    ("coll", "wrong_shares"),
    [("allgather", (4, 2)), ("alltoall", (4, 2)), ("allreduce", (4, 4)), ("broadcast", (4, 2))],
)
def test_a_million_unwritten_chunks_are_counted_and_not_visited(
    monkeypatch, coll, wrong_shares, in_place
):
    visits, held = [], Outputs.held
    monkeypatch.setattr(Outputs, "held", lambda *given: visits.append(1) or held(*given))
    idle = [[block([step("nop", cnt=0)])]] * 2
    (finding,) = findings(made.schedule(coll, 2**20, (0, 0, 0), idle, inplace=in_place))
    assert says(finding.message, f"{wrong_shares[in_place] * 2**19:,} output chunks")
    assert 0 < len(visits) < 200


def test_an_output_that_no_step_writes_gets_advice_that_names_no_steps(ipuart):
    algo = made.alltoall(2)
    steps_of(algo, 0).clear()
    ran = ipuart("check", write("a.xml", made.to_xml(algo)))
    assert "o[0] is never written" in ran.out
    assert ("steps listed" in ran.out, says(ran.out, "next: ... receive")) == (False, True)


def test_sums_are_multisets():
    algo = made.allpairs_allreduce(2)
    steps_of(algo, 0).append(dict(steps_of(algo, 0)[0]))
    steps_of(algo, 0, 1)[2]["deps"] = 1
    assert "2 x i[0] of gpu 1" in findings(algo)[0].message


@pytest.mark.parametrize(("n", "expected"), [(2, []), (3, ["collective.sum_order"])])
def test_gpus_that_bracket_sums_differently_get_a_warning(n, expected):
    def blocks(gpu):
        peers = [peer for peer in range(n) if peer != gpu]
        sums = [step("re", ("s", peer), after=(tb, 1)) for tb, peer in enumerate(peers, 1)]
        swaps = [block([step("s"), step("r", dst=("s", p), signals=True)], p, p) for p in peers]
        return [block([step("cpy"), *sums]), *swaps]

    algo = made.schedule("allreduce", 1, (1, 1, n), [blocks(gpu) for gpu in range(n)])
    assert [finding.rule for finding in findings(algo)] == expected


def test_overwriting_the_input_is_a_warning_out_of_place_only():
    blocks = [[block([step("cpy"), step("cpy", ("o", 0), ("i", 0))])]]
    assert warnings_of(made.schedule("allreduce", 1, (1, 1, 0), blocks, inplace=True)) == []
    assert warnings_of(made.schedule("allreduce", 1, (1, 1, 0), blocks)) == [
        "collective.input_overwritten"
    ]


def test_a_file_that_no_call_matches_gets_a_warning():
    assert warnings_of(made.alltoall(2, minBytes=99, maxBytes=0)) == []
    assert warnings_of(made.alltoall(2, minBytes=99, maxBytes=98)) == ["collective.never_chosen"]
    assert warnings_of(made.alltoall(2, outofplace=False)) == ["collective.never_chosen"]


def test_facts():
    assert artifact(made.ring_allreduce(4, channels=2, cnt=3)).facts == {
        "collective": "allreduce", "gpus": 4, "steps": 56, "channels": 2, "thread_blocks": 2,
        "scratch_chunks": 0, "chunks_sent": 144, "busiest_link_chunks": 36, "longest_chain": 6,
        "root": None,
    }  # fmt: skip

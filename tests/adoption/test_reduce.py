import json
from pathlib import Path
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from generators import alloc, builds, patch, tflite
from generators import collective as made
from pytest_ipuart import load
from pytest_ipuart._cli.main import main
from pytest_ipuart._core.shrinking import shrink

from ..collective.edits import BASES, edited
from ..samples import SAMPLES
from ..support import configure, errors, findings, says, write

HEADER = "id,lower,upper,size,offset\n"


def rules(path):
    return {finding.rule for finding in findings(load(path))}


@pytest.fixture
def reduce(ipuart):
    """The smaller artifact, once it is known to break the rule and no new one."""

    def reduce(path, rule, output="small"):
        ran = ipuart("reduce", path, "--rule", rule, "-o", output)
        assert (ran.status, ran.err) == (0, "")
        assert rule in rules(output)
        assert rules(output) <= rules(path)
        return load(output)

    return reduce


def test_a_dump_comes_down_to_the_two_requests_that_overlap(reduce):
    dump = alloc.tile(3) | {"compiler": "1.2"}
    builds.free_too_early(dump)
    small = reduce(write("tile.json", dump), "alloc.overlap")
    assert findings(small)[0].message == findings(dump)[0].message
    document = json.loads(Path("small").read_bytes())
    assert (len(document["requests"]), len(document["assigned_root_spans"])) == (2, 2)
    assert (document.keys(), document["compiler"]) == (dump.keys(), "1.2")


def test_a_bank_conflict_keeps_its_conflict_and_no_other(reduce):
    requests = [alloc.request(n, n, n, 8, conflicts=sorted({1, 2, 3} - {n})) for n in (1, 2, 3)]
    dump = alloc.placed(requests, [0x80000, 0x90000, 0x80100])
    small = reduce(write("tile.json", dump), "alloc.bank")
    assert [request.conflicts for request in small.requests] == [(3,), (1,)]


def test_a_table_keeps_its_columns_and_its_text_stays_text(reduce):
    rows = ["id;lower;upper;size;offset;note", "=a;0;5;8;0;x", "b;9;12;8;0;y", "c;4;6;8;4;z"]
    reduce(write("plan.csv", "\r\n".join(rows).encode("utf-16")), "alloc.overlap")
    lines = Path("small").read_text(encoding="utf-8").splitlines()
    assert lines == [rows[0], f"'{rows[1]}", rows[3]]


def test_a_capacity_in_the_name_must_go_with_it(ipuart, reduce):
    path = write("plan.64.csv", HEADER + "a,0,1,8,0\nb,0,1,8,60\n")
    ran = ipuart("reduce", path, "-o", "small.csv")
    assert (ran.status, "call it small.64.csv" in ran.err) == (2, True)
    assert not Path("small.csv").exists()
    assert len(reduce(path, "alloc.range", "small.64.csv").requests) == 1


@pytest.mark.parametrize("seed", range(5))
def test_no_request_can_be_dropped_from_an_infeasible_set(reduce, seed):
    dump = alloc.problem(alloc.tile(seed, 60)["requests"])
    rng = Random(seed)
    dump["requests"] += [alloc.request(n, 20, 22, rng.randint(20_000, 60_000)) for n in range(12)]
    reduce(write("tile.json", dump), "alloc.infeasible")
    small = json.loads(Path("small").read_bytes())
    requests = small["requests"]
    assert 1 < len(requests) < 17
    for index in range(len(requests)):
        assert errors(small | {"requests": requests[:index] + requests[index + 1 :]}) == []


@pytest.mark.parametrize(
    ("extra", "rule", "left"),
    [
        ([patch.call(3, 0x62002)], "patch.alignment", 1),
        ([patch.call(3, 0x62000), patch.call(3, 0x62000, phase=9)], "patch.duplicate", 2),
        ([patch.call(3, 0x62000, words=9), patch.call(3, 0x62010)], "patch.overlap", 2),
    ],
)
def test_a_patch_table_comes_down_to_the_calls_at_fault(reduce, extra, rule, left):
    path = write("calls.json", {"calls": patch.table(40, 5)["calls"] + extra})
    assert len(reduce(path, rule).calls) == left


def test_a_fault_that_needs_a_neighbour_says_so(ipuart):
    write("build/tile.json", SAMPLES["dump"])
    path = write("build/calls.json", {"calls": [patch.call(), patch.call(address=0x7C000)]})
    ran = ipuart("reduce", path, "-o", "small")
    assert (len(load("small").calls), says(ran.out, "alone, ... no")) == (1, True)


def test_a_deadlock_of_64_gpus_comes_down_to_its_cycle(reduce):
    path = write("ring.xml", made.to_xml(made.hanging_ring(64)))
    small = reduce(path, "collective.deadlock")
    assert [step.gpu for step in small.steps] == list(range(64))


def test_a_deadlock_between_two_of_many_gpus_leaves_the_others_empty(reduce):
    algo = made.alltoall(16)
    for gpu, tb in ((3, 9), (9, 4)):
        algo["gpus"][gpu]["blocks"][tb]["steps"].reverse()
    small = reduce(write("pairs.xml", made.to_xml(algo)), "collective.deadlock")
    assert [(step.gpu, step.type) for step in small.steps] == [
        (3, "r"),
        (3, "s"),
        (9, "r"),
        (9, "s"),
    ]


def test_a_deadlock_of_large_messages_is_made_to_hang_at_any_size(ipuart):
    path = write("pairs.xml", made.to_xml(made.alltoall(6, cnt=8, maxBytes=0)))
    assert "hangs above" in findings(load(path))[0].message
    ran = ipuart("reduce", path, "-o", "small")
    assert "large messages" in ran.out
    assert (errors(load("small")), len(load("small").steps)) == (["collective.deadlock"], 12)


def test_a_wait_in_vain_keeps_the_step_that_should_end_it(reduce):
    algo = made.allpairs_allreduce(4)
    algo["gpus"][2]["blocks"][1]["steps"][1]["hasdep"] = 0
    small = reduce(write("sum.xml", made.to_xml(algo)), "collective.deadlock")
    assert "never raised" in findings(small)[0].message
    assert sorted(step.type for step in small.steps) == ["r", "re", "s"]


@pytest.mark.parametrize("idle", [1, 2])
def test_a_wait_in_vain_keeps_the_idle_nop_that_causes_it(reduce, idle):
    algo = made.allpairs_allreduce(4)
    for nop in algo["gpus"][2]["blocks"][0]["steps"][:idle]:
        nop |= {"depid": -1, "deps": -1}
    small = reduce(write("sum.xml", made.to_xml(algo)), "collective.deadlock")
    nop, awaited = (step for step in small.steps if (step.gpu, step.tb) == (2, 0))
    assert (nop.type, nop.depid, awaited.type, awaited.hasdep) == ("nop", -1, "re", True)
    assert says(findings(small)[0].message, f"nop ... line {nop.line}")


def test_a_wrong_sum_is_told_first_and_as_in_the_original(reduce):
    algo = made.ring_allreduce(16, inplace=True)
    algo["gpus"][5]["blocks"][0]["steps"][15]["type"] = "rcs"
    small = reduce(write("ring.xml", made.to_xml(algo)), "collective.incomplete")
    told, original = (findings(each)[0].message.split("\n")[0] for each in (small, algo))
    assert (told, len(small.steps) <= 31) == (original, True)


def test_an_error_that_a_copy_would_fix_gives_way_to_the_next(ipuart):
    configure('collective = { runtime = "rccl" }')
    path = write("ring.xml", made.to_xml(made.hanging_ring(3)).replace("  <gpu", "\t<gpu"))
    ipuart("reduce", path, "-o", "small")
    assert rules("small") == {"collective.deadlock"}


def has_a_part(finding):
    """A copy states its waits anew, and an output that nothing writes has no steps to show."""
    is_unwritten = finding.rule == "collective.incomplete" and finding.line is None
    return "follows a nop" not in finding.message and not is_unwritten


@given(st.sampled_from(BASES), st.integers())
def test_any_edited_schedule_reduces_to_one_with_the_same_rule(base, seed):
    algo = edited(base, Random(seed))
    path = write("edited.xml", made.to_xml(algo))
    for rule in {finding.rule for finding in findings(algo, "error") if has_a_part(finding)}:
        assert main(["reduce", str(path), "--rule", rule, "-o", "small"]) == 0
        assert rule in rules("small")
        assert rules("small") <= rules(path)
        assert len(load("small").steps) <= len(load(path).steps)


def test_a_new_error_comes_before_a_known_one(ipuart):
    rows = HEADER + "a,0,2,8,0\nb,1,3,8,0\nc,5,7,16,64\n"
    write("build/plan.csv", rows)
    ipuart("baseline", "build")
    assert ipuart("reduce", "build/plan.csv", "-o", "small").status == 0
    ipuart("reduce", write("build/plan.csv", rows + "d,6,8,16,64\n"), "-o", "small")
    assert [request.name for request in load("small").requests] == ["c", "d"]


def test_when_the_time_is_up_the_result_still_has_the_fault(ipuart):
    rows = "".join(f"b{n},0,1,8\n" for n in range(20))
    path = write("plan.64.csv", "id,lower,upper,size\n" + rows)
    ran = ipuart("reduce", path, "-o", "small.64.csv", "--time-limit", "0")
    assert ("time ran out" in ran.out, rules("small.64.csv")) == (True, {"alloc.infeasible"})


FAILED = alloc.tile(7, 10) | {"placed": False, "assigned_root_spans": {}}


@pytest.mark.parametrize(
    ("content", "arguments", "words"),
    [
        (SAMPLES["plan"], [], "cannot reduce the format"),
        (SAMPLES["log"], [], "cannot reduce the format"),
        (tflite.model(*tflite.branching()), [], "cannot reduce the format"),
        (FAILED, [], "cannot reduce alloc.unplaced"),
        (SAMPLES["dump"], [], "no error"),
        (FAILED, ["--rule", "alloc.bank"], "does not break alloc.bank"),
        (FAILED, ["--rule", "alloc.overlp"], "'alloc.overlap'"),
        (FAILED, ["-o", "./file"], "file to reduce"),
        (SAMPLES["patch"], [], "cannot reduce expect.failed"),
        (SAMPLES["schedule"].replace("  <gpu", "\t<gpu"), [], "how ... written"),
    ],
    ids=lambda value: "" if isinstance(value, bytes) or len(value) > 50 else None,
)
def test_what_cannot_be_reduced_says_why_and_writes_nothing(ipuart, content, arguments, words):
    configure('collective = { runtime = "rccl" }\nexpect = [{ max = { calls = 0 } }]')
    before = write("file", content).read_bytes()
    ran = ipuart("reduce", "file", "-o", "small", *arguments)
    assert (ran.status, says(ran.err, words)) == (2, True)
    assert (Path("small").exists(), Path("file").read_bytes()) == (False, before)


@pytest.mark.parametrize("folder", ["alloc", "patch", "collective"])
def test_each_seeded_fault_of_the_corpus_reduces(corpus, reduce, folder):
    paths = [path for path in sorted((corpus / folder).glob("bad*")) if "schema" not in path.name]
    assert paths
    for path in paths:
        for rule in errors(load(path)):
            reduce(path, rule)
            assert Path("small").stat().st_size < 3000, path.name


@given(st.lists(st.frozensets(st.integers(0, 7)), max_size=12))
def test_no_single_piece_can_be_dropped_whatever_the_property(accepted):
    def holds(pieces):
        return len(pieces) == 8 or frozenset(pieces) in accepted or {2, 5, 6} <= set(pieces)

    kept, is_finished = shrink(range(8), holds, lambda: False)
    assert (is_finished, holds(kept)) == (True, True)
    assert not any(holds([other for other in kept if other != piece]) for piece in kept)

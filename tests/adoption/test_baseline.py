import json
import shutil
from itertools import permutations
from pathlib import Path
from random import Random

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st

from generators import alloc, builds, partition, runtime
from generators import collective as made
from generators.patch import call
from pytest_ipuart import ArtifactWarning, assert_alloc_legal, assert_partition, load
from pytest_ipuart._core.identity import Identity, pair_up

from ..samples import SAMPLES
from ..support import ROOT, configure, says, write

BASELINE = Path("ipuart-baseline.json")


@pytest.fixture(autouse=True)
def _settings(_own_folder):
    configure('artifacts = "build"')


def table(*overlapping, step=0, offset=0, name="b"):
    """Ten pairs of buffers, of which those named share a step and their bytes."""
    rows = ["id,lower,upper,size,offset"]
    for pair in range(10):
        at, first = offset + 1024 * pair, step + 10 * pair
        rows.append(f"{name}{pair}x,{first},{first + 2 + (pair in overlapping)},64,{at}")
        rows.append(f"{name}{pair}y,{first + 2},{first + 4},64,{at}")
    return write("build/plan.csv", "\n".join([*rows, ""]))


def renumbered(dump, rng):
    roots = list(dump["assigned_root_spans"])
    new = dict(zip(map(int, roots), rng.sample(range(10**6), len(roots)), strict=True))
    dump = json.loads(json.dumps(dump))
    for entry in dump["requests"]:
        entry["assignments"] = [[new[root], at] for root, at in entry["assignments"]]
        entry["conflicts"] = [new[root] for root in entry["conflicts"]]
    rng.shuffle(dump["requests"])
    spans = dump["assigned_root_spans"]
    return dump | {"assigned_root_spans": {str(new[int(root)]): spans[root] for root in roots}}


def entries():
    return json.loads(BASELINE.read_bytes())["errors"]


def failing(ran):
    findings = (finding for each in ran.json["artifacts"] for finding in each["findings"])
    return [finding["rule"] for finding in findings if finding["severity"] == "error"]


def test_known_errors_of_each_kind_pass_are_recorded_and_are_counted_in_one_line(ipuart):
    builds.example(Path("build"), "faulty")
    refused = ipuart("accept")
    assert (refused.status, says(refused.out, "today's pass ... ipuart baseline")) == (1, True)
    assert ipuart("baseline").status == ipuart("accept").status == 0
    ran = ipuart("check")
    (line,) = [line for line in ran.out.splitlines() if "alloc.overlap" in line]
    assert (ran.status, line.startswith("baseline: ")) == (0, True)
    assert {entry["rule"] for entry in entries()} >= {
        "alloc.overlap", "collective.race", "partition.fatal", "patch.alignment",
    }  # fmt: skip
    assert says(ipuart("check", "-v").out, "(known ... baseline")


def test_the_file_fits_its_schema_and_is_the_same_for_a_renumbered_build(ipuart):
    dumps = [alloc.tile(number, 60) for number in (10, 9)]
    for dump in dumps:
        builds.free_too_early(dump)
        builds.write_tile(Path("build"), dump)
    ipuart("baseline")
    first = BASELINE.read_bytes()
    schema = json.loads((ROOT / "schemas/baseline.schema.json").read_bytes())
    jsonschema.validate(json.loads(first), schema)
    assert list(dict.fromkeys(e["artifact"] for e in entries())) == ["tile-9.json", "tile-10.json"]

    shutil.rmtree("build")
    for dump in dumps:
        builds.write_tile(Path("build"), renumbered(dump, Random(1)), indent=3)
    ran = ipuart("check")
    assert (ran.status, "mended" in ran.out) == (0, False)
    ipuart("baseline")
    assert BASELINE.read_bytes() == first


@pytest.mark.parametrize("rebuild", [{"step": 7}, {"offset": 4096}, {"name": "other"}])
def test_a_known_error_outlasts_a_shift_or_a_new_name(ipuart, rebuild):
    table(3)
    ipuart("baseline")
    table(3, **rebuild)
    assert ipuart("check").status == 0


@pytest.mark.parametrize(("now", "new"), [(range(9), 8), ([3, 4], 1), ([4], 1)])
def test_a_like_error_in_the_same_file_is_new(ipuart, now, new):
    table(3)
    ipuart("baseline")
    table(*now)
    ran = ipuart("check", "--format", "json")
    assert (ran.status, failing(ran)) == (1, ["alloc.overlap"] * new)
    assert ipuart("accept").status == 1


def test_a_known_error_is_new_in_another_file(ipuart):
    path = table(3)
    ipuart("baseline")
    shutil.copy(path, "build/second.csv")
    assert failing(ipuart("check", "--format", "json")) == ["alloc.overlap"]


def test_tightening_takes_out_what_is_fixed_and_adds_nothing(ipuart):
    table(1, 2)
    ipuart("baseline")
    table(2)
    ran = ipuart("check")
    assert (ran.status, says(ran.out, "fixed ... 1 alloc.overlap")) == (0, True)
    fixed = ipuart("check", "--format", "json").json["mended"]
    assert fixed == [{"name": "plan.csv", "rule": "alloc.overlap"}]
    table(2, 5)
    assert (ipuart("baseline", "--tighten").status, len(entries())) == (1, 2)
    assert says(ipuart("check").out, "known error ... gone")
    table(2)
    assert (ipuart("baseline", "--tighten").status, len(entries())) == (0, 1)
    table(1, 2)
    assert ipuart("check").status == 1


def test_tightening_leaves_the_file_alone_when_a_fault_has_only_moved(ipuart):
    table(1)
    ipuart("baseline")
    before = BASELINE.read_bytes()
    table(1, step=3)
    assert (ipuart("baseline", "--tighten").status, BASELINE.read_bytes()) == (0, before)


def test_there_is_nothing_to_tighten_without_a_baseline(ipuart):
    table(1)
    assert (ipuart("baseline", "--tighten").status, BASELINE.exists()) == (2, False)


def test_a_part_of_the_build_leaves_the_other_entries(ipuart):
    text = table(1).read_text(encoding="utf-8")
    write("build/sub/plan.csv", text)
    ipuart("baseline")
    write("build/sub/plan.csv", SAMPLES["table"])
    ipuart("baseline", "build/sub")
    assert [entry["artifact"] for entry in entries()] == ["plan.csv"]


def test_an_unreadable_file_is_never_known_and_loses_no_entry(ipuart):
    path = table(1)
    ipuart("baseline")
    write(path, "id,lower,upper,size,offset\nx,0,oops,1,0\n")
    for command in (["check"], ["baseline"], ["baseline", "--tighten"], ["check"]):
        assert ipuart(*command).status == 1
    assert [entry["rule"] for entry in entries()] == ["alloc.overlap"]


def test_a_missed_count_is_never_known(ipuart):
    configure('artifacts = "build"\nexpect = [{ count = 2 }]')
    table()
    assert (ipuart("baseline").status, entries(), ipuart("check").status) == (1, [], 1)


@pytest.mark.parametrize(("size", "status"), [(199, 0), (200, 0), (201, 1)])
def test_a_missed_budget_may_not_be_missed_by_more(ipuart, size, status):
    configure('artifacts = "build"\nexpect = [{ max = { peak_bytes = 100 } }]')
    write("build/plan.csv", "id,lower,upper,size,offset\nx,0,1,200,0\n")
    ipuart("baseline")
    write("build/plan.csv", f"id,lower,upper,size,offset\nx,0,1,{size},0\n")
    assert ipuart("check").status == status


def crowded(excess):
    """The interleaved requests lack room, though the tile has plenty."""
    ranges = [[0x50000, 0x58000], [0x80000, 0x88000]]
    requests = [alloc.request(n, 1, 2, 0x4000 + n * excess, interleaved=True) for n in (0, 1)]
    return alloc.problem(requests, ranges)


def too_short(by):
    dump = alloc.placed([alloc.request(1, 0, 1, 1024)], [0x80000])
    return dump | {"assigned_root_spans": {"1": [0x80000, 0x80400 - by]}}


@pytest.mark.parametrize(
    ("name", "missing_by"),
    [
        ("tile.json", crowded),
        ("tile.json", too_short),
        ("plan.64.csv", lambda by: f"id,lower,upper,size,offset\nx,0,1,64,{by}\n"),
        ("calls.json", lambda by: {"calls": [call(address=0x7FFFC + by)]}),
    ],
)
def test_a_known_error_may_get_smaller_and_not_larger(ipuart, name, missing_by):
    write(f"build/{name}", missing_by(16))
    ipuart("baseline")
    for by, status in ((12, 0), (16, 0), (20, 1)):
        write(f"build/{name}", missing_by(by))
        assert ipuart("check").status == status


@pytest.mark.parametrize("bound", ["nan", "-inf"])
def test_a_limit_that_nothing_meets_can_be_recorded(ipuart, bound):
    configure(f'artifacts = "build"\nexpect = [{{ max = {{ peak_bytes = {bound} }} }}]')
    table()
    assert (ipuart("baseline").status, len(entries())) == (0, 1)


def test_one_models_miss_does_not_cover_anothers_in_the_same_log(ipuart):
    def log(*on_cpu):
        runs = [partition.classifier(cpu=n, npu=400 + at - n) for at, n in enumerate(on_cpu)]
        write("build/run.log", "".join(map(partition.render, runs)))

    configure('artifacts = "build"\nexpect = [{ max = { cpu_ops = 100 } }]')
    log(5, 300)
    ipuart("baseline")
    log(6, 299)
    assert ipuart("check").status == 0
    log(299, 6)
    assert ipuart("check").status == 1


@pytest.mark.parametrize(
    ("library", "status"), [("/github/workspace/lib/libA.so", 0), ("/opt/venv/libB.so", 1)]
)
def test_a_missing_library_is_known_by_its_name_and_not_its_folder(ipuart, library, status):
    def log(path):
        write("build/run.log", runtime.log(runtime.library_missing(needs=path)))

    log("/opt/venv/libA.so")
    ipuart("baseline")
    log(library)
    assert ipuart("check").status == status


def test_an_error_that_was_not_looked_for_is_not_fixed(ipuart):
    table()
    write("build/run.log", partition.render(partition.swallowed_fatal()))
    ipuart("baseline")
    before = BASELINE.read_bytes()
    load_alone = partition.render(partition.swallowed_fatal()).splitlines(keepends=True)[:5]
    for log in ("".join(load_alone), ""):
        write("build/run.log", log)
        assert "mended" not in ipuart("check").out
        assert (ipuart("baseline", "--tighten").status, BASELINE.read_bytes()) == (0, before)


def test_recording_anew_drops_the_entries_of_an_excluded_file(ipuart):
    write("build/other.csv", SAMPLES["table"])
    table(1)
    ipuart("baseline")
    configure('artifacts = "build"\nexclude = ["plan.csv"]')
    assert (ipuart("baseline", "--tighten").status, len(entries())) == (0, 1)
    assert (ipuart("baseline").status, entries()) == (0, [])


def test_an_unrelated_folder_does_not_take_the_baseline_over(ipuart):
    Path("ipuart.toml").unlink()
    write("other/second.csv", table(1).read_text(encoding="utf-8"))
    ipuart("baseline", "build")
    before, ran = BASELINE.read_bytes(), ipuart("baseline", "other")
    assert (ran.status, "`baseline`" in ran.err, BASELINE.read_bytes()) == (2, True, before)


def test_a_known_patch_fault_outlasts_a_new_order_but_hides_no_other(ipuart):
    calls = [call(address=0x61002), call(address=0x61100, phase=10), call(tile=1)]
    write("build/calls.json", {"calls": calls})
    ipuart("baseline")
    write("build/calls.json", {"calls": calls[::-1]})
    assert ipuart("check").status == 0
    calls[1]["address"] += 2
    write("build/calls.json", {"calls": calls})
    assert failing(ipuart("check", "--format", "json")) == ["patch.alignment"]


def test_a_known_fatal_outlasts_more_lines_above_it(ipuart):
    log = partition.render(partition.swallowed_fatal())
    write("build/run.log", log)
    ipuart("baseline")
    write("build/run.log", "starting\n" * 5 + log)
    assert ipuart("check").status == 0


def test_a_known_deadlock_hides_no_later_proof(ipuart):
    algo = made.hanging_ring(3)
    write("build/ring.xml", made.to_xml(algo))
    ipuart("baseline")
    write("build/ring.xml", "<!-- again -->\n" + made.to_xml(algo | {"name": "renamed"}))
    assert ipuart("check").status == 0
    algo["gpus"][1]["blocks"][0]["steps"][-1]["dstoff"] = 1  # a wrong result, once it runs
    write("build/ring.xml", made.to_xml(algo))
    assert failing(ipuart("check", "--format", "json")) == ["collective.unproved"]


def test_a_known_race_hides_no_second_one(ipuart):
    def race(gpu):
        algo["gpus"][gpu]["blocks"][0]["steps"][0].update(depid=2, deps=1)
        write("build/sum.xml", made.to_xml(algo))

    algo = made.allpairs_allreduce(3)
    race(0)
    ipuart("baseline")
    assert ipuart("check").status == 0
    race(1)
    assert "collective.race" in failing(ipuart("check", "--format", "json"))


def test_overlaps_beyond_the_end_of_the_search_are_not_hidden(ipuart):
    rows = "id,lower,upper,size,offset\n" + "".join(f"b{n},0,1,8,0\n" for n in range(30))
    write("build/plan.csv", rows)
    ipuart("baseline")
    assert ipuart("check").status == 0
    write("build/plan.csv", rows + "late,50,52,8,64\nlater,51,53,8,64\n")
    assert ipuart("check").status == 1


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('{"ipuart_baseline": 3, "errors": []}', "upgrade pytest-ipuart"),
        ('{"ipuart_baseline": 1, "errors": [{"rule": "alloc.overlap"}]}', "is missing"),
        ('{"ipuart_baseline": 1, "errors": [\n<<<<<<< ours\n', "restore the baseline"),
        ("", "restore the baseline"),
    ],
)
def test_a_broken_baseline_stops_the_run(ipuart, text, words):
    table()
    write(BASELINE, text)
    ran = ipuart("check")
    assert (ran.status, words in ran.err) == (2, True)


def test_a_file_named_alone_is_known_without_any_settings(ipuart):
    Path("ipuart.toml").unlink()
    path = table(1)
    assert ipuart("baseline", "build").status == 0
    assert [ipuart("check", each).status for each in ("build", path, ".")] == [0, 0, 0]


def test_the_assertions_pass_a_known_error_on_as_a_warning(ipuart):
    path = table(1)
    ipuart("baseline")
    with pytest.warns(ArtifactWarning, match=r"known.*baseline"):
        assert_alloc_legal(load(path))
    with pytest.raises(AssertionError, match=r"alloc\.overlap"):
        assert_alloc_legal(load(table(2)))


def test_a_known_miss_passes_an_assertion_that_repeats_the_limit(ipuart):
    configure('artifacts = "build"\nexpect = [{ min_offload = 0.999 }]')
    path = write("build/run.log", SAMPLES["log"])
    ipuart("baseline")
    with pytest.warns(ArtifactWarning, match=r"known.*baseline"):
        assert_partition(load(path), min_offload=0.999)


@pytest.mark.parametrize("workers", [[], ["-n2"]])
def test_pytest_records_known_errors_and_reports_the_fixed(pytester, ipuart, workers):
    configure('artifacts = "build"')
    table(1, 2)
    pytester.runpytest().stdout.fnmatch_lines(["next: *today's pass*ipuart baseline*"])
    ipuart("baseline")
    pytester.runpytest("--snapshot-update", *workers).assert_outcomes(passed=2)
    table(1, 3)
    result = pytester.runpytest(*workers)
    result.assert_outcomes(failed=2)
    result.stdout.fnmatch_lines(["baseline: 1 known error*", "fixed*: 1 *"])
    assert "today's pass" not in result.stdout.str()


@pytest.mark.parametrize("folder", ["alloc", "patch", "collective", "partition", "xla", "tflite"])
def test_only_the_unreadable_of_the_corpus_fail_once_it_has_a_baseline(corpus, ipuart, folder):
    ipuart("baseline", corpus / folder)
    ran = ipuart("check", corpus / folder, "--format", "json")
    assert entries()
    assert ([r for r in failing(ran) if not r.startswith("input.")], "mended" in ran.json) == (
        [],
        False,
    )


FAULTS = st.lists(
    st.builds(
        lambda what, steps, address: Identity(what, (("address", address), ("steps", steps))),
        *[st.sampled_from("ab")] * 3,
    ),
    max_size=5,
)


@given(FAULTS, FAULTS)
def test_pairs_are_alike_and_none_is_left_that_could_be_made(old, new):
    def is_alike(one, other):
        return one.what == other.what and len(set(one.at) - set(other.at)) <= 1

    paired = pair_up(old, new)
    assert len(set(paired.values())) == len(paired)
    assert all(is_alike(old[then], new[now]) for now, then in paired.items())
    left_old = [fault for at, fault in enumerate(old) if at not in paired.values()]
    left_new = [fault for at, fault in enumerate(new) if at not in paired]
    assert not any(is_alike(one, other) for one in left_old for other in left_new)
    assert all(len(pair_up(old, order)) == len(old) for order in permutations(old))

"""A baseline's entry, a tolerance or a waiver covers only what it names."""

import json
import shutil
from copy import deepcopy
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from generators import alloc, builds, partition, runtime, tflite
from generators.patch import call
from pytest_ipuart import _formats, check, load
from pytest_ipuart._core.form import Form
from pytest_ipuart._drift.changes import difference
from pytest_ipuart._policy import baseline
from pytest_ipuart._project import names
from pytest_ipuart._store import golden_format

from ..collective.test_plan_sizes import streamed
from ..samples import SAMPLES
from ..support import configure, form, says, write
from .samples import module, one_conv_on_the_cpu, overlap, table

BASELINE = Path("ipuart-baseline.json")
BUDGET = "expect = [{ max = { temp_bytes = 4096 } }]"
NO_CONV = 'expect = [{ not_on_cpu = ["Conv"] }]'


@pytest.fixture
def known(ipuart):
    """Records today's errors under these settings."""

    def record(settings=""):
        configure(f'artifacts = "build"\n{settings}')
        assert (ipuart("check").status, ipuart("baseline").status) == (1, 0)
        assert ipuart("check").status == 0

    return record


def as_format_1():
    """Rewrite the baseline with only what that format held. Equal entries were written once."""
    entries = json.loads(BASELINE.read_bytes())["errors"]
    for entry in entries:
        entry["amount"] = entry.pop("amounts", {}).get("missed_by", 0)
        at = entry.get("at", {})
        entry["at"] = {name: at[name] for name in at.keys() - {"module", "arguments"}}
    distinct = [entry for at, entry in enumerate(entries) if entry not in entries[:at]]
    write(BASELINE, {"ipuart_baseline": 1, "errors": distinct})


@pytest.mark.parametrize("is_older", [False, True])
@pytest.mark.parametrize(("steps", "status"), [(2, 0), (3, 0), (4, 1)])
def test_a_known_overlap_may_not_last_longer(ipuart, known, is_older, steps, status):
    overlap(steps=3)
    known()
    if is_older:
        as_format_1()
    overlap(steps=steps)
    ran = ipuart("check")
    assert (ran.status, says(ran.out, "shared steps 3 -> 4")) == (status, bool(status))


def with_gaps(gaps):
    return f"id,lower,upper,size,offset,gaps\na,0,20,64,0,{gaps}\nb,0,20,64,0,\n"


def across_the_boundary(by):
    return alloc.placed([alloc.request(1, 1, 1, 64)], [alloc.BOUNDARY - by])


def two_calls(apart):
    return {"calls": [call(words=9), call(address=0x61000 + apart, words=9)]}


def for_ever_from(step):
    requests = [alloc.request(n, first, 2**32 - 1, 64) for n, first in ((1, 0), (2, step))]
    return alloc.placed([*requests, alloc.request(3, 1, 20, 8)], [0x80000, 0x80000, 0x81000])


def failing_nodes(*nodes):
    placed = runtime.placements({runtime.CUDA: [("Conv", name) for name in "ab"]})
    failed = (runtime.node_failed("Conv", name, "out of memory") for name in nodes)
    return runtime.log(runtime.START, *placed, *failed)


def with_fatal(cpu, npu):
    fatal = next(message for message in partition.swallowed_fatal() if message[0] == "F")
    summary = partition.summary(cpu, npu, subgraphs=min(npu, 1))
    return partition.render(
        [*partition.load(), *partition.header(), fatal, *partition.done(), *summary]
    )


def wrapping(largest):
    return streamed(window=0) | {"max_message_size": largest}


def missing(*libraries):
    return runtime.log(*(runtime.library_missing(needs=each) for each in libraries))


@pytest.mark.parametrize(
    ("name", "then", "worse"),
    [
        ("plan.csv", with_gaps("2-10"), with_gaps("2-9")),
        ("plan.csv", with_gaps("0-20@0:16"), with_gaps("0-20@0:32")),
        ("tile.json", across_the_boundary(8), across_the_boundary(16)),
        ("calls.json", two_calls(8), two_calls(4)),
        ("calls.json", *({"calls": [call(words=n), call()]} for n in (1, 2))),
        ("tile.json", for_ever_from(9), for_ever_from(8)),
        ("run.log", missing("libA.so"), missing("libA.so", "libB.so")),
        ("run.log", failing_nodes("a"), failing_nodes("a", "b")),
        ("run.log", with_fatal(1, 397), with_fatal(398, 0)),
        ("plan.json", wrapping(2**31), wrapping(2**64 - 1)),
    ],
    ids=lambda each: each if str(each).endswith((".csv", ".json", ".log")) else "",
)
def test_other_known_faults_may_not_grow(ipuart, known, name, then, worse):
    write(f"build/{name}", then)
    known('severity = { "patch.overlap" = "error" }')
    write(f"build/{name}", worse)
    assert ipuart("check").status == 1
    assert ipuart("baseline").status == 0
    write(f"build/{name}", then)
    assert ipuart("check").status == 0


def test_a_known_operator_passes_for_no_other_reason(ipuart, known):
    path = one_conv_on_the_cpu(1, 397)
    known('expect = [{ allowed_reasons = ["unsupported"] }]')
    write(path, path.read_text("utf-8").replace("kernel is too large", "stride is odd"))
    assert ipuart("check").status == 1


def test_no_budget_holds_against_a_brief_golden_of_several_compilations(ipuart):
    def log(*on_cpu):
        write("build/a.log", "".join(partition.render(partition.classifier(cpu=n)) for n in on_cpu))

    tolerance = '{ changes = ["artifact.digest"], within = { cpu_ops = "+1" } }'
    configure(f'brief = ["*"]\ntolerate = [{tolerance}]')
    for then, now, status in (([5], [6], 0), ([5, 5], [90, 5], 1)):
        log(*then), ipuart("accept", "build"), log(*now)
        assert ipuart("diff", "golden", "build").status == status


def test_tightening_lowers_an_amount_and_keeps_an_older_entry_as_lenient(ipuart, known):
    overlap(steps=5)
    known()
    as_format_1()
    overlap(steps=2)
    told = ipuart("check", "--format", "json").json
    assert told["mended"] == [{"name": "plan.csv", "rule": "alloc.overlap", "in_part": True}]
    assert says(told["notes"][0], "older ... `ipuart baseline`")
    assert ipuart("baseline", "--tighten").status == ipuart("check").status == 0
    overlap(steps=3)
    assert ipuart("check").status == 1


@pytest.mark.parametrize(
    ("then", "now", "status"),
    [
        ((1, 397), (398, 0), 1),
        ((1, 397), (2, 396), 1),
        ((20, 378), (21, 377), 1),
        ((20, 378), (19, 379), 0),
    ],
)
def test_a_known_operator_on_the_cpu_covers_no_other(ipuart, known, then, now, status):
    one_conv_on_the_cpu(*then)
    known(NO_CONV)
    one_conv_on_the_cpu(*now)
    assert ipuart("check").status == status
    one_conv_on_the_cpu(*now, has_summary=False)
    assert ipuart("check").status == 1


def test_an_older_entry_passes_its_operator_and_not_a_whole_fallback(ipuart, known):
    one_conv_on_the_cpu(20, 378)
    known(NO_CONV)
    as_format_1()
    assert ipuart("check").status == 0
    one_conv_on_the_cpu(398, 0)
    assert ipuart("check").status == 1


def test_a_known_miss_does_not_cover_a_count_that_may_be_too_low(ipuart, known):
    one_conv_on_the_cpu(20, 378)
    known("expect = [{ max = { cpu_ops = 0 } }]")
    one_conv_on_the_cpu(20, 378, has_summary=False)
    assert ipuart("check").status == 1


@pytest.mark.parametrize(
    ("modules", "failing"),
    [
        ([(8192, 16384), (64, 4096)], []),
        ([(64, 1024), (8192, 16000)], []),
        ([(32, 64), (8192, 16384), (64, 1024)], []),
        ([(8192, 16384), (64, 4097)], [1]),
        ([(8192, 1024), (64, 4097)], [1]),
        ([(64, 4097)], [0]),
        ([(8192, 16384), (8192, 16384)], [1]),
    ],
)
def test_a_known_miss_covers_its_own_module_alone(ipuart, known, modules, failing):
    module(1, 8192, 16384), module(2, 64, 1024)
    known(BUDGET)
    shutil.rmtree("build")
    files = [module(10 + number, *sizes)[0] for number, sizes in enumerate(modules)]
    assert ipuart("check").status == bool(failing)
    assert [n for n, file in enumerate(files) if ipuart("check", file).status] == failing
    has_errors = [any(f.severity == "error" for f in check(load(file))) for file in files]
    assert [n for n, has in enumerate(has_errors) if has] == failing


def test_an_older_entry_serves_the_modules_that_have_its_very_fault(ipuart, known):
    module(1, 64, 8192), module(2, 128, 8192), module(3, 256, 1024)
    known(BUDGET)
    as_format_1()
    assert len(json.loads(BASELINE.read_bytes())["errors"]) == 1
    assert (ipuart("check").status, "mended" in ipuart("check").out) == (0, False)
    module(3, 256, 5000)
    assert ipuart("check").status == 1


def test_the_modules_of_a_golden_are_paired_with_its_entries_once(ipuart, known, monkeypatch):
    for number in range(9):
        module(number, 64 + 8 * number, 8192)
    known(BUDGET)
    module(0, 64, 8000)
    pairings, pair_up = [], baseline.pair_up
    monkeypatch.setattr(baseline, "pair_up", lambda *both: pairings.append(both) or pair_up(*both))
    assert (ipuart("check").status, len(pairings)) == (0, 1)


def test_a_second_dump_of_a_tile_needs_an_entry_of_its_own(ipuart, known):
    def dump(other_size):
        requests = [alloc.request(1, 1, 1, 64), alloc.request(2, 5, 5, other_size)]
        builds.write_tile(Path("build"), alloc.placed(requests, [0x80001, 0x80000]))

    dump(8)
    known()
    dump(16)
    assert ipuart("check").status == 1
    assert ipuart("baseline").status == ipuart("check").status == 0


@pytest.mark.parametrize("exception", ["!release/", "!release", "!/release/**", "!./release"])
@pytest.mark.parametrize(
    "settings",
    [
        'waive = [{ path = PATH, rule = "alloc.overlap", reason = "trials" }]',
        'override = [{ path = PATH, severity = { "alloc.overlap" = "warning" } }]',
        "exclude = PATH",
    ],
)
def test_a_folder_can_be_taken_out_of_an_exception(ipuart, settings, exception):
    overlap("lab/a.csv"), overlap("release/deep/b.csv")
    configure(settings.replace("PATH", json.dumps(["*.csv", exception])))
    found = ipuart("check", "build", "--format", "json").json["artifacts"]
    failed = [a["path"] for a in found if any(f["severity"] == "error" for f in a["findings"])]
    assert failed == ["build/release/deep/b.csv"]


PARTS = st.lists(st.sampled_from("ab"), min_size=1, max_size=3)


@given(st.lists(st.tuples(st.booleans(), st.sampled_from(["", "/"]), PARTS)), PARTS)
def test_the_last_pattern_that_names_a_file_or_its_folder_decides(patterns, file):
    expected = False
    for is_taken_back, slash, parts in patterns:
        if file[: len(parts)] == parts and (len(parts) < len(file) or not slash):
            expected = not is_taken_back
    spelled = [f"{'!' * back}/{'/'.join(parts)}{slash}" for back, slash, parts in patterns]
    assert names.matches(spelled, "/".join(file)) == expected


def test_a_tolerance_for_one_module_covers_no_other(ipuart):
    module(1, 64, 1024), module(2, 128, 1024)
    ipuart("accept", "build")
    module(2, 128, 2048)
    for path, status in (("module_0001*", 1), ("jit_step*", 0)):
        configure(
            f'tolerate = [{{ path = "{path}", changes = ["alloc.memory", "alloc.resized"] }}]'
        )
        assert ipuart("diff", "golden", "build").status == status


@pytest.mark.parametrize("fact", ["online_tensors", "npu_operators"])
def test_a_fact_that_no_record_holds_is_drift_beside_a_tolerated_change(fact):
    (old,) = golden_format.members_in(form(tflite.compiled()))
    sections = deepcopy(old.form.sections)
    sections["requests"][0]["align"] *= 2
    for growth, is_drift in ((0, False), (1, True)):
        facts = {**old.form.facts, fact: old.form.facts[fact] + growth}
        new = replace(old, form=Form(facts, sections))
        assert difference([old], [new], [{"changes": ["alloc.alignment"]}]).is_drift == is_drift


def fields_of(value, path=()):
    if isinstance(value, dict | list):
        keys = value if isinstance(value, dict) else range(min(len(value), 3))
        for key in keys:
            yield from fields_of(value[key], (*path, key))
    else:
        yield path, value


# These follow from other fields, or count only by being there.
FOLLOWING = {"interleaved", "pieces", "role", "block"}
FOLLOWING |= {"unit", "total_ops", "cpu_ops", "fatals", "truncated"}


@pytest.mark.parametrize("sample", SAMPLES)
def test_a_kind_names_a_change_to_any_field_so_that_none_can_hide_behind_another(sample):
    (member,) = golden_format.members_in(form(SAMPLES[sample]))
    unnamed = set()
    for (*within, field), value in fields_of(member.form.sections):
        sections = record = deepcopy(member.form.sections)
        for step in within:
            record = record[step]
        more = "x" if field == "target" else "0"  # a digit would only renumber a patch's target
        record[field] = value + more if isinstance(value, str) else (value or 0) + 1
        changes = _formats.kind_named(member.kind).changes
        try:
            is_named = list(changes(member.form, Form(member.form.facts, sections)))
        except (LookupError, TypeError, ValueError):
            continue  # the golden then counts as corrupt
        if not is_named and FOLLOWING.isdisjoint([*within, field]):
            unnamed.add((within[0], field))
    assert unnamed <= {("arenas", "shape")}  # the value that fills the arena has the same shape


def test_diff_fails_on_all_that_check_fails_beside_goldens(ipuart):
    table("a.csv", "a,0,9,64,0"), table("b.csv", "a,0,9,64,0")
    ipuart("accept", "build")
    write("build/quiet.csv", "nothing")
    for settings, name in {
        "expect = [{ max = { peak_bytes = 63 } }]": "a.csv",
        "expect = [{ max_total = { peak_bytes = 127 } }]": "ipuart.toml",
        'expect = [{ path = "*.csv", max = { peak_bytes = 64 } }]': "quiet.csv",
    }.items():
        configure(settings)
        ran = ipuart("diff", "golden", "build", "--format", "json")
        assert (ran.status, ran.json["new_errors"][0]["name"]) == (1, name)
        assert says(ipuart("diff", "golden", "build").out, "no drift ... 2 artifacts")
        assert ipuart("diff", "build", "build").status == 0
    configure("expect = [{ max_total = { peak_bytes = 128 } }]")
    assert ipuart("diff", "golden", "build").status == 0

"""What the sizes of an XLA plan count, and when they can be relied on."""

import shutil
from itertools import accumulate
from pathlib import Path

import pytest

from generators import xla
from generators.xla import OUTPUT, Allocation, Value, argument, on_host, temp, text
from pytest_ipuart import diff, load

from ..support import (
    artifact,
    changes,
    configure,
    errors,
    findings,
    report_data,
    says,
    stored,
    warnings_of,
    write,
)

STEP = xla.training_step(layers=2)
SAVED = temp(Value("saved", 2, 6, size=2**23, shape="f32[2097152]"))
MOMENTS = argument(2, Value("moments", 0, 7, size=2**22), donated=True)
SIZES = ("temp", "total", "argument", "output", "alias", "constant", "peak", "temp_peak")


def sizes(plan):
    facts = artifact(plan).facts
    return {name: facts[name] for name in (*(f"{each}_bytes" for each in SIZES), "fragmentation")}


@pytest.mark.parametrize("coloured", [True, False])
@pytest.mark.parametrize(
    "held",
    [
        SAVED,
        MOMENTS,
        argument(2, Value("table", 0, 7, size=4096)),
        Allocation(4096, OUTPUT, [Value("result", 3, 7, size=4096)]),
        Allocation(4096, "constant", [Value("lookup", None, size=4096)]),
    ],
)
def test_the_hosts_memory_counts_in_no_size_of_the_device(held, coloured):
    plan = artifact(text(*STEP, on_host(held, coloured=coloured)))
    assert (sizes(plan), findings(plan)) == (sizes(text(*STEP)), [])
    assert plan.facts["host_bytes"] == held.size


@pytest.mark.parametrize(
    ("flags", "shape", "layout"),
    [("color 7, ", "", "{0:S(7)}"), ("color 1, ", "", "{0}"), ("", "(u8[8]{0:S(5)}, s32[])", "")],
)
def test_other_colours_and_pointers_to_the_host_are_on_the_device(flags, shape, layout):
    held = Allocation(64, flags + xla.TEMP, [Value("v", 0, 1, shape=shape, layout=layout)])
    facts = artifact(text(held)).facts
    assert (facts["temp_bytes"], facts["host_bytes"]) == (64, 0)


def test_values_on_the_host_are_still_judged():
    assert errors(text(on_host(temp(Value("a", 0, 5), Value("b", 2, 7))))) == ["alloc.overlap"]


@pytest.mark.parametrize("fact", [*SIZES[:4], "peak", "temp_peak"])
def test_a_budget_that_fails_blames_nothing_on_the_host(fact):
    configure(f"expect = [{{ max = {{ {fact}_bytes = 1, host_bytes = 1 }} }}]")
    device, host = findings(text(*STEP, on_host(SAVED), on_host(MOMENTS)))
    assert [word for word in ("saved", "moments", "host") if word in device.message] == []
    assert "moments" in host.message


def test_lost_offloading_is_told_in_full_and_is_beyond_a_tolerance():
    offloaded, kept = text(*STEP, on_host(SAVED)), text(*STEP, SAVED)
    found = changes(offloaded, kept)
    assert found["alloc.memory"].startswith("temp_bytes 196,608 -> 8,585,216 (+8,388,608)\n+8,3")
    assert found["alloc.host"].startswith("host_bytes 8,388,608 -> 0")
    assert "from host temp+0x0 to temp+0x0" in found["alloc.moved"]
    configure('tolerate = [{ changes = ["alloc.memory"], within = { total_bytes = "+5%" } }]')
    assert not any(change.tolerated for change in diff(artifact(offloaded), artifact(kept)))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (SAVED, SAVED._replace(size=2**24)),
        (MOMENTS, argument(2, MOMENTS.values[0])),
    ],
)
def test_a_change_on_the_host_is_drift_and_is_not_laid_to_the_device(old, new):
    found = changes(text(*STEP, on_host(old)), text(*STEP, on_host(new)))
    assert list(found) == ["alloc.host"]


def test_the_report_keeps_the_host_apart(ipuart):
    xla.write(Path("build"), [*STEP, on_host(SAVED)])
    ipuart("accept", "build")
    ipuart("report", "build", "-o", "r.html")
    (card,) = report_data("r.html")["artifacts"]
    figures = {figure["title"]: figure for figure in card["figures"]}
    usage = figures["Live bytes on the device"]
    assert (usage["peak"][1], usage["was"]) == (sizes(text(*STEP))["peak_bytes"], usage["now"])
    assert "saved" not in str(figures["What the working memory holds at its peak"])
    assert says(str(figures["Memory by use"]), "temp, ... host")
    maps = [figure for figure in card["figures"] if figure["type"] == "memory"]
    assert sorted(figure["space"] for figure in maps if figure["space"]) == ["host temp", "temp"]


@pytest.mark.parametrize(("spare", "broken"), [(0, []), (-1, ["alloc.range"])])
def test_the_capacity_bounds_the_devices_memory_and_is_no_drift(spare, broken):
    plan = text(*STEP, on_host(SAVED))
    unbounded = artifact(plan)
    configure(f"alloc = {{ capacity = {sum(each.size for each in STEP) + spare} }}")
    bounded = artifact(plan)
    assert (errors(bounded), bounded.facts["headroom_bytes"]) == (broken, spare)
    assert bounded == unbounded


def test_a_budget_on_the_headroom_needs_a_capacity():
    configure("expect = [{ min = { headroom_bytes = 0 } }]")
    (finding,) = findings(text(*STEP))
    assert (finding.rule, "alloc.capacity" in finding.message) == ("expect.failed", True)


GENEROUS = [
    "expect = [{ max = { temp_bytes = 1_000_000_000 } }]",
    "expect = [{ max = { argument_bytes = 1_000_000_000 } }]",
    "expect = [{ max = { host_bytes = 1_000_000_000 } }]",
    "expect = [{ max_total = { total_bytes = 1_000_000_000 } }]",
    "alloc = { capacity = 1_000_000_000 }",
]


@pytest.fixture
def alone():
    """Addresses with no uses and no live ranges, and the path that their report would have."""
    addresses, *others = xla.write(Path("build"), [*STEP, on_host(SAVED)])
    for other in others:
        other.unlink()
    return addresses, str(addresses).replace("buffer-assignment", "memory-usage-report")


@pytest.mark.parametrize("settings", GENEROUS)
def test_addresses_alone_meet_a_budget_only_if_the_report_confirms_them(ipuart, alone, settings):
    _, report = alone
    configure(f'artifacts = "build"\n{settings}')
    for content, status in [("", 1), (xla.report(STEP), 1), (xla.report(STEP, [SAVED]), 0)]:
        write(report, content)
        ran = ipuart("check")
        assert (ran.status, "expect.failed" in ran.out) == (status, bool(status))


def test_what_was_counted_still_meets_a_floor_and_breaks_a_ceiling(alone):
    addresses, _ = alone
    configure("expect = [{ min = { alias_bytes = 32768 } }]")
    assert errors(load(addresses)) == []
    configure("alloc = { capacity = 64 }\nexpect = [{ min = { headroom_bytes = -1e9 } }]")
    assert errors(load(addresses)) == ["alloc.range", "expect.failed"]


def test_a_report_with_more_bytes_shows_that_the_addresses_are_cut(ipuart, alone):
    addresses, report = alone
    write(addresses, xla.parts(*STEP)[0])
    write(report, xla.report(STEP, [SAVED]))
    ran = ipuart("check", "build")
    assert (ran.status, "input.unreadable" in ran.out) == (1, True)


@pytest.mark.parametrize("kept", [[0], [0, 1], [0, 2], [0, 1, 2], "joined"])
@pytest.mark.parametrize("fact", ["temp_bytes", "total_bytes", "requests", "peak_bytes"])
def test_no_cut_brings_a_plan_within_a_budget_whatever_is_waived(kept, fact):
    allocations = [*STEP, SAVED]
    paths, parts = xla.write(Path("build"), allocations), xla.parts(*allocations)
    budget = load(paths[0]).facts[fact] - 1
    configure(
        f"expect = [{{ max = {{ {fact} = {budget} }} }}]\n"
        'severity = { "input.unreadable" = "warning", "alloc.missing" = "warning" }'
    )
    wholes = {0: "".join(parts)} if kept == "joined" else {part: parts[part] for part in kept}
    for part, path in enumerate(paths):
        write(path, wholes[part]) if part in wholes else path.unlink()
    for part, whole in wholes.items():
        for length in accumulate(map(len, whole.splitlines(keepends=True))):
            write(paths[part], whole[:length])
            try:
                plan = load(paths[0])
            except ValueError:
                continue
            assert "expect.failed" in errors(plan), (part, length)


def test_a_total_beyond_the_allocations_leaves_a_budget_unanswered():
    configure(GENEROUS[0])
    assert errors(text(*STEP)) == []
    assert errors(text(*STEP).replace("bytes used: ", "bytes used: 1")) == ["expect.failed"]


def test_a_peak_that_leaves_out_a_value_meets_no_budget():
    plan = text(*STEP, Allocation(64, OUTPUT, [Value("timeless", None)]))
    configure(GENEROUS[0])
    assert errors(plan) == []
    configure("expect = [{ max = { peak_bytes = 1_000_000_000 } }]")
    assert errors(plan) == ["expect.failed"]


def test_a_plan_whose_live_ranges_xla_no_longer_had_is_whole():
    addresses, _, ranges = xla.write(Path("build"), STEP)
    write(ranges, "HloLiveRange not available (finalized)")
    configure(GENEROUS[0])
    assert (errors(load(addresses)), warnings_of(load(addresses))) == ([], ["alloc.undecided"])


CACHE_ON = 'xla_gpu_per_fusion_autotune_cache_dir: "cache/autotune"\n'


@pytest.mark.parametrize(
    ("others", "status"),
    [
        ({"debug_options": CACHE_ON}, 1),
        ({"debug_options": CACHE_ON, "before_optimizations.txt": "HloModule f\n"}, 0),
        ({"debug_options": 'xla_dump_to: "build"\n'}, 0),
        ({}, 0),
    ],
)
def test_an_earlier_plan_does_not_stand_in_for_a_program_from_the_cache(ipuart, others, status):
    xla.write(Path("build"), STEP)
    for ending, content in {"after_optimizations.txt": "HloModule f\n", **others}.items():
        write(f"build/module_0006.jit_train_step.{ending}", content)
    ran = ipuart("check", "build")
    assert (ran.status, "JAX_ENABLE_COMPILATION_CACHE" in ran.out) == (status, bool(status))


def dump_again_from_the_cache():
    shutil.rmtree("build")
    write("build/module_0006.jit_train_step.after_optimizations.txt", "HloModule f\n")
    write("build/module_0006.jit_train_step.debug_options", CACHE_ON)


@pytest.mark.parametrize("through", ["accept", "pytest"])
def test_the_golden_of_a_program_from_the_cache_is_not_pruned(pytester, ipuart, through):
    configure('artifacts = "build"')
    xla.write(Path("build"), STEP)
    xla.write(Path("build"), STEP, "module_0005.jit_dropped")
    assert ipuart("accept").status == 0
    kept = {name: golden for name, golden in stored().items() if "jit_dropped" not in name}
    dump_again_from_the_cache()
    if through == "accept":
        status = ipuart("accept", "--prune").status
    else:
        status = pytester.runpytest("--snapshot-update", "--ipu-prune").ret
    assert (status, len(kept), stored()) == (1, 1, kept)


def test_the_known_errors_of_a_program_from_the_cache_are_not_fixed(ipuart):
    configure('artifacts = "build"\n[[expect]]\nmax = { peak_bytes = 1 }')
    xla.write(Path("build"), STEP)
    assert ipuart("baseline").status == 0
    known = Path("ipuart-baseline.json").read_text(encoding="utf-8")
    assert "jit_train_step" in known
    dump_again_from_the_cache()
    assert "fixed" not in ipuart("baseline").out
    assert Path("ipuart-baseline.json").read_text(encoding="utf-8") == known

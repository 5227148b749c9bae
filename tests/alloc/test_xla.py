"""Reading and judging XLA's plans."""

import gzip
import re
from itertools import combinations
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from generators import xla
from generators.xla import OUTPUT, Allocation, Value, argument, temp, text
from pytest_ipuart import check, load
from pytest_ipuart._core import limits

from ..support import artifact, configure, errors, findings, form, refusal, says, warnings_of, write

STEP = xla.training_step()
OLD = Value("old", 0, 5, readers=("new",))


@pytest.fixture
def files():
    return xla.write(Path("build"), STEP)


def edit(path, old, new):
    content = path.read_text(encoding="utf-8")
    assert old in content
    write(path, content.replace(old, new, 1))


@pytest.mark.parametrize(
    ("new", "broken"),
    [
        (Value("new", 5, 9), []),
        (Value("new", 5, 5), []),
        (Value("new", 5, 9, size=128), []),
        (Value("new", 5, 9, size=16), []),
        (Value("new", 5, 9, offset=64), []),
        (Value("new", 5, 9, offset=48), ["alloc.overlap"]),
        (Value("new", 4, 9), ["alloc.overlap"]),
        (Value("new", 4, 9, size=0), []),
        (Value("new", 5, 9, opcode="dot"), ["alloc.overlap"]),
        (Value("new", 5, 9, opcode="convolution"), ["alloc.overlap"]),
        (Value("new", 5, 9, offset=64, opcode="dot"), []),
        (Value("unrelated", 5, 9, opcode="dot"), []),
        (Value("new", 5, 9, offset=80), []),
        (Value("new", 5, 9, offset=72), ["alloc.alignment"]),
        (Value("new", 5, 9, offset=72, size=0), []),
        (Value("new", 5, 9, offset=192), []),
        (Value("new", 5, 9, offset=192, size=65), ["alloc.range"]),
        (Value("new", 5, 9, offset=-64), ["alloc.range"]),
        (Value("new", None, offset=64), ["alloc.missing"]),
        (Value("new", None, offset=64, size=0), []),
        (Value("new", 6, 9, offset=64), ["alloc.lifetime"]),
        (Value("new", 6, 9, offset=64, opcode="while"), []),
        (Value("new", 6, 9, offset=64, opcode="conditional"), []),
        (Value("new", 6, 9, offset=64, opcode="call"), []),
        (Value("new", 6, 9, offset=64, opcode="async-done"), []),
    ],
)
def test_rules_at_their_limits(new, broken):
    assert errors(text(temp(OLD, new, size=256))) == broken


@pytest.mark.parametrize(
    ("heir", "broken"),
    [
        (Value("heir", 5, 8), []),
        (Value("heir", 5, 7), ["alloc.lifetime"]),
        (Value("heir", 6, 8), ["alloc.lifetime"]),
        (Value("heir", 5, 8, offset=128), ["alloc.lifetime"]),
    ],
)
def test_a_value_lives_on_in_those_that_take_its_place(heir, broken):
    assert errors(text(temp(OLD, heir, Value("new", 8, 9, offset=64)))) == broken


@pytest.mark.parametrize(("first", "broken"), [(5, []), (6, ["alloc.lifetime"])])
def test_a_value_cannot_be_read_before_its_first_step(first, broken):
    plan = text(temp(OLD._replace(last=7), Value("new", 5, 9, offset=64)))
    assert errors(plan.replace("old{}:0-", f"old{{}}:{first}-")) == broken


def test_each_allocation_is_a_memory_of_its_own_and_each_is_judged():
    late = Value("late", 3, 9)
    assert errors(text(temp(OLD), temp(late))) == []
    assert errors(text(temp(OLD), Allocation(64, OUTPUT, [late]))) == []
    assert errors(text(argument(0, OLD, late, donated=True))) == ["alloc.overlap"]
    (finding,) = findings(text(temp(Value("a", 1, 1)), Allocation(64, OUTPUT, [OLD, late])))
    assert says(finding.message, "[0x0, 0x40) ... allocation 1 (output u8[64]) ... 3-5")
    assert finding.line == 6


def test_constants_and_thread_local_values_need_no_live_range():
    timeless = [Value("a", None, size=4), Value("b", None, size=4)]
    plan = artifact(
        text(
            temp(OLD),
            Allocation(4, "constant", timeless[:1]),
            Allocation(4, "thread-local", timeless[1:]),
        )
    )
    assert (check(plan), plan.facts["requests"], plan.facts["total_bytes"]) == ([], 2, 72)
    assert warnings_of(text(temp(OLD), Allocation(4, OUTPUT, timeless))) == ["alloc.undecided"]


@st.composite
def plans(draw):
    values = []
    for number in range(draw(st.integers(1, 7))):
        first, offset = draw(st.integers(0, 4)), 16 * draw(st.integers(0, 3))
        last, size = first + draw(st.integers(0, 2)), draw(st.sampled_from([0, 8, 16, 40]))
        readers = tuple(f"v{n}" for n in draw(st.sets(st.integers(0, 6), max_size=1)))
        values.append(Value(f"v{number}", first, last, offset, size, readers))
    cut = draw(st.integers(0, len(values)))
    return [each for each in (values[:cut], values[cut:]) if each]


def taken(value):
    steps, addresses = range(value.first, value.last + 1), range(value.size)
    return {(step, value.offset + address) for step in steps for address in addresses}


def naive_reach(value, values):
    reached = {value.last}
    for _ in values:
        reached |= {v.last for v in values if v.offset == value.offset and v.first in reached}
    return max(reached)


@given(plans())
def test_the_sweeps_agree_with_looking_at_every_byte_and_pair(arenas):
    plan = artifact(text(*(temp(*values, size=128) for values in arenas)))
    steps = {value.name: value.first for values in arenas for value in values}
    overlaps = {
        frozenset((a.name, b.name))
        for values in arenas
        for a, b in combinations(values, 2)
        if taken(a) & taken(b)
        and not (a.offset == b.offset and (a.last == b.first or b.last == a.first))
    }
    late = {
        frozenset([value.name])
        for values in arenas
        for value in values
        for read in (steps[reader] for reader in value.readers if reader in steps)
        if value.size and not value.first <= read <= naive_reach(value, values)
    }
    found = [frozenset(plan.requests[mark].name for mark in each.marks) for each in check(plan)]
    assert (set(found), len(found)) == (overlaps | late, len(overlaps | late))
    cells = [step for values in arenas for step, _ in set().union(*map(taken, values))]
    totals = [cells.count(step) for step in range(8)]
    assert plan.facts["peak_bytes"] == plan.facts["temp_peak_bytes"] == max(totals)
    assert plan.facts["peak_step"] == (totals.index(max(totals)) if cells else None)


def test_facts():
    weights, batch, layer = 8 * 16384, 65536, 65536
    assert dict(artifact(text(*STEP)).facts) == {
        "verdict": "placed",
        "temp_bytes": 3 * layer,
        "total_bytes": weights + batch + 3 * layer,
        "argument_bytes": weights + batch,
        "output_bytes": weights,
        "alias_bytes": weights,
        "constant_bytes": 0,
        "requests": 19,
        "peak_bytes": weights + batch + 2 * layer,
        "peak_step": 3,
        "temp_peak_bytes": 2 * layer,
        "fragmentation": 1.5,
        "host_bytes": 0,
        "capacity_bytes": None,
        "headroom_bytes": None,
    }
    assert "fragmentation" not in artifact(text(argument(0, OLD))).facts


@pytest.mark.parametrize(
    "respell",
    [
        lambda plan: plan.replace(", preallocated-temp", ", page 3, novel 7, preallocated-temp"),
        lambda plan: re.sub(r"\n(<\d+ )", r"\1", plan),
        lambda plan: plan.replace(" @0>", " (phi) @2>"),
        lambda plan: plan.replace("\n", " \r\n"),
        lambda plan: plan.replace("\n", "\r"),
        lambda plan: plan.replace(" ", "\N{NO-BREAK SPACE}"),
        lambda plan: plan.replace("\n", "\n\n").strip(),
        lambda plan: re.sub(r"(?m)^ +", "", plan),
        lambda plan: plan.replace("tanh.", "other_").replace("allocation ", "allocation 1"),
        lambda plan: plan.replace(
            "\nallocation 1",
            "\n reused by buffers of a different color:\n"
            "  value: <0 w.1 @0> (color=1)\nallocation 1",
        ),
        lambda plan: plan + "    w.1{}: 4 bytes (cumulative: 4 bytes)\n  └── w (100.0%)\n",
        lambda plan: text(*(each._replace(values=each.values[::-1]) for each in STEP[::-1])),
    ],
)
def test_spellings_that_mean_nothing(respell):
    plan = text(*STEP)
    assert respell(plan) != plan
    assert (form(respell(plan)), findings(respell(plan))) == (form(plan), [])


def test_a_tuples_elements_are_told_apart_by_their_index():
    table = Value("loop{}", 2, 3, 128, 16, shape="(f32[4]{0}, /*index=1*/s32[])")
    plan = text(temp(Value("loop{0}", 2, 3), Value("loop{1,0}", 2, 4, 64), table))
    plan = artifact(plan.replace("s32[]){0}", "s32[])"))
    assert [(each.name, each.last, each.shape) for each in plan.requests] == [
        ("loop{0}", 3, "u8[64]{0}"),
        ("loop{1,0}", 4, "u8[64]{0}"),
        ("loop", 3, "tuple"),
    ]


def test_three_files_are_one_plan_packed_or_not(files):
    assert (load(files[0]), check(load(files[0]))) == (artifact(text(*STEP)), [])
    write(f"{files[2]}.gz", gzip.compress(files[2].read_bytes()))
    files[2].unlink()
    assert load(files[0]) == artifact(text(*STEP))


def test_without_live_ranges_only_sizes_are_known(files):
    for companion in files[1:]:
        companion.unlink()
    plan = load(files[0])
    assert (errors(plan), warnings_of(plan)) == ([], ["alloc.undecided"])
    assert (plan.facts["temp_bytes"], plan.facts["peak_bytes"]) == (196608, None)
    configure("expect = [{ max = { peak_bytes = 1000000 } }]")
    assert says(check(load(files[0]))[0].message, "unknown ... no live ranges")


@pytest.mark.parametrize("lost", [1, 2])
def test_one_lost_companion_fails_by_name_and_the_rest_is_still_judged(files, lost):
    files[lost].unlink()
    edit(files[0], "offset=131072", "offset=131073")
    plan = load(files[0])
    assert errors(plan) == ["alloc.alignment", "alloc.range", "input.unreadable"]
    assert check(plan)[0].message == f"{files[lost].name} is missing"
    assert warnings_of(plan) == ["alloc.undecided"]


@pytest.mark.parametrize("part", range(3))
def test_no_cut_that_loses_something_passes(ipuart, part):
    files = xla.write(Path("build"), xla.training_step(layers=1))
    whole, clean = files[part].read_bytes(), load(files[0])
    for length in range(0, len(whole) - 1, 3):
        write(files[part], whole[:length])
        ran = ipuart("check", "build")
        if ran.status == 0:
            assert load(files[0]) == clean
            assert whole[length:].count(b"\n") <= 2
        else:
            assert "error input.unreadable" in ran.out
            assert part == 0 or files[part].name in ran.out


def test_a_single_file_that_is_cut_is_never_silent():
    whole = text(*xla.training_step(layers=1))
    for length in range(20, whole.index("\n  Live ranges") + 1, 7):
        try:
            found = findings(whole[:length])
        except ValueError as error:
            found = error.findings
        assert {"input.unreadable", "alloc.undecided"} & {each.rule for each in found}, length


@pytest.mark.parametrize(
    ("old", "new", "rule", "line", "words"),
    [
        ("(size=65536,", "(size=64k,", "input.unreadable", 6, "no whole allocation"),
        ("(size=65536,", "(size=-1,", "input.schema", 6, "size: -1 is below"),
        ("size 65536", f"size {10**20}", "input.schema", 5, "overflows"),
        ("<4 grad.0 @0> (", "<4 tanh.0 @0> (", "input.unreadable", 9, "again, after line 8"),
        ("x.1{}:1-19", "x.1{}:1-0", "input.schema", 166, "before its first"),
        ("\nTotal", "\nBufferAssignment:\nTotal", "input.unreadable", 25, "a second"),
    ],
)
def test_damage_is_named_with_its_line(old, new, rule, line, words):
    finding = refusal(text(*STEP).replace(old, new, 1))
    assert (finding.rule, finding.line) == (rule, line)
    assert words in finding.message


def test_a_crowd_of_values_in_one_place_and_step_is_refused():
    crowd = [Value(f"v{n}", 5, 5) for n in range(limits.VALUES_IN_ONE_PLACE + 1)]
    assert (findings(text(temp(*crowd[1:]))), refusal(text(temp(*crowd))).rule) == (
        [],
        "input.limit",
    )


def test_a_companion_of_another_compilation_is_refused(files, ipuart):
    write(files[1], xla.parts(*xla.training_step(layers=9))[1])
    assert says(ipuart("check", "build").out, "addresses lack ... grad.8, tanh.8")


def test_values_with_no_uses_in_a_whole_file_are_told():
    addresses, uses, ranges = xla.parts(*STEP)
    (finding,) = findings(addresses + uses[: uses.index("<18 ")] + ranges)
    assert (finding.rule, says(finding.message, "uses ... 1 value")) == (
        "alloc.undecided",
        True,
    )


def test_addresses_alone_that_end_in_an_empty_allocation_are_cut():
    addresses, _, _ = xla.parts(*STEP)
    assert "cut short" in refusal(addresses[: addresses.index(" value: <3 ")]).message


def test_a_packed_plan_keeps_its_golden_and_its_budget(files, ipuart):
    ipuart("accept", "build")
    write(f"{files[0]}.gz", gzip.compress(files[0].read_bytes()))
    files[0].unlink()
    ran = ipuart("diff", "golden", "build")
    assert (ran.status, says(ran.out, "no drift ... 1 artifact")) == (0, True)
    configure('expect = [{ path = "*-buffer-assignment.txt", max = { peak_bytes = 1 } }]')
    assert says(ipuart("check", "build").out, "peak ... 327,680 ... step 3")


def test_any_files_of_a_dump_can_be_named(files, ipuart):
    write("build/module_0004.jit_train_step/module.mlir", "module {}\n")
    for named in (files[2:], Path("build").iterdir()):
        ran = ipuart("check", *named)
        assert (ran.status, "1 artifact checked" in ran.out) == (0, True)


def test_a_dump_with_no_plan_says_how_to_get_one(ipuart):
    write("build/module_0004.jit_f.before_optimizations.hlo.pb", bytes(range(200)))
    assert "add --xla_dump_hlo_as_text" in ipuart("check", "build").err


def test_a_total_that_does_not_add_up_is_told(files):
    edit(files[0], "size 196608", "size 196672")
    (finding,) = check(load(files[0]))
    assert (finding.rule, finding.where) == ("input.salvaged", files[1].name)


def test_companions_without_their_plan_fail(files, ipuart):
    xla.write(Path("build"), STEP, "module_0009.jit_other")
    files[0].unlink()
    ran = ipuart("check", "build")
    assert (ran.status, ran.out.count(f"{files[0].name} is missing")) == (1, 2)


def test_a_dump_folder_from_record_to_drift(pytester, files):
    by_products = ["before_optimizations.txt", "debug_options", "cpu_after_optimizations.txt"]
    for ending in by_products:
        write(f"build/module_0004.jit_train_step.{ending}", "HloModule jit_train_step\n")
    write("build/module_0004.jit_train_step/module.mlir", "module {}\n")
    configure('expect = [{ path = "*train_step*", max = { temp_bytes = 196608 } }]')
    first = pytester.runpytest("--ipu-artifacts=build", "--snapshot-update")
    first.assert_outcomes(passed=2)
    assert says(first.stdout.str(), "1 artifact ... 1 alloc ... 4 other files")
    assert "warning" not in first.stdout.str()
    assert Path(f"golden/jit_train_step.{xla.STEM}-buffer-assignment.txt.golden").is_file()

    xla.write(Path("later"), STEP, "1766745600123456.module_0123.jit_train_step")
    pytester.runpytest("--ipu-artifacts=later").assert_outcomes(passed=2)

    xla.write(Path("build"), xla.training_step(checkpoint=False))
    last = pytester.runpytest("--ipu-artifacts=build")
    last.assert_outcomes(failed=2)
    assert says(last.stdout.str(), "temp_bytes ... 589,824 ... most 196,608")
    assert says(last.stdout.str(), "524,288 ... 8 x f32[256,64] ... tanh.0 ... 5 more ... /tanh")


def test_each_module_of_one_name_is_guarded_in_whatever_order_they_come(pytester):
    def run(folder, programs, *options):
        for number, program in enumerate(programs):
            xla.write(Path(folder), program, f"module_{number + len(folder):04}.jit_step")
        return pytester.runpytest(f"--ipu-artifacts={folder}", *options)

    small = xla.training_step(layers=2)
    run("a", [small, STEP], "--snapshot-update").assert_outcomes(passed=3)
    run("bb", [STEP, small]).assert_outcomes(passed=3)
    worse = run("ccc", [small, xla.training_step(checkpoint=False)])
    worse.assert_outcomes(passed=2, failed=1)
    assert "temp_bytes 196,608 -> 589,824" in worse.stdout.str()


@pytest.mark.parametrize(("fact", "status"), [("temp_bytes", 0), ("arena_bytes", 1), ("tile", 1)])
def test_a_budget_on_another_formats_fact_is_not_green(pytester, ipuart, files, fact, status):
    configure(f"expect = [{{ max = {{ {fact} = 1000000 }} }}]")
    ran = ipuart("check", "build")
    assert (ran.status, "applies to none" in ran.out) == (status, bool(status))
    assert pytester.runpytest("--ipu-artifacts=build", "-k", "not golden").ret == status


def test_a_floor_on_donations_names_the_arguments_that_are_kept():
    configure("expect = [{ min = { alias_bytes = 131072 } }]")
    assert findings(text(*STEP)) == []
    (finding,) = findings(text(*xla.training_step(donated=False)))
    assert says(finding.message, "131,072 ... parameter 0 (weights f32[8,64,64])")


def test_a_plan_within_other_output_and_a_by_product_say_what_they_are(ipuart):
    assert says(refusal("compiling\n" + text(*STEP)).message, "XLA ... start")
    by_product = write("module_0004.jit_f.debug_options", "xla_dump_to: 'build'\n")
    assert "only the buffer assignment" in ipuart("check", by_product).out


@pytest.mark.parametrize(
    ("layout", "offset", "rules"),
    [("{:S(2)}", 4, []), ("{:S(2)}", 2, ["alloc.alignment"]), ("", 4, ["alloc.alignment"])],
)
def test_a_tpus_flags_are_aligned_to_their_own_size(layout, offset, rules):
    flag = xla.Value("flag", 0, 1, offset, 4, shape="u32[]", layout=layout)
    assert [each.rule for each in findings(text(xla.temp(flag)))] == rules

"""Which files of a folder are modules, and what their goldens are called."""

import gzip
from pathlib import Path

import pytest

from generators import xla
from generators.hlo import all_reduce, module, sharded_step
from pytest_ipuart import load, loads

from ...samples import SAMPLES
from ...support import configure, stored, write

STEP, CHANGED = sharded_step(), sharded_step(wrong_constraint=True)
ONE_DEVICE = module(partitions=1)
NOT_OPTIMISED = STEP.replace(", is_scheduled=true", "")
GOLDEN = "jit_step.cpu_after_optimizations.txt.golden"


def dumped(number, stage="cpu_after_optimizations"):
    return f"module_{number:04}.jit_step.{stage}.txt"


@pytest.fixture
def found_in_build(ipuart):
    def found():
        artifacts = ipuart("check", "build", "--format", "json").json["artifacts"]
        return sorted(Path(each["path"]).name for each in artifacts)

    return found


@pytest.fixture
def run(pytester):
    """Run pytest on a dump of these modules, whose numbers differ from those of the last."""

    def run(texts, *options):
        earlier = list(Path("build").glob("module_*"))
        first = 1 + max((int(path.name[7:11]) for path in earlier), default=0)
        for path in earlier:
            path.unlink()
        for number, text in enumerate(texts, first):
            write(f"build/{dumped(number)}", text)
        return pytester.runpytest("--ipu-artifacts=build", *options)

    return run


@pytest.mark.parametrize("name", ["step.hlo", "step.txt", "step", "step.log", "step.json"])
def test_saved_text_may_have_any_name(found_in_build, name):
    write(f"build/{name}", STEP)
    assert found_in_build() == [name]


def test_a_compressed_module_is_read():
    assert load(write("step.hlo.gz", gzip.compress(STEP.encode()))) == loads(STEP)


@pytest.mark.parametrize("text", [STEP, module(all_reduce("f32[8]", groups="{{0}}"), partitions=1)])
def test_a_module_pasted_with_no_break_spaces_is_read(found_in_build, text):
    path = write("build/step.hlo", text.replace(" ", "\N{NO-BREAK SPACE}"))
    assert found_in_build() == ["step.hlo"]
    assert load(path) == loads(text)


def test_a_long_header_hides_nothing(found_in_build):
    layout = f"entry_computation_layout={{({', '.join(['f32[8,8]{1,0}'] * 9000)})->()}}"
    write("build/step.hlo", module().replace("num_partitions", f"{layout}, num_partitions"))
    assert found_in_build() == ["step.hlo"]
    assert load("build/step.hlo").facts["devices"] == 8


def test_only_the_last_stage_of_a_dump_is_read(found_in_build):
    last = dumped(4, "sm_9.0a_gpu_after_optimizations")
    write(f"build/{last}", STEP)
    write(f"build/{dumped(4, 'before_optimizations')}", NOT_OPTIMISED)
    write(f"build/{dumped(4, '0042.scheduling.after_copy-insertion.before_end')}", STEP)
    write(f"build/1766745600123456.{dumped(4, 'after_spmd_partitioner')}", STEP)
    assert found_in_build() == [last]


def test_a_module_and_its_plan_are_two_artifacts(ipuart):
    xla.write(Path("build"), xla.training_step(), "module_0004.jit_step")
    write(f"build/{dumped(4)}", STEP)
    artifacts = ipuart("check", "build", "--format", "json").json["artifacts"]
    assert sorted(each["kind"] for each in artifacts) == ["alloc", "collective"]


def test_a_folder_passes_over_what_tells_nothing_of_communication(found_in_build):
    write("build/one-device.hlo", ONE_DEVICE)
    write(
        "build/in-name-only.hlo",
        module('%x = () tuple(), metadata={op_name="%y = () all-reduce()"}', partitions=1),
    )
    write("build/lowered.hlo", NOT_OPTIMISED)
    write("build/notes.md", f"The compiler prints:\n{STEP}")
    write("build/partitions.hlo", module(partitions=2))
    write("build/replicas.hlo", module(partitions=1, replicas=2))
    write("build/sum.hlo", module(all_reduce("f32[8]", groups="{{0}}"), partitions=1))
    assert found_in_build() == ["partitions.hlo", "replicas.hlo", "sum.hlo"]


def test_a_saved_module_for_one_device_is_read_when_it_is_named(ipuart, found_in_build):
    path = write("build/step.hlo", ONE_DEVICE)
    write("build/other.hlo", STEP)
    for _ in ("with an empty cache", "with a full one"):
        assert found_in_build() == ["other.hlo"]
        (result,) = ipuart("check", path, "--format", "json").json["artifacts"]
        assert (result["kind"], result["facts"]["devices"]) == ("collective", 1)
    assert load(path) == loads(ONE_DEVICE)


def test_naming_all_files_of_a_dump_is_like_naming_its_folder(ipuart):
    texts = {
        dumped(1): STEP,
        dumped(2): ONE_DEVICE,
        dumped(1, "before_optimizations"): NOT_OPTIMISED,
    }
    ran = ipuart(
        "check", *(write(f"build/{n}", text) for n, text in texts.items()), "--format=json"
    )
    assert (ran.status, [Path(e["path"]).name for e in ran.json["artifacts"]]) == (0, [dumped(1)])


@pytest.mark.parametrize(
    ("name", "rule"),
    [("step.hlo", "input.unreadable"), (dumped(1, "before_optimizations"), "input.passed_over")],
)
def test_text_that_is_not_optimised_is_refused_when_it_is_named(ipuart, name, rule):
    ran = ipuart("check", write(name, NOT_OPTIMISED))
    assert (ran.status, rule in ran.out, "is_scheduled" in ran.out) == (1, True, True)


def test_the_hook_passes_over_text_that_is_not_optimised(ipuart):
    assert ipuart("check", "--skip-others", write("lowered.hlo", NOT_OPTIMISED)).status == 0


def test_a_golden_is_named_without_the_modules_number(run):
    run([STEP], "--snapshot-update").assert_outcomes(passed=2)
    assert list(stored()) == [GOLDEN]
    run([STEP]).assert_outcomes(passed=2)
    changed = run([CHANGED])
    changed.assert_outcomes(passed=1, failed=1)
    assert "train.py:25" in changed.stdout.str()


def test_modules_of_one_name_share_a_golden_in_any_order(run):
    small = sharded_step(layers=2)
    run([small, STEP], "--snapshot-update").assert_outcomes(passed=3)
    assert list(stored()) == [GOLDEN]
    run([STEP, small]).assert_outcomes(passed=3)
    changed = run([CHANGED, small])
    changed.assert_outcomes(passed=2, failed=1)
    assert "train.py:25" in changed.stdout.str()


def test_a_module_for_one_device_has_no_part_in_a_shared_golden(run):
    run([ONE_DEVICE, STEP], "--snapshot-update").assert_outcomes(passed=2)
    run([STEP]).assert_outcomes(passed=2)
    run([STEP, ONE_DEVICE, ONE_DEVICE]).assert_outcomes(passed=2)


def test_a_golden_is_held_to_a_module_that_is_now_for_one_device(run, ipuart):
    run([STEP], "--snapshot-update").assert_outcomes(passed=2)
    run([ONE_DEVICE]).assert_outcomes(passed=1, failed=1)
    (found,) = ipuart("diff", "golden", "build", "--format=json").json["artifacts"]
    assert ("collective.groups", "suspect") in [
        (c["change"], c["effect"]) for c in found["changes"]
    ]
    assert ipuart("accept", "build").status == ipuart("diff", "golden", "build").status == 0
    run([ONE_DEVICE]).assert_outcomes(passed=2)
    run([STEP]).assert_outcomes(passed=1, failed=1)


def test_a_golden_is_never_replaced_by_text_that_is_not_optimised(run, ipuart):
    run([STEP], "--snapshot-update")
    before = stored()
    run([NOT_OPTIMISED], "--snapshot-update").assert_outcomes(failed=2)
    assert (ipuart("accept", "build").status, stored()) == (1, before)


@pytest.mark.parametrize("path", ["", 'path = "*jit_step*", '])
@pytest.mark.parametrize(
    ("limit", "status"),
    [("min = { devices = 8 }", 1), ("min = { devices = 1 }", 0), ("max = { devices = 8 }", 0)],
)
def test_a_module_for_one_device_escapes_no_minimum(run, ipuart, path, limit, status):
    configure(f"expect = [{{ {path}{limit} }}]")
    ran = run([STEP, ONE_DEVICE], "-k", "check")
    write(f"build/{dumped(0, 'before_optimizations')}", NOT_OPTIMISED)
    assert ran.ret == ipuart("check", "build").status == status


@pytest.mark.parametrize("path", ["", 'path = "*jit_step*", ', 'path = "*.txt", '])
def test_an_idle_limit_names_the_module_that_was_skipped(run, ipuart, path):
    write("build/jit_step.csv", SAMPLES["table"])
    configure(f"expect = [{{ {path}max = {{ all_gather_count = 0, calls = 1 }} }}]")
    run([ONE_DEVICE], "-k", "expect").stdout.fnmatch_lines([f"*{dumped(1)} was skipped*"])
    ran = ipuart("check", "build")
    assert (ran.status, ran.out.count(dumped(1))) == (1, 1)
    assert "min = { collectives = 0 }" in ran.out
    configure(f"expect = [{{ {path}max.all_gather_count = 0, min.collectives = 0 }}]")
    assert ipuart("check", "build").status == 0


def test_the_commands_leave_a_module_for_one_device_out_of_a_shared_golden(ipuart):
    for side, texts in (("build", [ONE_DEVICE, STEP]), ("other", [STEP, ONE_DEVICE, ONE_DEVICE])):
        for number, text in enumerate(texts):
            write(f"{side}/{dumped(number)}", text)
    for command in ("accept build", "check build", "diff golden build", "diff build other"):
        assert ipuart(*command.split()).status == 0, command


def test_a_step_that_is_no_longer_sharded_is_drift(ipuart):
    for side, text in (("old", STEP), ("new", ONE_DEVICE)):
        write(f"{side}/{dumped(1)}", text)
        write(f"{side}/other.hlo", STEP)
    assert ipuart("diff", "old", "new").status == 1
    for pair in (("old", "new"), ("new", "old")):
        found = ipuart("diff", *(f"{side}/{dumped(1)}" for side in pair), "--format=json")
        assert (found.status, "collective.groups" in found.out) == (1, True)


def test_an_update_leaves_a_golden_alone_after_a_refactor(run):
    run([STEP], "--snapshot-update")
    before = stored()
    run([STEP.replace("line=2", "line=12").replace("train.py", "model.py")], "--snapshot-update")
    assert stored() == before

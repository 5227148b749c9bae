"""Modules in a user's own tests: the fixtures, and snapshots."""

import re

import pytest

from generators.hlo import sharded_step

from ...samples import SAMPLES
from ...support import configure, stored, write

STEP, CHANGED = sharded_step(), sharded_step(wrong_constraint=True)
IMPORTS = "import pathlib, types, pytest\nfrom pytest_ipuart import *\n"
SNAPSHOT = """
def test_step(ipu_snapshot):
    compiled = types.SimpleNamespace(as_text=pathlib.Path("step.txt").read_text)
    assert collectives_of(compiled) == ipu_snapshot
"""
OVER_SCHEDULES = """
def test_each(ipu_collective):
    assert_collective_complete(ipu_collective)

def test_all(ipu_artifacts):
    assert [each.name for each in ipu_artifacts] == ["schedule"]
"""
OVER_MODULES = """
def test_each(ipu_collective):
    assert_collectives(ipu_collective, max={"all_gather_count": 0})

def test_all(ipu_artifacts):
    assert [each.name for each in ipu_artifacts] == ["step.hlo"]
"""


@pytest.fixture
def run(pytester):
    def run(source):
        write("test_own.py", IMPORTS + source)
        write("build/step.hlo", STEP)
        return pytester.runpytest("--ipu-artifacts=build", "-k", "test_own.py").parseoutcomes()

    return run


@pytest.mark.parametrize("sample", ["schedule", "execution plan", "collective document"])
def test_a_module_does_not_fail_the_tests_over_schedules(run, sample):
    write("build/schedule", SAMPLES[sample])
    outcomes = run(OVER_SCHEDULES)
    assert (outcomes.get("passed"), outcomes.get("skipped")) == (2, 1)
    assert not {"failed", "errors"} & set(outcomes)


def test_a_build_with_no_schedule_gives_its_modules(run):
    assert run(OVER_MODULES)["passed"] == 2


def test_a_marker_that_matches_no_schedule_gives_the_modules(run):
    write("build/schedule", SAMPLES["schedule"])
    assert run(f"pytestmark = pytest.mark.ipu_artifact('*.hlo')\n{OVER_MODULES}")["passed"] == 2


def test_a_module_for_one_device_is_given_to_no_test(run):
    write(
        "build/init.hlo",
        "HloModule f, is_scheduled=true\n\nENTRY %main {\n  ROOT %x = () tuple()\n}\n",
    )
    outcomes = run(OVER_MODULES)
    assert outcomes["passed"] == 2
    assert not {"failed", "errors"} & set(outcomes)


def test_a_snapshot_passes_a_refactor_and_fails_a_wrong_constraint(pytester):
    def run(text, *options):
        write("step.txt", text)
        return pytester.runpytest(*options)

    write("test_own.py", IMPORTS + SNAPSHOT)
    run(STEP).assert_outcomes(failed=1)
    run(STEP, "--snapshot-update").assert_outcomes(passed=1)
    (snapshot,) = stored("__snapshots__").values()
    assert b"train.py" not in snapshot

    run(STEP.replace("jit(train_step)", "jit(f)").replace("%", "%new.")).assert_outcomes(passed=1)
    changed = run(CHANGED)
    changed.assert_outcomes(failed=1)
    assert re.search(r"sent_bytes.*\+458,752.*train\.py:25", changed.stdout.str(), re.DOTALL)
    assert "proved" not in changed.stdout.str()

    configure('tolerate = [{ changes = ["collective.added"], within = { sent_bytes = "+26%" } }]')
    run(CHANGED).assert_outcomes(passed=1)

"""`collectives_of`, `assert_collectives`, and the same limits in the settings."""

import subprocess
import sys
from contextlib import nullcontext

import pytest

from generators.hlo import Loop, all_gather, all_reduce, module, permute, sharded_step
from pytest_ipuart import (
    ArtifactError,
    ArtifactWarning,
    assert_collective_complete,
    assert_collectives,
    collectives_of,
    loads,
)

from ...samples import SAMPLES
from ...support import configure, errors, findings, says
from .modules import ASYNC_TARGET, Compiled

STEP = sharded_step(wrong_constraint=True)
SUM = all_reduce("f32[8]").at("f/psum", ("train.py", 10))
SMALL = all_gather("f32[1]", "f32[8]").at("f/small", ("train.py", 20))
LARGE = all_gather("f32[8]", "f32[64]").at("f/large", ("train.py", 30))
THREE = module(SUM, Loop(4, [SMALL]), LARGE)


def failure(text, **limits):
    with pytest.raises(AssertionError) as caught:
        assert_collectives(Compiled(text), **limits)
    return str(caught.value)


@pytest.mark.parametrize("given", [Compiled, loads])
def test_a_compiled_function_and_a_loaded_module_are_alike(given):
    assert collectives_of(given(STEP)) == loads(STEP)
    assert collectives_of(given(STEP)).kind == "collective"
    assert_collectives(given(STEP), min={"all_gather_count": 4}, max={"all_gather_count": 4})
    with pytest.raises(AssertionError, match="all_gather_count"):
        assert_collectives(given(STEP), max={"all_gather_count": 3})


def test_a_function_for_one_device_has_facts_too():
    compiled = Compiled(module(partitions=1))
    assert_collectives(compiled, max={"collectives": 0})
    assert says(failure(compiled.text, min={"devices": 8}), "devices ... 1 ... 8")


def test_every_fact_passes_at_its_value_and_fails_just_beyond():
    facts = dict(loads(THREE).facts)
    assert_collectives(Compiled(THREE), min=facts, max=facts)
    for fact, value in facts.items():
        assert fact in failure(THREE, min={fact: value + 1})
        assert value == 0 or fact in failure(THREE, max={fact: value - 1})


@pytest.mark.parametrize(
    ("limit", "lines"),
    [
        ({"all_gather_count": 0}, [20, 30]),
        ({"all_reduce_bytes": 31}, [10]),
        ({"sent_bytes": 0}, [10, 20, 30]),
        ({"collectives": 5}, [10, 20, 30]),
        ({"largest_all_gather_bytes": 32}, [30]),
        ({"largest_all_gather_bytes": 31}, [20, 30]),
        ({"largest_bytes": 32}, [30]),
    ],
)
def test_a_failure_lists_the_instructions_at_fault(limit, lines):
    message = failure(THREE, max=limit)
    assert [line for line in (10, 20, 30) if f"at train.py:{line}" in message] == lines


def test_an_error_of_the_module_fails_with_no_limit():
    assert "collective.structure" in failure(module(permute("f32[8]", "{{0,1},{0,2}}")))


UNKNOWN_LOOP = module(Loop(None, [SUM]), LARGE)
REPEATED = module(ASYNC_TARGET, SUM, LARGE)
OF_SUMS = {"collectives", "sent_bytes", "all_reduce_count", "all_reduce_bytes"}


@pytest.mark.parametrize("bound", ["min", "max"])
@pytest.mark.parametrize(
    ("text", "unanswered"),
    [(UNKNOWN_LOOP, OF_SUMS), (REPEATED, OF_SUMS | {"all_gather_count", "all_gather_bytes"})],
    ids=["a loop of unknown length", "a TPU's target"],
)
def test_a_limit_on_an_unknown_count_fails_as_unanswered(text, unanswered, bound):
    for fact, value in loads(text).facts.items():
        failing = pytest.raises(AssertionError, match=r"expect\.failed")
        with pytest.warns(ArtifactWarning), failing if fact in unanswered else nullcontext():
            assert_collectives(Compiled(text), **{bound: {fact: value}})


def test_the_settings_take_the_same_limits():
    configure("expect = [{ max = { all_reduce_count = 1000, largest_bytes = 256 } }]")
    assert (errors(THREE), errors(UNKNOWN_LOOP)) == ([], ["expect.failed"])
    (finding,) = findings(STEP)
    assert "at train.py:25" in finding.message


def test_an_expected_result_is_not_asked_of_a_module():
    configure('expect = [{ collective = "broadcast", root = 1 }]')
    assert findings(STEP) == []


@pytest.mark.parametrize("fact", ["all_gathers", "steps", "peak_bytes"])
@pytest.mark.parametrize("bound", ["min", "max"])
def test_a_fact_that_modules_lack_is_a_mistake(fact, bound):
    with pytest.raises(ValueError, match=fact):
        assert_collectives(Compiled(STEP), **{bound: {fact: 1}})


@pytest.mark.parametrize("function", [collectives_of, assert_collectives])
class TestWhatIsNoModule:
    @pytest.mark.parametrize("thing", [None, STEP, len], ids=["none", "text", "function"])
    def test_an_object_with_no_text(self, function, thing):
        with pytest.raises(TypeError):
            function(thing)

    def test_a_schedule(self, function):
        with pytest.raises(TypeError):
            function(loads(SAMPLES["schedule"]))

    @pytest.mark.parametrize(
        "text",
        [
            None,
            "",
            STEP.replace(", is_scheduled=true", ""),
            "module @jit_step attributes {mhlo.num_partitions = 8 : i32} {\n}\n",
            STEP[:-9],
            SAMPLES["schedule"],
        ],
        ids=["none", "empty", "not optimised", "lowered", "cut short", "another format"],
    )
    def test_text_that_is_no_optimised_module(self, function, text):
        with pytest.raises(ArtifactError):
            function(Compiled(text))


def test_a_module_has_no_result_to_prove():
    with pytest.raises(AssertionError, match="assert_collectives"):
        assert_collective_complete(loads(STEP))


def test_jax_is_not_imported():
    script = (
        "import sys, types, pytest_ipuart\n"
        "sys.modules['jax'] = sys.modules['jaxlib'] = None\n"
        "pytest_ipuart.assert_collectives(types.SimpleNamespace(as_text=sys.stdin.read))"
    )
    subprocess.run([sys.executable, "-c", script], input=STEP, text=True, check=True)

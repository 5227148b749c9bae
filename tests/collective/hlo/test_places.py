"""Which line of Python an array is blamed on, when its collective has no line or a shared one."""

import re

import pytest

from generators.hlo import module
from pytest_ipuart import assert_collectives

from .modules import Compiled

ADD = """
%add {
  %a = f32[] parameter(0)
  %b = f32[] parameter(1)
  ROOT %sum = f32[] add(%a, %b)
}
"""
OVER_ALL = "channel_id=1, replica_groups={}, to_apply=%add"


def at(line, op_name="jit(f)/dot_general", file="train.py"):
    return f'metadata={{op_name="{op_name}" source_file="{file}" source_line={line}}}'


SMALL = f"%small = f32[8] constant({{...}}), {at(1)}"
LARGE = f"%large = f32[64] constant({{...}}), {at(2)}"


def failure(*steps, computations="", beyond=0):
    text = module(*steps, computations=ADD + computations)
    with pytest.raises(AssertionError) as raised:
        assert_collectives(Compiled(text), max={"largest_bytes": beyond})
    return str(raised.value)


def blamed(*steps, **options):
    """Return the line of each array, the largest first."""
    return list(
        map(int, re.findall(r"(?<!collective at )train\.py:(\d+)", failure(*steps, **options)))
    )


def of_both(metadata):
    return f"%both = (f32[8], f32[64]) all-reduce(%small, %large), {OVER_ALL}, {metadata}"


def test_one_array_has_the_line_of_its_collective():
    assert blamed(LARGE, f"%one = f32[64] all-reduce(%large), {OVER_ALL}, {at(9)}") == [9]


@pytest.mark.parametrize("metadata", [at(9), at(9, "jit(f)/psum"), "metadata={}"])
def test_each_array_of_a_combined_collective_has_the_line_of_its_value(metadata):
    assert blamed(SMALL, LARGE, of_both(metadata)) == [2, 1]
    assert blamed(SMALL, LARGE, of_both(metadata), beyond=32) == [2]


def test_the_line_of_a_combined_collective_is_given_but_not_blamed():
    steps = "%small = f32[8] parameter(0)", LARGE, of_both(at(9, "jit(f)/shard_map/psum"))
    assert (blamed(*steps), failure(*steps).count("train.py:9")) == ([2], 2)


def test_one_array_with_a_merged_name_has_the_line_of_its_value():
    merged = at(9, "jit(f)/(mul:psum)")
    assert blamed(LARGE, f"%one = f32[64] all-reduce(%large), {OVER_ALL}, {merged}") == [2]


def test_a_joined_array_has_the_line_of_its_largest_part():
    assert blamed(
        SMALL,
        LARGE,
        "%flat = f32[64] bitcast(%large)",
        "%joined = f32[72] concatenate(%small, %flat), dimensions={0}",
        f"%one = f32[72] all-reduce(%joined), {OVER_ALL}",
    ) == [2]


def test_a_value_is_followed_out_of_a_wrapper_and_into_a_fusion():
    computations = f"""
%fused {{
  %in = f32[64] parameter(0)
  ROOT %out = f32[64] negate(%in), {at(5)}
}}
%wrapped {{
  %unused = f32[8] parameter(0)
  %value = f32[64] parameter(1)
  ROOT %one = f32[64] all-reduce(%value), {OVER_ALL}
}}
"""
    made = "%made = f32[64] fusion(%large), kind=kLoop, calls=%fused"
    wrapper = "%wrapper = f32[64] call(%small, %made), to_apply=%wrapped"
    assert blamed(SMALL, LARGE, made, wrapper, computations=computations) == [5]


def test_a_loops_state_has_the_line_of_the_loop():
    computations = f"""
%body {{
  %state = f32[64] parameter(0)
  ROOT %one = f32[64] all-reduce(%state), {OVER_ALL}
}}
%condition {{
  %state = f32[64] parameter(0)
  ROOT %more = pred[] constant(true)
}}
"""
    loop = f"%loop = f32[64] while(%large), condition=%condition, body=%body, {at(7)}"
    loop += ', backend_config={"known_trip_count":{"n":"2"}}'
    assert blamed(LARGE, loop, computations=computations) == [7]


def test_with_no_metadata_the_line_is_that_of_the_text():
    steps = "%x = f32[8] constant({...})", f"%one = f32[8] all-reduce(%x), {OVER_ALL}"
    lines = module(*steps, computations=ADD).split("\n")
    assert f"line {lines.index(f'  {steps[1]}') + 1} " in failure(*steps)


def test_a_path_is_shown_as_it_was_before_xla_escaped_it():
    metadata = at(3, file=r"C:\\Zo\303\253\\train.py")
    assert "C:\\Zoë\\train.py:3" in failure(
        LARGE, f"%one = f32[64] all-reduce(%large), {OVER_ALL}, {metadata}"
    )

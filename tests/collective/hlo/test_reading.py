"""Text that is damaged, hostile or beyond a limit."""

import re

import pytest

from generators.hlo import Loop, all_reduce, module, permute, sharded_step
from pytest_ipuart import ArtifactError, check, diff, loads

from ...support import findings, refusal, report_data, write
from .modules import HOSTILE, facts

STEP = sharded_step(wrong_constraint=True)
SUM = all_reduce("f32[8]")


def calling(name, callee):
    return f"%{name} {{\n  ROOT %in.{name} = () call(), to_apply=%{callee}\n}}\n"


CALL = "%call = () call(), to_apply=%a"
UNREADABLE = {
    "not optimised": STEP.replace(", is_scheduled=true", ""),
    "not scheduled": STEP.replace("is_scheduled=true", "is_scheduled=false"),
    "no entry": STEP.replace("ENTRY ", ""),
    "no closing brace": STEP.removesuffix("}\n"),
    "no closing brace in the middle": STEP.replace("\n}\n", "\n", 1),
    "an undefined callee": module(CALL),
    "an undefined body": re.sub("body=%", "body=%no.", STEP),
    "an undefined reducer": re.sub("to_apply=%", "to_apply=%no.", STEP),
    "an undefined operand": STEP.replace("all-gather(%", "all-gather(%no."),
    "an undefined start": module("%done = f32[8] all-reduce-done(%nowhere)"),
    "no such element": module(
        "%t = (f32[8]) parameter(0)", "%b = f32[8] collective-broadcast(%t#1)"
    ),
    "a computation that calls itself": module(CALL, computations=calling("a", "a")),
    "a longer cycle": module(CALL, computations=calling("b", "a") + calling("a", "b")),
}


@pytest.mark.parametrize("text", UNREADABLE.values(), ids=UNREADABLE)
def test_unreadable(text):
    assert refusal(text).rule == "input.unreadable"


def test_an_undefined_name_is_named_with_its_line():
    text = UNREADABLE["an undefined start"]
    finding = refusal(text)
    assert "nowhere" in finding.message
    assert "nowhere" in text.splitlines()[finding.line - 1]


def test_the_operands_of_other_instructions_are_not_looked_up():
    assert findings(module("%sum = f32[8] add(%nowhere, %nowhere)")) == []


def test_an_operand_is_looked_up_in_its_own_computation():
    other = "%a {\n  %x = f32[64] constant({...})\n  ROOT %y = f32[64] collective-broadcast(%x)\n}"
    steps = ["%x = f32[1] constant({...})", CALL, "%y = f32[1] collective-broadcast(%x)"]
    assert facts(*steps, computations=other)["collective_broadcast_bytes"] == 260


def test_line_ends_of_windows_change_nothing():
    assert loads(STEP.replace("\n", "\r\n")) == loads(STEP)


def test_no_cut_at_any_byte_is_read():
    for length in range(len(STEP.rstrip())):
        with pytest.raises(ArtifactError):
            loads(STEP[:length])
    assert loads(STEP.rstrip()) == loads(STEP)


@pytest.mark.parametrize("name", ["step.hlo", "module_0001.jit_f.cpu_after_optimizations.txt"])
def test_no_cut_at_any_line_passes_in_a_folder(ipuart, name):
    write("build/whole.hlo", STEP)
    lines = STEP.splitlines(keepends=True)
    for length in range(1, len(lines)):
        write(f"build/{name}", "".join(lines[:length]))
        ran = ipuart("check", "build", "--no-cache")
        assert (ran.status, "input.unreadable" in ran.out) == (1, True), length


def test_the_loss_of_any_one_character_is_read_or_refused():
    text = module(Loop(2, [SUM.at("psum", ("a.py", 1))]), permute("s4[2]{0:E(4)}", "{{0,1}}"))
    whole = loads(text)
    for index in range(len(text)):
        try:
            damaged = loads(text[:index] + text[index + 1 :])
        except ArtifactError:
            continue
        check(damaged)
        assert bool(diff(whole, damaged)) == (whole != damaged)


@pytest.mark.parametrize("op_name", [*HOSTILE, "AsyncCollectiveStart"])
def test_an_op_name_is_only_text(op_name):
    named = f'metadata={{op_name="{op_name}"}}'
    text = module(Loop(3, [SUM.at(op_name, ("a.py", 1))]), f"%other = () tuple(), {named}")
    text = text.replace(", condition=", f", {named}, condition=")
    assert loads(text) == loads(module(Loop(3, [SUM])))
    assert findings(text) == []


@pytest.mark.parametrize("escape", ["\x1b[2J\x07", r"\033[2J\007"])
def test_no_control_character_of_a_place_reaches_the_terminal(ipuart, escape):
    write("old.hlo", module())
    write("new.hlo", module(SUM.at(f"psum{escape}", (f"train{escape}.py", 3))))
    ran = ipuart("diff", "old.hlo", "new.hlo")
    assert (ran.status, "psum" in ran.out) == (1, True)
    assert not re.search(r"[\x00-\x09\x0b-\x1f]", ran.out)


def test_markup_in_an_op_name_stays_text_in_the_report(pytester):
    markup = "</script><img src=x>"
    write("build/step.hlo", module(SUM.at(markup, ("a.py", 1))))
    pytester.runpytest("--ipu-artifacts=build", "--ipu-report=report.html", "-k", "check")
    assert len(report_data("report.html")["artifacts"]) == 1
    assert markup not in (pytester.path / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("stack_frame_id=2", "stack_frame_id=0"),
        ("stack_frame_id=2", "stack_frame_id=99"),
        ("file_location_id=2", "file_location_id=99"),
        ("file_name_id=1", "file_name_id=99"),
        ("parent_frame_id=1", "parent_frame_id=3"),
    ],
)
def test_stack_frames_that_lead_nowhere_cost_only_the_place(old, new):
    text = STEP.replace(old, new).replace("train.py", "site-packages/train.py")
    assert loads(text) == loads(STEP)
    assert "all-gather" in str(diff(loads(sharded_step()), loads(text)))

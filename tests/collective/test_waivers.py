"""A waiver switches off only what it names."""

from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from generators import collective as made
from generators.collective import block, step
from pytest_ipuart import assert_collective_complete

from ..support import artifact, configure, errors, findings, says, waive, write
from .edits import BASES, edited

SAFE = 2**20 * 8


def demote(*rules):
    configure("[severity]\n" + "".join(f'"{rule}" = "warning"\n' for rule in rules))


def hanging_when_large(**edit):
    """With an edit to what gpu 0 receives."""
    algo = made.alltoall(2, 4, maxBytes=None)
    algo["gpus"][0]["blocks"][1]["steps"][1].update(edit)
    return algo


def with_steps(*steps):
    """An exchange in which gpu 0 has these steps instead."""
    algo = made.alltoall(2)
    algo["gpus"][0]["blocks"][1]["steps"] = list(steps)
    return algo


SEND, RECEIVE = step("s", ("i", 1)), step("r", dst=("o", 1))


@pytest.mark.parametrize("let_pass", [waive, demote])
@pytest.mark.parametrize(
    ("edit", "left"),
    [({}, []), ({"dstoff": 3}, ["collective.race"]), ({"type": "rrc"}, ["collective.incomplete"])],
)
def test_the_later_stages_are_proved_at_the_safe_size(let_pass, edit, left):
    assert errors(hanging_when_large(**edit)) == ["collective.deadlock", *left]
    let_pass("collective.deadlock")
    assert errors(hanging_when_large(**edit)) == left


@pytest.mark.parametrize("let_pass", [waive, demote])
@pytest.mark.parametrize(
    ("algo", "rule", "unproved"),
    [
        (with_steps(SEND, RECEIVE | {"cnt": 72}), "structure", "bounds ... messages"),
        (with_steps(SEND, RECEIVE | {"dstoff": 2}), "bounds", "deadlock"),
        (with_steps(SEND), "unmatched", "deadlock"),
        (
            with_steps(SEND | {"depid": 0, "deps": 0}, RECEIVE),
            "deadlock",
            "races",
        ),
        (with_steps(SEND, RECEIVE | {"dstoff": 0}), "race", "result"),
    ],
)
def test_what_a_fault_leaves_unproved_is_named_once_it_passes(let_pass, algo, rule, unproved):
    rule = f"collective.{rule}"
    assert errors(algo) == [rule]
    let_pass(rule)
    (finding,) = findings(algo, "error")
    assert finding.rule == "collective.unproved"
    stop, _, left = finding.message.partition("not proved")
    assert says(stop, rule)
    assert says(left.split(",")[0], unproved)
    let_pass(rule, "collective.unproved")
    assert errors(algo) == []


def test_a_waived_limit_leaves_nothing_unproved():
    waive("collective.structure")
    assert errors(made.alltoall(2, nchannels=999)) == []


@pytest.mark.parametrize(("copied", "left"), [(2, []), (1, ["collective.incomplete"])])
def test_the_result_is_proved_behind_a_race_that_cannot_reach_it(copied, left):
    scribble = block([step("cpy", dst=("s", 0))])
    blocks = [[block([step("cpy", cnt=copied)]), scribble, scribble]]
    algo = made.schedule("allreduce", 2, (2, 2, 1), blocks)
    assert errors(algo) == ["collective.race"]
    waive("collective.race")
    assert errors(algo) == left


@given(st.sampled_from(BASES), st.integers())
def test_waiving_what_was_found_passes_only_a_schedule_that_was_proved_to_the_end(base, seed):
    algo = edited(base, Random(seed))
    configure("")
    found = findings(algo, "error")
    waive(*{finding.rule for finding in found})
    stops = any(
        finding.rule in ("collective.bounds", "collective.unmatched")
        or any(words in finding.message for words in ("any size", "never raised", "it can reach"))
        for finding in found
    )
    if "collective.structure" not in {finding.rule for finding in found}:
        assert ("collective.unproved" in errors(algo)) == stops


@pytest.mark.filterwarnings("ignore::pytest_ipuart.ArtifactWarning")
def test_a_hidden_race_is_neither_ok_nor_complete_nor_recorded(pytester, ipuart):
    algo = hanging_when_large(dstoff=3)
    write("build/a.xml", made.to_xml(algo))
    waive("collective.deadlock")
    ran = ipuart("check", "build")
    assert (ran.status, ": ok" in ran.out) == (1, False)
    with pytest.raises(AssertionError, match=r"collective\.race"):
        assert_collective_complete(artifact(algo))
    pytester.runpytest("--ipu-artifacts=build", "--snapshot-update").assert_outcomes(failed=2)
    assert not (pytester.path / "golden").exists()


@pytest.mark.parametrize(
    ("header", "stated", "hangs"),
    [
        ({"maxBytes": None}, SAFE, False),
        ({"maxBytes": None}, SAFE + 1, True),
        ({"maxBytes": 0}, SAFE, False),
        ({"maxBytes": 0}, SAFE + 1, True),
        ({"maxBytes": SAFE}, 2**30, False),
        ({"maxBytes": 2**30, "minBytes": SAFE}, 1, False),
        ({"maxBytes": 2**30, "minBytes": SAFE + 1}, 1, True),
    ],
)
def test_the_users_size_applies_within_the_sizes_of_the_file(header, stated, hangs):
    configure(f"collective = {{ max_bytes = {stated} }}")
    assert errors(made.alltoall(2, 4, **header)) == ["collective.deadlock"] * hangs


@pytest.mark.parametrize("brief", ["", 'brief = ["*"]\n'])
def test_a_golden_does_not_drift_when_the_proof_gets_further_or_less_far(pytester, brief):
    write("build/a.xml", made.to_xml(hanging_when_large()))
    golden = pytester.path / "golden/a.xml.golden"
    stuck = brief + 'severity = { "collective.deadlock" = "warning" }'
    through = brief + f"collective = {{ max_bytes = {SAFE} }}"
    for then, now, chain in ((stuck, through, "null"), (through, stuck, "1")):
        configure(then)
        pytester.runpytest("--ipu-artifacts=build", "--snapshot-update").assert_outcomes(passed=2)
        configure(now)
        pytester.runpytest("--ipu-artifacts=build").assert_outcomes(passed=2)
        assert f'"longest_chain":{chain}' in golden.read_text(encoding="utf-8")
        golden.unlink()


def test_a_proved_fact_that_both_sides_know_is_still_compared(ipuart):
    path = write("a.xml", made.to_xml(made.alltoall(2)))
    write("a.golden", ipuart("show", path).out.replace('"longest_chain":1', '"longest_chain":2'))
    assert ipuart("diff", "a.golden", path).status == 1

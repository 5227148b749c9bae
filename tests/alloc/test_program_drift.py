"""What changed between two plans of a compiled program."""

import re
from itertools import accumulate
from pathlib import Path

import pytest
from hypothesis import given

from generators import tflite, xla
from generators.xla import OUTPUT, Allocation, Value, argument, temp, text
from pytest_ipuart import diff

from ..samples import SAMPLES
from ..support import artifact, changes, configure, form, report_data, says, write
from .test_xla import plans

STEP = text(*xla.training_step())
GROWN = text(*xla.training_step(checkpoint=False))
A, B = Value("a", 0, 5), Value("b", 2, 7, offset=64)


@pytest.fixture
def groups(ipuart):
    def compare(old, new):
        ran = ipuart("diff", write("old/plan", old), write("new/plan", new), "--format", "json")
        return [(group["effect"], group["change"]) for group in ran.json["groups"]]

    return compare


def test_growth_leads_with_the_values_that_account_for_it(groups, ipuart):
    total, most, next_most, gaps = changes(STEP, GROWN)["alloc.memory"].split("\n")
    assert says(total, "temp_bytes ... 196,608 -> 589,824 ... +393,216")
    assert says(most, "+393,216 ... 8 x f32[256,64] ... 2 ... tanh.2 ... 5 more ... jvp()/tanh")
    assert says(next_most, "+65,536 ... 1 x f32[64,256] ... 0 ... grad.7 ... (jvp())/mul")
    assert says(gaps, "-65,536 ... gaps")
    first, *rest = groups(STEP, GROWN)
    assert (first, {effect for effect, _ in rest}) == (("worse", "alloc.memory"), {"neutral"})
    assert groups(GROWN, STEP)[-1] == ("better", "alloc.memory")


@given(plans(), plans())
def test_every_difference_is_drift_and_the_account_adds_up(old, new):
    old, new = (
        artifact(text(*(temp(*values, size=None) for values in side))) for side in (old, new)
    )
    found = {change.change: change.message for change in diff(old, new)}
    assert bool(found) == (form(old) != form(new))
    amounts = re.findall(r"(?m)^([-+][\d,]+) bytes", found.get("alloc.memory", ""))
    growth = new.facts["temp_bytes"] - old.facts["temp_bytes"]
    assert sum(int(amount.replace(",", "")) for amount in amounts) == growth


def test_growth_that_no_value_causes_is_said_to_be_gaps():
    told = changes(text(temp(A, B)), text(temp(A, B._replace(offset=128))))
    assert says(told["alloc.memory"].split("\n")[-1], "+64 ... gaps")
    assert says(told["alloc.moved"], "temp+0x40 ... temp+0x80")


def test_a_lost_donation_is_named(groups):
    kept = text(*xla.training_step(donated=False))
    headline, lost = changes(STEP, kept)["alloc.donation"].split("\n")
    assert says(headline, "lost ... alias_bytes ... 131,072 -> 0")
    assert says(lost, "no longer ... parameter 0 ... weights f32[8,64,64] ... 131,072")
    assert groups(STEP, kept)[0] == ("worse", "alloc.donation")
    assert groups(kept, STEP)[-1] == ("better", "alloc.donation")


def arguments(*sizes):
    """A negative size stands for one that is donated."""
    return text(
        *(
            argument(n, Value(f"p{n}", 0, 1, size=abs(s)), donated=s < 0)
            for n, s in enumerate(sizes)
        )
    )


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ((-64, 32), (-16, 8), None),
        ((-64, -64), (-64,), None),
        ((-64, 32), (128, 32), "a donation ... lost"),
        ((-64, 32), (64, -32), "gained"),
        ((-64, 64), (64, 64), "donated: parameter 0 (p0 u8[64]), 64 bytes"),
        ((-64, -64), (64, 64), "2 donations ... lost"),
    ],
)
def test_a_smaller_model_has_lost_no_donation(old, new, words):
    told = changes(arguments(*old), arguments(*new)).get("alloc.donation")
    assert told is None if words is None else says(told, words)


def test_a_lost_donation_and_a_gained_one_each_have_their_own_bytes():
    told = changes(arguments(-96, 40), arguments(96, -40))["alloc.donation"]
    lost, _, gained, _ = told.split("\n")
    assert says(lost, "lost ... 96")
    assert says(gained, "gained ... 40")
    assert "56" not in told


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ((A._replace(last=4), B), [("suspect", "alloc.shorter")]),
        ((A._replace(first=1), B), [("neutral", "alloc.steps")]),
        ((A._replace(last=6), B), [("neutral", "alloc.longer")]),
        ((A._replace(last=4), B._replace(last=8)), [("neutral", "alloc.steps")]),
        ((A._replace(shape="f32[16]"), B), [("neutral", "alloc.layout")]),
        ((A._replace(size=32), B), [("neutral", "alloc.resized")]),
        ((A._replace(offset=64), B._replace(offset=0)), [("neutral", "alloc.moved")]),
        (
            (A._replace(last=4), B, Value("c", 8, 9, size=4)),
            [("neutral", "alloc.added"), ("neutral", "alloc.steps")],
        ),
    ],
)
def test_only_a_shorter_lifetime_in_the_same_program_is_suspect(groups, values, expected):
    assert groups(text(temp(A, B)), text(temp(*values))) == expected


def test_a_golden_cannot_tell_arguments_of_one_shape_apart(ipuart):
    ran = ipuart("diff", write("a.golden", form(arguments(-64, 64))), write("a", arguments(64, 64)))
    assert "1 of parameter 0 (p0 u8[64]), parameter 1 (p1 u8[64])" in ran.out


def test_an_argument_is_paired_with_itself():
    def plan(a_ends, b_ends, b_size):
        values = [Value("a", 0, a_ends), Value("b", 0, b_ends, size=b_size)]
        return text(*(argument(number, value) for number, value in enumerate(values)))

    assert changes(plan(2, 5, 64), plan(5, 5, 64))["alloc.longer"].startswith("a (")
    assert list(changes(plan(2, 5, 32), plan(5, 2, 32))) == ["alloc.steps"]


def test_an_origin_is_given_for_as_many_values_as_have_it():
    values = [Value(f"v{n}", 0, 1, 64 * n, op_name=name) for n, name in enumerate("xyy")]
    assert "v0; 2 from y" in changes(text(temp(values[0])), text(temp(*values)))["alloc.memory"]


def test_another_memory_space_is_drift():
    coloured = STEP.replace(", preallocated", ", color 1, preallocated")
    found = changes(STEP, coloured)
    assert list(found) == ["alloc.memory"]
    assert says(found["alloc.memory"], "temp_bytes ... still 196,608")


def test_a_new_argument_moves_no_other():
    told = changes(arguments(64, 64), arguments(128, 64, 64))
    assert list(told) == ["alloc.memory", "alloc.added"]


def test_thread_local_allocations_are_no_drift(groups):
    more = text(*xla.training_step(), Allocation(4, "thread-local", [Value("t", None, size=4)]))
    assert artifact(more).facts["total_bytes"] == artifact(STEP).facts["total_bytes"] + 4
    assert (groups(STEP, more), artifact(more) == artifact(STEP)) == ([], True)


def test_losing_the_live_ranges_is_one_change(groups):
    sizes_only = xla.parts(*xla.training_step())[0]
    assert groups(STEP, sizes_only) == [("worse", "alloc.placement")]
    assert "8 x f32[256,64]" in changes(sizes_only, GROWN)["alloc.memory"]


def test_a_plan_that_does_not_fit_its_model_has_saved_nothing(groups):
    tensors = [tflite.Tensor("in", 0), tflite.Tensor("out", 64)]
    graph = tflite.Subgraph(tensors, [tflite.Operator("MUL", [0], [1])], [0], [1])
    whole, broken = tflite.model(graph), tflite.model(graph, plan=[0, 1])
    of_facts = {("neutral", "artifact.changed")}
    assert {*groups(whole, broken)} - of_facts == {("worse", "alloc.placement")}
    assert {*groups(broken, whole)} - of_facts == {("better", "alloc.placement")}


@pytest.mark.parametrize(("budget", "status"), [("+200%", 0), ("+199%", 1)])
def test_growth_can_be_tolerated_within_a_budget(ipuart, budget, status):
    names = '["alloc.memory", "alloc.moved", "alloc.longer", "alloc.steps"]'
    configure(f'tolerate = [{{ changes = {names}, within = {{ temp_bytes = "{budget}" }} }}]')
    assert ipuart("diff", write("a", STEP), write("b", GROWN)).status == status


def test_operators_that_fall_back_to_the_cpu_are_named(groups):
    old, new = tflite.compiled(), tflite.compiled(on_the_cpu=["CONV_2D", "CONV_2D"])
    headline, came, went = changes(old, new)["alloc.operators"].split("\n")
    assert says(headline, "cpu_operators ... 1 -> 2")
    assert says(came, "now ... 2 x CONV_2D")
    assert says(went, "no longer ... 1 x SOFTMAX")
    assert groups(old, new)[0] == ("worse", "alloc.operators")


@pytest.mark.parametrize(
    "other", [SAMPLES["dump"], SAMPLES["table"], tflite.compiled()], ids=list("abc")
)
def test_a_plan_can_be_compared_with_any_allocation(other):
    assert ("alloc.removed" in changes(STEP, other), "alloc.added" in changes(other, STEP)) == (
        True,
        True,
    )


def test_the_report_maps_the_working_memory_and_any_arena_at_fault(ipuart):
    clashing = Allocation(64, OUTPUT, [Value("c", 0, 3), Value("d", 1, 4)])
    xla.write(Path("build"), [argument(0, Value("x", 0, 9)), temp(A, B), clashing])
    write("build/a_vela.tflite", tflite.compiled())
    ipuart("report", "build", "-o", "r.html")
    plan, model = (each["figures"] for each in report_data("r.html")["artifacts"])
    topics = (
        "allocation 2",
        "allocation 1",
        "parameter 0",
        "Live bytes",
        "by use",
        "peak",
        "Allocations",
    )
    for figure, topic in zip(plan, topics, strict=True):
        assert says(figure["title"], topic)
    assert plan[0]["boxes"]["label"] == ["c u8[64]", "d u8[64]"]
    (fault,) = plan[0]["faults"]
    assert (fault["rule"], sorted(fault["records"])) == (
        "alloc.overlap",
        list(accumulate(plan[0]["boxes"]["record"])),
    )
    assert says(model[1]["title"], "arena")
    boxes = model[1]["boxes"]
    assert boxes["size"][boxes["style"].index("scratch")] == 4096

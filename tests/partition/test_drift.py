from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from generators import partition as logs
from generators import runtime
from generators.partition import classifier, render

from ..support import changes, form

NAMES = [
    "a_vaip_{}",
    "ortshared_{}_0_1_token_{}",
    "h.0/Add_1_copy_{}",
    "h.1/Add_1_copy_{}",
    "(b)_replaced_input{}",
]
operators = st.lists(
    st.tuples(st.sampled_from(NAMES), st.sampled_from(["abs", "fix"]), st.sampled_from("34")),
    max_size=3,
)


def log_of(fallbacks, rng):
    counters = iter(rng.sample(range(999), 9))
    names = [name.format(next(counters), next(counters)) for name, _, _ in fallbacks]
    lines = [
        logs.assigned(name, kind, f"this {name} , is {rank}-D")
        for name, (_, kind, rank) in zip(names, fallbacks, strict=True)
    ]
    rng.shuffle(lines)
    return render(classifier(lines), start=rng.randrange(999))


@given(operators, operators, st.randoms(use_true_random=False))
def test_forms_are_equal_just_when_masked_fallbacks_are_as_multisets(one, other, rng):
    assert form(log_of(one, rng)) == form(log_of(one, rng))
    assert (form(log_of(one, rng)) == form(log_of(other, rng))) == (Counter(one) == Counter(other))
    assert "artifact.changed" not in changes(log_of(one, rng), log_of(other, rng))


@pytest.mark.parametrize(
    ("template", "one", "other", "is_same"),
    [
        (
            "Graph name: nndct_conv2d_{}, with op num: 8",
            "L1rV78RjnisKzw5U",
            "7AMNpvWZueVxaEQR",
            True,
        ),
        ("Graph name: net_{}, with op num: 8", "DequantizeLinear", "MultiHeadEncoder", False),
        (
            "catch other exception, skip this subgraph: no {}",
            r"C:\temp\a\x.bin",
            "/tmp/b/x.bin",
            True,
        ),
        (
            "catch other exception, skip this subgraph: at {}",
            "@36 0x7ffe12345678",
            "@9 0x7ffe00000000",
            True,
        ),
        ("catch other exception, skip this subgraph: shift is {}", "20", "21", False),
    ],
)
def test_what_is_masked(template, one, other, is_same):
    forms = [form(render([("I", template.format(value))])) for value in (one, other)]
    assert (forms[0] == forms[1]) == is_same


@pytest.mark.parametrize(
    ("old", "new", "name", "words"),
    [
        (logs.summary(2, 683), logs.summary(72, 613), "offload", "nodes on NPU 683 -> 613"),
        (
            classifier(),
            classifier([logs.assigned("c", "conv2d-fix", "wide")]),
            "to_cpu",
            "1 conv2d-fix: wide",
        ),
        (
            classifier([logs.assigned("c", "conv2d-fix", "wide")]),
            classifier(),
            "from_cpu",
            "came back",
        ),
        (
            classifier([logs.assigned("c", "abs", "3-D")]),
            classifier([logs.assigned("c", "abs", "5-D")]),
            "reason",
            "'3-D' is now '5-D'",
        ),
        (classifier(), classifier(subgraphs=4), "subgraphs", "subgraphs 1 -> 4"),
        (logs.header(), logs.header(target="NEW"), "target", "-> NEW"),
        (logs.load("image"), logs.load("frame"), "model", "frame: [1x3x224x224]"),
        (classifier(), classifier([("F", logs.FATAL)]), "fatals", "new fatal: shift_cut"),
        (
            classifier(),
            [*logs.load("other"), *classifier()],
            "compilations",
            "compilation 1 is new",
        ),
    ],
)
def test_each_change_is_named(old, new, name, words):
    found = changes(render(old), render(new))
    assert list(found) == [f"partition.{name}"]
    assert words in found[f"partition.{name}"]


def test_operators_do_not_come_back_when_the_whole_model_falls():
    found = changes(render(classifier()), render(logs.swallowed_fatal()))
    assert next(iter(found)) == "partition.fatals"
    assert "partition.from_cpu" not in found


def test_a_node_with_no_name_is_no_empty_example():
    def placed(*on_cpu):
        nodes = {runtime.CUDA: [("Conv", "c")], runtime.CPU: [("Det", "d"), *on_cpu]}
        return runtime.log(*runtime.placements(nodes))

    told = changes(placed(), placed(("Relu", "")))["partition.to_cpu"]
    assert "Relu" in told
    assert not told.rstrip().endswith("such as")


def test_a_change_in_an_earlier_compilation_is_drift():
    found = changes(render(classifier() * 2), render(classifier(cpu=6) + classifier()))
    assert found["partition.offload"].startswith("compilation 1 (main_graph): ")


@pytest.mark.parametrize(("device", "is_same"), [("DPU", True), ("IPU", True), ("VAIML", False)])
def test_the_accelerators_three_names_are_one_device(device, is_same):
    log = render(logs.summary(5, 393))
    assert (form(log.replace("NPU", device)) == form(log)) == is_same

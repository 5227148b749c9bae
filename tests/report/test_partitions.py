"""A partition's card: its figures agree with its facts, add up, and name every node."""

import json
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from generators import partition, partition_documents, runtime
from generators.runtime import COREML, CPU, CUDA, QNN
from pytest_ipuart import ArtifactError, partition_from_session
from pytest_ipuart._kinds.partition.figures import figures

from ..partition.sessions import stand_in
from ..support import artifact, flat, forms_of, says, write
from ..test_corpus import of_onnx_runtime

TENSORRT, WEBGPU, VITIS, XNNPACK, DNNL = (
    f"{name}ExecutionProvider" for name in ("Tensorrt", "WebGpu", "VitisAI", "Xnnpack", "Dnnl")
)
COPIES = [("MemcpyToHost", "Memcpy"), ("MemcpyFromHost", "Memcpy_token_1")]
SECOND = [("RoiAlign", "/roi/Align")]
ON_CPU = [("Unique", "/post/Unique")]


def nodes(kind, number):
    return [(kind, f"/{kind}/{n}") for n in range(number)]


def log_of(placed, *before):
    return runtime.log(runtime.START, *before, *runtime.placements(placed), runtime.MADE)


def each_node(placed):
    return [(holder, kind, name) for holder, held in placed.items() for kind, name in held]


def profile_of(placed):
    return runtime.profile([(*node, 5) for node in each_node(placed)])


def record_of(placed):
    return partition_from_session(stand_in(list(placed.items())))


def vitis_log_of(placed):
    return runtime.log(*partition.load(), *runtime.placements(placed))


def device(holder):
    return holder.removesuffix("ExecutionProvider")


def vitis_report_of(placed):
    return json.dumps({
        "deviceStat": [{"name": device(h), "nodeNum": len(held)} for h, held in placed.items()],
        "nodeStat": [
            {"device": device(h), "opType": kind, "output": [name]}
            for h, kind, name in each_node(placed)
        ],
    })  # fmt: skip


def document_of(placed):
    operators = [{"device": device(h), "type": t, "name": n} for h, t, n in each_node(placed)]
    return json.dumps({"ipuart": "partition", "operators": operators})


FILES = [log_of, profile_of, vitis_log_of, vitis_report_of, document_of]


@pytest.fixture
def card(report, ipuart):
    """Opens the card of a file with this content, beside the golden of another if one is given."""

    def of_file(content, golden=None):
        if golden:
            write("build/model", golden)
            assert ipuart("accept", "build").status == 0
        write("build/model", content)
        opened = report("build", address="#model").locator("details.current")
        opened.locator("dl").wait_for()
        return opened

    return of_file


def figure(card, title):
    return card.locator("figure").filter(has=card.page.locator("figcaption", has_text=title))


def titles(card):
    return card.locator("figcaption").all_inner_texts()


def fact(card, name):
    return card.locator(f"dt:text-is('{name}') + dd").inner_text()


def bars(card, title):
    """Each bar's label, value, and change from the golden."""
    found = figure(card, title).locator(".bars > div").all()
    cells = [row.locator("> span").all_text_contents() for row in found]
    return [(label, value, "".join(change[1:])) for label, value, *change in cells]


def rows(card, title):
    found = figure(card, title)
    columns = found.locator("th").all_text_contents()
    cells = [row.locator("td").all_text_contents() for row in found.locator("tbody tr").all()]
    return [dict(zip(columns, row, strict=True)) for row in cells]


def ledger(card):
    return [(row["Count"], row["Fact"]) for row in rows(card, "add up")]


@pytest.mark.parametrize("source", [log_of, profile_of])
def test_copies_count_for_no_provider(card, source):
    shown = card(source({TENSORRT: runtime.fused(TENSORRT, 2) + COPIES, CUDA: SECOND, CPU: ON_CPU}))
    assert bars(shown, "each provider") == [
        ("Tensorrt", "2", ""),
        ("CPU", "1", ""),
        ("CUDA", "1", ""),
    ]
    assert "2 copies" in figure(shown, "each provider").inner_text()
    assert [row["Type"] for row in rows(shown, "by name")[-2:]] == [kind for kind, _ in COPIES]


def test_two_accelerators_share_what_the_facts_count(card):
    shown = card(log_of({CUDA: nodes("Conv", 5) + COPIES, WEBGPU: nodes("Relu", 2), CPU: ON_CPU}))
    assert (fact(shown, "accelerator_ops"), fact(shown, "total_ops")) == ("7", "8")
    assert [bar[:2] for bar in bars(shown, "Share")] == [
        ("CUDA: 62.5%", "5"),
        ("WebGpu: 25.0%", "2"),
        ("CPU: 12.5%", "1"),
    ]
    assert ledger(shown) == [("1", "cpu_ops"), ("7", "accelerator_ops"), ("8", "total_ops")]


@pytest.mark.parametrize("source", FILES)
def test_a_second_accelerators_nodes_are_named_and_found(card, source):
    write("build/other", partition.render(partition.classifier()))
    shown = card(source({TENSORRT: nodes("Conv", 20), CUDA: SECOND, CPU: ON_CPU}))
    named = [(r["Name"], r["Type"], r["Placed on"].upper()) for r in rows(shown, "by name")]
    assert named[:2] == [("/post/Unique", "Unique", "CPU"), ("/roi/Align", "RoiAlign", "CUDA")]
    assert sum(int(row["Count"]) for row in rows(shown, re.compile(": 21$"))) == 21
    shown.page.get_by_label("Search").fill("cuda roialign")
    expect = pytest.importorskip("playwright.sync_api").expect
    expect(shown.page.locator("summary .name")).to_have_text(["model"])


def test_a_long_register_is_packed_and_whole(card):
    shown = card(json.dumps(partition_documents.large(5000)))
    assert b"_4999" not in Path("report.html").read_bytes()
    figure(shown, "by name: 5,000").locator("input").fill("_4999")
    assert [row["Name"][-5:] for row in rows(shown, "by name")] == ["_4999"]


def gave_up(ops, operators, constants):
    named = [partition.unsupported(f"op{n}", "softmax") for n in range(operators)]
    named += [partition.unsupported(f"weight{n}", "const") for n in range(constants)]
    swallowed = ("I", "catch other exception, skip this subgraph: shift_cut")
    start = [*partition.load(), *partition.header(ops=ops)]
    return partition.render([*start, *named, ("F", partition.FATAL), swallowed])


def test_the_counts_of_a_compiler_that_gave_up_add_up(card):
    shown = card(gave_up(90, 17, 21))
    assert ledger(shown) == [
        ("17", ""),
        ("21", ""),
        ("38", "cpu_ops"),
        ("52", ""),
        ("90", "total_ops"),
    ]
    assert (fact(shown, "cpu_ops"), fact(shown, "total_ops")) == ("38", "90")
    assert [title.partition(": ")[2] for title in titles(shown)] == ["", "17", "21", "38"]


def test_more_operators_than_the_graph_had_make_no_sum(card):
    assert ledger(card(gave_up(3, 2, 2))) == [("2", ""), ("2", ""), ("4", "cpu_ops")]


def test_operators_of_another_unit_stay_out_of_the_sum(card):
    shown = card(partition.render(partition.classifier(cpu=5, npu=393)))
    assert ledger(shown) == [("5", "cpu_ops"), ("393", "accelerator_ops"), ("398", "total_ops")]
    assert says(figure(shown, "add up").inner_text(), "2 operators ... XIR")


def test_a_small_card_says_each_thing_once(card):
    shown = card(runtime.detector())
    assert len(titles(shown)) == 2
    assert [bar[:2] for bar in bars(shown, "each provider")] == [("CPU", "1"), ("QNN", "1")]
    assert shown.inner_text().count("/post/NonZero") == 1


def test_a_failed_provider_has_a_table_and_no_empty_chart(card):
    shown = card(runtime.log(runtime.library_missing(), runtime.not_created()))
    assert rows(shown, "failed")[0]["Provider"] == "CUDA"
    assert shown.locator("figure").count() == shown.locator("figure tbody").count()


def test_no_rounding_hides_a_node_or_its_time(card):
    shown = card(partition.render(partition.classifier(cpu=1, npu=9999)))
    assert [bar[0] for bar in bars(shown, "Share")] == ["NPU: >99.9%", "CPU: <0.1%"]
    shown = card(runtime.profile([(CUDA, "Conv", "a", 9999), (CPU, "Det", "b", 1)]))
    assert bars(shown, "Time")[0][:2] == ("CPU nodes: <0.1%", "100")


def test_each_compilation_is_set_beside_its_own_in_the_golden(card):
    def run(tensor, cpu, npu):
        return [*partition.load(tensor), *partition.summary(cpu, npu)]

    old, new = run("a", 2, 6) + run("b", 1, 9), run("b", 4, 6) + run("a", 2, 6)
    shown = card(partition.render(new), golden=partition.render(old))
    assert [row["cpu_ops"] for row in rows(shown, "2 compilations")] == ["4", "2"]
    assert says(figure(shown, "2 compilations").inner_text(), "facts ... last")
    assert [bar[2].replace("\u2212", "-") for bar in bars(shown, "1 of 2: share")] == ["-3", "+3"]
    assert [bar[2] for bar in bars(shown, "2 of 2: share")] == ["", ""]


def drawn(content, golden=None):
    old = forms_of(golden)[1] if golden else None
    return flat(figures(artifact(content), [], old))


def shares_in(drawn):
    """The value and the golden's value of each bar in the chart of devices or providers."""
    charts = [each["rows"] for each in drawn if re.search("each (device|provider)", each["title"])]
    return {label.split(": ")[0]: (now, was) for chart in charts for label, now, was in chart}


WITH_COPIES = {CUDA: nodes("Conv", 3) + COPIES, CPU: ON_CPU}


@pytest.mark.parametrize(
    ("old", "was"),
    [
        (log_of(WITH_COPIES), {"CUDA": 3, "CPU": 1}),
        (log_of({QNN: runtime.fused(QNN, 2), CPU: ON_CPU}), {"CUDA": 0, "QNN": 2, "CPU": 1}),
        (log_of({CUDA: SECOND, WEBGPU: ON_CPU, CPU: ON_CPU}), {"CUDA": 1, "WebGpu": 1, "CPU": 1}),
        (log_of({WEBGPU: SECOND} | WITH_COPIES), {"CUDA": None, "CPU": None}),
        (profile_of(WITH_COPIES), {"CUDA": None, "CPU": None}),
    ],
    ids=["copies", "another provider", "two providers", "two and copies", "another source"],
)
def test_a_goldens_share_is_shown_only_if_it_is_sure(old, was):
    found = shares_in(drawn(log_of({CUDA: SECOND + COPIES, CPU: nodes("Conv", 3)}), old))
    assert {name: before for name, (_, before) in found.items()} == was


def test_a_new_name_of_the_npu_is_set_beside_the_old():
    old, new = (vitis_report_of({name: SECOND, CPU: ON_CPU}) for name in ("DPU", "IPU"))
    assert shares_in(drawn(new, old)) == {"IPU": (1, 1), "CPU": (1, 1)}


def assert_true_to_its_facts(whole):
    """Hold the figures of one compilation, drawn beside its own golden, to its facts."""
    facts, found = whole.facts, drawn(whole, whole)
    if shares := shares_in(found):
        assert all(was in (now, None) for now, was in shares.values())
        held = {name: now for name, (now, _) in shares.items()}
        assert held.pop("CPU", 0) + held.pop("VITIS_EP_CPU", 0) == facts["cpu_ops"]
        assert facts["accelerator_ops"] in (sum(held.values()), None)
        if not whole.compilations[0].devices:
            assert sorted(held) == sorted(map(device, facts["providers"]))
    else:
        assert not facts["total_ops"] or facts["unit"] == "xir"
    for each in found:
        assert each.get("rows") or each.get("groups")
        stated = re.search(r": ([\d,]+)$", each["title"])
        if each["type"] == "register":
            assert stated[1] == f"{sum(len(own) for own, _ in each['groups']):,}"
        elif stated:
            assert stated[1] == f"{sum(row[0] for row in each['rows']):,}"
        elif "add up" in each["title"]:
            so_far = 0
            for number, what, name in each["rows"]:
                so_far += 0 if what.startswith("=") else number
                assert number == so_far or what.startswith("+")
                assert not name or facts[name] == number


def assert_each_is_true(whole):
    for run in whole.compilations:
        assert_true_to_its_facts(type(whole)((run,), _reader=whole._reader))


def test_every_partition_of_the_corpus_is_true_to_its_facts(corpus):
    readers = set()
    for folder in ("onnxruntime", "partition", "field", "field-2", "neutral"):
        for path in filter(Path.is_file, (corpus / folder).rglob("*")):
            try:
                found = of_onnx_runtime(path)
            except ArtifactError:
                continue
            if found.kind == "partition":
                assert_each_is_true(found)
                readers.add(found._reader)
    assert len(readers) == 5


TYPES = st.sampled_from(["Conv", "If", "QuantizeLinear", "MemcpyToHost", "EPContext"])
PLACED = st.dictionaries(
    st.sampled_from([CPU, CUDA, WEBGPU, TENSORRT, COREML, VITIS, XNNPACK, DNNL]),
    st.lists(TYPES, min_size=1, max_size=14),
    min_size=1,
).map(lambda of: {h: [(t, f"/{h}/{n}") for n, t in enumerate(types)] for h, types in of.items()})


@pytest.mark.parametrize("source", [*FILES, record_of])
@given(placed=PLACED)
def test_any_placement_is_true_to_its_facts_and_named_whole(source, placed):
    whole = artifact(source(placed))
    assert_each_is_true(whole)
    if len(placed) > 1:
        (register,) = (each for each in drawn(whole) if each["type"] == "register")
        named = [(at[1].lower(), at[0], row[0]) for own, at in register["groups"] for row in own]
        assert sorted(named) == sorted((device(h).lower(), t, n) for h, t, n in each_node(placed))


@given(
    placed=PLACED, supported=st.integers(0, 30), refused=st.integers(0, 12), cut=st.integers(0, 9)
)
def test_a_log_with_claims_and_refusals_is_true_however_it_ends(placed, supported, refused, cut):
    refusals = [runtime.no_kernel(*node) for node in nodes("Det", refused)]
    lines = log_of(placed, *refusals, runtime.capability(2, 30, supported)).splitlines(True)
    assert_each_is_true(artifact("".join(lines[: max(len(lines) - cut, refused + 2)])))


@given(ops=st.integers(0, 40), operators=st.integers(0, 15), constants=st.integers(0, 15))
def test_any_compilers_log_is_true_to_its_facts(ops, operators, constants):
    assert_each_is_true(artifact(gave_up(ops, operators, constants)))
    extra = [partition.unsupported(f"op{n}", "softmax") for n in range(operators)]
    assert_each_is_true(artifact(partition.render(partition.classifier(extra, constants, ops))))

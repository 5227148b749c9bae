"""The cards of collectives: what a module sends, and a document's rounds."""

import json
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from generators import collective_documents, hlo
from generators.collective import block, schedule, step
from generators.collective_documents import document, ring_allreduce, transfer
from generators.hlo import Loop, all_gather, all_reduce, module
from pytest_ipuart._formats import kind_named
from pytest_ipuart._store import golden_format

from ..support import artifact, findings, flat, golden_of, report_data, write

HOSTILE = "</script><img src=x onerror=alert(1)>"


def drawn(new, old=None):
    """The figures of an artifact, beside as much of another as a golden keeps."""
    loaded, kind = artifact(new), kind_named("collective")
    golden = old and golden_format.parse(golden_of(old).decode())[0].form
    return flat(list(kind.figures(loaded, list(kind.check(loaded, ())), golden)))


def summed(elements, line, op_name="psum", file="train.py"):
    """An all-reduce that makes each device send 7 bytes for each element."""
    return all_reduce(f"f32[{elements}]{{0}}").at(op_name, (file, line))


def by_line(old, new):
    return [tuple(row) for row in drawn(module(*new), module(*old))[1]["rows"]]


def bars_on(page, title):
    """The label and the value in each row of a chart, and any old value and change."""
    figure = page.locator("figure", has=page.locator("figcaption", has_text=title))
    figure.wait_for()
    return [
        tuple(row.locator("span").all_text_contents())
        for row in figure.locator(".bars > div").all()
    ]


@pytest.mark.parametrize("old_side", ["golden", "old"])
def test_the_line_that_sends_more_comes_first(ipuart, report, old_side):
    write("old/step.hlo", module(summed(1000, 10, "large"), summed(10, 20, "small")))
    write("new/step.hlo", module(summed(1000, 15, "large"), summed(30, 25, "small", HOSTILE)))
    assert ipuart("accept", "old", "--golden", "golden").status == 0
    page = report("new", "--golden", old_side, address="#step.hlo")
    (label, *grown), steady = bars_on(page, "by line")
    assert label.endswith("alert(1)>:25")
    assert "<img" in label
    assert (grown, steady) == (["210", "was 70", "+140"], ("train.py:15", "7,000"))
    assert bars_on(page, "Bytes sent, by collective") == [
        ("all-reduce", "7,210", "was 7,070", "+140")
    ]
    assert page.locator("img").count() == 0


def test_the_same_bytes_in_more_collectives(report):
    write("old/step.hlo", module(all_reduce("f32[8]{0}", "f32[16]{0}")))
    write("new/step.hlo", module(all_reduce("f32[8]{0}"), all_reduce("f32[16]{0}")))
    page = report("new", "--golden", "old", address="#step.hlo")
    assert bars_on(page, "Bytes sent, by collective") == [("all-reduce", "168")]
    assert bars_on(page, "Runs") == [("all-reduce", "2", "was 1", "+1")]


def test_lines_that_a_golden_cannot_tell_apart_share_a_bar():
    old, new = [summed(1, 1), summed(1, 2)], [summed(1, 1), Loop(3, [summed(1, 2)])]
    ((label, now, was),) = by_line(old, new)
    assert (now, was) == (28, 14)
    assert "train.py:1" in label
    assert "train.py:2" in label


def test_a_line_does_not_inherit_the_bytes_of_one_that_is_gone():
    (gone, *lost), kept = by_line([summed(1, 1), summed(2, 2)], [summed(1, 1)])
    assert (lost, kept) == ([0, 14], ("train.py:1", 7, 7))
    assert "psum" in gone
    assert "train.py" not in gone
    ((label, now, was),) = by_line([summed(1, 1), summed(1, 2)], [summed(1, 1)])
    assert (now, was) == (7, 14)
    assert label != "train.py:1"


def test_an_operation_that_moves_into_a_loop_keeps_its_old_bytes_as_in_the_drift():
    ((label, now, was),) = by_line([summed(1, 1)], [Loop(4, [summed(1, 9, "while/psum")])])
    assert (now, was) == (28, 7)
    assert label.startswith("train.py:9,")


def test_a_long_path_keeps_its_end():
    ((label, *_),) = drawn(module(summed(1, 7, file="/deep" * 30 + "/model.py")))[1]["rows"]
    assert label.endswith("/deep/model.py:7")
    assert len(label) < 50


def test_a_loop_with_no_trip_count_is_named_on_every_chart():
    counted, uncounted = (module(Loop(trips, [summed(1, 1)])) for trips in (2, None))
    for new, old in ((uncounted, None), (counted, uncounted)):
        assert all("trip count" in figure["note"] for figure in drawn(new, old))
    assert not any("trip count" in figure["note"] for figure in drawn(counted, counted))


def test_many_lines_still_add_up():
    old, new = ([summed(n * k, n, f"op{n}") for n in range(1, 501)] for k in (1, 2))
    labels, now, was = zip(*by_line(old, new), strict=True)
    assert labels[0] == "train.py:500"
    assert str(501 - len(labels)) in labels[-1]
    assert (sum(now), sum(was)) == (14 * 125_250, 7 * 125_250)


@pytest.mark.parametrize(
    "edit", [(" x f32", " ? f32"), ('"all_reduce_count"', '"gone"'), ('"runs":', '"ran":')]
)
def test_an_edited_golden_gives_no_line_old_bytes(ipuart, edit):
    write("build/step.hlo", hlo.sharded_step(layers=5))
    write("golden/step.hlo.golden", golden_of(hlo.sharded_step()).decode().replace(*edit))
    assert ipuart("report", "build", "-o", "r.html").status == 1
    rows = report_data("r.html")["artifacts"][0]["figures"][1]["rows"]
    assert {was for _, _, was in rows} == {None}


_COLLECTIVES = st.builds(
    lambda collective, op_name, line: collective.at(op_name, ("train.py", line)),
    st.sampled_from(
        [all_reduce("f32[3]{0}"), all_reduce("bf16[3]{0}"), all_gather("f32[1]{0}", "f32[8]{0}")]
    ),
    st.sampled_from(["", "psum", "dot"]),
    st.integers(1, 4),
)
_LOOPS = st.builds(Loop, st.sampled_from([None, 2, 5]), st.lists(_COLLECTIVES, max_size=2))
_MODULES = st.lists(_COLLECTIVES | _LOOPS, min_size=1, max_size=5).map(
    lambda steps: module(summed(1, 9), *steps)
)


@given(_MODULES, _MODULES)
def test_each_side_of_a_module_adds_up_to_its_facts(old, new):
    before, after = artifact(old).facts, artifact(new).facts
    for figure, fact in zip(
        drawn(new, old), ["sent_bytes", "sent_bytes", "collectives"], strict=True
    ):
        _, now, was = zip(*figure["rows"], strict=True)
        assert sum(now) == after[fact]
        if None in was:
            assert before == after
            continue
        assert sum(was) == before[fact]
        changes = [abs(a - b) for a, b in zip(now, was, strict=True)]
        assert changes == sorted(changes, reverse=True)


@pytest.fixture
def rounds(report):
    def open_card(stated, **options):
        write("build/c.json", json.dumps(stated))
        page = report("build", address="#c.json", **options)
        page.locator(".rounds").scroll_into_view_if_needed()
        return page

    return open_card


def arrows_on(page, which=".transfer"):
    """Read each arrow's round, source and destination off the labels nearest to its ends."""
    found = page.locator(f".rounds g{which} line").evaluate_all("""(lines) => lines.map((line) => {
        const nearest = (selector, axis, at) => {
            const off = (label) => Math.abs(label.getAttribute(axis) - at);
            const labels = [...document.querySelectorAll(selector)];
            return labels.sort((a, b) => off(a) - off(b))[0].textContent.split(" ").at(-1);
        };
        const [x1, x2, y1, y2] = ["x1", "x2", "y1", "y2"].map((name) => +line.getAttribute(name));
        const rank = (y) => nearest(".rounds > svg text", "y", y + 4);
        return [nearest(".scrolls > svg > text", "x", (x1 + x2) / 2), rank(y1), rank(y2)];
    })""")
    return sorted(tuple(map(int, each)) for each in found)


def cited_in(text):
    return re.findall(r"rounds\[\d+\]\[\d+\]", text)


def test_each_transfer_is_an_arrow_between_its_ranks(rounds):
    stated = ring_allreduce(4)
    page = rounds(stated)
    for op in ("copy", "reduce"):
        assert arrows_on(page, f".{op}") == sorted(
            (number, each["src"], each["dst"])
            for number, transfers in enumerate(stated["rounds"])
            for each in transfers
            if each["op"] == op
        )
    dashes = "(line) => getComputedStyle(line).strokeDasharray"
    solid, dashed = (
        page.locator(f"g.{op} line").first.evaluate(dashes) for op in ("copy", "reduce")
    )
    assert solid != dashed


def test_the_tooltip_names_the_bundle_under_the_pointer_or_the_keyboard(rounds):
    sent = [transfer(0, 1, 0), transfer(1, 0, 2), transfer(0, 1, 1), transfer(1, 0, 3)]
    page = rounds(document("allgather", 2, 4, [sent]))
    box = page.locator("g.transfer line").first.bounding_box()
    for down, positions in ((0.2, (0, 2)), (0.8, (1, 3))):
        page.mouse.move(box["x"] + box["width"] * 0.2, box["y"] + box["height"] * down)
        assert cited_in(page.inner_text("#tip")) == [f"rounds[0][{at}]" for at in positions]
    page.focus(".rounds .scrolls")
    page.keyboard.press("ArrowRight")
    assert cited_in(page.inner_text("#tip")) == ["rounds[0][0]", "rounds[0][2]"]


def test_each_finding_marks_its_transfers_in_its_order(rounds):
    racing = [[transfer(src, dst, 0) for src in range(4) if src != dst] for dst in (3, 1)]
    stated = document("broadcast", 4, 1, racing, root=0)
    page = rounds(stated)
    races = [each for each in findings(stated) if each.rule == "collective.race"]
    for number, (race, dst) in enumerate(zip(races, (3, 1), strict=True)):
        page.select_option("figure select", index=number)
        assert arrows_on(page, ".fault") == [(number, src, dst) for src in range(4) if src != dst]
        assert page.locator(".cited text").all_text_contents() == ["1", "2", "3"]
        listed = page.locator(".named-transfer").all_text_contents()
        assert cited_in("".join(listed)) == cited_in(race.message)


@pytest.mark.parametrize("rank", [2, -1, 2**64 - 1])
def test_a_rank_that_does_not_exist_has_a_row_of_its_own(rounds, rank):
    page = rounds(document("broadcast", 2, 1, [[transfer(0, 1, 0), transfer(0, rank, 0)]], root=0))
    assert arrows_on(page, ".fault") == [(0, 0, rank)]
    assert page.locator(".rounds > svg .fault").text_content().endswith(f" {rank}")


def test_on_a_phone_the_rounds_scroll_to_the_fault_and_with_the_keyboard(rounds):
    stated = ring_allreduce(12)
    stated["rounds"][20][3]["chunk"] = 99
    page = rounds(stated, width=390)
    in_sight = """(selector) => {
        const [box, mark] = [".rounds .scrolls", selector]
            .map((each) => document.querySelector(each).getBoundingClientRect());
        return box.left <= mark.left + 2 && mark.right - 2 <= box.right && box.right <= 390;
    }"""
    page.wait_for_timeout(200)
    assert page.evaluate(in_sight, "g.transfer.fault")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    page.focus(".rounds .scrolls")
    page.keyboard.press("ArrowRight")
    assert page.evaluate(in_sight, "g.transfer.current")


def test_a_large_document_is_drawn_around_its_fault(rounds):
    stated = collective_documents.large(20_000)
    stated["rounds"][150][70]["chunk"] = 999
    page = rounds(stated)
    assert arrows_on(page, ".fault") == [(150, 70, 71)]
    told = page.locator("figure", has=page.locator(".rounds")).inner_text()
    assert f"{len(arrows_on(page))} of {artifact(stated).facts['steps']:,}" in told
    assert Path("report.html").stat().st_size < 200_000


@given(st.data(), st.sampled_from([2, 5, 40]), st.sampled_from([1, 3, 70]))
def test_every_transfer_is_drawn_or_said_to_be_left_out(data, ranks, turns):
    rank, op = st.integers(-1, ranks), st.sampled_from(["copy", "reduce"])
    transfers = st.lists(st.builds(transfer, rank, rank, st.integers(0, 2), op), min_size=1)
    stated = document("allreduce", ranks, 2, [data.draw(transfers)] * turns)
    figure, steps = drawn(stated)[0], artifact(stated).facts["steps"]
    for view in figure["views"]:
        rows = {name for name, _ in view["ranks"]}
        shown = sum(
            size
            for number, src, dst, _, size, _ in figure["arrows"]
            if number in view["rounds"] and {src, dst} <= rows
        )
        assert shown == steps or f"{shown:,} of {steps:,} transfer" in view["note"]
        assert view["finding"] is None or view["named"][0]["arrow"] is not None


def test_findings_that_get_no_lanes_are_counted():
    def writes_twice(chunk):
        return [block([step("cpy", ("i", chunk), ("o", chunk))]) for _ in range(2)]

    blocks = [each for chunk in range(11) for each in writes_twice(chunk)]
    racing = schedule("custom", 11, (11, 11, 0), [blocks])
    lanes = [each for each in drawn(racing) if each["type"] == "lanes"]
    left_out = sum(bool(each.marks) for each in findings(racing)) - len(lanes)
    assert left_out > 0
    assert f" {left_out} " in lanes[-1]["note"]

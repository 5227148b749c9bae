"""The cards of collectives: what a module sends, and a document's rounds."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from generators import hlo
from generators.hlo import Loop, all_gather, all_reduce, module
from pytest_ipuart._formats import kind_named
from pytest_ipuart._store import golden_format

from ..support import artifact, flat, golden_of, report_data, write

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
    """The label, the value and the change in each row of a chart."""
    figure = page.locator("figure", has=page.locator("figcaption", has_text=title))
    figure.wait_for()
    cells = figure.locator(".bars span").all_text_contents()
    return [tuple(cells[at : at + 3]) for at in range(0, len(cells), 3)]


@pytest.mark.parametrize("old_side", ["golden", "old"])
def test_the_line_that_sends_more_comes_first(ipuart, report, old_side):
    write("old/step.hlo", module(summed(1000, 10, "large"), summed(10, 20, "small")))
    write("new/step.hlo", module(summed(1000, 15, "large"), summed(30, 25, "small", HOSTILE)))
    assert ipuart("accept", "old", "--golden", "golden").status == 0
    page = report("new", "--golden", old_side, address="#step.hlo")
    (label, *grown), steady = bars_on(page, "by line")
    assert label.endswith("alert(1)>:25")
    assert "<img" in label
    assert (grown, steady) == (["210", "+140"], ("train.py:15", "7,000", ""))
    assert bars_on(page, "Bytes sent, by collective") == [("all-reduce", "7,210", "+140")]
    assert page.locator("img").count() == 0


def test_the_same_bytes_in_more_collectives(report):
    write("old/step.hlo", module(all_reduce("f32[8]{0}", "f32[16]{0}")))
    write("new/step.hlo", module(all_reduce("f32[8]{0}"), all_reduce("f32[16]{0}")))
    page = report("new", "--golden", "old", address="#step.hlo")
    assert bars_on(page, "Bytes sent, by collective") == [("all-reduce", "168", "")]
    assert bars_on(page, "Runs") == [("all-reduce", "2", "+1")]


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

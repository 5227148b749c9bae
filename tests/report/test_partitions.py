"""A partition's card: its figures agree with its facts, add up, and name every node."""

import pytest

from generators import partition, runtime

from ..support import report_data, says, write


@pytest.fixture
def page(ipuart):
    def page(*arguments, status):
        assert ipuart("report", *arguments, "-o", "r.html").status == status
        return report_data("r.html")

    return page


def figures_of(data):
    (artifact,) = data["artifacts"]
    return {figure["title"]: figure for figure in artifact["figures"]}


def test_a_partition_says_why_its_counts_differ(page):
    named = [partition.unsupported(name, "softmax") for name in "ab"]
    messages = [*partition.load(), *partition.header(ops=820), *named, ("F", partition.FATAL)]
    swallowed = ("I", "catch other exception, skip this subgraph: shift_cut")
    write("build/run.log", partition.render([*messages, swallowed]))
    data = page("build", status=1)
    share = figures_of(data)["Share on each device"]
    assert (data["artifacts"][0]["facts"]["cpu_ops"], share["rows"][0][1]) == ("2", 820)
    assert "gave up" in share["note"]
    assert says(share["note"], "2 operators ... 820 ... `cpu_ops`")


def test_a_log_of_several_compilations_says_whose_its_facts_are(page):
    runs = partition.classifier(cpu=7, npu=1) + partition.classifier(cpu=2, npu=6)
    write("build/run.log", partition.render(runs))
    figures = figures_of(page("build", status=0))
    table = figures["The file's 2 compilations"]
    assert says(table["note"], "facts ... last")
    assert [row[table["columns"].index("cpu_ops")] for row in table["rows"]] == ["7", "2"]
    assert says("\n".join(figures), "Compilation 1 of 2 ... share")


def test_providers_have_their_figures(page):
    write("build/a.log", runtime.log(runtime.library_missing(), runtime.not_created()))
    assert figures_of(page("build", status=1))["Providers that failed"]["rows"][0][0] == "CUDA"
    write("build/a.log", runtime.detector())
    held = figures_of(page("build", status=0))["Nodes of each provider"]["rows"]
    assert {name for name, *_ in held} == {"QNN", "CPU"}

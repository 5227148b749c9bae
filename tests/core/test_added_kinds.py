"""An added kind whose files and facts look like those of a built-in kind."""

import csv
from dataclasses import dataclass

import pytest

from pytest_ipuart import _formats, load
from pytest_ipuart.extend import Artifact, Form, Kind

from ..support import git, write

TABLE = "id,lower,upper,size,offset\na,0,9,{},0\n"


@dataclass(frozen=True, repr=False)
class Transfers(Artifact):
    kind = "dma"
    fact: str
    size: int

    def measure(self):
        return {self.fact: self.size}


def read(source, options):
    (row,) = csv.DictReader(source.text.splitlines())
    return Transfers(row["id"], int(row["size"]))


KIND = Kind(
    name="dma",
    fixture="ipu_dma",
    facts=("total_bytes", "peak_bytes", "steps", "tile"),
    rules=(),
    recognise=lambda source: "dma_channel" in source.head,
    read=read,
    check=lambda transfers, expectations: (),
    canonical=lambda transfers: Form(transfers.facts, {}),
)


@pytest.fixture(autouse=True)
def _installed(monkeypatch):
    monkeypatch.setattr(_formats, "added_kinds", lambda: (KIND,))


def transfers(fact, size):
    return f"id,lower,upper,size,offset,dma_channel\n{fact},0,9,{size},0,1\n"


def test_an_added_kind_gets_a_file_that_a_built_in_format_also_claims(monkeypatch):
    write("dma.csv", transfers("steps", 64))
    assert (load("dma.csv").kind, load(write("a.csv", TABLE.format(64))).kind) == ("dma", "alloc")
    monkeypatch.setattr(_formats, "added_kinds", tuple)
    assert load("dma.csv").kind == "alloc"


@pytest.mark.parametrize("fact", KIND.facts)
def test_a_fact_means_what_its_own_kind_declares(ipuart, fact):
    for folder, size in (("old", 1000), ("new", 2000)):
        write(f"{folder}/dma.csv", transfers(fact, size))
        write(f"{folder}/plan.csv", TABLE.format(size))
    added, built_in = ipuart("diff", "old", "new", "--format", "json").json["artifacts"]
    assert [(move["fact"], move["effect"]) for move in added["moves"]] == [(fact, "neutral")]
    assert [(m["fact"], m["effect"]) for m in built_in["moves"]] == [("peak_bytes", "worse")]
    assert f"{fact}=2,000" in ipuart("check", "new/dma.csv").out


def test_the_log_takes_a_facts_meaning_from_each_goldens_kind(ipuart):
    git("init")
    for size in (1000, 2000):
        write("build/dma.csv", transfers("peak_bytes", size))
        write("build/plan.csv", TABLE.format(size))
        ipuart("accept", "build")
        git("add", "golden")
        git("commit", f"--message={size}")
    assert "worse" not in ipuart("log", "peak_bytes", "dma.csv").out
    assert "worse" in ipuart("log", "peak_bytes", "plan.csv").out
    both = ipuart("log", "peak_bytes")
    assert [line.split()[0] for line in both.out.splitlines() if "worse" in line] == ["plan.csv:"]
    assert "kinds" in both.out + both.err

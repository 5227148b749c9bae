"""An added kind whose files and facts look like those of a built-in kind."""

import csv
from dataclasses import dataclass, replace

import pytest

from pytest_ipuart import _formats, diff, load
from pytest_ipuart.extend import Artifact, Change, Fact, Form, Kind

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


def install(monkeypatch, **fields):
    facts = (Fact("steps", "step", worse="higher", adds_up=True),)
    kind = replace(KIND, facts=facts, canonical=lambda t: Form(t.facts, {"all": [{"n": t.size}]}))
    kind = replace(kind, **fields)
    monkeypatch.setattr(_formats, "added_kinds", lambda: (kind,))


@pytest.mark.parametrize(
    ("changes", "rising", "falling"),
    [
        (None, "worse", "neutral"),
        ([Change("dma.size", "it changed")], "worse", "neutral"),
        ([Change("dma.size", "it changed", effect="neutral")], "neutral", "neutral"),
        ([Change("dma.size", "it changed", effect="suspect")], "suspect", "suspect"),
    ],
)
def test_a_change_has_its_stated_effect_or_is_judged_by_the_facts(
    ipuart, monkeypatch, changes, rising, falling
):
    install(monkeypatch, changes=changes and (lambda old, new: changes))
    small, large = (write(f"{size}.csv", transfers("steps", size)) for size in (1, 2))
    for old, new, effect in ((small, large, rising), (large, small, falling)):
        assert [each.effect for each in diff(load(old), load(new))] == [effect]
        groups = ipuart("diff", old, new, "--format=json").json["groups"]
        assert [group["effect"] for group in groups] == [effect]


def test_a_fact_that_adds_up_has_a_total(ipuart, monkeypatch):
    install(monkeypatch)
    for folder, sizes in (("old", (1, 2)), ("new", (4, 2))):
        for name, size in zip("ab", sizes, strict=True):
            write(f"{folder}/{name}.csv", transfers("steps", size))
    total, _ = ipuart("diff", "old", "new", "--format=json").json["totals"]
    assert (total["measure"], total["old"], total["new"], total["effect"]) == (
        "total",
        3,
        6,
        "worse",
    )


def test_a_misspelt_direction_or_effect_is_refused(ipuart, monkeypatch):
    with pytest.raises(ValueError, match="higher"):
        install(monkeypatch, facts=(Fact("steps", worse="more"),))
    install(monkeypatch, changes=lambda old, new: [Change("dma.size", "", effect="worst")])
    ran = ipuart("diff", *(write(f"{size}.csv", transfers("steps", size)) for size in (1, 2)))
    assert (ran.status, "'worse'" in ran.err) == (2, True)

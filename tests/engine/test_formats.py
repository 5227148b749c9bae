"""A kind with two formats, one of them binary, in two files and with a number in its name."""

import gzip
import re
from dataclasses import dataclass
from pathlib import Path

import pytest

from pytest_ipuart import ArtifactError, _formats, diff, load, loads
from pytest_ipuart._core.facts import Fact, Gauge
from pytest_ipuart._core.findings import UNREADABLE
from pytest_ipuart._core.format import Format, Naming
from pytest_ipuart.extend import Artifact, Form, InputError, Kind

from ..samples import SAMPLES
from ..support import configure, report_data, write

MAGIC = b"\x01\x02\x03\x04\0\0\0\0LUT"
LANE, LOAD = Fact("lane", is_label=True), Fact("load", "word", worse="higher")


@dataclass(frozen=True, repr=False)
class Lookup(Artifact):
    kind = "lookup"
    lane: int
    values: tuple[int, ...]

    def measure(self):
        return {"lane": self.lane, "load": sum(self.values)}


def read_binary(source, options):
    if not source.companions:
        raise InputError(UNREADABLE.finding("the file with its values is missing"))
    return Lookup(source.data[len(MAGIC)], tuple(source.companions[0].data))


def read_text(source, options):
    lane, *values = map(int, source.text.split()[1:])
    return Lookup(lane, tuple(values))


BINARY = Format(
    name="lookup-binary",
    kind="lookup",
    recognise=lambda source: source.start.startswith(MAGIC),
    read=read_binary,
    is_binary=True,
    companions=lambda name: [f"{name}.values"] if name.endswith(".lut") else [],
    naming=Naming(
        lasting=lambda name: re.sub(r"^run\d+\.", "", name),
        example=lambda name: f"run0.{name}" if name.endswith(".lut") else name,
        is_telling=lambda name: name.endswith(".lut"),
    ),
)
KIND = Kind(
    name="lookup",
    fixture="ipu_lookup",
    recognise=lambda source: "lookup" in source.head,
    read=read_text,
    facts=(LANE, LOAD),
    gauge=Gauge(LOAD, "load", cell=LANE, grid_title="The lanes"),
    rules=(),
    check=lambda lookup, expectations: (),
    canonical=lambda lookup: Form(lookup.facts, {"table": [{"id": 0, "values": lookup.values}]}),
)


@pytest.fixture(autouse=True)
def _installed(monkeypatch):
    monkeypatch.setattr(_formats, "added_kinds", lambda: (KIND,))
    monkeypatch.setattr(_formats, "FORMATS", (BINARY, *_formats.FORMATS))


def write_binary(name, lane, *values):
    write(f"{name}.values", bytes(values))
    return write(name, MAGIC + bytes([lane]))


def test_two_formats_give_one_model():
    binary = load(write_binary("a.lut", 3, 200, 0, 0, 0, 0, 1))
    assert binary.facts == {"lane": 3, "load": 201}
    assert not diff(binary, loads("lookup 3 200 0 0 0 0 1"))
    write("a.lut", gzip.compress(Path("a.lut").read_bytes()))
    assert load("a.lut") == binary


def test_a_text_format_is_not_asked_about_a_binary_file():
    with pytest.raises(ArtifactError, match="no artifact of any known kind"):
        loads(b"\0\0\0\0lookup 3 1")


def test_a_companion_is_no_file_of_its_own_and_a_change_in_it_is_drift(pytester, ipuart):
    lead = write_binary("build/run1.a.lut", 0, 5, 6)
    for paths in (["build"], [lead, f"{lead}.values"]):
        assert "1 artifact checked (1 lookup)\n" in ipuart("check", *paths).out
    pytester.runpytest("--ipu-artifacts=build", "--snapshot-update").assert_outcomes(passed=2)
    write(f"{lead}.values", bytes([5, 7]))
    pytester.runpytest("--ipu-artifacts=build").stdout.fnmatch_lines(
        ["*id 0: values[[]1[]] 6 -> 7"]
    )
    Path(f"{lead}.values").unlink()
    assert "its values is missing" in ipuart("check", "build").out


def test_the_format_says_which_part_of_a_name_is_arbitrary(pytester, ipuart):
    write_binary("old/sub/run1.a.lut", 0, 5)
    pytester.runpytest("--ipu-artifacts=old", "--snapshot-update")
    assert Path("golden/sub/a.lut.golden").is_file()
    write_binary("build/sub/run22.a.lut", 0, 5)
    pytester.runpytest("--ipu-artifacts=build").assert_outcomes(passed=2)
    assert ipuart("diff", "old", "build").out == "no drift in 1 artifact\n"
    assert ipuart("check", write("empty.lut", "")).status == 1
    configure('exclude = ["run*.a.lut"]')
    write("build/other", "lookup 1 1")
    pytester.runpytest("--ipu-artifacts=build", "--snapshot-update", "--ipu-prune")
    assert Path("golden/sub/a.lut.golden").is_file()


def test_summaries_and_the_report_go_by_what_the_kind_declares(ipuart):
    for lane, value in enumerate([4, 9, 1]):
        write(f"build/{lane}", f"lookup {lane} {value}")
    out = ipuart("report", "build", "-o", "r.html").out
    assert "most load: 1 (lane 1, 9 words), 0 (lane 0, 4 words), 2 (lane 2, 1 word)" in out
    (grid,) = report_data("r.html")["grids"]
    assert (grid["title"], grid["cells"]) == ("The lanes", [[0, 0, 4], [1, 1, 9], [2, 2, 1]])
    lines = ipuart("diff", "build/0", "build/1").out.splitlines()
    assert lines[1:3] == ["  lane: 0 -> 1", "  load: 4 -> 9 (+5, +125.0%, worse)"]


@pytest.mark.parametrize("sample", SAMPLES)
def test_each_format_has_its_own_name_and_reads_the_kind_that_it_names(sample):
    artifact = loads(SAMPLES[sample])
    kinds = [each.kind for each in _formats.FORMATS if each.name == artifact._reader]
    assert kinds.count(artifact.kind) == 1
    assert len(kinds) == 1 or artifact._reader == "document"


def test_a_kind_needs_a_format():
    with pytest.raises(TypeError, match="needs both `recognise` and `read`"):
        Kind(
            name="x", fixture="ipu_x", facts=(), rules=(), read=print, check=print, canonical=print
        )

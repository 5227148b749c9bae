"""Tables whose column `memory` gives each memory its own addresses."""

import re

import pytest

from pytest_ipuart import ArtifactError, diff, load

from ..support import artifact, changes, configure, errors, findings, report_data, says, write


def table(*memories, heading="memory", offsets=(0, 0), alignments=(16, 16)):
    rows = zip("ab", (64, 32), offsets, alignments, memories, strict=True)
    lines = (f"{name},0,3,{size},{at},{align},{memory}\n" for name, size, at, align, memory in rows)
    return f"id,first,last,size,offset,alignment,{heading}\n" + "".join(lines)


@pytest.mark.parametrize(
    ("memories", "do_overlap"),
    [
        (("sram", "dram"), False),
        (("0", "1"), False),
        (("sram", "sram"), True),
        (("sram", " SRAM"), True),
        (("sram", "sram."), True),
        (("m\u00e9m", "me\u0301m"), True),
        (("", ""), True),
        # Amounts are no names.
        (("64", "100"), True),
        (("0x10", "0x20"), True),
        (("1 KB", "2 KB"), True),
        (("1.5", "2.5"), True),
    ],
)
def test_buffers_overlap_only_within_one_memory(memories, do_overlap):
    assert errors(table(*memories)) == ["alloc.overlap"] * do_overlap


def test_an_overlap_names_its_memory():
    (finding,) = findings(table("sram", "sram", heading="Memory space"))
    assert says(finding.message, "0x20 ... sram")


def test_sizes_in_kibibytes_are_no_names():
    rows = "id,first,last,size,offset,memory\na,0,1,2048,0,2\nb,0,1,1024,0,{}\n"
    assert (errors(rows.format(1)), errors(rows.format(3))) == (["alloc.overlap"], [])


@pytest.mark.parametrize(("sizes", "effect"), [((128, 8), ""), ((64, 8), "better")])
def test_peaks_that_go_both_ways_are_no_gain(sizes, effect):
    new = table("sram", "dram").replace(",64,", f",{sizes[0]},").replace(",32,", f",{sizes[1]},")
    told = str(diff(artifact(table("sram", "dram")), artifact(new)))
    assert re.search(r"peak_by_memory: .*?(better|worse|)\)?$", told, re.MULTILINE)[1] == effect


@pytest.mark.parametrize("cell", ["", "N/A"])
def test_a_row_with_no_memory_is_refused(cell):
    with pytest.raises(ArtifactError) as raised:
        artifact(table("sram", cell))
    assert [(each.rule, each.line) for each in raised.value.findings] == [("input.schema", 3)]


@pytest.mark.parametrize(("capacity", "rules"), [(64, []), (63, ["alloc.range"])])
def test_the_capacity_is_that_of_each_memory(capacity, rules):
    configure(f"alloc = {{ capacity = {capacity} }}")
    found = artifact(table("sram", "dram"))
    assert (errors(found), found.facts["headroom_bytes"]) == (rules, capacity - 64)
    assert found.facts["peak_by_memory"] == {"dram": 32, "sram": 64}


def test_a_spill_is_one_change():
    old = table("sram", "sram", offsets=(0, 64))
    found = changes(old, table("sram", "dram", offsets=(0, 8), alignments=(16, 8)))
    assert list(found) == ["alloc.spilled"]
    assert says(found["alloc.spilled"], "buffer b ... dram+0x8 ... sram -> dram ... 16 -> 8")
    assert list(changes(old, table("sram", "dram", offsets=(0, 64)))) == ["alloc.spilled"]


def test_a_table_that_begins_to_name_its_memory_spills_nothing():
    old, new = (table(name, name, offsets=(0, 64)) for name in ("", "sram"))
    assert list(changes(old, new)) == ["alloc.memory"]


@pytest.mark.parametrize(("capacity", "verdict"), [(64, "fits"), (63, "infeasible")])
def test_each_memory_is_placed_on_its_own(ipuart, capacity, verdict):
    configure(f"alloc = {{ capacity = {capacity} }}")
    write("t.csv", "id,lower,upper,size,memory\na,0,3,64,1\nb,0,3,32,0\nc,0,3,32,0\n")
    ran = ipuart("fit", "t.csv", "-o", "placed.csv", "--format", "json")
    assert ran.json["verdict"] == verdict
    assert {each.rule for each in findings(load("t.csv"))} <= {"alloc.infeasible"}
    assert verdict != "fits" or findings(load("placed.csv")) == []


def test_the_report_has_a_map_for_each_memory(ipuart):
    write("build/t.csv", table("sram", "dram"))
    ipuart("report", "build", "-o", "r.html")
    (card,) = report_data("r.html")["artifacts"]
    maps = {f["space"]: f["boxes"]["label"] for f in card["figures"] if f["type"] == "memory"}
    assert maps == {"dram": ["buffer b"], "sram": ["buffer a"]}

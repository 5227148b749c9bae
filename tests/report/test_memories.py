"""What the maps of each format show, and that they agree with the drift and the findings."""

import json
import re
from bisect import bisect_right
from copy import deepcopy
from itertools import accumulate, pairwise
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from generators import alloc, alloc_documents, builds, tflite, xla
from generators.ethos_u import CONSTANTS, SCRATCH, Map, conv, dma
from pytest_ipuart._kinds.alloc import sweep
from pytest_ipuart._kinds.alloc.figures import _points
from pytest_ipuart._kinds.alloc.records import Piece

from ..ethos_u.test_findings import SHAPE, copy, with_skip
from ..support import configure, report_data, says, write
from .maps import HEADER, box, entries, figure, tip_at

expect = pytest.importorskip("playwright.sync_api").expect


def strided(size, start):
    dump = alloc.placed([alloc.request(1, 1, 2, size, members=2, region1_stride=256)], [start])
    end = start + (512 if start >= alloc.BOUNDARY else size)
    return dump | {"assigned_root_spans": {root: [start, end] for root in "12"}}


def with_window(size):
    return f"id,lower,upper,size,gaps,offset\nx,0,9,{size},0-9@16:32,0\n"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (strided(64, alloc.BOUNDARY), strided(96, alloc.BOUNDARY)),
        (strided(64, alloc.BOUNDARY), strided(96, alloc.BOUNDARY - 4096)),
        (with_window(64), with_window(96)),
        (f"{HEADER}a,0,2,64,0\nb,0,2,32,64\n", f"{HEADER}a,0,2,96,64\nb,0,2,32,0\n"),
    ],
    ids=["stride", "stride lost", "window", "swapped"],
)
def test_a_resized_buffer_was_what_the_drift_says(report, old, new):
    write("old/t", old)
    write("new/t", new)
    page = report("new", "--golden", "old")
    (resized,) = [each for each in entries(page) if "alloc.resized" in each]
    expect(page.locator("details.card")).to_contain_text("bytes 64 -> 96")
    assert says(resized, "96 bytes ... was 64 bytes")


def test_a_change_of_span_alone_is_no_change_of_size(report):
    write("old/t", strided(64, alloc.BOUNDARY))
    write("new/t", strided(64, alloc.BOUNDARY - 4096))
    moved = [each for each in entries(report("new", "--golden", "old")) if "alloc.moved" in each]
    assert [re.search("was [^ ]* [^ ]*", each)[0] for each in moved] == ["was at 0x80000"]


def test_a_known_fault_does_not_lead_the_new_one_to_its_buffers(ipuart, report):
    known = f"{HEADER}a,0,5,64,0\nb,4,9,64,32\n"
    write("build/t.csv", known)
    assert ipuart("baseline", "build").status == 0
    write("build/t.csv", f"{known}c,90,95,64,9000\nd,94,99,64,9032\n")
    page = report("build")
    page.locator(".finding", has=page.locator(".badge.error")).get_by_text("Show on").click()
    expect(page.locator(".entry")).to_contain_text(["buffer c", "buffer d"])


def test_the_values_that_grew_an_xla_plan_stand_out(report):
    builds.jax_dump(Path("old"))
    builds.jax_dump(Path("new"), checkpoint=False)
    page = report("new", "--golden", "old")
    page.locator(".group", has_text="alloc.memory").get_by_role("link").click()
    temp = figure(page, "(temp)")
    expect(temp.locator(".map")).to_be_in_viewport()
    expect(temp.locator(".span.changed:not(.routine)")).to_have_count(9)
    temp.locator("button.more").click()
    at_the_peak = {f"tanh.{layer}" for layer in range(8)} | {"grad.7"}
    assert {each.split()[2] for each in entries(temp)} == at_the_peak
    temp.locator("select").select_option(index=0)
    temp.locator("button.more").click()
    (first,) = [each for each in entries(temp) if "tanh.0" in each]
    assert says(first, "steps 2 to 17 ... 524,288 ... 131,072 ... was steps 2 to 3")


def test_values_that_left_the_host_are_outlined_there(report):
    saved = xla.on_host(xla.temp(xla.Value("saved", 2, 9, 0, 4096)))
    xla.write(Path("old"), [*xla.training_step(), saved])
    xla.write(Path("new"), xla.training_step())
    (gone,) = entries(figure(report("new", "--golden", "old"), "host temp"))
    assert says(gone, "saved ... gone ... 4,096 bytes")


def test_a_lost_donation_is_marked(report):
    builds.jax_dump(Path("old"))
    builds.jax_dump(Path("new"), donated=False)
    page = report("new", "--golden", "old")
    page.locator(".group", has_text="alloc.donation").get_by_role("link").click()
    others = figure(page, "other allocations")
    expect(others.locator(".span.changed")).to_be_in_viewport()
    (lost,) = entries(others)
    assert says(lost, "w.1 ... 131,072 bytes at 0x0 of parameter 0 ... no longer donated")


def test_a_documents_map_has_its_banks_and_what_is_reserved(report):
    document = deepcopy(alloc_documents.SAMPLE)
    document["memories"][0]["reserved"] = [[0, 64]]
    write("build/a.json", document)
    page = report("build")
    sram, dram = (figure(page, f"map of {name}") for name in ("sram", "dram"))
    expect(sram.locator(".callout.landmark")).to_contain_text(["4,096 bytes", "[0x0, 0x40)"])
    (_, top, _, height), usable = box(sram.locator("rect.unusable")), box(sram.locator(".usable"))
    lines = [float(each.get_attribute("y1")) for each in sram.locator("line.bank").all()]
    assert lines == pytest.approx([top + height * (1 - bank / 4) for bank in range(4)])
    assert usable[3] == pytest.approx(height * (4096 - 64) / 4096)
    assert (dram.locator(".span").count(), dram.locator("line.bank").count()) == (1, 0)


def table_with(memory, offset):
    return (
        f"{HEADER[:-1]},memory\ntmp_1,2,4,128,{offset},{memory}\nw,0,2,8,0,dram\nx,0,2,8,0,sram\n"
    )


def document_with(memory, offset):
    buffer = {"name": "tmp_1", "size": 128, "offset": offset, "first": 2, "last": 3}
    memories = alloc_documents.SAMPLE["memories"]
    return {"ipuart": "alloc", "memories": memories, "buffers": [buffer | {"memory": memory}]}


@pytest.mark.parametrize("plan", [table_with, document_with])
def test_a_spill_shows_in_both_memories(report, plan):
    write("old/a", plan("sram", 2048))
    write("new/a", plan("dram", 512))
    page = report("new", "--golden", "old")
    sram, dram = (figure(page, f"map of {name}") for name in ("sram", "dram"))
    (left,), (came,) = entries(sram), entries(dram)
    assert says(left, "tmp_1 ... now in dram at 0x200 ... was 128 bytes at 0x800 ... alloc.spilled")
    assert says(came, "tmp_1 ... 128 bytes at 0x200 ... was in sram at 0x800 ... alloc.spilled")
    for each, outlines, marked in ((sram, 1, 0), (dram, 0, 1)):
        expect(each.locator("rect.was")).to_have_count(outlines)
        expect(each.locator(".span.changed")).to_have_count(marked)
    expect(figure(page, "bytes in dram").locator(".curve.golden")).to_be_attached()


@pytest.mark.parametrize("rows", ["a,0,2,8,0,dram\n", "a,0,2,8,0,dram\ntmp_1,2,4,128,512,dram\n"])
def test_a_memory_that_is_no_longer_used_shows_what_left_it(report, rows):
    header = f"{HEADER[:-1]},memory\n"
    write("old/t.csv", f"{header}a,0,2,8,0,dram\ntmp_1,2,4,128,2048,sram\n")
    write("new/t.csv", header + rows)
    (left,) = entries(figure(report("new", "--golden", "old"), "map of sram"))
    assert says(left, "tmp_1 ... was 128 bytes at 0x800")


def test_a_renamed_memory_keeps_its_old_curve(report):
    write("old/a", document_with("sram", 2048))
    write("new/a", json.dumps(document_with("sram", 2048)).replace("sram", "tcm"))
    page = report("new", "--golden", "old")
    expect(figure(page, "bytes in tcm").locator(".curve.golden")).to_be_attached()
    expect(figure(page, "sram")).to_have_count(0)


def test_a_change_of_mixed_effects_says_which_edit_is_no_loss(report):
    write("old/t.csv", f"{HEADER}up,0,2,64,0\ndown,0,2,64,512\n")
    write("new/t.csv", f"{HEADER}up,0,2,96,0\ndown,0,2,48,512\n")
    lines = report("new", "--golden", "old").locator("details.card .finding pre")
    expect(lines).to_have_text([re.compile(r"up.*\(\+32\)$"), re.compile(r"down.*\(better\)$")])


def test_a_buffer_that_had_no_place_has_no_outline(report):
    write("old/t.csv", "id,lower,upper,size\na,0,2,64\n")
    write("new/t.csv", f"{HEADER}a,0,2,96,512\n")
    page = report("new", "--golden", "old")
    assert says(entries(page)[0], "96 bytes at 0x200 ... was 64 bytes")
    expect(page.locator(".span.changed")).to_have_count(1)
    assert page.locator("rect.was, .swatch.unusable").count() == 0


def test_an_old_lifetime_says_when_it_is_renumbered(report):
    rows = "".join(f"b{n},{n},{n + 2},8,{8 * n}\n" for n in range(8))
    later = "".join(f"b{n},{n + 3},{n + 5},8,{8 * n}\n" for n in range(8))
    write("old/t.csv", f"{HEADER}{rows}x,2,4,8,512\n")
    write("new/t.csv", f"{HEADER}{later}x,5,9,8,512\n")
    (longer,) = [e for e in entries(report("new", "--golden", "old")) if "alloc.longer" in e]
    assert says(longer, "steps 5 to 8 ... was steps 5 to 6 ... now numbered")


@pytest.mark.parametrize("base", [0x8000_0000, 0xFFFF_8000_0000_0000])
def test_high_addresses_are_drawn_and_exact(report, base):
    for folder, offset in (("old", 0x101), ("new", 0x303)):
        buffer = {"name": "a", "size": 255, "offset": base + offset, "first": 0, "last": 1}
        memory = {"name": "ddr", "reserved": [[0, base]]}
        write(f"{folder}/a", {"ipuart": "alloc", "memories": [memory], "buffers": [buffer]})
    page = report("new", "--golden", "old")
    assert says(entries(page)[0], f"255 bytes at {base + 0x303:#x} ... was at {base + 0x101:#x}")
    assert box(page.locator(".span"))[3] == pytest.approx(box(page.locator("rect.was"))[3])
    assert box(page.locator(".span"))[3] > 30
    assert f"[{base + 0x303:#x}, {base + 0x402:#x})" in tip_at(page.locator(".span"))


def test_a_warnings_buffers_are_not_at_fault(report):
    document = deepcopy(alloc_documents.SAMPLE)
    del document["memories"][0]["bank_bytes"]
    write("build/a.json", document)
    page = report("build")
    expect(page.locator(".span.doubt")).to_have_count(2)
    assert page.locator(".span.fault").count() == 0


@given(st.lists(st.tuples(st.integers(0, 20_000), st.integers(1, 50), st.integers(1, 999))))
def test_a_curve_is_off_by_no_more_than_a_pixel(buffers):
    live = sweep.live_bytes(Piece(first, first + steps, 0, size) for first, steps, size in buffers)
    points = _points(live)
    drawn = dict(zip(accumulate(points["steps"]), accumulate(points["totals"]), strict=True))
    for step, end in pairwise(drawn):
        near = bisect_right(live.steps, step) - 1, bisect_right(live.steps, end - 1)
        highest = max(live.totals[slice(*near)])
        assert highest <= drawn[step] * points["unit"] < max(live.totals) + points["unit"]
        if end - step > 11:
            assert drawn[step] * points["unit"] < highest + points["unit"]


def test_a_memory_that_is_nearly_empty_is_drawn_at_the_size_of_its_buffers(report):
    configure("alloc.capacity = 1_000_000_000")
    write("build/t.csv", f"{HEADER}a,0,2,64,0\n")
    page = report("build")
    assert box(page.locator(".span"))[3] > 100
    expect(page.locator("details.card")).to_contain_text(f"up to {10**9:#x}")


def test_an_npus_fault_has_its_operation_its_bytes_and_the_tensor_that_it_hits(report):
    write("build/m.tflite", with_skip([copy(0, 256), copy(0, 240, (1, 2, 8))]))
    page = report("build")
    page.get_by_text("Show on the map").click()
    arena = figure(page, "operations in the arena")
    expect(arena.locator(".map")).to_be_focused()
    harm, access, tensor = entries(arena)
    assert says(harm, "16 bytes at 0xf0 ... operation 3")
    assert says(access, "output of ... abs ... 1x2x8 ... 16 bytes at 0xf0 ... operation 3")
    assert says(tensor, "skip ... 128 bytes at 0x80")
    drawn, column = box(arena.locator(".span.harm")), box(arena.locator("rect.culprit"))
    assert (drawn[0], drawn[2]) == (column[0], column[2])
    assert says(tip_at(arena.locator(".span.harm")).replace("\n", " "), "at fault ... abs ... skip")


def test_an_npus_race_has_both_operations(report):
    use = conv(Map(0, SHAPE), Map(256, SHAPE), [(1040, 32)], weight_region=SCRATCH)
    write("build/m.tflite", with_skip([dma((CONSTANTS, 0), 1024, 48), use]))
    harm, read, written = entries(figure(report("build"), "operations in the arena"))
    assert says(harm, "32 bytes at 0x410 ... operation 3")
    assert says(read, "weights of conv ... 32 bytes at 0x410 ... operation 3")
    assert says(written, "DMA ... 48 bytes at 0x400 ... operation 2")


def test_a_sound_model_has_what_each_operation_reads_and_writes(report):
    write("build/m.tflite", tflite.compiled())
    arena = figure(report("build"), "operations in the arena")
    for style, number in (("read", 2), ("write", 2), ("tensor", 3), ("fault", 0)):
        expect(arena.locator(f".span.{style}")).to_have_count(number)


def test_a_very_long_stream_is_drawn_near_its_fault(ipuart):
    write("build/m.tflite", with_skip([copy(0, 256)] * 6000 + [copy(0, 240, (1, 2, 8))]))
    ipuart("report", "build", "-o", "r.html")
    arena = report_data("r.html")["artifacts"][0]["figures"][0]
    assert says(arena["note"], "5,202 of 6,004")
    assert [fault["operation"] for fault in arena["faults"]] == [6002]


def test_every_real_fault_of_an_npu_is_on_a_map(corpus, ipuart):
    ipuart("report", corpus / "ethos-u", "-o", "r.html")
    found = 0
    for card in report_data("r.html")["artifacts"]:
        maps = [each for each in card["figures"] if each["type"] == "memory"]
        drawn = {(f["rule"], f["ordinal"]) for each in maps for f in each["faults"] if f["records"]}
        told = {(each["rule"], each["ordinal"]) for each in card["findings"]}
        told = {each for each in told if each[0].startswith("npu.") and each[0] != "npu.malformed"}
        assert told <= drawn, card["name"]
        found += len(told)
    assert found > 20

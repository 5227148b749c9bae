"""Memory maps, in real browsers."""

import re
from contextlib import chdir
from pathlib import Path

import pytest

from generators import alloc, builds
from pytest_ipuart._cli.main import main

from ..support import report_data, says, write
from .maps import HEADER, box, tip_at

expect = pytest.importorskip("playwright.sync_api").expect
# For each label of a map, the buffers under it.
UNDER_LABELS = """() => [...document.querySelectorAll(".map text")].map((text) => {
  const own = text.getBoundingClientRect();
  const under = [...text.closest("svg").querySelectorAll(".span:not(.scratch)")].filter((span) => {
    const other = span.getBoundingClientRect();
    return own.left + 1 < other.right && other.left < own.right - 1
      && own.top + 2 < other.bottom && other.top < own.bottom - 2;
  });
  return { text: text.textContent, inner: text.classList.contains("inner"), under: under.length };
})"""


@pytest.fixture(scope="session")
def chip(tmp_path_factory):
    """The report on a whole chip: two suspect tiles among 1,472 with a routine change."""
    folder = tmp_path_factory.mktemp("chip")
    builds.small_chip(folder / "old")
    builds.small_chip(folder / "new", shrunk=True, ending_early=(17, 900))
    words = ["report", folder / "new", "--golden", folder / "old", "-o", folder / "r.html"]
    assert main([*map(str, words), "--no-cache"]) == 1
    return folder / "r.html"


def test_every_tile_of_a_chip_has_its_map(chip):
    tiles = report_data(chip)["artifacts"]
    assert [each["figures"][0]["type"] for each in tiles] == ["memory"] * 1472
    assert chip.stat().st_size < 10_000_000


def test_the_first_screen_leads_to_a_suspect_buffer_on_its_map(opened, chip):
    page = opened(chip)
    expect(page.locator("h1")).to_have_text("◆ 1,472 drifted (2 suspect)")
    group = page.locator(".group").first
    expect(group).to_contain_text("suspect alloc.shorter 2 tiles (17, 900)")
    link = group.get_by_role("link", name="tile-900.json")
    expect(link).to_be_in_viewport()
    link.click()
    card = page.locator("details.current")
    expect(card.locator(".callout.changed")).to_have_text("◆ 1. request 144608")
    expect(card.locator(".span.changed")).to_be_in_viewport(ratio=0.99)
    expect(card.locator(".entry")).to_contain_text("steps 22 to 27; was steps 22 to 30")
    now, was = box(card.locator(".span.changed")), box(card.locator("rect.was"))
    assert was == pytest.approx([now[0], now[1], now[2] * 9 / 6, now[3]], abs=0.1)


def test_any_cell_of_the_grid_leads_to_a_map(opened, chip):
    page = opened(chip)
    assert page.locator(".chip a.suspect").count() == 2
    page.locator('.chip a[aria-label^="Tile 1234:"]').click()
    card = page.locator("details.current")
    expect(card).to_contain_text("tile-1234-")
    expect(card.locator(".span")).to_have_count(30)


def test_each_sort_of_change_is_marked_named_and_outlined(report):
    kept = "kept,0,9,40,0\n"
    write("old/t.csv", f"{HEADER}{kept}grown,0,2,64,64\nmoved,4,6,24,64\ngone,7,9,8,400\n")
    write("new/t.csv", f"{HEADER}{kept}grown,0,2,96,64\nmoved,4,6,24,200\nnew,0,1,300,512\n")
    page = report("new", "--golden", "old")
    expect(page.locator(".span.changed")).to_have_count(3)
    assert (page.locator(".span").count(), page.locator("rect.was").count()) == (4, 3)
    gone, grown, moved, new = sorted(t[5:] for t in page.locator(".entry").all_text_contents())
    assert says(gone, "gone ... was 8 bytes ... 0x190 ... alloc.removed")
    assert says(grown, "grown ... 96 bytes ... 0x40 ... 0 to 1 ... was 64 ... alloc.resized")
    assert says(moved, "moved ... 24 bytes ... 0xc8 ... 4 to 5 ... was ... 0x40 ... alloc.moved")
    assert says(new, "new ... 300 bytes ... 0x200 ... step 0 ... alloc.added")
    page.locator(".entry", has_text="buffer moved").click()
    expect(page.locator(".span.changed, rect.was")).to_have_count(2)
    expect(page.locator(".callout")).to_contain_text("3. buffer moved")


def test_a_strided_group_is_outlined_at_the_size_that_it_took(report):
    for folder, start in (("old", alloc.BOUNDARY), ("new", alloc.BOUNDARY + 4096)):
        dump = alloc.placed([alloc.request(1, 1, 2, 64, members=2, region1_stride=256)], [start])
        dump["assigned_root_spans"] = {root: [start, start + 512] for root in "12"}
        write(f"{folder}/t.json", dump)
    expect(report("new", "--golden", "old").locator(".entry").last).to_contain_text(
        "64 bytes in a span of 512 at 0x81000, steps 1 to 2; was at 0x80000"
    )


@pytest.mark.parametrize(
    ("old", "new", "outlines", "words"),
    [
        ("64,3-6,0", "64,3-6,256", 2, "in 2 pieces; was at 0x0 "),
        ("64,,0", "64,3-6,0", 1, "in 2 pieces; was in one piece"),
        ("64,3-6,0", "64,2-7,0", 2, "was in 2 other pieces"),
        ("64,0-9@16:32,0", "64,0-9@16:32,256", 1, "16 of its 64 bytes ... 0x110 ... was at 0x10"),
        ("64,,0", "0,,0", 1, "has no place; was 64 bytes at 0x0"),
        ("64,,0", "64,,", 1, "has no place; was 64 bytes at 0x0"),
    ],
    ids=["moved", "new gap", "wider gap", "window", "emptied", "unplaced"],
)
def test_an_outline_is_what_the_buffer_took(report, old, new, outlines, words):
    for folder, cells in (("old", old), ("new", new)):
        write(f"{folder}/t.csv", f"id,lower,upper,size,gaps,offset\nx,0,9,{cells}\ny,0,1,8,,999\n")
    page = report("new", "--golden", "old")
    assert says(page.locator(".entry").text_content(), words)
    expect(page.locator("rect.was")).to_have_count(outlines)


@pytest.fixture
def two_faults(report):
    far = "c,90,95,64,9000\nd,94,99,64,9032\n"
    write("build/t.csv", f"{HEADER}a,0,5,64,0\nb,4,9,64,32\nsound,40,50,900,4000\n{far}")
    page = report("build")
    expect(page.locator(".span.fault")).to_have_count(4)
    return page


def test_a_map_goes_through_its_findings_one_at_a_time(two_faults):
    page = two_faults
    for ordinal, names in ((1, "ab"), (2, "cd")):
        page.get_by_label("Next").click()
        expect(page.locator(".span")).to_have_count(2)
        assert sorted(text[-1] for text in page.locator(".callout").all_text_contents()) == [*names]
        expect(page.locator("figure").first).to_contain_text(f"buffer {names[0]} and buffer")
        assert page.evaluate("location.hash") == f"#t.csv?alloc.overlap:{ordinal}"
    page.get_by_text("Show on the map").first.click()
    expect(page.locator(".entry").first).to_contain_text("buffer a")
    page.locator(".span.fault").first.hover(position={"x": 2, "y": 2})
    expect(page.locator("#tip")).to_contain_text("at fault: alloc.overlap")


def test_a_map_zooms_and_pans(two_faults):
    page = two_faults
    sound = page.locator(".span:not(.fault)")
    whole = box(sound)
    area = sound.bounding_box()
    sound.dispatch_event("dblclick", {"clientX": area["x"], "clientY": area["y"]})
    close = box(sound)
    assert close[2:] == pytest.approx([2 * whole[2], 2 * whole[3]], abs=0.1)
    page.locator(".map").scroll_into_view_if_needed()
    frame = page.locator(".map").bounding_box()
    page.mouse.move(frame["x"] + 300, frame["y"] + 200)
    page.mouse.down()
    page.mouse.move(frame["x"] + 360, frame["y"] + 170, steps=3)
    page.mouse.up()
    assert box(sound)[:2] == pytest.approx([close[0] + 60, close[1] - 30], abs=1.5)
    page.locator(".map").focus()
    page.keyboard.press("0")
    assert box(sound) == whole
    page.keyboard.press("+")
    before = box(sound)
    page.keyboard.press("Shift+ArrowRight")
    assert box(sound)[0] < before[0]
    page.get_by_text("Whole map").click()
    assert box(sound) == whole


@pytest.mark.parametrize("way", ["button", "key"])
def test_zooming_keeps_the_fault_in_the_middle(report, way):
    write("build/t.csv", f"{HEADER}wide,0,1000,64,0\na,0,900,4096,90000\nb,899,999,64,94080\n")
    page = report("build")
    expect(page.locator(".span.fault")).to_have_count(2)
    for _ in range(8):
        page.get_by_label("Zoom in").click() if way == "button" else page.press(".map", "+")
        expect(page.locator(".span.fault")).to_have_count(2)
    a, b = sorted(map(box, page.locator(".span.fault").all()))
    assert min(a[0] + a[2] - b[0], b[1] + b[3] - a[1]) > 10


def test_a_tip_names_all_that_is_under_the_pointer_and_the_smallest_first(report):
    rows = "small,4,5,64,512\nlarge,0,9,1024,0\nthin,0,9,1,1024\nabove,0,9,999,1025\n"
    write("build/t.csv", HEADER + rows)
    page = report("build")
    expect(page.locator(".span")).to_have_count(4)
    by_area = sorted(page.locator(".span").all(), key=lambda span: box(span)[2] * box(span)[3])
    thin, small = (re.findall(r"^buffer (\w+)", tip_at(span), re.MULTILINE) for span in by_area[:2])
    assert {thin[0], small[0]} == {"thin", "small"}
    assert ["small", "large"] in (thin, small)


def test_a_tip_does_not_outlast_what_it_names(two_faults):
    page = two_faults
    for move in (lambda: page.press(".map", "+"), lambda: page.evaluate("scrollBy(0, -60)")):
        page.press(".map", "0")
        assert "sound" in tip_at(page.locator(".span:not(.fault)"))
        move()
        expect(page.locator("#tip")).to_be_hidden()


def test_a_crowded_map_draws_its_faults_and_says_what_it_leaves_out(report):
    rows = "".join(f"b{n},{n},{n + 1},64,64\n" for n in range(3100))
    write("build/t.csv", f"{HEADER}{rows}x,0,2,1,0\ny,1,2,1,0\n")
    page = report("build")
    expect(page.locator(".span.fault")).to_have_count(2)
    expect(page.get_by_text("102 more buffers")).to_be_visible()
    page.get_by_label("Zoom in").click()
    expect(page.get_by_text("more buffers")).to_have_count(0)


@pytest.mark.parametrize("width", [390, 1280])
def test_no_label_lies_on_another_buffer(report, width):
    dump = alloc.tile(0)
    write("old/tile.json", dump)
    builds.free_too_early(dump)
    builds.shrink_largest_value(dump)
    write("new/tile.json", dump)
    builds.vela_models(Path("new"))
    builds.jax_dump(Path("old"))
    builds.jax_dump(Path("new"), checkpoint=False)
    page = report("new", "--golden", "old", width=width)
    expect(page.locator(".map svg")).to_have_count(8)
    labels = page.evaluate(UNDER_LABELS)
    for turn in page.get_by_label("Next").all() * 2:
        turn.click()
        labels += page.evaluate(UNDER_LABELS)
    assert any(each["inner"] for each in labels)
    assert [each for each in labels if each["under"] != each["inner"]] == []


@pytest.fixture(scope="session")
def report_on_the_corpus(corpus, tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpus")
    with chdir(folder):
        main(["report", str(corpus), "-o", "r.html", "--no-cache"])
    return folder / "r.html"


def test_every_real_artifact_is_drawn(opened, report_on_the_corpus):
    page = opened(report_on_the_corpus)
    more = page.locator("main > section > div > div > button.more")
    while more.is_visible():
        more.click()
    page.evaluate("document.querySelectorAll('details').forEach((each) => { each.open = true; })")
    artifacts = report_data(report_on_the_corpus)["artifacts"]
    figures = [figure for each in artifacts for figure in each["figures"]]
    expect(page.locator("figure")).to_have_count(len(figures), timeout=60_000)
    maps = sum(figure["type"] == "memory" for figure in figures)
    expect(page.locator(".map svg")).to_have_count(maps, timeout=60_000)
    assert maps > 50
    assert not re.search("NaN|undefined|Infinity", page.inner_html("main"))

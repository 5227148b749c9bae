"""The report as a page, in real browsers: links, search, focus, and small screens."""

import re
import shutil
from datetime import UTC, datetime, timedelta
from importlib.metadata import version
from pathlib import Path

import pytest

from generators import alloc, builds, partition, runtime
from generators.patch import call

from ..support import says, write

expect = pytest.importorskip("playwright.sync_api").expect
HOSTILE = "</script><img src=x onerror=alert(1)>"
LONG = "/a_name_with_no_place_to_break" * 6


@pytest.fixture
def tiles(report):
    def of_number(number, **options):
        for tile in range(number):
            builds.write_tile(Path("build"), alloc.tile(tile, 6))
        return report("build", **options)

    return of_number


def address(page):
    return page.evaluate("location.hash")


def names(page):
    expect(page.locator("[aria-busy=true]")).to_have_count(0)
    return [re.sub("-[0-9a-f]{16}", "", n) for n in page.locator("summary .name").all_inner_texts()]


def test_the_header_gives_the_installed_version(tiles):
    expect(tiles(1).get_by_text(f"ipuart {version('pytest-ipuart')}")).to_be_visible()


def test_it_opens_on_the_failures_and_each_leads_to_its_cause(example):
    page = example("faulty")
    assert page.inner_text("h1") == "✕ 4 failed, 4 drifted (2 suspect)"
    failed = page.locator("section").first
    for name, rule, evidence in [
        ("tile-2", "alloc.overlap", "✕ 1. request"),
        ("patch-calls", "patch.alignment", "Words by phase and tile"),
        ("classifier", "partition.fatal", "CPU: 100.0%"),
        ("allreduce", "collective.race", "(1) step 1: re s[0] -> i[1]"),
    ]:
        expect(failed).to_contain_text(rule)
        failed.get_by_role("link", name=name).click()
        expect(page.locator("details.current")).to_contain_text(evidence)
        expect(page.locator("details.current > summary")).to_be_in_viewport()


@pytest.fixture
def with_own_test(pytester, opened):
    def run(test, *options):
        builds.example(Path("build"))
        write("test_own.py", f"import pytest\nfrom pytest_ipuart import *\n{test}")
        report = ["--ipu-artifacts=build", "--snapshot-update", "--ipu-report=report.html"]
        assert pytester.runpytest(*report, *options).ret == 1
        return opened()

    return run


@pytest.mark.parametrize(
    ("test", "options"),
    [
        ("def test_it(ipu_alloc): assert ipu_alloc.tile != 2", []),
        ("def test_it(ipu_alloc): assert ipu_alloc.tile != 2", ["-n2"]),
        (
            "@pytest.mark.parametrize('n', [2])\n"
            "def test_it(ipu_alloc, n):\n tile = ipu_alloc.tile\n assert tile != n",
            [],
        ),
        (
            "def test_it(ipu_artifacts):\n first = ipu_artifacts[0]\n for each in ipu_artifacts:\n"
            "  assert each.facts.get('tile') != 2",
            [],
        ),
        (
            "def test_it(ipu_alloc):\n"
            """ exec("assert a.tile != 2, 'assert 2 != 2'", {}, {"a": ipu_alloc})""",
            [],
        ),
    ],
    ids=["fixture", "xdist", "parameters", "loop", "no source"],
)
def test_the_card_on_which_a_users_test_fails_is_red(with_own_test, test, options):
    page = with_own_test(test, *options)
    assert page.inner_text("h1") == "✕ 1 test failed"
    expect(page.locator("details.failed .name").first).to_contain_text("tiles/tile-2-")
    assert page.locator("details.failed").count() == 1
    expect(page.locator(".chip a.failed")).to_have_text("✕ 2")
    page.get_by_text("its artifact").click()
    expect(page.locator("details.current")).to_contain_text("assert 2 != 2")


@pytest.mark.parametrize("folder", ["build", "link"])
@pytest.mark.parametrize(
    "body",
    [
        "assert not load('{}/allreduce.xml')",
        "a = load('{}/allreduce.xml')\n assert not (\n a), '" + "x/" * 3000 + "y" * 300 + "'",
    ],
    ids=["by its path", "by a variable, beside text that is too long for a path"],
)
def test_a_test_that_loads_its_artifact_marks_its_card(with_own_test, body, folder):
    Path("link").symlink_to("build")
    page = with_own_test(f"def test_it():\n {body.format(folder)}")
    expect(page.locator("details.failed > summary .name")).to_have_text("allreduce.xml")


def test_a_test_on_a_namesake_from_elsewhere_leaves_the_card_alone(with_own_test):
    builds.example(Path("other"))
    page = with_own_test("def test_it():\n a = load('other/allreduce.xml')\n assert not a.facts")
    assert (page.inner_text("h1"), page.locator("details.failed").count()) == ("✕ 1 test failed", 0)


def test_many_failures_of_one_test_are_tallied_and_in_order(with_own_test):
    page = with_own_test("@pytest.mark.parametrize('n', range(12))\ndef test_it(n): assert 0")
    assert says(page.locator(".tally").text_content(), "test_own.py::test_it12 failures")
    expect(page.locator(".card.failed .name")).to_contain_text([f"[{n}]" for n in range(4)])


def test_the_first_screen_says_which_compilation_is_meant(report):
    runs = partition.classifier(cpu=7, npu=0) + partition.classifier(cpu=2, npu=6)
    write("build/run.log", partition.render(runs))
    expect(report("build").locator("section").first).to_contain_text("compilation 1 of 2")


def test_search_finds_a_failed_test(with_own_test):
    page = with_own_test("def test_budget(ipu_patches): assert 0\ndef test_alone(): assert 0")
    for query, cards in (
        ("test_budget", ["tiles/patch-calls.json"]),
        ("test_own.py::test_alone", []),
    ):
        page.get_by_label("Search").fill(query)
        assert [name for name in names(page) if "::" not in name] == cards
        expect(page.locator("div.card.failed:visible")).to_contain_text(query)


@pytest.fixture
def many_failures(report):
    for number in range(9):
        overlaps = "".join(f"a{n},{n},{n + 1},8,8,0\nb{n},{n},{n + 1},8,8,0\n" for n in range(60))
        rows = overlaps if number < 7 else "odd,0,1,8,8,3\n"
        write(f"build/t{number}.csv", f"id,lower,upper,size,alignment,offset\n{rows}")
    return report("build")


def test_many_failures_start_with_a_tally_that_leads_to_them(many_failures):
    page = many_failures
    overlaps, misaligned = page.locator(".tally .row").all_inner_texts()
    assert says(overlaps.replace("\n", " "), "alloc.overlap ... 420 errors ... 7 artifacts")
    assert says(misaligned.replace("\n", " "), "alloc.alignment ... 2 errors ... 2 artifacts")
    page.locator(".tally").get_by_text("alloc.alignment").click()
    assert names(page) == ["t7.csv", "t8.csv"]
    page.evaluate("history.back()")
    expect(page.locator(".tally").get_by_text("alloc.alignment")).to_be_focused()


def test_what_is_cut_from_the_failures_is_counted(many_failures):
    failed = many_failures.locator("section").first
    expect(failed.locator(".rest")).to_have_text(["and 58 more errors"] * 4)
    expect(failed.locator("> div > button.more")).to_contain_text("5 left")
    failed.locator(".rest a").first.click()
    card = many_failures.locator("details.current")
    expect(card).to_contain_text("46 left")
    expect(card).to_contain_text("10 more are left out")


def test_a_withdrawn_report_says_why(example, ipuart, opened):
    example("good")
    ipuart("report", "nowhere", "-o", "report.html")
    page = opened()
    assert says(page.inner_text("h1"), "✕ ... not finish")
    assert says(page.inner_text("main"), "nowhere ... no such file")


def test_a_plans_race_is_drawn_among_its_operations(report):
    builds.execution_plans(Path("build"), faulty=True)
    card = report("build", address="#allgather.json").locator("details.current")
    for words in ("(1) op 3: put o[1] -> o[1]@0", "(2) op 4: signal to gpu 0", "Traffic between"):
        expect(card).to_contain_text(words)


def test_drift_is_drawn_beside_the_golden(example):
    page = example("drifted")
    assert page.inner_text("h1") == "◆ 4 drifted"
    for words in ("The change in words", "kernel 17x17", "its place in the golden"):
        expect(page.locator("main")).to_contain_text(words)
    expect(page.locator(".curve.golden").first).to_be_attached()


def test_a_link_leads_to_the_same_tile_in_the_next_report(example):
    page = example("good")
    page.locator(".chip a").nth(2).click()
    link = address(page)
    shutil.rmtree("build")
    card = example("faulty", address=link).locator("details.current")
    expect(card).to_contain_text("tiles/tile-2-")
    assert link == "#tiles/tile-2.json"


def test_a_link_takes_any_name_and_says_when_there_is_no_such_artifact(report, opened):
    name = "a b#c%d&e+é.csv"
    write(f"build/{name}", alloc.table(4, lanes=2))
    page = report("build")
    page.locator("summary").click()
    page.locator("summary").click()
    expect(opened(address=address(page)).locator("details.current")).to_contain_text(name)
    expect(opened(address="#gone%.csv").locator("main")).to_contain_text("no artifact called gone%")


def test_a_dead_link_is_noticed_from_anywhere_on_the_page(tiles):
    page = tiles(60, address="#tile-59.json")
    expect(page.locator("details.current")).to_be_in_viewport()
    page.evaluate("location.hash = '#nothing'")
    expect(page.get_by_text("no artifact called nothing")).to_be_in_viewport()


def test_opening_and_closing_a_card_updates_the_address(tiles):
    page = tiles(12)
    summary = page.locator("summary", has_text="tile-7-")
    summary.click()
    assert address(page) == "#tile-7.json"
    summary.click()
    assert address(page) == ""


def test_back_returns_the_focus_to_the_link(tiles):
    page = tiles(120)
    cells = page.locator(".chip a")
    cells.nth(110).click()
    expect(page.locator("details.current > summary")).to_be_focused()
    page.evaluate("history.back()")
    expect(cells.nth(110)).to_be_focused()
    expect(cells.nth(110)).to_be_in_viewport()
    page.evaluate("history.forward()")
    expect(page.locator("details.current > summary")).to_be_focused()


def test_back_and_forward_show_what_the_address_names(tiles):
    page = tiles(60)
    page.locator(".chip a").nth(41).click()
    page.get_by_label("Search").press_sequentially("tile 7")
    page.locator("summary", has_text="tile-7-").click()
    card, search = page.locator("details.current > summary"), page.get_by_label("Search")
    for way, wanted, query in [
        (-1, "#?tile%207", "tile 7"),
        (-1, "#tile-41.json", ""),
        (2, "#tile-7.json", "tile 7"),
    ]:
        page.evaluate(f"history.go({way})")
        page.wait_for_url(f"**{wanted}", wait_until="commit")
        expect(search).to_have_value(query)
        if "?" in wanted:
            expect(card).to_have_count(0)
            assert names(page) == ["tile-7.json"]
        else:
            expect(card).to_contain_text(wanted[1:-5] + "-")
            expect(card).to_be_in_viewport()


def test_a_topic_and_its_search_come_back(report):
    write("build/t.csv", "id,lower,upper,size,offset\nimage,0,2,64,0\nother,0,2,64,0\n")
    page = report("build")
    page.get_by_label("Search").press_sequentially("image")
    expect(page.locator(".callout.found")).to_be_attached()
    page.get_by_label("Next").click()
    assert address(page) == "#t.csv?alloc.overlap:1"
    page.evaluate("location.hash = '#t.csv'")
    expect(page.locator("select")).to_have_value("All that is marked")
    page.evaluate("history.back()")
    expect(page.get_by_label("Search")).to_have_value("image")
    expect(page.locator("select")).to_have_value(re.compile("alloc.overlap"))


def test_a_search_has_an_address(tiles, opened):
    page = tiles(12)
    page.get_by_label("Search").fill("tile 3")
    assert names(opened(address=address(page))) == ["tile-3.json"]


def test_show_more_takes_the_focus_to_what_it_adds(tiles):
    page = tiles(40)
    page.get_by_text("Show more (20 left)").click()
    expect(page.locator("summary", has_text="tile-20-")).to_be_focused()


def test_search_takes_a_tile_a_file_or_a_rule(report):
    for number in (1, 10, 100, 1000, 1001):
        dump = alloc.tile(number, 40)
        if number == 100:
            builds.free_too_early(dump)
        file = builds.write_tile(Path("build"), dump)
    page = report("build")
    for query, found in {
        "tile 1000": [1000],
        " Tile 10 ": [10],
        "tile-100": [100, 1000, 1001],
        "tile-10.json": [10],
        file.name: [1001],
        f"/ci/build/{file.name}": [1001],
        f"build/{file.name}::golden": [1001],
        "build/tile-10.json": [10],
        "alloc.overlap": [100],
        "tile 100 overlap": [100],
        "tile 7": [],
    }.items():
        page.get_by_label("Search").fill(query)
        assert names(page) == [f"tile-{number}.json" for number in found], query
    expect(page.get_by_text("Nothing matches “tile 7”")).to_be_in_viewport()
    page.get_by_label("Search").fill("")
    assert len(names(page)) == 5
    expect(page.locator(".chip")).to_be_visible()


def test_every_operator_on_the_cpu_can_be_found_by_name(report):
    many = [partition.unsupported(f"/layer{n}/Erf", "erf") for n in range(900)]
    write("build/large.log", partition.render(partition.classifier(many, cpu=905)))
    write("build/small.log", partition.render(partition.classifier()))
    page = report("build")
    page.get_by_label("Search").fill("small softmax")
    assert names(page) == ["small.log"]
    page.get_by_label("Search").fill("/layer871/")
    assert names(page) == ["large.log"]
    register = page.locator("figure", has_text="by name")
    expect(register.locator("tbody tr")).to_have_count(1)
    expect(register).to_contain_text("/layer871/Erf")
    page.keyboard.press("Enter")
    expect(register.locator("tbody tr")).to_be_in_viewport()
    register.locator("input").fill("layer900")
    expect(register).to_contain_text("Nothing matches.")


def test_search_finds_a_buffer_and_points_it_out(report):
    long = "/".join(f"block{n}" for n in range(30))
    rows = "".join(f"tmp_{n},{n},{n + 1},64,0\n" for n in range(200))
    write("build/a.csv", f"id,lower,upper,size,offset\n{rows}")
    write("build/b.csv", f"id,lower,upper,size,offset\n{long},0,1,64,0\n")
    page = report("build")
    for query in (long, "block15/", f"{long[:40]}...{long[-20:]}"):
        page.get_by_label("Search").fill(query)
        assert names(page) == ["b.csv"]
    page.get_by_label("Search").fill("TMP_17")
    page.keyboard.press("Enter")
    card = page.locator("details.current")
    expect(card.locator(".callout.found")).to_have_text("► 1. buffer tmp_17")
    expect(card.locator(".span.found")).to_be_in_viewport()


def test_search_finds_a_provider(report):
    write("build/a.log", runtime.detector())
    write("build/b.log", runtime.log(runtime.library_missing(), runtime.not_created()))
    page = report("build")
    for query, found in (("QNNExecutionProvider", ["a.log"]), ("cuda", ["b.log"]), ("coreml", [])):
        page.get_by_label("Search").fill(query)
        assert names(page) == found


@pytest.mark.parametrize("width", [390, 1280])
def test_the_grids_axes_add_up_to_a_tiles_number(tiles, width):
    page = tiles(140, width=width)
    cell = page.locator('.chip a[aria-label^="Tile 115:"]').bounding_box()

    def in_line(style, side):
        labels = page.locator(f".chip .{style}").all()
        return next(e.inner_text() for e in labels if abs(e.bounding_box()[side] - cell[side]) < 2)

    assert (in_line("start", "y"), in_line("column", "x")) == ("100", "+15")


def test_the_keyboard_reaches_a_tile_and_its_spans(example):
    page = example("good")
    page.locator(".chip a").first.focus()
    page.keyboard.press("ArrowRight")
    assert page.inner_text("#tip").startswith("Tile 1:")
    page.keyboard.press("Enter")
    expect(page.locator("details.current > summary")).to_be_focused()
    expect(page.locator("details.current .map svg")).to_be_visible()
    for key in ["Tab"] * 4 + ["ArrowRight"]:
        page.keyboard.press(key)
    assert "bytes at [0x" in page.inner_text("#tip")


@pytest.mark.parametrize("target", [".chip a:nth-of-type(2)", ".map"])
def test_alt_left_is_left_to_the_browser(example, target):
    press = """(node, altKey) => !node.dispatchEvent(new KeyboardEvent("keydown",
        { key: "ArrowLeft", altKey, bubbles: true, cancelable: true }))"""
    page = example("good")
    expect(page.locator(".map svg").first).to_be_visible()
    is_taken = [page.locator(target).first.evaluate(press, with_alt) for with_alt in (True, False)]
    assert is_taken == [False, True]


def test_nothing_spills_from_a_phone(report):
    builds.example(Path("old"))
    builds.example(Path("build"), "faulty")
    builds.small_chip(Path("build/chip"), 200)
    builds.jax_dump(Path("build"))
    write(f"build/{LONG[1:150].replace('/', '')}.csv", f"id,lower,upper,size\n{LONG},0,1,8\n")
    fallback = partition.assigned(LONG, LONG, LONG)
    write("build/long.log", partition.render(partition.classifier([fallback])))
    page = report("build", "--golden", "old", width=390)
    page.locator("main > section > div > div > button.more").click()
    page.evaluate("document.querySelectorAll('details').forEach((each) => { each.open = true; })")
    expect(page.locator("details.card:not(:has(.body)), .map:empty")).to_have_count(0)
    spilling = page.evaluate("""() => [...document.querySelectorAll("main *:not(.scrolls *)")]
        .filter((node) => node.getBoundingClientRect().right > innerWidth)
        .map((node) => node.outerHTML.slice(0, 80))""")
    assert spilling == []
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_a_wide_table_scrolls_on_a_phone(report):
    runs = partition.classifier(cpu=7, npu=1) + partition.classifier(cpu=2, npu=6)
    write("build/run.log", partition.render(runs))
    holder = report("build", width=390).locator("figure .scrolls").first
    holder.focus()
    last = holder.locator("th").last
    expect(last).not_to_be_in_viewport()
    for _ in range(20):
        holder.press("ArrowRight")
    expect(last).to_be_in_viewport(ratio=0.9)


def test_a_tap_shows_details(report, browser):
    if browser.browser_type.name != "chromium":
        pytest.skip("only Chromium can be made to have a touch screen")
    write("build/t.csv", "id,lower,upper,size,offset\nonly,0,2,64,0\n")
    page = report("build", width=390, has_touch=True)
    page.locator(".span").tap()
    expect(page.locator("#tip")).to_contain_text("buffer only")
    expect(page.locator("#tip")).to_be_in_viewport(ratio=1)
    page.locator("figcaption").first.tap()
    expect(page.locator("#tip")).to_be_hidden()


def test_it_follows_the_dark_scheme(example, browser):
    if browser.browser_type.name != "chromium":
        pytest.skip("only Chromium can be made to change its scheme")
    pages = (example("good", color_scheme=scheme) for scheme in ("light", "dark"))
    colours = {page.evaluate("getComputedStyle(document.body).backgroundColor") for page in pages}
    assert len(colours) == 2


def test_backticks_in_a_name_stay(report):
    for folder, name in (("old", "gone`a`b.csv"), ("old", "t.csv"), ("new", "t.csv")):
        write(f"{folder}/{name}", "id,lower,upper,size,offset\na,0,2,8,0\n")
    write("new/gone`a`b.csv", "id,lower,upper,size,offset\na,0,2,8,0\nb,0,2,8,0\n")
    assert "goneab" not in report("new", "--golden", "old").inner_text("main")


def test_text_from_artifacts_stays_text(report):
    write("build/table", f"id,lower,upper,size,offset\n{HOSTILE},0,2,8,0\nb,0,2,8,0\n")
    write("build/calls", {"calls": [call(address=1, helper=HOSTILE)]})
    fallback = partition.assigned(f"\u202e{HOSTILE}", HOSTILE, HOSTILE)
    write("build/log", partition.render(partition.classifier([fallback])))
    page = report("build")
    expect(page.locator(".callout", has_text="</script>")).to_be_visible()
    text = page.inner_text("main")
    assert page.locator("img").count() == 0
    assert (text.count(HOSTILE) > 4, "\u202e" in text, "\\u202e" in text) == (True, False, True)


@pytest.mark.parametrize(("minutes", "age"), [(55, None), (65, "1 hour old"), (4400, "3 days old")])
def test_an_old_page_says_how_old_it_is(ipuart, opened, minutes, age):
    write("build/t.csv", "id,lower,upper,size,offset\na,0,9,64,0\n")
    ipuart("report", "build", "-o", "report.html")
    then = datetime.now(UTC) - timedelta(minutes=minutes)
    text = Path("report.html").read_text(encoding="utf-8")
    write("report.html", re.sub(r'"time":"[^"]*"', f'"time":"{then:%Y-%m-%d %H:%M:%S} UTC"', text))
    remarks = opened().locator(".remark").all_text_contents()
    assert [age in each for each in remarks if " old" in each] == [True] * bool(age)

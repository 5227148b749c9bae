"""The HTML report, in a real browser."""

import os
import shutil
from pathlib import Path

import pytest

from generators import alloc, builds, partition
from generators.patch import call
from pytest_ipuart._report import content

from .support import ROOT, write

HOSTILE = "</script><img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def browser():
    chromium = os.environ.get("IPUART_CHROMIUM") or shutil.which("chromium")
    if not chromium:
        pytest.skip("no chromium on PATH; install it, or set IPUART_CHROMIUM")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def report(browser, ipuart):
    """Opens the report on a folder. The page must raise no error and ask for nothing."""
    page, complaints = browser.new_page(), []
    page.on("pageerror", complaints.append)
    page.on("dialog", complaints.append)
    page.on("console", lambda message: complaints.append(message.text))
    page.on(
        "request", lambda request: request.url.startswith("file:") or complaints.append(request)
    )

    def open_report(folder, *arguments):
        ipuart("report", folder, "-o", "report.html", *arguments)
        page.goto("about:blank")
        page.goto(Path("report.html").resolve().as_uri())
        return page

    yield open_report
    page.close()
    assert complaints == []


def example(report, variant):
    builds.example(Path("build"), variant)
    return report("build", "--golden", ROOT / "golden")


def test_it_opens_on_the_failures_and_each_leads_to_its_cause(report):
    page = example(report, "faulty")
    assert page.inner_text("h1") == "✕ 4 failed"
    for name, rule, evidence in [
        ("tile-2", "alloc.overlap", "✕ request"),
        ("patch-calls", "patch.alignment", "Words by phase and tile"),
        ("classifier", "partition.fatal", "CPU: 100.0%"),
        ("allreduce", "collective.race", "(1) step 1: re s[0] -> i[1]"),
    ]:
        assert rule in page.locator("section").first.inner_text()
        page.locator("a.name", has_text=name).click()
        entry = page.locator("details:target")
        assert entry.bounding_box()["y"] < 100
        assert evidence in entry.text_content()


def test_a_plans_race_is_drawn_among_its_operations(report):
    builds.execution_plans(Path("build"), faulty=True)
    page = report("build")
    page.locator("a.name", has_text="allgather").click()
    card = page.locator("details:target").text_content()
    assert "(1) op 3: put o[1] -> o[1]@0" in card
    assert "(2) op 4: signal to gpu 0" in card
    assert "Traffic between GPUs" in card


def test_spans_at_fault_are_marked_and_explain_themselves(report):
    page = example(report, "faulty")
    assert page.locator(".span.fault").count() == 2
    page.get_by_text("Zoom to the faults").click()
    page.locator(".span.fault").last.hover()
    assert "at fault: alloc.overlap" in page.inner_text("#tip")


def test_drift_is_drawn_beside_the_golden(report):
    page = example(report, "drifted")
    text = page.inner_text("main")
    assert page.inner_text("h1") == "◆ 4 drifted"
    assert all(
        words in text for words in ("Change from the golden", "kernel 17x17", "from the golden")
    )
    assert page.locator(".curve.golden").count() > 0


def test_the_keyboard_reaches_a_tile_and_its_spans(report):
    page = example(report, "good")
    page.locator(".chip a").first.focus()
    page.keyboard.press("ArrowRight")
    assert page.inner_text("#tip").startswith("Tile 1:")
    page.keyboard.press("Enter")
    page.wait_for_selector("details:target summary:focus")
    page.keyboard.press("Tab")
    page.keyboard.press("ArrowRight")
    assert "bytes at [0x" in page.inner_text("#tip")


def test_it_follows_the_dark_scheme(report):
    page, colours = example(report, "good"), set()
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        colours.add(page.locator("body").evaluate("body => getComputedStyle(body).backgroundColor"))
    assert len(colours) == 2


def test_text_from_artifacts_stays_text(report):
    write("build/table", f"id,lower,upper,size,offset\n{HOSTILE},0,2,8,0\nb,0,2,8,0\n")
    write("build/calls", {"calls": [call(address=1, helper=HOSTILE)]})
    write(
        "build/log",
        partition.render(partition.classifier([partition.assigned(HOSTILE, HOSTILE, HOSTILE)])),
    )
    page = report("build")
    assert page.locator("img").count() == 0
    assert page.inner_text("main").count(HOSTILE) > 4


def test_if_only_some_tiles_have_a_map_they_are_the_failing_and_the_tightest(report, monkeypatch):
    monkeypatch.setattr(content, "_MOST_DRAWN", 3)
    for tile in range(100):
        dump = alloc.placed(
            [alloc.request(1, 1, 1, 8 + tile)], [alloc.BOUNDARY + (tile == 5)], tile=tile
        )
        write(f"build/tile-{tile}.json", dump)
    page = report("build")
    assert "3 of 100 tiles are drawn" in page.inner_text("#chip")
    for tile, has_map in ((5, True), (99, True), (98, True), (40, False)):
        page.locator(".chip a").nth(tile).click()
        entry = page.locator("details[open]", has_text=f"tile-{tile}.json")
        assert ("Memory map" in entry.inner_text()) == has_map


def test_every_real_artifact_is_drawn(report, corpus):
    page = report(corpus)
    page.get_by_text("Show more").last.click()
    page.evaluate("document.querySelectorAll('details').forEach((entry) => { entry.open = true; })")
    page.locator("details").last.locator("dl").wait_for(state="attached")
    assert page.locator("details figure").count() > 100
    assert not any(word in page.inner_html("main") for word in ("NaN", "undefined", "Infinity"))

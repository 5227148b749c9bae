import os
import shutil
from functools import cache, partial
from pathlib import Path

import pytest

from generators import builds

from ..support import ROOT

PROGRAMS = {"chromium": ["chromium"], "firefox": ["firefox-esr", "firefox"]}


@pytest.fixture(scope="package", params=PROGRAMS)
def browser(request):
    name, variable = request.param, f"IPUART_{request.param.upper()}"
    found = filter(None, [os.environ.get(variable), *map(shutil.which, PROGRAMS[name])])
    if not (program := next(found, None)):
        pytest.skip(f"no {name} on PATH; install it, or set {variable}")
    api = pytest.importorskip("playwright.sync_api")
    api.expect.set_options(timeout=30_000)  # the default of 5 s is too short on a busy machine
    with api.sync_playwright() as playwright:
        stock = {"channel": "moz-firefox"} if name == "firefox" else {}
        yield getattr(playwright, name).launch(executable_path=program, **stock)


def watched_page(browser, complaints, **options):
    page = browser.new_page(**options)
    for event in ("pageerror", "dialog"):
        page.on(event, lambda what: complaints.append(what))
    page.on("console", lambda message: complaints.append(message.text))
    page.on("request", lambda r: r.url.startswith(("file:", "data:")) or complaints.append(r))
    return page


@pytest.fixture(scope="package")
def tabs(browser):
    """The tab for each set of options, and all their complaints. A new tab is slow to open."""
    complaints = []
    return cache(partial(watched_page, browser, complaints)), complaints


@pytest.fixture
def opened(tabs):
    """Opens a report in place of the last. The page must raise no error and ask for nothing."""
    tab_with, complaints = tabs
    complaints.clear()

    def open_page(path="report.html", address="", *, width=1280, **options):
        page = tab_with(**options)
        page.goto("about:blank")
        page.mouse.move(0, 0)
        page.set_viewport_size({"width": width, "height": 800})
        page.goto(Path(path).resolve().as_uri() + address)
        return page

    yield open_page
    assert complaints == []


@pytest.fixture
def report(opened, ipuart):
    def write_and_open(folder, *arguments, **options):
        ipuart("report", folder, "-o", "report.html", *arguments)
        return opened(**options)

    return write_and_open


@pytest.fixture
def example(report):
    def of_variant(variant, **options):
        builds.example(Path("build"), variant)
        return report("build", "--golden", ROOT / "golden", **options)

    return of_variant

"""The cards of patch documents and tables."""

import json
from copy import deepcopy
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from generators import patch_documents
from pytest_ipuart._formats import kind_named
from pytest_ipuart._kinds.patch.model import Patches
from pytest_ipuart._kinds.patch.records import Call

from ..support import artifact, changes, findings, flat, golden_of, report_data, write

HOSTILE = "</script><img src=x onerror=alert(1)>"
KIND = kind_named("patch")


def document(*patches, start=0x1000, size=0x1000, name=".text"):
    """Each patch is its offset in the one section, its width and its target."""
    return {
        "ipuart": "patch",
        "sections": [{"name": name, "address": start, "size": size, "alignment": 4}],
        "patches": [{"address": start + at, "width": n, "target": to} for at, n, to in patches],
    }


def drawn(new, old=None):
    new, golden = artifact(new), old and KIND.canonical(artifact(old))
    return flat(list(KIND.figures(new, list(KIND.check(new, ())), golden)))


@pytest.fixture
def card(report):
    def open_card(new, old=None, **options):
        write("new/p.json", json.dumps(new))
        write("old/p.json", json.dumps(old or new))
        page = report("new", "--golden", "old", address="#p.json", **options)
        page.locator("rect.section").first.scroll_into_view_if_needed()
        return page

    return open_card


def spans(page, style):
    """Where the marks of the first strip start and end, as parts of the section's width."""
    strip = page.locator(".strip").first
    measure = "(all) => all.map((e) => [e.x.baseVal.value, e.width.baseVal.value])"
    ((left, whole),) = strip.locator("rect.section").evaluate_all(measure)
    marks = strip.locator(f"rect.patch.{style}").evaluate_all(measure)
    return [((x - left) / whole, (x + width - left) / whole) for x, width in marks]


def tip_over(page, mark):
    box = mark.bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    return page.inner_text("#tip")


@pytest.mark.parametrize(("start", "width"), [(0x1000, 1280), (2**63, 390)])
def test_each_patch_lies_at_its_place(card, start, width):
    stated = document((0, 1, "a"), (0x400, 0x400, "b"), (0xFFC, 4, "c"), start=start, name=HOSTILE)
    page = card(stated, width=width)
    found = spans(page, "plain")
    assert [at for span in found for at in span] == pytest.approx([0, 0, 0.25, 0.5, 1, 1], abs=0.01)
    assert all(0 <= low < high <= 1 for low, high in found)
    assert page.locator(".strip text").all_text_contents() == [hex(start), hex(start + 0x1000)]
    assert page.inner_text(".strip .name") == HOSTILE
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_the_tooltip_names_all_that_share_the_pixel_and_no_other(card):
    page = card(document((0, 4, HOSTILE), (4, 4, "twin"), (0x80000, 4, "far"), size=0x100000))
    near, far = (tip_over(page, mark) for mark in page.locator("rect.patch").all())
    assert [name in near for name in (HOSTILE, "twin", "far")] == [True, True, False]
    assert [name in far for name in (HOSTILE, "twin", "far")] == [False, False, True]
    page.focus(".strip-holder")
    page.keyboard.press("ArrowRight")
    assert page.inner_text("#tip") == near


def test_faults_are_named_and_drawn_on_their_side_of_the_section(card):
    faulty = [(-64, 4, "below"), (0x802, 4, "odd"), (0xFFC, 8, "over"), (0x5000, 4, "above")]
    page = card(document(*faulty, (0x100, 4, "sound")))
    below, odd, over, above = spans(page, "fault")
    assert below[1] < 0 < odd[0] < over[0] < 1 < over[1] < above[1]
    assert above[0] > 1
    named = page.locator(".strip code").all_text_contents()
    for text, (_, _, target), mark in zip(
        named, faulty, page.locator("rect.fault").all(), strict=True
    ):
        assert target in text
        assert ("patch.alignment" if target == "odd" else "patch.bounds") in text
        assert text in tip_over(page, mark)


def test_patches_that_came_and_went_are_those_of_the_drift(card):
    old = document((0, 4, "kept"), (0x400, 4, "lost"), (0x800, 4, "grown"), (0xC00, 4, "last"))
    new = document((0, 4, "kept"), (0x800, 8, "grown"), (0xC00, 4, "last"), (0xE00, 2, "fresh"))
    page, told = card(new, old), changes(old, new)["patch.words"].split("\n")
    for style, target, at in (
        ("gone", "lost", 0.25),
        ("resized", "grown", 0.5),
        ("new", "fresh", 0.875),
    ):
        assert [low for low, _ in spans(page, style)] == pytest.approx([at], abs=0.01)
        assert target in tip_over(page, page.locator(f"rect.{style}"))
        assert any(target in line and style.replace("resized", "changed") in line for line in told)


def test_the_search_finds_a_patch_by_its_target(report):
    write("build/one.json", json.dumps(patch_documents.SAMPLE))
    write("build/other.json", json.dumps(document((0, 4, "needle_7"))))
    page = report("build")
    page.fill("[role=search] input", "needle_7")
    page.locator("details.card", has_text="one.json").wait_for(state="hidden")
    assert page.locator("details.card:visible summary .name").all_text_contents() == ["other.json"]


def test_a_large_document_opens_at_its_fault(card):
    stated = patch_documents.large(60_000)
    stated["patches"][59_001]["address"] += 1
    page = card(stated)
    assert page.locator(".strip .name").first.text_content() == ".text.118"
    assert "patches[59001]" in page.inner_text(".strip code")
    assert "100 of 120" in page.locator("figure").first.inner_text()
    assert Path("report.html").stat().st_size < 700_000
    for strip in drawn(stated)[0]["strips"]:
        assert sum(patches for _, _, _, patches, _ in strip["pieces"]) == 500


_PATCHES = st.lists(
    st.fixed_dictionaries(
        {
            "address": st.integers(0x7FF0, 0x8030) | st.integers(0x9070, 0x9090),
            "width": st.sampled_from([1, 4, 8]),
            "target": st.sampled_from(["a", "b_1", "b_2"]),
        },
        optional={"section": st.sampled_from([".code", ".rings"])},
    ),
    min_size=1,
).map(lambda patches: deepcopy(patch_documents.SAMPLE) | {"patches": patches})


@given(_PATCHES, _PATCHES)
def test_the_strips_add_up_to_the_facts_and_the_findings(old, new):
    sections, listed, *_, most = drawn(new, old)
    before, after = artifact(old).facts, artifact(new).facts
    styles = [style for strip in sections["strips"] for _, _, style, _, _ in strip["pieces"]]
    assert len(styles) - styles.count("gone") == after["calls"]
    assert sum(int(strip["summary"].split()[0]) for strip in sections["strips"]) == after["calls"]
    assert styles.count("fault") == len({mark for each in findings(new) for mark in each.marks})
    came = sum(row[-1].endswith("new") for row in listed["groups"][0][0])
    assert came - styles.count("gone") == after["calls"] - before["calls"]
    assert sum(words for _, words, _ in most["rows"]) == after["words"]


def test_a_quiet_tile_that_changed_is_not_hidden_by_the_busiest():
    def table(words_by_tile):
        return Patches(tuple(Call(t, 0, 0, "f", n, 0x4C000) for t, n in words_by_tile.items()))

    busy = dict.fromkeys(range(20), 100)
    _, changed, busiest, *_ = drawn(table(busy | {30: 3}), table(busy | {30: 1, 31: 5}))
    assert changed["rows"] == [["tile 31", 0, 5], ["tile 30", 3, 1]]
    assert f"{len(busiest['rows'])} of 21" in busiest["note"]


def test_a_renumbered_phase_keeps_its_own_old_words():
    def table(*helpers):
        places = {"first": (5, 0x4C000), "second": (7, 0x4D000), "third": (9, 0x4E000)}
        return Patches(tuple(Call(0, n, 0, to, *places[to]) for n, to in enumerate(helpers)))

    phases, *others = drawn(table("second", "third"), table("first", "second", "third"))
    assert [(now, was) for _, now, was in phases["rows"]] == [(7, 7), (9, 9), (0, 5)]
    assert [figure["type"] for figure in others].count("heatmap") == 1


def test_a_golden_whose_patch_names_no_section_of_its_own_is_drawn(ipuart):
    stated = patch_documents.SAMPLE
    edited = golden_of(stated).decode().replace('"section":".rings"', '"section":".lost"')
    write("golden/p.json.golden", edited)
    write("build/p.json", json.dumps(stated | {"patches": stated["patches"][:3]}))
    assert ipuart("report", "build", "-o", "r.html").status == 1
    first, _ = report_data("r.html")["artifacts"][0]["figures"][0]["strips"]
    assert (first["name"], [style for _, _, style, _, _ in first["pieces"]]) == (".rings", ["gone"])

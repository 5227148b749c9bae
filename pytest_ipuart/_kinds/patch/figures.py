"""The report's figures: a table's words by phase and by tile, and a document's by target."""

from collections.abc import Iterator, Sequence

from ..._core.figures import Figure, bars, heatmap, noted, table
from ..._core.findings import Finding
from ..._core.form import Form
from ..._core.groups import most_first
from ..._core.wording import addresses
from .canonical import calls_of
from .model import Patches
from .records import Call, words_by

_BUSIEST = 12


def figures(patches: Patches, findings: Sequence[Finding], golden: Form | None) -> Iterator[Figure]:
    calls, old_calls = patches.calls, calls_of(golden) if golden else []
    if patches._sections:
        yield from _of_document(patches, old_calls if golden else None)
        return
    now, was = (words_by(side, lambda call: call.phase) for side in (calls, old_calls))
    rows = [(f"phase {p}", now[p], was[p] if golden else None) for p in sorted({*now, *was})]
    yield bars("Words by phase", "words", rows)
    now, was = (words_by(side, lambda call: call.tile) for side in (calls, old_calls))
    rows = [
        (f"tile {t}", words, was[t] if golden else None) for t, words in now.most_common(_BUSIEST)
    ]
    yield bars("The busiest tiles", "words", rows)
    cells, old_cells = (words_by(side, lambda c: (c.phase, c.tile)) for side in (calls, old_calls))
    yield heatmap("Words by phase and tile", ("phase", "tile", "words"), cells)
    difference = {key: cells[key] - old_cells[key] for key in {*cells, *old_cells}}
    if golden and (changed := {key: words for key, words in sorted(difference.items()) if words}):
        yield heatmap("The change in words", ("phase", "tile", "words"), changed)


def _of_document(document: Patches, old: Sequence[Call] | None) -> Iterator[Figure]:
    sections = [
        (each.name, addresses(each.start, each.end), each.end - each.start, each.alignment)
        for each in sorted(document._sections, key=lambda each: each.start)
    ]
    yield table("Sections", ("Section", "Addresses", "Bytes", "Alignment"), sections)
    now, was = (words_by(side, lambda patch: patch.key) for side in (document.calls, old or ()))
    if rows := [
        (key or "no target", words, None if old is None else was[key])
        for key, words in most_first(now)[:_BUSIEST]
    ]:
        note = "Targets that differ only in the digits at their end count as one."
        yield noted(bars("The targets with the most words", "words", rows), note)

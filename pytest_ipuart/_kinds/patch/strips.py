"""A document in the report: a strip for each section with its patches, and a list of both.

A patch is drawn with the section that the check holds it to, even if it lies outside that. In a
large document, only patches at fault are drawn singly, and the others in bundles of neighbours.
"""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from operator import attrgetter
from typing import NamedTuple

from ..._core.figures import Figure, table
from ..._core.findings import Finding
from ..._core.form import Form
from ..._core.groups import group_by
from ..._core.secrecy import masked
from ..._core.wording import addresses, count, excerpt
from ..shared.figures import noted, register
from .canonical import calls_of, canonical, sections_of
from .geometry import Layout, bytes_outside
from .model import Patches
from .pairing import pair_up
from .records import Call, Section, for_target

_MOST_LISTED, _MOST_STRIPS, _BUNDLES_IN_A_STRIP = 10_000, 100, 128


class _Patch(NamedTuple):
    position: int | None
    """Its place in the document. One that is gone has none."""
    call: Call
    section: Section
    """For one that is gone, the section as the golden has it."""
    rules: Sequence[str]
    change: str

    @property
    def name(self) -> str:
        return "an old patch" if self.position is None else f"patches[{self.position}]"

    @property
    def remarks(self) -> str:
        return ", ".join(filter(None, [*self.rules, self.change]))

    @property
    def rank(self) -> tuple[bool, bool]:
        """Patches at fault come first, and then those that changed."""
        return not self.rules, not self.change

    @property
    def style(self) -> str:
        return "fault" if self.rules else self.change or "plain"

    def __str__(self) -> str:
        call = self.call
        what = "the old patch" if self.position is None else self.name
        place = f"{what} {for_target(call.helper)} at {addresses(call.address, call.end)}"
        return f"{place}: {self.remarks}" if self.remarks else place


class _Piece(NamedTuple):
    """A patch or a bundle, at its offsets from the section's start."""

    start: int
    end: int
    style: str
    patches: int
    text: str


def figures(
    document: Patches, findings: Sequence[Finding], golden: Form | None
) -> Iterator[Figure]:
    is_large = len(document.calls) > _MOST_LISTED
    patches = list(_patches(document, findings, None if is_large else golden))
    patches.sort(key=attrgetter("rank"))
    held = group_by(patches, lambda each: each.section.name)
    sections = sorted(document._sections, key=lambda each: (each.start, each.name))
    singles = {each.position for each in patches[:_MOST_LISTED] if each.rules} if is_large else None
    yield _of_sections(sections, held, singles)
    if len(sections) > _MOST_STRIPS:
        rows = [(s.name, addresses(s.start, s.end), _now(held.get(s.name, ()))) for s in sections]
        yield table("Sections", ("Section", "Addresses", "Patches"), rows)
    if patches:
        yield _listed(patches)


def _patches(
    document: Patches, findings: Sequence[Finding], golden: Form | None
) -> Iterator[_Patch]:
    at_fault = group_by(((mark, f.rule) for f in findings for mark in f.marks), lambda e: e[0])
    changes: dict[Call, list[str]] = {}
    if golden and (old_sections := sections_of(golden)) and golden != (form := canonical(document)):
        pairs, gone, came, _ = pair_up(calls_of(golden), calls_of(form))
        yield from _gone(gone, old_sections)
        resized = [now for was, now in pairs if was.width != now.width]
        for change, calls in (("new", came), ("resized", resized)):
            for call in calls:
                changes.setdefault(call, []).append(change)
    for position, call in enumerate(document.calls):
        rules = list(dict.fromkeys(rule for _, rule in at_fault.get(position, ())))
        own = changes and changes.get(_as_in_a_form(call))
        section = document._layout.section_of(call)
        yield _Patch(position, call, section, rules, own.pop() if own else "")


def _gone(calls: list[Call], sections: list[Section]) -> Iterator[_Patch]:
    """Place old patches in their old sections. An edited golden may lack the one that is named."""
    layout, names = Layout(sections), {each.name for each in sections}
    for call in calls:
        held = call if call.section in names else call._replace(section="")
        yield _Patch(None, call, layout.section_of(held), (), "gone")


def _as_in_a_form(call: Call) -> Call:
    return call._replace(helper=masked(call.helper), section=masked(call.section))


def _now(patches: Iterable[_Patch]) -> int:
    return sum(each.position is not None for each in patches)


def _of_sections(
    sections: list[Section], held: Mapping[str, list[_Patch]], singles: set[int | None] | None
) -> Figure:
    """``singles`` has the positions of the patches that are never bundled, or is None for all."""

    def rank(section: Section) -> tuple[bool, bool]:
        own = held.get(section.name)
        return own[0].rank if own else (True, True)

    chosen = sorted(sections, key=rank)[:_MOST_STRIPS]
    strips = [_strip(each, held.get(each.name, []), singles) for each in chosen]
    notes = []
    if len(chosen) < len(sections):
        notes.append(
            f"{len(chosen):,} of {len(sections):,} sections are drawn, any at fault first."
        )
    if singles is not None:
        notes.append(
            f"With more than {_MOST_LISTED:,} patches, neighbours are drawn as one, "
            "and changes are not marked."
        )
    title = "Sections and their patches"
    return {"type": "sections", "title": title, "note": " ".join(notes), "strips": strips}


def _strip(section: Section, patches: list[_Patch], singles: set[int | None] | None) -> Figure:
    size = section.end - section.start

    def bundle(patch: _Patch) -> Hashable:
        if singles is None or patch.position in singles:
            return id(patch)
        slot = (patch.call.address - section.start) * _BUNDLES_IN_A_STRIP // max(size, 1)
        return patch.style, min(max(slot, -1), _BUNDLES_IN_A_STRIP)

    outside = _now(p for p in patches if bytes_outside(p.call, section.start, section.end))
    summary = [count(_now(patches), "patch", "patches")]
    summary += [f"{outside:,} not inside it"] * bool(outside)
    return {
        "name": excerpt(section.name),
        "summary": f"{', '.join(summary)}; {count(size, 'byte')}, aligned to {section.alignment:,}",
        # An address may be too large for a script's numbers, so patches are placed by offsets.
        "ends": [hex(section.start), hex(section.end)],
        "size": size,
        "pieces": sorted(map(_piece, group_by(patches, bundle).values())),
    }


def _piece(patches: list[_Patch]) -> _Piece:
    first = patches[0]
    start, end = min(p.call.address for p in patches), max(p.call.end for p in patches)
    text = str(first)
    if len(patches) > 1:
        text = f"{len(patches):,} patches within {addresses(start, end)}, such as {text}"
    origin = first.section.start
    return _Piece(start - origin, end - origin, first.style, len(patches), text)


def _listed(patches: list[_Patch]) -> Figure:
    rows = [
        (p.name, p.call.helper, hex(p.call.address), p.call.width, p.section.name, p.remarks)
        for p in patches[:_MOST_LISTED]
    ]
    columns = ("Patch", "Target", "Address", "Bytes", "Section", "Remarks")
    note = f"The first {len(rows):,} of {len(patches):,}; `ipuart show` prints all records."
    listed = register("Patches", columns, [(rows, ())])
    return noted(listed, note) if len(rows) < len(patches) else listed

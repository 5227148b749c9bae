"""Patch documents: sections, and the patches that must lie in them."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from ..._core.division import Division
from ..._core.findings import Finding, JsonPath
from ..._core.format import Options
from ..._kinds.patch.geometry import Geometry
from ..._kinds.patch.model import DOCUMENT_FACTS, Patches
from ..._kinds.patch.records import Section, describe_section, patch_of
from . import document


def read(stated: Any, options: Options) -> Patches:
    document.hold_to_limit(sections=len(stated.sections), patches=len(stated.patches))
    known = document.positions("sections", stated.sections)
    sections = tuple(
        Section(each.name, each.address, each.address + each.size, each.alignment or 1)
        for each in stated.sections
    )
    _refuse_shared_bytes(sections)
    for position, each in enumerate(stated.patches):
        if each.section and each.section not in known:
            document.look_up(each.section, known, "section", ("patches", position, "section"))
    patches = [
        patch_of(each.address, each.width, each.target or "", each.section or "")
        for each in stated.patches
    ]
    return Patches(tuple(patches), _sections=sections)


def _refuse_shared_bytes(sections: Sequence[Section]) -> None:
    """If any two share a byte, then so do two that are neighbours in the order of addresses."""
    filled = sorted((each.start, i) for i, each in enumerate(sections) if each.start < each.end)
    for (_, lower), (start, upper) in pairwise(filled):
        if start < sections[lower].end:
            one, other = (describe_section(sections[i]) for i in (upper, lower))
            raise document.refusal(("sections", upper), f"{one} shares bytes with {other}")


def divide(stated: Any, patches: Patches, finding: Finding) -> Division[JsonPath]:
    """Divide a document into its patches and sections, to reduce it."""
    culprits = [mark for mark in finding.marks if isinstance(mark, int)]
    needed = [("patches", index) for index in culprits]
    homes = {patches._layout.section_of(patches.calls[index]) for index in culprits}
    needed += [("sections", i) for i, each in enumerate(patches._sections) if each in homes]
    pieces = document.division(stated, ("patches", "sections"), "calls", needed)
    return pieces._replace(noun=("patch", "patches"))


FORMAT = document.format_of("patch", read, divide, ignores=Geometry._fields, facts=DOCUMENT_FACTS)

"""A patch table without its order, and a document without the digits that end its targets."""

from collections.abc import Iterator
from operator import attrgetter

from ..._core.form import Form, Record
from ..._core.secrecy import masked
from .model import Patches
from .records import Call, Section, patch_of


def canonical(patches: Patches) -> Form:
    helpers = {name: masked(name) for name in {call.helper for call in patches.calls}}
    if patches._sections:
        return _of_document(patches, helpers)
    calls = [
        {
            "tile": call.tile,
            "phase": call.phase,
            "epoch": call.epoch,
            "helper": helpers[call.helper],
            "words": call.words,
            "at": hex(call.address),
        }
        for call in sorted(patches.calls)
    ]
    return Form(patches.facts, {"calls": calls})


def _of_document(document: Patches, masked_targets: dict[str, str]) -> Form:
    sections: list[Record] = [
        {"name": masked(name), "at": hex(start), "bytes": end - start, "align": alignment}
        for name, start, end, alignment in sorted(
            document._sections, key=attrgetter("start", "name")
        )
    ]
    masked_sections = {section.name: masked(section.name) for section in document._sections}
    patches = [
        patch_of(p.address, p.width, masked_targets[p.helper], masked_sections.get(p.section, ""))
        for p in document.calls
    ]
    patches.sort(key=attrgetter("address", "width", "section", "key", "helper"))
    records = {"sections": sections, "patches": list(map(_patch_record, patches))}
    targets = [patch.helper for patch in patches]
    return Form(document.facts, records, names={"patches": targets} if any(targets) else {})


def _patch_record(patch: Call) -> Record:
    stated = {"section": patch.section, "target": patch.key}
    return {"at": hex(patch.address), "width": patch.width} | {k: v for k, v in stated.items() if v}


def sections_of(form: Form) -> list[Section]:
    return [
        Section(record["name"], start, start + record["bytes"], record["align"])
        for record in form.sections.get("sections", ())
        for start in [int(record["at"], 16)]
    ]


def _patches_of(form: Form) -> Iterator[Call]:
    """Yield each patch with its whole target, or with the key if the form has no such name."""
    names = iter(form.names.get("patches", ()))
    for record in form.sections["patches"]:
        key, section = record.get("target", ""), record.get("section", "")
        patch = patch_of(int(record["at"], 16), record["width"], next(names, key), section)
        yield patch if patch.key == key else patch._replace(helper=key)


def calls_of(form: Form) -> list[Call]:
    if "patches" in form.sections:
        return list(_patches_of(form))
    return [
        Call(
            tile=record["tile"],
            phase=record["phase"],
            epoch=record["epoch"],
            helper=record["helper"],
            words=record["words"],
            address=int(record["at"], 16),
        )
        for record in form.sections["calls"]
    ]

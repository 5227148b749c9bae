"""Patch documents, as a linker for some accelerator might write them."""

from random import Random

SAMPLE = {
    "ipuart": "patch",
    "sections": [
        {"name": ".code", "address": 0x8000, "size": 0x200, "alignment": 4},
        {"name": ".rings", "address": 0x9000, "size": 0x80, "alignment": 8},
    ],
    "patches": [
        {"address": 0x8010, "width": 4, "section": ".code", "target": "dma_start"},
        {"address": 0x8040, "width": 2, "section": ".code", "target": "weights_1"},
        {"address": 0x8084, "width": 4, "target": "weights_2"},
        {"address": 0x9008, "width": 8, "section": ".rings"},
    ],
}
_PATCHES_IN_A_SECTION = 500
_TARGETS = ("weights_{}", "act_{}", "kernel.{}", "layer{}.bias", "dma_start", "dma_wait")


def large(records: int) -> dict:
    """Make a legal document with so many patches, which lie unevenly in their sections."""
    rng, sections, patches, address = Random(records), [], [], 0x10000
    for first in range(0, max(records, 1), _PATCHES_IN_A_SECTION):
        name, start = f".text.{len(sections)}", address
        for number in range(first, min(first + _PATCHES_IN_A_SECTION, records)):
            width, target = rng.choice((2, 4, 4, 8)), rng.choice(_TARGETS).format(number // 20)
            patch = {"address": address, "width": width, "target": target}
            patches.append(patch | ({"section": name} if number % 4 else {}))
            address += 4 * rng.randint(2, 24)
        sections.append({"name": name, "address": start, "size": address - start, "alignment": 4})
    return {"ipuart": "patch", "sections": sections, "patches": patches}

"""Patch-call tables."""

import random

HELPERS = (
    "ipu_stack_static_patch_row",
    "ipu_stack_static_patch_word",
    "static_patch_repeat_tables",
)


def call(tile=0, address=0x61000, words=1, phase=8, epoch=1, helper=HELPERS[0]):
    return {
        "address": address,
        "epoch": epoch,
        "helper": helper,
        "phase": phase,
        "tile": tile,
        "words": words,
    }


def table(tiles=1472, phases=25, share=0.363, seed=0):
    """Each tile has a call in about ``share`` of the phases."""
    rng = random.Random(seed)
    calls = []
    for tile in range(tiles):
        address = 0x61000
        for index in range(phases):
            address += 4 * rng.randint(40, 120)
            if rng.random() < share:
                words = rng.randint(2, 32) if rng.random() < 0.03 else 1
                epoch = int(index < phases // 2)
                calls.append(call(tile, address, words, 8 + 2 * index, epoch, HELPERS[index % 3]))
    return {"calls": calls}

"""Allocation documents, as a compiler of one's own would write them."""

from random import Random

SAMPLE = {
    "ipuart": "alloc",
    "memories": [
        {
            "name": "sram",
            "capacity": 4096,
            "alignment": 16,
            "bank_bytes": 1024,
            "reserved": [[32, 64]],
        },
        {"name": "dram"},
    ],
    "buffers": [
        {"name": "x", "size": 512, "offset": 64, "first": 0, "last": 1, "apart_from": ["w"]},
        {"name": "w", "size": 256, "offset": 1024, "used_at": [0, 1]},
        {"name": "y", "size": 512, "offset": 64, "used_at": [1, 2], "reuses": "x"},
        {"name": "tmp_1", "size": 128, "offset": 2048, "first": 2, "last": 3, "alignment": 128},
        {"name": "w.stored", "size": 256, "offset": 64, "first": 0, "last": 3, "memory": "dram"},
    ],
}
_BANK, _BANKS = 2**16, 8


def large(records):
    """Make a legal document of so many buffers: layers whose weights are loaded from DRAM.

    Each layer has its stored weights, their copy, a product, and an activation that works in place.
    """
    rng, buffers, stored_at = Random(0), [], 0
    for layer in range(-(-records // 4)):
        name, step = f"layer{layer}", 3 * layer
        weights, result = (64 * rng.randint(4, _BANK // 64) for _ in range(2))
        weights_at, result_at = (_BANK * (bank + layer % 3) for bank in (1, 4))
        stored = {"name": f"{name}.stored", "size": weights, "offset": stored_at, "memory": "dram"}
        copy = {"name": f"{name}.w", "size": weights, "offset": weights_at, "alignment": 256}
        product = {"name": f"tmp_{layer}", "size": result, "offset": result_at}
        active = {"name": f"{name}.relu", "size": result, "offset": result_at}
        buffers += [
            stored | {"first": 0, "last": step},
            copy | {"first": step, "last": step + 1},
            product | {"used_at": [step + 1, step + 2], "apart_from": [copy["name"]]},
            active | {"used_at": [step + 2, step + 4], "reuses": product["name"]},
        ]
        stored_at += weights
    sram = {"name": "sram", "capacity": _BANK * _BANKS, "alignment": 64, "bank_bytes": _BANK}
    memories = [sram | {"reserved": [[0, 4096]]}, {"name": "dram"}]
    return {"ipuart": "alloc", "memories": memories, "buffers": buffers[:records]}

"""Partition documents, as a compiler with operator types of its own might write them."""

from random import Random

SAMPLE = {
    "ipuart": "partition",
    "target": "toy-2",
    "operators": [
        {"name": "stem", "type": "nn.conv", "device": "npu", "subgraph": 0},
        {"name": "act_1", "type": "nn.gelu", "device": "npu", "subgraph": 0},
        {"name": "sort_2", "type": "nn.sort", "device": "cpu", "reason": "no kernel"},
        {"name": "head", "type": "nn.dense", "device": "npu", "subgraph": 1},
    ],
}
_OFFLOADED = ("conv", "dense", "add", "gelu", "pool", "norm")
_REFUSED = ("sort", "gather", "resize")


def large(records: int) -> dict:
    """Make a legal document with so many operators, of which about a tenth are on the CPU."""
    rng, operators, subgraph = Random(records), [], 0
    for number in range(records):
        if number and rng.random() < 0.1:
            sort, subgraph = rng.choice(_REFUSED), subgraph + 1
            reason = rng.choice(("no kernel", f"{rng.randint(4097, 9999)} channels are too many"))
            place = {"device": "cpu", "reason": reason}
        else:
            sort, place = rng.choice(_OFFLOADED), {"device": "npu", "subgraph": subgraph}
        operators.append({"name": f"{sort}_{number}", "type": f"nn.{sort}", **place})
    return {"ipuart": "partition", "target": "toy-2", "operators": operators}

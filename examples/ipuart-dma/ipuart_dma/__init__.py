"""A fifth kind of artifact: {"dma_transfers": {"weights": 4096}}."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pytest_ipuart.extend import Artifact, Finding, Form, Kind, Rule, Source, bars

BURST = Rule(
    "dma.burst",
    "error",
    broken_when="a transfer is no whole number of 64-byte bursts",
    cause="The buffer was not padded.",
    cure="Round the buffer's size up to 64 bytes.",
)


@dataclass(frozen=True, repr=False)
class Transfers(Artifact):
    kind = "dma"
    sizes: tuple[tuple[str, int], ...]

    def measure(self) -> Mapping[str, Any]:
        return {"transfers": len(self.sizes), "dma_bytes": sum(size for _, size in self.sizes)}


def read(source: Source, options: Mapping[str, Any]) -> Transfers:
    document = source.json(Path(__file__).with_name("dma.schema.json"))
    return Transfers(tuple(sorted(document["dma_transfers"].items())))


def check(dma: Transfers, expectations: Sequence[Mapping[str, Any]]) -> Iterator[Finding]:
    for name, size in dma.sizes:
        if size % 64:
            yield BURST.finding(f"{name!r} has {size} bytes", pointer=("dma_transfers", name))


def canonical(dma: Transfers) -> Form:
    return Form(dma.facts, {"transfers": [{"name": name, "bytes": n} for name, n in dma.sizes]})


KIND = Kind(
    name="dma",
    fixture="ipu_dma",
    facts=("transfers", "dma_bytes"),
    rules=(BURST,),
    recognise=lambda source: source.has_json_key("dma_transfers"),
    read=read,
    check=check,
    canonical=canonical,
    figures=lambda dma, findings, golden: [
        bars("Bytes by transfer", "bytes", [(name, size, None) for name, size in dma.sizes])
    ],
)

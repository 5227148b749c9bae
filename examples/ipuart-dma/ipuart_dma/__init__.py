"""A fifth kind of artifact, in two formats.

One is JSON, as in {"dma_transfers": {"weights": 4096}}. The other is binary: after `MAGIC`, each
transfer has a name of 12 bytes and a size of 4.
"""

import struct
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pytest_ipuart.extend import (
    Artifact,
    Change,
    Fact,
    Finding,
    Form,
    Format,
    InputError,
    Kind,
    Rule,
    Source,
    bars,
)

MAGIC, ENTRY = b"DMA\0", struct.Struct("<12sI")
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


def read_json(source: Source, options: Mapping[str, Any]) -> Transfers:
    document = source.json(Path(__file__).with_name("dma.schema.json"))
    return Transfers(tuple(sorted(document["dma_transfers"].items())))


def read_binary(source: Source, options: Mapping[str, Any]) -> Transfers:
    entries = source.data.removeprefix(MAGIC)
    if len(entries) % ENTRY.size:
        raise InputError(Finding("input.unreadable", "error", "the last transfer is cut short"))
    sizes = {name.rstrip(b"\0").decode("latin-1"): n for name, n in ENTRY.iter_unpack(entries)}
    if len(sizes) * ENTRY.size < len(entries):
        raise InputError(Finding("input.schema", "error", "two transfers have the same name"))
    return Transfers(tuple(sorted(sizes.items())))


def check(dma: Transfers, expectations: Sequence[Mapping[str, Any]]) -> Iterator[Finding]:
    for name, size in dma.sizes:
        if size % 64:
            yield BURST.finding(f"{name!r} has {size} bytes", pointer=("dma_transfers", name))


def canonical(dma: Transfers) -> Form:
    return Form(dma.facts, {"transfers": [{"name": name, "bytes": n} for name, n in dma.sizes]})


def changes(old: Form, new: Form) -> Iterator[Change]:
    before, after = ({t["name"]: t["bytes"] for t in f.sections["transfers"]} for f in (old, new))
    for name in sorted(before | after):
        if (was := before.get(name, 0)) != (now := after.get(name, 0)):
            effect = "suspect" if name not in after else "worse" if now > was else "better"
            yield Change("dma.resized", f"{name!r}: {was} -> {now} bytes", effect=effect)


KIND = Kind(
    name="dma",
    fixture="ipu_dma",
    facts=(Fact("transfers", "transfer"), Fact("dma_bytes", "byte", worse="higher", adds_up=True)),
    rules=(BURST,),
    formats=(
        Format(recognise=lambda source: source.has_json_key("dma_transfers"), read=read_json),
        Format(
            name="dma-binary",
            recognise=lambda source: source.start.startswith(MAGIC),
            read=read_binary,
            is_binary=True,
        ),
    ),
    check=check,
    canonical=canonical,
    changes=changes,
    change_names=("dma.resized",),
    figures=lambda dma, findings, golden: [
        bars("Bytes by transfer", "bytes", [(name, size, None) for name, size in dma.sizes])
    ],
)

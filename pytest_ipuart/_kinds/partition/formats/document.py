"""What every format reads: compilations, as ``partition.schema.json`` describes them."""

from collections.abc import Mapping
from typing import Any

from boltons.dictutils import FrozenDict

from ...._core import schema
from ..model import Partition
from ..records import Compilation, Fallback, Quote

SCHEMA_FILE = schema.SCHEMAS / "partition.schema.json"


def blank_compilation(line: int | None) -> dict[str, Any]:
    lists = ("inputs", "outputs", "fallbacks", "also_named", "fatals", "unrecognized")
    blank: dict[str, Any] = dict.fromkeys(Compilation._fields) | {name: [] for name in lists}
    return blank | {"line": line, "verbose": False}


def note_subgraphs(document: dict[str, Any], counts: Mapping[str, int]) -> None:
    for device, number in counts.items():
        if device.startswith("Actually running"):
            document["running_subgraphs"] = (document["running_subgraphs"] or 0) + number
        else:
            document["device_subgraphs"] = (document["device_subgraphs"] or {}) | {device: number}


def to_partition(compilations: list[dict[str, Any]]) -> Partition:
    schema.validate({"compilations": compilations}, SCHEMA_FILE)
    return Partition(tuple(map(_compilation, compilations)))


def _compilation(document: dict[str, Any]) -> Compilation:
    fields: dict[str, Any] = {
        key: FrozenDict(v) if isinstance(v, dict) else v for key, v in document.items()
    }
    fields |= {key: tuple(document[key]) for key in ("inputs", "outputs")}
    fields |= {key: tuple(Quote(**q) for q in document[key]) for key in ("fatals", "unrecognized")}
    for key in ("fallbacks", "also_named"):
        fields[key] = tuple(
            Fallback(f["name"], f["type"], tuple(sorted(set(f["reasons"]))), f["line"])
            for f in document[key]
        )
    return Compilation(**fields)

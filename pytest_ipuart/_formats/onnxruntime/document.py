"""Compilations as the data of ``partition.schema.json``, which each format here produces."""

from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from boltons.dictutils import FrozenDict

from ..._core import schema
from ..._kinds.partition.model import Partition
from ..._kinds.partition.providers import provider
from ..._kinds.partition.records import Compilation, Counts, Failure, Fallback, Quote, Session
from .counting import Node

SCHEMA_FILE = schema.SCHEMAS / "partition.schema.json"
Document = dict[str, Any]


def blank_compilation(line: int | None) -> Document:
    lists = ("inputs", "outputs", "fallbacks", "also_named", "fatals", "unrecognized", "failures")
    blank: dict[str, Any] = dict.fromkeys(Compilation._fields) | {name: [] for name in lists}
    return blank | {"line": line, "verbose": False, "may_omit_cpu": False}


def position_around(line: int, compilations: Sequence[Document]) -> int:
    """Return the index of the last compilation that begins by this line, or 0 if none does."""
    return max(bisect_right(compilations, line, key=lambda each: each["line"]) - 1, 0)


def note_subgraphs(document: Document, counts: Mapping[str, int]) -> None:
    for device, number in counts.items():
        if device.startswith("Actually running"):
            document["running_subgraphs"] = (document["running_subgraphs"] or 0) + number
        else:
            document["device_subgraphs"] = (document["device_subgraphs"] or {}) | {device: number}


def fallback(node: Node, reasons: Iterable[str] = ()) -> Document:
    return {"name": node.name, "type": node.type, "reasons": list(reasons), "line": node.line}


def on_cpu(nodes: Iterable[Node]) -> list[Document]:
    return [fallback(node) for node in nodes if provider(node.provider).is_cpu]


def session_document(session: Session) -> Document:
    return _lists(session._asdict()) | {"counts": _lists(session.counts._asdict())}


def _lists(fields: Document) -> Document:
    return {key: list(each) if isinstance(each, tuple) else each for key, each in fields.items()}


def _tuples(fields: Document) -> Document:
    return {key: tuple(each) if isinstance(each, list) else each for key, each in fields.items()}


def to_partition(compilations: Sequence[Document]) -> Partition:
    schema.validate({"compilations": list(compilations)}, SCHEMA_FILE)
    return Partition(tuple(map(_compilation, compilations)))


def _session(document: Document) -> Session:
    counts, claimed = Counts(**_tuples(document["counts"])), document["claimed"]
    return Session(**_tuples(document))._replace(
        counts=counts, claimed=claimed and FrozenDict(claimed)
    )


def _compilation(document: Document) -> Compilation:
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
    fields["failures"] = tuple(Failure(**each) for each in document["failures"])
    fields["session"] = document["session"] and _session(document["session"])
    return Compilation(**fields)
